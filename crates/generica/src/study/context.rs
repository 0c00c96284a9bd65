//! The study `context`: accuracy as more of the text before a sentence is given to the model.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use generica_engine::Tokenizer;
use generica_english::segment;
use generica_tables::records::Record;
use serde::{Deserialize, Serialize};

use super::analysis::{ABOUT_WINNERS, OVERALL, against_first, hits, levels};
use super::bootstrap::{SHARE, SIGNED};
use super::lab::{Lab, Protocol};
use super::published::PublishedSet;
use super::report::{Chart, Examples, Findings, Statements, Table, Unit};
use super::store::digest;
use super::strength::{self, Scored, Trial};
use super::{Design, Result, selection};
use crate::outcome::Refusal;
use crate::quantify::GENERIC;

const OWN: &str = "own";
const RANDOM: &str = "random";
/// No token is longer, so this many bytes for each are enough to tokenise.
const LONGEST_TOKEN: usize = 128;
/// A control context of this many bytes is long enough to stand in for any other.
const AMPLE: usize = 600;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Amount {
    context_from: String,
    context_length: usize,
}

pub(super) struct Context;

/// The last `most` tokens of `text`, or without a tokenizer its last sentences, and how many they are.
fn ending<'t>(
    text: &'t str,
    most: usize,
    tokenizer: Option<&dyn Tokenizer>,
) -> Result<(&'t str, usize)> {
    let mut text = text.trim_end();
    let pieces = match tokenizer {
        Some(tokenizer) => {
            let enough = most.saturating_add(1).saturating_mul(LONGEST_TOKEN);
            text = &text[text.floor_char_boundary(text.len().saturating_sub(enough))..];
            tokenizer
                .encode(text)
                .map_err(crate::Error::from)?
                .byte_spans
        }
        None => segment::sentences(text),
    };
    let kept = &pieces[pieces.len().saturating_sub(most)..];
    Ok((
        kept.first().map_or("", |first| &text[first.start..]),
        kept.len(),
    ))
}

/// For each trial, the context of a row from another document, as long as its own if one is.
fn controls(lab: &Lab<'_>, trials: &[Trial<()>]) -> Option<Vec<String>> {
    let donors: Vec<_> = lab
        .rows
        .iter()
        .filter_map(|row| Some((row, row.context()?)))
        .collect();
    let control = |trial: &Trial<()>| {
        let record = &lab.rows[trial.row];
        let own = trial.sentence.context.as_deref()?;
        let is_foreign = |(donor, context): &&(&Record, Cow<'_, str>)| {
            let is_elsewhere = record
                .get("doc_id")
                .is_none_or(|own| donor.get("doc_id") != Some(own));
            is_elsewhere && context != own && !context.contains(record.text())
        };
        let start = digest(&(lab.options.seed, record.text())) % donors.len() as u128;
        let (before, after) = donors.split_at(start as usize);
        let mut foreign = after.iter().chain(before).filter(is_foreign);
        let first = foreign.clone().next()?;
        let long = foreign.find(|(_, context)| context.len() >= own.len().min(AMPLE));
        Some(long.unwrap_or(first).1.to_string())
    };
    trials.iter().map(control).collect()
}

impl Design for Context {
    type Observations = Vec<Scored<Amount>>;

