//! From Parquet to Parquet, the input's columns keep their types and their values.

use std::fs::{self, File};
use std::path::Path;

use arrow_array::RecordBatch;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::data_type::{ByteArrayType, FixedLenByteArrayType, Int96, Int96Type};
use parquet::file::properties::WriterProperties;

use super::parquet_files::{file, random_file, required, sentences};
use super::*;

/// Made by `make_types.py`.
const TYPES: &[u8] = include_bytes!("../data/types.parquet");

/// The rows as Arrow reads them, and the annotation of each of Parquet's leaves.
fn as_arrow(bytes: &[u8]) -> (RecordBatch, Vec<String>) {
    let file = bytes::Bytes::copy_from_slice(bytes);
    let reader = ParquetRecordBatchReaderBuilder::try_new(file).unwrap();
    let leaves = reader.parquet_schema().columns().iter();
    let leaves =
        leaves.map(|leaf| format!("{:?} {}", leaf.logical_type_ref(), leaf.converted_type()));
    let leaves = leaves.collect();
    let batch = reader.build().unwrap().next().unwrap().unwrap();
    (batch, leaves)
}

fn to_parquet(records: &[Record]) -> Vec<u8> {
    written_bytes(records, OutputFormat::Parquet, no_fields(), &[])
}

fn store(folder: &Path, name: &str, bytes: impl AsRef<[u8]>) {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    File::create(path)
        .unwrap()
        .write_all(bytes.as_ref())
        .unwrap();
}

#[test]
fn every_type_passes_through_unchanged() {
    let (input, input_leaves) = as_arrow(TYPES);
    let (output, output_leaves) = as_arrow(&to_parquet(&read("a", TYPES)));
    assert_eq!(input.num_columns(), 31);
    assert_eq!(output_leaves[..input_leaves.len()], input_leaves);
    for (place, field) in input.schema().fields().iter().enumerate() {
        let name = field.name().replace("status", "input_status");
        assert_eq!(
            output.schema().field(place),
            &field.as_ref().clone().with_name(name)
        );
        assert_eq!(output.column(place), input.column(place), "{field}");
    }
}

#[test]
fn every_type_is_spelled_in_json() {
    let expected = json!({
        "text": "Birds fly", "status": 1, "uint16": 1, "uint64": 1, "bool": true,
        "float16": null, "float32": null, "float64": null, "no_floats": null, "null": null,
        "decimal": "1.50", "wide_decimal": format!("1{}.000", "0".repeat(60)),
        "date": "2024-03-01", "date64": "2024-03-01", "time": "01:02:03",
        "fine_time": "00:00:00.000000001", "seconds": "2024-03-01T12:30:00",
        "zoned": "2024-03-01T12:30:00Z", "duration": 90_000_000, "bytes": "/wA=",
        "fixed_bytes": "ab", "uuid": "00000000-0000-0000-0000-000000000001", "json": "{\"a\": 1}",
        "view": "a", "category": "bird", "list": [1, null], "large_list": [1, null],
        "vector": [0.1, 0.2], "struct": {"x": null, "on": "2024-03-01"},
        "structs": [[{"x": 1.0, "on": null}, null], null],
        "map": [{"key": "a", "value": 1}, {"key": "a", "value": null}],
    });
    assert_eq!(columns(&read("a", TYPES))[0], expected);
}

#[test]
fn nested_rows_pass_through_however_they_are_stored() {
    for seed in 0..20 {
        let (bytes, rows) = random_file(&mut fastrand::Rng::with_seed(seed));
        let output = read("b", to_parquet(&read("a", bytes)));
        let tags: Vec<_> = output.iter().map(|row| &row.columns()["tags"]).collect();
        let expected: Vec<_> = rows.iter().map(|row| &row["tags"]).collect();
        assert_eq!(tags, expected, "seed {seed}");
    }
}

#[test]
fn intervals_keep_their_months_and_spark_timestamps_their_year() {
    let schema = "message m {
        required binary text (STRING);
        required fixed_len_byte_array(12) wait (INTERVAL);
        required int96 until;
    }";
    let bytes = file(schema, WriterProperties::default(), 1, |_, group| {
        required::<ByteArrayType>(group, ["Birds fly"]);
        let interval = [14_u32, 2, 1500].map(u32::to_le_bytes).concat();
        required::<FixedLenByteArrayType>(group, [interval]);
        required::<Int96Type>(group, [Int96::from(vec![1000, 0, 5_373_484])]);
    });
    let input = read("a", bytes);
    for records in [read("b", to_parquet(&input)), input] {
        assert_eq!(records[0].columns()["wait"], "P14M2DT1.5S");
        assert_eq!(records[0].columns()["until"], "9999-12-31T00:00:00.000001");
    }
}

#[test]
fn a_row_with_other_types_is_refused() {
    let mut writer = Writer::new(io::sink(), "out", OutputFormat::Parquet, no_fields());
    writer.write(&read("a", TYPES)[0], Map::new()).unwrap();
    let error = writer.write(&read("b", sentences(&["Bees hum"]))[0], Map::new());
    assert_says(
        error.unwrap_err(),
        &["b, row 1", "not those of the first row"],
    );
}

#[test]
fn a_folder_of_partitions_is_one_table() {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in [
        (
            "year=2024/kind=a%2Fb/part-0.parquet",
            sentences(&["Bees hum", ""]),
        ),
        ("year=2024/kind=a%2Fb/.part-0.parquet.crc", b"crc".to_vec()),
        (
            "year=__HIVE_DEFAULT_PARTITION__/kind=007/000000_0",
            sentences(&["Cats purr"]),
        ),
        ("_temporary/part-1.parquet", b"PAR1".to_vec()),
        ("_SUCCESS", Vec::new()),
        ("README.md", b"Generics".to_vec()),
    ] {
        store(folder.path(), name, bytes);
    }
    let open = || Reader::open(folder.path(), &ReadOptions::default());
    let mut reader = open().unwrap();
    assert_says(
        reader.take_warnings().concat(),
        &["left out: 1 in all", "README.md"],
    );
    let records: Vec<_> = reader.map(Result::unwrap).collect();
    let expected = json!([
        {"id": 1, "text": "Bees hum", "year": "2024", "kind": "a/b"},
        {"id": 2, "text": "", "year": "2024", "kind": "a/b"},
        {"id": 1, "text": "Cats purr", "year": null, "kind": "007"},
    ]);
    assert_eq!(columns(&records), expected);
    assert_eq!(records[2].row(), 3);
    let (output, _) = as_arrow(&to_parquet(&records));
    let types = output
        .columns()
        .iter()
        .map(|column| column.data_type().to_string());
    assert_eq!(types.take(3).collect::<Vec<_>>(), ["Int32", "Utf8", "Utf8"]);

    store(folder.path(), "z.parquet", TYPES);
    let mut reader = open().unwrap();
    assert_says(
        reader.take_warnings().concat(),
        &["differ in their columns"],
    );
    let records: Vec<_> = reader.map(Result::unwrap).collect();
    assert_eq!(
        read("b", to_parquet(&records))[3].columns()["decimal"],
        "1.50"
    );

    store(folder.path(), "z.parquet", &TYPES[..100]);
    assert_says(open().unwrap_err(), &["z.parquet", "damaged or cut short"]);
}
