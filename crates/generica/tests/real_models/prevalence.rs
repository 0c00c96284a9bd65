//! The embedded probe of the small model.

use generica::Sentence;
use generica::models::{Models, Precision, Role};
use generica::prevalence::{Estimator, Norms};
use generica::records::{ReadOptions, Reader};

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
    let sentences = Vec::from_iter(pairs.concat().into_iter().map(Sentence::from));
    let outcomes = estimator().estimate(&sentences).unwrap();
    for pair in outcomes.chunks(2) {
        let [all, some] = [0, 1].map(|index| pair[index].answer.unwrap());
        assert!(all.prevalence > some.prevalence + 0.15, "{pair:?}");
        assert!(all.high - all.low < some.high - some.low, "{pair:?}");
    }
}

/// The probe has seen these rows, so this only shows that the code still reads what it was fitted on.
#[test]
fn the_embedded_probe_still_fits_its_norms() {
    let Some(path) = shared_data("prevalence/mcrae.csv") else {
        return;
    };
    let reader = Reader::open(&path, &ReadOptions::default()).unwrap();
    let mut norms = Norms::read(reader, &mut |_| {}).unwrap();
    norms.rows = norms.rows.into_iter().step_by(30).collect();
    let scores = estimator().evaluate(&norms).unwrap();
    assert!(
        scores.spearman > Some(0.75) && scores.coverage > 0.75,
        "{scores:?}"
    );
}
