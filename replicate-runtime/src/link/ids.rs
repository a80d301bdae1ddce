//! What a link counts.

/// A packet's place among those that one side has sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct PacketNumber(pub u64);

/// Milliseconds since the connection began, by the sender's clock. It is greater in each flush.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct LinkTime(pub u64);

/// All of these take or give milliseconds, and saturate, since a peer can name any time.
impl LinkTime {
    pub const MAX: Self = Self(u64::MAX);

    #[inline]
    pub fn plus(self, span: u64) -> Self {
        Self(self.0.saturating_add(span))
    }

    #[inline]
    pub fn minus(self, span: u64) -> Self {
        Self(self.0.saturating_sub(span))
    }

    #[inline]
    pub fn since(self, earlier: Self) -> u64 {
        self.0.saturating_sub(earlier.0)
    }
}

/// One of a direction's reliable streams. Each is in order, and none waits for another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct StreamId(u8);

impl StreamId {
    /// The handshake, reliable calls, closings and most openings.
    pub const MAIN: Self = Self(0);
    /// Unreliable calls that are too large for a packet.
    pub const LARGE_CALLS: Self = Self(1);
    /// State that is too large for a packet, or would wait too long behind calls. Only a server sends on these.
    pub const BULK: [Self; 6] = [Self(2), Self(3), Self(4), Self(5), Self(6), Self(7)];
    pub const COUNT: usize = 8;

    pub fn all() -> impl Iterator<Item = Self> {
        (0..Self::COUNT as u8).map(Self)
    }

    pub(super) fn from_bits(bits: u64) -> Self {
        Self(bits as u8)
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }
}
