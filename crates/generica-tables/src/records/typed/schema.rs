//! The types of a Parquet file's columns: as they are read, and as they are written again.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_schema::{Field, Fields};
use base64::prelude::{BASE64_STANDARD, Engine};
use parquet::arrow::{
    ARROW_SCHEMA_META_KEY, ArrowSchemaConverter, FieldLevels, ProjectionMask, encode_arrow_schema,
    parquet_to_arrow_field_levels, parquet_to_arrow_schema,
};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as Physical};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{FileMetaData, KeyValue, ParquetMetaDataReader};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{
    PrimitiveTypeBuilder, SchemaDescPtr, SchemaDescriptor, Type, TypePtr,
};

/// The note from which pandas restores its index and its own types.
const PANDAS_KEY: &str = "pandas";

#[derive(Debug, Clone)]
pub struct Schema {
    pub stored: SchemaDescPtr,
    /// The columns of a batch that is read with `levels`.
    pub fields: Fields,
    pub levels: FieldLevels,
    /// What the footer says of the types besides.
    notes: Vec<KeyValue>,
}

impl Schema {
    pub fn of(file: &FileMetaData) -> Result<Self> {
        let stored = file.schema_descr_ptr();
        let bare = map_leaves(&stored, without_meaning_of_bytes)?;
        let widened = map_leaves(&bare, int96_as_microseconds)?;
        let fields = parquet_to_arrow_schema(&widened, None)?.fields;
        let hint = (widened != bare).then_some(&fields);
        let levels = parquet_to_arrow_field_levels(&bare, ProjectionMask::all(), hint)?;
        let mut notes = file.key_value_metadata().cloned().unwrap_or_default();
        notes.retain(|note| [ARROW_SCHEMA_META_KEY, PANDAS_KEY].contains(&note.key.as_str()));
        Ok(Self {
            stored,
            fields,
            levels,
            notes,
        })
    }

    /// For a part of a data set, since pandas' note describes the whole.
    pub fn without_pandas_note(&self) -> Self {
        let mut schema = self.clone();
        schema.notes.retain(|note| note.key != PANDAS_KEY);
        schema
    }

    pub fn has_types_of(&self, other: &Self) -> bool {
        self.stored.root_schema().get_fields() == other.stored.root_schema().get_fields()
    }

    /// As text: a Parquet file with no rows, in Base64.
    pub fn encode(&self) -> Result<String> {
        let properties = WriterProperties::builder()
            .set_key_value_metadata(Some(self.notes.clone()))
            .build();
        let root = self.stored.root_schema_ptr();
        let file = SerializedFileWriter::new(Vec::new(), root, properties.into())?;
        Ok(BASE64_STANDARD.encode(file.into_inner()?))
    }

    pub fn decode(text: &str) -> Result<Self> {
        let file = BASE64_STANDARD.decode(text);
        let file = file.map_err(|error| ParquetError::External(error.into()))?;
        let metadata = ParquetMetaDataReader::new().parse_and_finish(&bytes::Bytes::from(file))?;
        Self::of(metadata.file_metadata())
    }

    /// Parquet's types for `output`, whose first `kept` columns are this schema's.
    pub fn output_types(
        &self,
        output: &arrow_schema::Schema,
        kept: usize,
    ) -> Result<SchemaDescriptor> {
        let converted = ArrowSchemaConverter::new().convert(output)?;
        let is_kept = |leaf: &usize| converted.get_column_root_idx(*leaf) < kept;
        let kept_leaves = (0..converted.num_columns()).take_while(is_kept);
        let mut originals = kept_leaves.map(|leaf| self.stored.column(leaf));
        map_leaves(&converted, |leaf| match originals.next() {
            Some(original) if storage(original.self_type()) == storage(leaf) => rebuild(leaf)
                .with_converted_type(original.converted_type())
                .with_logical_type(original.logical_type_ref().cloned())
                .with_precision(original.type_precision())
                .with_scale(original.type_scale())
                .build(),
            _ => Ok(leaf.clone()),
        })
    }

