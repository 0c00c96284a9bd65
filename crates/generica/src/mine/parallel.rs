//! Mines a corpus on every core, in order.

use std::num::NonZeroUsize;

use generica_tables::records::ReadError;
use rayon::prelude::*;

use super::{Corpus, Entry, Mined, Miner};
use crate::Result;
use crate::models::thread_pool;

/// A batch has this many bytes of prose for each thread, which is under a second of work.
const BYTES_A_THREAD: usize = 256 << 10;
/// What an entry counts for beyond its prose, so that empty ones fill a batch too.
const ENTRY_BYTES: usize = 100;

/// The next entries of a corpus, and what was found in them.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Batch {
    /// Each entry, with its sentences if it is a passage.
    pub entries: Vec<(Entry, Vec<Mined>)>,
    /// The [share](Corpus::share) of the corpus up to its end.
    pub share: Option<f64>,
}

/// Yields batches, and reads the next while it mines one. Every entry before a fault is yielded.
#[derive(Debug)]
pub struct Mining {
    miner: Miner,
    corpus: Corpus,
    pool: rayon::ThreadPool,
    /// The batch that was read ahead.
    next: Batch,
    fault: Option<ReadError>,
}

impl Miner {
    /// Mines the rest of a corpus on so many threads, or else on all cores.
    pub fn mine_corpus(&self, corpus: Corpus, threads: Option<NonZeroUsize>) -> Result<Mining> {
        Ok(Mining {
            miner: self.clone(),
            corpus,
            pool: thread_pool(threads)?,
            next: Batch::default(),
            fault: None,
        })
    }
}

impl Iterator for Mining {
    type Item = Result<Batch, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        let bytes = BYTES_A_THREAD * self.pool.current_num_threads();
        let Self {
            miner,
            corpus,
            pool,
            next,
            fault,
        } = self;
        let mut batch = std::mem::take(next);
        if batch.entries.is_empty() {
            batch = read(corpus, bytes, fault);
        }
        if batch.entries.is_empty() {
            return fault.take().map(Err);
        }
        let mine = |(entry, found): &mut (Entry, Vec<Mined>)| {
            if let Entry::Passage(passage) = entry {
                *found = miner.mine_passage(passage);
            }
        };
        pool.join(
            || *next = read(corpus, bytes, fault),
            || batch.entries.par_iter_mut().with_max_len(1).for_each(mine),
        );
        Some(Ok(batch))
    }
}

fn read(corpus: &mut Corpus, most_bytes: usize, fault: &mut Option<ReadError>) -> Batch {
    let mut entries = Vec::new();
    let mut bytes = 0;
    while bytes < most_bytes {
        match corpus.next() {
            Some(Ok(entry)) => {
                bytes += ENTRY_BYTES;
                if let Entry::Passage(passage) = &entry {
                    bytes += passage.size();
                }
                entries.push((entry, Vec::new()));
            }
            Some(Err(error)) => *fault = Some(error),
            None => break,
        }
    }
    Batch {
        entries,
        share: corpus.share(),
    }
}
