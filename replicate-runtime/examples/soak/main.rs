//! Soaks the protocol on terrible simulated links: `soak [HOURS] [SEED]`, in game time for each link.

mod scenarios;

use std::alloc::System;
use std::process::ExitCode;

use cap::Cap;
use scenarios::{Outcome, scenarios, soak};

#[global_allocator]
static HEAP: Cap<System> = Cap::new(System, 64 << 20);

fn main() -> ExitCode {
    let numbers: Result<Vec<u64>, _> = std::env::args().skip(1).map(|argument| argument.trim().parse()).collect();
    let (hours, seed) = match numbers.as_deref() {
        Ok([]) => (24, 1),
        Ok(&[hours @ 1..=100_000]) => (hours, 1),
        Ok(&[hours @ 1..=100_000, seed]) => (hours, seed),
        _ => {
            eprintln!("usage: soak [HOURS] [SEED], both whole numbers; HOURS is from 1 to 100000, and 24 if left out");
            return ExitCode::FAILURE;
        }
    };
    for scenario in scenarios() {
        println!("{}, for {hours} h with seed {seed}", scenario.name);
        let Outcome { packets, reliable_bytes, heap } = soak(scenario, hours * 60, seed, || HEAP.allocated());
        let [first, second] = heap.map(|bytes| bytes >> 10);
        println!("  each way, {packets} packets and {reliable_bytes} reliable bytes");
        println!("  peak heap {first} KiB in the first half, {second} KiB in the second");
    }
    ExitCode::SUCCESS
}
