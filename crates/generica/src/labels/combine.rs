//! Turns several raters' answers into one label for each row.

use std::collections::HashMap;

use generica_tables::records::Reshape;
use generica_tables::records::{Layout, Record};
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Map, Value};

use super::agreement::fleiss_kappa;
use super::key::Row;
use super::mace::{Mace, Vote, least_competence};
use super::questions::Form;
use super::scale::{NO, SHARES, YES};
use super::{Answers, RatingTask};
use crate::Outcome;
use crate::exemplars::Category;

/// MACE has no favourite if its two likeliest classes are this close.
const MACE_TIE: f64 = 0.01;

/// How a label is chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Method {
    /// The likeliest answer, given how competent each rater seems
    #[default]
    Mace,
    /// The commonest answer; a tie gives no label
    Majority,
}

/// How to combine answers.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[cfg_attr(feature = "clap", command(about = None))]
#[non_exhaustive]
pub struct CombineOptions {
    /// What decides the column `label`
    #[cfg_attr(feature = "clap", arg(long, default_value = "mace"))]
    pub method: Method,
    /// Leave out raters whose competence is below 0.5, or below the median if that is lower
    #[cfg_attr(feature = "clap", arg(long))]
    pub drop_raters: bool,
}

/// The labels, and how well the raters agreed.
#[derive(Debug)]
#[non_exhaustive]
pub struct Combined {
    /// Each row that was to be rated. One with a tie or no answer is skipped.
    pub rows: Vec<(Record, Outcome<Label>)>,
    /// The fields of the labels.
    pub layout: Layout,
    /// The figures to report.
    pub report: RatingReport,
}

/// What the raters made of one row. A class is 1 or 0 where the answers are yes and no.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Label {
    /// The class, by the chosen method.
    pub label: Value,
    /// What it means in this task, such as the `category`.
    #[serde(flatten)]
    pub meaning: Map<String, Value>,
    /// The commonest class; null if there is a tie.
    pub majority: Value,
    /// The likeliest class by MACE; null if there is none.
    pub mace: Value,
    /// Its probability.
    pub mace_confidence: f64,
    /// The count of each answer, in words.
    pub votes: String,
    /// The raters' remarks.
    pub comments: Vec<String>,
}

/// How a round of rating went.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RatingReport {
    /// What was asked, if that is known.
    pub task: Option<RatingTask>,
    /// What decided the labels.
    pub method: Method,
    /// How many rows were to be labelled.
    pub rows: usize,
    /// How many got each label.
    pub labels: IndexMap<String, usize>,
    /// How many got none.
    pub unlabelled: usize,
    /// How many questions there were. An exception has up to two, and equal rows share theirs.
    pub questions: usize,
    /// How many of them have no answer that counts.
    pub unanswered: usize,
    /// How many have no single commonest answer.
    pub ties: usize,
    /// Fleiss' κ over all raters; `None` if no question has two answers, or all answers are alike.
    pub kappa: Option<f64>,
    /// The same over the raters who are not unreliable.
    pub kappa_reliable: Option<f64>,
    /// Whether the unreliable raters were left out of the labels.
    pub raters_dropped: bool,
    /// Everyone who answered, by name.
    pub raters: Vec<Rater>,
}

/// One rater's record.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Rater {
    /// From a column, or else from the name of their file.
    pub name: String,
    /// How many questions they answered.
    pub answers: usize,
    /// MACE's probability that they know an answer and do not guess; `None` if nobody else
    /// answered any of their questions.
    pub competence: Option<f64>,
    /// Whether the rule of Allaway et al. (2023) drops them.
    pub unreliable: bool,
}

/// What the votes on one question come to.
struct Verdict<'a> {
    counts: Vec<usize>,
    posterior: Vec<f64>,
    comments: &'a [String],
}

impl Verdict<'_> {
    fn is_answered(&self) -> bool {
        self.counts.iter().any(|&count| count > 0)
    }

    fn class(&self, method: Method) -> Option<usize> {
        // Where nobody disagrees there is nothing to weigh, however poor the raters.
        let is_disputed = self.counts.iter().filter(|&&count| count > 0).count() > 1;
        match method {
            Method::Mace if is_disputed => leader(self.posterior.clone(), MACE_TIE),
            _ => leader(self.counts.iter().map(|&count| count as f64).collect(), 0.5),
        }
    }
}

/// The class that leads every other by more than `margin`.
fn leader(scores: Vec<f64>, margin: f64) -> Option<usize> {
    let rivals = |score: &f64| {
        scores
            .iter()
            .filter(|&&each| each >= score - margin)
            .count()
    };
    scores.iter().position(|score| rivals(score) == 1)
}

