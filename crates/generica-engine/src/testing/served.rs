//! The replies of vLLM 0.35 and SGLang 1.0 to requests for scores, with a local model's numbers.

use std::path::Path;

use serde_json::{Value, json};

use super::{Reply, Request};
use crate::hub::Hub;
use crate::{CausalModel, Continuation, LanguageModel, Precision, Runtime, Token};

/// The server whose replies are imitated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Engine {
    /// vLLM 0.35
    Vllm,
    /// SGLang 1.0
    Sglang,
}

/// A local model that answers as a server would.
pub struct ServedModel {
    engine: Engine,
    model: CausalModel,
}

impl ServedModel {
    /// The name that it is served under.
    pub const NAME: &str = "birds/served";

    /// Serves the model in `folder`.
    pub fn new(engine: Engine, folder: &Path) -> Self {
        let files = Hub::from_env().locate(folder.to_str().unwrap(), &mut drop);
        let runtime = Runtime::new(Some(1.try_into().unwrap())).unwrap();
        let model = CausalModel::load(&files.unwrap(), &runtime).unwrap();
        Self { engine, model }
    }

    /// The answer to a request for the list of models or for scores.
    pub fn reply(&self, request: &Request) -> Reply {
        let info = self.model.info();
        match request.path.as_str() {
            "/v1/models" => {
                let card =
                    json!({"id": Self::NAME, "root": info.name, "max_model_len": info.window});
                Reply::json(200, &json!({"object": "list", "data": [card]}))
            }
            "/v1/completions" => self.completions(&request.json),
            _ => Reply::json(404, &json!({"detail": "Not Found"})),
        }
    }

    fn refusal(&self, status: u16, message: &str) -> Reply {
        let error = json!({"message": message, "code": status});
        match self.engine {
            Engine::Vllm => Reply::json(status, &json!({ "error": error })),
            Engine::Sglang => Reply::json(status, &error),
        }
    }

    fn completions(&self, request: &Value) -> Reply {
        let tokenizer = self.model.tokenizer();
        let is_vllm = self.engine == Engine::Vllm;
        let prompts: Vec<Vec<Token>> = match request["prompt"].as_str() {
            // Llama's tokenizer adds a BOS to text, and GPT-2's does not; one mock has each.
            Some(text) => {
                let bos: Vec<_> = is_vllm.then(|| tokenizer.bos()).into_iter().collect();
                vec![[bos, tokenizer.encode(text).unwrap().tokens].concat()]
            }
            None => serde_json::from_value(request["prompt"].clone()).unwrap(),
        };
        let longest = self.model.info().window - if is_vllm { 1 } else { 7 };
        if is_vllm && request["model"] != Self::NAME {
            return self.refusal(404, "no such model");
        }
        if prompts.iter().any(|prompt| prompt.len() > longest) {
            return self.refusal(400, "the prompt is too long");
        }
        if !is_vllm && request["max_tokens"] == 0 {
            return self.refusal(400, "max_tokens must be positive");
        }
        let choices = prompts.iter().enumerate();
        let choices = choices.map(|(index, prompt)| self.choice(request, index, prompt));
        Reply::json(200, &json!({ "choices": choices.collect::<Vec<_>>() }))
    }

    /// The model is taken to generate the end of the text.
    fn choice(&self, request: &Value, index: usize, prompt: &[Token]) -> Value {
        let tokenizer = self.model.tokenizer();
        let whole = Continuation {
            tokens: [prompt, &[tokenizer.eos()]].concat(),
            first_scored: 1,
        };
        let mut session = self.model.session(Precision::Exact);
        let scores = session.score(std::slice::from_ref(&whole)).unwrap();
        let scores = [None].into_iter().chain(scores[0].iter().map(Some));
        let echoes =
            request["echo"] == true && (self.engine == Engine::Vllm || request["logprobs"] != 0);
        let first = if echoes { 0 } else { prompt.len() };
        let piece = |&token: &Token| {
            if token == tokenizer.bos() {
                "<s>".to_owned()
            } else {
                tokenizer.decode(&[token]).unwrap()
            }
        };
        let pieces: Vec<_> = whole.tokens[first..].iter().map(piece).collect();
        let offsets = (0..pieces.len()).map(|count| match self.engine {
            Engine::Vllm => pieces[..count].concat().chars().count() as i64,
            Engine::Sglang => -1,
        });
        json!({
            "index": index,
            "text": "",
            "finish_reason": "stop",
            "logprobs": {
                "token_logprobs": scores.skip(first).collect::<Vec<_>>(),
                "text_offset": offsets.collect::<Vec<_>>(),
                "tokens": pieces,
            },
            "prompt_token_ids": (request["return_token_ids"] == true).then_some(prompt),
        })
    }
}
