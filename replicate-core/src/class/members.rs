//! The rows of a class's table. Each works on the part of an actor that declared it.

use std::any::{Any, TypeId};

use super::erased::{Hook, PartId};
use super::field::FieldOps;
use crate::arguments::Arguments;
use crate::console::{ConsoleCommand, Failure, Words};
use crate::context::Context;
use crate::context::View;
use crate::schema::{Delivery, Direction};
use crate::serde_bridge::Guard;
use crate::state::{ItemNews, Source};
use crate::wire::DecodeError;
use crate::world::motion::SpawnOutcome;

type Event<A> = Hook<dyn Fn(&mut dyn Any, Context<'_>, A) + Sync>;
pub(crate) type Question<R> = Hook<dyn Fn(&dyn Any, &View<'_>) -> R + Sync>;
type Receive = dyn Fn(&mut dyn Any, Context<'_>, &mut Arguments<'_>) -> Result<(), DecodeError> + Sync;
type OnRep = dyn Fn(&mut dyn Any, Context<'_>, &mut Source<'_>) -> Result<(), DecodeError> + Sync;
pub(crate) type ItemNotifies = Box<dyn FnOnce(&mut dyn Any, Context<'_>)>;
type RunCommand = dyn Fn(&mut dyn Any, Context<'_>, &mut Words<'_>) -> Result<Option<String>, Failure> + Sync;
type StateTest = dyn Fn(&dyn Any) -> bool + Sync;

/// All that handles one event: the components' handlers, and then the actor's most derived one.
pub(crate) struct Handlers<A: 'static = ()> {
    all: Vec<Event<A>>,
    has_own: bool,
}

impl<A> Default for Handlers<A> {
    fn default() -> Self {
        Self { all: Vec::new(), has_own: false }
    }
}

impl<A> Handlers<A> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    #[inline]
    pub fn as_slice(&self) -> &[Event<A>] {
        &self.all
    }

    /// Gives the class a handler, in place of its base's.
    pub(super) fn set_own(&mut self, handler: Event<A>) {
        self.all.pop_if(|_| self.has_own);
        self.all.push(handler);
        self.has_own = true;
    }

    fn embed(&mut self, inner: &Self, part: PartId, is_base: bool) {
        let at = self.all.len() - usize::from(self.has_own);
        self.all.splice(at..at, inner.all.iter().map(|handler| handler.within(part)));
        self.has_own |= is_base && inner.has_own;
    }
}

/// The events that a class handles.
#[derive(Default)]
pub(crate) struct Events {
    pub begin_play: Handlers,
    pub tick: Handlers<f32>,
    pub destroyed: Handlers,
    pub state_code: Handlers<f32>,
    pub loaded: Handlers,
    pub torn_off: Handlers,
    pub post_net_receive: Handlers,
    pub spawn_settled: Handlers<SpawnOutcome>,
    /// A component's own is not among these, since it is for that one's fields alone.
    pub replicated_event: Handlers<&'static str>,
    pub is_relevant_to: Option<Question<Option<bool>>>,
    pub is_state_simulated: Option<Hook<StateTest>>,
}

impl Events {
    /// These, with those of a base or a component.
    pub(super) fn embedding(mut self, inner: &Self, part: PartId, is_base: bool) -> Self {
        self.begin_play.embed(&inner.begin_play, part, is_base);
        self.tick.embed(&inner.tick, part, is_base);
        self.destroyed.embed(&inner.destroyed, part, is_base);
        self.state_code.embed(&inner.state_code, part, is_base);
        self.loaded.embed(&inner.loaded, part, is_base);
        self.torn_off.embed(&inner.torn_off, part, is_base);
        self.post_net_receive.embed(&inner.post_net_receive, part, is_base);
        self.spawn_settled.embed(&inner.spawn_settled, part, is_base);
        if is_base {
            self.replicated_event.embed(&inner.replicated_event, part, is_base);
            self.is_relevant_to = inner.is_relevant_to.map(|hook| hook.within(part));
            self.is_state_simulated = inner.is_state_simulated.map(|hook| hook.within(part));
        }
        self
    }
}

/// Tells apart the functions that one class has for one virtual method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Variant {
    /// The body for the states whose pattern has this hash.
    State(u64),
    /// The body for all other states.
    Plain,
    /// No body, but the stub that every call starts at.
    Stub,
}

/// One function of a virtual method.
#[derive(Clone, Copy)]
pub(crate) struct Implementation {
    /// The hash of the method's name.
    pub method: u64,
    pub variant: Variant,
    /// A function pointer, which takes the part, its context and the method's arguments.
    pub function: Hook<dyn Any + Sync>,
    /// Whether that part is in a state that it is for.
    pub applies: Option<&'static StateTest>,
}

/// What happens when a field's value arrives.
#[derive(Clone, Copy)]
pub(crate) enum Notify {
    /// Runs on the same part of the actor as the field is in.
    Method(&'static OnRep),
    /// Finds what has become of a collection's items, and gives the work of telling that part.
    Each(&'static (dyn Fn(ItemNews<'_>, &mut Guard) -> Result<ItemNotifies, DecodeError> + Sync)),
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
    /// Its place among a shadow's decoded copies, if it keeps one.
    pub(crate) copy: usize,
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
            copy: 0,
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
    /// The condition of the component that it is in, which has to hold too.
    pub(crate) outer: Option<usize>,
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
    /// The name of its method, without that of its component.
    pub(crate) method: &'static str,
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
