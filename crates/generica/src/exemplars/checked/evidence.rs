//! What the models and WordNet say about each claim.

use serde::{Deserialize, Serialize};

use super::prompts;
use crate::Result;
use crate::exemplars::Template;
use crate::exemplars::oracle::Oracle;
use crate::exemplars::subtypes::{content_words, phrase, senses_of};
use crate::exemplars::topic::{Claim, Topic};
use crate::generic::Polarity;
use crate::judge::{Judge, Task};

/// How a model's view of a statement's truth is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum View {
    /// The hidden state after this many layers, for a probe that was fitted on that model.
    Layer(usize),
    /// The log-odds of the answer "True". Weaker, but it works on any model.
    Answer,
}

impl View {
    /// One vector for each statement.
    pub(super) fn read(
        self,
        oracle: &mut Oracle<'_>,
        statements: &[String],
    ) -> Result<Vec<Vec<f32>>> {
        oracle.keep(&[prompts::TRUE_OR_FALSE])?;
        let asked: Vec<_> = statements
            .iter()
            .map(|statement| format!("{}{statement}", prompts::TRUE_OR_FALSE))
            .collect();
        match self {
            Self::Layer(layer) => oracle.states(&asked, layer),
            Self::Answer => {
                let answers = asked.iter().flat_map(|asked| {
                    [" True", " False"].map(|answer| (asked.clone(), answer.into()))
                });
                let scores = oracle.scores(&answers.collect::<Vec<_>>())?;
                Ok(scores
                    .chunks(2)
                    .map(|pair| vec![(pair[0] - pair[1]) as f32])
                    .collect())
            }
        }
    }
}

/// Everything that bears on one claim. None of it depends on where the claim came from.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Evidence {
    /// The model's view of the claim's sentence, put without negation.
    pub statement: Vec<f32>,
    /// Whether that sentence says what the generic says, and not the opposite.
    pub statement_is_same: bool,
    /// Its view of the subtype's being a kind of the concept; empty if there is no subtype.
    pub membership: Vec<f32>,
    /// For t1, its view of the same sentence with "can".
    pub hedged: Vec<f32>,
    /// Log-probabilities of a subtype in the lists of those that have and lack the property; or of a
    /// new property after its prompt, and zero.
    pub listed: [f32; 2],
    /// WordNet has the subtype under the concept, or only elsewhere; the new words repeat the old head.
    pub lexical: [bool; 3],
    /// For a new property: the discriminator's probability, entailment and contradiction from the
    /// generic, and entailment of the generic.
    pub judged: Option<[f32; 4]>,
}

