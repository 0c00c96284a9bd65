//! The only way to standard output. No text that passes here can steer a terminal.

#![allow(clippy::disallowed_methods, reason = "it is what the others must use")]

use std::io::{self, IsTerminal, Write};

use generica_tables::records::{escape, escaping};

/// Whether a person is looking at standard output.
pub fn is_watched() -> bool {
    io::stdout().is_terminal()
}

/// For data and for text without colours. A file or a pipe gets it unchanged.
pub fn output() -> Box<dyn Write + Send> {
    escaping(io::stdout())
}

/// Prints a view, which need not escape anything itself.
pub fn show(view: impl Fn() -> String) -> io::Result<()> {
    io::stdout().write_all(drawn(view).as_bytes())
}

/// What `view` draws, safe to print. Its colours cannot be told from escape sequences in the text
/// that it quotes, so it is drawn without them first, and stays so if anything needs escaping.
pub fn drawn(view: impl Fn() -> String) -> String {
    let has_colours = console::colors_enabled();
    console::set_colors_enabled(false);
    let plain = view();
    console::set_colors_enabled(has_colours);
    match escape(&plain) {
        escaped if has_colours && escaped == plain => view(),
        escaped => escaped,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_view_has_its_own_colours_and_no_others() {
        console::set_colors_enabled(true);
        let bold = |text: &str| drawn(|| console::style(text).bold().to_string());
        assert_eq!(bold("owls"), "\x1b[1mowls\x1b[0m");
        assert_eq!(bold("\x1b[1mowls\u{202e}"), "\\u001b[1mowls\\u202e");
    }
}
