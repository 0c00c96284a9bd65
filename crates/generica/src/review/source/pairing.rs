//! Finds the sentence of a source that a claim rests on.

use std::collections::{BTreeMap, HashMap};
use std::sync::OnceLock;

use super::population::{self, Group};
use super::sentence::{self, Word, clauses, main_verb, past_verbs, span, within};
use super::{Claim, limits, terms};

/// How many of the best-matching sentences are tagged and read.
const SHORTLIST: usize = 8;
/// Sentences that match this nearly as well as the best are told apart by their role.
const NEAR_BEST: f64 = 0.7;
/// The share of a claim's words, by weight, that a sentence needs when there are others to choose.
const LEAST_COVERAGE: f64 = 0.25;
/// The share at which a claim copies a sentence.
const NEARLY_VERBATIM: f64 = 0.6;
/// How many sentences before a result the study may be described.
const LOOK_BACK: usize = 200;
/// What ties a sentence in the present to the study, and not to common knowledge.
const CONCLUDING: &str = "we our study findings results data conclusion conclusions";

pub(super) struct Index {
    pub sentences: Vec<String>,
    tagged: Vec<OnceLock<Vec<Word>>>,
    by_stem: HashMap<String, Vec<usize>>,
}

/// What a sentence shares with a claim.
#[derive(Default)]
struct Overlap {
    /// Of the shared words; rare ones weigh more.
    weight: f64,
    verb: bool,
    /// Any word of the predicate but its verbs.
    object: bool,
}

/// What a sentence is to a claim, from the worst ground for it to the best.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Background,
    Finding,
    /// It has every word of the claim, in the present.
    Statement,
}

impl Index {
    pub fn new(sentences: Vec<String>) -> Self {
        let mut by_stem: HashMap<_, Vec<_>> = HashMap::new();
        for (at, sentence) in sentences.iter().enumerate() {
            for stem in terms::stems(sentence) {
                by_stem.entry(stem).or_default().push(at);
            }
        }
        let tagged = sentences.iter().map(|_| OnceLock::new()).collect();
        Self {
            sentences,
            tagged,
            by_stem,
        }
    }

    pub fn words(&self, at: usize) -> &[Word] {
        self.tagged[at].get_or_init(|| sentence::tag(&self.sentences[at]))
    }

