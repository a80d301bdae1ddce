//! The browser's transport. `client.js` deals with the browser.

use wasm_bindgen::prelude::wasm_bindgen;

use crate::transport::{PeerId, Transport, TransportError, TransportEvent};

const SERVER: PeerId = PeerId(0);

#[wasm_bindgen(module = "/src/web/client.js")]
extern "C" {
    type Connection;

    #[wasm_bindgen(constructor)]
    fn new(address: &str) -> Connection;
    #[wasm_bindgen(method)]
    fn mistake(this: &Connection) -> Option<String>;
    #[wasm_bindgen(method)]
    fn next(this: &Connection) -> u8;
    #[wasm_bindgen(method)]
    fn payload(this: &Connection) -> Vec<u8>;
    #[wasm_bindgen(method)]
    fn send(this: &Connection, packet: &[u8]);
    #[wasm_bindgen(method)]
    fn close(this: &Connection, farewell: &str);
}

/// A browser's connection to a `WebServer`. Dropping it, or leaving the page, closes the connection.
///
/// It uses WebTransport, or WebSocket if the browser lacks that or UDP does not get through within 2 s. While the game
/// does not tick, as in a hidden tab, it keeps the connection, and the server holds its news back.
pub struct WebClient {
    connection: Connection,
    address: String,
    /// The bytes of the last event.
    payload: Vec<u8>,
}

impl WebClient {
    /// Starts to connect in the first tick. That later reports `Connected`, or `Failed` with the cause.
    ///
    /// The address is the server's link, or `"/"` for the server that this page came from, or its pinned address.
    ///
    /// # Errors
    /// If the address is malformed, or would have packets cross a network unencrypted.
    pub fn start(address: impl AsRef<str>) -> Result<Self, TransportError> {
        let connection = Connection::new(address.as_ref());
        match connection.mistake() {
            Some(mistake) => Err(TransportError::new(mistake)),
            None => Ok(Self { connection, address: address.as_ref().into(), payload: Vec::new() }),
        }
    }
}

impl Transport for WebClient {
    fn poll(&mut self) -> Option<TransportEvent<'_>> {
        let kind = self.connection.next();
        if kind == 0 {
            return None;
        }
        self.payload = self.connection.payload();
        Some(match kind {
            1 => TransportEvent::Connected(SERVER, None),
            2 => TransportEvent::Packet(SERVER, &self.payload),
            3 => TransportEvent::Closed(SERVER, &self.payload),
            _ => TransportEvent::Failed(SERVER, TransportError::new(String::from_utf8_lossy(&self.payload))),
        })
    }

    fn send(&mut self, _: PeerId, packet: &[u8]) {
        self.connection.send(packet);
    }

    fn close(&mut self, _: PeerId, farewell: &[u8]) {
        self.connection.close(&String::from_utf8_lossy(farewell));
    }

    fn reconnect(&mut self) -> bool {
        std::mem::replace(&mut self.connection, Connection::new(&self.address)).close("T");
        true
    }
}

impl Drop for WebClient {
    fn drop(&mut self) {
        self.connection.close("");
    }
}

impl std::fmt::Debug for WebClient {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("WebClient").finish_non_exhaustive()
    }
}
