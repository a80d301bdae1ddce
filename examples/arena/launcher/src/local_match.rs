//! A server and its bots, ticked by one thread.

use std::fmt::Write;
use std::time::Duration;

use anyhow::bail;
use arena_client::{Faults, Part, Session};
use arena_game::{Bot, Game, Notice, PlayerInfo, RelayKey, TICK_RATE};
use arena_server::Host;
use replicate_runtime::demo::Saving;
use replicate_runtime::quic::Ticker;
use replicate_runtime::web::WebServer;

use crate::Options;
use crate::audit::Audit;
use crate::broadcast::{self, Broadcast};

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
    broadcast: Option<Broadcast>,
    seats: Vec<Seat>,
    ticker: Ticker,
}

impl LocalMatch {
    /// With a `web` server, the match is on that.
    pub fn start(options: &Options, faults: Faults, web: Option<WebServer>) -> anyhow::Result<Self> {
        let (bind, record) = ("127.0.0.1:0".into(), options.record.clone());
        let key = options.spectate.then(Broadcast::fresh_key).transpose()?;
        let accepted = key.as_deref().map(RelayKey::new).transpose().map_err(anyhow::Error::msg)?;
        let settings = arena_server::Options { bind, record, inspect: options.inspect, ..Default::default() };
        let host = match web {
            Some(web) => Host::start_on(web, WebServer::quic, &settings, accepted)?,
            None => Host::start(&settings, accepted)?,
        };
        let broadcast = key.map(|key| Broadcast::start(host.join_string(), &key)).transpose()?;
        let seat = |number: usize| {
            let name = match (BOT_NAMES[number % BOT_NAMES.len()], number / BOT_NAMES.len()) {
                (name, 0) => name.to_owned(),
                (name, lap) => format!("{name} {}", lap + 1),
            };
            let session = Session::start(Some(host.join_string()), Part::Player(&name), faults)?;
            Ok(Seat { name, session, bot: Bot::new(number as u64) })
        };
        let seats = (0..options.bots.into()).map(seat).collect::<anyhow::Result<_>>()?;
        Ok(Self { host, broadcast, seats, ticker: Ticker::new(TICK_RATE) })
    }

    /// Starts one more client: a spectator if there is a relay, and else a player of this name.
    pub fn join(&self, name: &str, faults: Faults) -> anyhow::Result<Session> {
        match &self.broadcast {
            Some(broadcast) => Session::start(Some(&broadcast.join_string), Part::Spectator, faults),
            None => Session::start(Some(self.host.join_string()), Part::Player(name), faults),
        }
    }

    /// Ticks a spectator with the bots, and has it compared too.
    pub fn seat_spectator(&mut self, session: Session) {
        self.seats.push(Seat { name: "spectator".into(), session, bot: Bot::new(0) });
    }

    pub fn clients(&self) -> usize {
        self.seats.len()
    }

    /// Ends the match and its recording.
    pub fn finish(self) -> anyhow::Result<()> {
        let Self { mut host, broadcast, seats, .. } = self;
        // Before the clients go, so that the recording ends with them in it.
        let saving = host.server.stop_recording();
        drop((broadcast, seats));
        host.server.shutdown_blocking("the match is over");
        Ok(saving.map_or(Ok(()), Saving::wait)?)
    }

    /// Ticks until every client has joined.
    pub fn admit_all(&mut self) -> anyhow::Result<()> {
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
        self.broadcast.iter_mut().for_each(|broadcast| broadcast.relay.tick(dt));
        for Seat { session, bot, .. } in &mut self.seats {
            session.frame(dt, |world| bot.think(world, dt.as_secs_f32()));
        }
        dt
    }

    /// Also prints what has happened.
    pub fn tick_aloud(&mut self, elapsed: Duration) -> Duration {
        let dt = self.tick();
        for notice in self.host.server.world_mut().take_emitted::<Notice>() {
            println!("{:5.1} s  {notice}", (elapsed + dt).as_secs_f32());
        }
        dt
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
                audit.check(&seat.name, self.host.server.world(), &seat.session);
            }
            if audit.differences.is_empty()
                || waited > LONGEST_SETTLING + self.broadcast.as_ref().map_or(Duration::ZERO, |_| broadcast::DELAY)
            {
                return audit;
            }
        }
    }

    /// The scoreboard, and what each connection has cost.
    pub fn summary(&self) -> String {
        let mut text = arena_game::scoreboard(self.host.server.world());
        let seconds = self.host.server.world().time();
        text += "\n\nclient            round trip  loss  channels  bytes a second";
        for Seat { name, session, .. } in self.seats.iter().filter(|seat| !seat.session.is_spectator()) {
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
