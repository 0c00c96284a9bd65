//! A folder to run the binary in, cut off from the network and the user's caches.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use generica_engine::testing::{Architecture, TinyModel};
use serde_json::Value;

const BINARY: &str = env!("CARGO_BIN_EXE_generica");

pub struct Desk(tempfile::TempDir);

#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub output: String,
    pub errors: String,
}

/// Splits at spaces, except between single quotes.
fn split(line: &str) -> Vec<&str> {
    let part = |(index, part)| {
        if index % 2 == 1 {
            vec![part]
        } else {
            str::split_whitespace(part).collect()
        }
    };
    line.split('\'').enumerate().flat_map(part).collect()
}

impl Desk {
    /// With the model folders `lm` and `encoder`.
    pub fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        TinyModel {
            shards: 2,
            ..TinyModel::new(Architecture::Llama)
        }
        .write(&desk.path("lm"))
        .unwrap();
        TinyModel::new(Architecture::Roberta)
            .write(&desk.path("encoder"))
            .unwrap();
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn command(&self, line: &str) -> Command {
        self.prepare(Command::new(BINARY), line)
    }

    /// The binary takes the place of a shell that has run `setup`.
    #[cfg(unix)]
    pub fn command_after(&self, setup: &str, line: &str) -> Command {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", &format!("{setup}; exec \"$0\" \"$@\""), BINARY]);
        self.prepare(shell, line)
    }

    fn prepare(&self, mut command: Command, line: &str) -> Command {
        command
            .args(split(line))
            .current_dir(self.0.path())
            .stdin(Stdio::null())
            .env_clear();
        command
            .env("RAYON_NUM_THREADS", "1")
            .env("CANDLE_NUM_THREADS", "1")
            .env("HF_HUB_OFFLINE", "1")
            .env("HF_HOME", self.path("hf"))
            .env("GENERICA_HOME", self.path("home"));
        command
    }

    pub fn run(&self, line: &str) -> Run {
        Run::of(self.command(line))
    }

    /// Asserts that a run fails with `status` and `cause`, and writes no result.
    #[track_caller]
    pub fn assert_fails(&self, line: &str, status: i32, cause: &str) {
        let run = self.run(line);
        run.assert_refused(status, cause);
        assert_eq!(run.output, "");
    }

    /// The rows of a run that must succeed.
    #[track_caller]
    pub fn rows(&self, line: &str) -> Vec<Value> {
        let run = self.run(line);
        assert_eq!(run.status, 0, "{run:?}");
        run.output
            .lines()
            .map(|row| serde_json::from_str(row).unwrap())
            .collect()
    }
}

impl Run {
    pub fn of(mut command: Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code().unwrap(),
            output: text(output.stdout),
            errors: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn assert_refused(&self, status: i32, cause: &str) {
        assert!(
            self.status == status
                && self.errors.contains(cause)
                && !self.errors.contains("panicked"),
            "{self:?}"
        );
    }
}
