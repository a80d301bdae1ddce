//! A co-op role-playing game on one machine. Every player is a real client, over QUIC on loopback.

mod audit;
mod bot;
mod game;
mod host;
mod orders;
mod seat;

use std::fs::File;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clap::Parser;
use faults::Faults;
use host::Process;
use replicate_runtime::inspector::Inspector;
use replicate_runtime::quic::{QuicServer, Ticker};
use replicate_runtime::{Server, World};
use seat::Seat;

/// Plays Ada, by typed orders, in a party with three bots.
#[derive(Parser)]
#[command(version)]
struct Options {
    /// Leaves the game to the bots: prints it, and ends by comparing every client's state with the server's
    #[arg(long)]
    headless: bool,
    /// The length of the game. Without it: until the input ends, or 20 if headless
    #[arg(long)]
    seconds: Option<u32>,
    /// Forges a coin on one client, to show the check failing
    #[arg(long, requires = "headless")]
    tamper: bool,
    /// Prints a link to a page that shows the server's actors and traffic, to this machine only
    #[arg(long)]
    inspect: bool,
    /// Keeps the world in this file between runs
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Runs the server as a process of its own, and replaces that this often
    #[arg(long, value_name = "SECONDS", requires = "headless", conflicts_with = "inspect", value_parser = clap::value_parser!(u64).range(1..))]
    restart_every: Option<u64>,
    /// Kills the server at each restart, so that its successor has only the last periodic save
    #[arg(long, requires = "restart_every")]
    crash: bool,
    /// Runs only the server, on this address, until SIGTERM or the end of the input
    #[arg(long, value_name = "ADDRESS", requires = "save", conflicts_with_all = ["headless", "inspect"])]
    serve: Option<String>,
    #[command(flatten)]
    faults: Faults,
}

struct Table {
    /// Unless it has a process of its own.
    server: Option<Server>,
    seats: Vec<Seat>,
    ticker: Ticker,
    /// What the person in the first seat types, if there is one.
    typed: Option<Receiver<String>>,
}

fn main() -> ExitCode {
    let Err(error) = run(&Options::parse()) else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

fn run(options: &Options) -> Result<()> {
    let seconds = options.seconds.or(options.headless.then_some(20));
    let length = seconds.map_or(Duration::MAX, |seconds| Duration::from_secs(seconds.into()));
    if let Some((address, save)) = options.serve.as_ref().zip(options.save.as_ref()) {
        return host::serve(address, save);
    }
    if let Some(seconds) = options.restart_every {
        return play_through_restarts(options, length, Duration::from_secs(seconds));
    }
    let (socket, mut config) = (QuicServer::bind("127.0.0.1:0")?, game::server_config());
    if options.inspect {
        let inspector = Inspector::bind(0)?;
        println!("inspect at {}", inspector.link());
        config = config.inspector(inspector);
    }
    let join_string = socket.join_string().to_string();
    let mut table = Table::new(&join_string, Some(host::start(config, socket, options.save.as_deref())?), options)?;
    if !options.headless {
        println!("You are Ada. Type `help`, or `look`.");
    }
    table.play(length)?;
    table.compare()
}

fn play_through_restarts(options: &Options, length: Duration, every: Duration) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let save = options.save.clone().unwrap_or_else(|| folder.path().join("rpg.save"));
    let mut process = Process::start("127.0.0.1:0", &save)?;
    let mut table = Table::new(process.join_string(), None, options)?;
    let restarts = length.as_secs().saturating_sub(1) / every.as_secs();
    for earlier in 0..restarts as usize {
        table.play(every)?;
        let crashes = options.crash;
        let replacing = std::thread::spawn(move || process.replace(crashes));
        while !replacing.is_finished() {
            table.play(Duration::from_millis(1))?;
        }
        process = replacing.join().expect("it does not panic")?;
        table.tick_until(|seat| seat.pauses().len() > earlier && seat.is_ready())?;
    }
    table.play(length - every * restarts as u32)?;
    table.tick_until(Seat::is_ready)?;
    // Trades that others have made are still on their way.
    for _ in 0..60 {
        table.tick()?;
    }
    process.stop()?;

    let mut saved = World::new(game::classes())?;
    ensure!(saved.load(File::open(&save)?)?.is_whole(), "the last save has lost something");
    for seat in &table.seats {
        let own = |world: &World| {
            let (hero, _) = world.iter::<game::Hero>().find(|(_, hero)| hero.name == seat.name())?;
            audit::holdings(world).remove(&world.cast(hero)?)
        };
        let (due, has) = (own(&saved), own(seat.world()));
        ensure!(has == due && has.is_some(), "{} has {has:?}, and in the last save {due:?}", seat.name());
    }
    table.announce_agreement();
    let longest = table.seats.iter().flat_map(Seat::pauses).max().copied().unwrap_or_default();
    println!(
        "all resumed after {restarts} restarts, with no gold or item lost or doubled; the longest pause was {longest:.2?}"
    );
    Ok(())
}

