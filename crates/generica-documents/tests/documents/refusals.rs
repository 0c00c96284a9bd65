use std::io::Write;
use std::time::Duration;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use generica_documents::{MAX_TIME, read};

use crate::files::{docx, pdf, pdf_of, stream, text, zip};

fn assert_refused(bytes: Vec<u8>, cause: &str) {
    let refusal = read(bytes, MAX_TIME).unwrap_err().to_string();
    assert!(refusal.contains(cause), "{refusal}");
}

fn deflated(data: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(data).unwrap();
    encoder.finish().unwrap()
}

fn sentence() -> String {
    text("R", 10, 72, 300, "Birds can fly.")
}

#[test]
fn each_refusal_names_its_cause() {
    let hash = "0".repeat(64);
    let password =
        format!("/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{hash}>/U<{hash}>>>");
    let ole = |name: &str| {
        let name = name.encode_utf16().flat_map(u16::to_le_bytes);
        [0xD0, 0xCF, 0x11, 0xE0].into_iter().chain(name).collect()
    };
    let mut spoiled = deflated(sentence().as_bytes());
    *spoiled.last_mut().unwrap() ^= 1;
    for (bytes, cause) in [
        (pdf(&["/Picture Do"]), "run OCR"),
        (pdf_of(&[stream("", b"")], &password), "encrypted"),
        (ole("EncryptedPackage"), "encrypted"),
        (ole("WordDocument"), "old Office format"),
        (zip(&[("content.xml", "")]), "neither"),
        (b"<html>Not found".to_vec(), "neither"),
        (docx("<w:p>", &[]), "damaged"),
        (
            pdf_of(&[b"null".to_vec()], ""),
            "page 1: its content is missing",
        ),
        (
            pdf_of(&[stream("/Filter/FlateDecode", &spoiled)], ""),
            "damaged or cut short (page 1",
        ),
        (
            pdf_of(&[stream("/Subtype/Form", b"/X Do")], ""),
            "draws itself",
        ),
    ] {
        assert_refused(bytes, cause);
    }
}

#[test]
fn what_unpacks_past_the_limit_is_refused() {
    let spaces = " ".repeat(129 << 20);
    assert_refused(docx(&spaces, &[]), "limit of 128 MiB");
    let once = deflated(spaces.as_bytes());
    for object in [
        stream("/Filter/FlateDecode", &once),
        stream(
            "/Type/ObjStm/First 0/Filter[/FlateDecode/FlateDecode]",
            &deflated(&once),
        ),
    ] {
        assert_refused(pdf_of(&[object], ""), "limit of 128 MiB");
    }
}

#[test]
fn a_slow_file_is_given_up() {
    let file = pdf(&[&"q Q ".repeat(2_000_000)]);
    let refusal = read(file, Duration::from_millis(5)).unwrap_err();
    assert!(refusal.to_string().contains("longer than the limit"));
}

#[test]
fn a_file_that_is_cut_is_refused_and_no_damage_panics() {
    let mut random = fastrand::Rng::with_seed(1);
    let files = [
        pdf(&[
            &sentence(),
            &(sentence() + "BT/B 9 Tf 1 0 0 1 9 9 Tm[(a)-9(b)]TJ ET"),
        ]),
        docx("<w:p><w:r><w:t>Birds can fly.</w:t></w:r></w:p>", &[]),
    ];
    for file in files {
        for _ in 0..300 {
            let cut = file[..random.usize(..file.len() - 1)].to_vec();
            assert!(read(cut, MAX_TIME).is_err());
            let mut spoiled = file.clone();
            for _ in 0..random.usize(1..4) {
                spoiled[random.usize(..file.len())] = random.u8(..);
            }
            if let Err(refusal) = read(spoiled, MAX_TIME) {
                assert!(!refusal.to_string().contains("parser failed"));
            }
        }
    }
}
