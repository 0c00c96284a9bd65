//! Bounds the memory that the bodies, rows and results of all requests take together.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use axum::body::Bytes;

use crate::failure::{Code, Failure};

const MOST_BYTES: usize = 1 << 30;
/// A request may always have this much, so that large ones cannot keep out a sentence.
const ALLOWANCE: usize = 256 << 10;

/// The bytes that all requests hold.
#[derive(Clone, Default)]
pub struct Budget(Arc<AtomicUsize>);

/// The bytes that one request holds, until this is dropped.
#[derive(Default)]
pub struct Share {
    budget: Budget,
    bytes: AtomicUsize,
}

impl Budget {
    pub fn share(&self) -> Share {
        Share {
            budget: self.clone(),
            bytes: AtomicUsize::new(0),
        }
    }

    /// `bytes`, counted until the client has taken them.
    pub fn until_sent(&self, bytes: Vec<u8>) -> Bytes {
        struct Unsent {
            bytes: Vec<u8>,
            _share: Share,
        }
        impl AsRef<[u8]> for Unsent {
            fn as_ref(&self) -> &[u8] {
                &self.bytes
            }
        }
        let share = self.share();
        // They were granted as they were made.
        let _ = share.grow(bytes.len());
        Bytes::from_owner(Unsent {
            bytes,
            _share: share,
        })
    }
}

impl Share {
    /// Counts `more` bytes, and fails if there is no room for them.
    pub fn grow(&self, more: usize) -> Result<(), Failure> {
        let own = self.bytes.fetch_add(more, Relaxed) + more;
        let all = self.budget.0.fetch_add(more, Relaxed) + more;
        if own > MOST_BYTES {
            Err(Code::TooLarge.with(format!(
                "the request needs over {} MB of memory; send fewer rows at a time",
                MOST_BYTES >> 20
            )))
        } else if own > ALLOWANCE && all > MOST_BYTES {
            Err(Code::Busy.with("other requests fill the server's memory; try again in a moment"))
        } else {
            Ok(())
        }
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.budget.0.fetch_sub(*self.bytes.get_mut(), Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_budget_keeps_out_only_large_requests_and_only_while_it_is_full() {
        let budget = Budget::default();
        let refusal = |bytes| budget.share().grow(bytes).err().map(|it| it.message);
        let large = budget.share();
        large.grow(MOST_BYTES - 2 * ALLOWANCE).unwrap();
        let unsent = budget.until_sent(vec![0; 2 * ALLOWANCE]);
        assert_eq!(refusal(ALLOWANCE), None);
        assert!(refusal(ALLOWANCE + 1).unwrap().contains("try again"));
        drop(unsent);
        assert_eq!(refusal(2 * ALLOWANCE), None);
        drop(large);
        assert_eq!(refusal(MOST_BYTES), None);
        assert!(refusal(MOST_BYTES + 1).unwrap().contains("fewer rows"));
    }
}
