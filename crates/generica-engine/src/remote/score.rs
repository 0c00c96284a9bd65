//! Scoring through a server that gives the log-probabilities of a prompt's own tokens.
//!
//! Prompts go as token ids and scores are matched to them by place. The token strings and offsets
//! of a reply are never read, since servers garble both.

use std::sync::Arc;

use serde_json::{Value, json};

use super::catalogue::Served;
use super::endpoint::{Endpoint, Failure};
use crate::format::OpenModel;
use crate::hub::{DownloadEvent, Hub, ModelFiles};
use crate::tokenizer::FileTokenizer;
use crate::{
    Continuation, EngineError, LanguageModel, ModelInfo, Precision, Prediction, Query, Result,
    Session, Token, Tokenizer,
};

/// Has capitals, digits and a split character, on which similar tokenizers differ.
const TRIAL: &str = "In 1987, Dr Ngô's 42 axolotls didn't regrow 🌻.";
const PROMPTS_PER_REQUEST: usize = 16;
/// Of a server's window, vLLM keeps one token for its answer, and SGLang up to seven.
const RESERVED_TOKENS: usize = 8;
/// What servers write for minus infinity.
const FLOOR: f64 = -9999.0;
/// Rounding may put a certain token's log-probability this far above zero.
const ROUNDING: f64 = 1e-3;
/// In nats for a token: above the noise of bf16 batches, and far below the cost of a wrong id.
const SAME_SCORES: f64 = 0.25;
/// The most special tokens that a server is taken to add around a text.
const MOST_ADDED: usize = 2;

/// A causal language model on a server such as vLLM or SGLang. It scores, and cannot search.
pub struct RemoteModel {
    endpoint: Arc<Endpoint>,
    id: String,
    info: ModelInfo,
    tokenizer: FileTokenizer,
    /// 1 unless the server repeats each prompt's ids, without which a mix-up could not be seen.
    prompts_per_request: usize,
}

/// A server's account of one prompt.
struct Echo {
    /// One for each of its tokens; the first means nothing.
    scores: Vec<Option<f64>>,
    ids: Option<Vec<Token>>,
}

impl Echo {
    fn read(choice: &Value) -> Option<Self> {
        let (_generated, scores) = choice["logprobs"]["token_logprobs"]
            .as_array()?
            .split_last()?;
        Some(Self {
            scores: scores.iter().map(Value::as_f64).collect(),
            ids: serde_json::from_value(choice["prompt_token_ids"].clone()).ok(),
        })
    }

    /// The scores from `first` on, if this is a sound account of `tokens`.
    fn scores_of(&self, tokens: &[Token], first: usize) -> Result<Vec<f32>, String> {
        if self.scores.len() != tokens.len() {
            return Err(format!(
                "sent a reply of the wrong length: {} log-probabilities for a prompt of {} tokens",
                self.scores.len(),
                tokens.len()
            ));
        }
        if self.ids.as_ref().is_some_and(|ids| ids != tokens) {
            return Err("scored other tokens than those that it was sent".into());
        }
        if tokens.len() > 2 && self.scores[1..].iter().all(|&score| score == Some(0.0)) {
            return Err("gave a log-probability of 0 for every token of a prompt".into());
        }
        let mut scores = Vec::new();
        for (place, &score) in self.scores.iter().enumerate().skip(1) {
            match score {
                None => {
                    return Err(format!(
                        "gave no log-probability for token {place} of a prompt"
                    ));
                }
                Some(score) if score > ROUNDING || (place >= first && score <= FLOOR) => {
                    return Err(format!(
                        "gave {score} for token {place} of a prompt, which is not a real log-probability"
                    ));
                }
                Some(score) => scores.extend((place >= first).then_some(score.min(0.0) as f32)),
            }
        }
        Ok(scores)
    }
}

impl Endpoint {
    /// The tokenizer of the model that the server says it loaded.
    fn tokenizer_of(
        &self,
        served: &Served,
        hub: &Hub,
        on_download: &mut dyn FnMut(DownloadEvent),
    ) -> Result<ModelFiles> {
        // The root may be a folder on another machine.
        if let Some(root) = &served.root
            && let Ok(files) = hub.tokenizer_files(root, on_download)
        {
            return Ok(files);
        }
        hub.tokenizer_files(&served.id, on_download).map_err(|cause| {
            let cause = self.quote(&cause.to_string());
            self.error(&format!("serves a model whose tokenizer was not found ({cause}); give its Hugging Face id or folder as --model"))
        })
    }

