//! Training on candle against the tuned back end, the naive one and finite differences.

use std::path::Path;

use candle_core::{Device, Tensor, Var};

use super::{assert_within, on_candle, tuned};
use crate::backend::{Activation, Backend};
use crate::candle::learning::DropoutRates;
use crate::candle::optimizer::AdamW;
use crate::candle::{Frozen, fused};
use crate::hub::{Hub, ModelFiles};
use crate::naive::Naive;
use crate::testing::{Architecture, TinyModel};
use crate::{Encoder, FineTuner, Reading, Result, RobertaEncoder, Token};

/// The tiny model's own labels, so that its head is kept.
const LABELS: [&str; 3] = ["contradiction", "neutral", "entailment"];

fn files(folder: &Path) -> ModelFiles {
    Hub::from_env()
        .locate(folder.to_str().unwrap(), &mut |_| {})
        .unwrap()
}

fn tiny_tuner(folder: &Path, labels: &[&str], sequences: &[Vec<Token>]) -> FineTuner {
    let mut model = TinyModel::new(Architecture::Roberta);
    model.window = 48;
    model.write(folder).unwrap();
    FineTuner::new(&files(folder), &tuned(), labels, sequences, 0).unwrap()
}

fn random_sequences(count: usize, longest: usize) -> Vec<Vec<Token>> {
    let mut random = fastrand::Rng::with_seed(5);
    let sequence = |_| {
        (0..random.usize(1..=longest))
            .map(|_| random.u32(..800))
            .collect()
    };
    (0..count).map(sequence).collect()
}

fn tuned_probabilities(folder: &Path, sequences: &[Vec<Token>]) -> Vec<f32> {
    let encoder = RobertaEncoder::load(&files(folder), &tuned()).unwrap();
    let reading = Reading {
        classify: true,
        ..Reading::default()
    };
    let encoded = encoder.encode(sequences, reading).unwrap();
    encoded
        .into_iter()
        .flat_map(|each| each.probabilities)
        .collect()
}

fn values(tensor: &Tensor) -> Vec<f32> {
    fused::read(tensor, <[f32]>::to_vec).unwrap()
}

#[track_caller]
fn assert_close(actual: &[f32], expected: &[f32]) {
    assert_within(2e-5, actual, expected);
}

#[test]
fn the_forward_pass_matches_the_tuned_back_end() {
    let folder = tempfile::tempdir().unwrap();
    let sequences = random_sequences(70, 48);
    let mut tuner = tiny_tuner(folder.path(), &LABELS, &sequences);
    let probabilities = tuner.probabilities(&sequences).unwrap().concat();
    assert_close(
        &probabilities,
        &tuned_probabilities(folder.path(), &sequences),
    );
}

#[test]
fn operations_that_roberta_lacks_match_the_naive_back_end() {
    fn run<B: Backend>(backend: &B, scale: &B::Vector) -> Result<B::Tensor> {
        let wave = |count: usize, step: f32| {
            (0..count)
                .map(|i| (i as f32 * step).sin())
                .collect::<Vec<_>>()
        };
        let x = backend.normalize(&backend.tensor(&wave(24, 0.7), 8)?, scale, None, 1e-5)?;
        let cos = backend.tensor(&wave(6, 1.1), 2)?;
        let sin = backend.tensor(&wave(6, 1.9), 2)?;
        // Whole heads of four features, then half of one head of eight.
        let x = backend.rotate(backend.rotate(x, 4, &cos, &sin)?, 8, &cos, &sin)?;
        let x = backend.add_to_rows(
            x,
            &[2, 0],
            &[0.5, -1.0],
            &backend.tensor(&wave(16, 0.9), 8)?,
        )?;
        let x = backend.activate(x, Activation::TanhGelu, None)?;
        backend.activate(
            x,
            Activation::Silu,
            Some(&backend.tensor(&wave(24, 0.3), 8)?),
        )
    }

    let scale = Tensor::new(&[1.5_f32; 4], &Device::Cpu).unwrap();
    let expected = run(&Naive, &vec![1.5; 4]).unwrap().concat();
    let expected: Vec<_> = expected.into_iter().map(|value| value as f32).collect();
    assert_close(
        &values(&run(&Frozen(Device::Cpu), &scale).unwrap()),
        &expected,
    );
}

#[test]
fn every_parameters_gradient_matches_finite_differences() {
    const NUDGE: f64 = 0.02;
    let folder = tempfile::tempdir().unwrap();
    let sequences = random_sequences(3, 9);
    let tuner = tiny_tuner(folder.path(), &LABELS, &sequences);
    // One seed gives the same dropout masks each time, so they are checked too.
    let run = || tuner.gradients(&sequences, &[0, 2, 1], 11).unwrap();
    let gradients = run().1;
    let mut random = fastrand::Rng::with_seed(2);
    let parameters = tuner.backend.parameters.borrow().clone();
    assert_eq!(parameters.len(), 5 + 3 * 16 + 4);
    for (name, variable) in parameters {
        let start = variable.copy().unwrap().detach();
        let gradient = values(gradients.get(&variable).unwrap());
        let length = |values: &[f32]| values.iter().map(|value| value * value).sum::<f32>().sqrt();
        // Softmax ignores what is added to every key.
        assert_eq!(
            length(&gradient) < 1e-6,
            name.ends_with("key.bias"),
            "{name}"
        );
        // Along the gradient a wrong size shows best; elsewhere, a missing part.
        let elsewhere: Vec<_> = gradient.iter().map(|_| random.f32() - 0.5).collect();
        for direction in [&gradient, &elsewhere] {
            let scale = length(direction).max(1e-12).recip();
            let slope = scale
                * gradient
                    .iter()
                    .zip(direction)
                    .map(|(g, d)| g * d)
                    .sum::<f32>();
            let direction = Tensor::from_slice(direction, start.shape(), &Device::Cpu).unwrap();
            let [above, below] = [NUDGE, -NUDGE].map(|nudge| {
                variable
                    .set(&(&start + &direction * (nudge * f64::from(scale))).unwrap())
                    .unwrap();
                run().0
            });
            let measured = (above - below) / (2.0 * NUDGE as f32);
            let tolerance = 2e-5 + 0.01 * slope.abs();
            assert!(
                (measured - slope).abs() < tolerance,
                "{name}: {measured} against {slope}"
            );
        }
        variable.set(&start).unwrap();
    }
}

