//! Takes a request from its rows to its results.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use generica::Error;
use generica::workbench::{Buffer, Call, Input, Unit, Units};
use generica_tables::records::OutputFormat;
use generica_tables::run::Tally;

use crate::admission::{LARGEST_BODY, Ticket};
use crate::failure::{Code, Failure};
use crate::lane::Order;
use crate::state::Server;

/// A row takes far more memory than its text.
pub const MOST_ROWS: usize = 100_000;
/// For the rows of a file when it is unpacked.
const MOST_ROW_BYTES: usize = 2 * LARGEST_BODY;
const LARGEST_RESULTS: usize = 256 << 20;
const MOST_WARNINGS: usize = 100;

pub struct Question {
    pub call: Call,
    /// About its options.
    pub warnings: Vec<String>,
    pub input: Input,
    pub format: OutputFormat,
}

pub struct Answer {
    pub bytes: Vec<u8>,
    pub tally: Tally,
    pub warnings: Vec<String>,
}

/// Runs `work` away from the thread that speaks HTTP.
pub async fn aside<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    (tokio::task::spawn_blocking(work).await).map_err(|_| Failure::crashed())?
}

pub fn too_many_rows() -> Failure {
    Code::TooLarge.with(format!(
        "a request may have {MOST_ROWS} rows, of {} MB in all when unpacked; the command line takes any number",
        MOST_ROW_BYTES >> 20
    ))
}

pub async fn answer(
    server: &Server,
    question: Question,
    ticket: Arc<Ticket>,
) -> Result<Answer, Failure> {
    let Question {
        call,
        mut warnings,
        input,
        format,
    } = question;
    let lane = &server.lanes[&call.cost()];
    let results = Buffer::new(LARGEST_RESULTS);
    let buffer = results.clone();
    let (order, warnings) = aside(move || {
        let units = read_all(call.open(input)?, &ticket, &mut warnings)?;
        let call = Arc::new(call);
        Ok((
            Order {
                call,
                ticket,
                units,
                format,
                buffer,
            },
            warnings,
        ))
    })
    .await?;
    let tally = lane.answer(order).await?;
    Ok(Answer {
        bytes: results.take(),
        tally,
        warnings,
    })
}

fn read_all(
    mut opened: Units,
    ticket: &Ticket,
    warnings: &mut Vec<String>,
) -> Result<VecDeque<Unit>, Failure> {
    let mut units = VecDeque::new();
    let mut bytes = 0;
    for unit in opened.by_ref().take_while(|_| !ticket.is_abandoned()) {
        let unit = unit.map_err(Error::from)?;
        bytes += match &unit {
            Unit::Row(_) => serde_json::json!(unit).to_string().len(),
            _ => unit.bytes(),
        };
        if units.len() == MOST_ROWS || bytes > MOST_ROW_BYTES {
            return Err(too_many_rows());
        }
        if let Unit::Unreadable(cause) = &unit {
            warnings.push(cause.clone());
        }
        units.push_back(unit);
    }
    ticket.total.store(units.len(), Relaxed);
    warnings.extend(opened.take_warnings());
    if let more @ 1.. = warnings.len().saturating_sub(MOST_WARNINGS) {
        warnings.truncate(MOST_WARNINGS);
        warnings.push(format!("there are {more} more warnings"));
    }
    Ok(units)
}
