//! The encoder's classifier, and reviews on the small models.

use generica::review::Flag;
use generica::workbench::{Mine, MiningClassifier, Resources, Review, Workbench};

#[test]
fn the_encoder_finds_generics_and_what_is_only_implied_of_people() {
    let mut request = Mine::default();
    request.classifier = MiningClassifier::Encoder;
    let texts = [
        "Copper conducts heat. Tickets are on sale at the door. A new study shows that naps sharpen memory.",
        "Nobody is as hardworking and polite as the Japanese.",
        "A Japanese firm opened a factory on Monday. They have a rapid growth rate.",
    ];
    let bench = Workbench::default();
    let rows = bench.run(&request, texts).unwrap();
    let found: Vec<_> = rows
        .iter()
        .map(|it| (&*it.sentence.text, it.sentence.people))
        .collect();
    assert_eq!(
        found,
        [
            ("Copper conducts heat.", false),
            ("naps sharpen memory.", false),
            (texts[1], true)
        ]
    );
    let alone = bench.run(&request, texts[1]).unwrap();
    assert_eq!(alone[0].sentence, rows[2].sentence);
}

#[test]
fn a_review_doubts_what_is_false_and_never_rates_people() {
    let mut resources = Resources::default();
    resources.small = true;
    let text = "Dolphins are fish. All dogs are mammals. Nurses are fish. Critics say that whales are fish. Gamers are lazy. Podcasts are boring.";
    let rows = Workbench::default()
        .using(resources)
        .run(&Review::default(), text)
        .unwrap();
    let flags: Vec<_> = rows.iter().map(|row| &row.flags[..]).collect();
    let (doubtful, people) = (&[Flag::Doubtful][..], &[Flag::People][..]);
    assert_eq!(flags, [doubtful, &[], people, &[], people, &[]]);
}
