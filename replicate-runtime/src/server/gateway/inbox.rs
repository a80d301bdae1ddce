//! Reads what clients send: packets, and the messages in them.

use std::time::Duration;

use replicate_core::__private::engine::{Direction, Engine, prefetch_whole};
use replicate_core::{ConnectionId, World};

use super::caller::Rules;
use super::scope::Scope;
use super::{Gateway, Phase, peer_at};
use crate::disconnect::{DisconnectReason, Ending, Side};
use crate::link::{StreamId, TooLong};
use crate::protocol::calls::CallOrder;
use crate::protocol::control::{self, ClientControl, MAX_CHAT_BYTES, ToServer};
use crate::protocol::message::Kind;
use crate::server::ids::ConnectionIndex;
use crate::transport::{STILL_HERE, Transport, TransportEvent};

/// More than a message takes besides its arguments or login.
const MESSAGE_OVERHEAD: usize = 64;

/// Is given each line of spectators' chat, which only a relay has a use for.
pub type OnChat<'a> = dyn FnMut(ConnectionId, String) + 'a;

/// The greatest `max_size` of any server function.
pub fn largest_call(world: &World) -> usize {
    let calls = world.classes().flat_map(|(class, _)| &class.calls).map(|call| call.spec);
    let sizes = calls.filter(|spec| spec.direction == Direction::Server).filter_map(|spec| spec.max_size);
    sizes.max().unwrap_or(0) as usize
}

impl Gateway {
    /// The first stage of a tick: lets `dt` pass, takes in all that has arrived, and runs the calls in it.
    pub fn receive(
        &mut self,
        scope: &mut Scope<'_>,
        dt: Duration,
        transport: &mut dyn Transport,
        on_chat: &mut OnChat<'_>,
    ) {
        self.advance(scope.now, dt);
        self.remove_ended(scope.world);
        self.review_absences(scope);
        let span = tracing::debug_span!("receive").entered();
        // What has waited comes before what arrives now.
        for index in (0..self.peers.len()).map(ConnectionIndex::from_usize) {
            if self.peers[index.as_usize()].is_some()
                && let Err(ending) = self.resume(scope, index, on_chat)
            {
                self.end(scope, index, ending);
            }
        }
        while let Some(event) = transport.poll() {
            let (peer, reason) = match event {
                TransportEvent::Connected(peer, address) => {
                    self.connect(scope, peer, address);
                    continue;
                }
                TransportEvent::Packet(peer, bytes) => {
                    scope.meter.charge(Some(peer));
                    scope.meter.received(bytes);
                    if let Some(index) = scope.connections.by_peer(peer)
                        && let Err(ending) = self.read_packet(scope, index, bytes, on_chat)
                    {
                        self.end(scope, index, ending);
                    }
                    scope.meter.charge(None);
                    continue;
                }
                TransportEvent::Closed(peer, farewell) => {
                    (peer, DisconnectReason::from_farewell(farewell, Side::Client))
                }
                TransportEvent::TimedOut(peer) => (peer, DisconnectReason::TimedOut),
                TransportEvent::Failed(peer, cause) => (peer, DisconnectReason::Transport(cause)),
            };
            if let Some(index) = scope.connections.by_peer(peer) {
                if let Some(id) = scope.connections[index].id() {
                    peer_at(&mut self.peers, index).caller.report_waiting(scope.world, id);
                }
                self.remove(scope, index, reason);
            }
        }
        while let Some(connection) = self.recording_changed.pop_first() {
            scope.world.authority().reevaluate_owned(connection);
        }
        drop(span);
        self.events.run_hook(scope.world);
    }

    #[inline]
    fn resume(
        &mut self,
        scope: &mut Scope<'_>,
        index: ConnectionIndex,
        on_chat: &mut OnChat<'_>,
    ) -> Result<(), Ending> {
        let (peer, rules) = (peer_at(&mut self.peers, index), Rules { limits: &self.limits, time: self.rate_time });
        peer.caller.run_held(scope, rules, &mut self.message)?;
        if let Phase::Undecided(login) = &peer.phase {
            let login = (**login).clone();
            self.consider(scope, index, login)?;
        }
        let has_unread = peer_at(&mut self.peers, index).has_unread;
        if has_unread { self.read_streams(scope, index, on_chat) } else { Ok(()) }
    }

    fn read_packet(
        &mut self,
        scope: &mut Scope<'_>,
        index: ConnectionIndex,
        bytes: &[u8],
        on_chat: &mut OnChat<'_>,
    ) -> Result<(), Ending> {
        if scope.connections.are_many() {
            prefetch_whole(&scope.connections[index]);
        }
        let connection = &mut scope.connections[index];
        if bytes == STILL_HERE {
            let peer = peer_at(&mut self.peers, index);
            if let Phase::Admitted = peer.phase {
                // Nor can it load a map meanwhile.
                (peer.heard_at, peer.since) = (self.clock, self.clock);
                connection.link_mut().pause();
            }
            return Ok(());
        }
        if !connection.link().parse(bytes, &mut self.packet)? {
            return Ok(());
        }
        if self.packet.bits.slice(self.packet.updates.clone()).read_bit() {
            return Err(Ending::violation("a client sent state"));
        }
        connection.accept(&mut self.packet, scope.now);
        let peer = peer_at(&mut self.peers, index);
        peer.heard_at = self.clock;
        if peer.phase.is_joining() && !self.packet.unreliable.is_empty() {
            return Err(unexpected(Kind::Call, true));
        }
        if !self.packet.segments.is_empty() {
            self.read_streams(scope, index, on_chat)?;
        }
        let (peer, rules) = (peer_at(&mut self.peers, index), Rules { limits: &self.limits, time: self.rate_time });
        for range in &self.packet.unreliable {
            let mut input = self.packet.bits.slice(range.clone());
            match Kind::read(&mut input) {
                Kind::Call => {
                    peer.caller.receive_unreliable(scope, rules, input, CallOrder::in_packet(self.packet.number))?;
                }
                kind => return Err(unexpected(kind, false)),
            }
        }
        Ok(())
    }

