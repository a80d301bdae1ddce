//! The UDP socket, with the batching that the system offers.

use std::io::{self, IoSliceMut};
use std::net::SocketAddr;
use std::time::Duration;

use bytes::BytesMut;
use quinn_proto::Transmit;
use quinn_udp::{BATCH_SIZE, RecvMeta, UdpSocketState};
use socket2::{Domain, Protocol, Type};
use tokio::io::Interest;
use tokio::net::UdpSocket;

/// The longest UDP payload that quinn tells peers it accepts.
const MAX_DATAGRAM_BYTES: usize = 1472;

/// The most datagrams in one system call; more would make bursts that routers drop.
const MAX_SEGMENTS: usize = 10;

/// Reading gives way to sending after this many datagrams, so that neither starves the other.
const READS_PER_TURN: usize = 64;

/// How long a full system buffer may hold up the task before packets are dropped instead.
const MAX_BLOCKED: Duration = Duration::from_millis(20);

/// How much a socket buffers, and reads in one system call.
#[derive(Clone, Copy)]
pub(super) struct Capacity {
    system_buffer: usize,
    reads_at_once: usize,
}

impl Capacity {
    /// A tick's packets for all clients leave together, and their answers may arrive together.
    pub const SERVER: Self = Self { system_buffer: 4 * 1024 * 1024, reads_at_once: BATCH_SIZE };
    pub const CLIENT: Self = Self { system_buffer: 512 * 1024, reads_at_once: 1 };
}

pub(super) struct Socket {
    io: UdpSocket,
    state: UdpSocketState,
    is_blocked: bool,
    buffer: Box<[u8]>,
    read_size: usize,
}

impl Socket {
    /// Needs a runtime's context. The IPv6 wildcard serves IPv4 as well.
    pub fn bind(address: SocketAddr, capacity: Capacity) -> io::Result<Self> {
        let socket = socket2::Socket::new(Domain::for_address(address), Type::DGRAM, Some(Protocol::UDP))?;
        // Both are wishes: some systems have no dual stack, and each has its own cap on buffers.
        if address.is_ipv6() {
            let _ = socket.set_only_v6(false);
        }
        let _ = socket.set_recv_buffer_size(capacity.system_buffer);
        let _ = socket.set_send_buffer_size(capacity.system_buffer);
        socket.bind(&address.into())?;
        socket.set_nonblocking(true)?;

        let state = UdpSocketState::new((&socket).into())?;
        let read_size = MAX_DATAGRAM_BYTES * state.gro_segments();
        let buffer = vec![0; read_size * capacity.reads_at_once].into();
        Ok(Self { io: UdpSocket::from_std(socket.into())?, state, is_blocked: false, buffer, read_size })
    }

    pub fn local_address(&self) -> io::Result<SocketAddr> {
        self.io.local_addr()
    }

    pub async fn readable(&self) {
        // It fails only once the runtime has shut down, which these never do.
        let _ = self.io.readable().await;
    }

    /// Reads what has arrived, up to one turn's worth.
    pub async fn receive(&mut self, into: &mut Vec<(RecvMeta, BytesMut)>) {
        for _ in 0..READS_PER_TURN {
            // Windows reports unreachable peers and oversized datagrams as errors; neither concerns other peers.
            if self.read(into).is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock) {
                return;
            } else if into.len() >= READS_PER_TURN {
                // A socket that is always readable never makes this task wait, and other transports share the thread.
                return tokio::task::yield_now().await;
            }
        }
        if into.is_empty() {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    }

    /// Appends the datagrams of one system call.
    fn read(&mut self, into: &mut Vec<(RecvMeta, BytesMut)>) -> io::Result<()> {
        let reads = self.buffer.len() / self.read_size;
        let mut metas = [RecvMeta::default(); BATCH_SIZE];
        let mut chunks = self.buffer.chunks_mut(self.read_size);
        let mut slices: [_; BATCH_SIZE] = std::array::from_fn(|_| IoSliceMut::new(chunks.next().unwrap_or_default()));
        let (io, state) = (&self.io, &self.state);
        let count =
            io.try_io(Interest::READABLE, || state.recv(io.into(), &mut slices[..reads], &mut metas[..reads]))?;
        for (meta, slice) in metas.iter().zip(&slices).take(count) {
            // The system may have joined several datagrams of one size.
            let datagrams = slice[..meta.len.min(slice.len())].chunks(meta.stride.max(1));
            into.extend(datagrams.map(|datagram| (*meta, BytesMut::from(datagram))));
        }
        Ok(())
    }

    pub fn max_segments(&self) -> usize {
        self.state.max_gso_segments().min(MAX_SEGMENTS)
    }

    /// A packet that cannot be sent is lost like any other: a missing route may be back a moment later.
    pub async fn send(&mut self, transmit: &Transmit, buffer: &[u8]) {
        // QUIC does not back off, so packets must not tell routers that congestion marks will be heeded.
        let transmit = quinn_udp::Transmit {
            destination: transmit.destination,
            ecn: None,
            contents: &buffer[..transmit.size],
            segment_size: transmit.segment_size,
            src_ip: transmit.src_ip,
        };
        let send = || self.state.try_send((&self.io).into(), &transmit);
        if !self.io.try_io(Interest::WRITABLE, send).is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock) {
            self.is_blocked = false;
        } else if !self.is_blocked {
            let waited = tokio::time::timeout(MAX_BLOCKED, self.io.async_io(Interest::WRITABLE, send)).await;
            self.is_blocked = waited.is_err();
        }
    }
}
