//! A run as its user meets it: the progress line, Ctrl-C, and how to go on after a failure.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use anyhow::Result;
use generica::workbench::{Answered, Answers};
use generica_tables::run::{Run, RunError, Tally};
use indicatif::ProgressBar;
use serde::Serialize;

use crate::progress::{self, Meter};
use crate::terminal;

/// The status of a program that Ctrl-C ended, by the shells' convention.
pub const INTERRUPTED: i32 = 130;

/// The job that a signal stops.
static CURRENT: Mutex<Weak<Shared>> = Mutex::new(Weak::new());
static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Call [`write_all`](Self::write_all), and then [`end`](Self::end) it whatever happened.
pub struct Job {
    shared: Arc<Shared>,
    meter: Meter,
}

struct Shared {
    run: Run,
    file: Option<PathBuf>,
    line: ProgressBar,
}

impl Job {
    pub(super) fn new(run: Run, file: Option<&Path>) -> Self {
        let is_shown = file.is_some() || !terminal::is_watched();
        let meter = Meter::new(is_shown, run.tally().rows);
        // A device or a named pipe cannot be resumed, and closing it may wait for ever.
        let file = file.filter(|file| file.is_file() || !file.exists());
        if let (Some(file), 1..) = (file, run.resumed_units()) {
            let file = file.display();
            let rows = progress::count_rows(run.tally().rows);
            meter
                .line()
                .suspend(|| progress::report(&format!("Resuming {file}, which has {rows}")));
            meter
                .line()
                .set_message("Passing over the input that is done");
        }
        let shared = Arc::new(Shared {
            run,
            file: file.map(Path::to_owned),
            line: meter.line().clone(),
        });
        if file.is_some() {
            *CURRENT.lock().unwrap_or_else(PoisonError::into_inner) = Arc::downgrade(&shared);
            // This declines if a signal is ignored, as under nohup, which must stay so. A signal
            // that then kills the run costs only the rows since the last checkpoint.
            let _ = ctrlc::try_set_handler(on_signal);
        }
        Self { shared, meter }
    }

    fn run(&self) -> &Run {
        &self.shared.run
    }

    /// Passes over what an earlier run did, without answering it again.
    pub fn skip_done<R>(&mut self, answers: &mut Answers<R>) -> Result<()> {
        let share = answers.skip_done(self.run())?;
        self.advance(share)
    }

    /// Writes every result. `observe` sees each that is taken from `answers`, even if writing fails.
    pub fn write_all<R: Serialize>(
        &mut self,
        answers: &mut Answers<R>,
        mut observe: impl FnMut(&Answered<R>, &Self),
    ) -> Result<()> {
        for batch in answers {
            let batch = batch?;
            batch.warnings.iter().for_each(|warning| self.warn(warning));
            batch.answered.iter().for_each(|it| observe(it, self));
            for answered in &batch.answered {
                answered.write(self.run())?;
            }
            self.advance(batch.share)?;
        }
        Ok(())
    }

    /// Hands on the rows so far, and shows progress. `share` is the part of the input that is done.
    fn advance(&mut self, share: Option<f64>) -> Result<()> {
        self.run().flush()?;
        self.meter
            .update(self.run().tally().rows, share, self.run().has_begun());
        Ok(())
    }

    pub fn warn(&self, warning: &str) {
        (self.meter.line()).suspend(|| progress::report_warning(warning));
    }

    /// Finishes the run if its `work` succeeded. If not, it leaves what is done well formed.
    pub fn end(self, work: Result<()>) -> Result<Tally> {
        let run = self.run();
        self.meter.line().set_message("Closing the output");
        let ended = match work {
            Ok(()) => run.finish().map_err(Into::into),
            Err(error) => {
                if let Err(also) = run.stop() {
                    self.warn(&also.to_string());
                }
                Err(error)
            }
        };
        self.meter.line().finish_and_clear();
        // The thread that took the signal ends the process, once the output is closed.
        while ended.is_err() && IS_INTERRUPTED.load(Ordering::SeqCst) {
            std::thread::park();
        }
        // A fault in the input would only be met again.
        ended.map_err(|error| match self.shared.advice() {
            Some(advice) if !is_in_input(&error) => error.context(advice),
            _ => error,
        })
    }
}

fn is_in_input(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(generica::Error::Read(_)))
        || matches!(error.downcast_ref(), Some(RunError::Read(_)))
}

impl Shared {
    fn advice(&self) -> Option<String> {
        let file = self.file.as_ref().filter(|_| self.run.has_begun())?;
        Some(format!(
            "{} is unfinished (add --resume to go on)",
            file.display()
        ))
    }
}

/// The first signal closes the output without waiting for the batch at hand; a second waits for nothing.
fn on_signal() {
    let current = CURRENT.lock().unwrap_or_else(PoisonError::into_inner);
    let is_first = !IS_INTERRUPTED.swap(true, Ordering::SeqCst);
    let Some(job) = current.upgrade().filter(|_| is_first) else {
        std::process::exit(INTERRUPTED);
    };
    std::thread::spawn(move || {
        job.line.set_message("Closing the output");
        let stopped = job.run.stop();
        job.line.finish_and_clear();
        if let Err(error) = &stopped {
            progress::report_error(&error.to_string());
        }
        if let Some(advice) = job.advice().filter(|_| !matches!(stopped, Ok(false))) {
            progress::report(&format!("Stopped: {advice}"));
        }
        std::process::exit(INTERRUPTED);
    });
}
