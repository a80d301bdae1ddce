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
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(4))]
pub struct Encoded {
    /// With [`LONG`](Self::LONG) if its mask and values do not fit in a word.
    header: Header,
    /// All that it takes after an update with the same header, and that many bits.
    repeat: u64,
    repeat_bits: u8,
    ordinary_bits: u16,
}

impl Encoded {
    const LONG: u64 = 1 << 63;

    /// It is not [ordinary](Self::ordinary_bits) unless it has under `most` bits.
    #[inline]
    pub fn new(baseline: Baseline, mask_bits: usize, mut bits: BitReader<'_>, most: usize) -> Self {
        let length = bits.remaining();
        let header = Header::new(baseline, bits.take(mask_bits as u64));
        let ordinary_bits = if length < most { length as u16 } else { 0 };
        if length > 62 || header.short_mask().is_none() {
            return Self { header: Header(header.0 | Self::LONG), repeat: 0, repeat_bits: 0, ordinary_bits };
        }
        let value_bits = bits.remaining() as u8;
        Self { header, repeat: bits.read(value_bits.into()) << 1, repeat_bits: value_bits + 1, ordinary_bits }
    }

    #[inline]
    fn header(&self) -> Header {
        Header(self.header.0 & !Self::LONG)
    }

    pub fn is_absolute(&self) -> bool {
        self.header().baseline() == Baseline::None
    }

    /// Its size, or zero if it is large.
    #[inline]
    pub fn ordinary_bits(&self) -> usize {
        self.ordinary_bits.into()
    }

    /// All that it takes after this header, and that many bits, if it is short and has the same baseline.
    #[inline(always)]
    fn code_after(&self, previous: Header) -> Option<(u64, u32)> {
        if self.header.0 == previous.0 {
            return Some((self.repeat, self.repeat_bits.into()));
        }
        let mask = { self.header }.short_mask().filter(|_| (self.header.0 ^ previous.0) >> 32 == 0)?;
        let mask_bits = mask.ilog2();
        let code = (self.repeat >> 1 << mask_bits | u64::from(mask ^ 1 << mask_bits)) << 2 | 0b01;
        Some((code, u32::from(self.repeat_bits) + mask_bits + 1))
    }
}

/// The update that each channel is to be sent.
pub trait Updates<'a>: Copy {
    fn encoded(self, channel: ChannelId) -> &'a Encoded;
    /// Its mask and values.
    fn bits(self, channel: ChannelId) -> BitReader<'a>;
}

/// Writes the updates of some channels into as many packets as they take. They are given twice, in order, and no row is empty.
#[inline]
pub fn write<'a>(
    mut channels: &[ChannelId],
    mut rows: &mut [Row],
    updates: impl Updates<'a>,
    packets: &mut PacketWriter<'_>,
) {
    let mean_gap = channels.last().map_or(0, |last| last.0 / channels.len() as u32);
    let gap_bits = bit_length((mean_gap / 2).into()).min(15);
    while let Some(&first) = channels.first() {
        packets.begin_updates(MAX_FRAME_BITS + MAX_HEADER_BITS + updates.bits(first).remaining());
        let (room, out) = (packets.room().saturating_sub(MAX_FRAME_BITS + MAX_HEADER_BITS), packets.bits());
        let length_at = out.len();
        out.write(0, LENGTH_BITS);
        let (written, rest) = channels.split_at(write_updates(channels, updates, room, gap_bits, out));
        out.patch(length_at, (out.len() - length_at) as u64 - u64::from(LENGTH_BITS));
        // The row that the packet ends in may go on in the next.
        let last = written[written.len() - 1].row();
        let begun = rows.partition_point(|row| row.index <= last.index);
        let left = rows[begun - 1].mask & !(last.mask | (last.mask - 1));
        rows[begun - 1].mask ^= left;
        write_channels(written, &rows[..begun], gap_bits, out);
        packets.carry(rows[..begun].iter().map(|row| Carried { tag: row.index, members: row.mask }));
        packets.end_packet();
        rows[begun - 1].mask = left;
        (channels, rows) = (rest, &mut rows[begun - usize::from(left != 0)..]);
    }
}

/// Writes the first update, and as many more as there is room for with their gaps. Returns how many.
#[inline(never)]
fn write_updates<'a>(
    channels: &[ChannelId],
    updates: impl Updates<'a>,
    room: usize,
    gap_bits: u32,
    out: &mut BitBuf,
) -> usize {
    // The gaps take at most this much each, and the rest by the span that they cover.
    let each_gap = gap_bits as usize + 2 * usize::from(gap_bits > 0);
    let gaps_of = |count: usize| count * each_gap + ((channels[count - 1].0 - channels[0].0) >> gap_bits) as usize;
    let (end, mut count, mut previous, mut words) = (out.len() + room, 0, Header::default(), [0; 64]);
    while let Some(&channel) = channels.get(count) {
        let (update, batch) = (updates.encoded(channel), &channels[count..channels.len().min(count + 128)]);
        if let Some(room @ 64..) = end.checked_sub(out.len() + gaps_of(count + batch.len()))
            && update.code_after(previous).is_some()
        {
            count += write_short_ones(batch, updates, &mut previous, room - 63, &mut words, out);
        } else if count == 0 || out.len() + updates.bits(channel).remaining() + gaps_of(count + 1) <= end {
            write_in_full(update.header(), updates.bits(channel), mem::replace(&mut previous, update.header()), out);
            count += 1;
        } else {
            break;
        }
    }
    count
}

/// Writes updates while they are short and have one baseline, until they have taken so many bits. Most are such, so this loop is
/// kept free of calls. Returns how many.
#[inline(never)]
fn write_short_ones<'a>(
    channels: &[ChannelId],
    updates: impl Updates<'a>,
    previous: &mut Header,
    bits: usize,
    words: &mut [u64; 64],
    out: &mut BitBuf,
) -> usize {
    let (mut rest, mut header) = (channels, *previous);
    let codes = std::iter::from_fn(|| {
        let (&channel, later) = rest.split_first()?;
        let update = updates.encoded(channel);
        update.code_after(header).inspect(|_| (rest, header) = (later, update.header))
    });
    out.write_each(words, bits, codes);
    *previous = header;
    channels.len() - rest.len()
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

fn write_channels(channels: &[ChannelId], rows: &[Row], gap_bits: u32, out: &mut BitBuf) {
    let (mut out, mut next) = (out.packer(), 0);
    out.write(gap_bits.into(), GAP_SIZE_BITS);
    out.write_golomb(channels.len() as u64, COUNT_BITS);
    for id in if gap_bits > 0 { channels } else { &channels[..1] } {
        out.write_golomb((id.0 - mem::replace(&mut next, id.0 + 1)).into(), gap_bits);
    }
    for row in rows.iter().take_while(|_| gap_bits == 0) {
        while next < row.end() {
            // A set bit is a channel that is left out.
            let count = (row.end() - next).min(64 - next % 64);
            out.write(if next / 64 == row.index { !row.mask >> (next % 64) } else { !0 }, count);
            next += count;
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
