//! Carries Parquet's columns from an input to an output with their types and values unchanged.
//!
//! JSON has no infinity, decimal or timestamp, so a row keeps its place in the Arrow batch that it
//! came from. The batch has Parquet's own types alone. What Arrow's writers add to them, such as
//! time zones and categories, is a note in the footer, which is copied from input to output.

pub(super) mod cells;
mod schema;

use std::sync::Arc;

use arrow_array::RecordBatch;
use serde_json::Value;

pub(super) use self::schema::Schema;

/// The first columns of a row, as its Parquet file has them.
#[derive(Debug, Clone)]
pub(super) struct TypedRow {
    pub schema: Arc<Schema>,
    pub batch: Arc<RecordBatch>,
    pub index: usize,
}

impl TypedRow {
    /// Each column's value, in the form that [`cells::to_array`] takes.
    pub fn cells(&self) -> impl Iterator<Item = Value> {
        let columns = self.batch.columns().iter();
        columns.map(|column| cells::exact(column, self.index))
    }
}
