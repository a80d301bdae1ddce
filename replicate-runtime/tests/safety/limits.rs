//! Each limit at its default: just under it things work, and past it the refusal is quick and names it.

use std::collections::HashSet;
use std::thread;

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim, Toward};
use replicate_runtime::{ClientConfig, DisconnectReason, Limits, ProblemKind, ServerConfig, ServerEvent};

use crate::capped::{MIB, capped};
use crate::harness::game::{Controller, Given, Pawn, Report, Tree, classes};
use crate::harness::rig::{Rig, TICK};
use crate::support::*;

/// More than a string's length and framing take.
const SLACK: usize = 8;

fn text(bytes: usize) -> String {
    "x".repeat(bytes)
}

#[test]
fn a_field_under_a_mebibyte_arrives_and_one_over_keeps_its_last_value() {
    capped(40, || {
        let mut game = Match::new();
        game.as_server(|pawn, _| pawn.name = text(MIB - SLACK));
        game.run(13.0);
        assert_eq!(game.suspects_copy().name.len(), MIB - SLACK);

        game.as_server(|pawn, _| (pawn.name, pawn.health) = (text(MIB + 1), 5));
        game.run(0.1);
        assert_problem(game.sim.server(), &["`Pawn.name`", "1048576 bytes"]);
        assert_eq!((game.suspects_copy().name.len(), game.suspects_copy().health), (MIB - SLACK, 5));
    });
}

#[test]
fn a_list_is_limited_as_a_whole() {
    capped(8, || {
        let limits = Limits::default().value_bytes(10_000);
        let mut game = Match::with_limits(limits.clone(), limits);
        game.as_server(|pawn, _| pawn.items = vec![1; 5000]);
        game.run(1.0);
        game.as_server(|pawn, _| pawn.items.push(2));
        game.run(1.0);
        assert_problem(game.sim.server(), &["`Pawn.items`", "10000 bytes"]);
        assert_eq!(game.suspects_copy().items, [1; 5000]);
    });
}

#[test]
fn a_call_to_a_client_may_take_a_mebibyte() {
    capped(24, || {
        let mut game = Match::new();
        game.as_server(|pawn, cx| pawn.client_show(cx, &text(MIB + 1)));
        assert_problem(game.sim.server(), &["`Pawn.client_show`", "1048576"]);
        game.as_server(|pawn, cx| pawn.client_show(cx, &text(MIB - SLACK)));
        game.run(13.0);
        assert_eq!(take_given(game.suspects_world()), [Given::Bytes(MIB - SLACK)]);
    });
}

#[test]
fn a_call_to_the_server_may_take_four_kibibytes_or_its_own_max_size() {
    capped(4, || {
        let mut game = Match::new();
        game.as_suspect(|pawn, cx| pawn.server_say(cx, &text(4097)));
        assert_problem(game.suspects_world(), &["`Pawn.server_say`", "4096"]);
        game.as_suspect(|pawn, cx| pawn.server_upload(cx, &text(20_001)));
        assert_problem(game.suspects_world(), &["`Pawn.server_upload`", "20000"]);
        game.as_suspect(|pawn, cx| {
            pawn.server_say(cx, &text(4096 - SLACK));
            pawn.server_upload(cx, &text(20_000 - SLACK));
        });
        assert_eq!(game.run(1.0), [Given::Bytes(4096 - SLACK), Given::Bytes(20_000 - SLACK)]);
    });
}

#[test]
fn a_client_that_ignores_the_call_size_is_closed_before_the_call_has_all_arrived() {
    capped(16, || {
        for size in [4097, MIB] {
            let mut game = Match::with_limits(Limits::default(), Limits::default().server_call_bytes(2 * MIB));
            game.as_suspect(|pawn, cx| pawn.server_say(cx, &text(size)));
            assert_eq!(game.run(0.2), []);
            game.assert_ended("`Limits::server_call_bytes`");
            assert!(game.sim.bytes_from(game.suspect.id) < 20_000);
        }
    });
}

