//! Two runs that differ only in what is hidden from a client send it the same packets.

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim, Toward};
use replicate_runtime::{ClientConfig, ServerConfig};

use crate::forging;
use crate::harness::game::{Controller, Pawn, Report, classes, spawn_player};
use crate::harness::tape::{Tape, noise};
use crate::support::{Match, seconds};

type Packets = Vec<Vec<u8>>;

/// Sometimes nothing, and sometimes more than a packet holds.
fn size(tape: &mut Tape<'_>) -> usize {
    [0, 1, 7, 40, 1500][tape.below(5)]
}

/// Plays ten seconds, and gives the packets to a spy and to the rival whose secrets depend on `secret`.
fn play(link: Link, budget: u32, seed: u64, secret: u64) -> [Packets; 2] {
    let (public, secrets) = (noise(seed, 5000), noise(!secret, 10_000));
    let (public, secrets) = (&mut Tape(&public), &mut Tape(&secrets));
    let config = ServerConfig::default().bytes_per_second(budget);
    let mut sim = Sim::builder(classes()).seed(seed).server(config).build().unwrap();
    let rival = sim.join_with(Link::perfect(), ClientConfig::default().login(secrets.bytes(100))).unwrap();
    let spy = sim.join(link);
    for id in [spy, rival] {
        sim.take_packets(id, Toward::Client);
    }
    let (seen, world) = (spawn_player(sim.server(), rival), sim.server());
    spawn_player(world, spy);
    world.update(seen, |_, cx| cx.set_net_update_frequency([100.0, 8.0][seed as usize % 2])).unwrap();
    let far = world.spawn(Pawn::default(), SpawnParams::at(Vector::new(5000.0, 0.0, 0.0)).owner(seen));
    let hidden = world.spawn(Pawn::default(), SpawnParams::default().owner(seen));
    world.update(hidden, |_, cx| cx.set_hidden(true)).unwrap();
    let private = world.spawn(Pawn::default(), SpawnParams::default().owner(seen));
    world.update(private, |_, cx| cx.set_only_relevant_to_owner(true)).unwrap();

    for tick in 0..300 {
        let world = sim.server();
        let act_in_public = |pawn: &mut Pawn, cx: &mut Context<Pawn>| match public.below(8) {
            0 => pawn.health = public.byte().into(),
            1 => pawn.items.push(public.word()),
            2 => pawn.name = "n".repeat(size(public)),
            3 => cx.set_location(Vector::new(public.byte().into(), 0.0, 0.0)),
            4 => pawn.all_flash(cx, Report::Nothing, &[1]),
            _ => {}
        };
        world.update(seen, act_in_public).unwrap();
        // A condition that has held and holds no more guards what is written from then on.
        if tick == 30 || tick == 60 {
            let words = if tick == 30 { "public" } else { &"s".repeat(size(secrets)) };
            world.update(seen, |pawn, _| (pawn.health, pawn.last_words) = (tick - 31, words.into())).unwrap();
        }
        let act_in_secret = |pawn: &mut Pawn, cx: &mut Context<Pawn>| match secrets.below(5) {
            0 => pawn.ammo = secrets.word().into(),
            1 => pawn.hand = vec![secrets.word(); size(secrets)],
            2 if tick > 60 => pawn.last_words = "s".repeat(size(secrets)),
            3 => pawn.client_show(cx, &"s".repeat(size(secrets))),
            _ => {}
        };
        world.update(seen, act_in_secret).unwrap();
        let act_unseen = |pawn: &mut Pawn, cx: &mut Context<Pawn>| {
            (pawn.health, pawn.name) = (secrets.word().into(), "s".repeat(size(secrets)));
            cx.set_location(cx.location() + Vector::new(0.0, 0.0, (secrets.byte() % 3).into()));
            pawn.all_flash(cx, Report::Nothing, &vec![1; size(secrets)]);
        };
        world.update([far, hidden, private][tick as usize % 3], act_unseen).unwrap();
        sim.step();
    }
    sim.run(seconds(1.0));
    assert!(sim.is_connected(spy) && sim.client(spy).contains(seen));
    [spy, rival].map(|id| sim.take_packets(id, Toward::Client))
}

#[test]
fn hidden_fields_unseen_actors_and_others_calls_change_no_byte() {
    let bad = Link::perfect().loss(0.25).duplicate(0.25).latency(seconds(0.1)).jitter(seconds(0.1));
    let slow = Link::perfect().latency(seconds(0.7));
    for (link, budget) in [(Link::perfect(), 100_000), (bad, 100_000), (slow, 100_000), (bad, 2000)] {
        for seed in 0..4 {
            let ([spy, rival], [other_spy, other_rival]) = (play(link, budget, seed, 1), play(link, budget, seed, 2));
            let difference = spy.iter().zip(&other_spy).enumerate().find(|(_, (ours, theirs))| ours != theirs);
            assert_eq!(difference, None, "seed {seed}, budget {budget}, {link:?}");
            assert!(spy.len() == other_spy.len() && spy.len() > 50);
            assert!(rival != other_rival);
        }
    }
}

#[test]
fn probing_for_an_unseen_actor_gets_the_same_answer_as_for_one_that_does_not_exist() {
    let answers = [true, false].map(|exists| {
        let mut game = Match::new();
        let target = game.sim.server().spawn(Pawn::default(), SpawnParams::at(Vector::new(5000.0, 0.0, 0.0)));
        if !exists {
            game.sim.server().destroy(target).unwrap();
        }
        game.sim.take_packets(game.suspect.id, Toward::Client);
        for function in ["server_count", "server_taunt", "server_taunt", "server_taunt", "client_show", "server_aim"] {
            forging::call(game.suspects_world(), target, function, &[0xff; 5000][..function.len() * 40]);
            game.run(0.2);
        }
        assert!(game.sim.is_connected(game.suspect.id));
        game.sim.take_packets(game.suspect.id, Toward::Client)
    });
    assert!(!answers[0].is_empty() && answers[0] == answers[1]);
}

#[test]
fn the_order_in_which_actors_come_into_view_says_nothing_of_where_they_have_been() {
    let arrivals = [0, 3].map(|wanderer| {
        let mut game = Match::new();
        let (camp, away) = (Vector::new(5000.0, 0.0, 0.0), Vector::new(90_000.0, 0.0, 0.0));
        let campers: Vec<_> = (0..6)
            .map(|health| game.sim.server().spawn(Pawn { health, ..Pawn::default() }, SpawnParams::at(camp)))
            .collect();
        let (world, eye) = (game.sim.server(), game.suspect.pawn);
        let viewer = world.actors::<Controller>().find(|&each| world.get(each).unwrap().pawn == eye).unwrap();
        world.update(viewer, |_, cx| cx.set_view_target(eye)).unwrap().unwrap();
        game.sim.take_packets(game.suspect.id, Toward::Client);
        for (pawn, place) in [(campers[wanderer], away), (campers[wanderer], camp), (eye, camp)] {
            game.sim.server().update(pawn, |_, cx| cx.set_location(place)).unwrap();
            game.run(1.0);
        }
        assert!(campers.iter().all(|&pawn| game.suspects_world().contains(pawn)));
        game.sim.take_packets(game.suspect.id, Toward::Client)
    });
    assert!(arrivals[0] == arrivals[1]);
}
