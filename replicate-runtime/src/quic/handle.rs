//! The game thread's half of a transport. It only copies bytes: encryption and system calls happen in the driver.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use tokio::runtime::Handle;

use super::background::without_quinn_warnings;
use super::error::TASK_STOPPED;
use super::farewells::Farewells;
use super::queues::{Batch, Command, Event, Queues};
use crate::transport::{
    MAX_FAREWELL_BYTES, MAX_PACKET_BYTES, PeerId, Transport, TransportError, TransportEvent, TransportSettings,
};

/// A batch of this size is handed over early, so that sending overlaps the rest of the tick.
const EARLY_FLUSH_BYTES: usize = 64 << 10;

pub(super) struct DriverHandle {
    queues: Arc<Queues>,
    runtime: Handle,
    /// The peers of which the game may still hear.
    open: FxHashSet<PeerId>,
    commands: Batch<Command>,
    events: Batch<Event>,
    /// The next of `events` to give, during a run of polls.
    cursor: Option<usize>,
}

impl DriverHandle {
    /// Starts the task that serves the queues. A client's game waits to hear of its one peer, the `awaited`.
    pub fn spawn<F>(runtime: Handle, awaited: Option<PeerId>, task: impl FnOnce(Arc<Queues>) -> F) -> Self
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let queues = Arc::new(Queues::default());
        let (task, shared) = (runtime.spawn(without_quinn_warnings(task(queues.clone()))), queues.clone());
        // By the time a task is joined its socket is closed, even if it panicked.
        runtime.spawn(async move {
            if let (Err(_), Some(peer)) = (task.await, awaited) {
                shared.inbox().events.push(peer, Event::Failed, TASK_STOPPED.as_bytes());
            }
            shared.task_ended();
        });
        let open = awaited.into_iter().collect();
        Self { queues, runtime, open, commands: Batch::default(), events: Batch::default(), cursor: None }
    }

    pub fn farewells(&self) -> Farewells {
        Farewells::new(self.queues.watch_closing(), self.runtime.clone())
    }

    /// Closes every connection and ends the task.
    pub fn stop(&mut self) {
        self.flush();
        self.open.clear();
        self.queues.stop();
    }
}

impl Transport for DriverHandle {
    fn configure(&mut self, settings: TransportSettings) {
        self.queues.configure(settings);
    }

    /// A run of polls reads one batch, so no flood can prolong it.
    fn poll(&mut self) -> Option<TransportEvent<'_>> {
        let first = self.cursor.take().unwrap_or_else(|| {
            self.queues.take_events(&mut self.events);
            0
        });
        let (index, (peer, event, bytes)) =
            (first..).zip(self.events.iter(first)).find(|&(_, (peer, event, _))| match event {
                Event::Connected(_) => {
                    self.open.insert(peer);
                    true
                }
                Event::Packet => self.open.contains(&peer),
                Event::Closed | Event::TimedOut | Event::Failed => self.open.remove(&peer),
            })?;
        self.cursor = Some(index + 1);
        Some(match event {
            Event::Connected(address) => TransportEvent::Connected(peer, Some(address)),
            Event::Packet => TransportEvent::Packet(peer, bytes),
            Event::Closed => TransportEvent::Closed(peer, bytes),
            Event::TimedOut => TransportEvent::TimedOut(peer),
            Event::Failed => TransportEvent::Failed(peer, TransportError::new(String::from_utf8_lossy(bytes))),
        })
    }

    fn send(&mut self, peer: PeerId, packet: &[u8]) {
        if packet.len() <= MAX_PACKET_BYTES {
            self.commands.push(peer, Command::Send, packet);
        }
        if self.commands.size() >= EARLY_FLUSH_BYTES {
            self.flush();
        }
    }

    fn flush(&mut self) {
        if self.commands.size() > 0 {
            self.queues.post(&mut self.commands);
        }
    }

    fn close(&mut self, peer: PeerId, farewell: &[u8]) {
        if self.open.remove(&peer) {
            self.commands.push(peer, Command::Close, &farewell[..farewell.len().min(MAX_FAREWELL_BYTES)]);
            self.flush();
        }
    }

    fn wait_for_farewells(&mut self) {
        self.farewells().wait_blocking();
    }
}

impl Drop for DriverHandle {
    fn drop(&mut self) {
        self.stop();
    }
}
