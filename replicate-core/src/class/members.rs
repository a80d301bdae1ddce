//! The rows of a class's table. Each works on the part of an actor that declared it, `depth` bases down.

use std::any::{Any, TypeId};

use super::erased::Hook;
use super::field::FieldOps;
use crate::arguments::Arguments;
use crate::console::{ConsoleCommand, Failure, Words};
use crate::context::Context;
use crate::context::View;
use crate::schema::{Delivery, Direction};
use crate::state::Source;
use crate::wire::DecodeError;

pub(crate) type Event<A = ()> = Hook<dyn Fn(&mut dyn Any, Context<'_>, A) + Sync>;
pub(crate) type Question<R> = Hook<dyn Fn(&dyn Any, &View<'_>) -> R + Sync>;
type Receive = dyn Fn(&mut dyn Any, Context<'_>, &mut Arguments<'_>) -> Result<(), DecodeError> + Sync;
type OnRep = dyn Fn(&mut dyn Any, Context<'_>, &mut Source<'_>) -> Result<(), DecodeError> + Sync;
type RunCommand = dyn Fn(&mut dyn Any, Context<'_>, &mut Words<'_>) -> Result<Option<String>, Failure> + Sync;
type IsSimulated = dyn Fn(&dyn Any) -> bool + Sync;

/// The events that a class handles, each by its most derived handler.
#[derive(Clone, Copy, Default)]
pub(crate) struct Events {
    pub begin_play: Option<Event>,
    pub tick: Option<Event<f32>>,
    pub destroyed: Option<Event>,
    pub state_code: Option<Event<f32>>,
    pub torn_off: Option<Event>,
    pub post_net_receive: Option<Event>,
    pub replicated_event: Option<Event<&'static str>>,
    pub is_relevant_to: Option<Question<Option<bool>>>,
    pub is_state_simulated: Option<Hook<IsSimulated>>,
}

impl Events {
    pub(super) fn inherited(self) -> Self {
        Self {
            begin_play: self.begin_play.map(Hook::inherited),
            tick: self.tick.map(Hook::inherited),
            destroyed: self.destroyed.map(Hook::inherited),
            state_code: self.state_code.map(Hook::inherited),
            torn_off: self.torn_off.map(Hook::inherited),
            post_net_receive: self.post_net_receive.map(Hook::inherited),
            replicated_event: self.replicated_event.map(Hook::inherited),
            is_relevant_to: self.is_relevant_to.map(Hook::inherited),
            is_state_simulated: self.is_state_simulated.map(Hook::inherited),
        }
    }
}

/// What happens when a field's value arrives.
#[derive(Clone, Copy)]
pub(crate) enum Notify {
    /// Runs on the same part of the actor as the field is in.
    Method(&'static OnRep),
    Event,
}

/// One replicated field.
#[derive(Clone, Copy)]
#[expect(missing_debug_implementations, reason = "mostly functions")]
pub struct Field {
    /// The class that declares it.
    pub class: &'static str,
    /// Its name.
    pub name: &'static str,
    /// Its index among the class's conditions.
    pub condition: Option<usize>,
    pub(crate) ops: Hook<dyn FieldOps>,
    pub(crate) notify: Option<Notify>,
    pub(crate) notify_host: bool,
    pub(crate) may_hold_handles: bool,
}

impl Field {
    /// A field with no options.
    pub(super) fn new(class: &'static str, name: &'static str, ops: &'static dyn FieldOps) -> Self {
        Self {
            class,
            name,
            condition: None,
            ops: Hook::own(ops),
            notify: None,
            notify_host: false,
            may_hold_handles: false,
        }
    }
}

/// What a condition reads, which decides when it is evaluated again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reads {
    /// Ownership, roles and other flags: when one of them changes.
    Flags,
    /// Also the actor's plain data: whenever the actor is written to.
    Actor,
    /// Also the world, the viewers or whatever else can change unseen: whenever the actor is due, written to or not.
    World,
}

/// The condition of one or more fields.
#[derive(Clone, Copy, Debug)]
pub struct Condition {
    /// As it was written.
    pub text: &'static str,
    /// What it reads.
    pub reads: Reads,
    pub(crate) holds: Question<bool>,
}

/// The options of `#[rpc]` that the library needs.
#[derive(Clone, Copy, Debug)]
pub struct CallSpec {
    /// The function's name.
    pub name: &'static str,
    /// Where it runs.
    pub direction: Direction,
    /// What is promised about its arrival.
    pub delivery: Delivery,
    /// Calls a second from one connection.
    pub rate: Option<f32>,
    /// Bytes of arguments.
    pub max_size: Option<u32>,
}

/// One replicated function.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    /// The class that declares it.
    pub class: &'static str,
    /// Its options.
    pub spec: CallSpec,
    pub(crate) receive: Hook<Receive>,
}

/// One console command.
#[derive(Clone, Copy)]
pub(crate) struct Command {
    pub about: ConsoleCommand,
    pub run: Hook<RunCommand>,
}

/// A type that a class's actors can be seen as.
#[derive(Clone, Copy)]
pub(super) struct Cast {
    pub type_id: TypeId,
    /// A `&dyn Projection` to that type.
    pub to: Hook<dyn Any + Sync>,
}
