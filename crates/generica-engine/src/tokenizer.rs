//! Tokenizers of the `tokenizers` crate, from `tokenizer.json` or rebuilt from GGUF.

use std::path::Path;

use crate::config::Config;
use crate::{Encoding, EngineError, Result, Token, Tokenizer};

pub(crate) struct FileTokenizer {
    inner: tokenizers::Tokenizer,
    bos: Token,
    eos: Token,
}

impl FileTokenizer {
    pub fn load(path: &Path, config: &Config, vocabulary: usize) -> Result<Self> {
        let inner = tokenizers::Tokenizer::from_file(path)
            .map_err(|cause| EngineError::bad_file(path, cause))?;
        Self::new(inner, config, vocabulary)
    }

    pub fn new(
        mut inner: tokenizers::Tokenizer,
        config: &Config,
        vocabulary: usize,
    ) -> Result<Self> {
        // Post-processors add a BOS on some models only, and trim spaces out of offsets.
        inner.with_post_processor(None::<tokenizers::PostProcessorWrapper>);
        inner
            .with_padding(None)
            .with_truncation(None)
            .map_err(|cause| config.bad(cause))?;
        inner.set_encode_special_tokens(true);

        let special = |key| {
            config
                .token(key)
                .filter(|&token| (token as usize) < vocabulary)
        };
        let eos =
            special("eos_token_id").ok_or_else(|| config.bad("it has no usable eos_token_id"))?;
        Ok(Self {
            inner,
            bos: special("bos_token_id").unwrap_or(eos),
            eos,
        })
    }

    pub fn token(&self, name: &str) -> Option<Token> {
        self.inner.token_to_id(name)
    }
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

    fn bos(&self) -> Token {
        self.bos
    }

    fn eos(&self) -> Token {
        self.eos
    }
}
