//! What bounds memory and time, whatever a file holds. `docs/documents.md` states each limit.

use std::time::{Duration, Instant};

use crate::Refusal;

/// The largest file, which is held whole.
pub const MAX_FILE_BYTES: usize = 256 << 20;
/// How long one file may take.
pub const MAX_TIME: Duration = Duration::from_secs(60);
/// One part of a docx file, or one stream or page of a PDF, when unpacked.
pub(crate) const MAX_PART_BYTES: usize = 128 << 20;
/// All the text of a PDF.
pub(crate) const MAX_TEXT_BYTES: usize = 32 << 20;
/// The text of one of its pages, whose every glyph is held.
pub(crate) const MAX_PAGE_TEXT_BYTES: usize = 1 << 20;

#[derive(Clone, Copy)]
pub(crate) struct Deadline {
    start: Instant,
    time: Duration,
}

impl Deadline {
    pub fn after(time: Duration) -> Self {
        let start = Instant::now();
        Self { start, time }
    }

    pub fn check(self) -> Result<(), Refusal> {
        if self.start.elapsed() < self.time {
            Ok(())
        } else {
            Err(Refusal::TooSlow(self.time))
        }
    }
}
