//! A reader tells how far it has come, in any format.

use super::*;

#[test]
fn the_share_follows_the_records_that_were_handed_out() {
    const ROWS: usize = 400;
    let texts: Vec<_> = (0..ROWS)
        .map(|number| format!("Birds {number:03} fly"))
        .collect();
    let lines = texts.join("\n").into_bytes();
    let objects: String = texts
        .iter()
        .map(|text| format!("{}\n", json!({"text": text})))
        .collect();
    let sheet = ["text".to_owned()]
        .into_iter()
        .chain(texts.clone())
        .map(|text| json!([text]));
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in [
        ("a.txt.gz", gzip(&lines)),
        ("a.txt.zst", zstd(&lines)),
        ("a.csv", [b"text\n", &lines[..]].concat()),
        ("a.jsonl", objects.into_bytes()),
        ("a.json", json!(texts).to_string().into_bytes()),
        (
            "a.parquet",
            parquet_files::sentences(&texts.iter().map(String::as_str).collect::<Vec<_>>()),
        ),
        ("a.xlsx", workbooks::workbook(&[("A", sheet.collect())])),
    ] {
        let path = folder.path().join(name);
        std::fs::write(&path, bytes).unwrap();
        let reader = Reader::open(&path, &ReadOptions::default()).unwrap();
        let progress = reader.progress();
        assert_eq!(progress.share(), Some(0.0));
        for (_, done) in reader.zip(1..) {
            let share = progress.share().unwrap();
            assert!(
                (share - f64::from(done) / ROWS as f64).abs() < 0.01,
                "{name}: {share} at {done}"
            );
        }
        assert_eq!(progress.share(), Some(1.0));
    }
    let piped = open("-", lines, &ReadOptions::default()).unwrap();
    let progress = piped.progress();
    assert_eq!((piped.count(), progress.share()), (ROWS, None));
}
