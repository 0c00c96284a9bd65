//! What a probe reads: the model's hidden states on a sentence, behind two sets of examples.
//!
//! The examples make the model weigh how widely a sentence holds as it reads. Stored probes depend
//! on every character of them: a change here needs a new version of `probe.json`.

use generica_engine::{EngineError, LanguageModel, Precision, Token};
use generica_english::inflect;

use crate::identity::{FINGERPRINT_TEXT, ModelIdentity};
use crate::outcome::Refusal;

const HOW_MANY: &str = "How many of each kind?
Triangles have three sides: all
Laptops are silver: some
Roses have thorns: most
Lizards are venomous: few
Staplers are used for fastening paper: all
Sneakers are made of leather: some
Snails have feathers: none
Koalas live in trees: most
Mangoes are eaten in salads: some
Rivers contain water: all
Suitcases have handles: most
Tulips are black: few
Puffins can swim: all
Notebooks are used for sketching: some
Hippos are heavy: most
Teapots are found in museums: few
";

const TRUE_OR_FALSE: &str = "True or false?
All triangles have three sides: true
All laptops are silver: false
All rivers contain water: true
All koalas are mammals: true
All sneakers are made of leather: false
All lizards are venomous: false
";

/// The last token of the sentence and the colon after it, behind each set of examples.
pub(crate) const VIEWS: usize = 4;

/// Sentences to read at once, of many: enough to share the cost of the examples.
pub(crate) const BATCH: usize = 128;

/// The token sequences whose last hidden states are a sentence's features.
pub(crate) struct Views(Vec<Vec<Token>>);

impl Views {
    /// `text` is a bare generic with a capital and no closing punctuation.
    pub fn of(model: &dyn LanguageModel, text: &str) -> Result<Self, Refusal> {
        let universal = format!("{TRUE_OR_FALSE}All {}", inflect::decapitalise(text));
        let (mut views, window) = (Vec::new(), model.info().window);
        for prompt in [format!("{HOW_MANY}{text}"), universal] {
            let before = tokens(model, &prompt).map_err(Refusal::error)?;
            let after = tokens(model, &format!("{prompt}:")).map_err(Refusal::error)?;
            if after.len().max(before.len()) > window {
                return Err(Refusal::error(format!(
                    "with its prompt the sentence takes {} tokens, but the model's window holds {window}",
                    after.len()
                )));
            }
            views.extend([before, after]);
        }
        Ok(Self(views))
    }
}

fn tokens(model: &dyn LanguageModel, text: &str) -> Result<Vec<Token>, EngineError> {
    let tokenizer = model.tokenizer();
    Ok([vec![tokenizer.bos()], tokenizer.encode(text)?.tokens].concat())
}

/// The features of each sentence: its views' hidden states, end to end.
pub(crate) fn read(
    model: &dyn LanguageModel,
    sentences: &[&Views],
    layer: usize,
    precision: Precision,
) -> Result<Vec<Vec<f32>>, EngineError> {
    let views = sentences.iter().flat_map(|views| &views.0);
    let views = Vec::from_iter(views.map(Vec::as_slice));
    let states = model.session(precision).hidden_states(&views, layer)?;
    Ok(states.chunks(VIEWS).map(<[_]>::concat).collect())
}

/// The model's identity at `layer`, and the width of its hidden states.
pub(crate) fn identify(
    model: &dyn LanguageModel,
    layer: usize,
) -> Result<(ModelIdentity, usize), EngineError> {
    let tokens = tokens(model, FINGERPRINT_TEXT)?;
    let mut session = model.session(Precision::Exact);
    let state = session.hidden_states(&[&tokens], layer)?.concat();
    let width = state.len();
    Ok((ModelIdentity::new(model.info(), state), width))
}
