//! The embedded heads on the real NLI model. Skipped unless it is cached or `CI=true`.

use std::io::Write;

use generica::judge::{Discriminators, Judge, NLI_MODEL, Task};
use generica::models::{Models, Precision};
use generica::records::ReadOptions;
use generica::train::{Examples, evaluate};
use generica_engine::hub::{Hub, HubSettings};

fn real_judge() -> Option<Judge> {
    let mut offline = HubSettings::from_env();
    offline.offline = true;
    let is_cached = Hub::new(offline).locate(NLI_MODEL, &mut |_| {}).is_ok();
    if !is_cached && std::env::var("CI").as_deref() != Ok("true") {
        let _ = writeln!(std::io::stderr(), "skipped: {NLI_MODEL} is not cached");
        return None;
    }
    let encoder = Models::new(None)
        .unwrap()
        .encoder(NLI_MODEL, &mut |_| {})
        .unwrap();
    Some(Judge::new(
        encoder,
        Precision::Fast,
        Discriminators::embedded(),
    ))
}

#[test]
fn every_task_has_a_head_for_the_default_model() {
    for task in Task::ALL {
        assert_eq!(
            Discriminators::embedded().encoder(task).as_deref(),
            Some(NLI_MODEL)
        );
    }
}

#[test]
fn each_head_prefers_the_exemplar_of_its_own_kind() {
    let Some(judge) = real_judge() else { return };
    let (exception, instantiation) = ("Ostriches cannot fly.", "Sparrows can fly.");
    for (task, better, worse) in [
        (Task::Exception, exception, instantiation),
        (Task::Instantiation, instantiation, exception),
        (
            Task::Viability,
            "A sparrow has wings.",
            "A sparrow is made of wifi routers.",
        ),
    ] {
        let pairs = [better, worse].map(|exemplar| ("Birds can fly.", exemplar));
        let ratings = judge.rate(task, &pairs).unwrap().into_iter();
        let probabilities: Vec<_> = ratings.map(|rating| rating.unwrap().probability).collect();
        assert!(
            probabilities[0] > probabilities[1] + 0.2,
            "{task}: {probabilities:?}"
        );
    }
}

/// Catches heads that were not rebuilt after a change to their input.
#[test]
fn the_exception_head_keeps_its_accuracy_on_the_papers_dev_set() {
    let Some(path) = super::shared_data("exemplars/exception/dev.csv") else {
        return;
    };
    let Some(judge) = real_judge() else { return };
    let examples = Examples::read(Task::Exception, &path, &ReadOptions::default()).unwrap();
    let scores = evaluate(&judge, &examples).unwrap();
    assert!(
        scores.accuracy > 0.78 && scores.log_loss < 0.44,
        "{scores:?}"
    );
}
