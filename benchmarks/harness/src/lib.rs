//! What every library's benchmark program shares: the workloads, the in-memory link, the meters and the measuring loop.

mod ages;
pub mod game;
pub mod meters;
mod random;
mod report;
mod run;
pub mod sight;
pub mod wire;

use std::time::Duration;

pub use report::Report;
pub use run::{Library, Stage, measure};

/// Thirty ticks a second.
pub const TICK: Duration = Duration::from_nanos(33_333_333);

/// The workload's name: the program's first argument.
pub fn workload() -> String {
    std::env::args().nth(1).unwrap_or_else(|| fail("usage: PROGRAM WORKLOAD [warm=TICKS] [ticks=TICKS]"))
}

/// The number in an argument of the form `name=number`.
pub fn option(name: &str) -> Option<usize> {
    let text =
        std::env::args().find_map(|argument| Some(argument.strip_prefix(name)?.strip_prefix('=')?.to_owned()))?;
    Some(text.parse().unwrap_or_else(|_| fail(&format!("`{name}` takes a whole number, not `{text}`"))))
}

/// Ends the program with no figures.
pub fn fail(why: &str) -> ! {
    eprintln!("{why}");
    std::process::exit(2)
}
