//! Damaged model files are refused or still give numbers; they never panic, hang or exhaust memory.
//!
//! `GENERICA_FUZZ_ROUNDS` makes the fuzzing longer.

use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use generica_engine::hub::Hub;
use generica_engine::testing::{Architecture, TinyModel};
use generica_engine::{CausalModel, Continuation, LanguageModel, Precision, Result, Runtime};

const MODELS: [&str; 12] = [
    "llama3",
    "llama-biased",
    "mixtral",
    "qwen3",
    "neox",
    "gpt2",
    "smollm3",
    "gemma2",
    "gemma3",
    "phi4",
    "olmo2",
    "qwen3-moe",
];

struct Bench {
    folder: tempfile::TempDir,
    hub: Hub,
    runtime: Runtime,
}

fn original(model: &str, file: &str) -> Vec<u8> {
    std::fs::read(
        Path::new("tests/reference/architectures")
            .join(model)
            .join(file),
    )
    .unwrap()
}

fn find(bytes: &[u8], text: &str) -> usize {
    bytes
        .windows(text.len())
        .position(|window| window == text.as_bytes())
        .unwrap()
}

impl Bench {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        TinyModel::new(Architecture::Llama)
            .write(folder.path())
            .unwrap();
        Self {
            folder,
            hub: Hub::from_env(),
            runtime: Runtime::new(NonZeroUsize::new(1)).unwrap(),
        }
    }

    fn write(&self, file: &str, bytes: &[u8]) {
        let path = self.folder.path().join(file);
        let _ = std::fs::remove_file(&path);
        std::fs::write(path, bytes).unwrap();
    }

    /// Loads `file` of the folder, or with none the folder itself, and scores a few tokens.
    fn score(&self, file: &str) -> Result<Vec<f32>> {
        let files = self
            .hub
            .locate(self.folder.path().join(file).to_str().unwrap(), &mut drop)?;
        let model = CausalModel::load(&files, &self.runtime)?;
        model
            .tokenizer()
            .decode(&model.tokenizer().encode("AB é")?.tokens)?;
        let continuation = Continuation {
            tokens: vec![0, 7, 9, 4],
            first_scored: 1,
        };
        Ok(model
            .session(Precision::Exact)
            .score(&[continuation])?
            .concat())
    }

    #[track_caller]
    fn assert_refused(&self, gguf: &[u8], cause: &str) {
        self.write("m.gguf", gguf);
        let message = self.score("m.gguf").unwrap_err().to_string();
        assert!(
            message.contains("m.gguf") && message.contains(cause),
            "{message}"
        );
    }
}

#[test]
fn a_truncated_gguf_is_refused_wherever_it_ends() {
    let bench = Bench::new();
    let whole = original("qwen3", "model.gguf");
    // Only the padding after the last tensor may go unmissed.
    for length in (4..whole.len() - 32).step_by(23) {
        bench.assert_refused(&whole[..length], "truncated");
    }
    bench.assert_refused(b"", "not a GGUF file");
    bench.assert_refused(b"<html>Not found</html>", "not a GGUF file");
}

#[test]
fn an_inconsistent_gguf_is_refused_with_the_cause() {
    let bench = Bench::new();
    let whole = original("llama3", "model.gguf");
    let changed = |after: &str, skip: usize, bytes: &[u8]| {
        let mut copy = whole.clone();
        copy[find(&whole, after) + after.len() + skip..][..bytes.len()].copy_from_slice(bytes);
        copy
    };
    // A value follows its key and four bytes of type; a matrix's type follows its name and 20 bytes of shape.
    let cases = [
        (changed("GGUF", 0, &[1]), "version 1"),
        (changed("GGUF", 8, &[1]), "claims a list"),
        (changed("llama.block_count", 4, &[1]), "more layers"),
        (
            changed("llama.block_count", 4, &[3]),
            "layers.2.input_layernorm.weight is missing",
        ),
        (
            changed("llama.feed_forward_length", 4, &[21]),
            "settings imply",
        ),
        (
            changed(
                "llama.attention.layer_norm_rms_epsilon",
                4,
                &[0, 0, 192, 127],
            ),
            "not a number",
        ),
        (changed("blk.0.attn_q.weight", 20, &[0]), "inconsistent"),
        (changed("blk.0.attn_q.weight", 20, &[10]), "Q2_K"),
        (changed("blk.0.attn_q.weight", 20, &[8]), "impossible shape"),
        (changed("blk.0.attn_q", 1, b"W"), "blk.0.attn_q.Weight"),
        (changed("blk.0.ffn_", 0, b"X"), "does not use"),
        (changed("tokenizer.ggml.model", 12, b"rwkv7"), "rwkv7"),
        (changed("general.architecture", 12, b"gemma"), "gemma"),
        ([&whole[..], &[0; 64]].concat(), "after its last tensor"),
    ];
    for (bytes, cause) in cases {
        bench.assert_refused(&bytes, cause);
    }
}

