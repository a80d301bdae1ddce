//! The short name by which a connection knows an actor.

use replicate_core::__private::engine::{BitBuf, BitReader};

/// One actor's place on one connection, from its opening to its closing. Afterwards it may be given to another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ChannelId(pub u32);

impl ChannelId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub fn write(self, out: &mut BitBuf) {
        out.write_golomb(self.0.into(), 7);
    }

    #[inline]
    pub fn read(input: &mut BitReader<'_>) -> Self {
        Self(input.read_golomb(7).try_into().unwrap_or(u32::MAX))
    }
}
