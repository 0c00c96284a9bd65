//! Reviews a document's generalisations: which go too far, why, and how else to put them.
//!
//! [`Review`](crate::workbench::Review) runs it. Most flags come from a clause's words, or from a
//! comparison with a source. A model is asked only about short claims on everyday things.

mod evidence;
mod report;
mod reword;
mod source;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::evidence::{Evidence, Ruling};
pub use self::report::{Finding, ReviewReport};
use self::reword::Rewording;
pub use self::source::WideningKind;
use self::source::{Claim, Comparison, Source};
use crate::Result;
use crate::exemplars::Exemplifier;
use crate::generic::split_closing_punctuation;
use crate::mine::{MineOptions, Mined, Miner, Passage, Sentences};
use crate::prose::markup::guess;

const ABSOLUTE: &[&str] = &["all", "every", "always", "no", "never"];
/// With these a sentence claims only a part of its kind.
const PARTIAL: &[&str] = &[
    "some",
    "many",
    "few",
    "very few",
    "not many",
    "not all",
    "not every",
    "a lot of",
    "lots of",
    "sometimes",
    "occasionally",
];

/// What is amiss with a generalisation.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Flag {
    /// It says "all", "no", "always" or "never".
    Absolute,
    /// It is about a group of people.
    People,
    /// A model knows kinds that it is false of.
    HasExceptions,
    /// A model thinks it true of fewer than half.
    Minority,
    /// A model doubts it.
    Doubtful,
    /// It claims more than its source does.
    WiderThanSource,
}

impl Flag {
    /// Its name in results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Absolute => "absolute",
            Self::People => "people",
            Self::HasExceptions => "has_exceptions",
            Self::Minority => "minority",
            Self::Doubtful => "doubtful",
            Self::WiderThanSource => "wider_than_source",
        }
    }
}

/// A generalisation of a document, with what is amiss with it.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Reviewed {
    /// The name of its document.
    pub doc_id: String,
    /// The generalisation.
    #[serde(flatten)]
    pub claim: Mined,
    /// What is amiss with it; most have none.
    pub flags: Vec<Flag>,
    /// The reason for each flag, in the same order.
    pub reasons: Vec<String>,
    /// Rewordings that can take the place of `text`.
    pub suggestions: Vec<String>,
    /// The sentence of the source that it rests on, if there is one.
    pub source_text: Option<String>,
    /// How it is wider than that sentence.
    pub widenings: Vec<WideningKind>,
    /// The precision of the model that checks claims; `None` if there is none.
    #[schemars(schema_with = "crate::schemas::precision")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub precision: Option<crate::models::Precision>,
}

impl Reviewed {
    fn flag(&mut self, flag: Flag, reason: String, suggestions: impl IntoIterator<Item = String>) {
        self.flags.push(flag);
        self.reasons.push(reason);
        for suggestion in suggestions {
            if suggestion != self.claim.text && !self.suggestions.contains(&suggestion) {
                self.suggestions.push(suggestion);
            }
        }
    }
}

/// Flags what a miner found.
///
/// ```
/// use generica::mine::{Markup, MineOptions, Miner};
/// use generica::review::{Flag, Reviewer};
///
/// let miner = Miner::new(&MineOptions::default())?;
/// let passage = &miner.passages("release", "Exercise improves memory.", Markup::Text)[0];
/// let claim = miner.mine_passage(passage).remove(0);
///
/// let reviewer = Reviewer::new(Some("Exercise improved memory in mice."))?;
/// let row = reviewer.review(passage, claim, None)?;
/// assert_eq!(row.flags, [Flag::WiderThanSource]);
/// assert_eq!(row.suggestions, ["Exercise improved memory in mice."]);
/// # Ok::<(), generica::Error>(())
/// ```
pub struct Reviewer {
    source: Option<Source>,
}

impl Reviewer {
    /// `source` is the text that the documents are based on.
    pub fn new(source: Option<&str>) -> Result<Self> {
        let miner = Miner::new(&MineOptions::default())?;
        let index = |text: &str| {
            let mut sentences = Vec::new();
            for passage in miner.passages("", text, guess::markup(text)) {
                sentences.extend(
                    Sentences::of(&passage)
                        .iter()
                        .map(|it| it.text().to_owned()),
                );
            }
            Source::new(sentences)
        };
        Ok(Self {
            source: source.map(index),
        })
    }

