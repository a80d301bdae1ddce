//! A server that ticks on a thread of its own, with a native player in it.

use std::net::UdpSocket;
use std::sync::{Arc, Mutex, MutexGuard};
use std::{env, fs, thread};

use browser_tests::{Board, Pawn, Player, classes, describe, map};
use replicate_runtime::prelude::*;
use replicate_runtime::quic::{QuicClient, QuicServerConfig, Ticker};
use replicate_runtime::web::{PinnedAddress, WebConfig, WebServer};
use replicate_runtime::{Approval, Client, ClientConfig, DisconnectReason, Limits, Server, ServerConfig, ServerEvent};
use serde_json::json;

use crate::chromium::{Chromium, eventually};

/// Shorter than by default, so that the tests need not wait as long.
pub const SILENCE: std::time::Duration = std::time::Duration::from_secs(6);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    WebTransport,
    WebSocket,
}

pub struct Game {
    pub server: Server,
    pub native: Client,
    /// Whether the board changes in each tick.
    pub is_busy: bool,
    pub events: Vec<ServerEvent>,
}

pub struct Stage {
    game: Arc<Mutex<Game>>,
    pub link: String,
    pub pinned_address: PinnedAddress,
    pub join_string: String,
}

impl Stage {
    pub fn start() -> Self {
        Self::start_with(WebConfig::default())
    }

    /// Its public address is a port that swallows every datagram.
    pub fn behind_a_firewall() -> (Self, UdpSocket) {
        let firewall = UdpSocket::bind("127.0.0.1:0").unwrap();
        let quic = QuicServerConfig::default().public_address(firewall.local_addr().unwrap());
        (Self::start_with(WebConfig::default().quic(quic)), firewall)
    }

    pub fn start_with(config: WebConfig) -> Self {
        let built = env::var("PROBE_PAGE").expect("`.ci/browser` builds the page, and names its folder in PROBE_PAGE");
        let files = walkdir::WalkDir::new(&built)
            .into_iter()
            .map(|file| file.unwrap().into_path())
            .filter(|file| file.is_file());
        let config = files.fold(config.file("index.html", include_str!("../../page/index.html")), |config, file| {
            config.file(file.strip_prefix(&built).unwrap().to_str().unwrap(), fs::read(&file).unwrap())
        });
        let socket = WebServer::bind_with("127.0.0.1:0", config).unwrap();
        let (link, pinned_address) = (format!("http://{}/", socket.tcp_address()), socket.pinned_address());
        let join_string = format!("{}#{}", socket.quic().local_address(), socket.quic().fingerprint());
        let config =
            ServerConfig::default()
                .map(map())
                .limits(Limits::default().silence(SILENCE).connections(3))
                .approve(|_, login| {
                    if login.payload() == b"banned" { Approval::Refuse("not you".into()) } else { Approval::Admit }
                })
                .on_event(|world, event| {
                    if let ServerEvent::Joined { connection, .. } = event {
                        let player = world.spawn(Player::default(), SpawnParams::player(connection));
                        let pawn = world.spawn(Pawn, SpawnParams::default().owner(player).autonomous());
                        world.update(player, |player, _| player.pawn = pawn).unwrap();
                    }
                });
        let server = Server::new(classes(), config, socket).unwrap();
        let native =
            Client::new(classes(), ClientConfig::default().map(map()), QuicClient::start(&join_string).unwrap())
                .unwrap();
        let game = Arc::new(Mutex::new(Game { server, native, is_busy: false, events: Vec::new() }));
        let (shared, mut ticker) = (Arc::downgrade(&game), Ticker::new(30));
        thread::spawn(move || {
            while let (dt, Some(game)) = (ticker.tick_blocking(), shared.upgrade()) {
                game.lock().unwrap().tick(dt);
            }
        });
        let stage = Self { game, link, pinned_address, join_string };
        eventually("the native player", || stage.game().native.connection());
        stage
    }

    pub fn game(&self) -> MutexGuard<'_, Game> {
        self.game.lock().unwrap()
    }

    /// Opens the page, and starts to join.
    pub fn visit(&self, browser: &Chromium, way: Way, login: &str) {
        browser.open(&self.link);
        if way == Way::WebSocket {
            browser.eval("delete window.WebTransport");
        }
        browser.eval(&format!("join('/', {})", json!(login)));
    }

    #[track_caller]
    pub fn join(&self, browser: &Chromium, way: Way) -> ConnectionId {
        self.visit(browser, way, "ann");
        self.joined(browser, way)
    }

    #[track_caller]
    pub fn joined(&self, browser: &Chromium, way: Way) -> ConnectionId {
        assert_eq!(browser.until("probe.reason() ?? probe.x()"), 0);
        assert_eq!(browser.eval("overWebSocket > 0"), way == Way::WebSocket);
        let newest = |event: &ServerEvent| {
            if let ServerEvent::Joined { connection, .. } = event { Some(*connection) } else { None }
        };
        self.game().events.iter().rev().find_map(newest).unwrap()
    }

    #[track_caller]
    pub fn reason_for(&self, id: ConnectionId) -> DisconnectReason {
        eventually("its end", || {
            self.game().events.iter().find_map(|event| match event {
                ServerEvent::Left { connection, reason, .. } if *connection == id => Some(reason.clone()),
                _ => None,
            })
        })
    }

    #[track_caller]
    pub fn assert_all_agree(&self, browser: &Chromium) {
        self.game().is_busy = false;
        eventually("agreement", || {
            let (shown, game) = (browser.eval("probe.describe()"), self.game());
            let truth = describe(game.server.world());
            (shown == truth && describe(game.native.world()) == truth).then_some(())
        });
    }
}

impl Game {
    fn tick(&mut self, dt: std::time::Duration) {
        let world = self.server.world_mut();
        if let Some(board) = world.actors::<Board>().next().filter(|_| self.is_busy) {
            world.update(board, |board, _| churn(board)).unwrap();
        }
        self.server.tick(dt);
        self.native.tick(dt);
        self.events.extend(self.server.take_events());
    }

    pub fn player(&self, id: ConnectionId) -> ActorRef<Player> {
        let world = self.server.world();
        world.cast(world.controllers(id).next().unwrap()).unwrap()
    }

    pub fn x(&self, id: ConnectionId) -> f32 {
        let world = self.server.world();
        world.info(world.get(self.player(id)).unwrap().pawn).unwrap().location().x
    }
}

fn churn(board: &mut Board) {
    board.ticks += 1;
    let scrambled = |number: u64| number.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
    let (ticks, random) = (board.ticks, scrambled(board.ticks));
    (board.size, board.wide) = (random as u32 as usize, (random as i64, u128::from(random) << 60, random as f64 / 7.0));
    board.words.insert(format!("<b>é🎲{}", ticks % 9), random as u32);
    board.seen.extend((ticks < 50).then_some(random));
    board.note = browser_tests::Note { place: board.size, lines: board.words.keys().take(3).cloned().collect() };
    if ticks % 16 == 1 {
        board.noise = (0..5000).map(|place| scrambled(random ^ place) as u8).collect();
    }
}
