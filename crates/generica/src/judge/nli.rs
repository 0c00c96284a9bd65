//! Natural language inference, and the paper's three filters on it (its section 6.3).

use generica_engine::{Encoded, Encoder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Task;

/// The probabilities of the three relations between a premise and a hypothesis.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Nli {
    /// The hypothesis follows from the premise.
    pub entailment: f32,
    /// The premise leaves it open.
    pub neutral: f32,
    /// The premise rules it out.
    pub contradiction: f32,
}

impl Nli {
    /// The probability of the label that the paper aligns with `task`: contradiction for an
    /// exception, entailment otherwise.
    pub fn aligned(&self, task: Task) -> f32 {
        match task {
            Task::Exception => self.contradiction,
            Task::Instantiation | Task::Viability => self.entailment,
        }
    }

    fn greatest(&self) -> f32 {
        self.entailment.max(self.neutral).max(self.contradiction)
    }
}

/// Which exemplars to keep, by their likeliest NLI label.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum NliFilter {
    /// The paper's NLI-sim: contradiction for exceptions, entailment for instantiations.
    Sim,
    /// The paper's NLI-neu: neutral.
    Neu,
    /// The paper's NLI-neu-sim: either of those.
    NeuSim,
}

impl NliFilter {
    /// Whether an exemplar of kind `task` passes.
    pub fn keeps(self, task: Task, nli: &Nli) -> bool {
        let is_aligned = nli.aligned(task) == nli.greatest();
        let is_neutral = nli.neutral == nli.greatest();
        match self {
            Self::Sim => is_aligned,
            Self::Neu => is_neutral,
            Self::NeuSim => is_aligned || is_neutral,
        }
    }
}

/// Where each relation is among an encoder's labels; models differ in their order.
#[derive(Clone, Copy)]
pub(crate) struct NliLabels([usize; 3]);

impl NliLabels {
    pub fn of(encoder: &dyn Encoder) -> Option<Self> {
        let place = |name| encoder.labels().iter().position(|label| label == name);
        Some(Self([
            place("entailment")?,
            place("neutral")?,
            place("contradiction")?,
        ]))
    }

    pub fn read(self, encoded: &Encoded) -> Nli {
        let [entailment, neutral, contradiction] = self.0.map(|place| encoded.probabilities[place]);
        Nli {
            entailment,
            neutral,
            contradiction,
        }
    }
}
