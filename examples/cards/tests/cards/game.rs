//! A table in a simulation, with the game's real hooks.

use cards::identity::{Claim, Token};
use cards::round::{Move, Refusal};
use cards::table::{Settings, Table};
use cards::{card::Card, door, player::Player, screen, view::News};
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{ClientConfig, DisconnectReason, prelude::*};
use std::time::Duration;

pub const TURN_LIMIT: Duration = Duration::from_secs(30);

pub fn bad_link() -> Link {
    Link::perfect().loss(0.25).duplicate(0.1).latency(Duration::from_millis(80)).jitter(Duration::from_millis(100))
}

/// Longer than any round takes, though every turn runs out.
const PATIENCE: Duration = Duration::from_secs(3600);

pub struct Game {
    pub sim: Sim,
}

impl Game {
    pub fn new(seed: u64) -> Self {
        let mut sim = Sim::builder(cards::classes()).seed(seed).server(door::server_config()).build().unwrap();
        door::open_table(sim.server(), Settings { turn_limit: TURN_LIMIT, seed: Some(seed) });
        Self { sim }
    }

    /// A game whose round has just been dealt. The first player is to move.
    pub fn dealt<const N: usize>(seed: u64, names: [&str; N]) -> (Self, [ConnectionId; N]) {
        let mut game = Self::new(seed);
        let players = names.map(|name| game.join(name).unwrap());
        players.iter().for_each(|&player| game.set_ready(player, true));
        game.run_until(|game| players.iter().all(|&player| !game.hand(player).is_empty()));
        (game, players)
    }

    pub fn log_in(&mut self, login: &impl NetValue) -> Result<ConnectionId, DisconnectReason> {
        let id = self.sim.join_with(bad_link(), ClientConfig::default().login_value(login))?;
        self.run_until(|game| screen::seated(game.sim.client(id)).is_some());
        Ok(id)
    }

    pub fn join(&mut self, name: &str) -> Result<ConnectionId, DisconnectReason> {
        self.log_in(&Claim::NewSeat(name.parse().unwrap()))
    }

    pub fn come_back(&mut self, token: Token) -> Result<ConnectionId, DisconnectReason> {
        self.log_in(&Claim::OldSeat(token))
    }

    pub fn run_until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) {
        let deadline = self.sim.elapsed() + PATIENCE;
        while !is_done(self) {
            assert!(self.sim.elapsed() < deadline, "it never happened");
            self.sim.step();
        }
    }

    /// Runs for long enough that whatever was sent has arrived, and been answered.
    pub fn settle(&mut self) {
        self.sim.run(Duration::from_secs(4));
    }

    /// The server's table.
    pub fn table(&mut self) -> &Table {
        let world = self.sim.server();
        world.get(world.first()).unwrap()
    }

    /// A client's own copy of its player.
    pub fn player(&mut self, id: ConnectionId) -> &Player {
        let world = self.sim.client(id);
        world.get(world.local_player::<Player>()).unwrap()
    }

    pub fn hand(&mut self, id: ConnectionId) -> Vec<Card> {
        self.player(id).hand.clone()
    }

    pub fn token(&mut self, id: ConnectionId) -> Token {
        self.player(id).token.unwrap()
    }

    pub fn screen(&mut self, id: ConnectionId) -> String {
        let (player, table) = screen::seated(self.sim.client(id)).unwrap();
        screen::describe(player, table)
    }

    pub fn take_news(&mut self, id: ConnectionId) -> Vec<News> {
        self.sim.client(id).take_emitted()
    }

    pub fn take_refusals(&mut self, id: ConnectionId) -> Vec<Refusal> {
        self.settle();
        self.sim.client(id).take_emitted()
    }

    pub fn set_ready(&mut self, id: ConnectionId, is_ready: bool) {
        self.call(id, |player, cx| player.server_set_ready(cx, is_ready));
    }

    pub fn make_move(&mut self, id: ConnectionId, chosen: Move) {
        self.call(id, |player, cx| player.server_move(cx, chosen));
    }

    fn call(&mut self, id: ConnectionId, call: impl FnOnce(&mut Player, &mut Context<Player>)) {
        let world = self.sim.client(id);
        world.update(world.local_player::<Player>(), call).unwrap();
    }

    /// Has these clients move, by what each can see, until the round ends. `check` runs in every tick.
    pub fn play_out(&mut self, players: &[ConnectionId], mut check: impl FnMut(&mut Self)) {
        let mut answered = std::collections::BTreeMap::new();
        self.run_until(|game| {
            check(game);
            for &id in players {
                let Some((player, table)) = screen::seated(game.sim.client(id)) else { continue };
                let shown = (table.round_view, player.hand.clone());
                let is_news = answered.insert(id, shown.clone()) != Some(shown);
                if let Some(round) = table.round_view.filter(|round| is_news && round.turn == player.seat) {
                    let chosen = Move::obvious(&player.hand, round.top);
                    game.make_move(id, chosen);
                }
            }
            game.table().round().is_none()
        });
        self.settle();
    }
}

#[track_caller]
pub fn assert_refused(outcome: Result<ConnectionId, DisconnectReason>, because: &str) {
    assert!(matches!(&outcome, Err(DisconnectReason::Refused(reason)) if reason.contains(because)), "{outcome:?}");
}
