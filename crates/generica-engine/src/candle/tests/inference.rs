//! Sessions and encoders on candle against the tuned back end.

use std::path::Path;

use super::{assert_within, on_candle, tuned};
use crate::backend::Backend;
use crate::checkpoint::Stored;
use crate::gguf::tests::{TYPES, blocks};
use crate::hub::{Hub, ModelFiles};
use crate::naive::tests::{branching, written};
use crate::testing::{Architecture, Storage, TinyModel};
use crate::{
    CausalModel, Encoder, LanguageModel, Precision, Prediction, Query, Reading, RobertaEncoder,
    Token,
};

const TOLERANCE: f32 = 2e-4;

/// Near-ties may swap places, so each ranked token is checked against its own expected score.
#[track_caller]
fn assert_agree(tolerance: f32, query: &Query<'_>, actual: &Prediction, whole: &Prediction) {
    let scores = |top: &[(Token, f32)]| top.iter().map(|each| each.1).collect::<Vec<_>>();
    let score_of = |token| whole.top.iter().find(|each| each.0 == token).unwrap().1;
    let chosen: Vec<_> = query.chosen.iter().copied().map(score_of).collect();
    let own: Vec<_> = actual.top.iter().map(|each| score_of(each.0)).collect();
    assert_within(tolerance, &actual.chosen, &chosen);
    assert_within(tolerance, &scores(&actual.top), &own);
    assert_within(
        tolerance,
        &own,
        &scores(&whole.top[..query.top.min(whole.top.len())]),
    );
}

/// Asks about `count` branching prefixes at once, then in random company with the cache in use.
fn compare(files: &ModelFiles, count: usize, rounds: usize, tolerance: f32) {
    let reference = CausalModel::load(files, &tuned()).unwrap();
    let mut random = fastrand::Rng::with_seed(4);
    let vocabulary = reference.info().vocabulary as Token;
    let window = reference.info().window;
    let mut prefixes = branching(&mut random, count);
    for prefix in &mut prefixes {
        prefix.truncate(window);
        prefix.iter_mut().for_each(|token| *token %= vocabulary);
    }
    let chosen = [vocabulary - 1, 0, 7];
    let queries: Vec<_> = prefixes
        .iter()
        .enumerate()
        .map(|(index, prefix)| Query {
            prefix,
            chosen: &chosen[..index % 4],
            top: [0, 0, 1, 5, 2000][index % 5],
        })
        .collect();
    let whole = queries.iter().map(|&query| Query {
        top: vocabulary as usize,
        ..query
    });
    let mut reference = reference.session(Precision::Exact);
    let expected = reference.peek(&whole.collect::<Vec<_>>()).unwrap();

    for runtime in on_candle() {
        let model = CausalModel::load(files, &runtime).unwrap();
        let mut session = model.session(Precision::Fast);
        assert_eq!(session.precision(), Precision::Exact);
        for round in 0..2 + rounds {
            let picked: Vec<_> = match round {
                0 | 1 => (0..count).collect(),
                _ => (0..random.usize(..12))
                    .map(|_| random.usize(..count))
                    .collect(),
            };
            let asked: Vec<_> = picked.iter().map(|&index| queries[index]).collect();
            let answers = match round % 3 {
                0 => session.peek(&asked),
                _ => session.predict(&asked),
            };
            for (answer, index) in answers.unwrap().iter().zip(picked) {
                assert_agree(tolerance, &queries[index], answer, &expected[index]);
            }
            if random.u8(..3) == 0 {
                let kept = asked
                    .iter()
                    .map(|query| query.prefix)
                    .take(random.usize(..9));
                session.retain(&kept.collect::<Vec<_>>());
            }
        }
        let some: Vec<_> = prefixes.iter().map(Vec::as_slice).rev().take(5).collect();
        let actual = session.hidden_states(&some, &[1]).unwrap().concat();
        let expected = reference.hidden_states(&some, &[1]).unwrap().concat();
        let largest = expected
            .iter()
            .fold(1.0, |most, value| value.abs().max(most));
        assert_within(tolerance * largest, &actual, &expected);
    }
}