    /// Reviews a claim that was found in `passage`. Without an `exemplifier`, only its words and the
    /// source count.
    ///
    /// # Panics
    /// If the claim is from another passage.
    pub fn review(
        &self,
        passage: &Passage,
        mut claim: Mined,
        exemplifier: Option<&mut Exemplifier<'_>>,
    ) -> Result<Reviewed> {
        let paragraph = passage.block_text(claim.setting.block);
        let sentence = &paragraph[claim.setting.sentence.clone()];
        let comparison = (self.source.as_ref()).and_then(|it| compare(&claim, sentence, it));
        // A source knows better than a model.
        let may_rate = comparison.is_none();
        let precision = exemplifier.as_ref().map(|it| it.precision());
        let evidence = match exemplifier {
            Some(exemplifier) => Evidence::of(&claim, paragraph, may_rate, exemplifier)?,
            None => Evidence::default(),
        };
        claim.people = evidence.is_about_people.unwrap_or(claim.people);
        let mut row = Reviewed {
            doc_id: passage.doc_id().into(),
            claim: claim.clone(),
            flags: Vec::new(),
            reasons: Vec::new(),
            suggestions: Vec::new(),
            source_text: None,
            widenings: Vec::new(),
            precision,
        };
        let rewording = Rewording::of(&claim);
        let is_absolute = ABSOLUTE.contains(&&*claim.quantifier) && claim.hedge.is_none();
        if is_absolute && is_writers_own(&claim) && evidence.ruling != Some(Ruling::Definition) {
            let word = generica_english::inflect::capitalise(&claim.quantifier);
            let reason = format!(
                "“{word}” allows no exception. Keep it only if you know that there is none."
            );
            let is_refuted = matches!(evidence.ruling, Some(Ruling::Doubted | Ruling::Partial));
            row.flag(
                Flag::Absolute,
                reason,
                rewording
                    .softened()
                    .filter(|_| !claim.people && !is_refuted),
            );
        }
        if claim.people && lumps_together(&claim, sentence) {
            flag_people(&mut row, &rewording);
        }
        if let Some(ruling) = evidence.ruling {
            flag_ruling(&mut row, ruling, &rewording);
        }
        if let Some(comparison) = comparison {
            flag_comparison(&mut row, comparison);
        }
        Ok(row)
    }
}

impl std::fmt::Debug for Reviewer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Reviewer").finish_non_exhaustive()
    }
}

/// Whether the writer makes the claim, as opposed to quoting, reporting or denying it.
fn is_writers_own(claim: &Mined) -> bool {
    let is_own = |frame: &str| {
        let frame = frame.to_lowercase().replace('’', "'");
        let words: Vec<_> = frame.split([' ', ',']).collect();
        let is_negative = |word: &&str| {
            ["not", "no", "never", "doubt", "deny"].contains(word) || word.ends_with("n't")
        };
        ["i", "we", "our", "my"].contains(&words[0]) && !words.iter().any(is_negative)
    };
    !claim.setting.is_quoted
        && (claim.frame.as_deref()).is_none_or(|frame| claim.setting.is_occasional || is_own(frame))
}

/// Whether a claim about people speaks of a whole group, and of each of its members.
fn lumps_together(claim: &Mined, sentence: &str) -> bool {
    let subject =
        (claim.setting.bytes.as_ref()).map(|it| sentence[it.subject.clone()].to_lowercase());
    let is_species = subject.is_some_and(|it| ["humans", "human beings"].contains(&&*it));
    !PARTIAL.contains(&&*claim.quantifier)
        && !is_species
        && !sentence.to_lowercase().contains("average")
}

fn flag_people(row: &mut Reviewed, rewording: &Rewording) {
    let claim = &row.claim;
    let reason = match &claim.frame {
        _ if is_writers_own(claim) && claim.quantifier != "gen" && !ABSOLUTE.contains(&&*claim.quantifier) => {
            "This says what much of a group of people is like. Give the evidence, or say which of them.".to_owned()
        }
        _ if is_writers_own(claim) => {
            "This speaks of a group of people as if its members were alike. Say which of them, or how many.".to_owned()
        }
        Some(frame) => format!(
            "This reports a claim about a whole group of people (“{frame}”). Check that it was made so broadly."
        ),
        None => "This quotes a claim about a whole group of people. Make clear whose it is.".to_owned(),
    };
    let suggestions = (!claim.setting.is_quoted).then(|| rewording.narrowed());
    row.flag(Flag::People, reason, suggestions.into_iter().flatten());
}

fn flag_ruling(row: &mut Reviewed, ruling: Ruling, rewording: &Rewording) {
    match ruling {
        Ruling::Definition => {}
        Ruling::Exceptions(kinds) => {
            let names = Vec::from_iter(kinds.iter().map(|kind| &*kind.text)).join(" and ");
            let reason = format!("A model thinks of exceptions: {names}.");
            let suggestions = [rewording.with("most"), rewording.excepting(&kinds)];
            row.flag(
                Flag::HasExceptions,
                reason,
                suggestions.into_iter().flatten(),
            );
        }
        Ruling::Partial => {
            let reason = "A model estimates that this is true of fewer than half, but readers will take it to mean most.";
            row.flag(Flag::Minority, reason.into(), rewording.with("some"));
        }
        Ruling::Doubted => {
            let reason = "A model doubts that this is true in general. It can be wrong, so check.";
            row.flag(Flag::Doubtful, reason.into(), None);
        }
    }
}

fn compare(claim: &Mined, sentence: &str, source: &Source) -> Option<Comparison> {
    let bytes = claim.setting.bytes.clone()?;
    let (body, stop) = split_closing_punctuation(&claim.text);
    let mut comparison = source.compare(&Claim {
        sentence,
        clause: bytes.clause.start..bytes.clause.start + body.len(),
        subject: bytes.subject,
        verb: bytes.verb,
    })?;
    comparison.suggestion = comparison.suggestion.map(|text| text + stop);
    Some(comparison)
}

fn flag_comparison(row: &mut Reviewed, comparison: Comparison) {
    row.source_text = Some(comparison.source_text);
    let widenings = comparison.widenings.into_iter();
    let (kinds, reasons): (Vec<_>, Vec<_>) = widenings.map(|it| (it.kind, it.reason)).unzip();
    if !kinds.is_empty() {
        // The source's own scope is the best advice.
        let others = std::mem::take(&mut row.suggestions);
        let suggestions = comparison.suggestion.into_iter().chain(others);
        row.flag(Flag::WiderThanSource, reasons.join(" "), suggestions);
        row.widenings = kinds;
    }
}
