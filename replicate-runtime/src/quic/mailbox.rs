//! Where the game's thread and a transport's task trade work: whole batches, so that a tick costs a few locks and
//! one wake-up however many packets it has.

use std::mem;
use std::net::SocketAddr;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::sync::{Notify, watch};

use crate::transport::PeerId;

/// Packets that the task has not yet taken. Only a game that outruns the system's own sending reaches this.
const MAX_OUTBOX_BYTES: usize = 16 * 1024 * 1024;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Order {
    Send,
    Close,
}

/// A [`TransportEvent`](crate::transport::TransportEvent) without its peer and bytes.
#[derive(Clone, Copy, Debug)]
pub(super) enum Report {
    Connected(SocketAddr),
    Packet,
    Closed,
    TimedOut,
    Failed,
}

/// Messages whose bytes share one buffer, which is reused.
#[derive(Debug)]
pub(super) struct Batch<Kind> {
    entries: Vec<(PeerId, Kind, Range<usize>)>,
    bytes: Vec<u8>,
}

impl<Kind> Default for Batch<Kind> {
    fn default() -> Self {
        Self { entries: Vec::new(), bytes: Vec::new() }
    }
}

impl<Kind: Copy> Batch<Kind> {
    /// What a message costs beyond its bytes.
    pub const OVERHEAD: usize = size_of::<(PeerId, Kind, Range<usize>)>();

    pub fn push(&mut self, peer: PeerId, kind: Kind, bytes: &[u8]) {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(bytes);
        self.entries.push((peer, kind, start..self.bytes.len()));
    }

    pub fn get(&self, index: usize) -> Option<(PeerId, Kind, &[u8])> {
        self.entries.get(index).map(|(peer, kind, range)| (*peer, *kind, &self.bytes[range.clone()]))
    }

    pub fn iter(&self) -> impl Iterator<Item = (PeerId, Kind, &[u8])> {
        (0..).map_while(|index| self.get(index))
    }

    pub fn size(&self) -> usize {
        self.bytes.len() + self.entries.len() * Self::OVERHEAD
    }

    pub fn clear(&mut self) {
        self.entries.clear();
        self.bytes.clear();
    }
}

#[derive(Debug, Default)]
pub(super) struct Inbox {
    pub reports: Batch<Report>,
    /// How often the game has emptied it. Each peer's share starts afresh when this changes.
    pub round: u64,
}

#[derive(Debug, Default)]
struct Outbox {
    orders: Batch<Order>,
    stop: bool,
    task_ended: bool,
}

#[derive(Debug, Default)]
pub(super) struct Mailbox {
    inbox: Mutex<Inbox>,
    outbox: Mutex<Outbox>,
    /// Rung when the outbox changes.
    pub bell: Notify,
    /// Changed only under the outbox's lock, so that the task cannot clear it over a farewell it has not yet seen.
    pub farewells_pending: watch::Sender<bool>,
}

/// The game's side.
impl Mailbox {
    pub fn take_reports(&self, into: &mut Batch<Report>) {
        into.clear();
        let mut inbox = self.inbox();
        mem::swap(&mut inbox.reports, into);
        inbox.round += 1;
    }

    /// Empties `orders` into the outbox.
    pub fn post(&self, orders: &mut Batch<Order>) {
        let mut outbox = self.outbox();
        if !outbox.task_ended {
            if orders.iter().any(|(_, order, _)| order == Order::Close) {
                self.farewells_pending.send_replace(true);
            }
            if outbox.orders.size() == 0 {
                mem::swap(&mut outbox.orders, orders);
            }
            for (peer, order, bytes) in orders.iter() {
                if order == Order::Close || outbox.orders.size() < MAX_OUTBOX_BYTES {
                    outbox.orders.push(peer, order, bytes);
                }
            }
        }
        drop(outbox);
        orders.clear();
        self.bell.notify_one();
    }

    /// Asks the task to close every connection and end.
    pub fn stop(&self) {
        let mut outbox = self.outbox();
        outbox.stop = true;
        self.farewells_pending.send_replace(!outbox.task_ended);
        self.bell.notify_one();
    }
}

/// The task's side.
impl Mailbox {
    pub fn inbox(&self) -> MutexGuard<'_, Inbox> {
        self.inbox.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Also tells whether to stop after these orders.
    pub fn take_orders(&self, into: &mut Batch<Order>) -> bool {
        into.clear();
        let mut outbox = self.outbox();
        mem::swap(&mut outbox.orders, into);
        outbox.stop
    }

    pub async fn stop_requested(&self) {
        while !self.outbox().stop {
            self.bell.notified().await;
        }
    }

    /// Notes that every farewell taken so far has gone out.
    pub fn farewells_sent(&self) {
        let outbox = self.outbox();
        if !outbox.stop && outbox.orders.iter().all(|(_, order, _)| order != Order::Close) {
            self.farewells_pending.send_replace(false);
        }
    }

    pub fn task_ended(&self) {
        let mut outbox = self.outbox();
        outbox.task_ended = true;
        self.farewells_pending.send_replace(false);
    }

    fn outbox(&self) -> MutexGuard<'_, Outbox> {
        self.outbox.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
