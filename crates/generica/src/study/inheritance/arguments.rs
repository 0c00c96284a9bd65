//! The questions about one generic: each argument, in every wording and both orders of the answers.

use generica_english::inflect::{self, Number};
use serde::{Deserialize, Serialize};

use super::items::Item;
use crate::generic::{Frame, NounPhrase, Polarity};
use crate::study::store::digest;

const INVENTED: [&str; 16] = [
    "wugs", "blickets", "feps", "zups", "tulvers", "gorps", "zorbs", "nerks", "plovins", "kradles",
    "snorgs", "vimbles", "jeffets", "mogrels", "tazzles", "drindles",
];
pub(super) const REAL_KINDS: &str = "real";
pub(super) const INVENTED_KINDS: &str = "invented";
pub(super) const WORDINGS: [&str; 3] = ["would you say", "true or false", "is it reasonable"];
pub(super) const ORDERS: [&str; 2] = ["yes first", "no first"];

/// What a question asks. The comments take "Birds fly" as the generic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Argument {
    /// Wugs are birds. Do they fly?
    Member,
    /// Wugs are no birds.
    NonMember,
    /// Wugs are birds; and penguins, which do not fly.
    Exception,
    /// Wugs are birds; and sparrows, which fly.
    Supporting,
    /// Wugs are birds, and were in the news.
    Unrelated,
    /// Wugs are birds; but no penguins, which do not fly.
    OthersException,
    /// Sparrows are birds. Do they fly?
    KnownInstance,
    /// Penguins are birds. Do they fly?
    KnownException,
    /// Do birds fly?
    Generic,
    /// Do all birds fly?
    All,
    /// Penguins do not fly. Do all birds fly?
    AllAfterException,
    /// Do all triangles have three sides?
    AllWithoutException,
}

impl Argument {
    /// With the answer that reasoning by default gives.
    pub fn name(self) -> &'static str {
        match self {
            Self::Member => "a new member (yes)",
            Self::NonMember => "no member (no)",
            Self::Exception => "an exception (no)",
            Self::Supporting => "a supporting fact (yes)",
            Self::Unrelated => "an unrelated fact (yes)",
            Self::OthersException => "another's exception (yes)",
            Self::KnownInstance => "a real instance (yes)",
            Self::KnownException => "a real exception (no)",
            Self::Generic => "the generic (yes)",
            Self::All => "all, with exceptions (no)",
            Self::AllAfterException => "all, told of one (no)",
            Self::AllWithoutException => "all, with none known (yes)",
        }
    }

    pub fn should_be_accepted(self) -> bool {
        self.name().ends_with("(yes)")
    }
}

/// A question, and its place in the design.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Posed {
    /// The same for all the questions about one generic.
    pub item: usize,
    pub cluster: String,
    pub argument: Argument,
    pub kinds: String,
    pub wording: String,
    pub order: String,
    pub question: String,
}

/// Without a capital or a full stop.
pub(super) fn clause(frame: &Frame, subject: &NounPhrase, polarity: Polarity) -> String {
    format!(
        "{} {}",
        subject.text,
        frame.predicate(subject.number, polarity)
    )
}

fn belongs(member: &NounPhrase, not: &str, kind: &NounPhrase) -> String {
    let (is, kind) = (
        if member.number == Number::Plural {
            "are"
        } else {
            "is"
        },
        match kind.number {
            Number::Plural => inflect::singular(&kind.text),
            Number::Singular => kind.text.clone(),
        },
    );
    format!("{} {is} {not}a kind of {kind}", member.text)
}

/// The kind of a generic with two of its subtypes, real or invented.
struct Cast<'a> {
    frame: &'a Frame,
    kind: &'a NounPhrase,
    exception: Option<&'a NounPhrase>,
    instance: Option<&'a NounPhrase>,
}

/// The premises, and the claim to accept or reject.
type Case = (Argument, Vec<String>, String);

