//! A server that ignores its client's limits, or contradicts itself.

use std::io::Cursor;

use replicate_runtime::__private::engine::{ActorId, ClassId, Engine};
use replicate_runtime::demo::{Demo, Playback, PlaybackConfig, Recording};
use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim, Toward};
use replicate_runtime::{ClientConfig, Limits, ProblemKind, ServerConfig};

use crate::capped::{HEAP, MIB, capped};
use crate::harness::game::{Door, Pawn, Report, Tree, classes, map_with, spawn_player};
use crate::harness::rig::{Parcel, Rig};
use crate::support::*;

fn against(strict: Limits) -> Match {
    Match::with_limits(Limits::default().nesting(400), strict)
}

#[test]
fn an_oversize_field_list_or_call_ends_the_connection_with_the_limits_name() {
    let acts: [fn(&mut Pawn, &mut Context<Pawn>); 3] = [
        |pawn, _| pawn.name = "x".repeat(2001),
        |pawn, _| pawn.items = vec![1; 1001],
        |pawn, cx| pawn.client_show(cx, &"x".repeat(2001)),
    ];
    for act in acts {
        let mut game = against(Limits::default().value_bytes(2000));
        game.as_server(|pawn, cx| {
            act(pawn, cx);
            pawn.health = 1;
        });
        game.run(0.5);
        assert_eq!(*game.suspects_copy(), Pawn::default());
        game.assert_ended("`Limits::value_bytes` is 2000");
    }
}

#[test]
fn a_list_cannot_be_grown_past_the_limit_in_small_steps() {
    let mut game = against(Limits::default().value_bytes(2000));
    for _ in 0..11 {
        game.as_server(|pawn, _| pawn.items.extend([1; 100]));
        game.run(0.1);
    }
    assert_eq!(game.suspects_copy().items.len(), 1000);
    game.assert_ended("`Limits::value_bytes`");
}

#[test]
fn a_huge_message_is_refused_at_its_first_packet() {
    capped(16, || {
        let mut game = against(Limits::default().reliable_bytes(10_000));
        game.as_server(|pawn, cx| pawn.client_show(cx, &"x".repeat(MIB / 2)));
        game.run(0.03);
        game.assert_ended("`Limits::reliable_bytes` is 10000");
    });
}

#[test]
fn too_many_channels_end_the_connection() {
    let mut game = against(Limits::default().channels(10));
    for _ in 0..20 {
        game.sim.server().spawn(Pawn::default(), SpawnParams::default());
    }
    game.run(0.2);
    game.assert_ended("`Limits::channels` is 10");
}

#[test]
fn no_kind_of_actor_can_fill_a_clients_memory() {
    fn named() -> Pawn {
        Pawn { name: "n".repeat(1000), ..Pawn::default() }
    }
    let floods: [fn(&mut Sim); 5] = [
        |sim| _ = sim.server().spawn(Pawn::default(), SpawnParams::default()),
        |sim| _ = sim.server().spawn(named(), SpawnParams::default()),
        // Two bits of each leaf are sent, and it takes 32 bytes.
        |sim| {
            let tree = Tree::Fork(vec![Tree::Leaf; 1000], 0.0);
            sim.server().spawn(Pawn { tree, ..Pawn::default() }, SpawnParams::default());
        },
        |sim| {
            let pawn = sim.server().spawn(named(), SpawnParams::default());
            sim.step();
            sim.server().update(pawn, |_, cx| cx.tear_off()).unwrap().unwrap();
        },
        |sim| {
            let pawn = sim.server().actors::<Pawn>().next().unwrap();
            sim.server().update(pawn, |pawn, _| pawn.items.extend([0; 200])).unwrap();
        },
    ];
    capped(16, || {
        for flood in floods {
            let mut game = against(Limits::default().world_bytes(MIB / 2));
            game.sim.vanish(game.honest.id);
            while game.sim.is_connected(game.suspect.id) {
                flood(&mut game.sim);
                game.sim.step();
                assert!(game.sim.elapsed() < seconds(30.0));
            }
            let reason = game.sim.client_endpoint(game.suspect.id).disconnect_reason().unwrap();
            assert_says(reason, "`Limits::world_bytes` is 524288");
            let before = HEAP.allocated();
            game.sim.vanish(game.suspect.id);
            let held = before - HEAP.allocated();
            assert!((MIB / 4..2 * MIB).contains(&held), "{held}");
        }
    });
}

