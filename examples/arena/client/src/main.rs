//! The arena's client.

use clap::Parser;

fn main() -> anyhow::Result<()> {
    arena_client::run(&arena_client::Options::parse())
}