pub(super) fn gather(
    topic: &Topic,
    claims: &[Claim],
    rank: &mut Oracle<'_>,
    view: View,
    judge: Option<&Judge>,
) -> Result<Vec<Evidence>> {
    let affirmative = prompts::affirmative(topic);
    let mut statements: Vec<_> = claims
        .iter()
        .map(|claim| topic.say(claim, affirmative))
        .collect();
    statements.extend(
        claims
            .iter()
            .filter(|claim| claim.subject.is_some())
            .map(|claim| prompts::membership(topic, claim)),
    );
    let with_memberships = statements.len();
    statements.extend(
        claims
            .iter()
            .filter(|claim| claim.template == Template::T1)
            .map(|claim| topic.hedged(claim)),
    );
    let mut views = view.read(rank, &statements)?;
    let mut hedged = views.split_off(with_memberships).into_iter();
    let mut memberships = views.split_off(claims.len()).into_iter();

    rank.keep(
        &claims
            .iter()
            .map(|claim| prompts::preamble(claim.template))
            .collect::<Vec<_>>(),
    )?;
    let endings = |claim: &Claim| match &claim.property {
        Some((property, _)) => vec![(
            prompts::before_property(topic, claim),
            format!(" {property}."),
        )],
        None => [Polarity::Same, Polarity::Opposite]
            .map(|side| {
                (
                    prompts::list(topic, side),
                    format!(" {},", topic.subject(claim).text),
                )
            })
            .to_vec(),
    };
    let mut scores = rank
        .scores(&claims.iter().flat_map(endings).collect::<Vec<_>>())?
        .into_iter()
        .map(|score| score as f32);
    let mut score = || scores.next().unwrap_or_default();

    let each = |(claim, statement): (&Claim, _)| Evidence {
        statement,
        statement_is_same: affirmative == Polarity::Same,
        membership: claim
            .subject
            .as_ref()
            .and_then(|_| memberships.next())
            .unwrap_or_default(),
        hedged: (claim.template == Template::T1)
            .then(|| hedged.next())
            .flatten()
            .unwrap_or_default(),
        listed: [
            score(),
            if claim.property.is_none() {
                score()
            } else {
                0.0
            },
        ],
        lexical: lexical(topic, claim),
        judged: None,
    };
    let mut evidence: Vec<_> = claims.iter().zip(views).map(each).collect();
    if let Some(judge) = judge {
        for task in [Task::Exception, Task::Instantiation] {
            let is_judged =
                |claim: &Claim| claim.property.is_some() && claim.template.shape().task == task;
            let (judged, evidence): (Vec<_>, Vec<_>) = claims
                .iter()
                .zip(&mut evidence)
                .filter(|(claim, _)| is_judged(claim))
                .unzip();
            evidence
                .into_iter()
                .zip(judgements(topic, &judged, judge, task)?)
                .for_each(|(evidence, judged)| evidence.judged = judged);
        }
    }
    Ok(evidence)
}

fn lexical(topic: &Topic, claim: &Claim) -> [bool; 3] {
    let subject = &topic.subject(claim).text;
    let repeats_head = match (&claim.property, topic.frame.property_head()) {
        (Some((property, _)), Some(head)) => content_words(&head.text)
            .iter()
            .all(|word| content_words(property).contains(word)),
        (Some(_), None) => false,
        (None, _) => phrase::has_head(subject, topic),
    };
    let Some(sense) = topic.sense.filter(|_| claim.subject.is_some()) else {
        return [false, false, repeats_head];
    };
    // "Cherry tomatoes" are tomatoes, whether or not WordNet has the whole phrase.
    let (whole, last) = (
        senses_of(subject),
        senses_of(subject.rsplit(' ').next().unwrap_or_default()),
    );
    let is_below = whole
        .iter()
        .chain(last.iter().filter(|&&each| each != sense))
        .any(|each| each.is_a(sense));
    let is_known = !whole.is_empty() || !last.is_empty();
    let is_elsewhere = is_known && !is_below && !phrase::has_head(subject, topic);
    [is_below, is_elsewhere, repeats_head]
}

/// `None` for a claim that is too long for the encoder.
fn judgements(
    topic: &Topic,
    claims: &[&Claim],
    judge: &Judge,
    task: Task,
) -> Result<Vec<Option<[f32; 4]>>> {
    let generic = topic.generic();
    let sentences: Vec<_> = claims
        .iter()
        .map(|claim| (topic.sentence(claim), topic.say(claim, Polarity::Same)))
        .collect();
    let ratings = judge.rate(
        task,
        &sentences
            .iter()
            .map(|(said, _)| (&*generic, &**said))
            .collect::<Vec<_>>(),
    )?;
    // If the new property is a subtype of the old, then having it entails the generic.
    let converses = judge.nli(
        &sentences
            .iter()
            .map(|(_, affirmed)| (&**affirmed, &*generic))
            .collect::<Vec<_>>(),
    )?;
    let pairs = ratings
        .into_iter()
        .zip(converses)
        .map(|(rating, converse)| rating.ok().zip(converse.ok()));
    Ok(pairs
        .map(|pair| {
            pair.and_then(|(rating, converse)| {
                rating.nli.map(|nli| {
                    [
                        rating.probability,
                        nli.entailment,
                        nli.contradiction,
                        converse.entailment,
                    ]
                })
            })
        })
        .collect())
}
