//! A language model whose behaviour is a function written in the test.

use crate::{
    Encoding, EngineError, LanguageModel, ModelInfo, Precision, Prediction, Query, Result, Session,
    Token, Tokenizer,
};

type Weigh = dyn Fn(&str, &str) -> f64 + Send + Sync;

/// A scripted model. Token 0 starts and ends a text; the others are its pieces, in order.
pub struct FakeModel {
    info: ModelInfo,
    pieces: Vec<String>,
    weigh: Box<Weigh>,
}

impl FakeModel {
    /// `weigh(text so far, next piece)` is the piece's unnormalised probability. The end of the text
    /// is the empty piece. Text is split greedily into the longest pieces.
    pub fn new(pieces: &[&str], weigh: impl Fn(&str, &str) -> f64 + Send + Sync + 'static) -> Self {
        let pieces: Vec<_> = [""].iter().chain(pieces).map(ToString::to_string).collect();
        let info = ModelInfo {
            name: "fake".into(),
            revision: None,
            window: 4096,
            vocabulary: pieces.len(),
        };
        Self {
            info,
            pieces,
            weigh: Box::new(weigh),
        }
    }

    /// Like [`Self::new`], with every printable ASCII character and the newline as further pieces.
    pub fn with_ascii(
        pieces: &[&str],
        weigh: impl Fn(&str, &str) -> f64 + Send + Sync + 'static,
    ) -> Self {
        let ascii: Vec<_> = (' '..='~').chain(['\n']).map(String::from).collect();
        let others = ascii
            .iter()
            .map(String::as_str)
            .filter(|piece| !pieces.contains(piece));
        Self::new(
            &pieces.iter().copied().chain(others).collect::<Vec<_>>(),
            weigh,
        )
    }

    /// The same model, seeing at most `window` tokens.
    pub fn with_window(mut self, window: usize) -> Self {
        self.info.window = window;
        self
    }

    fn answer(&self, query: &Query<'_>) -> Result<Prediction> {
        self.info.check_sequence(query.prefix)?;
        let text = self.decode(query.prefix)?;
        let weights: Vec<_> = self
            .pieces
            .iter()
            .map(|piece| (self.weigh)(&text, piece))
            .collect();
        let total: f64 = weights.iter().sum();
        let score = |token: Token| (weights[token as usize] / total).ln() as f32;
        let mut top: Vec<_> = (0..weights.len() as Token)
            .map(|token| (token, score(token)))
            .collect();
        top.sort_by(|a, b| b.1.total_cmp(&a.1));
        top.truncate(query.top);
        Ok(Prediction {
            chosen: query.chosen.iter().copied().map(score).collect(),
            top,
        })
    }
}

impl Tokenizer for FakeModel {
    fn encode(&self, text: &str) -> Result<Encoding> {
        let mut encoding = Encoding::default();
        let mut start = 0;
        while start < text.len() {
            let matching = self
                .pieces
                .iter()
                .enumerate()
                .skip(1)
                .filter(|(_, piece)| text[start..].starts_with(*piece));
            let (token, piece) =
                matching
                    .max_by_key(|(_, piece)| piece.len())
                    .ok_or_else(|| {
                        EngineError::BadRequest(format!("no piece matches {:?}", &text[start..]))
                    })?;
            encoding.tokens.push(token as Token);
            encoding.byte_spans.push(start..start + piece.len());
            start += piece.len();
        }
        Ok(encoding)
    }

    fn decode(&self, tokens: &[Token]) -> Result<String> {
        Ok(tokens
            .iter()
            .map(|&token| self.pieces[token as usize].as_str())
            .collect())
    }

    fn bos(&self) -> Token {
        0
    }

    fn eos(&self) -> Token {
        0
    }
}

impl LanguageModel for FakeModel {
    fn info(&self) -> &ModelInfo {
        &self.info
    }

    fn tokenizer(&self) -> &dyn Tokenizer {
        self
    }

    fn session(&self, _precision: Precision) -> Box<dyn Session + '_> {
        Box::new(self)
    }
}

impl Session for &FakeModel {
    fn predict(&mut self, queries: &[Query<'_>]) -> Result<Vec<Prediction>> {
        queries.iter().map(|query| self.answer(query)).collect()
    }
}
