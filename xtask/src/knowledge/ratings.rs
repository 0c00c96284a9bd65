//! The public ratings, split into what a probe learns from and what measures it.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result};
use generica::records::{ReadOptions, Reader, Record};
use generica::train::Norms;
use generica::train::{Lesson, Lessons, ProbeData};
use generica_english::inflect;
use sha2::{Digest, Sha256};

pub const EVAL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../eval");
const HELD_OUT_CATEGORIES: [&str; 3] = ["reptiles", "clothes", "vegetables"];
pub const DEVELOPMENT_CATEGORIES: [&str; 3] = ["birds", "kitchen utensils", "weapons"];
/// These two sets repeat their kinds and predicates, so samples of them teach nearly as much.
const ANIMALS_SAMPLE: usize = 1100;
const LEUVEN_SAMPLE: usize = 4200;
pub const HELD_OUT_SAMPLE: usize = 1200;
const LEUVEN_RATERS: f64 = 4.0;

/// The rows of one set, in the order of their sentences' hashes, so that any start is a random sample.
pub struct Split {
    pub training: Vec<Record>,
    pub held_out: Vec<Record>,
}

/// Neither includes a sentence of Tessler's sets, or of the verdicts and exemplars in `eval/`.
#[derive(Clone, Copy, PartialEq)]
pub enum Learned {
    All,
    /// Without any kind or predicate that a measurement uses.
    AllButHeldOut,
    /// Nor with those of Leuven's categories for development.
    AllButDevelopment,
}

pub struct Ratings {
    pub mcrae: Split,
    pub rare: Split,
    pub leuven: Split,
    animals: Vec<Record>,
    pub priors: Vec<Record>,
    pub items: Vec<Record>,
    mcrae_norms: Norms,
}

pub fn open(path: &Path) -> Result<Reader> {
    Ok(Reader::open(path, &ReadOptions::default())?)
}

pub fn read(path: &Path) -> Result<Vec<Record>> {
    let mut records: Vec<_> = open(path)?.collect::<Result<_, _>>()?;
    records.sort_by_cached_key(|record| Sha256::digest(record.text().trim_end_matches('.')));
    Ok(records)
}

pub fn cell(record: &Record, column: &str) -> String {
    record.get(column).unwrap_or_default().into_owned()
}

/// People's share; for Leuven, the share of its raters who said yes.
pub fn share(record: &Record) -> Result<f64> {
    let number = |column| cell(record, column).parse::<f64>().ok();
    (number("human_prevalence").or(number("mean_prevalence")))
        .or(number("votes").map(|votes| votes / LEUVEN_RATERS))
        .with_context(|| format!("{:?} has no share", record.text()))
}

fn last_noun(phrase: &str) -> String {
    let last = phrase.trim_end_matches('.').rsplit(' ').next();
    inflect::singular(&last.unwrap_or_default().to_lowercase())
}

/// Sentences with the same kind and last word count as the same, whatever their negation.
fn gist(lesson: &Lesson) -> (String, String) {
    (lesson.kind.clone(), last_noun(lesson.text()))
}

impl Ratings {
    pub fn read(data: &Path) -> Result<Self> {
        let path = |name: &str| data.join("prevalence").join(name);
        let split = |name, column, is_held_out: fn(&str) -> bool| -> Result<Split> {
            let (held_out, training) = (read(&path(name))?.into_iter())
                .partition(|record| is_held_out(&cell(record, column)));
            Ok(Split { training, held_out })
        };
        Ok(Self {
            mcrae: split("mcrae.csv", "kind", |kind| Sha256::digest(kind)[0] % 5 == 0)?,
            rare: split("rare-properties.csv", "predicate", |it| {
                Sha256::digest(it)[0] % 2 == 0
            })?,
            leuven: split("leuven.csv", "category", |it| {
                HELD_OUT_CATEGORIES.contains(&it)
            })?,
            animals: read(&path("animals.csv"))?,
            priors: read(&path("tessler-priors.csv"))?,
            items: read(&path("tessler-items.tsv"))?,
            mcrae_norms: Norms::read(open(&path("mcrae.csv"))?, &mut |_| {})?,
        })
    }

    /// The built-in lessons and the ratings.
    pub fn training_data(&self, learned: Learned) -> Result<ProbeData> {
        let is_all = learned == Learned::All;
        let eval = |name: &str| Path::new(EVAL).join(name);
        let mut categories = HELD_OUT_CATEGORIES.to_vec();
        if learned == Learned::AllButDevelopment {
            categories.extend(DEVELOPMENT_CATEGORIES);
        }
        let leuven = self.leuven.training.iter().chain(&self.leuven.held_out);
        let leuven = leuven.filter(|it| categories.contains(&&*cell(it, "category")));
        let rated_kinds = self.mcrae.held_out.iter().chain(leuven);
        let kinds: HashSet<_> = (rated_kinds.map(|record| last_noun(&cell(record, "kind"))))
            .chain(categories.iter().map(|it| last_noun(it)))
            .collect();
        let predicates: HashSet<_> = self
            .rare
            .held_out
            .iter()
            .map(|it| cell(it, "predicate"))
            .collect();
        let mut sentences: Vec<_> = self
            .priors
            .iter()
            .chain(&self.items)
            .map(|it| it.text().to_owned())
            .collect();
        for (name, column) in [
            ("verdict-dev.csv", "text"),
            ("verdict-test.csv", "text"),
            ("exceptions-test.csv", "text"),
            ("judge-test.csv", "exemplar"),
        ] {
            sentences.extend(read(&eval(name))?.iter().map(|record| cell(record, column)));
        }
        let lesson_of = |text: &str| Lesson::of(&text.into(), 0.0);
        let gists: HashSet<_> = sentences
            .iter()
            .filter_map(|it| Some(gist(&lesson_of(it)?)))
            .collect();
        let is_held_out = |lesson: &Lesson| {
            kinds.contains(&lesson.kind) || predicates.iter().any(|it| lesson.text().ends_with(it))
        };
        let is_free =
            |lesson: &Lesson| !gists.contains(&gist(lesson)) && (is_all || !is_held_out(lesson));

        let mut lessons = Lessons::built_in();
        for (records, is_percentage) in [
            (&self.animals[..ANIMALS_SAMPLE], false),
            (&self.leuven.training[..LEUVEN_SAMPLE], false),
            (&self.leuven.held_out[..HELD_OUT_SAMPLE], false),
            (&self.rare.training[..], true),
            (&self.rare.held_out[..], true),
        ] {
            for record in records {
                if let Some(mut lesson) = Lesson::of(&record.into(), share(record)?) {
                    lesson.is_percentage = is_percentage;
                    lessons.statements.push(lesson);
                }
            }
        }
        lessons.statements.retain(is_free);
        lessons.subtypes.retain(is_free);
        let mut norms = self.mcrae_norms.clone();
        let held_out: HashSet<_> = self.mcrae.held_out.iter().map(Record::text).collect();
        norms.rows.retain(|norm| {
            (is_all || !held_out.contains(&*norm.sentence.text))
                && lesson_of(&norm.sentence.text).is_some_and(|it| is_free(&it))
        });
        Ok(ProbeData::with_lessons(lessons, Some(&norms))?)
    }
}
