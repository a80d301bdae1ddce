//! Playing a recorded match.

use std::path::Path;
use std::time::Duration;

use anyhow::Context;
use arena_game::Notice;
use replicate_runtime::demo::{Demo, Playback};

use crate::window;

const STEP: Duration = Duration::from_millis(100);

/// Shows a demo in a window for at most `length`. Without one, prints its feed as fast as it can be read.
///
/// # Errors
/// If the file cannot be read, is no demo, or is damaged.
pub fn play_demo(path: &Path, is_headless: bool, length: Duration) -> anyhow::Result<()> {
    let start = || Playback::new(arena_game::classes(), arena_game::playback_config(), Demo::open(path)?);
    let playback = start().with_context(|| format!("cannot play {}", path.display()))?;
    if playback.demo().is_cut_off() {
        eprintln!("the recording was cut off, and plays up to its last whole part");
    }
    for unmatched in playback.unmatched() {
        eprintln!("{unmatched}");
    }
    let outcome = if is_headless { None } else { window::open(window::replay(playback, length)) };
    outcome.unwrap_or_else(|| print(start()?, length))
}

fn print(mut playback: Playback, length: Duration) -> anyhow::Result<()> {
    while !playback.is_finished() && playback.position() < length {
        playback.tick(STEP)?;
        for notice in playback.world_mut().take_emitted::<Notice>() {
            println!("{:5.1} s  {notice}", playback.position().as_secs_f32());
        }
    }
    println!("\n{}", arena_game::scoreboard(playback.world()));
    Ok(())
}
