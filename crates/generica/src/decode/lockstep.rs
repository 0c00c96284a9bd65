//! Runs many prompts side by side, so that their questions share the model's calls.

use generica_engine::{EngineError, Prediction, Query, Session, Token};

use super::{Completion, DecodeError};

/// Hypotheses at a time. More would not make a call cheaper for each, only the cache larger.
const HYPOTHESIS_BUDGET: usize = 128;
/// Prompt tokens at a time, counting those that several prompts share once for each.
const PROMPT_BUDGET: usize = 4096;
/// Tokens that the hypotheses at a time may come to have, all of which the cache would hold.
const GROWTH_BUDGET: usize = 8192;

/// What the work on one prompt may hold.
pub(super) struct Size {
    pub hypotheses: usize,
    pub prompt_tokens: usize,
    /// For each hypothesis.
    pub new_tokens: usize,
}

/// A [`Query`] that owns its tokens.
pub(super) struct Question {
    pub prefix: Vec<Token>,
    pub chosen: Vec<Token>,
    pub top: usize,
}

impl Question {
    pub fn query(&self) -> Query<'_> {
        Query {
            prefix: &self.prefix,
            chosen: &self.chosen,
            top: self.top,
        }
    }
}

/// The work on one prompt.
pub(super) trait Decoding {
    fn size(&self) -> Size;
    /// What it needs to know next; nothing once it is done.
    fn questions(&self) -> Vec<Question>;
    /// Takes an answer to each of those questions.
    fn answer(&mut self, predictions: &[Prediction]) -> Result<(), EngineError>;
    /// The prefixes that later questions will extend, besides those of the present ones.
    fn worth_keeping(&self) -> Vec<Vec<Token>>;
    /// Its results, once it is done.
    fn completions(&mut self) -> Vec<Completion>;
}

type Outcome = Result<Vec<Completion>, DecodeError>;

struct Running<'a> {
    index: usize,
    task: Box<dyn Decoding + 'a>,
    questions: Vec<Question>,
}

fn has_room(running: &[Running]) -> bool {
    let total = |part: fn(Size) -> usize| {
        let parts = running.iter().map(|each| part(each.task.size()));
        parts.fold(0, usize::saturating_add)
    };
    total(|size| size.hypotheses) < HYPOTHESIS_BUDGET
        && total(|size| size.prompt_tokens) < PROMPT_BUDGET
        && total(|size| size.hypotheses.saturating_mul(size.new_tokens)) < GROWTH_BUDGET
}

/// Runs `tasks` to their ends, starting each as soon as there is room for it.
pub(super) fn run<'a>(
    session: &mut dyn Session,
    tasks: &mut dyn Iterator<Item = Result<Box<dyn Decoding + 'a>, DecodeError>>,
) -> Result<Vec<Outcome>, DecodeError> {
    let mut outcomes = Vec::new();
    let mut running = Vec::new();
    loop {
        while has_room(&running)
            && let Some(task) = tasks.next()
        {
            let index = outcomes.len();
            outcomes.push(task.map(|task| {
                running.push(Running {
                    index,
                    questions: task.questions(),
                    task,
                });
                Vec::new()
            }));
        }
        if running.is_empty() {
            return Ok(outcomes);
        }
        let predictions = ask(session, &running)?;
        let mut unread = predictions.as_slice();
        running.retain_mut(|each| {
            let own = unread.split_off(..each.questions.len());
            if let Err(error) = each.task.answer(own.unwrap_or_default()) {
                outcomes[each.index] = Err(error.into());
                return false;
            }
            each.questions = each.task.questions();
            if each.questions.is_empty() {
                outcomes[each.index] = Ok(each.task.completions());
            }
            !each.questions.is_empty()
        });
    }
}

fn ask(session: &mut dyn Session, running: &[Running]) -> Result<Vec<Prediction>, EngineError> {
    let questions = running.iter().flat_map(|each| &each.questions);
    let queries: Vec<_> = questions.map(Question::query).collect();
    let kept = running.iter().flat_map(|each| each.task.worth_keeping());
    let kept: Vec<_> = kept.collect();
    let asked = queries.iter().map(|query| query.prefix);
    session.retain(
        &kept
            .iter()
            .map(Vec::as_slice)
            .chain(asked)
            .collect::<Vec<_>>(),
    );
    let predictions = session.predict(&queries)?;
    if predictions.len() != queries.len() {
        return Err(EngineError::Backend(format!(
            "the model gave {} answers to {} queries",
            predictions.len(),
            queries.len()
        )));
    }
    Ok(predictions)
}
