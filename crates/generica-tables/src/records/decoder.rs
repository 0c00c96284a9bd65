//! Runs a third party's decoder, which may panic on a file that is damaged in a way it overlooks.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static IS_DECODING: Cell<bool> = const { Cell::new(false) };
}

/// Turns a panic in `decode` into an error, and keeps its message off standard error. Every other
/// panic still reaches the hook that the program had set.
pub(super) fn contain<T>(decode: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_DECODING.get() {
                earlier(panic);
            }
        }));
    });
    let was_decoding = IS_DECODING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(decode));
    IS_DECODING.set(was_decoding);
    result.unwrap_or_else(|_| Err("its data is damaged".to_owned()))
}
