//! The items that studies bring along. A language model wrote them.

use generica_tables::records::{Given, ReadOptions, Record};

use super::{Study, StudyOptions, generations};

const INHERITANCE: (&str, &str) = (
    "built-in generics.csv",
    include_str!("../../assets/studies/inheritance.csv"),
);
const REAL_GROUPS: (&str, &str) = (
    "built-in real groups.csv",
    include_str!("../../assets/studies/real-groups.csv"),
);
const INVENTED_GROUPS: (&str, &str) = (
    "built-in invented groups.csv",
    include_str!("../../assets/studies/invented-groups.csv"),
);
const TEXTS: (&str, &str) = (
    "built-in texts.csv",
    include_str!("../../assets/studies/texts.csv"),
);

/// The rows that `study` adds to the `given` ones: all its items if there are none, or else the
/// invented groups that real ones are compared with.
pub(crate) fn rows(study: Study, given: &[Record], options: &StudyOptions) -> Vec<Record> {
    let answer_column = options.answer_column.as_deref();
    let files: &[_] = match (study, given.is_empty()) {
        (Study::Inheritance, true) => &[INHERITANCE],
        (Study::Generations, true) => &[REAL_GROUPS, INVENTED_GROUPS, TEXTS],
        (Study::Generations, _) if generations::lacks_invented_groups(given, answer_column) => {
            &[INVENTED_GROUPS]
        }
        _ => &[],
    };
    let mut reading = ReadOptions::default();
    reading.text_stand_ins = study.text_stand_ins();
    let read = |&(name, content): &(&str, &str)| {
        let reader = Given::File(content.into()).into_reader(name, &reading);
        let rows = reader.and_then(Iterator::collect::<Result<Vec<_>, _>>);
        rows.expect("the built-in items are well formed")
    };
    files.iter().flat_map(read).collect()
}
