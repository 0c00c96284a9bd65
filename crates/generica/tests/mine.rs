//! Which sentences are mined, and where they are said to be.

use generica::generic::Generic;
use generica::mine::{Markup, MineOptions, Mined, Miner, Report};
use generica_engine::testing::shared_data;

fn miner(change: impl FnOnce(&mut MineOptions)) -> Miner {
    let mut options = MineOptions::default();
    change(&mut options);
    Miner::new(&options).unwrap()
}

/// What the parser alone finds.
fn candidates(text: &str, markup: Markup) -> Vec<Mined> {
    miner(|options| options.min_confidence = 0.0).mine(text, markup)
}

fn slice(document: &str, mined: &Mined) -> String {
    document.chars().take(mined.end).skip(mined.start).collect()
}

#[test]
fn quantified_siblings_keep_their_quantifier() {
    for (text, quantifier) in [
        ("Birds can fly.", "gen"),
        ("Sharks attack swimmers.", "gen"),
        ("Sheep eat grass.", "gen"),
        ("However, owls and bats hunt at night.", "gen"),
        ("Reptiles, such as snakes, lay eggs.", "gen"),
        ("All tigers have stripes.", "all"),
        ("Most birds build nests.", "most"),
        ("Some snakes are venomous.", "some"),
        ("Many fish lay eggs.", "many"),
        ("Few mammals lay eggs.", "few"),
        ("No reptiles have fur.", "no"),
        ("Not all birds can fly.", "not all"),
        ("Owls usually hunt at night.", "usually"),
        ("In general, cats dislike water.", "in general"),
        ("Wolves rarely attack people.", "rarely"),
    ] {
        let found = miner(|_| {}).mine(text, Markup::Text);
        let found: Vec<_> = found
            .iter()
            .map(|mined| (&*mined.text, &*mined.quantifier))
            .collect();
        assert_eq!(found, [(text, quantifier)]);
    }
}

#[test]
fn other_subjects_tenses_and_moods_are_no_candidates() {
    for text in [
        "The birds fly south.",
        "These birds fly south.",
        "Three birds live here.",
        "About 40 species live here.",
        "Several birds live here.",
        "Other birds live here.",
        "Most of the birds fly.",
        "Thousands of birds live here.",
        "Darwin's finches eat seeds.",
        "Birds flew south.",
        "Birds would fly south.",
        "Birds fly?",
        "Do birds fly?",
        "Birds have these parts:",
        "Plant cells and animal cells",
        "Compare cells that divide with cells that do not.",
        "If it rains, birds stay home.",
        "In this case, cells divide.",
        "In zoos, the lions sleep.",
        "Les oiseaux volent vers le sud.",
        "",
        "\"",
        "(.)",
    ] {
        assert_eq!(candidates(text, Markup::Text), [], "{text}");
    }
}

#[test]
fn a_row_is_the_main_clause_and_leaves_the_rest_in_the_context() {
    for (text, clause, context) in [
        (
            "In winter, most birds fly south.",
            "most birds fly south.",
            "In winter,",
        ),
        (
            "In birds, reptiles, and mammals, eggs have membranes.",
            "eggs have membranes.",
            "In birds, reptiles, and mammals,",
        ),
        ("“Cats hate water,” she said.", "Cats hate water", "“"),
        (
            "He said: \"It rains. Cats hate water.\"",
            "Cats hate water.",
            "He said: \"It rains.",
        ),
        ("(Cats hate water.)", "Cats hate water.", "("),
    ] {
        let found = candidates(text, Markup::Text);
        let found: Vec<_> = found
            .iter()
            .map(|mined| (&*mined.text, slice(text, mined), &*mined.context))
            .collect();
        assert_eq!(found, [(clause, clause.to_owned(), context)]);
    }
}

