//! One player's WebSocket. A binary message is a packet, and a text is a farewell.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use tokio::sync::{mpsc, watch};
use tokio::time::{sleep, timeout, timeout_at};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, Role, WebSocketConfig};
use tokio_tungstenite::tungstenite::{Error, Message};

use crate::quic::error::printable;
use crate::quic::intake::{Intake, METER_PERIOD};
use crate::quic::queues::{Event, Queues};
use crate::quic::tuning::Tuning;
use crate::transport::{MAX_FAREWELL_BYTES, MAX_PACKET_BYTES, PeerId};

/// TCP resends for ever, so what waits for it is bounded here, in number and in age. The rest is lost like any packet,
/// and the protocol above sends newer state in its place.
const MAX_WAITING: usize = 256;
const MAX_AGE: Duration = Duration::from_millis(250);
/// How long a browser has to answer a close. Hanging up sooner could destroy the farewell before it is read.
const LINGER: Duration = Duration::from_secs(1);

pub(super) type Socket = WebSocketStream<TokioIo<Upgraded>>;

/// How a connection ended, for the game.
type Ending = (Event, Bytes);

pub(super) async fn open(stream: Upgraded) -> Socket {
    let config = WebSocketConfig::default()
        .max_message_size(Some(MAX_PACKET_BYTES))
        .max_frame_size(Some(MAX_PACKET_BYTES))
        .read_buffer_size(4 << 10)
        .write_buffer_size(8 << 10)
        .max_write_buffer_size(32 << 10);
    WebSocketStream::from_raw_socket(TokioIo::new(stream), Role::Server, Some(config)).await
}

pub(super) async fn refuse(socket: Socket, reason: &'static str) {
    hang_up(socket, Some(CloseFrame { code: CloseCode::Policy, reason: reason.into() })).await;
}

async fn hang_up(mut socket: Socket, frame: Option<CloseFrame>) {
    let _ = timeout(LINGER, async {
        let _ = socket.close(frame).await;
        while let Some(Ok(_)) = socket.next().await {}
    })
    .await;
}

/// The way to a peer's task.
pub(super) struct Outlet(mpsc::Sender<(Instant, Message)>);

impl Outlet {
    /// Gives the task too, which ends with the connection.
    pub fn new(
        socket: Socket,
        peer: PeerId,
        queues: Arc<Queues>,
        tuning: watch::Receiver<Tuning>,
    ) -> (Self, impl Future<Output = ()>) {
        let (outlet, outgoing) = mpsc::channel(MAX_WAITING + 1);
        let task = async move {
            let (mut sink, mut stream) = socket.split();
            let ending = tokio::select! {
                ending = read(&mut stream, peer, &queues, &tuning) => Some(ending),
                outcome = write(&mut sink, outgoing, &tuning) => outcome.err(),
            };
            if let Some((event, bytes)) = ending {
                queues.inbox().events.push(peer, event, &bytes);
            }
            hang_up(sink.reunite(stream).expect("these are its two halves"), None).await;
        };
        (Self(outlet), task)
    }

    pub fn send(&self, packet: &[u8], now: Instant) {
        // The last place is the farewell's.
        if self.0.capacity() > 1 {
            let _ = self.0.try_send((now, Message::binary(packet.to_vec())));
        }
    }

    pub fn close(self, farewell: &[u8], now: Instant) {
        let _ = self.0.try_send((now, Message::text(String::from_utf8_lossy(farewell).into_owned())));
    }
}

fn timed_out<T>(_: T) -> Ending {
    (Event::TimedOut, Bytes::new())
}

fn failed(error: Error) -> Ending {
    (Event::Failed, printable(error).into())
}

async fn read(
    stream: &mut SplitStream<Socket>,
    peer: PeerId,
    queues: &Queues,
    tuning: &watch::Receiver<Tuning>,
) -> Ending {
    let mut intake = Intake::new(Instant::now());
    loop {
        let tuning = *tuning.borrow();
        let message = match timeout(tuning.idle_timeout, stream.next()).await {
            Ok(Some(Ok(Message::Close(_))) | None) => return (Event::Closed, Bytes::new()),
            Ok(Some(Ok(Message::Text(farewell)))) => {
                return (Event::Closed, Bytes::from(farewell.clone()).slice(..farewell.len().min(MAX_FAREWELL_BYTES)));
            }
            Ok(Some(Ok(message))) => message,
            Ok(Some(Err(error))) => return failed(error),
            Err(elapsed) => return timed_out(elapsed),
        };
        if let Message::Binary(packet) = &message {
            intake.deliver(&mut queues.inbox(), peer, packet, tuning.receive_buffer());
        }
        if intake.meter(message.len(), Instant::now()) > tuning.read_allowance() {
            sleep(METER_PERIOD).await;
        }
    }
}

/// Writes until the farewell is out. The pings are answered by the browser itself, also while the page is busy.
async fn write(
    sink: &mut SplitSink<Socket, Message>,
    mut outgoing: mpsc::Receiver<(Instant, Message)>,
    tuning: &watch::Receiver<Tuning>,
) -> Result<(), Ending> {
    let mut pinged_at = Instant::now();
    loop {
        let patience = tuning.borrow().idle_timeout.min(Duration::from_hours(24));
        let message = match timeout_at((pinged_at + patience / 4).into(), outgoing.recv()).await {
            Ok(Some((queued_at, Message::Binary(_)))) if queued_at.elapsed() > MAX_AGE => None,
            Ok(Some((_, message))) => Some(message),
            Ok(None) => return Ok(()),
            Err(_) => {
                pinged_at = Instant::now();
                Some(Message::Ping(Bytes::new()))
            }
        };
        let is_last_for_now = outgoing.is_empty();
        let send = async {
            if let Some(message) = message {
                sink.feed(message).await?;
            }
            if is_last_for_now { sink.flush().await } else { Ok(()) }
        };
        timeout(patience, send).await.map_err(timed_out)?.map_err(failed)?;
    }
}