#[test]
fn what_has_gone_does_not_count_towards_a_clients_memory() {
    let mut game = against(Limits::default().world_bytes(50_000));
    for round in 0..300 {
        let pawn = Pawn { name: "n".repeat(1000), items: vec![round; 100], ..Pawn::default() };
        let pawn = game.sim.server().spawn(pawn, SpawnParams::default());
        game.as_server(|pawn, _| pawn.tree = Tree::Fork(vec![Tree::Leaf; 200], round.into()));
        game.run(0.1);
        assert!(game.suspects_world().contains(pawn));
        game.sim.server().destroy(pawn).unwrap();
    }
}

#[test]
fn a_value_that_is_too_deep_is_reported_and_the_field_keeps_its_last() {
    let mut game = against(Limits::default());
    game.as_server(|pawn, _| (pawn.tree, pawn.report) = (Tree::of_depth(300), Report::of_depth(300)));
    game.run(0.2);
    assert_eq!(game.suspects_world().problem_count(ProblemKind::Undecodable), 2);
    assert_eq!(*game.suspects_copy(), Pawn::default());
}

/// No real server can be made to say this, so the client's world is given what the message would do to it.
#[test]
fn updates_for_a_placed_actor_whose_map_was_loaded_again_under_the_same_ids_are_ignored() {
    let mut sim = Sim::builder(classes()).map(map_with::<Door>()).build().unwrap();
    let client = sim.join(Link::perfect());
    spawn_player(sim.server(), client);
    let door = sim.server().actors::<Door>().next().unwrap();
    sim.server().update(door, |door, _| door.code = 1).unwrap();
    sim.run(seconds(0.5));
    assert_eq!(sim.client(client).get(door).unwrap().code, 1);

    let epoch = sim.client(client).map_epoch();
    sim.client(client).load_map(map_with::<Door>(), epoch);
    sim.server().update(door, |door, _| door.code = 2).unwrap();
    sim.run(seconds(0.5));
    assert_eq!(sim.client(client).get(door).unwrap().code, 0);
}

#[test]
fn a_demo_that_loads_its_map_again_under_the_same_ids_plays_on() {
    let mut sim = Sim::builder(classes()).map(map_with::<Door>()).build().unwrap();
    let (door, (recording, writer)) = (sim.server().actors::<Door>().next().unwrap(), Recording::manual(Vec::new()));
    sim.server_endpoint().start_recording(recording);
    for code in 1..=30 {
        sim.server().update(door, |door, _| door.code = code).unwrap();
        sim.step();
    }
    sim.server_endpoint().stop_recording();
    let demo = Demo::from_reader(Cursor::new(writer.finish().unwrap())).unwrap();
    let mut playback = Playback::new(classes(), PlaybackConfig::default().map(map_with::<Door>()), demo).unwrap();
    playback.tick(seconds(0.5)).unwrap();
    assert!(playback.world().get(door).unwrap().code > 0);

    let epoch = playback.world().map_epoch();
    playback.world_mut().load_map(map_with::<Door>(), epoch);
    playback.tick(seconds(1.0)).unwrap();
    assert_eq!(playback.world().get(door).unwrap().code, 0);
}

