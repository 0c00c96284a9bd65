//! PDF, which has only glyphs at places.
//!
//! `content` finds a page's glyphs, `lines` strings them together, `furniture` drops running
//! headers, `order` sorts what is left for reading, and `paragraphs` groups it.

mod content;
mod font;
mod furniture;
mod lines;
mod order;
mod paragraphs;
mod streams;

use hayro_syntax::object::Dict;
use hayro_syntax::{LoadPdfError, Pdf};
use memchr::memmem;

use self::content::Interpreter;
use crate::limits::{Deadline, MAX_TEXT_BYTES};
use crate::{Document, Refusal};

/// Stands for a glyph whose letter is unknown.
const UNKNOWN: char = char::REPLACEMENT_CHARACTER;

pub(crate) fn read(bytes: Vec<u8>, deadline: Deadline) -> Result<Document, Refusal> {
    let pdf = open(bytes, deadline)?;
    let mut interpreter = Interpreter::new(deadline);
    let mut pages = Vec::new();
    let (mut drawn, mut illegible) = (Vec::new(), Vec::new());
    let mut text_bytes = 0;
    for (page, number) in pdf.pages().iter().zip(1..) {
        let content = interpreter.page(page).map_err(|refusal| match refusal {
            Refusal::Damaged(cause) => Refusal::Damaged(format!("page {number}: {cause}")),
            other => other,
        })?;
        text_bytes += content.text_bytes;
        if text_bytes > MAX_TEXT_BYTES {
            return Err(Refusal::TooLarge("its text", MAX_TEXT_BYTES));
        }
        let unknown = content.glyphs.iter().filter(|it| it.text.contains(UNKNOWN));
        if unknown.count() * 2 > content.glyphs.len() {
            illegible.push(number);
            pages.push(Vec::new());
            continue;
        }
        drawn.extend(content.has_drawing.then_some(number));
        pages.push(lines::of(content, number));
    }
    let body_size = commonest(
        pages
            .iter()
            .flatten()
            .map(|it| (it.size, it.line.text.len())),
    );
    furniture::remove(&mut pages, body_size);
    drawn.retain(|number| pages[number - 1].is_empty());

    let mut lines = Vec::new();
    for page in pages {
        deadline.check()?;
        lines.extend(order::for_reading(page));
    }
    let paragraphs = paragraphs::of(lines, body_size);
    match (paragraphs.is_empty(), illegible.is_empty()) {
        (true, true) => return Err(Refusal::Scanned),
        (true, false) => return Err(Refusal::Illegible),
        _ => {}
    }
    let warnings = [
        (drawn, "there are pictures but no text"),
        (illegible, "the fonts do not say which letters they show"),
    ];
    let warnings = (warnings.into_iter().filter(|(pages, _)| !pages.is_empty()))
        .map(|(pages, fault)| format!("on {} {fault}; OCR may find some", list(&pages)))
        .collect();
    Ok(Document {
        paragraphs,
        warnings,
    })
}

/// The parser makes the best of a damaged file, and would lose pages without a word.
fn open(bytes: Vec<u8>, deadline: Deadline) -> Result<Pdf, Refusal> {
    let last = |word: &[u8]| memmem::rfind(&bytes, word);
    if last(b"%%EOF") <= last(b"endobj") {
        return Err(Refusal::damaged("its end is missing"));
    }
    streams::check_structure(&bytes, deadline)?;
    let pdf = Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(_) => Refusal::Encrypted,
        LoadPdfError::Invalid => Refusal::damaged("its pages cannot be found"),
    })?;
    let root = pdf.xref().get::<Dict>(pdf.xref().root_id());
    let claimed = root.and_then(|root| root.get::<Dict>("Pages")?.get::<usize>("Count"));
    let found = pdf.pages().len();
    match claimed {
        Some(claimed) if claimed > found => Err(Refusal::damaged(format!(
            "only {found} of its {claimed} pages can be found"
        ))),
        _ => Ok(pdf),
    }
}

/// The value with the most weight, to a tenth; 0 if there is none.
fn commonest(weighted: impl Iterator<Item = (f64, usize)>) -> f64 {
    let mut weights = std::collections::BTreeMap::<i64, usize>::new();
    for (value, weight) in weighted {
        *weights.entry((value * 10.0).round() as i64).or_default() += weight;
    }
    let best = weights.into_iter().rev().max_by_key(|&(_, weight)| weight);
    best.map_or(0.0, |(tenths, _)| tenths as f64 / 10.0)
}

/// "page 2", or "pages 2, 5–7".
fn list(pages: &[usize]) -> String {
    let runs = pages.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}–{last}"),
        _ => run[0].to_string(),
    });
    let noun = if pages.len() == 1 { "page" } else { "pages" };
    format!("{noun} {}", runs.collect::<Vec<_>>().join(", "))
}
