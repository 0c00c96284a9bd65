//! What a generic says of its subject, restated in either number and either polarity.

use generica_english::inflect::{self, Number, VerbForm};
use generica_english::syntax::Tag;

use super::agreement::{agree_property, finite_form, later_verbs};
use super::verb_group::{NEGATIVE_ADVERBS, VerbGroup};
use super::words::{Sentence, Word, render};
use super::{Generic, Polarity};

/// The first verb, which carries tense, agreement and negation.
#[derive(Clone, Debug)]
enum Finite {
    Modal(String),
    /// "Be", or the "have" of a perfect: "not" follows it.
    Auxiliary(String),
    /// Any other verb: it needs "do" to be negated.
    Lexical(String),
}

#[derive(Clone, Debug)]
pub struct Predicate {
    /// Adverbs, and the "you" of a locative, that precede the finite verb.
    lead: Vec<Word>,
    finite: Finite,
    is_past: bool,
    /// The rest of the verb group, without "not". If the verb is the property, it is last here.
    chain: Vec<Word>,
    pub main_verb: Word,
    /// What follows the verb group.
    pub complement: Vec<Word>,
    pub verb_is_property: bool,
    has_not: bool,
    /// The number that the complement agrees with.
    number: Number,
    /// Whether the verb has a subject of its own, as in a locative.
    has_own_subject: bool,
}

impl Predicate {
    pub fn of(generic: &Generic) -> Self {
        let mut words = generic.words.clone();
        let mut verbs = generic.verbs.clone();
        if let Some(adverb) = verbs.frequency_adverb {
            words[adverb].remove();
        }
        if let Some((plain, plain_verbs)) =
            without_hedge(&words, generic.opening.subject, verbs.finite)
        {
            (words, verbs) = (plain, plain_verbs);
        }
        if let Some(not) = verbs.not {
            words[not].remove();
        }
        let kept = |words: &[Word]| -> Vec<Word> {
            words.iter().filter(|w| !w.is_removed()).cloned().collect()
        };
        let group_end = verbs.end();
        let mut lead = kept(
            &words[if generic.is_locative {
                generic.opening.subject
            } else {
                verbs.start
            }..verbs.finite],
        );
        let mut chain = kept(&words[verbs.finite + 1..group_end]);

        let first = &words[verbs.finite];
        let finite = match first.verb_lemma() {
            _ if first.tag == Tag::Modal => Finite::Modal(plain_modal(&first.lower).to_owned()),
            lemma if lemma == "be" => Finite::Auxiliary(lemma),
            lemma if verbs.main == verbs.finite => Finite::Lexical(lemma),
            // "Do" returns by itself when the verb is negated.
            lemma if lemma == "do" => {
                let verb = chain
                    .iter()
                    .position(|word| word.tag.is_verb())
                    .unwrap_or(0);
                lead.extend(chain.drain(..verb));
                Finite::Lexical(chain.remove(0).lower)
            }
            lemma => Finite::Auxiliary(lemma),
        };
        // "No birds swim" says of birds that they do not.
        let denies =
            ["no", "few", "very few", "almost no", "not many"].contains(&generic.quantifier());
        Self {
            lead,
            finite,
            is_past: first.tag == Tag::PastVerb,
            chain,
            main_verb: words[verbs.main].clone(),
            complement: kept(&words[group_end..]),
            verb_is_property: verbs.verb_is_property(),
            has_not: verbs.not.is_some() != denies,
            number: match first.tag {
                Tag::ThirdSingularVerb => Number::Singular,
                _ if generic.is_locative => Number::Plural,
                _ => generic.stated_number(),
            },
            has_own_subject: generic.is_locative,
        }
    }

    /// The same with another property, written as it would be for a plural subject.
    pub fn with_property(&self, property: &str) -> Self {
        let mut changed = self.clone();
        let (relation, _) = self.say(Number::Plural, Polarity::Same);
        let context = format!("They {relation}");
        let skipped = generica_english::segment::words(&context).len();
        let mut words = Sentence::new(&format!("{context} {property}")).words;
        let mut words = words.split_off(skipped.min(words.len()));
        if words.is_empty() {
            return changed;
        }
        if self.verb_is_property {
            // The verb was the property, so the new property starts with a verb.
            changed.main_verb.set(words.remove(0).text);
            match (changed.chain.last_mut(), &mut changed.finite) {
                (Some(verb), Finite::Modal(_)) if verb.lower == self.main_verb.verb_lemma() => verb
                    .set(inflect::verb_lemma(
                        &changed.main_verb.lower,
                        VerbForm::Base,
                    )),
                (Some(verb), _) => verb.set(&changed.main_verb.text),
                (None, Finite::Lexical(lemma)) => {
                    *lemma = inflect::verb_lemma(&changed.main_verb.lower, VerbForm::Base)
                }
                (None, finite) => *finite = Finite::Lexical(changed.main_verb.lower.clone()),
            }
        }
        changed.complement = words;
        if !self.has_own_subject {
            changed.number = Number::Plural;
        }
        changed
    }

