//! The tuned back end against its naive twin, on every instruction set of this CPU.

use std::num::NonZeroUsize;

use tempfile::TempDir;

use super::{Naive, capped, log_softmax};
use crate::arch::layers::Loader;
use crate::arch::roberta::{ClassifierHead, Roberta, RobertaConfig};
use crate::arch::{Decoder, DecoderConfig};
use crate::backend::{Backend, Pass};
use crate::checkpoint::Checkpoint;
use crate::config::Config;
use crate::cpu::{Cpu, Instructions};
use crate::encoder::segment_pass;
use crate::format::OpenModel;
use crate::gguf::Gguf;
use crate::hub::{Hub, ModelFiles};
use crate::testing::{Architecture, Storage, TinyModel};
use crate::{
    CausalModel, Encoder, LanguageModel, Precision, Prediction, Query, Reading, RobertaEncoder,
    Runtime, Token,
};

pub(crate) fn written(model: TinyModel) -> (TempDir, ModelFiles) {
    let folder = tempfile::tempdir().unwrap();
    model.write(folder.path()).unwrap();
    let files = Hub::from_env()
        .locate(folder.path().to_str().unwrap(), &mut drop)
        .unwrap();
    (folder, files)
}

fn runtimes() -> impl Iterator<Item = Runtime> {
    Instructions::available()
        .into_iter()
        .map(|instructions| Runtime::with(NonZeroUsize::new(3), instructions).unwrap())
}

/// Sequences that often branch off an earlier one.
pub(crate) fn branching(random: &mut fastrand::Rng, count: usize) -> Vec<Vec<Token>> {
    let mut sequences = vec![vec![0]];
    while sequences.len() < count {
        let parent = &sequences[random.usize(..sequences.len())];
        let mut sequence = parent[..random.usize(..=parent.len())].to_vec();
        sequence.extend((0..random.usize(1..12)).map(|_| random.u32(..800)));
        sequences.push(sequence);
    }
    sequences
}

fn whole_pass(tokens: &[Token], layers: usize) -> Pass {
    Pass {
        wanted: (0..tokens.len()).collect(),
        ..segment_pass(&[tokens.to_vec()], layers)
    }
}

fn naive_decoder(files: &ModelFiles) -> Decoder<Naive> {
    let opened = OpenModel::open(files).unwrap();
    let config = DecoderConfig::new(&opened.config).unwrap();
    let checkpoint = opened.checkpoint(config.base_prefix()).unwrap();
    Decoder::load(&Naive, &config, &checkpoint).unwrap()
}

/// The log-probabilities that follow from each of the last layer's `states`.
fn distributions(naive: &Decoder<Naive>, states: &super::Rows) -> super::Rows {
    let normed = naive.final_norm.apply(&Naive, states).unwrap();
    let logits = Naive.linear(&normed, &naive.head, None).unwrap();
    let distribution = |logits: Vec<f64>| {
        let logits = logits.into_iter().map(|it| capped(it, naive.logit_cap));
        log_softmax(&logits.collect::<Vec<_>>())
    };
    logits.into_iter().map(distribution).collect()
}

fn queries(prefixes: &[Vec<Token>]) -> Vec<Query<'_>> {
    prefixes
        .iter()
        .map(|prefix| Query {
            prefix,
            chosen: &[810, 0, 383, 384],
            top: prefix.len() % 7,
        })
        .collect()
}

fn assert_close(
    actual: impl IntoIterator<Item = f32>,
    expected: impl IntoIterator<Item = f64>,
    tolerance: f64,
) {
    let (actual, expected): (Vec<_>, Vec<_>) =
        (actual.into_iter().collect(), expected.into_iter().collect());
    assert_eq!(actual.len(), expected.len());
    for (actual, expected) in actual.into_iter().zip(expected) {
        assert!(
            (f64::from(actual) - expected).abs() < tolerance,
            "{actual} is not {expected}"
        );
    }
}

