//! Finding and downloading models, against servers on the loopback interface.

mod cache;
mod mock;
mod network;
mod refusals;

use std::path::{Path, PathBuf};
use std::time::Duration;

use generica_engine::hub::{DownloadEvent, Hub, HubError, HubSettings, ModelFiles};
use tempfile::TempDir;

use mock::{MODEL, Reply, Request, Server};

/// A mock Hub and an empty `HF_HOME`.
struct Setup {
    server: Server,
    home: TempDir,
}

impl Setup {
    fn new(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self {
            server: Server::start(answer),
            home: TempDir::new().unwrap(),
        }
    }

    /// A hub whose environment has no `HOME`.
    fn hub_with(&self, variables: &[(&str, &str)]) -> Hub {
        let own = [
            ("HF_HOME", self.home.path().to_str().unwrap()),
            ("HF_ENDPOINT", &self.server.url),
        ];
        let mut settings = settings(&[variables, &own].concat());
        settings.retry_delay = Duration::from_millis(1);
        Hub::new(settings)
    }

    fn hub(&self) -> Hub {
        self.hub_with(&[])
    }

    fn locate(&self) -> Result<ModelFiles, HubError> {
        self.hub().locate(MODEL, &mut |_| {})
    }

    fn model_folder(&self) -> PathBuf {
        self.home.path().join("hub").join("models--birds--tiny")
    }

    fn weights_blob(&self) -> PathBuf {
        let etag = mock::etag("model.safetensors", &mock::weights());
        self.model_folder().join("blobs").join(etag)
    }

    fn partial_weights(&self) -> PathBuf {
        std::fs::create_dir_all(self.model_folder().join("blobs")).unwrap();
        self.weights_blob().with_extension("incomplete")
    }
}

fn settings(variables: &[(&str, &str)]) -> HubSettings {
    HubSettings::from_variables(|wanted| {
        let found = variables.iter().find(|(name, _)| *name == wanted);
        found.map(|(_, value)| value.into())
    })
}

fn events_of(hub: &Hub) -> (ModelFiles, Vec<DownloadEvent>) {
    let mut events = Vec::new();
    let files = hub.locate(MODEL, &mut |event| events.push(event)).unwrap();
    (files, events)
}

#[track_caller]
fn assert_has_weights(files: &ModelFiles) {
    assert_eq!(read(&files.weights[0]), mock::weights());
}

fn read(path: &Path) -> Vec<u8> {
    std::fs::read(path).unwrap()
}

#[track_caller]
fn assert_error<T: std::fmt::Debug>(result: Result<T, HubError>, parts: &[&str]) {
    let message = result.unwrap_err().to_string();
    for part in parts {
        assert!(message.contains(part), "{part:?} is not in: {message}");
    }
}
