//! The search against two naive twins: trying every text, and looking ahead from every proposal.

use generica_engine::Token;
use serde_json::json;

use super::*;
use crate::decode::hypothesis::Hypothesis;
use crate::decode::lockstep::Question;
use crate::decode::look_ahead::HOPELESS;

fn next_tokens(mut model: &FakeModel, prefix: &[Token]) -> Vec<(Token, f32)> {
    let (chosen, top) = (&[][..], usize::MAX);
    let query = Query {
        prefix,
        chosen,
        top,
    };
    model.predict(&[query]).unwrap().remove(0).top
}

/// Every text within the limits that has no banned phrase, best first.
fn every_text(
    model: &FakeModel,
    prompt: &str,
    constraints: &Constraints,
    options: &DecodeOptions,
) -> Vec<Completion> {
    let start = [vec![0], model.encode(prompt).unwrap().tokens].concat();
    let (mut all, mut stack) = (Vec::new(), vec![(start.clone(), 0.0)]);
    while let Some((prefix, sum)) = stack.pop() {
        for (token, log_probability) in next_tokens(model, &prefix) {
            let tokens = [prefix.as_slice(), &[token]].concat();
            let sum = sum + f64::from(log_probability);
            let text = model.decode(&tokens[start.len()..]).unwrap();
            let count = tokens.len() - start.len();
            let finished = token == 0 || text.ends_with('.');
            let has = |phrase: &String| has_phrase(&text, phrase);
            if text.starts_with(char::is_alphabetic) || (finished && count <= options.min_tokens) {
                continue;
            }
            if !finished && count < options.max_tokens {
                stack.push((tokens, sum));
            } else if !constraints.ban.iter().any(has) {
                let mut unmet = constraints.require.clone();
                unmet.retain(|clause| !clause.iter().any(has));
                let score = sum / (tokens.len() as f64).powf(options.length_penalty);
                all.push(Completion {
                    text,
                    score,
                    unmet,
                    finished,
                });
            }
        }
    }
    let rank = |each: &Completion| (each.unmet.len(), !each.finished, -each.score);
    all.sort_by(|a, b| rank(a).partial_cmp(&rank(b)).unwrap());
    let mut seen = std::collections::HashSet::new();
    all.retain(|each| seen.insert(each.text.clone()));
    all
}

#[test]
fn a_wide_beam_finds_what_exhaustive_search_finds() {
    let cases = [
        constraints(&[], &[]),
        constraints(&[&["cat"]], &["dog"]),
        constraints(&[&["cattle"], &["dog", "owl"]], &["cat"]),
        constraints(&[&["dog cat", "owl owl"], &["cat"]], &["cat dog"]),
        constraints(&[&["owl cattle"], &["dog dog"], &["cat"]], &[]),
    ];
    for seed in 0..40 {
        let model = random_model(&[" cat", "tle", " dog", " owl", "."], seed);
        let constraints = &cases[seed as usize % cases.len()];
        let options = options(json!({
            "beam": 256, "max_tokens": 5, "min_tokens": seed % 3, "no_repeat_ngram": 0,
            "results": 1 + seed % 7, "look_ahead": seed % 4, "length_penalty": (seed % 6) as f64 / 5.0,
        }));
        let mut expected = every_text(&model, " owl", constraints, &options);
        let fewest_unmet = expected[0].unmet.len();
        expected.truncate(options.results);
        expected.retain(|each| each.unmet.len() == fewest_unmet);
        assert_eq!(
            run(&model, " owl", constraints, &options),
            expected,
            "seed {seed}"
        );
    }
}

/// The look-ahead's estimate, from scoring every token of every phrase at every position.
fn naive_estimate(model: &FakeModel, problem: &Problem, hypothesis: &Hypothesis) -> f64 {
    let joint = |path: &[Token], phrase: &[Token]| {
        let each = (0..phrase.len()).map(|index| {
            let ranked = next_tokens(model, &[path, &phrase[..index]].concat());
            f64::from(
                ranked
                    .iter()
                    .find(|each| each.0 == phrase[index])
                    .unwrap()
                    .1,
            )
        });
        each.sum::<f64>()
    };
    let (mut path, open) = (problem.prefix(hypothesis), problem.open(hypothesis));
    let begun = problem.guide.begun(&hypothesis.tokens, open);
    let mut best = begun.fold(HOPELESS, |best, each| best.max(joint(&path, each.tokens)));
    for _ in 0..problem.options.look_ahead {
        for phrase in problem.guide.whole(hypothesis.tokens.len(), open) {
            best = best.max(joint(&path, phrase.tokens));
        }
        let greedy = next_tokens(model, &path)[0].0;
        if problem.end_tokens.contains(&greedy) {
            break;
        }
        path.push(greedy);
    }
    best
}

