//! Gives a merged cell's value, which a sheet stores once, to every row that the cell covers.

use std::collections::HashMap;

use calamine::Dimensions;
use serde_json::Value;

use super::archive::damaged;
use super::sheet::{SheetRow, Workbook};
use crate::records::limits::Holding;
use crate::records::panics;

pub(super) struct MergedCells {
    /// By the row that they start in: the column and the last row of each.
    starts: HashMap<u64, Vec<(usize, u64)>>,
    /// By column: the last row and the value of the cell that is being passed.
    current: HashMap<usize, (u64, Value)>,
}

impl MergedCells {
    /// Those that start below the header, since a tall header or title is no value of a row.
    pub fn below(header_row: u64, workbook: &mut Workbook, sheet: &str) -> Result<Self, String> {
        let areas = panics::decode(|| workbook.merge_cells_by_sheet_name(sheet).map_err(damaged))?;
        let mut starts = HashMap::<_, Vec<_>>::new();
        for Dimensions { start, end } in areas {
            let first_row = u64::from(start.0) + 1;
            let last_row = u64::from(end.0) + 1;
            if header_row < first_row && first_row < last_row {
                let column = start.1 as usize;
                starts
                    .entry(first_row)
                    .or_default()
                    .push((column, last_row));
            }
        }
        Ok(Self {
            starts,
            current: HashMap::new(),
        })
    }

    /// Takes the rows in their order. A cell that spans columns fills only the first of them.
    pub fn fill(&mut self, row: &mut SheetRow, holding: Holding) {
        self.current
            .retain(|_, (last_row, _)| row.number <= *last_row);
        for (&column, (_, value)) in &self.current {
            row.set(column, value.clone(), holding);
        }
        for (column, last_row) in self.starts.remove(&row.number).unwrap_or_default() {
            if let Some(value) = row.cells.get(column).filter(|value| !value.is_null()) {
                self.current.insert(column, (last_row, value.clone()));
            }
        }
    }
}
