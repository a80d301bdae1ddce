//! What the plugin adds for each actor, to a frame that does the same with no entities.

use std::time::Instant;

use bevy::prelude::*;
use harness::{Report, TICK};
use replicate_bevy::prelude::*;
use replicate_runtime::sim::{Link, Network};
use replicate_runtime::{Client, Server, World};

use crate::{app, net};

const ACTORS: u16 = 10_000;

#[derive(Actor, Default)]
struct Drone;

fn classes() -> Classes {
    Classes::new().with::<Drone>()
}

/// A server and a client, each beside or inside an app.
struct Pair {
    network: Network,
    apps: [App; 2],
    plain: Option<(Server, Client)>,
    count: u16,
    drones: Vec<ActorRef<Drone>>,
}

impl Pair {
    fn new(is_plugin: bool, count: u16) -> Self {
        let ((network, transport), config) = (Network::new(1), ServerConfig::default().bytes_per_second(100_000_000));
        let (link, mut apps, mut plain) = (network.connect(Link::perfect()), [app(classes()), app(classes())], None);
        if is_plugin {
            net(&mut apps[0]).serve(config, transport).unwrap();
            net(&mut apps[1]).join(ClientConfig::default(), link).unwrap();
        } else {
            let client = Client::new(classes(), ClientConfig::default(), link).unwrap();
            plain = Some((Server::new(classes(), config, transport).unwrap(), client));
        }
        Self { network, apps, plain, count, drones: Vec::new() }
    }

    /// The nanoseconds that each side takes.
    fn frame(&mut self, frame: u16, x: f32) -> [f64; 2] {
        let mut play = |world: &mut World| {
            if frame == 20 {
                world.connections().for_each(|id| _ = world.spawn(Drone, SpawnParams::player(id)));
                self.drones.extend((0..self.count).map(|_| world.spawn(Drone, SpawnParams::default())));
            }
            for &drone in self.drones.iter().filter(|_| x > 0.0) {
                world.update(drone, |_, cx| cx.set_location(Vector::new(x, 0.0, 0.0))).unwrap();
            }
        };
        self.network.advance(TICK);
        let began = Instant::now();
        if let Some((server, _)) = &mut self.plain {
            play(server.world_mut());
            server.tick(TICK);
        } else {
            play(&mut net(&mut self.apps[0]));
        }
        self.apps[0].update();
        let between = Instant::now();
        self.plain.iter_mut().for_each(|(_, client)| client.tick(TICK));
        self.apps[1].update();
        [between - began, between.elapsed()].map(|time| time.as_secs_f64() * 1e9)
    }
}

/// The median of what the plugin's frames take beyond the other pair's, for each actor. They take turns.
fn excess(mut other: Pair, speed: f32) -> [f64; 2] {
    let mut plugin = Pair::new(true, ACTORS);
    let frame = |frame| [&mut plugin, &mut other].map(|pair| pair.frame(frame, speed * f32::from(frame)));
    let frames: Vec<_> = (0..=500).map(frame).collect();
    let world = plugin.apps[1].world_mut();
    if world.query::<&Transform>().iter(world).filter(|at| at.translation.x == speed * 500.0).count() < ACTORS.into() {
        harness::fail("the client's transforms are not in step with the server's actors");
    }
    // Each would wait seconds for the other to answer its goodbye.
    std::mem::forget((plugin, other));
    [0, 1].map(|side| {
        let mut excess: Vec<_> = frames[200..].iter().map(|[more, less]| more[side] - less[side]).collect();
        *excess.select_nth_unstable_by(150, f64::total_cmp).1 / f64::from(ACTORS)
    })
}

pub fn measure() {
    let (idle, moved) = (excess(Pair::new(true, 0), 0.0), excess(Pair::new(false, ACTORS), 1.0));
    let report = Report::default().with("server_idle_ns", idle[0]).with("client_idle_ns", idle[1]);
    println!("{}", report.with("server_moved_ns", moved[0]).with("client_moved_ns", moved[1]));
}
