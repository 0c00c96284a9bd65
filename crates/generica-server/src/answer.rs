//! Takes a request from its rows to its results.

use std::collections::VecDeque;
use std::sync::Arc;

use generica::Error;
use generica::workbench::{Call, Input, Unit, Units};
use generica_tables::records::OutputFormat;
use generica_tables::run::Tally;

use crate::admission::{LARGEST_BODY, Ticket};
use crate::failure::{Code, Failure};
use crate::job::{Job, Results};
use crate::state::Server;

/// A row takes far more memory than its text.
pub const MOST_ROWS: usize = 100_000;
/// For the rows of a file when it is unpacked.
const MOST_ROW_BYTES: usize = 2 * LARGEST_BODY;
/// In bytes. Every result from a document repeats its name.
const LONGEST_NAME: usize = 4000;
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

/// As [`aside`], for reading a request. One that `is_bulky` may take long to unpack, and waits for its turn.
pub async fn read_aside<T: Send + 'static>(
    server: &Arc<Server>,
    is_bulky: bool,
    work: impl FnOnce(&Arc<Server>) -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    let reader = match is_bulky {
        true => server.readers.clone().acquire_owned().await.ok(),
        false => None,
    };
    let server = server.clone();
    aside(move || {
        let _reader = reader;
        work(&server)
    })
    .await
}

pub fn too_many_rows() -> Failure {
    Code::TooLarge.with(format!(
        "a request may have {MOST_ROWS} rows, of {} MB in all when unpacked; the command line takes any number",
        MOST_ROW_BYTES >> 20
    ))
}

/// `ask` gives the question, by way of [`read_aside`].
pub async fn answer(
    server: &Arc<Server>,
    ticket: Arc<Ticket>,
    is_bulky: bool,
    ask: impl FnOnce(&Server) -> Result<Question, Failure> + Send + 'static,
) -> Result<Answer, Failure> {
    let (progress, warnings) = read_aside(server, is_bulky, move |server| {
        let Question {
            call,
            mut warnings,
            input,
            format,
        } = ask(server)?;
        let units = read_all(call.open(input)?, &ticket, &mut warnings)?;
        let mut job = Job::new(call, units, format, ticket, server.memory.clone());
        // A request with no rows still loads its models, or says why it cannot.
        let remembered = match job.units.is_empty() {
            true => None,
            false => job.advance(Vec::new())?,
        };
        Ok((remembered.ok_or_else(|| server.turns.enter(job)), warnings))
    })
    .await?;
    let Results { bytes, tally } = match progress {
        Ok(remembered) => remembered,
        Err(queued) => queued.await.map_err(|_| Failure::crashed())??,
    };
    Ok(Answer {
        bytes,
        tally,
        warnings,
    })
}

pub fn read_all(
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
        ticket.share.grow(size_of::<Unit>() + unit.bytes())?;
        if (unit.passage()).is_some_and(|passage| passage.doc_id().len() > LONGEST_NAME) {
            let problem = format!("a document's name may have at most {LONGEST_NAME} bytes");
            return Err(Code::BadInput.with(problem));
        }
        if let Unit::Unreadable(cause) = &unit {
            warnings.push(cause.clone());
        }
        units.push_back(unit);
    }
    warnings.extend(opened.take_warnings());
    if let more @ 1.. = warnings.len().saturating_sub(MOST_WARNINGS) {
        warnings.truncate(MOST_WARNINGS);
        warnings.push(format!("there are {more} more warnings"));
    }
    Ok(units)
}
