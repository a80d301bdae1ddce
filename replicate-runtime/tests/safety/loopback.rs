//! Real servers and clients over QUIC on loopback, with peers that misbehave or die.

#[path = "../quic/forwarder.rs"]
mod forwarder;

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, thread};

use forwarder::Forwarder;
use replicate_runtime::prelude::*;
use replicate_runtime::quic::{QuicClient, QuicServer, QuicServerConfig};
use replicate_runtime::transport::{PeerId, Transport, TransportEvent};
use replicate_runtime::{
    Client, ClientConfig, DisconnectReason, Limits, ProblemKind, Server, ServerConfig, ServerEvent,
};

use crate::capped::{capped, this_test};
use crate::forging;
use crate::harness::game::{Controller, Given, Pawn, Ran, Report, classes, spawn_player};
use crate::harness::tape::noise;
use crate::support::assert_says;

/// Game time goes by ticks, so a busy machine slows the game and times nothing out.
const TICK: Duration = Duration::from_millis(4);
const MAX_TICKS: usize = 5000;
const OTHER_SIDE: &str = "REPLICATE_TEST_OTHER_SIDE";

/// A server, an honest client, and any others.
struct Game {
    server: Server,
    join_string: String,
    clients: Vec<Client>,
    left: Vec<DisconnectReason>,
}

fn client_on(transport: impl Transport) -> Client {
    Client::new(classes(), ClientConfig::default(), transport).unwrap()
}

fn own_pawn(client: &Client) -> Option<ActorRef<Pawn>> {
    let world = client.world();
    world
        .actors::<Controller>()
        .map(|controller| world.get(controller).unwrap().pawn)
        .find(|&pawn| world.contains(pawn))
}

impl Game {
    fn new(quic: QuicServerConfig, limits: Limits) -> Self {
        let transport = QuicServer::bind_with("127.0.0.1:0", quic).unwrap();
        let join_string = transport.join_string();
        let server = Server::new(classes(), ServerConfig::default().limits(limits), transport).unwrap();
        let mut game = Self { server, join_string, clients: Vec::new(), left: Vec::new() };
        game.join(game.dial());
        game
    }

    fn dial(&self) -> QuicClient {
        QuicClient::start(&self.join_string).unwrap()
    }

    fn join(&mut self, transport: impl Transport) -> (usize, ActorRef<Pawn>) {
        self.clients.push(client_on(transport));
        let index = self.clients.len() - 1;
        (index, self.until("a pawn", |game| own_pawn(&game.clients[index])))
    }

    #[track_caller]
    fn until<T>(&mut self, what: &str, mut check: impl FnMut(&mut Self) -> Option<T>) -> T {
        for _ in 0..MAX_TICKS {
            if let Some(found) = check(self) {
                return found;
            }
            self.server.tick(TICK);
            for event in self.server.take_events() {
                match event {
                    ServerEvent::Joined { connection, .. } => {
                        spawn_player(self.server.world_mut(), connection);
                    }
                    ServerEvent::Left { reason, .. } => self.left.push(reason),
                    _ => {}
                }
            }
            self.clients.iter_mut().for_each(|client| client.tick(TICK));
            thread::sleep(TICK);
        }
        panic!("gave up waiting for {what}");
    }

    /// Has a client's call run and a change reach it, while `meanwhile` runs in each tick. Gives the others' calls.
    #[track_caller]
    fn round_trip(&mut self, index: usize, mut meanwhile: impl FnMut(&mut Self)) -> Vec<Ran> {
        let pawn = own_pawn(&self.clients[index]).unwrap();
        let (number, mut others) = (self.server.world().get(pawn).unwrap().ammo + 1, Vec::new());
        self.clients[index].world_mut().update(pawn, |pawn, cx| pawn.server_count(cx, number)).unwrap();
        self.until("a round trip", |game| {
            meanwhile(game);
            for ran in game.server.world_mut().take_emitted::<Ran>() {
                if ran.0 == pawn {
                    assert_eq!(ran.1, Given::Number(number));
                    game.server.world_mut().update(pawn, |pawn, _| pawn.ammo += 1).unwrap();
                } else {
                    others.push(ran);
                }
            }
            (game.clients[index].world().get(pawn).unwrap().ammo == number).then_some(())
        });
        others
    }

    #[track_caller]
    fn reason(&mut self, index: usize) -> DisconnectReason {
        self.until("a reason", |game| game.clients[index].disconnect_reason().cloned())
    }
}

/// A real transport that can be made to stop reading, or to send noise.
struct Modified {
    inner: QuicClient,
    is_deaf: Arc<AtomicBool>,
    is_noisy: Arc<AtomicBool>,
}

impl Modified {
    fn new(inner: QuicClient) -> Self {
        Self { inner, is_deaf: Arc::default(), is_noisy: Arc::default() }
    }
}

impl Transport for Modified {
    fn poll(&mut self) -> Option<TransportEvent<'_>> {
        if self.is_deaf.load(Ordering::Relaxed) { None } else { self.inner.poll() }
    }

    fn send(&mut self, peer: PeerId, packet: &[u8]) {
        self.inner.send(peer, packet);
        if self.is_noisy.load(Ordering::Relaxed) {
            (0..50).for_each(|seed| self.inner.send(peer, &noise(seed, 200)));
        }
    }

    fn flush(&mut self) {
        self.inner.flush();
    }

    fn close(&mut self, peer: PeerId, farewell: &[u8]) {
        self.inner.close(peer, farewell);
    }
}

