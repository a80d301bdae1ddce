//! A client's estimate of the server's time, and of how far behind it has to draw.

/// No client draws further behind, and no server believes one that says so.
pub const MOST_DELAY: f64 = 0.25;
/// An error beyond this is not worth slewing away.
const FAR_OFF: f64 = 0.5;
/// The most by which an estimate runs fast or slow while it is being put right.
const MOST_SLEW: f64 = 0.05;
/// A longer silence is an idle server or an outage, and says nothing about the tick rate.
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
    /// The time of the newest packet, and what that was at the last tick.
    newest: f64,
    newest_before: f64,
    /// The time of the oldest packet since the last tick.
    oldest: Option<f64>,
    /// The time of the update in hand.
    pub stamp: f64,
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
    pub fn exact(time: f64) -> Self {
        Self { arriving: time, stamp: time, confirmed: time, delay: 0.15, is_exact: true, ..Self::default() }
    }

    pub fn server_time(&self) -> f64 {
        self.arriving + self.latency
    }

    pub fn arriving(&self) -> f64 {
        self.arriving
    }

    pub fn confirmed(&self) -> f64 {
        self.confirmed
    }

    pub fn interval(&self) -> f64 {
        self.interval
    }

    pub fn delay(&self) -> f64 {
        self.delay
    }

    /// Takes in a packet of the time in `stamp`.
    #[inline]
    pub fn hear(&mut self, round_trip: f64) {
        let time = self.stamp;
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
        let last_drawn = self.arriving;
        if self.samples > 0 {
            self.arriving += dt;
            self.since_sample += dt;
        }
        if let Some(oldest) = self.oldest.take() {
            if self.newest > self.newest_before || self.samples == 0 {
                self.sample();
            }
            self.judge_delay(oldest, last_drawn);
            self.newest_before = self.newest;
        }
        let slew = |error: f64, pace: f64| (error * (pace * dt).min(1.0)).clamp(-MOST_SLEW * dt, MOST_SLEW * dt);
        let step = slew(self.error, 2.0);
        self.arriving += step;
        self.error -= step;
        self.latency += slew(self.wanted_latency - self.latency, 0.5);

        self.wanted_delay = (self.wanted_delay - DELAY_DECAY * dt).max(2.0 * self.interval).min(MOST_DELAY);
        // Drawing a little slowly for a moment is better than running out of updates.
        self.delay += (self.wanted_delay - self.delay).clamp(-MOST_SLEW * dt, 2.0 * MOST_SLEW * dt);
        let known = self.newest.min(self.arriving);
        self.confirmed = (self.confirmed + 2.0 * dt).clamp(known - 1.5, known);
    }

    fn sample(&mut self) {
        let surprise = self.newest - self.arriving - self.error;
        self.stragglers = if surprise < -FAR_OFF { self.stragglers + 1 } else { 0 };
        // A packet can be late, but not early.
        if surprise > FAR_OFF / 2.0 || self.stragglers > 3 {
            (self.arriving, self.error, self.samples, self.stragglers) = (self.newest, 0.0, 0, 0);
        } else {
            let weight = (self.since_sample / 2.0).min(0.25).max(1.0 / f64::from(self.samples + 1));
            self.error += surprise.max(-0.1) * weight;
        }
        (self.samples, self.since_sample) = (self.samples.saturating_add(1).min(1000), 0.0);
    }

    /// Wants enough delay that the latest packet of this tick could also have been preceded by a lost one.
    fn judge_delay(&mut self, oldest: f64, last_drawn: f64) {
        // What piled up during a long frame was not late.
        let mut needed = (last_drawn - oldest).max(0.0) + 2.25 * self.interval;
        if self.newest - self.newest_before < 4.5 * self.interval {
            needed = needed.max(last_drawn - self.newest_before);
        }
        if needed < 2.0 * MOST_DELAY {
            self.wanted_delay = self.wanted_delay.max(needed);
        }
    }
}