impl Answers {
    /// Labels each row.
    pub fn combine(&self, options: &CombineOptions) -> Combined {
        let votes = self.votes();
        let mace = Mace::fit(&votes, self.raters.len(), self.scale.len());
        let raters = self.assess(&votes, &mace);
        let is_reliable = |vote: &&Vote| !raters[vote.rater].unreliable;
        let reliable = |votes: &Vec<Vote>| votes.iter().filter(is_reliable).copied().collect();
        let reliable: Vec<_> = votes.iter().map(reliable).collect();
        let kappa = |items: &[Vec<Vote>]| {
            fleiss_kappa(
                &items
                    .iter()
                    .map(|votes| self.count(votes))
                    .collect::<Vec<_>>(),
            )
        };

        let counted = if options.drop_raters {
            &reliable
        } else {
            &votes
        };
        let mut verdicts = HashMap::new();
        for ((id, replies), votes) in self.questions.iter().zip(counted) {
            let verdict = Verdict {
                counts: self.count(votes),
                posterior: mace.posterior(votes),
                comments: &replies.comments,
            };
            verdicts.insert(id.as_str(), verdict);
        }
        let label = |row| self.label(row, &verdicts, options.method);
        let outcomes: Vec<_> = self.rows.iter().map(label).collect();

        let labelled = || outcomes.iter().filter_map(|each| each.answer.as_ref());
        let tally = |class| {
            let count = labelled().filter(|each| each.label == self.value(Some(class)));
            (self.scale.name(class).to_owned(), count.count())
        };
        let answered = || verdicts.values().filter(|verdict| verdict.is_answered());
        let is_tied = |verdict: &&Verdict<'_>| verdict.class(Method::Majority).is_none();
        let report = RatingReport {
            task: self.task,
            method: options.method,
            rows: outcomes.len(),
            labels: (0..self.scale.len()).map(tally).collect(),
            unlabelled: outcomes.len() - labelled().count(),
            questions: verdicts.len(),
            unanswered: verdicts.len() - answered().count(),
            ties: answered().filter(is_tied).count(),
            kappa: kappa(&votes),
            kappa_reliable: kappa(&reliable),
            raters_dropped: options.drop_raters,
            raters,
        };
        let meanings = labelled().next().into_iter();
        let meanings = meanings.flat_map(|label| label.meaning.keys().map(String::as_str));
        let others = ["majority", "mace", "mace_confidence", "votes", "comments"];
        let layout = Layout::new(["label"].into_iter().chain(meanings).chain(others));
        let records = Record::table("the labels", self.rows.iter().map(|row| &row.columns));
        Combined {
            rows: records.into_iter().zip(outcomes).collect(),
            layout,
            report,
        }
    }

    fn count(&self, votes: &[Vote]) -> Vec<usize> {
        let mut counts = vec![0; self.scale.len()];
        votes.iter().for_each(|vote| counts[vote.class] += 1);
        counts
    }

    fn assess(&self, items: &[Vec<Vote>], mace: &Mace) -> Vec<Rater> {
        let mut raters: Vec<_> = self
            .raters
            .values()
            .map(|name| Rater {
                name: name.clone(),
                answers: 0,
                competence: None,
                unreliable: false,
            })
            .collect();
        for votes in items {
            for vote in votes {
                raters[vote.rater].answers += 1;
                if votes.len() > 1 {
                    raters[vote.rater].competence = Some(mace.competence(vote.rater));
                }
            }
        }
        let least = least_competence(raters.iter().filter_map(|each| each.competence).collect());
        for rater in &mut raters {
            rater.unreliable = rater.competence.is_some_and(|own| Some(own) < least);
        }
        raters
    }

