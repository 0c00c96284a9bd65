//! Turns options in JSON into a command's flags: `{"top_p": 0.5}` is `--top-p=0.5`.

use std::any::TypeId;
use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Arg, ArgAction, ArgMatches, Command};
use serde_json::{Map, Value};

use crate::{Usage, common_flags};

/// The option that stands for `flag`.
pub fn name(flag: &Arg) -> Option<String> {
    Some(flag.get_long()?.replace('-', "_"))
}

pub fn find<'a>(flags: &'a Command, option: &str) -> Option<&'a Arg> {
    let long = option.replace('_', "-");
    flags
        .get_arguments()
        .find(|flag| flag.get_long() == Some(&long))
}

/// Whether `flag` names a file, a model or a server, or says what hardware to use.
pub fn reaches_outside(flag: &Arg) -> bool {
    let is_about_models = matches!(flag.get_help_heading(), Some("Models" | "Server"));
    flag.get_value_parser().type_id() == TypeId::of::<PathBuf>()
        || flag.get_long() == Some("threads")
        || (is_about_models && flag.get_long() != Some("precision"))
}

pub fn takes_list(flag: &Arg) -> bool {
    matches!(flag.get_action(), ArgAction::Append)
}

/// Whether each item is a list itself, as `--require fly,flies --require south` is.
pub fn takes_lists(flag: &Arg) -> bool {
    flag.get_value_parser().type_id() == TypeId::of::<Vec<String>>()
}

/// The flags for `options`, sorted, so that equal options give equal flags. Null is no option.
pub fn arguments(
    flags: &Command,
    options: &Map<String, Value>,
    warnings: &mut Vec<String>,
) -> Result<Vec<OsString>> {
    let mut options = Vec::from_iter(options.iter().filter(|(_, value)| !value.is_null()));
    options.sort_by_key(|(option, _)| *option);
    let mut arguments = Vec::new();
    for (option, value) in options {
        match find(flags, option) {
            Some(flag) => {
                let misfit = |wanted| Usage(format!("{option} takes {wanted}, not {value}"));
                arguments.extend(
                    spelt_out(flag, value)
                        .map_err(misfit)?
                        .into_iter()
                        .map(OsString::from),
                );
            }
            None if common_flags::has(option) => {
                warnings.push(format!("{option} changes nothing in {}", flags.get_name()));
            }
            None => bail!(unknown(flags, option)),
        }
    }
    Ok(arguments)
}

/// Fails with what the flag takes.
fn spelt_out(flag: &Arg, value: &Value) -> Result<Vec<String>, &'static str> {
    let long = flag.get_long().unwrap_or_default();
    let scalar = |value: &Value| match value {
        Value::String(text) => Ok(text.clone()),
        Value::Number(number) => Ok(number.to_string()),
        _ if takes_list(flag) => Err("a list of strings or numbers"),
        _ => Err("a string or a number"),
    };
    let is_split = flag.get_value_delimiter().is_some() || takes_lists(flag);
    let item = |value: &Value| match scalar(value)? {
        text if is_split && text.contains(',') => Err("items with no comma in them"),
        text => Ok(text),
    };
    let values = match value {
        Value::Bool(is_set) if !flag.get_action().takes_values() => {
            return Ok(Vec::from_iter(is_set.then(|| format!("--{long}"))));
        }
        _ if !flag.get_action().takes_values() => return Err("true or false"),
        // Leaving the flag out would bring its default back.
        Value::Array(items) if items.is_empty() && !flag.get_default_values().is_empty() => {
            return Err("at least one item");
        }
        Value::Array(items) if takes_list(flag) => {
            Result::from_iter(items.iter().map(|each| match each {
                Value::Array(inner) if takes_lists(flag) => {
                    Ok(Result::<Vec<_>, _>::from_iter(inner.iter().map(item))?.join(","))
                }
                _ => item(each),
            }))?
        }
        _ => vec![scalar(value)?],
    };
    Ok(Vec::from_iter(
        values.iter().map(|value| format!("--{long}={value}")),
    ))
}

