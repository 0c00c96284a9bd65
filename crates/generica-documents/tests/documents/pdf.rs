use crate::files::{pdf, text};
use crate::{document, outline};

#[test]
fn columns_are_read_downward_however_they_are_drawn() {
    let left = [
        "Owls hunt mice and voles",
        "at night, and they sleep",
        "through the day, hidden",
        "in barns or in the tall",
    ];
    let right = [
        "trees of the forest.",
        "  Bees visit flowers and",
        "make honey from what they",
        "gather there.",
    ];
    let title = text("B", 16, 100, 200, "Animals of farms and woods");
    let column = |x, lines: [&str; 4]| text("R", 10, x, 240, &lines.join("\n"));
    let row = |row: usize| {
        let top = 240 + 12 * row as u32;
        text("R", 10, 100, top, left[row]) + &text("R", 10, 262, top, right[row])
    };
    for body in [
        column(100, left) + &column(262, right),
        column(262, right) + &column(100, left),
        (0..4).map(row).collect(),
    ] {
        let expected = [
            "#Animals of farms and woods".to_owned(),
            left.join("|") + "|trees of the forest.",
            right[1..].join("|").trim().to_owned(),
        ];
        assert_eq!(outline(pdf(&[&(body + &title)])), expected);
    }
}

#[test]
fn a_paragraph_runs_over_a_footnote_a_footer_and_a_header() {
    let page = |number: u32, body: String| {
        text("R", 10, 100, 40, "Journal of Owls")
            + &body
            + &text("R", 10, 300, 770, &format!("Page {number} of 2"))
    };
    let first = text(
        "R",
        10,
        100,
        600,
        "Owls have soft feathers and hunt\nsmall mammals on the farms of all",
    ) + &text("R", 8, 100, 640, "See the appendix.");
    let second = text("R", 10, 100, 100, "Europe at night.");
    let file = pdf(&[&page(1, first), &page(2, second)]);
    assert_eq!(
        outline(file.clone()),
        [
            "Owls have soft feathers and hunt|small mammals on the farms of all|Europe at night.",
            "See the appendix."
        ]
    );
    let lines = &document(file).paragraphs[0].lines;
    assert!(lines.iter().map(|line| line.page).eq([1, 1, 2].map(Some)));
}

#[test]
fn a_page_of_one_sentence_is_no_header() {
    let page = text("R", 10, 72, 72, "Birds can fly.");
    assert_eq!(outline(pdf(&[&page, &page])), ["Birds can fly."; 2]);
}

#[test]
fn glyphs_become_words() {
    for (shown, expected) in [
        ("[(Ow)20(ls)-300(hunt)]TJ", "Owls hunt"),
        ("(mice.)Tj/R 7 Tf 4 Ts(12)Tj", "mice.^12"),
        (r"(\256sh)Tj", "ﬁsh"),
        (r"[(caf\302)600(e)]TJ", "café"),
        ("(Owls)Tj 0.3 0 Td(Owls)Tj", "Owls"),
        (
            "(Owls hunt)Tj 0.7 0.7 -0.7 0.7 99 99 Tm(DRAFT)Tj",
            "Owls hunt",
        ),
        ("0 1 -1 0 99 99 Tm(Owls hunt)Tj", "Owls hunt"),
        (r"(\267 Owls hunt)Tj", "-Owls hunt"),
        ("(1. Owls hunt)Tj", "-Owls hunt"),
    ] {
        assert_eq!(
            outline(pdf(&[&format!("BT/R 10 Tf 100 400 Td {shown} ET")])),
            [expected]
        );
    }
}

#[test]
fn pages_without_text_are_named_unless_they_are_blank() {
    let (prose, picture) = (text("R", 10, 72, 300, "Birds can fly."), "/Picture Do");
    let unknown = text("Missing", 10, 72, 300, "Birds can fly.");
    let warnings = document(pdf(&[picture, &prose, "", picture, picture, &unknown])).warnings;
    assert!(
        warnings[0].starts_with("on pages 1, 4–5 there are pictures"),
        "{warnings:?}"
    );
    assert!(
        warnings[1].starts_with("on page 6 the fonts"),
        "{warnings:?}"
    );
}
