//! A resumed run equals an unbroken one.

use generica_tables::records::Writer;

use super::*;

#[test]
fn any_series_of_stops_and_kills_gives_the_bytes_of_a_plain_writer() {
    let mut random = fastrand::Rng::with_seed(1);
    for name in NAMES.repeat(3) {
        let count = random.usize(..40);
        let folder = Folder::new();
        let records = records(&random_lines(&mut random, count));
        let mut end = 0;
        while end < records.len() {
            end = random.usize(end..=records.len());
            let run = folder.start(name, IfExists::Resume).unwrap();
            feed(&run, &records[..end]).unwrap();
            if random.bool() {
                assert!(run.stop().unwrap());
            }
        }
        let tally = folder.finish(name, &records).unwrap();
        assert_eq!(
            (folder.read(name), tally),
            unbroken(name, &records),
            "{name}"
        );
        assert_eq!(folder.names(), [name, &format!("{name}.run.json")]);

        let twin = Folder::new();
        let layout = Layout::new(["word", "length"]);
        let mut writer = Writer::create(&twin.path(name), None, layout, &[], false).unwrap();
        for record in &records {
            for row in rows_of(record) {
                writer
                    .write(record, serde_json::from_value(row).unwrap())
                    .unwrap();
            }
        }
        writer.finish().unwrap();
        assert_eq!(folder.read(name), twin.read(name), "{name}");
    }
}

#[test]
fn a_tail_torn_at_any_byte_is_mended() {
    let records = records("\"é, \\\"a\\\"\"\n\"b\"\n\"c\"\n");
    for (name, torn) in [
        ("a.csv", "a.csv"),
        ("a.json", "a.json"),
        ("a.parquet", "a.parquet.run.rows"),
    ] {
        let folder = Folder::new();
        let expected = unbroken(name, &records);
        let stop_after = |count| {
            let run = folder.start(name, IfExists::Resume).unwrap();
            feed(&run, &records[..count]).unwrap();
            run.stop().unwrap();
        };
        // The record knows of the first row only, and the file has the second too.
        let record_name = format!("{name}.run.json");
        stop_after(1);
        let record = folder.read(&record_name);
        stop_after(2);
        let bytes = folder.read(torn);
        for length in 0..=bytes.len() {
            fs::write(folder.path(&record_name), &record).unwrap();
            fs::write(folder.path(torn), &bytes[..length]).unwrap();
            let tally = folder.finish(name, &records).unwrap();
            assert_eq!((folder.read(name), tally), expected, "{name} at {length}");
        }
    }
}

#[test]
fn a_stream_that_was_cut_off_in_a_row_goes_on_although_its_run_finished() {
    let lines = random_lines(&mut fastrand::Rng::with_seed(2), 12);
    let line_end = lines.match_indices('\n').nth(6).unwrap().0;
    for name in NAMES {
        for cut in [line_end - 3, line_end + 1] {
            let folder = Folder::new();
            let whole = records(&lines);
            folder.finish(name, &records(&lines[..cut])).unwrap();
            let tally = folder.finish(name, &whole).unwrap();
            assert_eq!((folder.read(name), tally), unbroken(name, &whole), "{name}");
        }
    }
}

#[test]
fn work_is_kept_even_if_it_gave_no_row_and_a_finished_run_is_left_alone() {
    let records = records("\"!\"\n\"!\"\n\"Birds fly\"\n");
    for name in NAMES {
        let folder = Folder::new();
        let run = folder.start(name, IfExists::Refuse).unwrap();
        feed(&run, &records[..1]).unwrap();
        drop(run);
        assert_eq!(
            folder
                .start(name, IfExists::Resume)
                .unwrap()
                .resumed_units(),
            1
        );

        let tally = folder.finish(name, &records).unwrap();
        let modified = || folder.path(name).metadata().unwrap().modified().unwrap();
        let before = modified();
        let run = folder.start(name, IfExists::Resume).unwrap();
        feed(&run, &records).unwrap();
        assert!(!run.has_begun());
        assert_eq!((run.finish().unwrap(), modified()), (tally, before));
    }
}

#[test]
fn a_rejected_unit_counts_once_however_often_the_run_resumes() {
    let folder = Folder::new();
    for _ in 0..2 {
        let run = folder.start("a.csv", IfExists::Resume).unwrap();
        run.reject("x.pdf", "x.pdf is a PDF file").unwrap();
        run.write("y.txt", None, [json!({"word": "y"})]).unwrap();
        let tally = run.finish().unwrap();
        let fault = tally.first_fault.as_deref();
        assert_eq!(
            (tally.rows, tally.errors, fault),
            (1, 1, Some("x.pdf is a PDF file"))
        );
    }
}

#[test]
fn typed_columns_are_the_same_after_a_stop_a_kill_or_an_early_end() {
    let file = include_bytes!("../data/types.parquet");
    let reader = Reader::new(&file[..], "in.parquet", &ReadOptions::default());
    let records: Vec<_> = reader.unwrap().map(Result::unwrap).collect();
    let endings: [fn(Run); 3] = [
        drop,
        |run| _ = run.stop().unwrap(),
        |run| _ = run.finish().unwrap(),
    ];
    for end in endings {
        let folder = Folder::new();
        let run = folder.start("a.parquet", IfExists::Refuse).unwrap();
        feed(&run, &records[..2]).unwrap();
        end(run);
        let tally = folder.finish("a.parquet", &records).unwrap();
        assert_eq!(
            (folder.read("a.parquet"), tally),
            unbroken("a.parquet", &records)
        );
    }
}

#[test]
fn a_workbook_holds_the_rows_before_one_that_is_too_large_for_it() {
    let long = json!({"text": "Cats purr", "note": "a".repeat(40_000)});
    let records = records(&format!("\"Birds fly\"\n{long}\n"));
    let folder = Folder::new();
    assert_refused(folder.finish("a.xlsx", &records), "in.jsonl, row 2 as xlsx");
    assert_eq!(folder.read("a.xlsx"), unbroken("a.xlsx", &records[..1]).0);
}
