//! Pulls the rope at each press of Enter, until Ctrl-C.

use anyhow::Context;
use replicate_runtime::quic::{QuicClient, Ticker};
use replicate_runtime::{Client, ClientConfig};

fn main() -> anyhow::Result<()> {
    let join_string = std::env::args().nth(1).context("give the join string that the server printed")?;
    let mut client = Client::new(tug::classes(), ClientConfig::default(), QuicClient::start(join_string)?)?;
    println!("press Enter to pull");

    // Reading blocks, and a client that stops ticking times out.
    let (sender, presses) = std::sync::mpsc::channel();
    std::thread::spawn(move || std::io::stdin().lines().try_for_each(|_| sender.send(())));

    let mut ticker = Ticker::new(30);
    loop {
        client.tick(ticker.tick_blocking());
        if let Some(reason) = client.disconnect_reason() {
            anyhow::bail!("{reason}");
        }
        let world = client.world_mut();
        for message in world.take_emitted::<String>() {
            println!("{message}");
        }
        let me = world.local_player::<tug::Player>();
        if me.is_some() {
            for () in presses.try_iter() {
                world.update(me, |me, cx| me.server_pull(cx))?;
            }
        }
    }
}
