//! What is not resumed, and what is never overwritten.

use super::*;

fn two_records() -> Vec<Record> {
    records("\"Birds fly\"\n\"Fish swim\"\n")
}

/// Leaves a run that has done both records and not finished.
fn stopped(name: &str) -> Folder {
    let folder = Folder::new();
    let run = folder.start(name, IfExists::Refuse).unwrap();
    feed(&run, &two_records()).unwrap();
    run.stop().unwrap();
    folder
}

#[test]
fn another_stream_is_refused_and_nothing_is_touched() {
    for name in NAMES {
        let folder = stopped(name);
        let before = folder.read(name);
        let other = records("\"Birds fly\"\n\"Fish walk\"\n\"Ants dig\"\n");
        assert_refused(folder.finish(name, &other), "changed within the 2 rows");
        assert_refused(
            folder.finish(name, &other[..1]),
            "ends after 1 of the 2 rows",
        );
        assert_refused(folder.start(name, IfExists::Refuse), "unfinished run");
        assert_eq!(folder.read(name), before);
    }
}

#[test]
fn each_change_is_named() {
    let folder = Folder::new();
    let input = folder.path("in.txt");
    let weights = folder.path("model.gguf");
    // Large enough to be sampled and not read whole.
    let file = fs::File::create(&weights).unwrap();
    file.set_len(80 << 20).unwrap();
    fs::write(&input, "Birds fly").unwrap();
    let model = weights.display().to_string();
    let start = |provenance: &Provenance, if_exists| {
        Destination::claim(
            &folder.path("a.csv"),
            None,
            if_exists,
            std::slice::from_ref(&input),
        )?
        .start(provenance, Layout::new(["word", "length"]))
    };
    let resume = |provenance: &Provenance| start(provenance, IfExists::Resume);
    let same = Provenance::new("split")
        .model("model", &model, None)
        .setting("top_p", 0.9);
    feed(&resume(&same).unwrap(), &two_records()).unwrap();

    let other = same.clone().setting("top_p", 0.5).setting("no_bos", true);
    let changes = "--top-p was 0.9 and is now 0.5; --no-bos was not given and is now given";
    assert_refused(resume(&other), changes);
    assert_refused(start(&other, IfExists::ResumeOrReplace), changes);
    assert_refused(
        resume(&Provenance::new("join")),
        "command was split and is now join",
    );
    assert_refused(
        resume(&same.clone().model("model", &model, Some("abc"))),
        "model.gguf@abc",
    );

    fs::write(&input, "Birds fly\nAnts dig").unwrap();
    assert_refused(resume(&same), "in.txt has changed");
    fs::write(&input, "Birds fly").unwrap();
    assert!(resume(&same).unwrap().resumed_units() > 0);

    // One small matrix is retrained.
    std::io::Seek::seek(&mut &file, std::io::SeekFrom::Start(33_333_333)).unwrap();
    std::io::Write::write_all(&mut &file, &[1; 64 << 10]).unwrap();
    assert_refused(resume(&same), "the files of --model have changed");
}

#[test]
fn a_file_that_is_not_as_its_record_says_is_refused() {
    let edit = |folder: &Folder, name, old, new| {
        let text = String::from_utf8(folder.read(name)).unwrap();
        fs::write(folder.path(name), text.replacen(old, new, 1)).unwrap();
    };
    for (name, old, new, cause) in [
        ("a.csv", "Birds", "Bards", "edited after the run stopped"),
        (
            "a.csv.run.json",
            "\"version\": 1",
            "\"version\": 2",
            "version 2",
        ),
        ("a.csv.run.json", "{", "", "damaged"),
    ] {
        let folder = stopped("a.csv");
        edit(&folder, name, old, new);
        assert_refused(folder.finish("a.csv", &two_records()), cause);
    }

    let folder = stopped("a.csv");
    folder.finish("a.csv", &two_records()).unwrap();
    edit(&folder, "a.csv", "swim,4", "swim,");
    assert_refused(
        folder.finish("a.csv", &two_records()),
        "edited after its run finished",
    );
    fs::remove_file(folder.path("a.csv.run.json")).unwrap();
    assert_refused(folder.finish("a.csv", &two_records()), "no record");
    assert_eq!(
        folder
            .start("a.csv", IfExists::ResumeOrReplace)
            .unwrap()
            .resumed_units(),
        0
    );

    let folder = stopped("a.parquet");
    fs::remove_file(folder.path("a.parquet.run.rows")).unwrap();
    assert_refused(
        folder.finish("a.parquet", &two_records()),
        "a.parquet.run.rows",
    );
}

#[test]
fn an_output_has_one_run_at_a_time() {
    let folder = Folder::new();
    let first = folder.start("a.csv", IfExists::Refuse).unwrap();
    for if_exists in [IfExists::Refuse, IfExists::Replace, IfExists::Resume] {
        assert_refused(folder.start("a.csv", if_exists), "another run");
    }
    drop(first);
    assert_eq!(folder.names(), [""; 0]);
}

#[test]
fn an_old_output_stands_until_the_first_row_and_an_input_for_ever() {
    for name in NAMES {
        let folder = Folder::new();
        fs::write(folder.path(name), "precious").unwrap();
        assert_refused(folder.start(name, IfExists::Refuse), "--force");
        let inputs = [folder.path(name)];
        let claimed = Destination::claim(&inputs[0], None, IfExists::Replace, &inputs);
        assert_refused(claimed, "also an input");

        let run = folder.start(name, IfExists::Replace).unwrap();
        run.flush().unwrap();
        run.stop().unwrap();
        assert_eq!(
            (folder.names(), folder.read(name)),
            (vec![name.into()], b"precious".into())
        );

        let run = folder.start(name, IfExists::Replace).unwrap();
        feed(&run, &two_records()).unwrap();
        run.finish().unwrap();
        assert_eq!(folder.read(name), unbroken(name, &two_records()).0);
    }
}

#[test]
fn a_folder_counts_by_its_parquet_files_and_takes_no_more_of_them() {
    let folder = Folder::new();
    let inputs = [folder.path("parts")];
    fs::create_dir(&inputs[0]).unwrap();
    fs::write(folder.path("parts/0.parquet"), "one").unwrap();
    let resume = |name| {
        Destination::claim(&folder.path(name), None, IfExists::Resume, &inputs)?
            .start(&Provenance::new("split"), Layout::new(["word", "length"]))
    };
    feed(&resume("a.csv").unwrap(), &two_records()).unwrap();
    fs::write(folder.path("parts/0.parquet"), "two").unwrap();
    assert_refused(resume("a.csv"), "0.parquet has changed");
    assert_refused(resume("parts/a.parquet"), "a part of the folder");
}
