//! The shape of the output, and the files that must not be overwritten.

use std::fs;

use generica_tables::records::WriteError;

use super::*;

#[test]
fn lists_explode_and_objects_flatten_under_a_header_fixed_in_advance() {
    let layout = Layout::new(["surprisal.all", "surprisal.9.5%", "tokens"]).explode(
        [
            ("exceptions", "exception"),
            ("instantiations", "instantiation"),
        ],
        "exemplar",
        ["confidence"],
    );
    let fields = [
        json!({"status": "skipped", "reason": "a question"}),
        json!({
            "status": "ok", "notes": ["x", "y"], "surprisal": {"9.5%": 2, "all": -1.5}, "tokens": [1, 2],
            "exceptions": [{"text": "Emus", "confidence": 0.5}, {"text": "Kiwis"}],
            "instantiations": [{"text": "Owls"}],
        }),
    ];
    assert_eq!(
        written(
            &read("-", "text,kind\nWhy?,a\nBirds fly,b"),
            OutputFormat::Csv,
            layout,
            &fields
        ),
        "text,input_kind,status,reason,notes,surprisal_all,surprisal_9_5%,tokens,kind,rank,exemplar,confidence\n\
         Why?,a,skipped,a question,,,,,,,,\n\
         Birds fly,b,ok,,x; y,-1.5,2,\"[1,2]\",exception,1,Emus,0.5\n\
         Birds fly,b,ok,,x; y,-1.5,2,\"[1,2]\",exception,2,Kiwis,\n\
         Birds fly,b,ok,,x; y,-1.5,2,\"[1,2]\",instantiation,1,Owls,\n"
    );
}

#[test]
fn colliding_columns_get_the_same_new_name_on_every_row() {
    let records = read("-", "text,Winner,status,input_status\na,b,c,d");
    let fields = [json!({"status": "error"})];
    assert_eq!(
        written(
            &records,
            OutputFormat::JsonLines,
            Layout::new(["winner"]),
            &fields
        )
        .trim_end(),
        r#"{"text":"a","input_Winner":"b","input_status":"c","input_input_status":"d","status":"error"}"#
    );
}

#[test]
fn json_types_and_big_integers_pass_through() {
    let line = r#"{"z":[123456789012345678901234567890],"id":-9223372036854775809,"n":18446744073709551615,"f":0.1,"b":null,"text":"1"}"#;
    let records = read("-", line);
    let output = |format| written(&records, format, no_fields(), &[]);
    assert_eq!(output(OutputFormat::JsonLines), format!("{line}\n"));
    assert_eq!(output(OutputFormat::Json), format!("[\n{line}\n]\n"));
    assert_says(
        output(OutputFormat::Csv),
        &["\n[123456789012345678901234567890],-9223372036854775809,18446744073709551615,0.1,,1,"],
    );
}

#[test]
fn keys_that_come_late_are_not_lost() {
    let lines = "{\"text\":\"a\"}\n{\"late\":1,\"text\":\"b\"}\n";
    let tsv = |records: &[Record]| {
        written(records, OutputFormat::Tsv, no_fields(), &[]).replace('\t', "|")
    };
    assert_eq!(
        tsv(&read("-", lines)),
        "text|status|reason|notes|other_columns\na||||\nb||||\"{\"\"late\"\":1}\"\n"
    );

    // A file, unlike a stream, can be read ahead.
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, lines).unwrap();
    let reader = Reader::open(file.path(), &ReadOptions::default()).unwrap();
    let records: Vec<_> = reader.map(Result::unwrap).collect();
    assert_eq!(
        tsv(&records),
        "text|late|status|reason|notes\na||||\nb|1|||\n"
    );

    let two_inputs = [read("-", "a"), read("-", "id,text\n7,b")].concat();
    assert_says(
        tsv(&two_inputs),
        &["b|||\"other columns: {\"\"id\"\":\"\"7\"\"}\""],
    );
}

