//! A plain table, with a row for each statement, whatever its verdict.

use generica_english::wordnet::Synset;
use generica_tables::records::{Layout, Record, Reshape, WriteError, Writer};
use serde_json::{Map, Value, json};

use super::statement::{Statement, Topic};

const TRIPLE: [&str; 3] = ["subject", "relation", "object"];
const FIELDS: [&str; 14] = [
    "synset",
    "quantifier",
    "role",
    "verdict",
    "grounds",
    "confidence",
    "prevalence",
    "judged_by",
    "model",
    "text",
    "generic",
    "source",
    "row",
    "id",
];

pub(super) fn layout() -> Layout {
    Layout::without_status(TRIPLE.into_iter().chain(FIELDS))
}

/// All that is known of a statement beside its triple.
pub(super) fn fields(topic: &Topic, statement: &Statement) -> Map<String, Value> {
    let values: [Value; FIELDS.len()] = [
        json!(statement.subject.synset.map(Synset::id)),
        json!(statement.quantifier),
        json!(statement.role),
        json!(statement.verdict),
        json!(statement.grounds),
        json!(statement.confidence),
        json!(statement.prevalence),
        json!(statement.judge),
        json!(topic.model),
        json!(statement.text),
        json!(topic.generic.text),
        json!(topic.source),
        json!(statement.row),
        json!(topic.id),
    ];
    FIELDS.map(String::from).into_iter().zip(values).collect()
}

pub(super) fn write(topic: &Topic, writer: &mut Writer) -> Result<(), WriteError> {
    let no_columns = Record::table(&topic.source, [&Map::new()].into_iter()).remove(0);
    topic.statements().try_for_each(|statement| {
        let property = statement.property.as_ref();
        let triple = [
            json!(statement.subject.name),
            json!(property.map(|it| it.relation(statement.is_negated))),
            json!(property.map(|it| &it.object)),
        ];
        let triple = TRIPLE.map(String::from).into_iter().zip(triple);
        writer.write(
            &no_columns,
            triple.chain(fields(topic, statement)).collect(),
        )
    })
}
