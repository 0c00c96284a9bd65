use std::ops::Range;

use super::{Blocks, Markup, WINDOW};
use crate::mine::{Corpus, CorpusOptions, MineOptions, Miner};
use crate::prose::{Block, Role};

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
    blocks(document, markup, usize::MAX)
        .into_iter()
        .map(show)
        .collect::<Vec<_>>()
        .join("|")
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
            "caf&eacute;&nbsp;&#x1D538; R&D &lt;b&gt; &copy2020 &bogus; a & b < c",
            "café 𝔸 R&D <b> ©2020 &bogus; a & b < c",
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

#[test]
fn an_unclosed_element_ends_where_a_browser_ends_it() {
    for (text, expected) in [
        (
            "<p>Birds can fly.</p><p><ruby>漢<rt>kan</ruby></p><p>Owls hunt mice.</p>",
            "Birds can fly.|漢|Owls hunt mice.",
        ),
        (
            "<p>Birds can fly.</p><header><nav><a>Home</a></header><p>Owls hunt mice.</p>",
            "Birds can fly.|Owls hunt mice.",
        ),
        (
            "<p>Birds can fly.<p hidden>x<h2>T</h2><blockquote>Owls hunt mice.</blockquote>",
            "Birds can fly.|#T|Owls hunt mice.",
        ),
        ("<ruby>a<rp>(<rt>x<rp>)</ruby>b", "ab"),
        ("<p>a<span hidden>x</p>b", "a|b"),
        ("<p hidden>x<table><td>a</table>", "a"),
        ("<ul><li hidden>x<ul><li>x</ul>x<li>a</ul>", "a"),
        ("<dl><dt hidden>x<dd>a</dl>", "a"),
        ("<table><tr hidden><td>x<tr><td hidden>x<th>a</table>", "#a"),
        ("<table hidden>a<tr><td>x</table>b", "ab"),
        ("<svg><title>x</title><style>x<p>a", "a"),
        ("<p><b hidden>x<p>x</b>a", "a"),
        ("<div hidden><b><i><p>x</b>x</div>a", "a"),
        ("<h2><button>x</button>a</h2>", "#a"),
        ("<body hidden><noframes><p>x</noframes>a", "a"),
    ] {
        assert_eq!(outline(text, Markup::Html), expected, "{text}");
    }
}

#[test]
fn endless_nesting_loses_no_text_and_shows_no_script() {
    for opening in [
        "<div>",
        "<b><i>",
        "<table><td>",
        "<ul><li>",
        "<template><td></template><b></b>",
    ] {
        let page = opening.repeat(50_000) + "<nav>x</nav><script>x</script><p>Owls hunt.";
        assert_eq!(outline(&page, Markup::Html), "Owls hunt.", "{opening}");
    }
}

#[test]
fn a_page_is_decoded_as_it_declares_unless_its_bytes_or_the_options_say_otherwise() {
    let latin2 = &b"<meta charset='iso-8859-2'><p>Bakeries sell p\xb1czki."[..];
    let sjis = b"<meta http-equiv=Content-Type content='text/html; charset=Shift_JIS'>\
        <p>Cranes (\x92\xdf) eat fish.";
    let saved_again = "<meta charset=iso-8859-2><p>Bakeries sell pączki.".as_bytes();
    let bogus = b"<!-- <meta charset=koi8-r> --><meta charset=bogus><meta charset=utf-16>\
        <p>Bakeries sell bread.";
    let folder = tempfile::tempdir().unwrap();
    let paths = [folder.path().join("page.html")];
    let miner = Miner::new(&MineOptions::default()).unwrap();
    for (page, named, expected) in [
        (latin2, None, "Bakeries sell pączki."),
        (sjis, None, "Cranes (鶴) eat fish."),
        (saved_again, None, "Bakeries sell pączki."),
        (bogus, None, "Bakeries sell bread."),
        (latin2, Some("windows-1252"), "Bakeries sell p±czki."),
    ] {
        std::fs::write(&paths[0], page).unwrap();
        let mut options = CorpusOptions::default();
        options.read.encoding = named.map(String::from);
        let entries: Vec<_> = Corpus::open(&paths, &options, &miner).unwrap().collect();
        let [Ok(entry)] = &entries[..] else {
            panic!("{entries:?}");
        };
        let entry = serde_json::to_string(entry).unwrap();
        assert!(entry.contains(expected), "{entry}");
    }
}

