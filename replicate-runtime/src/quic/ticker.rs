//! A steady beat for a tick loop.

use std::thread;
use std::time::{Duration, Instant};

use super::background;

/// Paces a loop at a fixed rate, and tells it how much time has really passed.
///
/// Small delays do not add up, so the rate holds. After a stall there is one long tick, not a burst of short ones.
///
/// ```
/// # async fn run() {
/// let mut ticker = replicate_runtime::quic::Ticker::new(30);
/// loop {
///     let dt = ticker.tick().await;
///     // server.tick(dt);
/// }
/// # }
/// ```
#[derive(Debug)]
pub struct Ticker {
    period: Duration,
    previous: Instant,
    next: Instant,
}

impl Ticker {
    /// Starts the clock. The first tick is one period from now.
    ///
    /// # Panics
    /// If the rate is zero.
    pub fn new(ticks_per_second: u32) -> Self {
        assert!(ticks_per_second > 0, "a ticker needs at least one tick a second");
        let period = Duration::from_secs(1) / ticks_per_second;
        let now = Instant::now();
        Self { period, previous: now, next: now + period }
    }

    /// Waits for the next tick, and gives the time since the last. It works in any async runtime, and loses nothing
    /// if cancelled, as by `select!`.
    pub async fn tick(&mut self) -> Duration {
        let Ok(runtime) = background::runtime() else { return self.tick_blocking() };
        let sleep = {
            let _context = runtime.enter();
            tokio::time::sleep_until(self.next.into())
        };
        // A loop that is always late must still let the caller's other tasks run.
        tokio::task::yield_now().await;
        sleep.await;
        self.advance(Instant::now())
    }

    /// Like [`tick`](Self::tick), for a loop that is not async.
    pub fn tick_blocking(&mut self) -> Duration {
        thread::sleep(self.next.saturating_duration_since(Instant::now()));
        self.advance(Instant::now())
    }

    fn advance(&mut self, now: Instant) -> Duration {
        let stalled = now.saturating_duration_since(self.next) > self.period / 2;
        self.next = if stalled { now } else { self.next } + self.period;
        now - std::mem::replace(&mut self.previous, now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waking_a_little_late_every_time_does_not_slow_the_rate() {
        let mut ticker = Ticker::new(50);
        let start = ticker.previous;
        let total: Duration = (0..50).map(|_| ticker.advance(ticker.next + Duration::from_millis(3))).sum();
        assert_eq!(total, Duration::from_millis(1003));
        assert_eq!(ticker.next - start, Duration::from_millis(1020));
    }
}
