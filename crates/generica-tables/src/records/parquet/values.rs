//! Spells Parquet's values in JSON. Dates and times are ISO 8601, and decimals keep their digits.

use chrono::{DateTime, NaiveTime};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::data_type::{ByteArray, Decimal, Int96};
use parquet::record::Field;
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};
use serde_json::Value;

const SECONDS_A_DAY: i64 = 86_400;
const NANOS: i64 = 1_000_000_000;

/// What a column's stored integers or bytes stand for.
#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Plain,
    Unsigned,
    Text,
    Uuid,
    Float16,
    Interval,
    Decimal { precision: i32, scale: i32 },
    Date,
    Time { per_second: i64 },
    Timestamp { per_second: i64, is_utc: bool },
}

impl Meaning {
    pub fn of(column: &ColumnDescriptor) -> Self {
        use ConvertedType as Old;
        let per_second = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000,
            TimeUnit::MICROS => 1_000_000,
            TimeUnit::NANOS => NANOS,
        };
        let time = |unit| Self::Time {
            per_second: per_second(unit),
        };
        let timestamp = |unit, is_utc| Self::Timestamp {
            per_second: per_second(unit),
            is_utc,
        };
        // The crate derives the older annotation from the newer, where there is one for it.
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Time(kind)), _) => time(&kind.unit),
            (Some(LogicalType::Timestamp(kind)), _) => {
                timestamp(&kind.unit, kind.is_adjusted_to_u_t_c)
            }
            (Some(LogicalType::Uuid), _) => Self::Uuid,
            (Some(LogicalType::Float16), _) => Self::Float16,
            (_, Old::UTF8 | Old::ENUM | Old::JSON) => Self::Text,
            (_, Old::UINT_8 | Old::UINT_16 | Old::UINT_32 | Old::UINT_64) => Self::Unsigned,
            (_, Old::DECIMAL) => Self::Decimal {
                precision: column.type_precision(),
                scale: column.type_scale(),
            },
            (_, Old::INTERVAL) => Self::Interval,
            (_, Old::DATE) => Self::Date,
            (_, Old::TIME_MILLIS) => time(&TimeUnit::MILLIS),
            (_, Old::TIME_MICROS) => time(&TimeUnit::MICROS),
            (_, Old::TIMESTAMP_MILLIS) => timestamp(&TimeUnit::MILLIS, true),
            (_, Old::TIMESTAMP_MICROS) => timestamp(&TimeUnit::MICROS, true),
            _ => Self::Plain,
        }
    }
}

pub(super) fn int32(value: i32, meaning: Meaning) -> Value {
    match meaning {
        Meaning::Unsigned => value.cast_unsigned().into(),
        _ => int64(value.into(), meaning),
    }
}

/// A date or a time that no calendar has stays an integer.
pub(super) fn int64(value: i64, meaning: Meaning) -> Value {
    let split = |per_second: i64| {
        let nanos = value.rem_euclid(per_second) * (NANOS / per_second);
        (value.div_euclid(per_second), nanos as u32)
    };
    let text = match meaning {
        Meaning::Unsigned => return value.cast_unsigned().into(),
        Meaning::Decimal { precision, scale } => {
            decimal(Decimal::from_i64(value, precision, scale))
        }
        Meaning::Date => DateTime::from_timestamp(value.saturating_mul(SECONDS_A_DAY), 0)
            .map(|day| day.date_naive().to_string()),
        Meaning::Time { per_second } => {
            let (seconds, nanos) = split(per_second);
            let time = |seconds| NaiveTime::from_num_seconds_from_midnight_opt(seconds, nanos);
            u32::try_from(seconds)
                .ok()
                .and_then(time)
                .map(|time| time.to_string())
        }
        Meaning::Timestamp { per_second, is_utc } => timestamp(split(per_second), is_utc),
        _ => None,
    };
    text.map_or(value.into(), Value::from)
}

/// Spark's and Impala's timestamp: nanoseconds of the day, and a Julian day.
pub(super) fn int96(value: &Int96) -> Value {
    const UNIX_EPOCH: i64 = 2_440_588;
    let &[low, high, day] = value.data() else {
        return Value::Null;
    };
    let nanos = i64::from(high) << 32 | i64::from(low);
    let seconds = (i64::from(day) - UNIX_EPOCH) * SECONDS_A_DAY + nanos.div_euclid(NANOS);
    timestamp((seconds, nanos.rem_euclid(NANOS) as u32), false).map_or(seconds.into(), Value::from)
}

fn timestamp((seconds, nanos): (i64, u32), is_utc: bool) -> Option<String> {
    let time = DateTime::from_timestamp(seconds, nanos)?.naive_utc();
    Some(format!("{time:?}{}", if is_utc { "Z" } else { "" }))
}

/// By way of its shortest spelling, so that 0.1 does not become 0.10000000149.
pub(super) fn float(value: f32) -> Value {
    value
        .to_string()
        .parse::<f64>()
        .map_or(Value::Null, Value::from)
}

/// Bytes that are not text come as Base64.
pub(super) fn bytes(
    value: &ByteArray,
    meaning: Meaning,
    column: &ColumnDescPtr,
    has_bad_text: &mut bool,
) -> Value {
    let data = value.data();
    let known = match meaning {
        Meaning::Text => {
            let text = String::from_utf8_lossy(data);
            *has_bad_text |= matches!(text, std::borrow::Cow::Owned(_));
            Some(text.into())
        }
        Meaning::Decimal { precision, scale } => {
            decimal(Decimal::from_bytes(value.clone(), precision, scale)).map(Value::from)
        }
        Meaning::Uuid if data.len() == 16 => {
            let hex =
                |part: &[u8]| String::from_iter(part.iter().map(|byte| format!("{byte:02x}")));
            Some(
                [0..4, 4..6, 6..8, 8..10, 10..16]
                    .map(|part| hex(&data[part]))
                    .join("-")
                    .into(),
            )
        }
        Meaning::Interval if data.len() == 12 => {
            let part = |place: usize| u32::from_le_bytes(data.as_chunks().0[place]);
            let seconds = f64::from(part(2)) / 1000.0;
            Some(format!("P{}M{}DT{seconds}S", part(0), part(1)).into())
        }
        Meaning::Float16 => (Field::convert_byte_array(column, value.clone()).ok())
            .map(|number| number.to_json_value()),
        _ => str::from_utf8(data).ok().map(Value::from),
    };
    known.unwrap_or_else(|| Field::Bytes(value.clone()).to_json_value())
}

fn decimal(number: Decimal) -> Option<String> {
    // The widest in use has 76 digits in 32 bytes, and spelling takes quadratic time.
    let is_sane =
        number.data().len() <= 256 && (0..=number.precision().min(600)).contains(&number.scale());
    let text = is_sane.then(|| Field::Decimal(number).to_json_value())?;
    Some(text.as_str()?.trim_end_matches('.').to_owned())
}
