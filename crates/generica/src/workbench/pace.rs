//! Sizes batches by time, so that a killed run loses little whatever the model's speed.

use std::time::Duration;

/// How long a batch should take, unless another time is asked for.
const TARGET: Duration = Duration::from_secs(2);
/// A batch is at most this many times the one before, in case that one was unusually easy.
const MOST_GROWTH: f64 = 4.0;

/// Learns how much work fits in a batch. Work is in any unit that time is roughly proportional to.
#[derive(Debug)]
pub struct Pace {
    target: Duration,
    budget: f64,
    /// The seconds and work of the quickest batch.
    quickest: Option<(f64, f64)>,
    /// The seconds spent once a batch, on a shared context or a distant server.
    overhead: Option<f64>,
}

impl Default for Pace {
    fn default() -> Self {
        Self::aiming_at(TARGET)
    }
}

impl Pace {
    pub(super) fn aiming_at(target: Duration) -> Self {
        Self {
            target,
            budget: 0.0,
            quickest: None,
            overhead: None,
        }
    }

    /// Whether a batch that holds `work` has room for `more`. The first batch has one item.
    pub fn has_room(&self, work: usize, more: usize) -> bool {
        work == 0 || (work + more) as f64 <= self.budget
    }

    pub(super) fn record(&mut self, work: usize, time: Duration) {
        if work == 0 {
            return;
        }
        let seconds = time.as_secs_f64();
        let work = work as f64;
        let quickest = self.quickest.filter(|quickest| quickest.0 < seconds);
        let (least_seconds, least_work) =
            *self.quickest.insert(quickest.unwrap_or((seconds, work)));
        if work >= 1.5 * least_work {
            let seconds_for_one = (seconds - least_seconds) / (work - least_work);
            self.overhead = Some(least_seconds - seconds_for_one * least_work);
        }
        // Where overhead alone fills the target, single rows would be slow without being safer.
        let target = (self.target.as_secs_f64()).max(2.0 * self.overhead.unwrap_or(least_seconds));
        self.budget = work * (target / seconds).min(MOST_GROWTH);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The rows and seconds of the last of some batches.
    fn settled(seconds_a_batch: f64, seconds_a_row: f64) -> (usize, f64) {
        let mut pace = Pace::default();
        let mut last = (0, 0.0);
        for _ in 0..20 {
            let rows = (0..1000).take_while(|&rows| pace.has_room(rows, 1)).count();
            last = (rows, seconds_a_batch + seconds_a_row * rows as f64);
            pace.record(rows, Duration::from_secs_f64(last.1));
        }
        last
    }

    #[test]
    fn batches_settle_on_the_target_unless_that_only_adds_cost() {
        assert_eq!(settled(0.0, 0.0), (1000, 0.0));
        assert_eq!(settled(0.0, 0.125), (16, 2.0));
        assert_eq!(settled(0.0, 8.0), (1, 8.0));
        let (rows, seconds) = settled(5.0, 0.125);
        assert!(rows > 30 && seconds < 10.5, "{rows} rows in {seconds} s");
    }
}
