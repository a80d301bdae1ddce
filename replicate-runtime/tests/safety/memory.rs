//! Stalled clients and endless churn leave the heap flat.

use std::io::Cursor;

use replicate_runtime::demo::{Demo, Playback, PlaybackConfig, Recording};
use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim, Toward};
use replicate_runtime::{Classes, DisconnectReason, Limits, Server, ServerConfig, ServerEvent};

use crate::capped::{HEAP, capped};
use crate::harness::game::{Controller, Door, Given, Pawn, Rocket, classes};
use crate::harness::relay;
use crate::support::*;

fn patient() -> Limits {
    Limits::default().silence(seconds(1e6))
}

#[test]
fn a_client_that_stops_acknowledging_a_flood_of_calls_is_closed_and_the_other_notices_nothing() {
    capped(24, || {
        // It goes on sending, so silence does not end it.
        let mut game = Match::with_limits(Limits::default(), patient());
        game.sim.set_link_toward(game.suspect.id, Toward::Client, Link::perfect().loss(1.0));
        let (before, text, mut ticks) = (HEAP.allocated(), "x".repeat(2000), 0);
        while game.sim.server_endpoint().stats(game.suspect.id).is_some() {
            game.as_server(|pawn, cx| (0..8).for_each(|_| pawn.client_show(cx, &text)));
            game.sim.server().update(game.honest.pawn, |pawn, cx| pawn.client_show(cx, &text)).unwrap();
            game.honest_step();
            assert_eq!(take_given(game.sim.client(game.honest.id)), [Given::Bytes(2000)]);
            ticks += 1;
        }
        assert!((515..530).contains(&ticks), "{ticks}");
        let Some(ServerEvent::Left { reason, .. }) = game.sim.server_endpoint().take_events().pop() else { panic!() };
        assert_says(reason, "`Limits::reliable_bytes`");
        assert!(HEAP.allocated() < before + 100_000, "{} after {before}", HEAP.allocated());
    });
}

/// Pushes, removes and rewrites in a list of 50, and checks the heap in the second half against the first.
fn edit_a_million_times(sim: &mut Sim, pawn: ActorRef<Pawn>) {
    let mut settled = 0;
    for tick in 0..10_000_usize {
        let edit = |pawn: &mut Pawn, edit: usize| match edit % 3 {
            _ if pawn.items.len() < 50 => pawn.items.push(edit as u16),
            0 => drop(pawn.items.remove(edit % 50)),
            _ => pawn.items[edit % 50] = edit as u16,
        };
        sim.server().update(pawn, |pawn, _| (0..100).for_each(|index| edit(pawn, tick * 100 + index))).unwrap();
        sim.step();
        if tick < 5000 {
            settled = settled.max(HEAP.allocated());
        }
        assert!(HEAP.allocated() <= settled + 4096, "{} after {settled}, at tick {tick}", HEAP.allocated());
    }
}

#[test]
fn a_million_edits_to_a_list_take_no_memory_with_no_client_or_a_stalled_one() {
    capped(4, || {
        let mut sim = Sim::new(classes(), 1);
        let pawn = sim.server().spawn(Pawn::default(), SpawnParams::default());
        edit_a_million_times(&mut sim, pawn);

        let mut game = Match::with_limits(patient(), patient());
        game.sim.vanish(game.honest.id);
        game.sim.set_link(game.suspect.id, Link::perfect().loss(1.0));
        edit_a_million_times(&mut game.sim, game.suspect.pawn);
        game.sim.set_link(game.suspect.id, Link::perfect());
        game.run(2.0);
        let truth = game.sim.server().get(game.suspect.pawn).unwrap().clone();
        assert_eq!(*game.suspects_copy(), truth);
    });
}

