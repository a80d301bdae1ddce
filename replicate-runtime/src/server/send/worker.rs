//! Writes one connection's packets.

use super::picker::{Choice, Picker};
use super::shared::Shared;
use crate::link::{Carried, PacketScratch};
use crate::protocol::message::Composer;
use crate::protocol::section::{self, MAX_UPDATE_BITS, Updates};
use crate::protocol::{ChannelId, Row};
use crate::server::connection::{CHAINED, Connection, Sent, Stage};
use crate::server::encode::{BULK_BITS, UpdateCache};

/// The memory that one thread needs to send.
#[derive(Debug, Default)]
pub struct SendWorker {
    picker: Picker,
    composer: Composer,
    packets: PacketScratch,
    /// The channels that go among the packets' updates.
    rows: Vec<Row>,
    channels: Vec<ChannelId>,
    /// Those that need an opening or update that is not yet answered, each with the age of that.
    dependent: Vec<(ChannelId, u32)>,
    updates_sent: usize,
}

impl SendWorker {
    /// Readies it for a flush of a world with so many slots, and gives the cache that it will send from.
    pub fn start(&mut self, slots: usize) -> &mut UpdateCache {
        self.picker.reset(slots);
        self.picker.cache()
    }

    /// How many updates it has sent since the last call.
    pub fn take_count(&mut self) -> usize {
        std::mem::take(&mut self.updates_sent)
    }

    /// Sends a connection what it has room for.
    pub fn send(&mut self, shared: &Shared<'_>, connection: &mut Connection, transmit: &mut dyn FnMut(&[u8])) -> Sent {
        connection.start_budget(shared.clock, &mut self.composer);
        let bits = connection.room_for_updates().map_or(0, |room| self.pick(shared, connection, room * 8));
        if shared.meter.is_on() {
            let all = self.dependent.iter().map(|&(id, _)| id).chain(self.channels.iter().copied());
            all.for_each(|id| self.measure(shared, connection, id));
        }
        let scratch = (&mut self.packets, &mut self.composer);
        let (mut packets, sent) = connection.write_packets(bits.div_ceil(8), shared.clock.now, scratch, transmit);
        for (id, age) in self.dependent.drain(..) {
            let update = self.picker.updates().bits(id);
            packets.unreliable(self.composer.update(id, update, age));
            if update.remaining() >= BULK_BITS {
                packets.carry([Carried { tag: id.row().index | CHAINED, members: id.row().mask }].into_iter());
            }
        }
        section::write(&self.channels, &mut self.rows, self.picker.updates(), &mut packets);
        self.updates_sent += self.channels.len();
        self.rows.clear();
        self.channels.clear();
        packets.finish();
        sent
    }

    /// Picks updates, and notes what follows for each channel. Returns their bits.
    #[inline]
    fn pick(&mut self, shared: &Shared<'_>, connection: &mut Connection, room: usize) -> usize {
        let mut bits = self.picker.pick(shared, connection, room);
        for place in 0..self.picker.choices().len() {
            let Choice { pending, picked, unusual } = self.picker.choices()[place];
            let mut row = pending.with(picked);
            for id in pending.with(unusual & picked).channels() {
                if !self.commit(shared, connection, id, &mut bits) {
                    row.mask ^= id.row().mask;
                }
            }
            if row.mask != 0 {
                row.list_in(&mut self.channels);
                self.rows.push(row);
            }
            if picked != pending.mask {
                connection.channels_mut().pass_over(pending.with(pending.mask ^ picked));
            }
        }
        connection.channels_mut().on_all_served(&self.rows, &self.channels);
        bits
    }

    /// Notes what follows from an unusual pick. Returns whether it goes among a packet's updates.
    fn commit(&mut self, shared: &Shared<'_>, connection: &mut Connection, id: ChannelId, bits: &mut usize) -> bool {
        let (size, is_chained) = (self.picker.updates().bits(id).remaining(), self.picker.is_chained(id));
        let channels = connection.channels_mut();
        if size > MAX_UPDATE_BITS || channels[id].stage == Stage::Unconfirmed && size >= BULK_BITS {
            *bits -= if size > MAX_UPDATE_BITS { 0 } else { size };
            self.send_in_stream(shared, connection, id);
            return false;
        }
        let needed_age = if channels[id].stage == Stage::Unconfirmed {
            channels.postpone(id);
            Some(channels.acked_age(id))
        } else {
            let needed = channels.newest_bulk(id).filter(|_| is_chained);
            channels.on_sent(id, size >= BULK_BITS, is_chained);
            needed.map(|sent_at| channels.now().since(sent_at))
        };
        if let Some(age) = needed_age {
            channels.on_served(id.row());
            self.dependent.push((id, age));
        }
        needed_age.is_none()
    }

    /// Sends an update through a stream, or leaves it pending while those are full.
    #[cold]
    fn send_in_stream(&mut self, shared: &Shared<'_>, connection: &mut Connection, id: ChannelId) {
        let Some(stream) = connection.stream_for_update(id) else {
            connection.channels_mut().stop_waiting(id.row());
            return connection.channels_mut().mark_pending(id);
        };
        self.picker.make_absolute(shared, connection.channels(), id);
        self.measure(shared, connection, id);
        connection.stream_update(id, stream, self.picker.updates().bits(id), &mut self.composer);
    }

    fn measure(&self, shared: &Shared<'_>, connection: &Connection, id: ChannelId) {
        let class = shared.slots[connection.channels()[id].actor].class;
        shared.meter.update(class, self.picker.updates().bits(id), self.picker.is_absolute(id));
    }
}