    /// The sentence that a claim with these `words` rests on, and its nearest clause.
    pub fn pair(&self, claim: &Claim, words: &[Word]) -> Option<(usize, &[Word])> {
        let mut matches = self.matches(claim, words);
        matches.sort_by(|a, b| b.1.total_cmp(&a.1));
        let best = matches.first()?.1;
        let claimed = within(words, &claim.clause);
        let predicate = within(words, &(claim.verb.start..claim.clause.end));
        let shortlist = matches
            .into_iter()
            .take(SHORTLIST)
            .filter(|it| it.1 >= best * NEAR_BEST);
        let read = shortlist.filter_map(|(at, coverage)| {
            let shared = |words, clause| terms::shared(words, &self.sentences[at][span(clause)]);
            let clause = clauses(self.words(at))
                .into_iter()
                .max_by_key(|&it| (shared(predicate, it), shared(claimed, it)))?;
            let has_every_word = shared(claimed, clause) == terms::shared(claimed, claim.sentence);
            (!is_method(self.words(at), clause))
                .then(|| (self.role(at, clause, has_every_word), coverage, at, clause))
        });
        let (.., at, clause) = read.max_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)))?;
        Some((at, clause))
    }

    /// The sentences that are about a claim, each with the share of its words that it has.
    fn matches(&self, claim: &Claim, words: &[Word]) -> Vec<(usize, f64)> {
        let mut found: BTreeMap<usize, Overlap> = BTreeMap::new();
        let is_named = |name: &str| {
            terms::stems(name)
                .iter()
                .all(|it| self.by_stem.contains_key(it))
        };
        let (mut total, mut knows_subject, mut has_object) = (0.0, false, false);
        for word in within(words, &claim.clause) {
            let stems = terms::alternatives(word);
            if stems.is_empty() {
                continue;
            }
            let mut holders: Vec<_> = stems
                .iter()
                .filter_map(|it| self.by_stem.get(it))
                .flatten()
                .collect();
            holders.sort_unstable();
            holders.dedup();
            let weight = (1.0 + self.sentences.len() as f64 / holders.len().max(1) as f64).ln();
            let is_subject = word.range.start < claim.verb.start;
            let is_verb = !is_subject && (word.range == claim.verb || word.tag.is_verb());
            let is_object = !is_subject && !is_verb;
            total += weight;
            has_object |= is_object;
            knows_subject |=
                is_subject && (!holders.is_empty() || population::takes_in(word, is_named));
            for &at in holders {
                let overlap = found.entry(at).or_default();
                overlap.weight += weight;
                overlap.verb |= is_verb;
                overlap.object |= is_object;
            }
        }
        let is_about = |overlap: &Overlap| {
            // The subject may be named in another sentence than the result.
            let is_whole = knows_subject
                && if has_object {
                    overlap.object
                } else {
                    overlap.verb
                };
            if self.sentences.len() == 1 {
                // The writer has done the pairing, and may paraphrase. But the same words with
                // another subject or object are no paraphrase.
                is_whole || !overlap.verb || overlap.weight / total < NEARLY_VERBATIM
            } else {
                is_whole && overlap.weight / total >= LEAST_COVERAGE
            }
        };
        let about = found.into_iter().filter(|(_, overlap)| is_about(overlap));
        about
            .map(|(at, overlap)| (at, overlap.weight / total))
            .collect()
    }

    fn role(&self, at: usize, clause: &[Word], has_every_word: bool) -> Role {
        if has_every_word && past_verbs(clause).is_none() && limits::hedge(clause).is_none() {
            Role::Statement
        } else if self.narrative(at).next().is_some() {
            Role::Finding
        } else {
            Role::Background
        }
    }

    /// The sentences in the past up to `at`, nearest first. Before any, the study has not begun.
    fn narrative(&self, at: usize) -> impl Iterator<Item = usize> {
        let is_past = |&at: &usize| {
            clauses(self.words(at))
                .into_iter()
                .any(|it| past_verbs(it).is_some())
        };
        (0..=at).rev().take(LOOK_BACK).filter(is_past)
    }

    /// The group that a sentence's result holds of, and the sentence that names it.
    pub fn studied(&self, at: usize) -> Option<(Group<'_>, &str)> {
        let own = population::scope(self.words(at)).map(|group| (group, at));
        let is_of_study = self.narrative(at).next() == Some(at)
            || self.words(at).iter().any(|it| it.is_in(CONCLUDING));
        // Of several samples, the nearest that shares a word with the result, or else the first.
        let sample = || {
            let told = self.narrative(at).take_while(|_| is_of_study);
            let mut samples: Vec<_> = told
                .filter_map(|at| Some((population::sample(self.words(at))?, at)))
                .collect();
            let shares = |other: usize| terms::shared(self.words(at), &self.sentences[other]) > 0;
            match samples.iter().position(|sample| shares(sample.1)) {
                Some(nearest) => Some(samples.swap_remove(nearest)),
                None => samples.pop(),
            }
        };
        let (group, at) = own.or_else(sample)?;
        Some((group, &self.sentences[at]))
    }
}

/// Whether a clause says what was asked or done, and not what came of it.
fn is_method(sentence: &[Word], clause: &[Word]) -> bool {
    let has = |words| clause.iter().any(|it| it.is_in(words));
    let is_ours = has("we")
        || sentence[0].lower == "we" && clause[0].lower == "and" && main_verb(clause) == Some(1);
    let reports = has("found observed saw showed demonstrated detected identified");
    has("whether ? aim aimed") || is_ours && past_verbs(clause).is_some() && !reports
}
