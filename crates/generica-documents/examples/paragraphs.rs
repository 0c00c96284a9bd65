//! Prints the paragraphs of docx and PDF files, to show how their layout was read.

fn main() -> std::io::Result<()> {
    for path in std::env::args().skip(1) {
        match generica_documents::read(std::fs::read(&path)?, generica_documents::MAX_TIME) {
            Ok(document) => {
                for paragraph in document.paragraphs {
                    let place = paragraph.number.or(paragraph.lines[0].page).unwrap_or(0);
                    let lines: Vec<_> = paragraph.lines.into_iter().map(|it| it.text).collect();
                    println!("{place} {:?}: {}", paragraph.role, lines.join(" | "));
                }
                for warning in document.warnings {
                    eprintln!("{path}: {warning}");
                }
            }
            Err(refusal) => eprintln!("cannot read {path}: {refusal}"),
        }
    }
    Ok(())
}
