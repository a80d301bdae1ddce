//! How many of one client's calls the server runs, and the calls that wait for their function's rate.

use std::collections::VecDeque;
use std::time::Duration;

use replicate_core::__private::engine::BitBuf;
use replicate_core::__private::engine::Call;

use crate::limits::{Limits, RateMeter};

/// A second, and what rounding adds to a second's worth of costs.
const BURST: Duration = Duration::from_micros(1_000_010);
/// The memory that a held call takes besides its bytes.
const HELD_OVERHEAD: usize = 32;

/// How a call has come to be considered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrival {
    Unreliable,
    /// It is next in the reliable stream.
    Reliable,
    /// It is the oldest that waits for its function's rate.
    Held,
}

/// Which rate a call is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OverRate {
    Connection,
    /// That of the function at this index.
    Function(usize),
}

/// The time of a tick, as rates count it.
#[derive(Clone, Copy, Debug, Default)]
pub struct RateTime {
    now: Duration,
    /// By how much the tick is longer than a burst. What piles up while the server stalls was not sent too fast.
    stall: Duration,
}

impl RateTime {
    pub fn new(now: Duration, dt: Duration, limits: &Limits) -> Self {
        Self { now, stall: dt.min(limits.silence).min(now).saturating_sub(BURST) }
    }

    fn spend(self, meter: RateMeter, amount: usize, per_second: u32) -> Option<RateMeter> {
        meter.after(cost(amount, per_second.into())?, BURST + self.stall, self.now - self.stall)
    }
}

fn cost(amount: usize, per_second: f64) -> Option<Duration> {
    let nanos = amount as f64 * 1e9 / per_second;
    (0.0..1e19).contains(&nanos).then(|| Duration::from_nanos((nanos + 0.5) as u64))
}

#[derive(Clone, Copy, Debug, Default)]
struct ConnectionMeters {
    calls: RateMeter,
    bytes: RateMeter,
}

/// A function with a `rate`.
#[derive(Debug)]
struct Function {
    member: (&'static str, &'static str),
    meter: RateMeter,
    /// Whole messages, oldest first.
    held: VecDeque<Box<[u8]>>,
}

#[derive(Debug, Default)]
pub struct CallRates {
    /// Apart, so that a backlog of reliable calls, which can wait, costs no unreliable one, which cannot.
    reliable: ConnectionMeters,
    unreliable: ConnectionMeters,
    functions: Vec<Function>,
    held_bytes: usize,
}

impl CallRates {
    /// Counts a call if it is within every rate. One for an actor that is not the caller's has no known function.
    pub fn admit(
        &mut self,
        (call, bytes, arrival): (Option<&Call>, usize, Arrival),
        limits: &Limits,
        time: RateTime,
    ) -> Result<(), OverRate> {
        let mut own_rate = None;
        if let Some((call, rate)) = call.and_then(|call| Some((call, call.spec.rate?))) {
            let index = self.index_of((call.class, call.spec.name));
            let function = &self.functions[index];
            let is_next = arrival != Arrival::Reliable || function.held.is_empty();
            let after = cost(1, rate.into()).and_then(|cost| function.meter.after(cost, BURST, time.now));
            own_rate = Some((index, after.filter(|_| is_next).ok_or(OverRate::Function(index))?));
        }
        let meters = self.meters(arrival);
        let calls = time.spend(meters.calls, 1, limits.calls_per_second);
        (meters.calls, meters.bytes) =
            calls.zip(time.spend(meters.bytes, bytes, limits.call_bytes_per_second)).ok_or(OverRate::Connection)?;
        if let Some((index, after)) = own_rate {
            self.functions[index].meter = after;
        }
        Ok(())
    }

    /// Counts more bytes for a call that has run. A few can stand for a million elements, which take time to make.
    pub fn surcharge(&mut self, bytes: usize, arrival: Arrival, limits: &Limits) {
        if bytes > 0 {
            self.meters(arrival)
                .bytes
                .charge(cost(bytes, limits.call_bytes_per_second.into()).unwrap_or(Duration::MAX));
        }
    }

    fn meters(&mut self, arrival: Arrival) -> &mut ConnectionMeters {
        if arrival == Arrival::Unreliable { &mut self.unreliable } else { &mut self.reliable }
    }

    fn index_of(&mut self, member: (&'static str, &'static str)) -> usize {
        self.functions.iter().position(|function| function.member == member).unwrap_or_else(|| {
            self.functions.push(Function { member, meter: RateMeter::default(), held: VecDeque::new() });
            self.functions.len() - 1
        })
    }

    /// Sets a message aside until its function's rate allows it, so that the calls behind it need not wait.
    pub fn hold(&mut self, function: usize, message: &BitBuf) {
        let mut bytes = Vec::with_capacity(message.byte_len());
        message.copy_bytes_to(&mut bytes);
        self.held_bytes += bytes.len() + HELD_OVERHEAD;
        self.functions[function].held.push_back(bytes.into());
    }

    /// The memory of the held calls.
    #[inline]
    pub fn held_bytes(&self) -> usize {
        self.held_bytes
    }

    pub fn function_count(&self) -> usize {
        self.functions.len()
    }

    pub fn oldest_held(&self, function: usize) -> Option<&[u8]> {
        self.functions[function].held.front().map(|message| &**message)
    }

    pub fn remove_oldest_held(&mut self, function: usize) {
        let held = &mut self.functions[function].held;
        self.held_bytes -= held.pop_front().map_or(0, |message| message.len() + HELD_OVERHEAD);
        if held.capacity() > 4 * held.len() + 8 {
            held.shrink_to(2 * held.len());
        }
    }

    pub fn clear_held(&mut self) {
        self.functions.iter_mut().for_each(|function| function.held = VecDeque::new());
        self.held_bytes = 0;
    }

    /// A function that has calls held.
    pub fn waiting_function(&self) -> Option<(&'static str, &'static str)> {
        self.functions.iter().find(|function| !function.held.is_empty()).map(|function| function.member)
    }
}
