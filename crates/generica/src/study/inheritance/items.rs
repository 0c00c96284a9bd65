//! The generics of the study, each with a subtype that lacks its property and one that has it.

use generica_english::inflect;
use generica_tables::records::Record;
use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::arguments::clause;
use crate::exemplars::{ExemplarModels, ExemplarOptions, Exemplifier, Template};
use crate::generic::{Frame, Generic, NounPhrase, Number, Polarity};
use crate::judge::normalize::matching_key;
use crate::models::{Precision, Role};
use crate::outcome::Refusal;
use crate::quantify::GENERIC;
use crate::study::lab::{Answer, Lab};
use crate::study::store::digest;
use crate::study::{Result, ratings, selection};
use crate::{Recipe, Sentence, labels};

const BY_PEOPLE: &str = "people";
const BY_GENERICA: &str = "Generica's models";
const BY_AUTHOR: &str = "the input's author";
const LONGEST_NAME: usize = 6;

pub(super) struct Item {
    /// The first of its rows.
    pub row: usize,
    pub cluster: String,
    pub frame: Frame,
    pub exception: Option<NounPhrase>,
    pub instance: Option<NounPhrase>,
    pub labelled_by: String,
}

/// What the rows of one generic say about its subtypes.
#[derive(Default)]
struct Subtypes {
    /// Each with whether it has the property; the best first.
    named: Vec<(String, bool)>,
    /// Each with the number of people who said that it has.
    voted: Vec<(String, u32)>,
    /// `None` if the rows have no place for subtypes.
    labelled_by: Option<String>,
}

/// Whether a subtype under this template has the property. The other templates change the property.
fn holds_under(template: &str) -> Option<bool> {
    match &*template.to_lowercase() {
        "t4" => Some(false),
        "t5" => Some(true),
        _ => None,
    }
}

impl Subtypes {
    fn read(record: &Record, frame: &Frame) -> Answer<Self> {
        let mut subtypes = Self::default();
        let member = record.get("member").or(record.get("kind"));
        let labeller = if let (Some(name), true) = (member, record.has_column("votes")) {
            let votes = record
                .get("votes")
                .and_then(|votes| ratings::whole_number(&votes));
            let votes = votes.ok_or_else(|| Refusal::error("its votes are no whole number"))?;
            subtypes.voted.push((name.into(), votes as u32));
            Some(BY_PEOPLE)
        } else if record.has_column("template") && record.has_column("subtype") {
            let label = record.get("label").or(record.get("human_label"));
            let is_upheld = label
                .as_ref()
                .is_none_or(|it| labels::is_yes(it) == Some(true));
            let holds = record.get("template").and_then(|it| holds_under(&it));
            let name = record.get("subtype").filter(|_| is_upheld);
            subtypes.named.extend(name.map(String::from).zip(holds));
            Some(label.map_or(BY_GENERICA, |_| BY_PEOPLE))
        } else if let Some(lists) = exemplar_lists(record) {
            let named = |exemplar: &Value| {
                let holds = holds_under(exemplar["template"].as_str()?)?;
                Some((exemplar["subtype"].as_str()?.to_owned(), holds))
            };
            subtypes.named.extend(lists.iter().filter_map(named));
            Some(BY_GENERICA)
        } else {
            let columns = [
                (&["exception", "exceptions"], Polarity::Opposite),
                (&["instantiation", "instantiations"], Polarity::Same),
            ];
            let mut labeller = None;
            for (names, polarity) in columns {
                let Some(column) = selection::column(record, names) else {
                    continue;
                };
                labeller = Some(BY_AUTHOR);
                if let Some(cell) = record.get(column) {
                    let name = name_in(&cell, frame, polarity)?;
                    subtypes.named.push((name, polarity == Polarity::Same));
                }
            }
            labeller
        };
        let stated = record.get("labelled_by").map(String::from);
        subtypes.labelled_by = labeller.map(|usual| stated.unwrap_or(usual.into()));
        Ok(subtypes)
    }

    /// Names an exception that nobody voted for and an instance that `everybody` did, each at random.
    fn count_votes(&mut self, everybody: u32, seed: u64) -> Answer<()> {
        let having = self.voted.iter().filter(|(_, votes)| 2 * votes > everybody);
        if !self.voted.is_empty() && 2 * having.count() <= self.voted.len() {
            return Err(Refusal::skipped("most of its members lack the property"));
        }
        let is_split = self.voted.iter().any(|(_, votes)| 2 * votes <= everybody);
        if is_split && self.voted.iter().all(|(_, votes)| *votes > 0) {
            return Err(Refusal::skipped(
                "people disagree on whether it has an exception",
            ));
        }
        self.voted
            .sort_by_cached_key(|(name, _)| digest(&(seed, name)));
        let clear = self
            .voted
            .drain(..)
            .filter(|(_, votes)| [0, everybody].contains(votes));
        self.named
            .extend(clear.map(|(name, votes)| (name, votes > 0)));
        Ok(())
    }

