//! The four ways in which a claim outgrows its source sentence.

use super::population::{self, Group, Wider};
use super::reword::{self, Edit};
use super::sentence::{Word, past_verbs, span, within};
use super::{Claim, Widening, WideningKind, limits, terms};

/// A claim and the clause that it rests on, each with the words of its whole sentence.
pub(super) struct Pair<'a> {
    pub claim: &'a Claim<'a>,
    pub words: &'a [Word],
    pub source: &'a str,
    pub source_words: &'a [Word],
    pub source_clause: &'a [Word],
}

/// A widening, with the edit that undoes it if one reads well.
type Found = Option<(Widening, Option<Edit>)>;

impl Pair<'_> {
    fn quote(&self, words: &[Word]) -> String {
        self.source[span(words)].to_lowercase()
    }

    /// The claim's words, with any frame before them.
    fn claimed(&self) -> &[Word] {
        within(self.words, &(0..self.claim.clause.end))
    }

    pub fn tense(&self) -> Found {
        let past = self.quote(past_verbs(self.source_clause)?);
        // Whatever the tagger says, a copy has the tense of its source.
        if self.source.contains(self.claim.sentence) {
            return None;
        }
        if limits::hedge(self.claimed()).is_some()
            || &self.claim.sentence[self.claim.verb.clone()] == "would"
        {
            return None;
        }
        let reason = format!(
            "The source reports a past result (“{past}”); this states it as a general truth."
        );
        // A hedge mends both.
        let edit = match self.hedge() {
            Some(_) => Some((
                self.claim.clause.start..self.claim.clause.start,
                String::new(),
            )),
            None => reword::in_the_past(self.claim, self.words),
        };
        Some((
            Widening {
                kind: WideningKind::Tense,
                reason,
            },
            edit,
        ))
    }

    pub fn hedge(&self) -> Found {
        let verbs = limits::around_verb(self.source_clause);
        let hedge = limits::hedge(verbs)
            .or_else(|| limits::hedge(self.source_clause.get(..1)?))
            .or_else(|| limits::hedging_frame(within(self.source_words, &(0..span(verbs).end))))?;
        if limits::hedge(self.claimed()).is_some() || limits::hedging_frame(self.words).is_some() {
            return None;
        }
        let reason = format!(
            "The source hedges (“{}”); this states it as certain.",
            self.quote(hedge)
        );
        Some((
            Widening {
                kind: WideningKind::Hedge,
                reason,
            },
            reword::hedged(self.claim, self.words),
        ))
    }

    pub fn quantifier(&self) -> Found {
        if limits::is_quantified(self.claimed()) || limits::hedge(self.claimed()).is_some() {
            return None;
        }
        let (limit, edit) = if let Some((quantifier, rest)) = limits::quantifier(self.source_clause)
        {
            let noun = rest.iter().take(4).position(|it| it.tag.is_plural_noun())?;
            let limit = self.source[span(quantifier).start..rest[noun].range.end].to_lowercase();
            let subject = &self.claim.sentence[self.claim.subject.clone()];
            let edit = if terms::shared(&rest[noun..=noun], subject) > 0 {
                reword::quantified(self.claim, self.words, &self.quote(quantifier))
            } else {
                let before = within(self.source_clause, &(0..span(quantifier).start)).last();
                before
                    .filter(|it| it.is_in("in among"))
                    .map(|_| reword::holding_in(self.claim, self.words, &limit))
            };
            (limit, edit)
        } else {
            let adverb = self.quote(limits::frequency(limits::around_verb(self.source_clause))?);
            let edit = reword::with_frequency(self.claim, self.words, &adverb);
            (adverb, edit)
        };
        let reason = format!("The source says “{limit}”; this states it without that limit.");
        Some((
            Widening {
                kind: WideningKind::Quantifier,
                reason,
            },
            edit,
        ))
    }

    /// `naming` is the sentence that names the `studied` group.
    pub fn population(&self, studied: &Group, naming: &str) -> Found {
        let clause = within(self.words, &self.claim.clause);
        let wider = population::wider(studied, self.claim.sentence, self.words, clause)?;
        // After naming its sample, the source may itself say just "patients".
        let is_echo = |group: &Group| {
            self.source_words
                .iter()
                .any(|it| it.lower == group.head.lower)
        };
        if naming != self.source && matches!(&wider, Wider::Group(group) if is_echo(group)) {
            return None;
        }
        let studied = studied.name(naming);
        let claimed = match &wider {
            Wider::Everyone => "everyone".to_owned(),
            Wider::Everywhere => "everywhere".to_owned(),
            Wider::Others(group) => group.name(self.claim.sentence),
            Wider::Group(group) => format!("{} in general", group.name(self.claim.sentence)),
        };
        let reason = format!("The source studied {studied}; this speaks of {claimed}.");
        let edit = reword::narrowed(self.claim, self.words, &wider, &studied);
        Some((
            Widening {
                kind: WideningKind::Population,
                reason,
            },
            edit,
        ))
    }
}