const WORDS: &[&str] = &[
    "Owls ", "hunt ", "mice. ", "né ", "𝔸", "🐦", ".12 ", "[3]", " ", "\n", "\r\n", "\n\n",
    "photo-\n", "\u{ad}",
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
        let source: Vec<_> = document.chars().collect();
        let mut end = 0;
        for (c, place) in blocks(&document, markup, usize::MAX)
            .iter()
            .flat_map(places)
        {
            let spelled: String = source[place.clone()].iter().collect();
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
        blocks
            .map(|block| (block.role, places(&block), block.text))
            .collect::<Vec<_>>()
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
fn any_soup_of_tags_reads_alike_in_any_window() {
    let names: Vec<_> = "a b nobr p div li h1 table tr td caption col select option svg math mi \
        desc template object form button ruby rt body head html frameset noframes title script \
        style textarea xmp br meta"
        .split(' ')
        .collect();
    let mut random = fastrand::Rng::with_seed(6);
    for round in 0..3000 {
        let part = |_| {
            let name = names[random.usize(..names.len())];
            match random.u8(..8) {
                0..=2 => format!("<{name}>"),
                3 => format!("<{name} hidden>"),
                4 => format!("<{name}/>"),
                5 | 6 => format!("</{name}>"),
                _ => "owls".to_owned(),
            }
        };
        let soup: String = (0..40).map(part).collect();
        assert_windows_agree(&soup, Markup::Html, 1 + round % 50);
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

fn pasted(text: &str) -> Vec<Block> {
    let whole = Box::new(std::iter::once(Ok(text.to_owned())));
    Blocks::guessed(whole, text, WINDOW).flatten().collect()
}

#[test]
fn pasted_markup_reads_as_its_plain_text_does() {
    let texts = |blocks: Vec<Block>| Vec::from_iter(blocks.into_iter().map(|block| block.text));
    for (marked, plain) in [
        ("**Birds** can fly.", "Birds can fly."),
        ("_Birds_ can `fly`.", "Birds can fly."),
        ("# Title\nBirds fly.", "Title\n\nBirds fly."),
        ("[owls](http://x) hunt", "owls hunt"),
        ("Owls &amp; bats hunt.", "Owls & bats hunt."),
        (
            "<b>Owls</b> hunt.\n\nBees sting",
            "Owls hunt.\n\nBees sting",
        ),
        (
            "<ul><li>Owls hunt</li><li>Bees sting</ul>",
            "- Owls hunt\n- Bees sting",
        ),
        (
            "**Birds** can fly\n**Dogs** bark",
            "Birds can fly\nDogs bark",
        ),
        (
            "*Facts*:\n• Owls hunt\n• Bees sting",
            "Facts:\n• Owls hunt\n• Bees sting",
        ),
        (
            "*Plants* use photo-\nsynthesis.",
            "Plants use photo-\nsynthesis.",
        ),
        (
            "*Owls* hunt.\n\n    Bees sting.",
            "Owls hunt.\n\n    Bees sting.",
        ),
        (
            "*Owls* hunt.\n\n~~~~\nBees sting.",
            "Owls hunt.\n\n~~~~\nBees sting.",
        ),
        ("*Boxes* hold 2*3*4 eggs.", "Boxes hold 2*3*4 eggs."),
    ] {
        assert_eq!(
            texts(pasted(marked)),
            texts(blocks(plain, Markup::Text, WINDOW)),
            "{marked}"
        );
    }
    assert_eq!(pasted("# Owls hunt")[0].role, Role::Heading);
    for plain in [
        "2*3*4",
        "a < b",
        "a <b and c> d",
        "a_b_c",
        "`a' or `b'",
        "#1 [a] (b)",
        "5 * 3 * 2",
    ] {
        assert_eq!(super::guess::markup(plain), Markup::Text, "{plain}");
    }
}

#[test]
fn a_hyphen_at_the_end_of_a_line_stays_only_in_a_compound() {
    for (broken, whole) in [
        ("(photo-\nsynthesis),", "(photosynthesis),"),
        ("be-\ntween", "between"),
        ("cyanobacte-\nriochromes", "cyanobacteriochromes"),
        ("well-de-\nfined", "well-defined"),
        ("warm-\nblooded", "warm-blooded"),
        ("non-\nEuropean", "non-European"),
        ("RNA-\nbinding", "RNA-binding"),
        ("pre-\nand post-war", "pre- and post-war"),
    ] {
        let text = format!("They are {broken} things");
        assert_eq!(
            outline(&text, Markup::Text),
            format!("They are {whole} things")
        );
    }
}

#[test]
fn each_character_knows_its_line_in_any_window() {
    let mut random = fastrand::Rng::with_seed(3);
    for (markup, marks) in [
        (Markup::Text, WORDS),
        (Markup::Markdown, MARKDOWN),
        (Markup::Html, HTML),
    ] {
        for _ in 0..100 {
            let words = [WORDS, marks].concat();
            let text: String = (0..60)
                .map(|_| words[random.usize(..words.len())])
                .collect();
            for block in blocks(&text, markup, random.usize(8..200)) {
                for (at, c) in block.text.char_indices().filter(|&(_, c)| c != ' ') {
                    let before = text.chars().take(block.source(at..at + c.len_utf8()).start);
                    let line = 1 + before.filter(|&c| c == '\n').count();
                    assert_eq!(block.place(at).line, Some(line), "{text:?}");
                }
            }
        }
    }
}
