//! How many of one client's calls the server runs.

use std::time::Duration;

use replicate_core::__private::engine::Call;
use rustc_hash::FxHashMap;

use crate::limits::Limits;

/// A rate with a second's burst, as the time until which it has been used up.
#[derive(Clone, Copy, Debug, Default)]
struct Meter {
    used_until: Duration,
}

impl Meter {
    /// The meter after `amount` more, if that is within the rate. Any one amount is, after a quiet second.
    fn after(self, amount: f64, per_second: f64, now: Duration) -> Option<Self> {
        let used_until =
            self.used_until.max(now).checked_add(Duration::try_from_secs_f64(amount / per_second).ok()?)?;
        let burst = Duration::from_secs(1) + Duration::from_micros(1);
        (self.used_until <= now || used_until <= now.saturating_add(burst)).then_some(Self { used_until })
    }
}

#[derive(Debug, Default)]
pub struct CallRates {
    calls: Meter,
    bytes: Meter,
    functions: FxHashMap<(&'static str, &'static str), Meter>,
}

impl CallRates {
    /// Counts a call if it is within every rate. One for an actor that is not the caller's has no known function.
    pub fn admit(&mut self, call: Option<&Call>, bytes: usize, limits: &Limits, now: Duration) -> bool {
        let calls = self.calls.after(1.0, limits.calls_per_second.into(), now);
        let Some(overall) = calls.zip(self.bytes.after(bytes as f64, limits.call_bytes_per_second.into(), now)) else {
            return false;
        };
        if let Some((call, rate)) = call.and_then(|call| Some((call, call.spec.rate?))) {
            let meter = self.functions.entry((call.class, call.spec.name)).or_default();
            let Some(after) = meter.after(1.0, rate.into(), now) else { return false };
            *meter = after;
        }
        (self.calls, self.bytes) = overall;
        true
    }

    /// Counts more bytes for a call that has run. A few can stand for a million elements, which take time to make.
    pub fn surcharge(&mut self, bytes: usize, limits: &Limits) {
        if bytes > 0 {
            let time = Duration::try_from_secs_f64(bytes as f64 / f64::from(limits.call_bytes_per_second));
            self.bytes.used_until = self.bytes.used_until.saturating_add(time.unwrap_or(Duration::MAX));
        }
    }
}
