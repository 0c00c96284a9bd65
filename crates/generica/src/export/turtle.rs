//! Turtle. Kinds are SKOS concepts and never classes, so no reasoner can take a default for a law.

use std::collections::HashSet;
use std::io::{self, Write};

use generica_english::wordnet::Synset;
use oxrdf::vocab::{rdf, rdfs, xsd};
use oxrdf::{Literal, NamedNode, Term, TripleRef};
use oxttl::TurtleSerializer;
use oxttl::turtle::WriterTurtleSerializer;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::property::Property;
use super::statement::{Kind, Role, Statement, Topic};

const OWN: &str = "urn:generica:";
const SKOS: &str = "http://www.w3.org/2004/02/skos/core#";
const PREFIXES: [(&str, &str); 8] = [
    ("g", OWN),
    ("wn", "urn:generica:wordnet:"),
    ("kind", "urn:generica:kind:"),
    ("property", "urn:generica:property:"),
    ("statement", "urn:generica:statement:"),
    ("skos", SKOS),
    ("rdfs", "http://www.w3.org/2000/01/rdf-schema#"),
    ("xsd", "http://www.w3.org/2001/XMLSchema#"),
];
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-').remove(b'.');

pub(super) struct Turtle<W: Write> {
    serializer: WriterTurtleSerializer<W>,
    /// The senses that have been written, of which WordNet has only so many.
    described: HashSet<Synset>,
}

fn own(name: &str) -> NamedNode {
    NamedNode::new_unchecked(format!("{OWN}{name}"))
}

fn skos(name: &str) -> NamedNode {
    NamedNode::new_unchecked(format!("{SKOS}{name}"))
}

/// Any text makes a valid name.
fn named(space: &str, text: &str) -> NamedNode {
    own(&format!(
        "{space}:{}",
        utf8_percent_encode(&text.replace(' ', "_"), ESCAPED)
    ))
}

fn text(text: impl Into<String>) -> Term {
    Literal::new_simple_literal(text).into()
}

/// The word that results have for `value`, if there is one.
fn word(value: impl Serialize) -> Option<Term> {
    serde_json::json!(value).as_str().map(text)
}

fn decimal(value: f64) -> Term {
    Literal::new_typed_literal(format!("{value:.5}"), xsd::DECIMAL).into()
}

/// The same statement gets the same name in every export of its file, and whatever its row.
fn name_of(topic: &Topic, statement: &Statement) -> NamedNode {
    let identity = |it: &Statement| {
        let sense = it.subject.synset.map(Synset::id);
        serde_json::json!([it.role, it.text, sense, it.verdict, it.confidence, it.judge])
    };
    let context = (
        &topic.source,
        &topic.id,
        &topic.model,
        identity(&topic.generic),
    );
    let digest = Sha256::digest(serde_json::json!([context, identity(statement)]).to_string());
    named(
        "statement",
        &String::from_iter(digest[..10].iter().map(|byte| format!("{byte:02x}"))),
    )
}

impl<W: Write> Turtle<W> {
    pub fn new(output: W) -> Self {
        let serializer = PREFIXES
            .iter()
            .fold(TurtleSerializer::new(), |it, &(name, iri)| {
                it.with_prefix(name, iri).expect("the prefixes are valid")
            });
        Self {
            serializer: serializer.for_writer(output),
            described: HashSet::new(),
        }
    }

    pub fn write(&mut self, topic: &Topic) -> io::Result<()> {
        let generic = name_of(topic, &topic.generic);
        let kind = self.kind(&topic.generic.subject)?;
        self.statement(topic, &topic.generic, &generic, &kind)?;
        for case in &topic.cases {
            let subject = if case.subject == topic.generic.subject {
                kind.clone()
            } else {
                self.kind(&case.subject)?
            };
            if case.is_subtype && subject != kind {
                self.add(&subject, skos("broader"), kind.clone())?;
            }
            self.statement(topic, case, &generic, &subject)?;
        }
        Ok(())
    }

    pub fn finish(self) -> io::Result<W> {
        self.serializer.finish()
    }

    fn add(
        &mut self,
        subject: &NamedNode,
        predicate: impl Into<NamedNode>,
        object: impl Into<Term>,
    ) -> io::Result<()> {
        (self.serializer).serialize_triple(TripleRef::new(
            subject,
            &predicate.into(),
            &object.into(),
        ))
    }

    fn kind(&mut self, kind: &Kind) -> io::Result<NamedNode> {
        if let Some(sense) = kind.synset {
            return self.sense(sense);
        }
        let node = named("kind", &kind.name.to_lowercase());
        self.add(&node, rdf::TYPE, skos("Concept"))?;
        self.add(&node, rdfs::LABEL, text(kind.name.to_lowercase()))?;
        Ok(node)
    }

    /// With all that WordNet has above it, since a default is inherited along those links.
    fn sense(&mut self, sense: Synset) -> io::Result<NamedNode> {
        let node = named("wordnet", &sense.id());
        if self.described.insert(sense) {
            let above = sense.hypernyms().into_iter().map(|it| self.sense(it));
            let above = above.collect::<io::Result<Vec<_>>>()?;
            self.add(&node, rdf::TYPE, skos("Concept"))?;
            self.add(&node, rdfs::LABEL, text(sense.lemmas()[0]))?;
            self.add(&node, own("synset"), text(sense.id()))?;
            above
                .into_iter()
                .try_for_each(|it| self.add(&node, skos("broader"), it))?;
        }
        Ok(node)
    }

    fn statement(
        &mut self,
        topic: &Topic,
        statement: &Statement,
        generic: &NamedNode,
        subject: &NamedNode,
    ) -> io::Result<()> {
        let name = |it: &Property| named("property", &format!("{}.{}", it.relation, it.object));
        if let Some((property, is_negated)) = statement.default() {
            let link = if is_negated {
                "byDefaultNot"
            } else {
                "byDefault"
            };
            self.add(subject, own(link), name(property))?;
        }
        if let Some(property) = &statement.property {
            self.add(&name(property), own("relation"), text(property.relation))?;
            self.add(&name(property), own("object"), text(&property.object))?;
        }
        let (class, link) = match statement.role {
            Role::Generic => ("Generic", None),
            Role::Exception => ("Exception", Some("exceptionTo")),
            Role::Alternative => ("Alternative", Some("alternativeTo")),
            Role::Instantiation => ("Instantiation", Some("instantiationOf")),
            Role::Member => ("Member", Some("memberUnder")),
        };
        let node = name_of(topic, statement);
        self.add(&node, rdf::TYPE, own(class))?;
        let has_property = statement.property.is_some();
        let fields = [
            (
                link.unwrap_or_default(),
                link.map(|_| generic.clone().into()),
            ),
            ("text", Some(text(&statement.text))),
            ("about", Some(subject.clone().into())),
            ("quantifier", statement.quantifier.map(text)),
            (
                "property",
                statement.property.as_ref().map(|it| name(it).into()),
            ),
            (
                "negated",
                has_property.then(|| Literal::from(statement.is_negated).into()),
            ),
            ("verdict", word(statement.verdict)),
            ("grounds", word(statement.grounds)),
            ("confidence", statement.confidence.map(decimal)),
            ("prevalence", statement.prevalence.map(decimal)),
            ("judgedBy", word(statement.judge)),
            ("model", topic.model.as_ref().map(text)),
            ("source", Some(text(&topic.source))),
            ("row", Some(Literal::from(statement.row).into())),
            ("id", topic.id.as_ref().map(text)),
        ];
        let mut fields = fields
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)));
        fields.try_for_each(|(name, value)| self.add(&node, own(name), value))
    }
}
