//! Surprisals of real models against PyTorch's.

use std::path::Path;
use std::sync::LazyLock;

use generica::models::{Models, Precision};
use generica::quantify::{Case, FinalPunctuation, Quantifier, QuantifyOptions};
use generica::records::{ReadOptions, Reader, Record};
use generica::{Recipe, Sentence};

const TOLERANCE: f64 = 0.001;
const GPT2: &str = "openai-community/gpt2";
const SMOLLM2: &str = "HuggingFaceTB/SmolLM2-135M";

static MODELS: LazyLock<Models> = LazyLock::new(|| Models::new(None).unwrap());

fn read(path: &Path) -> Vec<Record> {
    Reader::open(path, &ReadOptions::default())
        .unwrap()
        .map(Result::unwrap)
        .collect()
}

/// Checks all `rows` as a batch, and every tenth alone.
fn check(model: &str, options: &QuantifyOptions, rows: &[Record]) {
    assert!(!rows.is_empty());
    let language_model = MODELS.language_model(model, &mut drop).unwrap();
    let quantifier =
        Quantifier::new(language_model, options, Recipe::Default, Precision::Exact).unwrap();
    let sentences: Vec<_> = rows.iter().map(Sentence::from).collect();
    let outcomes = quantifier.quantify(&sentences).unwrap();
    let mut largest = 0.0_f64;
    for (row, outcome) in rows.iter().zip(&outcomes) {
        let answer = outcome
            .answer
            .as_ref()
            .unwrap_or_else(|| panic!("{}: {:?}", row.text(), outcome.reason));
        for (name, actual) in &answer.surprisal {
            let expected: f64 = row
                .get(&format!("expected_{name}"))
                .unwrap()
                .parse()
                .unwrap();
            assert!(
                (actual - expected).abs() < TOLERANCE,
                "{model}, {name}, {:?}: {actual} is not {expected}",
                row.text()
            );
            largest = largest.max((actual - expected).abs());
        }
    }
    println!(
        "{model}, {}: largest difference {largest:.6} nats",
        rows[0].source()
    );
    for (sentence, outcome) in sentences.chunks(1).zip(outcomes).step_by(10) {
        assert_eq!(quantifier.quantify(sentence).unwrap(), [outcome]);
    }
}

#[test]
fn our_own_sentences_score_as_in_pytorch() {
    let rows = read(Path::new("tests/real_models/surprisals.csv"));
    for model in [GPT2, SMOLLM2] {
        let own: Vec<_> = rows
            .iter()
            .filter(|row| row.get("model").unwrap() == model)
            .cloned()
            .collect();
        check(model, &QuantifyOptions::default(), &own);
    }
}

#[test]
fn the_reference_files_score_as_in_pytorch() {
    let Some(folder) = crate::shared_data("reference") else {
        return;
    };
    let mut lower = QuantifyOptions::default();
    (lower.case, lower.final_punctuation) = (Some(Case::Lower), Some(FinalPunctuation::Score));
    for (model, stem) in [(GPT2, "gpt2"), (SMOLLM2, "smollm2-135m")] {
        for (suffix, options) in [
            ("", &QuantifyOptions::default()),
            ("-context", &QuantifyOptions::default()),
            ("-lower-punctuation", &lower),
        ] {
            check(
                model,
                options,
                &read(&folder.join(format!("{stem}{suffix}.csv"))),
            );
        }
    }
}
