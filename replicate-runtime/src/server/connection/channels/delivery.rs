//! What follows from an update's sending, its arrival and its loss.

use replicate_core::__private::engine::prefetch_item;

use super::{CHAINED, Channels};
use crate::link::{Carried, DeliveryStatus, LinkTime};
use crate::protocol::{ChannelId, Row};
use crate::server::connection::channel::{ChannelFlags, Stage, Time};
use crate::server::ids::Timestamp;

impl Channels {
    /// Notes an update that goes in a packet, on an open channel that is not plain or with much in it.
    pub fn on_sent(&mut self, id: ChannelId, is_bulk: bool, is_chained: bool) {
        let now = self.now();
        self.rows.set_unusual(id, true);
        if let Some(catch_up) = self.catch_ups.get_mut(&id).filter(|_| !is_chained) {
            catch_up.sent_at.get_or_insert(now);
        }
        if is_bulk {
            self.list[id.index()].flags |= ChannelFlags::HAS_BULK;
            self.chains.entry(id).or_default().push(now, is_chained);
        } else if !is_chained {
            self.end_chain(id);
        }
    }

    /// When the newest large update was sent that is on its way in a packet.
    #[inline]
    pub fn newest_bulk(&self, id: ChannelId) -> Option<Timestamp> {
        self[id].flags.contains(ChannelFlags::HAS_BULK).then(|| self.chains[&id].newest()).flatten()
    }

    #[inline]
    pub(super) fn end_chain(&mut self, id: ChannelId) {
        if self[id].flags.contains(ChannelFlags::HAS_BULK) {
            self.list[id.index()].flags -= ChannelFlags::HAS_BULK;
            self.chains.remove(&id);
        }
    }

    /// Takes in what became of the updates sent at `time`.
    #[inline]
    pub fn on_delivery(&mut self, status: DeliveryStatus, time: LinkTime, updates: &[Carried]) {
        let is_news = time >= self.news_from;
        self.news_from = self.news_from.max(time);
        let time = Timestamp::from(time);
        let rows = updates.iter().map(|&Carried { tag, members }| Row { index: tag, mask: members });
        for row in rows.clone().filter(|row| row.is_sparse() && row.index & CHAINED == 0) {
            // Most such rows have one member, and a loop's end would be mispredicted.
            prefetch_item(&self.list, row.first().index());
            prefetch_item(&self.list, row.end() as usize - 1);
        }
        for row in rows {
            // A connection that has been dismissed has no channels.
            if row.index & CHAINED != 0 || self.list.is_empty() {
                self.on_bulk_delivery(Row { index: row.index & !CHAINED, ..row }.first(), status, time);
                continue;
            }
            // A channel that has been put in a stream or opened again since has a later time.
            let row = if is_news { row } else { self.rows.acked_before(row, time, &self.list) };
            let unusual = self.rows.unusual(row);
            match status {
                DeliveryStatus::Acked => self.set(Time::Acked, row, time),
                DeliveryStatus::Lost => row.channels().for_each(|id| self.on_lost(id, time)),
            }
            unusual.channels().for_each(|id| self.on_unusual_delivery(id, status, time));
        }
    }

    fn on_lost(&mut self, id: ChannelId, time: Timestamp) {
        if self[id].stage == Stage::Open && self.get(Time::Sent, id) == time {
            // It has waited since the last one that arrived, or a link that drops the same ones would starve it.
            self.backlog.stop_waiting(id.row());
            self.backlog.start_waiting(id.row(), self.get(Time::Acked, id));
            self.pending.insert(id.0);
        }
    }

    #[cold]
    fn on_unusual_delivery(&mut self, id: ChannelId, status: DeliveryStatus, time: Timestamp) {
        let caught_up_at = self.catch_ups.get(&id).and_then(|catch_up| catch_up.sent_at);
        if status == DeliveryStatus::Acked && caught_up_at.is_some_and(|sent_at| !sent_at.is_after(time)) {
            self.finish_catching_up(id);
        }
        self.on_bulk_delivery(id, status, time);
        if !self[id].flags.intersects(ChannelFlags::CATCHING_UP | ChannelFlags::HAS_BULK) {
            self.rows.set_unusual(id, false);
        }
    }

    #[cold]
    fn on_bulk_delivery(&mut self, id: ChannelId, status: DeliveryStatus, time: Timestamp) {
        let Some(chain) = self.chains.get_mut(&id).filter(|chain| chain.contains(time)) else { return };
        let is_confirmed = status == DeliveryStatus::Acked && chain.confirm(time, self.time.into());
        if !is_confirmed || chain.newest().is_none() {
            self.end_chain(id);
            // Nothing says whether the small updates that needed it were applied.
            self.pending.insert(id.0);
        }
        if is_confirmed {
            self.set(Time::Acked, id.row(), time);
        }
    }
}
