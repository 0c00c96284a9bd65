//! Tokenizers of the `tokenizers` crate, from `tokenizer.json` or rebuilt from GGUF.

use std::path::Path;

use crate::config::Config;
use crate::hub::TOKENIZER_CONFIG;
use crate::{Encoding, EngineError, Result, Token, Tokenizer};

pub(crate) struct FileTokenizer {
    inner: tokenizers::Tokenizer,
    /// A server may say otherwise than the files.
    pub bos: Token,
    eos: Token,
}

impl FileTokenizer {
    /// Reads `tokenizer.json` at `path`, and the `tokenizer_config.json` beside it if there is one.
    pub fn load(path: &Path, config: &Config, vocabulary: usize) -> Result<Self> {
        let inner = tokenizers::Tokenizer::from_file(path)
            .map_err(|cause| EngineError::bad_file(path, cause))?;
        let beside = path.with_file_name(TOKENIZER_CONFIG);
        let settings = beside.is_file().then(|| Config::read("", &beside));
        Self::new(inner, settings.transpose()?.as_ref(), config, vocabulary)
    }

    /// `settings` are the tokenizer's, and `config` is the model's.
    pub fn new(
        mut inner: tokenizers::Tokenizer,
        settings: Option<&Config>,
        config: &Config,
        vocabulary: usize,
    ) -> Result<Self> {
        inner
            .with_padding(None)
            .with_truncation(None)
            .map_err(|cause| config.bad(cause))?;
        let [put_first, put_last] = added_around(&inner);
        // Post-processors add a BOS on some models only, and trim spaces out of offsets.
        inner.with_post_processor(None::<tokenizers::PostProcessorWrapper>);
        inner.set_encode_special_tokens(true);

        let named = |key| {
            let token = settings?.get(key)?;
            inner.token_to_id(token.get("content").unwrap_or(token).as_str()?)
        };
        let first_usable = |candidates: &[Option<Token>]| {
            let mut tokens = candidates.iter().flatten().copied();
            tokens.find(|&token| (token as usize) < vocabulary)
        };
        let eos = first_usable(&[config.token("eos_token_id"), named("eos_token"), put_last]);
        // A model was trained on what its tokenizer gives. Its own bos_token_id is often stale.
        let bos = first_usable(&[
            put_first,
            named("bos_token"),
            config.token("bos_token_id"),
            named("eos_token"),
            eos,
        ])
        .ok_or_else(|| {
            config.bad("neither it nor the tokenizer names a token that starts or ends a text")
        })?;
        Ok(Self {
            inner,
            bos,
            eos: eos.unwrap_or(bos),
        })
    }

    /// The same, taking the name of a special token for that token. It is not for users' text.
    pub fn reading_special_tokens(mut self) -> Self {
        self.inner.set_encode_special_tokens(false);
        self
    }

    pub fn token(&self, name: &str) -> Option<Token> {
        self.inner.token_to_id(name)
    }
}

/// The special tokens that `tokenizer` puts first and last in a text.
fn added_around(tokenizer: &tokenizers::Tokenizer) -> [Option<Token>; 2] {
    let encoding = tokenizer.encode("a", true).unwrap_or_default();
    let added: Vec<_> = (encoding.get_ids().iter())
        .zip(encoding.get_special_tokens_mask())
        .map(|(&token, &is_added)| (is_added == 1).then_some(token))
        .collect();
    [added.first(), added.last()].map(|token| *token?)
}

impl Tokenizer for FileTokenizer {
    fn encode(&self, text: &str) -> Result<Encoding> {
        let encoding = self.inner.encode(text, false).map_err(|cause| {
            EngineError::BadRequest(format!("cannot tokenise the text: {cause}"))
        })?;
        let whole_characters = |&(start, end): &(usize, usize)| {
            text.floor_char_boundary(start)..text.ceil_char_boundary(end)
        };
        Ok(Encoding {
            tokens: encoding.get_ids().to_vec(),
            byte_spans: encoding
                .get_offsets()
                .iter()
                .map(whole_characters)
                .collect(),
        })
    }

    fn decode(&self, tokens: &[Token]) -> Result<String> {
        self.inner
            .decode(tokens, true)
            .map_err(|cause| EngineError::BadRequest(format!("cannot decode tokens: {cause}")))
    }

    fn piece(&self, token: Token) -> Option<String> {
        self.inner.id_to_token(token)
    }

    fn bos(&self) -> Token {
        self.bos
    }

    fn eos(&self) -> Token {
        self.eos
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::naive::tests::written;
    use crate::testing::{Architecture, TinyModel};

    /// Tokens 0 to 3 are `<s>`, `<pad>`, `</s>` and `<mask>`.
    fn bos_and_eos(tokenizer_adds_bos: bool, settings: Value, config: Value) -> Option<[Token; 2]> {
        let (folder, files) = written(TinyModel {
            tokenizer_adds_bos,
            ..TinyModel::new(Architecture::Llama)
        });
        std::fs::write(folder.path().join(TOKENIZER_CONFIG), settings.to_string()).unwrap();
        std::fs::write(&files.config, config.to_string()).unwrap();
        let config = Config::read("tiny", &files.config).unwrap();
        let tokenizer = FileTokenizer::load(&files.tokenizer, &config, 811).ok()?;
        Some([tokenizer.bos(), tokenizer.eos()])
    }

    #[test]
    fn the_tokenizer_has_the_first_word_on_the_first_token() {
        let stale = || json!({"bos_token_id": 1, "eos_token_id": 2});
        let unset = || json!({"bos_token_id": null, "eos_token_id": [2, 1]});
        let mask = || json!({"bos_token": "<mask>"});
        let as_object = json!({"bos_token": {"content": "<mask>"}});
        let only_eos = || json!({"bos_token": null, "eos_token": "<mask>"});
        let nested = json!({"text_config": {"bos_token_id": 1}, "eos_token_id": 2});
        for (adds_bos, settings, config, expected) in [
            (true, mask(), stale(), Some([0, 2])),
            (true, json!({}), unset(), Some([0, 2])),
            (true, json!({}), json!({}), Some([0, 0])),
            (false, mask(), stale(), Some([3, 2])),
            (false, as_object, unset(), Some([3, 2])),
            (false, only_eos(), stale(), Some([1, 2])),
            (false, only_eos(), unset(), Some([3, 2])),
            (false, only_eos(), json!({}), Some([3, 3])),
            (false, json!({}), nested, Some([1, 2])),
            (false, json!({}), unset(), Some([2, 2])),
            (false, json!({}), json!({"bos_token_id": 811}), None),
        ] {
            let case = format!("{adds_bos} {settings} {config}");
            assert_eq!(bos_and_eos(adds_bos, settings, config), expected, "{case}");
        }
    }
}
