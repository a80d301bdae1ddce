//! A stand-in for the router between one client and its server.

use std::net::{SocketAddr, UdpSocket};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

/// QUIC pads a client's first packet to this size.
pub const FIRST_PACKET_BYTES: usize = 1200;

pub struct Forwarder {
    pub address: SocketAddr,
    route: Arc<Mutex<Route>>,
}

pub struct Route {
    /// Loses everything, both ways.
    pub cut: bool,
    /// Loses everything from the client.
    pub cut_upstream: bool,
    /// Keeps what the server sends waiting.
    pub is_holding: bool,
    /// Loses every nth datagram from the server.
    pub lose_every: Option<usize>,
    /// Loses the next datagram from the server that is longer than this.
    pub lose_next_over: Option<usize>,
    /// Where the client's datagrams go.
    pub server: SocketAddr,
    from_server: usize,
    outside: UdpSocket,
}

impl Forwarder {
    pub fn to(server: SocketAddr) -> Self {
        let inside = socket();
        let address = inside.local_addr().unwrap();
        let route = Route {
            cut: false,
            cut_upstream: false,
            is_holding: false,
            lose_every: None,
            lose_next_over: None,
            server,
            from_server: 0,
            outside: socket(),
        };
        let route = Arc::new(Mutex::new(route));
        let weak = Arc::downgrade(&route);
        thread::spawn(move || {
            let (mut buffer, mut client) = ([0; 2048], None);
            while let Some(route) = weak.upgrade() {
                let mut route = route.lock().unwrap();
                while let Ok((size, from)) = inside.recv_from(&mut buffer) {
                    // Another test's peer may still be sending to this port's last owner.
                    if size >= FIRST_PACKET_BYTES {
                        client.get_or_insert(from);
                    }
                    if client == Some(from) && !route.cut && !route.cut_upstream {
                        let _ = route.outside.send_to(&buffer[..size], route.server);
                    }
                }
                while !route.is_holding
                    && let Ok(size) = route.outside.recv(&mut buffer)
                {
                    if let Some(client) = client.filter(|_| route.lets_through(size)) {
                        let _ = inside.send_to(&buffer[..size], client);
                    }
                }
                drop(route);
                thread::sleep(Duration::from_millis(1));
            }
        });
        Self { address, route }
    }

    pub fn route(&self) -> MutexGuard<'_, Route> {
        self.route.lock().unwrap()
    }

    /// Gives the client another port, as a router does when it forgets a mapping.
    pub fn change_port(&self) {
        self.route().outside = socket();
    }
}

impl Route {
    fn lets_through(&mut self, size: usize) -> bool {
        self.from_server += 1;
        !self.cut
            && self.lose_next_over.take_if(|limit| size > *limit).is_none()
            && self.lose_every.is_none_or(|nth| !self.from_server.is_multiple_of(nth))
    }
}

pub fn socket() -> UdpSocket {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_nonblocking(true).unwrap();
    socket
}
