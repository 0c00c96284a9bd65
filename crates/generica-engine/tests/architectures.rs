//! Each architecture against `transformers`, on models from `scripts/architecture_reference.py`,
//! as they were saved, as llama.cpp converted them, and with edited files.

use std::fs;
use std::path::{Path, PathBuf};

use generica_engine::hub::{Hub, ModelFiles};
use generica_engine::testing::{Architecture, TinyModel};
use generica_engine::{CausalModel, Continuation, LanguageModel, Precision, Query, Runtime, Token};
use safetensors::SafeTensors;
use serde_json::{Map, Value, json};

#[derive(serde::Deserialize)]
struct Expected {
    tokens: Vec<Vec<Token>>,
    log_probabilities: Vec<Vec<f32>>,
}

impl Expected {
    fn assert_scored_by(&self, model: &CausalModel, case: &str) -> Vec<Vec<f32>> {
        let whole = |tokens: &Vec<Token>| Continuation {
            tokens: tokens.clone(),
            first_scored: 1,
        };
        let continuations: Vec<_> = self.tokens.iter().map(whole).collect();
        let mut session = model.session(Precision::Exact);
        let scores = session.score(&continuations).unwrap();
        for (actual, expected) in scores.concat().iter().zip(self.log_probabilities.concat()) {
            assert!(
                (actual - expected).abs() < 1e-4,
                "{case}: {actual} is not {expected}"
            );
        }
        scores
    }
}

/// Changes to the files of a `model`.
#[derive(Debug, Default, serde::Deserialize)]
#[serde(default)]
struct Edit {
    model: String,
    set: Map<String, Value>,
    unset: Vec<String>,
    /// The start of some tensors' names, and what it becomes.
    rename: (String, String),
}

impl Edit {
    fn load(&self) -> generica_engine::Result<CausalModel> {
        let original = Path::new("tests/reference/architectures").join(&self.model);
        let read = |file| fs::read(original.join(file)).unwrap();
        let mut config: Map<_, _> = serde_json::from_slice(&read("config.json")).unwrap();
        config.extend(self.set.clone());
        config.retain(|key, _| !self.unset.contains(key));
        let weights = read("model.safetensors");
        let (old, new) = &self.rename;
        let tensors = SafeTensors::deserialize(&weights).unwrap().tensors();
        let renamed = tensors.into_iter().map(|(name, tensor)| {
            let changed = name.strip_prefix(old).map(|rest| format!("{new}{rest}"));
            (changed.unwrap_or(name), tensor)
        });

        let folder = tempfile::tempdir().unwrap();
        let path = folder.path();
        TinyModel::new(Architecture::Llama).write(path).unwrap();
        fs::write(path.join("config.json"), json!(config).to_string()).unwrap();
        safetensors::serialize_to_file(renamed, None, &path.join("model.safetensors")).unwrap();
        let files = Hub::from_env().locate(path.to_str().unwrap(), &mut drop)?;
        CausalModel::load(&files, &Runtime::new(None)?)
    }
}

#[test]
fn edited_files_are_read_as_transformers_reads_them() {
    #[derive(serde::Deserialize)]
    struct Case {
        #[serde(flatten)]
        edit: Edit,
        expected: Expected,
    }

    let cases = fs::read_to_string("tests/reference/edits.jsonl").unwrap();
    assert_eq!(cases.lines().count(), 19);
    for line in cases.lines() {
        let Case { edit, expected } = serde_json::from_str(line).unwrap();
        expected.assert_scored_by(&edit.load().unwrap(), &format!("{edit:?}"));
    }
}

#[test]
fn settings_that_would_be_misread_are_refused() {
    for (model, set, cause) in [
        (
            "gemma3",
            json!({"use_bidirectional_attention": true}),
            "not causal",
        ),
        (
            "gemma3",
            json!({"layer_types": ["full_attention"]}),
            "no list of 7",
        ),
        (
            "gemma2",
            json!({"layer_types": ["full_attention", "chunked"]}),
            "chunked",
        ),
        (
            "gemma2",
            json!({"final_logit_softcapping": 0}),
            "not above 0",
        ),
        ("gemma3-vision", json!({"model_type": "llava"}), "llava"),
        (
            "gemma3-vision",
            json!({"quantization_config": {}}),
            "quantised",
        ),
        (
            "olmo2",
            json!({"rope_parameters": {"full_attention": {}}}),
            "between layers",
        ),
        (
            "llama3",
            json!({"rope_scaling": {"type": "novel"}}),
            "novel",
        ),
        (
            "llama3",
            json!({"rope_scaling": {"type": "yarn"}}),
            "no factor",
        ),
        ("llama3", json!({"num_hidden_layers": 1 << 24}), "claims"),
        (
            "qwen2",
            json!({"tie_word_embeddings": false}),
            "lm_head.weight is missing",
        ),
    ] {
        let edit: Edit = serde_json::from_value(json!({"model": model, "set": set})).unwrap();
        let message = edit.load().err().unwrap().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn longrope_serves_the_window_of_its_short_factors() {
    let hub = Hub::from_env();
    let gguf = hub.locate("tests/reference/architectures/phi4/model.gguf", &mut drop);
    let converted = CausalModel::load(&gguf.unwrap(), &Runtime::new(None).unwrap());
    let saved = Edit {
        model: "phi4".into(),
        ..Edit::default()
    };
    for model in [converted, saved.load()] {
        assert_eq!(model.unwrap().info().window, 32);
    }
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
    assert_eq!(models.len(), 18 + 16);
    for (folder, files) in models {
        let model = CausalModel::load(&files, &Runtime::new(None).unwrap()).unwrap();
        let expected: Expected =
            serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
        let scores = expected.assert_scored_by(&model, &files.name);

        let mut session = model.session(Precision::Exact);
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
