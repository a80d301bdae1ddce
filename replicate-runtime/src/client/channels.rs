//! The client's channels: reading updates, and applying each as a whole.
//!
//! An update is read to its end before any of it is applied.

use std::ops::Range;
use std::{mem, ptr};

use replicate_core::__private::engine::{
    ActorId, BitBuf, BitReader, Class, ClassId, Closing, Engine, Flags, PendingUpdate, PropertyWords, SlotIndex,
    Snapshot, WorldFull, bit_length, prefetch, read_handle,
};
use replicate_core::{EndReason, World};

use crate::disconnect::Ending;
use crate::limits::Limits;
use crate::link::{LinkTime, ReceivedPacket};
use crate::protocol::ChannelId;
use crate::protocol::delta::{HISTORY_MS, prediction_span};
use crate::protocol::list;
use crate::protocol::section::{Baseline, SectionReader};
use crate::protocol::update::{Value, read_mask, read_property};
use crate::traffic::Meter;

/// How many updates apart the steps of fetching one copy's memory are.
const STRIDE: usize = 4;

/// A value that a property had until an update replaced it. The server may still write differences from it.
#[derive(Clone, Copy, Debug)]
struct Undo {
    replaced_at: LinkTime,
    property: usize,
    value: PropertyWords,
}

#[derive(Debug, Default)]
struct Channel {
    /// It outlasts the closing, so that a late packet can still be read.
    class: Option<&'static Class>,
    /// `NONE` once it has closed.
    id: ActorId,
    slot: SlotIndex,
    opened_at: LinkTime,
    updated_at: LinkTime,
    history: Vec<Undo>,
}

impl Channel {
    /// What its copy has received, if that is still here. A modified server can put another actor under the same id,
    /// by a second opening or by loading a map again, and that one's state may have any layout or none.
    #[inline(always)]
    fn received<'w>(&self, world: &'w World) -> Option<&'w Snapshot> {
        let (class, received) = (self.class?, world.received(self.slot, self.id)?);
        ptr::eq(world.slots()[self.slot].class, class).then_some(received)
    }
}

/// An update that has been read.
#[derive(Clone, Debug)]
struct Parsed {
    channel: ChannelId,
    id: ActorId,
    class: &'static Class,
    /// Nothing that was replaced by this time will be a baseline again.
    settled_at: LinkTime,
    is_owner: Option<bool>,
    values: Range<usize>,
}

#[derive(Debug, Default)]
pub struct Channels {
    list: Vec<Channel>,
    open: usize,
    /// The updates of the packet in hand.
    parsed: Vec<Parsed>,
    ids: Vec<ChannelId>,
    values: Vec<(usize, Value)>,
    mask: Vec<usize>,
}

fn malformed() -> Ending {
    Ending::violation("an update is malformed")
}

impl Channels {
    /// How many are open.
    pub fn len(&self) -> usize {
        self.open
    }

    /// The actor of a channel as it was at `time`, if the copy is still here.
    pub fn actor(&self, world: &World, number: ChannelId, time: LinkTime) -> Option<(ActorId, SlotIndex)> {
        let channel =
            self.list.get(number.index()).filter(|channel| channel.id != ActorId::NONE && channel.opened_at <= time)?;
        channel.received(world).map(|_| (channel.id, channel.slot))
    }

    /// Reads a packet's updates. Returns false if one is for an earlier opening of its channel, whose class is
    /// forgotten: then the packet cannot be read, and is to count as lost.
    pub fn parse_packet(&mut self, world: &World, packet: &ReceivedPacket) -> Result<bool, Ending> {
        self.parsed.clear();
        self.values.clear();
        self.mask.clear();
        let (mut section, time) = (SectionReader::new(packet.bits.slice(packet.updates.clone())), packet.time);
        self.ids.clear();
        self.ids.extend(std::iter::from_fn(|| section.next_channel()));
        (0..3 * STRIDE).take_while(|_| !self.ids.is_empty()).for_each(|furthest| self.prefetch(world, furthest));
        for (place, &number) in self.ids.iter().enumerate() {
            self.prefetch(world, place + 3 * STRIDE);
            let known = self.list.get(number.index()).and_then(|channel| Some((channel, channel.class?)));
            let (channel, class @ Class { layout, .. }) =
                known.ok_or_else(|| Ending::violation("an update is for no channel"))?;
            if channel.opened_at > time {
                return Ok(false);
            }
            let baseline = section.header(layout, &mut self.mask);
            let is_owner = (baseline == Baseline::None).then(|| section.input().read_bit());
            let baseline_at = match baseline {
                Baseline::Latest => Some(channel.updated_at),
                Baseline::Aged(age) => Some(time.minus(age.into())),
                Baseline::None => None,
            };
            let span = baseline_at.map_or(0, |at| prediction_span(time.since(at).min(u32::MAX.into()) as u32));
            // One that has been overtaken is read against nothing, only to get past it.
            let is_news = channel.id != ActorId::NONE && time > channel.updated_at;
            let received = is_news.then(|| channel.received(world)).flatten();
            let first = self.values.len();
            for &index in &self.mask {
                let property = &layout.properties[index];
                let old = baseline_at.map(|at| {
                    match channel.history.iter().find(|undo| undo.property == index && undo.replaced_at > at) {
                        Some(undo) => undo.value,
                        None => received
                            .filter(|_| property.width > 0)
                            .map(|received| received.words_of(property))
                            .unwrap_or_default(),
                    }
                });
                let value = read_property(layout, property, old.as_ref().map(|old| (old, span)), section.input());
                if section.input().has_failed() {
                    return Err(malformed());
                }
                if received.is_some() {
                    self.values.push((index, value));
                }
            }
            if received.is_some() {
                let settled_at = baseline_at.unwrap_or_default();
                self.parsed.push(Parsed {
                    channel: number,
                    id: channel.id,
                    class,
                    settled_at,
                    is_owner,
                    values: first..self.values.len(),
                });
            }
        }
        if section.input().has_failed() { Err(malformed()) } else { Ok(true) }
    }

