//! Collects a class's description from generated code.

mod draft;
mod field;
mod motion;
mod saving;

pub(crate) use field::OnRep;

use std::any::{Any, TypeId};
use std::marker::PhantomData;

use self::draft::{Draft, FINITE, Inner, NOT_NEGATIVE, POSITIVE};
use self::field::{ComponentBuilder, FieldBuilder};
use super::defaults::{Flags, Kind};
use super::erased::{Accessors, Hook, Projection, forever, typed, typed_mut};
use super::field::TypedField;
use super::members::{Call, CallSpec, Command, Field, Implementation, Variant};
use super::table::Class;
use crate::actor::AnyActor;
use crate::arguments::{ArgumentCodec, Arguments};
use crate::console::{ConsoleCommand, Failure, Words};
use crate::context::Context;
use crate::context::View;
use crate::role::Role;
use crate::schema::ClassSchema;
use crate::wire::{Chosen, Codec, DecodeError, FieldCodec, Quantising};
use crate::world::motion::SpawnOutcome;

/// The class of `T`, being described. The base, if there is one, comes first.
#[expect(missing_debug_implementations, reason = "only generated code holds one")]
pub struct ClassBuilder<T> {
    draft: Draft,
    actor: PhantomData<fn(T)>,
}

type RunCommand<T> = fn(&mut T, &mut Context<'_, T>, &mut Words<'_>) -> Result<Option<String>, Failure>;

/// One method for each class option, which has the option's name.
macro_rules! options {
    ($($name:ident($value:ident: $Type:ty), |$draft:ident| $set:expr;)*) => {$(
        #[doc(hidden)]
        pub fn $name(&mut self, $value: $Type) {
            let $draft = &mut self.draft;
            $set;
        }
    )*};
    (flags: $($name:ident $FLAG:ident),*) => {
        options!($($name(on: bool), |draft| draft.defaults().flags.set(Flags::$FLAG, on);)*);
    };
    (numbers: $($name:ident $bound:ident),*) => {
        options!($($name(value: f32), |draft| {
            draft.check(None, stringify!($name), value, $bound);
            draft.defaults().$name = Some(value);
        };)*);
    };
}

macro_rules! events {
    ($($name:ident($($argument:ident: $Type:ty)?)),*) => {$(
        /// Handles this event.
        pub fn $name(&mut self, handler: fn(&mut T, &mut Context<'_, T> $(, $Type)?)) {
            let run = move |part: &mut dyn Any, cx: Context<'_>, _argument| {
                $(let $argument = _argument;)?
                handler(typed_mut(part), &mut cx.retyped() $(, $argument)?);
            };
            self.draft.events().$name.set_own(Hook::own(forever(run)));
        }
    )*};
}

impl<T: AnyActor + Default> ClassBuilder<T> {
    pub(super) fn build_actor(name: &'static str, describe: fn(&mut Self)) -> Class {
        let mut builder = Self::described(name, || Box::new(T::default()), describe);
        builder.implements::<dyn AnyActor>(|actor| actor, |actor| actor);
        let swap = |one: &mut dyn Any, other: &mut dyn Any| std::mem::swap::<T>(typed_mut(one), typed_mut(other));
        Class { swap, ..builder.draft.finish() }
    }
}

