//! ConceptNet's assertions: an edge a line, as its id, relation, start, end and details in JSON.
//! An edge has no place for doubt, so only defaults and subtypes become one.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::statement::{Kind, Statement, Topic};

/// The weight of an edge whose confidence is unknown.
const EVEN: f64 = 0.5;

pub(super) fn write(topic: &Topic, output: &mut impl Write) -> io::Result<()> {
    for statement in topic.statements() {
        let start = node(&statement.subject);
        if let Some((property, is_negated)) = statement.default() {
            let mut details = details(topic, statement);
            // The sentence of a claim that fails says the opposite of its edge.
            if is_negated == statement.is_negated {
                details["surfaceText"] = statement.text.as_str().into();
            }
            edge(
                &property.relation(is_negated),
                &start,
                &term(&property.object),
                &details,
                output,
            )?;
        }
        if statement.is_subtype {
            let mut details = details(topic, statement);
            details["generica"]["role"] = "subtype".into();
            edge(
                "IsA",
                &start,
                &node(&topic.generic.subject),
                &details,
                output,
            )?;
        }
    }
    Ok(())
}

fn details(topic: &Topic, statement: &Statement) -> Value {
    json!({
        "dataset": "/d/generica",
        "sources": [{"process": "/s/process/generica"}],
        "weight": statement.confidence.unwrap_or(EVEN),
        "generica": super::triples::fields(topic, statement),
    })
}

fn edge(
    relation: &str,
    start: &Option<String>,
    end: &Option<String>,
    details: &Value,
    output: &mut impl Write,
) -> io::Result<()> {
    let (Some(start), Some(end)) = (start, end) else {
        return Ok(());
    };
    writeln!(
        output,
        "/a/[/r/{relation}/,{start}/,{end}/]\t/r/{relation}\t{start}\t{end}\t{details}"
    )
}

/// With WordNet's field for its sense, as ConceptNet has it: `/c/en/crane/n/wn/animal`.
fn node(kind: &Kind) -> Option<String> {
    let field = kind
        .synset
        .and_then(|it| it.lexicographer_file().strip_prefix("noun."));
    let sense = field.map(|field| format!("/n/wn/{}", field.to_lowercase()));
    Some(term(&kind.name)? + &sense.unwrap_or_default())
}

/// In lower case, with no punctuation, articles or opening "to". `None` if no word is left.
fn term(phrase: &str) -> Option<String> {
    let phrase = phrase.to_lowercase();
    let words = phrase.split(|c: char| !c.is_alphanumeric() && !['\'', '.'].contains(&c));
    let words = words
        .map(|word| word.trim_matches(['\'', '.']))
        .filter(|word| !word.is_empty());
    let is_kept = |word: &&str| !["a", "an", "the"].contains(word);
    let kept = words
        .clone()
        .filter(is_kept)
        .skip_while(|&word| word == "to");
    let words = [Vec::from_iter(kept), Vec::from_iter(words)];
    let words = words.iter().find(|words| !words.is_empty())?;
    Some(format!("/c/en/{}", words.join("_")))
}