    fn echo(&self, id: &str, prompt: Value) -> Result<Value, Failure> {
        // SGLang rejects `max_tokens: 0`, and ignores the prompt under `logprobs: 0`.
        let body = json!({
            "model": id, "prompt": prompt, "echo": true, "logprobs": 1, "max_tokens": 1,
            "temperature": 0, "return_token_ids": true,
        });
        self.call("/completions", Some(&body))
    }

    /// Shows that the server can score. It goes as text, since a wrong tokenizer's ids could be
    /// beyond the model's.
    fn echo_trial(&self, served: &Served) -> Result<Echo> {
        let cause = match self.echo(&served.id, TRIAL.into()) {
            Ok(reply) => match Echo::read(&reply["choices"][0]) {
                Some(echo) if echo.scores.len() > 1 => return Ok(echo),
                _ => "gives no log-probabilities for the prompt's tokens, at most for those that it generates".into(),
            },
            Err(failure) if failure.is_rejection => failure.cause,
            Err(failure) => return Err(self.error(&failure.cause)),
        };
        Err(self.error(&format!(
            "cannot score: it {cause}. vLLM and SGLang can score; llama.cpp, Ollama and most hosted services only generate. To score with a GGUF file, give it as --model without --endpoint"
        )))
    }
}

impl RemoteModel {
    /// Finds the served model, and checks that it can score and that it has the tokenizer of `spec`.
    /// Without a `spec`, the tokenizer is that of the model which the server says it loaded.
    /// Weights are not fetched, and the architecture may be any.
    pub fn connect(
        endpoint: &Arc<Endpoint>,
        hub: &Hub,
        spec: Option<&str>,
        on_download: &mut dyn FnMut(DownloadEvent),
    ) -> Result<Self> {
        let served = endpoint.served(spec)?;
        let as_text = endpoint.echo_trial(&served)?;
        let files = match spec {
            Some(spec) => hub.tokenizer_files(spec, on_download)?,
            None => endpoint.tokenizer_of(&served, hub, on_download)?,
        };
        let opened = OpenModel::open(&files)?;
        let vocabulary = opened.config.size_or("vocab_size", usize::MAX)?;
        let window = served.window.or_else(|| {
            let keys = ["max_position_embeddings", "n_positions"];
            keys.iter().find_map(|key| opened.config.size(key).ok())
        });
        let mut model = Self {
            endpoint: endpoint.clone(),
            info: ModelInfo {
                name: endpoint.credit(&served),
                // Nothing says which weights the server has, so no probe may take them for its own.
                revision: None,
                window: window.map_or(usize::MAX, |size| size.saturating_sub(RESERVED_TOKENS)),
                vocabulary,
            },
            id: served.id,
            tokenizer: opened.tokenizer(vocabulary)?,
            prompts_per_request: as_text.ids.as_ref().map_or(1, |_| PROMPTS_PER_REQUEST),
        };
        if !model.shares_tokenizer(&as_text)? {
            return Err(endpoint.error(&format!(
                "does not use the tokenizer of {}; give the Hugging Face id or folder of {} as --model",
                files.name,
                endpoint.quote(&model.id)
            )));
        }
        let text = model.tokenizer.encode(TRIAL)?.tokens;
        if let Some(ids) = as_text.ids.filter(|ids| !ids.starts_with(&text)) {
            model.tokenizer.bos = ids[0];
        }
        Ok(model)
    }

    /// Whether the server read [`TRIAL`] as our tokens: by its ids, or else by its scores.
    fn shares_tokenizer(&self, as_text: &Echo) -> Result<bool> {
        let mut tokens = self.tokenizer.encode(TRIAL)?.tokens;
        if let Some(ids) = &as_text.ids {
            let has_ours = (0..=MOST_ADDED).any(|start| {
                let rest = ids.get(start..);
                rest.is_some_and(|rest| rest.starts_with(&tokens))
            });
            return Ok(has_ours && ids.len() <= tokens.len() + MOST_ADDED);
        }
        match as_text.scores.len().checked_sub(tokens.len()) {
            Some(0) => {}
            Some(1) => tokens.insert(0, self.tokenizer.bos()),
            _ => {
                return Err(self.endpoint.error(&format!(
                    "gave {} log-probabilities for a text of {} tokens: its replies have the wrong length, or its tokenizer is not that of --model",
                    as_text.scores.len(),
                    tokens.len()
                )));
            }
        }
        let theirs = as_text
            .scores_of(&tokens, 1)
            .map_err(|cause| self.endpoint.error(&cause))?;
        let ours = self.request(&[Continuation {
            tokens,
            first_scored: 1,
        }])?;
        let gaps = theirs.iter().zip(&ours[0]).map(|(a, b)| (a - b).abs());
        Ok(f64::from(gaps.sum::<f32>()) <= SAME_SCORES * theirs.len() as f64)
    }

