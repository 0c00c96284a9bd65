//! Fine-tuning a tiny random model.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::PathBuf;

use generica_engine::Reading;
use generica_engine::hub::Hub;

use super::*;
use crate::judge::Task;
use crate::judge::tests::{judge, load, runtime, tiny_files};
use crate::train::tests::toy_examples;
use crate::train::{Existing, HeadOptions, evaluate, fit_head};

struct Trainer {
    root: tempfile::TempDir,
    files: ModelFiles,
    split: Split,
    options: FineTuneOptions,
}

impl Trainer {
    /// An epoch has three steps.
    fn new(task: Task, epochs: usize) -> Self {
        let root = tempfile::tempdir().unwrap();
        Self {
            files: tiny_files(&root.path().join("base"), 32),
            split: Split::by_generic(toy_examples(task, 8), 0).unwrap(),
            options: FineTuneOptions {
                batch_size: NonZeroUsize::new(8),
                learning_rate: Some(0.01),
                epochs: NonZeroUsize::new(epochs),
                ..FineTuneOptions::default()
            },
            root,
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    fn run_with(
        &self,
        name: &str,
        existing: Existing,
        on_progress: &mut dyn FnMut(TrainingEvent),
    ) -> Result<TrainingReport, TrainError> {
        let destination = ModelFolder::new(&self.path(name), existing)?;
        fine_tune(
            &self.files,
            &runtime(),
            &self.split,
            &self.options,
            &destination,
            on_progress,
        )
    }

    fn run(&self, name: &str, existing: Existing) -> Result<TrainingReport, TrainError> {
        self.run_with(name, existing, &mut |_| {})
    }

    fn interrupt(&self, name: &str, step: usize) {
        let mut stop = |progress| {
            if matches!(progress, TrainingEvent::Stepped { done, .. } if done == step) {
                resume_unwind(Box::new("interrupted"));
            }
        };
        let run = || self.run_with(name, Existing::Refuse, &mut stop);
        assert!(catch_unwind(AssertUnwindSafe(run)).is_err());
    }

    fn weights(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name).join("model.safetensors")).unwrap()
    }

    fn file_names(&self, name: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path(name)).unwrap();
        let mut names: Vec<_> = entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }
}

#[test]
fn viability_is_learned_and_validity_starts_from_it() {
    let mut trainer = Trainer::new(Task::Viability, 25);
    let dev = trainer
        .run("viability", Existing::Refuse)
        .unwrap()
        .chosen
        .dev;
    assert!(dev.accuracy == 1.0 && dev.log_loss < 0.2, "{dev:?}");
    let encoder = load(&trainer.files);
    let loaded = evaluate(
        &judge(encoder.clone(), &trainer.path("viability")),
        trainer.split.dev(),
    );
    assert!((loaded.unwrap().log_loss - dev.log_loss).abs() < 1e-4);

    // At so low a rate, the second model is still the first, head and all.
    let locate = |folder: PathBuf| {
        Hub::from_env()
            .locate(folder.to_str().unwrap(), &mut |_| {})
            .unwrap()
    };
    trainer.files = locate(trainer.path("viability"));
    trainer.split = Split::by_generic(toy_examples(Task::Exception, 8), 0).unwrap();
    (trainer.options.epochs, trainer.options.learning_rate) = (NonZeroUsize::new(1), Some(1e-7));
    trainer.run("exception", Existing::Refuse).unwrap();
    let model = load(&locate(trainer.path("exception")));
    let sequences = ["1 aaaaaa", "1 zzzzzz"].map(|text| model.sequence(text, None).unwrap());
    let reading = Reading {
        classify: true,
        ..Reading::default()
    };
    for (class, encoded) in model
        .encode(&sequences, reading)
        .unwrap()
        .iter()
        .enumerate()
    {
        assert!(encoded.probabilities[class] > 0.8, "{encoded:?}");
    }
    let rated = judge(encoder, trainer.root.path()).rate(Task::Exception, &[("G1", "1 zzzzzz")]);
    assert!(rated.unwrap().remove(0).unwrap().nli.is_some());
    assert!(matches!(
        trainer.run("viability", Existing::Replace),
        Err(TrainError::BadOption(_))
    ));
}

#[test]
fn a_resumed_grid_search_ends_as_an_unbroken_one() {
    let mut trainer = Trainer::new(Task::Exception, 1);
    // Two trials, of nine steps and three.
    (trainer.options.grid, trainer.options.epochs) = (true, None);
    let unbroken = trainer.run("unbroken", Existing::Refuse).unwrap();
    assert_eq!(unbroken.trials.len(), 2);
    assert!(
        unbroken
            .trials
            .iter()
            .all(|trial| trial.dev.accuracy <= unbroken.chosen.dev.accuracy)
    );
    for (stop, first_resumed) in [(5, 4), (9, 7), (11, 10)] {
        let (name, mut steps) = (format!("stopped-{stop}"), Vec::new());
        trainer.interrupt(&name, stop);
        let resumed = trainer.run_with(&name, Existing::Resume, &mut |progress| {
            if let TrainingEvent::Stepped { done, .. } = progress {
                steps.push(done);
            }
        });
        assert_eq!(resumed.unwrap().trials, unbroken.trials);
        assert_eq!(steps, Vec::from_iter(first_resumed..=12));
        assert!(trainer.weights(&name) == trainer.weights("unbroken"));
        assert_eq!(trainer.file_names(&name), trainer.file_names("unbroken"));
    }
    trainer.options.seed = 1;
    trainer.run("reseeded", Existing::Refuse).unwrap();
    assert!(trainer.weights("reseeded") != trainer.weights("unbroken"));
}

#[test]
fn a_checkpoint_of_another_run_is_not_resumed() {
    let mut trainer = Trainer::new(Task::Exception, 2);
    trainer.interrupt("out", 5);
    let refusal = |trainer: &Trainer| {
        trainer
            .run("out", Existing::Resume)
            .unwrap_err()
            .to_string()
    };
    trainer.options.learning_rate = Some(0.02);
    assert!(refusal(&trainer).contains("learning rate"));
    trainer.split.train.rows[0].label ^= true;
    assert!(refusal(&trainer).contains("other rows"));
    std::fs::write(trainer.path("out/checkpoint.safetensors"), "cut short").unwrap();
    assert!(refusal(&trainer).contains("not a whole checkpoint"));
}

#[test]
fn a_head_replaces_a_model_and_spares_other_files() {
    let trainer = Trainer::new(Task::Exception, 1);
    trainer.run("out", Existing::Refuse).unwrap();
    std::fs::write(trainer.path("out/notes.txt"), "").unwrap();
    let destination = ModelFolder::new(&trainer.path("out"), Existing::Replace).unwrap();
    let encoder = load(&trainer.files);
    fit_head(
        &*encoder,
        &trainer.split,
        &HeadOptions::default(),
        &destination,
        &mut |_| {},
    )
    .unwrap();
    assert_eq!(
        trainer.file_names("out"),
        ["discriminator.json", "notes.txt", "training.json"]
    );
}
