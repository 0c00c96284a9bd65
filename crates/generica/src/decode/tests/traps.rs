//! Faults that users of other constrained decoders have reported.

use serde_json::json;

use super::*;

/// Each strategy, and NeuroLogic without look-ahead, on top of `base`.
fn every_strategy(base: &DecodeOptions) -> [DecodeOptions; 4] {
    use Strategy::{Beam, Neurologic, Sample};
    [(Neurologic, 3), (Neurologic, 0), (Beam, 0), (Sample, 0)].map(|(strategy, look_ahead)| {
        DecodeOptions {
            strategy,
            look_ahead,
            ..base.clone()
        }
    })
}

#[test]
fn words_of_the_prompt_neither_meet_a_clause_nor_break_a_ban() {
    let rules = &[
        ("cannot", " swim", 9.0),
        ("cannot", " fly", 1.0),
        ("", ".", 1.0),
    ];
    let model = scripted(&[" fly", " swim"], rules, 0.0);
    let prompt = "Birds can fly. However, penguins cannot";
    let best = |constraints| run(&model, prompt, &constraints, &options(json!({}))).remove(0);
    assert_eq!(best(constraints(&[&["fly"]], &[])).text, " fly.");
    assert_eq!(
        best(constraints(&[], &["fly", "cannot swim"])).text,
        " swim."
    );
    assert_eq!(
        best(constraints(&[&["penguins"]], &[])).unmet,
        [["penguins"]]
    );
}

#[test]
fn a_long_phrase_lands_where_it_fits_or_is_reported_unmet() {
    let pieces = [
        " often", " hunt", " in", " shallow", " coastal", " water", " at", " night",
    ];
    let rules = &[
        ("Sharks", " often", 1.0),
        ("often", " hunt", 1.0),
        ("hunt", " at", 1.0),
        ("hunt", " in", 0.02),
        (" in", " shallow", 0.01),
        (" in", " water", 1.0),
        ("shallow", " coastal", 0.01),
        ("shallow", " water", 1.0),
        ("coastal", " water", 1.0),
        ("water", " at", 1.0),
        (" at", " night", 1.0),
        ("night", ".", 1.0),
    ];
    let model = scripted(&pieces, rules, 1e-6);
    let constraints = constraints(&[&["in shallow coastal water"]], &[]);
    for look_ahead in [0, 3] {
        let best = |max_tokens: usize| {
            let options = options(json!({"max_tokens": max_tokens, "look_ahead": look_ahead}));
            run(&model, "Sharks", &constraints, &options).remove(0)
        };
        let roomy = best(20);
        assert_eq!(roomy.text, " often hunt in shallow coastal water at night.");
        assert!(roomy.finished && roomy.unmet.is_empty());
        assert_eq!(best(3).unmet, constraints.require);
    }
}

#[test]
fn texts_are_distinct_however_they_were_tokenised() {
    let model = FakeModel::new(&["Dogs", " bark", " b", "ark", "."], |text, piece| {
        let allowed: &[&str] = match text {
            "Dogs" => &[" bark", " b"],
            "Dogs b" => &["ark"],
            _ => &[".", ""],
        };
        f64::from(allowed.contains(&piece))
    });
    for options in every_strategy(&options(json!({"max_tokens": 3, "results": 8}))) {
        let completions = run(&model, "Dogs", &constraints(&[&["bark"]], &[]), &options);
        let mut texts = texts(&completions);
        texts.sort_unstable();
        assert_eq!(texts, [" bark", " bark."], "{options:?}");
    }
}

#[test]
fn a_banned_word_does_not_return_in_other_tokens() {
    let rules = &[
        ("emit", " radiation", 5.0),
        ("emit", " radi", 9.0),
        ("emit", " light", 0.1),
        ("radi", "ation", 1.0),
        ("ation", ".", 1.0),
        ("light", ".", 1.0),
    ];
    let model = scripted(&[" radiation", " radi", "ation", " light"], rules, 1e-9);
    for options in every_strategy(&options(
        json!({"results": 20, "top_p": 1.0, "max_tokens": 6}),
    )) {
        let completions = run(
            &model,
            "Stars emit",
            &constraints(&[], &["radiation"]),
            &options,
        );
        assert!(!completions.is_empty());
        assert!(
            !completions
                .iter()
                .any(|each| has_phrase(&each.text, "radiation"))
        );
        if options.strategy != Strategy::Sample {
            assert_eq!(completions[0].text, " light.");
        }
    }
}

