//! What is timed. Every contender starts from text, so tokenising is counted for all.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Context, Result};
use generica::decode::{Constraints, DecodeOptions, Ending, Strategy, complete};
use generica::generic::Bare;
use generica::models::{Encoder, LanguageModel, Precision};
use generica::quantify::{GENERIC, Quantifier, QuantifyOptions};
use generica::{Recipe, Sentence};
use generica_engine::{Continuation, Reading};
use serde_json::json;

use super::race::{Contender, Lap, Track, timed};
use super::rivals::Rivals;

pub const SENTENCES: usize = 128;
/// Fewer, because minicons reads the context again for every variant.
const SENTENCES_IN_CONTEXT: usize = 32;
const CANDIDATES: usize = 200;
const NLI_PAIRS: usize = 96;
const EXACT: Option<f64> = Some(0.001);
const FAST: Option<f64> = Some(0.05);
const EIGHT_BITS: Option<f64> = Some(1.0);
const PROMPTS: usize = 2;
const PROMPT_TOKENS: usize = 512;

/// A few of the `items` in a warm-up, and otherwise all.
fn portion<T>(items: &[T], is_warm_up: bool) -> &[T] {
    if is_warm_up {
        &items[..items.len().div_ceil(8)]
    } else {
        items
    }
}

/// Generica, exact and then fast.
fn ours<'a>(run: &'a impl Fn(Precision, bool) -> Result<Vec<f64>>) -> Vec<Contender<'a>> {
    [
        ("Generica", EXACT, Precision::Exact),
        ("Generica --precision fast", FAST, Precision::Fast),
    ]
    .map(|(name, tolerance, precision)| {
        Contender::new(name, tolerance, move |warm_up| {
            timed(|| run(precision, warm_up))
        })
    })
    .into()
}

/// The rivals that give the mean surprisal of the second half of each pair.
fn scorers<'a>(rivals: &'a Rivals, pairs: &'a [(String, String)]) -> [Contender<'a>; 2] {
    let ask =
        |task| move |warm_up| rivals.ask(&json!({"task": task, "pairs": portion(pairs, warm_up)}));
    [
        Contender::new("tuned PyTorch", EXACT, ask("tuned")),
        Contender::new("minicons", EXACT, ask("minicons")).slow(),
    ]
}

/// Every variant, cut in two before its property.
pub fn variants(sentences: &[Sentence]) -> Result<Vec<(String, String)>> {
    let mut pairs = Vec::new();
    for sentence in sentences {
        let bare = Bare::with_property(
            &sentence.text,
            sentence
                .property
                .as_deref()
                .context("a row has no property")?,
        )?;
        let lead = sentence
            .context
            .as_ref()
            .map(|context| format!("{context} "))
            .unwrap_or_default();
        for quantifier in &QuantifyOptions::default().quantifiers {
            let variant = bare.variant(
                Some(quantifier.as_str()).filter(|&name| name != GENERIC),
                false,
                false,
            );
            let before = &variant.text[..variant.property.start];
            let property = &variant.text[variant.property.clone()];
            pairs.push((format!("{lead}{before}"), property.trim_start().into()));
        }
    }
    Ok(pairs)
}

pub fn score(
    track: &Track,
    model: &Arc<dyn LanguageModel>,
    rivals: &Rivals,
    sentences: &[Sentence],
    in_context: bool,
) -> Result<()> {
    let mut sentences = sentences[..if in_context {
        SENTENCES_IN_CONTEXT
    } else {
        SENTENCES
    }]
        .to_vec();
    for sentence in &mut sentences {
        sentence.context.take_if(|_| !in_context);
    }
    let options = QuantifyOptions::default();
    let pairs = variants(&sentences)?;
    let run = |precision, warm_up| {
        let outcomes = Quantifier::new(model.clone(), &options, Recipe::Default, precision)?
            .quantify(portion(&sentences, warm_up))?;
        let answers = outcomes.into_iter().flat_map(|outcome| outcome.answer);
        Ok(answers
            .flat_map(|answer| answer.surprisal.into_values())
            .collect())
    };
    let mut contenders = ours(&run);
    contenders.extend(scorers(rivals, &pairs));
    let with = if in_context { "with" } else { "without" };
    let title = format!(
        "{}: {} sentences {with} context",
        model.info().name,
        sentences.len()
    );
    let answers = track.race(&title, sentences.len(), contenders)?;

    let winners = |contender: usize| {
        let winner =
            |scores: &[f64]| (0..scores.len()).min_by(|&a, &b| scores[a].total_cmp(&scores[b]));
        answers[contender]
            .chunks(options.quantifiers.len())
            .map(winner)
    };
    let same = winners(0)
        .zip(winners(1))
        .filter(|(exact, fast)| exact == fast)
        .count();
    println!(
        "  fast and exact have the same winner in {same} of {}",
        sentences.len()
    );
    Ok(())
}