/// Likewise, for an opening on a second channel after the first one's copy has gone.
#[test]
fn updates_for_an_actor_that_was_opened_again_as_another_class_are_ignored() {
    let mut game = Match::new();
    let (id, world) = (ActorId::of(game.suspect.pawn), game.suspects_world());
    let slot = world.slots().find(id).unwrap();
    world.replica().close(slot, replicate_runtime::EndReason::OutOfSight);
    let door = ClassId::from_usize(world.classes().position(|(class, _)| class.name == "Door").unwrap());
    let default = world.default_state(door).clone();
    world.replica().open(id, door, &default, false).unwrap().finish(Some(false)).unwrap();

    game.as_server(|pawn, cx| {
        (pawn.health, pawn.ammo, pawn.items, pawn.name) = (1, 2, vec![3], "4".into());
        pawn.client_show(cx, "5");
    });
    game.run(0.5);
    assert_eq!(game.suspects_world().get(id.typed::<Door>()).unwrap().code, 0);
    assert!(game.sim.is_connected(game.suspect.id));
}

/// One packet holds an update for a channel, and completes a lane in which that is closed and opened for another class.
#[test]
fn an_update_for_a_channel_that_its_own_packet_gives_to_another_actor_is_ignored() {
    const TIME_AT_BIT: u32 = 17;
    let play = |tamper: &mut dyn FnMut(Vec<u8>) -> Vec<Vec<u8>>| {
        let mut rig = Rig::new(classes(), ServerConfig::default());
        let peer = rig.connect(classes(), ClientConfig::default());
        rig.steps(2);
        let connection = rig.client(peer).connection().unwrap();
        let own = spawn_player(rig.server.world_mut(), connection);
        let doomed = rig.server.world_mut().spawn(Pawn::default(), SpawnParams::default());
        rig.steps(10);
        for tick in 0..8 {
            let world = rig.server.world_mut();
            match tick {
                0 => {
                    world.update(own, |pawn, cx| pawn.client_show(cx, "the head of the lane")).unwrap();
                    world.update(doomed, |pawn, _| (pawn.health, pawn.name) = (1, "2".into())).unwrap();
                }
                1 => world.destroy(doomed).unwrap(),
                7 => _ = world.spawn(Door { code: 7 }, SpawnParams::default()),
                _ => {}
            }
            // A packet in every tick, so that the same acknowledgements suit both runs.
            rig.client(peer).world_mut().update(own, |pawn, cx| pawn.server_count(cx, tick)).unwrap();
            rig.step_with(|_, toward, packet| if toward == Toward::Client { tamper(packet) } else { vec![packet] });
        }
        (rig, peer)
    };
    let mut packets = Vec::new();
    play(&mut |packet| {
        packets.push(packet.clone());
        vec![packet]
    });

    let header = packets[0].first_chunk_mut().unwrap();
    *header = (u64::from_le_bytes(*header) + (1000 << TIME_AT_BIT)).to_le_bytes();
    packets.rotate_left(1);
    let (mut rig, peer) = play(&mut |_| Vec::new());
    packets.into_iter().for_each(|packet| rig.deliver(peer, Toward::Client, Parcel::Packet(packet)));
    rig.step_with(|_, _, _| Vec::new());
    assert_eq!(rig.client(peer).disconnect_reason(), None);
    let world = rig.client(peer).world();
    assert_eq!((world.get(world.first::<Door>()).unwrap().code, world.actors::<Pawn>().count()), (7, 1));
}

#[test]
fn a_servers_text_cannot_steer_the_players_terminal() {
    let steering = "\x1b[2J\r\nforged\u{202e}";
    let mut rig = Rig::new(classes(), ServerConfig::default().version(steering));
    let [first, second] = [(); 2].map(|()| rig.connect(classes(), ClientConfig::default()));
    rig.deliver(second, Toward::Client, Parcel::Farewell([b"K\xff", steering.as_bytes()].concat()));
    rig.steps(2);
    for peer in [first, second] {
        assert_says(rig.client(peer).disconnect_reason().unwrap(), r"\u{1b}[2J\r\nforged\u{202e}");
    }
}