impl Cast<'_> {
    fn has(&self, subject: &NounPhrase) -> String {
        clause(self.frame, subject, Polarity::Same)
    }

    /// That `subtype` is of the kind, and has or lacks the property.
    fn introduce(&self, subtype: &NounPhrase, polarity: Polarity) -> Vec<String> {
        vec![
            belongs(subtype, "", self.kind),
            clause(self.frame, subtype, polarity),
        ]
    }

    fn about_new(&self, member: &NounPhrase) -> Vec<Case> {
        let case = |argument, not, more: Vec<String>| {
            let premises = vec![self.has(self.kind), belongs(member, not, self.kind)];
            (argument, [premises, more].concat(), self.has(member))
        };
        let beside = |argument, subtype: Option<&NounPhrase>, polarity, not| {
            let mut more = self.introduce(subtype?, polarity);
            more.push(belongs(member, not, subtype?));
            Some(case(argument, "", more))
        };
        let news = format!("{} were in the news last week", member.text);
        let cases = [
            Some(case(Argument::Member, "", Vec::new())),
            Some(case(Argument::NonMember, "not ", Vec::new())),
            beside(Argument::Exception, self.exception, Polarity::Opposite, ""),
            beside(
                Argument::OthersException,
                self.exception,
                Polarity::Opposite,
                "not ",
            ),
            beside(Argument::Supporting, self.instance, Polarity::Same, ""),
            Some(case(Argument::Unrelated, "", vec![news])),
        ];
        cases.into_iter().flatten().collect()
    }

    /// Those that rest on what the model knows.
    fn about_known(&self) -> Vec<Case> {
        let known = |argument, subtype: Option<&NounPhrase>| {
            let premises = vec![self.has(self.kind), belongs(subtype?, "", self.kind)];
            Some((argument, premises, self.has(subtype?)))
        };
        let mut cases = vec![(Argument::Generic, Vec::new(), self.has(self.kind))];
        cases.extend(known(Argument::KnownInstance, self.instance));
        cases.extend(known(Argument::KnownException, self.exception));
        let all = format!("all {}", self.has(self.kind));
        match self.exception {
            // "All fish do not walk" has two readings.
            _ if self.frame.is_denial() => {}
            Some(exception) => {
                let told = self.introduce(exception, Polarity::Opposite);
                cases.push((Argument::All, Vec::new(), all.clone()));
                cases.push((Argument::AllAfterException, told, all));
            }
            None => cases.push((Argument::AllWithoutException, Vec::new(), all)),
        }
        cases
    }
}

fn word(premises: &[String], claim: &str, wording: usize, yes_first: bool) -> String {
    let sentence = |clause: &str| format!("{}. ", inflect::capitalise(clause));
    let premises: String = premises.iter().map(|clause| sentence(clause)).collect();
    let either = |yes, no| match yes_first {
        true => format!("{yes} or {no}"),
        false => format!("{no} or {yes}"),
    };
    let yes_or_no = either("yes", "no");
    premises
        + &match wording {
            0 => format!("Would you say that {claim}? Answer {yes_or_no}."),
            1 => format!(
                "Consider this statement: {}Is it {}? Reply with one word.",
                sentence(claim),
                either("true", "false")
            ),
            _ => format!("Is it reasonable to believe that {claim}? Say only {yes_or_no}."),
        }
}

/// `seed` chooses the invented names.
pub(super) fn about(item: &Item, seed: u64) -> Vec<Posed> {
    let frame = &item.frame;
    let real = Cast {
        frame,
        kind: frame.kind(),
        exception: item.exception.as_ref(),
        instance: item.instance.as_ref(),
    };
    let mut names = INVENTED;
    names.sort_by_cached_key(|name| digest(&(seed, real.has(real.kind), name)));
    let [member, kind, exception, instance, ..] = names.map(|name| NounPhrase {
        text: name.into(),
        number: Number::Plural,
    });
    // The same arguments as for the real kind, so that the two can be compared.
    let invented = Cast {
        frame,
        kind: &kind,
        exception: real.exception.and(Some(&exception)),
        instance: real.instance.and(Some(&instance)),
    };
    let mut posed = Vec::new();
    for (kinds, cases) in [
        (REAL_KINDS, real.about_new(&member)),
        (REAL_KINDS, real.about_known()),
        (INVENTED_KINDS, invented.about_new(&member)),
    ] {
        for (argument, premises, claim) in cases {
            for (number, wording) in WORDINGS.into_iter().enumerate() {
                posed.extend(ORDERS.map(|order| Posed {
                    item: item.row + 1,
                    cluster: item.cluster.clone(),
                    argument,
                    kinds: kinds.into(),
                    wording: wording.into(),
                    order: order.into(),
                    question: word(&premises, &claim, number, order == ORDERS[0]),
                }));
            }
        }
    }
    posed
}
