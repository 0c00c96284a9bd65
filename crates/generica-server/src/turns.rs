//! Decides whose work runs, and on which seat.
//!
//! A turn is one batch. Several run at once, each on threads of its own, so the system shares the
//! cores out however long a unit takes. Requests get seats in the order in which they came, and go
//! to the back after each turn. One that is large, or has run for long, is heavy: it never shares a
//! batch, and cannot have the last seats. Between a model's layers, a turn gives way to younger ones.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use generica::workbench::{Call, Cost, Unit};
use tokio::sync::oneshot;

use crate::failure::Failure;
use crate::job::{Job, Results};

pub const SEATS: usize = 6;
const HEAVY_SEATS: usize = 4;
/// For heavy requests and slow commands together. A slow one may be heavy without showing it yet.
const DEAR_SEATS: usize = 5;
/// A request is heavy if its texts and options have more bytes than this, or once it has run so long.
const LIGHT_BYTES: usize = 2000;
const LIGHT_TIME: Duration = Duration::from_secs(5);
/// A turn gives way to those whose requests have run for less than half as long as its own, and less
/// than this. A large request starts out as if it had run for twice this.
const YOUTH: Duration = Duration::from_secs(30);
/// How long a request waits for a busy seat that has its worker, before it starts another.
const PATIENCE: Duration = Duration::from_secs(1);
/// A turn gives way for at most this many times as long as it just ran, so that it always gets on.
const MOST_DEFERENCE: u32 = 8;
/// How soon a thread that waits sees that time has passed, or that a client has left.
const NAP: Duration = Duration::from_millis(100);

/// A job, with what its turns depend on.
pub struct Contender {
    pub job: Job,
    /// Whether its units may be in a batch with those of others.
    pub may_share: bool,
    /// How long it has run.
    pub served: Duration,
    waiting_since: Instant,
    reply: oneshot::Sender<Result<Results, Failure>>,
}

impl Contender {
    pub fn is_heavy(&self) -> bool {
        self.served >= LIGHT_TIME
    }

    fn is_dear(&self) -> bool {
        self.is_heavy() || self.job.call.cost() == Cost::Slow
    }

    fn shares_with(&self, other: &Self) -> bool {
        let is_willing = |each: &Self| each.may_share && !each.is_dear();
        is_willing(self) && is_willing(other) && self.job.call.is_like(&other.job.call)
    }

    pub fn end(self, ending: Result<Results, Failure>) {
        // Its place must be free by the time that its client asks again.
        drop(self.job);
        let _ = self.reply.send(ending);
    }
}

#[derive(Default)]
pub struct Turns {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<Contender>,
    seats: [Seat; SEATS],
}

#[derive(Default)]
struct Seat {
    /// That of the worker which it has, or is starting.
    call: Option<Arc<Call>>,
    has_worker: bool,
    last_used: Option<Instant>,
    turn: Option<Turn>,
}

struct Turn {
    began: Instant,
    /// When it last gave way.
    resumed: Instant,
    /// How long its request had run before.
    served: Duration,
    is_heavy: bool,
    is_dear: bool,
}

impl Turn {
    fn age(&self) -> Duration {
        self.served + self.began.elapsed()
    }
}

