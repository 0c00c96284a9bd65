//! What a model makes of a claim, where it can know.

use generica_english::inflect;
use generica_english::segment;
use generica_english::syntax::Tag;
use generica_english::wordnet::{self, Pos};

use super::{ABSOLUTE, is_writers_own};
use crate::exemplars::Exemplifier;
use crate::generic::{NounPhrase, Number, Polarity, Suspicion, Word};
use crate::knowledge::{Finding, Grounds, Mention, Statement};
use crate::mine::{Form, Mined};
use crate::{Result, Sentence};

/// A model takes what it does not know for false, and knows little of longer claims.
const LONGEST: usize = 8;
const LONGEST_RARE_WORD: usize = 10;
/// With one of these a claim leans on the text around it.
const POINTING: &[&str] = &[
    "this", "these", "that", "those", "it", "them", "they", "such", "other", "here", "then", "now",
    "also", "still", "same", "we", "us", "our", "you", "your", "my", "his", "her",
];
/// After one of these the writer is likely to name the exceptions.
const CONCEDING: &[&str] = &[
    "except",
    "exception",
    "exceptions",
    "though",
    "although",
    "but",
    "however",
    "unlike",
];
/// Log-odds of acceptance below which a claim is doubted.
const DOUBTED: f64 = -2.5;
/// The greatest share of a kind that is called a minority.
const MINORITY: f64 = 0.35;
/// The least confidence of an exception that is named.
const SURE_EXCEPTION: f64 = 0.7;
const MOST_EXCEPTIONS: usize = 2;

