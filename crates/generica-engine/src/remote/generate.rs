//! Sampling the rest of a line, from any server.

use std::sync::Arc;

use serde_json::{Value, json};

use super::endpoint::{Endpoint, Failure};
use crate::{
    Encoding, EngineError, LanguageModel, ModelInfo, Precision, Prediction, Query, Result, Session,
    Token, Tokenizer,
};

const NO_TEXT: &str = "sent a reply with no text";
const INSTRUCTION: &str = "Complete the last line of the text below, in the manner of any lines before it. Reply with the missing words and nothing else.";

/// A request for the rest of a prompt's last line.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sampling {
    /// The text to continue.
    pub prompt: String,
    /// The most new tokens.
    pub max_tokens: usize,
    /// 0 takes the likeliest token each time.
    pub temperature: f64,
    /// Tokens come from the fewest likeliest that have this much probability.
    pub top_p: f64,
    /// Fixes the sample as far as the server allows.
    pub seed: u32,
}

impl Sampling {
    /// The likeliest continuation of `prompt`.
    pub fn greedy(prompt: &str, max_tokens: usize) -> Self {
        Self {
            prompt: prompt.into(),
            max_tokens,
            temperature: 0.0,
            top_p: 1.0,
            seed: 0,
        }
    }
}

/// What a server added to a line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// The new words, with no space around them.
    pub text: String,
    /// Whether the line is over, and was not cut off.
    pub finished: bool,
}

/// The ways to ask for text, best first.
#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    Completion,
    Chat,
    /// With no option at all, for models that reject sampling options or think at length first.
    BareChat,
}

/// A served model that writes text. It needs no file on this machine.
///
/// It is a [`LanguageModel`] in name only, for methods that ask nothing else of theirs.
pub struct Generator {
    endpoint: Arc<Endpoint>,
    id: String,
    info: ModelInfo,
    dialect: Dialect,
}

impl Generator {
    /// Finds the served model, which `spec` may name, and a way of asking that the server takes.
    pub fn connect(endpoint: &Arc<Endpoint>, spec: Option<&str>) -> Result<Self> {
        let served = endpoint.served(spec)?;
        let mut generator = Self {
            endpoint: endpoint.clone(),
            info: ModelInfo {
                name: endpoint.credit(&served),
                revision: None,
                window: served.window.unwrap_or(usize::MAX),
                vocabulary: 0,
            },
            id: served.id,
            dialect: Dialect::Completion,
        };
        let trial = Sampling {
            temperature: 0.8,
            ..Sampling::greedy("Numbers: one, two, three,", 8)
        };
        let mut causes = Vec::new();
        let dialects = [Dialect::Completion, Dialect::Chat, Dialect::BareChat];
        for &dialect in &dialects[usize::from(endpoint.options.chat)..] {
            generator.dialect = dialect;
            causes.push(match generator.ask(&trial) {
                Ok(Some(line)) if dialect != Dialect::Chat || !line.text.is_empty() => {
                    return Ok(generator);
                }
                Ok(_) => NO_TEXT.into(),
                Err(failure) if failure.is_rejection => failure.cause,
                Err(failure) => return Err(endpoint.error(&failure.cause)),
            });
        }
        causes.dedup();
        Err(endpoint.error(&format!("cannot generate: it {}", causes.join("; it "))))
    }

    /// One line for each request.
    pub fn sample(&self, requests: &[Sampling]) -> Result<Vec<Line>> {
        self.endpoint.each(requests, |request| {
            let line = self.ask(request).map_err(|failure| failure.cause);
            line.and_then(|line| line.ok_or(NO_TEXT.into()))
                .map_err(|cause| self.endpoint.error(&cause))
        })
    }