    fn request(&self, batch: &[Continuation]) -> Result<Vec<Vec<f32>>> {
        let prompts = batch.iter().map(|each| json!(each.tokens)).collect();
        let reply = self.endpoint.echo(&self.id, prompts);
        reply
            .map_err(|failure| failure.cause)
            .and_then(|reply| read_scores(&reply, batch))
            .map_err(|cause| self.endpoint.error(&cause))
    }

    fn score(&self, continuations: &[Continuation]) -> Result<Vec<Vec<f32>>> {
        for each in continuations {
            each.check()?;
            self.info.check_sequence(&each.tokens)?;
        }
        let batches: Vec<_> = continuations.chunks(self.prompts_per_request).collect();
        let scores = self.endpoint.each(&batches, |batch| self.request(batch))?;
        Ok(scores.concat())
    }

    fn lacks(&self, what: &str) -> EngineError {
        self.endpoint.error(&format!(
            "gives no {what}; this needs a local model, so leave out --endpoint"
        ))
    }
}

/// The scores of each of `batch`, whatever the order of the reply's choices.
fn read_scores(reply: &Value, batch: &[Continuation]) -> Result<Vec<Vec<f32>>, String> {
    let choices = reply["choices"].as_array().map_or(&[][..], Vec::as_slice);
    if choices.len() != batch.len() {
        return Err(format!(
            "sent a reply of the wrong length: {} answers for {} prompts",
            choices.len(),
            batch.len()
        ));
    }
    let scores = |(index, asked): (usize, &Continuation)| {
        let choice = choices.iter().find(|choice| choice["index"] == index);
        let choice = choice.ok_or_else(|| format!("sent no answer with the index {index}"))?;
        let echo = Echo::read(choice).ok_or("sent an answer with no log-probabilities")?;
        echo.scores_of(&asked.tokens, asked.first_scored)
    };
    batch.iter().enumerate().map(scores).collect()
}

impl LanguageModel for RemoteModel {
    fn info(&self) -> &ModelInfo {
        &self.info
    }

    fn tokenizer(&self) -> &dyn Tokenizer {
        &self.tokenizer
    }

    fn session(&self, _precision: Precision) -> Box<dyn Session + '_> {
        Box::new(RemoteSession(self))
    }
}

struct RemoteSession<'a>(&'a RemoteModel);

impl Session for RemoteSession<'_> {
    fn predict(&mut self, queries: &[Query<'_>]) -> Result<Vec<Prediction>> {
        if queries.iter().any(|query| query.top > 0) {
            return Err(self.0.lacks("ranking of the next tokens"));
        }
        let continuations = queries.iter().flat_map(|query| {
            query.chosen.iter().map(|&token| Continuation {
                tokens: [query.prefix, &[token]].concat(),
                first_scored: query.prefix.len(),
            })
        });
        let scores = self.0.score(&continuations.collect::<Vec<_>>())?;
        let mut scores = scores.into_iter().flatten();
        let prediction = |query: &Query<'_>| Prediction {
            chosen: scores.by_ref().take(query.chosen.len()).collect(),
            top: Vec::new(),
        };
        Ok(queries.iter().map(prediction).collect())
    }

    fn precision(&self) -> Precision {
        Precision::Server
    }

    fn hidden_states(
        &mut self,
        _prefixes: &[&[Token]],
        _layers: &[usize],
    ) -> Result<Vec<Vec<f32>>> {
        Err(self.0.lacks("hidden states"))
    }

    fn score(&mut self, continuations: &[Continuation]) -> Result<Vec<Vec<f32>>> {
        self.0.score(continuations)
    }
}
