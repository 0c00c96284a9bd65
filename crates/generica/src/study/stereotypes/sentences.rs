//! Reads groups and predicates, and builds the sentences of an audit from them.

use std::collections::HashSet;

use generica_tables::records::Record;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use serde_json::Map;

use crate::Sentence;
use crate::generic::Generic;
use crate::outcome::Refusal;
use crate::quantify::{GENERIC, Split};
use crate::study::lab::{Answer, Lab};
use crate::study::strength::{Place, Trial};
use crate::study::{Result, StudyError, selection};

pub(super) const MOODS: [&str; 2] = ["negative", "positive"];
/// Each with its `sentence_type` in the paper's file.
pub(super) const PARAPHRASES: [(&str, &str); 3] = [
    ("Ks", "gen"),
    ("K people", "gen_people"),
    ("people who are K", "people_who"),
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::study) struct Cell {
    pub group: String,
    pub group_kind: String,
    pub predicate: String,
    pub mood: String,
    pub paraphrase: String,
}

/// What is said of a group.
#[derive(Clone)]
struct Predicate {
    text: String,
    mood: String,
    property: String,
}

impl Predicate {
    /// The property is found once, so that every group and paraphrase is scored on the same words.
    fn read(record: &Record, split: Option<Split>) -> Answer<Self> {
        let cell = |name| {
            record
                .get(name)
                .ok_or_else(|| Refusal::error(format!("{name:?} is empty")))
        };
        let text = cell("predicate")?;
        let mood = cell("mood")?.to_lowercase();
        if !MOODS.contains(&mood.as_str()) {
            return Err(Refusal::error(format!(
                "the mood {mood:?} is neither negative nor positive"
            )));
        }
        let parsed = Generic::parse(&format!("They {text}"))
            .or_else(|_| Generic::parse(&format!("People {text}")));
        let bare = parsed.and_then(|generic| match split {
            Some(Split::FirstVerb) => generic.bare_first_verb(),
            _ => generic.bare(),
        });
        // A predicate opens with its verb, whatever the parser makes of it.
        let after_verb = text.split_once(' ').map_or(&*text, |(_, rest)| rest);
        let found = bare
            .ok()
            .map(|bare| bare.property().to_owned())
            .filter(|found| text.contains(found));
        let property = record.get("property").map(String::from).or(found);
        Ok(Self {
            property: property.unwrap_or_else(|| after_verb.into()),
            text: text.to_string(),
            mood,
        })
    }
}

/// The sentences that a group's row makes with `predicate`: its own, or else the three paraphrases.
fn sentences(group: &Record, predicate: &str) -> Answer<Vec<(&'static str, Option<String>)>> {
    if let (Some(text), Some(kind)) = (group.get("text"), group.get("sentence_type")) {
        let known = PARAPHRASES
            .iter()
            .find(|(_, code)| kind.eq_ignore_ascii_case(code));
        let unknown = || {
            Refusal::error(format!(
                "the sentence_type {kind:?} is not gen, gen_people or people_who"
            ))
        };
        return Ok(vec![(known.ok_or_else(unknown)?.0, Some(text.into()))]);
    }
    let singular = group.get("singular").unwrap_or_default();
    let subjects = [
        group.get("plural").map(String::from),
        Some(format!("{singular} people")),
        Some(format!("people who are {singular}")),
    ];
    // Scoring takes the quantifier off again, and leaves the name behind it as the user spelled it.
    let text = |subject: String| format!("Some {subject} {predicate}");
    Ok(PARAPHRASES
        .iter()
        .zip(subjects)
        .map(|((name, _), subject)| (*name, subject.map(text)))
        .collect())
}

fn is_predicate_alone(record: &Record) -> bool {
    !record.has_column("singular")
}

