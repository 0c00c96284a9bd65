//! Every command as a typed request, and the [`Workbench`] that runs it.
//!
//! ```no_run
//! use generica::workbench::{Explain, Workbench};
//!
//! let rows = Workbench::default().run(&Explain::default(), "Birds can fly")?;
//! println!("{:?}", rows[0].answer);
//! # Ok::<(), generica::Error>(())
//! ```
//!
//! A request is one struct, from which its flags, its JSON form and its schema are derived. So is a
//! result, whose schema gives the columns of flat tables. The command line, the server and Python
//! therefore declare no option or field of their own.
//!
//! Which models, files and servers are used is no part of a request. That is for [`Resources`],
//! which belong to the workbench, so a server's clients have no way to name them.

mod answers;
mod bench;
mod buffer;
mod call;
mod commands;
mod input;
mod loading;
mod options;
mod pace;
mod progress;
mod request;
mod resources;
pub mod schema;
mod study;
#[cfg(test)]
mod tests;
mod worker;

pub use self::answers::{Answered, Answers, Batch};
pub use self::bench::Workbench;
pub use self::buffer::Buffer;
pub use self::call::{Call, Command};
pub use self::commands::*;
pub use self::input::{Input, Unit, Units};
pub use self::options::{Options, spell_as_options};
pub use self::pace::Pace;
pub use self::progress::Progress;
pub use self::request::{Cost, Request};
pub use self::resources::{Arithmetic, Hardware, Resources, ServerSettings};
pub use self::study::{StudyInput, StudyRequest};
pub use self::worker::{Computed, Worker};
