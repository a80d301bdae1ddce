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

/// The lower quartile of the nanoseconds that a frame of the server and of the client take.
fn frames(is_plugin: bool, count: u16, is_moving: bool) -> [f64; 2] {
    let ((network, transport), config) = (Network::new(1), ServerConfig::default().bytes_per_second(100_000_000));
    let link = network.connect(Link::perfect());
    let ([mut host, mut guest], mut plain) = ([app(classes()), app(classes())], None);
    if is_plugin {
        net(&mut host).serve(config, transport).unwrap();
        net(&mut guest).join(ClientConfig::default(), link).unwrap();
    } else {
        plain = Some((
            Server::new(classes(), config, transport).unwrap(),
            Client::new(classes(), ClientConfig::default(), link).unwrap(),
        ));
    }
    let (mut drones, mut times) = (Vec::new(), [Vec::new(), Vec::new()]);
    for frame in 0..400_u16 {
        let mut play = |world: &mut World| {
            if frame == 20 {
                world.connections().for_each(|id| _ = world.spawn(Drone, SpawnParams::player(id)));
                drones.extend((0..count).map(|_| world.spawn(Drone, SpawnParams::default())));
            }
            for &drone in drones.iter().filter(|_| is_moving) {
                world.update(drone, |_, cx| cx.set_location(Vector::new(frame.into(), 0.0, 0.0))).unwrap();
            }
        };
        network.advance(TICK);
        let began = Instant::now();
        match &mut plain {
            Some((server, _)) => (play(server.world_mut()), server.tick(TICK)).1,
            None => play(&mut net(&mut host)),
        }
        host.update();
        let between = Instant::now();
        plain.iter_mut().for_each(|(_, client)| client.tick(TICK));
        guest.update();
        if frame >= 200 {
            times[0].push(between - began);
            times[1].push(between.elapsed());
        }
    }
    let is_last = |transform: &&Transform| transform.translation.x == if is_moving { 399.0 } else { 0.0 };
    if is_plugin && guest.world_mut().query::<&Transform>().iter(guest.world()).filter(is_last).count() < count.into() {
        harness::fail("the client's transforms are not in step with the server's actors");
    }
    // Their peers no longer tick, so their goodbyes would take seconds.
    std::mem::forget((host, guest));
    times.map(|mut times| times.select_nth_unstable(50).1.as_secs_f64() * 1e9)
}

pub fn measure() {
    let each = |more: [f64; 2], less: [f64; 2]| [0, 1].map(|side| (more[side] - less[side]) / f64::from(ACTORS));
    let idle = each(frames(true, ACTORS, false), frames(true, 0, false));
    let moved = each(frames(true, ACTORS, true), frames(false, ACTORS, true));
    let report = Report::default().with("server_idle_ns", idle[0]).with("client_idle_ns", idle[1]);
    println!("{}", report.with("server_moved_ns", moved[0]).with("client_moved_ns", moved[1]));
}
