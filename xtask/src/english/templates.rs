//! Makes short generics from templates and WordNet's vocabulary, with their tags and trees.
//!
//! The treebank has almost no sentences like "Sharks attack swimmers". These are nonsense, but
//! their words are drawn by frequency, so they teach how to weigh agreement against frequency.

use fastrand::Rng;
use generica_english::inflect::{self, Countability, Number, VerbForm};
use generica_english::rebuild::Example;
use generica_english::syntax::{Dependency, Tag};
use generica_english::wordnet::{self, Pos};

const PREPOSITIONS: &[&str] = &[
    "in", "in", "on", "with", "from", "for", "at", "by", "of", "like",
];
const ADVERBS: &[&str] = &[
    "usually", "often", "also", "never", "rarely", "only", "always",
];
const CONCRETE: &[&str] = &[
    "noun.animal",
    "noun.artifact",
    "noun.body",
    "noun.food",
    "noun.person",
    "noun.plant",
    "noun.substance",
    "noun.object",
    "noun.phenomenon",
];

pub fn generics(count: usize) -> Vec<Example> {
    let vocabulary = Vocabulary::new();
    let mut random = Rng::with_seed(1);
    let generic = |_| {
        Writer {
            vocabulary: &vocabulary,
            random: random.fork(),
            example: Example::default(),
        }
        .generic()
    };
    (0..count).map(generic).collect()
}

/// Lemmas to draw from, each with the running total of their weights.
struct Urn(Vec<(&'static str, u64)>);

impl Urn {
    fn new(pos: Pos, weight: impl Fn(&str) -> u64) -> Self {
        let mut total = 0;
        let plain = |lemma: &&str| {
            lemma.len() > 2
                && lemma.bytes().all(|b| b.is_ascii_lowercase() || b == b' ')
                && !wordnet::is_always_capitalised(lemma)
        };
        let weighted = wordnet::lemmas(pos).filter(plain).map(|lemma| {
            total += weight(lemma);
            (lemma, total)
        });
        Self(weighted.collect())
    }

    fn draw(&self, random: &mut Rng) -> &'static str {
        let ticket = random.u64(..self.0[self.0.len() - 1].1);
        self.0[self.0.partition_point(|entry| entry.1 <= ticket)].0
    }
}

struct Vocabulary {
    count_nouns: Urn,
    mass_nouns: Urn,
    compounds: Urn,
    verbs: Urn,
    adjectives: Urn,
    adverbs: Urn,
}

impl Vocabulary {
    fn new() -> Self {
        // Flatter than real frequencies, so that words the concordance missed are drawn too.
        let single = |lemma: &str, pos| {
            let frequency = u64::from(wordnet::frequency(lemma, pos));
            let senses = wordnet::senses(lemma, pos).len().min(4) as u64;
            u64::from(!lemma.contains(' '))
                * (senses + frequency.isqrt() * 6 + frequency.min(200) / 2)
        };
        let noun = |lemma: &str| {
            let file = wordnet::senses(lemma, Pos::Noun)[0].lexicographer_file();
            single(lemma, Pos::Noun) * if CONCRETE.contains(&file) { 3 } else { 1 }
        };
        let mass_share = |lemma: &str| match inflect::countability(lemma) {
            Countability::Mass => 30,
            Countability::Either => 15,
            Countability::Count => 1,
            Countability::Invariant | Countability::PluralOnly => 0,
        };
        let is_auxiliary = |lemma: &str| inflect::is_modal(lemma) || lemma == "have";
        Self {
            count_nouns: Urn::new(Pos::Noun, |lemma| noun(lemma) * (32 - mass_share(lemma))),
            mass_nouns: Urn::new(Pos::Noun, |lemma| noun(lemma) * mass_share(lemma)),
            compounds: Urn::new(Pos::Noun, |lemma| {
                let words: Vec<&str> = lemma.split(' ').collect();
                let is_pair =
                    words.len() == 2 && words.iter().all(|w| wordnet::contains(w, Pos::Noun));
                u64::from(is_pair) * (1 + u64::from(wordnet::frequency(lemma, Pos::Noun)))
            }),
            verbs: Urn::new(Pos::Verb, |l| {
                u64::from(!is_auxiliary(l)) * single(l, Pos::Verb)
            }),
            adjectives: Urn::new(Pos::Adjective, |lemma| {
                u64::from(is_mostly(lemma, Pos::Adjective)) * single(lemma, Pos::Adjective)
            }),
            adverbs: Urn::new(Pos::Adverb, |l| {
                u64::from(l.ends_with("ly")) * single(l, Pos::Adverb)
            }),
        }
    }
}

/// Whether a lemma has this part of speech more often than any other, and is no function word.
fn is_mostly(lemma: &str, pos: Pos) -> bool {
    let is_numeral = wordnet::senses(lemma, Pos::Noun)
        .iter()
        .any(|sense| sense.lexicographer_file() == "noun.quantity");
    let determiners = [
        "all", "any", "some", "each", "every", "most", "more", "less", "both", "another",
    ];
    wordnet::contains(lemma, pos)
        && !is_numeral
        && !determiners.contains(&lemma)
        && Pos::ALL
            .iter()
            .all(|&other| wordnet::frequency(lemma, other) <= wordnet::frequency(lemma, pos))
}

/// Writes one sentence from left to right. Methods return the index of their phrase's head.
struct Writer<'a> {
    vocabulary: &'a Vocabulary,
    random: Rng,
    example: Example,
}

