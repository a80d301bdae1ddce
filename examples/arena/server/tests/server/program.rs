//! The server's process, and players for it.

use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use replicate_runtime::Client;
use replicate_runtime::quic::QuicClient;

/// Only a test that is failing waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// Polls until there is something to return.
#[track_caller]
pub fn eventually<T>(what: &str, mut poll: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = poll() {
            return value;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

/// A server on a free port, which inherits none of the variables that it reads.
pub fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_arena-server"));
    command.args(["--bind", "127.0.0.1:0"]).args(arguments).stdin(Stdio::null());
    command.env_remove("AGONES_SDK_HTTP_PORT").env_remove("RUST_LOG");
    command
}

/// Runs a server that must fail, and returns its stderr.
#[track_caller]
pub fn failure(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let errors = String::from_utf8(output.stderr).unwrap();
    assert!(!output.status.success(), "{errors}");
    errors
}

/// A running server. It does not outlive its test.
pub struct Running {
    process: Child,
    /// Its stdout up to the join string.
    pub greeting: String,
    pub join_string: String,
    /// Both ends of its stdout, which nothing reads unless a test does.
    pub stdout: (PipeReader, PipeWriter),
    log: Receiver<String>,
}

impl Running {
    pub fn start(mut command: Command) -> Self {
        let (reader, writer) = io::pipe().unwrap();
        let mut process = command.stdout(writer.try_clone().unwrap()).stderr(Stdio::piped()).spawn().unwrap();
        let log = lines_until(process.stderr.take().unwrap(), |_| false);
        let greeting = lines_until(reader.try_clone().unwrap(), |line| line.starts_with("join with "));
        let mut server =
            Self { process, greeting: String::new(), join_string: String::new(), stdout: (reader, writer), log };
        while server.join_string.is_empty() {
            let line = greeting.recv_timeout(PATIENCE).unwrap_or_else(|_| panic!("no start: {}", server.take_log()));
            match line.strip_prefix("join with ") {
                Some(join_string) => server.join_string = join_string.into(),
                None => server.greeting += &line,
            }
        }
        server
    }

    /// Skips to the line of its stderr that has these words.
    #[track_caller]
    pub fn wait_for_log(&self, words: &str) -> String {
        loop {
            let line = self.log.recv_timeout(PATIENCE).unwrap_or_else(|_| panic!("it did not log {words:?}"));
            if line.contains(words) {
                return line;
            }
        }
    }

    fn take_log(&self) -> String {
        self.log.try_iter().map(|line| line + "\n").collect()
    }

    pub fn is_running(&mut self) -> bool {
        self.process.try_wait().unwrap().is_none()
    }

    /// Waits for its exit, and returns the code and the rest of its stderr.
    #[track_caller]
    pub fn wait(&mut self) -> (Option<i32>, String) {
        let status = eventually("the server's exit", || self.process.try_wait().unwrap());
        (status.code(), self.log.iter().map(|line| line + "\n").collect())
    }

    #[cfg(unix)]
    pub fn terminate(&self) {
        assert!(Command::new("sh").args(["-c", &format!("kill {}", self.process.id())]).status().unwrap().success());
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

fn lines_until(pipe: impl io::Read + Send + 'static, is_last: fn(&str) -> bool) -> Receiver<String> {
    let (sender, lines) = mpsc::channel();
    thread::spawn(move || {
        for line in BufReader::new(pipe).lines().map_while(Result::ok) {
            let is_last = is_last(&line);
            if sender.send(line).is_err() || is_last {
                break;
            }
        }
    });
    lines
}

/// A client, which ticks only while a test waits through it.
pub struct Player {
    pub client: Client,
    last_tick: Instant,
}

impl Player {
    pub fn start(join_string: &str, name: &str) -> Self {
        let socket = QuicClient::start(join_string).unwrap();
        let client = Client::new(arena_game::classes(), arena_game::client_config(name), socket).unwrap();
        Self { client, last_tick: Instant::now() }
    }

    #[track_caller]
    pub fn join(join_string: &str, name: &str) -> Self {
        let mut player = Self::start(join_string, name);
        player.play_until("admission", |client| client.is_connected().then_some(()));
        player
    }

    #[track_caller]
    pub fn play_until<T>(&mut self, what: &str, mut poll: impl FnMut(&Client) -> Option<T>) -> T {
        eventually(what, || {
            let now = Instant::now();
            self.client.tick(now - std::mem::replace(&mut self.last_tick, now));
            poll(&self.client)
        })
    }

    /// Plays until the connection ends, and says why it did.
    #[track_caller]
    pub fn farewell(&mut self) -> String {
        self.play_until("the connection's end", |client| client.disconnect_reason().map(ToString::to_string))
    }
}
