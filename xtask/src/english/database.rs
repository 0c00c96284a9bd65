//! Reads WordNet's database files, whose format is described in wndb(5).

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::{Context, Result};
use generica_english::wordnet::Pos;

const FILE_NAMES: [&str; 4] = ["noun", "verb", "adj", "adv"];

/// A synset's part of speech and byte offset, by which the files name it.
type Address = (Pos, u32);

pub struct Pointer {
    pub symbol: String,
    pub target: Address,
    /// For a pointer between words: their places in the two synsets, counted from 1.
    pub words: (usize, usize),
}

pub struct Synset {
    pub file: u8,
    /// Each lemma as spelled, with the number that tells its senses in one file apart.
    pub members: Vec<(String, u8)>,
    pub pointers: Vec<Pointer>,
    /// The definition and the example sentences.
    pub gloss: String,
}

#[derive(Default)]
pub struct Database {
    pub synsets: Vec<Synset>,
    /// For each lower-case lemma, its synsets in order, with its tagged count in each.
    pub senses: BTreeMap<String, Vec<(u32, u16)>>,
    /// Sorted (irregular form, part of speech, base form).
    pub exceptions: Vec<(String, Pos, String)>,
    numbers: HashMap<Address, u32>,
}

impl Database {
    pub fn read(folder: &Path) -> Result<Self> {
        let mut database = Self::default();
        for (pos, name) in Pos::ALL.into_iter().zip(FILE_NAMES) {
            each_line(folder, &format!("data.{name}"), |line| {
                database.add_synset(pos, line)
            })?;
            each_line(folder, &format!("index.{name}"), |line| {
                database.add_lemma(pos, line)
            })?;
            each_line(folder, &format!("{name}.exc"), |line| {
                let mut words = line.split_whitespace().map(spaced);
                let form = words.next()?;
                database
                    .exceptions
                    .extend(words.map(|base| (form.clone(), pos, base)));
                Some(())
            })?;
        }
        database.exceptions.sort();
        database.exceptions.dedup();
        each_line(folder, "cntlist.rev", |line| database.add_count(line))?;
        Ok(database)
    }

    /// The synsets that `synset` points to with any of the symbols.
    pub fn targets(&self, synset: &Synset, symbols: &[&str]) -> Vec<u32> {
        let chosen = synset
            .pointers
            .iter()
            .filter(|p| symbols.contains(&p.symbol.as_str()));
        chosen.map(|pointer| self.number(pointer)).collect()
    }

    pub fn number(&self, pointer: &Pointer) -> u32 {
        self.numbers[&pointer.target]
    }

    /// The senses of a lemma in one part of speech, with their counts.
    pub fn senses_of(&self, lemma: &str, pos: Pos) -> Vec<(&Synset, u16)> {
        let senses = self.senses.get(lemma).into_iter().flatten();
        let senses = senses.map(|&(number, count)| (&self.synsets[number as usize], count));
        senses.filter(|(synset, _)| synset.pos() == pos).collect()
    }

    fn add_synset(&mut self, pos: Pos, line: &str) -> Option<()> {
        let (fields, gloss) = line.split_once(" | ")?;
        let mut fields = fields.split(' ');
        let offset = fields.next()?.parse().ok()?;
        let file = fields.next()?.parse().ok()?;
        let hex = |field: &str| u8::from_str_radix(field, 16).ok();
        let members = (0..hex(fields.nth(1)?)?)
            // An adjective may end in a mark of its position, such as "(p)".
            .map(|_| {
                Some((
                    spaced(fields.next()?.split('(').next()?),
                    hex(fields.next()?)?,
                ))
            })
            .collect::<Option<_>>()?;
        let pointers = (0..fields.next()?.parse().ok()?)
            .map(|_: u32| {
                let symbol = fields.next()?.to_owned();
                let offset = fields.next()?.parse().ok()?;
                let pos = match fields.next()? {
                    "n" => Pos::Noun,
                    "v" => Pos::Verb,
                    "r" => Pos::Adverb,
                    _ => Pos::Adjective,
                };
                let (from, to) = fields.next()?.split_at_checked(2)?;
                let words = (hex(from)?.into(), hex(to)?.into());
                Some(Pointer {
                    symbol,
                    target: (pos, offset),
                    words,
                })
            })
            .collect::<Option<_>>()?;
        self.numbers
            .insert((pos, offset), self.synsets.len() as u32);
        self.synsets.push(Synset {
            file,
            members,
            pointers,
            gloss: gloss.trim().to_owned(),
        });
        Some(())
    }

    fn add_lemma(&mut self, pos: Pos, line: &str) -> Option<()> {
        let fields: Vec<&str> = line.split_whitespace().collect();
        let count: usize = fields.get(2)?.parse().ok()?;
        let senses = self.senses.entry(spaced(fields[0])).or_default();
        for offset in &fields[fields.len().checked_sub(count)?..] {
            senses.push((*self.numbers.get(&(pos, offset.parse().ok()?))?, 0));
        }
        Some(())
    }

    /// A line is `lemma%type:file:id:head:head_id sense count`. Some sense numbers are stale,
    /// so they serve only for satellite adjectives, which the rest of the key does not identify.
    fn add_count(&mut self, line: &str) -> Option<()> {
        let (lemma, rest) = line.split_once('%')?;
        let fields: Vec<&str> = rest.split([':', ' ']).collect();
        let [kind, file, id, _, _, sense, count] = fields[..] else {
            return None;
        };
        let (file, id, sense): (u8, u8, usize) =
            (file.parse().ok()?, id.parse().ok()?, sense.parse().ok()?);
        let lemma = spaced(lemma);
        let synset = |entry: &(u32, u16)| &self.synsets[entry.0 as usize];
        let mut senses = self.senses.get_mut(&lemma).into_iter().flatten();
        let entry = if kind == "5" {
            senses
                .filter(|entry| synset(entry).pos() == Pos::Adjective)
                .nth(sense.checked_sub(1)?)
        } else {
            let is_key = |member: &(String, u8)| member.1 == id && member.0.to_lowercase() == lemma;
            senses.find(|e| synset(e).file == file && synset(e).members.iter().any(is_key))
        };
        if let Some(entry) = entry {
            entry.1 = entry.1.max(count.parse().ok()?);
        }
        Some(())
    }
}

impl Synset {
    pub fn pos(&self) -> Pos {
        generica_english::rebuild::pos_of_file(self.file)
    }

    pub fn file_name(&self) -> &'static str {
        generica_english::rebuild::FILES[usize::from(self.file)]
    }

    pub fn definition(&self) -> &str {
        let end = ["; \"", ": \"", ";\""]
            .iter()
            .filter_map(|mark| self.gloss.find(mark))
            .min();
        self.gloss[..end.unwrap_or(self.gloss.len())].trim_end_matches([';', ' '])
    }
}

fn spaced(lemma: &str) -> String {
    lemma.replace('_', " ")
}

/// Visits each line after the licence, which is indented. `None` means a malformed line.
fn each_line(folder: &Path, name: &str, mut visit: impl FnMut(&str) -> Option<()>) -> Result<()> {
    let path = folder.join(name);
    let text = std::fs::read_to_string(&path)
        .with_context(|| format!("cannot read {}", path.display()))?;
    for line in text.lines().filter(|line| !line.starts_with(' ')) {
        visit(line).with_context(|| format!("malformed line in {name}: {line}"))?;
    }
    Ok(())
}
