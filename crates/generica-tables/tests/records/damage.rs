//! A damaged file gives an error or all of its rows: never a panic, and never fewer rows.

use fastrand::Rng;

use super::*;

/// Cuts the end off, or changes, adds or drops a few bytes. The signature stays.
fn damage(bytes: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    let at = rng.usize(5..bytes.len());
    match rng.u8(..8) {
        0 => bytes.truncate(at),
        1 => bytes.insert(at, rng.u8(..)),
        2 => _ = bytes.remove(at),
        3 => bytes[at..]
            .iter_mut()
            .take(rng.usize(1..6))
            .for_each(|byte| *byte = 0xFF),
        4 => bytes[at..]
            .iter_mut()
            .take(rng.usize(1..40))
            .for_each(|byte| *byte = 0),
        5 => bytes[at] = rng.u8(..),
        _ => bytes[at] ^= 1 << rng.u8(..8),
    }
    bytes
}

/// `None` if reading fails. The error must name the file.
fn read_all(name: &str, bytes: &[u8]) -> Option<Vec<Record>> {
    let records = open(name, bytes, &ReadOptions::default()).and_then(Iterator::collect);
    let message = records.as_ref().err().map(ToString::to_string);
    assert!(
        message
            .as_ref()
            .is_none_or(|message| message.contains(name))
    );
    records.ok()
}

#[test]
fn formats_with_checksums_give_the_right_rows_or_an_error() {
    let rows: Vec<_> = (0..60)
        .map(|id| json!([id, format!("Birds {} fly", id * id)]))
        .collect();
    let table: String = rows
        .iter()
        .map(|row| format!("{},{}\n", row[0], row[1]))
        .collect();
    let table = format!("id,text\n{table}");
    let sheet = json!([vec![json!(["id", "text"])], rows].concat());
    for (name, bytes) in [
        ("a.csv.gz", gzip(table.as_bytes())),
        ("a.csv.zst", zstd(table.as_bytes())),
        ("a.xlsx", workbooks::workbook(&[("A", sheet)])),
    ] {
        let expected = columns(&read(name, &bytes));
        assert_eq!(expected.as_array().unwrap().len(), 60);
        for seed in 0..1000 {
            if let Some(records) = read_all(name, &damage(&bytes, &mut Rng::with_seed(seed))) {
                assert_eq!(columns(&records), expected, "{name}, seed {seed}");
            }
        }
        for length in 2..bytes.len() {
            assert!(
                read_all(name, &bytes[..length]).is_none(),
                "{name}, {length} bytes"
            );
        }
    }
}

/// Its values have no checksum, so a changed byte may be a changed value.
#[test]
fn damaged_parquet_loses_no_row() {
    let mut refused = 0;
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let (bytes, rows) = parquet_files::random_file(rng);
        for _ in 0..100 {
            match read_all("a.parquet", &damage(&bytes, rng)) {
                Some(records) => assert_eq!(records.len(), rows.len(), "seed {seed}"),
                None => refused += 1,
            }
        }
        assert!(read_all("a.parquet", &bytes[..rng.usize(..bytes.len())]).is_none());
    }
    assert!(refused > 1000);
}

#[test]
fn malformed_xml_in_a_sound_archive_is_read_or_refused() {
    let rows =
        json!([["text", "a"], ["Birds fly", {"day": 45352}], ["Cats purr", {"formula": "1"}]]);
    let mut refused = 0;
    for seed in 0..1000 {
        let rng = &mut Rng::with_seed(seed);
        let mut parts = workbooks::parts(&[("A", rows.clone())]);
        let (_, content) = &mut parts[rng.choice([0, 0, 0, 1, 2, 3, 4]).unwrap()];
        *content = String::from_utf8_lossy(&damage(content.as_bytes(), rng)).into_owned();
        refused += usize::from(read_all("a.xlsx", &workbooks::archive(&parts)).is_none());
    }
    assert!((300..1000).contains(&refused), "{refused}");
}

#[test]
fn a_file_that_changes_while_it_is_read_ends_in_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let mut rng = Rng::with_seed(1);
    let mut line = |_| {
        format!(
            "Owls {}\n",
            String::from_iter((0..900).map(|_| rng.alphabetic()))
        )
    };
    let records = read("in.txt", String::from_iter((0..3000).map(&mut line)));
    for name in ["a.csv", "a.csv.gz", "a.jsonl", "a.parquet", "a.xlsx"] {
        let path = folder.path().join(name);
        let mut writer = Writer::create(&path, None, no_fields(), &[], false).unwrap();
        (records.iter()).for_each(|record| writer.write(record, Map::new()).unwrap());
        writer.finish().unwrap();
        let reader = Reader::open(&path, &ReadOptions::default()).unwrap();
        let file = std::fs::File::options().write(true).open(&path).unwrap();
        file.set_len(file.metadata().unwrap().len() * 3 / 4)
            .unwrap();
        let error = reader.filter_map(Result::err).next().expect(name);
        assert_says(error, &[name, "changed while it was being read"]);
    }
}
