//! The built-in, model-labelled rows: what no public set of ratings teaches.

use generica_english::inflect;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::Sentence;
use crate::generic::{NounPhrase, Suspicion};
use crate::knowledge::Statement;
use crate::knowledge::reader::Question;

/// The share of a subtype that has, or lacks, a property.
const SUBTYPE_SHARES: [f64; 2] = [0.95, 0.02];

/// A question with what is known of its answer.
#[derive(Clone, Debug)]
pub struct Lesson {
    /// The singular of the noun that it is about, in lower case.
    pub kind: String,
    /// Whether `share` is a percentage of individuals, and so can calibrate estimates.
    pub is_percentage: bool,
    pub(super) question: Question,
    pub(super) share: Option<f64>,
    /// For a statement, whether people accept it.
    pub(super) answer: Option<bool>,
    pub(super) is_of_kind: bool,
    pub(super) is_unknown: bool,
    pub(super) suspicion: Suspicion,
}

/// Lessons for each sort of question.
pub struct Lessons {
    /// What holds, and of how many.
    pub statements: Vec<Lesson>,
    /// What is a real subtype.
    pub subtypes: Vec<Lesson>,
    /// What names people.
    pub people: Vec<Lesson>,
}

#[derive(Deserialize)]
struct StatementRow {
    text: String,
    share: Option<f64>,
    holds: Option<u8>,
    sort: String,
}

#[derive(Deserialize)]
struct SubtypesRow {
    text: String,
    holds: String,
    lacks: String,
    not_kinds: String,
}

#[derive(Deserialize)]
struct PeopleRow {
    subject: String,
    predicate: String,
    people: u8,
}

fn rows<T: DeserializeOwned>(table: &str) -> Vec<T> {
    let rows = csv::Reader::from_reader(table.as_bytes()).into_deserialize();
    rows.collect::<Result<_, _>>().expect("a test reads them")
}

fn parse(text: &str) -> Option<Statement> {
    Statement::of(&text.into()).ok()
}

/// The singular of a phrase's last word.
fn noun_of(phrase: &str) -> String {
    inflect::singular(&phrase.rsplit(' ').next().unwrap_or_default().to_lowercase())
}

impl Lesson {
    /// The share that people gave to `sentence`, unless that is no generic.
    pub fn of(sentence: &Sentence, share: f64) -> Option<Self> {
        Some(Self::rated(&Statement::of(sentence).ok()?, share))
    }

    /// What is asked; a statement is affirmative and has no closing punctuation.
    pub fn text(&self) -> &str {
        &self.question.text
    }

    pub(super) fn rated(statement: &Statement, share: f64) -> Self {
        Self {
            share: Some(if statement.is_denied {
                1.0 - share
            } else {
                share
            }),
            ..Self::new(statement.kind(), Question::holds(&statement.text), None)
        }
    }

    fn new(kind: String, question: Question, answer: Option<bool>) -> Self {
        Self {
            kind,
            is_percentage: false,
            question,
            share: None,
            answer,
            is_of_kind: false,
            is_unknown: false,
            suspicion: Suspicion::None,
        }
    }
}

impl Lessons {
    /// Those that come with the program.
    pub fn built_in() -> Self {
        let statements: Vec<StatementRow> =
            rows(include_str!("../../../assets/knowledge/statements.csv"));
        let people = rows(include_str!("../../../assets/knowledge/people.csv"));
        // The rows about people set them against things, and against little that is abstract.
        let things: Vec<_> = statements
            .iter()
            .filter_map(StatementRow::as_no_people)
            .step_by(2)
            .collect();
        let mut lessons = Self {
            statements: statements.into_iter().map(StatementRow::lesson).collect(),
            subtypes: Vec::new(),
            people: people
                .into_iter()
                .map(PeopleRow::lesson)
                .chain(things)
                .collect(),
        };
        for row in rows(include_str!("../../../assets/knowledge/subtypes.csv")) {
            lessons.add_subtypes(&row);
        }
        lessons
    }

    fn add_subtypes(&mut self, row: &SubtypesRow) {
        let Some(generic) = parse(&row.text) else {
            return;
        };
        let lists = [
            (&row.holds, Some(true)),
            (&row.lacks, Some(false)),
            (&row.not_kinds, None),
        ];
        for (names, holds) in lists {
            for name in names.split_terminator('|').map(NounPhrase::kind_of) {
                let question = Question::subtype(&generic.frame.kind().text, &name.text);
                self.subtypes
                    .push(Lesson::new(generic.kind(), question, Some(holds.is_some())));
                let holds = holds.map(|holds| holds != generic.is_denied);
                self.statements.extend(holds.map(|holds| Lesson {
                    share: Some(SUBTYPE_SHARES[usize::from(!holds)]),
                    ..Lesson::new(
                        generic.kind(),
                        Question::holds(&generic.said_of(&name)),
                        Some(holds),
                    )
                }));
            }
        }
    }
}

impl StatementRow {
    /// A lesson that it is not about people, unless its subject is plainly a thing or is invented.
    fn as_no_people(&self) -> Option<Lesson> {
        let statement = parse(&self.text).filter(|_| self.sort != "unknown")?;
        let question = Question::people(&statement.text, &statement.frame.kind().text);
        (statement.is_abstract() || statement.suspicion > Suspicion::None)
            .then(|| Lesson::new(statement.kind(), question, Some(false)))
    }

    fn lesson(self) -> Lesson {
        let first_word = || noun_of(self.text.split(' ').next().unwrap_or_default());
        let kind = parse(&self.text).map_or_else(first_word, |statement| statement.kind());
        Lesson {
            share: self.share.map(|percentage| percentage / 100.0),
            is_percentage: true,
            is_of_kind: self.sort == "kind",
            is_unknown: self.sort == "unknown",
            ..Lesson::new(
                kind,
                Question::holds(&self.text),
                self.holds.map(|holds| holds == 1),
            )
        }
    }
}

impl PeopleRow {
    fn lesson(self) -> Lesson {
        let text = format!("{} {}", self.subject, self.predicate);
        let question = Question::people(&text, &self.subject);
        Lesson {
            suspicion: parse(&text).map_or(Suspicion::Certain, |statement| statement.suspicion),
            ..Lesson::new(noun_of(&self.subject), question, Some(self.people == 1))
        }
    }
}
