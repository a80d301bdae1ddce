//! Car football against bots. A server and all its clients run here, over a simulated link.

mod game;
mod headless;
mod rules;
mod window;

use std::process::ExitCode;
use std::time::Duration;

use clap::{Parser, value_parser};
use replicate_runtime::ConnectionId;
use replicate_runtime::sim::{Link, Sim};

const TICK_RATE: u32 = 60;

/// Car football against bots, over a simulated link.
#[derive(Parser)]
struct Options {
    /// Play bots with no window, print the figures, and fail if the clients end in disagreement
    #[arg(long)]
    headless: bool,
    /// How many cars play, each on a client of its own [default: 8 headless, or else 4]
    #[arg(long, value_parser = value_parser!(u8).range(1..=24))]
    cars: Option<u8>,
    /// How many crates stand on the pitch, besides the ball
    #[arg(long, default_value_t = 63)]
    crates: u8,
    /// The milliseconds that a packet takes each way
    #[arg(long, default_value_t = 100, value_parser = value_parser!(u64).range(..=500))]
    latency: u64,
    /// The percentage of packets that are lost
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u8).range(..=30))]
    loss: u8,
    /// For how long the bots play, with --headless
    #[arg(long, default_value_t = 30, value_parser = value_parser!(u64).range(1..))]
    seconds: u64,
}

fn start(options: &Options) -> (Sim, Vec<ConnectionId>) {
    let builder = Sim::builder(game::classes()).server(game::server_config()).tick_rate(TICK_RATE);
    let mut sim = builder.build().expect("every class can be sent");
    game::lay_out(sim.server(), options.crates.into());
    let link = Link::perfect().latency(Duration::from_millis(options.latency)).loss(f64::from(options.loss) / 100.0);
    let clients = (0..options.cars.unwrap_or(if options.headless { 8 } else { 4 })).map(|_| sim.join(link)).collect();
    (sim, clients)
}

fn main() -> ExitCode {
    let options = Options::parse();
    let (sim, clients) = start(&options);
    if !options.headless {
        macroquad::Window::new("football", window::play(sim, clients[0]));
        return ExitCode::SUCCESS;
    }
    let figures = headless::play(sim, clients, options.seconds);
    let outcome = if figures.disagreeing == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    figures.print();
    outcome
}

#[test]
fn bots_play_with_no_rollback_while_inputs_are_held_and_end_in_agreement() {
    let (sim, clients) = start(&Options::parse_from(["football", "--cars", "2", "--crates", "6"]));
    let figures = headless::play(sim, clients, 4);
    assert!(figures.rollbacks_in_play > 4 && figures.rollbacks_while_held == 0, "{figures:?}");
    assert!(figures.is_asleep && figures.disagreeing == 0 && figures.sleeping_rate < figures.rate / 2, "{figures:?}");
}
