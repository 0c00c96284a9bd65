//! The regular endings of English, for lower-case words.

/// Adds the -s of plurals and of the third person.
pub fn add_s(word: &str) -> String {
    if ["s", "x", "z", "ch", "sh"]
        .iter()
        .any(|end| word.ends_with(end))
    {
        format!("{word}es")
    } else if let Some(stem) = before_consonant_y(word) {
        format!("{stem}ies")
    } else {
        format!("{word}s")
    }
}

/// Undoes [`add_s`], as well as spelling alone allows.
pub fn remove_s(word: &str) -> String {
    if let Some(stem) = word.strip_suffix("ies").filter(|stem| stem.len() > 1) {
        format!("{stem}y")
    } else if ["sses", "xes", "ches", "shes"]
        .iter()
        .any(|end| word.ends_with(end))
    {
        word[..word.len() - 2].to_owned()
    } else {
        word.strip_suffix('s').unwrap_or(word).to_owned()
    }
}

/// Adds -ed.
pub fn add_ed(word: &str) -> String {
    match before_consonant_y(word) {
        Some(stem) => format!("{stem}ied"),
        None => format!("{}ed", word.strip_suffix('e').unwrap_or(word)),
    }
}

/// Adds -ing.
pub fn add_ing(word: &str) -> String {
    if let Some(stem) = word.strip_suffix("ie") {
        return format!("{stem}ying");
    }
    let silent_e = |stem: &&str| stem.len() > 1 && !stem.ends_with(['e', 'o', 'y']);
    format!(
        "{}ing",
        word.strip_suffix('e').filter(silent_e).unwrap_or(word)
    )
}

/// Whether the spelling alone suggests an added -s, unlike that of "glass", "virus" or "basis".
pub fn seems_to_end_in_s(word: &str) -> bool {
    word.len() > 2 && word.ends_with('s') && !["ss", "us", "is"].iter().any(|e| word.ends_with(e))
}

fn before_consonant_y(word: &str) -> Option<&str> {
    word.strip_suffix('y')
        .filter(|stem| !stem.is_empty() && !stem.ends_with(['a', 'e', 'i', 'o', 'u']))
}
