//! The client's transport.

use std::sync::Arc;
use std::time::Instant;
use std::{fmt, mem};

use tokio::runtime::Handle;
use tokio::sync::oneshot;

use super::background;
use super::config::QuicClientConfig;
use super::connector::Connector;
use super::error::{ConnectError, TASK_STOPPED};
use super::farewells::Farewells;
use super::handle::DriverHandle;
use super::queues::Queues;
use crate::disconnect::{DisconnectReason, Ending};
use crate::transport::{PeerId, Transport, TransportError, TransportEvent, TransportSettings};

/// A driver numbers its peers from zero, and a client's has one.
const SERVER: PeerId = PeerId(0);

type Outcome = Result<(), ConnectError>;

/// A client's connection to a [`QuicServer`](super::QuicServer). Dropping it closes the connection.
///
/// ```
/// use replicate_runtime::quic::{QuicClient, QuicServer};
/// use replicate_runtime::{Classes, Client, ClientConfig};
///
/// # let server = QuicServer::bind("127.0.0.1:0")?;
/// # let join_string = server.join_string();
/// let transport = QuicClient::start(join_string)?; // or `connect(..).await`
/// let client = Client::new(Classes::new(), ClientConfig::default(), transport)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// A join string is `address#fingerprint`. The address is IPv4, IPv6 in brackets, or a host name, with a port. Up to
/// eight of a name's addresses are tried, 100 ms apart and alternating between IPv6 and IPv4. Letter case, surrounding
/// quotes and spaces, and colons or line breaks within the fingerprint do not matter.
pub struct QuicClient {
    driver: DriverHandle,
    closed: bool,
    /// How connecting goes, until someone has been told.
    outcome: Option<oneshot::Receiver<Outcome>>,
    settings: Option<TransportSettings>,
    connector: Connector,
    runtime: Handle,
    /// When connecting began, until the first poll.
    unpolled: Option<Instant>,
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
        let connector = Connector::new(join_string.as_ref(), config)?;
        Ok(Self::spawn(connector, background::udp_thread().map_err(ConnectError::System)?))
    }

    fn spawn(connector: Connector, runtime: Handle) -> Self {
        let (sender, outcome) = oneshot::channel();
        let driver =
            DriverHandle::spawn(runtime.clone(), Some(SERVER), |queues| run(connector.clone(), queues, sender));
        Self {
            driver,
            closed: false,
            outcome: Some(outcome),
            settings: None,
            connector,
            runtime,
            unpolled: Some(Instant::now()),
        }
    }

    /// A handle with which to wait, before the program exits, until the server has been told.
    pub fn farewells(&self) -> Farewells {
        self.driver.farewells()
    }
}

async fn run(connector: Connector, queues: Arc<Queues>, outcome: oneshot::Sender<Outcome>) {
    match connector.connect(queues).await {
        Ok(Some(mut driver)) => {
            let _ = outcome.send(Ok(()));
            while driver.has_connections() && !driver.has_stopped() {
                driver.turn(None).await;
            }
        }
        Ok(None) => {}
        Err(error) => _ = outcome.send(Err(error)),
    }
}

impl Transport for QuicClient {
    fn configure(&mut self, settings: TransportSettings) {
        self.settings = Some(settings);
        self.driver.configure(settings);
    }

    fn poll(&mut self) -> Option<TransportEvent<'_>> {
        // The server gives up on a game that loads for long before its first tick. Nothing is lost by starting again.
        if let Some(began) = self.unpolled.take()
            && let Some(settings) = self.settings
            && began.elapsed() > settings.idle_timeout / 2
            && !self.closed
        {
            self.reconnect();
        }
        if let Some(Err(error)) = self.outcome.as_mut().and_then(|outcome| outcome.try_recv().ok())
            && !mem::replace(&mut self.closed, true)
        {
            return Some(TransportEvent::Failed(SERVER, TransportError::new(error)));
        }
        if self.closed { None } else { self.driver.poll() }
    }

    fn send(&mut self, peer: PeerId, packet: &[u8]) {
        self.driver.send(peer, packet);
    }

    fn flush(&mut self) {
        self.driver.flush();
    }

    fn close(&mut self, peer: PeerId, farewell: &[u8]) {
        if peer == SERVER {
            self.closed = true;
            self.driver.close(peer, farewell);
            self.driver.stop();
        }
    }

    fn reconnect(&mut self) -> bool {
        // Or the server might hear an empty farewell, which says that the player has left.
        self.close(SERVER, &Ending::from(DisconnectReason::TimedOut).farewell());
        let settings = self.settings;
        *self = Self { unpolled: None, ..Self::spawn(self.connector.clone(), self.runtime.clone()) };
        settings.into_iter().for_each(|settings| self.configure(settings));
        true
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
