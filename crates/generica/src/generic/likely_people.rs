//! Whether a subject more likely than not names people. Unlike the guard in `people`, this takes an
//! unknown word for a thing, and heeds the topic: "females" and "producers" may be other creatures.

use generica_english::inflect::{self, Countability, Number};
use generica_english::syntax::Tag;
use generica_english::wordnet::{self, Pos, Synset};

use super::people::{
    self, is_collective, is_concrete, is_creature, is_name, kinds, may_name_people,
};
use super::{Suspicion, Word, head_index, is_people};

/// A noun that was tagged this often as people is that on any topic.
const WELL_ATTESTED: u32 = 10;
/// How new names for people end.
const ENDINGS: [&str; 8] = ["ians", "ans", "ists", "ese", "ers", "ials", "folk", "men"];

/// Whether a subject, whose head is `words[head]` and which follows the prose `before`, names people
/// or what is theirs.
pub(crate) fn names_people(words: &[Word], head: usize, before: &str) -> bool {
    let are_people = |at: usize| match Reading::of(words, at) {
        Reading::People => true,
        Reading::PeopleOrCreatures => !is_about_creatures(before),
        Reading::Other => false,
    };
    let next = words.get(head + 1);
    if next.is_some_and(|next| next.is("who")) || are_people(head) {
        return true;
    }
    let sense = kinds(&inflect::singular(&words[head].lower))
        .first()
        .copied();
    if sense.is_some_and(is_concrete) {
        return false;
    }
    // "Women's brains", "the brains of teenagers" and "Italian families".
    let has_owner = (1..head).any(|at| words[at].tag == Tag::Possessive && are_people(at - 1));
    let is_of_people = next.is_some_and(|next| next.is("of"))
        && words.len() > head + 2
        && are_people(head + 2 + head_index(&words[head + 2..]));
    let is_named_group = sense.is_some_and(is_collective)
        && (words[..head].iter()).any(|word| word.tag.is_adjective() && is_name(&word.lower));
    has_owner || is_of_people || is_named_group
}

/// Whether a word by itself mostly names people, or says which people: "nurses", "public", "Greek".
pub(crate) fn names_group(word: &Word) -> bool {
    let lemma = inflect::singular(&word.lower);
    // WordNet has people called "haves".
    let first = kinds(&lemma)
        .first()
        .copied()
        .filter(|_| word.tag.is_noun());
    let is_nation = word.text.starts_with(char::is_uppercase) && is_name(&lemma);
    is_nation
        || first.is_some_and(|it| is_collective(it) || is_people(it) && may_name_people(&word.text))
}

enum Reading {
    People,
    PeopleOrCreatures,
    Other,
}

impl Reading {
    fn of(words: &[Word], at: usize) -> Self {
        let word = &words[at];
        let noun = inflect::singular(&word.lower);
        let compound = (at > 0).then(|| format!("{} {noun}", words[at - 1].lower));
        let lemma = (compound.filter(|it| wordnet::contains(it, Pos::Noun))).unwrap_or(noun);
        let is_plural = inflect::is_plural(&word.lower);
        let follows_the = at == 1 && words[0].is("the");
        let senses = kinds(&lemma);
        let Some(&first) = senses.first() else {
            return match () {
                () if follows_the && word.tag.is_adjective() => Self::People,
                () if ENDINGS.iter().any(|end| word.lower.ends_with(end)) => {
                    Self::PeopleOrCreatures
                }
                () => Self::Other,
            };
        };
        let files = ["noun.person", "noun.group", "noun.animal", "noun.Tops"];
        if !senses
            .iter()
            .any(|sense| files.contains(&sense.lexicographer_file()))
        {
            return Self::Other;
        }
        // "White" with no article is the colour.
        let mut phrase = words[..at]
            .iter()
            .rev()
            .take_while(|it| it.tag != Tag::Preposition);
        let is_bare = !phrase.any(|it| it.tag == Tag::Determiner);
        let is_stuff = matches!(
            inflect::countability(&lemma),
            Countability::Mass | Countability::Either
        );
        let is_quality = senses
            .iter()
            .any(|it| it.lexicographer_file() == "noun.attribute");
        if is_bare
            && !is_plural
            && (is_stuff || is_quality)
            && !wordnet::is_always_capitalised(&lemma)
            && !word.is("people")
        {
            return Self::Other;
        }
        let uses = |pos| wordnet::frequency(&lemma, pos);
        // "Blacks", "females", "the French" and "the rich".
        let is_label = wordnet::contains(&lemma, Pos::Adjective)
            && (is_plural || follows_the)
            && senses.iter().any(|&sense| is_people(sense))
            && (is_name(&lemma) || 2 * uses(Pos::Adjective) > uses(Pos::Noun));
        let number = if is_plural {
            Number::Plural
        } else {
            Number::Singular
        };
        let suspicion = Suspicion::of_noun(&lemma, number);
        let is_sure = suspicion == Suspicion::Certain
            || is_name(&lemma)
            || first.frequency(&lemma) >= WELL_ATTESTED;
        match () {
            () if word.is_any(&["people", "humans"]) => Self::People,
            () if !(is_label || is_people(first) && suspicion >= Suspicion::Strong) => Self::Other,
            () if is_sure && !may_be_creature(&lemma) => Self::People,
            () => Self::PeopleOrCreatures,
        }
    }
}

/// Whether a noun for people is also one for any living thing: "parent", "individual".
fn may_be_creature(lemma: &str) -> bool {
    let is_general = |sense: Synset| is_creature(sense) || sense.gloss().contains("organism");
    // A member is of whatever its group is.
    lemma == "member" || kinds(lemma).into_iter().any(is_general)
}

/// Whether a text has more plurals that name animals or plants than people.
fn is_about_creatures(text: &str) -> bool {
    let vote = |word: &str| {
        let lower = word.to_lowercase();
        let lemma = inflect::singular(&lower);
        match kinds(&lemma).first().filter(|_| lemma != lower) {
            // WordNet files the broadest nouns elsewhere.
            _ if ["species", "organisms", "animals", "plants"].contains(&&*lower) => 1,
            Some(&sense) if is_creature(sense) => i32::from(!may_name_people(word)),
            Some(&sense) if is_people(sense) && sense.frequency(&lemma) >= WELL_ATTESTED => {
                -i32::from(!may_be_creature(&lemma))
            }
            _ => 0,
        }
    };
    people::words(text).map(vote).sum::<i32>() > 0
}
