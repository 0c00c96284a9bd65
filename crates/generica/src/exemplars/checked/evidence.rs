//! What the models and WordNet say about each claim.

use super::wording::Wording;
use crate::Result;
use crate::exemplars::Template;
use crate::exemplars::topic::{Claim, Topic};
use crate::generic::{Number, Polarity};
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
    /// For a new property, signs that it is a case of the generic's own.
    pub inclusion: Option<[f64; 3]>,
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

/// What is believed of each claim's own sentence, with every other question answered in its favour.
pub(super) fn believe(
    topic: &Topic,
    claims: &[Claim],
    knowledge: &mut Knowledge<'_>,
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

    let each = |(claim, &said)| Evidence {
        generic: beliefs[0],
        said,
        hedged: Some(claim)
            .filter(is_hedged)
            .and_then(|_| Some(hedged.next()?.holds)),
        membership: Belief::SUREST,
        inclusion: None,
        wording: Wording::of(topic, claim),
        judged: None,
    };
    Ok(claims.iter().zip(&beliefs[1..]).map(each).collect())
}

/// Asks the other questions about claims that [`believe`] has seen.
pub(super) fn complete(
    topic: &Topic,
    claims: &mut [(&Claim, Evidence)],
    knowledge: &mut Knowledge<'_>,
    judge: Option<&Judge>,
) -> Result<()> {
    let kind = topic.kind_for_prompts();
    let (pairs, unanswered): (Vec<_>, Vec<_>) = (claims.iter_mut())
        .filter_map(|(claim, it)| Some(((&*kind, &*claim.subject.as_ref()?.phrase.text), it)))
        .unzip();
    for (evidence, odds) in unanswered.into_iter().zip(knowledge.subtypes(&pairs)?) {
        evidence.membership = odds;
    }

    let own = topic
        .frame
        .property(Number::Plural, topic.frame.affirmative());
    let (properties, unanswered): (Vec<_>, Vec<_>) = (claims.iter_mut())
        .filter_map(|(claim, it)| Some((&*claim.property.as_ref()?.0, it)))
        .unzip();
    for (evidence, signs) in unanswered
        .into_iter()
        .zip(knowledge.inclusions(&own, &properties)?)
    {
        evidence.inclusion = Some(signs);
    }

    let Some(judge) = judge else {
        return Ok(());
    };
    for task in [Task::Exception, Task::Instantiation] {
        // The encoder is slow, and nothing that it says could save a false claim.
        let is_worth_it = |(claim, evidence): &&mut (&Claim, Evidence)| {
            claim.property.is_some()
                && claim.template.task() == task
                && evidence.truth(claim.template).min(evidence.membership) > 0.0
        };
        let worthy = claims.iter_mut().filter(is_worth_it);
        let (asked, unanswered): (Vec<_>, Vec<_>) = worthy.map(|(claim, it)| (*claim, it)).unzip();
        for (evidence, judged) in unanswered
            .into_iter()
            .zip(judgements(topic, &asked, judge, task)?)
        {
            evidence.judged = judged;
        }
    }
    Ok(())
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
