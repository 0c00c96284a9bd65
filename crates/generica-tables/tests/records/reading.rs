//! Files as people save them give the same records as clean ones.

use generica_tables::records::InputFormat;

use super::*;

const SENTENCES: [&str; 2] = ["Birds, mostly, fly", "Piñatas don't sing"];
const CLEAN: &str = "id,text\n1,\"Birds, mostly, fly\"\n2,Piñatas don’t sing\n";

#[test]
fn tables_are_read_however_they_were_saved() {
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        text.encode_utf16().flat_map(bytes).collect::<Vec<_>>()
    };
    let marked = format!("\u{FEFF}{CLEAN}");
    let with = |delimiter: &str| {
        format!(
            "id{delimiter}text\n1{delimiter}{}\n2{delimiter}{}",
            SENTENCES[0], SENTENCES[1]
        )
    };
    let texts = [
        CLEAN.to_owned(),
        marked.clone(),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n\n,\n"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace("id,text", " ID , Generic_Sentence "),
        CLEAN.replace("1,", "1, "),
        CLEAN.replace("2,", "\u{FEFF}id,text\n2,"),
        format!("My generics\n{CLEAN}"),
        format!("My generics,\nExported,2024\n\n{CLEAN}"),
        format!("sep=:\n{}", with(":")),
        format!("```csv\n{CLEAN}```\n"),
        format!("Keys,,Other\n{}", CLEAN.replace('\n', ",x\n")),
        CLEAN
            .replace('ñ', "n\u{303}")
            .replace(' ', "\u{A0}")
            .replace("fly", "f\u{200B}ly"),
        with(";"),
        with("\t"),
        with("|"),
    ];
    let binaries = [
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        encoding_rs::WINDOWS_1252.encode(CLEAN).0.into_owned(),
        [gzip(&CLEAN.as_bytes()[..12]), gzip(&CLEAN.as_bytes()[12..])].concat(),
        [zstd(&CLEAN.as_bytes()[..12]), zstd(&CLEAN.as_bytes()[12..])].concat(),
        [&b"\x50\x2A\x4D\x18\x01\0\0\0x"[..], &zstd(CLEAN.as_bytes())].concat(),
        zstd(&utf16(&marked, u16::to_le_bytes)),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain(binaries) {
        for name in ["a.csv", "a.TSV.gz", "a.txt", "standard input"] {
            let records = read(name, &bytes);
            assert_eq!(
                outcomes(&records),
                SENTENCES,
                "{name}: {}",
                bytes.escape_ascii()
            );
            assert_eq!(records[1].get("id").as_deref(), Some("2"));
        }
    }
}

#[test]
fn json_is_read_in_every_arrangement() {
    let rows = SENTENCES.map(|text| json!({"Sentence": text, "tags": ["]", {"a": "\"},"}]}));
    for text in [
        format!("{}\n\n{}", rows[0], rows[1]),
        format!("{:#}\n{:#}\n", rows[0], rows[1]),
        json!(rows).to_string(),
        format!("// Saved in May\n{:#}", json!(rows)),
        format!("\u{FEFF} {:#}\r\n", json!(rows)),
        format!("[{},\n{},\n]", rows[0], rows[1]),
        format!("{}\n{}", rows[0], rows[1]).replace("}]}", "},], }"),
        json!(SENTENCES).to_string(),
    ] {
        for name in ["a.json", "a.jsonl", "-"] {
            assert_eq!(outcomes(&read(name, &text)), SENTENCES, "{text}");
        }
    }
}

#[test]
fn text_loses_list_markers_and_nothing_else() {
    for marker in [
        "", "1. ", "12)\t", "(3) ", "[4] ", "b) ", "- ", "  * ", "•", "– ",
    ] {
        assert_eq!(
            outcomes(&read("-", format!("{marker}Birds fly\n"))),
            ["Birds fly"],
            "{marker}"
        );
    }
    for sentence in [
        "3 is prime",
        "PAR1 receptors bind thrombin",
        "E. coli divide",
        "-40 is cold",
        "1.5 litres fill a jug",
        "Ants lift 1,000 grains",
        "Words, text, and pictures inform.",
        "Words, text, and pictures inform",
        "Birds fly; fish swim",
        "Birds fly,and fish swim in water",
        "\"Birds\" fly",
        "[Most] birds fly",
    ] {
        let records = read("-", format!("{sentence}\n\n{sentence}\ntext"));
        assert_eq!(outcomes(&records), [sentence, sentence, "text"]);
        assert_eq!(records[1].row(), 3);
    }
}

#[test]
fn a_table_of_one_column_keeps_its_commas() {
    for name in ["a.csv", "-"] {
        let records = read(name, "Sentence\nBirds, mostly, fly\n\"Cats, too\"\n");
        assert_eq!(outcomes(&records), ["Birds, mostly, fly", "Cats, too"]);
    }
}

#[test]
fn unquoted_tsv_keeps_its_quotes() {
    let records = read("a.tsv", "id\ttext\n1\t\"Birds fly\n2\t\"Cats\" purr\n");
    assert_eq!(outcomes(&records), ["\"Birds fly", "\"Cats\" purr"]);
}

