//! Where the game's thread and a transport's task trade work: whole batches, so that a tick costs a few locks and
//! one wake-up however many packets it has.

use std::mem;
use std::net::SocketAddr;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::sync::{Notify, watch};

use super::address::canonical;
use crate::transport::{PeerId, TransportSettings};

/// Packets that the task has not yet taken. Only a game that outruns the system's own sending reaches this.
const MAX_OUTBOX_BYTES: usize = 16 << 20;
/// How many more clients than the cap may come (and go) between two of the game's ticks.
const SPARE_ARRIVALS: usize = 64;
/// What a message is counted for beyond its bytes.
pub(super) const MESSAGE_OVERHEAD: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Command {
    Send,
    Close,
}

/// A [`TransportEvent`](crate::transport::TransportEvent) without its peer and bytes.
#[derive(Clone, Copy, Debug)]
pub(super) enum Event {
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
    pub fn push(&mut self, peer: PeerId, kind: Kind, bytes: &[u8]) {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(bytes);
        self.entries.push((peer, kind, start..self.bytes.len()));
    }

    /// The messages from this one on.
    pub fn iter(&self, first: usize) -> impl Iterator<Item = (PeerId, Kind, &[u8])> {
        self.entries[first..].iter().map(|(peer, kind, range)| (*peer, *kind, &self.bytes[range.clone()]))
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn size(&self) -> usize {
        self.bytes.len() + self.entries.len() * MESSAGE_OVERHEAD
    }

    fn clear(&mut self) {
        self.entries.clear();
        self.bytes.clear();
    }
}

/// What the game has yet to poll.
#[derive(Debug, Default)]
pub(super) struct Inbox {
    pub events: Batch<Event>,
    /// How often the game has emptied it. Each peer's share starts afresh when this changes.
    pub round: u64,
    /// The peers that have connected in this round.
    arrivals: usize,
}

#[derive(Debug, Default)]
struct Outbox {
    commands: Batch<Command>,
    settings: Option<TransportSettings>,
    stop: bool,
    task_ended: bool,
}

impl Batch<Command> {
    fn has_close(&self) -> bool {
        self.entries.iter().any(|&(_, command, _)| command == Command::Close)
    }
}

#[derive(Debug, Default)]
pub(super) struct Queues {
    inbox: Mutex<Inbox>,
    outbox: Mutex<Outbox>,
    outbox_changed: Notify,
    /// Changed only under the outbox's lock, so that the task cannot clear it over a close that it has not yet seen.
    is_closing: watch::Sender<bool>,
}

/// The game's side.
impl Queues {
    pub fn take_events(&self, into: &mut Batch<Event>) {
        into.clear();
        let mut inbox = self.inbox();
        mem::swap(&mut inbox.events, into);
        (inbox.round, inbox.arrivals) = (inbox.round + 1, 0);
    }

    /// Empties `commands` into the outbox.
    pub fn post(&self, commands: &mut Batch<Command>) {
        let mut outbox = self.outbox();
        if !outbox.task_ended {
            if commands.has_close() {
                self.is_closing.send_replace(true);
            }
            if outbox.commands.size() == 0 {
                mem::swap(&mut outbox.commands, commands);
            }
            for (peer, command, bytes) in commands.iter(0) {
                if command == Command::Close || outbox.commands.size() < MAX_OUTBOX_BYTES {
                    outbox.commands.push(peer, command, bytes);
                }
            }
        }
        drop(outbox);
        commands.clear();
        self.outbox_changed.notify_one();
    }

    pub fn configure(&self, settings: TransportSettings) {
        self.outbox().settings = Some(settings);
        self.outbox_changed.notify_one();
    }

    /// Asks the task to close every connection and end.
    pub fn stop(&self) {
        let mut outbox = self.outbox();
        outbox.stop = true;
        self.is_closing.send_replace(!outbox.task_ended);
        self.outbox_changed.notify_one();
    }

    pub fn watch_closing(&self) -> watch::Receiver<bool> {
        self.is_closing.subscribe()
    }
}

/// The task's side.
impl Queues {
    pub fn inbox(&self) -> MutexGuard<'_, Inbox> {
        self.inbox.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether a peer may join those that are `open`. Arrivals count too, or clients that come and go could fill the inbox
    /// of a game that has stalled.
    pub fn has_room(&self, open: usize, max: usize) -> bool {
        open < max && self.inbox().arrivals < max.saturating_add(SPARE_ARRIVALS)
    }

    pub fn announce(&self, peer: PeerId, address: SocketAddr) {
        let mut inbox = self.inbox();
        inbox.events.push(peer, Event::Connected(canonical(address)), &[]);
        inbox.arrivals += 1;
    }

    /// Also gives any new settings, and whether to stop after these commands.
    pub fn take_commands(&self, into: &mut Batch<Command>) -> (Option<TransportSettings>, bool) {
        into.clear();
        let mut outbox = self.outbox();
        mem::swap(&mut outbox.commands, into);
        (outbox.settings.take(), outbox.stop)
    }

    pub async fn outbox_changed(&self) {
        self.outbox_changed.notified().await;
    }

    pub async fn stop_requested(&self) {
        while !self.outbox().stop {
            self.outbox_changed().await;
        }
    }

    /// Notes that every close taken so far has gone out.
    pub fn closes_sent(&self) {
        let outbox = self.outbox();
        if !outbox.stop && !outbox.commands.has_close() {
            self.is_closing.send_replace(false);
        }
    }

    pub fn task_ended(&self) {
        let mut outbox = self.outbox();
        outbox.task_ended = true;
        self.is_closing.send_replace(false);
    }

    fn outbox(&self) -> MutexGuard<'_, Outbox> {
        self.outbox.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
