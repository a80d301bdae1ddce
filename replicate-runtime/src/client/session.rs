//! One connection to a server: what arrives on it, and what is sent.

use std::time::Duration;

use replicate_core::__private::engine::{BitBuf, Delivery, Direction, Target, motion, sending, write_handle};
use replicate_core::World;

use super::ClientConfig;
use super::channels::{Channels, Message};
use super::handshake::Handshake;
use super::metering::Arrivals;
use crate::disconnect::{Ending, Side};
use crate::link::{Link, PacketScratch, PacketWriter, ReceivedPacket, StreamId, TooLong};
use crate::protocol::ChannelId;
use crate::protocol::calls::{CallOrder, Sequencer, UnreliableCalls, report_dropped};
use crate::protocol::control;
use crate::protocol::message::{Composer, Kind};
use crate::traffic::Meter;
use crate::transport::PeerId;

#[derive(Debug)]
pub struct Session {
    pub peer: PeerId,
    pub link: Link,
    pub channels: Channels,
    began_at: Duration,
    /// The milliseconds of the last flush.
    time: u64,
    unreliable: UnreliableCalls,
    sequencer: Sequencer,
    packet: ReceivedPacket,
    message: BitBuf,
    composer: Composer,
    scratch: PacketScratch,
}

/// The parts of a client that outlive its session.
pub struct Surroundings<'a> {
    pub world: &'a mut World,
    pub handshake: &'a mut Handshake,
    pub config: &'a ClientConfig,
    pub meter: &'a Meter,
    pub now: Duration,
}

impl Session {
    pub fn new(peer: PeerId, config: &ClientConfig, now: Duration) -> Self {
        Self {
            peer,
            link: Link::new(Side::Client, config.budget, now),
            channels: Channels::default(),
            began_at: now,
            time: 0,
            unreliable: UnreliableCalls::default(),
            sequencer: Sequencer::default(),
            packet: ReceivedPacket::default(),
            message: BitBuf::default(),
            composer: Composer::default(),
            scratch: PacketScratch::default(),
        }
    }

    /// Takes in a packet: its streams first, then its unreliable messages, then its updates.
    pub fn receive(&mut self, bytes: &[u8], around: &mut Surroundings<'_>) -> Result<(), Ending> {
        let (packet, limits) = (&mut self.packet, &around.config.limits);
        if !self.link.parse(bytes, around.now, packet)?
            || !self.channels.parse_packet(around.world, packet.bits.slice(packet.updates.clone()), packet.time)?
        {
            return Ok(());
        }
        self.link.accept(packet, around.now, &mut |_, _, _| {});
        if around.meter.is_on() {
            let arrivals = Arrivals { meter: around.meter, channels: &self.channels, world: around.world };
            arrivals.updates(packet.bits.slice(packet.updates.clone()), packet.time);
        }
        for stream in StreamId::all() {
            if self.link.recv_stream(stream).unread() > 0 {
                self.read_stream(stream, around)?;
            }
        }
        let packet = &self.packet;
        if sending::players(around.world).own_id.is_some() {
            let time = around.handshake.origin.saturating_add(packet.time);
            motion::hear(around.world, time, self.link.round_trip());
        }
        for range in &packet.loose {
            let mut input = packet.bits.slice(range.clone());
            let kind = Kind::read(&mut input);
            let message = Message { input, bits: &packet.bits, time: packet.time, limits };
            if around.meter.is_on() {
                Arrivals { meter: around.meter, channels: &self.channels, world: around.world }.message(
                    kind,
                    input,
                    packet.time,
                );
            }
            match kind {
                Kind::Call => run_call(
                    &self.channels,
                    &mut self.sequencer,
                    around.world,
                    message,
                    Some(CallOrder::in_packet(packet.sequence)),
                )?,
                Kind::Update => drop(self.channels.update(around.world, message, false)?),
                _ => return Err(Ending::violation("the server sent a reliable message outside a stream")),
            }
        }
        self.channels.apply_packet(around.world, &packet.bits, packet.time, limits)
    }

