//! Word's format: a zip archive of XML parts.

mod body;
mod styles;
mod xml;

use std::io::{Cursor, Read, Seek};

use zip::ZipArchive;

use self::styles::Styles;
use self::xml::Node;
use crate::limits::{Deadline, MAX_PART_BYTES};
use crate::{Document, Refusal};

type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

/// Whether a zip archive has Word's folder in it; `None` if it is too damaged to tell.
pub fn is_docx(file: impl Read + Seek) -> Option<bool> {
    let archive = ZipArchive::new(file).ok()?;
    let mut names = archive.file_names().flatten();
    Some(names.any(|name| name.starts_with("word/")))
}

pub(crate) fn read(bytes: &[u8], deadline: Deadline) -> Result<Document, Refusal> {
    let archive = &mut ZipArchive::new(Cursor::new(bytes)).map_err(Refusal::damaged)?;
    if is_docx(Cursor::new(bytes)) != Some(true) {
        return Err(Refusal::OtherKind);
    }
    let main = related(archive, "", "officeDocument", deadline)?
        .ok_or_else(|| Refusal::damaged("it has no main part"))?;
    let styles = match related(archive, &main, "styles", deadline)? {
        Some(name) => Styles::read(&part(archive, &name)?, deadline)?,
        None => Styles::default(),
    };
    let footnotes = related(archive, &main, "footnotes", deadline)?;
    let endnotes = related(archive, &main, "endnotes", deadline)?;
    let mut document = Document::default();
    for name in [Some(main), footnotes, endnotes].into_iter().flatten() {
        body::read(&part(archive, &name)?, &styles, &mut document, deadline)?;
    }
    document.warnings.dedup();
    if document.paragraphs.is_empty() {
        document.warnings.push("it has no text".to_owned());
    }
    Ok(document)
}

/// The name of the part that is of this `kind` to `source`, which is "" for the archive itself.
fn related(
    archive: &mut Archive,
    source: &str,
    kind: &str,
    deadline: Deadline,
) -> Result<Option<String>, Refusal> {
    let (folder, file) = source.split_at(source.rfind('/').map_or(0, |at| at + 1));
    let list = format!("{folder}_rels/{file}.rels");
    if archive.index_for_name(&list).is_none() {
        return Ok(None);
    }
    let mut target = None;
    xml::walk(&part(archive, &list)?, deadline, |node| {
        if let Node::Open(_, tag) = node
            && xml::attribute(tag, "Type").is_some_and(|it| it.rsplit('/').next() == Some(kind))
        {
            target = xml::attribute(tag, "Target");
        }
    })?;
    Ok(target.map(|target| match target.strip_prefix('/') {
        Some(absolute) => absolute.to_owned(),
        None => format!("{folder}{}", target.trim_start_matches("./")),
    }))
}

/// Reads a part to its end, where the archive checks its checksum.
fn part(archive: &mut Archive, name: &str) -> Result<String, Refusal> {
    let damaged = |cause: &dyn std::fmt::Display| Refusal::damaged(format!("{name}: {cause}"));
    let index = archive.index_for_name(name);
    let index = index.ok_or_else(|| damaged(&"it is missing"))?;
    if archive.by_index_raw(index).is_ok_and(|it| it.encrypted()) {
        return Err(Refusal::Encrypted);
    }
    let part = archive.by_index(index).map_err(|cause| damaged(&cause))?;
    let mut bytes = Vec::new();
    (part.take(MAX_PART_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|cause| damaged(&cause))?;
    if bytes.len() > MAX_PART_BYTES {
        return Err(Refusal::TooLarge("its unpacked text", MAX_PART_BYTES));
    }
    String::from_utf8(bytes).map_err(|cause| damaged(&cause))
}