#[test]
fn episodic_and_existential_sentences_are_dropped_with_or_without_a_document() {
    let story =
        "We drove to Leeds on 3 May, and Tom said he was tired. I had my doubts. ".repeat(20);
    let textbook = "It is the unit of life, and it can divide. ".repeat(20);
    for before in ["", &story, &textbook] {
        for (text, is_generic) in [
            ("Children are playing outside.", false),
            ("Seats remain in the back row.", false),
            ("Burglars have broken into the museum.", false),
            ("Birds can fly.", true),
            ("Tigers have stripes.", true),
        ] {
            let document = format!("{before}{text}");
            assert_eq!(candidates(&document, Markup::Text).len(), 1, "{text}");
            assert_eq!(
                miner(|_| {}).mine(&document, Markup::Text).len(),
                usize::from(is_generic),
                "{text}"
            );
        }
    }
}

#[test]
fn offsets_are_characters_of_the_source() {
    for (markup, document, source) in [
        (
            Markup::Text,
            "Café 𝔸.\r\n\r\nOwls hunt[2]\r\nmice & voles.[3] So.",
            "Owls hunt[2]\r\nmice & voles.",
        ),
        (
            Markup::Markdown,
            "# Café 𝔸\n\n- *Owls* hunt\n  [mice](é.md) &amp; voles.",
            "Owls* hunt\n  [mice](é.md) &amp; voles.",
        ),
        (
            Markup::Html,
            "<h1>Caf&eacute; 𝔸</h1>\r\n<p>&#79;wls <b>hunt</b>\r\nmice &amp; voles&#46;</p>",
            "&#79;wls <b>hunt</b>\r\nmice &amp; voles&#46;",
        ),
    ] {
        let [mined] = &candidates(document, markup)[..] else {
            panic!("{document}")
        };
        assert_eq!(
            (&*mined.text, &*slice(document, mined)),
            ("Owls hunt mice & voles.", source)
        );
        assert!(mined.context.starts_with("Café 𝔸"));
    }
}

#[test]
fn a_context_is_the_last_whole_words_however_the_document_is_cut() {
    let mut random = fastrand::Rng::with_seed(2);
    let parts = [
        "Owls hunt mice at night. ",
        "The café was shut. ",
        "It is 𝔸 time. ",
        "It rained.\n\n",
    ];
    let document: String = (0..1500).map(|_| parts[random.usize(..4)]).collect();
    let usual = candidates(&document, Markup::Text);
    assert_eq!(usual.len(), document.matches("Owls").count());
    for characters in [0, 7, 60, 3000] {
        let miner =
            miner(|options| (options.context_chars, options.min_confidence) = (characters, 0.0));
        for (mined, usual) in miner
            .mine(&document, Markup::Text)
            .iter()
            .zip(&usual)
            .step_by(7)
        {
            let before = document
                .chars()
                .take(mined.start)
                .collect::<String>()
                .replace("\n\n", "\n");
            let mut naive = before.trim_end();
            naive = &naive
                [naive.floor_char_boundary(naive.len().saturating_sub(characters * 2 + 50))..];
            while naive.chars().count() > characters {
                naive = naive.split_once([' ', '\n']).map_or("", |(_, rest)| rest);
            }
            assert_eq!(
                (&*mined.context, mined.confidence),
                (naive, usual.confidence)
            );
        }
    }
}

#[test]
fn no_jumble_panics_or_misplaces_a_row() {
    let mut random = fastrand::Rng::with_seed(3);
    let parts = "Owls|birds|Most|In|and|But|that|can|are|fly|hunt|usually|not|,|,|.|(|)|\"|“|’|'s|:|é|3|a lot of|\n";
    let parts: Vec<_> = parts.split('|').collect();
    let mut rows = 0;
    for _ in 0..3000 {
        let words = (0..random.usize(..10)).map(|_| parts[random.usize(..parts.len())]);
        let text = Vec::from_iter(words).join(" ");
        for mined in candidates(&text, Markup::Text) {
            assert_eq!(
                slice(&text, &mined)
                    .split_whitespace()
                    .collect::<Vec<_>>()
                    .join(" "),
                mined.text
            );
            rows += 1;
        }
    }
    assert!(rows > 10, "{rows}");
}