#[test]
fn forged_and_flooded_calls_do_not_run_and_an_honest_client_plays_on() {
    capped(32, || {
        let mut game = Game::new(QuicServerConfig::default(), Limits::default());
        let (victim, (cheat, pawn)) = (own_pawn(&game.clients[0]).unwrap(), game.join(game.dial()));
        let world = game.clients[cheat].world_mut();
        world.update(pawn, |pawn, cx| [1.5, 2.0].map(|angle| pawn.server_report(cx, hit(angle)))).unwrap();
        forging::overlay(world);
        while game.server.world().problem_count(ProblemKind::CallOverRate) < 2000 {
            let flood = |game: &mut Game| {
                (0..50).for_each(|_| forging::call(game.clients[cheat].world_mut(), victim, "server_aim", &[0]));
            };
            assert_eq!(game.round_trip(0, flood), []);
        }
        game.until("the NaN", |game| (game.server.world().problem_count(ProblemKind::CallRejected) == 1).then_some(()));

        forging::call(game.clients[cheat].world_mut(), pawn, "client_show", &[0]);
        assert_says(game.reason(cheat), "not a server function");
        game.clients.push(client_on(game.dial()));
        forging::call(game.clients[2].world_mut(), victim, "server_count", &[0]);
        assert_says(game.reason(2), "before it was admitted");
        assert_eq!(game.round_trip(0, |_| {}), []);
    });
}

fn hit(damage: f32) -> Report {
    Report::Hit { by: ActorRef::NONE, damage }
}

#[test]
fn a_client_that_sends_noise_or_never_reads_is_closed_with_a_reason() {
    capped(48, || {
        let mut game = Game::new(QuicServerConfig::default(), Limits::default());
        let (noisy, deaf) = (Modified::new(game.dial()), Modified::new(game.dial()));
        let (is_noisy, is_deaf) = (noisy.is_noisy.clone(), deaf.is_deaf.clone());
        let (index, _) = game.join(noisy);
        is_noisy.store(true, Ordering::Relaxed);
        let reason = game.reason(index);
        assert!(matches!(reason, DisconnectReason::Protocol(_) | DisconnectReason::Mismatch(_)), "{reason}");

        let ((index, pawn), text) = (game.join(deaf), "x".repeat(100_000));
        is_deaf.store(true, Ordering::Relaxed);
        while game.left.len() < 2 {
            game.round_trip(0, |game| {
                game.server.world_mut().update(pawn, |pawn, cx| pawn.client_show(cx, &text)).unwrap()
            });
        }
        is_deaf.store(false, Ordering::Relaxed);
        assert_says(game.reason(index), "`Limits::reliable_bytes`");
    });
}

#[test]
fn strangers_who_connect_and_never_log_in_make_way_for_a_player() {
    // The proportions of the defaults, at a sixteenth of their size.
    let mut game = Game::new(QuicServerConfig::default().max_connections(160), Limits::default().connections(64));
    let mut strangers = Vec::new();
    for _ in 0..200 {
        let mut stranger = game.dial();
        game.until("a connection", |_| {
            stranger.poll().map(|event| assert!(matches!(event, TransportEvent::Connected(..))))
        });
        strangers.push(stranger);
    }
    let (late, _) = game.join(game.dial());
    game.round_trip(late, |_| {});
    game.round_trip(0, |_| {});
}

#[test]
fn a_client_whose_port_changes_keeps_its_connection_and_loses_no_call() {
    let mut game = Game::new(QuicServerConfig::default(), Limits::default());
    let (address, fingerprint) = game.join_string.split_once('#').unwrap();
    let router = Forwarder::to(address.parse().unwrap());
    let (index, _) = game.join(QuicClient::start(format!("{}#{fingerprint}", router.address)).unwrap());
    for _ in 0..3 {
        router.change_port();
        game.round_trip(index, |_| {});
    }
    assert_eq!(game.left, []);
}

/// This test in another process, which is killed when this is dropped.
struct OtherSide(Child);

impl OtherSide {
    fn start(argument: &str) -> Self {
        Self(this_test().env(OTHER_SIDE, argument).stdout(Stdio::piped()).spawn().unwrap())
    }
}

impl Drop for OtherSide {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

fn impatient() -> Game {
    Game::new(QuicServerConfig::default(), Limits::default().silence(Duration::from_secs(2)))
}

#[test]
fn a_killed_client_times_out_once_and_its_controller_goes() {
    if let Ok(join_string) = env::var(OTHER_SIDE) {
        let mut client = client_on(QuicClient::start(join_string).unwrap());
        return (0..MAX_TICKS).for_each(|_| {
            client.tick(TICK);
            thread::sleep(TICK);
        });
    }
    let mut game = impatient();
    let (client, controllers) =
        (OtherSide::start(&game.join_string), |game: &Game| game.server.world().actors::<Controller>().count());
    game.until("the other process", |game| (controllers(game) == 2).then_some(()));
    drop(client);
    game.until("its controller to go", |game| (controllers(game) == 1).then_some(()));
    game.round_trip(0, |_| {});
    assert_eq!(game.left, [DisconnectReason::TimedOut]);
}

#[test]
fn a_killed_server_times_out_and_leaves_the_clients_world_readable() {
    if env::var_os(OTHER_SIDE).is_some() {
        let mut game = impatient();
        println!("join with {}", game.join_string);
        return game.until("the end", |_| None);
    }
    let mut server = OtherSide::start("server");
    let mut lines = BufReader::new(server.0.stdout.as_mut().unwrap()).lines();
    let join_string = lines.find_map(|line| Some(line.unwrap().split_once("join with")?.1.to_owned())).unwrap();
    let mut game = Game::new(QuicServerConfig::default(), Limits::default());
    let (index, pawn) = game.join(QuicClient::start(join_string).unwrap());
    drop(server);
    assert_eq!(game.reason(index), DisconnectReason::TimedOut);
    assert!(game.clients[index].world().contains(pawn));
}
