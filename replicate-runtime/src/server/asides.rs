//! What a client may say besides its calls: that it records a demo, and a spectator's chat.

use std::mem;

use replicate_core::__private::engine::recording;
use replicate_core::ConnectionId;
use rustc_hash::FxHashSet;

use super::Server;
use super::connection::Seat;
use super::replicator::Replicator;
use crate::disconnect::Ending;
use crate::link::MAIN;
use crate::protocol::control::{self, Aside, MOST_CHAT_BYTES, ToClient};

/// One spectator's lines beyond this many in a tick are dropped at once.
const MOST_LINES_A_TICK: usize = 4;
/// A spectator with more reliable data than this outstanding misses chat, and is not closed for it.
const MOST_CHAT_BACKLOG: usize = 64 << 10;

#[derive(Debug, Default)]
pub struct Asides {
    /// The lines of this tick. Only a relay keeps them.
    chat: Option<Vec<(ConnectionId, String)>>,
    /// The connections whose actors are to be judged again in the flush after the one at this time.
    rejudged: (u64, FxHashSet<Seat>),
}

impl Replicator {
    pub fn receive_aside(&mut self, seat: Seat, aside: Aside) -> Result<(), Ending> {
        let audience = &mut self.connections[seat].audience;
        let Some(from) = audience.connection else { return Ok(()) };
        match (aside, &mut self.asides.chat) {
            (Aside::Recording(is_recording), _) => {
                audience.is_recording = is_recording;
                let (time, seats) = &mut self.asides.rejudged;
                if mem::replace(time, self.time) != self.time {
                    seats.clear();
                }
                if seats.insert(seat) {
                    recording::rejudge_owned(&mut self.world, from);
                }
            }
            (Aside::Chat(text), _) if text.len() > MOST_CHAT_BYTES => {
                return Err(Ending::violation("a line of chat is too long"));
            }
            (Aside::Chat(text), Some(lines)) => {
                if lines.iter().rev().take_while(|(other, _)| *other == from).count() < MOST_LINES_A_TICK {
                    lines.push((from, text));
                }
            }
            (Aside::Chat(_), None) => {}
        }
        Ok(())
    }
}

impl Server {
    pub(crate) fn hear_chat(&mut self) {
        self.replicator.asides.chat = Some(Vec::new());
    }

    pub(crate) fn take_chat(&mut self) -> Vec<(ConnectionId, String)> {
        self.replicator.asides.chat.as_mut().map(mem::take).unwrap_or_default()
    }

    pub(crate) fn broadcast_chat(&mut self, from: ConnectionId, text: String) {
        let (Replicator { connections, composer, .. }, message) = (&mut self.replicator, ToClient::Chat(from, text));
        for index in 0..connections.admitted.len() {
            let seat = connections.admitted[index];
            let lane = &mut connections[seat].link.outgoing[MAIN];
            if lane.unacked() <= MOST_CHAT_BACKLOG {
                control::push(&message, composer, lane);
            }
        }
    }
}
