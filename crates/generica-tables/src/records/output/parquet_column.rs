//! One column of a Parquet file: the narrowest type that loses nothing, and a row group's values.

use parquet::basic::{LogicalType, Repetition, Type as Physical};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DoubleType, Int64Type};
use parquet::errors::Result;
use parquet::file::writer::SerializedColumnWriter;
use parquet::schema::types::{Type, TypePtr};
use serde_json::Value;

/// What a column's values have been.
#[derive(Clone, Copy, Default)]
pub(super) struct Survey {
    has_lists: bool,
    has_single_values: bool,
    has_nested_values: bool,
    has_text: bool,
    has_booleans: bool,
    has_floats: bool,
    /// The least and the greatest.
    integers: Option<(i128, i128)>,
}

impl Survey {
    pub fn add(&mut self, value: &Value) {
        match value {
            Value::Null => {}
            Value::Array(items) => {
                self.has_lists = true;
                items.iter().for_each(|item| self.add_item(item));
            }
            single => {
                self.has_single_values = true;
                self.add_item(single);
            }
        }
    }

    fn add_item(&mut self, item: &Value) {
        match item {
            Value::Null => {}
            Value::Bool(_) => self.has_booleans = true,
            Value::String(_) => self.has_text = true,
            Value::Array(_) | Value::Object(_) => self.has_nested_values = true,
            Value::Number(number) => match number.as_i128() {
                Some(integer) => {
                    let (least, greatest) = self.integers.unwrap_or((integer, integer));
                    self.integers = Some((least.min(integer), greatest.max(integer)));
                }
                None => self.has_floats = true,
            },
        }
    }

    /// Whether the values are lists, and an empty store for them or their items.
    fn conclude(self) -> (bool, Values) {
        let text = Values::Text(Vec::new());
        if self.has_nested_values || (self.has_lists && self.has_single_values) {
            return (false, text);
        }
        let fit = |low: i128, high: i128| {
            (self.integers).is_none_or(|(least, greatest)| low <= least && greatest <= high)
        };
        let exact = 1 << f64::MANTISSA_DIGITS;
        let has_numbers = self.has_floats || self.integers.is_some();
        let values = match (self.has_text, self.has_booleans, has_numbers) {
            (false, true, false) => Values::Boolean(Vec::new()),
            (false, false, true) => match self.has_floats {
                true if fit(-exact, exact) => Values::Float(Vec::new()),
                false if fit(i64::MIN.into(), i64::MAX.into()) => Values::Signed(Vec::new()),
                false if fit(0, u64::MAX.into()) => Values::Unsigned(Vec::new()),
                _ => text,
            },
            _ => text,
        };
        (self.has_lists, values)
    }
}

enum Values {
    Boolean(Vec<bool>),
    Signed(Vec<i64>),
    /// Parquet stores their bits in a signed type.
    Unsigned(Vec<i64>),
    Float(Vec<f64>),
    Text(Vec<ByteArray>),
}

pub(super) struct Column {
    name: String,
    is_list: bool,
    values: Values,
    /// For each entry, how many of the levels list, item and value are there.
    definitions: Vec<i16>,
    /// For each entry of a list, 1 unless it starts its row.
    repetitions: Vec<i16>,
}

impl Column {
    pub fn new(name: String, survey: Survey) -> Self {
        let (is_list, values) = survey.conclude();
        Self {
            name,
            is_list,
            values,
            definitions: Vec::new(),
            repetitions: Vec::new(),
        }
    }

    /// Its part of the schema.
    pub fn field(&self) -> Result<TypePtr> {
        let (physical, logical) = match self.values {
            Values::Boolean(_) => (Physical::BOOLEAN, None),
            Values::Signed(_) => (Physical::INT64, None),
            Values::Unsigned(_) => (Physical::INT64, Some(LogicalType::integer(64, false))),
            Values::Float(_) => (Physical::DOUBLE, None),
            Values::Text(_) => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
        };
        let name = if self.is_list { "element" } else { &self.name };
        let value = Type::primitive_type_builder(name, physical)
            .with_repetition(Repetition::OPTIONAL)
            .with_logical_type(logical)
            .build()?;
        if !self.is_list {
            return Ok(value.into());
        }
        let items = Type::group_type_builder("list")
            .with_repetition(Repetition::REPEATED)
            .with_fields(vec![value.into()]);
        let list = Type::group_type_builder(&self.name)
            .with_repetition(Repetition::OPTIONAL)
            .with_logical_type(Some(LogicalType::List))
            .with_fields(vec![items.build()?.into()]);
        Ok(list.build()?.into())
    }

    /// Adds one of the values that the survey saw.
    pub fn push(&mut self, value: Value) {
        if !self.is_list {
            return self.push_item(value, 0);
        }
        self.repetitions.push(0);
        match value {
            Value::Array(items) if items.is_empty() => self.definitions.push(1),
            Value::Array(items) => {
                self.repetitions.extend(items[1..].iter().map(|_| 1));
                items.into_iter().for_each(|item| self.push_item(item, 2));
            }
            _ => self.definitions.push(0),
        }
    }

    fn push_item(&mut self, item: Value, depth: i16) {
        self.definitions.push(depth + i16::from(!item.is_null()));
        match (&mut self.values, item) {
            (_, Value::Null) => {}
            (Values::Boolean(values), item) => values.extend(item.as_bool()),
            (Values::Signed(values), item) => values.extend(item.as_i64()),
            (Values::Unsigned(values), item) => values.extend(item.as_u64().map(u64::cast_signed)),
            (Values::Float(values), item) => values.extend(item.as_f64()),
            (Values::Text(values), Value::String(text)) => values.push(text.into_bytes().into()),
            (Values::Text(values), other) => values.push(other.to_string().into_bytes().into()),
        }
    }

    /// Writes the values so far, and forgets them.
    pub fn drain_into(&mut self, mut chunk: SerializedColumnWriter<'_>) -> Result<()> {
        use std::mem::take;
        let (definitions, repetitions) = (take(&mut self.definitions), take(&mut self.repetitions));
        let definitions = Some(&definitions[..]);
        let repetitions = self.is_list.then_some(&repetitions[..]);
        match &mut self.values {
            Values::Boolean(values) => {
                (chunk.typed::<BoolType>()).write_batch(&take(values), definitions, repetitions)
            }
            Values::Signed(values) | Values::Unsigned(values) => {
                (chunk.typed::<Int64Type>()).write_batch(&take(values), definitions, repetitions)
            }
            Values::Float(values) => {
                (chunk.typed::<DoubleType>()).write_batch(&take(values), definitions, repetitions)
            }
            Values::Text(values) => {
                let chunk = chunk.typed::<ByteArrayType>();
                chunk.write_batch(&take(values), definitions, repetitions)
            }
        }?;
        chunk.close()
    }
}
