//! Labels from people: rating sheets out, answers back, and one label for each row.
//!
//! [`Key::prepare`] turns rows into questions, and [`Key::write_sheets`] gives each rater a sheet
//! that shows nothing of where a question came from. The key stays with the researcher, and leads
//! the [`Answers`] back to their rows. [`Answers::combine`] then labels each row, by majority and
//! by MACE.

mod agreement;
mod answers;
mod combine;
mod error;
mod items;
mod key;
mod mace;
mod mturk;
mod precision;
mod questions;
mod returned;
mod scale;
mod sheets;
mod source;
mod task;

pub use self::answers::{AnswerOptions, Answers};
pub use self::combine::{CombineOptions, Combined, Label, Method, Rater, RatingReport};
pub use self::error::LabelError;
pub use self::key::Key;
pub use self::precision::{PrecisionAtK, RatedExemplar, precision_at};
pub(crate) use self::scale::{is_yes, share_of_answer};
pub use self::sheets::SheetOptions;
pub(crate) use self::source::is_of_other_kind;
pub use self::task::RatingTask;
