//! Clients' frames, which need not keep time with the server's ticks.

use std::panic::resume_unwind;
use std::time::Duration;

use replicate_core::__private::engine::Engine;
use replicate_core::{ConnectionId, World};

use super::Sim;
use crate::Client;

/// When a client with a frame rate of its own draws.
#[derive(Clone, Copy, Debug)]
pub struct FrameClock {
    dt: Duration,
    last: Duration,
}

impl Sim {
    /// Has a client tick at its own rate, between the server's ticks, as a game's frame loop does.
    #[track_caller]
    pub fn set_frame_rate(&mut self, id: ConnectionId, frames_per_second: u32) {
        let dt = (Duration::from_secs(1) / frames_per_second.max(1)).max(Duration::from_micros(1));
        let last = self.frame_clocks.get(&self.peer(id)).map_or(self.elapsed(), |clock| clock.last);
        self.frame_clocks.insert(self.peer(id), FrameClock { dt, last });
    }

    /// As [`step`](Self::step), calling `frame` in each tick of each admitted client, with its world and the tick's
    /// seconds. That is after it has received and before it sends, where a game reads input and draws.
    pub fn step_with(&mut self, mut frame: impl FnMut(ConnectionId, &mut World, f32)) {
        let mut tick = |client: &mut Client, dt: Duration| {
            client.begin_tick(dt);
            if let Some(id) = client.connection() {
                frame(id, client.world_mut(), dt.as_secs_f32());
            }
            client.end_tick();
        };
        let (start, end) = (self.elapsed(), self.elapsed() + self.dt);
        self.frame_clocks.retain(|peer, _| self.clients.contains_key(peer));
        while let Some((peer, clock)) = self.frame_clocks.iter_mut().min_by_key(|(_, clock)| clock.last + clock.dt)
            && clock.last + clock.dt < end
        {
            let now = (clock.last + clock.dt).max(start);
            self.network.advance(now - self.network.now());
            let client = self.clients.get_mut(peer).expect("only a client has a frame clock");
            tick(client, now - std::mem::replace(&mut clock.last, now));
        }
        self.network.advance(end - self.network.now());
        self.server.tick(self.dt);
        for (_, client) in self.clients.iter_mut().filter(|(peer, _)| !self.frame_clocks.contains_key(peer)) {
            tick(client, self.dt);
        }
        if let Some(panic) = self.server.world_mut().problems().take_panic().filter(|_| !self.tolerates_panics) {
            resume_unwind(panic);
        }
    }
}