    /// `None` if the reply is no completion. Few servers give several samples for one request.
    fn ask(&self, request: &Sampling) -> Result<Option<Line>, Failure> {
        let mut body = json!({ "model": self.id });
        if self.dialect != Dialect::BareChat {
            body["max_tokens"] = request.max_tokens.into();
            body["temperature"] = request.temperature.into();
            body["top_p"] = request.top_p.into();
            body["seed"] = super::seed(request.seed);
        }
        let is_chat = self.dialect != Dialect::Completion;
        let (route, place) = if is_chat {
            let content = format!("{INSTRUCTION}\n\n{}", request.prompt);
            body["messages"] = json!([{ "role": "user", "content": content }]);
            ("/chat/completions", "/choices/0/message/content")
        } else {
            body["prompt"] = json!(request.prompt);
            body["stop"] = json!(["\n"]);
            ("/completions", "/choices/0/text")
        };
        let reply = self.endpoint.call(route, Some(&body))?;
        let mut text = match reply.pointer(place) {
            Some(Value::String(text)) => text.as_str(),
            // A chat model declined, or was still thinking.
            Some(Value::Null) => "",
            _ => return Ok(None),
        };
        if is_chat {
            text = after_preamble(text);
        }
        let (line, rest) = text.split_at(text.find('\n').unwrap_or(text.len()));
        Ok(Some(Line {
            text: if is_chat {
                new_words(&request.prompt, line)
            } else {
                line.trim().into()
            },
            finished: !rest.is_empty() || reply["choices"][0]["finish_reason"] != "length",
        }))
    }
}

/// A chat reply without its thoughts, blank lines and such openings as "Here you are:".
fn after_preamble(reply: &str) -> &str {
    let mut rest = crate::chat::after_thoughts(reply);
    while let Some((line, after)) = rest.trim_start().split_once('\n')
        && (line.trim_end().ends_with(':') || line.starts_with("```"))
    {
        rest = after;
    }
    rest.trim_start()
}

/// A chat reply's `line` without decoration, and without the end of `prompt` if it repeats that.
fn new_words(prompt: &str, line: &str) -> String {
    let line = line.replace(['*', '`', '"', '“', '”'], "");
    let line = line.trim_start_matches(['.', '…', '-', ' ']);
    let words: Vec<_> = line.split_whitespace().collect();
    let last_line = prompt.lines().next_back().unwrap_or_default();
    let old: Vec<_> = last_line.split_whitespace().collect();
    let is_repeated = |&count: &usize| {
        let mut pairs = old[old.len() - count..].iter().zip(&words);
        pairs.all(|(old, new)| old.eq_ignore_ascii_case(new))
    };
    let repeated = (0..=old.len().min(words.len())).rfind(is_repeated);
    words[repeated.unwrap_or_default()..].join(" ")
}

impl LanguageModel for Generator {
    fn info(&self) -> &ModelInfo {
        &self.info
    }

    fn tokenizer(&self) -> &dyn Tokenizer {
        &TextOnly
    }

    fn session(&self, _precision: Precision) -> Box<dyn Session + '_> {
        Box::new(TextOnly)
    }
}

/// Refuses whatever needs tokens.
struct TextOnly;

impl TextOnly {
    fn refusal<T>() -> Result<T> {
        Err(EngineError::BadRequest(
            "the server only generates here; `generica quantify --endpoint` scores with it".into(),
        ))
    }
}

impl Tokenizer for TextOnly {
    fn encode(&self, _text: &str) -> Result<Encoding> {
        Self::refusal()
    }

    fn decode(&self, _tokens: &[Token]) -> Result<String> {
        Self::refusal()
    }

    fn bos(&self) -> Token {
        0
    }

    fn eos(&self) -> Token {
        0
    }
}

impl Session for TextOnly {
    fn predict(&mut self, queries: &[Query<'_>]) -> Result<Vec<Prediction>> {
        queries.iter().map(|_| Self::refusal()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chat_reply_is_cut_down_to_the_new_words() {
        let prompt = "Pigs grunt. But also piglets squeal.\nBirds fly. But also";
        for (reply, expected) in [
            ("penguins swim.", "penguins swim."),
            ("\n…penguins swim.\n\nMore?", "penguins swim."),
            ("Birds fly. But also **penguins swim.**", "penguins swim."),
            ("\"but also penguins swim.\"", "penguins swim."),
            ("Sure, here it is:\n```\nemus run.\n```", "emus run."),
            ("<think>\nHm.\n</think>\n\nemus run.", "emus run."),
            ("<think>\nThe user wants", ""),
            ("birds swim.", "birds swim."),
        ] {
            let line = after_preamble(reply).lines().next().unwrap_or_default();
            assert_eq!(new_words(prompt, line), expected, "{reply}");
        }
    }
}
