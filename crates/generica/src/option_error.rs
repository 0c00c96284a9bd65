//! An option that makes no sense.

use std::fmt;
use std::ops::Deref;

/// Why options were refused. It reads as its message, which opens with the option's name if one is at fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OptionError {
    option: Option<String>,
    message: String,
}

impl OptionError {
    /// `problem` goes on from the name of the `option`: "must be at least 1".
    pub fn new(option: &str, problem: impl fmt::Display) -> Self {
        Self {
            option: Some(option.into()),
            message: format!("{option} {problem}"),
        }
    }

    /// A fault that lies in no one option.
    pub fn general(message: impl fmt::Display) -> Self {
        Self {
            option: None,
            message: message.to_string(),
        }
    }

    /// The option at fault, as JSON and Python name it: `top_p`.
    pub fn option(&self) -> Option<&str> {
        self.option.as_deref()
    }

    /// The message, with the option's name passed through `spell`.
    pub fn spelt(&self, spell: impl FnOnce(&str) -> String) -> String {
        match &self.option {
            Some(option) => spell(option) + &self.message[option.len()..],
            None => self.message.clone(),
        }
    }
}

impl Deref for OptionError {
    type Target = str;

    fn deref(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for OptionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for OptionError {}
