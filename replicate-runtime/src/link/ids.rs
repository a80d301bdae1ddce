//! What a link counts.

/// A packet's place among those that one side has sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct PacketNumber(pub u64);

/// Milliseconds since the connection began, by the sender's clock. It is greater in each flush.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct LinkTime(pub u64);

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
