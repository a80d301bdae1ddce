//! The arena's client.

mod session;

use std::time::Duration;

use arena_game::{Bot, Notice, Player, TICK_RATE};
use replicate_runtime::quic::Ticker;
pub use session::Session;

/// Joins an arena server.
#[derive(Clone, Debug, clap::Parser)]
#[command(name = "arena-client", version)]
pub struct Options {
    /// What the server printed. Without it, joins this machine's server on port 7777
    pub join_string: Option<String>,
    /// Your name
    #[arg(long, default_value = "player")]
    pub name: String,
    /// Runs this console command on joining. May be repeated
    #[arg(long, value_name = "COMMAND")]
    pub exec: Vec<String>,
    /// Leaves after this long
    #[arg(long)]
    pub seconds: Option<u32>,
}

/// Lets a bot play until the time is up or the server shuts down, and prints the feed.
///
/// # Errors
/// If the client cannot join, or its connection breaks.
pub fn run(options: &Options) -> anyhow::Result<()> {
    let mut session = Session::start(options.join_string.as_deref(), &options.name)?;
    let (mut bot, mut commands) = (Bot::new(std::process::id().into()), options.exec.iter());
    let mut left = options.seconds.map_or(Duration::MAX, |seconds| Duration::from_secs(seconds.into()));
    let mut ticker = Ticker::new(TICK_RATE);
    while !left.is_zero() && session.client.disconnect_reason().is_none() {
        let dt = ticker.tick_blocking();
        left = left.saturating_sub(dt);
        session.frame(dt, |world| bot.think(world, dt.as_secs_f32()));
        let world = session.client.world_mut();
        if let Some((me, _)) = Player::local(world) {
            for line in commands.by_ref() {
                world.exec(me, line)?.inspect(|reply| println!("{reply}"));
            }
        }
        for notice in world.take_emitted::<Notice>() {
            println!("{notice}");
        }
    }
    if session.client.connection().is_some() {
        println!("{}", arena_game::scoreboard(session.client.world()));
    }
    session.leave()
}
