//! `replicate-relay`, between a server and spectators on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use replicate_runtime::prelude::*;
use replicate_runtime::quic::{QuicClient, QuicServer, Ticker};
use replicate_runtime::{Approval, Classes, Client, ClientConfig, DisconnectReason, Server, ServerConfig};

use crate::scratch_file;

#[derive(Actor, Default)]
struct Clock {
    #[replicated]
    millis: u64,
}

/// A relay's process, which does not outlive its test.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

impl Process {
    /// Starts it, and gives its join string.
    fn start(upstream: &str, delay: &str, logins: &[(&str, &str)]) -> (Self, String) {
        Self::start_with(upstream, delay, logins, "", &[])
    }

    fn start_with(upstream: &str, delay: &str, logins: &[(&str, &str)], log: &str, more: &[&str]) -> (Self, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_replicate-relay"));
        command.env("RUST_LOG", log).args(more);
        command.args([upstream, "--delay", delay, "--listen", "127.0.0.1:0"]);
        let files: Vec<_> =
            logins.iter().map(|(option, login)| scratch_file(&format!("{option}{}", login.trim()), login)).collect();
        for ((option, _), file) in logins.iter().zip(&files) {
            command.arg(option).arg(file);
        }
        let mut process = Self(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap());
        let mut line = String::new();
        BufReader::new(process.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        files.into_iter().for_each(|file| std::fs::remove_file(file).unwrap());
        (process, line.split_whitespace().last().unwrap_or_default().into())
    }

    /// Whether it succeeded, and what it said, once it has ended.
    fn outcome(&mut self) -> Option<(bool, String)> {
        let (status, mut errors) = (self.0.try_wait().unwrap()?, String::new());
        self.0.stderr.take()?.read_to_string(&mut errors).unwrap();
        Some((status.success(), errors))
    }
}

fn start_server() -> (Server, String) {
    let transport = QuicServer::bind("127.0.0.1:0").unwrap();
    let config = ServerConfig::default().approve(|_, login| match login.text() {
        Some("hunter2" | "hunter3") => Approval::AdmitSeeingAll,
        _ => Approval::Refuse("wrong credential".into()),
    });
    let join_string = transport.join_string();
    (Server::new(Classes::new().with::<Clock>(), config, transport).unwrap(), join_string)
}

/// Ticks until `step` has a result, for a minute at most.
fn tick_until<T>(mut step: impl FnMut(Duration) -> Option<T>) -> T {
    let mut ticker = Ticker::new(30);
    (0..1800).find_map(|_| step(ticker.tick_blocking())).expect("it should have happened within a minute")
}

#[test]
fn spectators_watch_late_and_to_the_end() {
    let (mut server, upstream) = start_server();
    let clock = server.world_mut().spawn(Clock::default(), SpawnParams::default());
    let logins = [("--login-file", "hunter2\r\n"), ("--spectator-login-file", "ticket\n")];
    let (mut relay, join_string) = Process::start(&upstream, " 0.6 S", &logins);
    let [mut spectator, mut intruder] = ["ticket", "forged"].map(|login| {
        let transport = QuicClient::start(&join_string).unwrap();
        Client::new(Classes::new().with::<Clock>(), ClientConfig::default().login(login), transport).unwrap()
    });
    let (mut now, mut last) = (Duration::ZERO, 0);
    tick_until(|dt| {
        now += dt;
        let seen = spectator.world().get(clock).map_or(0, |clock| clock.millis);
        if seen == 0 {
            last = now.as_millis() as u64;
            server.world_mut().update(clock, |clock, _| clock.millis = last).unwrap();
        } else if seen == last {
            server.shutdown("full time");
        }
        assert!(seen == 0 || now.as_millis() as u64 >= seen + 600, "{seen} ms was seen at {now:?}");
        server.tick(dt);
        spectator.tick(dt);
        intruder.tick(dt);
        spectator.disconnect_reason().map(drop)
    });
    assert_eq!(spectator.disconnect_reason(), Some(&DisconnectReason::Shutdown("full time".into())));
    assert!(matches!(intruder.disconnect_reason(), Some(DisconnectReason::Refused(_))));
    let (is_success, said) = tick_until(|_| relay.outcome());
    assert!(
        is_success
            && said.contains("1 watching")
            && said.contains("connection 1 joined")
            && !said.contains("hunter2")
            && !said.contains("ticket"),
        "{said}"
    );
}

fn scrape(address: &str) -> String {
    let (mut stream, mut page) = (TcpStream::connect(address).unwrap(), String::new());
    stream.set_read_timeout(Some(Duration::from_secs(20))).unwrap();
    stream.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").unwrap();
    stream.read_to_string(&mut page).unwrap();
    page
}

#[test]
fn it_keeps_to_its_limits_and_tells_of_it_in_its_metrics_and_its_log() {
    let (mut server, upstream) = start_server();
    let metrics = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let options = ["--metrics", &metrics, "--connections-per-address", "1", "--silence", "1m"];
    let (mut relay, join_string) =
        Process::start_with(&upstream, "0", &[("--login-file", "hunter3")], "warn,", &options);
    let mut spectators = [(); 2].map(|()| {
        let transport = QuicClient::start(&join_string).unwrap();
        Client::new(Classes::new().with::<Clock>(), ClientConfig::default(), transport).unwrap()
    });
    let refusal = tick_until(|dt| {
        server.tick(dt);
        spectators.iter_mut().for_each(|spectator| spectator.tick(dt));
        spectators.iter().find_map(|spectator| spectator.disconnect_reason().map(ToString::to_string))
    });
    assert!(refusal.contains("`Limits::connections_per_address` is 1"), "{refusal}");
    let page = scrape(&metrics);
    for line in [
        "replicate_connections{server=\"relay\"} 1",
        "replicate_refusals_total{server=\"relay\",reason=\"refused\"} 1",
        "replicate_relay_connected 1",
    ] {
        assert!(page.lines().any(|other| other == line), "{line} is not in {page}");
    }

    drop((server, spectators));
    let (is_success, said) = tick_until(|_| relay.outcome());
    assert!(is_success && said.contains("WARN") && said.contains(&refusal) && !said.contains("INFO"), "{said}");
}

#[test]
fn a_wrong_limit_log_or_metrics_address_is_an_error_that_says_so() {
    let ((_server, upstream), taken) = (start_server(), TcpListener::bind("127.0.0.1:0").unwrap());
    let taken = taken.local_addr().unwrap().to_string();
    for (log, options, cause) in [
        ("", ["--nesting", "deep"], "--nesting"),
        ("", ["--metrics", &taken], "cannot serve metrics"),
        ("replicate=loud", ["--nesting", "8"], "RUST_LOG"),
    ] {
        let (mut relay, _) = Process::start_with(&upstream, "0", &[], log, &options);
        let (is_success, said) = tick_until(|_| relay.outcome());
        assert!(!is_success && said.contains(cause), "{said}");
    }
}

#[test]
fn a_wrong_credential_or_delay_is_an_error_that_says_so() {
    let (mut server, upstream) = start_server();
    for (delay, login, cause) in
        [("5", "guess", "refused: wrong credential"), ("-5", "any", "zero or more"), ("5", " ", "is empty")]
    {
        let (mut relay, _) = Process::start(&upstream, delay, &[("--login-file", login)]);
        let (is_success, said) = tick_until(|dt| {
            server.tick(dt);
            relay.outcome()
        });
        assert!(!is_success && said.contains(cause), "{said}");
    }
}