#[test]
fn decoders_match_the_naive_twin() {
    use {Architecture::*, Storage::*};
    for (seed, (architecture, storage, shards)) in [
        (Gpt2, F32, 1),
        (Gpt2, F16, 2),
        (Llama, Bf16, 3),
        (Llama, F16, 1),
    ]
    .into_iter()
    .enumerate()
    {
        let (_folder, files) = written(TinyModel {
            storage,
            shards,
            ..TinyModel::new(architecture)
        });
        let naive = naive_decoder(&files);
        let last_state = |prefix: &[Token], layers| {
            naive
                .forward(
                    &Naive,
                    &whole_pass(prefix, layers),
                    &mut true,
                    &mut |_, _| Ok(()),
                )
                .unwrap()
                .pop()
                .unwrap()
        };
        let distribution = |prefix: &Vec<Token>| {
            distributions(&naive, &vec![last_state(prefix, naive.sizes.layers)]).remove(0)
        };
        let prefixes = branching(&mut fastrand::Rng::with_seed(seed as u64), 40);
        let expected: Vec<_> = prefixes.iter().map(distribution).collect();

        for runtime in runtimes() {
            let model = CausalModel::load(&files, &runtime).unwrap();
            for (precision, tolerance) in [
                (Precision::Exact, 1e-4),
                (Precision::Fast, 0.01),
                (Precision::Int8, 0.8),
            ] {
                let answers = model.session(precision).peek(&queries(&prefixes)).unwrap();
                for ((answer, query), expected) in
                    answers.into_iter().zip(queries(&prefixes)).zip(&expected)
                {
                    let mut sorted = expected.clone();
                    sorted.sort_by(|a, b| b.total_cmp(a));
                    assert_close(
                        answer.chosen,
                        query.chosen.iter().map(|&token| expected[token as usize]),
                        tolerance,
                    );
                    assert_close(
                        answer.top.iter().map(|each| each.1),
                        sorted.into_iter().take(query.top),
                        tolerance,
                    );
                    assert_close(
                        answer.top.iter().map(|each| each.1),
                        answer.top.iter().map(|each| expected[each.0 as usize]),
                        tolerance,
                    );
                }
            }
            // What is remembered at one depth must spoil nothing at another.
            let mut session = model.session(Precision::Exact);
            let prefix = &prefixes[9];
            for (prepared, layers) in [(1, &[2][..]), (2, &[1, 2]), (2, &[1]), (1, &[1])] {
                session.prepare_states(&prefix[..1], &[prepared]).unwrap();
                let states = session.hidden_states(&[prefix], layers).unwrap();
                let expected = layers.iter().flat_map(|&layer| last_state(prefix, layer));
                assert_close(states.concat(), expected, 1e-4);
            }
            let answers = session.predict(&queries(&prefixes)).unwrap();
            let fresh = model.session(Precision::Exact).peek(&queries(&prefixes));
            assert_eq!(answers, fresh.unwrap());
        }
    }
}

#[test]
fn every_architecture_matches_the_naive_twin_in_every_precision() {
    let (_folder, borrowed) = written(TinyModel::new(Architecture::Llama));
    // 8 bits are calibrated on a text, whose tokens these models must have.
    let converted = "tests/reference/architectures/qwen2/model.gguf";
    let tokenizer = Gguf::open("", converted.as_ref(), &[]).unwrap().tokenizer();
    tokenizer.unwrap().save(&borrowed.tokenizer, false).unwrap();
    let mut random = fastrand::Rng::with_seed(2);
    let tokens: Vec<_> = (0..30).map(|_| random.u32(..48)).collect();
    let every_token: Vec<_> = (0..48).collect();
    let queries: Vec<_> = (1..=tokens.len())
        .map(|length| Query {
            prefix: &tokens[..length],
            chosen: &every_token,
            top: 0,
        })
        .collect();
    for folder in std::fs::read_dir("tests/reference/architectures").unwrap() {
        let folder = folder.unwrap().path();
        let files = ModelFiles {
            config: folder.join("config.json"),
            weights: vec![folder.join("model.safetensors")],
            ..borrowed.clone()
        };
        let naive = naive_decoder(&files);
        let pass = whole_pass(&tokens, naive.sizes.layers);
        let states = naive.forward(&Naive, &pass, &mut true, &mut |_, _| Ok(()));
        let expected = distributions(&naive, &states.unwrap()).concat();
        for runtime in runtimes() {
            let model = CausalModel::load(&files, &runtime).unwrap();
            // A mean, since rounding may send a token to another expert.
            for (precision, tolerance) in [
                (Precision::Exact, 1e-5),
                (Precision::Fast, 1e-3),
                (Precision::Int8, 0.1),
            ] {
                let answers = model.session(precision).peek(&queries).unwrap();
                let actual = answers.into_iter().flat_map(|answer| answer.chosen);
                let gaps = (actual.zip(&expected)).map(|(a, b)| (f64::from(a) - b).abs());
                let mean = gaps.sum::<f64>() / expected.len() as f64;
                assert!(mean < tolerance, "{folder:?}, {precision:?}: {mean}");
            }
        }
    }
}

