use serde_json::{Value, json};

use super::schema::{self, Kind};
use super::*;
use crate::{Error, OptionError, Outcome};

fn call(command: &str, options: Value) -> Result<Call, OptionError> {
    let options = Options::new(options.as_object().unwrap().clone());
    Call::new(Command::named(command)?, options, &Workbench::default()).map_err(|error| match error
    {
        Error::Options(error) => error,
        other => panic!("{other}"),
    })
}

fn take<T: Request>(options: Value) -> T {
    Options::new(options.as_object().unwrap().clone())
        .take()
        .unwrap()
}

#[test]
fn options_may_be_written_as_on_a_command_line() {
    let complete: Complete = take(
        json!({"require": [["a", "b"], "c", "d,e"], "ban": "x,y", "top-p": "0.5", "beam": null}),
    );
    assert_eq!(complete.require, [&["a", "b"][..], &["c"], &["d", "e"]]);
    assert_eq!(complete.ban, ["x", "y"]);
    assert_eq!((complete.options.top_p, complete.options.beam), (0.5, 10));
    let explain: Explain = take(json!({"templates": "T4", "context": 7}));
    assert_eq!(
        explain.exemplars.options.templates,
        [crate::exemplars::Template::T4]
    );
    assert_eq!(explain.scoring.context.as_deref(), Some("7"));
}

#[test]
fn a_bad_option_is_refused_by_its_name() {
    for (command, options, name, cause) in [
        (
            "quantify",
            json!({"tokens": 1}),
            "tokens",
            "takes true or false, not 1",
        ),
        (
            "quantify",
            json!({"context": ["a"]}),
            "context",
            "takes a string",
        ),
        (
            "quantify",
            json!({"quantifiers": []}),
            "quantifiers",
            "at least one",
        ),
        (
            "quantify",
            json!({"quantifers": "all"}),
            "quantifers",
            "did you mean quantifiers?",
        ),
        (
            "quantify",
            json!({"precision": "server"}),
            "precision",
            "one of auto, exact, fast, int8",
        ),
        (
            "explain",
            json!({"seed": 1, "top": 0}),
            "top",
            "cannot be 0",
        ),
        (
            "exemplars",
            json!({"min_confidence": 2}),
            "min_confidence",
            "from 0 to 1",
        ),
        (
            "exemplars",
            json!({"subtypes": ["none"]}),
            "subtypes",
            "wordnet",
        ),
        ("complete", json!({"top_p": 0}), "top_p", "above 0"),
        (
            "complete",
            json!({"require": [[]]}),
            "require",
            "none of them empty",
        ),
        (
            "parse",
            json!({"delimiter": "ab"}),
            "delimiter",
            "one character",
        ),
        ("judge", json!({}), "as", "is needed"),
    ] {
        let refusal = call(command, options).unwrap_err();
        assert_eq!(refusal.option(), Some(name));
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn no_call_can_name_a_file_a_model_or_a_server() {
    for command in COMMANDS {
        let options = schema::fields(&command.options_schema());
        assert!(options.iter().all(|option| option.kind != Kind::Path));
        for resource in schema::option_fields::<Resources>() {
            let mut options = json!({&resource.name: "x"});
            if command.name == "judge" {
                options["as"] = "viability".into();
            }
            let refusal = call(command.name, options).unwrap_err();
            assert_eq!(refusal.option(), Some(&*resource.name));
        }
    }
}

#[test]
fn flat_columns_follow_from_the_result_and_the_request() {
    let columns = |command, options| {
        let call = call(command, options).unwrap();
        let columns = schema::layout(call.fields()).flat_columns();
        assert_eq!(columns.len(), schema::column_kinds(call.fields()).len());
        columns.join(" ")
    };
    assert_eq!(
        columns("complete", json!({})),
        "status reason notes precision kind rank completion score unmet finished"
    );
    assert!(
        columns("judge", json!({"as": "exception"}))
            .ends_with("nli_neutral nli_contradiction precision")
    );
    let explained = columns(
        "explain",
        json!({"quantifiers": ["GEN", "few"], "stability": true}),
    );
    assert!(explained.contains("property surprisal_gen surprisal_few winner"));
    assert!(explained.contains("stability") && !explained.contains("words"));
    assert!(explained.contains("kind rank exemplar template"));
}

#[test]
fn batches_start_small_keep_the_order_and_hold_back_bad_rows() {
    let mut rng = fastrand::Rng::with_seed(3);
    let is_sound: Vec<_> = (0..200).map(|row| row == 0 || rng.u8(..10) > 0).collect();
    let row =
        |&is_sound: &bool| json!({"text": if is_sound { "Owls fly" } else { "" }}).to_string();
    let input = Input::Json(is_sound.iter().map(row).collect());
    let units = Parse::default().open(input, &Default::default()).unwrap();
    let worker = Worker::of_rows(generica_tables::run::Provenance::new("number"), |records| {
        Ok(records
            .iter()
            .map(|it| Outcome::ok(it.row(), Vec::new()))
            .collect())
    });
    let batches: Vec<_> = Answers::new(worker, units, 16)
        .map(|it| it.unwrap().answered)
        .collect();
    assert!(batches[0].len() == 1 && batches.iter().all(|batch| batch.len() <= 16));
    let answers = batches.iter().flatten().map(|it| it.rows[0].answer);
    assert!(
        answers.eq((1..)
            .zip(is_sound)
            .map(|(row, is_sound)| is_sound.then_some(row)))
    );
}

#[cfg(feature = "clap")]
#[test]
fn flags_and_json_have_the_same_options_and_defaults() {
    fn check<R: Request + clap::Args + std::fmt::Debug>(given: Value, flags: &[&str]) {
        let command = R::augment_args(clap::Command::new(R::NAME).no_binary_name(true));
        let long = |flag: &clap::Arg| flag.get_long().unwrap().replace('-', "_");
        let longs: Vec<_> = command.get_arguments().map(long).collect();
        let names: Vec<_> = schema::option_fields::<R>()
            .into_iter()
            .map(|it| it.name)
            .collect();
        assert!(
            longs.len() == names.len() && longs.iter().all(|it| names.contains(it)),
            "{longs:?}"
        );
        let parsed = R::from_arg_matches(&command.get_matches_from(flags)).unwrap();
        assert_eq!(format!("{parsed:?}"), format!("{:?}", take::<R>(given)));
    }
    check::<Explain>(json!({}), &[]);
    check::<Quantify>(json!({}), &[]);
    check::<Assess>(json!({}), &[]);
    check::<Complete>(json!({}), &[]);
    check::<Mine>(json!({}), &[]);
    check::<Rate>(json!({"as": "exception"}), &["--as", "exception"]);
}

#[test]
fn only_known_flags_are_spelt_as_options() {
    let options = schema::fields(&Command::named("parse").unwrap().options_schema());
    assert_eq!(
        spell_as_options("give --text-column, not --path or a--sheet", &options),
        "give text_column, not --path or a--sheet"
    );
}
