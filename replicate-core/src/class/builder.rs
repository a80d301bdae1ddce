//! Collects a class's description from generated code.

use std::any::{Any, TypeId};
use std::marker::PhantomData;

use super::draft::Draft;
use super::field::TypedField;
use super::field_codec::{Chosen, FieldCodec};
use super::member_builders::{CallBuilder, FieldBuilder};
use super::members::{Call, CallSpec, Cast, Command, Event, Hook, Projection, Viewed};
use super::{Class, Flags, Kind, typed, typed_mut};
use crate::actor::{Actor, AnyActor};
use crate::arguments::Arguments;
use crate::console::{ConsoleCommand, Failure, Words};
use crate::context::Context;
use crate::role::Role;
use crate::view::View;
use crate::wire::{DecodeError, Quantising};

/// The class of `T`, being described. The base, if there is one, comes first.
#[expect(missing_debug_implementations, reason = "only generated code holds one")]
pub struct ClassBuilder<T> {
    pub(super) draft: Draft,
    actor: PhantomData<fn(T)>,
}

type RunCommand<T> = fn(&mut T, &mut Context<'_, T>, &mut Words<'_>) -> Result<Option<String>, Failure>;

/// Implemented by an actor's `#[actor]` impl block, unless that is a named part. A second such block conflicts with
/// the first, and the compiler's message shows this name.
pub trait OnlyOneActorBlockMayOmitPart: Actor {
    /// Adds the block's calls, events and commands.
    fn describe(class: &mut ClassBuilder<Self>);
}

struct Accessors<T, B>(fn(&T) -> &B, fn(&mut T) -> &mut B);

impl<T: 'static, B: 'static> Projection for Accessors<T, B> {
    fn get<'a>(&self, actor: &'a dyn Any) -> &'a dyn Any {
        (self.0)(typed(actor))
    }

    fn get_mut<'a>(&self, actor: &'a mut dyn Any) -> &'a mut dyn Any {
        (self.1)(typed_mut(actor))
    }
}

/// Classes live as long as the process, and share their rows with derived ones.
pub(super) fn forever<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

macro_rules! class_defaults {
    (flags { $($flag:ident $FLAG:ident),* } values { $($name:ident: $Type:ty),* }) => {
        $(
            /// Sets this class default.
            pub fn $flag(&mut self, on: bool) {
                self.draft.defaults.flags.set(Flags::$FLAG, on);
            }
        )*
        $(
            /// Sets this class default.
            pub fn $name(&mut self, value: $Type) {
                self.draft.defaults.$name = value.into();
            }
        )*
    };
}

