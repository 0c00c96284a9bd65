//! What the JSON schemas of requests and results say: the options of a command, and the columns of a table.

use std::fmt;

use generica_tables::records::Layout;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde_json::{Map, Value};

/// An option of a request, or a field of a result.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Field {
    /// Its name in JSON.
    pub name: String,
    /// What it holds.
    pub kind: Kind,
    /// Whether it is always there.
    pub is_required: bool,
}

/// What a [`Field`] holds.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// True or false.
    Boolean,
    /// A whole number.
    Integer,
    /// Any number.
    Number,
    /// Any text.
    Text,
    /// A file or folder, or a model's name.
    Path,
    /// One of these words.
    Choice(Vec<String>),
    /// Any number of these.
    List(Box<Kind>),
    /// These under any names.
    Map(Box<Kind>),
    /// These fields.
    Object(Vec<Field>),
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Boolean => f.write_str("true or false"),
            Self::Integer => f.write_str("a whole number"),
            Self::Number => f.write_str("a number"),
            Self::Text | Self::Path => f.write_str("a string"),
            Self::Choice(choices) => write!(f, "one of {}", choices.join(", ")),
            Self::List(item) => write!(f, "a list, each item {item}"),
            Self::Map(_) | Self::Object(_) => f.write_str("an object"),
        }
    }
}

/// The JSON schema of what `T` is read from, with nothing left to a reference.
pub fn of_options<T: JsonSchema>() -> Value {
    whole::<T>(SchemaSettings::draft2020_12().for_deserialize())
}

/// The same for what `T` is written as.
pub fn of_results<T: JsonSchema>() -> Value {
    whole::<T>(SchemaSettings::draft2020_12().for_serialize())
}

fn whole<T: JsonSchema>(mut settings: SchemaSettings) -> Value {
    settings.inline_subschemas = true;
    settings.meta_schema = None;
    settings.into_generator().into_root_schema_for::<T>().into()
}

/// The options that `T` declares.
pub fn option_fields<T: JsonSchema>() -> Vec<Field> {
    fields(&of_options::<T>())
}

/// The fields of an object's `schema`, in order.
pub fn fields(schema: &Value) -> Vec<Field> {
    let required = items(&schema["required"]);
    let field = |(name, schema): (&String, &Value)| Field {
        name: name.clone(),
        kind: kind(schema, schema["format"] == "path"),
        is_required: required.iter().any(|each| each == name),
    };
    let properties = schema["properties"].as_object();
    properties
        .into_iter()
        .flat_map(Map::iter)
        .map(field)
        .collect()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn kind(schema: &Value, is_path: bool) -> Kind {
    // That a value may be null changes neither an option nor a column.
    if let Some(present) = items(&schema["anyOf"])
        .iter()
        .find(|it| it["type"] != "null")
    {
        return kind(present, is_path);
    }
    let constants = items(&schema["oneOf"]).iter().map(|each| &each["const"]);
    let choices = constants.chain(items(&schema["enum"]));
    let choices: Vec<String> = choices.filter_map(|it| Some(it.as_str()?.into())).collect();
    if !choices.is_empty() {
        return Kind::Choice(choices);
    }
    let name = items(&schema["type"]).first().unwrap_or(&schema["type"]);
    match name.as_str().unwrap_or_default() {
        "boolean" => Kind::Boolean,
        "integer" => Kind::Integer,
        "number" => Kind::Number,
        "array" => Kind::List(kind(&schema["items"], is_path).into()),
        "object" if schema["additionalProperties"].is_object() => {
            Kind::Map(kind(&schema["additionalProperties"], is_path).into())
        }
        "object" => Kind::Object(fields(schema)),
        _ if is_path => Kind::Path,
        _ => Kind::Text,
    }
}

/// How results with these `fields` lie in a flat table. An object's fields get a column each, and
/// the items of a list of texts with fields, such as exemplars, a row each.
pub fn layout(fields: &[Field]) -> Layout {
    let layout = Layout::without_status(own_columns(fields).map(|(path, _)| path));
    let lists: Vec<_> = fields
        .iter()
        .filter(|it| it.item_fields().is_some())
        .collect();
    let [first, others @ ..] = &lists[..] else {
        return layout;
    };
    let kinds = lists.iter().map(|list| (&*list.name, list.item_name()));
    let text_column = if others.is_empty() {
        first.item_name()
    } else {
        "exemplar"
    };
    layout.explode(kinds, text_column, item_columns(first).map(|it| &it.name))
}

/// What each column of the [`layout`] holds.
pub fn column_kinds(fields: &[Field]) -> Vec<Kind> {
    let mut kinds: Vec<_> = own_columns(fields).map(|(_, kind)| kind.clone()).collect();
    if let Some(list) = fields.iter().find(|it| it.item_fields().is_some()) {
        // An item's kind, rank and text.
        kinds.extend([Kind::Text, Kind::Integer, Kind::Text]);
        kinds.extend(item_columns(list).map(|it| it.kind.clone()));
    }
    kinds
}

fn own_columns(fields: &[Field]) -> impl Iterator<Item = (String, &Kind)> {
    fields.iter().flat_map(|field| match &field.kind {
        Kind::Object(inner) => {
            let path = |inner: &Field| format!("{}.{}", field.name, inner.name);
            inner.iter().map(|it| (path(it), &it.kind)).collect()
        }
        _ if field.item_fields().is_some() => Vec::new(),
        kind => vec![(field.name.clone(), kind)],
    })
}

fn item_columns(list: &Field) -> impl Iterator<Item = &Field> {
    list.item_fields()
        .into_iter()
        .flatten()
        .filter(|it| it.name != "text")
}

impl Field {
    /// Those of its items, if it is a list of objects that are named by their `text`.
    fn item_fields(&self) -> Option<&[Self]> {
        match &self.kind {
            Kind::List(item) => match &**item {
                Kind::Object(fields) if fields.first()?.name == "text" => Some(fields),
                _ => None,
            },
            _ => None,
        }
    }

    fn item_name(&self) -> &str {
        self.name.strip_suffix('s').unwrap_or(&self.name)
    }
}
