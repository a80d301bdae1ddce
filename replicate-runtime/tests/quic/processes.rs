//! Peers in processes of their own. Each test runs this program again, to play the other side.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio, exit};
use std::time::Duration;
use std::{env, thread};

use replicate_runtime::quic::{QuicClient, QuicClientConfig, QuicServerConfig};
use replicate_runtime::transport::Transport;

use crate::support::*;

const ARGUMENT: &str = "REPLICATE_TEST_OTHER_SIDE";

struct OtherSide(Child);

impl OtherSide {
    fn start(test: &str, argument: &str) -> Self {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["--exact", &format!("processes::{test}"), "--nocapture"]).env(ARGUMENT, argument);
        Self(command.stdout(Stdio::piped()).spawn().unwrap())
    }

    fn join_string(&mut self) -> String {
        let mut lines = BufReader::new(self.0.stdout.as_mut().unwrap()).lines();
        lines.find_map(|line| Some(line.unwrap().split_once("join with")?.1.to_owned())).unwrap()
    }
}

impl Drop for OtherSide {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn impatient() -> QuicServerConfig {
    QuicServerConfig::default().idle_timeout(Duration::from_secs(1))
}

#[test]
fn a_killed_client_times_out() {
    if let Ok(join_string) = env::var(ARGUMENT) {
        let _client = QuicClient::start(join_string).unwrap();
        return thread::sleep(PATIENCE);
    }
    let mut server = server_with(impatient());
    let client = OtherSide::start("a_killed_client_times_out", &server.transport.join_string());
    let peer = server.connected();
    drop(client);
    assert_eq!(server.next(), Event::TimedOut(peer));
}

#[test]
fn a_killed_server_times_out() {
    if env::var(ARGUMENT).is_ok() {
        let server = server_with(impatient());
        println!("join with {}", server.transport.join_string());
        return thread::sleep(PATIENCE);
    }
    let mut server = OtherSide::start("a_killed_server_times_out", "server");
    let config = QuicClientConfig::default().idle_timeout(Duration::from_secs(1));
    let mut client = End::new(QuicClient::start_with(server.join_string(), config).unwrap());
    client.connected();
    drop(server);
    assert_eq!(client.next(), Event::TimedOut(SERVER));
}

#[test]
fn a_farewell_gets_out_of_a_program_that_exits_right_after_waiting() {
    if let Ok(argument) = env::var(ARGUMENT) {
        let (way, join_string) = argument.split_once(' ').unwrap();
        let mut client = connect(join_string, Default::default()).unwrap();
        let farewells = client.farewells();
        client.send(SERVER, b"last words");
        if way == "close" {
            client.close(SERVER, b"goodbye");
            block_on(farewells.wait());
        } else {
            drop(client);
            farewells.wait_blocking();
        }
        exit(0);
    }
    let mut server = server();
    for (way, farewell) in [("close", &b"goodbye"[..]), ("drop", b"")] {
        let argument = format!("{way} {}", server.transport.join_string());
        let _client = OtherSide::start("a_farewell_gets_out_of_a_program_that_exits_right_after_waiting", &argument);
        let peer = server.connected();
        assert_eq!(server.next(), Event::Packet(peer, b"last words".to_vec()));
        assert_eq!(server.next(), Event::Closed(peer, farewell.to_vec()));
    }
}
