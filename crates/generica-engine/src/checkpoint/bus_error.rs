//! Survives the loss of a mapped file's pages, as when `cp` shortens the file or its disk goes away.
//!
//! Reading such a page raises SIGBUS, which would kill a server, or the Python that we are part of,
//! without a word. So a handler puts zeros in the map's place and notes the loss, and the work that
//! runs on is discarded with an error. Any other SIGBUS goes to whoever handled it before.

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::{mem, ptr};

use memmap2::Mmap;

struct Watched {
    addresses: Range<usize>,
    is_lost: bool,
}

/// The handler may lock this: a fault stops a thread where it reads a map, and none does so under the lock.
static WATCHED: Mutex<Vec<Watched>> = Mutex::new(Vec::new());
static EARLIER_HANDLER: OnceLock<libc::sigaction> = OnceLock::new();

fn watched() -> MutexGuard<'static, Vec<Watched>> {
    WATCHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Guards a map, which must outlive it.
pub(super) struct Guard(Range<usize>);

impl Guard {
    pub fn new(map: &Mmap) -> Self {
        EARLIER_HANDLER.get_or_init(install);
        let addresses = map.as_ptr().addr()..map.as_ptr().addr() + map.len();
        watched().push(Watched {
            addresses: addresses.clone(),
            is_lost: false,
        });
        Self(addresses)
    }

    /// Whether the map has turned to zeros.
    pub fn is_lost(&self) -> bool {
        (watched().iter()).any(|map| map.addresses == self.0 && map.is_lost)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        watched().retain(|map| map.addresses != self.0);
    }
}

/// Returns the handler that it replaces.
fn install() -> libc::sigaction {
    // SAFETY: zeros are a valid `sigaction`, and `handle` has the signature that SA_SIGINFO asks for.
    unsafe {
        let mut ours: libc::sigaction = mem::zeroed();
        let mut earlier = mem::zeroed();
        ours.sa_sigaction = handle as *const () as usize;
        ours.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(libc::SIGBUS, &ours, &mut earlier);
        earlier
    }
}

extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, _context: *mut c_void) {
    // SAFETY: under SA_SIGINFO the system passes a valid `info`.
    let (code, address) = unsafe { ((*info).si_code, (*info).si_addr().addr()) };
    let is_fault = (libc::BUS_ADRALN..=libc::BUS_OBJERR).contains(&code);
    if is_fault && replace_with_zeros(address) {
        return;
    }
    // SAFETY: both calls are allowed in a handler, and zeros stand for the default action.
    unsafe {
        let earlier = EARLIER_HANDLER.get().copied().unwrap_or(mem::zeroed());
        libc::sigaction(signal, &earlier, ptr::null_mut());
        // A fault comes again by itself when we return.
        if !is_fault {
            libc::raise(signal);
        }
    }
}

/// Whether `address` lies in a watched map, which can now be read again.
fn replace_with_zeros(address: usize) -> bool {
    let mut watched = watched();
    let Some(map) = (watched.iter_mut()).find(|map| map.addresses.contains(&address)) else {
        return false;
    };
    map.is_lost = true;
    let start = ptr::without_provenance_mut(map.addresses.start);
    let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANON;
    // SAFETY: these pages are those of a live map, whose owner unmaps the new ones in their place.
    unsafe { libc::mmap(start, map.addresses.len(), libc::PROT_READ, flags, -1, 0) == start }
}
