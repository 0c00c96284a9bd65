//! Models that cannot be used are refused, with the cause.

use crate::desk::{Desk, Run};

const QUANTIFY: &str = "quantify 'Birds fly' -m";

#[test]
fn a_missing_or_unsuitable_model_is_named() {
    let desk = Desk::new();
    desk.run(&format!("{QUANTIFY} nobody/nothing"))
        .assert_refused(1, "nobody/nothing");
    desk.run(&format!("{QUANTIFY} ./absent"))
        .assert_refused(1, "absent");
    desk.run(&format!("{QUANTIFY} encoder"))
        .assert_refused(1, "its architecture is \"roberta\"");
}

#[test]
fn a_config_that_does_not_describe_the_weights_is_refused() {
    let desk = Desk::new();
    let config = desk.read("lm/config.json");
    for (from, to, cause) in [
        (
            "\"intermediate_size\":53",
            "\"intermediate_size\":54",
            "but the model's settings imply",
        ),
        (
            "\"num_hidden_layers\":3",
            "\"num_hidden_layers\":4",
            "is missing",
        ),
        (
            "\"num_hidden_layers\":3",
            "\"num_hidden_layers\":2",
            "more layers",
        ),
        (
            "\"num_attention_heads\":6",
            "\"num_attention_heads\":0",
            "not a usable size",
        ),
        (
            "\"num_key_value_heads\":2",
            "\"num_key_value_heads\":4",
            "split evenly",
        ),
        (
            "{",
            "{\"rope_scaling\":{\"rope_type\":\"novel\"},",
            "rotary scaling",
        ),
        ("{", "[", "not a JSON object"),
    ] {
        desk.write("lm/config.json", config.replacen(from, to, 1));
        desk.run(&format!("{QUANTIFY} lm")).assert_refused(1, cause);
    }
}

#[test]
fn corrupt_weights_give_an_error_and_never_a_number() {
    let desk = Desk::new();
    let shard = "lm/model-0.safetensors";
    let whole = std::fs::read(desk.path(shard)).unwrap();
    let mut overwritten = whole.clone();
    overwritten[whole.len() - 4000..].fill(0xff);
    for (bytes, cause) in [
        (&whole[..whole.len() - 1], shard),
        (&[][..], shard),
        (&b"<html>"[..], shard),
        (&overwritten, "corrupt"),
    ] {
        desk.write(shard, bytes);
        let run = desk.run(&format!("{QUANTIFY} lm"));
        run.assert_refused(1, cause);
        assert_eq!(run.output, "");
    }
}

#[test]
fn vector_instructions_can_be_chosen() {
    let desk = Desk::new();
    let with = |name| {
        let mut command = desk.command(&format!("{QUANTIFY} lm --precision fast"));
        command.env("GENERICA_SIMD", name);
        Run::of(command)
    };
    assert!(with("portable").output.contains("\"precision\":\"exact\""));
    with("mmx").assert_refused(1, "this CPU offers");
}

#[test]
fn models_and_data_are_listed_before_anything_is_downloaded() {
    let desk = Desk::new();
    assert!(
        desk.run("models")
            .output
            .lines()
            .any(|line| line.contains("SmolLM2-360M ") && line.contains("not downloaded"))
    );
    assert!(
        desk.run("data")
            .output
            .contains("conceptnet (not installed)")
    );
}