    /// Reads whole messages, up to one that has to wait for the connection's rates.
    fn read_streams(
        &mut self,
        scope: &mut Scope<'_>,
        index: ConnectionIndex,
        on_chat: &mut OnChat<'_>,
    ) -> Result<(), Ending> {
        let has_unread = |scope: &Scope<'_>, stream| scope.connections[index].link().recv_stream(stream).unread() > 0;
        for stream in [StreamId::MAIN, StreamId::LARGE_CALLS] {
            while has_unread(scope, stream) && self.read_message(scope, index, stream, on_chat)? {}
        }
        peer_at(&mut self.peers, index).has_unread = has_unread(scope, StreamId::MAIN);
        Ok(())
    }

    /// Returns whether there was one to read.
    fn read_message(
        &mut self,
        scope: &mut Scope<'_>,
        index: ConnectionIndex,
        stream: StreamId,
        on_chat: &mut OnChat<'_>,
    ) -> Result<bool, Ending> {
        let (peer, rules) = (peer_at(&mut self.peers, index), Rules { limits: &self.limits, time: self.rate_time });
        let is_joining = peer.phase.is_joining();
        let (what, setting, limit) = match is_joining {
            true => ("the login is too large", "login_bytes", self.limits.login_bytes),
            false => ("a call is too large", "server_call_bytes", self.max_call_bytes),
        };
        let incoming = scope.connections[index].link().recv_stream(stream);
        let size = incoming.peek(limit.saturating_add(MESSAGE_OVERHEAD), &mut self.message);
        let Some(size) = size.map_err(|TooLong| Ending::over_limit(what, setting, limit))? else { return Ok(false) };
        let (mut input, behind, mut control) = (self.message.reader(), incoming.unread() - size, None);
        match (Kind::read(&mut input), stream) {
            (Kind::Call | Kind::Request, StreamId::MAIN) if !is_joining => {
                if !peer.caller.receive_reliable(scope, rules, &self.message, behind)? {
                    return Ok(false);
                }
            }
            // The handshake has few messages, and so needs no rate.
            (Kind::Control, StreamId::MAIN) => {
                match is_joining || peer.caller.admit_control(scope, rules, size, behind)? {
                    true => control = Some(control::read(input)?),
                    false => return Ok(false),
                }
            }
            (Kind::LateCall, StreamId::LARGE_CALLS) if !is_joining => {
                let place = CallOrder::read_late(&mut input);
                peer.caller.receive_unreliable(scope, rules, input, place)?;
            }
            (Kind::Time, StreamId::LARGE_CALLS) => {}
            (kind, _) => return Err(unexpected(kind, is_joining)),
        }
        scope.connections[index].link_mut().recv_stream_mut(stream).skip(size);
        control.map_or(Ok(()), |message| self.receive_control(scope, index, message, on_chat)).map(|()| true)
    }

    fn receive_control(
        &mut self,
        scope: &mut Scope<'_>,
        index: ConnectionIndex,
        message: ToServer,
        on_chat: &mut OnChat<'_>,
    ) -> Result<(), Ending> {
        let (peer, connection) = (peer_at(&mut self.peers, index), &mut scope.connections[index]);
        match (&mut peer.phase, message) {
            (Phase::Handshake { has_catalogue: sent @ false }, ToServer::WantCatalogue) => {
                *sent = true;
                connection.send_control(&self.catalogue, &mut self.composer);
            }
            (Phase::Handshake { .. }, ToServer::Hello { login }) => return self.hello(scope, index, login),
            (Phase::Handshake { .. }, ToServer::Rejoin(id, passes)) => return self.rejoin(scope, index, id, &passes),
            (Phase::Admitted | Phase::Parting { .. }, ToServer::Loaded) if connection.is_loading() => {
                connection.finish_loading();
                peer.since = self.clock;
            }
            (Phase::Admitted | Phase::Parting { .. }, ToServer::Control(control)) => match (control, connection.id()) {
                (ClientControl::Chat(text), _) if text.len() > MAX_CHAT_BYTES => {
                    return Err(Ending::violation("a line of chat is too long"));
                }
                (ClientControl::Chat(text), Some(id)) => on_chat(id, text),
                (ClientControl::Recording(is_recording), Some(id)) => {
                    connection.set_recording(is_recording);
                    self.recording_changed.insert(id);
                }
                // Only a client that the game trusts can answer for another.
                (ClientControl::Relaying, _) if connection.sees_all() => peer.caller.start_relaying(),
                _ => {}
            },
            _ => return Err(Ending::violation("a client's message is out of turn")),
        }
        Ok(())
    }
}

fn unexpected(kind: Kind, is_joining: bool) -> Ending {
    Ending::violation(match kind {
        Kind::Call | Kind::Request | Kind::LateCall if is_joining => "a client made a call before it was admitted",
        _ => "a client sent a message that only a server may",
    })
}
