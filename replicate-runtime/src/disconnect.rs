//! Why a connection ended, and how the other side is told.

use replicate_core::__private::engine::Difference;
use replicate_core::Printable;

use crate::transport::{MAX_FAREWELL_BYTES, TransportError};

/// Why a connection ended, or was never admitted.
///
/// A client has it from [`Client::disconnect_reason`](crate::Client::disconnect_reason), and a server in its
/// [`ServerEvent`](crate::ServerEvent)s. The text may come from the other side; `Display` escapes its control characters.
///
/// ```
/// use replicate_runtime::sim::{Link, Sim};
/// use replicate_runtime::{Classes, ClientConfig, DisconnectReason};
///
/// let mut sim = Sim::new(Classes::new(), 1);
/// let reason = sim.join_with(Link::perfect(), ClientConfig::default().version("2.0")).unwrap_err();
/// assert!(matches!(reason, DisconnectReason::Mismatch(_)));
/// println!("{reason}"); // client and server do not match: the game's version is "2.0" here and "" on the server
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DisconnectReason {
    /// The client called [`disconnect`](crate::Client::disconnect), or was dropped.
    #[error("the client left")]
    Left,
    /// The server was dropped, or called [`shutdown`](crate::Server::shutdown) with these words.
    #[error("the server shut down{}{}", if .0.is_empty() { "" } else { ": " }, Printable(.0))]
    Shutdown(String),
    /// The server has saved its world for a successor. A client that can rejoin does that, and ends with this only if no
    /// successor comes.
    #[error("the server is restarting")]
    Restarting,
    /// The game kicked the player, or a validator answered with [`Reject::kick`](crate::Reject::kick). For what lag can
    /// make an honest player do, use [`Reject::new`](crate::Reject::new), which only drops the call.
    #[error("kicked: {}", Printable(.0))]
    Kicked(String),
    /// The approval hook did not admit it, or the server is full: see
    /// [`Limits::connections`](crate::Limits::connections).
    #[error("refused: {}", Printable(.0))]
    Refused(String),
    /// The two sides differ in protocol, version, map or classes. The text names the first difference. Build both
    /// from the same source, with one function that makes their [`Classes`](crate::Classes).
    #[error("client and server do not match: {}", Printable(.0))]
    Mismatch(String),
    /// The other side was silent or slow to join: its link was lost, it crashed, or it stopped ticking. Load on another
    /// thread and keep ticking. For a debugger, raise [`Limits::silence`](crate::Limits::silence) on both sides.
    #[error("the connection timed out")]
    TimedOut,
    /// One of the [`Limits`](crate::Limits) was passed. Send less, or raise the one that the text names on both sides.
    #[error("over a limit: {}", Printable(.0))]
    OverLimit(String),
    /// One side sent what no honest peer does. It has been modified, or a
    /// [`Transport`](crate::transport::Transport) of your own damages packets or mixes up connections.
    #[error("protocol violation: {}", Printable(.0))]
    Protocol(String),
    /// Game code panicked while it handled what had arrived on this connection. A server goes on without that client; a
    /// client gets this if it catches the panic and ticks on. The panic's own message says where.
    #[error("the game panicked while it handled this connection's data")]
    Panicked,
    /// The transport could not connect, or broke, as when the server has restarted.
    /// [`TransportError::downcast_ref`] gives its own error.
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
            DisconnectReason::Restarting => (b'A', ""),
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
    /// Whether neither side has chosen to part for good, so that the client may come back.
    pub(crate) fn is_interruption(&self) -> bool {
        matches!(self, Self::TimedOut | Self::Transport(_) | Self::Restarting)
    }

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
            (Some(b'A'), _) => Self::Restarting,
            (Some(b'S'), _) => Self::Shutdown(text),
            (Some(b'K'), _) => Self::Kicked(text),
            (Some(b'R'), _) => Self::Refused(text),
            (Some(b'X'), _) => Self::Transport(TransportError::new(text)),
            (_, Side::Server) => Self::Shutdown(String::new()),
        }
    }
}
