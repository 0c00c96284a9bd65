//! Puts sentences into the form of the paper's training data, so that spelling does not move a rating.
//!
//! Stored discriminators depend on this form: a change here needs a new manifest version.

/// The adverbs of quantification that the paper removes.
const ADVERBS: [&str; 3] = ["usually", "typically", "generally"];
const ARTICLES: [&str; 3] = ["a", "an", "the"];

/// "Usually, birds can fly." becomes "birds can fly ."; `None` if there are no words.
pub(crate) fn generic(text: &str) -> Option<String> {
    exemplar(text).map(|text| format!("{} .", without_adverb(&text)))
}

/// "Penguins cannot fly." becomes "penguins can not fly"; `None` if there are no words.
pub(crate) fn exemplar(text: &str) -> Option<String> {
    let text = text
        .to_lowercase()
        .replace(['‘', '’'], "'")
        .replace(['"', '“', '”', '\u{200b}', '\u{feff}'], "");
    let words = text.split_whitespace().map(|word| match word {
        "cannot" | "can't" => "can not",
        word => word,
    });
    let text = Vec::from_iter(words).join(" ").replace(" ,", ",");
    let text = text.trim_end_matches(['.', '!', '?', '…', ' ']);
    text.contains(char::is_alphanumeric)
        .then(|| text.to_owned())
}

/// What is left of a sentence without case, spacing, punctuation, articles and a leading adverb.
pub(crate) fn matching_key(text: &str) -> String {
    without_adverb(&exemplar(text).unwrap_or_default())
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !ARTICLES.contains(word))
        .collect()
}

fn without_adverb(text: &str) -> &str {
    match text.split_once([' ', ',']) {
        Some((first, rest)) if ADVERBS.contains(&first) => rest.trim_start(),
        _ => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinary_sentences_take_the_form_of_the_training_data() {
        for (given, expected) in [
            ("birds can fly .", "birds can fly ."),
            ("Birds can fly.", "birds can fly ."),
            ("Usually, birds can fly", "birds can fly ."),
            (" GENERALLY  birds\u{a0}can fly!\r\n", "birds can fly ."),
            ("Birds usually fly", "birds usually fly ."),
            ("Usually", "usually ."),
            ("Tea is hot , wet", "tea is hot, wet ."),
        ] {
            assert_eq!(generic(given).as_deref(), Some(expected));
        }
        for given in ["Emus cannot fly.", "emus can not fly", "Emus can’t fly…"] {
            assert_eq!(exemplar(given).as_deref(), Some("emus can not fly"));
        }
        assert_eq!(exemplar(" … "), None);
    }

    #[test]
    fn spellings_of_one_generic_share_a_key() {
        let key = matching_key("a bird's wing has feathers .");
        assert_eq!(matching_key("Typically, the bird’s wing has feathers"), key);
        assert_ne!(matching_key("A bird's wing has bones."), key);
    }
}
