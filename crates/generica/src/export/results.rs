//! Reads results back, whether each generic has one row or, in a flat table, one for each exemplar.

use generica_english::wordnet::Synset;
use generica_tables::records::{Reader, Record, Reshape};

use super::ExportError;
use super::cells::{self, Read, fault, needed};
use super::labels::Label;
use crate::Status;
use crate::exemplars::Template;
use crate::prevalence::{Grounds, Verdict};

const WANTED: &str = "give the results of `generica prevalence`, `explain` or `exemplars`";
/// The lists of exemplars, with the `kind` of their rows in a flat table, in the order of those rows.
const LISTS: [(&str, &str); 2] = [
    ("exceptions", "exception"),
    ("instantiations", "instantiation"),
];

pub(super) enum Entry {
    Answer(Box<Answer>),
    /// Where it is, and why it has no answer.
    Unanswered(String),
}

/// All that the results say of one generic.
pub(super) struct Answer {
    /// Its first row.
    pub record: Record,
    pub verdict: Option<Verdict>,
    pub grounds: Option<Grounds>,
    pub confidence: Option<f64>,
    pub prevalence: Option<f64>,
    pub synset: Option<Synset>,
    /// The sense that its subtypes were looked for under, be it unsure.
    pub sense: Option<Synset>,
    /// Its own, if the results have been through `labels`.
    pub label: Option<Label>,
    pub exemplars: Vec<Exemplar>,
    pub members: Vec<Member>,
}

pub(super) struct Exemplar {
    pub row: u64,
    pub text: String,
    pub template: Template,
    pub subtype: Option<String>,
    pub synset: Option<Synset>,
    pub confidence: f64,
    pub label: Option<Label>,
}

pub(super) struct Member {
    pub name: String,
    pub synset: Option<Synset>,
    pub is_surely_member: bool,
    pub verdict: Verdict,
    pub confidence: Option<f64>,
    pub prevalence: Option<f64>,
}

pub(super) struct Answers {
    reader: Reader,
    /// The row that was read to see whether it goes on with the one before.
    ahead: Option<Record>,
}

impl Answers {
    pub fn new(reader: Reader) -> Self {
        Self {
            reader,
            ahead: None,
        }
    }

    pub fn next(&mut self, warn: &mut dyn FnMut(&str)) -> Read<Option<Entry>> {
        let first = match self.ahead.take() {
            Some(record) => Some(record),
            None => self.row(warn)?,
        };
        let Some(first) = first else {
            return Ok(None);
        };
        let mut answer = Answer::of(&first)?;
        let mut last = first.clone();
        while place_in_lists(&last).is_some() {
            self.ahead = self.row(warn)?;
            let Some(next) = self.ahead.take_if(|next| goes_on(&last, next)) else {
                break;
            };
            answer.exemplars.extend(Exemplar::of_flat_row(&next)?);
            last = next;
        }
        if answer.verdict.is_none() && answer.exemplars.is_empty() {
            let cause = first.get("reason").unwrap_or("it has neither".into());
            return Ok(Some(Entry::Unanswered(format!(
                "{}: {cause}",
                first.place()
            ))));
        }
        match first.problem() {
            Some(problem) => Err(ExportError::BadData(problem)),
            None => Ok(Some(Entry::Answer(answer.into()))),
        }
    }

    fn row(&mut self, warn: &mut dyn FnMut(&str)) -> Read<Option<Record>> {
        let record = self.reader.next().transpose()?;
        self.reader.take_warnings().iter().for_each(|it| warn(it));
        record.as_ref().map_or(Ok(()), check)?;
        Ok(record)
    }
}

