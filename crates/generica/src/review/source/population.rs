//! Who or what was studied, and whether a claim speaks of more.

use std::sync::LazyLock;

use generica_english::syntax::Tag;
use generica_english::wordnet::{self, Pos, Synset};
use generica_english::{inflect, is_function_word};

use super::sentence::{Word, main_verb, span};
use super::terms;

/// Names for whoever took part, which narrow nothing.
const ANYONE: &str = "people persons humans individuals participants subjects volunteers \
    respondents patients adults those everyone";

#[derive(Clone, Copy, PartialEq)]
enum Life {
    People,
    Animals,
    Cells,
    /// Whoever lives there.
    Place,
}

/// A plural phrase for living things: "elderly men with diabetes".
pub(super) struct Group<'a> {
    pub words: &'a [Word],
    pub head: &'a Word,
    life: Life,
    /// The index of its first word.
    start: usize,
}

fn sense(noun: &str) -> Option<Synset> {
    let senses = wordnet::senses(&inflect::singular(noun), Pos::Noun);
    senses.first().copied()
}

fn is_a(noun: &str, kinds: &[&str]) -> bool {
    let mut kinds = kinds.iter().filter_map(|id| Synset::from_id(id));
    sense(noun).is_some_and(|sense| kinds.any(|kind| sense.is_a(kind)))
}

fn life(word: &Word) -> Option<Life> {
    static ANIMAL: LazyLock<Option<Synset>> = LazyLock::new(|| Synset::from_id("animal.n.01"));
    if word.is_in(ANYONE) {
        return Some(Life::People);
    } else if word.is_in("cells vitro") {
        return Some(Life::Cells);
    }
    let sense = sense(&word.lower).filter(|_| word.tag.is_noun())?;
    if word.tag == Tag::ProperNoun
        && sense.is_instance()
        && sense.lexicographer_file() == "noun.location"
    {
        return Some(Life::Place);
    }
    if sense.lexicographer_file() == "noun.person" && !sense.is_instance() {
        return Some(Life::People);
    }
    sense.is_a((*ANIMAL)?).then_some(Life::Animals)
}

/// Whether a word is for living things and takes in some that `is_named`: "birds", of owls.
pub(super) fn takes_in(word: &Word, is_named: impl Fn(&str) -> bool) -> bool {
    let kinds = || sense(&word.lower).into_iter().flat_map(Synset::descendants);
    word.is_in(ANYONE)
        || life(word).is_some() && kinds().any(|(kind, _)| is_named(kind.lemmas()[0]))
}

fn is_modifier(word: &Word) -> bool {
    (word.tag.is_adjective() || word.tag.is_noun())
        && !is_function_word(&word.lower)
        && !word.is_in("many most several few certain other more %")
}

fn groups(words: &[Word]) -> impl Iterator<Item = Group<'_>> {
    words.iter().enumerate().filter_map(|(at, head)| {
        let rest = &words[at + 1..];
        let life = life(head)?;
        let is_whole = match rest.first() {
            _ if head.is_in("vitro everyone") => true,
            Some(next) if next.tag.is_noun() => life == Life::Animals && next.is_in("model models"),
            _ => head.tag.is_plural_noun() || life == Life::Place,
        };
        if !is_whole {
            return None;
        }
        let mut start = at
            - words[..at]
                .iter()
                .rev()
                .take_while(|it| is_modifier(it))
                .count();
        let mut end = at + 1;
        if rest.first().is_some_and(|next| next.is_in("with aged")) {
            let is_part = |it: &&Word| {
                is_modifier(it)
                    || matches!(it.tag, Tag::Numeral | Tag::Possessive)
                    || it.is_in("to –")
            };
            let condition = &rest[1..=rest[1..].iter().take_while(is_part).count()];
            let last = condition
                .iter()
                .rposition(|it| it.tag.is_noun() || it.tag == Tag::Numeral);
            end += last.map_or(0, |last| last + 2);
        }
        if matches!(rest, [and, other, ..] if and.lower == "and" && self::life(other) == Some(life))
        {
            end += 2;
        }
        if life == Life::Place && words[..start].last().is_some_and(|it| it.lower == "the") {
            start -= 1;
        }
        let words = &words[start..end];
        Some(Group {
            words,
            head,
            life,
            start,
        })
    })
}

