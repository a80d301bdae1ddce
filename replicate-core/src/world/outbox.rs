//! The calls that wait for the end of the tick.

use super::slots::SlotIndex;
use crate::class::ClassId;
use crate::id::ActorId;
use crate::reply::{NoReply, Ticket};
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
    /// What its reply is to bear, if it has one.
    pub ticket: Option<Ticket>,
}

/// The client that a call has come from.
#[derive(Clone, Copy, Debug)]
pub struct Caller {
    /// Its connection.
    pub connection: ConnectionId,
    /// What the reply is to bear, if the call has one.
    pub ticket: Option<Ticket>,
}

/// An answer that waits for the end of the tick.
#[derive(Clone, Debug)]
pub struct OutgoingReply {
    /// Who has asked.
    pub connection: ConnectionId,
    /// With which ticket.
    pub ticket: Ticket,
    /// The class and the index of the function, if those are known.
    pub call: Option<(ClassId, usize)>,
    /// The bits of its result, or why there is none.
    pub answer: Result<BitBuf, NoReply>,
}

/// The calls of one tick, in the order made.
#[derive(Debug, Default)]
pub struct Outbox {
    /// The calls.
    pub calls: Vec<OutgoingCall>,
    /// Their arguments, end to end.
    pub arguments: BitBuf,
    /// The answers to clients' calls.
    pub replies: Vec<OutgoingReply>,
    /// How many of the calls were made before the server last travelled.
    pub before_travel: usize,
    pub(super) scratch: BitBuf,
}

impl Caller {
    /// The reply to its call, if that has one.
    pub fn reply(self, call: Option<(ClassId, usize)>, answer: Result<BitBuf, NoReply>) -> Option<OutgoingReply> {
        Some(OutgoingReply { connection: self.connection, ticket: self.ticket?, call, answer })
    }
}