#[test]
fn optional_columns_are_found_in_any_case_and_empty_means_absent() {
    let line = r#"{"text": " a ", "Context": "b", "sense": " ", "id": 7, "ban": ["x"], "p": NaN}"#;
    let record = &read("-", line)[0];
    assert_eq!(record.text(), "a");
    let values = ["context", "sense", "ID", "ban", "p", "absent"].map(|name| record.get(name));
    assert_eq!(
        json!(values),
        json!(["b", null, "7", "[\"x\"]", null, null])
    );
}

#[test]
fn quotes_are_straightened_unless_a_row_quotes_its_property() {
    let typed = "“Owls” don’t eat bees’ wax–cells";
    let plain = "\"Owls\" don't eat bees' wax-cells";
    for (property, text) in [("", plain), ("bees' wax", plain), ("bees’ wax", typed)] {
        let record = &read(
            "-",
            json!({"text": typed, "property": property}).to_string(),
        )[0];
        assert_eq!(
            (record.text(), &*record.get("property").unwrap_or_default()),
            (text, property)
        );
        assert_eq!(record.columns()["text"], typed);
    }
}

#[test]
fn every_guess_is_reported() {
    let bytes = b"Title\n,generic,text,note,note\n0,a,caf\xE9,b,c\n";
    let mut reader = open("a.csv", bytes, &ReadOptions::default()).unwrap();
    let record = reader.next().unwrap().unwrap();
    let expected =
        json!({"column_1": "0", "generic": "a", "text": "café", "note": "b", "note_2": "c"});
    assert_eq!(
        (record.text(), record.columns()),
        ("café", &object(expected))
    );
    let parts = [
        "a.csv: the header is row 2",
        "repeats \"note\"",
        "not \"generic\"",
        "it is not UTF-8, so it is read as windows-1252",
    ];
    assert_says(reader.take_warnings().join("\n"), &parts);
    assert_eq!(reader.take_warnings(), [""; 0]);
}

#[test]
fn options_settle_what_is_ambiguous() {
    let first =
        |bytes: &[u8], options| open("a", bytes, &options).unwrap().next().unwrap().unwrap();
    let default = ReadOptions::default;
    let column = crate::options(json!({"text_column": "Claim"}));
    assert_eq!(first(b"text,claim\na,b", column).text(), "b");
    let mut text = default();
    text.format = Some(InputFormat::Text);
    assert_eq!(first(b"id,text", text).text(), "id,text");
    let cyrillic = crate::options(json!({"encoding": "CP1251"}));
    assert_eq!(first(b"\xEF\xF2\xE8\xF6\xFB", cyrillic).text(), "птицы");
    let prompt = default().requiring(&["prompt"]);
    assert_eq!(
        first(b"Birds can", prompt).get("prompt").unwrap(),
        "Birds can"
    );

    let judge = default().requiring(&["generic", "exemplar"]);
    assert_eq!(
        first(b"text,Exemplar,Generic\na,b,c", judge.clone()).text(),
        "c"
    );
    assert_says(
        first(b"generic,exemplar\na,", judge.clone())
            .problem()
            .unwrap(),
        &["\"exemplar\" is empty"],
    );
    assert_says(
        open("a", "generic,x\na,b", &judge).unwrap_err(),
        &["no column \"exemplar\""],
    );
    assert_says(
        Reader::from_sentences(["a"], &judge).unwrap_err(),
        &["no column \"exemplar\""],
    );
}

#[test]
fn arguments_are_taken_as_they_are() {
    let reader = Reader::from_sentences(["1. a,b", " "], &ReadOptions::default()).unwrap();
    let records: Vec<_> = reader.map(Result::unwrap).collect();
    assert_eq!(
        outcomes(&records),
        ["1. a,b", "arguments, row 2: \"text\" is empty"]
    );
}

#[test]
fn a_record_does_not_wait_for_the_rest_of_a_stream() {
    struct NeverSent;
    impl io::Read for NeverSent {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            panic!("the reader waited for more input");
        }
    }
    for start in [
        "Birds fly\n",
        "id,text\r\n1,Birds fly\r\n",
        "{\"text\": \"Birds fly\"}\n",
        "[\"Birds fly\",\n",
    ] {
        let input = io::Read::chain(start.as_bytes(), NeverSent);
        let mut reader = Reader::new(input, "-", &ReadOptions::default()).unwrap();
        assert_eq!(reader.next().unwrap().unwrap().text(), "Birds fly");
    }
}

#[test]
fn empty_inputs_have_no_records() {
    for (name, text) in [
        ("-", ""),
        ("a.csv", "\u{FEFF}\n"),
        ("a.csv", "text\n"),
        ("-", "[ ]"),
    ] {
        assert_eq!(read(name, text).len(), 0);
    }
}

#[test]
fn json_is_mended_only_outside_its_strings() {
    let line = r#"{"text": "NaN, ] \" é 99999999999999999999,}", "p": [-Infinity, 1e300, ], }"#;
    let expected = json!([{"text": "NaN, ] \" é 99999999999999999999,}", "p": [null, 1e300]}]);
    assert_eq!(columns(&read("-", line)), expected);
}