#[test]
fn a_longer_word_neither_breaks_a_ban_nor_meets_a_clause() {
    let rules = &[
        ("See", " ray", 9.0),
        ("See", " cat", 1.0),
        ("ray", "on", 1.0),
        ("cat", "tle", 99.0),
        ("cat", ".", 1.0),
        ("on", ".", 1.0),
        ("tle", ".", 1.0),
    ];
    let model = scripted(&[" ray", "on", " cat", "tle"], rules, 0.0);
    for options in every_strategy(&options(json!({"beam": 1}))) {
        let completions = run(&model, "See", &constraints(&[], &["ray"]), &options);
        assert_eq!(completions[0].text, " rayon.", "{options:?}");
    }
    let cat = constraints(&[&["cat"]], &[]);
    assert_eq!(
        texts(&run(&model, "See", &cat, &options(json!({})))),
        [" cat."]
    );
    let unsteered = run(&model, "See", &cat, &options(json!({"strategy": "beam"})));
    let cattle = unsteered.iter().find(|each| each.text == " cattle.");
    assert_eq!(cattle.unwrap().unmet, [["cat"]]);
}

#[test]
fn a_ban_holds_with_or_without_a_space_or_capital() {
    let pieces = [
        "migrate", " mig", "rate", " Migrate", " MIGRATE", " (", " rest", ".",
    ];
    for seed in 0..5 {
        let model = random_model(&pieces, seed);
        for options in every_strategy(&options(json!({"results": 30, "max_tokens": 4}))) {
            let migrating = |ban: &[&str]| {
                let completions = run(&model, " rest (", &constraints(&[], ban), &options);
                assert!(!completions.is_empty());
                completions
                    .iter()
                    .any(|each| has_phrase(&each.text, "migrate"))
            };
            assert!(migrating(&[]) && !migrating(&["migrate"]), "{options:?}");
        }
    }
}

#[test]
fn one_alternative_may_begin_another() {
    let rules = &[
        ("Geese", " fly", 1.0),
        ("fly", " south", 1.0),
        ("", ".", 2.0),
    ];
    let model = scripted(&[" fly", " south"], rules, 0.0);
    let constraints = constraints(&[&["fly", "fly south"]], &[]);
    let completions = run(&model, "Geese", &constraints, &options(json!({})));
    assert_eq!(texts(&completions), [" fly.", " fly south."]);
    assert!(completions.iter().all(|each| each.unmet.is_empty()));
}

#[test]
fn the_beam_shrinks_rather_than_take_a_masked_token() {
    let rules = &[
        ("Owls", " hoot", 1.0),
        ("Owls", " sing", 9.0),
        ("hoot", ".", 1.0),
        ("sing", ".", 1.0),
    ];
    let model = scripted(&[" hoot", " sing"], rules, 0.0);
    for options in every_strategy(&options(json!({"results": 10}))) {
        let completions = run(&model, "Owls", &constraints(&[], &["sing"]), &options);
        assert_eq!(texts(&completions), [" hoot."], "{options:?}");
    }
}

#[test]
fn the_only_allowed_token_is_found_however_unlikely() {
    // Letters would lengthen the prompt's last word.
    let model = FakeModel::with_ascii(&[" hoot"], |text, piece| match (text, piece) {
        ("Owls", " hoot") => 1e-6,
        ("Owls", _) => f64::from(piece.starts_with(char::is_alphabetic)),
        _ => f64::from(piece == "."),
    });
    for options in every_strategy(&DecodeOptions::default()) {
        let completions = run(&model, "Owls", &Constraints::default(), &options);
        assert_eq!(texts(&completions), [" hoot."], "{options:?}");
    }
}
