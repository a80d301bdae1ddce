//! `notify_host`: notifies for the player at a listen server or in standalone play, as a lossless client gets them.

use std::mem;

use rustc_hash::FxHashMap;

use super::{Touch, World};
use crate::look::{self, Cadence};
use crate::role::NetMode;
use crate::state::{Capture, CaptureScratch, Shadow, Snapshot};

struct HostCopy {
    shadow: Shadow,
    /// What the last notifies were for.
    previous: Snapshot,
}

#[derive(Default)]
pub(super) struct HostCopies {
    copies: FxHashMap<u32, (Cadence, Option<Box<HostCopy>>)>,
    waiting: Vec<u32>,
    scratch: CaptureScratch,
}

impl HostCopies {
    pub fn forget(&mut self, index: u32) {
        self.copies.remove(&index);
    }
}

impl World {
    pub(super) fn queue_host_look(&mut self, index: u32, touch: Touch) {
        if !matches!(self.net_mode, NetMode::Standalone | NetMode::ListenServer) {
            return;
        }
        if let Some((cadence, _)) = self.host.copies.get_mut(&index).filter(|_| touch.has(Touch::FORCED)) {
            *cadence = Cadence::default();
        }
        if !mem::replace(&mut self.slots[index].awaits_host_look, true) {
            self.host.waiting.push(index);
        }
    }

    pub(super) fn notify_host(&mut self) {
        let count = self.host.waiting.len();
        for place in 0..count {
            let index = self.host.waiting[place];
            let slot = &mut self.slots[index];
            if !slot.is_alive() || !slot.awaits_host_look {
                continue;
            }
            if self.host.copies.entry(index).or_default().0.take(self.now, slot.update_frequency) {
                slot.awaits_host_look = false;
                self.batch(|world| world.look_as_host(index));
            } else {
                self.host.waiting.push(index);
            }
        }
        self.host.waiting.drain(..count);
    }

    fn look_as_host(&mut self, index: u32) {
        let slot = &self.slots[index];
        let (class, default) = (slot.class, &self.registry.entries[slot.class_id as usize].default);
        let Some(actor) = slot.actor.as_deref() else { return };
        let mut copy = self.host.copies.entry(index).or_default().1.take().unwrap_or_else(|| {
            Box::new(HostCopy {
                shadow: Shadow::new(&class.layout, default.clone(), class.copies),
                previous: default.clone(),
            })
        });
        let mut scratch = mem::take(&mut self.host.scratch);
        let mut capture = Capture::new(&class.layout, &mut copy.shadow, &mut scratch, self.limits);
        // The look for the network reports flaws.
        look::capture_fields(class, actor, &mut capture, |field| field.notify_host, &mut |_, _| {});

        let changed = || scratch.changes.iter().map(|change| &class.layout.units[change.unit as usize]);
        let mut notified = None;
        for field in changed().filter_map(|unit| unit.field) {
            if notified.replace(field) != Some(field) {
                self.notify(index, field, &copy.previous);
            }
        }
        changed().for_each(|unit| copy.previous.copy_unit(&copy.shadow.snapshot, unit));
        self.host.copies.entry(index).or_default().1 = Some(copy);
        self.host.scratch = scratch;
    }
}