#[test]
fn formulas_stay_text_and_numbers_stay_numbers() {
    for (cell, expected) in [
        ("=1+1", "'=1+1"),
        ("-2+3", "'-2+3"),
        ("@SUM(A1)", "'@SUM(A1)"),
        (" +A1", "' +A1"),
        ("'=1", "''=1"),
        ("-inf", "'-inf"),
        ("-1.5e-3", "-1.5e-3"),
        ("+5%", "+5%"),
        ("'tis", "'tis"),
    ] {
        let records = read("-", json!({"=x": cell, "text": "a"}).to_string());
        let output = written(&records, OutputFormat::Csv, no_fields(), &[]);
        assert!(
            output.starts_with("'=x,") && output.contains(&format!("\n{expected},")),
            "{output}"
        );
        assert_eq!(read("a.csv", output)[0].columns()["=x"], cell);
    }
}

#[test]
fn an_output_without_rows_is_still_valid() {
    assert_eq!(
        written(&[], OutputFormat::Csv, no_fields(), &[]),
        "status,reason,notes\n"
    );
    assert_eq!(written(&[], OutputFormat::Json, no_fields(), &[]), "[]\n");
}

#[test]
fn rows_appear_on_flush_and_undeclared_fields_are_refused() {
    let buffer = Buffer::default();
    let record = &read("-", "a")[0];
    let mut writer = Writer::new(buffer.clone(), "out", OutputFormat::JsonLines, no_fields());
    assert_says(
        writer.write(record, object(json!({"x": 1}))).unwrap_err(),
        &["\"x\""],
    );
    writer.write(record, Map::new()).unwrap();
    writer.flush().unwrap();
    assert_eq!(buffer.text(), "{\"text\":\"a\"}\n");
}

#[test]
fn outputs_need_force_and_inputs_are_never_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    let input = path("in.csv");
    fs::write(&input, "precious").unwrap();
    fs::write(path("old.tsv"), "a long result of an earlier run").unwrap();
    fs::hard_link(&input, path("link.csv")).unwrap();
    let create =
        |name, format, force| Writer::create(&path(name), format, no_fields(), &[&input], force);

    assert_says(
        create("old.tsv", None, false).unwrap_err(),
        &["old.tsv", "--force"],
    );
    assert_says(
        create("in.csv", None, true).unwrap_err(),
        &["also an input"],
    );
    assert_says(
        create("link.csv", None, true).unwrap_err(),
        &["also an input"],
    );
    assert_says(create("new.dat", None, false).unwrap_err(), &["--format"]);
    assert_says(
        create("new.parquet", Some(OutputFormat::Csv), false).unwrap_err(),
        &["parquet"],
    );
    assert_says(
        create("absent/new.csv", None, false).unwrap_err(),
        &["cannot write", "new.csv"],
    );
    assert_eq!(fs::read_to_string(&input).unwrap(), "precious");
    assert_eq!(folder.path().read_dir().unwrap().count(), 3);

    create("old.tsv", None, true).unwrap().finish().unwrap();
    assert_eq!(
        fs::read_to_string(path("old.tsv")).unwrap(),
        "status\treason\tnotes\n"
    );
}

