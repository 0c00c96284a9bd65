//! Replies of a model on this computer.

use std::sync::Arc;

use super::{ALTERNATIVES, ChatTemplate, Ending, Manner, Question, Reply, Respondent, Step};
use crate::{EngineError, LanguageModel, Precision, Query, Result, Session, Token};

/// The prompts and replies that are under way together hold about this many tokens, which bounds memory.
const TOKENS_AT_ONCE: usize = 4096;

/// Asks a local model through its chat template, or else in plain text.
pub struct LocalRespondent {
    model: Arc<dyn LanguageModel>,
    template: Option<ChatTemplate>,
    precision: Precision,
}

/// A reply under way.
struct Draft<'r> {
    tokens: Vec<Token>,
    prompt_length: usize,
    longest: usize,
    is_weighed: bool,
    reply: &'r mut Reply,
}

impl LocalRespondent {
    /// Without a `template`, the model continues "Question: …", and its reply ends with its line.
    pub fn new(
        model: Arc<dyn LanguageModel>,
        template: Option<ChatTemplate>,
        precision: Precision,
    ) -> Self {
        Self {
            model,
            template,
            precision,
        }
    }

    fn prompt(&self, question: &str) -> Result<Vec<Token>> {
        let tokenizer = self.model.tokenizer();
        match &self.template {
            Some(template) => template.encode(question, tokenizer),
            None => {
                let text = tokenizer.encode(&format!("Question: {question}\nAnswer:"))?;
                Ok([vec![tokenizer.bos()], text.tokens].concat())
            }
        }
    }

    /// Writes the `drafts` to their ends, a token of each at a time.
    fn write(&self, session: &mut dyn Session, mut drafts: Vec<Draft<'_>>) -> Result<()> {
        while !drafts.is_empty() {
            let queries = drafts.iter().map(|draft| Query {
                prefix: &draft.tokens,
                chosen: &[],
                top: if draft.is_weighed { ALTERNATIVES } else { 1 },
            });
            let predictions = session.predict(&Vec::from_iter(queries))?;
            let mut unfinished = Vec::new();
            for (mut draft, prediction) in drafts.into_iter().zip(predictions) {
                if self.extend(&mut draft, &prediction.top)? {
                    unfinished.push(draft);
                }
            }
            drafts = unfinished;
        }
        Ok(())
    }

    /// Adds the first of the `likeliest` tokens, and returns whether the reply goes on.
    fn extend(&self, draft: &mut Draft<'_>, likeliest: &[(Token, f32)]) -> Result<bool> {
        let tokenizer = self.model.tokenizer();
        let best = likeliest[0].0;
        // Any special token ends a turn, and only those have no text. A lone space has none either.
        if best == tokenizer.eos() || tokenizer.decode(&[best, best])?.is_empty() {
            return Ok(false);
        }
        if draft.is_weighed {
            let spelled = |&(token, score): &(Token, f32)| {
                Ok((tokenizer.decode(&[token])?, f64::from(score)))
            };
            let alternatives = likeliest.iter().map(spelled).collect::<Result<Vec<_>>>()?;
            draft.reply.steps.push(Step {
                token: alternatives[0].0.clone(),
                alternatives,
            });
        }
        draft.tokens.push(best);
        let text = tokenizer.decode(&draft.tokens[draft.prompt_length..])?;
        let line = (text.trim_start().split_once('\n')).filter(|_| self.template.is_none());
        draft.reply.text = line.map_or(&*text, |(line, _)| line).into();
        if line.is_none() && draft.tokens.len() >= draft.longest {
            draft.reply.ending = Ending::CutOff;
        }
        Ok(line.is_none() && draft.reply.ending == Ending::Finished)
    }
}

impl Respondent for LocalRespondent {
    fn gives_probabilities(&self) -> bool {
        true
    }

    fn reply(&self, questions: &[Question<'_>]) -> Result<Vec<Reply>> {
        let window = self.model.info().window;
        let mut replies = vec![Reply::default(); questions.len()];
        let mut session = self.model.session(self.precision);
        let mut drafts = Vec::<Draft<'_>>::new();
        for (question, reply) in questions.iter().zip(&mut replies) {
            if let Manner::Sampled(_) = question.manner {
                let cause = "a local model gives probabilities, and so is not sampled";
                return Err(EngineError::BadRequest(cause.into()));
            }
            let tokens = self.prompt(question.text)?;
            if tokens.len() >= window {
                *reply = Reply::rejected(EngineError::TooLong {
                    tokens: tokens.len() + 1,
                    window,
                });
                continue;
            }
            let longest = tokens.len().saturating_add(question.max_tokens).min(window);
            if drafts.iter().map(|it| it.longest).sum::<usize>() + longest > TOKENS_AT_ONCE {
                self.write(&mut *session, std::mem::take(&mut drafts))?;
                session.retain(&[&tokens]);
            }
            drafts.push(Draft {
                prompt_length: tokens.len(),
                tokens,
                longest,
                is_weighed: question.manner == Manner::Weighed,
                reply,
            });
        }
        self.write(&mut *session, drafts)?;
        Ok(replies)
    }
}
