//! What the server prints: the match on stdout, and the log on stderr.

use std::{env, io};

use anyhow::Context;
use arena_game::Notice;
use replicate_runtime::{DisconnectReason, ServerEvent, World};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// Sends what `RUST_LOG` asks for to stderr.
pub fn start() -> anyhow::Result<()> {
    let wanted = env::var_os("RUST_LOG").unwrap_or_default();
    let wanted = wanted.to_string_lossy();
    // `Targets` would take an empty directive for a target that matches everything.
    let directives: Vec<_> = wanted.split(',').map(str::trim).filter(|directive| !directive.is_empty()).collect();
    let directives = if directives.is_empty() { "info".into() } else { directives.join(",") };
    let filter: Targets = directives
        .parse()
        .with_context(|| format!("RUST_LOG is {wanted:?}, but should be like `warn,replicate_runtime=debug`"))?;
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr);
    Ok(tracing_subscriber::registry().with(lines).with(filter).try_init()?)
}

/// Prints the feed, and the connections that ended badly. Both display a client's text escaped.
pub fn print_feed(world: &mut World) {
    for notice in world.take_emitted::<Notice>() {
        println!("{notice}");
    }
    for event in world.take_emitted::<ServerEvent>() {
        match event {
            ServerEvent::Left { reason: DisconnectReason::Left, .. } => {}
            ServerEvent::Left { connection, reason, .. } => println!("{connection} ended: {reason}"),
            ServerEvent::NotAdmitted { address: Some(address), reason, .. } => {
                println!("{address} did not join: {reason}")
            }
            _ => {}
        }
    }
}
