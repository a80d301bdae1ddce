//! The UDP socket, with the batching that the system offers.

use std::io::{self, IoSliceMut};
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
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

/// How long a full system buffer may hold up the task before packets are dropped instead.
const LONGEST_JAM: Duration = Duration::from_millis(20);

/// A socket's appetite.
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
    pub outlet: Arc<Outlet>,
    buffer: Box<[u8]>,
    read_size: usize,
}

/// The part of a socket through which several threads may send at once.
pub(super) struct Outlet {
    io: UdpSocket,
    state: UdpSocketState,
    is_jammed: AtomicBool,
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
        let outlet = Outlet { io: UdpSocket::from_std(socket.into())?, state, is_jammed: AtomicBool::new(false) };
        Ok(Self { outlet: Arc::new(outlet), buffer, read_size })
    }

    pub fn local_address(&self) -> io::Result<SocketAddr> {
        self.outlet.io.local_addr()
    }

    pub async fn readable(&self) {
        // It fails only once the runtime has shut down, which the shared one never does.
        let _ = self.outlet.io.readable().await;
    }

    /// Appends the datagrams of one system call.
    pub fn receive(&mut self, into: &mut Vec<(RecvMeta, BytesMut)>) -> io::Result<()> {
        let reads = self.buffer.len() / self.read_size;
        let mut metas = [RecvMeta::default(); BATCH_SIZE];
        let mut chunks = self.buffer.chunks_mut(self.read_size);
        let mut slices: [_; BATCH_SIZE] = std::array::from_fn(|_| IoSliceMut::new(chunks.next().unwrap_or_default()));
        let Outlet { io, state, .. } = &*self.outlet;
        let count =
            io.try_io(Interest::READABLE, || state.recv(io.into(), &mut slices[..reads], &mut metas[..reads]))?;
        for (meta, slice) in metas.iter().zip(&slices).take(count) {
            // The system may have joined several datagrams of one size.
            let datagrams = slice[..meta.len.min(slice.len())].chunks(meta.stride.max(1));
            into.extend(datagrams.map(|datagram| (*meta, BytesMut::from(datagram))));
        }
        Ok(())
    }
}

impl Outlet {
    pub fn max_segments(&self) -> usize {
        self.state.max_gso_segments().min(MAX_SEGMENTS)
    }

    /// A packet that cannot be sent is lost like any other: a missing route may be back a moment later.
    pub async fn send(&self, transmit: &Transmit, buffer: &[u8]) {
        // The window is fixed, so packets must not tell routers that congestion marks will be heeded.
        let transmit = quinn_udp::Transmit {
            destination: transmit.destination,
            ecn: None,
            contents: &buffer[..transmit.size],
            segment_size: transmit.segment_size,
            src_ip: transmit.src_ip,
        };
        let send = || self.state.try_send((&self.io).into(), &transmit);
        if !self.io.try_io(Interest::WRITABLE, send).is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock) {
            self.is_jammed.store(false, Ordering::Relaxed);
        } else if !self.is_jammed.load(Ordering::Relaxed) {
            let waited = tokio::time::timeout(LONGEST_JAM, self.io.async_io(Interest::WRITABLE, send)).await;
            self.is_jammed.store(waited.is_err(), Ordering::Relaxed);
        }
    }
}
