//! Measures the parser of generics, and shows its work for reading.

use std::path::Path;

use anyhow::{Context, Result};
use generica::generic::{Generic, NounPhrase, Polarity};

use super::{Measurement, repository};

/// ConGen's rows alternate between development (the first) and test (the second).
pub fn measure_properties(options: &Measurement) -> Result<()> {
    let short = if options.test {
        "short-generics"
    } else {
        "short-generics-dev"
    };
    let rows = read(&repository().join(format!("eval/{short}.csv")))?;
    report(short, &rows, !options.test);
    let congen = read(&options.data.data.join("parse/congen-properties.csv"))?;
    let half: Vec<_> = congen
        .into_iter()
        .skip(usize::from(options.test))
        .step_by(2)
        .collect();
    report(
        if options.test {
            "ConGen test half"
        } else {
            "ConGen development half"
        },
        &half,
        !options.test,
    );
    Ok(())
}

#[derive(serde::Deserialize)]
struct Row {
    text: String,
    expected_property: String,
}

fn read(path: &Path) -> Result<Vec<Row>> {
    csv::Reader::from_path(path)
        .and_then(|mut reader| reader.deserialize().collect())
        .with_context(|| format!("cannot read {}", path.display()))
}

/// A sentence that is refused counts as wrong.
fn report(name: &str, rows: &[Row], list_errors: bool) {
    let mut right = 0;
    for row in rows {
        let found = Generic::parse(&row.text).map(|generic| generic.property().to_owned());
        if found.as_ref().is_ok_and(|p| {
            p.split_whitespace()
                .eq(row.expected_property.split_whitespace())
        }) {
            right += 1;
        } else if list_errors {
            println!(
                "{:.90}\n  expected {:.40}\n  found    {:.40}",
                row.text,
                row.expected_property,
                found.unwrap_or_else(|reason| format!("({reason})"))
            );
        }
    }
    println!(
        "{name}: {right} of {} ({:.1}%)",
        rows.len(),
        100.0 * f64::from(right) / rows.len() as f64
    );
}

pub fn show_frames() -> Result<()> {
    for line in std::io::stdin().lines() {
        let line = line?;
        match Generic::parse(&line) {
            Ok(generic) => println!("{line}\n  {}", describe(&generic)),
            Err(reason) => println!("{line}\n  ({reason})"),
        }
    }
    Ok(())
}

/// The bare sentence, its denial, the same said of a mass noun, and the two heads.
fn describe(generic: &Generic) -> String {
    let bare = generic.bare().map_or_else(
        |reason| format!("({reason})"),
        |bare| bare.variant(None, false, false).text,
    );
    let frame = match generic.frame() {
        Ok(frame) => frame,
        Err(reason) => return format!("{bare} | ({reason})"),
    };
    format!(
        "{bare} | {} | {} | {}, {}{}",
        frame.sentence(frame.kind(), Polarity::Opposite, None),
        frame.sentence(&NounPhrase::kind_of("mud"), Polarity::Same, None),
        frame.head().lemma.as_deref().unwrap_or("?"),
        frame
            .property_head()
            .map_or("?".to_owned(), |head| head.lemma),
        if generic.is_about_people() {
            " (people)"
        } else {
            ""
        },
    )
}
