//! Runs the real programs, over QUIC on loopback.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, ChildStdout, Command, Output, Stdio};
use std::time::Duration;

use replicate_runtime::quic::{QuicClient, QuicServer, Ticker};
use replicate_runtime::relay::{Relay, RelayConfig};

fn arena(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_arena"));
    command.args(arguments).env("RUST_LOG", "error").env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}

#[track_caller]
fn succeeded(output: &Output) -> &str {
    assert!(output.status.success(), "{}{}", text(&output.stdout), text(&output.stderr));
    text(&output.stdout)
}

/// A program whose output is read while it runs. It does not outlive its test.
struct Running {
    process: Child,
    output: BufReader<ChildStdout>,
}

impl Running {
    fn start(arguments: &[&str]) -> Self {
        let mut process = arena(arguments).stderr(Stdio::inherit()).spawn().unwrap();
        Self { output: BufReader::new(process.stdout.take().unwrap()), process }
    }

    /// A server, and its join string.
    fn server(arguments: &[&str]) -> (Self, String) {
        let mut server = Self::start(&[&["server", "--bind", "127.0.0.1:0"], arguments].concat());
        let join_string = server.wait_for("join with ").replace("join with ", "");
        (server, join_string)
    }

    #[track_caller]
    fn wait_for(&mut self, words: &str) -> String {
        let mut lines = self.output.by_ref().lines().map(Result::unwrap);
        lines.find(|line| line.contains(words)).unwrap_or_else(|| panic!("it ended without printing {words:?}"))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

#[test]
fn a_server_and_two_clients_play_as_separate_processes() {
    let (mut server, join_string) = Running::server(&["--seconds", "60"]);
    let mut ann = Running::start(&[
        "client",
        &join_string,
        "--headless",
        "--name",
        "Ann",
        "--seconds",
        "60",
        "--exec",
        "say ready",
    ]);
    ann.wait_for("<Ann> ready");

    let bob =
        ["client", &join_string, "--headless", "--name", "Bob", "--seconds", "3", "--exec", "say hello \u{1b}[2J"];
    let bob = arena(&bob).output().unwrap();
    let rows: Vec<Vec<_>> = succeeded(&bob).lines().map(|line| line.split_whitespace().take(2).collect()).collect();
    assert!(rows.contains(&vec!["red", "Ann"]) && rows.contains(&vec!["blue", "Bob"]), "{rows:?}");

    for program in [&mut ann, &mut server] {
        program.wait_for("Bob joined blue");
        assert_eq!(program.wait_for("<Bob>"), r"<Bob> hello \u{1b}[2J");
        program.wait_for("Bob left");
    }
}

#[test]
fn a_client_hears_why_the_server_went() {
    let (_server, join_string) = Running::server(&["--seconds", "4"]);
    let client = arena(&["client", &join_string, "--headless", "--seconds", "60"]).output().unwrap();
    assert!(succeeded(&client).ends_with("the server shut down: the match is over\n"));
}

#[cfg(unix)]
#[test]
fn a_terminated_server_tells_its_players_and_finishes_its_recording() {
    let path = fresh_path("terminated.demo");
    let (mut server, join_string) = Running::server(&["--seconds", "60", "--record", &path]);
    let mut client = Running::start(&["client", &join_string, "--headless", "--seconds", "60", "--exec", "say bye"]);
    client.wait_for("<player> bye");
    assert!(Command::new("sh").args(["-c", &format!("kill {}", server.process.id())]).status().unwrap().success());
    client.wait_for("the server shut down: its operator stopped it");
    assert!(server.process.wait().unwrap().success());

    let replay = arena(&["--headless", "--play", &path]).output().unwrap();
    assert!(succeeded(&replay).contains("<player> bye"));
    assert_eq!(text(&replay.stderr), "");
}

#[test]
fn a_name_that_is_too_long_is_refused_with_the_limit() {
    let (mut server, join_string) = Running::server(&["--seconds", "60"]);
    let client =
        arena(&["client", &join_string, "--headless", "--name", &"n".repeat(17), "--seconds", "60"]).output().unwrap();
    assert!(!client.status.success());
    assert!(text(&client.stderr).contains("refused: a name can have at most 16 characters"));
    server.wait_for("did not join: refused");
}

#[test]
fn after_a_match_on_a_bad_link_every_client_agrees_with_the_server() {
    let output =
        arena(&["--headless", "--seconds", "5", "--bots", "4", "--loss", "10%", "--latency", "100"]).output().unwrap();
    let report = succeeded(&output);
    assert!(report.contains("all 4 clients agree with the server"), "{report}");
    let round_trips = report.lines().filter_map(|line| line.split_once(" ms")?.0.rsplit(' ').next()?.parse().ok());
    assert_eq!(round_trips.filter(|&milliseconds: &u32| milliseconds >= 190).count(), 4, "{report}");
}

#[cfg(target_os = "linux")]
#[test]
fn without_a_display_the_match_is_played_headless() {
    let output = arena(&["--seconds", "1", "--bots", "2"]).output().unwrap();
    assert!(succeeded(&output).contains("all 2 clients agree with the server"));
    assert_eq!(text(&output.stderr), "no window could be opened, so this runs headless\n");
}

#[test]
fn the_comparison_fails_when_a_client_differs() {
    let output = arena(&["--headless", "--seconds", "1", "--bots", "2", "--tamper"]).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    let errors = text(&output.stderr);
    assert!(errors.contains("Anvil: PlayerInfo") && errors.contains("`name` should be"), "{errors}");
}

/// A path that nothing is at yet.
fn fresh_path(name: &str) -> String {
    let path = format!("{}/{name}", env!("CARGO_TARGET_TMPDIR"));
    std::fs::remove_file(&path).ok();
    path
}

fn scoreboard(output: &str) -> Vec<&str> {
    output.lines().filter(|line| line.starts_with("red ") || line.starts_with("blue ")).collect()
}

#[test]
fn a_spectator_sees_the_whole_match_and_its_recording_plays_to_the_same_end() {
    let path = fresh_path("match.demo");
    let record = ["--headless", "--seconds", "2", "--bots", "2", "--spectate", "--record", &path];
    let live = arena(&record).output().unwrap();
    assert!(succeeded(&live).contains("all 3 clients agree with the server"));

    let again = arena(&record).output().unwrap();
    assert!(!again.status.success() && text(&again.stderr).contains("match.demo"), "it was overwritten");

    let replay = arena(&["--headless", "--play", &path]).output().unwrap();
    assert!(succeeded(&replay).contains("Anvil joined"));
    assert_eq!(scoreboard(succeeded(&live)).len(), 3);
    assert_eq!(scoreboard(succeeded(&replay)), scoreboard(succeeded(&live)));
}

#[test]
fn a_client_records_what_it_sees() {
    let (path, (_server, join_string)) = (fresh_path("client.demo"), Running::server(&["--seconds", "60"]));
    let client = ["client", &join_string, "--headless", "--seconds", "2", "--exec", "say cheese", "--record", &path];
    succeeded(&arena(&client).output().unwrap());
    let replay = arena(&["client", "--headless", "--play", &path]).output().unwrap();
    assert!(succeeded(&replay).contains("<player> cheese"));
}

#[test]
fn only_a_relay_with_the_servers_key_is_admitted() {
    let (path, key) = (fresh_path("relay.key"), "0123456789abcdef0123456789abcdef");
    std::fs::write(&path, format!("{key}\r\n")).unwrap();
    let (_server, join_string) = Running::server(&["--seconds", "60", "--relay-key", &path]);
    let is_admitted = |key: &str| {
        let (upstream, spectators) =
            (QuicClient::start(&join_string).unwrap(), QuicServer::bind("127.0.0.1:0").unwrap());
        let mut relay = Relay::new(RelayConfig::new(Duration::ZERO).login(key), upstream, spectators);
        let mut ticker = Ticker::new(30);
        while !relay.is_connected() && relay.disconnect_reason().is_none() {
            relay.tick(ticker.tick_blocking());
        }
        relay.is_connected()
    };
    assert!(is_admitted(key));
    assert!(!is_admitted(&key.replace('f', "e")) && !is_admitted(&key[..31]) && !is_admitted(""));
}
