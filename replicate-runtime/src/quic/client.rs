//! The client's transport.

use std::sync::Arc;
use std::{fmt, mem};

use tokio::sync::oneshot;

use super::background;
use super::config::QuicClientConfig;
use super::dial::Dial;
use super::error::{ConnectError, TASK_STOPPED};
use super::farewells::Farewells;
use super::mailbox::Mailbox;
use super::port::Port;
use crate::transport::{PeerId, Transport, TransportError, TransportEvent};

/// A driver numbers its peers from zero, and a client's has one.
const SERVER: PeerId = PeerId(0);

type Outcome = Result<(), ConnectError>;

/// A client's connection to a [`QuicServer`](super::QuicServer). Dropping it closes the connection.
pub struct QuicClient {
    port: Port,
    closed: bool,
    /// How connecting goes, until someone has been told.
    outcome: Option<oneshot::Receiver<Outcome>>,
}

impl QuicClient {
    /// Connects to the server that gave out this join string, `address#fingerprint`.
    ///
    /// It works in any async runtime, and dropping the future gives up. The first poll reports `Connected`.
    ///
    /// # Errors
    /// If the string is malformed, the server cannot be reached or is full, or another server answers.
    pub async fn connect(join_string: impl AsRef<str>) -> Result<Self, ConnectError> {
        Self::connect_with(join_string, QuicClientConfig::default()).await
    }

    /// Like [`connect`](Self::connect), with settings.
    ///
    /// # Errors
    /// As for `connect`, and if the roots or the crypto provider are unusable.
    pub async fn connect_with(join_string: impl AsRef<str>, config: QuicClientConfig) -> Result<Self, ConnectError> {
        let mut client = Self::start_with(join_string, config)?;
        if let Some(outcome) = client.outcome.take() {
            outcome.await.unwrap_or_else(|_| Err(ConnectError::Handshake(TASK_STOPPED.to_owned())))?;
        }
        Ok(client)
    }

    /// Starts connecting and returns at once, for a frame loop. Polling later reports `Connected`, or `Failed` with
    /// a [`ConnectError`] inside its [`TransportError`].
    ///
    /// # Errors
    /// If the string is malformed or has no fingerprint.
    pub fn start(join_string: impl AsRef<str>) -> Result<Self, ConnectError> {
        Self::start_with(join_string, QuicClientConfig::default())
    }

    /// Like [`start`](Self::start), with settings.
    ///
    /// # Errors
    /// As for `start`, and if the roots or the crypto provider are unusable.
    pub fn start_with(join_string: impl AsRef<str>, config: QuicClientConfig) -> Result<Self, ConnectError> {
        let dial = Dial::new(join_string.as_ref(), config)?;
        let mailbox = Arc::new(Mailbox::default());
        let port = Port::new(mailbox.clone(), background::runtime().map_err(ConnectError::System)?, Some(SERVER));
        let (sender, outcome) = oneshot::channel();
        port.spawn(run(dial, mailbox, sender));
        Ok(Self { port, closed: false, outcome: Some(outcome) })
    }

    /// A handle with which to wait, before the program exits, until the server has been told.
    pub fn farewells(&self) -> Farewells {
        self.port.farewells()
    }
}

async fn run(dial: Dial, mailbox: Arc<Mailbox>, outcome: oneshot::Sender<Outcome>) {
    match dial.connect(mailbox).await {
        Ok(Some(mut driver)) => {
            let _ = outcome.send(Ok(()));
            while driver.has_links() && !driver.has_stopped() {
                driver.turn(None).await;
            }
        }
        Ok(None) => {}
        Err(error) => _ = outcome.send(Err(error)),
    }
}

impl Transport for QuicClient {
    fn poll(&mut self) -> Option<TransportEvent<'_>> {
        if let Some(Err(error)) = self.outcome.as_mut().and_then(|outcome| outcome.try_recv().ok())
            && !mem::replace(&mut self.closed, true)
        {
            return Some(TransportEvent::Failed(SERVER, TransportError::new(error)));
        }
        if self.closed { None } else { self.port.poll() }
    }

    fn send(&mut self, peer: PeerId, packet: &[u8]) {
        self.port.send(peer, packet);
    }

    fn flush(&mut self) {
        self.port.flush();
    }

    fn close(&mut self, peer: PeerId, farewell: &[u8]) {
        if peer == SERVER {
            self.closed = true;
            self.port.close(peer, farewell);
            self.port.stop();
        }
    }

    fn wait_for_farewells(&mut self) {
        self.farewells().wait_blocking();
    }
}

impl fmt::Debug for QuicClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QuicClient").field("closed", &self.closed).finish_non_exhaustive()
    }
}