    /// The same as a mere possibility: "are red" becomes "can be red". A predicate that is modal,
    /// negative, past or perfect stays as it is.
    pub fn hedged(&self) -> Self {
        let mut hedged = self.clone();
        let has_infinitive = self.complement.first().is_some_and(|word| word.is("to"));
        let verb = match &self.finite {
            _ if self.is_past || self.has_not || !self.lead.is_empty() => return hedged,
            Finite::Auxiliary(lemma) if lemma == "be" => lemma,
            Finite::Lexical(lemma)
                if lemma == "need"
                    || (["have", "tend"].contains(&lemma.as_str()) && has_infinitive) =>
            {
                return hedged;
            }
            Finite::Lexical(lemma) => lemma,
            Finite::Auxiliary(_) | Finite::Modal(_) => return hedged,
        };
        let mut word = self.main_verb.clone();
        word.set(verb);
        hedged.chain.insert(0, word);
        hedged.finite = Finite::Modal("can".to_owned());
        hedged
    }

    /// The relation and the property.
    pub fn say(&self, number: Number, polarity: Polarity) -> (String, String) {
        let mut said = self.clone();
        if polarity == Polarity::Opposite {
            said.reverse();
            said.suit_polarity();
        }
        let number = if self.has_own_subject {
            self.number
        } else {
            number
        };
        if number != self.number {
            agree_property(&mut said.complement, &self.main_verb, number);
        }

        if said.has_not && !self.has_not {
            said.deny_later_verbs(number);
        }
        let mut group = said.verb_group(number);
        let mut property = render(&said.complement);
        if self.verb_is_property {
            let space = said
                .complement
                .first()
                .is_some_and(|next| next.follows_space);
            property = format!(
                "{}{}{property}",
                group.pop().unwrap_or_default(),
                if space { " " } else { "" }
            );
        }
        (group.join(" "), property)
    }

    /// The complement as it is said of a plural subject.
    pub fn plural_complement(&self) -> Vec<Word> {
        let mut complement = self.complement.clone();
        if self.number == Number::Singular && !self.has_own_subject {
            agree_property(&mut complement, &self.main_verb, Number::Plural);
        }
        complement.retain(|word| !word.is_removed());
        complement
    }

    /// Takes away a negation of any kind, or else adds "not".
    fn reverse(&mut self) {
        let is_negative = |word: &Word| word.is_any(NEGATIVE_ADVERBS);
        if self.has_not {
            self.has_not = false;
        } else if self.lead.iter().chain(&self.chain).any(is_negative) {
            self.lead
                .retain(|word| !is_negative(word) && !word.is_any(&["ever", "very", "almost"]));
            self.chain
                .retain(|word| !is_negative(word) && !word.is_any(&["ever", "very", "almost"]));
        } else if self.complement.len() > 1
            && self.complement[0].is("no")
            && !self.complement[1].is("longer")
        {
            self.complement.remove(0);
            self.restore_article();
        } else if self
            .complement
            .first()
            .is_some_and(|word| word.is("unable"))
        {
            self.complement[0].set("able");
        } else if matches!(&self.finite, Finite::Lexical(verb) if verb == "lack")
            && !self.complement.is_empty()
        {
            self.finite = Finite::Lexical("have".to_owned());
        } else {
            self.has_not = true;
            self.unhedge_only();
            self.lead
                .retain(|word| !word.is_any(&["also", "all", "both", "each"]));
            self.chain.retain(|word| !word.is_any(&["also", "all"]));
            if let Finite::Modal(modal) = &mut self.finite
                && modal == "must"
            {
                // "Must not" forbids; the denial of "must" is that there is no need.
                "need".clone_into(modal);
            }
        }
    }

