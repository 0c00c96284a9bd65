//! Remembers the latest answers, so that a question that comes again needs no work.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use generica::workbench::{Call, Unit};
use lru::LruCache;
use serde_json::json;
use sha2::{Digest, Sha256};

/// What an entry takes besides its text.
const ENTRY_BYTES: usize = 128;

type Key = [u8; 32];

/// The rows of units, as JSON.
pub struct Memory {
    most_bytes: usize,
    entries: Mutex<Entries>,
}

struct Entries {
    rows: LruCache<Key, Arc<str>>,
    bytes: usize,
}

/// Makes the keys of one call's units.
pub struct Keys(Sha256);

impl Keys {
    pub fn new(call: &Call) -> Self {
        let asked = json!([call.command().name, call.options()]);
        Self(Sha256::new_with_prefix(asked.to_string()))
    }

    /// One that could not be read has none, since its answer names its place in the input.
    pub fn of(&self, call: &Call, unit: &Unit) -> Option<Key> {
        let question = match unit {
            Unit::Row(record) if record.problem().is_none() => call.reads(record).to_string(),
            // Its JSON leaves out the text before it.
            Unit::Passage(passage) => format!("{passage:?}"),
            _ => return None,
        };
        Some(self.0.clone().chain_update(question).finalize().into())
    }
}

impl Memory {
    pub fn new(most_bytes: usize) -> Self {
        let rows = LruCache::unbounded();
        Self {
            most_bytes,
            entries: Mutex::new(Entries { rows, bytes: 0 }),
        }
    }

    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn recall(&self, key: &Key) -> Option<Arc<str>> {
        self.entries().rows.get(key).cloned()
    }

    pub fn keep(&self, key: Key, rows: &str) {
        let size = |rows: &str| ENTRY_BYTES + rows.len();
        let mut entries = self.entries();
        if size(rows) > self.most_bytes || entries.rows.put(key, rows.into()).is_some() {
            return;
        }
        entries.bytes += size(rows);
        while entries.bytes > self.most_bytes
            && let Some((_, oldest)) = entries.rows.pop_lru()
        {
            entries.bytes -= size(&oldest);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_recently_used_make_room_by_their_bytes() {
        let memory = Memory::new(3 * (ENTRY_BYTES + 100));
        let keep = |key, bytes| memory.keep([key; 32], &"x".repeat(bytes));
        let has = |key| memory.recall(&[key; 32]).is_some();
        [1, 2, 2, 3].into_iter().for_each(|key| keep(key, 100));
        assert!(has(1));
        keep(4, 101);
        keep(5, 1000);
        assert_eq!([1, 2, 3, 4, 5].map(has), [true, false, false, true, false]);
    }
}
