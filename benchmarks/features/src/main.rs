//! Measures single features: `cargo run --release` lists them.
//!
//! Times are CPU time, which other work on the machine disturbs less than the clock's. Each run checks what arrives.

mod demos;
mod game;
mod gameplay;
mod growth;
mod relay;
mod saving;

use std::time::Duration;

#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

type Outcome = Result<(), Box<dyn std::error::Error>>;

fn main() -> Outcome {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["demos"] => demos::run(),
        ["demos", pawns, moving, minutes] => {
            demos::measure(pawns.parse()?, moving.parse()?, minutes.parse()?).map(drop)
        }
        ["gameplay"] => gameplay::run(),
        ["growth"] => growth::run(),
        ["saving"] => saving::run(),
        ["relay"] => relay::run(500),
        ["relay", spectators] => relay::run(spectators.parse()?),
        ["serve-spectators", upstream, spectators] => relay::serve(upstream, spectators.parse()?),
        _ => Err("say `gameplay`, `growth`, `saving`, `demos [PAWNS MOVING MINUTES]` or `relay [SPECTATORS]`".into()),
    }
}

/// The CPU time that this thread spends on `work`.
fn timed<R>(work: impl FnOnce() -> R) -> (Duration, R) {
    let start = cpu_time::ThreadTime::now();
    let result = work();
    (start.elapsed(), result)
}

/// The time that this share of `times` stays within.
fn quantile(times: &mut [Duration], share: f64) -> Duration {
    times.sort_unstable();
    times[((times.len() - 1) as f64 * share).round() as usize]
}
