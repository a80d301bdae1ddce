//! A packet's updates: their length, the updates, and then their channels.
//!
//! A baseline and mask like the last update's cost one bit. Channels go in order, as gaps, and apart from the updates so
//! that a client can start to fetch them all from memory before it reads any.

use std::mem;
use std::ops::Range;

use replicate_core::__private::engine::{BitBuf, BitPacker, BitReader, Layout, bit_length, golomb_bits};

use super::update::read_mask;
use crate::link::{Carried, PacketWriter};

const LENGTH_BITS: u32 = 14;
const COUNT_BITS: u32 = 4;
const GAP_SIZE_BITS: u32 = 4;
/// The most that an update takes besides its mask and values.
const MOST_HEADER_BITS: usize = 112;
/// The most that a section takes besides its updates and their gaps.
const MOST_FRAME_BITS: usize = 44;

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

/// An update's baseline and mask, in a form that compares at once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Header(u64);

impl Header {
    /// A mask of 32 bits or more is left out, and is never taken for another.
    fn new(baseline: Baseline, mut mask: BitReader<'_>) -> Self {
        let length = mask.remaining() as u32;
        let short_mask = if mask.remaining() < 32 { mask.read(length) | 1 << length } else { 0 };
        let baseline = match baseline {
            Baseline::Latest => 0,
            Baseline::None => 1,
            Baseline::Aged(age) => u64::from(age) + 2,
        };
        Self(baseline << 32 | short_mask)
    }

    #[inline]
    fn baseline(self) -> Baseline {
        match (self.0 >> 32) as u32 {
            0 => Baseline::Latest,
            1 => Baseline::None,
            code => Baseline::Aged(code - 2),
        }
    }

    #[inline]
    fn short_mask(self) -> Option<u32> {
        Some(self.0 as u32).filter(|&mask| mask != 0)
    }
}

/// An update, encoded once for all the connections that it suits. Ranges are of the buffer that holds them all.
#[derive(Clone, Debug, Default)]
pub struct Encoded {
    pub version: u32,
    pub is_absolute: bool,
    pub mask: Range<usize>,
    /// The values follow the mask, and end here.
    pub end: usize,
    header: Header,
    /// All that it takes after an update with the same header, and that many bits; or none if that is over a word.
    repeat: u64,
    repeat_bits: u8,
}

impl Encoded {
    /// The update whose values are the last thing in `arena`.
    #[inline]
    pub fn new(version: u32, baseline: Baseline, mask: Range<usize>, arena: &BitBuf) -> Self {
        let (header, mut values) =
            (Header::new(baseline, arena.slice(mask.clone())), arena.slice(mask.end..arena.len()));
        let (repeat, repeat_bits) = match values.remaining() {
            bits @ ..64 if header.short_mask().is_some() => (values.read(bits as u32) << 1, bits as u8 + 1),
            _ => (0, 0),
        };
        Self { version, is_absolute: baseline == Baseline::None, mask, end: arena.len(), header, repeat, repeat_bits }
    }

    #[inline]
    pub fn bits(&self) -> usize {
        self.end - self.mask.start
    }
}

/// An update that a channel is to be sent.
#[derive(Clone, Copy, Debug)]
pub struct Pick {
    pub channel: u32,
    /// Which of the encoded ones it is.
    pub entry: u32,
}

/// Writes updates, whose channels rise, into as many packets as they take.
#[inline]
pub fn write<'a>(
    mut picks: &[Pick],
    encoded: impl Fn(u32) -> &'a Encoded + Copy,
    arena: &BitBuf,
    packets: &mut PacketWriter<'_>,
) {
    let mean_gap = picks.last().map_or(0, |last| last.channel / picks.len() as u32);
    let gap_bits = bit_length((mean_gap / 2).into()).min(15);
    while let Some(first) = picks.first() {
        packets.begin_updates(MOST_FRAME_BITS + MOST_HEADER_BITS + encoded(first.entry).bits());
        let (room, out) = (packets.room().saturating_sub(MOST_FRAME_BITS + MOST_HEADER_BITS), packets.bits());
        let length_at = out.len();
        out.write(0, LENGTH_BITS);
        let (written, rest) = picks.split_at(write_updates(picks, encoded, arena, (room, gap_bits), out));
        out.patch(length_at, (out.len() - length_at) as u64 - u64::from(LENGTH_BITS));
        write_channels(written, gap_bits, out);
        packets
            .carry(written.iter().map(|pick| Carried { channel: pick.channel, version: encoded(pick.entry).version }));
        packets.end_packet();
        picks = rest;
    }
}