/// The surprisal of each long prompt's last token. The prompts share nothing.
pub fn prompts(
    track: &Track,
    model: &dyn LanguageModel,
    llama_cpp: Option<&Rivals>,
    sentences: &[Sentence],
) -> Result<()> {
    let text: String = sentences
        .iter()
        .filter_map(|it| Some(it.context.clone()? + "\n"))
        .collect();
    let tokens = model.tokenizer().encode(&text)?.tokens;
    let prompts = tokens.chunks(PROMPT_TOKENS).take(PROMPTS);
    let prompts: Vec<_> = prompts
        .map(|it| [&[model.tokenizer().bos()], it].concat())
        .collect();
    let short = [prompts[0][..16].to_vec()];
    let portion = |warm_up| if warm_up { &short[..] } else { &prompts };
    let run = |precision, warm_up| {
        let last = |tokens: &Vec<_>| {
            let continuation = Continuation {
                tokens: tokens.clone(),
                first_scored: tokens.len() - 1,
            };
            Ok(-f64::from(
                model.session(precision).score(&[continuation])?[0][0],
            ))
        };
        portion(warm_up).iter().map(last).collect()
    };
    let mut contenders = ours(&run);
    contenders.push(Contender::new(
        "Generica --precision int8",
        EIGHT_BITS,
        |warm_up| timed(|| run(Precision::Int8, warm_up)),
    ));
    contenders.extend(llama_cpp.map(|rival| {
        Contender::new("llama.cpp", EIGHT_BITS, move |warm_up| {
            rival.ask(&json!({"prompts": portion(warm_up)}))
        })
    }));
    let title = format!("{}: tokens of {PROMPTS} prompts", model.info().name);
    track
        .race(&title, PROMPTS * PROMPT_TOKENS, contenders)
        .map(drop)
}

pub fn rank(
    track: &Track,
    model: &dyn LanguageModel,
    rivals: &Rivals,
    sentences: &[Sentence],
) -> Result<()> {
    let prompt = format!(
        "{} For example:",
        sentences[0].context.as_deref().unwrap_or_default()
    );
    let words: Vec<_> = sentences
        .iter()
        .flat_map(|each| each.text.split_whitespace())
        .collect();
    let candidates = BTreeSet::from_iter(words.chunks(2).map(|pair| pair.join(" ")));
    let step = (candidates.len() / CANDIDATES).max(1);
    let pairs: Vec<_> = candidates
        .into_iter()
        .step_by(step)
        .take(CANDIDATES)
        .map(|candidate| (prompt.clone(), candidate))
        .collect();
    let tokens = |text: &str| {
        Ok::<_, anyhow::Error>(
            [
                vec![model.tokenizer().bos()],
                model.tokenizer().encode(text)?.tokens,
            ]
            .concat(),
        )
    };
    let run = |precision, warm_up| {
        let first_scored = tokens(&prompt)?.len();
        let continuation = |(prompt, candidate): &(String, String)| {
            Ok(Continuation {
                tokens: tokens(&format!("{prompt} {candidate}"))?,
                first_scored,
            })
        };
        let continuations = portion(&pairs, warm_up)
            .iter()
            .map(continuation)
            .collect::<Result<Vec<_>>>()?;
        let mean = |scores: Vec<f32>| -f64::from(scores.iter().sum::<f32>()) / scores.len() as f64;
        Ok(model
            .session(precision)
            .score(&continuations)?
            .into_iter()
            .map(mean)
            .collect())
    };
    let mut contenders = ours(&run);
    contenders.extend(scorers(rivals, &pairs));
    let title = format!(
        "{}: {} candidates behind one prompt",
        model.info().name,
        pairs.len()
    );
    track.race(&title, pairs.len(), contenders).map(drop)
}

