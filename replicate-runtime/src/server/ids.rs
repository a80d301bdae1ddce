//! The server's own kinds of number.

use std::time::Duration;

use crate::link::LinkTime;

/// A connection's place among a server's. Unlike its id, it is used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConnectionIndex(u16);

impl ConnectionIndex {
    #[inline]
    pub fn from_usize(index: usize) -> Self {
        Self(index as u16)
    }

    #[inline]
    pub fn as_usize(self) -> usize {
        self.0.into()
    }
}

/// Milliseconds wrapped to 32 bits, where there are too many times to keep them whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Timestamp(pub u32);

impl Timestamp {
    /// Ages from this one up are not told apart. Each is pulled forward to it once in so long, and so never wraps.
    pub const MAX_AGE: u32 = 1 << 29;

    /// The milliseconds since an earlier one.
    #[inline]
    pub fn since(self, earlier: Self) -> u32 {
        self.0.wrapping_sub(earlier.0)
    }

    #[inline]
    pub fn is_after(self, other: Self) -> bool {
        self.since(other) as i32 > 0
    }

    /// Itself, unless it is older than [`MAX_AGE`](Self::MAX_AGE).
    pub fn pulled_forward(self, now: Self) -> Self {
        Self(now.0.wrapping_sub(now.since(self).min(Self::MAX_AGE)))
    }
}

impl From<LinkTime> for Timestamp {
    #[inline]
    fn from(time: LinkTime) -> Self {
        Self(time.0 as u32)
    }
}

impl From<Duration> for Timestamp {
    #[inline]
    fn from(time: Duration) -> Self {
        Self(time.as_millis() as u32)
    }
}

/// The server's time.
#[derive(Clone, Copy, Debug, Default)]
pub struct Clock {
    pub now: Duration,
    /// Since the last flush.
    pub dt: Duration,
}
