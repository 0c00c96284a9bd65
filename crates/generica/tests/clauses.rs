//! Which clauses of a sentence are candidates, and what is told of each.

use generica::Recipe;
use generica::mine::{Form, Markup, MineOptions, Mined, Miner};

fn mine(text: &str, change: impl FnOnce(&mut MineOptions)) -> Vec<Mined> {
    let mut options = MineOptions::default();
    change(&mut options);
    Miner::new(&options).unwrap().mine(text, Markup::Text)
}

fn candidates(text: &str) -> Vec<Mined> {
    mine(text, |options| options.min_confidence = 0.0)
}

fn texts(rows: &[Mined]) -> Vec<&str> {
    rows.iter().map(|row| &*row.text).collect()
}

#[test]
fn a_subject_of_every_form_is_found() {
    for (text, form) in [
        ("Otters eat fish.", Form::Plural),
        ("Copper conducts heat.", Form::Mass),
        ("Exercise improves memory.", Form::Mass),
        ("Eating nuts lowers cholesterol.", Form::Mass),
        ("A spider has eight legs.", Form::Singular),
        ("Every cell has a membrane.", Form::Singular),
        ("The giraffe has a long neck.", Form::Definite),
        ("The heart pumps blood.", Form::Definite),
        ("The leaves of ferns bear spores.", Form::Definite),
        ("Coffee Drinkers May Live Longer", Form::Plural),
    ] {
        let found = mine(text, |_| {});
        assert_eq!(texts(&found), [text]);
        assert_eq!(found[0].form, form, "{text}");
        let others = Form::ALL.into_iter().filter(|&it| it != form).collect();
        assert_eq!(mine(text, |options| options.forms = others), []);
    }
}

#[test]
fn a_row_is_the_core_clause_with_its_frame() {
    for (text, clause, frame) in [
        (
            "A study shows that naps sharpen memory.",
            "naps sharpen memory.",
            Some("A study shows that"),
        ),
        (
            "Critics say tariffs raise prices.",
            "tariffs raise prices.",
            Some("Critics say"),
        ),
        (
            "It is a myth that bats are blind.",
            "bats are blind.",
            Some("It is a myth that"),
        ),
        (
            "The idea that bats are blind is old.",
            "bats are blind",
            Some("The idea that"),
        ),
        (
            "Owls eat mice, researchers have found.",
            "Owls eat mice",
            Some("researchers have found"),
        ),
        (
            "Owls eat mice, according to a survey.",
            "Owls eat mice",
            Some("according to a survey"),
        ),
        (
            "Owls eat mice, finds a new survey.",
            "Owls eat mice",
            Some("finds a new survey"),
        ),
        (
            "“Cats hate water,” she said.",
            "Cats hate water",
            Some("she said"),
        ),
        (
            "Young cats are called “kittens”.",
            "Young cats are called “kittens”.",
            None,
        ),
        ("Myth: bats are blind.", "bats are blind.", Some("Myth:")),
        (
            "When threatened, skunks spray a foul liquid.",
            "skunks spray a foul liquid.",
            Some("When threatened"),
        ),
        (
            "The reason is simple: cats hate water.",
            "cats hate water.",
            None,
        ),
        (
            "I stayed home because crowds are noisy.",
            "crowds are noisy.",
            None,
        ),
        ("Although small, ants are strong.", "ants are strong.", None),
        (
            "Birds that eat seeds have thick beaks.",
            "Birds that eat seeds have thick beaks.",
            None,
        ),
        (
            "Skunks spray when dogs come near.",
            "Skunks spray when dogs come near.",
            None,
        ),
    ] {
        let found = candidates(text);
        assert_eq!(texts(&found), [clause], "{text}");
        assert_eq!(found[0].frame.as_deref(), frame, "{text}");
        let slice: String = text
            .chars()
            .take(found[0].end)
            .skip(found[0].start)
            .collect();
        assert_eq!(slice, clause);
    }
}

#[test]
fn joined_clauses_are_rows_of_their_own_but_the_paper_keeps_the_first() {
    for joint in [", but", ", and", ";", ", whereas", " while"] {
        let text = format!("Owls hunt at night{joint} hawks are active by day.");
        assert_eq!(
            texts(&candidates(&text)),
            ["Owls hunt at night", "hawks are active by day."]
        );
        let paper = mine(&text, |options| options.recipe = Recipe::Paper);
        assert_eq!(texts(&paper), ["Owls hunt at night"]);
    }
    for text in ["Gold is heavy.", "She said that owls eat mice."] {
        assert_eq!(mine(text, |options| options.recipe = Recipe::Paper), []);
    }
}

#[test]
fn what_is_particular_or_only_supposed_is_no_row() {
    for text in [
        "We gave a new drug to 40 patients. The drug is safe.",
        "The treatment reduces pain.",
        "The animal has a long tail.",
        "Paris has wide streets.",
        "I wonder whether owls eat fish.",
        "If owls eat fish, we are wrong.",
        "We saw the food that owls eat.",
        "Studies show that it failed.",
    ] {
        assert_eq!(candidates(text), [], "{text}");
    }
    for text in [
        "Dinner is ready.",
        "A man is waiting outside.",
        "Further research is needed.",
    ] {
        assert_eq!(mine(text, |_| {}), [], "{text}");
    }
}

#[test]
fn hedges_and_people_are_named() {
    for (text, hedge, people) in [
        ("Owls can see at night.", None, false),
        ("Owls may see colours.", Some("may"), false),
        ("Perhaps owls are wise.", Some("perhaps"), false),
        ("Teenagers tend to sleep late.", Some("tend to"), true),
        ("Sugar seems to harm teeth.", Some("seem to"), false),
        ("Smokers are more likely to cough.", Some("likely to"), true),
        ("The French love cheese.", None, true),
        ("Women's brains are smaller.", None, true),
        ("Italian wines are dry.", None, false),
        ("Tigers have stripes.", None, false),
        ("White reflects light.", None, false),
        ("The purity of white is calming.", None, false),
        ("Materials expand in heat.", None, false),
    ] {
        let [row] = &candidates(text)[..] else {
            panic!("{text}")
        };
        assert_eq!(
            (row.hedge.as_deref(), row.people),
            (hedge, people),
            "{text}"
        );
    }
}

#[test]
fn the_rows_of_any_jumble_are_in_order_and_apart() {
    let mut random = fastrand::Rng::with_seed(4);
    let parts = "owls|gold|The|a|say|says|that|who|because|if|when|since|and|but|is|are|eat|may|\
        found|to|not|only|however|of|,|,|;|:|—|(|)|“|”|\"|?|Why|linked|according";
    let parts: Vec<_> = parts.split('|').collect();
    let mut rows = 0;
    for _ in 0..20_000 {
        let words = (0..random.usize(..14)).map(|_| parts[random.usize(..parts.len())]);
        let text = Vec::from_iter(words).join(" ");
        let found = candidates(&text);
        assert!(
            found.windows(2).all(|pair| pair[0].end <= pair[1].start),
            "{text}"
        );
        rows += found.len();
    }
    assert!(rows > 100, "{rows}");
}

#[test]
fn the_topic_tells_whether_females_are_people() {
    for (before, people) in [
        ("It was about nurses. ", true),
        ("It was about frogs and toads. ", false),
    ] {
        let found = candidates(&format!("{before}Females are larger."));
        assert_eq!(found[0].people, people, "{before}");
    }
}
