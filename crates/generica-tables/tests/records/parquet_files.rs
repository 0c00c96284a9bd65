//! Parquet gives the rows that were written, or an error.

use fastrand::Rng;
use parquet::basic::{BrotliLevel, Compression, Encoding, GzipLevel, ZstdLevel};
use parquet::data_type::{ByteArray, ByteArrayType, DataType, Int32Type, Int64Type};
use parquet::file::properties::{WriterProperties, WriterVersion};
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::parser::parse_message_type;

use super::*;

type Group<'a> = SerializedRowGroupWriter<'a, Vec<u8>>;

pub fn file(
    schema: &str,
    properties: WriterProperties,
    groups: usize,
    mut fill: impl FnMut(usize, &mut Group),
) -> Vec<u8> {
    let schema = Arc::new(parse_message_type(schema).unwrap());
    let mut writer = SerializedFileWriter::new(Vec::new(), schema, properties.into()).unwrap();
    for index in 0..groups {
        let mut group = writer.next_row_group().unwrap();
        fill(index, &mut group);
        group.close().unwrap();
    }
    writer.into_inner().unwrap()
}

/// Each entry is a repetition level, a definition level and perhaps a value.
fn column<T: DataType>(group: &mut Group, entries: &[(i16, i16, Option<T::T>)]) {
    let repetitions: Vec<_> = entries.iter().map(|entry| entry.0).collect();
    let definitions: Vec<_> = entries.iter().map(|entry| entry.1).collect();
    let values: Vec<_> = entries.iter().filter_map(|entry| entry.2.clone()).collect();
    let mut column = group.next_column().unwrap().unwrap();
    let writer = column.typed::<T>();
    writer
        .write_batch(&values, Some(&definitions), Some(&repetitions))
        .unwrap();
    column.close().unwrap();
}

pub fn required<T: DataType>(group: &mut Group, values: impl IntoIterator<Item = impl Into<T::T>>) {
    column::<T>(
        group,
        &values
            .into_iter()
            .map(|value| (0, 0, Some(value.into())))
            .collect::<Vec<_>>(),
    );
}

pub fn sentences(texts: &[&str]) -> Vec<u8> {
    let properties =
        WriterProperties::builder().set_compression(Compression::ZSTD(ZstdLevel::default()));
    file(
        "message m { required int32 id; required binary text (STRING); }",
        properties.build(),
        1,
        |_, group| {
            required::<Int32Type>(group, 1..=texts.len() as i32);
            required::<ByteArrayType>(group, texts.iter().copied());
        },
    )
}

const NESTED: &str = "message m {
    required binary text (STRING);
    optional group tags (LIST) { repeated group list { optional group element {
        optional binary name (STRING);
        optional group scores (LIST) { repeated group list { optional int64 element; } }
    } } }
}";

/// Random rows in the schema [`NESTED`], stored with random settings.
pub fn random_file(rng: &mut Rng) -> (Vec<u8>, Vec<Value>) {
    fn list(rng: &mut Rng, item: fn(&mut Rng) -> Value) -> Value {
        let item = |rng: &mut Rng| {
            if rng.u8(..4) == 0 {
                Value::Null
            } else {
                item(rng)
            }
        };
        match rng.usize(..5) {
            4 => Value::Null,
            length => (0..length).map(|_| item(rng)).collect(),
        }
    }
    let tag = |rng: &mut Rng| {
        let name = rng.bool().then(|| format!("é{}", rng.u8(..9)));
        json!({"name": name, "scores": list(rng, |rng| rng.i64(..).into())})
    };
    let rows: Vec<_> = (0..rng.usize(1..200))
        .map(|number| json!({"text": format!("Birds {number} fly"), "tags": list(rng, tag)}))
        .collect();
    let codecs = [
        Compression::UNCOMPRESSED,
        Compression::UNCOMPRESSED,
        Compression::SNAPPY,
        Compression::LZ4_RAW,
        Compression::GZIP(GzipLevel::default()),
        Compression::BROTLI(BrotliLevel::default()),
        Compression::ZSTD(ZstdLevel::default()),
    ];
    let encodings = [
        Encoding::PLAIN,
        Encoding::DELTA_BYTE_ARRAY,
        Encoding::DELTA_LENGTH_BYTE_ARRAY,
    ];
    let versions = [WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0];
    let properties = WriterProperties::builder()
        .set_compression(rng.choice(codecs).unwrap())
        .set_writer_version(rng.choice(versions).unwrap())
        .set_dictionary_enabled(rng.bool())
        .set_column_encoding("text".into(), rng.choice(encodings).unwrap())
        .set_write_batch_size(8)
        .set_data_page_row_count_limit(rng.usize(8..200));
    let groups: Vec<_> = rows.chunks(rng.usize(20..200)).collect();
    let bytes = file(NESTED, properties.build(), groups.len(), |index, group| {
        let (names, scores) = shred(groups[index]);
        required::<ByteArrayType>(
            group,
            groups[index]
                .iter()
                .map(|row| row["text"].as_str().unwrap()),
        );
        column::<ByteArrayType>(group, &names);
        column::<Int64Type>(group, &scores);
    });
    (bytes, rows)
}

type Entries<T> = Vec<(i16, i16, Option<T>)>;