#[test]
fn a_login_may_take_four_kibibytes_whatever_the_client_thinks() {
    capped(16, || {
        let mut sim = Sim::new(classes(), 1);
        sim.join_with(Link::perfect(), ClientConfig::default().login(text(4096))).unwrap();
        let lax = Limits::default().login_bytes(MIB);
        for (size, limits) in [(4097, Limits::default()), (4097, lax.clone()), (MIB, lax)] {
            let before = sim.elapsed();
            let refusal = sim.join_with(Link::perfect(), ClientConfig::default().login(text(size)).limits(limits));
            assert_says(refusal.unwrap_err(), "`Limits::login_bytes` is 4096");
            assert!(sim.elapsed() - before < seconds(0.2));
        }
    });
}

#[test]
fn values_nest_sixty_four_deep_and_the_sender_hears_of_deeper_ones() {
    capped(8, || {
        let mut game = Match::new();
        game.as_suspect(|pawn, cx| pawn.server_plant(cx, Tree::of_depth(65), Vec::new(), HashSet::new()));
        assert_problem(game.suspects_world(), &["`Pawn.server_plant`", "deep"]);
        game.as_suspect(|pawn, cx| pawn.server_report(cx, Report::of_depth(65)));
        assert_problem(game.suspects_world(), &["`Pawn.server_report`", "deep"]);
        game.as_suspect(|pawn, cx| {
            pawn.server_plant(cx, Tree::of_depth(64), Vec::new(), HashSet::new());
            pawn.server_report(cx, Report::of_depth(64));
        });
        game.as_server(|pawn, _| (pawn.tree, pawn.report) = (Tree::of_depth(64), Report::of_depth(64)));
        assert_eq!(game.run(0.2), [Given::Value, Given::Value]);

        game.as_server(|pawn, _| (pawn.tree, pawn.report) = (Tree::of_depth(65), Report::of_depth(65)));
        game.run(0.2);
        assert_eq!(game.problems(ProblemKind::Unsendable), 2);
        assert_eq!(game.suspects_world().take_problems(), []);
        let copy = game.suspects_copy();
        assert_eq!((&copy.tree, &copy.report), (&Tree::of_depth(64), &Report::of_depth(64)));
    });
}

#[test]
fn a_handle_at_the_deepest_level_is_sent_only_if_it_can_be_read() {
    let mut game = Match::new();
    for depth in 60..68 {
        let hit = Report::Hit { by: game.honest.pawn, damage: 1.0 };
        let report = (0..depth).fold(hit, |report, _| Report::Quoted(Box::new(report)));
        game.as_suspect(|pawn, cx| pawn.server_report(cx, report));
        let was_sent = game.suspects_world().take_problems().is_empty();
        assert_eq!((was_sent, game.run(0.1).len()), (depth < 64, usize::from(depth < 64)), "at {depth}");
    }
}

#[test]
fn a_client_that_ignores_the_nesting_does_not_overflow_the_servers_stack() {
    capped(16, || {
        let mut game = Match::with_limits(Limits::default(), Limits::default().nesting(u32::MAX));
        let send = || {
            game.as_suspect(|pawn, cx| {
                pawn.server_plant(cx, Tree::of_depth(16_000), Vec::new(), HashSet::new());
                pawn.server_report(cx, Report::of_depth(500));
            });
        };
        thread::scope(|scope| drop(thread::Builder::new().stack_size(64 * MIB).spawn_scoped(scope, send).unwrap()));
        let run = || assert_eq!(game.run(0.5), []);
        thread::scope(|scope| drop(thread::Builder::new().stack_size(MIB / 2).spawn_scoped(scope, run).unwrap()));
        assert_eq!(game.problems(ProblemKind::Undecodable), 2);
        game.honest_step();
    });
}

