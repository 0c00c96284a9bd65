//! Whatever is in the cache, and whatever happened to it, a model answers as it does without one.

use std::fs;
use std::path::{Path, PathBuf};

use generica_engine::hub::{Hub, ModelFiles};
use generica_engine::testing::{Architecture, TinyModel, take_expenses};
use generica_engine::{
    CausalModel, DiskCache, LanguageModel, Precision, Prediction, Query, Runtime, Token,
};

const ROOMY: u64 = 1 << 30;
const PROMPTS: [&[Token]; 2] = [&[0, 5, 6, 7, 8], &[0, 5, 9]];

fn published(folder: &Path, name: &str, architecture: Architecture) -> ModelFiles {
    let folder = folder.join(name);
    fs::create_dir_all(&folder).unwrap();
    TinyModel::new(architecture).write(&folder).unwrap();
    let files = Hub::from_env().locate(folder.to_str().unwrap(), &mut drop);
    ModelFiles {
        name: name.into(),
        revision: Some("first".into()),
        ..files.unwrap()
    }
}

/// What a new process would find behind the prompts, in each precision.
fn answers(files: &ModelFiles, cache: Option<&DiskCache>) -> Vec<(Vec<Prediction>, Vec<Vec<f32>>)> {
    let model = CausalModel::load_with(files, &Runtime::new(None).unwrap(), cache).unwrap();
    let asked = PROMPTS.map(|prompt| [prompt, &[3, 4]].concat());
    let queries = asked.each_ref().map(|prefix| Query {
        prefix,
        chosen: &[1],
        top: 3,
    });
    let at = |precision| {
        let mut session = model.session(precision);
        PROMPTS
            .iter()
            .for_each(|prompt| session.prepare(prompt).unwrap());
        let predictions = session.predict(&queries).unwrap();
        session.prepare_states(PROMPTS[0], &[1]).unwrap();
        (
            predictions,
            session.hidden_states(&[&asked[0]], &[1]).unwrap(),
        )
    };
    [Precision::Exact, Precision::Fast, Precision::Int8]
        .map(at)
        .into()
}

fn entries(cache: &DiskCache) -> Vec<PathBuf> {
    let within = |folder: &Path| fs::read_dir(folder).unwrap().map(|it| it.unwrap().path());
    let mut paths: Vec<_> = within(cache.folder())
        .flat_map(|model| within(&model))
        .collect();
    paths.sort();
    paths
}

fn contents(cache: &DiskCache) -> Vec<Vec<u8>> {
    entries(cache)
        .iter()
        .map(|path| fs::read(path).unwrap())
        .collect()
}

#[test]
fn a_later_process_computes_only_what_follows_the_prompts() {
    let folder = tempfile::tempdir().unwrap();
    let files = published(folder.path(), "owner/counted", Architecture::Llama);
    let cache = DiskCache::new(folder.path().join("cache"), ROOMY);
    let expected = answers(&files, None);
    assert_eq!(answers(&files, Some(&cache)), expected);
    take_expenses();
    assert_eq!(answers(&files, Some(&cache)), expected);
    let own = take_expenses()
        .into_iter()
        .filter(|it| it.model == files.name);
    assert_eq!(own.count(), 2 * expected.len());
}

#[test]
fn damage_is_mended_and_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let files = published(folder.path(), "owner/damaged", Architecture::Gpt2);
    let cache = DiskCache::new(folder.path().join("cache"), ROOMY);
    let expected = answers(&files, Some(&cache));
    let whole = contents(&cache);
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..8 {
        for (path, bytes) in entries(&cache).iter().zip(&whole) {
            let mut bytes = bytes.clone();
            let at = random.usize(..bytes.len());
            fs::remove_file(path).unwrap();
            match random.u8(..8) {
                0 => continue,
                1 => bytes.clear(),
                2 => bytes.truncate(at),
                3 => bytes[at] ^= 1,
                4 => bytes.clone_from(&whole[at % whole.len()]),
                _ => {}
            }
            fs::write(path, bytes).unwrap();
        }
        assert_eq!(answers(&files, Some(&cache)), expected);
        assert!(contents(&cache) == whole);
    }
}

#[test]
fn racing_processes_a_cleaner_and_an_unwritable_folder_change_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let files = published(folder.path(), "owner/raced", Architecture::Llama);
    let open = || DiskCache::new(folder.path().join("cache"), ROOMY);
    let expected = answers(&files, None);
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                for _ in 0..3 {
                    assert_eq!(answers(&files, Some(&open())), expected);
                    open().clear(None).unwrap();
                }
            });
        }
    });
    let under_a_file = DiskCache::new(files.config.join("cache"), ROOMY);
    assert_eq!(answers(&files, Some(&under_a_file)), expected);
}

#[test]
fn it_stays_within_its_size_and_keeps_models_and_revisions_apart() {
    let folder = tempfile::tempdir().unwrap();
    let open = |bytes| DiskCache::new(folder.path().join("cache"), bytes);
    let first = published(folder.path(), "owner/first", Architecture::Llama);
    answers(&first, Some(&open(ROOMY)));
    let one_model = open(ROOMY).bytes();

    let other = published(folder.path(), "owner/other", Architecture::Gpt2);
    let revised = ModelFiles {
        name: first.name.clone(),
        revision: Some("second".into()),
        ..other.clone()
    };
    for files in [&revised, &other] {
        assert_eq!(answers(files, Some(&open(ROOMY))), answers(files, None));
    }
    let cache = open(ROOMY);
    let freed = cache.clear(Some("Owner/Other")).unwrap();
    assert_eq!(cache.bytes(), one_model + freed);

    let left_by_a_kill = entries(&cache)[0].with_file_name(".tmpAbc.generica");
    let somebody_elses = left_by_a_kill.with_file_name("results.csv");
    fs::write(&somebody_elses, "kept").unwrap();
    fs::write(&left_by_a_kill, vec![0; one_model as usize]).unwrap();
    let tight = open(freed / 2);
    assert_eq!(answers(&other, Some(&tight)), answers(&other, None));
    assert!((1..=freed / 2).contains(&tight.bytes()));

    tight.clear(None).unwrap();
    assert!(somebody_elses.exists());
    answers(
        &ModelFiles {
            revision: None,
            ..first
        },
        Some(&open(ROOMY)),
    );
    assert_eq!(tight.bytes(), 0, "nothing says which weights a folder has");
}
