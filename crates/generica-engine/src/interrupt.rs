//! Stops long work that nobody wants any more.
//!
//! The question travels with the thread, so that the algorithms between a caller and a model need
//! not know of it. A model asks it before each layer, and a download after each chunk.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;

/// How long a sleep goes without asking.
const NAP: Duration = Duration::from_millis(100);

/// The work is not wanted any more.
pub(crate) struct Interrupted;

type Question = Option<Arc<dyn Fn() -> bool + Send + Sync>>;

thread_local! {
    static SHOULD_STOP: RefCell<Question> = const { RefCell::new(None) };
}

/// Runs `work`. Once `should_stop` says so, the models and downloads that it uses on this thread
/// fail, with an error that says that they were interrupted.
pub fn interruptible<T>(
    should_stop: impl Fn() -> bool + Send + Sync + 'static,
    work: impl FnOnce() -> T,
) -> T {
    asking(Some(Arc::new(should_stop)), work)
}

/// `work`, made to ask this thread's question on whichever thread runs it.
pub(crate) fn carried<T>(work: impl FnOnce() -> T + Send) -> impl FnOnce() -> T + Send {
    let question = SHOULD_STOP.with_borrow(Clone::clone);
    move || asking(question, work)
}

fn asking<T>(question: Question, work: impl FnOnce() -> T) -> T {
    struct Restore(Question);
    impl Drop for Restore {
        fn drop(&mut self) {
            SHOULD_STOP.set(self.0.take());
        }
    }
    let _outer = Restore(SHOULD_STOP.replace(question));
    work()
}

pub(crate) fn check() -> Result<(), Interrupted> {
    match SHOULD_STOP.with_borrow(Clone::clone) {
        Some(should_stop) if should_stop() => Err(Interrupted),
        _ => Ok(()),
    }
}

pub(crate) fn sleep(mut duration: Duration) -> Result<(), Interrupted> {
    while !duration.is_zero() {
        check()?;
        std::thread::sleep(duration.min(NAP));
        duration = duration.saturating_sub(NAP);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use super::*;
    use crate::hub::Hub;
    use crate::testing::{Architecture, TinyModel};
    use crate::{CausalModel, EngineError, LanguageModel, Precision, Query, Runtime};

    #[test]
    fn a_pass_stops_between_layers_and_its_session_stays_right() {
        let folder = tempfile::tempdir().unwrap();
        let tiny = TinyModel::new(Architecture::Llama);
        tiny.write(folder.path()).unwrap();
        let files = Hub::from_env().locate(folder.path().to_str().unwrap(), &mut |_| {});
        let model = CausalModel::load(&files.unwrap(), &Runtime::new(None).unwrap()).unwrap();
        let queries = [Query {
            prefix: &[1, 2, 3],
            chosen: &[4],
            top: 2,
        }];
        let mut session = model.session(Precision::Exact);
        let layers = AtomicUsize::new(0);
        let after_one_layer = move || layers.fetch_add(1, Relaxed) > 0;
        let stopped = interruptible(after_one_layer, || session.predict(&queries));
        assert!(matches!(stopped, Err(EngineError::Interrupted)));
        let fresh = model.session(Precision::Exact).predict(&queries);
        assert_eq!(session.predict(&queries).unwrap(), fresh.unwrap());
    }
}