    fn measure(lab: &mut Lab<'_>) -> Result<Self::Observations> {
        let purpose = "the text before the sentence; `generica mine` writes it, and --documents supplies ConGen's";
        if lab.rows.iter().all(|row| row.context().is_none()) {
            selection::require(lab.rows, &["context"], purpose)?;
        }
        let trials = strength::labelled(lab, |record| {
            record
                .context()
                .map(drop)
                .ok_or_else(|| Refusal::skipped("it has no context"))
        })?;
        let controls = controls(lab, &trials);
        if controls.is_none() {
            lab.note("There is no control, since that needs contexts from at least two documents.");
        } else if lab.rows.iter().all(|row| row.get("doc_id").is_none()) {
            lab.note(
                "Without a column doc_id, a control may come from the sentence's own document.",
            );
        }
        let options = lab.options.resolved_scoring()?;
        let lengths = lab.options.context_lengths();
        let by_tokens = lab.options.context_sentences.is_empty();
        let unit = if by_tokens { "tokens" } else { "sentences" };
        strength::each_model(lab, |lab, model| {
            let tokenizer = by_tokens.then(|| model.model.tokenizer());
            let mut scored = Vec::new();
            for &length in &lengths {
                let mut cut = Vec::new();
                let mut short = 0;
                for (at, trial) in trials.iter().enumerate() {
                    let mut add = |from: &str, context: &str| {
                        let mut trial = trial.under(Amount {
                            context_from: from.into(),
                            context_length: length,
                        });
                        trial.sentence.context =
                            Some(context.to_owned()).filter(|text| !text.is_empty());
                        cut.push(trial);
                    };
                    let whole = trial.sentence.context.as_deref().unwrap_or_default();
                    let (own, found) = ending(whole, length, tokenizer)?;
                    short += usize::from(found < length);
                    add(OWN, own);
                    if let Some(controls) = &controls {
                        add(RANDOM, ending(&controls[at], found, tokenizer)?.0);
                    }
                }
                if short > 0 && lengths.last() == Some(&length) {
                    lab.note(format!(
                        "{short} of the {} contexts have fewer than {length} {unit} for {}. They are used whole, and their controls are cut to match.",
                        trials.len(),
                        model.label
                    ));
                }
                let task = format!("{length} {unit} of context");
                scored.extend(strength::score(lab, model, (&task, &options), cut)?);
            }
            Ok(scored)
        })
    }

    fn report(run: &Protocol, rows: &Self::Observations) -> Findings {
        let bootstrap = run.bootstrap();
        let quantifiers = run.quantifiers();
        let models = levels(rows, |row| &row.model);
        let origins = levels(rows, |row| &row.place.condition.context_from);
        let lengths =
            BTreeSet::from_iter(rows.iter().map(|row| row.place.condition.context_length));
        let longest = lengths.last().copied().unwrap_or_default();
        let unit = if run.settings.contains_key("context_tokens") {
            "tokens"
        } else {
            "sentences"
        };
        let is_published = run.is_on(PublishedSet::ConGen) && unit == "tokens";
        let published = |length| match length {
            0 => Some(0.35),
            _ => (lengths.range(20..).next() == Some(&length)).then_some(0.50),
        };
        let right = |model: &str, truth: &str, origin: &str, length| {
            let is_at =
                |amount: &Amount| amount.context_from == origin && amount.context_length == length;
            hits(
                rows,
                model,
                |row| row.came_with(truth) && is_at(&row.place.condition),
                Scored::is_right,
            )
        };

        let axis = format!("{unit} of context");
        let mut curves = Table::new("context", "Accuracy as the context grows, by true quantifier", ("Accuracy", Unit::Share), &["model", "true quantifier", &axis, "context"])
            .chart(Chart::Lines)
            .note_if(is_published, "The paper's 50% is reached after about 20 tokens. It reports no such rise for quantified sentences.");
        let mut gains = Table::new("gain", format!("What a context of length {longest} ({unit}) adds"), ("Difference in accuracy", Unit::Difference), &["model", "true quantifier", "contrast"])
            .chart(Chart::Points)
            .note("Each contrast is paired by sentence. A gain that the random context shares comes from having any text before the sentence, not from what that text says.");
        let mut compared = Table::new(
            "models",
            "The models compared, with the longest context",
            ("Difference in accuracy", Unit::Difference),
            &["true quantifier", "models"],
        );
        for &model in &models {
            for &truth in &quantifiers {
                for (&length, &origin) in lengths
                    .iter()
                    .flat_map(|length| origins.iter().map(move |origin| (length, origin)))
                {
                    let accuracy = bootstrap.mean(&right(model, truth, origin, length), SHARE);
                    let published = published(length)
                        .filter(|_| is_published && truth == GENERIC && origin == OWN);
                    curves.add_beside(
                        &[model, truth, &length.to_string(), origin],
                        accuracy,
                        published,
                    );
                }
            }
            for &truth in quantifiers.iter().chain(&[OVERALL]) {
                let contrasts = [
                    ("own − none", OWN, (OWN, 0)),
                    ("random − none", RANDOM, (OWN, 0)),
                    ("own − random", OWN, (RANDOM, longest)),
                ];
                for (name, origin, (other, length)) in contrasts
                    .into_iter()
                    .take(if origins.contains(RANDOM) { 3 } else { 1 })
                {
                    let gain = bootstrap.paired(
                        &right(model, truth, origin, longest),
                        &right(model, truth, other, length),
                        SIGNED,
                    );
                    gains.add(&[model, truth, name], gain);
                }
            }
        }
        for &truth in quantifiers.iter().chain(&[OVERALL]) {
            for (model, first, name) in against_first(&models) {
                let [ours, theirs] = [model, first].map(|model| right(model, truth, OWN, longest));
                compared.add(&[truth, &name], bootstrap.paired(&ours, &theirs, SIGNED));
            }
        }
        let mut found = Statements::default();
        for &model in &models {
            say(&gains, model, &format!("{longest} {unit}"), &mut found);
        }
        found.compare(&compared, OVERALL, "accuracy with the longest context");
        Findings {
            title: "Context sensitivity",
            statements: found,
            about: vec![
                format!(
                    "Each sentence is scored behind the last {unit} of the text that came before it. As a control, it is scored behind as much of a random other document. Accuracy is how often the sentence's own quantifier wins; \"gen\" is the bare generic."
                ),
                ABOUT_WINNERS.into(),
                crate::quantify::CAVEAT.into(),
            ],
            tables: vec![gains, curves, compared],
            examples: vec![changed_winners(rows, longest)],
        }
    }
}