    /// The notes for the footer of `output`, whose first `kept` columns are this schema's.
    pub fn output_notes(&self, output: &Fields, kept: usize) -> Vec<KeyValue> {
        let mut pairs = self.fields.iter().zip(output).take(kept);
        let has_same_names = pairs.all(|(before, after)| before.name() == after.name());
        let pandas = self.note(PANDAS_KEY).filter(|_| has_same_names);
        let pandas = pandas.map(|note| (PANDAS_KEY.to_owned(), note.to_owned()));
        let arrow = self.arrow_note().map(|noted| {
            let field = |(place, field): (usize, &Arc<Field>)| {
                let source = if place < kept { &noted[place] } else { field };
                let renamed = Field::clone(source).with_name(field.name());
                renamed.with_nullable(field.is_nullable())
            };
            let fields: Fields = output.iter().enumerate().map(field).collect();
            let metadata: HashMap<_, _> = pandas.clone().into_iter().collect();
            let schema = arrow_schema::Schema::new_with_metadata(fields, metadata);
            (
                ARROW_SCHEMA_META_KEY.to_owned(),
                encode_arrow_schema(&schema),
            )
        });
        let notes = pandas.into_iter().chain(arrow);
        notes.map(|(key, note)| KeyValue::new(key, note)).collect()
    }

    fn note(&self, key: &str) -> Option<&str> {
        let note = self.notes.iter().find(|note| note.key == key)?;
        note.value.as_deref()
    }

    /// The Arrow types that the file was written from, if it tells them.
    fn arrow_note(&self) -> Option<Fields> {
        let bytes = BASE64_STANDARD.decode(self.note(ARROW_SCHEMA_META_KEY)?);
        let noted = arrow_ipc::convert::try_schema_from_ipc_buffer(&bytes.ok()?).ok()?;
        Some(noted.fields).filter(|fields| fields.len() == self.fields.len())
    }
}

/// Arrow would fail a whole batch for one string that is not UTF-8, and drop an interval's months.
fn without_meaning_of_bytes(leaf: &Type) -> Result<Type> {
    let info = leaf.get_basic_info();
    let is_bytes = matches!(
        leaf.get_physical_type(),
        Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY
    );
    let is_number_or_null = info.converted_type() == ConvertedType::DECIMAL
        || matches!(
            info.logical_type_ref(),
            Some(LogicalType::Float16 | LogicalType::Unknown)
        );
    if is_bytes && !is_number_or_null {
        rebuild(leaf).build()
    } else {
        Ok(leaf.clone())
    }
}

/// Spark's timestamps. As nanoseconds, which is Arrow's default, they would wrap round in 2262.
fn int96_as_microseconds(leaf: &Type) -> Result<Type> {
    if leaf.get_physical_type() != Physical::INT96 {
        return Ok(leaf.clone());
    }
    Type::primitive_type_builder(leaf.name(), Physical::INT64)
        .with_repetition(leaf.get_basic_info().repetition())
        .with_logical_type(Some(LogicalType::timestamp(false, TimeUnit::MICROS)))
        .build()
}

/// A leaf's physical type and, if that is fixed, its length.
fn storage(leaf: &Type) -> (Physical, i32) {
    match *leaf {
        Type::PrimitiveType {
            physical_type: Physical::FIXED_LEN_BYTE_ARRAY,
            type_length,
            ..
        } => (Physical::FIXED_LEN_BYTE_ARRAY, type_length),
        _ => (leaf.get_physical_type(), -1),
    }
}

/// The same leaf, with nothing said of what its values mean.
fn rebuild(leaf: &Type) -> PrimitiveTypeBuilder<'_> {
    let info = leaf.get_basic_info();
    let (physical, length) = storage(leaf);
    Type::primitive_type_builder(leaf.name(), physical)
        .with_length(length)
        .with_repetition(info.repetition())
        .with_id(info.has_id().then(|| info.id()))
}

/// `schema` with each leaf changed, in their order.
fn map_leaves(
    schema: &SchemaDescriptor,
    mut change: impl FnMut(&Type) -> Result<Type>,
) -> Result<SchemaDescriptor> {
    fn map(node: &Type, change: &mut impl FnMut(&Type) -> Result<Type>) -> Result<TypePtr> {
        let Type::GroupType { basic_info, fields } = node else {
            return change(node).map(Arc::new);
        };
        let fields = fields.iter().map(|field| map(field, change));
        Ok(Arc::new(Type::GroupType {
            basic_info: basic_info.clone(),
            fields: fields.collect::<Result<_>>()?,
        }))
    }
    map(schema.root_schema(), &mut change).map(SchemaDescriptor::new)
}
