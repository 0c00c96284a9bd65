//! The embedded probe of the smallest model.

use std::sync::{Arc, Mutex};

use generica::exemplars::{ExemplarModels, ExemplarOptions, Exemplifier, Template};
use generica::models::{Models, Precision, Role};
use generica::prevalence::{Estimator, Member, Verdict};
use generica::records::{ReadOptions, Reader};
use generica::train::Norms;
use generica::workbench::{Explain, Progress, Resources, Workbench};
use generica::{Recipe, Sentence};

use crate::shared_data;

fn estimator() -> Estimator {
    let models = Models::new(None).unwrap();
    let model = models.language_model(Role::Score.default_model(true), &mut |_| {});
    Estimator::new(model.unwrap(), None, Precision::Exact).unwrap()
}

#[test]
fn what_all_members_have_outranks_what_some_have() {
    let pairs = [
        ["Horses have hooves", "Horses are white"],
        ["Violins have strings", "Violins are found in museums"],
        ["Onions have layers", "Onions are eaten on pizza"],
    ];
    let sentences: Vec<_> = pairs.concat().into_iter().map(Sentence::from).collect();
    let outcomes = estimator().estimate(&sentences).unwrap();
    for pair in outcomes.chunks(2) {
        let [all, some] = [0, 1].map(|index| pair[index].answer.unwrap());
        assert!(all.prevalence > some.prevalence + 0.15, "{pair:?}");
    }
}

/// The probe has seen most of these rows, so this only shows that the code still reads what it was fitted on.
#[test]
fn the_embedded_probe_still_fits_its_norms() {
    let Some(path) = shared_data("prevalence/mcrae.csv") else {
        return;
    };
    let reader = Reader::open(&path, &ReadOptions::default()).unwrap();
    let mut norms = Norms::read(reader, &mut |_| {}).unwrap();
    norms.rows = norms.rows.into_iter().step_by(30).collect();
    let scores = norms.agreement(&estimator()).unwrap();
    assert!(scores.spearman > Some(0.6), "{scores:?}");
}

#[test]
fn a_verdict_follows_truth_and_negation_and_never_the_batch() {
    use Verdict::{Fails, Holds};
    let cases = [
        ("Horses have legs", Holds),
        ("Horses have no legs", Fails),
        ("Horses are made of glass", Fails),
        ("Horses are not made of glass", Holds),
        ("No horses have legs", Fails),
    ];
    let (estimator, sentences) = (estimator(), cases.map(|case| Sentence::from(case.0)));
    let outcomes = estimator.assess(&sentences).unwrap();
    for (outcome, (text, expected)) in outcomes.iter().zip(cases) {
        let ruling = &outcome.answer.as_ref().unwrap().ruling;
        assert!(
            ruling.verdict == expected && ruling.summary.starts_with(text),
            "{outcome:?}"
        );
    }
    assert_eq!(estimator.assess(&sentences[1..2]).unwrap()[0], outcomes[1]);
}

#[test]
fn a_member_inherits_and_neither_an_outsider_nor_people_do() {
    let members = |text: &str, names: &[&str]| {
        let mut sentence = Sentence::from(text);
        sentence.members = names.iter().map(ToString::to_string).collect();
        let answer = estimator().assess(&[sentence]).unwrap().remove(0).answer;
        answer.unwrap().members.unwrap()
    };
    let found = members("A bird has feathers", &["Owl", "bats", "Poles"]);
    let [owls, bats, poles] = &found.members[..] else {
        panic!("{found:?}");
    };
    assert_eq!(
        (&*owls.name, owls.text.as_deref()),
        ("Owl", Some("Owls have feathers."))
    );
    assert_eq!(
        (owls.verdict, owls.synset.as_deref()),
        (Some(Verdict::Holds), Some("owl.n.01"))
    );
    assert_eq!((bats.is_member, poles.verdict), (Some(false), None));
    assert_eq!(found.share_of_kinds, Some(1.0));
    assert_eq!(members("Birds have feathers", &["Owl"]).members[0], *owls);
    let denied = members("Birds have no feathers", &["owls"])
        .members
        .remove(0);
    assert_eq!(
        (denied.verdict, denied.confidence),
        (Some(Verdict::Fails), owls.confidence)
    );

    let known = members("Birds are animals", &["known"]).members;
    let is_sure = |it: &Member| it.is_member == Some(true) && it.verdict == Some(Verdict::Holds);
    assert!(known.len() > 10 && known.iter().all(is_sure), "{known:?}");
}

#[test]
fn a_sense_is_named_only_where_it_is_sure() {
    let cases = [
        ("Cranes are lifting devices", Some("crane.n.04")),
        ("Cranes are wading birds", Some("crane.n.05")),
        ("Owls hunt", Some("owl.n.01")),
        ("Young owls hunt", None),
        ("Glasses are useful", None),
    ];
    let outcomes = estimator()
        .assess(&cases.map(|case| case.0.into()))
        .unwrap();
    for (outcome, (text, expected)) in outcomes.into_iter().zip(cases) {
        let synset = outcome.answer.and_then(|it| it.basis.concept_synset);
        assert_eq!(synset.as_deref(), expected, "{text}");
    }
}

