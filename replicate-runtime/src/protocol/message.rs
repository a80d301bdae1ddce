//! The kinds of message in streams and among a packet's unreliable ones. Each starts with its kind.

use replicate_core::__private::engine::{BitBuf, BitReader, END_REASONS, bytes::code_of};
use replicate_core::EndReason;

use super::channel::ChannelId;
use crate::link::{LinkTime, SendStream};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The actor's channel, or to the server its id; the function; the arguments.
    Call,
    /// A channel, the actor's id and class, whether it is temporary, and an absolute update from the class default.
    Open,
    /// A channel, and why it closes.
    Close,
    /// A channel, and an absolute update: one that is too large for a packet, or needs one that is not yet answered.
    /// Then the age of what it needs.
    Update,
    /// The milliseconds since the stream's last such message. What follows in the stream was written at that time.
    Time,
    /// A channel, and its last absolute update.
    TearOff,
    /// An unreliable or sequenced call in a stream: the packet that it would have been in, and then as `Call`.
    LateCall,
    /// One of [`control`](super::control)'s messages.
    Control,
    /// A reliable call that has a reply: its ticket, and then as `Call`.
    Request,
    /// The ticket of a request, and its answer.
    Reply,
    /// How many of the bytes that follow in the stream are to be read at once.
    Group,
}

impl Kind {
    const COMMON: [Self; 7] =
        [Self::Call, Self::Open, Self::Close, Self::Update, Self::Time, Self::TearOff, Self::LateCall];
    /// These share the last code of three bits, and two more bits tell them apart.
    const RARE: [Self; 4] = [Self::Control, Self::Request, Self::Reply, Self::Group];

    #[inline]
    pub fn write(self, out: &mut BitBuf) {
        match (self as u64).checked_sub(Self::Control as u64) {
            None => out.write(self as u64, 3),
            Some(rare) => out.write(Self::Control as u64 | rare << 3, 5),
        }
    }

    #[inline]
    pub fn read(input: &mut BitReader<'_>) -> Self {
        Self::COMMON.get(input.read(3) as usize).copied().unwrap_or_else(|| Self::RARE[input.read(2) as usize])
    }
}

pub fn write_closing(channel: ChannelId, reason: EndReason, out: &mut BitBuf) {
    channel.write(out);
    out.write_varint(code_of(reason, &END_REASONS).into());
}

pub fn read_closing(input: &mut BitReader<'_>) -> Option<(ChannelId, EndReason)> {
    Some((ChannelId::read(input), *END_REASONS.get(usize::try_from(input.read_varint()).ok()?)?))
}

/// Puts messages together, one at a time.
#[derive(Debug, Default)]
pub struct Composer {
    bits: BitBuf,
    time: BitBuf,
    bytes: Vec<u8>,
}

impl Composer {
    #[inline]
    pub fn start(&mut self, kind: Kind) -> &mut BitBuf {
        self.bits.clear();
        kind.write(&mut self.bits);
        &mut self.bits
    }

    /// Composes an absolute update that needs the one of so many milliseconds before, or with zero none.
    pub fn update(&mut self, channel: ChannelId, update: BitReader<'_>, needs: u32) -> BitReader<'_> {
        let out = self.start(Kind::Update);
        channel.write(out);
        out.append(update);
        self.needs(needs);
        self.bits.reader()
    }

    /// Ends such an update.
    pub fn needs(&mut self, milliseconds: u32) {
        self.bits.write_golomb(milliseconds.into(), 6);
    }

    pub fn message(&self) -> &BitBuf {
        &self.bits
    }

    /// Queues the message, and returns the offset of its end.
    pub fn push(&mut self, stream: &mut SendStream) -> u64 {
        stream.push(&self.bits, &mut self.bytes)
    }

    /// Makes a group of the messages from `start` on, none of which has been sent. Returns the offset of its end.
    pub fn group(&mut self, stream: &mut SendStream, start: u64) -> u64 {
        self.start(Kind::Group).write_golomb(stream.end() - start, 6);
        stream.insert(start, &self.bits, &mut self.bytes)
    }

    /// As [`push`](Self::push), for a message whose reader needs to know when it was written.
    pub fn push_timed(&mut self, stream: &mut SendStream, time: LinkTime) -> u64 {
        if let step @ 1.. = stream.set_time(time) {
            self.time.clear();
            Kind::Time.write(&mut self.time);
            self.time.write_golomb(step, 6);
            stream.push(&self.time, &mut self.bytes);
        }
        self.push(stream)
    }
}
