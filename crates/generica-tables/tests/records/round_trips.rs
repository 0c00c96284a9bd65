//! Properties that hold for random contents.

use fastrand::Rng;

use super::*;

const PIECES: &[&str] = &[
    "a", "é", "🐧", " ", ",", ";", "|", "\t", "\n", "\r", "\r\n", "\"", "\"\"", "'", "=", "-", "1",
    "\\", "{", "}", "[", "]", ":", "text", "NaN", "sep=",
];

fn awkward_text(rng: &mut Rng, pieces: usize) -> String {
    (0..rng.usize(..pieces))
        .map(|_| PIECES[rng.usize(..PIECES.len())])
        .collect()
}

fn awkward_rows(rng: &mut Rng) -> Vec<[String; 3]> {
    let count = rng.usize(1..6);
    let mut text = || awkward_text(rng, 8);
    (0..count)
        .map(|_| [text(), format!("{}x{}", text(), text()), text()])
        .collect()
}

#[track_caller]
fn assert_holds(records: &[Record], rows: &[[String; 3]], file: &str) {
    let cells = |record: &Record| ["a", "text", "b"].map(|name| record.columns()[name].clone());
    assert_eq!(
        json!(records.iter().map(cells).collect::<Vec<_>>()),
        json!(rows),
        "{file:?}"
    );
    assert!(
        records.iter().all(|record| record.problem().is_none()),
        "{file:?}"
    );
}

#[test]
fn what_is_written_reads_back_the_same() {
    for seed in 0..400 {
        let rows = awkward_rows(&mut Rng::with_seed(seed));
        let objects: Vec<_> = rows
            .iter()
            .map(|[a, text, b]| json!({"a": a, "text": text, "b": b}))
            .collect();
        let records = read("a.json", json!(objects).to_string());
        for format in [
            OutputFormat::Csv,
            OutputFormat::Tsv,
            OutputFormat::JsonLines,
            OutputFormat::Json,
        ] {
            let file = written(&records, format, no_fields(), &[]);
            assert_holds(&read("-", &file), &rows, &file);
        }
    }
}

#[test]
fn tables_of_the_csv_crate_read_the_same_in_any_dialect() {
    for seed in 0..1000 {
        let rng = &mut Rng::with_seed(seed);
        let mut rows = awkward_rows(rng);
        rows.iter_mut()
            .flatten()
            .for_each(|cell| *cell = cell.replace('\'', ""));
        let mut writer = csv::WriterBuilder::new()
            .delimiter(rng.choice(*b",;\t|").unwrap())
            .terminator(
                rng.choice([csv::Terminator::CRLF, csv::Terminator::Any(b'\n')])
                    .unwrap(),
            )
            .quote_style(
                rng.choice([csv::QuoteStyle::Always, csv::QuoteStyle::Necessary])
                    .unwrap(),
            )
            .from_writer(Vec::new());
        writer.write_record(["a", "text", "b"]).unwrap();
        rows.iter()
            .for_each(|row| writer.write_record(row).unwrap());
        let file = String::from_utf8(writer.into_inner().unwrap()).unwrap();
        assert_holds(&read("a.csv", &file), &rows, &file);
    }
}

/// Hands over its bytes a few at a time, as a pipe may.
struct Trickle(Cursor<Vec<u8>>, Rng);

impl io::Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.1.usize(1..5).min(buffer.len());
        self.0.read(&mut buffer[..length])
    }
}

#[test]
fn noise_gives_sentences_or_problems_however_it_arrives() {
    // Without it, a stream's encoding is told from the bytes that arrive first.
    let options = options(json!({"encoding": "utf-8"}));
    let results = |reader: Result<Reader, ReadError>| match reader {
        Err(error) => vec![error.to_string()],
        Ok(reader) => reader
            .map(|result| match result {
                Ok(record) => outcomes(&[record]).remove(0),
                Err(error) => error.to_string(),
            })
            .collect::<Vec<_>>(),
    };
    for seed in 0..5000 {
        let mut rng = Rng::with_seed(seed);
        let starts = [
            ("a.csv", ""),
            ("a.csv", "id,text\n"),
            ("a.tsv", "text\n"),
            ("a.json", "["),
            ("a.json", "{"),
            ("a", ""),
        ];
        let (name, start) = rng.choice(starts).unwrap();
        let mut bytes = format!("{start}{}", awkward_text(&mut rng, 40)).into_bytes();
        if rng.bool() {
            bytes.insert(rng.usize(..=bytes.len()), rng.u8(..));
        }
        let whole = results(open(name, &bytes, &options));
        assert!(
            whole.iter().all(|outcome| !outcome.is_empty()),
            "seed {seed}"
        );
        // Without a format, a title is recognised only if the header has arrived with it.
        if name != "a" {
            let trickled = Reader::new(Trickle(Cursor::new(bytes), rng), name, &options);
            assert_eq!(results(trickled), whole, "seed {seed}");
        }
    }
}