fn say(gains: &Table, model: &str, length: &str, found: &mut Statements) {
    for (truth, sentences) in [(GENERIC, "bare generics"), (OVERALL, "all sentences")] {
        let gain = |contrast| gains.supported(&[model, truth, contrast]);
        let Some(own) = gain("own − none") else {
            continue;
        };
        let effect = match own.change(["higher", "lower"]) {
            Some(change) => format!("is {change} than with none"),
            None => format!("does not differ clearly from that with none, at {own}"),
        };
        let control = gain("own − random").map_or(String::new(), |gap| {
            match gap.change(["higher", "lower"]) {
                Some(change) => format!(" It is {change} than behind a random text."),
                None => " Against a random text, no difference shows.".into(),
            }
        });
        found.say(
            model,
            format!(
                "With {length} of their own context, accuracy on {sentences} {effect}.{control}"
            ),
        );
    }
}

fn changed_winners(rows: &[Scored<Amount>], longest: usize) -> Examples {
    let at = |length| {
        rows.iter().filter(move |row| {
            let amount = &row.place.condition;
            amount.context_from == OWN && amount.context_length == length
        })
    };
    let before: HashMap<_, _> = at(0)
        .map(|row| ((&row.model, row.place.item), &row.verdict.winner))
        .collect();
    let changed = at(longest).filter_map(|row| {
        let (verdict, truth) = (&row.verdict, &row.place.true_quantifier);
        let before = *before.get(&(&row.model, row.place.item))?;
        let line = [
            &row.model,
            &verdict.scored_text,
            truth,
            before,
            &verdict.winner,
        ];
        (*before != verdict.winner).then(|| line.map(String::clone))
    });
    let columns = [
        "model",
        "sentence",
        "true quantifier",
        "winner alone",
        "in context",
    ];
    Examples::spread(
        "Sentences whose winner the context changes",
        &columns,
        changed,
    )
}
