//! `--agones`, against a stand-in for the sidecar.

use std::io::{self, Write};
use std::thread;

use crate::program::{Player, Running, command, failure};
use crate::stand_in::{Manner, StandIn};

const HEALTH: &str = "POST /health";
const LOOK: &str = "GET /gameserver";
const SHUTDOWN: &str = "POST /shutdown";

fn ready(arguments: &[&str]) -> (StandIn, Running) {
    let sidecar = StandIn::started(Manner::Proper);
    let server = Running::start(sidecar.server(arguments));
    server.wait_for_log("ready, and waiting");
    (sidecar, server)
}

/// Waits for a clean exit, whose last request was the only one to shut down. Returns the rest of the log.
#[track_caller]
fn ends_cleanly(sidecar: &StandIn, server: &mut Running) -> String {
    let (code, log) = server.wait();
    assert_eq!(code, Some(0), "{log}");
    assert_eq!(sidecar.count(SHUTDOWN), 1);
    assert_eq!(sidecar.state().requests.last().unwrap(), SHUTDOWN);
    log
}

#[test]
fn it_waits_while_ready_and_plays_one_match_once_allocated() {
    let (sidecar, mut server) = ready(&["--seconds", "1", "--empty-seconds", "1"]);
    sidecar.wait_for_more(HEALTH, 3);
    assert!(server.is_running() && sidecar.count(SHUTDOWN) == 0);

    // As a matchmaker would put it together.
    let annotations = sidecar.state().annotations_when_ready.clone().unwrap();
    let (address, _) = server.join_string.split_once('#').unwrap();
    let join_string = format!("{address}#{}", annotations["agones.dev/sdk-fingerprint"].as_str().unwrap());
    let mut ann = Player::join(&join_string, "Ann");
    sidecar.state().is_allocated = true;
    assert_eq!(ann.farewell(), "the server shut down: the match is over");
    assert!(!ends_cleanly(&sidecar, &mut server).contains("WARN"));
    assert_eq!(sidecar.count("POST /ready"), 1);
}

#[test]
fn an_allocated_server_that_nobody_joins_shuts_down() {
    let (sidecar, mut server) = ready(&["--empty-seconds", "1"]);
    sidecar.state().is_allocated = true;
    assert!(ends_cleanly(&sidecar, &mut server).contains("shutting down: nobody is playing"));
}

#[test]
fn an_allocated_server_lasts_until_everybody_has_left() {
    let (sidecar, mut server) = ready(&["--empty-seconds", "1"]);
    let mut ann = Player::join(&server.join_string, "Ann");
    sidecar.state().is_allocated = true;
    let pings = sidecar.count(HEALTH);
    ann.play_until("health pings", |_| (sidecar.count(HEALTH) >= pings + 4).then_some(()));
    assert!(ann.client.is_connected());
    drop(ann);
    assert!(ends_cleanly(&sidecar, &mut server).contains("shutting down: nobody is playing"));
}

#[test]
fn health_stops_while_the_game_loop_is_stuck() {
    let (sidecar, server) = ready(&[]);
    // With its stdout full, the loop sticks when it prints that somebody has joined.
    let mut stdout = server.stdout.1.try_clone().unwrap();
    thread::spawn(move || stdout.write_all(&vec![b'\n'; 4 << 20]));
    sidecar.wait_for_more(HEALTH, 2);
    let mut ann = Player::start(&server.join_string, "Ann");
    let looks_alone = [LOOK; 4].map(String::from);
    ann.play_until("looks with no ping between", |_| sidecar.state().requests.ends_with(&looks_alone).then_some(()));

    let (pings, mut stdout) = (sidecar.count(HEALTH), server.stdout.0.try_clone().unwrap());
    thread::spawn(move || io::copy(&mut stdout, &mut io::sink()));
    sidecar.wait_for_more(HEALTH, 1);
    assert!(sidecar.count(HEALTH) > pings);
}