impl Turns {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait<'a>(&self, state: MutexGuard<'a, State>, most: Duration) -> MutexGuard<'a, State> {
        let woken = self.changed.wait_timeout(state, most);
        woken.unwrap_or_else(PoisonError::into_inner).0
    }

    /// Queues `job`. Its ending never comes if its seat panics.
    pub fn enter(&self, job: Job) -> oneshot::Receiver<Result<Results, Failure>> {
        let options = serde_json::json!(job.call.options()).to_string();
        let is_large =
            options.len() + job.units.iter().map(Unit::work).sum::<usize>() > LIGHT_BYTES;
        let (reply, replied) = oneshot::channel();
        self.state().waiting.push_back(Contender {
            job,
            may_share: true,
            served: if is_large { 2 * YOUTH } else { Duration::ZERO },
            waiting_since: Instant::now(),
            reply,
        });
        self.changed.notify_all();
        replied
    }

    /// Waits for the next turn on `seat`, and gives the requests that share it.
    pub fn begin(&self, seat: usize) -> Vec<Contender> {
        let mut state = self.state();
        loop {
            state.forget_abandoned();
            if let Some(contenders) = state.begin(seat) {
                self.changed.notify_all();
                return contenders;
            }
            let is_idle = state.waiting.is_empty();
            state = self.wait(state, if is_idle { Duration::MAX } else { NAP });
        }
    }

    pub fn note_worker(&self, seat: usize) {
        self.state().seats[seat].has_worker = true;
    }

    /// Pauses the turn on `seat` for younger ones. Returns whether it may go on: it may not if it
    /// has become heavy and there is no seat for that.
    pub fn give_way(&self, seat: usize, is_wanted: impl Fn() -> bool) -> bool {
        let mut state = self.state();
        state.forget_abandoned();
        let has_heavy_seat = state.count(|turn| turn.is_heavy) < HEAVY_SEATS;
        let Some(turn) = &mut state.seats[seat].turn else {
            return true;
        };
        if !turn.is_heavy && turn.age() >= LIGHT_TIME {
            if !has_heavy_seat {
                return false;
            }
            (turn.is_heavy, turn.is_dear) = (true, true);
        }
        let young = YOUTH.min(turn.age() / 2);
        let until = Instant::now() + turn.resumed.elapsed() * MOST_DEFERENCE;
        while state.count(|other| other.age() < young) > 0
            && is_wanted()
            && let Some(left) = until.checked_duration_since(Instant::now())
        {
            state = self.wait(state, left.min(NAP));
        }
        if let Some(turn) = &mut state.seats[seat].turn {
            turn.resumed = Instant::now();
        }
        true
    }

    /// Frees `seat`, and sends the `unfinished` to the back.
    pub fn end(&self, seat: usize, has_worker: bool, unfinished: Vec<Contender>) {
        let mut state = self.state();
        let seat = &mut state.seats[seat];
        seat.turn = None;
        seat.last_used = Some(Instant::now());
        if !has_worker {
            *seat = Seat::default();
        }
        for mut contender in unfinished {
            contender.waiting_since = Instant::now();
            state.waiting.push_back(contender);
        }
        self.changed.notify_all();
    }
}

impl State {
    fn forget_abandoned(&mut self) {
        self.waiting.retain(|each| !each.job.ticket.is_abandoned());
    }

    fn count(&self, counts: impl Fn(&Turn) -> bool) -> usize {
        let turns = self.seats.iter().filter_map(|seat| seat.turn.as_ref());
        turns.filter(|turn| counts(turn)).count()
    }

    /// Begins a turn on `seat`, if that is the seat for the first request that can have one.
    fn begin(&mut self, seat: usize) -> Option<Vec<Contender>> {
        let (place, chosen) = (self.waiting.iter().enumerate())
            .find_map(|(place, each)| Some((place, self.seat_for(each)?)))?;
        if chosen != seat {
            return None;
        }
        let first = self.waiting.remove(place)?;
        let (mut contenders, others): (VecDeque<_>, _) =
            (self.waiting.drain(..)).partition(|each| each.shares_with(&first));
        self.waiting = others;
        let seat = &mut self.seats[seat];
        seat.has_worker &= seat.is_for(&first);
        seat.call = Some(first.job.call.clone());
        seat.turn = Some(Turn {
            began: Instant::now(),
            resumed: Instant::now(),
            served: first.served,
            is_heavy: first.is_heavy(),
            is_dear: first.is_dear(),
        });
        contenders.push_front(first);
        Some(contenders.into())
    }

    fn seat_for(&self, contender: &Contender) -> Option<usize> {
        if (contender.is_heavy() && self.count(|turn| turn.is_heavy) >= HEAVY_SEATS)
            || (contender.is_dear() && self.count(|turn| turn.is_dear) >= DEAR_SEATS)
        {
            return None;
        }
        let free = || (0..SEATS).filter(|&seat| self.seats[seat].turn.is_none());
        if let Some(seat) = free().find(|&seat| self.seats[seat].is_for(contender)) {
            return Some(seat);
        }
        // A worker that is starting may be fetching a model, which a second could only wait for.
        let is_worth_waiting = |seat: &Seat| {
            let since = |turn: &Turn| turn.began.min(contender.waiting_since);
            let is_soon_free = seat.turn.iter().any(|it| since(it).elapsed() < PATIENCE);
            seat.is_for(contender) && (is_soon_free || !seat.has_worker)
        };
        if self.seats.iter().any(is_worth_waiting) {
            return None;
        }
        free().min_by_key(|&seat| self.seats[seat].last_used)
    }
}

impl Seat {
    fn is_for(&self, contender: &Contender) -> bool {
        (self.call.as_ref()).is_some_and(|call| call.is_like(&contender.job.call))
    }
}

#[cfg(test)]
mod tests;
