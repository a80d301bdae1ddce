//! The short name by which a connection knows an actor.

use replicate_core::__private::engine::{BitBuf, BitReader, ones};

/// One actor's place on one connection, from its opening to its closing. Afterwards it may be given to another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ChannelId(pub u32);

/// Some of 64 neighbouring channels, which are dealt with together.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub index: u32,
    pub mask: u64,
}

impl Row {
    pub const WIDTH: usize = 64;

    /// A row with fewer members is quicker to deal with one by one.
    pub const DENSE: usize = 6;

    #[inline]
    pub fn is_sparse(self) -> bool {
        (1..Self::DENSE).fold(self.mask, |mask, _| mask & mask.wrapping_sub(1)) == 0
    }

    /// The same row with other members.
    #[inline]
    pub fn with(self, mask: u64) -> Self {
        Self { mask, ..self }
    }

    /// Its channels' places in it, in order.
    #[inline]
    pub fn places(self) -> impl Iterator<Item = usize> {
        ones(self.mask, 0).map(|place| place % Self::WIDTH)
    }

    /// Adds its channels to a list.
    #[inline]
    pub fn list_in(mut self, list: &mut Vec<ChannelId>) {
        // With a known count, no push has to check for room.
        list.extend((0..self.mask.count_ones()).map(|_| {
            let first = self.first();
            self.mask &= self.mask.wrapping_sub(1);
            first
        }));
    }

    /// In order.
    #[inline]
    pub fn channels(self) -> impl Iterator<Item = ChannelId> {
        ones(self.mask, self.index as usize * Self::WIDTH).map(|number| ChannelId(number as u32))
    }

    #[inline]
    pub fn first(self) -> ChannelId {
        ChannelId(self.index * 64 + self.mask.trailing_zeros())
    }

    /// The number after that of its last channel.
    #[inline]
    pub fn end(self) -> u32 {
        self.index * 64 + 64 - self.mask.leading_zeros()
    }
}

impl ChannelId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// Its place in its row.
    #[inline]
    pub fn place(self) -> usize {
        self.index() % Row::WIDTH
    }

    /// The row that has it alone.
    #[inline]
    pub fn row(self) -> Row {
        Row { index: self.0 / 64, mask: 1 << (self.0 % 64) }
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
