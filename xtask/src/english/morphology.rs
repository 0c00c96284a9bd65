//! Learns usual plurals and verb forms from the English of WordNet's glosses.
//!
//! WordNet's exception lists hold every attested oddity ("brethren", "wrought") and say nothing
//! of mass nouns; its million words of definitions and examples show what is usual.

use std::collections::HashMap;

use generica_english::inflect::regular;
use generica_english::segment;
use generica_english::wordnet::Pos;

use super::database::{Database, Synset};

const COUNTING: &[&str] = &["a", "an", "each", "every", "another", "one"];
const PREPOSITIONS: &[&str] = &[
    "of",
    "with",
    "from",
    "for",
    "in",
    "into",
    "on",
    "by",
    "without",
    "containing",
    "using",
];
/// Words that, like punctuation, show that the noun before them heads its phrase.
const AFTER_NOUNS: &[&str] = &[
    "that", "which", "who", "to", "is", "was", "are", "used", "as", "at",
];

/// How often a word headed a phrase after "a", and after a preposition with no determiner.
#[derive(Clone, Copy, Default)]
pub struct Uses {
    pub anywhere: u32,
    pub counted: u32,
    pub bare: u32,
}

pub struct Morphology<'a> {
    pub database: &'a Database,
    uses: HashMap<String, Uses>,
    irregular: HashMap<(&'a str, Pos), Vec<&'a str>>,
}

impl<'a> Morphology<'a> {
    pub fn new(database: &'a Database) -> Self {
        let mut irregular: HashMap<_, Vec<_>> = HashMap::new();
        for (form, pos, base) in database.exceptions.iter().filter(|e| e.0 != e.2) {
            irregular
                .entry((base.as_str(), *pos))
                .or_default()
                .push(form.as_str());
        }
        let mut morphology = Self {
            database,
            uses: HashMap::new(),
            irregular,
        };
        for synset in &database.synsets {
            morphology.count_uses(&synset.gloss.to_lowercase());
        }
        morphology
    }

    fn count_uses(&mut self, gloss: &str) {
        let words: Vec<&str> = segment::words(gloss)
            .into_iter()
            .map(|r| &gloss[r])
            .collect();
        for (index, &word) in words.iter().enumerate() {
            let is_head = words.get(index + 1).is_none_or(|next| {
                !next.starts_with(char::is_alphanumeric)
                    || PREPOSITIONS.contains(next)
                    || AFTER_NOUNS.contains(next)
            });
            let opens = |word: &&str| COUNTING.contains(word) || PREPOSITIONS.contains(word);
            let is_adjective = |word: &str| self.has(word, Pos::Adjective);
            let opener = words[..index]
                .iter()
                .rposition(|word| opens(word) || !is_adjective(word));
            let uses = self.uses.entry(word.to_owned()).or_default();
            uses.anywhere += 1;
            if let Some(opener) = opener.filter(|_| is_head) {
                // "A kind of bird" has no article, yet "bird" is no mass noun.
                let sorts = [
                    "kind", "type", "sort", "species", "breed", "genus", "variety", "form",
                ];
                let is_sort = opener > 0 && sorts.iter().any(|s| words[opener - 1].starts_with(s));
                uses.counted += u32::from(COUNTING.contains(&words[opener]));
                uses.bare += u32::from(PREPOSITIONS.contains(&words[opener]) && !is_sort);
            }
        }
    }

    pub fn irregular_plurals(&self) -> Vec<(&'a str, String)> {
        let nouns = self
            .single_words(Pos::Noun)
            .map(|noun| (noun, self.plural(noun)));
        nouns
            .filter(|(noun, plural)| *plural != regular::add_s(noun))
            .collect()
    }

    pub fn irregular_verbs(&self) -> Vec<[String; 5]> {
        let is_regular = |[lemma, third, gerund, past, participle]: &[String; 5]| {
            *third == regular::add_s(lemma)
                && *gerund == regular::add_ing(lemma)
                && *past == regular::add_ed(lemma)
                && past == participle
        };
        let verbs = self
            .single_words(Pos::Verb)
            .map(|verb| self.verb_forms(verb));
        verbs.filter(|forms| !is_regular(forms)).collect()
    }

    pub fn plural(&self, noun: &str) -> String {
        let by_rule = regular::add_s(noun);
        let listed = self.irregular_forms(noun, Pos::Noun);
        if let Some(stem) = noun.strip_suffix("man").filter(|_| listed.is_empty()) {
            let men = format!("{stem}men");
            let is_compound = stem.len() > 2 && self.file_of(noun) == "noun.person";
            let irregular = self.uses(&men).anywhere;
            let regular = self.uses(&by_rule).anywhere;
            return if irregular > regular || (regular == 0 && is_compound) {
                men
            } else {
                by_rule
            };
        }
        let suggested = pluralizer::pluralize(noun, 2, false);
        let prefers_listed = [
            "o", "f", "fe", "is", "ouse", "oose", "tooth", "foot", "child",
        ]
        .iter()
        .any(|ending| noun.ends_with(ending));
        let mut candidates = vec![by_rule.as_str()];
        // The "cola" of the glosses is a drink, and no evidence for the plural of "colon".
        let is_homograph = |form: &str| {
            form.ends_with(['a', 'e'])
                && !["", "noun.group", self.file_of(noun)].contains(&self.file_of(form))
        };
        candidates.extend(listed.into_iter().filter(|form| !is_homograph(form)));
        // "Monarchs" and "bacteria" are in no list, so they count only if attested.
        let hard_ch = format!("{noun}s");
        let is_attested = |form: &str| form != noun && self.uses(form).anywhere > 0;
        if noun.ends_with("ch") && is_attested(&hard_ch) {
            candidates.push(&hard_ch);
        }
        if is_attested(&suggested) || noun.ends_with("sis") || noun.ends_with("person") {
            candidates.push(&suggested);
        }
        let merit = |form: &&str| {
            (
                self.uses(form).anywhere,
                *form == suggested,
                (*form != by_rule) == prefers_listed,
            )
        };
        candidates
            .into_iter()
            .max_by_key(merit)
            .unwrap_or(&by_rule)
            .to_owned()
    }

