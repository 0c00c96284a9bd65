//! Files that are built here, read from their bytes.

mod docx;
mod files;
mod pdf;
mod refusals;

use generica_documents::{Document, MAX_TIME, Paragraph, Role, read};

fn document(bytes: Vec<u8>) -> Document {
    read(bytes, MAX_TIME).unwrap()
}

/// A line for each paragraph: "#" for a heading or "-" for an item, and bars between its lines.
fn outline(bytes: Vec<u8>) -> Vec<String> {
    let show = |paragraph: &Paragraph| {
        let lines = paragraph.lines.iter().map(|line| {
            let parts = line.parts();
            let parts =
                parts.map(|(text, is_raised)| ["", "^"][usize::from(is_raised)].to_owned() + text);
            parts.collect::<String>()
        });
        let sign = match paragraph.role {
            Role::Paragraph => "",
            Role::Heading => "#",
            Role::Item => "-",
        };
        sign.to_owned() + &lines.collect::<Vec<_>>().join("|")
    };
    document(bytes).paragraphs.iter().map(show).collect()
}
