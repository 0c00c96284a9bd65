//! The results of a batch on Mechanical Turk: a row for each assignment, with the item's columns as
//! `Input.NAME`, the form's as `Answer.NAME`, and many about the assignment itself.

use std::borrow::Cow;

use generica_tables::records::{Record, Reshape};

pub(super) const ITEM: &str = "HITId";
pub(super) const COMMENT_COLUMNS: [&str; 2] = ["Answer.comment", "Answer.comments"];

/// What a row says of its item, under the names that the item's columns were uploaded with.
pub(super) fn item(record: &Record) -> Cow<'_, Record> {
    let uploaded = record.columns().iter().filter_map(|(name, value)| {
        let name = after("Input.", name).or(name.eq_ignore_ascii_case(ITEM).then_some(ITEM))?;
        Some((name.to_owned(), value.clone()))
    });
    if record.has_column(ITEM) && record.has_column("AssignmentId") && uploaded.clone().count() > 1
    {
        Cow::Owned(record.with_columns(uploaded.collect()))
    } else {
        Cow::Borrowed(record)
    }
}

/// Whether the requester turned this work down.
pub(super) fn is_rejected(record: &Record) -> bool {
    (record.get("AssignmentStatus")).is_some_and(|it| it.eq_ignore_ascii_case("Rejected"))
}

/// The form's field among `columns`, if it has just one besides comments.
pub(super) fn answer_column(columns: &[String]) -> Option<&String> {
    let is_comment = |name: &str| {
        COMMENT_COLUMNS
            .iter()
            .any(|it| it.eq_ignore_ascii_case(name))
    };
    let is_field = |name: &&String| after("Answer.", name).is_some() && !is_comment(name);
    let mut fields = columns.iter().filter(is_field);
    fields.next().filter(|_| fields.next().is_none())
}

fn after<'a>(prefix: &str, name: &'a str) -> Option<&'a str> {
    let (start, rest) = name.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}
