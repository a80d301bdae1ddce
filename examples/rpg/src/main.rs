//! A co-op role-playing game on one machine. Every player is a real client, over QUIC on loopback.

mod audit;
mod bot;
mod game;
mod orders;
mod seat;

use std::process::ExitCode;
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::time::Duration;

use anyhow::{Result, bail};
use clap::Parser;
use faults::Faults;
use replicate_runtime::Server;
use replicate_runtime::inspector::Inspector;
use replicate_runtime::quic::{QuicServer, Ticker};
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
    #[command(flatten)]
    faults: Faults,
}

struct Table {
    server: Server,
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
    let socket = QuicServer::bind("127.0.0.1:0")?;
    let join = |place| Seat::join(&socket.join_string().to_string(), place, options.faults);
    let seats = (0..game::PARTY.len()).map(join).collect::<Result<_>>()?;
    let mut config = game::server_config();
    if options.inspect {
        let inspector = Inspector::bind(0)?;
        println!("inspect at {}", inspector.link());
        config = config.inspector(inspector);
    }
    let mut server = Server::new(game::classes(), config, socket)?;
    game::found_town(server.world_mut());
    let mut table = Table { server, seats, ticker: Ticker::new(30), typed: (!options.headless).then(read_lines) };
    while !table.seats.iter().all(Seat::is_ready) {
        table.tick()?;
    }

    let seconds = options.seconds.or(options.headless.then_some(20));
    let mut left = seconds.map_or(Duration::MAX, |seconds| Duration::from_secs(seconds.into()));
    let mut dice = fastrand::Rng::new();
    if options.tamper {
        let hero = table.seats[0].hero();
        table.seats[0].world().update(hero, |hero, _| hero.purse.gold += 1)?;
    }
    while !left.is_zero() && table.give_orders(&mut dice) {
        left = left.saturating_sub(table.tick()?);
    }
    table.compare()
}

fn read_lines() -> Receiver<String> {
    println!("You are Ada. Type `help`, or `look`.");
    let (sender, lines) = mpsc::channel();
    std::thread::spawn(move || std::io::stdin().lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
    lines
}

impl Table {
    /// Returns false once the person has no more to say.
    fn give_orders(&mut self, dice: &mut fastrand::Rng) -> bool {
        for (place, seat) in self.seats.iter_mut().enumerate().filter(|(_, seat)| seat.is_ready()) {
            let hero = seat.hero();
            let line = match self.typed.as_ref().filter(|_| place == 0).map(Receiver::try_recv) {
                Some(Err(TryRecvError::Disconnected)) => return false,
                Some(line) => line.ok(),
                None if dice.u8(..4) == 0 => bot::think(seat.world(), hero, 2 + place / 2, dice),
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
        self.server.tick(dt);
        self.server.world_mut().take_emitted::<String>();
        for (place, seat) in self.seats.iter_mut().enumerate() {
            for news in seat.frame(dt)? {
                match (news, &self.typed) {
                    (Ok(deed), None) => println!("{:5.1} s  {} {deed}", self.server.world().time(), seat.name()),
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
        while let Some(seat) = self.seats.get_mut(place) {
            let hero = seat.hero();
            let (has, due) =
                (audit::describe(seat.world(), hero, true), audit::describe(self.server.world(), hero, false));
            if has == due && seat.is_ready() {
                (waited, place) = (Duration::ZERO, place + 1);
            } else if waited > Duration::from_secs(20) {
                bail!("{} differs from the server, or waits for an answer: it has {has:#?} for {due:#?}", seat.name());
            } else {
                waited += self.tick()?;
            }
        }
        let frames: u32 = self.seats.iter().map(Seat::frames_counted).sum();
        println!("all {} clients agree with the server, and the gold added up on {frames} frames", self.seats.len());
        Ok(())
    }
}
