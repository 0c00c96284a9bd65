//! Turns Arrow's values into JSON that loses nothing, and JSON into Arrow arrays.

use arrow_array::cast::AsArray;
use arrow_array::{
    Array, BinaryArray, BooleanArray, Float64Array, Int64Array, StringArray, UInt64Array,
};
use arrow_buffer::{Buffer, OffsetBuffer};
use arrow_data::ArrayData;
use arrow_schema::{ArrowError, DataType};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

/// A value for [`to_array`], not for people: one of a fixed width is its bytes in Base64, and a
/// struct is a list of its fields.
pub fn exact(array: &dyn Array, index: usize) -> Value {
    let all = |items: &dyn Array| (0..items.len()).map(|item| exact(items, item)).collect();
    match array.data_type() {
        _ if array.is_null(index) => Value::Null,
        DataType::Null => Value::Null,
        DataType::Boolean => array.as_boolean().value(index).into(),
        DataType::Binary => {
            let bytes = array.as_binary::<i32>().value(index);
            str::from_utf8(bytes).map_or_else(|_| bytes.into(), Value::from)
        }
        DataType::List(_) => all(&array.as_list::<i32>().value(index)),
        DataType::Map(..) => all(&array.as_map().value(index)),
        DataType::Struct(_) => {
            let fields = array.as_struct().columns().iter();
            fields.map(|field| exact(field, index)).collect()
        }
        fixed => {
            let data = array.to_data();
            let start = (data.offset() + index) * width(fixed);
            let bytes = &data.buffers()[0][start..start + width(fixed)];
            BASE64_STANDARD.encode(bytes).into()
        }
    }
}

/// An array of `values`, which are [exact] or plain JSON. A text column takes any value, as JSON.
pub fn to_array(data_type: &DataType, mut values: Vec<Value>) -> Result<ArrayData, ArrowError> {
    let nulls = values.iter().map(|value| !value.is_null()).collect();
    let array = ArrayData::builder(data_type.clone())
        .len(values.len())
        .nulls(Some(nulls));
    let is_plain = values.iter().any(Value::is_number);
    let cells = values.iter();
    Ok(match data_type {
        DataType::Null => ArrayData::new_null(data_type, values.len()),
        DataType::Boolean => cells.map(Value::as_bool).collect::<BooleanArray>().into(),
        DataType::Int64 if is_plain => cells.map(Value::as_i64).collect::<Int64Array>().into(),
        DataType::UInt64 if is_plain => cells.map(Value::as_u64).collect::<UInt64Array>().into(),
        DataType::Float64 if is_plain => cells.map(Value::as_f64).collect::<Float64Array>().into(),
        DataType::Utf8 => values.into_iter().map(text).collect::<StringArray>().into(),
        DataType::Binary => values
            .into_iter()
            .map(bytes)
            .collect::<BinaryArray>()
            .into(),
        DataType::List(item) | DataType::Map(item, _) => {
            let lengths = cells.map(|list| list.as_array().map_or(0, Vec::len));
            let offsets = OffsetBuffer::<i32>::from_lengths(lengths).into_inner();
            let items = values.iter_mut().filter_map(Value::as_array_mut).flatten();
            let items = to_array(item.data_type(), items.map(Value::take).collect())?;
            let array = array.add_buffer(offsets.into_inner());
            array.add_child_data(items).build()?
        }
        DataType::Struct(fields) => {
            let mut children = Vec::new();
            for (place, field) in fields.iter().enumerate() {
                let cell = |row: &mut Value| row.get_mut(place).map_or(Value::Null, Value::take);
                let cells = values.iter_mut().map(cell).collect();
                children.push(to_array(field.data_type(), cells)?);
            }
            array.child_data(children).build()?
        }
        fixed => {
            let mut bytes = Vec::new();
            for (cell, count) in cells.zip(1..) {
                BASE64_STANDARD
                    .decode_vec(cell.as_str().unwrap_or_default(), &mut bytes)
                    .map_err(|error| ArrowError::ParseError(error.to_string()))?;
                // A null takes up room too.
                bytes.resize(count * width(fixed), 0);
            }
            array.add_buffer(Buffer::from(&bytes[..])).build()?
        }
    })
}

fn width(fixed: &DataType) -> usize {
    match *fixed {
        DataType::FixedSizeBinary(width) => width as usize,
        _ => fixed
            .primitive_width()
            .expect("Parquet has no other type of varying width"),
    }
}

fn text(value: Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text),
        other => Some(other.to_string()),
    }
}

fn bytes(value: Value) -> Option<Vec<u8>> {
    match value {
        Value::String(text) => Some(text.into_bytes()),
        other => serde_json::from_value(other).ok(),
    }
}
