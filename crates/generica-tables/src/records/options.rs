//! The settings that say how to read an input.

use std::num::NonZeroU64;
use std::path::PathBuf;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, de};

use super::InputFormat;

#[cfg(feature = "clap")]
const HEADING: &str = "Reading the input";

/// How to read an input. The default finds the format, encoding, header and columns by itself.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(about = None, long_about = None))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ReadOptions {
    /// The column that holds the text; a.b is the field b inside the column a
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME", help_heading = HEADING))]
    pub text_column: Option<String>,
    /// The column that holds the text before the sentence (default: context)
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME", help_heading = HEADING))]
    pub context_column: Option<String>,
    /// Take each context from this file of doc_id and text, as ConGen's documents.csv
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE", conflicts_with = "context_column", help_heading = HEADING))]
    #[schemars(skip)]
    pub documents: Option<PathBuf>,
    /// text, csv, tsv, json, jsonl, parquet or xlsx (default: detected)
    #[cfg_attr(feature = "clap", arg(id = "input_format", long = "input-format", value_name = "FORMAT", help_heading = HEADING))]
    #[serde(rename = "input_format")]
    #[schemars(schema_with = "format_schema")]
    pub format: Option<InputFormat>,
    /// The input's encoding, such as windows-1252 (default: detected)
    #[cfg_attr(feature = "clap", arg(long, help_heading = HEADING))]
    pub encoding: Option<String>,
    /// The character between a table's cells, or "tab" (default: detected)
    #[cfg_attr(feature = "clap", arg(long, value_name = "CHARACTER", value_parser = parse_delimiter, help_heading = HEADING))]
    #[serde(deserialize_with = "read_delimiter")]
    #[schemars(with = "Option<String>")]
    pub delimiter: Option<char>,
    /// The workbook's sheet, by name or number (default: the one with the right columns)
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME", help_heading = HEADING))]
    pub sheet: Option<String>,
    /// The row of a table that is its header, counted from 1 (default: detected)
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", help_heading = HEADING))]
    pub header_row: Option<NonZeroU64>,
    /// Names for the columns of a table that has no header, such as id,text
    #[cfg_attr(feature = "clap", arg(long, value_name = "LIST", value_delimiter = ',', help_heading = HEADING))]
    pub column_names: Vec<String>,
    /// The columns that every row must fill; the first is [`Record::text`](super::Record::text).
    /// If there are none, the sentence column is required, under any of its names.
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(skip)]
    pub required: Vec<String>,
    /// Columns that can take the place of the sentence's, in a file that lacks that.
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(skip)]
    pub text_stand_ins: &'static [&'static str],
}

impl ReadOptions {
    /// The same options, with these as the [`required`](Self::required) columns.
    #[must_use]
    pub fn requiring(self, columns: &[&str]) -> Self {
        let required = columns.iter().map(ToString::to_string).collect();
        Self { required, ..self }
    }

    /// The first flag that was given of those that only a table can follow.
    pub(super) fn table_flag(&self) -> Option<&'static str> {
        let flags = [
            ("--header-row", self.header_row.is_some()),
            ("--column-names", !self.column_names.is_empty()),
            ("--delimiter", self.delimiter.is_some()),
        ];
        flags
            .into_iter()
            .find_map(|(flag, is_given)| is_given.then_some(flag))
    }
}

fn format_schema(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"enum": ["text", "csv", "tsv", "json", "jsonl", "parquet", "xlsx", null]})
}

fn read_delimiter<'de, D: Deserializer<'de>>(name: D) -> Result<Option<char>, D::Error> {
    let name = Option::<String>::deserialize(name)?;
    let delimiter = name.as_deref().map(parse_delimiter).transpose();
    delimiter.map_err(de::Error::custom)
}

fn parse_delimiter(name: &str) -> Result<char, &'static str> {
    match (name, name.parse()) {
        ("tab" | "\\t", _) => Ok('\t'),
        (_, Ok('"' | '\n' | '\r') | Err(_)) => Err("give one character but a quote, or \"tab\""),
        (_, Ok(delimiter)) => Ok(delimiter),
    }
}
