//! About how much memory a client's copies take, so that no server or demo can exhaust it.

use crate::state::{Property, PropertyKind, Snapshot};
use crate::world::{Slot, SlotIndex};

/// What a copy takes besides its slot, its struct and its values: entries in indices, and the allocator's share.
const OVERHEAD: usize = 256;

/// The copies take more memory than they may.
#[derive(Clone, Copy, Debug)]
pub struct WorldFull;

#[derive(Clone, Copy, Debug, Default)]
struct Value {
    encoded: usize,
    decoded: usize,
    /// The part of that which decoding charged.
    charged: usize,
}

#[derive(Debug, Default)]
struct Account {
    fixed: usize,
    drawing: usize,
    /// Each value that is sent whole, and then each collection.
    values: Box<[Value]>,
}

#[derive(Debug, Default)]
pub(super) struct Ledger {
    /// By slot.
    accounts: Vec<Account>,
    total: usize,
}

impl Ledger {
    #[inline]
    pub fn total(&self) -> usize {
        self.total
    }

    /// Starts to count a copy, unless it is counted already.
    pub fn open(&mut self, index: SlotIndex, slot: &Slot, received: &Snapshot) {
        if self.accounts.len() <= index.as_usize() {
            self.accounts.resize_with(index.as_usize() + 1, Account::default);
        }
        let account = &mut self.accounts[index.as_usize()];
        if account.fixed == 0 {
            account.values = vec![Value::default(); received.blobs().len() + received.lists().len()].into();
            let heads = size_of_val(received.blobs()) + size_of_val(received.lists()) + size_of_val(&*account.values);
            let actor = slot.actor.as_deref().map_or(0, size_of_val);
            account.fixed = OVERHEAD + size_of::<Slot>() + actor + size_of_val(received.words()) + heads;
            self.total += account.fixed;
        }
    }

    pub fn close(&mut self, index: SlotIndex) {
        if let Some(account) = self.accounts.get_mut(index.as_usize()).map(std::mem::take) {
            let values: usize = account.values.iter().map(|value| value.encoded + value.decoded).sum();
            self.total -= account.fixed + account.drawing + values;
        }
    }

    /// Counts a property that has just been received. `decoded` is what decoding it charged, unless that failed, which
    /// leaves the struct its last value.
    #[inline]
    pub fn count_value(&mut self, index: SlotIndex, property: &Property, received: &Snapshot, decoded: Option<usize>) {
        let (place, encoded) = match property.kind {
            PropertyKind::Movement | PropertyKind::Scalar(_) => return,
            PropertyKind::Blob => (property.at, received.blob(property).heap_bytes()),
            PropertyKind::List => (received.blobs().len() + property.at, received.list(property).heap_bytes()),
        };
        let value = &mut self.accounts[index.as_usize()].values[place];
        revise(&mut self.total, &mut value.encoded, encoded);
        if let Some(decoded) = decoded {
            // Decoding does not charge for text and bytes, which are as large as they were sent.
            revise(&mut self.total, &mut value.decoded, decoded + encoded);
            value.charged = decoded;
        }
    }

    /// What decoding last charged for a collection.
    pub fn charged(&self, index: SlotIndex, property: &Property, received: &Snapshot) -> usize {
        self.accounts[index.as_usize()].values[received.blobs().len() + property.at].charged
    }

    /// Counts the samples that a copy is drawn from.
    pub fn count_drawing(&mut self, index: SlotIndex, bytes: usize) {
        revise(&mut self.total, &mut self.accounts[index.as_usize()].drawing, bytes);
    }

    /// Counts memory that is not given back until the world is dropped.
    pub fn count_for_good(&mut self, bytes: usize) {
        self.total += bytes;
    }
}

fn revise(total: &mut usize, counted: &mut usize, bytes: usize) {
    *total = *total - std::mem::replace(counted, bytes) + bytes;
}
