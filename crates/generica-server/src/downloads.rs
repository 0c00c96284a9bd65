//! The download that is under way, for the page to show.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use generica::models::DownloadEvent;
use generica::workbench::{Progress, Workbench};
use serde::Serialize;

#[derive(Clone, Default)]
pub struct Downloads(Arc<Mutex<Option<Download>>>);

#[derive(Clone, Serialize)]
pub struct Download {
    name: String,
    share: f64,
    bytes: u64,
}

impl Downloads {
    pub fn watch(&self, bench: Workbench) -> Workbench {
        let downloads = self.clone();
        bench.reporting(move |progress| {
            if let Progress::Download(event) = progress {
                downloads.follow(event);
            }
        })
    }

    pub fn current(&self) -> Option<Download> {
        self.lock().clone()
    }

    pub fn clear(&self) {
        *self.lock() = None;
    }

    fn follow(&self, event: &DownloadEvent) {
        match (event, &mut *self.lock()) {
            (
                DownloadEvent::Started {
                    name, total_bytes, ..
                },
                current,
            ) => {
                *current = Some(Download {
                    name: name.clone(),
                    share: 0.0,
                    bytes: *total_bytes,
                });
            }
            (DownloadEvent::Progress { done_bytes }, Some(download)) => {
                download.share = *done_bytes as f64 / download.bytes.max(1) as f64;
            }
            (DownloadEvent::Finished, current) => *current = None,
            _ => {}
        }
    }

    fn lock(&self) -> MutexGuard<'_, Option<Download>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