    /// Counts a packet's updates, up to any whose actor has gone, by reading them once more.
    #[cold]
    pub fn measure_packet(&self, world: &World, packet: &ReceivedPacket, meter: &Meter) {
        let (mut section, mut mask) = (SectionReader::new(packet.bits.slice(packet.updates.clone())), Vec::new());
        while let Some((_, slot)) = section.next_channel().and_then(|number| self.actor(world, number, packet.time)) {
            let class = world.slots()[slot].class;
            let is_absolute = section.header(&class.layout, &mut mask) == Baseline::None;
            meter.values(class, &mask, section.input(), is_absolute);
        }
    }

    /// Goes one pointer further into each of three channels, of which the furthest is at this place in the packet. Memory is then
    /// fetched while updates are being read.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn prefetch(&self, world: &World, furthest: usize) {
        let channel = |strides: usize| self.list.get(self.ids.get(furthest.wrapping_sub(strides * STRIDE))?.index());
        channel(0).into_iter().for_each(prefetch);
        if let Some(channel) = channel(1) {
            channel.history.first().into_iter().for_each(prefetch);
            world.prefetch_copy(channel.slot);
        }
        channel(2).into_iter().for_each(|channel| world.prefetch_values(channel.slot));
    }

    /// Applies what [`parse_packet`](Self::parse_packet) read, to the channels that are still the same.
    pub fn apply_packet(&mut self, world: &mut World, packet: &ReceivedPacket, limits: &Limits) -> Result<(), Ending> {
        let ReceivedPacket { ref bits, time, .. } = *packet;
        for index in 0..self.parsed.len() {
            let parsed = self.parsed[index].clone();
            let channel = &self.list[parsed.channel.index()];
            if channel.id == parsed.id
                && time > channel.updated_at
                && channel.class.is_some_and(|class| ptr::eq(class, parsed.class))
                && channel.received(world).is_some()
            {
                self.apply(world.replica().update(channel.slot), parsed, bits, time, limits)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn apply(
        &mut self,
        mut update: PendingUpdate<'_>,
        parsed: Parsed,
        bits: &BitBuf,
        time: LinkTime,
        limits: &Limits,
    ) -> Result<(), Ending> {
        let channel = &mut self.list[parsed.channel.index()];
        let settled_at = parsed.settled_at.max(time.minus(u64::from(HISTORY_MS) + 1));
        channel.history.drain(..channel.history.partition_point(|undo| undo.replaced_at <= settled_at));
        let (is_opening, room) = (time == channel.opened_at, channel.history.capacity());
        channel.updated_at = time;
        for (index, value) in &self.values[parsed.values] {
            match value {
                Value::Words(words) => {
                    if let Some(value) = update.set_words(*index, words).filter(|_| !is_opening) {
                        channel.history.push(Undo { replaced_at: time, property: *index, value });
                    }
                }
                Value::Blob(range) if range.len() / 8 <= limits.values.value_bytes => {
                    update.set_blob(*index, bits.slice(range.clone()))
                }
                Value::Blob(_) => return Err(too_large(update, limits)),
                Value::List(range) => {
                    let max_bytes = limits.values.value_bytes;
                    let patch = list::read(bits.slice(range.clone()), max_bytes);
                    if patch.and_then(|patch| update.patch_list(*index, &patch, max_bytes)).is_err() {
                        return Err(too_large(update, limits));
                    }
                }
            }
        }
        if channel.history.capacity() > room {
            update.charge((channel.history.capacity() - room) * size_of::<Undo>());
        }
        update.finish(parsed.is_owner).map_err(|WorldFull| {
            Ending::over_limit("the server's actors take too much memory", "world_bytes", limits.world_bytes)
        })
    }

    /// Reads an absolute update, with its values after those of the packet in hand.
    fn parse_absolute(
        &mut self,
        number: ChannelId,
        id: ActorId,
        class: &'static Class,
        input: &mut BitReader<'_>,
    ) -> Result<Parsed, Ending> {
        read_mask(input, &class.layout, &mut self.mask);
        let (is_owner, first) = (Some(input.read_bit()), self.values.len());
        self.values.extend(
            self.mask
                .iter()
                .map(|&index| (index, read_property(&class.layout, &class.layout.properties[index], None, input))),
        );
        let parsed =
            Parsed { channel: number, id, class, settled_at: LinkTime(0), is_owner, values: first..self.values.len() };
        if input.has_failed() { Err(malformed()) } else { Ok(parsed) }
    }

    /// Applies an update that is a message of its own.
    fn apply_message(
        &mut self,
        update: PendingUpdate<'_>,
        parsed: Parsed,
        message: &Message<'_>,
    ) -> Result<(), Ending> {
        let first = parsed.values.start;
        self.apply(update, parsed, message.bits, message.time, message.limits)?;
        self.values.truncate(first);
        Ok(())
    }

    pub fn open(&mut self, world: &mut World, mut message: Message<'_>, defaults: &[Snapshot]) -> Result<(), Ending> {
        let input = &mut message.input;
        let (number, id) = (ChannelId::read(input), read_handle(input));
        let (class_id, is_temporary) =
            (input.read(bit_length(defaults.len().saturating_sub(1) as u64)) as usize, input.read_bit());
        let (class, _) = world.classes().nth(class_id).ok_or_else(|| Ending::violation("an opening is of no class"))?;
        if number.0 >= message.limits.channels {
            return Err(Ending::over_limit("the server opened too many channels", "channels", message.limits.channels));
        }
        message.meter.opening(class);
        message.meter.update(class, *input, true);
        let parsed = self.parse_absolute(number, id, class, input)?;
        if self.list.len() <= number.index() {
            self.list.resize_with(number.index() + 1, Channel::default);
        }
        let channel = &mut self.list[number.index()];
        if channel.id != ActorId::NONE {
            return Err(Ending::violation("a channel was opened twice"));
        }
        let update = world
            .replica()
            .open(id, ClassId::from_usize(class_id), &defaults[class_id], is_temporary)
            .map_err(Ending::violation)?;
        let (slot, time) = (update.slot(), message.time);
        *channel = Channel {
            class: Some(class),
            id,
            slot,
            opened_at: time,
            updated_at: time,
            history: mem::take(&mut channel.history),
        };
        self.open += 1;
        self.apply_message(update, parsed, &message)
    }

    /// Applies an absolute update, unless its channel has closed or has had a later one. Returns the channel.
    pub fn update(&mut self, world: &mut World, mut message: Message<'_>, is_last: bool) -> Result<ChannelId, Ending> {
        let number = ChannelId::read(&mut message.input);
        let Some((id, slot)) = self.actor(world, number, message.time) else { return Ok(number) };
        let class = world.slots()[slot].class;
        message.meter.update(class, message.input, true);
        if is_last || message.time > self.list[number.index()].updated_at {
            let parsed = self.parse_absolute(number, id, class, &mut message.input)?;
            // It may leave out what an earlier one carried, and then says how much earlier.
            let needs = if is_last { 0 } else { message.input.read_golomb(6) };
            if needs == 0 || self.list[number.index()].updated_at.plus(needs) >= message.time {
                self.apply_message(world.replica().update(slot), parsed, &message)?;
            } else {
                self.values.truncate(parsed.values.start);
            }
        }
        Ok(number)
    }

    pub fn close(&mut self, world: &mut World, number: ChannelId, closing: Closing) -> Result<(), Ending> {
        let actor = self.actor(world, number, LinkTime::MAX);
        let channel = self.list.get_mut(number.index()).filter(|channel| channel.id != ActorId::NONE);
        let channel = channel.ok_or_else(|| Ending::violation("a channel was closed that is not open"))?;
        channel.id = ActorId::NONE;
        channel.history.clear();
        self.open -= 1;
        match (actor, closing) {
            (Some((_, slot)), Closing::TornOff) if !world.slots()[slot].flags.has(Flags::KEPT) => {
                world.replica().tear_off(slot)
            }
            (Some((_, slot)), Closing::TornOff) => world.replica().close(slot, EndReason::OutOfSight),
            (Some((_, slot)), Closing::Gone(reason)) => world.replica().close(slot, reason),
            (None, _) => {}
        }
        Ok(())
    }
}

#[cold]
fn too_large(update: PendingUpdate<'_>, limits: &Limits) -> Ending {
    update.abandon();
    Ending::over_limit("a field's value is too large", "value_bytes", limits.values.value_bytes)
}

/// A message about a channel, after its kind.
#[derive(Clone, Copy, Debug)]
pub struct Message<'a> {
    pub input: BitReader<'a>,
    /// What `input` reads from.
    pub bits: &'a BitBuf,
    pub time: LinkTime,
    pub limits: &'a Limits,
    pub meter: &'a Meter,
}
