//! The server's time, as a world knows it.

use std::time::Duration;

use super::spec::update_period;
use crate::motion::{Clock, ServerTime, ViewTime};
use crate::role::NetMode;
use crate::world::World;

impl World {
    /// The server's [`time`](Self::time), on any machine.
    ///
    /// A client estimates it from the time in every packet and half the round trip. Errors are taken out by running up
    /// to 10% fast or slow, so it is smooth however unevenly packets arrive. It jumps only when it is over a quarter of
    /// a second behind or half a second ahead, as after a pause of either machine.
    ///
    /// In a demo and through a relay, it is the time that the game's server had at the moment that is shown.
    pub fn server_time(&self) -> f64 {
        let clock = if self.net_mode == NetMode::Client { self.motion.clock.server_time().0 } else { self.elapsed() };
        clock + self.motion.time_shift as f64 / 1e3
    }

    /// The seconds by which a client draws interpolated actors behind the updates that are arriving: a little over two
    /// of the server's ticks plus the jitter seen lately, and a quarter of a second at most. A class with a lower
    /// `net_update_frequency` is drawn further behind by its period. In a demo it is 0.15, and on a server zero.
    pub fn interpolation_delay(&self) -> f32 {
        if self.net_mode == NetMode::Client { self.motion.clock.delay() as f32 } else { 0.0 }
    }

    /// The server's time for which an input that is made here now can still count.
    pub(crate) fn input_time(&self) -> f64 {
        self.server_time() + if self.net_mode == NetMode::Client { self.motion.clock.lead() } else { 0.0 }
    }

    /// When the updates that are arriving now were sent. The first ones come before the clock has been set.
    pub(in crate::world) fn arriving_time(&self) -> Duration {
        let clock = &self.motion.clock;
        let time = if clock.arriving().0 == 0.0 && !clock.is_exact() { clock.stamp() } else { clock.arriving() };
        Duration::try_from_secs_f64(time.0).unwrap_or_default()
    }

    /// Tells a client's world that something has arrived which the server sent at `millis` of its time. The updates that
    /// follow are taken to be of that time.
    #[inline]
    pub(in crate::world) fn hear(&mut self, millis: u64, round_trip: Duration) {
        let is_first = self.motion.clock.arriving().0 == 0.0;
        self.motion.clock.hear(ServerTime::from_millis(millis), round_trip.as_secs_f64());
        if is_first {
            self.correct_life_spans();
        }
    }

    /// Gives the server's time of the updates that follow, which may have been on their way for long.
    #[inline]
    pub(in crate::world) fn date_updates(&mut self, millis: u64) {
        self.motion.clock.set_stamp(ServerTime::from_millis(millis));
    }

    /// Tells a client's world that it plays a demo, and is at `position` of it. Its clock is exact from then on.
    pub(in crate::world) fn play_from(&mut self, position: Duration) {
        self.motion.clock = Clock::exact(ServerTime(position.as_secs_f64()));
    }

    /// How far back the updates reach on which the poses and fields that a demo's world draws depend.
    pub(in crate::world) fn smoothing_memory(&self) -> Duration {
        let classes = self.registry.entries().iter().map(|entry| entry.class);
        let periods = classes.filter(|class| class.defaults.motion.is_smoothed()).map(update_period);
        Duration::from_secs_f64(periods.map(|period| 0.5 + 2.0 * period).fold(0.0, f64::max))
    }

    /// The moment that this machine is drawing.
    pub fn view_time(&self) -> ViewTime {
        let time = if self.net_mode == NetMode::Client { self.motion.clock.arriving().0 } else { self.elapsed() };
        ViewTime { millis: (time * 1e3).round() as u64, delay: (self.interpolation_delay() * 1e3).round() as u8 }
    }
}
