//! Writes the smallest files that are sound.

use std::io::{Cursor, Write};

use zip::write::{SimpleFileOptions, ZipWriter};

pub fn zip(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        archive
            .start_file(*name, SimpleFileOptions::default())
            .unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// `related` has the kind and the XML of each further part.
pub fn docx(body: &str, related: &[(&str, &str)]) -> Vec<u8> {
    let link =
        |kind: &str, name: &str| format!(r#"<Relationship Type="r/{kind}" Target="{name}.xml"/>"#);
    let links: String = related.iter().map(|(kind, _)| link(kind, kind)).collect();
    let names: Vec<_> = related
        .iter()
        .map(|(kind, _)| format!("word/{kind}.xml"))
        .collect();
    let (main, body) = (
        link("officeDocument", "word/main"),
        format!("<w:body>{body}</w:body>"),
    );
    let mut parts = vec![
        ("_rels/.rels", &*main),
        ("word/_rels/main.xml.rels", &links),
        ("word/main.xml", &body),
    ];
    parts.extend(
        names
            .iter()
            .zip(related)
            .map(|(name, (_, xml))| (&**name, *xml)),
    );
    zip(&parts)
}

pub fn stream(entries: &str, data: &[u8]) -> Vec<u8> {
    let start = format!("<<{entries}/Length {}>>stream\n", data.len());
    [start.as_bytes(), data, b"\nendstream"].concat()
}

/// Pages of 600 by 800 points with these objects as their contents, which are numbered 3, 5 and so
/// on. The fonts are `/R` and the bold `/B`, and `/X` is object 3.
pub fn pdf_of(contents: &[Vec<u8>], trailer: &str) -> Vec<u8> {
    let kids: String = (0..contents.len())
        .map(|page| format!("{} 0 R ", 4 + 2 * page))
        .collect();
    let font = |name| format!("<</Type/Font/Subtype/Type1/BaseFont/{name}>>");
    let pages = format!(
        "<</Type/Pages/Kids[{kids}]/Count {}/MediaBox[0 0 600 800]/Resources<</Font<</R{}/B{}>>/XObject<</X 3 0 R>>>>>>",
        contents.len(),
        font("Courier"),
        font("Courier-Bold")
    );
    let mut objects = vec![b"<</Type/Catalog/Pages 2 0 R>>".to_vec(), pages.into()];
    for content in contents {
        let page = format!(
            "<</Type/Page/Parent 2 0 R/Contents {} 0 R>>",
            objects.len() + 1
        );
        objects.extend([content.clone(), page.into()]);
    }
    let size = objects.len() + 1;
    let mut file = b"%PDF-1.4\n".to_vec();
    let mut index = format!("xref\n0 {size}\n0000000000 65535 f \n");
    for (object, number) in objects.iter().zip(1..) {
        index += &format!("{:010} 00000 n \n", file.len());
        file.extend(
            [
                format!("{number} 0 obj\n").as_bytes(),
                object,
                b"\nendobj\n",
            ]
            .concat(),
        );
    }
    let end = format!(
        "trailer\n<</Size {size}/Root 1 0 R{trailer}>>\nstartxref\n{}\n%%EOF\n",
        file.len()
    );
    [file, index.into(), end.into()].concat()
}

pub fn pdf(pages: &[&str]) -> Vec<u8> {
    let contents: Vec<_> = pages
        .iter()
        .map(|page| stream("", page.as_bytes()))
        .collect();
    pdf_of(&contents, "")
}

/// Draws `lines` from `top` points down the page. A letter is 0.6 of `size` wide.
pub fn text(font: &str, size: u32, left: u32, top: u32, lines: &str) -> String {
    let shown: String = lines
        .lines()
        .map(|line| format!("({line})Tj T* "))
        .collect();
    let leading = f64::from(size) * 1.2;
    format!(
        "BT/{font} {size} Tf {leading} TL {left} {} Td {shown}ET ",
        800 - top
    )
}