#[test]
fn actors_that_come_and_go_past_a_stalled_client_end_it_before_they_take_much_memory() {
    capped(16, || {
        let mut game = Match::with_limits(patient().reliable_bytes(500_000), patient());
        game.sim.vanish(game.honest.id);
        game.sim.set_link(game.suspect.id, Link::perfect().loss(1.0));
        while game.sim.server_endpoint().stats(game.suspect.id).is_some() {
            let pawn = || Pawn { name: "n".repeat(300), ..Pawn::default() };
            let batch = [(); 2].map(|()| game.sim.server().spawn(pawn(), SpawnParams::default()));
            game.sim.server().spawn(Rocket::default(), SpawnParams::default());
            game.sim.step();
            batch.into_iter().for_each(|pawn| game.sim.server().destroy(pawn).unwrap());
            assert!(game.sim.elapsed() < seconds(1000.0));
        }
        let Some(ServerEvent::Left { reason, .. }) = game.sim.server_endpoint().take_events().pop() else { panic!() };
        assert_says(reason, "`Limits::reliable_bytes`");
    });
}

#[test]
fn ten_thousand_clients_join_spawn_and_vanish_with_one_event_each_and_leave_nothing() {
    capped(2, || {
        let config = ServerConfig::default().limits(Limits::default().silence(seconds(0.2)));
        let mut sim = Sim::builder(Classes::new().with::<Controller>()).server(config).build().unwrap();
        let (mut present, mut left) = (Vec::with_capacity(64), 0);
        let mut note_leavers = |sim: &mut Sim, present: &mut Vec<ConnectionId>| {
            for event in sim.server_endpoint().take_events() {
                if let ServerEvent::Left { connection, reason, controllers, .. } = event {
                    assert_eq!(
                        (present.remove(0), reason, controllers.len()),
                        (connection, DisconnectReason::TimedOut, 1)
                    );
                    left += 1;
                }
            }
        };
        let heap = [100, 9900].map(|rounds| {
            for _ in 0..rounds {
                let id = sim.join(Link::perfect());
                let controller = sim.server().spawn(Controller::default(), SpawnParams::player(id));
                sim.step();
                assert!(sim.client(id).contains(controller));
                sim.vanish(id);
                present.push(id);
                note_leavers(&mut sim, &mut present);
            }
            sim.run(seconds(1.0));
            note_leavers(&mut sim, &mut present);
            HEAP.allocated()
        });
        assert_eq!(
            (left, sim.server().connections().count(), sim.server().actors::<Controller>().count()),
            (10_000, 0, 0)
        );
        assert!(heap[1] <= heap[0] + 512, "{heap:?}");
    });
}

#[test]
fn one_relay_after_another_for_the_same_game_leaves_the_heap_flat() {
    capped(16, || {
        let honest_match = || assert!(relay(&[[255; 2].as_slice(), &[0; 100]].concat()) > 8);
        honest_match();
        let before = HEAP.allocated();
        (0..50).for_each(|_| honest_match());
        assert!(HEAP.allocated() <= before + 4096, "{} after {before}", HEAP.allocated());
    });
}

#[test]
fn scrubbing_through_a_paused_demo_leaves_the_heap_flat() {
    capped(16, || {
        let mut server = Server::standalone(classes(), ServerConfig::default()).unwrap();
        (0..200).for_each(|_| _ = server.world_mut().spawn(Door::default(), SpawnParams::default()));
        let (recording, writer) = Recording::manual(Vec::new());
        server.start_recording(recording);
        (0..10).for_each(|_| server.tick(seconds(1.0)));
        server.stop_recording();
        let demo = Demo::from_reader(Cursor::new(writer.finish().unwrap())).unwrap();
        let mut playback = Playback::new(classes(), PlaybackConfig::default(), demo).unwrap();
        let heap = [(); 2].map(|()| {
            for _ in 0..50 {
                playback.seek(seconds(0.0)).unwrap();
                let world = playback.world_mut();
                assert_eq!(world.actors::<Door>().filter(|&door| world.update(door, |_, _| {}).is_ok()).count(), 200);
            }
            HEAP.allocated()
        });
        assert!(heap[1] <= heap[0] + 4096, "{heap:?}");
    });
}
