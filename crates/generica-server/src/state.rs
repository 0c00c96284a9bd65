//! What every request shares.

use std::io;
use std::sync::Arc;

use generica::workbench::Workbench;
use tokio::sync::Semaphore;

use crate::admission::Admission;
use crate::downloads::Downloads;
use crate::memory::Memory;
use crate::policy::Policy;
use crate::seat;
use crate::turns::{SEATS, Turns};

const REMEMBERED_BYTES: usize = 64 << 20;
/// How many files or large bodies are unpacked at once.
const READERS: usize = 4;

pub struct Server {
    pub policy: Policy,
    pub admission: Admission,
    pub downloads: Downloads,
    pub memory: Arc<Memory>,
    pub readers: Arc<Semaphore>,
    pub turns: Arc<Turns>,
}

impl Server {
    pub fn start(bench: Workbench, model: String, admission: Admission) -> io::Result<Self> {
        let downloads = Downloads::default();
        let turns = Arc::new(Turns::default());
        let hardware = &bench.resources().hardware;
        for number in 0..SEATS {
            seat::start(number, turns.clone(), downloads.clone(), hardware.threads)?;
        }
        // Another server may answer differently the next time.
        let is_local = hardware.server.endpoint.is_none();
        Ok(Self {
            policy: Policy::new(downloads.watch(bench), model),
            admission,
            downloads,
            memory: Arc::new(Memory::new(if is_local { REMEMBERED_BYTES } else { 0 })),
            readers: Arc::new(Semaphore::new(READERS)),
            turns,
        })
    }
}
