//! One connection to a server: what arrives on it, and what is sent.

use std::mem;
use std::time::Duration;

use replicate_core::__private::engine::{
    BitBuf, Closing, Delivery, Direction, Engine, LinkState, Target, write_handle,
};
use replicate_core::World;

use super::channels::{Channels, Message};
use super::handshake::Handshake;
use crate::disconnect::{Ending, Side};
use crate::link::{Link, LinkTime, PacketScratch, PacketWriter, ReceivedPacket, StreamId, TooLong};
use crate::protocol::calls::{CallOrder, Sequencer, UnreliableCalls, report_dropped};
use crate::protocol::message::{Composer, Kind, read_closing};
use crate::protocol::replies::{read_reply, write_ticket};
use crate::protocol::{ChannelId, control};
use crate::stats::ConnectionStats;
use crate::traffic::Meter;
use crate::transport::PeerId;

#[derive(Debug)]
pub struct Session {
    peer: PeerId,
    link: Link,
    channels: Channels,
    began_at: Duration,
    /// That of the last flush.
    time: LinkTime,
    is_saturated: bool,
    unreliable: UnreliableCalls,
    sequencer: Sequencer,
    packet: ReceivedPacket,
    message: BitBuf,
    composer: Composer,
    scratch: PacketScratch,
}

/// The parts of a client that outlive its session.
pub struct Scope<'a> {
    pub world: &'a mut World,
    pub handshake: &'a mut Handshake,
    pub meter: &'a Meter,
    pub now: Duration,
}

impl Session {
    pub fn new(peer: PeerId, budget: u32, now: Duration) -> Self {
        Self {
            peer,
            link: Link::new(Side::Client, budget, now),
            channels: Channels::default(),
            began_at: now,
            time: LinkTime(0),
            is_saturated: false,
            unreliable: UnreliableCalls::default(),
            sequencer: Sequencer::default(),
            packet: ReceivedPacket::default(),
            message: BitBuf::default(),
            composer: Composer::default(),
            scratch: PacketScratch::default(),
        }
    }

    pub fn peer(&self) -> PeerId {
        self.peer
    }

    pub fn link(&self) -> &Link {
        &self.link
    }

    pub fn stats(&self) -> ConnectionStats {
        self.link.stats(self.channels.len(), self.is_saturated)
    }

    /// Takes in a packet: its streams first, then its unreliable messages, then its updates.
    pub fn receive(&mut self, bytes: &[u8], mut scope: Scope<'_>) -> Result<(), Ending> {
        let packet = &mut self.packet;
        if !self.link.parse(bytes, packet)? || !self.channels.parse_packet(scope.world, packet)? {
            return Ok(());
        }
        self.link.accept(packet, scope.now, &mut |_, _, _| {});
        if scope.meter.is_on() {
            self.channels.measure_packet(scope.world, packet, scope.meter);
        }
        let has_segments = !packet.segments.is_empty();
        for id in StreamId::all().take_while(|_| has_segments) {
            if self.link.recv_stream(id).unread() > 0 {
                self.read_stream(id, &mut scope)?;
            }
        }
        let (Scope { world, handshake, meter, .. }, packet) = (scope, &self.packet);
        let limits = &handshake.config().limits;
        if handshake.is_admitted() {
            world.replica().hear(handshake.server_time(packet.time), self.link.round_trip());
        }
        for range in &packet.unreliable {
            let mut input = packet.bits.slice(range.clone());
            let kind = Kind::read(&mut input);
            let message = Message { input, bits: &packet.bits, time: packet.time, limits, meter };
            let order = Some(CallOrder::in_packet(packet.number));
            match kind {
                Kind::Call => run_call(&self.channels, &mut self.sequencer, world, message, order)?,
                Kind::Update => _ = self.channels.update(world, message, false)?,
                _ => return Err(Ending::violation("the server sent a reliable message outside a stream")),
            }
        }
        self.channels.apply_packet(world, packet, limits)
    }

    fn read_stream(&mut self, id: StreamId, scope: &mut Scope<'_>) -> Result<(), Ending> {
        let (Scope { world, handshake, meter, .. }, stream) = (scope, self.link.recv_stream_mut(id));
        let max = handshake.config().limits.reliable_bytes;
        let too_long = |TooLong| Ending::over_limit("a message from the server is too large", "reliable_bytes", max);
        // The bytes that the group in hand has left.
        let mut grouped = 0;
        while let Some(size) = stream.peek(max, &mut self.message).map_err(too_long)? {
            let mut input = self.message.reader();
            let (kind, time, limits) = (Kind::read(&mut input), stream.time(), &handshake.config().limits);
            if kind == Kind::Group && grouped == 0 {
                let length = Some(input.read_golomb(6))
                    .filter(|&length| length <= max as u64)
                    .ok_or_else(|| too_long(TooLong))?;
                grouped = size + length as usize;
                if grouped > stream.unread() {
                    break;
                }
                world.replica().group(true);
            }
            stream.skip(size);
            world.replica().date_updates(handshake.server_time(time));
            let mut message = Message { input, bits: &self.message, time, limits, meter };
            match kind {
                Kind::Control => handshake.receive(control::read(input)?, world)?,
                _ if !handshake.is_admitted() => {
                    return Err(Ending::violation("the server sent state before its welcome"));
                }
                Kind::Time => stream.advance_time(input.read_golomb(6)),
                Kind::Open => self.channels.open(world, message, handshake.defaults())?,
                Kind::Update => _ = self.channels.update(world, message, false)?,
                Kind::Group => {}
                Kind::Request => return Err(Ending::violation("the server sent a message that only a client may")),
                Kind::Reply => take_reply(world, message)?,
                Kind::Close => {
                    let (channel, reason) =
                        read_closing(&mut input).ok_or_else(|| Ending::violation("a closing is malformed"))?;
                    self.channels.close(world, channel, Closing::Gone(reason))?;
                }
                Kind::TearOff => {
                    let channel = self.channels.update(world, message, true)?;
                    self.channels.close(world, channel, Closing::TornOff)?;
                }
                Kind::Call => {
                    // It is in order with its channel's opening and closing, so its time does not matter.
                    message.time = LinkTime::MAX;
                    run_call(&self.channels, &mut self.sequencer, world, message, None)?;
                }
                Kind::LateCall => {
                    let order = CallOrder::read_late(&mut message.input);
                    run_call(&self.channels, &mut self.sequencer, world, message, Some(order))?;
                }
            }
            if (1..=size).contains(&grouped) {
                world.replica().group(false);
            }
            grouped = grouped.saturating_sub(size);
        }
        Ok(())
    }

