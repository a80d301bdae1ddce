//! A packet's updates: their length, the updates, and then their channels.
//!
//! A baseline and mask like the last update's cost one bit. Channels go in order, as gaps, or as a bitmap if most
//! have an update. They are apart from the updates so that a client can start to fetch them all from memory before it reads any.

use std::mem;

use replicate_core::__private::engine::{BitBuf, BitPacker, BitReader, Layout, bit_length};

use super::channel::{ChannelId, Row};
use super::update::read_mask;
use crate::link::{Carried, MAX_ITEM_BITS, PacketWriter};

/// The largest update that fits in a packet, whichever way it goes.
pub const MAX_UPDATE_BITS: usize = MAX_ITEM_BITS - 64;

const LENGTH_BITS: u32 = 14;
const COUNT_BITS: u32 = 4;
const GAP_SIZE_BITS: u32 = 4;
/// The most that an update takes besides its mask and values.
const MAX_HEADER_BITS: usize = 112;
/// The most that a section takes besides its updates and the gaps between them.
const MAX_FRAME_BITS: usize = 44 + 64;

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

/// What writing a short update takes. It is encoded once for all the connections that it suits.
#[derive(Clone, Copy, Debug, Default)]
#[repr(Rust, packed(4))]
pub struct Encoded {
    header: Header,
    /// All that it takes after an update with the same baseline and another mask, and that many bits; or none if that is over
    /// a word.
    code: u64,
    code_bits: u8,
    /// How many of those it does without after the same mask.
    mask_bits: u8,
    ordinary_bits: u16,
}

impl Encoded {
    /// It is not [ordinary](Self::ordinary_bits) unless it has under `most` bits.
    #[inline]
    pub fn new(baseline: Baseline, mask_bits: usize, mut bits: BitReader<'_>, most: usize) -> Self {
        let (header, length) = (Header::new(baseline, { bits }.take(mask_bits as u64)), bits.remaining());
        let (code, code_bits) = match length {
            ..=62 if header.short_mask().is_some() => (bits.read(length as u32) << 2 | 0b01, length as u8 + 2),
            _ => (0, 0),
        };
        let ordinary_bits = if length < most { length as u16 } else { 0 };
        Self { header, code, code_bits, mask_bits: (mask_bits as u8).wrapping_add(1), ordinary_bits }
    }

    pub fn is_absolute(&self) -> bool {
        { self.header }.baseline() == Baseline::None
    }

    /// Its size, or zero if it is large.
    #[inline]
    pub fn ordinary_bits(&self) -> usize {
        self.ordinary_bits.into()
    }

    /// Whether it has a [code](Self::code_after) to follow this header.
    #[inline]
    fn is_quick_after(&self, previous: Header) -> bool {
        self.code_bits > 0 && (self.header.0 ^ previous.0) >> 32 == 0
    }

    #[inline]
    fn code_after(&self, previous: Header) -> (u64, u32) {
        // Which updates have another mask is too hard to predict to branch on.
        let is_same = { self.header } == previous;
        let saved = u32::from(self.mask_bits) * u32::from(is_same);
        (self.code >> saved & !u64::from(is_same), u32::from(self.code_bits) - saved)
    }
}

/// The update that each channel is to be sent.
pub trait Updates {
    fn encoded(&self, channel: ChannelId) -> &Encoded;
    /// Its mask and values.
    fn bits(&self, channel: ChannelId) -> BitReader<'_>;
}

/// Writes the updates of these rows, which rise and are not empty, into as many packets as they take.
#[inline]
pub fn write(mut rows: &mut [Row], updates: &impl Updates, packets: &mut PacketWriter<'_>) {
    let count: u32 = rows.iter().map(|row| row.mask.count_ones()).sum();
    let mean_gap = rows.last().map_or(0, |last| last.end() / count);
    let gap_bits = bit_length((mean_gap / 2).into()).min(15);
    while let Some(first) = rows.first() {
        packets.begin_updates(MAX_FRAME_BITS + MAX_HEADER_BITS + updates.bits(first.first()).remaining());
        let (room, out) = (packets.room().saturating_sub(MAX_FRAME_BITS + MAX_HEADER_BITS), packets.bits());
        let length_at = out.len();
        out.write(0, LENGTH_BITS);
        let mut cursor = Cursor::new(rows, room, gap_bits);
        write_updates(&mut cursor, updates, out);
        let (begun, left) = (rows.len() - cursor.later.len(), cursor.row.mask);
        out.patch(length_at, (out.len() - length_at) as u64 - u64::from(LENGTH_BITS));
        rows[begun - 1].mask ^= left;
        write_channels(&rows[..begun], gap_bits, out);
        packets.carry(
            rows[..begun].iter().filter(|row| row.mask != 0).map(|row| Carried { tag: row.index, members: row.mask }),
        );
        packets.end_packet();
        rows[begun - 1].mask = left;
        rows = &mut rows[begun - usize::from(left != 0)..];
    }
}

/// How far the writing of one packet's updates has got.
#[derive(Clone, Copy)]
struct Cursor<'r> {
    /// What is left of the row in hand, and the rows after it.
    row: Row,
    later: &'r [Row],
    previous: Header,
    /// The bits left for updates and their gaps, which take at most `each_gap` for each and the rest by the span that they cover.
    room: isize,
    each_gap: isize,
    gap_bits: u32,
}

