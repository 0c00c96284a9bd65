//! What every format writes: a generic and its cases, each as a statement with its verdict.

use generica_english::inflect;
use generica_english::wordnet::Synset;
use serde::Serialize;

use super::cells::{self, Read, fault};
use super::labels::{Label, Labels};
use super::property::Property;
use super::results::{Answer, Exemplar, Member};
use crate::Sentence;
use crate::exemplars::Template;
use crate::generic::{Frame, Generic, NounPhrase, Polarity};
use crate::judge::normalize::matching_key;
use crate::knowledge::{Quantity, member_phrase, senses_of};
use crate::prevalence::{Grounds, Verdict};

/// A generic, with what is said under it.
pub(super) struct Topic {
    pub generic: Statement,
    pub cases: Vec<Statement>,
    /// How many cases were left out, as people rejected them.
    pub rejected: usize,
    pub model: Option<String>,
    /// The file of results.
    pub source: String,
    /// The user's own, from the column `id`.
    pub id: Option<String>,
}

pub(super) struct Statement {
    pub role: Role,
    pub text: String,
    pub subject: Kind,
    /// Whether the subject is known for a subtype of the generic's.
    pub is_subtype: bool,
    /// "all", "most", "many" or "some"; `None` for a bare generic.
    pub quantifier: Option<&'static str>,
    /// `None` if the sentence is more than a subject and a predicate.
    pub property: Option<Property>,
    pub is_negated: bool,
    /// `None` for a generic that only `exemplars` has seen.
    pub verdict: Option<Verdict>,
    pub grounds: Option<Grounds>,
    pub confidence: Option<f64>,
    pub prevalence: Option<f64>,
    pub judge: Judge,
    /// Whether it rests on a model's rejecting of a subtype what it does not accept of the kind.
    pub is_bare_rejection: bool,
    pub row: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Kind {
    /// In the singular.
    pub name: String,
    pub synset: Option<Synset>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Role {
    Generic,
    /// A case that lacks the property.
    Exception,
    /// Something else that is true beside it, which contradicts no default.
    Alternative,
    Instantiation,
    /// A member that is unsure, or that lacks what the kind lacks too.
    Member,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Judge {
    Model,
    People,
}

impl Kind {
    fn new(phrase: &str, synset: Option<Synset>) -> Self {
        // "Glasses" are not several of "glass".
        let is_own_name = |sense: Synset| sense.id_for(phrase).is_some();
        let name = match synset {
            Some(sense)
                if is_own_name(sense) && sense.id_for(&inflect::singular(phrase)).is_none() =>
            {
                phrase.into()
            }
            _ => inflect::singular(phrase),
        };
        Self { name, synset }
    }
}

impl Topic {
    pub fn of(answer: &Answer, labels: &Labels) -> Read<Self> {
        let record = &answer.record;
        let unparsed = |cause: String| {
            fault(
                record,
                format!("it has an answer, but is no generic: {cause}"),
            )
        };
        let parsed = Generic::of(&Sentence::from(record)).map_err(|it| unparsed(it.reason))?;
        let frame = parsed.frame().map_err(|it| unparsed(it.to_string()))?;
        let (quantifier, is_turned) = Quantity::of(parsed.quantifier())
            .map(Quantity::plain)
            .unzip();
        let mut generic = Statement {
            role: Role::Generic,
            text: record.text().into(),
            subject: Kind::new(&frame.kind().text, answer.synset),
            is_subtype: false,
            quantifier,
            property: Property::of(&frame),
            is_negated: frame.is_denial() != is_turned.unwrap_or_default(),
            verdict: answer.verdict,
            grounds: answer.grounds,
            confidence: answer.confidence,
            prevalence: answer.prevalence,
            judge: Judge::Model,
            is_bare_rejection: false,
            row: record.row(),
        };
        if let Some(label) = labels.of(&generic.text, None, answer.label) {
            generic.obey(label);
        }

        let exemplars = answer.exemplars.iter();
        let mut cases: Vec<_> = exemplars
            .map(|it| (generic.exemplar(&frame, answer.sense, it), it.label))
            .collect();
        for member in &answer.members {
            let member = generic.member(&frame, answer.sense.or(answer.synset), member);
            // An exemplar has passed more checks, and may have a label.
            let is_said = |(case, _): &(Statement, _)| {
                case.property == member.property
                    && case.subject.name.eq_ignore_ascii_case(&member.subject.name)
            };
            if !cases.iter().any(is_said) {
                cases.push((member, None));
            }
        }
        let count = cases.len();
        let keep = |(mut case, own): (Statement, _)| {
            if let Some(label) = labels.of(&generic.text, Some(&case.text), own) {
                case.obey(label);
            }
            (case.verdict != Some(Verdict::Fails)).then_some(case)
        };
        let cases: Vec<_> = cases.into_iter().filter_map(keep).collect();
        Ok(Self {
            generic,
            rejected: count - cases.len(),
            cases,
            model: cells::text(record, "rank_model"),
            source: record.source().into(),
            id: cells::text(record, "id"),
        })
    }

    pub fn statements(&self) -> impl Iterator<Item = &Statement> {
        std::iter::once(&self.generic).chain(&self.cases)
    }
}

impl Statement {
    /// Its property, and whether that is negated, if the subject may be taken to be so by default.
    /// A claim about some or many gives no default. One that fails gives its denial only if people
    /// say that none bear it out: a model also rejects what it has never heard of. For that reason
    /// too, a model's exception is a default only where there may be one to override.
    pub fn default(&self) -> Option<(&Property, bool)> {
        let is_negated = match (self.verdict?, self.quantifier) {
            _ if self.is_bare_rejection && self.judge == Judge::Model => return None,
            (Verdict::Holds, None | Some("all" | "most")) => self.is_negated,
            (Verdict::Fails, None)
                if self.grounds == Some(Grounds::Rare) && self.judge == Judge::People =>
            {
                !self.is_negated
            }
            _ => return None,
        };
        Some((self.property.as_ref()?, is_negated))
    }

    fn obey(&mut self, label: Label) {
        self.prevalence = label.prevalence.or(self.prevalence);
        let has_share = label.prevalence.is_some();
        if has_share && self.quantifier.is_some() {
            return;
        }
        let (verdict, grounds) = match (label.is_accepted, self.grounds) {
            (Some(true), _) => (Verdict::Holds, has_share.then_some(Grounds::Majority)),
            (Some(false), _) => (Verdict::Fails, has_share.then_some(Grounds::Rare)),
            // A minority may bear a generic out or not, but it is neither most nor none.
            (None, Some(Grounds::Majority | Grounds::Rare)) => (Verdict::Unsure, None),
            (None, _) => return,
        };
        self.confidence = label.confidence.filter(|_| verdict != Verdict::Unsure);
        (self.verdict, self.grounds, self.judge) = (Some(verdict), grounds, Judge::People);
    }

    /// A case under this generic, which has its property.
    fn case(&self, role: Role, text: String, subject: Kind, is_negated: bool) -> Self {
        // What refutes "all" is a counterexample, and no mere rejection.
        let is_doubted = matches!(
            (self.verdict, self.quantifier),
            (Some(Verdict::Unsure), _) | (Some(Verdict::Fails), None)
        );
        Self {
            role,
            text,
            is_subtype: subject != self.subject,
            subject,
            quantifier: None,
            property: self.property.clone(),
            is_negated,
            verdict: Some(Verdict::Holds),
            grounds: None,
            confidence: None,
            prevalence: None,
            judge: Judge::Model,
            is_bare_rejection: is_doubted && matches!(role, Role::Exception | Role::Member),
            row: self.row,
        }
    }

    fn exemplar(&self, frame: &Frame, sense: Option<Synset>, exemplar: &Exemplar) -> Self {
        let role = match exemplar.template {
            template if template.is_alternative() => Role::Alternative,
            template if template.is_exception() => Role::Exception,
            _ => Role::Instantiation,
        };
        let name = exemplar.subtype.as_ref().unwrap_or(&frame.kind().text);
        let is_only_sense = |_: &Synset| {
            let is_below = |it: &Synset| sense.is_none_or(|sense| it.is_a(sense));
            senses_of(name).into_iter().filter(is_below).count() == 1
        };
        let subject = match exemplar.subtype {
            Some(_) => Kind::new(name, exemplar.synset.filter(is_only_sense)),
            None => self.subject.clone(),
        };
        let (property, is_negated) = self.said_by(frame, name, exemplar).unzip();
        let mut case = self.case(
            role,
            exemplar.text.clone(),
            subject,
            is_negated.unwrap_or_default(),
        );
        (case.property, case.confidence, case.row) =
            (property, Some(exemplar.confidence), exemplar.row);
        // Only the paper's recipes, or a low `--min-confidence`, show such exemplars.
        if exemplar.confidence < 0.5 {
            (case.verdict, case.is_subtype) = (Some(Verdict::Unsure), false);
        }
        case
    }

    /// The property of an exemplar about `name`, and whether it denies it.
    fn said_by(&self, frame: &Frame, name: &str, exemplar: &Exemplar) -> Option<(Property, bool)> {
        let is_opposite = exemplar.template == Template::T4;
        let polarity = if is_opposite {
            Polarity::Opposite
        } else {
            Polarity::Same
        };
        let is_restated = [inflect::Number::Plural, inflect::Number::Singular]
            .into_iter()
            .any(|number| {
                let subject = NounPhrase {
                    text: name.into(),
                    number,
                };
                frame.sentence(&subject, polarity, None) == exemplar.text
            });
        if is_restated {
            return Some((self.property.clone()?, frame.is_denial() != is_opposite));
        }
        let own = Generic::parse(&exemplar.text).ok()?;
        let frame = own.frame().ok()?;
        let is_understood = Quantity::of(own.quantifier()).is_none()
            && matching_key(&frame.kind().text) == matching_key(name);
        Some((Property::of(&frame)?, frame.is_denial())).filter(|_| is_understood)
    }

    /// What is believed of a member: of one that the generic fails for, the opposite.
    fn member(&self, frame: &Frame, sense: Option<Synset>, member: &Member) -> Self {
        let (role, polarity) = match member.verdict {
            Verdict::Holds => (Role::Instantiation, Polarity::Same),
            Verdict::Unsure => (Role::Member, Polarity::Same),
            Verdict::Fails if self.verdict == Some(Verdict::Fails) && self.quantifier.is_none() => {
                (Role::Member, Polarity::Opposite)
            }
            Verdict::Fails => (Role::Exception, Polarity::Opposite),
        };
        let is_opposite = polarity == Polarity::Opposite;
        let phrase = member_phrase(&member.name, member.synset.or(sense));
        let subject = Kind::new(&inflect::decapitalise(&phrase.text), member.synset);
        let text = frame.sentence(&phrase, polarity, None);
        let mut case = self.case(role, text, subject, frame.is_denial() != is_opposite);
        case.is_subtype &= member.is_surely_member;
        case.confidence = member.confidence;
        let turned = |share: f64| {
            if is_opposite {
                ((1.0 - share) * 1e5).round() / 1e5
            } else {
                share
            }
        };
        case.prevalence = member.prevalence.map(turned);
        if member.verdict == Verdict::Unsure {
            case.verdict = Some(Verdict::Unsure);
        }
        case
    }
}
