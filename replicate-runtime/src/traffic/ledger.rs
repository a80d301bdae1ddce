//! Traffic peer by peer, for the inspector.

use std::mem;

use rustc_hash::FxHashMap;

use super::report::Traffic;
use super::tally::Tally;
use crate::transport::PeerId;

/// What is counted while no peer is being charged is kept under `None`.
#[derive(Debug, Default)]
pub struct Ledger {
    charged: Option<PeerId>,
    current: Tally,
    others: FxHashMap<Option<PeerId>, Tally>,
}

impl Ledger {
    pub(super) fn charge(&mut self, peer: Option<PeerId>) {
        if peer != self.charged {
            let tally = self.others.remove(&peer).unwrap_or_default();
            self.others.insert(mem::replace(&mut self.charged, peer), mem::replace(&mut self.current, tally));
        }
    }

    pub(super) fn current(&mut self) -> &mut Tally {
        &mut self.current
    }

    pub fn into_traffic(self) -> impl Iterator<Item = (Option<PeerId>, Traffic)> {
        self.others.into_iter().chain([(self.charged, self.current)]).map(|(peer, mut tally)| (peer, tally.take()))
    }
}
