//! The calls that wait for the end of the tick.

use super::slots::SlotIndex;
use crate::class::ClassId;
use crate::id::ActorId;
use crate::role::ConnectionId;
use crate::wire::BitBuf;

/// Where a call is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// From a client.
    Server,
    /// To the actor's owner.
    Client(ConnectionId),
    /// On each of the actor's open channels.
    Everyone,
    /// Into the demo being recorded.
    Recorder,
}

/// A call that waits for the end of the tick.
#[derive(Clone, Debug)]
pub struct OutgoingCall {
    /// The actor.
    pub id: ActorId,
    /// Its slot, which on a server is kept until the call has been sent.
    pub slot: SlotIndex,
    /// Its class.
    pub class: ClassId,
    /// The function's index in that class.
    pub call: usize,
    /// Where it goes.
    pub target: Target,
    /// Its part of [`Outbox::arguments`].
    pub arguments: std::ops::Range<usize>,
}

/// The calls of one tick, in the order made.
#[derive(Debug, Default)]
pub struct Outbox {
    /// The calls.
    pub calls: Vec<OutgoingCall>,
    /// Their arguments, end to end.
    pub arguments: BitBuf,
    /// How many of them were made before the server last travelled.
    pub before_travel: usize,
    pub(super) scratch: BitBuf,
}
