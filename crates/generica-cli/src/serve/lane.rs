//! A thread that answers requests, many to a batch.
//!
//! A batch takes rows in turn from every waiting request that has the same options. One that is not
//! finished goes to the back, so a long file never shuts out a single sentence.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, Sender, channel};

use anyhow::Result;
use generica::Outcome;
use generica::models::interruptible;
use generica::workbench::Pace;
use generica_tables::records::{OutputFormat, Record};
use generica_tables::run::{Run, Tally};
use serde_json::Value;
use tokio::sync::oneshot;

use super::admission::Ticket;
use super::failure::Failure;
use crate::calls::sink::Sink;
use crate::calls::{Answerer, Call, Task};
use crate::host::Host;

/// The rows of one request.
pub struct Order {
    pub call: Arc<Call>,
    pub ticket: Arc<Ticket>,
    pub rows: VecDeque<Record>,
    pub format: OutputFormat,
    pub sink: Sink,
}

struct Job {
    order: Order,
    run: Option<Run>,
    reply: oneshot::Sender<Result<Tally, Failure>>,
}

pub struct Lane(Sender<Job>);

impl Lane {
    pub fn start(host: Arc<Host>) -> std::io::Result<Self> {
        let (sender, arrivals) = channel();
        let mut queue = Queue {
            arrivals,
            jobs: VecDeque::new(),
        };
        std::thread::Builder::new()
            .name("lane".into())
            .spawn(move || {
                while let Some(first) = queue.next() {
                    // A panic drops the jobs at hand, whose clients then get an error.
                    let _ = catch_unwind(AssertUnwindSafe(|| queue.serve_from(first, &host)));
                }
            })?;
        Ok(Self(sender))
    }

    /// Writes the results to the order's sink.
    pub async fn answer(&self, order: Order) -> Result<Tally, Failure> {
        let (reply, replied) = oneshot::channel();
        let run = None;
        let _ = self.0.send(Job { order, run, reply });
        replied.await.map_err(|_| Failure::crashed())?
    }
}

struct Queue {
    arrivals: Receiver<Job>,
    jobs: VecDeque<Job>,
}

impl Queue {
    /// Waits for the first job that is still wanted.
    fn next(&mut self) -> Option<Job> {
        loop {
            self.jobs.extend(self.arrivals.try_iter());
            self.jobs.retain(|job| !job.order.ticket.is_abandoned());
            match self.jobs.pop_front() {
                Some(job) => return Some(job),
                None => self.jobs.push_back(self.arrivals.recv().ok()?),
            }
        }
    }

    /// Starts the command of `first`, and keeps it until another is asked for, since it has the
    /// shared parts of its prompts computed.
    fn serve_from(&mut self, first: Job, host: &Host) {
        let (call, ticket) = (
            first.order.call.clone(),
            Arc::downgrade(&first.order.ticket),
        );
        let Task::Sentences(setup, _) = &call.task else {
            return;
        };
        let has_left = move || ticket.upgrade().is_none_or(|ticket| ticket.is_abandoned());
        let mut first = Some(first);
        let started = interruptible(has_left, || {
            setup.lend(host, &mut |command| {
                let mut pace = Pace::default();
                while let Some(job) = first.take().or_else(|| self.next()) {
                    if !job.order.call.is_like(&call) {
                        self.jobs.push_front(job);
                        break;
                    }
                    if !self.serve_batch(job, command, &mut pace) {
                        break;
                    }
                }
                Ok(())
            })
        });
        if let (Err(error), Some(job)) = (started, first) {
            let _ = job.reply.send(Err(error.into()));
        }
    }

    /// Returns whether the command is fit to go on.
    fn serve_batch(&mut self, first: Job, command: &mut dyn Answerer, pace: &mut Pace) -> bool {
        let is_like = |job: &Job| job.order.call.is_like(&first.order.call);
        let (mut jobs, others): (VecDeque<_>, _) = self.jobs.drain(..).partition(is_like);
        jobs.push_front(first);
        let (rows, served) = take_turns(&mut jobs, command.most_rows(), pace);
        self.jobs = others;
        self.jobs.extend(jobs.drain(served..));

        let tickets = Vec::from_iter(jobs.iter().map(|job| job.order.ticket.clone()));
        let all_have_left = move || tickets.iter().all(|ticket| ticket.is_abandoned());
        let records = rows.iter().map(|(_, record)| record);
        let answer = || pace.answer(records, |readable| command.answer(readable));
        let outcomes = match interruptible(all_have_left, answer) {
            Ok(outcomes) => outcomes,
            Err(error) => {
                let failure = Failure::from(error);
                jobs.into_iter()
                    .for_each(|job| drop(job.reply.send(Err(failure.clone()))));
                return false;
            }
        };
        self.jobs.extend(self.arrivals.try_iter());
        for (place, mut job) in jobs.into_iter().enumerate() {
            let own = rows
                .iter()
                .zip(&outcomes)
                .filter(|((owner, _), _)| *owner == place);
            match job
                .write(own.map(|((_, record), outcome)| (record, outcome)), command)
                .transpose()
            {
                Some(ending) => drop(job.reply.send(ending.map_err(Failure::from))),
                None => self.jobs.push_back(job),
            }
        }
        true
    }
}

/// Takes a batch of rows, each with the place of its job. Also gives how many jobs had their turn.
fn take_turns(
    jobs: &mut VecDeque<Job>,
    most_rows: usize,
    pace: &Pace,
) -> (Vec<(usize, Record)>, usize) {
    let (mut rows, mut work, mut served) = (Vec::new(), 0, 0);
    while served == 0 || jobs.iter().any(|job| !job.order.rows.is_empty()) {
        for (place, job) in jobs.iter_mut().enumerate() {
            if let Some(more) = job.order.rows.front().map(Pace::work) {
                if rows.len() == most_rows || !pace.has_room(work, more) {
                    return (rows, served);
                }
                work += more;
                rows.extend(job.order.rows.pop_front().map(|record| (place, record)));
            }
            served = served.max(place + 1);
        }
    }
    (rows, served)
}

impl Job {
    /// Gives the tally once every row is written.
    fn write<'a>(
        &mut self,
        results: impl Iterator<Item = (&'a Record, &'a Outcome<Value>)>,
        command: &dyn Answerer,
    ) -> Result<Option<Tally>> {
        let order = &self.order;
        let run =
            (self.run).get_or_insert_with(|| order.sink.start(order.format, command.layout()));
        for (record, outcome) in results {
            run.write(&(), Some(record), [outcome])?;
            order.ticket.done.fetch_add(1, Relaxed);
        }
        Ok(order.rows.is_empty().then(|| run.finish()).transpose()?)
    }
}
