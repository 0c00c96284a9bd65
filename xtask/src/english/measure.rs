//! Measures the tagger and the parser on the treebank.

use std::time::Instant;

use anyhow::Result;
use generica_english::syntax::{self, Lattice};

use super::{Data, treebank};

#[derive(clap::Args)]
pub struct Measurement {
    #[command(flatten)]
    pub data: Data,
    /// Use the test sets instead of the development sets; errors are then not listed
    #[arg(long)]
    pub test: bool,
}

/// Uses the treebank's own words and sentences, and counts punctuation.
pub fn measure_syntax(options: &Measurement) -> Result<()> {
    let split = if options.test { "test" } else { "dev" };
    let sentences = treebank::read(&options.data.data, split)?;
    let started = Instant::now();
    syntax::parse("Birds fly.");
    println!("loading: {} ms", started.elapsed().as_millis());

    let (mut words, mut tagged, mut attached, mut labelled) = (0, 0, 0, 0);
    let started = Instant::now();
    for gold in sentences.iter().map(|sentence| &sentence.example) {
        let text = gold.words.concat();
        let mut end = 0;
        let ranges = gold.words.iter().map(|word| {
            end += word.len();
            end - word.len()..end
        });
        let lattice = Lattice::with_words(&text, ranges.collect());
        for (index, token) in lattice.parse(&lattice.best().tags).iter().enumerate() {
            let has_head = token.head == gold.heads[index];
            words += 1;
            tagged += u32::from(token.tag == gold.tags[index]);
            attached += u32::from(has_head);
            labelled += u32::from(has_head && token.dependency == gold.dependencies[index]);
        }
    }
    let speed = f64::from(words) / started.elapsed().as_secs_f64();
    let [tags, uas, las] =
        [tagged, attached, labelled].map(|n| 100.0 * f64::from(n) / f64::from(words));
    println!("EWT {split}, {words} words: tags {tags:.1}%, UAS {uas:.1}%, LAS {las:.1}%");
    println!("{speed:.0} words a second on one thread");
    Ok(())
}