#[test]
fn an_answer_never_depends_on_its_company_the_cache_or_the_threads() {
    let (_folder, files) = written(TinyModel::new(Architecture::Llama));
    let load = |threads| {
        CausalModel::load(&files, &Runtime::new(NonZeroUsize::new(threads)).unwrap()).unwrap()
    };
    let single = load(1);
    let threaded = load(4);
    let mut random = fastrand::Rng::with_seed(11);
    // Enough for several passes.
    let prefixes = branching(&mut random, 700);
    let queries = queries(&prefixes);
    for precision in [Precision::Exact, Precision::Fast, Precision::Int8] {
        let alone: Vec<Prediction> = queries
            .iter()
            .flat_map(|query| single.session(precision).peek(&[*query]).unwrap())
            .collect();

        let mut session = threaded.session(precision);
        assert_eq!(session.peek(&queries).unwrap(), alone);
        assert_eq!(session.predict(&queries).unwrap(), alone);
        for _ in 0..60 {
            let picked: Vec<_> = (0..random.usize(..30))
                .map(|_| random.usize(..queries.len()))
                .collect();
            let asked: Vec<_> = picked.iter().map(|&index| queries[index]).collect();
            let answers = if random.bool() {
                session.predict(&asked)
            } else {
                session.peek(&asked)
            };
            assert!(
                answers
                    .unwrap()
                    .iter()
                    .eq(picked.iter().map(|&index| &alone[index]))
            );
            if random.u8(..4) == 0 {
                session.retain(&asked.iter().map(|query| query.prefix).collect::<Vec<_>>());
            }
        }
    }
}

#[test]
fn products_deeper_than_a_panel_match_the_naive_twin() {
    let mut random = fastrand::Rng::with_seed(3);
    let folder = tempfile::tempdir().unwrap();
    for (rows, outputs, inputs) in [(1, 9, 4501), (70, 25, 2050), (215, 7, 1700), (17, 800, 3)] {
        let mut values = |count| (0..count).map(|_| random.f32() - 0.5).collect::<Vec<_>>();
        let x = values(rows * inputs);
        let weight = values(outputs * inputs);
        let bias = values(outputs);
        let bytes: Vec<_> = weight
            .iter()
            .flat_map(|value| value.to_le_bytes())
            .collect();
        let view = safetensors::tensor::TensorView::new(
            safetensors::Dtype::F32,
            vec![outputs, inputs],
            &bytes,
        )
        .unwrap();
        let path = folder.path().join(format!("{rows}.safetensors"));
        safetensors::serialize_to_file([("w", view)], None, &path).unwrap();
        let weight = Checkpoint::open(&[path], "")
            .unwrap()
            .tensor("w", &[outputs, inputs])
            .unwrap();

        let wide_bias = bias.iter().copied().map(f64::from).collect();
        let expected = Naive.linear(
            &Naive.tensor(&x, inputs).unwrap(),
            &Naive.matrix("w", weight.clone()).unwrap(),
            Some(&wide_bias),
        );
        for instructions in Instructions::available() {
            for (precision, tolerance) in [(Precision::Exact, 1e-4), (Precision::Fast, 0.02)] {
                let cpu = Cpu::new(instructions).with(precision);
                let y = cpu
                    .linear(
                        &cpu.tensor(&x, inputs).unwrap(),
                        &cpu.matrix("w", weight.clone()).unwrap(),
                        Some(&bias),
                    )
                    .unwrap();
                assert_close(
                    (0..rows).flat_map(|row| y.row(row)),
                    expected.as_ref().unwrap().concat(),
                    tolerance,
                );
            }
        }
    }
}

