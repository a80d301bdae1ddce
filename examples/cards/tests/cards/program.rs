use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

/// A running `cards`, which ends with the test.
struct Program {
    child: Child,
    lines: Receiver<String>,
}

impl Program {
    fn start(arguments: &[&str]) -> Self {
        let (output, sink) = std::io::pipe().unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_cards"));
        command.args(arguments).stdin(Stdio::piped()).stdout(sink.try_clone().unwrap()).stderr(sink);
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            BufReader::new(output).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { child: command.spawn().unwrap(), lines }
    }

    fn type_line(&mut self, line: &str) {
        write!(self.child.stdin.as_ref().unwrap(), "{line}\r\n").unwrap();
    }

    /// Reads up to a line that has `text`, and gives the rest of that line.
    #[track_caller]
    fn after(&self, text: &str) -> String {
        let deadline = Instant::now() + Duration::from_secs(60);
        loop {
            let line = self.lines.recv_timeout(deadline.saturating_duration_since(Instant::now())).expect(text);
            if let Some((_, rest)) = line.split_once(text) {
                return rest.into();
            }
        }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

#[test]
fn two_people_play_over_loopback_and_one_comes_back_after_a_crash() {
    let server = Program::start(&["serve", "--bind", "127.0.0.1:0", "--turn-seconds", "600"]);
    let invitation = server.after("cards join '");
    let (address, _) = invitation.split_once('\'').unwrap();

    let mut ann = Program::start(&["join", address, "--name", "Ann"]);
    let token = ann.after("--token ");
    let mut bob = Program::start(&["join", address, "--name", "Bob"]);
    ann.type_line("Ready");
    write!(bob.child.stdin.as_ref().unwrap(), " READY \r").unwrap();
    let hand = ann.after("Your hand: ");
    bob.after("Waiting for Ann.");
    bob.type_line("8 of hearts");
    bob.after("Which suit does 8h call?");
    bob.type_line("spades");
    bob.after("Sorry, it is not your turn.");

    drop(ann);
    Program::start(&["join", address, "--token", &"0".repeat(32)]).after("no seat has that token");
    let mut ann = Program::start(&["join", address, "--token", &token]);
    assert_eq!(ann.after("Your hand: "), hand);
    ann.type_line("draw");
    bob.after("Ann draws.");
    ann.type_line("quit");
    bob.after("Ann (6 cards, away)");
}

#[cfg(unix)]
#[test]
fn ctrl_c_at_the_server_tells_the_players() {
    let mut server = Program::start(&["serve", "--bind", "127.0.0.1:0"]);
    let invitation = server.after("cards join '");
    let ann = Program::start(&["join", invitation.split_once('\'').unwrap().0, "--name", "Ann"]);
    ann.after("--token ");
    assert!(Command::new("sh").arg("-c").arg(format!("kill -INT {}", server.child.id())).status().unwrap().success());
    ann.after("the table is closing");
    assert!(server.child.wait().unwrap().success());
}
