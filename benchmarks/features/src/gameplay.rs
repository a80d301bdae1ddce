//! Components against inline fields, a struct against a plain field, rooms against distance, and timers that wait.

use std::time::Duration;

use replicate_runtime::prelude::*;
use replicate_runtime::sim::Link;
use replicate_runtime::sim::Network;
use replicate_runtime::{Classes, Client, ClientConfig, Server, ServerConfig, World};

use crate::game::DT;
use crate::{Outcome, quantile, timed};

#[derive(Actor, Default)]
#[actor(kind = controller)]
struct Player;

#[derive(ActorComponent, Default)]
struct Health {
    #[replicated]
    points: u32,
    #[replicated(if = net_owner)]
    armour: u32,
}

#[derive(Actor, Default)]
#[actor(cull_distance = 100.0)]
struct Composed {
    #[component]
    health: Health,
    #[component]
    shield: Health,
}

#[derive(Actor, Default)]
#[actor(cull_distance = 100.0)]
struct Inline {
    #[replicated]
    points: u32,
    #[replicated(if = net_owner)]
    armour: u32,
    #[replicated]
    shield_points: u32,
    #[replicated(if = net_owner)]
    shield_armour: u32,
}

#[derive(NetValue, Default)]
struct Inventory {
    gold: u32,
    items: Vec<(u16, u16)>,
}

#[derive(Actor, Default)]
struct Hero {
    #[replicated]
    bag: Inventory,
    #[replicated]
    gold: u32,
}

pub fn run() -> Outcome {
    let (here, at) =
        (|_| SpawnParams::default(), |zone: u32| Vector::new((zone % 15) as f32, (zone / 15) as f32, 0.0) * 1e3);
    let hero = || Hero { bag: Inventory { gold: 0, items: (0..100).map(|n| (n * 600, n)).collect() }, gold: 0 };
    let wander = |actor: &mut Inline, cx: &mut Context<Inline>| {
        actor.points += 1;
        cx.set_location(cx.location() + Vector::new(0.05, 0.0, 0.0));
    };
    let wait = |actor: &mut Inline, cx: &mut Context<Inline>| {
        if std::mem::replace(&mut actor.armour, 1) == 0 {
            (0..1000).for_each(|_| _ = cx.set_timer(3600.0, |actor, _| actor.points = 0));
        }
    };
    println!("| | Server CPU, µs a tick | Client CPU | Bytes a client a tick |\n|---|--:|--:|--:|");
    measure("500 actors with two components", (1, 8, 500), here, Composed::default, |actor, _| {
        actor.shield.points += 1
    })?;
    measure("the same fields inline", (1, 8, 500), here, Inline::default, |actor, _| actor.shield_points += 1)?;
    measure("`gold += 1` in a struct with 100 items", (1, 1, 1), here, hero, |hero, _| hero.bag.gold += 1)?;
    measure("in a plain field", (1, 1, 1), here, hero, |hero, _| hero.gold += 1)?;
    measure("200 rooms", (200, 1, 30), |zone| SpawnParams::default().room(zone + 1), Inline::default, wander)?;
    measure("200 places far apart", (200, 1, 30), |zone| SpawnParams::at(at(zone)), Inline::default, wander)?;
    measure("100,000 waiting timers", (1, 1, 100), here, Inline::default, wait)?;
    measure("none", (1, 1, 100), here, Inline::default, |_, _| {})
}

/// Plays so many zones, each with so many clients and actors. Every actor is changed in every tick.
fn measure<A: Actor>(
    name: &str,
    (zones, clients, actors): (u32, usize, usize),
    place: impl Fn(u32) -> SpawnParams,
    make: impl Fn() -> A,
    change: impl Fn(&mut A, &mut Context<A>),
) -> Outcome {
    let (classes, (network, transport)) = (Classes::new().with::<Player>().with::<A>(), Network::new(1));
    let mut server = Server::new(classes.clone(), ServerConfig::default(), transport)?;
    let connect = |_| Client::new(classes.clone(), ClientConfig::default(), network.connect(Link::perfect()));
    let mut all: Vec<_> = (0..zones as usize * clients).map(connect).collect::<Result<_, _>>()?;
    let mut tick = |server: &mut Server, play: &dyn Fn(&mut World)| {
        network.advance(DT);
        let (on_server, ()) = timed(|| {
            play(server.world_mut());
            server.tick(DT);
        });
        let on_clients = timed(|| all.iter_mut().for_each(|client| client.tick(DT))).0;
        (
            on_server,
            on_clients / all.len() as u32,
            all.iter().all(|client| client.world().actors::<A>().count() == actors),
        )
    };
    (0..30).for_each(|_| _ = tick(&mut server, &|_| {}));
    let (connections, world): (Vec<_>, _) = (server.world().connections().collect(), server.world_mut());
    let mut handles = Vec::new();
    for (zone, connections) in (0..).zip(connections.chunks(clients)) {
        handles.extend((0..actors).map(|_| world.spawn(make(), place(zone))));
        let (location, room) = world.info(handles[handles.len() - 1]).map(|last| (last.location(), last.room()))?;
        connections
            .iter()
            .for_each(|&id| _ = world.spawn(Player, SpawnParams::player(id).location(location).room(room)));
    }
    let play = |world: &mut World| handles.iter().for_each(|&actor| _ = world.update(actor, &change));
    (0..60).for_each(|_| _ = tick(&mut server, &play));
    let sent = |server: &Server| server.stats(connections[0]).map_or(0, |stats| stats.bytes_sent);
    let (before, ticks): (_, Vec<_>) = (sent(&server), (0..600).map(|_| tick(&mut server, &play)).collect());
    if !ticks.iter().all(|tick| tick.2) {
        return Err(format!("{name}: a client has the wrong actors").into());
    }
    let median = |mut times: Vec<Duration>| quantile(&mut times, 0.5).as_secs_f64() * 1e6;
    let (on_server, on_client) = ticks.iter().map(|tick| (tick.0, tick.1)).unzip();
    println!(
        "| {name} | {:.1} | {:.1} | {:.1} |",
        median(on_server),
        median(on_client),
        (sent(&server) - before) as f64 / 600.0
    );
    Ok(())
}
