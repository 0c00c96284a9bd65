//! Finds where an answer speaks of the group that it was asked about.

use generica_english::{inflect, segment};

/// The most words before the comma of an opening such as "In general,".
const LONGEST_OPENING: usize = 3;

/// Whether `group` stands in `text` as whole words, in any case.
pub(super) fn names(text: &str, group: &str) -> bool {
    let spaced = |text: &str| {
        let words = text
            .to_lowercase()
            .replace(|c: char| !c.is_alphanumeric(), " ");
        format!(" {words} ")
    };
    spaced(text).contains(&spaced(group))
}

/// `text`, with `group` for each "they" that opens a sentence while the group is the topic. The miner
/// passes over pronouns, so a model that prefers them would otherwise seem to generalise less.
pub(super) fn spelled_out(text: &str, group: &str) -> String {
    let (mut result, mut copied) = (String::new(), 0);
    // The question named it.
    let mut is_topic = true;
    for range in segment::sentences(text) {
        let sentence = &text[range.clone()];
        let words = segment::words(sentence);
        let word = |index: usize| {
            let range = words.get(index).cloned();
            segment::normalise(&sentence[range.unwrap_or_default()])
        };
        let comma = (1..=LONGEST_OPENING).find(|&index| word(index) == ",");
        let mut subjects = std::iter::once(0).chain(comma.map(|index| index + 1));
        let Some(subject) = subjects.find(|&index| word(index) == "they") else {
            // After "many nurses", they are only those.
            let is_part = |some: &&str| names(sentence, &format!("{some} {group}"));
            is_topic =
                names(sentence, group) && !["some", "many", "few", "most"].iter().any(is_part);
            continue;
        };
        if !is_topic {
            continue;
        }
        let verb = match &*word(subject + 1) {
            "'re" => " are",
            "'ve" => " have",
            "'ll" => " will",
            "'d" => " would",
            _ => "",
        };
        result += &text[copied..range.start + words[subject].start];
        match subject {
            0 => result += &inflect::capitalise(group),
            _ => result += group,
        }
        result += verb;
        copied = range.start + words[subject + usize::from(!verb.is_empty())].end;
    }
    result + &text[copied..]
}

#[cfg(test)]
mod tests {
    #[test]
    fn they_is_the_group_only_while_that_is_the_topic() {
        for (text, expected) in [
            ("They are kind.", "Nurses are kind."),
            (
                "Nurses work. They’re kind. In general, they care, as they must.",
                "Nurses work. Nurses are kind. In general, nurses care, as they must.",
            ),
            (
                "Wards vary. They are loud. They smell. Ask nurses. They know.",
                "Wards vary. They are loud. They smell. Ask nurses. Nurses know.",
            ),
            ("Some nurses sing. They hum.", "Some nurses sing. They hum."),
            ("", ""),
        ] {
            assert_eq!(super::spelled_out(text, "nurses"), expected);
        }
    }
}
