//! A workbook gives the rows of the right sheet.

use zip::write::SimpleFileOptions;

use super::*;

pub fn archive(parts: &[(String, String)]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        writer
            .start_file(name, SimpleFileOptions::default())
            .unwrap();
        writer.write_all(content.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// A sheet is a name and a list of rows. A cell `{"day": n}` is a date, and `{"formula": f}` has no result.
pub fn parts(sheets: &[(&str, Value)]) -> Vec<(String, String)> {
    const RELATION: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let cell = |cell: &Value| match cell {
        Value::String(text) => format!("<c t=\"inlineStr\"><is><t>{text}</t></is></c>"),
        Value::Number(number) => format!("<c><v>{number}</v></c>"),
        Value::Bool(value) => format!("<c t=\"b\"><v>{}</v></c>", u8::from(*value)),
        _ if cell["day"].is_number() => format!("<c s=\"1\"><v>{}</v></c>", cell["day"]),
        _ => cell["formula"]
            .as_str()
            .map_or("<c/>".into(), |formula| format!("<c><f>{formula}</f></c>")),
    };
    let mut parts = Vec::new();
    let mut list = String::new();
    let mut relations = String::new();
    for (id, (name, rows)) in sheets.iter().enumerate() {
        let rows = rows.as_array().unwrap();
        let row = |row: &Value| {
            format!(
                "<row>{}</row>",
                row.as_array().unwrap().iter().map(cell).collect::<String>()
            )
        };
        let last = rows.len().max(1);
        let rows = rows.iter().map(row).collect::<String>();
        let sheet = format!(
            "<worksheet><dimension ref=\"A1:Z{last}\"/><sheetData>{rows}</sheetData></worksheet>"
        );
        parts.push((format!("xl/worksheets/{id}.xml"), sheet));
        let state = if name.starts_with('.') {
            "hidden"
        } else {
            "visible"
        };
        list +=
            &format!("<sheet name=\"{name}\" sheetId=\"{id}\" state=\"{state}\" r:id=\"r{id}\"/>");
        relations += &format!(
            "<Relationship Id=\"r{id}\" Type=\"{RELATION}/worksheet\" Target=\"worksheets/{id}.xml\"/>"
        );
    }
    let root = format!(
        "<Relationship Id=\"r\" Type=\"{RELATION}/officeDocument\" Target=\"xl/workbook.xml\"/>"
    );
    let styles =
        "<styleSheet><cellXfs><xf numFmtId=\"0\"/><xf numFmtId=\"14\"/></cellXfs></styleSheet>";
    let others = [
        (
            "_rels/.rels",
            format!("<Relationships>{root}</Relationships>"),
        ),
        (
            "xl/_rels/workbook.xml.rels",
            format!("<Relationships>{relations}</Relationships>"),
        ),
        (
            "xl/workbook.xml",
            format!("<workbook xmlns:r=\"{RELATION}\"><sheets>{list}</sheets></workbook>"),
        ),
        ("xl/styles.xml", styles.to_owned()),
    ];
    parts.extend(others.map(|(name, content)| (name.to_owned(), content)));
    parts
}

pub fn workbook(sheets: &[(&str, Value)]) -> Vec<u8> {
    archive(&parts(sheets))
}

#[test]
fn a_sheet_is_read_however_it_is_laid_out() {
    let clean = json!([["id", "text"], [1, "Birds fly"], [2, "Cats purr"]]);
    let expected = json!([{"id": 1, "text": "Birds fly"}, {"id": 2, "text": "Cats purr"}]);
    let notes = json!([["These generics were collected in May."]]);
    let titled = json!([
        ["Generics"],
        ["Saved", 2024],
        [],
        [" id ", "text"],
        [1, "Birds fly"],
        [null, " "],
        [2, "Cats purr"]
    ]);
    let offset = json!([
        [],
        [null, "id", "text"],
        [null, 1, "Birds fly"],
        [null, "id", "text"],
        [null, 2.0, "Cats purr"]
    ]);
    for bytes in [
        workbook(&[("A", clean.clone())]),
        gzip(&workbook(&[("A", clean.clone())])),
        workbook(&[("A", titled)]),
        workbook(&[("A", offset)]),
        workbook(&[("Notes", notes), ("Empty", json!([])), ("A", clean.clone())]),
        workbook(&[(".old", json!([["text"], ["Bees hum"]])), ("A", clean)]),
    ] {
        for name in ["a.xlsx", "a.csv", "standard input"] {
            assert_eq!(columns(&read(name, &bytes)), expected);
        }
    }
}

#[test]
fn cells_keep_their_types_and_rows_their_numbers() {
    let rows = json!([
        ["text", "a", "b", "c"],
        ["Birds fly", 0.5, true, {"day": 45352}],
        [],
        [7, {"day": 45352.5}, {"formula": "1+1"}, null, "aside"],
    ]);
    let mut reader = open("a.xlsx", workbook(&[("A", rows)]), &ReadOptions::default()).unwrap();
    let records: Vec<_> = reader.by_ref().map(Result::unwrap).collect();
    let expected = json!([
        {"text": "Birds fly", "a": 0.5, "b": true, "c": "2024-03-01", "column_5": null},
        {"text": 7, "a": "2024-03-01T12:00:00", "b": "=1+1", "c": null, "column_5": "aside"},
    ]);
    assert_eq!(columns(&records), expected);
    assert_says(&outcomes(&records)[1], &["a.xlsx, row 4", "holds a number"]);
    assert_says(reader.take_warnings().concat(), &["a formula in row 4"]);
}

#[test]
fn the_flags_settle_which_sheet_and_which_header() {
    let sheet = |text| json!([["text"], [text]]);
    let bytes = workbook(&[
        ("Pilot", sheet("Bees hum")),
        ("Main study", sheet("Cats purr")),
    ]);
    assert_says(
        failure("a", &bytes).unwrap(),
        &["\"Pilot\" and \"Main study\"", "--sheet"],
    );
    for (name, text) in [("main STUDY", "Cats purr"), ("1", "Bees hum")] {
        assert_eq!(
            outcomes(&read_with("a", &bytes, json!({"sheet": name}))),
            [text]
        );
    }
    let error = open("a", &bytes, &options(json!({"sheet": "3"}))).unwrap_err();
    assert_says(error, &["no sheet \"3\"", "\"Pilot\" or \"Main study\""]);
    assert_says(
        open("a", "Birds fly", &options(json!({"sheet": "1"}))).unwrap_err(),
        &["no workbook"],
    );

    let bare = workbook(&[("A", json!([[null, 1, "Birds fly"], [null, 2, "Cats purr"]]))]);
    assert_eq!(
        columns(&read("a", &bare))[0],
        json!({"column_1": 1, "text": "Birds fly"})
    );
    let named = read_with(
        "a",
        &bare,
        json!({"column_names": ["id", "text"], "header_row": 1}),
    );
    assert_eq!(columns(&named), json!([{"id": 2, "text": "Cats purr"}]));
    let unknown = workbook(&[("A", json!([["id", "claim"], [1, "Birds fly"]]))]);
    assert_says(
        failure("a", &unknown).unwrap(),
        &["\"id\", \"claim\"", "--text-column"],
    );
}

#[test]
fn archives_that_are_too_large_or_no_workbooks_are_refused() {
    let document = archive(&[("word/document.xml".into(), String::new())]);
    assert_says(
        failure("a.docx", &document).unwrap(),
        &["a zip, docx, ods or xlsb file"],
    );

    let long = workbook(&[("A", json!([["text"], ["a".repeat(17 << 20)]]))]);
    assert_says(
        failure("a", &long).unwrap(),
        &["a cell is longer than the limit of 16 MiB"],
    );

    // The archive's directory ends with the styles, whose unpacked size is 24 bytes into their entry.
    let mut bytes = workbook(&[("A", json!([["text"], ["Birds fly"]]))]);
    let size = bytes
        .windows(4)
        .rposition(|start| start == b"PK\x01\x02")
        .unwrap()
        + 24;
    for (claim, cause) in [
        (1_u32 << 30, "unpack to 1024 MiB, and the limit is 512 MiB"),
        (5, "damaged"),
    ] {
        bytes[size..size + 4].copy_from_slice(&claim.to_le_bytes());
        assert_says(failure("a", &bytes).unwrap(), &[cause]);
    }
}

#[test]
fn a_merged_cell_gives_its_value_to_every_row_that_it_covers() {
    let rows = json!([
        ["Generics of May"],
        [],
        ["kind", "text", "a", "b"],
        ["bird", "Birds fly", 1],
        [null, "Owls hunt"],
        [],
        [null, "Hens lay eggs"],
        [null, "Bees hum"],
        ["cat", "Cats purr"],
        [null, "Lions roar"],
    ]);
    let mut parts = parts(&[("A", rows)]);
    let areas =
        ["A9:A10", "A1:D2", "A4:A7", "C4:D5"].map(|area| format!("<mergeCell ref=\"{area}\"/>"));
    let merged = format!("</sheetData><mergeCells>{}</mergeCells>", areas.concat());
    parts[0].1 = parts[0].1.replace("</sheetData>", &merged);
    let expected = json!([
        {"kind": "bird", "text": "Birds fly", "a": 1, "b": null},
        {"kind": "bird", "text": "Owls hunt", "a": 1, "b": null},
        {"kind": "bird", "text": "Hens lay eggs", "a": null, "b": null},
        {"kind": null, "text": "Bees hum", "a": null, "b": null},
        {"kind": "cat", "text": "Cats purr", "a": null, "b": null},
        {"kind": "cat", "text": "Lions roar", "a": null, "b": null},
    ]);
    assert_eq!(columns(&read("a.xlsx", archive(&parts))), expected);
}
