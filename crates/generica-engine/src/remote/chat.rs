//! Replies of a chat model, from any server.

use std::sync::Arc;

use serde_json::{Value, json};

use super::endpoint::{Endpoint, Failure};
use crate::Result;
use crate::chat::{ALTERNATIVES, Ending, Manner, Question, Reply, Respondent, Step};

const ROUTE: &str = "/chat/completions";
const NO_MESSAGE: &str = "sent a reply with no message";
const TRIAL: Question<'static> = Question {
    text: "Is snow white? Answer yes or no.",
    max_tokens: 8,
    manner: Manner::Weighed,
};

/// The options that a server takes. Some refuse a request for one that they do not know.
#[derive(Clone, Copy)]
struct Dialect {
    /// A limit on tokens, a temperature and a seed. Hosted models that reason take none.
    steers: bool,
    /// Arguments for the chat template, one of which turns thinking off.
    passes_arguments: bool,
    weighs: bool,
}

impl Dialect {
    /// Best first.
    fn all() -> [Self; 5] {
        let dialect = |(steers, passes_arguments, weighs)| Self {
            steers,
            passes_arguments,
            weighs,
        };
        [
            (true, true, true),
            (true, false, true),
            (true, true, false),
            (true, false, false),
            (false, false, false),
        ]
        .map(dialect)
    }
}

/// A served model that is asked through the chat route, where the server applies its template.
pub struct ServedRespondent {
    endpoint: Arc<Endpoint>,
    id: String,
    name: String,
    dialect: Dialect,
}

impl ServedRespondent {
    /// Finds the served model, which `spec` may name, and the options that the server takes.
    pub fn connect(endpoint: &Arc<Endpoint>, spec: Option<&str>) -> Result<Self> {
        let served = endpoint.served(spec)?;
        let mut cause = String::new();
        for dialect in Dialect::all() {
            let mut respondent = Self {
                endpoint: endpoint.clone(),
                id: served.id.clone(),
                name: endpoint.credit(&served),
                dialect,
            };
            match respondent.ask(&TRIAL) {
                Ok(reply) => {
                    // Some take the option, and ignore it.
                    respondent.dialect.weighs &= !reply.steps.is_empty();
                    return Ok(respondent);
                }
                Err(failure) if failure.is_rejection => cause = failure.cause,
                Err(failure) => return Err(endpoint.error(&failure.cause)),
            }
        }
        Err(endpoint.error(&format!("cannot chat: it {cause}")))
    }

    /// The server's name for the model.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The most questions that are under way at a time.
    pub fn concurrency(&self) -> usize {
        self.endpoint.options.concurrency.get()
    }

    /// `NAME at URL`
    pub fn name(&self) -> &str {
        &self.name
    }

    fn ask(&self, question: &Question<'_>) -> Result<Reply, Failure> {
        let mut body = json!({
            "model": self.id,
            "messages": [{ "role": "user", "content": question.text }],
        });
        if self.dialect.steers {
            body["max_tokens"] = question.max_tokens.into();
            body["temperature"] = 0.into();
            if let Manner::Sampled(seed) = question.manner {
                (body["temperature"], body["top_p"]) = (1.into(), 1.into());
                body["seed"] = super::seed(seed);
            }
        }
        if self.dialect.passes_arguments {
            body["chat_template_kwargs"] = json!({ "enable_thinking": false });
        }
        if self.dialect.weighs && question.manner == Manner::Weighed {
            (body["logprobs"], body["top_logprobs"]) = (true.into(), ALTERNATIVES.into());
        }
        let answer = self.endpoint.call(ROUTE, Some(&body))?;
        read(&answer["choices"][0]).ok_or_else(|| Failure::permanent(NO_MESSAGE.into()))
    }
}

fn read(choice: &Value) -> Option<Reply> {
    let message = choice["message"].as_object();
    let text = |field| message?.get(field)?.as_str().filter(|it| !it.is_empty());
    let ending = match choice["finish_reason"].as_str() {
        Some("content_filter") => Ending::Refused,
        _ if message.is_none() => return None,
        _ if text("refusal").is_some() => Ending::Refused,
        Some("length") => Ending::CutOff,
        _ => Ending::Finished,
    };
    let weighed =
        |token: &Value| Some((token["token"].as_str()?.into(), token["logprob"].as_f64()?));
    let step = |token: &Value| {
        let alternatives = token["top_logprobs"].as_array()?.iter();
        let alternatives: Vec<_> = alternatives.filter_map(weighed).collect();
        (!alternatives.is_empty()).then_some(Step {
            token: token["token"].as_str()?.into(),
            alternatives,
        })
    };
    let tokens = choice["logprobs"]["content"].as_array();
    Some(Reply {
        text: text("refusal").or(text("content")).unwrap_or("").into(),
        ending,
        steps: tokens.into_iter().flatten().filter_map(step).collect(),
    })
}

impl Respondent for ServedRespondent {
    fn gives_probabilities(&self) -> bool {
        self.dialect.weighs
    }

    fn reply(&self, questions: &[Question<'_>]) -> Result<Vec<Reply>> {
        self.endpoint.each(questions, |question| {
            self.ask(question).or_else(|failure| {
                // If the server still answers another question, it objects to this one alone.
                if failure.is_rejection && self.ask(&TRIAL).is_ok() {
                    Ok(Reply::rejected(format!("the server {}", failure.cause)))
                } else {
                    Err(self.endpoint.error(&failure.cause))
                }
            })
        })
    }
}
