use std::ops::Range;

use super::{Blocks, Markup, WINDOW};
use crate::mine::prose::{Block, Role};

fn blocks(document: &str, markup: Markup, window: usize) -> Vec<Block> {
    let whole = Box::new(std::iter::once(Ok(document.to_owned())));
    Blocks::new(whole, markup, window)
        .map(|block| block.ok().unwrap())
        .collect()
}

/// The blocks between bars, with "#" before a heading.
fn outline(document: &str, markup: Markup) -> String {
    let show = |block: Block| {
        if block.role == Role::Heading {
            format!("#{}", block.text)
        } else {
            block.text
        }
    };
    Vec::from_iter(blocks(document, markup, usize::MAX).into_iter().map(show)).join("|")
}

/// Each character but the spaces, with its place in the source.
fn places(block: &Block) -> Vec<(char, Range<usize>)> {
    let characters = block.text.char_indices().filter(|&(_, c)| c != ' ');
    characters
        .map(|(at, c)| (c, block.source(at..at + c.len_utf8())))
        .collect()
}

#[test]
fn a_line_break_ends_a_block_only_where_wrapping_cannot_explain_it() {
    for (text, expected) in [
        (
            "Owls hunt\r\nat night.\r\n\r\nBees sting.",
            "Owls hunt at night.|Bees sting.",
        ),
        ("Birds can fly\nDogs bark\n", "Birds can fly|Dogs bark"),
        ("birds can fly\ndogs bark\n", "birds can fly|dogs bark"),
        ("Night life\nOwls hunt mice.", "Night life|Owls hunt mice."),
        (
            "Owls\n====\nOwls hunt.\n* * *\nBees sting.",
            "#Owls|Owls hunt.|Bees sting.",
        ),
        ("Lions live in\nAfrica.", "Lions live in Africa."),
        (
            "Lions and leopards still roam freely across southern\nAfrica and hunt there.",
            "Lions and leopards still roam freely across southern Africa and hunt there.",
        ),
        (
            "Tigers have stripes that hide them in the tall grass\nDogs bark at strangers",
            "Tigers have stripes that hide them in the tall grass|Dogs bark at strangers",
        ),
        (
            "Facts:\n- Owls hunt\n  at night\n12. Bees sting\n(a) Cats purr",
            "Facts:|Owls hunt at night|Bees sting|Cats purr",
        ),
        ("> Owls hunt\n> at night.", "Owls hunt at night."),
        (
            "Plants use photo-\nsynthesis, and are cold-\nblooded.",
            "Plants use photosynthesis, and are cold-blooded.",
        ),
        (
            "Owls[1] hunt [2, 3].[4–6][citation needed] So [they] say.",
            "Owls hunt. So [they] say.",
        ),
        ("Ti\u{ad}gers\u{a0}have\t stripes.", "Tigers have stripes."),
    ] {
        assert_eq!(outline(text, Markup::Text), expected);
    }
}

#[test]
fn markdown_loses_its_marks_and_its_code() {
    for (text, expected) in [
        (
            "---\ntitle: Owls hunt\n---\n# Owls\n**Owls** hunt\n[mice](a.html)[^1].",
            "#Owls|Owls hunt mice.",
        ),
        (
            "A\n\n```\nDogs bark.\n\n```\n\n    Cats purr.\n\nB `x` ![Cows moo](c.png)",
            "A|B x",
        ),
        ("- a\n  - b\n- [x] c\n\n> d\n> e", "a|b|c|d e"),
        ("| a | b |\n|---|---|\n| c | d &amp; e |", "a|b|c|d & e"),
        ("Owls [hunt][far] mice.[3][4] \\*", "Owls hunt mice. *"),
        (
            "<script>\nDogs bark.\n</script>\n\n<div>Cats<br>purr</div>\n\na <i>b</i>",
            "Cats purr|a b",
        ),
    ] {
        assert_eq!(outline(text, Markup::Markdown), expected);
    }
}