/// The two leaves of `tags`, with their levels worked out case by case.
fn shred(rows: &[Value]) -> (Entries<ByteArray>, Entries<i64>) {
    let mut names = Vec::new();
    let mut scores = Vec::new();
    for row in rows {
        let tags = row["tags"].as_array();
        if tags.is_none_or(Vec::is_empty) {
            names.push((0, tags.is_some().into(), None));
            scores.push((0, tags.is_some().into(), None));
        }
        for (place, tag) in tags.into_iter().flatten().enumerate() {
            let repetition = i16::from(place > 0);
            let present = 2 + i16::from(!tag.is_null());
            let name = tag["name"].as_str();
            names.push((
                repetition,
                present + i16::from(name.is_some()),
                name.map(Into::into),
            ));
            let list = tag["scores"].as_array();
            if list.is_none_or(Vec::is_empty) {
                scores.push((repetition, present + i16::from(list.is_some()), None));
            }
            for (place, score) in list.into_iter().flatten().enumerate() {
                let repetition = if place > 0 { 2 } else { repetition };
                scores.push((repetition, 5 + i16::from(!score.is_null()), score.as_i64()));
            }
        }
    }
    (names, scores)
}

#[test]
fn nested_rows_read_back_the_same_however_they_are_stored() {
    for seed in 0..100 {
        let (bytes, rows) = random_file(&mut Rng::with_seed(seed));
        assert_eq!(columns(&read("-", bytes)), json!(rows), "seed {seed}");
    }
}

#[test]
fn typed_values_are_spelled_in_json() {
    let schema = "message m {
        required group knowledge { required binary sentence (STRING); }
        required int32 day (DATE);
        required int32 price (DECIMAL(5,2));
        required int32 count (INTEGER(32,false));
        required int64 local (TIMESTAMP(NANOS,false));
        required int64 utc (TIMESTAMP(MILLIS,true));
        required int64 time (TIME(MICROS,false));
        required binary blob;
        required group legacy (LIST) { repeated int32 array; }
        required group map (MAP) { repeated group key_value { required int32 key; required int32 value; } }
    }";
    let bytes = file(schema, WriterProperties::default(), 1, |_, group| {
        required::<ByteArrayType>(group, ["Birds fly"]);
        for value in [19_783, -5, -1] {
            required::<Int32Type>(group, [value]);
        }
        for value in [-1_i64, 1_700_000_000_123, 3_723_000_000] {
            required::<Int64Type>(group, [value]);
        }
        required::<ByteArrayType>(group, [vec![0xFF_u8, 0]]);
        for values in [[7, 8], [1, 2], [10, 20]] {
            column::<Int32Type>(group, &[(0, 1, Some(values[0])), (1, 1, Some(values[1]))]);
        }
    });
    let records = read("a.parquet", bytes);
    assert_eq!(outcomes(&records), ["Birds fly"]);
    let expected = json!([{
        "knowledge": {"sentence": "Birds fly"},
        "day": "2024-03-01",
        "price": "-0.05",
        "count": u32::MAX,
        "local": "1969-12-31T23:59:59.999999999",
        "utc": "2023-11-14T22:13:20.123Z",
        "time": "01:02:03",
        "blob": "/wA=",
        "legacy": [7, 8],
        "map": {"1": 10, "2": 20},
    }]);
    assert_eq!(columns(&records), expected);
}

#[test]
fn a_bad_row_of_parquet_spoils_no_other() {
    let long = "a".repeat(17 << 20);
    let records = read("a", sentences(&["Bees hum", &long, "", "Cats purr"]));
    let expected = [
        "Bees hum",
        "a, row 2: it is longer than the limit of 16 MiB",
        "a, row 3: \"text\" is empty",
        "Cats purr",
    ];
    assert_eq!(outcomes(&records), expected);
    assert_eq!(records[1].get("id").unwrap(), "2");

    let schema = "message m { required binary text (STRING); }";
    let bytes = file(schema, WriterProperties::default(), 1, |_, group| {
        required::<ByteArrayType>(group, [b"caf\xE9".to_vec()]);
    });
    assert_says(&outcomes(&read("a", bytes))[0], &["not UTF-8"]);
}

#[test]
fn a_huge_page_or_a_deep_schema_is_refused_unread() {
    let mut bytes = sentences(&["Birds fly"]);
    // After the signature come the first page's type and then its unpacked size.
    assert_eq!(bytes[4..7], [0x15, 4, 0x15]);
    bytes.splice(7..8, [0xFE, 0xFF, 0xFF, 0xFF, 0x07]);
    assert_says(
        failure("a", &bytes).unwrap(),
        &["a page is larger than the limit of 512 MiB"],
    );

    let nested = |depth: usize| {
        let opening = "required group g {".repeat(depth);
        let closing = "}".repeat(depth);
        let schema = format!(
            "message m {{ required binary text (STRING); {opening} required int32 a; {closing} }}"
        );
        file(&schema, WriterProperties::default(), 0, |_, _| {})
    };
    assert_eq!(failure("a", &nested(127)), None);
    assert_says(
        failure("a", &nested(128)).unwrap(),
        &["deeper than the limit of 127 levels"],
    );
}
