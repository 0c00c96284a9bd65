//! Fits the classifiers, for `cargo xtask`. It is no part of the stable API.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use generica_engine::TokenStates;

pub use super::classifier::Classifier;
use super::classifier::{self, measures};
use super::clause::Clause;
use super::clauses::Link;
use super::encoder::{self, States};
pub use super::encoder::{Heads, LAYER};
pub use super::features::Features;
use super::features::{self, SIGNS};
use super::sentences::{Sentence, Sentences};
use super::{Form, Markup, MineOptions, Mined, Miner};
use crate::Result;
use crate::stats::logistic::{Regression, SparseRow, fit_sparse};

/// A named feature needs this many examples, and a word this many clauses.
const RAREST_FEATURE: usize = 4;
const RAREST_WORD: usize = 3;
/// A word's leaning counts as if it were also in this many ordinary clauses.
const STEADYING_CLAUSES: f32 = 20.0;
/// How many [`measures`] there are.
const MEASURES: usize = 3 + SIGNS;
/// Each measure is multiplied by this, so that it is all but free of the penalty.
const MEASURE_SCALE: [f32; MEASURES] = [3.0, 5.0, 5.0, 20.0, 20.0, 20.0, 20.0, 20.0];
/// A named feature with less weight is dropped.
const LEAST_WEIGHT: f32 = 0.03;

/// A sentence, as the classifiers see it. Places are characters of its document.
pub struct Seen {
    /// Its text.
    pub text: String,
    /// Where it is.
    pub place: Range<usize>,
    /// What the head for people reads.
    pub states: Vec<f32>,
    /// Its finite clauses.
    pub clauses: Vec<Example>,
}

/// A clause, as the classifiers see it.
pub struct Example {
    /// Where it is.
    pub place: Range<usize>,
    /// Where its finite verb starts.
    pub verb: usize,
    /// Its row, if it is a candidate.
    pub row: Option<Mined>,
    /// Whether it is a main clause with a bare plural subject.
    pub is_main_plural: bool,
    /// What the lexical classifier reads.
    pub features: Features,
    /// What the head for clauses reads.
    pub states: Vec<f32>,
}

/// A clause that is known to be generic or not.
#[derive(Clone, Copy)]
pub struct Labelled<'a> {
    /// The number of the document that it is from.
    pub document: usize,
    /// The clause.
    pub example: &'a Example,
    /// Its label.
    pub is_generic: bool,
    /// How many times it counts.
    pub weight: f64,
}

/// The sentences of each plain text, which comes after some earlier prose. `read` gives the states of texts.
pub fn see(
    documents: &[(&str, &str)],
    read: &dyn Fn(&[&str]) -> Result<Vec<TokenStates>>,
) -> Result<Vec<Vec<Seen>>> {
    let miner = Miner::new(&MineOptions::default())?;
    let (mut numbers, mut passages) = (Vec::new(), Vec::new());
    for (number, (before, text)) in documents.iter().enumerate() {
        for mut passage in miner.passages("", text, Markup::Text) {
            passage.before.insert_str(0, before);
            numbers.push(number);
            passages.push(passage);
        }
    }
    let passages: Vec<_> = passages.iter().map(Sentences::of).collect();
    let numbered = (numbers.into_iter().zip(&passages))
        .flat_map(|(number, sentences)| sentences.iter().map(move |it| (number, it)));
    let (numbers, sentences): (Vec<_>, Vec<_>) = numbered.unzip();
    let states = States::of_all(&sentences, read)?;
    let mut seen: Vec<_> = documents.iter().map(|_| Vec::new()).collect();
    for ((number, sentence), states) in numbers.into_iter().zip(&sentences).zip(states) {
        seen[number].extend(states.map(|states| Seen::new(sentence, &states, &miner.options)));
    }
    Ok(seen)
}

impl Seen {
    fn new(sentence: &Sentence, states: &States, options: &MineOptions) -> Self {
        let example = |clause: Clause| Example {
            place: sentence.source(&clause.bytes.clause),
            verb: sentence.source(&clause.bytes.verb).start,
            is_main_plural: clause.link == Link::Main && clause.form == Some(Form::Plural),
            features: features::of(&clause, sentence.before(clause.bytes.clause.start)),
            states: states.of_clause(&clause.bytes),
            row: (clause.form).and_then(|_| Mined::of_clause(sentence, clause, 0.0, options)),
        };
        Self {
            text: sentence.text().to_owned(),
            place: sentence.source(&(0..sentence.range.len())),
            states: states.of_sentence(),
            clauses: Clause::all_in(sentence.text())
                .into_iter()
                .map(example)
                .collect(),
        }
    }
}

