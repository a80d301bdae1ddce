//! The arena's dedicated server.

use clap::Parser;

fn main() -> anyhow::Result<()> {
    arena_server::run(&arena_server::Options::parse())
}