fn read_lines() -> Receiver<String> {
    let (sender, lines) = mpsc::channel();
    std::thread::spawn(move || std::io::stdin().lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
    lines
}

impl Table {
    fn new(join_string: &str, server: Option<Server>, options: &Options) -> Result<Self> {
        let seats = (0..game::PARTY.len())
            .map(|place| Seat::join(join_string, place, options.faults))
            .collect::<Result<_>>()?;
        let mut table = Self { server, seats, ticker: Ticker::new(30), typed: (!options.headless).then(read_lines) };
        table.tick_until(Seat::is_ready)?;
        if options.tamper {
            let hero = table.seats[0].hero();
            table.seats[0].world_mut().update(hero, |hero, _| hero.purse.gold += 1)?;
        }
        Ok(table)
    }

    fn play(&mut self, mut left: Duration) -> Result<()> {
        let mut dice = fastrand::Rng::new();
        while !left.is_zero() && self.give_orders(&mut dice) {
            left = left.saturating_sub(self.tick()?);
        }
        Ok(())
    }

    fn tick_until(&mut self, is_done: impl Fn(&Seat) -> bool) -> Result<()> {
        while !self.seats.iter().all(&is_done) {
            self.tick()?;
        }
        Ok(())
    }

    /// Returns false once the person has no more to say.
    fn give_orders(&mut self, dice: &mut fastrand::Rng) -> bool {
        for (place, seat) in self.seats.iter_mut().enumerate().filter(|(_, seat)| seat.is_ready()) {
            let hero = seat.hero();
            let line = match self.typed.as_ref().filter(|_| place == 0).map(Receiver::try_recv) {
                Some(Err(TryRecvError::Disconnected)) => return false,
                Some(line) => line.ok(),
                None if dice.u8(..4) == 0 => bot::think(seat.world_mut(), hero, 2 + place / 2, dice),
                None => None,
            };
            if let Some(said) = line.and_then(|line| seat.order(&line)) {
                println!("{said}");
            }
        }
        true
    }

    /// Waits for the next tick and runs it, and returns the time that passed.
    fn tick(&mut self) -> Result<Duration> {
        let dt = self.ticker.tick_blocking();
        if let Some(server) = &mut self.server {
            server.tick(dt);
            server.world_mut().take_emitted::<String>();
        }
        for (place, seat) in self.seats.iter_mut().enumerate() {
            for news in seat.frame(dt)? {
                match (news, &self.typed) {
                    (Ok(deed), None) => println!("{:5.1} s  {} {deed}", seat.world().server_time(), seat.name()),
                    (Ok(deed), Some(_)) if place == 0 => println!("Ada {deed}"),
                    (Err(why), Some(_)) if place == 0 => println!("no: {why}"),
                    _ => {}
                }
            }
        }
        Ok(dt)
    }

    /// Monsters go on biting, so each client has to agree with the server at some moment of the next seconds.
    fn compare(&mut self) -> Result<()> {
        let (mut waited, mut place) = (Duration::ZERO, 0);
        while let Some((seat, server)) = self.seats.get_mut(place).zip(self.server.as_ref()) {
            let hero = seat.hero();
            let (has, due) = (audit::describe(seat.world(), hero, true), audit::describe(server.world(), hero, false));
            if has == due && seat.is_ready() {
                (waited, place) = (Duration::ZERO, place + 1);
            } else if waited > Duration::from_secs(20) {
                bail!("{} differs from the server, or waits for an answer: it has {has:#?} for {due:#?}", seat.name());
            } else {
                waited += self.tick()?;
            }
        }
        self.announce_agreement();
        Ok(())
    }

    fn announce_agreement(&self) {
        let frames: u32 = self.seats.iter().map(Seat::frames_counted).sum();
        println!("all {} clients agree with the server, and the gold added up on {frames} frames", self.seats.len());
    }
}
