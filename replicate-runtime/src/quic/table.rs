//! A socket's connections, and which of them need attention.

use std::collections::VecDeque;
use std::mem;
use std::time::{Duration, Instant};

use quinn_proto::ConnectionHandle;
use replicate_core::__private::engine::prefetch_whole;

use super::connection::Connection;

pub(super) struct ConnectionTable {
    /// Indexed by handle, which quinn keeps dense.
    slots: Vec<Slot>,
    ready: VecDeque<ConnectionHandle>,
    /// No connection is due before this.
    earliest: Instant,
    /// Nor is one looked for before this, since that reads every slot.
    next_search: Instant,
}

#[derive(Default)]
struct Slot {
    connection: Option<Box<Connection>>,
    due: Option<Instant>,
    is_ready: bool,
}

impl ConnectionTable {
    pub fn new(now: Instant) -> Self {
        Self { slots: Vec::new(), ready: VecDeque::new(), earliest: now, next_search: now }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Connection> {
        self.slots.iter().filter_map(|slot| slot.connection.as_deref())
    }

    /// When the next connection is due, or `None` if some are ready now.
    pub fn idle_until(&self) -> Option<Instant> {
        self.ready.is_empty().then_some(self.earliest.max(self.next_search))
    }

    /// Adds a connection, or puts back one that was taken.
    pub fn insert(&mut self, mut connection: Box<Connection>) {
        let (index, due) = (connection.handle().0, connection.due());
        if self.slots.len() <= index {
            self.slots.resize_with(index + 1, Slot::default);
        }
        self.earliest = self.earliest.min(due);
        (self.slots[index].connection, self.slots[index].due) = (Some(connection), Some(due));
    }

    pub fn remove(&mut self, handle: ConnectionHandle) -> Option<Box<Connection>> {
        self.slots[handle.0].due = None;
        self.slots[handle.0].connection.take()
    }

    /// Gives a connection to change, which then has something to do.
    pub fn wake(&mut self, handle: ConnectionHandle) -> Option<&mut Connection> {
        let slot = self.slots.get_mut(handle.0)?;
        if !mem::replace(&mut slot.is_ready, true) {
            self.ready.push_back(handle);
            slot.connection.as_deref().into_iter().for_each(prefetch_whole);
        }
        slot.connection.as_deref_mut()
    }

    pub fn wake_due(&mut self, now: Instant) {
        if now < self.earliest.max(self.next_search) {
            return;
        }
        self.earliest = now + Duration::from_secs(3600);
        self.next_search = now + Duration::from_micros(10 * self.slots.len().min(1000) as u64);
        for index in 0..self.slots.len() {
            match self.slots[index].due {
                Some(due) if due <= now => _ = self.wake(ConnectionHandle(index)),
                Some(due) => self.earliest = self.earliest.min(due),
                None => {}
            }
        }
    }

    /// Takes out the next connection that has something to do.
    pub fn take_ready(&mut self) -> Option<Box<Connection>> {
        loop {
            let handle = self.ready.pop_front()?;
            self.slots[handle.0].is_ready = false;
            if let Some(connection) = self.remove(handle) {
                return Some(connection);
            }
        }
    }
}
