//! GGUF against what llama.cpp's tools made of the files from `scripts/gguf_reference.py`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Gguf;
use crate::backend::Backend;
use crate::checkpoint::{Checkpoint, Entry, Mapped, Stored};
use crate::cpu::{Cpu, Instructions};
use crate::naive::Naive;
use crate::tokenizer::FileTokenizer;
use crate::{Precision, Token, Tokenizer};

pub(crate) const TYPES: [&str; 8] = [
    "Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q8_0", "Q4_K", "Q5_K", "Q6_K",
];

fn reference(name: &str) -> PathBuf {
    Path::new("tests/reference/gguf").join(name)
}

pub(crate) fn blocks(name: &str) -> Stored {
    let Gguf { tensors, path, .. } = Gguf::open("blocks", &reference("blocks.gguf"), &[]).unwrap();
    Checkpoint {
        path,
        entries: tensors,
        is_regular: true,
    }
    .tensor(name, &[2, 256])
    .unwrap()
}

#[test]
fn blocks_widen_as_in_llama_cpp_on_every_instruction_set() {
    for name in TYPES {
        let stored = blocks(name);
        let expected = blocks(&format!("{name}.values")).to_f32();
        assert_eq!(stored.to_f32(), expected, "{name}");
        for instructions in Instructions::available() {
            let mut values = vec![0.0; 512];
            instructions.widen(stored.element, stored.bytes(), &mut values);
            assert_eq!(values, expected, "{name} on {}", instructions.name());
        }
    }
}

#[test]
fn quantised_products_match_the_naive_twin() {
    let mut random = fastrand::Rng::with_seed(9);
    let folder = tempfile::tempdir().unwrap();
    for (name, (rows, outputs, inputs)) in TYPES.into_iter().zip(
        [(200, 9, 1792), (3, 31, 4864), (50, 8, 256)]
            .into_iter()
            .cycle(),
    ) {
        let sample = blocks(name);
        let path = folder.path().join(name);
        let bytes =
            (0..outputs * inputs / 256).flat_map(|_| sample.part(random.usize(..2), 0..256));
        std::fs::write(&path, bytes.copied().collect::<Vec<_>>()).unwrap();
        let shape = vec![outputs, inputs];
        let entry = Entry {
            file: Mapped::open(&path).unwrap(),
            offset: 0,
            element: Ok(sample.element),
            shape: shape.clone(),
            interleaved: None,
        };
        let checkpoint = Checkpoint {
            path,
            entries: [("w".into(), entry)].into(),
            is_regular: true,
        };
        let weight = checkpoint.tensor("w", &shape).unwrap();
        let x: Vec<_> = (0..rows * inputs).map(|_| random.f32() - 0.5).collect();

        let naive = Naive.linear(
            &Naive.tensor(&x, inputs).unwrap(),
            &Naive.matrix("w", weight.clone()).unwrap(),
            None,
        );
        let expected = naive.unwrap().concat();
        let scale = expected
            .iter()
            .fold(0.0, |greatest: f64, each| greatest.max(each.abs()));
        for instructions in Instructions::available() {
            for (precision, tolerance) in [(Precision::Exact, 1e-5), (Precision::Fast, 3e-3)] {
                let cpu = Cpu::new(instructions).with(precision);
                let y = cpu.linear(
                    &cpu.tensor(&x, inputs).unwrap(),
                    &cpu.matrix("w", weight.clone()).unwrap(),
                    None,
                );
                for (actual, expected) in
                    cpu.values(&y.unwrap()).unwrap().into_iter().zip(&expected)
                {
                    assert!(
                        (f64::from(actual) - expected).abs() < tolerance * scale,
                        "{name}: {actual} is not {expected}"
                    );
                }
            }
        }
    }
}

/// For each vocabulary, the tokens of some texts.
fn recorded(file: &str) -> BTreeMap<String, BTreeMap<String, Vec<Token>>> {
    serde_json::from_slice(&std::fs::read(reference(file)).unwrap()).unwrap()
}

#[test]
fn the_tokens_of_chat_templates_are_found_as_llama_cpp_finds_them() {
    let expected = recorded("marked.json");
    assert_eq!(expected.len(), 13);
    for (name, texts) in expected {
        let gguf = Gguf::open(&name, &reference(&format!("{name}.gguf")), &[]).unwrap();
        let tokenizer = gguf.tokenizer().unwrap();
        for (text, tokens) in texts {
            let encoding = tokenizer.encode(&*text, false).unwrap();
            assert_eq!(encoding.get_ids(), tokens, "{name}: {text:?}");
        }
    }
}

#[test]
fn tokenizers_cut_as_llama_cpp_does_and_give_the_text_back() {
    let expected = recorded("tokens.json");
    assert_eq!(expected.len(), 14);
    for (name, texts) in expected {
        let gguf = Gguf::open(&name, &reference(&format!("{name}.gguf")), &[]).unwrap();
        let config = crate::config::Config::new(
            &name,
            &gguf.path,
            [("eos_token_id".into(), 2.into())].into_iter().collect(),
        );
        let tokenizer = FileTokenizer::new(gguf.tokenizer().unwrap(), None, &config, 500).unwrap();
        for (text, tokens) in texts {
            let encoding = tokenizer.encode(&text).unwrap();
            assert_eq!(encoding.tokens, tokens, "{name}: {text:?}");
            assert_eq!(
                tokenizer
                    .decode(&[&[1], &tokens[..], &[2]].concat())
                    .unwrap(),
                text,
                "{name}"
            );
            let spans = &encoding.byte_spans;
            assert_eq!(
                (spans[0].start, spans[spans.len() - 1].end),
                (0, text.len()),
                "{name}: {text:?}"
            );
            assert!(
                spans.windows(2).all(|pair| pair[1].start <= pair[0].end),
                "{name}: {text:?}"
            );
        }
    }
}
