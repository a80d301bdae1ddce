//! One real packet, damaged in every way; and packets from the wrong time.

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Toward};
use replicate_runtime::{ClientConfig, Limits, ServerConfig};

use crate::capped::capped;
use crate::harness::game::{Controller, Given, Pawn, classes, spawn_player};
use crate::harness::rig::{Parcel, Rig};
use crate::support::*;

fn changed() -> Pawn {
    Pawn { health: 70, name: "name".into(), items: vec![1, 2], ammo: 9, ..Pawn::default() }
}

/// A match, and a packet with an update or two calls that is missing from it.
fn withhold(toward: Toward) -> (Match, Vec<u8>) {
    let mut game = Match::new();
    game.sim.take_packets(game.suspect.id, toward);
    game.sim.set_link_toward(game.suspect.id, toward, Link::perfect().loss(1.0));
    match toward {
        Toward::Client => game.as_server(|pawn, _| *pawn = changed()),
        Toward::Server => game.as_suspect(|pawn, cx| (1..=2).for_each(|number| pawn.server_count(cx, number))),
    }
    game.sim.step();
    let [packet] = game.sim.take_packets(game.suspect.id, toward).try_into().unwrap();
    (game, packet)
}

/// Delivers something in that packet's place, and gives what the server ran.
fn deliver(toward: Toward, packet: &[u8]) -> (Match, Vec<Given>) {
    let (mut game, _) = withhold(toward);
    game.sim.inject(game.suspect.id, toward, packet);
    let ran = game.honest_step();
    (game, ran)
}

#[test]
fn nothing_of_a_truncated_packet_is_applied() {
    capped(4, || {
        let (_, update) = withhold(Toward::Client);
        for length in 0..=update.len() {
            let expected = if length == update.len() { changed() } else { Pawn::default() };
            assert_eq!(*deliver(Toward::Client, &update[..length]).0.suspects_copy(), expected, "at {length}");
        }
        let (_, calls) = withhold(Toward::Server);
        for length in 0..=calls.len() {
            let expected = if length == calls.len() { 2 } else { 0 };
            assert_eq!(deliver(Toward::Server, &calls[..length]).1.len(), expected, "at {length}");
        }
    });
}

#[test]
fn a_packet_with_any_bit_flipped_or_any_length_made_huge_is_read_whole_or_refused_whole() {
    capped(4, || {
        for toward in [Toward::Client, Toward::Server] {
            let (packet, mut refusals) = (withhold(toward).1, 0);
            for (bit, run) in (0..packet.len() * 8).flat_map(|bit| [(bit, 1), (bit, 80)]) {
                let mut damaged = packet.clone();
                damaged.resize(packet.len().max((bit + run).div_ceil(8)), 0);
                for at in bit..bit + run {
                    let (byte, mask) = (&mut damaged[at / 8], 1 << (at % 8));
                    *byte = if run == 1 { *byte ^ mask } else { *byte | mask };
                }
                let (mut game, _) = deliver(toward, &damaged);
                if game.sim.client_endpoint(game.suspect.id).disconnect_reason().is_some() {
                    assert!(toward == Toward::Server || *game.suspects_copy() == Pawn::default(), "at bit {bit}");
                    refusals += 1;
                }
            }
            assert!(refusals > packet.len(), "{refusals}");
        }
    });
}

#[test]
fn a_packet_that_is_too_long_is_refused() {
    let (mut game, mut packet) = withhold(Toward::Server);
    packet.resize(1151, 0);
    game.sim.inject(game.suspect.id, Toward::Server, &packet);
    assert_eq!(game.run(0.1), []);
    game.assert_ended("too long");
}

#[test]
fn a_client_whose_clock_leaps_ahead_does_not_move_the_servers_or_escape_its_rate() {
    capped(4, || {
        let mut game = Match::with_limits(Limits::default(), Limits::default().silence(seconds(1e9)));
        let (start, mut ran) = (game.sim.server().time(), 0);
        for number in 0..30 {
            game.as_suspect(|pawn, cx| pawn.server_taunt(cx, number));
            game.sim.client_endpoint(game.suspect.id).tick(seconds(500.0));
            ran += game.honest_step().len();
        }
        assert!((3..=4).contains(&ran), "{ran}");
        assert!(game.sim.server().time() - start < 1.01);
    });
}

#[test]
fn a_server_whose_clock_leaps_ahead_does_not_make_its_client_catch_up() {
    capped(4, || {
        let mut game = Match::with_limits(Limits::default().silence(seconds(1e9)), Limits::default());
        let start = game.suspects_world().time();
        for health in 0..30 {
            game.as_server(|pawn, _| pawn.health = health);
            game.sim.server_endpoint().tick(seconds(500.0));
            game.sim.step();
            assert_eq!(game.suspects_copy().health, health);
        }
        assert!(game.suspects_world().time() - start < 1.01);
    });
}

#[test]
fn after_a_reconnection_a_destroyed_actor_is_gone_and_the_old_connections_packets_are_ignored() {
    let mut rig = Rig::new(classes(), ServerConfig::default());
    let old = rig.connect(classes(), ClientConfig::default());
    rig.steps(2);
    let (old_id, world) = (rig.client(old).connection().unwrap(), rig.server.world_mut());
    let (pawn, doomed) = (spawn_player(world, old_id), world.spawn(Pawn::default(), SpawnParams::default()));
    rig.steps(3);
    assert!(rig.client(old).world().contains(doomed));

    rig.server.world_mut().update(doomed, |pawn, _| pawn.health = 1).unwrap();
    rig.client(old).world_mut().update(pawn, |pawn, cx| pawn.server_count(cx, 1)).unwrap();
    let mut delayed = Vec::new();
    rig.step_with(|_, toward, packet| {
        delayed.push((toward, Parcel::Packet(packet)));
        Vec::new()
    });
    assert_eq!(delayed.len(), 2);
    for toward in [Toward::Server, Toward::Client] {
        rig.deliver(old, toward, Parcel::Farewell(Vec::new()));
    }
    rig.server.world_mut().destroy(doomed).unwrap();

    let new = rig.connect(classes(), ClientConfig::default());
    rig.steps(2);
    let (new_id, world) = (rig.client(new).connection().unwrap(), rig.server.world_mut());
    let controller = world.spawn(Controller::default(), SpawnParams::player(new_id));
    world.update(pawn, |_, cx| cx.set_owner(controller)).unwrap().unwrap();
    delayed.into_iter().for_each(|(toward, packet)| rig.deliver(old, toward, packet));
    rig.steps(5);
    assert_eq!(take_given(rig.server.world_mut()), []);
    assert_eq!(rig.client(old).world().get(doomed).unwrap().health, 0);
    let client = rig.client(new);
    assert!(
        new_id != old_id && client.is_connected() && client.world().contains(pawn) && !client.world().contains(doomed)
    );
}
