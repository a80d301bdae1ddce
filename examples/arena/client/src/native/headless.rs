//! The client without a window.

use std::time::Duration;

use arena_game::{Bot, Notice, TICK_RATE};
use replicate_runtime::quic::Ticker;

use crate::Session;

/// Lets a bot play, and prints the feed and at last the scoreboard.
pub fn play(mut session: Session, mut left: Duration) -> anyhow::Result<()> {
    let (mut bot, mut ticker) = (Bot::new(fastrand::u64(..)), Ticker::new(TICK_RATE));
    while !left.is_zero() && session.client.disconnect_reason().is_none() {
        let dt = ticker.tick_blocking();
        left = left.saturating_sub(dt);
        session.frame(dt, |world| bot.think(world, dt.as_secs_f32()));
        session.take_replies().iter().for_each(|reply| println!("{reply}"));
        session.client.world_mut().take_emitted::<Notice>().iter().for_each(|notice| println!("{notice}"));
    }
    if session.client.connection().is_some() {
        println!("{}", arena_game::scoreboard(session.client.world()));
    }
    session.leave()
}
