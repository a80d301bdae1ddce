//! A client that lies or floods, beside one that plays.

use std::collections::HashSet;

use replicate_runtime::__private::engine::ActorId;
use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Toward};
use replicate_runtime::{Approval, ClientConfig, DisconnectReason, Limits, ProblemKind, ServerConfig, ServerEvent};

use crate::capped::capped;
use crate::forging;
use crate::harness::game::{Controller, Given, Pawn, Report, Rocket, Tree, classes};
use crate::harness::rig::{Parcel, Rig};
use crate::support::*;

#[test]
fn calls_on_actors_that_are_not_its_own_never_run_and_cost_it_nothing_else() {
    let mut game = Match::new();
    let unowned = game.sim.server().spawn(Pawn::default(), SpawnParams::default());
    let local = game.suspects_world().spawn(Pawn::default(), SpawnParams::default());
    let own = ActorId::of(game.suspect.pawn).bits();
    let near_misses = (0..64).map(|bit| ActorId::from_bits(own ^ 1 << bit).typed());
    let targets: Vec<_> = [game.honest.pawn, unowned, local, ActorRef::NONE].into_iter().chain(near_misses).collect();
    // A near miss may be its own controller, which has no functions at all.
    let targets: Vec<_> =
        targets.into_iter().filter(|&id| game.sim.server().cast::<Controller>(id).is_none()).collect();
    for &target in &targets {
        game.as_suspect(|pawn, cx| pawn.server_count(cx, 1));
        forging::redirect(game.suspects_world(), target);
    }
    game.as_suspect(|pawn, cx| pawn.server_count(cx, 2));
    assert_eq!([game.honest_step(), game.honest_step()].concat(), [Given::Number(2)]);
    assert_eq!(game.problems(ProblemKind::CallNotOwned), targets.len() as u64);
}

#[test]
fn a_call_of_a_client_or_multicast_function_ends_the_connection() {
    for function in ["client_show", "all_flash"] {
        let mut game = Match::new();
        let pawn = game.suspect.pawn;
        forging::call(game.suspects_world(), pawn, function, &[0]);
        assert_eq!(game.run(0.1), []);
        game.assert_ended("not a server function");
        assert_eq!(take_given(game.suspects_world()), []);
    }
}

#[test]
fn a_call_of_a_function_that_the_class_lacks_ends_the_connection() {
    let mut game = Match::new();
    let controller = game.suspects_world().actors::<Controller>().next().unwrap();
    forging::call(game.suspects_world(), controller, "server_count", &[0]);
    game.run(0.1);
    game.assert_ended("not a server function");
}

#[test]
fn a_call_before_approval_ends_the_connection_and_nothing_was_replicated() {
    for function in ["server_count", "server_aim"] {
        let config = ServerConfig::default().approve(|_, _| Approval::AdmitSeeingAll);
        let mut rig = Rig::new(classes(), config);
        let pawn = rig.server.world_mut().spawn(Pawn::default(), SpawnParams::default());
        let peer = rig.connect(classes(), ClientConfig::default());
        forging::call(rig.client(peer).world_mut(), pawn, function, &[0]);
        rig.steps(4);
        assert_says(rig.client(peer).disconnect_reason().unwrap(), "before it was admitted");
        assert!(matches!(rig.server.take_events()[..], [ServerEvent::NotAdmitted { .. }]));
        assert_eq!(take_given(rig.server.world_mut()), []);
        assert!(!rig.client(peer).world().contains(pawn));
    }
}

#[test]
fn a_nan_or_infinity_rejects_the_call_in_packed_and_serde_arguments() {
    let mut game = Match::new();
    let calls: [fn(&mut Pawn, &mut Context<Pawn>, f32); 3] = [
        |pawn, cx, number| pawn.server_aim(cx, number, Quat::new(0.0, 0.0, 0.0, 1.0), 0),
        |pawn, cx, number| pawn.server_aim(cx, 0.0, Quat::new(0.0, number, 0.0, 1.0), 0),
        |pawn, cx, damage| pawn.server_report(cx, Report::Quoted(Box::new(Report::Hit { by: cx.this(), damage }))),
    ];
    for call in calls {
        // The last pair makes 3, and shows that it is the value that is refused and not the forging.
        for (other, runs) in [(1.5, 0), (1.0, 0), (3.0, 1)] {
            game.as_suspect(|pawn, cx| [2.0, other].into_iter().for_each(|number| call(pawn, cx, number)));
            forging::overlay(game.suspects_world());
            assert_eq!(game.run(0.1).len(), runs);
        }
    }
    assert_eq!(game.problems(ProblemKind::CallRejected), 6);
    assert!(game.sim.is_connected(game.suspect.id));
}

#[test]
fn a_forged_handle_in_an_argument_resolves_to_nothing_or_to_its_own_class() {
    let mut game = Match::new();
    let local = game.suspects_world().spawn(Rocket::default(), SpawnParams::default());
    let invented: ActorRef = ActorId::from_bits(u64::MAX).typed();
    game.as_suspect(|pawn, cx| [local.upcast(), invented].into_iter().for_each(|at| pawn.server_point(cx, at)));
    assert_eq!(game.run(0.1), [Given::Handle(ActorRef::NONE), Given::Handle(invented)]);
    assert!(!game.sim.server().contains(invented));

    let controller = game.sim.server().actors::<Controller>().next().unwrap();
    assert!(game.sim.server().get(ActorId::of(controller).typed::<Pawn>()).is_err());
}