#[test]
fn the_encoder_matches_the_naive_twin() {
    let (_folder, files) = written(TinyModel::new(Architecture::Roberta));
    let config = RobertaConfig::new(&Config::read("tiny", &files.config).unwrap()).unwrap();
    let loader = Loader {
        backend: &Naive,
        checkpoint: &Checkpoint::open(&files.weights, "roberta.").unwrap(),
    };
    let naive = Roberta::load(&loader, &config).unwrap();
    let head = ClassifierHead::load(&loader, &config, 3).unwrap();
    let states = |tokens: &[Token], layers| {
        naive
            .forward(
                &Naive,
                &whole_pass(tokens, layers),
                &mut false,
                &mut |_, _| {},
            )
            .unwrap()
    };
    let sequences = branching(&mut fastrand::Rng::with_seed(5), 20);

    for runtime in runtimes() {
        let encoder = RobertaEncoder::load(&files, &runtime).unwrap();
        let reading = Reading {
            classify: true,
            pool_layer: Some(2),
            ..Reading::default()
        };
        let pooled_alone = encoder
            .encode(
                &sequences,
                Reading {
                    classify: false,
                    ..reading
                },
            )
            .unwrap();
        for ((tokens, encoded), alone) in sequences
            .iter()
            .zip(encoder.encode(&sequences, reading).unwrap())
            .zip(pooled_alone)
        {
            assert_eq!(encoded.pooled, alone.pooled);
            let middle = states(tokens, 2);
            let mean = |feature: usize| {
                middle.iter().map(|row| row[feature]).sum::<f64>() / tokens.len() as f64
            };
            assert_close(encoded.pooled, (0..middle[0].len()).map(mean), 1e-4);
            let logits = head.logits(&Naive, states(tokens, 3)).unwrap();
            assert_close(
                encoded.probabilities,
                log_softmax(&logits[0]).into_iter().map(f64::exp),
                1e-4,
            );
        }

        let long = "owls hunt ".repeat(encoder.info().window);
        let texts = ["Birds can fly.", "", &long];
        let read = encoder.states(&texts, 2, Precision::Exact).unwrap();
        let rows = states(&encoder.sequence(texts[0], None).unwrap(), 2);
        let inner = rows[1..rows.len() - 1].iter().flatten().copied();
        assert_close(read[0].values.clone(), inner, 1e-4);
        for each in read {
            assert_eq!(each.values.len(), each.byte_spans.len() * rows[0].len());
        }
    }
}

#[test]
fn integer_sums_do_not_overflow_when_a_token_and_a_row_point_the_same_way() {
    let (_folder, files) = written(TinyModel::new(Architecture::Llama));
    let checkpoint = Checkpoint::open(&files.weights, "").unwrap();
    let weight = checkpoint.tensor("lm_head.weight", &[811, 36]).unwrap();
    let rows = weight.to_f32();
    for instructions in Instructions::available() {
        let cpu = Cpu::new(instructions).with(Precision::Fast);
        let y = cpu
            .linear(
                &cpu.tensor(&rows, 36).unwrap(),
                &cpu.matrix("w", weight.clone()).unwrap(),
                None,
            )
            .unwrap();
        let squares = rows
            .chunks(36)
            .map(|row| row.iter().map(|&each| f64::from(each * each)).sum());
        assert_close((0..811).flat_map(|row| y.row(row).nth(row)), squares, 1e-3);
    }
}