    fn first(&self, holds: bool) -> Option<NounPhrase> {
        let (name, _) = self.named.iter().find(|(_, own)| *own == holds)?;
        Some(NounPhrase::kind_of(&inflect::decapitalise(name)))
    }
}

/// The exemplars of a row that `generica exemplars` wrote as JSON.
fn exemplar_lists(record: &Record) -> Option<Vec<Value>> {
    let list = |name| record.columns().get(name)?.as_array().cloned();
    Some([list("exceptions")?, list("instantiations")?].concat())
        .filter(|all| all.iter().all(Value::is_object))
}

/// The subtype in "penguins", "penguins; emus" or "Penguins cannot fly."
fn name_in(cell: &str, frame: &Frame, polarity: Polarity) -> Answer<String> {
    let listed = serde_json::from_str::<Vec<String>>(cell).ok();
    let first = listed
        .as_ref()
        .and_then(|list| list.first())
        .map_or(cell, |it| it);
    let first = first
        .split([';', '|', ','])
        .next()
        .unwrap_or_default()
        .trim();
    let first = first.trim_end_matches('.');
    let subject = [Number::Plural, Number::Singular]
        .into_iter()
        .find_map(|number| first.strip_suffix(&format!(" {}", frame.predicate(number, polarity))));
    let name = subject.unwrap_or(first);
    let property = format!(" {}", frame.property(Number::Plural, polarity));
    let is_sentence = name.ends_with(&property) || (subject.is_none() && cell.ends_with('.'));
    if is_sentence || name.split(' ').count() > LONGEST_NAME || !name.contains(char::is_alphabetic)
    {
        return Err(Refusal::error(format!(
            "{cell:?} should be the name of a subtype, such as \"penguins\""
        )));
    }
    Ok(name.into())
}

/// The frame of a generic that can be said of any subject in the same words.
fn frame_of(text: &str) -> Answer<Frame> {
    let generic = Generic::parse(text).map_err(Refusal::skipped)?;
    if generic.quantifier() != GENERIC {
        return Err(Refusal::skipped(
            "it has a quantifier, so it is no bare generic",
        ));
    }
    let frame = generic.frame().map_err(Refusal::skipped)?;
    let plain = inflect::capitalise(&clause(&frame, frame.kind(), Polarity::Same)) + ".";
    if frame.sentence(frame.kind(), Polarity::Same, None) != plain {
        return Err(Refusal::skipped("it does not open with its subject"));
    }
    Ok(frame)
}

struct Gathered {
    text: String,
    frame: Frame,
    rows: Vec<usize>,
    subtypes: Subtypes,
}

/// The input's rows, by generic.
fn by_generic(lab: &mut Lab<'_>) -> Result<Vec<Gathered>> {
    let mut frames = std::collections::HashMap::new();
    let rows = lab.usable(|record| {
        let text = ratings::generic(record)?;
        if record
            .get("status")
            .is_some_and(|status| ["skipped", "error"].contains(&&*status))
        {
            return Err(Refusal::skipped(
                "the command that wrote it had no answer for it",
            ));
        }
        let frame = frames
            .entry(text.clone())
            .or_insert_with(|| frame_of(&text));
        Ok((
            Subtypes::read(record, frame.as_ref().map_err(Clone::clone)?)?,
            text,
        ))
    })?;
    let mut generics = IndexMap::new();
    for (row, (subtypes, text)) in rows {
        let Ok(frame) = &frames[&text] else { continue };
        let gathered = generics
            .entry(matching_key(&text))
            .or_insert_with(|| Gathered {
                text,
                frame: frame.clone(),
                rows: Vec::new(),
                subtypes: Subtypes::default(),
            });
        gathered.rows.push(row);
        let all = &mut gathered.subtypes;
        all.named.extend(subtypes.named);
        all.voted.extend(subtypes.voted);
        // One label that no person gave makes it a model's item.
        if all.labelled_by.as_deref() != Some(BY_GENERICA) {
            all.labelled_by = subtypes.labelled_by.or(all.labelled_by.take());
        }
    }
    Ok(generics.into_values().collect())
}

