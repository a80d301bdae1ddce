//! A packet's updates: their length, the updates, and then their channels.
//!
//! A baseline and mask like the last update's cost one bit. Channels go in order, as gaps, and apart from the updates so
//! that a client can start to fetch them all from memory before it reads any.

use std::mem;
use std::ops::Range;

use replicate_core::__private::engine::{BitBuf, BitReader, Layout, bit_length, golomb_bits};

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
    let mut section: Option<SectionWriter> = None;
    for (channel, baseline, update) in updates {
        let bits = MOST_FRAME_BITS + MOST_HEADER_BITS + update.bits();
        if let Some(full) = section.take_if(|section| packets.room() < section.owed_bits + bits) {
            full.end(packets);
        }
        let section = section.get_or_insert_with(|| SectionWriter::begin(bits, gap_bits, packets));
        section.push(channel, baseline, update, arena, packets.bits());
        packets.carry(Carried { channel, version: update.version });
    }
    if let Some(last) = section {
        last.end(packets);
    }
}

/// The updates of one packet, being written.
struct SectionWriter {
    start: usize,
    gap_bits: u32,
    /// What the channels so far will take.
    owed_bits: usize,
    next_channel: u32,
    baseline: Baseline,
    short_mask: u32,
}

impl SectionWriter {
    fn begin(bits: usize, gap_bits: u32, packets: &mut PacketWriter<'_>) -> Self {
        packets.begin_updates(bits);
        packets.bits().write(0, LENGTH_BITS);
        let start = packets.bits().len();
        Self { start, gap_bits, owed_bits: 0, next_channel: 0, baseline: Baseline::Latest, short_mask: 0 }
    }

    #[inline(always)]
    fn push(&mut self, channel: u32, baseline: Baseline, update: &Encoded, arena: &BitBuf, out: &mut BitBuf) {
        self.owed_bits += golomb_bits((channel - self.next_channel).into(), self.gap_bits) as usize;
        self.next_channel = channel + 1;
        let same_baseline = mem::replace(&mut self.baseline, baseline) == baseline;
        let same_mask =
            mem::replace(&mut self.short_mask, update.short_mask) == update.short_mask && self.short_mask != 0;
        let values = update.end - update.mask.end;
        if same_baseline && same_mask && values < 64 {
            out.write(update.first_word << 1, values as u32 + 1);
        } else {
            write_in_full((!same_baseline).then_some(baseline), !same_mask, update, arena, out);
        }
    }

    fn end(self, packets: &mut PacketWriter<'_>) {
        let (out, carried) = packets.bits_and_carried();
        out.patch(self.start - LENGTH_BITS as usize, (out.len() - self.start) as u64);
        out.write(self.gap_bits.into(), GAP_SIZE_BITS);
        out.write_golomb(carried.len() as u64, COUNT_BITS);
        let mut next_channel = 0;
        for run in carried.chunk_by(|a, b| a.channel + 1 == b.channel) {
            out.write_golomb((run[0].channel - next_channel).into(), self.gap_bits);
            if run.len() > 1 {
                out.write_zeros((run.len() - 1) * golomb_bits(0, self.gap_bits) as usize);
            }
            next_channel = run[0].channel + run.len() as u32;
        }
        packets.end_packet();
    }
}

/// Writes an update with whichever of its baseline and mask is new.
fn write_in_full(baseline: Option<Baseline>, has_mask: bool, update: &Encoded, arena: &BitBuf, out: &mut BitBuf) {
    if out.write_bit(baseline.is_some() || has_mask) {
        out.write_bit(baseline.is_some());
    }
    if let Some(baseline) = baseline {
        write_baseline(baseline, out);
        out.write_bit(has_mask);
    }
    out.append(arena.slice(if has_mask { update.mask.start } else { update.mask.end }..update.end));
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
