//! Puts a row's lists, maps and structs together from its leaf columns, as in Google's Dremel.

use std::ops::Range;

use parquet::basic::{ConvertedType, Repetition};
use parquet::schema::types::Type;
use serde_json::{Map, Value};

use super::column::Column;

/// A field of the schema.
pub(super) struct Node {
    shape: Shape,
    /// The columns below it.
    pub leaves: Range<usize>,
    /// The definition level from which it is not null.
    defined: i16,
}

enum Shape {
    Leaf,
    Struct(Vec<(String, Node)>),
    List {
        item: Box<Node>,
        /// The definition level from which it has items.
        filled: i16,
        /// The repetition level of its items after the first.
        repeated: i16,
        is_map: bool,
    },
}

/// The columns of a schema's root.
pub(super) fn fields(root: &Type) -> Vec<(String, Node)> {
    children(root, 0, 0, &mut 0)
}

fn children(group: &Type, defined: i16, repeated: i16, leaves: &mut usize) -> Vec<(String, Node)> {
    let child = |field: &Type| {
        let info = field.get_basic_info();
        let node = match info.has_repetition().then(|| info.repetition()) {
            Some(Repetition::OPTIONAL) => content(field, defined + 1, repeated, leaves),
            Some(Repetition::REPEATED) => {
                let (filled, repeated) = (defined + 1, repeated + 1);
                let item = Box::new(content(field, filled, repeated, leaves));
                Node {
                    leaves: item.leaves.clone(),
                    shape: Shape::List {
                        item,
                        filled,
                        repeated,
                        is_map: false,
                    },
                    defined,
                }
            }
            _ => content(field, defined, repeated, leaves),
        };
        (field.name().to_owned(), node)
    };
    group
        .get_fields()
        .iter()
        .map(AsRef::as_ref)
        .map(child)
        .collect()
}

/// One occurrence of a field.
fn content(field: &Type, defined: i16, repeated: i16, leaves: &mut usize) -> Node {
    let start = *leaves;
    let shape = if field.is_primitive() {
        *leaves += 1;
        Shape::Leaf
    } else {
        unwrap(field, children(field, defined, repeated, leaves))
    };
    Node {
        shape,
        leaves: start..*leaves,
        defined,
    }
}

/// Drops the groups that the format wraps around the items of a list or a map.
fn unwrap(group: &Type, mut fields: Vec<(String, Node)>) -> Shape {
    let kind = group.get_basic_info().converted_type();
    let holds_pairs = matches!(kind, ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE);
    let is_repeated = |field: &Type| {
        let info = field.get_basic_info();
        info.has_repetition() && info.repetition() == Repetition::REPEATED
    };
    let ([inner], true) = (
        group.get_fields(),
        holds_pairs || kind == ConvertedType::LIST,
    ) else {
        return Shape::Struct(fields);
    };
    let Some((name, mut list)) = fields.pop_if(|_| is_repeated(inner)) else {
        return Shape::Struct(fields);
    };
    if let Shape::List { item, is_map, .. } = &mut list.shape {
        *is_map = holds_pairs;
        // Older writers leave the wrapper out, and show that by these names.
        let is_wrapper = name != "array" && !name.ends_with("_tuple");
        if let Shape::Struct(inside) = &mut item.shape
            && is_wrapper
            && inside.len() == 1
            && !is_repeated(&inner.get_fields()[0])
        {
            (**item, *is_map) = (inside.remove(0).1, false);
        }
    }
    list.shape
}

impl Node {
    /// The paths of the fields inside a struct called `name`.
    pub fn paths(&self, name: &str) -> Vec<String> {
        let Shape::Struct(fields) = &self.shape else {
            return Vec::new();
        };
        let paths = fields.iter().flat_map(|(field, node)| {
            let path = format!("{name}.{field}");
            [vec![path.clone()], node.paths(&path)].concat()
        });
        paths.collect()
    }

    /// Takes this field's value from the current row of `columns`. `None` if they disagree.
    pub fn assemble(&self, columns: &mut [Column]) -> Option<Value> {
        let Some(first) = self.leaves.clone().next() else {
            return Some(Value::Null);
        };
        let (definition, _) = columns.get(first)?.levels()?;
        match &self.shape {
            _ if definition < self.defined => self.pass(columns).map(|()| Value::Null),
            Shape::Leaf => columns[first].take(),
            Shape::Struct(fields) => {
                let field =
                    |(name, node): &(String, Node)| Some((name.clone(), node.assemble(columns)?));
                fields
                    .iter()
                    .map(field)
                    .collect::<Option<Map<_, _>>>()
                    .map(Value::Object)
            }
            Shape::List {
                item,
                filled,
                repeated,
                is_map,
            } => {
                let mut items = Vec::new();
                if definition < *filled {
                    self.pass(columns)?;
                } else {
                    items.push(item.assemble(columns)?);
                    while columns[first]
                        .levels()
                        .is_some_and(|(_, level)| level == *repeated)
                    {
                        items.push(item.assemble(columns)?);
                    }
                }
                let object = is_map.then(|| object(&items)).flatten();
                Some(object.map_or(Value::Array(items), Value::Object))
            }
        }
    }

    /// Something null or empty has one entry in each column below it.
    fn pass(&self, columns: &mut [Column]) -> Option<()> {
        let mut leaves = columns.get_mut(self.leaves.clone())?.iter_mut();
        leaves.try_for_each(|leaf| leaf.take()?.as_null())
    }
}

/// A map's pairs as an object, unless a key is repeated.
fn object(pairs: &[Value]) -> Option<Map<String, Value>> {
    let pair = |pair: &Value| {
        let mut parts = pair.as_object().filter(|pair| pair.len() == 2)?.values();
        let (key, value) = (parts.next()?, parts.next()?);
        Some((
            key.as_str().map_or_else(|| key.to_string(), String::from),
            value.clone(),
        ))
    };
    let object: Map<_, _> = pairs.iter().map(pair).collect::<Option<_>>()?;
    (object.len() == pairs.len()).then_some(object)
}
