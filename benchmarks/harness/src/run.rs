//! The measuring loop: connect, fill the world, play, and check what every client holds.

use crate::ages::Ages;
use crate::game::{Game, State, Workload};
use crate::meters::{counting, cpu_of, heap, mean, percentile};
use crate::wire::{self, Way};
use crate::{Report, fail, option, workload};

/// No library needs nearly this many ticks to connect or to catch up.
const PATIENCE: usize = 2_000;
/// How many of a battle's clients are asked in each tick what they hold.
const SAMPLED: usize = 8;

/// A replication library with one server and all its clients, joined by the [`wire`].
pub trait Library {
    /// Makes the server, with memory [`counting`], and the clients.
    fn new(workload: &Workload) -> Self;
    fn is_connected(&mut self) -> bool;
    fn spawn(&mut self, game: &Game);
    /// Writes the last step's changes to the server's world.
    fn write(&mut self, game: &Game);
    /// Receives, decides who sees what, and sends.
    fn tick_server(&mut self, game: &Game);
    fn tick_client(&mut self, client: usize);
    fn held_by(&mut self, client: usize) -> Vec<State>;
    fn shots_heard(&self, client: usize) -> usize;
}

/// A library whose clients all hold the game's world.
pub struct Stage<L> {
    pub library: L,
    pub game: Game,
    ages: Ages,
}

impl<L: Library> Stage<L> {
    pub fn new(workload: Workload) -> Self {
        wire::lay(workload.clients, workload.has_bad_links);
        let mut stage = Self { library: L::new(&workload), game: Game::new(workload), ages: Ages::default() };
        stage.idle_until("the clients did not connect", |stage| stage.library.is_connected());
        // Three seconds for clocks and round trips to settle.
        (0..90).for_each(|_| stage.idle());
        counting(true, || stage.library.spawn(&stage.game));
        stage.verify();
        stage
    }

    fn idle(&mut self) {
        wire::advance();
        counting(true, || self.library.tick_server(&self.game));
        self.tick_clients();
    }

    fn idle_until(&mut self, failure: &str, is_done: impl Fn(&mut Self) -> bool) {
        for _ in 0..PATIENCE {
            if is_done(self) {
                return;
            }
            self.idle();
        }
        fail(failure);
    }

    /// Lets the world stand still until every client holds exactly its state, or ends the program.
    pub fn verify(&mut self) {
        self.idle_until("a client does not hold the server's state", |Self { library, game, .. }| {
            (0..game.workload.clients).all(|client| {
                library.shots_heard(client) == game.shots && game.agrees_with(client, library.held_by(client))
            })
        });
    }

    fn tick_clients(&mut self) {
        (0..self.game.workload.clients).for_each(|client| self.library.tick_client(client));
    }

    /// These two are never inlined, so that a profiler can single them out.
    #[inline(never)]
    fn measured_server(&mut self) {
        self.library.write(&self.game);
        self.library.tick_server(&self.game);
    }

    #[inline(never)]
    fn measured_clients(&mut self) {
        self.tick_clients();
    }

    /// Plays some ticks. Returns the microseconds of each: the server's, and the mean client's.
    fn play(&mut self, ticks: usize) -> (Vec<f64>, Vec<f64>) {
        let tick = |_| {
            self.game.step();
            wire::advance();
            let server = cpu_of(|| counting(true, || self.measured_server()));
            let clients = cpu_of(|| self.measured_clients());
            if self.game.workload.is_battle {
                self.ages.note_step(&self.game);
                (0..SAMPLED).for_each(|client| self.ages.sample(client, &self.library.held_by(client)));
            }
            (server, clients / self.game.workload.clients as f64)
        };
        (0..ticks).map(tick).unzip()
    }
}

/// Measures the workload that the program's arguments name, and prints the figures if the clients' state is right.
pub fn measure<L: Library>() {
    let (warm, ticks) = (option("warm").unwrap_or(60), option("ticks").unwrap_or(300).max(1));
    let mut stage = Stage::<L>::new(Workload::named(&workload()));
    stage.play(warm);
    stage.ages.forget_samples();
    let _ = [Way::ToClient, Way::ToServer].map(wire::take_traffic);
    let before = heap();
    let (server, client) = stage.play(ticks);
    let ([down, up], after) = ([Way::ToClient, Way::ToServer].map(wire::take_traffic), heap());
    stage.verify();

    let each = |total: usize| total as f64 / (ticks * stage.game.workload.clients) as f64;
    let report = Report::default()
        .with("server_us", percentile(&server, 0.5))
        .with("server_mean_us", mean(&server))
        .with("client_us", percentile(&client, 0.5))
        .with("bytes", each(down.bytes))
        .with("packets", each(down.packets))
        .with("bytes_up", each(up.bytes))
        .with("heap_mb", after.peak as f64 / 1e6)
        .with("allocations", (after.allocations - before.allocations) as f64 / ticks as f64);
    println!("{}", stage.ages.add_to(report));
}