#[test]
fn acknowledging_packets_that_were_never_sent_ends_the_connection() {
    // A longer match supplies a packet that acknowledges more than this one's server has sent.
    let mut longer = Match::new();
    for _ in 0..100 {
        longer.sim.take_packets(longer.suspect.id, Toward::Server);
        longer.as_server(|pawn, _| pawn.health += 1);
        longer.sim.step();
    }
    let forged = longer.sim.take_packets(longer.suspect.id, Toward::Server).pop().unwrap();
    let mut game = Match::new();
    game.sim.inject(game.suspect.id, Toward::Server, &forged);
    game.run(0.1);
    game.assert_ended("acknowledges what was never sent");
}

#[test]
fn acknowledging_what_it_never_got_harms_only_itself() {
    let play = |game: &mut Match| {
        game.as_server(|pawn, cx| {
            pawn.items.push(1);
            pawn.client_show(cx, "text");
        });
        game.honest_step();
    };
    let (mut twin, mut game) = (Match::new(), Match::new());
    twin.sim.take_packets(twin.suspect.id, Toward::Server);
    game.sim.set_link(game.suspect.id, Link::perfect().loss(1.0));
    for _ in 0..400 {
        play(&mut twin);
        play(&mut game);
        for packet in twin.sim.take_packets(twin.suspect.id, Toward::Server) {
            game.sim.inject(game.suspect.id, Toward::Server, &packet);
        }
    }
    let stats = game.sim.server_endpoint().stats(game.suspect.id).unwrap();
    assert!(stats.unacknowledged_bytes < 100 && stats.budget <= 100_000, "{stats:?}");
}

#[test]
fn a_servers_own_packets_sent_back_to_it_end_the_connection() {
    let mut game = Match::new();
    game.sim.take_packets(game.suspect.id, Toward::Client);
    game.sim.set_link_toward(game.suspect.id, Toward::Server, Link::perfect().loss(1.0));
    for _ in 0..10 {
        game.as_server(|pawn, _| pawn.health += 1);
        game.sim.step();
    }
    for packet in game.sim.take_packets(game.suspect.id, Toward::Client) {
        game.sim.inject(game.suspect.id, Toward::Server, &packet);
    }
    game.run(0.1);
    game.assert_ended("protocol violation");
}

#[test]
fn a_flood_of_unreliable_calls_and_fragments_is_held_to_the_rate() {
    capped(8, || {
        let (mut game, mut bytes) = (Match::new(), 0);
        for _ in 0..300 {
            forging::ignore_saturation(game.suspects_world());
            game.as_suspect(|pawn, cx| {
                for size in [10, 4000, 500, 2000] {
                    pawn.server_move(cx, Vector::ZERO, &vec![1; size]);
                }
            });
            let sizes =
                game.honest_step().into_iter().map(|given| if let Given::Bytes(size) = given { size } else { 0 });
            bytes += sizes.sum::<usize>();
        }
        assert!(game.sim.bytes_from(game.suspect.id) > 800_000);
        assert!((200_000..=11 * 32_768).contains(&bytes), "{bytes}");
    });
}

#[test]
fn calls_that_are_tiny_on_the_wire_and_huge_once_decoded_count_as_large() {
    capped(8, || {
        let mut game = Match::new();
        game.as_suspect(|pawn, cx| {
            (0..40).for_each(|_| pawn.server_plant(cx, Tree::Leaf, vec![(); 1_000_000], HashSet::new()))
        });
        let ran = game.run(1.0).len();
        assert!((14..=20).contains(&ran), "{ran}");
    });
}

#[test]
fn messages_that_are_not_calls_count_against_the_same_rate() {
    capped(8, || {
        let mut game = Match::with_limits(Limits::default().calls_per_second(1000), Limits::default());
        (0..3000).for_each(|_| game.sim.client_endpoint(game.suspect.id).chat_with_spectators("").unwrap());
        game.sim.step();
        game.as_suspect(|pawn, cx| pawn.server_count(cx, 1));
        assert_eq!((game.run(1.5), game.run(1.0)), (vec![], vec![Given::Number(1)]));
    });
}

#[test]
fn a_flood_of_silent_connections_is_bounded_while_others_join() {
    capped(16, || {
        let mut rig = Rig::new(classes(), ServerConfig::default());
        let mut joiners = Vec::new();
        for _ in 0..40 {
            for _ in 0..300 {
                rig.connect_bare();
            }
            joiners.push(rig.connect(classes(), ClientConfig::default()));
            rig.steps(1);
        }
        rig.steps(1);
        assert!(joiners.iter().all(|&peer| rig.client(peer).is_connected()));
        let events = rig.server.take_events();
        assert_eq!(events.iter().filter(|event| matches!(event, ServerEvent::Joined { .. })).count(), 40);
        assert!(events.len() < 2000);
    });
}

#[test]
fn a_client_cannot_claim_to_have_been_kicked() {
    let mut rig = Rig::new(classes(), ServerConfig::default());
    let peer = rig.connect(classes(), ClientConfig::default());
    rig.steps(2);
    rig.deliver(peer, Toward::Server, Parcel::Farewell(b"Kby the admin".to_vec()));
    rig.steps(1);
    assert!(matches!(rig.server.take_events()[..], [_, ServerEvent::Left { reason: DisconnectReason::Left, .. }]));
}
