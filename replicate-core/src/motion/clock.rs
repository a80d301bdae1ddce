//! A client's estimate of the server's time, and of how far behind it has to draw.

use super::time::ServerTime;

/// No client draws further behind, and no server believes one that says so.
pub const MAX_DELAY: f64 = 0.25;
/// An error beyond this is not worth slewing away.
const FAR_OFF: f64 = 0.5;
/// A packet that is later than this counts as this late.
const MAX_LATENESS: f64 = 0.1;
/// The most by which an estimate runs fast or slow while it is being put right.
const MAX_SLEW: f64 = 0.05;
/// A longer silence is an idle server or an outage, and says nothing about the tick rate. A longer frame is a stall.
const LONGEST_TICK: f64 = 0.25;
/// The seconds by which the delay shrinks in a second of calm.
const DELAY_DECAY: f64 = 0.005;

/// All times are the server's, in seconds.
#[derive(Debug)]
pub struct Clock {
    /// When the packets that are arriving now were sent, on average.
    arriving: f64,
    /// How far `arriving` is thought to be behind the truth.
    error: f64,
    samples: u32,
    since_sample: f64,
    /// How many samples in a row were far behind.
    stragglers: u32,
    /// How far the last tick found it behind, if that made it jump.
    jumped: f64,
    /// The time of the newest packet, and what that was at the last tick.
    newest: f64,
    newest_before: f64,
    /// The time of the oldest packet since the last tick.
    oldest: Option<f64>,
    /// The time of the update in hand.
    stamp: f64,
    /// Follows `newest` without jumping. An actor with no update before this is taken not to have moved.
    confirmed: f64,
    /// The time between the server's packets while it has something to say.
    interval: f64,
    delay: f64,
    wanted_delay: f64,
    latency: f64,
    wanted_latency: f64,
    is_exact: bool,
}

impl Default for Clock {
    fn default() -> Self {
        let interval = 1.0 / 30.0;
        Self {
            arriving: 0.0,
            error: 0.0,
            samples: 0,
            since_sample: 0.0,
            stragglers: 0,
            jumped: 0.0,
            newest: 0.0,
            newest_before: 0.0,
            oldest: None,
            stamp: 0.0,
            confirmed: 0.0,
            interval,
            delay: 2.0 * interval,
            wanted_delay: 0.0,
            latency: 0.0,
            wanted_latency: 0.0,
            is_exact: false,
        }
    }
}

impl Clock {
    /// For a demo. Nobody minds its delay, which has to cover whatever link it was recorded over.
    pub fn exact(ServerTime(time): ServerTime) -> Self {
        Self { arriving: time, stamp: time, confirmed: time, delay: 0.15, is_exact: true, ..Self::default() }
    }

    pub fn is_exact(&self) -> bool {
        self.is_exact
    }

    pub fn server_time(&self) -> ServerTime {
        // The first updates come before the clock has been set.
        ServerTime(if self.arriving == 0.0 && !self.is_exact { self.stamp } else { self.arriving + self.latency })
    }

    pub fn arriving(&self) -> ServerTime {
        ServerTime(self.arriving)
    }

    pub fn confirmed(&self) -> ServerTime {
        ServerTime(self.confirmed)
    }

    /// How far ahead of the server's time an input has to be made, to be there when it is due.
    pub fn lead(&self) -> f64 {
        if self.is_exact { 0.0 } else { self.latency + self.delay }
    }

    pub fn delay(&self) -> f64 {
        self.delay
    }

    /// The time at which a class is interpolated whose updates are `period` further apart than the default's.
    pub fn view(&self, period: f64) -> ServerTime {
        self.arriving() - self.delay - period
    }

    /// The time of the update in hand.
    #[inline]
    pub fn stamp(&self) -> ServerTime {
        ServerTime(self.stamp)
    }

    #[inline]
    pub fn set_stamp(&mut self, time: ServerTime) {
        self.stamp = time.0;
    }

    /// The times of the update in hand, for a class with this [`period`](Self::view).
    pub fn arrival(&self, period: f64) -> Arrival {
        Arrival { time: self.stamp(), view: self.view(period), interval: self.interval + period }
    }

