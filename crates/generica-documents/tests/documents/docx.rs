use crate::files::docx;
use crate::{document, outline};

const STYLES: &str = r#"<w:styles>
    <w:style w:styleId="Titre1"><w:name w:val="heading 1"/></w:style>
    <w:style w:styleId="Own"><w:basedOn w:val="Titre1"/></w:style>
    <w:style w:styleId="Loop"><w:basedOn w:val="Loop"/></w:style>
    <w:style w:styleId="Secret"><w:rPr><w:vanish/></w:rPr></w:style>
</w:styles>"#;

fn run(text: &str) -> String {
    format!("<w:r><w:t>{text}</w:t></w:r>")
}

fn paragraph(properties: &str, runs: &str) -> String {
    format!("<w:p><w:pPr>{properties}</w:pPr>{runs}</w:p>")
}

#[test]
fn only_the_final_visible_text_is_read() {
    let field = |kind| format!(r#"<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>"#);
    let with = |property| format!("<w:r><w:rPr>{property}</w:rPr><w:t>2</w:t></w:r>");
    for (middle, expected) in [
        (run("&amp;&#233;"), "a&éb"),
        (
            format!("<w:ins>{}</w:ins><w:del>{}</w:del>", run("+"), run("-")),
            "a+b",
        ),
        (format!("<w:moveFrom>{}</w:moveFrom>", run("-")), "ab"),
        (
            "<w:r><w:tab/><w:noBreakHyphen/><w:softHyphen/><w:br/></w:r>".into(),
            "a -|b",
        ),
        (r#"<w:r><w:footnoteReference w:id="2"/></w:r>"#.into(), "ab"),
        (with("<w:vanish/>"), "ab"),
        (with(r#"<w:rStyle w:val="Secret"/>"#), "ab"),
        (
            with(r#"<w:rStyle w:val="Secret"/><w:vanish w:val="0"/>"#),
            "a2b",
        ),
        (
            with("<w:rPrChange><w:rPr><w:vanish/></w:rPr></w:rPrChange>"),
            "a2b",
        ),
        (with(r#"<w:vertAlign w:val="superscript"/>"#), "a^2b"),
        (
            [
                field("begin"),
                run("code"),
                field("separate"),
                run("7"),
                field("end"),
            ]
            .concat(),
            "a7b",
        ),
    ] {
        let body = paragraph("", &[run("a"), middle, run("b")].concat());
        assert_eq!(outline(docx(&body, &[("styles", STYLES)])), [expected]);
    }
}

#[test]
fn paragraphs_are_numbered_as_they_are_seen() {
    let plain = |text| paragraph("", &run(text));
    let styled = |style, text| paragraph(&format!(r#"<w:pStyle w:val="{style}"/>"#), &run(text));
    let boxed = format!("<w:txbxContent>{}</w:txbxContent>", plain("Box"));
    let boxed =
        format!("<w:r><mc:Choice>{boxed}</mc:Choice><mc:Fallback>{boxed}</mc:Fallback></w:r>");
    let body = [
        styled("Own", "Owls"),
        plain(" "),
        "<w:p/>".into(),
        paragraph("<w:rPr><w:del/></w:rPr>", &run("Owls ")),
        paragraph("", &[run("hu"), boxed, run("nt.")].concat()),
        paragraph(r#"<w:numPr><w:numId w:val="1"/></w:numPr>"#, &run("Item")),
        format!("<w:tbl><w:tr><w:tc>{}</w:tc></w:tr></w:tbl>", plain("Cell")),
        styled("Loop", "End"),
    ];
    let (note, header) = (plain("Note"), plain("Header"));
    let file = docx(
        &body.concat(),
        &[
            ("styles", STYLES),
            ("footnotes", &note),
            ("header", &header),
        ],
    );
    let expected = [
        "#Owls",
        "Owls hunt.",
        "Box",
        "-Item",
        "-Cell",
        "End",
        "Note",
    ];
    assert_eq!(outline(file.clone()), expected);
    assert!(
        document(file)
            .paragraphs
            .iter()
            .map(|it| it.number)
            .eq((1..=7).map(Some))
    );
}