impl Writer<'_> {
    fn generic(mut self) -> Example {
        let number = if self.chance(76) {
            Number::Plural
        } else {
            Number::Singular
        };
        let subject = self.subject(number);
        let root = self.predicate(number);
        self.attach(subject, root, Dependency::Subject);
        if self.chance(50) {
            let stop = self.word(".", Tag::FullStop);
            self.attach(stop, root, Dependency::Punctuation);
        }
        if self.chance(85) {
            self.example.words[0] = inflect::capitalise(&self.example.words[0]);
        }
        self.example
    }

    fn subject(&mut self, number: Number) -> usize {
        let determiner = self
            .chance(if number == Number::Plural { 15 } else { 25 })
            .then(|| {
                let (word, tag) = match (number, self.random.u8(..3)) {
                    (Number::Singular, _) => ("a", Tag::Determiner),
                    (_, 0) => ("all", Tag::Determiner),
                    (_, 1) => ("some", Tag::Determiner),
                    _ => ("most", Tag::Superlative),
                };
                self.word(word, tag)
            });
        let head = self.nominal(number, determiner.is_some(), 22);
        if let Some(determiner) = determiner {
            let is_adjective = self.example.tags[determiner].is_adjective();
            let relation = if is_adjective {
                Dependency::Adjective
            } else {
                Dependency::Determiner
            };
            self.attach(determiner, head, relation);
        }
        match self.random.u8(..100) {
            0..5 => self.prepositional_phrase(head, Dependency::NounModifier),
            5..7 if number == Number::Plural => {
                let and = self.word("and", Tag::Conjunction);
                let second = self.nominal(number, false, 10);
                self.attach(and, second, Dependency::Conjunction);
                self.attach(second, head, Dependency::Conjunct);
            }
            7..9 => {
                let that = self.word("that", Tag::WhDeterminer);
                let verb = self.predicate(number);
                self.attach(that, verb, Dependency::Subject);
                self.attach(verb, head, Dependency::RelativeClause);
            }
            _ => {}
        }
        head
    }

    fn predicate(&mut self, number: Number) -> usize {
        let (form, tag, copula) = match number {
            Number::Plural => (VerbForm::Base, Tag::PresentVerb, "are"),
            Number::Singular => (VerbForm::ThirdSingular, Tag::ThirdSingularVerb, "is"),
        };
        let lemma = self.vocabulary.verbs.draw(&mut self.random);
        let adverb = self.chance(5).then(|| self.one_of(ADVERBS, Tag::Adverb));
        let head = match self.random.u8(..100) {
            0..5 => {
                let copula = self.word(copula, tag);
                let complement = if self.chance(50) {
                    self.adjective()
                } else {
                    self.object()
                };
                self.attach(copula, complement, Dependency::Copula);
                complement
            }
            5..10 => {
                let modal = self.one_of(&["can", "can", "may", "must"], Tag::Modal);
                let verb = self.word(lemma, Tag::BaseVerb);
                self.attach(modal, verb, Dependency::Auxiliary);
                self.complements(verb)
            }
            10..13 => {
                let verb = self.word(&inflect::conjugate("have", form), tag);
                let object = self.object();
                self.attach(object, verb, Dependency::Object);
                verb
            }
            _ => {
                let verb = self.word(&inflect::conjugate(lemma, form), tag);
                self.complements(verb)
            }
        };
        if let Some(adverb) = adverb {
            self.attach(adverb, head, Dependency::Adverb);
        }
        head
    }

    fn complements(&mut self, verb: usize) -> usize {
        let choice = self.random.u8(..100);
        if choice < 60 {
            let object = self.object();
            self.attach(object, verb, Dependency::Object);
        }
        match choice {
            52..76 => self.prepositional_phrase(verb, Dependency::Oblique),
            76..79 => {
                let lemma = self.vocabulary.adverbs.draw(&mut self.random);
                let adverb = self.word(lemma, Tag::Adverb);
                self.attach(adverb, verb, Dependency::Adverb);
            }
            _ => {}
        }
        verb
    }

    fn prepositional_phrase(&mut self, head: usize, relation: Dependency) {
        let preposition = self.one_of(PREPOSITIONS, Tag::Preposition);
        let object = self.object();
        self.attach(preposition, object, Dependency::Case);
        self.attach(object, head, relation);
    }

    fn object(&mut self) -> usize {
        let number = if self.chance(55) {
            Number::Plural
        } else {
            Number::Singular
        };
        let articles: &[&str] = if number == Number::Plural {
            &["the"]
        } else {
            &["the", "a"]
        };
        let determiner = self
            .chance(15)
            .then(|| self.one_of(articles, Tag::Determiner));
        let head = self.nominal(number, determiner.is_some(), 8);
        if let Some(determiner) = determiner {
            self.attach(determiner, head, Dependency::Determiner);
        }
        head
    }

    /// A noun with its modifiers; `compounds` is the percentage that have a noun before them.
    fn nominal(&mut self, number: Number, has_determiner: bool, compounds: u8) -> usize {
        let vocabulary = self.vocabulary;
        let is_mass = number == Number::Singular && !has_determiner;
        let nouns = if is_mass {
            &vocabulary.mass_nouns
        } else {
            &vocabulary.count_nouns
        };
        let mut noun = nouns.draw(&mut self.random);
        let mut modifiers = Vec::new();
        if self.chance(14) {
            modifiers.push((self.adjective(), Dependency::Adjective));
        } else if self.chance(3) {
            let (form, tag) = if self.chance(60) {
                (VerbForm::Gerund, Tag::Gerund)
            } else {
                (VerbForm::Participle, Tag::Participle)
            };
            let participle = inflect::conjugate(vocabulary.verbs.draw(&mut self.random), form);
            modifiers.push((self.word(&participle, tag), Dependency::Adjective));
        }
        if self.chance(compounds) {
            let mut first = inflect::singular(vocabulary.count_nouns.draw(&mut self.random));
            let listed = vocabulary.compounds.draw(&mut self.random);
            if self.chance(55) && inflect::is_mass(listed) == is_mass {
                let (modifier, head) = listed.split_once(' ').expect("compounds have two words");
                (first, noun) = (modifier.to_owned(), head);
            }
            modifiers.push(if is_mostly(&first, Pos::Adjective) {
                (self.word(&first, Tag::Adjective), Dependency::Adjective)
            } else {
                (self.noun(&first), Dependency::Compound)
            });
        }
        let head = match number {
            Number::Plural => self.word(&inflect::plural(noun), Tag::PluralNoun),
            Number::Singular => self.word(&inflect::singular(noun), Tag::Noun),
        };
        for (modifier, relation) in modifiers {
            self.attach(modifier, head, relation);
        }
        head
    }

    fn noun(&mut self, word: &str) -> usize {
        self.word(
            word,
            if inflect::is_plural(word) {
                Tag::PluralNoun
            } else {
                Tag::Noun
            },
        )
    }

    fn adjective(&mut self) -> usize {
        let lemma = self.vocabulary.adjectives.draw(&mut self.random);
        self.word(lemma, Tag::Adjective)
    }

    fn one_of(&mut self, words: &[&str], tag: Tag) -> usize {
        let word = words[self.random.u32(..words.len() as u32) as usize];
        self.word(word, tag)
    }

    fn word(&mut self, word: &str, tag: Tag) -> usize {
        self.example.words.push(word.to_owned());
        self.example.tags.push(tag);
        self.example.heads.push(None);
        self.example.dependencies.push(Dependency::Root);
        self.example.words.len() - 1
    }

    fn attach(&mut self, dependent: usize, head: usize, relation: Dependency) {
        self.example.heads[dependent] = Some(head);
        self.example.dependencies[dependent] = relation;
    }

    fn chance(&mut self, percent: u8) -> bool {
        self.random.u8(..100) < percent
    }
}
