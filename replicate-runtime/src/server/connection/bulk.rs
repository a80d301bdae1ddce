//! Keeps a large value from being sent again with each later change, while its acknowledgement is on its way.
//!
//! An update that is large enough starts a *chain*. Until it is acknowledged, the channel's updates may leave out what
//! it carried, and say that they need it; a client that lacks it ignores them. Those that are large themselves join the
//! chain. Any doubt ends the chain, and the next update carries all that is unacknowledged, as usual.

use std::collections::VecDeque;

use crate::server::ids::Timestamp;

#[derive(Debug, Default)]
pub struct BulkChain {
    /// When each was sent, oldest first. Each needs the one before it.
    updates: VecDeque<Timestamp>,
    /// The last flush before the acknowledgement of the one that the oldest needs.
    advanced_after: Option<Timestamp>,
}

impl BulkChain {
    /// Adds an update, as the only one unless it needs the newest.
    pub fn push(&mut self, sent_at: Timestamp, is_chained: bool) {
        if !is_chained {
            self.updates.clear();
            self.advanced_after = None;
        }
        self.updates.push_back(sent_at);
    }

    pub fn newest(&self) -> Option<Timestamp> {
        self.updates.back().copied()
    }

    pub fn contains(&self, sent_at: Timestamp) -> bool {
        self.updates.contains(&sent_at)
    }

    /// Takes in that one of its updates has arrived, and returns whether the client is sure to have applied it.
    ///
    /// It has if the one before came first. Acknowledgements that are heard together do not tell their order.
    pub fn confirm(&mut self, sent_at: Timestamp, last_flush: Timestamp) -> bool {
        self.advanced_after.replace(last_flush) != Some(last_flush)
            && self.updates.pop_front_if(|oldest| *oldest == sent_at).is_some()
    }
}
