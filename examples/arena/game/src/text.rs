//! Text that players write.

use std::fmt::{self, Write};

/// The most characters in a name.
pub const NAME_CHARS: usize = 16;

/// The most characters in a line of chat.
pub const CHAT_CHARS: usize = 120;

/// Displays text from another machine, with whatever could steer a terminal or forge a line of a log escaped.
#[derive(Clone, Copy, Debug)]
pub struct Plain<'a>(pub &'a str);

impl fmt::Display for Plain<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = String::new();
        for c in self.0.chars() {
            let steers = c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
            if steers { write!(shown, "{}", c.escape_default()) } else { shown.write_char(c) }?;
        }
        f.pad(&shown)
    }
}

/// The text without the space around it, if that leaves from one to `most` characters.
pub fn checked<'a>(what: &str, text: &'a str, most: usize) -> Result<&'a str, String> {
    match text.trim() {
        "" => Err(format!("{what} cannot be empty")),
        text if text.chars().count() > most => Err(format!("{what} can have at most {most} characters")),
        text => Ok(text),
    }
}
