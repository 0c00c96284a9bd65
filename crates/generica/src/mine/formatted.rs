//! Reads docx and PDF files into blocks of prose.

use generica_documents::{Document, Line, MAX_FILE_BYTES, MAX_TIME, Paragraph, Signature};
use generica_tables::records::{ByteSource, ReadError, ReadProgress};

use super::folder;
use crate::prose::marks;
use crate::prose::markup::mend_hyphenation;
use crate::prose::place::Place;
use crate::prose::{Block, Prose, Role};

/// Whether a file is for [`read`], if only to be refused. Its content counts before its name.
pub(super) fn is_formatted(source: &mut ByteSource, name: &str) -> Result<bool, ReadError> {
    let is_named_so = folder::is_formatted(name.as_ref());
    Ok(match Signature::of(source.start()) {
        Some(Signature::Pdf | Signature::Ole) => true,
        Some(Signature::Zip) => generica_documents::is_docx(source.file()?).unwrap_or(is_named_so),
        None => is_named_so,
    })
}

pub(super) fn read(source: ByteSource, name: &str) -> Result<Document, ReadError> {
    let bytes = source.into_bytes(MAX_FILE_BYTES + 1)?;
    generica_documents::read(bytes, MAX_TIME).map_err(|refusal| ReadError::Invalid {
        file: name.to_owned(),
        cause: refusal.to_string(),
    })
}

/// Their source is taken to be the paragraphs' lines, with a line break after each.
pub(super) fn blocks(
    paragraphs: Vec<Paragraph>,
    progress: ReadProgress,
) -> impl Iterator<Item = Block> {
    let (count, mut position) = (paragraphs.len(), 0);
    let numbered = paragraphs.into_iter().zip(1_usize..);
    numbered.flat_map(move |(paragraph, done)| {
        progress.advance(done as f64 / count as f64);
        blocks_of(&paragraph, &mut position)
    })
}

fn blocks_of(paragraph: &Paragraph, position: &mut usize) -> Vec<Block> {
    let mut prose = Prose::default();
    prose.start(match paragraph.role {
        generica_documents::Role::Paragraph => Role::Paragraph,
        generica_documents::Role::Heading => Role::Heading,
        generica_documents::Role::Item => Role::Item,
    });
    let mut places = Vec::new();
    for line in &paragraph.lines {
        let place = Place {
            line: None,
            page: line.page,
            paragraph: paragraph.number,
        };
        if places.last().is_none_or(|&(_, last)| last != place) {
            places.push((*position, place));
        }
        add_line(line, position, &mut prose);
    }
    prose.start(Role::Paragraph);
    for block in &mut prose.finished {
        block.places.clone_from(&places);
    }
    prose.finished.into()
}

fn add_line(line: &Line, position: &mut usize, prose: &mut Prose) {
    mend_hyphenation(line.text.split(' ').next().unwrap_or(""), prose);
    for (text, is_raised) in line.parts() {
        prose.is_raised = is_raised;
        if !(is_raised && marks::is_raised_label(prose.text(), text)) {
            prose.push(text, *position);
        }
        *position += text.chars().count();
    }
    prose.space(*position);
    *position += 1;
}

#[cfg(test)]
mod tests {
    use generica_tables::records::{Given, ReadError};

    use crate::mine::{Corpus, CorpusOptions, Entry, MineOptions, Mined, Miner};

    const PDF: &[u8] = include_bytes!("../../tests/documents/owls.pdf");
    const DOCX: &[u8] = include_bytes!("../../tests/documents/owls.docx");

    fn mine(bytes: &[u8], name: &str) -> Result<Vec<Mined>, ReadError> {
        let miner = Miner::new(&MineOptions::default()).unwrap();
        let given = Given::File(bytes.to_vec());
        let mut found = Vec::new();
        for entry in Corpus::given(given, name, &CorpusOptions::default(), &miner)? {
            if let Entry::Passage(passage) = entry? {
                found.extend(miner.mine_passage(&passage));
            }
        }
        Ok(found)
    }

    #[test]
    fn sentences_have_their_page_or_paragraph_whatever_the_file_is_called() {
        for name in ["a.pdf", "a.docx", "a.txt", "a.xlsx", "upload"] {
            for (bytes, places) in [
                (PDF, [(Some(1), None), (Some(2), None)]),
                (DOCX, [(None, Some(2)), (None, Some(3))]),
            ] {
                let mut found = mine(bytes, name).unwrap();
                found.retain(|it| it.text != "Birds can fly");
                let texts = found.iter().map(|it| &it.text);
                assert!(
                    texts.eq(["Most owls hunt small mammals at night.", "Bees make honey."]),
                    "{found:?}"
                );
                assert!(
                    found
                        .iter()
                        .map(|it| (it.location.page, it.location.paragraph))
                        .eq(places)
                );
            }
        }
    }

    #[test]
    fn a_refusal_names_the_file() {
        for (bytes, name, cause) in [
            (&PDF[..PDF.len() / 2], "a", "it is damaged"),
            (&DOCX[..DOCX.len() / 2], "a.docx", "it is damaged"),
            (b"Not found", "a.pdf", "it is neither"),
            (b"\xD0\xCF\x11\xE0", "a.doc", "it is in an old"),
        ] {
            let refusal = mine(bytes, name).unwrap_err().to_string();
            assert!(
                refusal.starts_with(&format!("cannot read {name}: {cause}")),
                "{refusal}"
            );
        }
    }
}
