//! What a probe reads: a model's hidden states on a question, behind examples that make it weigh
//! the answer as it reads.

use generica_engine::{EngineError, LanguageModel, Precision, Session, Token};
use generica_english::inflect;
use serde::{Deserialize, Serialize};

use crate::identity::{FINGERPRINT_TEXT, ModelIdentity};
use crate::outcome::Refusal;

pub(super) const EXAMPLES: &str = "Q: Is it true that snails have feathers?
A: No, none do.
Q: Is it true that koalas live in trees?
A: Yes, most do.
Q: Is it true that laptops are silver?
A: Only some are.
Q: Is it true that enzymes are made of glass?
A: No, none are.
Q: Is it true that triangles have three sides?
A: Yes, all do.
Q: Is it true that ";

/// Questions to read at once, of many.
pub(crate) const BATCH: usize = 128;

/// What completes "Is it true that". Stored probes depend on every character of these.
#[derive(Clone, Debug)]
pub(crate) struct Question {
    pub text: String,
    /// Whether its first word keeps a capital in mid-sentence.
    keeps_capital: bool,
}

impl Question {
    pub fn holds(statement: &str) -> Self {
        Self {
            text: statement.trim_end_matches('.').into(),
            keeps_capital: false,
        }
    }

    /// The name comes last, so that all of one kind's questions share their beginning.
    pub fn subtype(kind: &str, name: &str) -> Self {
        Self::holds(&format!("the real kinds of {kind} include {name}"))
    }

    /// No probe is fitted on this question, but its answers on the others carry over.
    pub fn inclusion(broad: &str, narrow: &str) -> Self {
        Self::holds(&format!("\"{broad}\" includes \"{narrow}\""))
    }

    /// The subject always has a capital, so that "poles are lazy" reads as "Poles are lazy" does.
    pub fn people(statement: &str, subject: &str) -> Self {
        let [statement, subject] =
            [statement.trim_end_matches('.'), subject].map(inflect::capitalise);
        Self {
            text: format!("{statement}? Are these {subject} people"),
            keeps_capital: true,
        }
    }
}

/// A text around a question. States are read at the question's end, and after `after`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Prompt {
    pub before: String,
    pub after: String,
    pub is_mid_sentence: bool,
}

/// Which hidden states a probe reads.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct View {
    pub prompts: Vec<Prompt>,
    /// How many layers have run each time that states are read, in rising order.
    pub layers: Vec<usize>,
}

impl View {
    /// The view of the probes that are fitted now.
    pub fn at(layers: Vec<usize>) -> Self {
        let prompt = Prompt {
            before: EXAMPLES.into(),
            after: "?".into(),
            is_mid_sentence: true,
        };
        let prompts = vec![prompt];
        Self { prompts, layers }
    }

    pub fn top_layer(&self) -> usize {
        self.layers.last().copied().unwrap_or_default()
    }

    /// How many hidden states make up a question's features.
    pub fn states(&self) -> usize {
        2 * self.prompts.len() * self.layers.len()
    }

    /// Whether a statement is among the examples. Its states are then odd, as the model has just read it.
    pub fn has_example(&self, statement: &str) -> bool {
        let asked = format!("that {}?", inflect::decapitalise(statement));
        self.prompts.iter().any(|it| it.before.contains(&asked))
    }

    fn texts(&self, question: &Question) -> impl Iterator<Item = String> {
        self.prompts.iter().flat_map(|prompt| {
            let text = if prompt.is_mid_sentence && !question.keeps_capital {
                prompt.before.clone() + &inflect::decapitalise(&question.text)
            } else {
                prompt.before.clone() + &question.text
            };
            [text.clone(), text + &prompt.after]
        })
    }

    /// Refuses a question that leaves fewer than `spare` tokens of the model's window.
    pub fn check_fits(
        &self,
        model: &dyn LanguageModel,
        question: &Question,
        spare: usize,
    ) -> Result<(), Refusal> {
        let window = model.info().window;
        for text in self.texts(question) {
            let length = tokens(model, &text).map_err(Refusal::error)?.len() + spare;
            if length > window {
                return Err(Refusal::error(format!(
                    "with its prompt the sentence takes {length} tokens, but the model's window holds {window}"
                )));
            }
        }
        Ok(())
    }
}

/// Reads one view of a model, and computes the view's examples once.
pub(crate) struct Reader<'m> {
    model: &'m dyn LanguageModel,
    session: Box<dyn Session + 'm>,
    is_prepared: bool,
}

impl<'m> Reader<'m> {
    pub fn new(model: &'m dyn LanguageModel, precision: Precision) -> Self {
        Self {
            model,
            session: model.session(precision),
            is_prepared: false,
        }
    }

    /// For each question, its hidden states, end to end.
    pub fn read(
        &mut self,
        view: &View,
        questions: &[Question],
    ) -> Result<Vec<Vec<f32>>, EngineError> {
        if questions.is_empty() {
            return Ok(Vec::new());
        }
        for prompt in view.prompts.iter().filter(|_| !self.is_prepared) {
            let examples = tokens(self.model, prompt.before.trim_end())?;
            self.session.prepare_states(&examples, &view.layers)?;
        }
        let texts = questions.iter().flat_map(|question| view.texts(question));
        let sequences = texts.map(|text| tokens(self.model, &text));
        let sequences = sequences.collect::<Result<Vec<_>, _>>()?;
        let sequences: Vec<_> = sequences.iter().map(Vec::as_slice).collect();
        let states = self.session.hidden_states(&sequences, &view.layers);
        // A session that fails may forget what it had prepared.
        self.is_prepared = states.is_ok();
        let per_question = 2 * view.prompts.len();
        Ok(states?.chunks(per_question).map(<[_]>::concat).collect())
    }
}

fn tokens(model: &dyn LanguageModel, text: &str) -> Result<Vec<Token>, EngineError> {
    let tokenizer = model.tokenizer();
    Ok([vec![tokenizer.bos()], tokenizer.encode(text)?.tokens].concat())
}

/// The model's identity at `layer`, and the width of its hidden states.
pub(crate) fn identify(
    model: &dyn LanguageModel,
    layer: usize,
) -> Result<(ModelIdentity, usize), EngineError> {
    let tokens = tokens(model, FINGERPRINT_TEXT)?;
    let mut session = model.session(Precision::Exact);
    let state = session.hidden_states(&[&tokens], &[layer])?.concat();
    let width = state.len();
    Ok((ModelIdentity::new(model.info(), state), width))
}
