//! One request's units, and its results so far.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use generica::workbench::{Answered, Buffer, Call, Unit, schema};
use generica_tables::records::OutputFormat;
use generica_tables::run::{Run, Tally};
use serde_json::Value;

use crate::admission::Ticket;
use crate::failure::Failure;
use crate::memory::{Keys, Memory};

const LARGEST_RESULTS: usize = 256 << 20;

pub struct Job {
    pub call: Arc<Call>,
    pub ticket: Arc<Ticket>,
    /// Those that have no answer yet.
    pub units: VecDeque<Unit>,
    memory: Arc<Memory>,
    keys: Keys,
    run: Run,
    buffer: Buffer,
}

pub struct Results {
    pub bytes: Vec<u8>,
    pub tally: Tally,
}

impl Job {
    pub fn new(
        call: Call,
        units: VecDeque<Unit>,
        format: OutputFormat,
        ticket: Arc<Ticket>,
        memory: Arc<Memory>,
    ) -> Self {
        let buffer = Buffer::new(LARGEST_RESULTS);
        ticket.total.store(units.len(), Relaxed);
        Self {
            run: buffer.start(format, schema::layout(call.fields())),
            keys: Keys::new(&call),
            call: Arc::new(call),
            ticket,
            units,
            memory,
            buffer,
        }
    }

    /// Writes what was `answered`, and then the next units for as long as their answers are
    /// remembered. Gives the results once no unit is left.
    pub fn advance(&mut self, answered: Vec<Answered<Value>>) -> Result<Option<Results>, Failure> {
        for each in answered {
            let rows = serde_json::to_string(&each.rows).expect("values are JSON");
            self.write(&each, rows.len())?;
            if let Some(key) = self.keys.of(&self.call, &each.unit) {
                self.memory.keep(key, &rows);
            }
        }
        while let Some(text) = self.recall_next()
            && let Some(unit) = self.units.pop_front()
        {
            let rows = serde_json::from_str(&text).expect("only JSON is kept");
            self.write(&Answered { unit, rows }, text.len())?;
        }
        if !self.units.is_empty() {
            return Ok(None);
        }
        let tally = self.run.finish()?;
        let bytes = self.buffer.take();
        Ok(Some(Results { bytes, tally }))
    }

    fn recall_next(&self) -> Option<Arc<str>> {
        let key = self.keys.of(&self.call, self.units.front()?)?;
        self.memory.recall(&key)
    }

    fn write(&self, answered: &Answered<Value>, bytes: usize) -> Result<(), Failure> {
        self.ticket.share.grow(bytes)?;
        self.ticket.done.fetch_add(1, Relaxed);
        Ok(answered.write(&self.run)?)
    }
}
