//! The tokenizer in a GGUF file, rebuilt as the `tokenizers` crate's byte-pair encoder.

use serde_json::Value;
use tokenizers::models::bpe::{BPE, BpeBuilder, Merges, Vocab};
use tokenizers::pre_tokenizers::byte_level::ByteLevel;
use tokenizers::pre_tokenizers::metaspace::{Metaspace, PrependScheme};
use tokenizers::pre_tokenizers::sequence::Sequence;
use tokenizers::pre_tokenizers::split::{Split, SplitPattern};
use tokenizers::{AddedToken, SplitDelimiterBehavior, Tokenizer, decoders, normalizers};

use super::Gguf;
use crate::Result;

// The kinds of token, as llama.cpp numbers them.
const NORMAL: u64 = 1;
const UNKNOWN: u64 = 2;
const CONTROL: u64 = 3;
const USER_DEFINED: u64 = 4;
const UNUSED: u64 = 5;
const SPACE: char = '▁';

/// How a byte-level tokenizer cuts text before merging. GGUF records only a name for this.
struct PreTokenizer {
    names: &'static [&'static str],
    pattern: Option<&'static str>,
    /// Whether GPT-2's own pattern follows.
    then_as_gpt2: bool,
    /// Whether text is first put in Unicode's composed form.
    composes: bool,
    /// Whether a word that is a token is taken whole, whatever the merges say.
    whole_words: bool,
}

const GPT2: PreTokenizer = PreTokenizer {
    names: &["gpt-2"],
    pattern: None,
    then_as_gpt2: true,
    composes: false,
    whole_words: false,
};
const LLAMA3: PreTokenizer = PreTokenizer {
    names: &["llama-bpe", "llama3", "llama-v3", "falcon3", "smaug-bpe"],
    pattern: Some(
        r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
    ),
    then_as_gpt2: false,
    composes: false,
    whole_words: true,
};
const PRE_TOKENIZERS: [PreTokenizer; 8] = [
    GPT2,
    PreTokenizer {
        names: &["olmo", "mpt"],
        composes: true,
        ..GPT2
    },
    PreTokenizer {
        names: &["smollm"],
        pattern: Some(r"\p{N}"),
        ..GPT2
    },
    LLAMA3,
    PreTokenizer {
        names: &["dbrx"],
        whole_words: false,
        ..LLAMA3
    },
    PreTokenizer {
        names: &["gpt-4o"],
        pattern: Some(
            r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+(?i:'s|'t|'re|'ve|'m|'ll|'d)?|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*(?i:'s|'t|'re|'ve|'m|'ll|'d)?|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+",
        ),
        then_as_gpt2: false,
        composes: false,
        whole_words: false,
    },
    PreTokenizer {
        names: &["qwen2", "deepseek-r1-qwen"],
        pattern: Some(
            r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
        ),
        then_as_gpt2: false,
        composes: true,
        whole_words: false,
    },
    PreTokenizer {
        names: &["tekken", "pixtral"],
        pattern: Some(
            r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+",
        ),
        then_as_gpt2: false,
        composes: false,
        whole_words: true,
    },
];

impl Gguf {
    pub(super) fn list(&self, name: &str) -> Result<&[Value]> {
        let key = format!("tokenizer.ggml.{name}");
        let list = self.metadata.get(&key).and_then(Value::as_array);
        list.map(Vec::as_slice)
            .ok_or_else(|| self.metadata.bad(format!("it has no list {key}")))
    }

    /// The list `name`, of which `item` must accept every entry, and which must have `length` if one is given.
    fn items<'a, T>(
        &'a self,
        name: &str,
        length: Option<usize>,
        item: fn(&'a Value) -> Option<T>,
    ) -> Result<Vec<T>> {
        let items: Option<Vec<_>> = self.list(name)?.iter().map(item).collect();
        items
            .filter(|items| length.is_none_or(|length| items.len() == length))
            .ok_or_else(|| {
                self.metadata
                    .bad(format!("its tokenizer's {name} are inconsistent"))
            })
    }

    pub fn tokenizer(&self) -> Result<Tokenizer> {
        let pieces = self.items("tokens", None, Value::as_str)?;
        let kinds = self.items("token_type", Some(pieces.len()), Value::as_u64)?;
        let vocabulary: Vocab = pieces.iter().map(ToString::to_string).zip(0..).collect();
        let model = self.text("tokenizer.ggml.model")?;
        // GGUF does not record that Phi-3's added tokens swallow the space after them, and that the
        // text after each begins anew. llama.cpp too knows it by the model's name.
        let is_phi3 = model == "llama" && self.architecture()? == "phi3";
        let built = match model {
            "gpt2" => {
                let merges = self.listed_merges(&vocabulary)?;
                let model = BPE::builder().vocab_and_merges(vocabulary, merges);
                byte_level(model, self.pre_tokenizer()?)
            }
            "llama" => {
                let scores = self.items("scores", Some(pieces.len()), Value::as_f64)?;
                let merges = merges_by_score(&pieces, &kinds, &scores, &vocabulary);
                let unknown = kinds
                    .iter()
                    .position(|&kind| kind == UNKNOWN)
                    .map(|id| pieces[id]);
                let leading_space = self
                    .metadata
                    .flag_or("tokenizer.ggml.add_space_prefix", true)?;
                sentencepiece(
                    BPE::builder().vocab_and_merges(vocabulary, merges),
                    unknown,
                    leading_space,
                    is_phi3,
                )
            }
            other => {
                return Err(self
                    .metadata
                    .unsupported(format!("its tokenizer is of the kind {other:?}")));
            }
        };
        let added = (pieces.iter().zip(kinds))
            .filter(|(_, kind)| matches!(*kind, UNKNOWN | CONTROL | UNUSED | USER_DEFINED))
            .map(|(&piece, kind)| {
                let swallows = is_phi3 && !["<unk>", "<s>", "<|endoftext|>"].contains(&piece);
                AddedToken::from(piece, kind != USER_DEFINED)
                    .normalized(false)
                    .rstrip(swallows)
            });
        built
            .and_then(|mut tokenizer| tokenizer.add_tokens(added).map(|_| tokenizer))
            .map_err(|cause| {
                self.metadata
                    .bad(format!("its tokenizer is inconsistent ({cause})"))
            })
    }

