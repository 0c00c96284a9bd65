//! Everything that goes to standard error: messages, download bars and activity.

use std::io::Write;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use console::style;
use generica::models::DownloadEvent;
use generica::workbench::{Progress, Workbench};
use generica_tables::records::escape;
use indicatif::{DecimalBytes, HumanCount, ProgressBar, ProgressFinish, ProgressStyle};

use crate::terminal;

/// Unlike `eprintln!`, this does not panic when standard error is closed.
fn write_line(safe: &str) {
    let _ = writeln!(std::io::stderr(), "{safe}");
}

pub(crate) fn report(message: &str) {
    write_line(&escape(message));
}

/// For a message with colours.
pub(crate) fn report_view(view: impl Fn() -> String) {
    write_line(&terminal::drawn(view));
}

pub(crate) fn report_error(message: &str) {
    let label = style("error:").for_stderr().red().bold();
    write_line(&format!("{label} {}", escape(message)));
}

pub(crate) fn report_warning(message: &str) {
    let label = style("warning:").for_stderr().yellow().bold();
    write_line(&format!("{label} {}", escape(message)));
}

fn styled(bar: ProgressBar, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    let bar = bar
        .with_style(style.progress_chars("━╸ "))
        .with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(120));
    bar
}

/// A line that shows work going on, on a terminal only, until it is dropped. Its prefix is for lines above it.
pub(crate) fn activity(message: &str) -> ProgressBar {
    styled(
        ProgressBar::new_spinner().with_message(escape(message)),
        "{prefix}{spinner:.cyan} {wide_msg}",
    )
}

/// The progress of a run: a line on a terminal, and else a message now and then, for a log.
pub struct Meter {
    line: ProgressBar,
    is_shown: bool,
    /// The time, rows and share of the input at which this run's own work began.
    start: (Instant, u64, f64),
    last_logged: Instant,
}

impl Meter {
    const LOG_PAUSE: Duration = Duration::from_secs(60);

    /// For a run that has `rows` from before.
    pub fn new(is_shown: bool, rows: u64) -> Self {
        let now = Instant::now();
        Self {
            line: if is_shown {
                activity("Waiting for the first row")
            } else {
                ProgressBar::hidden()
            },
            is_shown,
            start: (now, rows, 0.0),
            last_logged: now,
        }
    }

    pub(crate) fn line(&self) -> &ProgressBar {
        &self.line
    }

    /// Until the run `has_begun` it passes over earlier work, which says nothing of its speed.
    pub fn update(&mut self, rows: u64, share: Option<f64>, has_begun: bool) {
        if !has_begun {
            self.start = (Instant::now(), rows, share.unwrap_or_default());
            return;
        }
        let (started, first_rows, first_share) = self.start;
        let shares = share.map(|share| (first_share, share));
        let message = describe_progress((first_rows, rows), shares, started.elapsed());
        if !self.line.is_hidden() {
            self.line.set_message(message);
        } else if self.is_shown && self.last_logged.elapsed() >= Self::LOG_PAUSE {
            self.last_logged = Instant::now();
            report(&message);
        }
    }
}

/// Each pair is the value when the run began, and `time` later.
fn describe_progress(rows: (u64, u64), shares: Option<(f64, f64)>, time: Duration) -> String {
    let seconds = time.as_secs_f64().max(1e-3);
    let new_rows = (rows.1 - rows.0) as f64;
    let mut message = format!("{} in {}", count_rows(rows.1), clock(seconds));
    message += &match new_rows / seconds {
        rate @ 100.0.. => format!(", {} a second", HumanCount(rate as u64)),
        rate @ 1.0.. => format!(", {rate:.1} a second"),
        rate => format!(", {:.1} a minute", rate * 60.0),
    };
    if let Some((first, share)) = shares.filter(|(first, share)| share > first) {
        let left = clock(seconds * (1.0 - share).max(0.0) / (share - first));
        message += &format!("; {}% done, {left} left", (share * 100.0).floor());
    }
    message
}

pub(crate) fn count_rows(rows: u64) -> String {
    format!(
        "{} row{}",
        HumanCount(rows),
        if rows == 1 { "" } else { "s" }
    )
}

fn clock(seconds: f64) -> String {
    match seconds.round() as u64 {
        seconds @ ..60 => format!("{seconds} s"),
        seconds @ ..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        seconds => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    }
}

/// `bench`, with its warnings, downloads and studies shown.
pub fn shown(bench: Workbench) -> Workbench {
    let state = Mutex::new((download_reporter(), None));
    bench.warning(report_warning).reporting(move |progress| {
        let (show_download, study) = &mut *state.lock().unwrap_or_else(PoisonError::into_inner);
        match *progress {
            Progress::Downloads { models, bytes, folder, has_small_set } => {
let total = DecimalBytes(bytes);
let folder = folder.display();
                report(&format!("This needs {models} models, {total} in all. They are fetched once, into {folder}."));
                if has_small_set {
                    report("For a smaller set-up, press Ctrl-C and add --small.");
                }
            }
            Progress::Download(ref event) => {
                *study = None;
                show_download(event.clone());
            }
            Progress::Work { task, done, total } => show_work(study, task, done, total),
            _ => {}
        }
    })
}

/// `current` is a study's task that is under way, with its meter.
fn show_work(current: &mut Option<(String, Meter)>, task: &str, done: usize, total: usize) {
    if done == total {
        *current = None;
        return;
    }
    let has_begun = current.as_ref().is_some_and(|(name, _)| name == task);
    if !has_begun {
        *current = None;
        report(&format!("{task}: {} to do", total - done));
    }
    let (_, meter) = current.get_or_insert_with(|| (task.into(), Meter::new(true, done as u64)));
    meter.update(done as u64, Some(done as f64 / total as f64), has_begun);
}

/// Shows downloads as they happen.
pub(crate) fn download_reporter() -> impl FnMut(DownloadEvent) + Send {
    let mut bar = ProgressBar::hidden();
    move |event| match event {
        DownloadEvent::Started {
            name,
            total_bytes,
            resumed_bytes,
        } => {
            let resuming = if resumed_bytes > 0 { ", resuming" } else { "" };
            report(&format!(
                "Downloading {name} ({}{resuming})",
                DecimalBytes(total_bytes)
            ));
            let template = "  {bar:32.cyan} {decimal_bytes} of {decimal_total_bytes}, {decimal_bytes_per_sec}, {eta} left";
            bar = styled(
                ProgressBar::new(total_bytes).with_position(resumed_bytes),
                template,
            );
        }
        DownloadEvent::Progress { done_bytes } => bar.set_position(done_bytes),
        DownloadEvent::Waiting { file } => bar.suspend(|| {
            report(&format!(
                "Waiting for another process that is fetching {file}"
            ))
        }),
        DownloadEvent::Retrying { cause } => {
            bar.suspend(|| report_warning(&format!("{cause}; trying again")))
        }
        DownloadEvent::Finished => bar.finish_and_clear(),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rate_and_time_left_come_from_this_run_alone() {
        let minutes = |count: u64| Duration::from_secs(60 * count);
        assert_eq!(
            describe_progress((5000, 6200), Some((0.5, 0.625)), minutes(25)),
            "6,200 rows in 25 min 0 s, 48.0 a minute; 62% done, 1 h 15 min left"
        );
        assert_eq!(
            describe_progress((0, 90_000), None, minutes(1)),
            "90,000 rows in 1 min 0 s, 1,500 a second"
        );
    }
}
