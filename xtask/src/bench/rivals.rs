//! The Python process that runs the other contenders.

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result};
use serde_json::Value;

use super::race::Lap;

pub const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../bench/rivals.py");

const LLAMA_CPP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../bench/llama_cpp_rival.py");

pub struct Rivals(RefCell<(Child, BufReader<ChildStdout>)>);

impl Rivals {
    /// Where Generica is held to 256-bit `instructions`, so are PyTorch and its libraries.
    pub fn start(python: &Path, model: &str, threads: usize, instructions: &str) -> Result<Self> {
        let mut command = Command::new(python);
        if matches!(instructions, "avx2" | "avx-vnni") {
            command.envs([
                ("ATEN_CPU_CAPABILITY", "avx2"),
                ("ONEDNN_MAX_CPU_ISA", "AVX2"),
                ("MKL_ENABLE_INSTRUCTIONS", "AVX2"),
            ]);
        }
        Self::spawn(command.args([SCRIPT, model, &threads.to_string()]))
    }

    pub fn llama_cpp(python: &Path, gguf: &Path, threads: usize) -> Result<Self> {
        Self::spawn(
            Command::new(python)
                .arg(LLAMA_CPP)
                .arg(gguf)
                .arg(threads.to_string()),
        )
    }

    fn spawn(command: &mut Command) -> Result<Self> {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .with_context(|| format!("cannot start {}", command.get_program().display()))?;
        let replies = BufReader::new(child.stdout.take().context("no pipe")?);
        let rivals = Self(RefCell::new((child, replies)));
        // Until it has answered once, its imports would compete for the cores.
        rivals.ask(&serde_json::json!({"task": "wait"}))?;
        Ok(rivals)
    }

    pub fn ask(&self, request: &Value) -> Result<Lap> {
        let (child, replies) = &mut *self.0.borrow_mut();
        writeln!(child.stdin.as_mut().context("no pipe")?, "{request}")?;
        let reply = replies
            .lines()
            .next()
            .context("Python stopped; see its message above")?;
        Ok(serde_json::from_str(&reply?)?)
    }
}

impl Drop for Rivals {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.0.get_mut().0.wait();
    }
}
