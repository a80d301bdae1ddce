//! Splits a typed line into words.

use super::error::{Failure, quoted};

/// Opening and closing quotes, also as phones and word processors type them.
const QUOTES: [(char, char); 6] = [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’'), ('„', '“'), ('«', '»')];

/// Reads one argument, or says what is wrong with it. The flag is set for a command's last argument.
pub type Parser<T> = fn(&mut Words<'_>, bool) -> Result<T, String>;

/// What is left of a line.
#[derive(Debug)]
pub struct Words<'a>(&'a str);

impl<'a> Words<'a> {
    /// `None` if the text holds a second line.
    pub(crate) fn of_line(line: &'a str) -> Option<Self> {
        let line = line.trim_matches(is_space);
        (!line.contains(['\n', '\r'])).then_some(Self(line))
    }

    /// The first word, without the slash that chat boxes ask for. `None` if the line is blank.
    pub(crate) fn command_name(&mut self) -> Option<&'a str> {
        self.0 = self.0.strip_prefix('/').unwrap_or(self.0).trim_start_matches(is_space);
        (!self.is_empty()).then(|| self.until(is_space))
    }

    /// Reads the argument called `name`.
    pub fn argument<T>(&mut self, name: &str, parse: Parser<T>, is_last: bool) -> Result<T, Failure> {
        parse(self, is_last).map_err(|problem| Failure::Arguments(format!("`{name}` {problem}")))
    }

    /// Checks that nothing is left. The command must not run before this.
    pub fn finish(&self) -> Result<(), Failure> {
        if self.is_empty() { Ok(()) } else { Err(Failure::Arguments(format!("{} is left over", quoted(self.0)))) }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The next word, or what is between the next pair of quotes.
    pub(super) fn word(&mut self) -> Result<&'a str, String> {
        if self.is_empty() {
            return Err("is missing".into());
        }
        match split_quoted(self.0) {
            None => Ok(self.until(is_space)),
            Some(None) => Err("lacks its closing quote".into()),
            Some(Some((inside, rest))) => {
                self.0 = rest.strip_prefix(',').unwrap_or(rest).trim_start_matches(is_space);
                Ok(inside)
            }
        }
    }

    /// All that is left, as it was typed. Quotes around the whole of it are dropped.
    pub(super) fn rest(&mut self) -> Result<&'a str, String> {
        if self.is_empty() {
            return Err("is missing".into());
        }
        let rest = std::mem::take(&mut self.0);
        Ok(match split_quoted(rest) {
            Some(Some((inside, ""))) => inside,
            _ => rest,
        })
    }

    /// The next number of a vector, which may be typed `1 2 3`, `1,2,3` or `(1, 2, 3)`.
    pub(super) fn component(&mut self) -> Result<&'a str, String> {
        let separates = |c| is_space(c) || matches!(c, ',' | '(' | ')' | '[' | ']' | '"');
        self.0 = self.0.trim_start_matches(separates);
        let component = self.until(separates);
        // What closes the vector is dropped. A quote that opens the next argument is followed by its text.
        self.0 = self.0.trim_start_matches([')', ']', ',']);
        self.0 = self.0.strip_prefix('"').filter(|rest| rest.chars().next().is_none_or(is_space)).unwrap_or(self.0);
        self.0 = self.0.trim_start_matches(is_space);
        if component.is_empty() { Err("needs three numbers".into()) } else { Ok(component) }
    }

    fn until(&mut self, ends: impl Fn(char) -> bool) -> &'a str {
        let (word, rest) = self.0.split_at(self.0.find(ends).unwrap_or(self.0.len()));
        self.0 = rest.trim_start_matches(is_space);
        word
    }
}

/// If `text` opens with a quote: what is inside and what follows, unless it is never closed. A quote closes only at
/// the end of a word, so that `'don't go'` is one.
fn split_quoted(text: &str) -> Option<Option<(&str, &str)>> {
    let (inside, close) = QUOTES.iter().find_map(|&(open, close)| Some((text.strip_prefix(open)?, close)))?;
    let mut ends = inside.match_indices(close).map(|(at, quote)| (&inside[..at], &inside[at + quote.len()..]));
    Some(ends.find(|(_, rest)| rest.strip_prefix(',').unwrap_or(rest).chars().next().is_none_or(is_space)))
}

/// Also the invisible characters that come along with pasted text, and the end-of-file mark of old Windows tools.
fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}')
}
