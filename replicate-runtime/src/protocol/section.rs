//! A packet's updates. Channels go in order, as gaps, and a baseline or mask like the last one's costs one bit.

use std::ops::Range;

use replicate_core::__private::engine::{BitBuf, BitReader, Layout, bit_length};

use super::update::read_mask;
use crate::link::{Carried, PacketWriter};

const COUNT_BITS: u32 = 11;
const GAP_SIZE_BITS: u32 = 4;
/// The most that an update takes besides its mask and values.
const MOST_HEADER_BITS: usize = 112;

/// What an update's differences are from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Baseline {
    /// The last update that the channel had.
    Latest,
    /// The update from this many milliseconds before the packet.
    Aged(u32),
    /// Nothing: it is absolute.
    None,
}

/// An update, encoded once for all the connections that it suits. Ranges are of the buffer that holds them all.
#[derive(Clone, Debug, Default)]
pub struct Encoded {
    pub version: u32,
    pub is_absolute: bool,
    /// The mask's bits below a set one, or zero if it is too long for that.
    pub short_mask: u32,
    pub mask: Range<usize>,
    /// The values follow the mask, and end here.
    pub end: usize,
    /// Their first 64 bits, which is mostly all of them.
    pub first_word: u64,
}

impl Encoded {
    #[inline]
    pub fn bits(&self) -> usize {
        self.end - self.mask.start
    }
}

/// Writes updates into as many packets as they take. There are `count`, whose channels rise to `last_channel`.
#[inline]
pub fn write<'a>(
    updates: impl Iterator<Item = (u32, Baseline, &'a Encoded)>,
    (count, last_channel): (usize, u32),
    arena: &BitBuf,
    packets: &mut PacketWriter<'_>,
) {
    let gap_bits = bit_length((u64::from(last_channel) / count.max(1) as u64) >> 1).min(15);
    let mut updates = updates.peekable();
    while let Some((_, _, first)) = updates.peek() {
        packets.begin_updates((COUNT_BITS + GAP_SIZE_BITS) as usize + MOST_HEADER_BITS + first.bits());
        let count_at = packets.bits().len();
        packets.bits().write(u64::from(gap_bits) << COUNT_BITS, COUNT_BITS + GAP_SIZE_BITS);
        let (mut written, mut next_channel, mut previous) = (0, 0, (Baseline::Latest, 0));
        while let Some((channel, baseline, update)) = updates.next_if(|(_, _, update)| {
            packets.room() >= MOST_HEADER_BITS + update.bits() && written + 1 < 1 << COUNT_BITS
        }) {
            let out = packets.bits();
            out.write_golomb((channel - next_channel).into(), gap_bits);
            let (same_baseline, same_mask) =
                (baseline == previous.0, update.short_mask == previous.1 && previous.1 != 0);
            if out.write_bit(!(same_baseline && same_mask)) {
                if out.write_bit(!same_baseline) {
                    write_baseline(baseline, out);
                    out.write_bit(!same_mask);
                }
                if !same_mask {
                    out.append(arena.slice(update.mask.clone()));
                }
            }
            let values = update.end - update.mask.end;
            out.write(update.first_word, values.min(64) as u32);
            if values > 64 {
                out.append(arena.slice(update.mask.end + 64..update.end));
            }
            packets.carry(Carried { channel, version: update.version });
            (written, next_channel, previous) = (written + 1, channel + 1, (baseline, update.short_mask));
        }
        packets.bits().patch(count_at, written);
        packets.end_packet();
    }
}

fn write_baseline(baseline: Baseline, out: &mut BitBuf) {
    match baseline {
        Baseline::Latest => out.write(0, 1),
        Baseline::None => out.write(0b01, 2),
        Baseline::Aged(age) => {
            out.write(0b11, 2);
            out.write_golomb(age.into(), 7);
        }
    }
}

/// Reads a packet's updates: for each, [`next_channel`](Self::next_channel), [`header`](Self::header), and its values.
#[derive(Debug)]
pub struct SectionReader<'a> {
    pub input: BitReader<'a>,
    left: u64,
    gap_bits: u32,
    next_channel: u64,
    baseline: Baseline,
}

impl<'a> SectionReader<'a> {
    pub fn new(mut input: BitReader<'a>) -> Self {
        let (left, gap_bits) =
            if input.read_bit() { (input.read(COUNT_BITS), input.read(GAP_SIZE_BITS) as u32) } else { (0, 0) };
        Self { input, left, gap_bits, next_channel: 0, baseline: Baseline::Latest }
    }

    #[inline]
    pub fn next_channel(&mut self) -> Option<u32> {
        self.left = self.left.checked_sub(1).filter(|_| !self.input.has_failed())?;
        let channel = self.next_channel.saturating_add(self.input.read_golomb(self.gap_bits)).min(u32::MAX.into());
        self.next_channel = channel + 1;
        Some(channel as u32)
    }

    /// Reads the baseline, and the mask into `units`, which holds the previous update's.
    #[inline]
    pub fn header(&mut self, layout: &Layout, units: &mut Vec<usize>) -> Baseline {
        let input = &mut self.input;
        let mut has_mask = input.read_bit();
        if has_mask && input.read_bit() {
            self.baseline = match input.read_bit().then(|| input.read_bit()) {
                None => Baseline::Latest,
                Some(false) => Baseline::None,
                Some(true) => Baseline::Aged(input.read_golomb(7) as u32),
            };
            has_mask = input.read_bit();
        }
        if has_mask {
            read_mask(input, layout, units);
        } else if units.last().is_some_and(|&last| last >= layout.units.len()) {
            units.clear();
            input.fail();
        }
        self.baseline
    }
}
