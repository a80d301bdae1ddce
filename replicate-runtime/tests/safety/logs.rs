//! What reaches the log: little, however hard a peer tries, and never a credential.

use std::fmt::{Debug, Write};
use std::sync::Mutex;

use replicate_runtime::demo::Recording;
use replicate_runtime::sim::{Link, Sim, Toward};
use replicate_runtime::{Approval, Classes, ClientConfig, Limits, ProblemKind, ServerConfig};
use tracing::field::Field;
use tracing::{Event, Metadata, Subscriber, span};

use crate::capped::capped;
use crate::forging;
use crate::harness::game::{Controller, Pawn, classes, spawn_player};
use crate::harness::rig::{Parcel, Rig};
use crate::support::*;

static LINES: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// The spans that have been made, while a test wants them.
static SPANS: Mutex<Option<Vec<String>>> = Mutex::new(None);

struct EveryLevel;

impl Subscriber for EveryLevel {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn event(&self, event: &Event<'_>) {
        let mut line = format!("{}: ", event.metadata().target());
        event.record(&mut |field: &Field, value: &dyn Debug| write!(line, "{field}={value:?} ").unwrap());
        LINES.lock().unwrap().push(line);
    }

    fn new_span(&self, span: &span::Attributes<'_>) -> span::Id {
        let mut line = span.metadata().name().to_owned();
        span.record(&mut |field: &Field, value: &dyn Debug| write!(line, " {field}={value:?}").unwrap());
        let mut spans = SPANS.lock().unwrap();
        spans.iter_mut().for_each(|spans| spans.push(line.clone()));
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

/// Runs `act` alone in a process, and gives `check` all that it logged.
fn logged(act: impl FnOnce(), check: impl FnOnce(&[String])) {
    capped(32, || {
        tracing::subscriber::set_global_default(EveryLevel).unwrap();
        act();
        check(&LINES.lock().unwrap());
    });
}

#[test]
fn each_phase_of_a_tick_has_a_span_and_a_call_names_its_caller_but_not_its_arguments() {
    let one_step = || {
        let mut game = Match::new();
        game.as_suspect(|pawn, cx| pawn.server_say(cx, "a secret"));
        game.sim.vanish(game.honest.id);
        game.sim.step();
        *SPANS.lock().unwrap() = Some(Vec::new());
        game.sim.step();
    };
    logged(one_step, |_| {
        let expected = r#"server_begin_tick, receive, call class="Pawn" function="server_say" connection=1, tick_world,
            server_end_tick, queue_calls, judge_relevancy, find_changes, send,
            client_begin_tick, receive, tick_world, client_end_tick"#;
        assert_eq!(SPANS.lock().unwrap().take().unwrap(), expected.split(',').map(str::trim).collect::<Vec<_>>());
    });
}

#[test]
fn a_call_that_goes_nowhere_for_want_of_an_owner_is_logged_once() {
    let stray = || {
        let mut game = Match::new();
        let (others, nobodys) = (game.honest.pawn, game.sim.server().spawn(Pawn::default(), Default::default()));
        for _ in 0..10 {
            game.suspects_world().update(others, |pawn, cx| pawn.server_say(cx, "")).unwrap();
            game.sim.server().update(nobodys, |pawn, cx| pawn.client_show(cx, "")).unwrap();
            game.as_suspect(|pawn, cx| pawn.server_count(cx, 1));
        }
    };
    logged(stray, |lines| {
        let hints: Vec<_> = lines.iter().filter(|line| line.contains("`Pawn.")).collect();
        assert_eq!(hints.len(), 2, "{hints:?}");
        assert_says(hints[0], "`Pawn.server_say`: not sent, because this client does not own the actor");
        assert_says(hints[1], "`Pawn.client_show`: ran on the server, because no client owns the actor");
    });
}

#[test]
fn twenty_thousand_bad_calls_make_a_few_dozen_lines() {
    let flood = || {
        let limits = replicate_runtime::Limits::default().calls_per_second(1000);
        let mut game = Match::with_limits(limits.clone(), limits);
        let (own, other) = (game.suspect.pawn, game.honest.pawn);
        for _ in 0..200 {
            for pawn in [own, other].repeat(50) {
                forging::call(game.suspects_world(), pawn, "server_aim", &[0xff]);
            }
            game.honest_step();
        }
        let kinds = [ProblemKind::Undecodable, ProblemKind::CallNotOwned, ProblemKind::CallOverRate];
        let counts = kinds.map(|kind| game.problems(kind));
        assert!(counts.iter().all(|&count| count > 1000) && counts.iter().sum::<u64>() > 19_000, "{counts:?}");
    };
    logged(flood, |lines| assert!((10..80).contains(&lines.len()), "{}", lines.len()));
}

#[test]
fn thousands_of_clients_that_come_and_go_make_a_few_hundred_lines_that_they_cannot_forge() {
    let churn = || {
        let classes = || Classes::new().with::<Controller>();
        let mut rig = Rig::new(classes(), ServerConfig::default());
        for _ in 0..10 {
            let mut peers: Vec<_> = (0..200).map(|_| rig.connect(classes(), ClientConfig::default())).collect();
            peers.extend((0..200).map(|_| rig.connect_bare()));
            rig.steps(2);
            let farewell = Parcel::Farewell(b"Pbye\nERROR forged\x1b[2J".to_vec());
            peers.into_iter().for_each(|peer| rig.deliver(peer, Toward::Server, farewell.clone()));
        }
    };
    logged(churn, |lines| {
        // The clients share this process, but each would have a log of its own.
        let lines: Vec<_> = lines.iter().filter(|line| !line.starts_with("replicate_runtime::client")).collect();
        assert!((200..300).contains(&lines.len()), "{}", lines.len());
        assert!(lines.iter().any(|line| line.contains("forged")));
        assert!(!lines.iter().any(|line| line.contains(char::is_control)));
    });
}

#[test]
fn a_login_reaches_neither_the_log_nor_debug_output() {
    const PASSWORD: &str = "swordfish";
    let log_in = || {
        let approve = |_: &_, login: &replicate_runtime::Login| match login.text() {
            Some(PASSWORD) => Approval::Admit,
            _ => Approval::Refuse("wrong password".into()),
        };
        let mut sim = Sim::builder(classes()).server(ServerConfig::default().approve(approve)).build().unwrap();
        for repeats in [1, 2, 500] {
            let config =
                ClientConfig::default().login(PASSWORD.repeat(repeats)).limits(Limits::default().login_bytes(9999));
            tracing::info!(?config);
            let outcome = sim.join_with(Link::perfect(), config);
            assert_eq!(outcome.is_ok(), repeats == 1);
            let client = outcome.map(|id| format!("{:?}", sim.client_endpoint(id)));
            tracing::info!(?client, events = ?sim.server_endpoint().take_events(), server = ?sim.server_endpoint());
        }
    };
    logged(log_in, |lines| {
        let (log, as_numbers) = (lines.concat(), format!("{:?}", PASSWORD.as_bytes()));
        assert!(log.contains("joined") && log.contains("wrong password") && log.contains("login_bytes"));
        assert!(!log.contains(PASSWORD) && !log.contains(as_numbers.trim_matches(['[', ']'])));
    });
}

#[test]
fn a_login_reaches_neither_sides_demo() {
    let demos = ["swordfish", "another password"].map(|password| {
        let mut rig = Rig::new(classes(), ServerConfig::default());
        let peer = rig.connect(classes(), ClientConfig::default().login(password));
        let [(on_server, first), (on_client, second)] = [(); 2].map(|()| Recording::manual(Vec::new()));
        rig.server.start_recording(on_server);
        rig.client(peer).start_recording(on_client);
        rig.steps(2);
        let connection = rig.client(peer).connection().unwrap();
        spawn_player(rig.server.world_mut(), connection);
        rig.steps(5);
        rig.server.stop_recording();
        rig.client(peer).stop_recording();
        [first, second].map(|writer| writer.finish().unwrap())
    });
    assert_eq!(demos[0], demos[1]);
}
