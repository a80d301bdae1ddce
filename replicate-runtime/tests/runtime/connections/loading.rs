//! Clients that take long to load a map.

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Network, Sim};
use replicate_runtime::{Classes, Client, ClientConfig, Limits, Map, Server, ServerConfig};

use super::endings;
use crate::support::*;

#[derive(Actor, Default)]
#[actor(persistent)]
struct Pack;

#[actor]
impl Pack {
    #[rpc(server, reliable)]
    fn sort(&mut self, cx: &mut Context<Self>) {
        note(cx, "sorted");
    }

    #[rpc(server, unreliable)]
    fn swing(&mut self, cx: &mut Context<Self>) {
        note(cx, "swung");
    }
}

fn classes() -> Classes {
    Classes::new().with::<Player>().with::<Pack>()
}

fn travelling(link: Link, limits: Limits) -> (Sim, ConnectionId, ActorRef<Pack>) {
    let builder = Sim::builder(classes()).server(ServerConfig::default().limits(limits));
    let mut sim = builder.client(ClientConfig::default().ask_for_maps()).build().unwrap();
    let (ann, player) = join(&mut sim, link);
    let pack = sim.server().spawn(Pack, SpawnParams::default().owner(player));
    sim.run(secs(3));
    sim.server().travel(Map::new("moor")).unwrap();
    (sim, ann, pack)
}

#[test]
fn a_client_that_never_loads_is_ended_at_the_deadline_and_told_why() {
    let cases =
        [(Limits::default(), 60), (Limits::default().loading(secs(5)), 5), (Limits::default().handshake(secs(90)), 90)];
    for (limits, deadline) in cases {
        let (mut sim, ann, _) = travelling(bad_link(), limits);
        // Further travels give it no more time.
        for _ in 1..deadline {
            sim.run(secs(1));
            sim.server().restart().unwrap();
        }
        assert!(sim.is_connected(ann));
        sim.run(secs(2));
        let reason = sim.client_endpoint(ann).disconnect_reason().unwrap().clone();
        let expected = format!("over a limit: the map was not loaded in time (`Limits::loading` is {deadline}s)");
        assert_eq!((reason.to_string(), endings(&mut sim)), (expected, vec![reason]));
    }
}

#[test]
fn each_slow_load_within_the_deadline_stays_connected() {
    let (mut sim, ann, _) = travelling(bad_link(), Limits::default());
    for _ in 0..2 {
        sim.run(secs(55));
        sim.client_endpoint(ann).provide_map(Map::new("moor")).unwrap();
        sim.server().restart().unwrap();
    }
    sim.run(secs(5));
    assert!(sim.is_connected(ann));
}

#[test]
fn a_client_that_is_loading_is_heard_reliably_but_does_not_play() {
    let (mut sim, ann, pack) = travelling(Link::perfect(), Limits::default());
    for expected in [&["sorted"][..], &["sorted", "swung"]] {
        sim.run(secs(1));
        sim.client(ann).update(pack, |pack, cx| (pack.sort(cx), pack.swing(cx))).unwrap();
        sim.run(secs(1));
        assert_eq!(notes(sim.server()), expected);
        sim.client_endpoint(ann).provide_map(Map::new("moor")).ok();
    }
}

#[test]
fn a_client_need_not_tick_while_it_loads() {
    let (network, transport) = Network::new(1);
    let mut server = Server::new(classes(), ServerConfig::default().map(Map::new("keep")), transport).unwrap();
    let config = ClientConfig::default().ask_for_maps();
    let mut client = Client::new(classes(), config, network.connect(Link::perfect())).unwrap();
    let run = |server: &mut Server, mut client: Option<&mut Client>, ticks| {
        for _ in 0..ticks {
            network.advance(ms(50));
            server.tick(ms(50));
            client.iter_mut().for_each(|client| client.tick(ms(50)));
        }
    };
    for name in ["keep", "moor"] {
        run(&mut server, Some(&mut client), 5);
        run(&mut server, None, 400);
        client.provide_map(Map::new(name)).unwrap();
        client.tick(secs(20));
        run(&mut server, Some(&mut client), 5);
        assert!(client.is_connected() && client.world().map().name() == name, "{:?}", client.disconnect_reason());
        server.world_mut().travel(Map::new("moor")).unwrap();
    }
}