/// The completions when every proposal is looked ahead from, and the number of those proposals.
fn run_eagerly(
    mut model: &FakeModel,
    constraints: &Constraints,
    options: &DecodeOptions,
) -> (Vec<Completion>, usize) {
    let speller = Speller::new(model);
    let problem = Problem::new(model, &speller, " owl", constraints, options).unwrap();
    let (mut search, mut probes) = (Search::new(problem), 0);
    loop {
        let questions = search.questions();
        if questions.is_empty() {
            return (search.completions(), probes);
        }
        let queries: Vec<_> = questions.iter().map(Question::query).collect();
        search.expand(&model.predict(&queries).unwrap()).unwrap();
        for proposal in search.proposals.iter_mut().filter(|each| !each.evaluated) {
            let estimate = naive_estimate(model, &search.problem, &proposal.hypothesis);
            proposal.evaluate(&search.problem, estimate);
            probes += 1;
        }
        search.settle();
    }
}

const ANIMALS: [&str; 12] = [
    " cat", "tle", " dog", " owl", " eel", " ant", " bee", " elk", " emu", " fox", " yak", ".",
];

#[test]
fn lazy_look_ahead_gives_what_eager_look_ahead_gives() {
    let require: [&[&str]; 3] = [
        &["cattle", "eel ant bee", "eel elk"],
        &["dog"],
        &["emu fox"],
    ];
    let mut changed_by_look_ahead = 0;
    for seed in 0..30 {
        let model = random_model(&ANIMALS, seed);
        let constraints = constraints(&require[..1 + seed as usize % 3], &["yak"]);
        let mut options = options(json!({
            "beam": 2 + seed % 7, "max_tokens": 10, "look_ahead": 1 + seed % 4,
            "look_ahead_weight": 0.1 + (seed % 5) as f64 / 5.0,
        }));
        let lazy = run(&model, " owl", &constraints, &options);
        assert_eq!(
            lazy,
            run_eagerly(&model, &constraints, &options).0,
            "seed {seed}"
        );
        options.look_ahead_weight = 0.0;
        changed_by_look_ahead += usize::from(lazy != run(&model, " owl", &constraints, &options));
    }
    assert!(changed_by_look_ahead >= 15, "{changed_by_look_ahead}");
}

#[test]
fn lazy_look_ahead_leaves_proposals_unevaluated() {
    let model = Metered::new(random_model(&ANIMALS, 1));
    let constraints = constraints(&[&["dog"], &["emu"]], &[]);
    let options = options(json!({"look_ahead": 1}));
    run(&model, " owl", &constraints, &options);
    let rows: usize = model.take_calls().iter().sum();
    let (_, eager_rows) = run_eagerly(&model.model, &constraints, &options);
    assert!(rows < eager_rows, "{rows} rows against {eager_rows}");
}

#[test]
fn a_narrow_beam_meets_every_clause_that_fits() {
    let constraints = constraints(
        &[
            &["eel ant bee"],
            &["dog"],
            &["emu fox"],
            &["elk"],
            &["cattle"],
        ],
        &["cat", "yak"],
    );
    for seed in 0..24 {
        let options =
            options(json!({"beam": 1 + seed % 4, "max_tokens": 14, "look_ahead": seed % 3}));
        let completions = run(
            &random_model(&ANIMALS, seed),
            " owl",
            &constraints,
            &options,
        );
        let has = |phrase: &String| has_phrase(&completions[0].text, phrase);
        assert!(
            constraints.require.iter().flatten().all(has),
            "seed {seed}: {completions:?}"
        );
        assert!(
            !constraints.ban.iter().any(has),
            "seed {seed}: {completions:?}"
        );
    }
}

#[test]
fn prompts_in_lockstep_get_what_they_get_alone_in_fewer_calls() {
    let model = Metered::new(random_model(&ANIMALS, 3));
    let prompt = |index: usize| {
        let required = ANIMALS[2 + index % 8];
        let prompt = format!(" owl{}{}", ANIMALS[index % 11], ANIMALS[index / 11]);
        (prompt, constraints(&[&[required]], &["yak"]))
    };
    let prompts: Vec<_> = (0..40).map(prompt).collect();
    for strategy in ["neurologic", "beam", "sample"] {
        let options = options(json!({"strategy": strategy, "max_tokens": 6}));
        let together = complete(&model, Precision::Exact, &prompts, &options).unwrap();
        let shared_calls = model.take_calls();
        for ((prompt, constraints), outcome) in prompts.iter().zip(together) {
            assert_eq!(outcome.unwrap(), run(&model, prompt, constraints, &options));
        }
        assert!(
            5 * shared_calls.len() < model.take_calls().len(),
            "{strategy}"
        );
        assert!(shared_calls[0] < 40 * options.results, "{strategy}");
    }
}