fn check(record: &Record) -> Read<()> {
    if let Some(damage) = record.damage() {
        return Err(ExportError::BadData(damage));
    }
    let Some(status) = cells::word::<Status>(record, "status")? else {
        return Err(fault(
            record,
            format!("it has no \"status\", so it is no result; {WANTED}"),
        ));
    };
    let has = |column| record.has_column(column);
    let has_exemplars = has("exceptions") || has("instantiations") || has("template");
    let lacking = match () {
        // A row that `prevalence` skipped may be ok for the command that followed.
        () if status != Status::Ok || record.get("input_reason").is_some() => return Ok(()),
        () if !has("verdict") && (!has_exemplars || has("summary")) => "verdict",
        () if has("template") && has("logical_form") && !has("exemplar") => "exemplar",
        () if has("logical_form") && !has_exemplars && has("exemplar") => "template",
        () => return Ok(()),
    };
    Err(fault(
        record,
        format!("it has no {lacking:?}; {WANTED}, with all their fields"),
    ))
}

/// Which list a flat row's exemplar is of, and its rank there.
fn place_in_lists(record: &Record) -> Option<(usize, u64)> {
    let kind = record.get("kind")?;
    let list = LISTS
        .iter()
        .position(|it| it.1.eq_ignore_ascii_case(&kind))?;
    let rank = record.get("rank")?.replace(',', ".").parse::<f64>().ok()?;
    Some((list, rank as u64))
}

fn goes_on(last: &Record, next: &Record) -> bool {
    let agree = |column| last.get(column) == next.get(column);
    place_in_lists(next) > place_in_lists(last)
        && last.text() == next.text()
        && ["id", "sense", "summary"].into_iter().all(agree)
}

impl Answer {
    fn of(record: &Record) -> Read<Self> {
        let mut exemplars = Vec::from_iter(Exemplar::of_flat_row(record)?);
        for (list, _) in LISTS {
            for item in cells::items(record, list)? {
                exemplars.push(Exemplar::of(&item, "text", None)?);
            }
        }
        let members = cells::items(record, "members")?;
        let members = members
            .iter()
            .filter_map(|item| Member::of(item).transpose());
        Ok(Self {
            verdict: cells::word(record, "verdict")?,
            grounds: cells::word(record, "grounds")?,
            confidence: cells::share(record, "verdict_confidence")?,
            prevalence: cells::share(record, "prevalence")?,
            synset: cells::synset(record, "concept_synset")?,
            sense: record.get("sense").and_then(|id| Synset::from_id(&id)),
            label: Label::of(record)?.filter(|_| record.get("exemplar").is_none()),
            members: members.collect::<Read<_>>()?,
            exemplars,
            record: record.clone(),
        })
    }
}

impl Exemplar {
    fn of_flat_row(record: &Record) -> Read<Option<Self>> {
        let is_exemplar = record.has_column("template") && record.get("exemplar").is_some();
        let read = || Self::of(record, "exemplar", Label::of(record)?);
        is_exemplar.then(read).transpose()
    }

    fn of(item: &Record, text_column: &str, label: Option<Label>) -> Read<Self> {
        const WHAT: &str = "an exemplar";
        let template: Template = needed(item, WHAT, "template", cells::word(item, "template")?)?;
        if template.has_subtype() && !item.has_column("subtype") {
            return needed(item, WHAT, "subtype", None);
        }
        Ok(Self {
            row: item.row(),
            text: needed(item, WHAT, text_column, cells::text(item, text_column))?,
            template,
            confidence: needed(item, WHAT, "confidence", cells::share(item, "confidence")?)?,
            subtype: cells::text(item, "subtype"),
            synset: cells::synset(item, "synset")?,
            label,
        })
    }
}

impl Member {
    /// `None` for one that was refused, or is no member.
    fn of(item: &Record) -> Read<Option<Self>> {
        let name = needed(item, "a member", "name", cells::text(item, "name"))?;
        let is_member = item.get("is_member");
        let verdict = cells::word(item, "verdict")?;
        let Some(verdict) = verdict.filter(|_| is_member.as_deref() != Some("false")) else {
            return Ok(None);
        };
        Ok(Some(Self {
            name,
            synset: cells::synset(item, "synset")?,
            is_surely_member: is_member.as_deref() == Some("true"),
            verdict,
            confidence: cells::share(item, "confidence")?,
            prevalence: cells::share(item, "prevalence")?,
        }))
    }
}
