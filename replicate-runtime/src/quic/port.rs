//! The game thread's half of a transport. It only copies bytes: encryption and system calls happen in the task.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use tokio::runtime::Handle;

use super::background::without_quinn_warnings;
use super::error::TASK_STOPPED;
use super::farewells::Farewells;
use super::mailbox::{Batch, Mailbox, Order, Report};
use crate::transport::{MAX_FAREWELL_BYTES, MAX_PACKET_BYTES, PeerId, Transport, TransportError, TransportEvent};

/// A batch of this size is handed over early, so that sending overlaps the rest of the tick.
const EARLY_FLUSH_BYTES: usize = 64 * 1024;

pub(super) struct Port {
    mailbox: Arc<Mailbox>,
    runtime: Handle,
    /// The peers of which the game may still hear.
    open: FxHashSet<PeerId>,
    orders: Batch<Order>,
    reports: Batch<Report>,
    /// The next of `reports` to give, during a run of polls.
    cursor: Option<usize>,
}

impl Port {
    pub fn new(mailbox: Arc<Mailbox>, runtime: Handle, awaited: Option<PeerId>) -> Self {
        let open = awaited.into_iter().collect();
        Self { mailbox, runtime, open, orders: Batch::default(), reports: Batch::default(), cursor: None }
    }

    /// Runs the task that serves the mailbox.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        let mailbox = self.mailbox.clone();
        let awaited = self.open.clone();
        let task = self.runtime.spawn(without_quinn_warnings(task));
        // By the time a task is joined its socket is closed, even if it panicked.
        self.runtime.spawn(async move {
            if task.await.is_err() {
                for peer in awaited {
                    mailbox.inbox().reports.push(peer, Report::Failed, TASK_STOPPED.as_bytes());
                }
            }
            mailbox.task_ended();
        });
    }

    pub fn farewells(&self) -> Farewells {
        Farewells::new(self.mailbox.farewells_pending.subscribe(), self.runtime.clone())
    }

    /// Closes every connection and ends the task.
    pub fn stop(&mut self) {
        self.flush();
        self.open.clear();
        self.mailbox.stop();
    }

    /// The index of the next report for the game. A run of polls reads one batch, so no flood can prolong it.
    fn advance(&mut self) -> Option<usize> {
        let start = self.cursor.take().unwrap_or_else(|| {
            self.mailbox.take_reports(&mut self.reports);
            0
        });
        let mut index = start;
        loop {
            let (peer, report, _) = self.reports.get(index)?;
            let wanted = match report {
                Report::Connected(_) => {
                    self.open.insert(peer);
                    true
                }
                Report::Packet => self.open.contains(&peer),
                Report::Closed | Report::TimedOut | Report::Failed => self.open.remove(&peer),
            };
            if wanted {
                self.cursor = Some(index + 1);
                return Some(index);
            }
            index += 1;
        }
    }
}

impl Transport for Port {
    fn poll(&mut self) -> Option<TransportEvent<'_>> {
        let index = self.advance()?;
        let (peer, report, bytes) = self.reports.get(index)?;
        Some(match report {
            Report::Connected(address) => TransportEvent::Connected(peer, Some(address)),
            Report::Packet => TransportEvent::Packet(peer, bytes),
            Report::Closed => TransportEvent::Closed(peer, bytes),
            Report::TimedOut => TransportEvent::TimedOut(peer),
            Report::Failed => TransportEvent::Failed(peer, TransportError::new(String::from_utf8_lossy(bytes))),
        })
    }

    fn send(&mut self, peer: PeerId, packet: &[u8]) {
        if packet.len() <= MAX_PACKET_BYTES {
            self.orders.push(peer, Order::Send, packet);
        }
        if self.orders.size() >= EARLY_FLUSH_BYTES {
            self.flush();
        }
    }

    fn flush(&mut self) {
        if self.orders.size() > 0 {
            self.mailbox.post(&mut self.orders);
        }
    }

    fn close(&mut self, peer: PeerId, farewell: &[u8]) {
        if self.open.remove(&peer) {
            self.orders.push(peer, Order::Close, &farewell[..farewell.len().min(MAX_FAREWELL_BYTES)]);
            self.flush();
        }
    }
}

impl Drop for Port {
    fn drop(&mut self) {
        self.stop();
    }
}