impl<'r> Cursor<'r> {
    fn new(rows: &'r [Row], room: usize, gap_bits: u32) -> Self {
        let (room, each_gap) = (room as isize - (64 >> gap_bits), (gap_bits + 2 * u32::from(gap_bits > 0)) as isize);
        Self { row: rows[0], later: &rows[1..], previous: Header::default(), room, each_gap, gap_bits }
    }

    #[inline(always)]
    fn peek(&mut self) -> Option<ChannelId> {
        if self.row.mask == 0 {
            let (&next, later) = self.later.split_first()?;
            self.room -= (((next.index - self.row.index) * 64) >> self.gap_bits) as isize + 1;
            (self.row, self.later) = (next, later);
        }
        Some(self.row.first())
    }

    #[inline(always)]
    fn advance(&mut self, header: Header, bits: usize) {
        self.row.mask &= self.row.mask - 1;
        (self.previous, self.room) = (header, self.room - bits as isize - self.each_gap);
    }
}

/// Writes the first update, and as many more as there is room for.
#[inline(never)]
fn write_updates(cursor: &mut Cursor<'_>, updates: &impl Updates, out: &mut BitBuf) {
    let first_at = out.len();
    while let Some(channel) = cursor.peek() {
        let (update, start) = (updates.encoded(channel), out.len());
        if update.is_quick_after(cursor.previous) && cursor.room >= 64 {
            write_quick_ones(cursor, updates, out);
        } else if start == first_at || updates.bits(channel).remaining() as isize <= cursor.room {
            write_in_full(update.header, updates.bits(channel), cursor.previous, out);
            cursor.advance(update.header, out.len() - start);
        } else {
            return;
        }
    }
}

/// Writes some updates while they are short, have one baseline and fit. Most are such, so this loop is kept free of calls.
#[inline(never)]
fn write_quick_ones(cursor: &mut Cursor<'_>, updates: &impl Updates, out: &mut BitBuf) {
    // All that may be written is cleared first, so not too much is tried at once.
    let batch = cursor.room.min(2048);
    let mut own = Cursor { room: batch, ..*cursor };
    let codes = std::iter::from_fn(|| {
        let update = updates.encoded(own.peek()?);
        let (code, bits) =
            (own.room >= 64 && update.is_quick_after(own.previous)).then(|| update.code_after(own.previous))?;
        own.advance(update.header, bits as usize);
        Some((code, bits))
    });
    out.write_each(batch as usize, codes);
    *cursor = Cursor { room: cursor.room - batch + own.room, ..own };
}

#[inline]
fn write_in_full(header: Header, mut bits: BitReader<'_>, previous: Header, out: &mut BitBuf) {
    let (same_baseline, mut out) = (header.baseline() == previous.baseline(), out.packer());
    let same_mask = header.short_mask().filter(|&mask| previous.short_mask() == Some(mask));
    if out.write_bit(!same_baseline || same_mask.is_none()) && out.write_bit(!same_baseline) {
        write_baseline(header.baseline(), &mut out);
        out.write_bit(same_mask.is_none());
    }
    bits.take(same_mask.map_or(0, u32::ilog2).into());
    out.append(bits);
}

fn write_channels(rows: &[Row], gap_bits: u32, out: &mut BitBuf) {
    let (mut out, first) = (out.packer(), rows[0].first());
    out.write(gap_bits.into(), GAP_SIZE_BITS);
    out.write_golomb(rows.iter().map(|row| u64::from(row.mask.count_ones())).sum(), COUNT_BITS);
    out.write_golomb(first.0.into(), gap_bits);
    let mut next = first.0 + 1;
    for row in [rows[0].with(rows[0].mask ^ first.row().mask)].iter().chain(&rows[1..]) {
        if gap_bits > 0 {
            row.channels().for_each(|id| out.write_golomb((id.0 - mem::replace(&mut next, id.0 + 1)).into(), gap_bits));
        } else if row.mask != 0 {
            // A set bit is a channel that is left out.
            while next < row.end() {
                let count = (row.end() - next).min(64 - next % 64);
                out.write(if next / 64 == row.index { !row.mask >> (next % 64) } else { !0 }, count);
                next += count;
            }
        }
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
    input: BitReader<'a>,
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

    /// Where the values are read from. It fails when the channels are malformed, too.
    #[inline]
    pub fn input(&mut self) -> &mut BitReader<'a> {
        &mut self.input
    }

    /// It may be called for all the channels before any update is read.
    #[inline]
    pub fn next_channel(&mut self) -> Option<ChannelId> {
        let gap = (self.left > 0).then(|| match self.next_channel {
            1.. if self.gap_bits == 0 => self.gaps.read_unary(),
            _ => self.gaps.read_golomb(self.gap_bits),
        });
        if self.gaps.has_failed() {
            self.input.fail();
        }
        let channel = self.next_channel.saturating_add(gap.filter(|_| !self.input.has_failed())?).min(u32::MAX.into());
        (self.left, self.next_channel) = (self.left - 1, channel + 1);
        Some(ChannelId(channel as u32))
    }

    /// Reads the baseline, and the mask into `properties`, which holds the previous update's.
    #[inline(always)]
    pub fn header(&mut self, layout: &Layout, properties: &mut Vec<usize>) -> Baseline {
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
            read_mask(input, layout, properties);
        } else if properties.last().is_some_and(|&last| last >= layout.properties.len()) {
            properties.clear();
            input.fail();
        }
        self.baseline
    }
}
