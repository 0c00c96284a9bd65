//! Options as JSON, dealt out to the types that declare them.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::schema::{Field, Kind, option_fields};
use crate::OptionError;

/// How alike two names must be for one to be offered in place of the other.
const LIKE: f64 = 0.8;

/// The options of one call, by their names. Each is taken by the type that declares it.
#[derive(Clone, Debug, Default)]
pub struct Options {
    given: Map<String, Value>,
    /// The names of all that could have been taken.
    known: Vec<String>,
}

impl Options {
    /// A null is no option, and a hyphen in a name is an underscore.
    pub fn new(given: Map<String, Value>) -> Self {
        let set = given.into_iter().filter(|(_, value)| !value.is_null());
        let mut given: Map<_, _> = set.map(|(name, it)| (name.replace('-', "_"), it)).collect();
        given.sort_keys();
        Self {
            given,
            known: Vec::new(),
        }
    }

    /// Those that are not yet taken.
    pub fn remaining(&self) -> &Map<String, Value> {
        &self.given
    }

    /// Takes one as it is.
    pub fn remove(&mut self, name: &str) -> Option<Value> {
        self.given.shift_remove(name)
    }

    /// Takes those that `T` declares.
    pub fn take<T: DeserializeOwned + JsonSchema>(&mut self) -> Result<T, OptionError> {
        let fields = option_fields::<T>();
        let mut own = Map::new();
        for field in &fields {
            match self.remove(&field.name) {
                Some(value) => own.insert(field.name.clone(), conform(value, field)?),
                None if field.is_required => {
                    return Err(OptionError::new(&field.name, "is needed"));
                }
                None => None,
            };
            self.known.push(field.name.clone());
        }
        T::deserialize(&own).map_err(|cause| blame::<T>(&own, &fields, cause))
    }

    /// Refuses any that no type has taken.
    pub fn finish(self, command: &str) -> Result<(), OptionError> {
        let Some(unknown) = self.given.keys().next() else {
            return Ok(());
        };
        let likeness = |name: &&String| strsim::jaro_winkler(name, unknown);
        let nearest = (self.known.iter()).max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let hint = nearest.filter(|name| likeness(name) > LIKE);
        let hint = hint.map(|name| format!("; did you mean {name}?"));
        Err(OptionError::new(
            unknown,
            format!("is no option of {command}{}", hint.unwrap_or_default()),
        ))
    }
}

/// serde does not say which field it failed on, so each is tried with only the required ones.
fn blame<T: DeserializeOwned>(
    own: &Map<String, Value>,
    fields: &[Field],
    cause: serde_json::Error,
) -> OptionError {
    let is_required = |name: &str| fields.iter().any(|it| it.is_required && it.name == name);
    let fails_alone = |suspect: &&String| {
        let mut few = own.clone();
        few.retain(|name, _| name == *suspect || is_required(name));
        T::deserialize(&few).is_err()
    };
    match own.keys().find(fails_alone) {
        Some(name) => OptionError::new(name, format!("cannot be {}: {cause}", own[name])),
        None => OptionError::general(cause),
    }
}

/// `value` in the shape that `field` takes. As on a command line, a lone value stands for a list,
/// and a number and its text for each other.
fn conform(value: Value, field: &Field) -> Result<Value, OptionError> {
    conformed(&value, &field.kind)
        .ok_or_else(|| OptionError::new(&field.name, format!("takes {}, not {value}", field.kind)))
}

fn conformed(value: &Value, kind: &Kind) -> Option<Value> {
    match (kind, value) {
        (Kind::List(item), Value::Array(items)) => {
            items.iter().map(|each| conformed(each, item)).collect()
        }
        (Kind::List(item), Value::String(text))
            if !matches!(**item, Kind::List(_) | Kind::Path) =>
        {
            let parts = text.split(',');
            parts.map(|part| conformed(&part.into(), item)).collect()
        }
        (Kind::List(item), lone) => Some(Value::Array(vec![conformed(lone, item)?])),
        (Kind::Choice(choices), Value::String(text)) => {
            let choice = choices.iter().find(|it| it.eq_ignore_ascii_case(text))?;
            Some(choice.as_str().into())
        }
        (Kind::Text | Kind::Path, Value::Number(number)) => Some(number.to_string().into()),
        (Kind::Integer | Kind::Number, Value::String(text)) => {
            Some(Value::Number(text.parse().ok()?))
        }
        (Kind::Text | Kind::Path, Value::String(_))
        | (Kind::Integer | Kind::Number, Value::Number(_))
        | (Kind::Boolean, Value::Bool(_)) => Some(value.clone()),
        _ => None,
    }
}

/// `message`, with the flags that its advice names written as the `options` that they stand for.
pub fn spell_as_options(message: &str, options: &[Field]) -> String {
    let mut parts = message.split("--");
    let mut spelt = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let is_in_name = |c: char| c.is_ascii_lowercase() || c == '-';
        let (flag, rest) = part.split_at(part.find(|c| !is_in_name(c)).unwrap_or(part.len()));
        let name = flag.replace('-', "_");
        if options.iter().any(|it| it.name == name) && !spelt.ends_with(char::is_alphanumeric) {
            spelt.extend([&name, rest]);
        } else {
            spelt.extend(["--", part]);
        }
    }
    spelt
}
