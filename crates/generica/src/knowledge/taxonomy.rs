//! What WordNet's tree knows better than a small model: what a kind is, and what it is like.

use std::cmp::Reverse;

use generica_engine::Tokenizer;
use generica_english::inflect;
use generica_english::wordnet::{self, Pos, Synset};

use super::{Statement, sense};
use crate::generic::{NounPhrase, Number, is_people};

/// The commonest senses of a predicate noun; later ones are mostly figures of speech.
const PREDICATE_SENSES: usize = 2;
/// WordNet's small taxa are often out of date (its pandas are no bears), but its large ones are right.
const LARGE_TAXON: usize = 80;
/// How many kinds make a baseline.
const COMPARED: usize = 5;
/// Kinds under a group of more senses than this have too little in common.
const BROADEST: usize = 12_000;

/// The noun senses of a phrase as it stands in a sentence.
pub(crate) fn senses_of(phrase: &str) -> Vec<Synset> {
    let phrase = phrase.strip_prefix("the ").unwrap_or(phrase);
    let mut senses = wordnet::senses(&inflect::singular(phrase), Pos::Noun);
    let own = wordnet::senses(phrase, Pos::Noun);
    if own != senses {
        senses.extend(own);
    }
    senses
}

/// Whether a statement of the form "Ks are Ls" is true, where WordNet leaves no doubt.
pub(super) fn settles(statement: &Statement) -> Option<bool> {
    let frame = &statement.frame;
    let classes = classes(statement)?;
    if statement.is_modified() {
        return None;
    }
    // Not the sense that suits the sentence best: WordNet has a fish called a dolphin.
    let stated = statement.sense.filter(|_| statement.is_sense_stated);
    let meant = stated.or_else(|| sense::favourite(frame))?;
    let is_animal = |sense: &&Synset| sense.lexicographer_file() == "noun.animal";
    if (classes.iter().take(PREDICATE_SENSES)).any(|&class| meant.is_a(class)) {
        return Some(true);
    }
    // A second sense, as "carnivores" and "bugs" have, is a looser one.
    let [class] = classes.iter().filter(is_animal).collect::<Vec<_>>()[..] else {
        return None;
    };
    is_outside(meant, *class).then_some(false)
}

/// Whether a statement "Ks are Ls" is true in any of WordNet's senses of the two, however rare.
pub(super) fn is_true_in_some_sense(statement: &Statement) -> bool {
    let is_open = !statement.is_modified() && !statement.is_sense_stated;
    let classes = classes(statement).filter(|_| is_open).unwrap_or_default();
    let senses = senses_of(&statement.frame.kind().text);
    (senses.iter()).any(|sense| classes.iter().any(|&class| sense.is_a(class)))
}

/// The senses of L, if the statement is "Ks are Ls".
fn classes(statement: &Statement) -> Option<Vec<Synset>> {
    let frame = &statement.frame;
    let predicate = frame.predicate(Number::Plural, frame.affirmative());
    Some(senses_of(predicate.strip_prefix("are ")?))
}

/// Whether WordNet leaves no doubt that `sense` is no `class`.
pub(super) fn is_outside(sense: Synset, class: Synset) -> bool {
    let is_apart = !sense.is_a(class) && !class.is_a(sense);
    is_taxon(sense) && is_taxon(class) && is_apart && class.descendants().len() >= LARGE_TAXON
}

/// The senses of the kind that WordNet has under the noun of a statement "Ks are … Ls …".
pub(super) fn senses_in_class(statement: &Statement) -> Vec<Synset> {
    let Some(class) = statement.frame.class().filter(|_| !statement.is_denied) else {
        return Vec::new();
    };
    let classes = wordnet::senses(&class.lemma, Pos::Noun);
    let is_in_class = |sense: Synset| classes.iter().any(|&it| it != sense && sense.is_a(it));
    let mut senses = sense::of(&statement.frame);
    senses.retain(|&sense| {
        is_in_class(sense)
            && !is_people(sense)
            && !sense.is_instance()
            && sense.lexicographer_file() != "noun.person"
    });
    senses
}

/// As opposed to a role, such as pet or predator.
fn is_taxon(sense: Synset) -> bool {
    let mut roots = ["chordate.n.01", "arthropod.n.01", "mollusk.n.01"].into_iter();
    roots.any(|id| Synset::from_id(id).is_some_and(|root| sense.is_a(root)))
}

/// The nearest familiar group that `sense` belongs to, and its most familiar other members.
pub(super) fn comparable(
    sense: Synset,
    tokenizer: &dyn Tokenizer,
) -> Option<(String, Vec<NounPhrase>)> {
    // A word that a model has one token for is common, though WordNet's small corpus may lack it.
    let familiar_name = |sense: Synset| {
        let lemma = sense.lemmas()[0];
        let is_one_token = || {
            tokenizer
                .encode(&format!(" {lemma}"))
                .is_ok_and(|it| it.tokens.len() == 1)
        };
        let is_familiar = lemma.chars().all(|letter| letter.is_ascii_lowercase())
            && wordnet::senses(lemma, Pos::Noun).first() == Some(&sense)
            && (sense.frequency(lemma) > 0 || is_one_token());
        (is_familiar && !is_people(sense)).then_some(lemma)
    };
    for (group, _) in sense.ancestors() {
        let Some(group_name) = familiar_name(group) else {
            continue;
        };
        let members = Some(group.descendants()).filter(|members| members.len() <= BROADEST)?;
        let members = members.into_iter().map(|(member, _)| member);
        let mut members: Vec<_> = members
            .filter_map(|it| Some((it, familiar_name(it)?)))
            .collect();
        members.sort_by_key(|&(member, name)| Reverse(member.frequency(name)));
        let mut chosen = vec![(sense, "")];
        for (member, name) in members {
            if !(chosen.iter()).any(|&(other, _)| member.is_a(other) || other.is_a(member)) {
                chosen.push((member, name));
            }
            if chosen.len() > COMPARED {
                let kinds = chosen[1..]
                    .iter()
                    .map(|(_, name)| NounPhrase::kind_of(name));
                return Some((inflect::plural(group_name), kinds.collect()));
            }
        }
    }
    None
}
