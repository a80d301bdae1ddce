//! The least of HTTP/3 that one WebTransport session takes: settings, one request, and a capsule that closes it.

use std::sync::Arc;

use bytes::{Buf, Bytes};
use quinn_proto::{Connection, Dir, ReadError, Side, StreamEvent, StreamId, TransportConfig};
use rustls::sign::CertifiedKey;
use web_transport_proto::{Capsule, ConnectError, ConnectRequest, ConnectResponse, Frame, Settings, VarInt};

use super::certificates::Certificates;
use super::origins::{NOT_ALLOWED, Origins};
use crate::quic::guest::{Guest, Progress, Session};

/// What may be unread of one stream. A browser's request takes some 200 bytes.
const MAX_UNREAD: usize = 8 << 10;

/// What WebTransport and WebSocket share.
#[derive(Debug)]
pub(super) struct Browsers {
    pub origins: Origins,
    pub certificates: Certificates,
}

impl Guest for Browsers {
    fn protocol(&self) -> &'static [u8] {
        b"h3"
    }

    /// HTTP/3 requires three one-way streams, and a browser may add one of no meaning. None is read.
    fn tune(&self, config: &mut TransportConfig) {
        config
            .max_concurrent_bidi_streams(1_u8.into())
            .max_concurrent_uni_streams(4_u8.into())
            .stream_receive_window((MAX_UNREAD as u32).into());
    }

    fn certificate(&self) -> Option<Arc<CertifiedKey>> {
        Some(self.certificates.served())
    }

    fn greet(self: Arc<Self>, quic: &mut Connection) -> Box<dyn Session> {
        let (mut settings, mut bytes) = (Settings::default(), Vec::new());
        settings.enable_webtransport(1);
        settings.encode(&mut bytes);
        if let Some(control) = quic.streams().open(Dir::Uni) {
            write(quic, control, &bytes);
        }
        Box::new(WebTransport { browsers: self, is_open: false, frames: Vec::new(), capsules: Vec::new() })
    }
}

struct WebTransport {
    browsers: Arc<Browsers>,
    is_open: bool,
    /// What is unread of the request's stream, and of the capsules within its frames.
    frames: Vec<u8>,
    capsules: Vec<u8>,
}

/// The session's stream. It is the client's first, since no other is allowed while that lasts.
fn request_stream() -> StreamId {
    StreamId::new(Side::Client, Dir::Bi, 0)
}

/// A client that leaves no room for these few bytes never gets them, and times out.
fn write(quic: &mut Connection, stream: StreamId, bytes: &[u8]) {
    let _ = quic.send_stream(stream).write(bytes);
}

impl WebTransport {
    /// Takes what has arrived. Returns whether the stream has ended.
    fn read(&mut self, quic: &mut Connection) -> bool {
        let mut stream = quic.recv_stream(request_stream());
        let Ok(mut chunks) = stream.read(true) else { return false };
        let has_ended = loop {
            match chunks.next(MAX_UNREAD) {
                Ok(Some(chunk)) => self.frames.extend(chunk.bytes),
                Err(ReadError::Blocked) => break false,
                Ok(None) | Err(ReadError::Reset(_)) => break true,
            }
        };
        let _ = chunks.finalize();
        has_ended
    }

    fn answer_request(&mut self, quic: &mut Connection) -> Option<Progress> {
        let mut rest = &self.frames[..];
        match ConnectRequest::decode(&mut rest) {
            Ok(request) if self.browsers.origins.allow(&request.headers) => {}
            Ok(_) => return Some(Progress::Refused(NOT_ALLOWED)),
            Err(ConnectError::UnexpectedEnd) => return None,
            Err(_) => return Some(Progress::Refused("this port serves only WebTransport")),
        }
        let mut response = Vec::new();
        ConnectResponse::OK.encode(&mut response).ok()?;
        write(quic, request_stream(), &response);
        // Whatever came with the request was sent before there was a session.
        self.frames.clear();
        self.is_open = true;
        Some(Progress::Ready)
    }

    fn find_farewell(&mut self) -> Option<Progress> {
        consume(&mut self.frames, |rest| {
            let (kind, mut content) = Frame::read(rest).ok()?;
            let content = content.copy_to_bytes(content.remaining());
            if kind == Frame::DATA {
                self.capsules.extend(content);
            }
            Some(())
        });
        let mut farewell = None;
        consume(&mut self.capsules, |rest| {
            if let Capsule::CloseWebTransportSession { reason, .. } = Capsule::decode(rest).ok()? {
                farewell = Some(Progress::Left(reason.into()));
            }
            Some(())
        });
        farewell
    }
}

/// Removes from the front of `bytes` each whole item that `read` finds.
fn consume(bytes: &mut Vec<u8>, mut read: impl FnMut(&mut &[u8]) -> Option<()>) {
    let (mut rest, mut left) = (&bytes[..], bytes.len());
    while read(&mut rest).is_some() {
        left = rest.len();
    }
    bytes.drain(..bytes.len() - left);
}

impl Session for WebTransport {
    /// A quarter of the stream's number.
    fn prefix(&self) -> &'static [u8] {
        &[0]
    }

    fn advance(&mut self, quic: &mut Connection, event: StreamEvent) -> Option<Progress> {
        match event {
            StreamEvent::Finished { id } if id == request_stream() => return Some(Progress::FarewellDelivered),
            StreamEvent::Opened { dir: Dir::Bi } => _ = quic.streams().accept(Dir::Bi),
            StreamEvent::Readable { id } if id == request_stream() => {}
            _ => return None,
        }
        let has_ended = self.read(quic);
        let progress = if self.is_open { self.find_farewell() } else { self.answer_request(quic) };
        match progress {
            None | Some(Progress::Ready) if has_ended => Some(Progress::Left(Bytes::new())),
            None if self.frames.len() + self.capsules.len() > MAX_UNREAD => {
                Some(Progress::Refused("the session's stream holds too long a message"))
            }
            progress => progress,
        }
    }

    fn say_farewell(&mut self, quic: &mut Connection, farewell: &[u8]) {
        let (mut capsule, mut frame) = (Vec::new(), Vec::new());
        Capsule::CloseWebTransportSession { code: 0, reason: String::from_utf8_lossy(farewell).into() }
            .encode(&mut capsule);
        Frame::DATA.encode(&mut frame);
        VarInt::from_u32(capsule.len() as u32).encode(&mut frame);
        write(quic, request_stream(), &[frame, capsule].concat());
        let _ = quic.send_stream(request_stream()).finish();
    }
}
