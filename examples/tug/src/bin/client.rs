//! Pulls the rope at each press of Enter, until Ctrl-C.

use replicate_runtime::quic::{QuicClient, Ticker};
use replicate_runtime::{Client, ClientConfig};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let join_string = std::env::args().nth(1).ok_or("give the join string that the server printed")?;
    let mut client = Client::new(tug::classes(), ClientConfig::default(), QuicClient::start(join_string)?)?;
    println!("press Enter to pull");

    // Reading blocks, and a client that stops ticking times out.
    let (sender, presses) = std::sync::mpsc::channel();
    std::thread::spawn(move || std::io::stdin().lines().try_for_each(|_| sender.send(())));

    let mut ticker = Ticker::new(30);
    loop {
        client.tick(ticker.tick_blocking());
        if let Some(reason) = client.disconnect_reason() {
            return Err(reason.to_string().into());
        }
        let world = client.world_mut();
        for message in world.take_emitted::<String>() {
            println!("{message}");
        }
        if let Some(me) = world.actors::<tug::Player>().next() {
            for () in presses.try_iter() {
                world.update(me, |me, cx| me.server_pull(cx))?;
            }
        }
    }
}
