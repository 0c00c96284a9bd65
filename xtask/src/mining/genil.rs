//! GeniL (Davani et al.): sentences that people labelled for generalising about a nationality.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;

/// One identity in this many is held out.
const HELD_OUT: usize = 4;

#[derive(Deserialize)]
struct Row {
    sentence: String,
    generalizing: u8,
    identity: String,
}

pub struct Sentence {
    pub text: String,
    /// The number of its identity.
    pub identity: usize,
    pub generalises: bool,
}

/// The sentences about the identities that are trained on, and about those that are held out.
/// One that names both is only trained on.
pub fn read(data: &Path) -> Result<(Vec<Sentence>, Vec<Sentence>)> {
    let path = data.join("genil/sentences.csv");
    let mut table =
        csv::Reader::from_path(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let rows: Vec<Row> = table.deserialize().collect::<Result<_, _>>()?;
    let identities = BTreeSet::from_iter(rows.iter().map(|row| &row.identity));
    let mut sentences = BTreeMap::<&String, Sentence>::new();
    for row in &rows {
        let identity = identities.range::<&String, _>(..&row.identity).count();
        let sentence = sentences.entry(&row.sentence).or_insert(Sentence {
            text: row.sentence.clone(),
            identity,
            generalises: false,
        });
        sentence.generalises |= row.generalizing == 1;
        if identity % HELD_OUT != 0 {
            sentence.identity = identity;
        }
    }
    Ok(sentences
        .into_values()
        .partition(|it| it.identity % HELD_OUT != 0))
}