#[test]
fn it_tries_again_while_the_sidecar_starts() {
    let sidecar = StandIn::starting();
    let mut command = sidecar.server(&[]);
    command.env("RUST_LOG", "arena_server=debug");
    let server = Running::start(command);
    server.wait_for_log("not ready yet: PUT");
    sidecar.state().manner = Manner::Always(503, "starting".into());
    sidecar.listen();
    server.wait_for_log("503 Service Unavailable");
    sidecar.state().manner = Manner::Proper;
    server.wait_for_log("ready, and waiting");
    assert_eq!(sidecar.state().annotations_when_ready.as_ref().unwrap().len(), 1);
}

#[test]
fn it_gives_up_on_a_sidecar_that_never_starts() {
    let sidecar = StandIn::starting();
    let errors = failure(&mut sidecar.server(&[]));
    assert!(errors.contains("error: cannot get ready under Agones within 30s: PUT http://127.0.0.1:"), "{errors}");
}

#[test]
fn a_silent_sidecar_holds_up_no_player() {
    let (sidecar, server) = ready(&[]);
    sidecar.state().manner = Manner::Silent;
    assert!(server.wait_for_log("lost touch").contains("timeout"));
    let mut ann = Player::join(&server.join_string, "Ann");
    sidecar.state().manner = Manner::Proper;
    let pings = sidecar.count(HEALTH);
    ann.play_until("a health ping", |_| (sidecar.count(HEALTH) > pings).then_some(()));
    server.wait_for_log("in touch with the Agones sidecar again");
}

#[test]
fn a_shutdown_that_the_sidecar_refuses_is_an_error() {
    let (sidecar, mut server) = ready(&["--seconds", "1"]);
    sidecar.state().refuses_shutdown = true;
    sidecar.state().is_allocated = true;
    let (code, log) = server.wait();
    assert!(code == Some(1) && log.contains("error: cannot tell Agones that the match is over: POST"), "{log}");
}

#[test]
fn answers_that_no_sidecar_gives_are_errors_that_quote_them() {
    for (status, body, cause) in [
        (404, "no\nsuch page".into(), r#"/metadata/annotation: 404 Not Found: "no\nsuch page""#),
        (302, String::new(), "302 Found"),
        (200, "<html>".into(), r#"/gameserver: the answer is no GameServer: "<html>""#),
        (200, "x".repeat(2 << 20), "the answer is over 1048576 bytes"),
    ] {
        let sidecar = StandIn::started(Manner::Always(status, body));
        let errors = failure(&mut sidecar.server(&[]));
        assert!(errors.contains("error: cannot get ready under Agones: ") && errors.contains(cause), "{errors}");
        assert_eq!(sidecar.count("POST /ready"), 0);
    }
}

#[test]
fn the_port_must_be_given_and_be_a_port() {
    assert!(failure(&mut command(&["--agones"])).contains("--agones needs AGONES_SDK_HTTP_PORT"));
    for port in ["", "http", "65536"] {
        let errors = failure(command(&["--agones"]).env("AGONES_SDK_HTTP_PORT", port));
        assert!(errors.contains(&format!("AGONES_SDK_HTTP_PORT is {port:?}, which is not a port")), "{errors}");
    }
}

#[cfg(unix)]
#[test]
fn a_terminated_server_tells_its_players_and_then_agones() {
    let (sidecar, mut server) = ready(&[]);
    let mut ann = Player::join(&server.join_string, "Ann");
    server.terminate();
    assert_eq!(ann.farewell(), "the server shut down: its operator stopped it");
    ends_cleanly(&sidecar, &mut server);
}

#[cfg(unix)]
#[test]
fn a_terminated_server_does_not_wait_for_a_sidecar_that_never_answered() {
    let sidecar = StandIn::starting();
    let mut server = Running::start(sidecar.server(&[]));
    server.terminate();
    assert_eq!(server.wait().0, Some(0));
}
