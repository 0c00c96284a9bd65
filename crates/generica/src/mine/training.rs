//! Fits the classifier, for `cargo xtask`. It is no part of the stable API.

use std::collections::{BTreeMap, HashMap};

use generica_english::segment;

pub use super::classifier::Classifier;
use super::classifier::{VERSION, measures};
pub use super::features::Features;
use super::features::{SIGNS, vocabulary};
use super::{Markup, MineOptions, Miner, for_each_candidate};
use crate::stats::logistic::Regression;

/// A named feature needs this many examples, and a word this many clauses.
const RAREST_FEATURE: usize = 2;
const RAREST_WORD: usize = 3;
/// A word's leaning counts as if it were also in this many ordinary clauses.
const STEADYING_CLAUSES: f32 = 20.0;
/// The spreads of the mean leaning and of each sign: the wider, the less it is penalised.
const LEANING_SPREAD: f64 = 1.0;
const SIGN_SPREAD: f64 = 0.3;
/// How much wider the verb's aspect is spread than other named features, being the surest of them.
const ASPECT_SPREAD: f64 = 3.0;

/// A candidate, as the classifier sees it.
pub struct Example {
    /// The sentence.
    pub text: String,
    /// The character of the document at which its main verb starts.
    pub verb: usize,
    /// Its features.
    pub features: Features,
}

/// Something that is known to be generic or not.
pub struct Labelled<T> {
    /// The number of the document that it is from, if any.
    pub document: Option<usize>,
    /// The clause or the candidate.
    pub item: T,
    /// Its label.
    pub is_generic: bool,
}

/// Every candidate of a plain text.
pub fn examples(document: &str) -> Vec<Example> {
    let miner = Miner {
        options: MineOptions::default(),
    };
    let mut examples = Vec::new();
    for passage in miner.passages("", document, Markup::Text) {
        for_each_candidate(&passage, |block, candidate, _, features| {
            let block = &passage.blocks[block];
            let start = candidate.range.start;
            let text = &block.text[candidate.range];
            let words = segment::words(text);
            // A mended "dont" or "isa" is two words to the parser.
            let verb = &words[candidate.generic.clause().verbs.main.min(words.len() - 1)];
            let verb = block.source(start + verb.start..start + verb.end).start;
            examples.push(Example {
                text: text.to_owned(),
                verb,
                features,
            });
        });
    }
    examples
}

/// In how many other and generic clauses each word occurs.
#[derive(Default)]
struct Counts(BTreeMap<String, [usize; 2]>);

impl Counts {
    fn add(&mut self, words: &[String], is_generic: bool) {
        for word in words {
            self.0.entry(word.clone()).or_default()[usize::from(is_generic)] += 1;
        }
    }

    fn get(&self, word: &str) -> [usize; 2] {
        self.0.get(word).copied().unwrap_or_default()
    }
}

/// The log odds ratio of a word with these counts, where a share `prior` of clauses is generic.
fn leaning([other, generic]: [usize; 2], prior: f32) -> f32 {
    if other + generic < RAREST_WORD {
        return 0.0;
    }
    let odds = (generic as f32 + STEADYING_CLAUSES * prior)
        / (other as f32 + STEADYING_CLAUSES * (1.0 - prior));
    round((odds * (1.0 - prior) / prior).ln(), 10.0)
}

fn round(value: f32, parts: f32) -> f32 {
    (value * parts).round() / parts
}

/// Learns words' leanings from `clauses` of every form, and the weights from `candidates`, under
/// an L2 `penalty` on the summed loss.
pub fn fit(
    clauses: &[&Labelled<String>],
    candidates: &[&Labelled<Example>],
    penalty: f64,
) -> Classifier {
    let (mut counts, mut by_document) = (Counts::default(), HashMap::<_, Counts>::new());
    for clause in clauses {
        let words = vocabulary(&clause.item);
        counts.add(&words, clause.is_generic);
        by_document
            .entry(clause.document)
            .or_default()
            .add(&words, clause.is_generic);
    }
    let prior =
        clauses.iter().filter(|clause| clause.is_generic).count() as f32 / clauses.len() as f32;

    let features = candidates.iter().map(|candidate| &candidate.item.features);
    let earlier_words: f32 = features
        .clone()
        .map(|features| features.earlier_words)
        .sum();
    let usual_signs: [f32; SIGNS] = std::array::from_fn(|sign| {
        round(
            features
                .clone()
                .map(|features| features.signs[sign])
                .sum::<f32>()
                / earlier_words,
            1e4,
        )
    });
    let mut names = BTreeMap::<&String, usize>::new();
    for name in features.flat_map(|features| &features.names) {
        *names.entry(name).or_default() += 1;
    }
    names.retain(|_, count| *count >= RAREST_FEATURE);

    let row = |candidate: &&Labelled<Example>| {
        // A candidate's own document is left out of its leanings, as an unseen one's would be.
        let own = by_document.get(&candidate.document);
        let unseen = |word: &str| {
            let all = counts.get(word);
            let own = own.map_or([0; 2], |own| own.get(word));
            leaning([all[0] - own[0], all[1] - own[1]], prior)
        };
        let features = &candidate.item.features;
        let mut row = measures(features, &usual_signs, unseen);
        row.extend(
            names
                .keys()
                .map(|name| f32::from(features.names.binary_search(name).is_ok())),
        );
        row
    };
    let rows: Vec<_> = candidates.iter().map(row).collect();
    let labels: Vec<_> = candidates
        .iter()
        .map(|candidate| candidate.is_generic)
        .collect();
    // A named feature keeps its own spread: standardising would let rare ones go unpenalised.
    let total = candidates.len() as f64;
    let spread = |(name, &count): (&&String, &usize)| {
        let share = count as f64 / total;
        let factor = if name.starts_with("aspect=") {
            ASPECT_SPREAD
        } else {
            1.0
        };
        factor * (share * (1.0 - share)).sqrt()
    };
    let spreads = [LEANING_SPREAD].into_iter().chain([SIGN_SPREAD; SIGNS]);
    let spreads: Vec<_> = spreads.chain(names.iter().map(spread)).collect();
    let (weights, bias) = Regression::new(&rows, &labels, &spreads).fit(penalty / total);

    let mut weights = weights.into_iter().map(|weight| round(weight, 100.0));
    let matters = |(_, weight): &(String, f32)| *weight != 0.0;
    let leanings = counts
        .0
        .into_iter()
        .map(|(word, counts)| (word, leaning(counts, prior)));
    Classifier {
        version: VERSION,
        bias: round(bias, 100.0),
        measures: weights.by_ref().take(1 + SIGNS).collect(),
        usual_signs,
        weights: names
            .into_keys()
            .cloned()
            .zip(weights)
            .filter(matters)
            .collect(),
        leanings: leanings.filter(matters).collect(),
    }
}
