//! Output files that survive an interrupted run.
