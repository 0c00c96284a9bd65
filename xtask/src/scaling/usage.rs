//! What a process costs, from Linux's `/proc`.

use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

/// The unit of times in `/proc`, on every architecture that Rust supports.
const TICKS_A_SECOND: f64 = 100.0;

pub struct Usage {
    pub wall_seconds: f64,
    /// In user and kernel mode, over all threads.
    pub cpu_seconds: f64,
    /// The most that was resident, mapped files included.
    pub peak_megabytes: f64,
}

impl Usage {
    pub fn of(command: &mut Command) -> Result<Self> {
        let log = tempfile::NamedTempFile::new()?;
        let start = Instant::now();
        let cpu_before = children_cpu_seconds()?;
        let mut child = command.stdin(Stdio::null()).stderr(log.reopen()?).spawn()?;
        let mut peak_megabytes = 0.0;
        // The kernel keeps the peak itself, so only the last moments can be missed.
        while child.try_wait()?.is_none() {
            peak_megabytes = peak_so_far(child.id()).unwrap_or(peak_megabytes);
            std::thread::sleep(Duration::from_millis(5));
        }
        let errors = fs::read_to_string(log.path())?;
        ensure!(child.wait()?.success(), "{command:?} failed: {errors}");
        Ok(Self {
            wall_seconds: start.elapsed().as_secs_f64(),
            cpu_seconds: children_cpu_seconds()? - cpu_before,
            peak_megabytes,
        })
    }
}

fn peak_so_far(process: u32) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kibibytes = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
    Some(kibibytes.parse::<f64>().ok()? * 1024.0 / 1e6)
}

/// Of the children that have been waited for: fields 16 and 17, where the name is field 2.
fn children_cpu_seconds() -> Result<f64> {
    let stat = fs::read_to_string("/proc/self/stat").context("this task needs Linux")?;
    let (_, after_name) = stat.rsplit_once(')').context("/proc/self/stat is odd")?;
    let ticks = after_name.split_whitespace().skip(13).take(2);
    Ok(ticks.map(str::parse::<f64>).sum::<Result<f64, _>>()? / TICKS_A_SECOND)
}
