//! Shares the connections out among threads. The transport is given the same packets in the same order, however many there are.

use std::collections::BTreeMap;
use std::panic::resume_unwind;
use std::sync::{Mutex, PoisonError, mpsc};
use std::{iter, thread};

use replicate_core::__private::engine::prefetch_whole;
use replicate_core::ConnectionId;

use super::shared::Shared;
use super::worker::SendWorker;
use crate::server::connection::{Connection, Connections, Sent};
use crate::server::encode::UpdateCache;
use crate::transport::{PeerId, Transport};

/// Starting a thread takes about as long as sending this many updates.
const UPDATES_PER_THREAD: usize = 8192;
/// How many a thread takes from the queue at a time.
const CONNECTIONS_AT_ONCE: usize = 8;

type Report<'a> = dyn FnMut(ConnectionId, Sent) + 'a;

#[derive(Debug)]
pub struct Crew {
    /// The game's own thread.
    leader: SendWorker,
    helpers: Vec<SendWorker>,
}

impl Crew {
    pub fn new(threads: usize) -> Self {
        Self { leader: SendWorker::default(), helpers: (1..threads).map(|_| SendWorker::default()).collect() }
    }

    /// Starts a flush of a world with so many slots, and gives the cache that the game's thread will send from.
    pub fn start(&mut self, slots: usize) -> &mut UpdateCache {
        self.leader.start(slots)
    }

    /// Sends each connection what it has room for.
    pub fn send(
        &mut self,
        shared: &Shared<'_>,
        connections: &mut Connections,
        transport: &mut dyn Transport,
        report: &mut Report<'_>,
    ) {
        // The last flush says how large this one is likely to be.
        let updates: usize = self.helpers.iter_mut().chain([&mut self.leader]).map(SendWorker::take_count).sum();
        let helpers = (updates / UPDATES_PER_THREAD).saturating_sub(1).min(self.helpers.len());
        // The meter charges all that it hears of to one connection at a time.
        if helpers > 0 && !shared.meter.is_on() {
            return self.send_together(helpers, shared, connections, &mut |batch| batch.hand_over(transport, report));
        }
        for connection in prefetched(connections.are_many(), connections.iter_mut()) {
            let peer = connection.peer();
            shared.meter.charge(Some(peer));
            let sent = self.leader.send(shared, connection, &mut |packet| {
                shared.meter.sent(packet);
                transport.send(peer, packet);
            });
            connection.id().into_iter().for_each(|id| report(id, sent));
        }
        shared.meter.charge(None);
    }

    /// Each thread takes the next share. Between its own, the game's thread hands over those whose turn has come.
    fn send_together(
        &mut self,
        helpers: usize,
        shared: &Shared<'_>,
        connections: &mut Connections,
        hand_over: &mut dyn FnMut(Batch),
    ) {
        let mut connections: Vec<_> = connections.iter_mut().collect();
        let queue = Mutex::new(connections.chunks_mut(CONNECTIONS_AT_ONCE).enumerate());
        let serve_next = |worker: &mut SendWorker| {
            let (place, share) = queue.lock().unwrap_or_else(PoisonError::into_inner).next()?;
            Some((place, Batch::write(worker, shared, share)))
        };
        let (mut early, mut next) = (BTreeMap::new(), 0);
        let mut take = |(place, batch)| {
            early.insert(place, batch);
            while let Some(batch) = early.remove(&next) {
                hand_over(batch);
                next += 1;
            }
        };
        thread::scope(|scope| {
            let (done, batches) = mpsc::channel();
            // The others do the share of a thread that the system refuses.
            let threads = self.helpers[..helpers].iter_mut().zip(iter::repeat(done)).flat_map(|(worker, done)| {
                thread::Builder::new().name("replicate-send".into()).spawn_scoped(scope, move || {
                    worker.start(shared.slots.indices().len());
                    iter::from_fn(|| serve_next(worker)).for_each(|batch| _ = done.send(batch));
                })
            });
            let threads: Vec<_> = threads.collect();
            while let Some(own) = serve_next(&mut self.leader) {
                batches.try_iter().chain([own]).for_each(&mut take);
            }
            batches.into_iter().for_each(take);
            threads.into_iter().for_each(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)));
        });
    }
}

/// What has been written for some connections.
#[derive(Debug, Default)]
struct Batch {
    bytes: Vec<u8>,
    /// Whom each packet is for, and where it ends.
    packets: Vec<(PeerId, usize)>,
    reports: Vec<(ConnectionId, Sent)>,
}

impl Batch {
    fn write(worker: &mut SendWorker, shared: &Shared<'_>, connections: &mut [&mut Connection]) -> Self {
        let mut batch = Self { bytes: Vec::with_capacity(32 << 10), ..Self::default() };
        for connection in prefetched(true, connections.iter_mut().map(|connection| &mut **connection)) {
            let peer = connection.peer();
            let sent = worker.send(shared, connection, &mut |packet| {
                batch.bytes.extend_from_slice(packet);
                batch.packets.push((peer, batch.bytes.len()));
            });
            batch.reports.extend(connection.id().map(|id| (id, sent)));
        }
        batch
    }

    fn hand_over(self, transport: &mut dyn Transport, report: &mut Report<'_>) {
        self.packets.into_iter().fold(0, |start, (peer, end)| {
            transport.send(peer, &self.bytes[start..end]);
            end
        });
        self.reports.into_iter().for_each(|(id, sent)| report(id, sent));
    }
}

/// If they `are_many`, starts to fetch the next but one, and what the next points to, as it gives each.
fn prefetched<'c>(
    are_many: bool,
    connections: impl Iterator<Item = &'c mut Connection>,
) -> impl Iterator<Item = &'c mut Connection> {
    let mut connections = connections.peekable();
    let mut next = connections.next();
    iter::from_fn(move || {
        let connection = std::mem::replace(&mut next, connections.next());
        if are_many {
            connections.peek().into_iter().for_each(|later| prefetch_whole(&**later));
            next.iter().for_each(|next| next.prefetch());
        }
        connection
    })
}