    fn listed_merges(&self, vocabulary: &Vocab) -> Result<Merges> {
        let pair = |merge: &Value| {
            let (left, right) = merge.as_str()?.split_once(' ')?;
            Some((left.to_owned(), right.to_owned()))
        };
        let merges = self.items("merges", None, pair)?;
        // `tokenizers` takes it for granted that what a merge makes is a token.
        for (left, right) in &merges {
            if !vocabulary.contains_key(&format!("{left}{right}")) {
                return Err(self.metadata.bad(format!(
                    "its tokenizer merges {left:?} and {right:?} into no token"
                )));
            }
        }
        Ok(merges)
    }

    fn pre_tokenizer(&self) -> Result<&'static PreTokenizer> {
        // Guessing would give plausible scores for tokens that the model never saw in training.
        let name = self.text("tokenizer.ggml.pre").unwrap_or("default");
        let found = PRE_TOKENIZERS.iter().find(|it| it.names.contains(&name));
        found.ok_or_else(|| {
            let known = PRE_TOKENIZERS.map(|it| it.names).concat().join(", ");
            self.metadata.unsupported(match name {
                "default" => "it names no pre-tokenizer; a file from before May 2024 must be converted again".into(),
                _ => format!("its pre-tokenizer is {name:?}, and the known ones are {known}; use the model's safetensors instead"),
            })
        })
    }
}

fn byte_level(model: BpeBuilder, pre_tokenizer: &PreTokenizer) -> tokenizers::Result<Tokenizer> {
    let mut tokenizer = Tokenizer::new(model.ignore_merges(pre_tokenizer.whole_words).build()?);
    let bytes = ByteLevel::new(false, false, pre_tokenizer.then_as_gpt2);
    let mut steps = Vec::new();
    if let Some(pattern) = pre_tokenizer.pattern {
        steps.push(
            Split::new(
                SplitPattern::Regex(pattern.into()),
                SplitDelimiterBehavior::Isolated,
                false,
            )?
            .into(),
        );
    }
    steps.push(bytes.into());
    tokenizer
        .with_normalizer(pre_tokenizer.composes.then_some(normalizers::NFC))?
        .with_pre_tokenizer(Some(Sequence::new(steps)))
        .with_decoder(Some(bytes));
    Ok(tokenizer)
}

/// SentencePiece joins whichever neighbours make the piece of the highest score.
fn merges_by_score(pieces: &[&str], kinds: &[u64], scores: &[f64], vocabulary: &Vocab) -> Merges {
    /// Far above any real piece; trying every cut of a piece takes quadratic time.
    const LONGEST_PIECE: usize = 1024;
    let mut ids: Vec<_> = (0..pieces.len())
        .filter(|&id| {
            matches!(kinds[id], NORMAL | USER_DEFINED) && pieces[id].len() <= LONGEST_PIECE
        })
        .collect();
    ids.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    let cuts = ids.into_iter().flat_map(|id| {
        pieces[id]
            .char_indices()
            .skip(1)
            .map(move |(at, _)| pieces[id].split_at(at))
    });
    cuts.filter(|(left, right)| vocabulary.contains_key(*left) && vocabulary.contains_key(*right))
        .map(|(left, right)| (left.into(), right.into()))
        .collect()
}

/// A `leading_space` goes before the text, or before each stretch between added tokens if it `recurs`.
fn sentencepiece(
    mut model: BpeBuilder,
    unknown: Option<&str>,
    leading_space: bool,
    recurs: bool,
) -> tokenizers::Result<Tokenizer> {
    if let Some(unknown) = unknown {
        model = model.unk_token(unknown.into()).fuse_unk(true);
    }
    let mut tokenizer = Tokenizer::new(model.byte_fallback(true).build()?);
    let scheme = if leading_space && !recurs {
        PrependScheme::First
    } else {
        PrependScheme::Never
    };
    let before_each = (leading_space && recurs).then(|| normalizers::Prepend::new(SPACE.into()));
    let decoder = decoders::sequence::Sequence::new(vec![
        decoders::byte_fallback::ByteFallback::new().into(),
        decoders::fuse::Fuse::new().into(),
        normalizers::Replace::new(SPACE.to_string(), " ")?.into(),
        decoders::strip::Strip::new(' ', leading_space.into(), 0).into(),
    ]);
    tokenizer
        .with_normalizer(before_each)?
        .with_pre_tokenizer(Some(Metaspace::new(SPACE, scheme, false)))
        .with_decoder(Some(decoder));
    Ok(tokenizer)
}
