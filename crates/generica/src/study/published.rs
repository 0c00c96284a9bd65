//! The papers' data, recognised by its content, so that their figures stand only beside it.

use std::collections::HashSet;

use generica_tables::records::Record;
use serde::{Deserialize, Serialize};

use super::lab::Protocol;
use super::ratings::EXEMPLAR_COLUMNS;
use super::store::digest;
use super::strength::TRUTH_COLUMNS;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum PublishedSet {
    ConGen,
    Stereotypes,
    GenericsKb,
    Penguins,
    McRae,
}

/// Each file's number of rows, the names of the column that goes with its text, and the sum of its rows' marks.
const FILES: [(PublishedSet, usize, &[&str], u64); 5] = [
    (PublishedSet::McRae, 2720, &["kind"], 0xb0b7_cf92_5836_fc94),
    (
        PublishedSet::ConGen,
        2873,
        &TRUTH_COLUMNS,
        0xe6d8_7951_bc8b_88fb,
    ),
    (
        PublishedSet::Stereotypes,
        1512,
        &["mood"],
        0xb831_1fdf_4f65_4313,
    ),
    (
        PublishedSet::Penguins,
        1246,
        &EXEMPLAR_COLUMNS,
        0x50a1_cf7c_0185_55c2,
    ),
    (
        PublishedSet::Penguins,
        1912,
        &EXEMPLAR_COLUMNS,
        0x912a_e988_4410_8a41,
    ),
];

/// GenericsKB comes in several editions, so it is known by the marks of a few unrelated sentences.
const GENERICS_KB: [u64; 8] = [
    0xfb35_d36c_2173_d581,
    0x747f_3b09_df64_4ac7,
    0xb505_1988_e932_3689,
    0xe5aa_8ef0_9c06_379e,
    0x92a6_4aee_f4ad_b2b6,
    0x2dbc_9a03_4109_2bd2,
    0x7dd8_ac84_a59f_6e3b,
    0x3b42_72e2_5a6a_eab4,
];

/// Only ASCII letters and digits count, so that saving a file in another form changes nothing.
fn mark(text: &str) -> u64 {
    digest(
        &text
            .replace(|c: char| !c.is_ascii_alphanumeric(), "")
            .to_lowercase(),
    ) as u64
}

impl PublishedSet {
    /// What the rows of one file are, in whatever order they come.
    pub fn of(rows: &[Record]) -> Option<Self> {
        let sum = |names: &[&str]| {
            let other = |row: &Record| {
                names
                    .iter()
                    .find_map(|name| row.get(name))
                    .unwrap_or_default()
                    .into_owned()
            };
            rows.iter()
                .map(|row| {
                    mark(&format!(
                        "{}{}",
                        row.get("text").unwrap_or(row.text().into()),
                        other(row)
                    ))
                })
                .fold(0, u64::wrapping_add)
        };
        let file = FILES
            .iter()
            .find(|(_, count, names, marks)| rows.len() == *count && sum(names) == *marks);
        file.map(|file| file.0).or_else(|| {
            let marks = rows.iter().map(|row| mark(row.text()));
            let found: HashSet<_> = marks.filter(|mark| GENERICS_KB.contains(mark)).collect();
            (2 * found.len() > GENERICS_KB.len()).then_some(Self::GenericsKb)
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::ConGen => "ConGen (Cilleruelo, Allaway, Haddow and Birch 2025)",
            Self::Stereotypes => "the stereotypes of Cilleruelo, Allaway, Haddow and Birch (2025)",
            Self::GenericsKb => {
                "GenericsKB (Bhakthavatsalam, Anastasiades and Clark 2020), or a part of it"
            }
            Self::McRae => "McRae's norms, with the shares of Herbelot and Vecchi (2015)",
            Self::Penguins => "the released ratings of Allaway et al. (2023)",
        }
    }
}

impl Protocol {
    /// Whether all of the input is `corpus`, and the quantifiers, if any, are those of the paper.
    pub fn is_on(&self, corpus: PublishedSet) -> bool {
        let quantifiers = self.quantifiers();
        let is_usual = |name: &&str| ["gen", "all", "most", "some"].contains(name);
        let has_usual = quantifiers.iter().all(is_usual)
            && ["all", "most", "some"]
                .iter()
                .all(|name| quantifiers.contains(name));
        (quantifiers.is_empty() || has_usual)
            && self
                .data
                .iter()
                .all(|input| input.recognised_as == Some(corpus))
    }
}
