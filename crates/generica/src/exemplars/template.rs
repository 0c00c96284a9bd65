//! The categories of generics and the seven templates of their exemplars (Allaway et al. 2023, tables 1 and 2).

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::generic::Polarity;
use crate::judge::Task;

/// How a generic's property stands to its concept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Category {
    /// Essential to it: "Stars produce radiation"
    QuasiDefinitional,
    /// Strongly associated with it: "Birds can fly"
    Principled,
    /// Merely more than accidental: "Cars have radios"
    Characterizing,
}

impl FromStr for Category {
    type Err = String;

    /// Takes the names in the paper's released files too.
    fn from_str(name: &str) -> Result<Self, String> {
        match name.to_lowercase().replace(['-', '_', ' '], "").as_str() {
            "quasidefinitional" | "quasidef" => Ok(Self::QuasiDefinitional),
            "principled" | "invirtue" => Ok(Self::Principled),
            "characterizing" | "characterising" | "character" => Ok(Self::Characterizing),
            _ => Err(format!(
                "the category {name:?} is not quasi-definitional, principled or characterizing"
            )),
        }
    }
}

/// The logical form of a generic, given its predicates. Without a category it has both readings.
pub(super) fn logical_form(
    category: Option<Category>,
    concept: &str,
    relation: &str,
    property: &str,
) -> String {
    let name = |words: &str| words.split_whitespace().collect::<Vec<_>>().join("_");
    let k = format!("{}(x)", name(concept).to_uppercase());
    let r = format!(
        "{}(x, y)",
        if relation.is_empty() {
            "do".into()
        } else {
            name(relation)
        }
    );
    let p = format!("{}(y)", name(property).to_uppercase());
    let definitional = format!("{k} ∧ {r} ⇒ {p}");
    let principled = format!("{k} ∧ {p} ⇒ {r}");
    match category {
        Some(Category::QuasiDefinitional) => definitional,
        Some(Category::Principled) => principled,
        Some(Category::Characterizing) | None => format!("({definitional}) ∨ ({principled})"),
    }
}

/// The shape of an exemplar. K is the concept, r the relation, P the property, and s marks a subtype.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Template {
    /// K r, something other than P: "Birds can swim"
    T1,
    /// Ks r, something other than P: "Ostriches can run"
    T2,
    /// K not-r Ps: "Dogs do not eat chocolate"
    T3,
    /// Ks not-r P: "Penguins cannot fly"
    T4,
    /// Ks r P: "Owls can fly"
    T5,
    /// K r Ps: "Birds can glide"
    T6,
    /// Ks r Ps: "Eagles can soar"
    T7,
}

/// What a template puts after its relation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Completion {
    Alternative,
    Property,
    PropertySubtype,
}

/// One row of the table of templates.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub task: Task,
    pub concept_subtype: bool,
    pub polarity: Polarity,
    pub completion: Completion,
    /// The one category that has no such exemplars.
    excluded: Option<Category>,
}

impl Template {
    /// Every template.
    pub const ALL: [Self; 7] = [
        Self::T1,
        Self::T2,
        Self::T3,
        Self::T4,
        Self::T5,
        Self::T6,
        Self::T7,
    ];

    #[rustfmt::skip]
    pub(super) fn shape(self) -> Shape {
        use {Category::*, Completion::*, Polarity::*, Task::*};
        let (task, concept_subtype, polarity, completion, excluded) = match self {
            Self::T1 => (Exception,     false, Same,     Alternative,     Some(Principled)),
            Self::T2 => (Exception,     true,  Same,     Alternative,     Some(Principled)),
            Self::T3 => (Exception,     false, Opposite, PropertySubtype, Some(QuasiDefinitional)),
            Self::T4 => (Exception,     true,  Opposite, Property,        Some(QuasiDefinitional)),
            Self::T5 => (Instantiation, true,  Same,     Property,        None),
            Self::T6 => (Instantiation, false, Same,     PropertySubtype, None),
            Self::T7 => (Instantiation, true,  Same,     PropertySubtype, None),
        };
        Shape { task, concept_subtype, polarity, completion, excluded }
    }

    /// Whether generics of `category` have exemplars of this shape.
    pub fn suits(self, category: Category) -> bool {
        self.shape().excluded != Some(category)
    }

    /// The discriminator that rates its exemplars.
    pub(crate) fn task(self) -> Task {
        self.shape().task
    }

    /// The confidence that the default recipe asks of its exemplars. Kinds that lack the property are
    /// what users come for; of the rest there are plenty, and an empty list beats a doubtful one.
    pub fn least_confidence(self) -> f64 {
        if self == Self::T4 { 0.6 } else { 0.75 }
    }

    /// Whether it makes exceptions, as opposed to instantiations.
    pub fn is_exception(self) -> bool {
        self.shape().task == Task::Exception
    }

    /// Whether a subtype takes the concept's place.
    pub(crate) fn has_subtype(self) -> bool {
        self.shape().concept_subtype
    }

    /// Whether its exceptions offer an alternative to the property, as opposed to lacking it.
    pub fn is_alternative(self) -> bool {
        self.shape().completion == Completion::Alternative
    }
}

impl fmt::Display for Template {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "t{}", *self as usize + 1)
    }
}