    fn read_stream(&mut self, id: StreamId, around: &mut Surroundings<'_>) -> Result<(), Ending> {
        let (world, limits) = (&mut *around.world, &around.config.limits);
        let too_long = |TooLong| {
            Ending::over_limit("a message from the server is too large", "reliable_bytes", limits.reliable_bytes)
        };
        while let Some(size) =
            self.link.recv_stream(id).peek(limits.reliable_bytes, &mut self.message).map_err(too_long)?
        {
            let stream = self.link.recv_stream_mut(id);
            stream.skip(size);
            let mut input = self.message.reader();
            let kind = Kind::read(&mut input);
            motion::date_updates(world, around.handshake.origin.saturating_add(stream.time));
            let mut message = Message { input, bits: &self.message, time: stream.time, limits };
            if around.meter.is_on() {
                let time = if kind == Kind::Call { u64::MAX } else { stream.time };
                Arrivals { meter: around.meter, channels: &self.channels, world }.message(kind, input, time);
            }
            match kind {
                Kind::Control => around.handshake.receive(control::read(input)?, world, around.config)?,
                _ if sending::players(world).own_id.is_none() => {
                    return Err(Ending::violation("the server sent state before its welcome"));
                }
                Kind::Time => stream.time = stream.time.saturating_add(input.read_golomb(6)),
                Kind::Open => self.channels.open(world, message, &around.handshake.defaults)?,
                Kind::Update => drop(self.channels.update(world, message, false)?),
                Kind::Close => self.channels.close(world, ChannelId::read(&mut input), false)?,
                Kind::TearOff => {
                    let number = self.channels.update(world, message, true)?;
                    self.channels.close(world, number, true)?;
                }
                // In order with its channel's opening and closing, so its time does not matter.
                Kind::Call => {
                    run_call(&self.channels, &mut self.sequencer, world, Message { time: u64::MAX, ..message }, None)?
                }
                Kind::LateCall => {
                    let place = CallOrder::read_late(&mut message.input);
                    run_call(&self.channels, &mut self.sequencer, world, message, Some(place))?;
                }
            }
        }
        Ok(())
    }

    /// Sends the game's calls, and acknowledgements.
    pub fn flush(&mut self, around: &mut Surroundings<'_>, dt: Duration, send: &mut dyn FnMut(&[u8])) {
        self.time = ((around.now - self.began_at).as_millis() as u64).max(self.time + 1);
        motion::send_moves(around.world);
        self.queue_calls(around.world, around.meter);
        for reply in around.handshake.replies.drain(..) {
            control::push(&reply.message(around.config), &mut self.composer, self.link.stream_mut(StreamId::MAIN));
        }
        let allowance = self.link.start_flush(around.now, dt, &mut |_, _, _| {});
        let too_large = self.unreliable.divert_large(&mut self.link, &mut self.composer, self.time);
        let shares = self.unreliable.share(
            allowance,
            self.link.stream(StreamId::MAIN).sendable(),
            allowance / 2,
            self.link.stream(StreamId::LARGE_CALLS).sendable(),
        );
        let mut packets = PacketWriter::new(&mut self.link, &mut self.scratch, around.now, self.time, send);
        shares.send_streams(&mut packets);
        self.unreliable.send(&mut self.composer, &mut packets);
        packets.finish();
        report_dropped(around.world, None, too_large + shares.dropped);
        sending::players(around.world).server.is_saturated = shares.is_saturated;
    }

    fn queue_calls(&mut self, world: &mut World, meter: &Meter) {
        if sending::outbox(world).calls.is_empty() {
            return;
        }
        let mut outbox = std::mem::take(sending::outbox(world));
        for call in outbox.calls.drain(..).filter(|call| call.target == Target::Server) {
            let write = |out: &mut BitBuf| {
                write_handle(call.id, out);
                out.write_golomb(call.call as u64, 2);
                out.append(outbox.arguments.slice(call.arguments.clone()));
            };
            let class = sending::class(world, call.class);
            meter.call(class, call.call, call.arguments.len());
            match class.calls[call.call].spec.delivery {
                Delivery::Reliable => {
                    write(self.composer.start(Kind::Call));
                    self.composer.push(self.link.stream_mut(StreamId::MAIN));
                }
                delivery => self.unreliable.push(delivery == Delivery::Sequenced, write),
            }
        }
        outbox.arguments.clear();
        *sending::outbox(world) = outbox;
    }
}

/// Runs a call from the server, unless its actor is absent or it has been overtaken.
fn run_call(
    channels: &Channels,
    sequencer: &mut Sequencer,
    world: &mut World,
    message: Message<'_>,
    place: Option<CallOrder>,
) -> Result<(), Ending> {
    let mut input = message.input;
    let (number, index) = (ChannelId::read(&mut input), input.read_golomb(2) as usize);
    let Some((id, slot)) = channels.actor(world, number, message.time) else { return Ok(()) };
    let slots = sending::slots(world);
    let call = slots[slot]
        .class
        .calls
        .get(index)
        .filter(|call| call.spec.direction != Direction::Server && !input.has_failed());
    let spec = call.ok_or_else(|| Ending::violation("the server called what is not a client function"))?.spec;
    if input.remaining() / 8 > message.limits.values.value_bytes {
        return Err(Ending::over_limit("a call is too large", "value_bytes", message.limits.values.value_bytes));
    }
    let place = place.filter(|_| spec.delivery == Delivery::Sequenced);
    if place.is_none_or(|place| sequencer.admits(id, index, place, |id| slots.find(id).is_some())) {
        sending::run_call(world, slot, index, input, None);
    }
    Ok(())
}
