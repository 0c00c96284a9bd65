//! A thread that answers requests, many to a batch.
//!
//! A batch takes units in turn from every waiting request that has the same options. One that is not
//! finished goes to the back, so a long file never shuts out a single sentence.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, Sender, channel};

use generica::models::interruptible;
use generica::workbench::{Answered, Buffer, Call, Pace, Unit, Worker, schema};
use generica_tables::records::OutputFormat;
use generica_tables::run::{Run, RunError, Tally};
use serde_json::Value;
use tokio::sync::oneshot;

use crate::admission::Ticket;
use crate::downloads::Downloads;
use crate::failure::Failure;

/// The units of one request.
pub struct Order {
    pub call: Arc<Call>,
    pub ticket: Arc<Ticket>,
    pub units: VecDeque<Unit>,
    pub format: OutputFormat,
    pub buffer: Buffer,
}

struct Pending {
    order: Order,
    run: Option<Run>,
    reply: oneshot::Sender<Result<Tally, Failure>>,
}

pub struct Lane(Sender<Pending>);

impl Lane {
    pub fn start(downloads: Downloads) -> std::io::Result<Self> {
        let (sender, arrivals) = channel();
        let mut queue = Queue {
            arrivals,
            jobs: VecDeque::new(),
            downloads,
        };
        std::thread::Builder::new()
            .name("lane".into())
            .spawn(move || {
                while let Some(first) = queue.next() {
                    // A panic drops the jobs at hand, whose clients then get an error.
                    let _ = catch_unwind(AssertUnwindSafe(|| queue.serve_from(first)));
                }
            })?;
        Ok(Self(sender))
    }

    /// Writes the results to the order's buffer.
    pub async fn answer(&self, order: Order) -> Result<Tally, Failure> {
        let (reply, replied) = oneshot::channel();
        let _ = self.0.send(Pending {
            order,
            run: None,
            reply,
        });
        replied.await.map_err(|_| Failure::crashed())?
    }
}

struct Queue {
    arrivals: Receiver<Pending>,
    jobs: VecDeque<Pending>,
    downloads: Downloads,
}

impl Queue {
    /// Waits for the first job that is still wanted.
    fn next(&mut self) -> Option<Pending> {
        loop {
            self.jobs.extend(self.arrivals.try_iter());
            self.jobs.retain(|job| !job.order.ticket.is_abandoned());
            match self.jobs.pop_front() {
                Some(job) => return Some(job),
                None => self.jobs.push_back(self.arrivals.recv().ok()?),
            }
        }
    }

    /// Starts the worker of `job`, and keeps it until another is asked for, since it has the shared
    /// parts of its prompts computed.
    fn serve_from(&mut self, mut job: Pending) {
        let call = job.order.call.clone();
        let ticket = job.order.ticket.clone();
        let mut worker = match interruptible(move || ticket.is_abandoned(), || call.start()) {
            Ok(worker) => worker,
            Err(error) => {
                self.downloads.clear();
                return job.end(Err(error.into()));
            }
        };
        while self.serve_batch(job, &mut worker) {
            match self.next() {
                Some(next) if next.order.call.is_like(&call) => job = next,
                Some(other) => return self.jobs.push_front(other),
                None => return,
            }
        }
    }

    /// Returns whether the worker is fit to go on.
    fn serve_batch(&mut self, first: Pending, worker: &mut Worker<Value>) -> bool {
        let most_units = first.order.call.command().batch;
        let is_like = |job: &Pending| job.order.call.is_like(&first.order.call);
        let (mut jobs, others): (VecDeque<_>, _) = self.jobs.drain(..).partition(is_like);
        jobs.push_front(first);
        let turns = Turns::take(&mut jobs, most_units, worker.pace());
        self.jobs = others;
        self.jobs.extend(jobs.drain(turns.jobs..));

        let tickets: Vec<_> = jobs.iter().map(|job| job.order.ticket.clone()).collect();
        let all_have_left = move || tickets.iter().all(|ticket| ticket.is_abandoned());
        let rows = match interruptible(all_have_left, || worker.answer(&turns.units)) {
            Ok(rows) => rows,
            Err(error) => {
                let failure = Failure::from(error);
                jobs.into_iter()
                    .for_each(|job| job.end(Err(failure.clone())));
                return false;
            }
        };
        let mut shares: Vec<_> = jobs.iter().map(|_| Vec::new()).collect();
        for ((owner, unit), rows) in turns.owners.into_iter().zip(turns.units).zip(rows) {
            shares[owner].push(Answered { unit, rows });
        }
        self.jobs.extend(self.arrivals.try_iter());
        for (mut job, share) in jobs.into_iter().zip(shares) {
            match job.write(&share).transpose() {
                Some(ending) => job.end(ending.map_err(Failure::from)),
                None => self.jobs.push_back(job),
            }
        }
        true
    }
}

/// A batch, taken from several jobs.
#[derive(Default)]
struct Turns {
    units: Vec<Unit>,
    /// The place of each unit's job.
    owners: Vec<usize>,
    /// How many jobs had their turn.
    jobs: usize,
}

impl Turns {
    fn take(jobs: &mut VecDeque<Pending>, most_units: usize, pace: &Pace) -> Self {
        let mut turns = Self::default();
        let mut work = 0;
        while turns.jobs == 0 || jobs.iter().any(|job| !job.order.units.is_empty()) {
            for (place, job) in jobs.iter_mut().enumerate() {
                if let Some(more) = job.order.units.front().map(Unit::work) {
                    if turns.units.len() == most_units || !pace.has_room(work, more) {
                        return turns;
                    }
                    work += more;
                    turns.units.extend(job.order.units.pop_front());
                    turns.owners.push(place);
                }
                turns.jobs = turns.jobs.max(place + 1);
            }
        }
        turns
    }
}

impl Pending {
    /// Gives the tally once every unit is written.
    fn write(&mut self, answered: &[Answered<Value>]) -> Result<Option<Tally>, RunError> {
        let order = &self.order;
        let start = || {
            order
                .buffer
                .start(order.format, schema::layout(order.call.fields()))
        };
        let run = self.run.get_or_insert_with(start);
        answered.iter().try_for_each(|each| each.write(run))?;
        order.ticket.done.fetch_add(answered.len(), Relaxed);
        order.units.is_empty().then(|| run.finish()).transpose()
    }

    fn end(self, ending: Result<Tally, Failure>) {
        // Its client may have left.
        let _ = self.reply.send(ending);
    }
}