    fn verb_forms(&self, verb: &str) -> [String; 5] {
        if verb == "be" {
            return ["be", "is", "being", "was", "been"].map(String::from);
        }
        let listed = self.irregular_forms(verb, Pos::Verb);
        // The later of equally common forms wins, so a listed form beats an unattested rule.
        let usual = |by_rule: String, wanted: &dyn Fn(&str) -> bool| {
            let forms = listed
                .iter()
                .filter(|form| wanted(form))
                .map(|form| form.to_string());
            [by_rule]
                .into_iter()
                .chain(forms)
                .max_by_key(|form| self.uses_as_form_of(verb, form))
                .unwrap()
        };
        let third = match regular::add_s(verb) {
            _ if verb == "have" => "has".to_owned(),
            _ if verb
                .strip_suffix('o')
                .is_some_and(|stem| !stem.ends_with(['e', 'i', 'o'])) =>
            {
                format!("{verb}es")
            }
            by_rule => usual(by_rule, &|form| form.ends_with("es")),
        };
        let doubled = listed
            .iter()
            .find(|form| form.ends_with("ing") && form.len() > verb.len() + 3);
        let gerund = match doubled {
            // "Taped" and "taping" belong to "tape", however common they are.
            Some(form) if self.has(&format!("{verb}e"), Pos::Verb) => form.to_string(),
            _ => usual(regular::add_ing(verb), &|form| form.ends_with("ing")),
        };
        let by_rule = match gerund
            .strip_suffix("ing")
            .filter(|stem| stem.len() > verb.len())
        {
            Some(stem) => format!("{stem}ed"),
            None => regular::add_ed(verb),
        };
        let is_past = |form: &str| !form.ends_with("ing") && !form.ends_with('s');
        // Of "sang" and "sung", or "flew" and "flown", the second is the participle.
        let is_participle = |form: &str| {
            let strong = ["en", "wn", "rn", "ain", "rne", "one"]
                .iter()
                .any(|e| form.ends_with(e));
            let has_a_twin =
                form.contains('u') && listed.contains(&replace_last(form, 'u', "a").as_str());
            (strong && !form.ends_with("hone")) || has_a_twin
        };
        let never_takes_ed = verb.ends_with(['t', 'd'])
            && self.uses_as_form_of(verb, &by_rule) == 0
            && !listed
                .iter()
                .any(|form| is_past(form) && !is_participle(form))
            && (doubled.is_some()
                || self.uses(verb).anywhere > 25 && self.uses(&gerund).anywhere > 0);
        let past = if never_takes_ed {
            verb.to_owned()
        } else {
            usual(by_rule, &|form| is_past(form) && !is_participle(form))
        };
        let attested = listed.iter().filter(|form| is_participle(form));
        let participle = match attested.max_by_key(|form| self.uses(form).anywhere) {
            Some(form)
                if !past.ends_with("ed")
                    || self.uses(form).anywhere * 8 >= self.uses(&past).anywhere =>
            {
                form.to_string()
            }
            _ if past == replace_last(verb, 'u', "a") || past.ends_with("came") => verb.to_owned(),
            _ => past.clone(),
        };
        [verb.to_owned(), third, gerund, past, participle]
    }

    /// How often `form` occurs, unless it is likely another word: "seed" is not the past of "see",
    /// nor "putted" that of "put".
    fn uses_as_form_of(&self, verb: &str, form: &str) -> u32 {
        let stem = form.strip_suffix("ed").unwrap_or(verb);
        let is_another = form.ends_with("eed") && self.has(form, Pos::Noun)
            || stem.len() > verb.len() && self.has(stem, Pos::Verb);
        if is_another {
            0
        } else {
            self.uses(form).anywhere
        }
    }

    /// The first sense that is spelled in lower case, or else the first.
    pub fn main_sense(&self, noun: &str) -> Option<&'a Synset> {
        let senses = self.database.senses_of(noun, Pos::Noun);
        let common = senses
            .iter()
            .find(|(sense, _)| sense.members.iter().any(|m| m.0 == noun));
        common.or(senses.first()).map(|&(sense, _)| sense)
    }

    fn file_of(&self, noun: &str) -> &'static str {
        self.main_sense(noun).map_or("", Synset::file_name)
    }

    fn single_words(&self, pos: Pos) -> impl Iterator<Item = &'a str> {
        let words = self.database.senses.keys().map(String::as_str);
        words.filter(move |word| !word.contains(' ') && self.has(word, pos))
    }

    fn irregular_forms<'b>(&'b self, lemma: &'b str, pos: Pos) -> Vec<&'b str> {
        self.irregular
            .get(&(lemma, pos))
            .cloned()
            .unwrap_or_default()
    }

    pub fn has(&self, lemma: &str, pos: Pos) -> bool {
        !self.database.senses_of(lemma, pos).is_empty()
    }

    pub fn uses(&self, word: &str) -> Uses {
        self.uses.get(word).copied().unwrap_or_default()
    }
}

fn replace_last(word: &str, old: char, new: &str) -> String {
    word.rsplit_once(old)
        .map_or(String::new(), |(start, end)| format!("{start}{new}{end}"))
}
