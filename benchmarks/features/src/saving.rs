//! Saves a large world, and replaces its server under 100 clients, over QUIC on loopback.

use std::path::Path;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use replicate_runtime::prelude::*;
use replicate_runtime::quic::{Farewells, QuicClient, QuicServer, QuicServerConfig, Ticker};
use replicate_runtime::{Classes, Client, ClientConfig, ClientEvent, Limits, Server, ServerConfig, ServerEvent};

use crate::game::RATE;
use crate::{Outcome, quantile, timed};

const ACTORS: u32 = 50_000;
const CLIENTS: usize = 100;
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Actor, Default)]
#[actor(kind = controller)]
struct Player;

#[derive(Actor, Default)]
#[actor(cull_distance = 160.0)]
#[save(all)]
struct Thing {
    #[replicated]
    health: u16,
    #[replicated]
    name: String,
    neighbour: ActorRef<Thing>,
}

fn classes() -> Classes {
    Classes::new().with::<Player>().with::<Thing>()
}

fn place(number: u32) -> Vector {
    Vector::new((number % 224) as f32, (number / 224) as f32, 0.0) * 10.0
}

fn start(address: &str, folder: &Path) -> Result<(Server, String, Farewells), Box<dyn std::error::Error>> {
    let socket = QuicServer::bind_with(address, QuicServerConfig::default().identity_file(folder.join("identity")))?;
    let (join_string, farewells) = (socket.join_string().to_string(), socket.farewells());
    let config =
        ServerConfig::default().limits(Limits::default().connections_per_address(CLIENTS)).on_event(|world, event| {
            if let ServerEvent::Joined { connection, .. } = event {
                world.spawn(Player, SpawnParams::player(connection).location(place(connection.get() as u32 * 487)));
            }
        });
    let mut server = Server::new(classes(), config, socket)?;
    let (time, report) = timed(|| server.keep_in(folder.join("world"), Duration::from_secs(1)));
    if report?.is_some() {
        println!("loading: {time:.1?}");
    } else {
        (0..ACTORS).fold(ActorRef::NONE, |neighbour, number| {
            server.world_mut().spawn(
                Thing { health: 100, name: format!("thing {number}"), neighbour },
                SpawnParams::at(place(number)),
            )
        });
    }
    Ok((server, join_string, farewells))
}

/// Tells of the join string, and then of the successor's start.
fn serve(folder: &Path, news: &mpsc::Sender<(String, Instant)>) -> Outcome {
    let ((mut server, join_string, farewells), mut ticker) = (start("127.0.0.1:0", folder)?, Ticker::new(RATE));
    news.send((join_string.clone(), Instant::now()))?;
    (0..5 * RATE).for_each(|_| server.tick(ticker.tick_blocking()));
    let mut ticks: Vec<_> =
        (0..10 * RATE).map(|_| ticker.tick_blocking()).map(|dt| timed(|| server.tick(dt)).0).collect();
    let (usual, saving) = (quantile(&mut ticks, 0.5), quantile(&mut ticks, 1.0 - 0.5 / f64::from(RATE)));
    println!(
        "a tick: {usual:.1?}, and with a save {saving:.1?}; the file has {} bytes",
        folder.join("world").metadata()?.len()
    );
    let began = Instant::now();
    _ = server.restart_blocking()?;
    drop(server);
    farewells.wait_blocking();
    println!("parting and the last save: {:.0?}", began.elapsed());

    news.send((String::new(), Instant::now()))?;
    let (mut server, ..) = start(join_string.split('#').next().unwrap_or_default(), folder)?;
    (0..5 * RATE).for_each(|_| server.tick(ticker.tick_blocking()));
    Ok(())
}

pub fn run() -> Outcome {
    let (folder, (sender, news)) = (tempfile::tempdir()?, mpsc::channel());
    std::thread::scope(|scope| {
        scope.spawn(|| serve(folder.path(), &{ sender }).inspect_err(|error| eprintln!("{error}")).is_ok());
        let (join_string, began) = news.recv()?;
        let join = |_| Ok(Client::new(classes(), ClientConfig::default(), QuicClient::start(&join_string)?)?);
        let mut clients: Vec<_> = (0..CLIENTS).map(join).collect::<Result<_, Box<dyn std::error::Error>>>()?;
        let (mut ticker, mut rejoined, mut caught_up) = (Ticker::new(RATE), Vec::new(), Vec::new());
        while caught_up.len() < CLIENTS {
            let dt = ticker.tick_blocking();
            for client in &mut clients {
                client.tick(dt);
                for event in client.take_events() {
                    match event {
                        ClientEvent::Rejoined => rejoined.push(Instant::now()),
                        ClientEvent::CaughtUp => caught_up.push(Instant::now()),
                        ClientEvent::Disconnected(reason) => return Err(reason.into()),
                        _ => {}
                    }
                }
            }
            if began.elapsed() > PATIENCE {
                return Err("the clients did not all come back in time".into());
            }
        }
        let (_, started) = news.recv()?;
        let seen = clients.iter().map(|client| client.world().actors::<Thing>().count()).sum::<usize>() / CLIENTS;
        let [back, whole] = [rejoined, caught_up].map(|times| times[CLIENTS - 1] - started);
        println!(
            "from the successor's start, all are back in {back:.0?}, and have their {seen} actors each in {whole:.0?}"
        );
        Ok(())
    })
}
