//! Which trials run, and which rows and learning rate each of their steps gets.

use std::num::NonZeroUsize;

use serde::{Deserialize, Serialize};

use super::FineTuneOptions;
use crate::judge::Task;
use crate::train::{Settings, TrainError};

/// The learning rate rises during one step in this many. The paper does not say.
const WARM_UP_DIVISOR: usize = 10;

/// The values in the paper's Tables 11 and 12, each list starting with the one that it chose.
struct Grid {
    batch_sizes: &'static [usize],
    learning_rates: &'static [f64],
    epochs: &'static [usize],
}

const VIABILITY: Grid = Grid {
    batch_sizes: &[16, 32, 64],
    learning_rates: &[1e-5, 3e-5, 3e-6],
    epochs: &[5, 3, 1],
};

const VALIDITY: Grid = Grid {
    batch_sizes: &[16, 32, 64],
    learning_rates: &[3e-5, 1e-4, 1e-5, 3e-6, 1e-6, 3e-7],
    epochs: &[3, 1],
};

/// One trial.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Schedule {
    rows: usize,
    batch_size: usize,
    learning_rate: f64,
    epochs: usize,
    seed: u64,
}

impl Schedule {
    pub fn all(
        task: Task,
        rows: usize,
        options: &FineTuneOptions,
    ) -> Result<Vec<Self>, TrainError> {
        fn axis<T: Copy>(given: Option<T>, paper: &[T], grid: bool) -> Vec<T> {
            let paper = if grid { paper } else { &paper[..1] };
            given.map_or_else(|| paper.to_vec(), |given| vec![given])
        }

        if let Some(rate) = options
            .learning_rate
            .filter(|rate| !(*rate > 0.0 && *rate <= 1.0))
        {
            return Err(TrainError::BadOption(format!(
                "the learning rate must be above 0 and at most 1, not {rate}"
            )));
        }
        let paper = if task == Task::Viability {
            VIABILITY
        } else {
            VALIDITY
        };
        let count = |given: Option<NonZeroUsize>, paper| {
            axis(given.map(NonZeroUsize::get), paper, options.grid)
        };
        let mut schedules = Vec::new();
        for batch_size in count(options.batch_size, paper.batch_sizes) {
            for learning_rate in axis(options.learning_rate, paper.learning_rates, options.grid) {
                schedules.extend(
                    count(options.epochs, paper.epochs)
                        .into_iter()
                        .map(|epochs| Self {
                            rows,
                            batch_size,
                            learning_rate,
                            epochs,
                            seed: options.seed,
                        }),
                );
            }
        }
        Ok(schedules)
    }

    pub fn settings(&self) -> Settings {
        Settings::FineTune {
            batch_size: self.batch_size,
            learning_rate: self.learning_rate,
            epochs: self.epochs,
        }
    }

    pub fn steps_per_epoch(&self) -> usize {
        self.rows.div_ceil(self.batch_size)
    }

    pub fn steps(&self) -> usize {
        self.epochs.saturating_mul(self.steps_per_epoch())
    }

    /// Rises linearly to the peak, then falls linearly towards zero.
    pub fn learning_rate(&self, step: usize) -> f32 {
        let warm_up = self.steps() / WARM_UP_DIVISOR;
        let rising = (step + 1) as f64 / (warm_up + 1) as f64;
        let falling = (self.steps() - step) as f64 / (self.steps() - warm_up) as f64;
        (self.learning_rate * rising.min(falling)) as f32
    }

    /// The rows of `step`, and the seed of its dropout. Neither depends on the steps that ran
    /// before, so a checkpoint needs no random state.
    pub fn batch(&self, step: usize) -> (Vec<usize>, u64) {
        let epoch = step / self.steps_per_epoch();
        let place = step % self.steps_per_epoch();
        let mut seeds = fastrand::Rng::with_seed(self.seed);
        let mut random = (0..epoch).fold(seeds.fork(), |_, _| seeds.fork());
        let mut order = Vec::from_iter(0..self.rows);
        random.shuffle(&mut order);
        let rows = order
            .into_iter()
            .skip(place * self.batch_size)
            .take(self.batch_size);
        (rows.collect(), random.u64(..).wrapping_add(place as u64))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_grids_and_choices_are_the_papers() {
        let mut options = FineTuneOptions::default();
        let chosen = |task| {
            Schedule::all(task, 100, &options).unwrap()[0]
                .settings()
                .to_string()
        };
        assert_eq!(
            chosen(Task::Viability),
            "batch size 16, learning rate 1e-5, epochs 5"
        );
        assert_eq!(
            chosen(Task::Exception),
            "batch size 16, learning rate 3e-5, epochs 3"
        );
        options.grid = true;
        let count = |task| Schedule::all(task, 100, &options).unwrap().len();
        assert_eq!(Task::ALL.map(count), [36, 36, 27]);
    }

    #[test]
    fn each_epoch_has_every_row_once_in_a_new_order() {
        let schedule = Schedule::all(Task::Exception, 100, &FineTuneOptions::default()).unwrap()[0];
        let epoch = |epoch: usize| {
            (0..7)
                .flat_map(|place| schedule.batch(7 * epoch + place).0)
                .collect::<Vec<_>>()
        };
        assert_ne!(epoch(0), epoch(1));
        for mut rows in (0..3).map(epoch) {
            rows.sort();
            assert_eq!(rows, Vec::from_iter(0..100));
        }
        let rates: Vec<_> = (0..schedule.steps())
            .map(|step| schedule.learning_rate(step))
            .collect();
        assert!(rates[..=2].is_sorted() && rates[2..].iter().rev().is_sorted());
        assert!(rates[2] == 3e-5 && rates[20] > 0.0);
    }
}
