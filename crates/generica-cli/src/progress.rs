//! Everything that goes to standard error: messages, download bars and activity.

use std::io::Write;
use std::time::Duration;

use console::style;
use generica::models::{DownloadEvent, Models, Role};
use indicatif::{DecimalBytes, ProgressBar, ProgressFinish, ProgressStyle};

use crate::view::printable;

/// Unlike `eprintln!`, this does not panic when standard error is closed.
pub fn report(message: &str) {
    let _ = writeln!(std::io::stderr(), "{message}");
}

pub fn report_error(message: &str) {
    report(&format!(
        "{} {}",
        style("error:").for_stderr().red().bold(),
        printable(message)
    ));
}

pub fn report_warning(message: &str) {
    report(&format!(
        "{} {}",
        style("warning:").for_stderr().yellow().bold(),
        printable(message)
    ));
}

fn styled(bar: ProgressBar, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    let bar = bar
        .with_style(style.progress_chars("━╸ "))
        .with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(120));
    bar
}

/// A line that shows work going on, on a terminal only, until it is dropped.
pub fn activity(message: &str) -> ProgressBar {
    styled(
        ProgressBar::new_spinner().with_message(message.to_owned()),
        "{spinner:.cyan} {wide_msg}",
    )
}

/// A count of finished rows, with their rate.
pub fn row_counter() -> ProgressBar {
    styled(
        ProgressBar::no_length(),
        "{spinner:.cyan} {human_pos} rows in {elapsed} {wide_msg}",
    )
}

/// Checks that each of the `needed` models can do its job, and says how much there is to download.
pub fn announce_downloads(
    models: &Models,
    needed: &[(&str, Role)],
    offer_small: bool,
) -> generica::Result<()> {
    let mut missing = Vec::new();
    for &(spec, role) in needed {
        let bytes = models.download_size(spec, role)?;
        if bytes > 0 && !missing.contains(&(spec, bytes)) {
            missing.push((spec, bytes));
        }
    }
    if missing.len() > 1 {
        let total = DecimalBytes(missing.iter().map(|(_, bytes)| bytes).sum());
        let folder = models.hub().cache_folder()?.display();
        report(&format!(
            "This needs {} models, {total} in all. They are fetched once, into {folder}.",
            missing.len()
        ));
        if offer_small {
            report("For a smaller set-up, press Ctrl-C and add --small.");
        }
    }
    Ok(())
}

/// Shows downloads as they happen.
pub fn download_reporter() -> impl FnMut(DownloadEvent) {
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