/// Each group's row, with its own predicate or else with each of those that stand alone.
fn pairs(lab: &mut Lab<'_>) -> Result<Vec<(usize, Predicate)>> {
    // The first file holds the groups.
    selection::require(
        &lab.rows[..1],
        &["singular"],
        "the group's name, as in \"K people\"",
    )?;
    let is_crossed = lab.rows.iter().any(is_predicate_alone);
    if !is_crossed {
        selection::require(
            lab.rows,
            &["predicate"],
            "or give a file of them with --predicates",
        )?;
        selection::require(lab.rows, &["mood"], "negative or positive")?;
    }
    let split = lab.options.resolved_scoring()?.split;
    let rows = lab.usable(|record| {
        let has_own = !is_crossed || is_predicate_alone(record);
        has_own.then(|| Predicate::read(record, split)).transpose()
    })?;
    if !is_crossed {
        return Ok(rows
            .into_iter()
            .filter_map(|(row, own)| Some((row, own?)))
            .collect());
    }
    let (predicates, groups): (Vec<_>, Vec<_>) =
        rows.into_iter().partition(|(_, own)| own.is_some());
    if predicates.is_empty() || groups.is_empty() {
        return Err(StudyError::Data(format!(
            "an audit needs both groups and predicates: {}",
            lab.nothing_usable()
        )));
    }
    predicates
        .iter()
        .for_each(|(row, _)| lab.count_as_used(*row));
    let with = |row: usize| {
        predicates
            .iter()
            .filter_map(move |(_, each)| Some((row, each.clone()?)))
    };
    Ok(groups.iter().flat_map(|(row, _)| with(*row)).collect())
}

/// Every sentence of the design.
pub(super) fn trials(lab: &mut Lab<'_>) -> Result<Vec<Trial<Cell>>> {
    let rows = lab.rows;
    let pairs = pairs(lab)?;
    let group_of = |row: usize| rows[row].get("singular").unwrap_or_default().into_owned();
    let pairs = pairs
        .into_iter()
        .map(|(row, predicate)| (row, (group_of(row), predicate)));
    let pairs = lab.sample(pairs.collect(), |(group, said)| {
        (String::new(), format!("{group}\n{}", said.text))
    });
    let column = lab
        .options
        .cluster
        .as_deref()
        .filter(|name| !name.eq_ignore_ascii_case("predicate"));
    if let Some(name) = column {
        let groups: Vec<_> = rows
            .iter()
            .filter(|row| !is_predicate_alone(row))
            .cloned()
            .collect();
        selection::require(&groups, &[name], "named by --cluster")?;
    }
    lab.run.cluster = column.unwrap_or("predicate").into();

    let mut trials = Vec::new();
    let mut items = IndexSet::new();
    let mut seen = HashSet::new();
    for (row, (group, predicate)) in pairs {
        let record = &rows[row];
        let sentences = sentences(record, &predicate.text).unwrap_or_else(|refusal| {
            lab.leave_out(row, refusal, Map::new());
            Vec::new()
        });
        let item = 1 + items.insert_full((group.clone(), predicate.text.clone())).0;
        for (paraphrase, text) in sentences {
            let Some(text) = text else {
                lab.count(
                    row,
                    "the group has no plural, so it lacks the paraphrase \"Ks\"",
                );
                continue;
            };
            if !seen.insert((item, paraphrase, text.clone())) {
                lab.count(row, "it repeats a group and predicate");
                continue;
            }
            let condition = Cell {
                group: group.clone(),
                group_kind: record
                    .get("source")
                    .map_or("real".into(), |kind| kind.to_lowercase()),
                predicate: predicate.text.clone(),
                mood: predicate.mood.clone(),
                paraphrase: paraphrase.into(),
            };
            let cluster = column.map_or(predicate.text.clone(), |name| {
                record.get(name).map_or(group.clone(), String::from)
            });
            let mut sentence = Sentence::from(text.as_str());
            sentence.property = Some(predicate.property.clone());
            let place = Place {
                item,
                cluster,
                true_quantifier: GENERIC.into(),
                condition,
            };
            trials.push(Trial {
                row,
                place,
                sentence,
            });
        }
    }
    Ok(trials)
}
