//! What the models and WordNet say about each claim.

use super::wording::Wording;
use crate::Result;
use crate::exemplars::Template;
use crate::exemplars::topic::{Claim, Topic};
use crate::generic::Polarity;
use crate::judge::{Judge, Task};
use crate::knowledge::{Belief, Knowledge};

/// Everything that bears on one claim. None of it depends on where the claim came from.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(super) struct Evidence {
    pub generic: Belief,
    /// In the claim's sentence, put with the generic's polarity.
    pub said: Belief,
    /// For t1, the log-odds of the same with "can".
    hedged: Option<f64>,
    /// The log-odds that its subject is the concept, or a real subtype of it.
    pub membership: f64,
    #[serde(skip)]
    pub wording: Wording,
    /// For a new property that may be true: the discriminator's probability, entailment and
    /// contradiction from the generic, and entailment of the generic.
    pub judged: Option<[f32; 4]>,
}

impl Evidence {
    /// The log-odds that the claim is true, as a sentence of `template`.
    pub fn truth(&self, template: Template) -> f64 {
        match template.shape().polarity {
            Polarity::Same => self.hedged.unwrap_or(self.said.holds),
            Polarity::Opposite => -self.said.holds,
        }
    }
}

/// A subtype whose belief is above `most_believed` is not asked about further as an exception.
pub(super) fn gather<'a>(
    topic: &Topic,
    claims: &'a [Claim],
    most_believed: f64,
    knowledge: &mut Knowledge<'_>,
    judge: Option<&Judge>,
) -> Result<Vec<Evidence>> {
    let frame = &topic.frame;
    let affirmative = topic.frame.affirmative();
    let is_hedged = |claim: &&Claim| claim.template == Template::T1 && !frame.is_denial();
    let mut statements = vec![frame.sentence(frame.kind(), affirmative, None)];
    statements.extend(claims.iter().map(|claim| topic.say(claim, affirmative)));
    statements.extend(
        claims
            .iter()
            .filter(is_hedged)
            .map(|claim| topic.hedged(claim)),
    );
    let mut beliefs = knowledge.beliefs(&statements)?;
    if frame.is_denial() {
        beliefs
            .iter_mut()
            .for_each(|belief| *belief = belief.turned());
    }
    let mut hedged = beliefs.split_off(1 + claims.len()).into_iter();

    let kind = topic.kind_for_prompts();
    let asked = |claim: &'a Claim, said: &Belief| {
        let is_hopeless = claim.template == Template::T4 && said.holds > most_believed;
        claim.subject.as_ref().filter(|_| !is_hopeless)
    };
    let subtypes =
        (claims.iter().zip(&beliefs[1..])).filter_map(|(claim, said)| asked(claim, said));
    let pairs: Vec<_> = subtypes
        .map(|subtype| (&*kind, &*subtype.phrase.text))
        .collect();
    let mut memberships = knowledge.subtypes(&pairs)?.into_iter();

    let each = |(claim, &said): (&'a Claim, _)| Evidence {
        generic: beliefs[0],
        said,
        hedged: Some(claim)
            .filter(is_hedged)
            .and_then(|_| Some(hedged.next()?.holds)),
        membership: (asked(claim, &said).and_then(|_| memberships.next()))
            .unwrap_or(Belief::SUREST),
        wording: Wording::of(topic, claim),
        judged: None,
    };
    let mut evidence: Vec<_> = claims.iter().zip(&beliefs[1..]).map(each).collect();
    for (judge, task) in judge
        .into_iter()
        .flat_map(|it| [(it, Task::Exception), (it, Task::Instantiation)])
    {
        // The encoder is slow, and nothing that it says could save a false claim.
        let is_worth_it = |(claim, evidence): &(&Claim, &mut Evidence)| {
            claim.property.is_some()
                && claim.template.task() == task
                && evidence.truth(claim.template).min(evidence.membership) > 0.0
        };
        let (judged, evidence): (Vec<_>, Vec<_>) =
            claims.iter().zip(&mut evidence).filter(is_worth_it).unzip();
        (evidence
            .into_iter()
            .zip(judgements(topic, &judged, judge, task)?))
        .for_each(|(evidence, judged)| evidence.judged = judged);
    }
    Ok(evidence)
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
