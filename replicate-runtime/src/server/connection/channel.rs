//! One actor on one connection: little more than what the client has acknowledged.

use bitflags::bitflags;
use replicate_core::__private::engine::SlotIndex;

use crate::link::StreamId;
use crate::server::conditions::ConditionSet;
use crate::server::ids::Timestamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Free,
    /// Its actor is relevant, and the opening has yet to be written.
    Waiting,
    /// Its opening, or its state for a group, is in a stream. Later changes say that they need it.
    Unconfirmed,
    Open,
    /// An update too large for a packet is in a stream. Later changes wait for it.
    Blocked,
    /// Its id is used again once all that was said about it has been acknowledged.
    Closing,
}

bitflags! {
    #[derive(Clone, Copy, Debug)]
    pub struct ChannelFlags: u8 {
        /// A condition has turned true on values that the client may lack.
        const CATCHING_UP = 1;
        /// It changed while a stream had its last state.
        const OWED = 1 << 1;
        /// It has a [`BulkChain`](super::bulk::BulkChain).
        const HAS_BULK = 1 << 2;
        /// It is unconfirmed because of a group, and not of its opening.
        const WAS_OPEN = 1 << 3;
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Time {
    /// When the newest state was sent that the client is sure to get; or before its opening, when it began to wait for that.
    Acked,
    /// When it was last sent anything.
    Sent,
}

#[derive(Clone, Copy, Debug)]
pub struct Channel {
    pub actor: SlotIndex,
    /// Each [`Time`] counts only while the channel is outside its row's cohorts.
    pub(super) times: [Timestamp; 2],
    pub conditions: ConditionSet,
    pub stage: Stage,
    /// The stream that its opening or blocking update is in.
    pub stream: StreamId,
    /// How many of its messages are in streams.
    pub unacked_messages: u8,
    pub flags: ChannelFlags,
}

impl Channel {
    /// Whether the client has it, or will.
    #[inline]
    pub fn is_opened(&self) -> bool {
        matches!(self.stage, Stage::Unconfirmed | Stage::Open | Stage::Blocked)
    }

    /// Whether sending a small update on it takes nothing more than noting the time.
    #[inline]
    pub fn is_plain(&self) -> bool {
        (self.stage as u8 ^ Stage::Open as u8) | self.flags.bits() == 0
    }

    /// Whether its updates are the same as those of any other channel with its key.
    #[inline]
    pub fn shares_updates(&self) -> bool {
        self.stage == Stage::Open && !self.flags.contains(ChannelFlags::CATCHING_UP)
    }
}
