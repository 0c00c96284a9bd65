//! The OpenAPI description. Options come from the commands' flags; `openapi.json` has the rest.

use std::any::TypeId;
use std::num::{NonZeroU64, NonZeroUsize};

use clap::{Arg, CommandFactory};
use serde_json::{Map, Value, json};

use crate::Cli;
use crate::calls::{METHODS, options};

pub fn description() -> Value {
    let mut description: Value =
        serde_json::from_str(include_str!("openapi.json")).expect("a test reads it");
    description["info"]["version"] = env!("CARGO_PKG_VERSION").into();
    // The routes of one command stand for those of all.
    let patterns = description["paths"]
        .as_object_mut()
        .expect("a test reads it");
    let patterns = ["/api/v1/COMMAND", "/api/v1/COMMAND/file"]
        .map(|path| json!([path, patterns.shift_remove(path)]));
    let cli = Cli::command();
    for method in &METHODS {
        let about = cli
            .find_subcommand(method.name)
            .and_then(|command| command.get_about());
        for pattern in &patterns {
            let text = pattern.to_string().replace("COMMAND", method.name);
            let (path, mut route): (String, Value) =
                serde_json::from_str(&text).expect("it was just written");
            route["post"]["summary"] = about.map(ToString::to_string).into();
            description["paths"][path] = route;
        }
        let flags = method.flags();
        let open = || {
            (flags.get_arguments())
                .filter(|flag| !options::reaches_outside(flag) && !flag.is_hide_set())
        };
        let properties = open().filter_map(|flag| Some((options::name(flag)?, schema(flag))));
        let required = open()
            .filter(|flag| flag.is_required_set())
            .filter_map(options::name);
        description["components"]["schemas"][format!("{}_options", method.name)] = json!({
            "type": "object",
            "properties": Map::from_iter(properties),
            "required": Vec::from_iter(required),
        });
    }
    description
}

fn schema(flag: &Arg) -> Value {
    let kind = flag.get_value_parser().type_id();
    let integers = [
        TypeId::of::<usize>(),
        TypeId::of::<u64>(),
        TypeId::of::<NonZeroUsize>(),
        TypeId::of::<NonZeroU64>(),
    ];
    let value_name = flag.get_value_names().unwrap_or_default().join("");
    let mut choices = Vec::from_iter(
        flag.get_possible_values()
            .iter()
            .map(|each| each.get_name().to_owned()),
    );
    if choices.is_empty() && value_name.contains('|') {
        choices.extend(value_name.split('|').map(String::from));
    }
    let mut schema = match () {
        () if !flag.get_action().takes_values() => json!({"type": "boolean"}),
        () if integers.iter().any(|integer| kind == *integer) => {
            json!({"type": "integer", "minimum": 0})
        }
        () if kind == TypeId::of::<f64>() => json!({"type": "number"}),
        () if options::takes_lists(flag) => {
            json!({"type": ["string", "array"], "items": {"type": "string"}})
        }
        () if !choices.is_empty() => json!({"type": "string", "enum": choices}),
        () => json!({"type": "string"}),
    };
    if options::takes_list(flag) {
        schema = json!({"type": "array", "items": schema});
    }
    if let Some(default) = flag
        .get_default_values()
        .first()
        .and_then(|value| value.to_str())
    {
        schema["default"] = match schema["type"].as_str() {
            Some("array") => default.split(',').collect(),
            Some("string") => default.into(),
            _ => default.parse().unwrap_or_default(),
        };
    }
    let help = flag.get_help().map(ToString::to_string).unwrap_or_default();
    schema["description"] = help.into();
    schema
}