/// In how many other and generic clauses each word occurs.
#[derive(Default)]
struct Counts<'a>(HashMap<&'a str, [usize; 2]>);

impl<'a> Counts<'a> {
    fn add(&mut self, clause: &Labelled<'a>) {
        for word in &clause.example.features.words {
            self.0.entry(word).or_default()[usize::from(clause.is_generic)] += 1;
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

/// Fits the lexical classifier, under an L2 `penalty` on the summed loss.
pub fn fit_lexical(clauses: &[Labelled], penalty: f64) -> Classifier {
    let (mut counts, mut by_document) = (Counts::default(), HashMap::<_, Counts>::new());
    for clause in clauses {
        counts.add(clause);
        by_document.entry(clause.document).or_default().add(clause);
    }
    let prior = clauses.iter().filter(|it| it.is_generic).count() as f32 / clauses.len() as f32;

    let features = clauses.iter().map(|clause| &clause.example.features);
    let earlier_words: f32 = features.clone().map(|it| it.earlier_words).sum();
    let usual_signs: [f32; SIGNS] = std::array::from_fn(|sign| {
        let count: f32 = features.clone().map(|it| it.signs[sign]).sum();
        round(count / earlier_words, 1e4)
    });
    let mut names = BTreeMap::<&String, usize>::new();
    for name in features.flat_map(|features| &features.names) {
        *names.entry(name).or_default() += 1;
    }
    names.retain(|_, count| *count >= RAREST_FEATURE);
    let columns: HashMap<_, _> = names.keys().copied().zip(MEASURES..).collect();

    let row = |clause: &Labelled| {
        // A clause's own document is left out of its leanings, as an unseen one's would be.
        let own = &by_document[&clause.document];
        let unseen = |word: &str| {
            let (all, own) = (counts.get(word), own.get(word));
            leaning([all[0] - own[0], all[1] - own[1]], prior)
        };
        let features = &clause.example.features;
        let measured = measures(features, &usual_signs, unseen).into_iter();
        let measured = measured
            .zip(MEASURE_SCALE)
            .map(|(value, scale)| value * scale);
        let named = features.names.iter().filter_map(|name| columns.get(name));
        SparseRow {
            features: measured
                .enumerate()
                .chain(named.map(|&at| (at, 1.0)))
                .collect(),
            label: clause.is_generic,
            weight: clause.weight,
        }
    };
    let rows: Vec<_> = clauses.iter().map(row).collect();
    let weights = fit_sparse(&rows, MEASURES + names.len(), penalty);

    let scaled = weights.iter().zip(MEASURE_SCALE);
    let named =
        (columns.into_iter()).map(|(name, at)| (name.clone(), round(weights[at] as f32, 100.0)));
    let leanings =
        (counts.0.iter()).map(|(word, &counts)| (word.to_string(), leaning(counts, prior)));
    Classifier {
        version: classifier::VERSION,
        measures: scaled
            .map(|(&weight, scale)| round(weight as f32 * scale, 100.0))
            .collect(),
        usual_signs,
        weights: named
            .filter(|(_, weight)| weight.abs() >= LEAST_WEIGHT)
            .collect(),
        leanings: leanings.filter(|(_, leaning)| *leaning != 0.0).collect(),
    }
}

/// The weights and then the bias of a head on `rows` of states, under an L2 `penalty` on the mean loss.
pub fn fit_head(rows: &[(&[f32], bool)], penalty: f64) -> Vec<f32> {
    let (states, labels): (Vec<_>, Vec<_>) = rows.iter().map(|row| (row.0.to_vec(), row.1)).unzip();
    let spreads = vec![1.0; states[0].len()];
    let (weights, bias) = Regression::new(&states, &labels, &spreads).fit(penalty);
    weights
        .into_iter()
        .chain([bias])
        .map(|it| round(it, 1e5))
        .collect()
}

impl Heads {
    /// Of two results of [`fit_head`].
    pub fn new(clause: Vec<f32>, people: Vec<f32>) -> Self {
        Self {
            version: encoder::VERSION,
            clause,
            people,
        }
    }
}