/// The sample of the input's generics. Those that came without subtypes get their exemplars.
pub(super) fn gather(lab: &mut Lab<'_>) -> Result<Vec<Item>> {
    let clusters = lab.clusters(&[])?;
    let is_clustered = lab.options.cluster.is_some();
    if !is_clustered {
        lab.run.cluster = "generic".into();
    }
    let mut generics = by_generic(lab)?;
    let votes = generics.iter().flat_map(|it| &it.subtypes.voted);
    let everybody = votes.map(|(_, votes)| *votes).max().unwrap_or_default();
    let seed = lab.options.seed;
    generics.retain_mut(|each| {
        let counted = each.subtypes.count_votes(everybody, seed);
        counted
            .map_err(|refusal| each.leave_out(lab, refusal))
            .is_ok()
    });
    let most = lab.options.sample.map_or(usize::MAX, usize::from);
    let texts: Vec<_> = generics.iter().map(|each| each.text.clone()).collect();
    let drawn = selection::draw(texts.iter().map(String::as_str), most, seed);
    for other in generics.extract_if(.., |each| !drawn.contains(&*each.text)) {
        (other.rows.iter()).for_each(|&row| lab.count(row, "not in the sample"));
    }
    exemplify(lab, &mut generics)?;
    if generics.is_empty() {
        return Err(lab.nothing_usable());
    }
    let item = |each: Gathered| {
        each.rows.iter().for_each(|&row| lab.count_as_used(row));
        let row = each.rows[0];
        Item {
            row,
            cluster: match is_clustered {
                true => clusters.of(&lab.rows[row]),
                false => each.text,
            },
            frame: each.frame,
            exception: each.subtypes.first(false),
            instance: each.subtypes.first(true),
            labelled_by: each.subtypes.labelled_by.unwrap_or(BY_GENERICA.into()),
        }
    };
    Ok(generics.into_iter().map(item).collect())
}

impl Gathered {
    fn leave_out(&self, lab: &mut Lab<'_>, refusal: Refusal) {
        (self.rows.iter()).for_each(|&row| lab.count(row, &refusal.reason));
        lab.leave_out(self.rows[0], refusal, Map::new());
    }
}

/// Finds the subtypes of the generics whose rows have no place for any.
fn exemplify(lab: &mut Lab<'_>, generics: &mut Vec<Gathered>) -> Result<()> {
    let is_bare = |each: &Gathered| each.subtypes.labelled_by.is_none();
    let sentence = |each: &Gathered| Sentence {
        text: each.text.clone(),
        ..Sentence::from(&lab.rows[each.rows[0]])
    };
    let bare: Vec<_> = generics
        .iter()
        .filter(|it| is_bare(it))
        .map(sentence)
        .collect();
    if bare.is_empty() {
        return Ok(());
    }
    let small = lab.options.small;
    let score = lab.language_model(Role::Score.default_model(small), "shortlists subtypes")?;
    let rank = lab.language_model(Role::Rank.default_model(small), "finds exemplars")?;
    let models = ExemplarModels::new(score.model, rank.model);
    let options = ExemplarOptions {
        templates: vec![Template::T4, Template::T5],
        ..ExemplarOptions::default()
    };
    let mut exemplifier = Exemplifier::new(&models, &options, Recipe::Default, Precision::Int8)?;
    let mut subtypes_of = |sentence: &Sentence| -> Result<Answer<Vec<(String, bool)>>> {
        let (verdict, found) = exemplifier.explain(sentence, &mut |_| {})?;
        if verdict
            .answer
            .is_some_and(|it| it.ruling.verdict == crate::knowledge::Verdict::Fails)
        {
            return Ok(Err(Refusal::skipped(
                "Generica's models take it to be false",
            )));
        }
        Ok(found.into_result().map(|found| {
            let all = found.exceptions.into_iter().chain(found.instantiations);
            all.filter_map(|it| Some((it.subtype?, !it.template.is_exception())))
                .collect()
        }))
    };
    let method = ("subtypes", score.identity, rank.identity);
    let found = lab.ask("exemplars", &method, &bare, 1, |sentences| {
        sentences.iter().map(&mut subtypes_of).collect()
    })?;
    let mut found = found.into_iter();
    generics.retain_mut(|each| match is_bare(each).then(|| found.next()).flatten() {
        Some(Ok(named)) => {
            each.subtypes.named = named;
            true
        }
        Some(Err(refusal)) => {
            each.leave_out(lab, refusal);
            false
        }
        None => true,
    });
    Ok(())
}
