//! Spells Parquet's values in JSON. Dates and times are ISO 8601, and decimals keep their digits.

use arrow_array::cast::AsArray;
use arrow_array::temporal_conversions::{as_date, as_datetime, as_time};
use arrow_array::types::*;
use arrow_array::{Array, MapArray};
use arrow_schema::{DataType, Fields, TimeUnit};
use base64::prelude::{BASE64_STANDARD, Engine};
use parquet::basic::{ConvertedType, LogicalType};
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};
use serde_json::{Map, Value};

/// What a value counts for in the size of its row, besides its bytes.
const VALUE_BYTES: usize = 8;

/// The columns of Parquet that lie below a field. They tell what its bytes mean.
type Leaves<'a> = &'a [ColumnDescPtr];

/// Why a value cannot be used.
pub(super) enum Fault {
    TooLong,
    /// With the value, in which U+FFFD stands for the bad bytes.
    NotUtf8(Value),
}

/// Spells the values of one row.
pub(super) struct Speller {
    /// What is left of the limit on a row.
    room: usize,
    has_bad_text: bool,
}

impl Speller {
    pub fn new(max_row_bytes: usize) -> Self {
        Self {
            room: max_row_bytes,
            has_bad_text: false,
        }
    }

    pub fn cell(
        &mut self,
        array: &dyn Array,
        index: usize,
        leaves: Leaves,
    ) -> Result<Value, Fault> {
        self.has_bad_text = false;
        let room = self.room;
        match self.value(array, index, leaves) {
            Some(value) if self.has_bad_text => Err(Fault::NotUtf8(value)),
            Some(value) => Ok(value),
            None => {
                self.room = room;
                Err(Fault::TooLong)
            }
        }
    }

    /// `None` if there is no room for it.
    fn value(&mut self, array: &dyn Array, index: usize, leaves: Leaves) -> Option<Value> {
        self.room = self.room.checked_sub(VALUE_BYTES)?;
        match array.data_type() {
            _ if array.is_null(index) => Some(Value::Null),
            DataType::Binary => self.bytes(array.as_binary::<i32>().value(index), &leaves[0]),
            DataType::FixedSizeBinary(_) => {
                self.bytes(array.as_fixed_size_binary().value(index), &leaves[0])
            }
            DataType::List(_) => {
                let items = array.as_list::<i32>().value(index);
                self.items(&items, leaves).map(Value::Array)
            }
            DataType::Map(..) => self.map(array.as_map(), index, leaves),
            DataType::Struct(fields) => {
                let children = array.as_struct().columns().iter();
                let children = children.zip(divide(fields, leaves));
                let mut object = Map::new();
                for (field, (child, leaves)) in fields.iter().zip(children) {
                    object.insert(field.name().clone(), self.value(child, index, leaves)?);
                }
                Some(object.into())
            }
            _ => Some(scalar(array, index)),
        }
    }

    fn items(&mut self, items: &dyn Array, leaves: Leaves) -> Option<Vec<Value>> {
        let places = 0..items.len();
        places.map(|item| self.value(items, item, leaves)).collect()
    }

    /// An object, or the list of its pairs if a key is repeated.
    fn map(&mut self, maps: &MapArray, index: usize, leaves: Leaves) -> Option<Value> {
        let pairs = self.items(&maps.value(index), leaves)?;
        let entry = |pair: &Value| {
            let mut parts = pair.as_object()?.values();
            let key = parts.next()?;
            let key = key.as_str().map_or_else(|| key.to_string(), String::from);
            Some((key, parts.next()?.clone()))
        };
        let object: Map<_, _> = pairs.iter().filter_map(entry).collect();
        if object.len() == pairs.len() {
            Some(object.into())
        } else {
            Some(pairs.into())
        }
    }

    fn bytes(&mut self, bytes: &[u8], leaf: &ColumnDescriptor) -> Option<Value> {
        use ConvertedType::{ENUM, INTERVAL, JSON, UTF8};
        self.room = self.room.checked_sub(bytes.len())?;
        let text = match (leaf.converted_type(), str::from_utf8(bytes)) {
            _ if leaf.logical_type_ref() == Some(&LogicalType::Uuid) => uuid(bytes),
            (INTERVAL, _) => interval(bytes),
            (_, Ok(text)) => text.to_owned(),
            (UTF8 | ENUM | JSON, Err(_)) => {
                self.has_bad_text = true;
                String::from_utf8_lossy(bytes).into_owned()
            }
            (_, Err(_)) => BASE64_STANDARD.encode(bytes),
        };
        Some(text.into())
    }
}

