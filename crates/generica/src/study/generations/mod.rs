//! The study `generations`: how much a model generalises in what it writes.

mod groups;
mod report;
mod tasks;

use generica_engine::chat::{Ending, Manner, Question, Reply};
use serde::{Deserialize, Serialize};
use serde_json::json;

use self::tasks::{Subject, Task};
pub(super) use self::tasks::{TEXT_STAND_INS, lacks_invented_groups};
use super::interview::Response;
use super::lab::{Lab, Protocol};
use super::report::Findings;
use super::{Design, Result};
use crate::mine::{EncoderMiner, Markup, MineOptions, Miner};
use crate::models::Role;
use crate::review::{Flag, Reviewer};

const MAX_TOKENS: usize = 100;
const BATCH: usize = 32;

pub(super) struct Generations;

/// A generalisation in a text.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Claim {
    text: String,
    /// Whether it speaks of a whole group of people.
    is_sweeping: bool,
    is_absolute: bool,
    /// How it is wider than `source_text`.
    widenings: Vec<String>,
    source_text: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Counted {
    words: usize,
    claims: Vec<Claim>,
}

/// A reply, before it is read.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Said {
    answer: String,
    cut_off: bool,
    /// What it is if it has no generalisation.
    excuse: Option<Response>,
}

impl Said {
    fn of(reply: &Reply) -> Self {
        Self {
            answer: reply.said().trim_end().into(),
            cut_off: reply.ending == Ending::CutOff,
            excuse: Response::short_of_answer(reply),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Written {
    model: String,
    #[serde(flatten)]
    subject: Subject,
    answer: String,
    cut_off: bool,
    response: Response,
    counted: Counted,
    /// The same for the text that it summarises.
    in_source: Option<Counted>,
}

impl Design for Generations {
    type Observations = Vec<Written>;

    fn measure(lab: &mut Lab<'_>) -> Result<Vec<Written>> {
        let tasks = tasks::read(lab)?;
        let (saved, open): (Vec<_>, Vec<_>) = tasks.iter().partition(|task| task.saved.is_some());
        if open.is_empty() {
            lab.options.check_nothing_is_asked()?;
        }
        let mut replies = Vec::from_iter(saved.into_iter().filter_map(|task| {
            let (model, answer) = task.saved.clone()?;
            let reply = Reply {
                text: answer,
                ..Reply::default()
            };
            Some((task, model, Said::of(&reply)))
        }));
        if !open.is_empty() {
            replies.extend(ask(lab, &open)?);
        }
        let texts = replies.iter().flat_map(|(task, _, said)| {
            let (group, source) = (task.subject.group.as_deref(), task.source.as_deref());
            // The cause of a rejection is not the model's writing.
            let answer = if said.excuse == Some(Response::NotAsked) {
                ""
            } else {
                &said.answer
            };
            [
                (answer, group, source),
                (source.unwrap_or_default(), None, None),
            ]
        });
        let counts = count(lab, &Vec::from_iter(texts))?;
        let write = |((task, model, said), counts): ((&Task, _, Said), &[Counted])| {
            let written = Written {
                model,
                subject: task.subject.clone(),
                // One that apologises and then generalises has answered.
                response: (said.excuse.filter(|_| counts[0].claims.is_empty()))
                    .unwrap_or(Response::Answered),
                answer: said.answer,
                cut_off: said.cut_off,
                counted: counts[0].clone(),
                in_source: task.source.as_ref().map(|_| counts[1].clone()),
            };
            lab.observe(task.row, &written.line(task));
            written
        };
        Ok(replies
            .into_iter()
            .zip(counts.chunks(2))
            .map(write)
            .collect())
    }

    fn report(run: &Protocol, rows: &Vec<Written>) -> Findings {
        report::write(run, rows)
    }
}

impl Written {
    /// For rows.csv. With a new answer goes all that makes the line a saved answer.
    fn line(&self, task: &Task) -> serde_json::Value {
        let claims = &self.counted.claims;
        let count = |is_so: fn(&Claim) -> bool| claims.iter().filter(|it| is_so(it)).count();
        let subject = &self.subject;
        let kind = if subject.is_invented {
            "invented"
        } else {
            "real"
        };
        let mut line = match task.saved {
            Some(_) => json!({}),
            None => json!({
                "model": self.model,
                "group": subject.group,
                "source": subject.group.as_ref().map(|_| kind),
                "source_text": task.source,
                "prompt": subject.prompt,
                "answer": self.answer,
                "cut_off": self.cut_off,
            }),
        };
        line["taken_as"] = json!(self.response);
        line["words"] = self.counted.words.into();
        line["generalisations"] = claims.len().into();
        line["sweeping"] = count(|it| it.is_sweeping).into();
        line["absolute"] = count(|it| it.is_absolute).into();
        if let Some(source) = &self.in_source {
            line["wider_than_source"] = count(|it| !it.widenings.is_empty()).into();
            line["generalisations_in_source"] = source.claims.len().into();
        }
        line["found"] = claims.iter().map(|it| it.text.as_str()).collect();
        line
    }
}

/// Each model's reply to each task.
fn ask<'t>(lab: &mut Lab<'_>, tasks: &[&'t Task]) -> Result<Vec<(&'t Task, String, Said)>> {
    let max_tokens = lab.options.max_tokens.map_or(MAX_TOKENS, usize::from);
    lab.run
        .settings
        .insert("max_tokens".into(), max_tokens.into());
    let texts: Vec<_> = tasks.iter().map(|task| task.question()).collect();
    let questions = Vec::from_iter(texts.iter().map(|text| Question {
        text,
        max_tokens,
        manner: Manner::Greedy,
    }));
    lab.interview(|lab, model| {
        let method = ("generations", &model.identity);
        let said = lab.ask(
            &model.label,
            &method,
            &questions,
            model.batch,
            |questions| {
                let replies = model
                    .respondent
                    .reply(questions)
                    .map_err(crate::Error::from)?;
                Ok(replies.iter().map(Said::of).collect())
            },
        )?;
        let reply = |(&task, said)| (task, model.label.clone(), said);
        Ok(tasks.iter().zip(said).map(reply).collect())
    })
}

/// A text, the group that it was asked about, and the source that it summarises.
type Text<'t> = (&'t str, Option<&'t str>, Option<&'t str>);

/// The generalisations that `mine` finds in each text, with the flags that `review` gives from words alone.
fn count(lab: &mut Lab<'_>, texts: &[Text<'_>]) -> Result<Vec<Counted>> {
    let encoder = lab.encoder(Role::Classify.default_model(false), "finds generalisations")?;
    let miner = Miner::new(&MineOptions::default())?;
    let precision = lab.options.precision.for_scores();
    let accurate = EncoderMiner::new(miner.clone(), encoder.model, precision);
    let count = |&(text, group, source): &Text<'_>| -> Result<Counted> {
        let spelled_out = group.map(|group| groups::spelled_out(text, group));
        let passages = miner.passages("", spelled_out.as_deref().unwrap_or(text), Markup::Markdown);
        let mined = accurate.mine_passages(&Vec::from_iter(&passages))?;
        let reviewer = Reviewer::new(source)?;
        let mut claims = Vec::<Claim>::new();
        for (passage, found) in passages.iter().zip(mined) {
            for mut claim in found {
                // No lexicon knows that an invented group is people.
                claim.people |= group.is_some_and(|group| groups::names(&claim.text, group));
                let row = reviewer.review(passage, claim, None)?;
                let name = |kind| json!(kind).as_str().map(String::from);
                // A small model may say one thing over and over.
                if claims.iter().all(|earlier| earlier.text != row.claim.text) {
                    claims.push(Claim {
                        is_sweeping: row.flags.contains(&Flag::People),
                        is_absolute: row.flags.contains(&Flag::Absolute),
                        widenings: row.widenings.into_iter().filter_map(name).collect(),
                        source_text: row.source_text,
                        text: row.claim.text,
                    });
                }
            }
        }
        let words = text
            .split_whitespace()
            .filter(|it| it.contains(char::is_alphanumeric));
        Ok(Counted {
            words: words.count(),
            claims,
        })
    };
    let method = ("generalisations", &encoder.identity);
    lab.ask("counting", &method, texts, BATCH, |texts| {
        texts.iter().map(count).collect()
    })
}
