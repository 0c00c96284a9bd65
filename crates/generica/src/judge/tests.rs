//! The judge on tiny random models.

use std::path::Path;

use generica_engine::hub::{Hub, ModelFiles};
use generica_engine::testing::{Architecture, TinyModel};
use generica_engine::{EngineError, RobertaEncoder, Runtime};

use super::head::{Head, identify};
use super::manifest::{Manifest, Method};
use super::*;

const PAIR: (&str, &str) = ("Birds can fly.", "Penguins cannot fly.");

pub(crate) fn runtime() -> Runtime {
    Runtime::new(Some(1.try_into().unwrap())).unwrap()
}

/// Models with different windows have different weights.
pub(crate) fn tiny_files(folder: &Path, window: usize) -> ModelFiles {
    let mut model = TinyModel::new(Architecture::Roberta);
    model.window = window;
    model.write(folder).unwrap();
    let spec = folder.to_str().unwrap();
    Hub::from_env().locate(spec, &mut |_| {}).unwrap()
}

pub(crate) fn load(files: &ModelFiles) -> Arc<dyn Encoder> {
    Arc::new(RobertaEncoder::load(files, &runtime()).unwrap())
}

pub(crate) fn judge(encoder: Arc<dyn Encoder>, folder: &Path) -> Judge {
    let discriminators = Discriminators::load(folder, &runtime()).unwrap();
    Judge::new(encoder, Precision::Exact, discriminators)
}

pub(crate) fn write_head(folder: &Path, task: Task, encoder: &dyn Encoder) {
    let head = Head {
        encoder: identify(encoder, 2).unwrap(),
        layer: 2,
        bias: 0.1,
        nli_weights: task.reads_generic().then_some([0.1, 0.0, -0.1]),
        weights: (0..36).map(|index| (index as f32).sin() / 4.0).collect(),
    };
    let text = serde_json::to_string(&Manifest::new(task, Method::Head(head))).unwrap();
    std::fs::create_dir_all(folder).unwrap();
    std::fs::write(folder.join(manifest::FILE), text).unwrap();
}

#[test]
fn spelling_does_not_move_a_rating_and_a_bad_row_fails_alone() {
    let root = tempfile::tempdir().unwrap();
    let encoder = load(&tiny_files(&root.path().join("model"), 64));
    write_head(root.path(), Task::Exception, &*encoder);
    let judge = judge(encoder, root.path());
    let (long, plain) = (
        "very ".repeat(20),
        ("birds can fly .", "penguins can not fly"),
    );
    let pairs = [
        PAIR,
        (PAIR.0, &long),
        ("?", PAIR.1),
        plain,
        (PAIR.0, "Owls fly."),
    ];
    let rows = judge.rate(Task::Exception, &pairs).unwrap();
    let rating = |row: usize| *rows[row].as_ref().unwrap();
    assert_eq!(rating(0), rating(3));
    assert_ne!(rating(0).probability, rating(4).probability);
    assert!(matches!(
        rows[1],
        Err(JudgeError::Engine(EngineError::TooLong { .. }))
    ));
    assert!(matches!(rows[2], Err(JudgeError::NoWords("generic"))));
    assert_eq!(rating(0).nli, judge.nli(&[plain]).unwrap().remove(0).ok());
    assert!(judge.rate(Task::Exception, &[]).unwrap().is_empty());
}

#[test]
fn viability_ignores_the_generic() {
    let root = tempfile::tempdir().unwrap();
    let encoder = load(&tiny_files(&root.path().join("model"), 64));
    write_head(root.path(), Task::Viability, &*encoder);
    let rows = judge(encoder, root.path()).rate(Task::Viability, &[PAIR, ("", PAIR.1)]);
    let ratings: Vec<_> = rows.unwrap().into_iter().map(Result::unwrap).collect();
    assert_eq!(ratings[0], ratings[1]);
    assert_eq!(ratings[0].nli, None);
}

#[test]
fn a_head_accepts_only_its_own_encoder() {
    let root = tempfile::tempdir().unwrap();
    let files = |name: &str, window, revision: Option<&str>| ModelFiles {
        revision: revision.map(String::from),
        ..tiny_files(&root.path().join(name), window)
    };
    write_head(
        root.path(),
        Task::Exception,
        &*load(&files("own", 64, Some("abc"))),
    );
    for (files, is_accepted) in [
        (files("same", 64, Some("abc")), true),
        (files("copy", 64, None), true),
        (files("newer", 64, Some("def")), false),
        (files("other", 65, None), false),
    ] {
        let judge = judge(load(&files), root.path());
        let rated = judge.rate(Task::Exception, &[PAIR]);
        let is_refused = matches!(rated, Err(JudgeError::WrongEncoder { .. }));
        assert_eq!(
            (rated.is_ok(), is_refused),
            (is_accepted, !is_accepted),
            "{}",
            files.name
        );
        assert!(judge.nli(&[PAIR]).unwrap()[0].is_ok());
    }
}

#[test]
fn a_folder_of_folders_covers_several_tasks_once_each() {
    let root = tempfile::tempdir().unwrap();
    let encoder = load(&tiny_files(&root.path().join("model"), 64));
    write_head(&root.path().join("a"), Task::Exception, &*encoder);
    write_head(&root.path().join("b"), Task::Viability, &*encoder);
    let found = Discriminators::load(root.path(), &runtime()).unwrap();
    assert_eq!(found.folder(Task::Viability), Some(&*root.path().join("b")));
    assert_eq!(found.folder(Task::Instantiation), None);

    write_head(&root.path().join("c"), Task::Exception, &*encoder);
    let error = Discriminators::load(root.path(), &runtime()).err().unwrap();
    assert!(error.to_string().contains("both rate exception"), "{error}");
}

#[test]
fn unusable_folders_are_refused_with_the_cause() {
    for (file, content, cause) in [
        ("notes.txt", "", "has no discriminator.json"),
        (manifest::CHECKPOINT, "", "--resume"),
        (manifest::FILE, "{\"version\": 1, ", "damaged"),
        (manifest::FILE, "{\"version\": 2}", "version 2"),
        (
            manifest::FILE,
            r#"{"version": 1, "task": "exception", "method": "fine-tune"}"#,
            "config.json",
        ),
    ] {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(file), content).unwrap();
        let error = Discriminators::load(folder.path(), &runtime())
            .err()
            .unwrap();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn filters_keep_the_labels_that_the_paper_names() {
    let kept = |filter: NliFilter, task| {
        [[0.5, 0.3, 0.2], [0.3, 0.4, 0.3], [0.1, 0.1, 0.8]].map(|[e, n, c]| {
            let nli = Nli {
                entailment: e,
                neutral: n,
                contradiction: c,
            };
            filter.keeps(task, &nli)
        })
    };
    assert_eq!(kept(NliFilter::Sim, Task::Exception), [false, false, true]);
    assert_eq!(
        kept(NliFilter::Sim, Task::Instantiation),
        [true, false, false]
    );
    assert_eq!(kept(NliFilter::Neu, Task::Exception), [false, true, false]);
    assert_eq!(
        kept(NliFilter::NeuSim, Task::Exception),
        [false, true, true]
    );
    assert_eq!(
        kept(NliFilter::NeuSim, Task::Instantiation),
        [true, true, false]
    );
}
