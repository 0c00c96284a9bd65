//! The distribution and the seeding of samples.

use serde_json::json;

use super::*;

/// How often each of four words, with probabilities .5, .3, .15 and .05, is drawn.
fn shares(top_p: f64, temperature: f64, ban: &[&str]) -> [f64; 4] {
    const WORDS: [(&str, f64); 4] = [(" ant", 0.5), (" bee", 0.3), (" cat", 0.15), (" dog", 0.05)];
    const DRAWS: usize = 3000;
    let model = FakeModel::new(&WORDS.map(|each| each.0), |text, piece| {
        let word = WORDS.iter().find(|each| each.0 == piece);
        match text {
            "" => word.map_or(0.0, |each| each.1),
            _ => f64::from(piece.is_empty()),
        }
    });
    let mut options = options(json!({
        "strategy": "sample", "results": 1, "top_p": top_p, "temperature": temperature,
    }));
    let mut shares = [0.0; 4];
    for seed in 0..DRAWS {
        options.seed = seed as u64;
        let text = run(&model, "", &constraints(&[], ban), &options)
            .remove(0)
            .text;
        shares[WORDS.iter().position(|each| each.0 == text).unwrap()] += 1.0 / DRAWS as f64;
    }
    shares
}

#[test]
fn samples_follow_the_tempered_nucleus() {
    for (top_p, temperature, ban, weights) in [
        (1.0, 1.0, &[][..], [0.5, 0.3, 0.15, 0.05]),
        (0.9, 1.0, &[], [0.5, 0.3, 0.15, 0.0]),
        (0.6, 1.0, &[], [0.5, 0.3, 0.0, 0.0]),
        (0.9, 0.5, &[], [0.25, 0.09, 0.0, 0.0]),
        (0.9, 1.0, &["ant"], [0.0, 0.3, 0.15, 0.0]),
        (0.1, 1.0, &["ant"], [0.0, 1.0, 0.0, 0.0]),
    ] {
        let (shares, total) = (shares(top_p, temperature, ban), weights.iter().sum::<f64>());
        for (share, weight) in shares.into_iter().zip(weights) {
            let margin = if weight == 0.0 { 0.0 } else { 0.03 };
            assert!(
                (share - weight / total).abs() <= margin,
                "{shares:?} for {weights:?}"
            );
        }
    }
}

#[test]
fn the_seed_and_the_prompt_fix_the_samples() {
    let model = FakeModel::new(&[" ant", " bee", " cat"], |_, piece| {
        f64::from(!piece.is_empty())
    });
    let sample = |prompt, seed: u64| {
        let options = options(json!({"strategy": "sample", "seed": seed, "results": 20}));
        run(&model, prompt, &Constraints::default(), &options)
    };
    assert_eq!(sample(" ant", 1).len(), 20);
    assert_eq!(sample(" ant", 1), sample(" ant", 1));
    assert_ne!(sample(" ant", 1), sample(" ant", 2));
    assert_ne!(sample(" ant", 1), sample(" bee", 1));
}

#[test]
fn a_banned_word_is_taken_back_rather_than_lengthened() {
    let rules = &[
        ("Birds", " fly", 9.0),
        ("Birds", " sing", 1.0),
        ("fly", "er", 1e-6),
        ("fly", ".", 1.0),
        ("sing", ".", 1.0),
        ("er", ".", 1.0),
    ];
    let model = scripted(&[" fly", " sing", "er"], rules, 0.0);
    let options = options(json!({"strategy": "sample", "top_p": 1.0, "results": 20}));
    assert_eq!(
        texts(&run(&model, "Birds", &constraints(&[], &["fly"]), &options)),
        [" sing."]
    );
}
