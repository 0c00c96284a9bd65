//! Phrases and sentences from a model on a server, which gives samples where a local one is searched.

use generica_engine::LanguageModel;
use generica_engine::remote::{Generator, Line, Sampling};
use generica_english::segment;

use crate::Result;
use crate::decode::DecodeOptions;
use crate::prompter::{LIST_WORDS, Listed, Listing, is_wordy};

const TEMPERATURE: f64 = 0.8;
const TOP_P: f64 = 0.95;
/// Phrases that are taken from one line of a list; a model drifts off the subject after them.
const PHRASES_PER_LIST: usize = 4;

/// What a prompt leads to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sequel {
    /// Phrases with commas between them.
    List,
    /// One phrase, and then anything.
    Phrase,
}

/// A server's model, and the seed of its samples.
#[derive(Clone, Copy)]
pub(super) struct Served<'m> {
    pub generator: &'m Generator,
    pub seed: u64,
}

impl Served<'_> {
    pub fn name(&self) -> &str {
        &self.generator.info().name
    }

    /// `count` requests that differ only in their seeds.
    fn reseeded(&self, request: &Sampling, count: usize) -> Vec<Sampling> {
        let mut random = fastrand::Rng::with_seed(self.seed);
        let mut requests = vec![request.clone(); count];
        for request in &mut requests {
            request.seed = random.u32(..);
        }
        requests
    }

    /// The samples of each prompt, as many and as random as `options` say.
    pub fn lines(&self, prompts: &[String], options: &DecodeOptions) -> Result<Vec<Vec<Line>>> {
        let requests = prompts.iter().flat_map(|prompt| {
            let mut request = Sampling::greedy(prompt, options.max_tokens);
            (request.temperature, request.top_p) = (options.temperature, options.top_p);
            self.reseeded(&request, options.results)
        });
        let lines = self.generator.sample(&Vec::from_iter(requests))?;
        Ok(lines.chunks(options.results).map(<[_]>::to_vec).collect())
    }

    /// For each listing, the phrases that come most often and earliest in as many samples as it is wide.
    pub fn list(&self, listings: &[Listing], sequel: Sequel) -> Result<Vec<Vec<Listed>>> {
        let most = match sequel {
            Sequel::List => PHRASES_PER_LIST,
            Sequel::Phrase => 1,
        };
        let requests = listings.iter().flat_map(|listing| {
            let greedy = Sampling::greedy(&listing.prompt, most * (listing.most_tokens + 1));
            let mut random = greedy.clone();
            (random.temperature, random.top_p) = (TEMPERATURE, TOP_P);
            std::iter::once(greedy).chain(self.reseeded(&random, listing.width - 1))
        });
        let lines = self.generator.sample(&Vec::from_iter(requests))?;
        let mut lines = lines.iter();
        let best = |listing: &Listing| {
            let samples = lines.by_ref().take(listing.width);
            let mut found = tally(samples.map(|line| phrases(line, most)));
            found.retain(|(phrase, _)| phrase.split(' ').count() <= listing.most_tokens);
            found.truncate(listing.width);
            found
        };
        Ok(listings.iter().map(best).collect())
    }
}

/// The first phrases of a line's first sentence. They end as those of a local model do.
fn phrases(line: &Line, most: usize) -> Vec<String> {
    let end = line.text.find(|c| !is_wordy(c) && !",;".contains(c));
    let mut list = line.text[..end.unwrap_or(line.text.len())].to_owned();
    for word in LIST_WORDS {
        list = list.replace(&format!("{word} "), ",");
    }
    let mut phrases: Vec<_> = list.split([',', ';']).map(str::trim).collect();
    if end.is_none() && !line.finished {
        phrases.pop();
    }
    let phrases = phrases.into_iter().filter(|phrase| !phrase.is_empty());
    phrases.take(most).map(String::from).collect()
}

/// The distinct phrases of `lists`, best first, by the sum of their reciprocal ranks.
fn tally(lists: impl Iterator<Item = Vec<String>>) -> Vec<Listed> {
    let mut tallied: Vec<Listed> = Vec::new();
    for (place, phrase) in lists.flat_map(|list| list.into_iter().enumerate()) {
        let weight = 1.0 / (place + 1) as f64;
        let is_same = |each: &&mut Listed| each.0.eq_ignore_ascii_case(&phrase);
        match tallied.iter_mut().find(is_same) {
            Some(known) => known.1 += weight,
            None => tallied.push((phrase, weight)),
        }
    }
    tallied.sort_by(|a, b| b.1.total_cmp(&a.1));
    tallied
}

/// The first sentence of a line, unless that was cut off.
pub(super) fn first_sentence(line: &Line) -> Option<String> {
    let sentences = segment::sentences(&line.text);
    let sentence = &line.text[sentences.first()?.clone()];
    if sentences.len() > 1 || sentence.ends_with(segment::is_terminal) {
        return Some(sentence.into());
    }
    line.finished.then(|| format!("{sentence}."))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(text: &str, finished: bool) -> Line {
        Line {
            text: text.into(),
            finished,
        }
    }

    #[test]
    fn a_served_list_gives_its_whole_phrases() {
        for (text, finished, expected) in [
            (
                "emus, kiwis, and sand grouse",
                true,
                "emus|kiwis|sand grouse",
            ),
            ("emus or kiwis. They run, too", false, "emus|kiwis"),
            ("emus, kiwis, cassow", false, "emus|kiwis"),
            ("a, b, c, d, e", true, "a|b|c|d"),
            ("Darwin’s rheas (rare), emus", true, "Darwin’s rheas"),
            ("", true, ""),
        ] {
            assert_eq!(phrases(&line(text, finished), 4).join("|"), expected);
        }
    }

    #[test]
    fn served_phrases_rank_by_how_often_and_how_early_they_come() {
        let lists = [["kiwis", "emus"], ["Emus", "rheas"], ["dodos", "emus"]];
        let tallied = tally(lists.into_iter().map(|list| list.map(String::from).into()));
        let order: Vec<_> = tallied.iter().map(|each| each.0.as_str()).collect();
        assert_eq!(order, ["emus", "kiwis", "dodos", "rheas"]);
    }

    #[test]
    fn a_served_sentence_is_the_first_and_is_whole() {
        for (text, finished, expected) in [
            ("emus run. They are", false, Some("emus run.")),
            ("emus run", true, Some("emus run.")),
            ("emus run to the", false, None),
            ("", true, None),
        ] {
            assert_eq!(first_sentence(&line(text, finished)).as_deref(), expected);
        }
    }
}
