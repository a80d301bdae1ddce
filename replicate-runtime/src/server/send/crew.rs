//! Shares the connections out among threads. The transport is given the same packets in the same order, however many there are.

use std::panic::resume_unwind;
use std::sync::{Mutex, PoisonError};
use std::thread;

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
    helpers: Vec<Helper>,
}

#[derive(Debug, Default)]
struct Helper {
    worker: SendWorker,
    /// What it has written, connection by connection, from later ones to earlier ones.
    served: Vec<Served>,
    /// Where each packet ends in `bytes`.
    ends: Vec<usize>,
    bytes: Vec<u8>,
}

#[derive(Debug)]
struct Served {
    /// That of its share.
    place: usize,
    peer: PeerId,
    id: Option<ConnectionId>,
    sent: Sent,
    first_packet: usize,
}

impl Crew {
    pub fn new(threads: usize) -> Self {
        Self { leader: SendWorker::default(), helpers: (1..threads).map(|_| Helper::default()).collect() }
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
        let needed = self.helpers_needed(shared, connections);
        let Self { leader, helpers } = self;
        let lead = |connection: &mut Connection| {
            let peer = connection.peer();
            shared.meter.charge(Some(peer));
            let sent = leader.send(shared, connection, &mut |packet| {
                shared.meter.sent(packet);
                transport.send(peer, packet);
            });
            connection.id().into_iter().for_each(|id| report(id, sent));
        };
        if needed == 0 {
            with_next_prefetched(connections.iter_mut()).for_each(lead);
            return shared.meter.charge(None);
        }
        let mut shares: Vec<_> = connections.iter_mut().collect();
        // The leader works from the front and needs no buffer. The helpers work from the back until they meet it.
        let queue = Mutex::new(shares.chunks_mut(CONNECTIONS_AT_ONCE).enumerate());
        let queue = || queue.lock().unwrap_or_else(PoisonError::into_inner);
        thread::scope(|scope| {
            // The others do the share of a thread that the system refuses.
            let threads = helpers[..needed].iter_mut().flat_map(|helper| {
                let work = move || helper.serve(shared, std::iter::from_fn(|| queue().next_back()));
                thread::Builder::new().name("replicate-send".into()).spawn_scoped(scope, work)
            });
            let threads: Vec<_> = threads.collect();
            let own = std::iter::from_fn(|| queue().next()).flat_map(|(_, share)| share);
            with_next_prefetched(own.map(|connection| &mut **connection)).for_each(lead);
            threads.into_iter().for_each(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)));
        });
        let next = |helper: &&mut Helper| helper.served.last().map_or(usize::MAX, |served| served.place);
        while helpers.iter_mut().min_by_key(next).is_some_and(|helper| helper.hand_over(transport, report)) {}
    }

    fn helpers_needed(&self, shared: &Shared<'_>, connections: &Connections) -> usize {
        // The meter charges all that it hears of to one connection at a time.
        if self.helpers.is_empty() || shared.meter.is_on() {
            return 0;
        }
        let updates: usize = connections.iter().map(|connection| connection.channels().pending_count()).sum();
        (updates / UPDATES_PER_THREAD).min(connections.admitted().len()).saturating_sub(1).min(self.helpers.len())
    }
}

impl Helper {
    fn serve<'s, 'c: 's>(
        &mut self,
        shared: &Shared<'_>,
        shares: impl Iterator<Item = (usize, &'s mut [&'c mut Connection])>,
    ) {
        self.worker.start(shared.slots.indices().len());
        for (place, share) in shares {
            for connection in with_next_prefetched(share.iter_mut().rev().map(|connection| &mut **connection)) {
                let first_packet = self.ends.len();
                let sent = self.worker.send(shared, connection, &mut |packet| {
                    self.bytes.extend_from_slice(packet);
                    self.ends.push(self.bytes.len());
                });
                self.served.push(Served { place, peer: connection.peer(), id: connection.id(), sent, first_packet });
            }
        }
    }

    /// Gives the transport the packets of its earliest connection. Returns false if it has none left.
    fn hand_over(&mut self, transport: &mut dyn Transport, report: &mut Report<'_>) -> bool {
        let Some(Served { peer, id, sent, first_packet, .. }) = self.served.pop() else { return false };
        let first_byte = self.ends[..first_packet].last().copied().unwrap_or(0);
        self.ends.drain(first_packet..).fold(first_byte, |start, end| {
            transport.send(peer, &self.bytes[start..end]);
            end
        });
        self.bytes.truncate(first_byte);
        id.into_iter().for_each(|id| report(id, sent));
        true
    }
}

fn with_next_prefetched<'c>(
    connections: impl Iterator<Item = &'c mut Connection>,
) -> impl Iterator<Item = &'c mut Connection> {
    let mut connections = connections.peekable();
    std::iter::from_fn(move || {
        let connection = connections.next()?;
        connections.peek().into_iter().for_each(|next| next.prefetch_sending());
        Some(connection)
    })
}