    /// Takes in a packet, whose updates follow.
    #[inline]
    pub fn hear(&mut self, ServerTime(time): ServerTime, round_trip: f64) {
        self.stamp = time;
        self.wanted_latency = round_trip / 2.0;
        self.oldest = Some(self.oldest.map_or(time, |oldest| oldest.min(time)));
        let gap = time - self.newest;
        if gap <= 0.0 {
            return;
        }
        if self.samples == 0 {
            (self.arriving, self.confirmed, self.newest_before) = (time, time, time);
            self.latency = self.wanted_latency;
        } else if gap <= LONGEST_TICK {
            // Loss only ever lengthens a gap, so short ones count for more.
            self.interval += (gap - self.interval).min(self.interval) * if gap < self.interval { 0.2 } else { 0.01 };
        }
        self.newest = time;
    }

    pub fn advance(&mut self, dt: f64) {
        if self.is_exact {
            self.arriving += dt;
            self.confirmed = self.arriving;
            return;
        }
        // A stall may be told of only in the frame after the one that found its packets.
        let jumped = std::mem::take(&mut self.jumped);
        let dt = if dt > LONGEST_TICK { (dt - jumped).max(0.0) } else { dt };
        let last_drawn = self.arriving;
        if self.samples > 0 {
            self.arriving += dt;
            self.since_sample += dt;
        }
        // What waited through our own stall was not late, and the newest packets may not have found room.
        let has_stalled = dt > LONGEST_TICK;
        if let Some(oldest) = self.oldest.take() {
            if self.newest > self.newest_before || self.samples == 0 {
                self.sample(if has_stalled { 0.0 } else { MAX_LATENESS });
            }
            if !has_stalled {
                self.adapt_delay(oldest, last_drawn);
            }
            self.newest_before = self.newest;
        }
        let confirmed = self.confirmed + 2.0 * dt;
        // One reading is not trusted the more for having ended a long frame.
        let dt = dt.min(LONGEST_TICK);
        let slew = |error: f64, pace: f64| (error * (pace * dt).min(1.0)).clamp(-MAX_SLEW * dt, MAX_SLEW * dt);
        let step = slew(self.error, 2.0);
        self.arriving += step;
        self.error -= step;
        self.latency += slew(self.wanted_latency - self.latency, 0.5);

        self.wanted_delay = (self.wanted_delay - DELAY_DECAY * dt).max(2.0 * self.interval).min(MAX_DELAY);
        // Drawing a little slowly for a moment is better than running out of updates.
        self.delay += (self.wanted_delay - self.delay).clamp(-MAX_SLEW * dt, 2.0 * MAX_SLEW * dt);
        let known = self.newest.min(self.arriving);
        self.confirmed = confirmed.clamp(known - 1.5, known);
    }

    fn sample(&mut self, max_lateness: f64) {
        let surprise = self.newest - self.arriving - self.error;
        self.stragglers = if surprise < -FAR_OFF { self.stragglers + 1 } else { 0 };
        // A packet can be late, but not early.
        if surprise > FAR_OFF / 2.0 || self.stragglers > 3 {
            self.jumped = surprise.max(0.0);
            (self.arriving, self.error, self.samples, self.stragglers) = (self.newest, 0.0, 0, 0);
        } else {
            let weight = (self.since_sample / 2.0).min(0.25).max(1.0 / f64::from(self.samples + 1));
            self.error += surprise.max(-max_lateness) * weight;
        }
        (self.samples, self.since_sample) = (self.samples.saturating_add(1).min(1000), 0.0);
    }

    /// Wants enough delay that the latest packet of this tick could also have been preceded by a lost one.
    fn adapt_delay(&mut self, oldest: f64, last_drawn: f64) {
        // What piled up during a long frame was not late.
        let mut needed = (last_drawn - oldest).max(0.0) + 2.25 * self.interval;
        if self.newest - self.newest_before < 4.5 * self.interval {
            needed = needed.max(last_drawn - self.newest_before);
        }
        if needed < 2.0 * MAX_DELAY {
            self.wanted_delay = self.wanted_delay.max(needed);
        }
    }
}

/// The times that one update of one class is placed by.
#[derive(Clone, Copy, Debug)]
pub struct Arrival {
    /// When it was sent.
    pub time: ServerTime,
    /// The time that is being drawn.
    pub view: ServerTime,
    /// The usual seconds between its updates.
    pub interval: f64,
}

impl Arrival {
    /// When a value that was last sent at `last` began to change. Nothing is sent while it rests, so a short gap is
    /// taken for loss and a long one for rest.
    pub fn change_began(&self, last: ServerTime) -> ServerTime {
        let is_short = self.time - last < 3.5 * self.interval;
        self.view.max(if is_short { last } else { self.time - self.interval })
    }
}