/// Writes the first update, and as many more as fit in `room` with their channels. Returns how many.
#[inline(never)]
fn write_updates<'a>(
    picks: &[Pick],
    encoded: impl Fn(u32) -> &'a Encoded,
    arena: &BitBuf,
    (room, gap_bits): (usize, u32),
    out: &mut BitBuf,
) -> usize {
    let (limit, mut out) = (out.len() + room, out.packer());
    let (mut channel_bits, mut next_channel, mut previous) = (0, 0, Header::default());
    for (count, &Pick { channel, entry }) in picks.iter().enumerate() {
        let update = encoded(entry);
        if out.position() + channel_bits + update.bits() > limit && count > 0 {
            return count;
        }
        let gap = channel - mem::replace(&mut next_channel, channel + 1);
        channel_bits += if gap == 0 { golomb_bits(0, gap_bits) } else { golomb_bits(gap.into(), gap_bits) } as usize;
        if update.header == previous && update.repeat_bits > 0 {
            out.write_exact(update.repeat, update.repeat_bits.into());
        } else {
            out = write_in_full(update, mem::replace(&mut previous, update.header), arena, out);
        }
    }
    picks.len()
}

/// It takes the packer by value, so that its caller can keep that in registers.
#[inline(never)]
fn write_in_full<'a>(update: &Encoded, previous: Header, arena: &BitBuf, mut out: BitPacker<'a>) -> BitPacker<'a> {
    let same_baseline = update.header.baseline() == previous.baseline();
    let same_mask = update.header.short_mask().is_some_and(|mask| previous.short_mask() == Some(mask));
    if out.write_bit(!(same_baseline && same_mask)) && out.write_bit(!same_baseline) {
        write_baseline(update.header.baseline(), &mut out);
        out.write_bit(!same_mask);
    }
    out.append(arena.slice(if same_mask { update.mask.end } else { update.mask.start }..update.end));
    out
}

fn write_channels(picks: &[Pick], gap_bits: u32, out: &mut BitBuf) {
    let (mut out, mut next_channel) = (out.packer(), 0);
    out.write(gap_bits.into(), GAP_SIZE_BITS);
    out.write_golomb(picks.len() as u64, COUNT_BITS);
    for pick in picks {
        match pick.channel - next_channel {
            0 => out.write_exact(0, golomb_bits(0, gap_bits)),
            gap => out.write_golomb(gap.into(), gap_bits),
        }
        next_channel = pick.channel + 1;
    }
}

#[inline(always)]
fn write_baseline(baseline: Baseline, out: &mut BitPacker<'_>) {
    match baseline {
        Baseline::Latest => out.write(0, 1),
        Baseline::None => out.write(0b01, 2),
        Baseline::Aged(age) => {
            out.write(0b11, 2);
            out.write_golomb(age.into(), 7);
        }
    }
}

/// Reads a packet's updates: for each [`next_channel`](Self::next_channel), a [`header`](Self::header) and its values.
#[derive(Debug)]
pub struct SectionReader<'a> {
    /// It fails when the channels are malformed, too.
    pub input: BitReader<'a>,
    gaps: BitReader<'a>,
    left: u64,
    gap_bits: u32,
    next_channel: u64,
    baseline: Baseline,
}

impl<'a> SectionReader<'a> {
    #[inline]
    pub fn new(mut gaps: BitReader<'a>) -> Self {
        let (mut input, mut gap_bits, mut left) = (BitReader::default(), 0, 0);
        if gaps.read_bit() {
            let length = gaps.read(LENGTH_BITS);
            (input, gap_bits, left) =
                (gaps.take(length), gaps.read(GAP_SIZE_BITS) as u32, gaps.read_golomb(COUNT_BITS));
        }
        Self { input, gaps, left, gap_bits, next_channel: 0, baseline: Baseline::Latest }
    }

    /// It may be called for all the channels before any update is read.
    #[inline]
    pub fn next_channel(&mut self) -> Option<u32> {
        let gap = (self.left > 0).then(|| self.gaps.read_golomb(self.gap_bits));
        if self.gaps.has_failed() {
            self.input.fail();
        }
        let channel = self.next_channel.saturating_add(gap.filter(|_| !self.input.has_failed())?).min(u32::MAX.into());
        (self.left, self.next_channel) = (self.left - 1, channel + 1);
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