    /// Brings verbs that share the subject under the denial: "does not both bark and wag its tail",
    /// or where they cannot share "do", "are not small or do not eat seeds".
    fn deny_later_verbs(&mut self, number: Number) {
        let later = later_verbs(&self.complement);
        let is_lexical = |word: &Word| word.tag != Tag::Modal && word.verb_lemma() != "be";
        let shares_do = matches!(self.finite, Finite::Lexical(_))
            && later.iter().all(|&at| is_lexical(&self.complement[at]));
        match later[..] {
            [] => {}
            _ if shares_do => {
                let is_pair = later.len() == 1 && self.complement[later[0] - 1].is("and");
                for at in later {
                    let lemma = self.complement[at].verb_lemma();
                    self.complement[at].set(lemma);
                }
                if is_pair {
                    let mut both = self.main_verb.clone();
                    both.set("both");
                    self.lead.push(both);
                }
            }
            [at] if self.complement[at - 1].is("and") && self.complement[at].tag.is_finite() => {
                let denied = inflect::negate(&render(&self.complement[at..]), number);
                self.complement[at - 1].set("or");
                self.complement[at].set(denied);
                self.complement.truncate(at + 1);
            }
            _ => {}
        }
    }

    /// The denial of "can only eat leaves" is "do not only eat leaves".
    fn unhedge_only(&mut self) {
        let is_can = matches!(&self.finite, Finite::Modal(modal) if modal == "can");
        let [only, verb, ..] = &self.chain[..] else {
            return;
        };
        if !is_can || !only.is("only") || !verb.tag.is_verb() {
            return;
        }
        let verb = self.chain.remove(1).lower;
        if verb == "be" {
            self.finite = Finite::Auxiliary(verb);
        } else {
            self.lead.push(self.chain.remove(0));
            self.finite = Finite::Lexical(verb);
        }
    }

    /// "Have no tail" becomes "have a tail".
    fn restore_article(&mut self) {
        let head = &self.complement[super::concept::head_index(&self.complement)];
        if head.tag == Tag::Noun
            && inflect::countability(&head.lower) == inflect::Countability::Count
        {
            let first = &mut self.complement[0];
            first.text = format!(
                "{} {}",
                inflect::indefinite_article(&first.text),
                first.text
            );
        }
    }

    /// "Have some teeth", but "do not have any teeth".
    fn suit_polarity(&mut self) {
        let is_short = self.complement.len() < 2;
        match self.complement.first_mut() {
            Some(first) if !is_short && self.has_not && first.is("some") => first.set("any"),
            Some(first)
                if !is_short && !self.has_not && first.is("any") && self.lead.is_empty() =>
            {
                first.set("some")
            }
            _ => {}
        }
    }

    fn verb_group(&self, number: Number) -> Vec<String> {
        let texts = |words: &[Word]| {
            words
                .iter()
                .map(|word| word.text.clone())
                .collect::<Vec<_>>()
        };
        let inflected = |lemma: &str| finite_form(lemma, self.is_past, number);
        let (subject, adverbs) = self.lead.split_at(usize::from(self.has_own_subject));
        let mut group = texts(subject);
        match (&self.finite, self.has_not) {
            (Finite::Lexical(verb), true) => {
                group.extend([inflected("do"), "not".to_owned()]);
                group.extend(texts(adverbs));
                group.push(verb.clone());
            }
            (finite, has_not) => {
                group.extend(texts(adverbs));
                let verb = match finite {
                    Finite::Modal(modal) => modal.clone(),
                    Finite::Auxiliary(lemma) | Finite::Lexical(lemma) => inflected(lemma),
                };
                group.push(match verb.as_str() {
                    "can" if has_not => "cannot".to_owned(),
                    _ if has_not => format!("{verb} not"),
                    _ => verb,
                });
            }
        }
        group.extend(texts(&self.chain));
        group
    }
}

/// Spells out a clipped modal, and makes a hedging one plain.
fn plain_modal(modal: &str) -> &str {
    match modal {
        "ca" | "may" | "might" | "could" => "can",
        "wo" | "'ll" => "will",
        _ => modal,
    }
}

/// Turns "may be able to" into "can" and "may have to" into "must", as Allaway et al. (2023) do.
fn without_hedge(words: &[Word], subject: usize, finite: usize) -> Option<(Vec<Word>, VerbGroup)> {
    let follows = |phrase: &[&str]| {
        let rest = &words[finite + 1..];
        rest.len() > phrase.len()
            && phrase
                .iter()
                .zip(rest)
                .all(|(wanted, word)| word.is(wanted))
    };
    let hedges: [(&[&str], &str); 3] = [
        (&["be", "able", "to"], "can"),
        (&["have", "to"], "must"),
        (&["need", "to"], "must"),
    ];
    let (hedge, modal) = hedges
        .into_iter()
        .find(|(hedge, _)| words[finite].is_any(&["may", "might"]) && follows(hedge))?;
    let mut plain = words.to_vec();
    plain.splice(finite + 1..=finite + hedge.len(), []);
    plain[finite].set(modal);
    let verbs = VerbGroup::read(&mut plain, subject, finite)?;
    Some((plain, verbs))
}