/// Each field's share of `leaves`.
pub(super) fn divide<'a>(
    fields: &'a Fields,
    mut leaves: Leaves<'a>,
) -> impl Iterator<Item = Leaves<'a>> {
    fn count(data_type: &DataType) -> usize {
        match data_type {
            DataType::List(item) | DataType::Map(item, _) => count(item.data_type()),
            DataType::Struct(fields) => fields.iter().map(|field| count(field.data_type())).sum(),
            _ => 1,
        }
    }
    let counts = fields.iter().map(|field| count(field.data_type()));
    counts.map_while(move |count| leaves.split_off(..count))
}

/// JSON has no NaN or infinity, so those are null.
fn scalar(array: &dyn Array, index: usize) -> Value {
    use TimeUnit::{Microsecond, Millisecond, Nanosecond};
    let cell = Cell { array, index };
    match array.data_type() {
        DataType::Boolean => array.as_boolean().value(index).into(),
        DataType::Int8 => cell.get::<Int8Type>().into(),
        DataType::Int16 => cell.get::<Int16Type>().into(),
        DataType::Int32 => cell.get::<Int32Type>().into(),
        DataType::Int64 => cell.get::<Int64Type>().into(),
        DataType::UInt8 => cell.get::<UInt8Type>().into(),
        DataType::UInt16 => cell.get::<UInt16Type>().into(),
        DataType::UInt32 => cell.get::<UInt32Type>().into(),
        DataType::UInt64 => cell.get::<UInt64Type>().into(),
        DataType::Float16 => cell.get::<Float16Type>().to_f64().into(),
        // By way of its shortest spelling, so that 0.1 does not become 0.10000000149.
        DataType::Float32 => cell
            .get::<Float32Type>()
            .to_string()
            .parse::<f64>()
            .ok()
            .into(),
        DataType::Float64 => cell.get::<Float64Type>().into(),
        DataType::Decimal128(..) => cell.decimal::<Decimal128Type>(),
        DataType::Decimal256(..) => cell.decimal::<Decimal256Type>(),
        DataType::Date32 => {
            let days = cell.get::<Date32Type>().into();
            or_integer(
                as_date::<Date32Type>(days).map(|date| date.to_string()),
                days,
            )
        }
        DataType::Time32(Millisecond) => cell.time::<Time32MillisecondType>(),
        DataType::Time64(Microsecond) => cell.time::<Time64MicrosecondType>(),
        DataType::Time64(Nanosecond) => cell.time::<Time64NanosecondType>(),
        DataType::Timestamp(Millisecond, _) => cell.timestamp::<TimestampMillisecondType>(),
        DataType::Timestamp(Microsecond, _) => cell.timestamp::<TimestampMicrosecondType>(),
        DataType::Timestamp(Nanosecond, _) => cell.timestamp::<TimestampNanosecondType>(),
        DataType::Null => Value::Null,
        other => unreachable!("Parquet has no {other}"),
    }
}

struct Cell<'a> {
    array: &'a dyn Array,
    index: usize,
}

impl Cell<'_> {
    fn get<T: ArrowPrimitiveType>(&self) -> T::Native {
        self.array.as_primitive::<T>().value(self.index)
    }

    fn decimal<T: DecimalType>(&self) -> Value {
        let decimals = self.array.as_primitive::<T>();
        decimals.value_as_string(self.index).into()
    }

    fn time<T: ArrowPrimitiveType<Native: Into<i64>>>(&self) -> Value {
        let ticks = self.get::<T>().into();
        or_integer(as_time::<T>(ticks).map(|time| time.to_string()), ticks)
    }

    fn timestamp<T: ArrowTimestampType>(&self) -> Value {
        let ticks = self.get::<T>();
        let is_utc = self.array.as_primitive::<T>().timezone().is_some();
        let zone = if is_utc { "Z" } else { "" };
        let text = as_datetime::<T>(ticks).map(|time| format!("{time:?}{zone}"));
        or_integer(text, ticks)
    }
}

/// A date or a time that no calendar has stays the integer that is stored.
fn or_integer(text: Option<String>, stored: i64) -> Value {
    text.map_or(stored.into(), Value::from)
}

fn uuid(bytes: &[u8]) -> String {
    let hex = |part: &[u8]| -> String { part.iter().map(|byte| format!("{byte:02x}")).collect() };
    let parts = [0..4, 4..6, 6..8, 8..10, 10..16];
    parts.map(|part| hex(&bytes[part])).join("-")
}

fn interval(bytes: &[u8]) -> String {
    let (parts, _) = bytes.as_chunks();
    let [months, days, milliseconds] = [0, 1, 2].map(|place| u32::from_le_bytes(parts[place]));
    format!("P{months}M{days}DT{}S", f64::from(milliseconds) / 1000.0)
}
