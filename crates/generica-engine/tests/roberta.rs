//! RoBERTa against the values that `scripts/roberta_reference.py` got from `transformers`.

use std::io::Write;

use generica_engine::hub::{Hub, HubSettings};
use generica_engine::testing::{Architecture, TinyModel};
use generica_engine::{Encoder, Reading, RobertaEncoder, Runtime, Token};
use safetensors::tensor::TensorView;
use serde::Deserialize;

const TOLERANCE: f32 = 2e-4;

#[derive(Deserialize)]
struct References {
    base: Reference,
    nli: Reference,
}

#[derive(Deserialize)]
struct Reference {
    model: String,
    layer: usize,
    stride: usize,
    readings: Vec<Expected>,
    gaps: Vec<Gap>,
}

#[derive(Deserialize)]
struct Expected {
    first: String,
    second: Option<String>,
    tokens: Vec<Token>,
    pooled: Vec<f32>,
    probabilities: Vec<f32>,
}

#[derive(Deserialize)]
struct Gap {
    before: String,
    after: String,
    fillers: Vec<(String, f32)>,
}

fn references() -> References {
    serde_json::from_str(include_str!("reference/roberta.json")).unwrap()
}

#[track_caller]
fn assert_close(actual: &[f32], expected: &[f32], text: &str) {
    assert_eq!(actual.len(), expected.len(), "{text}");
    for (actual, expected) in actual.iter().zip(expected) {
        assert!(
            (actual - expected).abs() < TOLERANCE,
            "{text}: {actual} is not {expected}"
        );
    }
}

fn assert_matches(reference: &Reference) {
    let files = Hub::from_env()
        .locate(&reference.model, &mut |_| {})
        .unwrap();
    let encoder = RobertaEncoder::load(&files, &Runtime::new(None).unwrap()).unwrap();
    let sequence = |row: &Expected| encoder.sequence(&row.first, row.second.as_deref()).unwrap();
    let sequences: Vec<_> = reference.readings.iter().map(sequence).collect();
    let reading = Reading {
        classify: !encoder.labels().is_empty(),
        pool_layer: Some(reference.layer),
        ..Reading::default()
    };
    let encoded = encoder.encode(&sequences, reading).unwrap();
    for (row, expected) in reference.readings.iter().enumerate() {
        assert_eq!(sequences[row], expected.tokens, "{}", expected.first);
        let pooled: Vec<_> = encoded[row]
            .pooled
            .iter()
            .copied()
            .step_by(reference.stride)
            .collect();
        assert_close(&pooled, &expected.pooled, &expected.first);
        assert_close(
            &encoded[row].probabilities,
            &expected.probabilities,
            &expected.first,
        );
    }
    for gap in &reference.gaps {
        let filled = encoder
            .fill(&[(&gap.before, &gap.after)], gap.fillers.len())
            .unwrap();
        let (words, scores): (Vec<_>, Vec<_>) = filled.concat().into_iter().unzip();
        let expected: (Vec<_>, Vec<_>) = gap.fillers.iter().cloned().unzip();
        assert_eq!(words, expected.0);
        assert_close(&scores, &expected.1, &gap.after);
    }
}

#[test]
fn roberta_base_pools_and_fills_as_transformers_does() {
    assert_matches(&references().base);
}

#[test]
fn roberta_large_mnli_classifies_as_transformers_does() {
    let reference = references().nli;
    let mut offline = HubSettings::from_env();
    offline.offline = true;
    let is_cached = Hub::new(offline)
        .locate(&reference.model, &mut |_| {})
        .is_ok();
    if is_cached || std::env::var("CI").is_ok_and(|value| value == "true") {
        assert_matches(&reference);
    } else {
        // Unlike `eprintln!`, this is not swallowed when the test passes.
        let _ = writeln!(
            std::io::stderr(),
            "skipped: {} is not cached",
            reference.model
        );
    }
}

#[test]
fn norms_are_found_under_their_older_names_and_a_stored_decoder_is_used() {
    let fillers = |edit: fn(&str) -> Vec<String>| {
        let folder = tempfile::tempdir().unwrap();
        let tiny = TinyModel::new(Architecture::Roberta);
        tiny.write(folder.path()).unwrap();
        let path = folder.path().join("model.safetensors");
        let bytes = std::fs::read(&path).unwrap();
        let original = safetensors::SafeTensors::deserialize(&bytes).unwrap();
        let zeros = vec![0; bytes.len()];
        let mut tensors = Vec::new();
        for (name, view) in original.iter() {
            // A second name gets zeros.
            for (name, data) in edit(name).into_iter().zip([view.data(), &zeros]) {
                let data = &data[..view.data().len()];
                let view = TensorView::new(view.dtype(), view.shape().into(), data);
                tensors.push((name, view.unwrap()));
            }
        }
        safetensors::serialize_to_file(tensors, None, &path).unwrap();
        let files = Hub::from_env().locate(folder.path().to_str().unwrap(), &mut drop);
        let encoder = RobertaEncoder::load(&files.unwrap(), &Runtime::new(None).unwrap()).unwrap();
        encoder
            .fill(&[("A", " flies"), ("Owls hunt", "")], 3)
            .unwrap()
    };
    let usual = fillers(|name| vec![name.into()]);
    let older = fillers(|name| {
        let name = name.replace("LayerNorm.weight", "LayerNorm.gamma");
        vec![name.replace("LayerNorm.bias", "LayerNorm.beta")]
    });
    assert_eq!(older, usual);

    // With a decoder of zeros, only the bias speaks.
    let blind = fillers(|name| match name {
        "roberta.embeddings.word_embeddings.weight" => {
            vec![name.into(), "lm_head.decoder.weight".into()]
        }
        _ => vec![name.into()],
    });
    assert_ne!(usual[0], usual[1]);
    assert_eq!(blind[0], blind[1]);
}