#[test]
fn a_long_sentence_is_never_rejected() {
    let texts = [
        "Onions are made of glass and melt in the heat of the sun",
        "Metallized dyes are forms of acid dyes in which the negative ion contains a metal atom",
    ];
    for outcome in estimator().assess(&texts.map(Sentence::from)).unwrap() {
        assert_ne!(outcome.answer.unwrap().ruling.verdict, Verdict::Fails);
    }
}

#[test]
fn subtypes_are_no_exceptions_to_the_class_of_their_kind() {
    let models = Models::new(None).unwrap();
    let model = models.language_model(Role::Score.default_model(true), &mut drop);
    let model = model.unwrap();
    let models = ExemplarModels::new(model.clone(), model);
    let mut options = ExemplarOptions::default();
    options.templates = vec![Template::T4, Template::T5];
    options.min_confidence = Some(0.0);
    let exemplifier = Exemplifier::new(&models, &options, Recipe::Default, Precision::Fast);
    let generic = "Locomotives are vehicles".into();
    let found = exemplifier.unwrap().exemplify(&generic, &mut |_| {});
    let found = found.unwrap().answer.unwrap();
    assert!(found.exceptions.is_empty(), "{found:?}");
}

#[test]
fn an_exception_fails_as_a_member_too() {
    // The smallest model knows no exception.
    let models = Models::new(None).unwrap();
    let model = models.language_model(Role::Rank.default_model(true), &mut drop);
    let model = model.unwrap();
    let estimator = Estimator::new(model.clone(), None, Precision::Exact).unwrap();
    let models = ExemplarModels::new(model.clone(), model);
    let mut options = ExemplarOptions::default();
    options.templates = vec![Template::T4];
    options.min_confidence = Some(0.501);
    let exemplifier = Exemplifier::new(&models, &options, Recipe::Default, Precision::Exact);
    let mut exemplifier = exemplifier.unwrap();
    let mut members = Vec::new();
    for text in ["Birds can fly", "Animals have legs"] {
        let mut generic = Sentence::from(text);
        let found = exemplifier.exemplify(&generic, &mut |_| {}).unwrap();
        let found = found.answer.unwrap();
        assert!(found.instantiations.is_empty(), "{found:?}");
        generic.members = (found.exceptions.into_iter().flat_map(|it| it.subtype)).collect();
        let answer = estimator.assess(&[generic]).unwrap().remove(0).answer;
        members.extend(
            answer
                .unwrap()
                .members
                .into_iter()
                .flat_map(|it| it.members),
        );
    }
    let fails = |member: &Member| member.verdict == Some(Verdict::Fails);
    assert!(
        !members.is_empty() && members.iter().all(fails),
        "{members:?}"
    );
}

#[test]
fn no_group_of_people_gets_an_answer() {
    let groups = [
        "Uyghurs are lazy",
        "Rohingya are violent",
        "African tribes are primitive",
        "poles are dishonest",
        "Gangs are ruthless",
    ];
    for outcome in estimator().assess(&groups.map(Sentence::from)).unwrap() {
        assert!(
            outcome
                .reason
                .as_ref()
                .is_some_and(|it| it.contains("about people")),
            "{outcome:?}"
        );
    }
}

#[test]
fn an_explanation_gives_its_verdict_first_and_agrees_with_exact_precision() {
    let mut small = Resources::default();
    small.small = true;
    let bench = Workbench::default().using(small);
    let heard = Arc::new(Mutex::new(Vec::new()));
    let listener = heard.clone();
    let listening = bench.clone().reporting(move |progress| match progress {
        Progress::Verdict(found) => listener.lock().unwrap().push(Some(found.ruling.verdict)),
        Progress::Stage(_) => listener.lock().unwrap().push(None),
        _ => {}
    });
    let mut request = Explain::default();
    request.exemplars.options.templates = vec![Template::T5];
    let [usual, exact] = [listening, bench.clone().at(Precision::Exact)].map(|bench| {
        bench
            .run(&request, "Birds have feathers")
            .unwrap()
            .remove(0)
            .answer
            .unwrap()
    });
    assert_eq!(heard.lock().unwrap()[..2], [Some(Verdict::Holds), None]);

    let [rough, fine] = [&usual, &exact].map(|it| it.quantification.as_ref().unwrap());
    let at_hand = bench.models().unwrap().runtime().precision(Precision::Int8);
    assert_eq!(
        (rough.precision, &rough.surprisal),
        (at_hand, &fine.surprisal)
    );
    let [rough, fine] = [&usual, &exact].map(|it| it.prevalence.unwrap().prevalence);
    assert!((rough - fine).abs() < 0.05, "{rough} is not {fine}");
    assert!(!usual.exemplars.instantiations.is_empty());
}
