//! Tests of generation on fake models, and what they share.

mod behaviour;
mod exhaustive;
mod sampling;
mod traps;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Mutex;

use generica_engine::testing::FakeModel;
use generica_engine::{ModelInfo, Prediction, Query, Session, Tokenizer};

use super::*;

pub(super) fn constraints(require: &[&[&str]], ban: &[&str]) -> Constraints {
    let owned = |phrases: &[&str]| phrases.iter().map(ToString::to_string).collect();
    Constraints {
        require: require.iter().map(|clause| owned(clause)).collect(),
        ban: owned(ban),
    }
}

/// The default options with some changed, as JSON.
fn options(changes: serde_json::Value) -> DecodeOptions {
    serde_json::from_value(changes).unwrap()
}

fn run(
    model: &dyn LanguageModel,
    prompt: &str,
    constraints: &Constraints,
    options: &DecodeOptions,
) -> Vec<Completion> {
    let prompts = [(prompt, constraints.clone())];
    let mut outcomes = complete(model, Precision::Exact, &prompts, options).unwrap();
    outcomes.remove(0).unwrap()
}

fn texts(completions: &[Completion]) -> Vec<&str> {
    completions.iter().map(|each| each.text.as_str()).collect()
}

/// A model whose every weight is drawn afresh for each text.
fn random_model(pieces: &[&str], seed: u64) -> FakeModel {
    FakeModel::new(pieces, move |text, piece| {
        let mut hasher = DefaultHasher::new();
        (seed, text, piece).hash(&mut hasher);
        (5.0 * fastrand::Rng::with_seed(hasher.finish()).f64()).exp()
    })
}

/// A model with a weight for each (end of the text, next piece) given, and `otherwise` for the rest.
fn scripted(pieces: &[&str], rules: &'static [(&str, &str, f64)], otherwise: f64) -> FakeModel {
    FakeModel::with_ascii(pieces, move |text, piece| {
        let mut rules = rules.iter();
        let rule = rules.find(|rule| rule.1 == piece && text.ends_with(rule.0));
        rule.map_or(otherwise, |rule| rule.2)
    })
}

/// Whether `phrase` is in `text` as whole words, found without the matcher.
fn has_phrase(text: &str, phrase: &str) -> bool {
    let words = |text: &str| -> Vec<String> {
        let spaced = text.to_lowercase().replace('.', " . ").replace(',', " , ");
        let words = spaced.split(|each: char| !each.is_alphanumeric() && !".,".contains(each));
        words
            .filter(|word| !word.is_empty())
            .map(String::from)
            .collect()
    };
    let phrase = words(phrase);
    words(text).windows(phrase.len()).any(|run| run == phrase)
}

/// A model that records how many queries each call has.
struct Metered {
    model: FakeModel,
    calls: Mutex<Vec<usize>>,
}

impl Metered {
    fn new(model: FakeModel) -> Self {
        let calls = Mutex::default();
        Self { model, calls }
    }

    fn take_calls(&self) -> Vec<usize> {
        std::mem::take(&mut self.calls.lock().unwrap())
    }
}

impl LanguageModel for Metered {
    fn info(&self) -> &ModelInfo {
        self.model.info()
    }

    fn tokenizer(&self) -> &dyn Tokenizer {
        self.model.tokenizer()
    }

    fn session(&self, _precision: Precision) -> Box<dyn Session + '_> {
        Box::new(self)
    }
}

impl Session for &Metered {
    fn predict(&mut self, queries: &[Query<'_>]) -> generica_engine::Result<Vec<Prediction>> {
        self.calls.lock().unwrap().push(queries.len());
        (&self.model).predict(queries)
    }
}
