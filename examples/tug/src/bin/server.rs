//! Holds the rope, until Ctrl-C.

use replicate_runtime::quic::{QuicServer, Ticker};
use replicate_runtime::{Server, ServerConfig, prelude::*};

fn main() -> anyhow::Result<()> {
    let socket = QuicServer::bind("127.0.0.1:0")?;
    println!("cargo run --bin client '{}'", socket.join_string());

    let mut server = Server::new(tug::classes(), ServerConfig::default().on_event(tug::on_event), socket)?;
    server.world_mut().spawn(tug::Rope::default(), SpawnParams::default());

    let mut ticker = Ticker::new(30);
    loop {
        server.tick(ticker.tick_blocking());
    }
}