macro_rules! events {
    ($($name:ident($($argument:ident: $Type:ty)?)),*) => {$(
        /// Handles this event.
        pub fn $name(&mut self, handler: fn(&mut T, &mut Context<'_, T> $(, $Type)?)) {
            self.draft.events.$name = Some(Self::event(move |actor, cx, _argument| handler(actor, cx $(, { let $argument = _argument; $argument })?)));
        }
    )*};
}

impl<T: Actor> ClassBuilder<T> {
    pub(super) fn build() -> Class {
        let mut builder = Self { draft: Draft::new(T::__NAME), actor: PhantomData };
        T::__describe(&mut builder);
        builder.implements::<dyn AnyActor>(|actor| actor, |actor| actor);
        builder.implements::<T>(|actor| actor, |actor| actor);
        builder.draft.finish(TypeId::of::<T>(), || Box::new(T::default()))
    }
}

// These ask nothing of `T`, so that an impl block whose struct lacks the derive gives one error.
impl<T: 'static> ClassBuilder<T> {
    /// Inherits everything from `B`.
    pub fn base<B: Actor>(&mut self, get: fn(&T) -> &B, get_mut: fn(&mut T) -> &mut B) {
        self.draft.inherit(Class::of::<B>(), Box::new(Accessors(get, get_mut)));
    }

    /// Lets the actors be seen as a `V`, in place of any base's way to do so.
    pub fn implements<V: ?Sized + 'static>(&mut self, get: fn(&T) -> &V, get_mut: fn(&mut T) -> &mut V) {
        let cast = Cast::<V> {
            get: Box::new(move |part| get(typed(part))),
            get_mut: Box::new(move |part| get_mut(typed_mut(part))),
        };
        self.draft.add_view(Viewed { type_id: TypeId::of::<V>(), depth: 0, cast: forever(cast) });
    }

    class_defaults! {
        flags {
            only_relevant_to_owner ONLY_RELEVANT_TO_OWNER, only_owner_see ONLY_OWNER_SEE, hidden HIDDEN,
            block_actors BLOCK_ACTORS, net_temporary NET_TEMPORARY, persistent PERSISTENT, is_static IS_STATIC,
            no_delete NO_DELETE, client_authoritative CLIENT_AUTHORITATIVE, replicate_movement REPLICATE_MOVEMENT
        }
        values {
            kind: Kind, remote_role: Role, always_relevant: bool, net_priority: f32, net_update_frequency: f32,
            cull_distance: f32, always_relevant_distance: f32, life_span: f32, rotation_precision: u16
        }
    }

    /// Sets this class default.
    pub fn location_precision(&mut self, step: f64) {
        (self.draft.defaults.location_precision, self.draft.defaults.has_location_precision) = (step, true);
    }

    fn event<A>(handler: impl Fn(&mut T, &mut Context<'_, T>, A) + Sync + 'static) -> Event<A> {
        let run =
            move |part: &mut dyn Any, cx: Context<'_>, argument| handler(typed_mut(part), &mut cx.retyped(), argument);
        Hook { depth: 0, run: forever(run) }
    }

    events!(
        begin_play(), tick(dt: f32), destroyed(), state_code(dt: f32), torn_off(), post_net_receive(),
        replicated_event(field: &'static str)
    );

    /// Gives the class's own verdict on relevancy.
    pub fn is_relevant_to(&mut self, verdict: fn(&T, &View<'_>) -> Option<bool>) {
        let run = move |part: &dyn Any, view: &View<'_>| verdict(typed(part), view);
        self.draft.events.is_relevant_to = Some(Hook { depth: 0, run: forever(run) });
    }

    /// Says whether an actor is in a simulated state.
    pub fn state(&mut self, is_simulated: fn(&T) -> bool) {
        let run = move |part: &dyn Any| is_simulated(typed(part));
        self.draft.events.is_state_simulated = Some(Hook { depth: 0, run: forever(run) });
    }

    /// Adds a replicated field.
    pub fn field<F: Send + Sync + 'static, C: FieldCodec<F>>(
        &mut self,
        name: &'static str,
        chosen: Chosen<F, C>,
        quantising: Quantising,
        get: fn(&T) -> &F,
        get_mut: fn(&mut T) -> &mut F,
    ) -> FieldBuilder<'_, T, F, C> {
        let (codec, copy) = (chosen.codec, self.draft.copies);
        self.draft.copies += usize::from(chosen.equals.is_some());
        let ops = forever(TypedField { get, get_mut, chosen, quantising, copy });
        self.draft.add_field(name, C::FORM, ops, &|shapes| codec.shape(&quantising, shapes));
        FieldBuilder { draft: &mut self.draft, codec, quantising, field: PhantomData }
    }

    /// Adds a replicated function. `receive` reads the arguments, checks them with `finish`, and calls the stub.
    pub fn call(
        &mut self,
        spec: CallSpec,
        receive: fn(&mut T, &mut Context<'_, T>, &mut Arguments<'_>) -> Result<(), DecodeError>,
    ) -> CallBuilder<'_> {
        let run = move |part: &mut dyn Any, cx: Context<'_>, arguments: &mut Arguments<'_>| {
            receive(typed_mut(part), &mut cx.retyped(), arguments)
        };
        self.draft.add_call(Call { class: self.draft.name(), spec, receive: Hook { depth: 0, run: forever(run) } });
        CallBuilder(&mut self.draft)
    }

    /// Adds a console command. `run` reads the arguments, checks them with `finish`, and calls the stub.
    pub fn command(&mut self, name: &'static str, usage: &'static str, help: &'static str, run: RunCommand<T>) {
        let run = move |part: &mut dyn Any, cx: Context<'_>, words: &mut Words<'_>| {
            run(typed_mut(part), &mut cx.retyped(), words)
        };
        let about = ConsoleCommand { name, usage, help };
        self.draft.add_command(Command { about, run: Hook { depth: 0, run: forever(run) } });
    }
}
