//! Why a connection ended, and how the other side is told.

use replicate_core::__private::engine::Difference;
use replicate_core::Printable;

use crate::transport::{MAX_FAREWELL_BYTES, TransportError};

/// Why a connection ended, or was never admitted.
///
/// The text may come from the other side. `Display` escapes its control characters.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DisconnectReason {
    /// The client chose to leave.
    #[error("the client left")]
    Left,
    /// The server shut down.
    #[error("the server shut down{}{}", if .0.is_empty() { "" } else { ": " }, Printable(.0))]
    Shutdown(String),
    /// The game or a validator ended it.
    #[error("kicked: {}", Printable(.0))]
    Kicked(String),
    /// The approval hook did not admit it, or the server is full.
    #[error("refused: {}", Printable(.0))]
    Refused(String),
    /// The two sides differ in protocol, version, map or classes. The text names the first difference.
    #[error("client and server do not match: {}", Printable(.0))]
    Mismatch(String),
    /// The other side was silent for too long, or did not finish its handshake.
    #[error("the connection timed out")]
    TimedOut,
    /// One of the [`Limits`](crate::Limits) was passed. The text names it.
    #[error("over a limit: {}", Printable(.0))]
    OverLimit(String),
    /// One side sent what no honest peer does.
    #[error("protocol violation: {}", Printable(.0))]
    Protocol(String),
    /// Game code panicked while it handled what had arrived, and the game caught the panic and ticked on.
    #[error("the game panicked while it handled this connection's data")]
    Panicked,
    /// The transport could not connect, or broke.
    #[error("{0}")]
    Transport(TransportError),
}

/// A connection's end, as each side is to hear of it.
#[derive(Clone, Debug)]
pub(crate) struct Ending {
    pub here: DisconnectReason,
    pub there: DisconnectReason,
}

impl From<DisconnectReason> for Ending {
    fn from(reason: DisconnectReason) -> Self {
        Self { here: reason.clone(), there: reason }
    }
}

/// Which end of a connection this is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Server,
    Client,
}

impl Ending {
    #[cold]
    pub fn violation(what: &str) -> Self {
        DisconnectReason::Protocol(what.into()).into()
    }

    #[cold]
    pub fn over_limit(what: &str, setting: &str, limit: impl std::fmt::Display) -> Self {
        DisconnectReason::OverLimit(format!("{what} (`Limits::{setting}` is {limit})")).into()
    }

    pub fn mismatch(Difference { subject, client, server }: &Difference, found_by: Side) -> Self {
        let for_client = DisconnectReason::Mismatch(format!("{subject} is {client} here and {server} on the server"));
        let for_server = DisconnectReason::Mismatch(format!("{subject} is {server} here and {client} on the client"));
        match found_by {
            Side::Client => Self { here: for_client, there: for_server },
            Side::Server => Self { here: for_server, there: for_client },
        }
    }

    /// A letter and UTF-8 text. Every protocol version keeps this form, so that any two can part with a reason.
    pub fn farewell(&self) -> Vec<u8> {
        let (letter, text) = match &self.there {
            DisconnectReason::Left => (b'L', ""),
            DisconnectReason::TimedOut => (b'T', ""),
            DisconnectReason::Panicked => (b'!', ""),
            DisconnectReason::Shutdown(text) => (b'S', &**text),
            DisconnectReason::Kicked(text) => (b'K', &**text),
            DisconnectReason::Refused(text) => (b'R', &**text),
            DisconnectReason::Mismatch(text) => (b'M', &**text),
            DisconnectReason::OverLimit(text) => (b'O', &**text),
            DisconnectReason::Protocol(text) => (b'P', &**text),
            DisconnectReason::Transport(error) => (b'X', &*error.to_string()),
        };
        [&[letter], &text.as_bytes()[..text.floor_char_boundary(MAX_FAREWELL_BYTES - 1)]].concat()
    }
}

impl DisconnectReason {
    /// Reads a farewell. A client cannot claim what only a server decides.
    pub(crate) fn from_farewell(farewell: &[u8], sender: Side) -> Self {
        let text = farewell.get(1..farewell.len().min(MAX_FAREWELL_BYTES)).unwrap_or_default();
        let text = String::from_utf8_lossy(text).into_owned();
        match (farewell.first(), sender) {
            (Some(b'T'), _) => Self::TimedOut,
            (Some(b'!'), _) => Self::Panicked,
            (Some(b'M'), _) => Self::Mismatch(text),
            (Some(b'O'), _) => Self::OverLimit(text),
            (Some(b'P'), _) => Self::Protocol(text),
            (_, Side::Client) => Self::Left,
            (Some(b'S'), _) => Self::Shutdown(text),
            (Some(b'K'), _) => Self::Kicked(text),
            (Some(b'R'), _) => Self::Refused(text),
            (Some(b'X'), _) => Self::Transport(TransportError::new(text)),
            (_, Side::Server) => Self::Shutdown(String::new()),
        }
    }
}
