//! A packet's updates: their length, the updates, and then their channels.
//!
//! A baseline and mask like the last update's cost one bit. Channels go in order, as gaps, and apart from the updates so
//! that a client can start to fetch them all from memory before it reads any.

use std::mem;
use std::ops::Range;

use replicate_core::__private::engine::{BitBuf, BitPacker, BitReader, Layout, bit_length, golomb_bits};

use super::channel::ChannelId;
use super::update::read_mask;
use crate::link::{Carried, MAX_ITEM_BITS, PacketWriter};

/// The largest update that fits in a packet, whichever way it goes.
pub const MAX_UPDATE_BITS: usize = MAX_ITEM_BITS - 64;

const LENGTH_BITS: u32 = 14;
const COUNT_BITS: u32 = 4;
const GAP_SIZE_BITS: u32 = 4;
/// The most that an update takes besides its mask and values.
const MAX_HEADER_BITS: usize = 112;
/// The most that a section takes besides its updates and their gaps.
const MAX_FRAME_BITS: usize = 44;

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
    /// Its [`bits`](Self::bits) if it fits in a packet, or else zero.
    pub ordinary_bits: u16,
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
        let ordinary_bits = Some(arena.len() - mask.start).filter(|&bits| bits <= MAX_UPDATE_BITS).unwrap_or(0) as u16;
        Self {
            version,
            is_absolute: baseline == Baseline::None,
            ordinary_bits,
            mask,
            end: arena.len(),
            header,
            repeat,
            repeat_bits,
        }
    }

    #[inline]
    pub fn bits(&self) -> usize {
        self.end - self.mask.start
    }
}

/// An update that a channel is to be sent.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pick {
    pub channel: ChannelId,
    pub version: u32,
    /// Which of the encoded ones it is.
    pub entry: u32,
    /// When the channel was last sent one before, in case this is taken back.
    pub sent_before: u32,
}

/// Writes updates, whose channels rise, into as many packets as they take.
#[inline]
pub fn write<'a>(
    mut picks: &[Pick],
    encoded: impl Fn(u32) -> &'a Encoded + Copy,
    arena: &BitBuf,
    packets: &mut PacketWriter<'_>,
) {
    let mean_gap = picks.last().map_or(0, |last| last.channel.0 / picks.len() as u32);
    let gap_bits = bit_length((mean_gap / 2).into()).min(15);
    while let Some(first) = picks.first() {
        packets.begin_updates(MAX_FRAME_BITS + MAX_HEADER_BITS + encoded(first.entry).bits());
        let (room, out) = (packets.room().saturating_sub(MAX_FRAME_BITS + MAX_HEADER_BITS), packets.bits());
        let length_at = out.len();
        out.write(0, LENGTH_BITS);
        let mut tally = Tally { room: room as isize, gap_bits, next_channel: 0 };
        let (written, rest) = picks.split_at(write_updates(picks, encoded, arena, &mut tally, out));
        out.patch(length_at, (out.len() - length_at) as u64 - u64::from(LENGTH_BITS));
        write_channels(written, gap_bits, out);
        packets.carry(written.iter().map(|pick| Carried { tag: pick.channel.0, version: pick.version }));
        packets.end_packet();
        picks = rest;
    }
}

/// The bits that a packet has left for updates and their channels.
#[derive(Clone, Copy)]
struct Tally {
    room: isize,
    gap_bits: u32,
    next_channel: u32,
}

impl Tally {
    /// Counts a channel's gap, which is written later.
    #[inline(always)]
    fn count(&mut self, channel: u32) {
        self.room -= match channel - mem::replace(&mut self.next_channel, channel + 1) {
            0 => golomb_bits(0, self.gap_bits),
            gap => golomb_bits(gap.into(), self.gap_bits),
        } as isize;
    }
}

/// Writes the first update, and as many more as there is room for. Returns how many.
#[inline(never)]
fn write_updates<'a>(
    picks: &[Pick],
    encoded: impl Fn(u32) -> &'a Encoded + Copy,
    arena: &BitBuf,
    tally: &mut Tally,
    out: &mut BitBuf,
) -> usize {
    let (mut count, mut previous) = (0, Header::default());
    while let Some(pick) = picks.get(count) {
        let (update, start) = (encoded(pick.entry), out.len());
        if update.bits() as isize > tally.room && count > 0 {
            break;
        }
        write_in_full(update, mem::replace(&mut previous, update.header), arena, out);
        tally.count(pick.channel.0);
        tally.room -= (out.len() - start) as isize;
        count += 1;
        if picks.get(count).is_some_and(|next| encoded(next.entry).header == previous) {
            count += write_repeats(&picks[count..], encoded, previous, tally, out);
        }
    }
    count
}

/// Writes updates while they are short, have this header and fit. Most are such, so this loop is kept free of calls.
#[inline(never)]
fn write_repeats<'a>(
    picks: &[Pick],
    encoded: impl Fn(u32) -> &'a Encoded,
    header: Header,
    tally: &mut Tally,
    out: &mut BitBuf,
) -> usize {
    let (mut left, mut rest) = (*tally, picks);
    let most_bits = (left.room.max(0) as usize).min(64 * picks.len());
    let repeats = std::iter::from_fn(|| {
        let (pick, later) = rest.split_first()?;
        let Encoded { header: own, repeat, repeat_bits, .. } = *encoded(pick.entry);
        (own == header && repeat_bits > 0 && isize::from(repeat_bits) <= left.room).then(|| {
            left.room -= isize::from(repeat_bits);
            left.count(pick.channel.0);
            rest = later;
            (repeat, repeat_bits.into())
        })
    });
    out.write_each(most_bits, repeats);
    *tally = left;
    picks.len() - rest.len()
}

#[inline]
fn write_in_full(update: &Encoded, previous: Header, arena: &BitBuf, out: &mut BitBuf) {
    let (same_baseline, mut out) = (update.header.baseline() == previous.baseline(), out.packer());
    let same_mask = update.header.short_mask().is_some_and(|mask| previous.short_mask() == Some(mask));
    if out.write_bit(!(same_baseline && same_mask)) && out.write_bit(!same_baseline) {
        write_baseline(update.header.baseline(), &mut out);
        out.write_bit(!same_mask);
    }
    if let (Some(mask), bits @ 1..) = (update.header.short_mask(), update.repeat_bits) {
        out.write(mask.into(), if same_mask { 0 } else { mask.ilog2() });
        out.write_exact(update.repeat >> 1, u32::from(bits) - 1);
    } else {
        out.append(arena.slice(if same_mask { update.mask.end } else { update.mask.start }..update.end));
    }
}

fn write_channels(picks: &[Pick], gap_bits: u32, out: &mut BitBuf) {
    let (mut out, mut next_channel) = (out.packer(), 0);
    out.write(gap_bits.into(), GAP_SIZE_BITS);
    out.write_golomb(picks.len() as u64, COUNT_BITS);
    for run in picks.chunk_by(|pick, next| pick.channel.0 + 1 == next.channel.0) {
        out.write_golomb((run[0].channel.0 - next_channel).into(), gap_bits);
        next_channel = run[0].channel.0 + run.len() as u32;
        // A gap of zero is all zero bits.
        let mut zeros = (run.len() as u32 - 1) * golomb_bits(0, gap_bits);
        while let count @ 1.. = zeros.min(64) {
            out.write_exact(0, count);
            zeros -= count;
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
        let gap = (self.left > 0).then(|| self.gaps.read_golomb(self.gap_bits));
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