fn unknown(flags: &Command, option: &str) -> Usage {
    let likeness = |name: &String| strsim::jaro_winkler(name, option);
    let names = flags.get_arguments().filter_map(name);
    let nearest = names.max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let hint = nearest.filter(|name| likeness(name) > 0.8);
    let hint = hint.map(|name| format!("; did you mean {name}?"));
    Usage(format!(
        "{} has no option {option:?}{}",
        flags.get_name(),
        hint.unwrap_or_default()
    ))
}

pub fn parse(flags: Command, arguments: &[OsString]) -> Result<ArgMatches> {
    let matches = flags.no_binary_name(true).try_get_matches_from(arguments);
    matches.map_err(|error| {
        // The paragraphs after the first are advice for a terminal.
        let text = error.to_string();
        let cause = text.split("\n\n").next().unwrap_or_default();
        let words = Vec::from_iter(cause.trim_start_matches("error:").split_whitespace());
        Usage(words.join(" ")).into()
    })
}

/// `message`, with the `flags` in it written as options.
pub fn respell<'a>(message: &str, flags: impl Iterator<Item = &'a Arg>) -> String {
    let longs = Vec::from_iter(flags.filter_map(Arg::get_long));
    let mut parts = message.split("--");
    let mut spelt = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let is_in_name = |c: char| c.is_ascii_lowercase() || c == '-';
        let (long, rest) = part.split_at(part.find(|c| !is_in_name(c)).unwrap_or(part.len()));
        match longs.contains(&long) && !spelt.ends_with(char::is_alphanumeric) {
            true => spelt.extend([&long.replace('-', "_"), rest]),
            false => spelt.extend(["--", part]),
        }
    }
    spelt
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::calls::{METHODS, Method};

    fn flags_of(method: &str, options: Value) -> Result<String, String> {
        let flags = Method::named(method).unwrap().flags();
        let arguments = arguments(&flags, options.as_object().unwrap(), &mut Vec::new());
        let arguments = arguments.map_err(|error| error.to_string())?;
        Ok(arguments.join(" ".as_ref()).into_string().unwrap())
    }

    #[test]
    fn options_become_flags() {
        let options =
            json!({"top_p": 0.5, "require": [["a", "b"], "c"], "mid_word": true, "beam": null});
        assert_eq!(
            flags_of("complete", options).unwrap(),
            "--mid-word --require=a,b --require=c --top-p=0.5"
        );
        assert_eq!(
            flags_of("quantify", json!({"context": "--model=x", "tokens": false})).unwrap(),
            "--context=--model=x"
        );
    }

    #[test]
    fn an_option_of_the_wrong_shape_is_refused() {
        for (options, cause) in [
            (json!({"tokens": 1}), "tokens takes true or false, not 1"),
            (json!({"context": ["a"]}), "a string or a number"),
            (json!({"quantifiers": ["1,000"]}), "no comma"),
            (json!({"quantifiers": []}), "at least one"),
            (json!({"quantifers": "all"}), "did you mean quantifiers?"),
        ] {
            let refusal = flags_of("quantify", options).unwrap_err();
            assert!(refusal.contains(cause), "{refusal}");
        }
    }

    #[test]
    fn every_flag_that_names_something_reaches_outside() {
        for method in &METHODS {
            for flag in method.flags().get_arguments() {
                let value = flag.get_value_names().unwrap_or_default().join("");
                let long = flag.get_long().unwrap();
                let names = ["FILE", "DIR", "MODEL", "URL"]
                    .iter()
                    .any(|kind| value.contains(kind));
                let is_hardware = ["small", "threads", "device"].contains(&long);
                let expected =
                    names || is_hardware || long.contains("endpoint") || long.contains("model");
                assert_eq!(reaches_outside(flag), expected, "{} --{long}", method.name);
            }
        }
    }

    #[test]
    fn only_known_flags_are_respelt() {
        let flags = Method::named("parse").unwrap().flags();
        assert_eq!(
            respell(
                "give --text-column, not --path or a--sheet",
                flags.get_arguments()
            ),
            "give text_column, not --path or a--sheet"
        );
    }
}