#[test]
fn a_report_highlights_and_shows_markup_as_text() {
    let (miner, mut report) = (miner(|_| {}), Report::default());
    let text = "It is <script>alert(1)</script>. All owls eat <b>mice</b>. Bees make honey.";
    for passage in miner.passages("<i>owls</i>", text, Markup::Text) {
        report.add(&passage, &miner.mine_passage(&passage));
    }
    let page = report.to_html();
    assert!(
        !["<script", "<b>mice", "<i>"]
            .iter()
            .any(|tag| page.contains(tag))
    );
    assert!(page.contains(">All owls eat &lt;b&gt;mice&lt;/b&gt;.</mark> <mark class=\"bare\""));
    assert!(page.contains("<strong>2</strong> claims about a kind in 3 sentences"));
}

#[test]
fn every_row_of_a_textbook_is_in_place_and_can_take_a_quantifier() {
    let Some(path) = shared_data("openstax-biology/sections.jsonl") else {
        return;
    };
    let mut rows = 0;
    for line in std::fs::read_to_string(path).unwrap().lines().step_by(5) {
        let section: serde_json::Value = serde_json::from_str(line).unwrap();
        let text = section["text"].as_str().unwrap();
        for mined in miner(|_| {}).mine(text, Markup::Text) {
            assert_eq!(
                slice(text, &mined)
                    .split_whitespace()
                    .collect::<Vec<_>>()
                    .join(" "),
                mined.text
            );
            assert_eq!(
                Generic::parse(&mined.text)
                    .unwrap()
                    .bare()
                    .unwrap()
                    .quantifier(),
                mined.quantifier
            );
            rows += 1;
        }
    }
    assert!(rows > 200, "{rows}");
}

#[test]
fn marks_pictures_and_colours_are_no_part_of_a_sentence() {
    let marks = [
        "¹²",
        "12",
        "4,5",
        "6–8",
        "†",
        "*",
        "(2)",
        "[7]: 112",
        "[1]:45",
        " 😍",
        "👩‍🔬",
        "\u{1b}[0m",
    ];
    let plain = marks.map(|mark| (mark, Markup::Text));
    let raised = [Markup::Html, Markup::Markdown].map(|it| ("<sup><a href='#n'>3</a></sup>", it));
    for (mark, markup) in plain.into_iter().chain(raised) {
        let document = format!("Otters eat fish.{mark} Beavers build dams.{mark}");
        let found = candidates(&document, markup);
        let texts: Vec<_> = found.iter().map(|it| it.text.clone()).collect();
        assert_eq!(texts, ["Otters eat fish.", "Beavers build dams."], "{mark}");
        let slices: Vec<_> = found.iter().map(|it| slice(&document, it)).collect();
        assert_eq!(slices, texts);
    }
}

#[test]
fn a_sentence_loses_its_typesetting_and_keeps_its_numbers() {
    for (document, expected) in [
        ("Goats climb cliffs<sup>2,3</sup>.", "Goats climb cliffs."),
        (
            "Goats eat leaves,¹ bark² and moss.",
            "Goats eat leaves, bark and moss.",
        ),
        ("\u{1b}[1;32m✅ Puﬃns eat ﬁsh.", "Puffins eat fish."),
        ("Cells have 10<sup>6</sup> pores.", "Cells have 10⁶ pores."),
        ("Lions need 20 km² of land.", "Lions need 20 km² of land."),
        (
            "Ovens release CO₂ (see Fig.2).",
            "Ovens release CO₂ (see Fig.2).",
        ),
        (
            "Cats weigh approx.4 kilograms.",
            "Cats weigh approx.4 kilograms.",
        ),
    ] {
        assert_eq!(candidates(document, Markup::Html)[0].text, expected);
    }
}
