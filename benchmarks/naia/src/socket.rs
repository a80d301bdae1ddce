//! naia's transport traits over the in-memory link.

use std::cell::RefCell;
use std::collections::HashMap;
use std::net::{Ipv4Addr, SocketAddr};

use harness::wire::{self, Inbox, Way};
use naia_client::transport as client;
use naia_server::transport as server;
use naia_shared::IdentityToken;

const SERVER_PORT: u16 = 1;
const FIRST_CLIENT_PORT: u16 = 2;

thread_local! {
    /// naia trades an identity token outside its packets, as it would over HTTP.
    static ASKING: RefCell<Vec<usize>> = RefCell::default();
    static TOKENS: RefCell<HashMap<usize, IdentityToken>> = RefCell::default();
}

/// Addresses only name the two ends: nothing is bound.
fn address_of(client: usize) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, FIRST_CLIENT_PORT + client as u16).into()
}

pub fn client_at(address: &SocketAddr) -> usize {
    (address.port() - FIRST_CLIENT_PORT).into()
}

fn server_address() -> client::ServerAddr {
    client::ServerAddr::Found((Ipv4Addr::LOCALHOST, SERVER_PORT).into())
}

#[derive(Clone, Default)]
pub struct Socket(Inbox);

impl Socket {
    pub fn of_client(client: usize) -> Self {
        Self(Inbox::of_client(client))
    }
}

impl server::Socket for Socket {
    fn listen(self: Box<Self>) -> server::ListenResult {
        (self.clone(), self.clone(), self.clone(), self)
    }
}

impl server::AuthReceiver for Socket {
    fn receive(&mut self) -> Result<Option<(SocketAddr, &[u8])>, server::RecvError> {
        Ok(ASKING.with_borrow_mut(Vec::pop).map(|client| (address_of(client), [].as_slice())))
    }
}

impl server::AuthSender for Socket {
    fn accept(&self, address: &SocketAddr, token: &IdentityToken) -> Result<(), server::SendError> {
        TOKENS.with_borrow_mut(|tokens| tokens.insert(client_at(address), token.clone()));
        Ok(())
    }

    fn reject(&self, _: &SocketAddr) -> Result<(), server::SendError> {
        harness::fail("naia rejected a client")
    }
}

impl server::PacketReceiver for Socket {
    fn receive(&mut self) -> Result<Option<(SocketAddr, &[u8])>, server::RecvError> {
        Ok(self.0.next_from_clients().then(|| (address_of(self.0.client), self.0.bytes.as_slice())))
    }
}

impl server::PacketSender for Socket {
    fn send(&self, address: &SocketAddr, packet: &[u8]) -> Result<(), server::SendError> {
        wire::send(Way::ToClient, client_at(address), 0, packet);
        Ok(())
    }
}

type ClientEnds = (Box<dyn client::IdentityReceiver>, Box<dyn client::PacketSender>, Box<dyn client::PacketReceiver>);

/// The server asks for no credentials, so they are dropped.
impl client::Socket for Socket {
    fn connect(self: Box<Self>) -> ClientEnds {
        ASKING.with_borrow_mut(|asking| asking.push(self.0.client));
        (self.clone(), self.clone(), self)
    }

    fn connect_with_auth(self: Box<Self>, _: Vec<u8>) -> ClientEnds {
        self.connect()
    }

    fn connect_with_auth_headers(self: Box<Self>, _: Vec<(String, String)>) -> ClientEnds {
        self.connect()
    }

    fn connect_with_auth_and_headers(self: Box<Self>, _: Vec<u8>, _: Vec<(String, String)>) -> ClientEnds {
        self.connect()
    }
}

impl client::IdentityReceiver for Socket {
    fn receive(&mut self) -> client::IdentityReceiverResult {
        match TOKENS.with_borrow(|tokens| tokens.get(&self.0.client).cloned()) {
            Some(token) => client::IdentityReceiverResult::Success(token),
            None => client::IdentityReceiverResult::Waiting,
        }
    }
}

impl client::PacketReceiver for Socket {
    fn receive(&mut self) -> Result<Option<&[u8]>, client::RecvError> {
        Ok(self.0.next_from_server().then_some(&self.0.bytes))
    }

    fn server_addr(&self) -> client::ServerAddr {
        server_address()
    }
}

impl client::PacketSender for Socket {
    fn send(&self, packet: &[u8]) -> Result<(), client::SendError> {
        wire::send(Way::ToServer, self.0.client, 0, packet);
        Ok(())
    }

    fn server_addr(&self) -> client::ServerAddr {
        server_address()
    }
}