#[test]
fn html_keeps_what_a_reader_reads() {
    for (text, expected) in [
        (
            "<title>x</title><h1>Owls</h1><P>Owls <b>h</b>unt\r\nmice<sup>[3]</sup>.<p>b",
            "#Owls|Owls hunt mice.|b",
        ),
        (
            "<script>if (a<b) '<p>x</p>'</script><style>p{}</style><!-- <p>x -->a",
            "a",
        ),
        (
            "<nav><nav>x</nav>x</nav><div role=navigation><div>x</div>x</div>a<footer>x</footer>",
            "a",
        ),
        (
            "<pre>x</pre><p hidden>x<p>a<img hidden> b<i style='display: none'>x</i>",
            "a b",
        ),
        (
            "<ul><li>a<li>b</ul><table><tr><th>c<td>d<td>e</table>",
            "a|b|#c|d|e",
        ),
        (
            "caf&eacute;&nbsp;&#x1F426; R&D &lt;b&gt; &copy2020 &bogus; a & b < c",
            "café 🐦 R&D <b> ©2020 &bogus; a & b < c",
        ),
        (
            "Owls hunt<br>mice<br>Bees sting<br/><br/>a",
            "Owls hunt mice|Bees sting|a",
        ),
        ("<title/><p>a</p>", "a"),
    ] {
        assert_eq!(outline(text, Markup::Html), expected);
    }
}

const WORDS: &[&str] = &[
    "Owls ", "hunt ", "mice. ", "né ", "🐦", "[3]", " ", "\n", "\r\n", "\n\n", "photo-\n", "\u{ad}",
];
const MARKDOWN: &[&str] = &[
    "**b** ",
    "[a](b) ",
    "\n\n# ",
    "\n\n- a\n- b\n\n",
    "\n\n```\nx\n\nx\n```\n\n",
    "&eacute;",
    "\n\n> ",
];
const HTML: &[&str] = &[
    "<p>",
    "</p>",
    "<b title='a > b'>",
    "</b>",
    "&eacute;",
    "&",
    "<br>",
    "<!-- <p> -->",
    "<script>a<b; '<p>'</script>",
    "<nav>x <p>x</nav>",
    " < ",
    "<li>",
];

fn random_documents() -> impl Iterator<Item = (String, Markup)> {
    let mut random = fastrand::Rng::with_seed(5);
    let kinds = [
        (Markup::Text, &["\n- ", "\n---\n", "\r"][..]),
        (Markup::Markdown, MARKDOWN),
        (Markup::Html, HTML),
    ];
    kinds
        .into_iter()
        .cycle()
        .take(600)
        .map(move |(markup, marks)| {
            let parts = [WORDS, WORDS, marks].concat();
            (
                (0..60)
                    .map(|_| parts[random.usize(..parts.len())])
                    .collect(),
                markup,
            )
        })
}

#[test]
fn every_character_is_where_its_offsets_say() {
    for (document, markup) in random_documents() {
        let source = Vec::from_iter(document.chars());
        let mut end = 0;
        for (c, place) in blocks(&document, markup, usize::MAX)
            .iter()
            .flat_map(places)
        {
            let spelled = String::from_iter(&source[place.clone()]);
            assert!(
                spelled == c.to_string() || (c, &*spelled) == ('é', "&eacute;"),
                "{c} {place:?} {document:?}"
            );
            assert!(std::mem::replace(&mut end, place.end) <= place.start);
        }
    }
}

fn assert_windows_agree(document: &str, markup: Markup, window: usize) {
    let read = |window| {
        let blocks = blocks(document, markup, window).into_iter();
        Vec::from_iter(blocks.map(|block| (block.role, places(&block), block.text)))
    };
    assert!(
        read(window) == read(usize::MAX),
        "{markup:?} in {window}: {:?}",
        &document[..document.floor_char_boundary(2000)]
    );
}

#[test]
fn small_windows_give_what_one_window_does() {
    for (index, (document, markup)) in random_documents().enumerate() {
        assert_windows_agree(&document, markup, 1 + index % 50);
    }
}

#[test]
fn one_endless_line_is_held_a_part_at_a_time() {
    for sentence in ["Owls hunt né mice. ", "owls hunt and "] {
        let line = sentence.repeat(3 * WINDOW / sentence.len());
        for markup in [Markup::Text, Markup::Markdown, Markup::Html] {
            assert_windows_agree(&line, markup, WINDOW);
            let mut reading =
                Blocks::new(Box::new(std::iter::once(Ok(line.clone()))), markup, WINDOW);
            while let Some(Ok(block)) = reading.next() {
                assert!(reading.unread.len() < 100 && block.text.len() < WINDOW / 8);
                assert!(!sentence.contains('.') || block.text.ends_with('.'));
            }
        }
    }
}
