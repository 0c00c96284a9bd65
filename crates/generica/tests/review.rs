//! The flags that words and a source decide.

use generica::mine::{Markup, MineOptions, Miner};
use generica::review::Flag::{Absolute, People, WiderThanSource};
use generica::review::{ReviewReport, Reviewed, Reviewer, WideningKind};

fn review(text: &str, source: Option<&str>) -> (Reviewed, String) {
    let mut options = MineOptions::default();
    options.min_confidence = 0.0;
    let miner = Miner::new(&options).unwrap();
    let passage = miner.passages("<i>a</i>", text, Markup::Text).remove(0);
    let claim = miner.mine_passage(&passage).pop().expect(text);
    let row = Reviewer::new(source)
        .unwrap()
        .review(&passage, claim, None)
        .unwrap();
    assert_eq!(row.flags.len(), row.reasons.len());
    let mut report = ReviewReport::default();
    report.add(&passage, std::slice::from_ref(&row));
    (row, report.to_html())
}

#[test]
fn a_rewording_fits_the_place_of_its_clause() {
    for (text, flags, suggestion) in [
        ("All birds can fly.", &[Absolute][..], "Most birds can fly."),
        (
            "Every bird builds its nest.",
            &[Absolute],
            "Most birds build their nest.",
        ),
        (
            "However, all swans are white.",
            &[Absolute],
            "However, most swans are white.",
        ),
        (
            "We know that no mammal lays eggs.",
            &[Absolute],
            "almost no mammal lays eggs.",
        ),
        (
            "Cats always land on their feet!",
            &[Absolute],
            "Cats usually land on their feet!",
        ),
        ("Wolves never attack.", &[Absolute], "Wolves rarely attack."),
        (
            "Teenagers are reckless.",
            &[People],
            "Some teenagers are reckless.",
        ),
        (
            "Teenagers Are Reckless",
            &[People],
            "Some Teenagers Are Reckless",
        ),
        ("Italians are loud.", &[People], "Some Italians are loud."),
        (
            "The French love cheese.",
            &[People],
            "Some French people love cheese.",
        ),
        (
            "Men are taller than women.",
            &[People],
            "On average, men are taller than women.",
        ),
        (
            "No politicians tell the truth.",
            &[Absolute, People],
            "Some politicians do not tell the truth.",
        ),
    ] {
        let row = review(text, None).0;
        assert_eq!(
            (&row.flags[..], &*row.suggestions[0]),
            (flags, suggestion),
            "{text}"
        );
    }
}

#[test]
fn what_is_hedged_limited_or_anothers_is_not_called_absolute() {
    for text in [
        "All birds may descend from dinosaurs.",
        "Not all birds can fly.",
        "Some teenagers are reckless.",
        "On average, men are taller than women.",
        "Critics argue that all taxes are theft.",
        "We do not think that all swans are white.",
        "It is a myth that cats always land on their feet.",
        "He wrote: “It is plain. All swans are white.”",
    ] {
        assert_eq!(review(text, None).0.flags, [], "{text}");
    }
    let reported = review("Critics argue that teenagers are lazy.", None).0;
    assert!(
        reported.reasons[0].contains("reports") && reported.reasons[0].contains("Critics argue")
    );
}

#[test]
fn a_claim_is_held_to_the_scope_of_its_source() {
    let source = "Sleep is poorly understood. Caffeine improved memory in mice.";
    let wider = review("Caffeine improves memory.", Some(source)).0;
    assert_eq!(wider.flags, [WiderThanSource]);
    assert_eq!(
        wider.widenings,
        [WideningKind::Tense, WideningKind::Population]
    );
    assert_eq!(
        wider.source_text.unwrap(),
        "Caffeine improved memory in mice."
    );
    assert_eq!(
        review("Caffeine may improve memory in mice.", Some(source))
            .0
            .flags,
        []
    );
    assert_eq!(review("Owls hunt voles.", Some(source)).0.source_text, None);
}

#[test]
fn a_report_opens_with_its_summary_and_shows_markup_as_text() {
    let page = review(
        "It is <script>late</script>. All owls eat <b>mice</b>.",
        None,
    )
    .1;
    assert!(
        !["<script", "<b>mice", "<i>a"]
            .iter()
            .any(|tag| page.contains(tag))
    );
    let places = [
        "<strong>1</strong> of 1 generalisation",
        "<mark",
        "allows no exception",
    ];
    assert!(places.map(|text| page.find(text).expect(text)).is_sorted());
}

#[test]
fn a_result_is_of_the_sample_that_it_belongs_to() {
    let source = "We recruited 40 elderly men. Separately, mice were given a drug. \
        Napping improved recall. The drug reduced swelling.";
    let row = review("Napping improves recall.", Some(source)).0;
    assert!(row.reasons[0].contains("elderly men") && !row.reasons[0].contains("mice"));
    assert!(row.suggestions[0].ends_with("elderly men."), "{row:?}");
}