#[test]
fn a_few_bytes_that_stand_for_millions_of_elements_are_refused() {
    capped(8, || {
        let mut game = Match::new();
        game.as_suspect(|pawn, cx| {
            pawn.server_plant(cx, Tree::Leaf, vec![(); 2 * MIB], HashSet::new());
            pawn.server_report(cx, Report::Ticks(vec![(); 2 * MIB]));
            pawn.server_report(cx, Report::Ticks(vec![(); 1000]));
        });
        assert_eq!(game.run(0.5), [Given::Value]);
        assert_eq!(game.problems(ProblemKind::Undecodable), 2);
    });
}

#[test]
fn reliable_calls_run_at_four_thousand_a_second_after_a_burst_and_none_is_lost() {
    capped(8, || {
        let mut game = Match::with_limits(Limits::default().call_bytes_per_second(1 << 20), Limits::default());
        game.as_suspect(|pawn, cx| (0..12_000).for_each(|number| pawn.server_count(cx, number)));
        let mut ran: Vec<_> = (0..10).flat_map(|_| game.run(0.1)).collect();
        assert!((7500..=8000).contains(&ran.len()), "{}", ran.len());
        let next_second = game.run(1.0);
        assert!((3990..=4010).contains(&next_second.len()), "{}", next_second.len());
        ran.extend(next_second.into_iter().chain(game.run(2.0)));
        assert_eq!(ran, (0..12_000).map(Given::Number).collect::<Vec<_>>());
    });
}

#[test]
fn arguments_run_at_thirty_two_kibibytes_a_second_after_a_burst() {
    capped(8, || {
        let mut game = Match::new();
        game.as_suspect(|pawn, cx| (0..100).for_each(|_| pawn.server_say(cx, &text(2048 - SLACK))));
        assert!((31..=32).contains(&game.run(1.05).len()));
        assert!((32..=33).contains(&game.run(2.0).len()));
    });
}

#[test]
fn a_functions_own_rate_holds() {
    capped(8, || {
        let mut game = Match::new();
        game.as_suspect(|pawn, cx| (0..20).for_each(|number| pawn.server_taunt(cx, number)));
        assert_eq!((game.run(0.2).len(), game.run(3.0).len()), (2, 6));
    });
}

#[test]
fn unreliable_calls_just_under_the_rate_all_run_and_those_over_it_are_dropped() {
    capped(8, || {
        let mut game = Match::with_limits(Limits::default().calls_per_second(1000), Limits::default());
        let play = |game: &mut Match, each_tick| {
            let tick = |_| {
                game.as_suspect(|pawn, cx| (0..each_tick).for_each(|_| pawn.server_move(cx, Vector::ZERO, &[])));
                game.honest_step().len()
            };
            (0..90).map(tick).sum::<usize>() + game.run(0.03).len()
        };
        assert_eq!((play(&mut game, 33), game.problems(ProblemKind::CallOverRate)), (33 * 90, 0));
        let ran = play(&mut game, 100);
        assert!((3000..=4000).contains(&ran), "{ran}");
        assert_eq!(game.problems(ProblemKind::CallOverRate), 9000 - ran as u64);
    });
}

#[test]
fn a_mebibyte_of_reliable_calls_may_wait_and_more_ends_the_connection() {
    capped(16, || {
        let mut game = Match::new();
        game.as_suspect(|pawn, cx| (0..260).for_each(|_| pawn.server_say(cx, &text(4000))));
        assert_eq!(game.run(70.0).len(), 260);
        game.as_suspect(|pawn, cx| (0..500).for_each(|_| pawn.server_say(cx, &text(4000))));
        game.run(20.0);
        game.assert_ended("`Limits::waiting_call_bytes` is 1048576");
    });
}

