//! Why a transport could not start. Each message holds its cause, so that printing it is enough.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use super::fingerprint::Fingerprint;

/// The cause given when a transport's task has panicked.
pub(super) const TASK_STOPPED: &str = "the transport's task has stopped";

/// Why a [`QuicServer`](super::QuicServer) could not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BindError {
    /// The address to listen on, the public one or an allowed origin is malformed or unknown.
    #[error("{0}")]
    InvalidAddress(String),
    /// Something else has the port.
    #[error("{0} is already in use: stop the program that has it, or choose another port")]
    PortInUse(SocketAddr),
    /// The system refused the socket, or the threads to serve it.
    #[error("cannot listen on {address}: {cause}")]
    #[non_exhaustive]
    System {
        /// Where the server was to listen.
        address: SocketAddr,
        /// What the system said.
        cause: io::Error,
    },
    /// The server's identity could not be read or made.
    #[error(transparent)]
    Identity(#[from] IdentityError),
    /// The crypto provider cannot run QUIC, or cannot use the identity's key.
    #[error("cannot set up TLS: {0}")]
    Tls(String),
}

impl BindError {
    pub(super) fn of_socket(address: SocketAddr, cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::AddrInUse => Self::PortInUse(address),
            _ => Self::System { address, cause },
        }
    }
}

/// Why a [`QuicClient`](super::QuicClient) could not connect.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ConnectError {
    /// The join string is malformed.
    #[error("{0}")]
    InvalidJoinString(String),
    /// The join string has no fingerprint, and the client has no roots to check the server with instead.
    #[error("the join string has no fingerprint: use all that the server gave, in the form `address#fingerprint`")]
    MissingFingerprint,
    /// The host name could not be turned into an address.
    #[error("cannot find the host {host}: {cause}")]
    #[non_exhaustive]
    UnknownHost {
        /// The name, with its port.
        host: String,
        /// What the resolver said.
        cause: io::Error,
    },
    /// The handshake did not finish in time.
    #[error(
        "no answer from {address} in {waited:.1?}: check the address, that the server runs, and that UDP reaches it"
    )]
    #[non_exhaustive]
    NoAnswer {
        /// The address in the join string.
        address: String,
        /// How long the client tried.
        waited: Duration,
    },
    /// The server that answered is not the one in the join string.
    #[error(
        "wrong fingerprint: the server has {found}, and the join string has {expected}; \
         a server that keeps no identity file has a new join string each time it starts"
    )]
    #[non_exhaustive]
    WrongFingerprint {
        /// The fingerprint in the join string.
        expected: Fingerprint,
        /// The fingerprint of the certificate that was presented.
        found: Fingerprint,
    },
    /// The server's certificate is expired, for another name, or not signed by one of the client's roots.
    #[error("the server's certificate is not trusted: {0}")]
    UntrustedCertificate(String),
    /// The server has all the connections it allows, or is shutting down.
    #[error("the server refused the connection: it is full or shutting down")]
    Refused,
    /// Something answered, but could not agree on a connection.
    #[error("the handshake failed: {0}")]
    Handshake(String),
    /// The crypto provider cannot run QUIC, or the set of roots is empty.
    #[error("cannot set up TLS: {0}")]
    Tls(String),
    /// The system refused a socket, or the threads to serve it.
    #[error("cannot open a socket: {0}")]
    System(io::Error),
}

/// Why an [`Identity`](super::Identity) could not be read or made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum IdentityError {
    /// The file could not be read or written.
    #[error("cannot use the identity file {path:?}: {cause}")]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The file is damaged, or is some other kind of file. It is left as it was.
    #[error(
        "the identity file {path:?} is damaged: {problem}; restore it, or delete it to get a new identity and join string"
    )]
    #[non_exhaustive]
    Damaged {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        problem: String,
    },
    /// A later release wrote the file.
    #[error("the identity file {path:?} has format {version}, which needs a later release of replicate")]
    #[non_exhaustive]
    TooNew {
        /// The file.
        path: PathBuf,
        /// The version of its format.
        version: u32,
    },
    /// The certificate or key is unusable, or could not be generated.
    #[error("no usable certificate and key: {0}")]
    Certificate(String),
}

/// Makes a message that may quote a peer safe for a log or a terminal.
pub(super) fn printable(message: impl ToString) -> String {
    let message = message.to_string();
    message.chars().take(300).map(|c| if c == ' ' || c.is_ascii_graphic() { c } else { '?' }).collect()
}
