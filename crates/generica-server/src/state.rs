//! What every request shares.

use std::collections::HashMap;
use std::io;
use std::num::NonZeroU16;

use generica::workbench::{COMMANDS, Cost, Workbench};

use crate::admission::Admission;
use crate::downloads::Downloads;
use crate::lane::Lane;
use crate::policy::Policy;

pub struct Server {
    pub policy: Policy,
    pub admission: Admission,
    pub downloads: Downloads,
    pub lanes: HashMap<Cost, Lane>,
}

impl Server {
    pub fn start(bench: Workbench, model: String, queue: NonZeroU16) -> io::Result<Self> {
        let downloads = Downloads::default();
        let mut lanes = HashMap::new();
        for command in COMMANDS {
            if let std::collections::hash_map::Entry::Vacant(place) = lanes.entry(command.cost) {
                place.insert(Lane::start(downloads.clone())?);
            }
        }
        Ok(Self {
            policy: Policy::new(downloads.watch(bench), model),
            admission: Admission::new(queue),
            downloads,
            lanes,
        })
    }
}
