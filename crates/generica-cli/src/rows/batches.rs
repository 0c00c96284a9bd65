//! Rows in batches, as they arrive.

use std::sync::mpsc::{Receiver, sync_channel};

use anyhow::Result;
use generica::records::{ReadError, Reader, Record};

use crate::progress;

pub(super) enum Read {
    Row(Result<Record, ReadError>),
    Warning(String),
}

/// Reads on another thread, so that a batch can be whatever has arrived when the input is a slow pipe.
pub(super) fn read_ahead(mut reader: Reader, rows: usize) -> Receiver<Read> {
    let (sender, receiver) = sync_channel(rows);
    std::thread::spawn(move || {
        loop {
            let row = reader.next();
            let is_last = !matches!(row, Some(Ok(_)));
            let mut news = reader
                .take_warnings()
                .into_iter()
                .map(Read::Warning)
                .chain(row.map(Read::Row));
            if news.any(|each| sender.send(each).is_err()) || is_last {
                break;
            }
        }
    });
    receiver
}

/// Hands over every row, at most `size` at a time. The rows before a fault in the input are not lost.
pub(super) fn for_each_batch(
    rows: &Receiver<Read>,
    size: usize,
    mut handle: impl FnMut(&[Record]) -> Result<()>,
) -> Result<()> {
    const PATIENCE: std::time::Duration = std::time::Duration::from_millis(5);
    while let Ok(first) = rows.recv() {
        let (mut batch, mut fault) = (Vec::new(), None);
        for read in [first]
            .into_iter()
            .chain(std::iter::from_fn(|| rows.recv_timeout(PATIENCE).ok()))
            .take(size)
        {
            match read {
                Read::Row(Ok(record)) => batch.push(record),
                Read::Row(Err(error)) => fault = Some(error),
                Read::Warning(warning) => progress::report_warning(&warning),
            }
        }
        if !batch.is_empty() {
            handle(&batch)?;
        }
        fault.map_or(Ok(()), Err)?;
    }
    Ok(())
}