/// The answers compared are the tokens of each prompt's best text.
pub fn beam(track: &Track, model: &dyn LanguageModel, rivals: &Rivals) -> Result<()> {
    const BEAM: usize = 10;
    let prompts = ["penguins", "chickens", "ducks", "parrots"]
        .map(|subject| format!("Birds can fly. However, {subject} cannot"));
    let length = |warm_up| if warm_up { 2 } else { 20 };
    let search = |precision, look_ahead: Option<usize>, warm_up| -> Result<Lap> {
        let mut options = DecodeOptions::default();
        let mut constraints = Constraints::default();
        (options.beam, options.ending, options.results) = (BEAM, Ending::Text, 1);
        (options.min_tokens, options.max_tokens) = (length(warm_up), length(warm_up));
        match look_ahead {
            Some(tokens) => {
                options.look_ahead = tokens;
                constraints.require.push(
                    ["fly", "flies", "flying", "flight"]
                        .map(String::from)
                        .into(),
                );
            }
            None => {
                (options.strategy, options.no_repeat_ngram, options.mid_word) =
                    (Strategy::Beam, 0, true)
            }
        }
        let prompts: Vec<_> = prompts
            .iter()
            .map(|prompt| (prompt, constraints.clone()))
            .collect();
        timed(|| {
            let mut tokens = Vec::new();
            for completions in complete(model, precision, &prompts, &options)? {
                tokens.extend(
                    model
                        .tokenizer()
                        .encode(
                            completions?
                                .first()
                                .context("no text was found")?
                                .text
                                .trim(),
                        )?
                        .tokens,
                );
            }
            Ok(tokens.into_iter().map(f64::from).collect())
        })
    };
    let transformers = |warm_up| {
        rivals.ask(
            &json!({"task": "beam", "prompts": prompts, "beam": BEAM, "tokens": length(warm_up)}),
        )
    };
    let look_ahead = Some(DecodeOptions::default().look_ahead);
    let contenders = vec![
        Contender::new("Generica", Some(0.0), |warm_up| {
            search(Precision::Exact, None, warm_up)
        }),
        Contender::new("Generica --precision fast", None, |warm_up| {
            search(Precision::Fast, None, warm_up)
        }),
        Contender::new("NeuroLogic, one clause", None, |warm_up| {
            search(Precision::Exact, Some(0), warm_up)
        })
        .slow(),
        Contender::new("NeuroLogic with look-ahead", None, |warm_up| {
            search(Precision::Exact, look_ahead, warm_up)
        })
        .slow(),
        Contender::new("transformers", Some(0.0), transformers).slow(),
    ];
    let title = format!(
        "{}: {} prompts, beam {BEAM}, {} new tokens",
        model.info().name,
        prompts.len(),
        length(false)
    );
    track.race(&title, prompts.len(), contenders).map(drop)
}

pub fn nli(
    track: &Track,
    encoder: &dyn Encoder,
    rivals: &Rivals,
    sentences: &[Sentence],
) -> Result<()> {
    let pairs: Vec<_> = sentences
        .windows(2)
        .take(NLI_PAIRS)
        .map(|pair| (&pair[0].text, &pair[1].text))
        .collect();
    let run = |precision, warm_up| {
        let sequences = portion(&pairs, warm_up)
            .iter()
            .map(|(premise, hypothesis)| encoder.sequence(premise, Some(hypothesis)));
        let reading = Reading {
            classify: true,
            pool_layer: None,
            precision,
        };
        let encoded = encoder.encode(&sequences.collect::<Result<Vec<_>, _>>()?, reading)?;
        Ok(encoded
            .into_iter()
            .flat_map(|each| each.probabilities)
            .map(f64::from)
            .collect())
    };
    let mut contenders = ours(&run);
    let transformers =
        |warm_up| rivals.ask(&json!({"task": "nli", "pairs": portion(&pairs, warm_up)}));
    contenders.push(Contender::new("transformers", EXACT, transformers).slow());
    track
        .race(
            &format!("{}: {} pairs", encoder.info().name, pairs.len()),
            pairs.len(),
            contenders,
        )
        .map(drop)
}
