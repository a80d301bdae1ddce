//! The inputs for one member, on their way from its player to every tick that they are for.

use std::collections::VecDeque;
use std::fmt;

use super::simulation::{Rounder, Simulation};
use crate::arguments::{Slice, Value};
use crate::class::{ActorComponent, CallSpec, ClassBuilder, Declares};
use crate::context::Context;
use crate::role::ConnectionId;
use crate::schema::{Delivery, Direction};
use crate::wire::{Packed, Quantising};
use crate::world::{Target, World};

const INPUTS: &str = "(inputs)";
/// A message has so many of the latest changes, in case earlier ones were lost.
const REPEATED: usize = 8;
/// The seconds for which the server holds a silent client's input.
const PATIENCE: f64 = 0.5;
/// The seconds by which a client may be ahead of the server's word.
pub(super) const MAX_AHEAD: u64 = 2;

/// The component of an actor in a [`Rollback`](crate::Rollback) that a player or a bot steers.
///
/// If a client owns the actor, its inputs count, and the default does once it has been silent for half a second. An input
/// that arrives late counts from then on.
pub struct Steering<S: Simulation> {
    held: S::Input,
    /// Each change with its first tick, oldest first.
    changes: VecDeque<(u64, S::Input)>,
    /// On the server, who has sent those, and when.
    heard: Option<(ConnectionId, f64)>,
}

impl<S: Simulation> Steering<S> {
    /// Sets the input for the steps from now on. Call it where the player or bot is, in any net mode.
    pub fn hold(&mut self, input: S::Input) {
        self.held = input;
    }

    /// The input for a tick, unless this client has made none so early.
    pub(super) fn input_at(&self, tick: u64) -> Option<&S::Input> {
        self.changes.iter().rfind(|(since, _)| *since <= tick).map(|(_, input)| input)
    }

    /// The input that a server steps with, for an actor that this connection owns.
    pub(super) fn served_input(&self, world: &World, owner: Option<ConnectionId>, tick: u64) -> S::Input {
        let is_heard = self.heard.is_some_and(|(sender, time)| Some(sender) == owner && world.time() - time < PATIENCE);
        if owner.is_none() {
            self.held.clone()
        } else {
            self.input_at(tick).filter(|_| is_heard).cloned().unwrap_or_default()
        }
    }

    /// On a client, has what is held count from `tick` on, and tells the server. No replay starts before `settled`.
    pub(super) fn commit(&mut self, cx: &mut Context<'_, Self>, (settled, tick): (u64, u64), rounder: &mut Rounder) {
        rounder.round(&mut self.held);
        self.forget_from(tick);
        if self.changes.back().is_none_or(|(_, last)| *last != self.held) {
            self.changes.push_back((tick, self.held.clone()));
        }
        self.forget_before(settled);
        let (index, call) = (cx.index(), cx.slot().class.call_of(cx.part_of::<Self>(), INPUTS));
        let changes = self.changes.make_contiguous();
        let latest = &changes[changes.len().saturating_sub(REPEATED)..];
        if let Some(call) = call {
            _ = cx.world_mut().send_call(index, call, Target::Server, &|out| {
                out.write(Slice::new(Packed), Quantising::EXACT, latest)
            });
        }
    }

    fn receive(&mut self, cx: &Context<'_, Self>, changes: Vec<(u64, S::Input)>) {
        let (heard, now) =
            (cx.connection().map(|sender| (sender, cx.time())), (cx.server_time() * f64::from(S::RATE)) as u64);
        if std::mem::replace(&mut self.heard, heard).map(|(sender, _)| sender) != cx.connection() {
            self.changes.clear();
        }
        for (tick, input) in
            changes.into_iter().take(REPEATED).filter(|(tick, _)| *tick <= now + MAX_AHEAD * u64::from(S::RATE))
        {
            self.forget_from(tick);
            self.changes.push_back((tick, input));
        }
        self.forget_before(now.saturating_sub(S::MAX_STEPS.into()));
    }

    fn forget_from(&mut self, tick: u64) {
        while self.changes.pop_back_if(|(since, _)| *since >= tick).is_some() {}
    }

    fn forget_before(&mut self, tick: u64) {
        while self.changes.get(1).is_some_and(|(next, _)| *next <= tick) {
            self.changes.pop_front();
        }
    }
}

impl<S: Simulation> Default for Steering<S> {
    fn default() -> Self {
        Self { held: S::Input::default(), changes: VecDeque::new(), heard: None }
    }
}

impl<S: Simulation> fmt::Debug for Steering<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Steering").finish_non_exhaustive()
    }
}

impl<S: Simulation> Declares for Steering<S> {}

#[diagnostic::do_not_recommend]
impl<S: Simulation> ActorComponent for Steering<S> {
    const __NAME: &'static str = "Steering";

    fn __describe(class: &mut ClassBuilder<Self>) {
        let spec = CallSpec {
            name: INPUTS,
            direction: Direction::Server,
            delivery: Delivery::Sequenced,
            rate: None,
            max_size: None,
        };
        let call = class.call(spec, |this, cx, arguments| {
            let changes = arguments.read(Value::PACKED, Quantising::EXACT)?;
            arguments.finish().map(|()| this.receive(cx, changes))
        });
        call.argument("changes", Value::<Vec<(u64, S::Input)>, _>::PACKED, Quantising::EXACT);
    }
}