#[test]
fn every_architecture_answers_as_on_the_tuned_back_end() {
    let (_folder, borrowed) = written(TinyModel::new(Architecture::Llama));
    let folders = Path::new("tests/reference/architectures")
        .read_dir()
        .unwrap();
    let folders: Vec<_> = folders.map(|entry| entry.unwrap().path()).collect();
    assert!(folders.len() >= 18);
    for folder in folders {
        let files = ModelFiles {
            config: folder.join("config.json"),
            weights: vec![folder.join("model.safetensors")],
            ..borrowed.clone()
        };
        compare(&files, 60, 30, TOLERANCE);
        if let Ok(gguf) =
            Hub::from_env().locate(folder.join("model.gguf").to_str().unwrap(), &mut drop)
        {
            compare(&gguf, 20, 5, TOLERANCE);
        }
    }
}

#[test]
fn quantised_weights_multiply_as_their_values_do() {
    let mut random = fastrand::Rng::with_seed(6);
    let x: Vec<_> = (0..3 * 256).map(|_| random.f32() - 0.5).collect();
    fn product(backend: &impl Backend, x: &[f32], stored: Stored) -> Vec<f32> {
        let x = backend.tensor(x, 256).unwrap();
        let weight = backend.matrix("", stored).unwrap();
        backend
            .values(&backend.linear(&x, &weight, None).unwrap())
            .unwrap()
    }
    for name in TYPES {
        // More rows than one band holds.
        let stored = blocks(name)
            .gathered(
                &(0..150)
                    .map(|row| row % 3 % 2)
                    .map(|row| row..row + 1)
                    .collect::<Vec<_>>(),
            )
            .unwrap();
        let expected = product(&tuned().cpu, &x, stored.clone());
        let largest = expected
            .iter()
            .fold(0.0, |most, value| value.abs().max(most));
        for runtime in on_candle() {
            let actual = product(&runtime.candle.unwrap(), &x, stored.clone());
            assert_within(1e-4 * largest, &actual, &expected);
        }
    }
}

#[test]
fn every_stored_type_answers_as_on_the_tuned_back_end_over_several_passes() {
    use {Architecture::*, Storage::*};
    for (architecture, storage) in [(Gpt2, F32), (Gpt2, Bf16), (Llama, F16)] {
        let (_folder, files) = written(TinyModel {
            storage,
            ..TinyModel::new(architecture)
        });
        compare(&files, 500, 40, TOLERANCE);
    }
}

#[test]
fn real_models_answer_as_on_the_tuned_back_end() {
    for name in ["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M"] {
        compare(
            &Hub::from_env().locate(name, &mut drop).unwrap(),
            4,
            1,
            2e-3,
        );
    }
}

#[test]
fn an_encoder_classifies_pools_and_fills_as_on_the_tuned_back_end() {
    let (_folder, files) = written(TinyModel {
        storage: Storage::Bf16,
        ..TinyModel::new(Architecture::Roberta)
    });
    let sequences = branching(&mut fastrand::Rng::with_seed(8), 300);
    assert!(crate::encoder::batches(&sequences).count() > 1);
    let run = |runtime| {
        let encoder = RobertaEncoder::load(&files, &runtime).unwrap();
        let mut numbers = Vec::new();
        for classify in [true, false] {
            let reading = Reading {
                classify,
                pool_layer: Some(2),
                ..Reading::default()
            };
            let encoded = encoder.encode(&sequences, reading).unwrap();
            numbers.extend(
                encoded
                    .into_iter()
                    .flat_map(|each| [each.probabilities, each.pooled])
                    .flatten(),
            );
        }
        let fillers = encoder
            .fill(&[("A", " flies"), ("Owls hunt", "")], 4)
            .unwrap();
        let (words, scores): (Vec<_>, Vec<_>) = fillers.concat().into_iter().unzip();
        (words, [numbers, scores].concat())
    };
    let expected = run(tuned());
    for actual in on_candle().into_iter().map(run) {
        assert_eq!(actual.0, expected.0);
        assert_within(TOLERANCE, &actual.1, &expected.1);
    }
}