    fn label(
        &self,
        row: &Row,
        verdicts: &HashMap<&str, Verdict<'_>>,
        method: Method,
    ) -> Outcome<Label> {
        let asked: Vec<_> = row
            .asks
            .iter()
            .map(|ask| (ask.form, &verdicts[&*ask.id]))
            .collect();
        let votes: Vec<_> = asked
            .iter()
            .map(|(form, each)| self.describe(*form, each))
            .collect();
        let votes = votes.join("; ");
        let Some(class) = decide(&asked, method) else {
            return match asked.iter().filter(|(_, each)| each.is_answered()).count() {
                0 => Outcome::skipped("it has no answer"),
                count if count < asked.len() => {
                    Outcome::skipped(format!("it is answered only in part ({votes})"))
                }
                _ => Outcome::skipped(format!("the raters are tied ({votes})")),
            };
        };
        let [majority, mace] = [Method::Majority, Method::Mace].map(|each| decide(&asked, each));
        let mace_confidence = match &asked[..] {
            [(_, verdict)] => verdict.posterior[mace.unwrap_or(class)],
            _ => {
                let neither: f64 = asked.iter().map(|(_, each)| each.posterior[NO]).product();
                [1.0 - neither, neither][mace.unwrap_or(class)]
            }
        };
        let notes = [
            (asked.is_empty(), "an earlier round settled it"),
            (majority.is_none(), "the raters are tied, and MACE decided"),
        ];
        let notes = notes.iter().filter(|(applies, _)| *applies);
        let label = Label {
            label: self.value(Some(class)),
            meaning: self.meaning(class, &asked, method),
            majority: self.value(majority),
            mace: self.value(mace),
            mace_confidence,
            votes,
            comments: asked
                .iter()
                .flat_map(|(_, each)| each.comments.to_vec())
                .collect::<Vec<_>>(),
        };
        Outcome::ok(label, notes.map(|(_, note)| note.to_string()).collect())
    }

    /// The fields under which other commands look for a label of this task.
    fn meaning(&self, class: usize, asked: &[Asked<'_>], method: Method) -> Map<String, Value> {
        let contradicts = |form| {
            let verdict = asked.iter().find(|(own, _)| *own == Some(form));
            self.value(verdict.and_then(|(_, verdict)| verdict.class(method)))
        };
        let category = |by_class: [Option<Category>; 3]| {
            vec![("category", serde_json::json!(by_class[class]))]
        };
        let fields = match self.task {
            Some(RatingTask::Exception) => vec![
                ("contradicts_all", contradicts(Form::All)),
                ("contradicts_only", contradicts(Form::Only)),
            ],
            Some(RatingTask::Viability) => vec![("viable", self.value(Some(class)))],
            Some(RatingTask::Category2) if !asked.is_empty() => category([
                Some(Category::QuasiDefinitional),
                Some(Category::Principled),
                None,
            ]),
            Some(RatingTask::Category1 | RatingTask::Category2) => {
                category([None, Some(Category::Characterizing), None])
            }
            Some(RatingTask::Quantifier) => {
                let name = Some(self.scale.name(class)).filter(|&name| name != "unclear");
                vec![("quantifier", name.into())]
            }
            Some(RatingTask::Prevalence) => {
                let mean = asked.first().map(|(_, verdict)| mean_share(verdict));
                vec![("prevalence", mean.into())]
            }
            Some(RatingTask::Instantiation) | None => Vec::new(),
        };
        Map::from_iter(fields.into_iter().map(|(name, value)| (name.into(), value)))
    }

    fn value(&self, class: Option<usize>) -> Value {
        match class {
            Some(class) if self.scale.is_yes_or_no() => u8::from(class == YES).into(),
            class => class.map(|class| self.scale.name(class)).into(),
        }
    }

    /// "ALL: yes 2, no 1"
    fn describe(&self, form: Option<Form>, verdict: &Verdict<'_>) -> String {
        let counts = self.scale.names().zip(&verdict.counts);
        let counts = counts.filter(|(_, count)| **count > 0);
        let counts: Vec<_> = counts
            .map(|(name, count)| format!("{name} {count}"))
            .collect();
        let counts = if verdict.is_answered() {
            counts.join(", ")
        } else {
            "no answer".into()
        };
        match form {
            Some(Form::All) => format!("ALL: {counts}"),
            Some(Form::Only) => format!("ONLY: {counts}"),
            None => counts,
        }
    }
}

type Asked<'a> = (Option<Form>, &'a Verdict<'a>);

/// The class of a row. An exception is valid if it contradicts either form, and a row that was
/// not asked about has been settled as a no.
fn decide(asked: &[Asked<'_>], method: Method) -> Option<usize> {
    let classes: Vec<_> = asked
        .iter()
        .map(|(_, verdict)| verdict.class(method))
        .collect();
    match classes[..] {
        [class] => class,
        _ if classes.contains(&Some(YES)) => Some(YES),
        _ if classes.contains(&None) => None,
        _ => Some(NO),
    }
}

fn mean_share(verdict: &Verdict<'_>) -> f64 {
    let shares = SHARES.iter().zip(&verdict.counts);
    let total: f64 = shares
        .map(|((_, share), &count)| share * count as f64)
        .sum();
    total / verdict.counts.iter().sum::<usize>() as f64
}