#[test]
fn gguf_is_known_without_its_extension() {
    let bench = Bench::new();
    for name in ["m.gguf", "sha256-0a1b"] {
        bench.write(name, &original("qwen2", "model.gguf"));
    }
    assert_eq!(
        bench.score("sha256-0a1b").unwrap(),
        bench.score("m.gguf").unwrap()
    );
}

/// Changes a few places among the first `header` bytes, often to values that sizes are sensitive to.
fn mutate(random: &mut fastrand::Rng, mut bytes: Vec<u8>, header: usize) -> Vec<u8> {
    const EDGES: [u64; 9] = [0, 1, 2, 3, 255, 1 << 24, u32::MAX as u64, 1 << 62, u64::MAX];
    for _ in 0..random.usize(1..4) {
        let at = random.usize(..header.min(bytes.len() - 8));
        match random.u8(..5) {
            0 => bytes[at] = random.u8(..),
            1 => bytes[at] ^= 1 << random.u8(..8),
            2 => bytes[at] = random.digit(10) as u8,
            kind => {
                let width = if kind == 3 { 4 } else { 8 };
                bytes[at..][..width]
                    .copy_from_slice(&EDGES[random.usize(..EDGES.len())].to_le_bytes()[..width]);
            }
        }
    }
    bytes
}

#[test]
fn fuzzed_files_never_panic() {
    let rounds =
        std::env::var("GENERICA_FUZZ_ROUNDS").map_or(3000, |rounds| rounds.parse().unwrap());
    let bench = Bench::new();
    let mut loaded = 0;
    for seed in 0..rounds {
        let mut random = fastrand::Rng::with_seed(seed);
        let model = MODELS[random.usize(..MODELS.len())];
        let spec = if seed % 4 > 0 {
            bench.write(
                "m.gguf",
                &mutate(&mut random, original(model, "model.gguf"), 3500),
            );
            "m.gguf"
        } else {
            let files = ["config.json", "model.safetensors"];
            files
                .iter()
                .for_each(|file| bench.write(file, &original(model, file)));
            let file = files[random.usize(..2)];
            bench.write(file, &mutate(&mut random, original(model, file), 2500));
            ""
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| bench.score(spec)));
        if let Ok(scores) = outcome.unwrap_or_else(|_| panic!("seed {seed} panicked")) {
            assert!(scores.iter().all(|&score| score <= 0.0), "seed {seed}");
            loaded += 1;
        }
    }
    // Both outcomes must be common, or the mutations would not reach far.
    assert!(
        (rounds / 50..rounds / 2).contains(&loaded),
        "{loaded} loaded"
    );
}

// Windows does not let a mapped file be shortened.
#[cfg(unix)]
#[test]
fn weights_that_are_overwritten_in_use_are_named_but_replaced_ones_are_harmless() {
    use generica_engine::{Encoder, Reading, RobertaEncoder};

    let bench = Bench::new();
    let folder = bench.folder.path();
    let weights = folder.join("model.safetensors");
    let files = bench
        .hub
        .locate(folder.to_str().unwrap(), &mut drop)
        .unwrap();
    let score = |model: &CausalModel| {
        let continuation = Continuation {
            tokens: vec![0, 7, 9],
            first_scored: 1,
        };
        model.session(Precision::Exact).score(&[continuation])
    };
    let expected = format!("{}: it was overwritten", weights.display());

    let model = CausalModel::load(&files, &bench.runtime).unwrap();
    let before = score(&model).unwrap();
    bench.write("model.safetensors", &std::fs::read(&weights).unwrap());
    assert_eq!(score(&model).unwrap(), before);

    let model = CausalModel::load(&files, &bench.runtime).unwrap();
    std::fs::write(&weights, []).unwrap();
    assert!(score(&model).unwrap_err().to_string().contains(&expected));

    TinyModel::new(Architecture::Roberta).write(folder).unwrap();
    let encoder = RobertaEncoder::load(&files, &bench.runtime).unwrap();
    std::fs::write(&weights, []).unwrap();
    let reading = Reading {
        classify: true,
        ..Reading::default()
    };
    let refusal = encoder.encode(&[vec![0, 7, 2]], reading).unwrap_err();
    assert!(refusal.to_string().contains(&expected));
}
