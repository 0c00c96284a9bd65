//! Reads UD English-EWT in the CoNLL-U format.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};
use generica_english::rebuild::Example;
use generica_english::syntax::{Dependency, Tag};

#[derive(Default)]
pub struct Sentence {
    pub example: Example,
    /// Whether each word touches the next.
    glued: Vec<bool>,
}

pub fn read(data: &Path, split: &str) -> Result<Vec<Sentence>> {
    let path = data.join(format!("ud-ewt/{split}.conllu.gz"));
    let mut text = String::new();
    std::fs::File::open(&path)
        .and_then(|file| flate2::read::GzDecoder::new(file).read_to_string(&mut text))
        .with_context(|| format!("cannot read {}", path.display()))?;
    let blocks = text.split("\n\n").filter(|block| !block.trim().is_empty());
    blocks
        .map(|block| sentence(block).with_context(|| format!("malformed:\n{block}")))
        .collect()
}

fn sentence(block: &str) -> Option<Sentence> {
    let mut sentence = Sentence::default();
    for line in block.lines() {
        let fields: Vec<&str> = line.split('\t').collect();
        // Comments, contractions ("1-2") and empty nodes ("1.1") are not words.
        if fields[0].parse::<usize>().is_err() {
            continue;
        }
        let [_, word, _, _, tag, _, head, relation, _, other] = fields[..] else {
            return None;
        };
        let main_type = relation.split(':').next()?;
        let example = &mut sentence.example;
        example.words.push(word.to_owned());
        example.tags.push(Tag::from_name(tag)?);
        example
            .heads
            .push(head.parse::<usize>().ok()?.checked_sub(1));
        example
            .dependencies
            .push(Dependency::from_name(relation).or(Dependency::from_name(main_type))?);
        sentence.glued.push(other.contains("SpaceAfter=No"));
    }
    Some(sentence)
}

/// The sentence with its hyphenated words in one piece, if it has any.
pub fn join_hyphens(sentence: &Sentence) -> Option<Example> {
    let Sentence { example, glued } = sentence;
    let count = example.words.len();
    let joins = |i: usize| {
        (1..count - 1).contains(&i) && example.tags[i] == Tag::Hyphen && glued[i - 1] && glued[i]
    };
    let mut groups: Vec<Vec<usize>> = Vec::new();
    let mut group_of = Vec::new();
    for index in 0..count {
        match groups.last_mut() {
            Some(group) if joins(index) || joins(index - 1) => group.push(index),
            _ => groups.push(vec![index]),
        }
        group_of.push(groups.len() - 1);
    }
    if groups.len() == count {
        return None;
    }
    let mut joined = Example::default();
    for group in &groups {
        let leads_out = |&&i: &&usize| example.heads[i].is_none_or(|head| !group.contains(&head));
        let &main = group.iter().rfind(|i| leads_out(i) && !joins(**i))?;
        let dependency = example.dependencies[main];
        let is_adjective = group.len() > 1 && dependency == Dependency::Adjective;
        joined
            .words
            .push(group.iter().map(|&i| example.words[i].as_str()).collect());
        joined.tags.push(if is_adjective {
            Tag::Adjective
        } else {
            example.tags[main]
        });
        joined
            .heads
            .push(example.heads[main].map(|head| group_of[head]));
        joined.dependencies.push(dependency);
    }
    Some(joined)
}
