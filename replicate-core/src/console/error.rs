//! Why a typed line did not run.

use crate::error::AccessError;
use crate::problem::Printable;

/// How much of a typed word an error repeats.
const QUOTED_CHARS: usize = 40;

/// A command that can be typed, for help and completion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ConsoleCommand {
    /// The method's name.
    pub name: &'static str,
    /// The name and the arguments, as in `give <weapon: String> <count: u8>`.
    pub usage: &'static str,
    /// The first paragraph of the method's doc comment.
    pub help: &'static str,
}

/// Why a typed line did not run, or what its command said went wrong. It displays as a sentence for the player.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ConsoleError {
    /// The actor that the line was for cannot be reached.
    #[error(transparent)]
    Access(#[from] AccessError),
    /// The text holds more than one line.
    #[error("commands are run one line at a time")]
    SeveralLines,
    /// No command has this name.
    #[error("there is no command {}{}", quoted(name), suggestion(*nearest))]
    #[non_exhaustive]
    Unknown {
        /// As it was typed.
        name: String,
        /// A command whose name is close to it.
        nearest: Option<&'static str>,
    },
    /// An argument is missing, left over, or not of its type.
    #[error("{cause}; usage: {}", command.usage)]
    #[non_exhaustive]
    Arguments {
        /// The command.
        command: ConsoleCommand,
        /// What is wrong.
        cause: String,
    },
    /// The actor's role on this machine does not allow the command.
    #[error("`{}` does not run here: this machine has too little say over the actor", command.name)]
    #[non_exhaustive]
    Absorbed {
        /// The command.
        command: ConsoleCommand,
    },
    /// The command ran, and returned an error.
    #[error("`{}` failed: {}", command.name, Printable(cause))]
    #[non_exhaustive]
    Failed {
        /// The command.
        command: ConsoleCommand,
        /// Its error, as text.
        cause: String,
    },
}

/// A [`ConsoleError`] that does not know its command yet.
#[derive(Debug)]
pub enum Failure {
    /// See [`ConsoleError::Arguments`].
    Arguments(String),
    /// See [`ConsoleError::Absorbed`].
    Absorbed,
    /// See [`ConsoleError::Failed`].
    Failed(String),
}

impl Failure {
    pub(crate) fn of(self, command: ConsoleCommand) -> ConsoleError {
        match self {
            Self::Arguments(cause) => ConsoleError::Arguments { command, cause },
            Self::Absorbed => ConsoleError::Absorbed { command },
            Self::Failed(cause) => ConsoleError::Failed { command, cause },
        }
    }
}

fn suggestion(nearest: Option<&str>) -> String {
    nearest.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default()
}

/// Typed text, made fit to show in an error.
pub(super) fn quoted(text: &str) -> String {
    match text.char_indices().nth(QUOTED_CHARS) {
        Some((end, _)) => format!("`{}..`", Printable(&text[..end])),
        None => format!("`{}`", Printable(text)),
    }
}
