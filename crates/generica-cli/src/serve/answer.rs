//! Takes a request from its rows to its results.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use generica::mine::{Corpus, Entry};
use generica_tables::records::{Given, Layout, OutputFormat, Reader, Record};
use generica_tables::run::Tally;

use super::Server;
use super::admission::{LARGEST_BODY, Ticket};
use super::failure::{Code, Failure};
use super::lane::Order;
use crate::calls::sink::Sink;
use crate::calls::{Call, Task};
use crate::commands::mine;

/// A row takes far more memory than its text.
pub const MOST_ROWS: usize = 100_000;
/// For the rows of a file when it is unpacked.
const MOST_ROW_BYTES: usize = 2 * LARGEST_BODY;
const LARGEST_RESULTS: usize = 256 << 20;
const MOST_WARNINGS: usize = 100;

pub struct Question {
    pub call: Call,
    pub input: Given,
    /// What messages call the input.
    pub name: String,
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
        input,
        name,
        format,
    } = question;
    let (call, sink) = (Arc::new(call), Sink::new(LARGEST_RESULTS));
    let lane = if call.method.is_slow {
        &server.slow
    } else {
        &server.quick
    };

    enum Begun {
        Finished(Tally),
        Read(Order),
    }
    let own_sink = sink.clone();
    let (begun, warnings) = aside(move || {
        let mut warnings = call.warnings.clone();
        let begun = match &call.task {
            Task::Mine(flags) => {
                let miner = flags.miner()?;
                let corpus = Corpus::given(input, &name, &flags.corpus, &miner)?;
                Begun::Finished(mine_all(
                    &miner,
                    corpus,
                    format,
                    &own_sink,
                    &ticket,
                    &mut warnings,
                )?)
            }
            Task::Sentences(_, reading) => Begun::Read(Order {
                rows: read_all(input.into_reader(&name, reading)?, &ticket, &mut warnings)?,
                call: call.clone(),
                ticket,
                format,
                sink: own_sink,
            }),
        };
        Ok((begun, warnings))
    })
    .await?;
    let tally = match begun {
        Begun::Finished(tally) => tally,
        Begun::Read(order) => lane.answer(order).await?,
    };
    let bytes = sink.take();
    Ok(Answer {
        bytes,
        tally,
        warnings,
    })
}

fn read_all(
    mut reader: Reader,
    ticket: &Ticket,
    warnings: &mut Vec<String>,
) -> Result<VecDeque<Record>, Failure> {
    let (mut rows, mut bytes) = (VecDeque::new(), 0);
    for record in reader.by_ref().take_while(|_| !ticket.is_abandoned()) {
        let record = record?;
        bytes += serde_json::to_vec(record.columns())?.len();
        if rows.len() == MOST_ROWS || bytes > MOST_ROW_BYTES {
            return Err(too_many_rows());
        }
        rows.push_back(record);
    }
    ticket.total.store(rows.len(), Relaxed);
    warnings.extend(reader.take_warnings());
    Ok(rows)
}

fn mine_all(
    miner: &generica::mine::Miner,
    corpus: Corpus,
    format: OutputFormat,
    sink: &Sink,
    ticket: &Ticket,
    warnings: &mut Vec<String>,
) -> anyhow::Result<Tally> {
    let (run, mut unshown) = (sink.start(format, Layout::without_status(mine::FIELDS)), 0);
    for entry in corpus.take_while(|_| !ticket.is_abandoned()) {
        match entry? {
            Entry::Passage(passage) => {
                let (doc_id, found) = (passage.doc_id(), miner.mine_passage(&passage));
                run.write(
                    &(),
                    None,
                    found.iter().map(|mined| mine::Row { doc_id, mined }),
                )?;
            }
            Entry::Unreadable(text) | Entry::Warning(text) if warnings.len() < MOST_WARNINGS => {
                warnings.push(text)
            }
            _ => unshown += 1,
        }
    }
    warnings.extend((unshown > 0).then(|| format!("{unshown} more rows could not be read")));
    Ok(run.finish()?)
}