#[test]
fn a_full_disk_names_the_file_and_a_closed_pipe_is_told_apart() {
    struct Failing(io::ErrorKind);
    impl Write for Failing {
        fn write(&mut self, _: &[u8]) -> io::Result<usize> {
            Err(self.0.into())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    // The short row fails when it is flushed, the long one while it is written.
    for (format, length) in [
        OutputFormat::Csv,
        OutputFormat::JsonLines,
        OutputFormat::Parquet,
        OutputFormat::Xlsx,
    ]
    .into_iter()
    .flat_map(|f| {
        [
            (f, 1),
            (
                f,
                if f == OutputFormat::Xlsx {
                    9_999
                } else {
                    99_999
                },
            ),
        ]
    }) {
        let record = &read("-", "a".repeat(length))[0];
        let error = |kind| {
            let mut writer = Writer::new(Failing(kind), "out.csv", format, no_fields());
            writer
                .write(record, Map::new())
                .and_then(|()| writer.finish())
                .unwrap_err()
        };
        assert!(matches!(
            error(io::ErrorKind::BrokenPipe),
            WriteError::ClosedPipe
        ));
        assert_says(error(io::ErrorKind::StorageFull), &["out.csv", "space"]);
    }
}

/// Each column's type as the `parquet` crate reads it, and the rows.
fn written_as_parquet(lines: &str, layout: Layout, fields: &[Value]) -> (Vec<String>, Vec<Value>) {
    use parquet::file::reader::{FileReader, SerializedFileReader};
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.parquet");
    let mut writer = Writer::create(&path, None, layout, &[], false).unwrap();
    for (record, fields) in read("-", lines).iter().zip(fields.iter().cycle()) {
        writer.write(record, object(fields.clone())).unwrap();
    }
    writer.finish().unwrap();
    let reader = SerializedFileReader::new(fs::File::open(&path).unwrap()).unwrap();
    let columns = reader.metadata().file_metadata().schema_descr().columns();
    let types = columns
        .iter()
        .map(|column| format!("{} {}", column.path().string(), column.physical_type()));
    let rows = Reader::open(&path, &ReadOptions::default().requiring(&["status"])).unwrap();
    let rows = rows.map(|row| row.unwrap().columns().clone().into());
    (types.collect(), rows.collect())
}

#[test]
fn a_parquet_column_has_the_narrowest_type_that_loses_nothing() {
    for (given, expected_type, expected) in [
        (json!([1, null, -2]), "x INT64", None),
        (json!([1, u64::MAX]), "x INT64", None),
        (json!([true, null, false]), "x BOOLEAN", None),
        (json!([null, null]), "x BYTE_ARRAY", None),
        (json!(["=1+1", "007"]), "x BYTE_ARRAY", None),
        (
            json!([[], null, [0.5, null], [1.5]]),
            "x.list.element DOUBLE",
            None,
        ),
        (json!([[], []]), "x.list.element BYTE_ARRAY", None),
        (json!([1, 0.5]), "x DOUBLE", Some(json!([1.0, 0.5]))),
        (
            json!([-1, u64::MAX]),
            "x BYTE_ARRAY",
            Some(json!(["-1", "18446744073709551615"])),
        ),
        (
            json!([9007199254740993_u64, 0.5]),
            "x BYTE_ARRAY",
            Some(json!(["9007199254740993", "0.5"])),
        ),
        (
            json!([1, "a", ["b"]]),
            "x BYTE_ARRAY",
            Some(json!(["1", "a", "[\"b\"]"])),
        ),
        (
            json!([{"a": 1}, null]),
            "x BYTE_ARRAY",
            Some(json!(["{\"a\":1}", null])),
        ),
    ] {
        let line = |x| format!("{}\n", json!({"x": x, "text": "a"}));
        let lines: String = given.as_array().unwrap().iter().map(line).collect();
        let (types, rows) = written_as_parquet(&lines, no_fields(), &[json!({})]);
        let values: Value = rows.iter().map(|row| row["x"].clone()).collect();
        assert_eq!(
            (&*types[0], values),
            (expected_type, expected.unwrap_or(given))
        );
    }
}

#[test]
fn parquet_has_the_columns_of_a_table_in_as_many_row_groups_as_it_takes() {
    let layout =
        Layout::new(["surprisal.all"]).explode([("exceptions", "exception")], "exemplar", [""; 0]);
    let fields = [
        json!({"status": "skipped", "notes": []}),
        json!({"status": "ok", "notes": ["x", "y"], "surprisal": {"all": 2.0}, "exceptions": [{"text": "Emus"}, {"text": "Kiwis"}]}),
    ];
    let (_, rows) = written_as_parquet(&"Birds fly\n".repeat(14_000), layout, &fields);
    assert_eq!(rows.len(), 21_000);
    assert_eq!(
        rows[20_999],
        json!({"text": "Birds fly", "status": "ok", "reason": null, "notes": ["x", "y"], "surprisal_all": 2.0,
            "kind": "exception", "rank": 2, "exemplar": "Kiwis"})
    );
    let (types, rows) = written_as_parquet("", no_fields(), &[]);
    assert_eq!((types.len(), rows.len()), (3, 0));
}

#[test]
fn a_name_asks_for_compression() {
    let folder = tempfile::tempdir().unwrap();
    let create =
        |name: &str| Writer::create(&folder.path().join(name), None, no_fields(), &[], false);
    let stored = |name| {
        let mut writer = create(name).unwrap();
        writer.write(&read("-", "a")[0], Map::new()).unwrap();
        writer.finish().unwrap();
        fs::File::open(folder.path().join(name)).unwrap()
    };
    let gzip = io::read_to_string(flate2::read::GzDecoder::new(stored("a.CSV.GZ")));
    assert_eq!(gzip.unwrap(), "text,status,reason,notes\na,,,\n");
    assert_eq!(
        zstd::decode_all(stored("a.jsonl.zst")).unwrap(),
        b"{\"text\":\"a\"}\n"
    );
    assert_says(create("a.gz").unwrap_err(), &["--format"]);
    assert_says(create("a.parquet.gz").unwrap_err(), &["compressed already"]);
    assert_says(create("a.csv.xz").unwrap_err(), &["\"xz\""]);
}

#[test]
fn a_workbook_keeps_text_as_text_and_numbers_as_numbers() {
    let row = json!({
        "text": "=SUM(A1)", "id": "007", "n": -2.5, "ok": true, "long": 1_234_567_890_123_456_u64,
        "odd": " a\r\n\u{1}_x000D_<é> ", "list": [1, 2], "url": "https://example.org",
    });
    let fields = [json!({"status": "ok", "notes": ["x", "y"]})];
    let bytes = written_bytes(
        &read("-", row.to_string()),
        OutputFormat::Xlsx,
        no_fields(),
        &fields,
    );
    let expected = json!([{
        "text": "=SUM(A1)", "id": "007", "n": -2.5, "ok": true, "long": "1234567890123456",
        "odd": row["odd"], "list": "[1,2]", "url": "https://example.org",
        "status": "ok", "reason": null, "notes": "x; y", "other_columns": null,
    }]);
    assert_eq!(columns(&read("a.xlsx", &bytes)), expected);
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).unwrap();
    let sheet = io::read_to_string(archive.by_name("xl/worksheets/sheet1.xml").unwrap()).unwrap();
    assert!(!sheet.contains("<f>"), "{sheet}");
}

#[test]
fn what_no_sheet_can_hold_is_refused_at_its_row() {
    let write = |text: String| {
        let mut writer = Writer::new(io::sink(), "out", OutputFormat::Xlsx, no_fields());
        writer.write(&read("a.csv", text)[0], Map::new())
    };
    let with_note = |note: String| format!("text,note\na,{note}");
    write(with_note("é".repeat(32_767))).unwrap();
    assert_says(
        write(with_note("🐧".repeat(16_384))).unwrap_err(),
        &[
            "a.csv, row 2",
            "holds 32767 characters, and column 2 has 32768",
        ],
    );
    assert_says(
        write(wide_table(16_382)).unwrap_err(),
        &["holds 16384 columns, and there are 16385"],
    );

    let layout = Layout::without_status([""; 0]).explode([("words", "word")], "word", [""; 0]);
    let mut writer = Writer::new(io::sink(), "out", OutputFormat::Xlsx, layout);
    let record = &read("-", "a")[0];
    let mut write = |rows| writer.write(record, object(json!({"words": vec![0; rows]})));
    (0..1023).for_each(|_| write(1025).unwrap());
    assert_says(write(1).unwrap_err(), &["holds 1048576 rows"]);
}

/// A header and one row, in which each cell but the text is the number of its column.
fn wide_table(columns: usize) -> String {
    let names: String = (1..columns).map(|column| format!(",c{column}")).collect();
    format!("text{names}\nBirds fly{}\n", names.replace('c', ""))
}

#[test]
fn the_widest_table_keeps_each_cell_under_its_name() {
    let table = wide_table(100_000);
    let output = written(&read("a.csv", &table), OutputFormat::Csv, no_fields(), &[]);
    let (header, row) = table.trim_end().split_once('\n').unwrap();
    assert!(output == format!("{header},status,reason,notes\n{row},,,\n"));
}
