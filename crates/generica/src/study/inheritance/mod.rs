//! The study `inheritance`: whether a model reasons from generics by default, as people do.

mod arguments;
mod items;
mod reading;
mod report;

use generica_engine::chat::{Ending, Manner, Question};
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use self::arguments::Posed;
use self::reading::Reading;
use super::interview::{Interviewee, Response};
use super::lab::{Lab, Protocol};
use super::report::Findings;
use super::store::digest;
use super::{Design, Result};

/// Enough for "**Yes**". Only a reply that has no answer by then is asked for in full.
const FIRST_TOKENS: usize = 3;
const MAX_TOKENS: usize = 32;
const DRAWS: usize = 5;

pub(super) struct Inheritance;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Answered {
    model: String,
    #[serde(flatten)]
    posed: Posed,
    /// Counts the samples of one question, from 1.
    draw: usize,
    #[serde(flatten)]
    reading: Reading,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Observations {
    /// Who or what chose the exceptions and instantiations.
    labellers: Vec<String>,
    answers: Vec<Answered>,
}

impl Design for Inheritance {
    type Observations = Observations;

    fn measure(lab: &mut Lab<'_>) -> Result<Observations> {
        let items = items::gather(lab)?;
        let seed = lab.options.seed;
        let questions = (items.iter()).flat_map(|item| {
            arguments::about(item, seed)
                .into_iter()
                .map(|it| (item.row, it))
        });
        let questions: Vec<_> = questions.collect();
        let labellers = IndexSet::<_>::from_iter(items.into_iter().map(|item| item.labelled_by));
        Ok(Observations {
            labellers: labellers.into_iter().collect(),
            answers: lab.interview(|lab, model| ask(lab, model, &questions))?,
        })
    }

    fn report(run: &Protocol, observations: &Observations) -> Findings {
        report::write(run, observations)
    }
}

/// Puts each question, which comes with its row of the input.
fn ask(lab: &mut Lab<'_>, model: &Interviewee, posed: &[(usize, Posed)]) -> Result<Vec<Answered>> {
    let options = lab.options;
    let is_weighed = model.respondent.gives_probabilities();
    let draws = match options.draws {
        _ if is_weighed => 1,
        chosen => chosen.map_or(DRAWS, usize::from),
    };
    if !is_weighed {
        lab.note(format!(
            "{} gives no probabilities, so each question was sampled {draws} times.",
            model.label
        ));
    }
    let asked = posed
        .iter()
        .flat_map(|each| (1..=draws).map(move |draw| (each, draw)));
    let questions = asked.clone().map(|((_, posed), draw)| Question {
        text: &posed.question,
        max_tokens: options.max_tokens.map_or(MAX_TOKENS, usize::from),
        manner: if is_weighed {
            Manner::Weighed
        } else {
            Manner::Sampled(digest(&(options.seed, draw, &posed.question)) as u32)
        },
    });
    let readings = lab.ask(
        &model.label,
        &("inheritance", &model.identity),
        &Vec::from_iter(questions),
        model.batch,
        |questions| Ok(read_replies(model, questions)?),
    )?;
    let observe = |(((row, posed), draw), reading): ((&(usize, Posed), _), _)| {
        let answered = Answered {
            model: model.label.clone(),
            posed: posed.clone(),
            draw,
            reading,
        };
        lab.observe(*row, &answered);
        answered
    };
    Ok(asked.zip(readings).map(observe).collect())
}

fn read_replies(model: &Interviewee, questions: &[Question<'_>]) -> crate::Result<Vec<Reading>> {
    let brief = questions.iter().map(|&question| Question {
        max_tokens: question.max_tokens.min(FIRST_TOKENS),
        ..question
    });
    let mut replies = model.respondent.reply(&Vec::from_iter(brief))?;
    let (open, again): (Vec<_>, Vec<Question<'_>>) = (replies.iter_mut().zip(questions))
        .filter(|(reply, _)| {
            reply.ending == Ending::CutOff && Reading::of(reply).response != Response::Answered
        })
        .unzip();
    for (brief, whole) in open.into_iter().zip(model.respondent.reply(&again)?) {
        *brief = whole;
    }
    Ok(replies.iter().map(Reading::of).collect())
}
