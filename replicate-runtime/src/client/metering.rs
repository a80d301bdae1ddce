//! A client's traffic statistics. While they are on, what has arrived is read once more, to be counted.

use replicate_core::__private::engine::{BitReader, Class, bit_length, read_handle, sending};
use replicate_core::World;

use super::Client;
use super::channels::Channels;
use crate::protocol::ChannelId;
use crate::protocol::calls::CallOrder;
use crate::protocol::message::Kind;
use crate::protocol::section::{Baseline, SectionReader};
use crate::traffic::{Meter, Traffic};

impl Client {
    /// Starts or stops counting bytes by class, field and call. It is off at first.
    pub fn measure_traffic(&mut self, on: bool) {
        self.meter.switch(on);
    }

    /// Takes what has been counted since the last call, or since [`measure_traffic`](Self::measure_traffic) began. It
    /// is empty while that is off.
    pub fn take_traffic(&mut self) -> Traffic {
        self.meter.take()
    }
}

/// Counts what is about to be applied. It has not been checked yet, so what makes no sense is passed over.
pub struct Arrivals<'a> {
    pub meter: &'a Meter,
    pub channels: &'a Channels,
    pub world: &'a World,
}

impl Arrivals<'_> {
    fn class_of(&self, channel: ChannelId, time: u64) -> Option<&'static Class> {
        self.channels.actor(self.world, channel, time).map(|(_, slot)| sending::slots(self.world)[slot].class)
    }

    /// Counts a packet's updates, up to any whose actor has gone.
    #[cold]
    pub fn updates(&self, input: BitReader<'_>, time: u64) {
        let (mut section, mut mask) = (SectionReader::new(input), Vec::new());
        while let Some(class) = section.next_channel().and_then(|channel| self.class_of(channel, time)) {
            let is_absolute = section.header(&class.layout, &mut mask) == Baseline::None;
            self.meter.values(class, &mask, &mut section.input, is_absolute);
        }
    }

    /// Counts a message, of which the kind has been read.
    #[cold]
    pub fn message(&self, kind: Kind, mut input: BitReader<'_>, time: u64) {
        if kind == Kind::LateCall {
            CallOrder::read_late(&mut input);
        }
        let channel = ChannelId::read(&mut input);
        match (kind, self.class_of(channel, time)) {
            (Kind::Open, _) => {
                read_handle(&mut input);
                let last = sending::classes(self.world).count().saturating_sub(1);
                let (index, _is_temporary) = (input.read(bit_length(last as u64)), input.read_bit());
                if let Some((class, _)) = sending::classes(self.world).nth(index as usize) {
                    self.meter.opening(class);
                    self.meter.update(class, input, true);
                }
            }
            (Kind::Update | Kind::TearOff, Some(class)) => self.meter.update(class, input, true),
            (Kind::Call | Kind::LateCall, Some(class)) => {
                let index = input.read_golomb(2) as usize;
                if index < class.calls.len() {
                    self.meter.call(class, index, input.remaining());
                }
            }
            _ => {}
        }
    }
}