#[derive(Default)]
pub(super) struct Evidence {
    /// Present if a model was asked.
    pub is_about_people: Option<bool>,
    pub ruling: Option<Ruling>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Ruling {
    /// It is true of all, as "Dogs are mammals" is.
    Definition,
    /// It holds, but not of these kinds.
    Exceptions(Vec<NounPhrase>),
    /// It is true of a minority.
    Partial,
    Doubted,
}

impl Evidence {
    /// Of a claim that stands in `paragraph`. Unless it `may_rate`, it asks only about people.
    pub fn of(
        claim: &Mined,
        paragraph: &str,
        may_rate: bool,
        exemplifier: &mut Exemplifier<'_>,
    ) -> Result<Self> {
        let may_rate = may_rate && is_plain(claim) && exemplifier.knows_truth();
        if claim.setting.bytes.is_none() {
            return Ok(Self::default());
        }
        let sentence = Sentence::from(&*claim.text);
        let Ok(statement) = Statement::of(&sentence) else {
            return Ok(Self::default());
        };
        let is_checkable = may_rate && is_everyday(&statement);
        let knowledge = exemplifier.knowledge();
        let mention = Mention::of(&statement);
        // No lexicon has "millennials". Such a word names people if that is likely with no help from its form.
        let unaided = Mention {
            suspicion: Suspicion::None,
            ..mention
        };
        if !claim.people
            && statement.suspicion == Suspicion::Strong
            && statement.frame.kind().number == Number::Plural
            && knowledge.are_people(&[unaided])?[0]
        {
            return Ok(Self {
                is_about_people: Some(true),
                ruling: None,
            });
        }
        if !claim.people && !is_checkable {
            return Ok(Self::default());
        }
        let may_be_people = knowledge.are_people(&[mention])?[0];
        // The model errs towards people, so it confirms what words suggest and no more.
        let is_about_people =
            may_be_people && (claim.people || statement.suspicion == Suspicion::Certain);
        let mut evidence = Self {
            is_about_people: Some(is_about_people),
            ruling: None,
        };
        if !may_be_people
            && is_checkable
            && let Some(finding) = knowledge.weigh(&[&statement])?.pop()
        {
            let rest = &paragraph[claim.setting.in_block().start..];
            evidence.ruling = match rule(claim, &statement, &finding) {
                None if may_have_exceptions(&statement, &finding, rest) => {
                    exceptions(&sentence, statement, &finding, paragraph, exemplifier)?
                }
                ruling => ruling,
            };
        }
        Ok(evidence)
    }
}

/// Whether the writer states it flatly and briefly, of the whole kind, in words that stand alone.
fn is_plain(claim: &Mined) -> bool {
    let words = Vec::from_iter(
        segment::words(&claim.text)
            .into_iter()
            .map(|it| &claim.text[it]),
    );
    let leans = |word: &&str| {
        POINTING.contains(&&*word.to_lowercase())
            || word.contains(|c: char| c.is_ascii_digit() || c == '(')
    };
    (claim.quantifier == "gen" || ABSOLUTE.contains(&&*claim.quantifier))
        && claim.hedge.is_none()
        && claim.form != Form::Definite
        && !claim.setting.is_limited
        && is_writers_own(claim)
        && claim.text.split(' ').count() <= LONGEST
        && !words.iter().any(leans)
}

/// Whether its kind is a creature or a thing that WordNet has, and does something or is somehow. A
/// passive ("Eggs are fertilised externally") mostly tells of the case at hand.
fn is_everyday(statement: &Statement) -> bool {
    let files = [
        "noun.animal",
        "noun.plant",
        "noun.artifact",
        "noun.food",
        "noun.substance",
    ];
    let (head, verb) = (statement.frame.head(), statement.frame.main_verb());
    let senses = wordnet::senses(head.lemma.as_deref().unwrap_or_default(), Pos::Noun);
    (senses.iter().take(2)).any(|it| files.contains(&it.lexicographer_file()))
        && head.before.is_empty()
        && head.after.is_empty()
        && verb.tag != Tag::Participle
        && !states_an_effect(verb, statement)
        && (statement
            .frame
            .property(Number::Plural, Polarity::Same)
            .split(' '))
        .all(is_common)
}

/// Of a long word that WordNet's corpus lacks, such as "endothermic", a model knows too little.
fn is_common(word: &str) -> bool {
    let is_attested =
        |pos| (wordnet::base_forms(word, pos).iter()).any(|it| wordnet::frequency(it, pos) > 0);
    word.len() <= LONGEST_RARE_WORD || Pos::ALL.into_iter().any(is_attested)
}

/// "Nuts lower cholesterol" is for research to settle.
fn states_an_effect(verb: &Word, statement: &Statement) -> bool {
    let lemma = verb.verb_lemma();
    let senses = wordnet::senses(&lemma, Pos::Verb);
    let is_change = (senses.iter().take(2)).any(|it| it.lexicographer_file() == "verb.change");
    let has_object = statement.frame.property(Number::Plural, Polarity::Same) != lemma;
    has_object && (is_change || ["cause", "prevent", "protect", "cure", "help"].contains(&&*lemma))
}

fn rule(claim: &Mined, statement: &Statement, finding: &Finding) -> Option<Ruling> {
    let holds = finding.belief.filter(|_| !finding.is_guess())?.holds;
    let holds = if statement.is_denied { -holds } else { holds };
    let share = finding.prevalence(statement).map(|it| it.prevalence);
    // "Can" claims no more than that it happens, and a denial's share is only what is left over.
    let is_of_most = !claim.text.contains(" can ") && !statement.is_denied;
    match share {
        _ if finding.is_settled && holds > 0.0 => Some(Ruling::Definition),
        _ if holds < DOUBTED && finding.fails(statement.is_denied) => Some(Ruling::Doubted),
        Some(..=MINORITY) if is_of_most && finding.grounds(false) == Some(Grounds::Distinctive) => {
            Some(Ruling::Partial)
        }
        _ => None,
    }
}

/// Whether a search is worth its seconds. `rest` is the claim and what follows it in its paragraph.
fn may_have_exceptions(statement: &Statement, finding: &Finding, rest: &str) -> bool {
    let head = statement.frame.head();
    let senses = wordnet::senses(head.lemma.as_deref().unwrap_or_default(), Pos::Noun);
    let nearby = segment::sentences(rest)
        .into_iter()
        .take(2)
        .map(|it| rest[it].to_lowercase());
    let concedes = |sentence: String| {
        sentence
            .split([' ', ','])
            .any(|word| CONCEDING.contains(&word))
    };
    finding.grounds(statement.is_denied) == Some(Grounds::Majority)
        && senses
            .iter()
            .take(2)
            .any(|sense| !sense.hyponyms().is_empty())
        && !nearby.into_iter().any(concedes)
}

fn exceptions(
    sentence: &Sentence,
    statement: Statement,
    finding: &Finding,
    paragraph: &str,
    exemplifier: &mut Exemplifier<'_>,
) -> Result<Option<Ruling>> {
    let paragraph = paragraph.to_lowercase();
    let mut kinds = Vec::new();
    for exception in exemplifier.exceptions_to(sentence, statement, finding)? {
        let is_sure = exception.confidence >= SURE_EXCEPTION && exception.synset.is_some();
        let Some(text) = exception.subtype.filter(|_| is_sure) else {
            continue;
        };
        if paragraph.contains(&inflect::singular(&text).to_lowercase()) {
            return Ok(None);
        }
        let is_mass = !inflect::is_plural(&text) && inflect::is_mass(&text);
        let number = if is_mass {
            Number::Singular
        } else {
            Number::Plural
        };
        kinds.push(NounPhrase { text, number });
    }
    kinds.truncate(MOST_EXCEPTIONS);
    Ok((!kinds.is_empty()).then_some(Ruling::Exceptions(kinds)))
}
