//! A server and its bots, ticked by one thread.

use std::fmt::Write;
use std::time::Duration;

use anyhow::bail;
use arena_client::Session;
use arena_game::{Bot, Game, Notice, PlayerInfo, TICK_RATE};
use arena_server::Host;
use clap::Parser;
use replicate_runtime::quic::Ticker;

use crate::audit::Audit;

const BOT_NAMES: [&str; 8] = ["Anvil", "Bolt", "Cog", "Diode", "Ember", "Flint", "Gasket", "Hinge"];

/// Long enough for a rocket in flight to land and a bad link to deliver what came of it.
const LONGEST_SETTLING: Duration = Duration::from_secs(6);

struct Seat {
    name: String,
    session: Session,
    bot: Bot,
}

pub struct LocalMatch {
    host: Host,
    seats: Vec<Seat>,
    ticker: Ticker,
}

impl LocalMatch {
    pub fn start(bots: u8) -> anyhow::Result<Self> {
        let host = Host::start(&arena_server::Options::parse_from(["arena-server", "--bind", "127.0.0.1:0"]))?;
        let seat = |number: usize| {
            let name = match (BOT_NAMES[number % BOT_NAMES.len()], number / BOT_NAMES.len()) {
                (name, 0) => name.to_owned(),
                (name, lap) => format!("{name} {}", lap + 1),
            };
            let session = Session::start(Some(host.join_string()), &name)?;
            Ok(Seat { name, session, bot: Bot::new(number as u64) })
        };
        let seats = (0..bots.into()).map(seat).collect::<anyhow::Result<_>>()?;
        Ok(Self { host, seats, ticker: Ticker::new(TICK_RATE) })
    }

    /// Ticks until every bot has joined.
    pub fn admit_bots(&mut self) -> anyhow::Result<()> {
        while let Some(seat) = self.seats.iter().find(|seat| !seat.session.client.is_connected()) {
            if let Some(reason) = seat.session.client.disconnect_reason() {
                bail!("{} could not join: {reason}", seat.name);
            }
            self.tick();
        }
        Ok(())
    }

    /// Waits for the next tick and runs it, and returns the time that passed.
    pub fn tick(&mut self) -> Duration {
        let dt = self.ticker.tick_blocking();
        self.host.server.tick(dt);
        for Seat { session, bot, .. } in &mut self.seats {
            session.frame(dt, |world| bot.think(world, dt.as_secs_f32()));
        }
        dt
    }

    pub fn take_notices(&mut self) -> Vec<Notice> {
        self.host.server.world_mut().take_emitted()
    }

    /// Changes a name on one client, behind the server's back.
    pub fn tamper(&mut self) {
        if let Some(world) = self.seats.first_mut().map(|seat| seat.session.client.world_mut())
            && let Some(info) = world.actors::<PlayerInfo>().next()
        {
            world.update(info, |info, _| info.name.push('?')).expect("the actor has just been found");
        }
    }

    /// Stops play, and gives the clients time to catch up. Returns how they then compare with the server.
    pub fn settle(&mut self) -> Audit {
        Game::pause(self.host.server.world_mut());
        let mut waited = Duration::ZERO;
        loop {
            waited += self.tick();
            let mut audit = Audit::default();
            for seat in &self.seats {
                audit.check(&seat.name, self.host.server.world(), &seat.session.client);
            }
            if audit.differences.is_empty() || waited > LONGEST_SETTLING {
                return audit;
            }
        }
    }

    /// The scoreboard, and what each connection has cost.
    pub fn summary(&self) -> String {
        let mut text = arena_game::scoreboard(self.host.server.world());
        let seconds = self.host.server.world().time();
        text += "\n\nclient            round trip  loss  channels  bytes a second";
        for Seat { name, session, .. } in &self.seats {
            if let Some(stats) = session.client.connection().and_then(|id| self.host.server.stats(id)) {
                let (ms, loss) = (stats.round_trip.as_millis(), stats.loss * 100.0);
                let (channels, rate) = (stats.channels, stats.bytes_sent as f64 / seconds);
                write!(text, "\n{name:16}  {ms:7} ms  {loss:3.0}%  {channels:8}  {rate:14.0}")
                    .expect("a string takes any text");
            }
        }
        text
    }
}
