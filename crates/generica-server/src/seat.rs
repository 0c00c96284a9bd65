//! A thread that answers one batch in each turn that it is given.

use std::io;
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use generica::models::{interruptible, use_own_threads};
use generica::workbench::{Answered, Call, Pace, Unit, Worker};
use serde_json::Value;

use crate::downloads::Downloads;
use crate::failure::Failure;
use crate::turns::{Contender, Turns};

/// Work that uses no model can give way only between batches.
const BATCH_TIME: Duration = Duration::from_millis(500);

struct Seat {
    number: usize,
    turns: Arc<Turns>,
    downloads: Downloads,
    threads: Option<NonZeroUsize>,
    /// How its threads run, once it has started them.
    in_background: Option<bool>,
    /// Kept until another is asked for, since it has the shared parts of its prompts computed.
    worker: Option<(Arc<Call>, Worker<Value>)>,
}

pub fn start(
    number: usize,
    turns: Arc<Turns>,
    downloads: Downloads,
    threads: Option<NonZeroUsize>,
) -> io::Result<()> {
    let serve = move || {
        let mut seat = Seat {
            number,
            turns,
            downloads,
            threads,
            in_background: None,
            worker: None,
        };
        loop {
            let contenders = seat.turns.begin(number);
            // A panic in writing results drops the requests at hand, whose clients get an error.
            let unfinished = catch_unwind(AssertUnwindSafe(|| seat.serve(contenders)));
            let has_worker = seat.worker.is_some();
            (seat.turns).end(number, has_worker, unfinished.unwrap_or_default());
        }
    };
    std::thread::Builder::new()
        .name("seat".into())
        .spawn(serve)
        .map(drop)
}

impl Seat {
    /// Gives back those that need another turn.
    fn serve(&mut self, mut contenders: Vec<Contender>) -> Vec<Contender> {
        let began = Instant::now();
        let was_stopped = Arc::new(AtomicBool::new(false));
        let should_stop = self.should_stop(&contenders, was_stopped.clone());
        let mut batch = Batch::default();
        let work = AssertUnwindSafe(|| self.answer(&mut contenders, &mut batch));
        let answered = interruptible(should_stop, || catch_unwind(work));
        let last_served = batch.owners.iter().copied().max().unwrap_or(0);
        for contender in &mut contenders[..=last_served] {
            contender.served += began.elapsed();
        }
        let failure = match answered.unwrap_or_else(|_| Err(Failure::crashed())) {
            _ if was_stopped.load(Relaxed) => None,
            Ok(rows) => {
                let unfinished = batch.deliver(rows, contenders);
                if !unfinished.is_empty() {
                    let is_wanted = |each: &Contender| !each.job.ticket.is_abandoned();
                    (self.turns).give_way(self.number, || unfinished.iter().any(is_wanted));
                }
                return unfinished;
            }
            Err(failure) => Some(failure),
        };
        self.worker = None;
        batch.give_back(&mut contenders);
        match failure {
            Some(failure) if contenders.len() == 1 => contenders.remove(0).end(Err(failure)),
            // Each tries again alone, which shows whose fault it was.
            Some(_) => contenders
                .iter_mut()
                .for_each(|each| each.may_share = false),
            None => {}
        }
        contenders
    }

    /// What a model asks before each layer.
    fn should_stop(
        &self,
        contenders: &[Contender],
        was_stopped: Arc<AtomicBool>,
    ) -> impl Fn() -> bool + Send + Sync + use<> {
        let (turns, number) = (self.turns.clone(), self.number);
        let tickets: Vec<_> = contenders.iter().map(|it| it.job.ticket.clone()).collect();
        move || {
            let is_wanted = || tickets.iter().any(|ticket| !ticket.is_abandoned());
            if !(turns.give_way(number, is_wanted) && is_wanted()) {
                was_stopped.store(true, Relaxed);
            }
            was_stopped.load(Relaxed)
        }
    }

    /// Fills `batch`, and gives the rows of each of its units.
    fn answer(
        &mut self,
        contenders: &mut [Contender],
        batch: &mut Batch,
    ) -> Result<Vec<Vec<Value>>, Failure> {
        // One layer of a long pass takes seconds, and only the system can make it give way sooner.
        let is_heavy = contenders[0].is_heavy();
        if self.in_background != Some(is_heavy) {
            use_own_threads(self.threads, is_heavy).map_err(generica::Error::from)?;
            self.in_background = Some(is_heavy);
        }
        let call = contenders[0].job.call.clone();
        let kept = self.worker.take().filter(|(own, _)| own.is_like(&call));
        let (call, worker) = self.worker.insert(match kept {
            Some(kept) => kept,
            None => {
                let worker = call.start().inspect_err(|_| self.downloads.clear())?;
                (call, worker.with_batches_of(BATCH_TIME))
            }
        });
        self.turns.note_worker(self.number);
        batch.fill(contenders, call.command().batch, worker.pace());
        Ok(worker.answer(&batch.units)?)
    }
}

/// Units taken in turn from several requests.
#[derive(Default)]
struct Batch {
    units: Vec<Unit>,
    /// The place of each unit's request.
    owners: Vec<usize>,
}

impl Batch {
    fn fill(&mut self, contenders: &mut [Contender], most_units: usize, pace: &Pace) {
        let mut work = 0;
        while contenders.iter().any(|each| !each.job.units.is_empty()) {
            for (place, Contender { job, .. }) in contenders.iter_mut().enumerate() {
                if let Some(more) = job.units.front().map(Unit::work) {
                    if self.units.len() == most_units || !pace.has_room(work, more) {
                        return;
                    }
                    work += more;
                    self.units.extend(job.units.pop_front());
                    self.owners.push(place);
                }
            }
        }
    }

    fn give_back(self, contenders: &mut [Contender]) {
        for (owner, unit) in self.owners.into_iter().zip(self.units).rev() {
            contenders[owner].job.units.push_front(unit);
        }
    }

    /// Gives back the unfinished, with those first that had no room in the batch.
    fn deliver(self, rows: Vec<Vec<Value>>, contenders: Vec<Contender>) -> Vec<Contender> {
        let mut shares: Vec<_> = contenders.into_iter().map(|it| (it, Vec::new())).collect();
        for ((owner, unit), rows) in self.owners.into_iter().zip(self.units).zip(rows) {
            shares[owner].1.push(Answered { unit, rows });
        }
        shares.sort_by_key(|(_, share)| !share.is_empty());
        let mut unfinished = Vec::new();
        for (mut contender, share) in shares {
            match contender.job.advance(share).transpose() {
                Some(ending) => contender.end(ending),
                None => unfinished.push(contender),
            }
        }
        unfinished
    }
}
