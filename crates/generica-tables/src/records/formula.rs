//! Keeps cells that a spreadsheet would run as formulas as text, in a way that reading undoes.

/// Puts an apostrophe before a would-be formula.
pub fn guard(cell: String) -> String {
    if needs_guard(&cell) {
        format!("'{cell}")
    } else {
        cell
    }
}

pub(super) fn unguard(mut cell: String) -> String {
    if cell.starts_with('\'') && needs_guard(&cell) {
        cell.remove(0);
    }
    cell
}

/// A cell that looks guarded already gets another apostrophe, so that no two cells read alike.
fn needs_guard(cell: &str) -> bool {
    let cell = cell.trim_start_matches('\'').trim();
    cell.len() > 1 && cell.starts_with(['=', '+', '-', '@']) && !is_number(cell)
}

fn is_number(cell: &str) -> bool {
    let number = cell.trim_end_matches('%').replace(',', "");
    number.ends_with(|c: char| c.is_ascii_digit()) && number.parse::<f64>().is_ok()
}