#[test]
fn eight_mebibytes_may_be_unacknowledged_and_more_ends_the_connection() {
    capped(64, || {
        let mut game = Match::new();
        game.sim.server_endpoint().set_bytes_per_second(game.suspect.id, 5_000_000).unwrap();
        game.as_server(|pawn, cx| (0..8).for_each(|_| pawn.client_show(cx, &text(MIB - 100))));
        game.run(5.0);
        assert_eq!(take_given(game.suspects_world()).len(), 8);
        game.as_server(|pawn, cx| (0..9).for_each(|_| pawn.client_show(cx, &text(MIB - 100))));
        game.run(0.03);
        game.assert_ended("`Limits::reliable_bytes` is 8388608");
    });
}

#[test]
fn a_server_admits_1024_and_has_room_again_when_one_leaves() {
    capped(32, || {
        let classes = || replicate_runtime::Classes::new().with::<Controller>();
        let mut rig = Rig::new(classes(), ServerConfig::default());
        let peers: Vec<_> = (0..1024).map(|_| rig.connect(classes(), ClientConfig::default())).collect();
        rig.steps(2);
        let late = rig.connect(classes(), ClientConfig::default());
        rig.steps(2);
        assert_says(rig.client(late).disconnect_reason().unwrap(), "full, at 1024 connections");
        assert!(peers.iter().all(|&peer| rig.client(peer).is_connected()));

        rig.client(peers[0]).disconnect();
        let next = rig.connect(classes(), ClientConfig::default());
        rig.steps(3);
        assert!(rig.client(next).is_connected());
    });
}

#[test]
fn actors_beyond_the_channel_limit_wait_for_room() {
    capped(8, || {
        let limits = Limits::default().channels(10);
        let mut game = Match::with_limits(limits.clone(), limits);
        let crowd: Vec<_> = (0..12).map(|_| game.sim.server().spawn(Pawn::default(), SpawnParams::default())).collect();
        game.run(1.0);
        let (seen, waiting): (Vec<_>, Vec<_>) =
            crowd.into_iter().partition(|&pawn| game.suspects_world().contains(pawn));
        assert_eq!(seen.len(), 10 - 3);
        seen.into_iter().for_each(|pawn| game.sim.server().destroy(pawn).unwrap());
        game.run(1.0);
        assert!(waiting.into_iter().all(|pawn| game.suspects_world().contains(pawn)));
    });
}

#[test]
fn a_connection_outlasts_nine_seconds_of_silence_and_not_ten() {
    capped(4, || {
        let mut game = Match::new();
        for (outage, survives) in [(9.5, true), (10.1, false)] {
            // Both sides have just heard from each other.
            game.as_server(|pawn, _| pawn.health += 1);
            game.run(0.07);
            game.sim.set_link(game.suspect.id, Link::perfect().loss(1.0));
            game.run(outage);
            game.sim.set_link(game.suspect.id, Link::perfect());
            game.run(0.3);
            assert_eq!(game.sim.is_connected(game.suspect.id), survives);
        }
        game.assert_ended("timed out");
    });
}

#[test]
fn a_handshake_that_stays_alive_and_never_finishes_ends_after_thirty_seconds() {
    capped(4, || {
        let map = replicate_runtime::Map::new("never loaded");
        let mut rig = Rig::new(classes(), ServerConfig::default().map(map));
        let patient = Limits::default().handshake(seconds(1000.0));
        let peer = rig.connect(classes(), ClientConfig::default().ask_for_maps().limits(patient));
        let (mut ticks, mut bytes) = (0, 0);
        while rig.client(peer).disconnect_reason().is_none() {
            rig.step_with(|_, toward, packet| {
                bytes += if toward == Toward::Client { packet.len() } else { 0 };
                vec![packet]
            });
            ticks += 1;
        }
        assert!((seconds(30.0)..seconds(30.2)).contains(&(TICK * ticks)) && bytes < 2000, "{ticks} {bytes}");
        let events = rig.server.take_events();
        assert!(matches!(events[..], [ServerEvent::NotAdmitted { reason: DisconnectReason::TimedOut, .. }]));
    });
}