impl Group<'_> {
    fn is_bare(&self) -> bool {
        self.words.len() == 1
    }

    fn narrows(&self) -> bool {
        let is_everyone = self
            .words
            .iter()
            .all(|it| it.is_in(ANYONE) || it.is_in("men and women"))
            && self.words.len() != 1;
        // "People with higher intakes" are one side of a comparison, and not the sample.
        let is_compared = self.words[1..].iter().any(|it| it.tag == Tag::Comparative);
        !(is_everyone || is_compared || self.is_bare() && self.head.is_in(ANYONE))
    }

    /// Whether its head word takes in more than that of `studied`.
    fn is_above(&self, studied: &Group) -> bool {
        let senses = sense(&studied.head.lower).zip(sense(&self.head.lower));
        self.head.is_in(ANYONE) && !studied.head.is_in(ANYONE)
            || senses.is_some_and(|(below, above)| below != above && below.is_a(above))
    }

    /// As it reads after "in".
    pub fn name(&self, sentence: &str) -> String {
        let name = &sentence[span(self.words)];
        match self.life {
            _ if self.head.lower == "vitro" => "cultured cells".to_owned(),
            Life::Animals if !self.head.tag.is_plural_noun() => inflect::plural(&self.head.lower),
            _ if self.words[0].tag != Tag::ProperNoun => inflect::decapitalise(name),
            _ => name.to_owned(),
        }
    }
}

/// The group that a sentence holds in ("in mice"), or that is its subject.
pub(super) fn scope(words: &[Word]) -> Option<Group<'_>> {
    let verb = main_verb(words).unwrap_or(0);
    groups(words).filter(Group::narrows).find(|group| {
        let mut before = words[..group.start].iter().rev();
        match before.find(|it| !matches!(it.tag, Tag::Numeral | Tag::Determiner)) {
            Some(word) if word.is_in("in among") => true,
            Some(word)
                if group.life == Life::Animals
                    && !word.tag.is_verb()
                    && !word.is_in("of by from") =>
            {
                true
            }
            word => {
                group.start < verb
                    && matches!(group.life, Life::People | Life::Animals)
                    && !is_a(&group.head.lower, &["scientist.n.01", "writer.n.01"])
                    && word.is_none_or(|it| it.is_in("that , :"))
            }
        }
    })
}

/// The group that a sentence says was studied: "We enrolled 40 elderly men", "Mice were fed".
pub(super) fn sample(words: &[Word]) -> Option<Group<'_>> {
    let is_counted = |group: &Group| {
        words[..group.start]
            .last()
            .is_some_and(|it| it.tag == Tag::Numeral)
    };
    let is_studied = |group: &Group| {
        group.life == Life::Animals
            || matches!(&words[..group.start], [.., we, _] if we.lower == "we")
    };
    let mut groups = groups(words).filter(Group::narrows);
    groups.find(|group| is_counted(group) || is_studied(group))
}

/// How a claim outgrows the group that was studied.
pub(super) enum Wider<'a> {
    /// It names no group.
    Everyone,
    /// It names no place.
    Everywhere,
    /// It names a group that takes them in.
    Group(Group<'a>),
    /// It names some people, who were not studied at all.
    Others(Group<'a>),
}

/// `words` are those of the claim's whole `sentence`, whose frame may keep the scope.
pub(super) fn wider<'a>(
    studied: &Group,
    sentence: &str,
    words: &'a [Word],
    clause: &'a [Word],
) -> Option<Wider<'a>> {
    let named = groups(clause).find(|group| {
        let is_aside = clause[..group.start]
            .last()
            .is_some_and(|it| it.is_in("other than by"));
        matches!(group.life, Life::People | Life::Animals) && !is_aside
    });
    let head = std::slice::from_ref(studied.head);
    let names_head = terms::shared(head, sentence) > 0;
    if studied.life == Life::Place {
        // Any name may stand for the place: "UK", "English".
        let has_name = clause[1..]
            .iter()
            .any(|it| sentence[it.range.clone()].starts_with(char::is_uppercase));
        return (!names_head && !has_name && life(&clause[0]) != Some(Life::Place))
            .then_some(Wider::Everywhere);
    } else if studied.life != Life::People {
        return match named {
            _ if names_head => None,
            Some(group) if group.life == Life::People && group.is_bare() => {
                Some(Wider::Group(group))
            }
            Some(group) if group.is_above(studied) && group.start == 0 => Some(Wider::Group(group)),
            _ if words.iter().any(|it| life(it) == Some(studied.life)) => None,
            Some(group) if group.life == Life::People => Some(Wider::Others(group)),
            _ => Some(Wider::Everyone),
        };
    }
    let names_modifier = terms::shared(studied.words, sentence) > usize::from(names_head);
    let Some(group) = named else {
        let names_people = clause.iter().any(|it| life(it) == Some(Life::People));
        return (!names_head && !names_modifier && !names_people).then_some(Wider::Everyone);
    };
    let after = &clause[group.start + group.words.len()..];
    let is_narrowed = !group.is_bare()
        || after.first().is_some_and(|it| {
            it.is_in("who whose at over under from")
                || matches!(it.tag, Tag::Gerund | Tag::Participle)
        });
    let drops_head = group.is_above(studied)
        && !names_head
        && (!is_narrowed || is_a(&studied.head.lower, &["male.n.02", "female.n.02"]));
    let drops_modifiers = !studied.is_bare()
        && !names_modifier
        && !is_narrowed
        && (names_head || group.head.is_in(ANYONE));
    (drops_head || drops_modifiers).then_some(Wider::Group(group))
}
