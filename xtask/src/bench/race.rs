//! Runs contenders in turn on one workload, checks their answers and prints their ratios.

use std::time::Instant;

use anyhow::{Result, ensure};
use generica_engine::testing::{multiply_adds, peak_multiply_adds};

/// What one run gave. Contenders' answers are compared number by number.
#[derive(serde::Deserialize)]
pub struct Lap {
    pub seconds: f64,
    pub answers: Vec<f64>,
}

/// Times work that is done in this process.
pub fn timed(work: impl FnOnce() -> Result<Vec<f64>>) -> Result<Lap> {
    let started = Instant::now();
    let answers = work()?;
    Ok(Lap {
        seconds: started.elapsed().as_secs_f64(),
        answers,
    })
}

pub struct Contender<'a> {
    name: &'static str,
    /// How far its answers may be from the first contender's; `None` if it answers another question.
    tolerance: Option<f64>,
    is_slow: bool,
    /// Its argument says whether this is only a warm-up, for which a little of the work will do.
    run: Box<dyn Fn(bool) -> Result<Lap> + 'a>,
}

impl<'a> Contender<'a> {
    pub fn new(
        name: &'static str,
        tolerance: Option<f64>,
        run: impl Fn(bool) -> Result<Lap> + 'a,
    ) -> Self {
        Self {
            name,
            tolerance,
            is_slow: false,
            run: Box::new(run),
        }
    }

    /// Runs in the first round alone.
    pub fn slow(self) -> Self {
        Self {
            is_slow: true,
            ..self
        }
    }
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The conditions that every race shares.
pub struct Track {
    pub instructions: &'static str,
    threads: usize,
    rounds: usize,
    skip_slow: bool,
}

impl Track {
    pub fn new(threads: usize, rounds: usize, skip_slow: bool) -> Result<Self> {
        let (instructions, peak) = peak_multiply_adds(threads)?;
        println!(
            "{threads} threads of {instructions}; peak {:.0} GFLOP/s in f32",
            2.0 * peak / 1e9
        );
        Ok(Self {
            instructions,
            threads,
            rounds,
            skip_slow,
        })
    }

    /// Compares the `contenders` with the first of them, and returns each one's answers.
    pub fn race(
        &self,
        title: &str,
        items: usize,
        mut contenders: Vec<Contender<'_>>,
    ) -> Result<Vec<Vec<f64>>> {
        contenders.retain(|contender| !(self.skip_slow && contender.is_slow));
        // For each contender, its laps, each with the share of the peak that its products reached.
        let mut laps: Vec<Vec<(Lap, f64)>> = contenders.iter().map(|_| Vec::new()).collect();
        for contender in &contenders {
            (contender.run)(true)?;
        }
        for round in 0..self.rounds {
            // The clock rate drifts, so the peak is measured beside the work.
            let (_, peak) = peak_multiply_adds(self.threads)?;
            for (contender, laps) in contenders.iter().zip(&mut laps) {
                if round == 0 || !contender.is_slow {
                    let before = multiply_adds();
                    let lap = (contender.run)(false)?;
                    let share = (multiply_adds() - before) as f64 / lap.seconds / peak;
                    laps.push((lap, share));
                }
            }
        }

        println!(
            "\n{title}\n  {:<28}{:>10}{:>13}{:>15}{:>20}",
            "", "a second", "time / first", "share of peak", "largest difference"
        );
        let first = &laps[0];
        for (contender, own) in contenders.iter().zip(&laps) {
            let rate = median(own.iter().map(|(lap, _)| items as f64 / lap.seconds));
            let ratio = median(
                own.iter()
                    .zip(first)
                    .map(|(own, first)| own.0.seconds / first.0.seconds),
            );
            let share = Some(median(own.iter().map(|lap| lap.1))).filter(|&share| share > 0.0);
            let difference = contender
                .tolerance
                .map(|tolerance| agreement(contender.name, &own[0].0, &first[0].0, tolerance));
            println!(
                "  {:<28}{rate:>10.2}{ratio:>13.2}{:>15}{:>20}",
                contender.name,
                share
                    .map(|share| format!("{:.0}%", 100.0 * share))
                    .unwrap_or_default(),
                difference
                    .transpose()?
                    .map(|difference| format!("{difference:.5}"))
                    .unwrap_or_default(),
            );
        }
        Ok(laps
            .into_iter()
            .map(|mut laps| laps.swap_remove(0).0.answers)
            .collect())
    }
}

/// The largest difference between two laps' answers, which must be within `tolerance`.
fn agreement(name: &str, own: &Lap, first: &Lap, tolerance: f64) -> Result<f64> {
    let count = own.answers.len();
    let expected = first.answers.len();
    ensure!(
        count == expected && count > 0,
        "{name} gave {count} answers, not {expected}"
    );
    let differences = own
        .answers
        .iter()
        .zip(&first.answers)
        .map(|(own, first)| (own - first).abs());
    let largest = differences.max_by(f64::total_cmp).unwrap_or_default();
    ensure!(
        largest <= tolerance,
        "the answers of {name} differ by up to {largest}"
    );
    Ok(largest)
}
