//! Each architecture against `transformers`, on models from `scripts/architecture_reference.py`,
//! as they were saved and as llama.cpp converted them.

use std::path::PathBuf;

use generica_engine::hub::{Hub, ModelFiles};
use generica_engine::testing::{Architecture, TinyModel};
use generica_engine::{CausalModel, Continuation, LanguageModel, Precision, Query, Runtime, Token};

#[derive(serde::Deserialize)]
struct Expected {
    tokens: Vec<Vec<Token>>,
    log_probabilities: Vec<Vec<f32>>,
}

#[test]
fn every_architecture_predicts_as_transformers_does_at_once_and_token_by_token() {
    let borrowed = tempfile::tempdir().unwrap();
    TinyModel::new(Architecture::Llama)
        .write(borrowed.path())
        .unwrap();
    let folders: Vec<_> = std::fs::read_dir("tests/reference/architectures")
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    let variants = |folder: PathBuf| {
        let gguf = Hub::from_env()
            .locate(folder.join("model.gguf").to_str().unwrap(), &mut drop)
            .ok();
        let safetensors = ModelFiles {
            name: folder.display().to_string(),
            revision: None,
            config: folder.join("config.json"),
            tokenizer: borrowed.path().join("tokenizer.json"),
            weights: vec![folder.join("model.safetensors")],
        };
        gguf.into_iter()
            .chain([safetensors])
            .map(move |files| (folder.clone(), files))
    };
    let models: Vec<_> = folders.into_iter().flat_map(variants).collect();
    assert_eq!(models.len(), 9 + 8);
    for (folder, files) in models {
        let model = CausalModel::load(&files, &Runtime::new(None).unwrap()).unwrap();
        let expected: Expected =
            serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
        let continuations: Vec<_> = expected
            .tokens
            .iter()
            .map(|tokens| Continuation {
                tokens: tokens.clone(),
                first_scored: 1,
            })
            .collect();
        let mut session = model.session(Precision::Exact);
        let scores = session.score(&continuations).unwrap();
        for (actual, expected) in scores
            .concat()
            .iter()
            .zip(expected.log_probabilities.concat())
        {
            assert!(
                (actual - expected).abs() < 1e-4,
                "{}: {actual} is not {expected}",
                files.name
            );
        }

        let tokens = &expected.tokens[0];
        for (index, score) in scores[0].iter().enumerate() {
            let query = Query {
                prefix: &tokens[..=index],
                chosen: &[tokens[index + 1]],
                top: 0,
            };
            assert_eq!(session.predict(&[query]).unwrap()[0].chosen, [*score]);
        }
    }
}
