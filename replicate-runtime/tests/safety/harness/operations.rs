//! Honest endpoints, doing anything in any order over any link.

use std::time::Duration;

use replicate_runtime::ServerConfig;
use replicate_runtime::sim::{Link, Sim, Toward};

use super::game::{Door, classes, map_with};
use super::script::{act_as_client, act_as_server, difference, pawns, spawn_driver};
use super::tape::Tape;

/// Few enough that no link can keep a connection silent until it times out.
const MAX_STEPS: usize = 150;

fn link(tape: &mut Tape<'_>) -> Link {
    let mut part = |most: f64| f64::from(tape.byte() % 4) / 3.0 * most;
    let (latency, jitter) = (Duration::from_secs_f64(part(0.2)), Duration::from_secs_f64(part(0.2)));
    Link::perfect().loss(part(0.6)).duplicate(part(0.5)).latency(latency).jitter(jitter)
}

/// Nobody is disconnected, and once all is quiet each client holds the server's state. Returns the steps played.
pub fn operations(input: &[u8]) -> usize {
    let tape = &mut Tape(input);
    let timeout = Duration::from_millis(tape.below(3) as u64 * 100);
    let config = ServerConfig::default().relevancy_timeout(timeout);
    let mut sim =
        Sim::builder(classes()).seed(tape.byte().into()).server(config).map(map_with::<Door>()).build().unwrap();
    let (mut players, mut steps) = (Vec::new(), 0);
    while !tape.is_empty() && steps < MAX_STEPS {
        match (tape.below(32), tape.pick(&players)) {
            (0, _) | (_, None) if players.len() < 3 => {
                let player = sim.join(Link::perfect());
                spawn_driver(sim.server(), player);
                players.push(player);
                steps += 2;
            }
            (1, Some(player)) if tape.byte() < 64 => {
                sim.leave(player);
                players.retain(|&other| other != player);
            }
            (2 | 3, Some(player)) => sim.set_link(player, link(tape)),
            (4, Some(player)) => sim.drop_next(player, Toward::Client, tape.below(4)),
            (5, Some(player)) => sim.drop_next(player, Toward::Server, tape.below(4)),
            (6, Some(player)) => {
                let budget = if tape.byte() < 128 { 3000 } else { 100_000 };
                sim.server_endpoint().set_bytes_per_second(player, budget).unwrap();
            }
            (7..=10, Some(player)) => act_as_client(sim.client(player), tape),
            (11..=22, _) => act_as_server(sim.server(), tape),
            _ => {
                sim.step();
                steps += 1;
            }
        }
    }
    for player in players {
        sim.set_link(player, Link::perfect());
        sim.server_endpoint().set_bytes_per_second(player, 100_000).unwrap();
        let mut found = None;
        for _ in 0..300 {
            sim.run(Duration::from_millis(100));
            assert!(sim.is_connected(player), "{:?}", sim.client_endpoint(player).disconnect_reason());
            found = difference(&pawns(sim.server()), &pawns(sim.client(player)), player);
            if found.is_none() {
                break;
            }
        }
        assert_eq!(found, None);
    }
    steps
}
