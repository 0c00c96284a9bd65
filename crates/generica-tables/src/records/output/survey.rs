//! Finds the narrowest type that holds all the values of a column exactly.

use arrow_schema::{DataType, Field};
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

    pub fn data_type(self) -> DataType {
        if self.has_nested_values || (self.has_lists && self.has_single_values) {
            DataType::Utf8
        } else if self.has_lists {
            DataType::List(Field::new("element", self.item_type(), true).into())
        } else {
            self.item_type()
        }
    }

    fn item_type(self) -> DataType {
        let has_numbers = self.has_floats || self.integers.is_some();
        let (least, greatest) = self.integers.unwrap_or_default();
        let fit = |low: i128, high: i128| low <= least && greatest <= high;
        let exact = 1 << f64::MANTISSA_DIGITS;
        if self.has_text || self.has_booleans == has_numbers {
            DataType::Utf8
        } else if self.has_booleans {
            DataType::Boolean
        } else if !self.has_floats && fit(i64::MIN.into(), i64::MAX.into()) {
            DataType::Int64
        } else if !self.has_floats && fit(0, u64::MAX.into()) {
            DataType::UInt64
        } else if fit(-exact, exact) {
            DataType::Float64
        } else {
            DataType::Utf8
        }
    }
}
