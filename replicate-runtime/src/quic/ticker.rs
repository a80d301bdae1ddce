//! A steady beat for a tick loop.

use std::thread;
use std::time::{Duration, Instant};

use super::background;

/// Windows wakes sleepers only every 15.6 ms. A wake that is two such steps late is still no stall.
const TIMER_SLACK: Duration = Duration::from_millis(35);

/// Paces a loop at a fixed rate, and tells it how much time has really passed.
///
/// Late wakes do not add up, so the rate holds even where the system's timer is coarser than a tick. After a stall
/// there is one long tick, not a burst of short ones.
///
/// ```
/// let mut ticker = replicate_runtime::quic::Ticker::new(30);
/// for _ in 0..3 {
///     let dt = ticker.tick_blocking(); // or `ticker.tick().await`
///     // server.tick(dt);
/// }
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
        // tokio rounds a deadline up, which could cost a tick that is already due another step of the timer.
        if Instant::now() < self.next {
            sleep.await;
        }
        self.advance(Instant::now())
    }

    /// Like [`tick`](Self::tick), for a loop that is not async.
    pub fn tick_blocking(&mut self) -> Duration {
        thread::sleep(self.next.saturating_duration_since(Instant::now()));
        self.advance(Instant::now())
    }

    fn advance(&mut self, now: Instant) -> Duration {
        let stalled = now.saturating_duration_since(self.next) > TIMER_SLACK.max(self.period / 2);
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

    #[test]
    fn the_rate_holds_where_sleepers_are_woken_only_every_sixty_fourth_of_a_second() {
        let step = Duration::from_micros(15_625);
        for (rate, extra_steps) in [20, 30, 60, 64, 120, 144, 500].into_iter().flat_map(|rate| [(rate, 0), (rate, 1)]) {
            let mut ticker = Ticker::new(rate);
            let (start, mut now, mut ticks) = (ticker.previous, ticker.previous, 0_u32);
            while now - start < Duration::from_secs(100) {
                if now < ticker.next {
                    let steps = (ticker.next - start).as_nanos().div_ceil(step.as_nanos()) as u32;
                    now = start + step * (steps + extra_steps);
                }
                ticker.advance(now);
                (now, ticks) = (now + Duration::from_millis(1), ticks + 1);
            }
            assert!(ticks.abs_diff(rate * 100) <= 1 + rate / 25, "{ticks} ticks at {rate} a second");
        }
    }
}
