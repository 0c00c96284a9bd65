//! `--documents` gives each sentence what precedes it.

use super::*;

fn with_documents(name: &str, documents: &[u8], sentences: &str) -> Result<Reader, ReadError> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, documents).unwrap();
    open("a.csv", sentences, &options(json!({"documents": path})))
}

fn contexts(reader: Reader) -> Vec<String> {
    let context = |record: Record| {
        record
            .problem()
            .unwrap_or(record.context().unwrap_or_default().into())
    };
    reader.map(Result::unwrap).map(context).collect()
}

#[test]
fn a_context_is_what_precedes_the_sentence() {
    let documents = "doc_id,text\n\
        a,\"Cats purr. Some say Birds fly south.\nLook up! Birds fly. Birds fly.\"\n\
        7,\"Où? “Piñatas  DON’T\nsing”, and bees hum\"\n\
        7,More. Owls hunt\n";
    let sentences = "doc_id,text\na,Birds fly\n7,Pinatas don't sing.\na,Cats purr\n7,bees hum\n7,Owls hunt\n\
        a,Dogs bark\nb,Birds fly\n,Birds fly\n";
    let found =
        contexts(with_documents("d.csv.zst", &zstd(documents.as_bytes()), sentences).unwrap());
    let expected = [
        "Cats purr. Some say Birds fly south.\nLook up!",
        "Où? “",
        "",
        "Où? “Piñatas  DON’T\nsing”, and",
        "More.",
    ];
    assert_eq!(found[..5], expected);
    assert_says(
        &found[5],
        &["a.csv, row 7", "not in document \"a\"", "d.csv.zst"],
    );
    assert_says(&found[6], &["has no document \"b\""]);
    assert_says(&found[7], &["\"doc_id\" is empty"]);
}

#[test]
fn a_document_may_be_longer_than_a_row_of_sentences() {
    let book = format!("{}é. Birds fly", "word ".repeat(4 << 20));
    for (name, documents) in [
        (
            "d.jsonl",
            json!({"id": 1, "text": book}).to_string().into_bytes(),
        ),
        ("d.csv", format!("doc_id,text\n1,\"{book}\"").into_bytes()),
        ("d.parquet", parquet_files::sentences(&[&book])),
    ] {
        let mut reader =
            with_documents(name, &documents, "doc_id,text,context\n1,Birds fly,old").unwrap();
        let record = reader.next().unwrap().unwrap();
        let context = record.context().unwrap();
        assert!(context.ends_with("word é.") && context.chars().count() == 100_000);
        assert_eq!(record.get("context").unwrap(), "old");
        assert_says(
            reader.take_warnings().concat(),
            &[name, "last 100000 characters"],
        );
    }
}

#[test]
fn both_files_need_their_key() {
    let error = with_documents("d.csv", b"doc_id,text\n1,a", "text\na").unwrap_err();
    assert_says(error, &["a.csv has no column \"doc_id\"", "--documents"]);
    let error = with_documents("d.csv", b"name,text\n1,a", "doc_id,text\n1,a").unwrap_err();
    assert_says(error, &["d.csv", "needs rows of doc_id and text"]);
}
