//! Keeps text from steering the terminal that shows it.

use std::io::{self, IsTerminal, Write};

/// Whether a terminal would obey it: a control character but tab and line feed, a separator of
/// lines, or one of Unicode's `Bidi_Control`, which reorder the text around them.
fn is_obeyed(character: char) -> bool {
    match character {
        '\t' | '\n' => false,
        '\u{61C}' | '\u{200E}' | '\u{200F}' | '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => {
            true
        }
        other => other.is_control(),
    }
}

/// `text`, with what a terminal would obey spelt as in JSON, which therefore keeps its meaning.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if is_obeyed(character) {
            escaped += &format!("\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// `output`, which [escapes](escape) all if it is a terminal. Each write must be whole characters.
pub fn escaping(output: impl Write + IsTerminal + Send + 'static) -> Box<dyn Write + Send> {
    if output.is_terminal() {
        Box::new(Escaping(output))
    } else {
        Box::new(output)
    }
}

struct Escaping<W>(W);

impl<W: Write> Write for Escaping<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let text = escape(&String::from_utf8_lossy(bytes));
        self.0.write_all(text.as_bytes())?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escaped_json_means_the_same() {
        let text: String = ('\0'..'\u{2100}').flat_map(|it| ['\\', it]).collect();
        let escaped = escape(&serde_json::json!(text).to_string());
        assert!(!escaped.contains(['\x1b', '\x7f', '\u{9b}', '\u{202e}', '\u{2066}']));
        assert_eq!(serde_json::from_str::<String>(&escaped).unwrap(), text);
        assert_eq!(escape("é\t\x1b[2J\r\n"), "é\t\\u001b[2J\\u000d\n");
    }
}
