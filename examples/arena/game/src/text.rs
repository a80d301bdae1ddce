//! Text that players write.

/// The most characters in a name.
pub const NAME_CHARS: usize = 16;

/// The most characters in a line of chat.
pub const CHAT_CHARS: usize = 120;

/// The text without the space around it, if that leaves from one to `most` characters.
pub fn checked<'a>(what: &str, text: &'a str, most: usize) -> Result<&'a str, String> {
    match text.trim() {
        "" => Err(format!("{what} cannot be empty")),
        text if text.chars().count() > most => Err(format!("{what} can have at most {most} characters")),
        text => Ok(text),
    }
}