// These ask nothing of `T`, so that an impl block whose struct lacks the derive gives one error.
impl<T: 'static> ClassBuilder<T> {
    fn described(name: &'static str, create: fn() -> Box<dyn AnyActor>, describe: fn(&mut Self)) -> Self {
        let schema = ClassSchema {
            name: name.into(),
            location_precision: None,
            rotation_precision: None,
            fields: Vec::new(),
            calls: Vec::new(),
        };
        let mut builder =
            Self { draft: Draft::new(Class::new(name, schema, TypeId::of::<T>(), create)), actor: PhantomData };
        describe(&mut builder);
        builder.implements::<T>(|actor| actor, |actor| actor);
        builder
    }

    pub(super) fn build_component(name: &'static str, describe: fn(&mut Self)) -> Class {
        Self::described(name, || unreachable!("a component is made by its actor"), describe).draft.finish()
    }

    /// Inherits everything from the class of the field at `offset`, which the functions reach.
    pub fn base(
        &mut self,
        class: &'static Class,
        offset: usize,
        get: fn(&T) -> &dyn Any,
        get_mut: fn(&mut T) -> &mut dyn Any,
    ) {
        self.draft.inherit(Inner { class, projection: forever(Accessors(get, get_mut)), offset });
    }

    /// Likewise for a component.
    pub fn component(
        &mut self,
        names: &[&str],
        (class, offset): (&'static Class, usize),
        get: fn(&T) -> &dyn Any,
        get_mut: fn(&mut T) -> &mut dyn Any,
    ) -> ComponentBuilder<'_, T> {
        let brought =
            self.draft.add_component(names, Inner { class, projection: forever(Accessors(get, get_mut)), offset });
        ComponentBuilder { draft: &mut self.draft, brought, holder: PhantomData }
    }

    /// Lets the actors be seen as a `V`, in place of any base's way to do so.
    pub fn implements<V: ?Sized + 'static>(&mut self, get: fn(&T) -> &V, get_mut: fn(&mut T) -> &mut V) {
        let projection: &dyn Projection<V> = forever(Accessors(get, get_mut));
        self.draft.add_cast(TypeId::of::<V>(), forever(projection));
    }

    options! {
        kind(kind: Kind), |draft| draft.defaults().kind = kind;
        remote_role(role: Role), |draft| draft.defaults().remote_role = role;
        always_relevant(on: bool), |draft| draft.defaults().always_relevant = Some(on);
        location_precision(step: f64), |draft| draft.schema().location_precision = Some(step);
        rotation_precision(step: u16), |draft| draft.schema().rotation_precision = Some(step);
    }

    options! {
        flags: only_relevant_to_owner ONLY_RELEVANT_TO_OWNER, only_owner_see ONLY_OWNER_SEE, hidden HIDDEN,
        block_actors BLOCK_ACTORS, net_temporary NET_TEMPORARY, persistent PERSISTENT, is_static IS_STATIC,
        no_delete NO_DELETE, client_authoritative CLIENT_AUTHORITATIVE, replicate_movement REPLICATE_MOVEMENT
    }

    options! {
        numbers: net_priority FINITE, net_update_frequency POSITIVE, cull_distance POSITIVE, life_span POSITIVE,
        always_relevant_distance NOT_NEGATIVE
    }

    events!(
        begin_play(), tick(dt: f32), destroyed(), state_code(dt: f32), loaded(),
        torn_off(), post_net_receive(),
        spawn_settled(outcome: SpawnOutcome),
        replicated_event(field: &'static str)
    );

    /// Handles this event.
    pub fn is_relevant_to(&mut self, handler: fn(&T, &View<'_>) -> Option<bool>) {
        let run = move |part: &dyn Any, view: &View<'_>| handler(typed(part), view);
        self.draft.events().is_relevant_to = Some(Hook::own(forever(run)));
    }

    /// Says whether an actor is in a simulated state.
    pub fn state(&mut self, is_simulated: fn(&T) -> bool) {
        let run = move |part: &dyn Any| is_simulated(typed(part));
        self.draft.events().is_state_simulated = Some(Hook::own(forever(run)));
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
        let (codec, has_copy) = (chosen.codec, chosen.equals.is_some());
        let field = Field::new(self.draft.name(), name, forever(TypedField { get, get_mut, chosen, quantising }));
        self.draft.add_field(field, codec.form(), has_copy, &|shapes| codec.shape(&quantising, shapes));
        FieldBuilder { draft: &mut self.draft, codec, quantising, field: PhantomData }
    }

    /// Adds a replicated function. `receive` reads the arguments, checks them with `finish`, and calls the stub.
    pub fn call(
        &mut self,
        spec: CallSpec,
        receive: fn(&mut T, &mut Context<'_, T>, &mut Arguments<'_>) -> Result<(), DecodeError>,
    ) -> &mut Self {
        let run = move |part: &mut dyn Any, cx: Context<'_>, arguments: &mut Arguments<'_>| {
            receive(typed_mut(part), &mut cx.retyped(), arguments)
        };
        self.draft.add_call(Call {
            class: self.draft.name(),
            spec,
            method: spec.name,
            receive: Hook::own(forever(run)),
        });
        self
    }

    /// Adds an argument to the last function.
    pub fn argument(&mut self, name: &str, codec: impl ArgumentCodec, quantising: Quantising) -> &mut Self {
        self.draft.add_argument(name, &|shapes| codec.shape(&quantising, shapes));
        self
    }

    /// Has the last function's result come back.
    pub fn reply<R>(&mut self, codec: impl Codec<R>) {
        self.draft.add_reply(&|shapes| codec.shape(&Quantising::EXACT, shapes));
    }

    /// Adds a function of the virtual method whose name has this hash. `F` is a function pointer.
    pub fn implementation<F: Sync + 'static>(
        &mut self,
        method: u64,
        variant: Variant,
        applies: Option<fn(&T) -> bool>,
        function: F,
    ) {
        let applies = applies.map(|applies| forever(move |part: &dyn Any| applies(typed(part))) as _);
        self.draft.add_implementation(Implementation {
            method,
            variant,
            function: Hook::own(forever(function)),
            applies,
        });
    }

    /// Adds a console command. `run` reads the arguments, checks them with `finish`, and calls the stub.
    pub fn command(&mut self, name: &'static str, usage: &'static str, help: &'static str, run: RunCommand<T>) {
        let run = move |part: &mut dyn Any, cx: Context<'_>, words: &mut Words<'_>| {
            run(typed_mut(part), &mut cx.retyped(), words)
        };
        let about = ConsoleCommand { name, usage, help };
        self.draft.add_command(Command { about, run: Hook::own(forever(run)) });
    }
}