    /// Sends the game's calls, and acknowledgements.
    pub fn flush(&mut self, scope: Scope<'_>, dt: Duration, send: &mut dyn FnMut(&[u8])) {
        let Scope { world, handshake, meter, now } = scope;
        self.time = LinkTime((now - self.began_at).as_millis() as u64).max(self.time.plus(1));
        world.replica().send_moves();
        self.queue_calls(world, meter);
        for message in handshake.take_unsent() {
            control::push(&message, &mut self.composer, self.link.stream_mut(StreamId::MAIN));
        }
        let allowance = self.link.start_flush(now, dt, &mut |_, _, _| {});
        let too_large = self.unreliable.divert_large(&mut self.link, &mut self.composer, self.time);
        let [reliable, large] = [StreamId::MAIN, StreamId::LARGE_CALLS].map(|id| self.link.stream(id).sendable());
        let shares = self.unreliable.share(allowance, reliable, allowance / 2, large);
        let mut packets = PacketWriter::new(&mut self.link, &mut self.scratch, now, self.time, send);
        shares.send_streams(&mut packets);
        self.unreliable.send(&mut self.composer, &mut packets);
        packets.finish();
        report_dropped(world, None, too_large + shares.dropped);
        self.is_saturated = shares.is_saturated;
        // Unreliable calls are refused only for a backlog. Refusing a tick's worth whenever some did not fit would send
        // the rest in bursts, which a narrow link drops.
        let state = LinkState { is_saturated: shares.reliable < reliable, ..world.players().server() };
        world.replica().set_link(state);
    }

    fn queue_calls(&mut self, world: &mut World, meter: &Meter) {
        if world.outbox().calls.is_empty() {
            return;
        }
        let mut outbox = mem::take(world.outbox());
        for call in outbox.calls.drain(..).filter(|call| call.target == Target::Server) {
            let write = |out: &mut BitBuf| {
                write_handle(call.id, out);
                out.write_golomb(call.call as u64, 2);
                out.append(outbox.arguments.slice(call.arguments.clone()));
            };
            let class = world.class(call.class);
            meter.call(class, call.call, call.arguments.len());
            match class.calls[call.call].spec.delivery {
                Delivery::Reliable => {
                    let out = self.composer.start(if call.ticket.is_some() { Kind::Request } else { Kind::Call });
                    call.ticket.into_iter().for_each(|ticket| write_ticket(ticket, out));
                    write(out);
                    self.composer.push(self.link.stream_mut(StreamId::MAIN));
                }
                delivery => self.unreliable.push(delivery == Delivery::Sequenced, write),
            }
        }
        outbox.arguments.clear();
        *world.outbox() = outbox;
    }
}

fn take_reply(world: &mut World, Message { mut input, limits, meter, .. }: Message<'_>) -> Result<(), Ending> {
    let (ticket, answer) = read_reply(&mut input).ok_or_else(|| Ending::violation("a reply is malformed"))?;
    let bits = answer.as_ref().map_or(0, BitBuf::len);
    if bits / 8 > limits.values.value_bytes {
        return Err(Ending::over_limit("a reply is too large", "value_bytes", limits.values.value_bytes));
    }
    if let Some((slot, call)) = world.replica().answer(ticket, answer) {
        meter.reply(world.slots()[slot].class, call, bits);
    }
    Ok(())
}

/// Runs a call from the server, unless its actor is absent or it has been overtaken.
fn run_call(
    channels: &Channels,
    sequencer: &mut Sequencer,
    world: &mut World,
    Message { mut input, time, limits, meter, .. }: Message<'_>,
    order: Option<CallOrder>,
) -> Result<(), Ending> {
    let (channel, index) = (ChannelId::read(&mut input), input.read_golomb(2) as usize);
    let Some((id, slot)) = channels.actor(world, channel, time) else { return Ok(()) };
    let (slots, class) = (world.slots(), world.slots()[slot].class);
    let call = class.calls.get(index).filter(|call| call.spec.direction != Direction::Server && !input.has_failed());
    let spec = call.ok_or_else(|| Ending::violation("the server called what is not a client function"))?.spec;
    if input.remaining() / 8 > limits.values.value_bytes {
        return Err(Ending::over_limit("a call is too large", "value_bytes", limits.values.value_bytes));
    }
    meter.call(class, index, input.remaining());
    let order = order.filter(|_| spec.delivery == Delivery::Sequenced);
    if order.is_none_or(|order| sequencer.admits(id, index, order, |id| slots.find(id).is_some())) {
        world.run_call(slot, index, input, None);
    }
    Ok(())
}