#[test]
fn a_batch_of_several_passes_has_the_mean_gradient_of_its_rows() {
    let folder = tempfile::tempdir().unwrap();
    let sequences = random_sequences(2, 48);
    let mut tuner = tiny_tuner(folder.path(), &LABELS, &sequences);
    tuner.backend.dropout_rates = DropoutRates::default();
    let repeated: Vec<_> = sequences.iter().cycle().take(400).cloned().collect();
    assert!(crate::encoder::batches(&repeated).count() > 1);
    let once = tuner.gradients(&sequences, &[0, 1], 0).unwrap();
    let often = tuner.gradients(&repeated, &[0, 1].repeat(200), 0).unwrap();
    assert_close(&[often.0], &[once.0]);
    for (_, variable) in tuner.backend.parameters.borrow().iter() {
        assert_close(
            &values(often.1.get(variable).unwrap()),
            &values(once.1.get(variable).unwrap()),
        );
    }
}

#[test]
fn adamw_takes_the_steps_that_pytorch_takes() {
    for is_fused in [true, false] {
        let weight = Var::new(&[[1.0_f32, -2.0]], &Device::Cpu).unwrap();
        let parameters = [("dense.weight".to_owned(), weight.clone())];
        let mut optimizer = AdamW::new(&parameters, is_fused).unwrap();
        for gradient in [[3.0_f32, 4.0], [-0.1, 0.2], [0.0, -0.5]] {
            let mut gradients = candle_core::backprop::GradStore::default();
            gradients.insert(&weight, Tensor::new(&[gradient], &Device::Cpu).unwrap());
            optimizer.step(&parameters, &gradients, 0.1).unwrap();
        }
        // `torch.optim.AdamW(lr=0.1)` after `clip_grad_norm_(1.0)`.
        assert_close(&values(&weight), &[0.801_773_9, -2.198_525_7]);
    }
}

#[test]
fn saved_weights_answer_as_the_tuner_does() {
    let folder = tempfile::tempdir().unwrap();
    let sequences = random_sequences(4, 12);
    let mut tuner = tiny_tuner(&folder.path().join("base"), &["no", "yes"], &sequences);
    let before = tuner.probabilities(&sequences).unwrap().concat();
    for seed in 0..5 {
        tuner.step(&sequences, &[1, 0, 1, 1], 0.01, seed).unwrap();
    }
    let after = tuner.probabilities(&sequences).unwrap().concat();
    assert!(after[1] > before[1] + 0.05, "{before:?} became {after:?}");

    let path = |file| folder.path().join(file);
    tuner.save_weights(&path("model.safetensors")).unwrap();
    std::fs::write(path("config.json"), tuner.config()).unwrap();
    std::fs::copy(path("base/tokenizer.json"), path("tokenizer.json")).unwrap();
    assert_close(&tuned_probabilities(folder.path(), &sequences), &after);

    // Starting from the saved model keeps its head.
    let mut next = FineTuner::new(
        &files(folder.path()),
        &tuned(),
        &["no", "yes"],
        &sequences,
        9,
    )
    .unwrap();
    assert_close(&next.probabilities(&sequences).unwrap().concat(), &after);
    assert!(next.probabilities(&[vec![810]]).is_err());
}

#[test]
fn training_on_any_device_follows_the_fused_operations_and_resumes_from_their_checkpoint() {
    let folder = tempfile::tempdir().unwrap();
    let sequences = random_sequences(6, 12);
    let train = |tuner: &mut FineTuner, steps: std::ops::Range<u64>| {
        let step = |seed| {
            tuner
                .step(&sequences, &[1, 0, 2, 1, 0, 0], 0.002, seed)
                .unwrap()
        };
        [
            steps.map(step).collect(),
            tuner.probabilities(&sequences).unwrap().concat(),
        ]
        .concat()
    };
    let mut fused = tiny_tuner(folder.path(), &LABELS, &sequences);
    let checkpoint = folder.path().join("checkpoint");
    let first = train(&mut fused, 0..3);
    fused.save_checkpoint(&checkpoint, "").unwrap();
    let second = train(&mut fused, 3..6);

    for runtime in on_candle() {
        let new =
            || FineTuner::new(&files(folder.path()), &runtime, &LABELS, &sequences, 0).unwrap();
        let mut tuner = new();
        let own = folder.path().join("own");
        assert!(!tuner.backend.is_fused);
        assert_within(2e-4, &train(&mut tuner, 0..3), &first);
        tuner.save_checkpoint(&own, "").unwrap();
        for checkpoint in [&checkpoint, &own] {
            let mut resumed = new();
            resumed.restore(checkpoint).unwrap();
            assert_within(2e-4, &train(&mut resumed, 3..6), &second);
        }
    }
}
