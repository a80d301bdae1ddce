//! Collects a class's description from generated code.

use std::any::{Any, TypeId};
use std::marker::PhantomData;

use super::field::{Source, TypedField};
use super::field_codec::{Chosen, FieldCodec};
use super::members::{Call, CallSpec, Cast, Condition, Event, Events, Field, Hook, Notify, Projection, Reads, Viewed};
use super::{Class, ClassDefaults, ClassError, Flags, Kind, typed, typed_mut};
use crate::actor::{Actor, AnyActor};
use crate::context::Context;
use crate::role::Role;
use crate::schema::{CallSchema, ClassSchema, FieldSchema, MemberName};
use crate::state::Layout;
use crate::stub::Arguments;
use crate::view::View;
use crate::wire::{Codec, DecodeError, Quantising, Scalar, Shape, Shapes};

/// The class of `T`, being described. The base, if there is one, comes first.
#[expect(missing_debug_implementations, reason = "only generated code holds one")]
pub struct ClassBuilder<T> {
    defaults: ClassDefaults,
    base: Option<(&'static Class, Box<dyn Projection>)>,
    fields: Vec<(Field, FieldSchema)>,
    conditions: Vec<Condition>,
    calls: Vec<(Call, CallSchema)>,
    events: Events,
    views: Vec<Viewed>,
    copies: usize,
    error: Option<ClassError>,
    actor: PhantomData<fn(T)>,
}

struct Accessors<T, B>(fn(&T) -> &B, fn(&mut T) -> &mut B);

impl<T: Actor, B: Actor> Projection for Accessors<T, B> {
    fn get<'a>(&self, actor: &'a dyn Any) -> &'a dyn Any {
        (self.0)(typed(actor))
    }

    fn get_mut<'a>(&self, actor: &'a mut dyn Any) -> &'a mut dyn Any {
        (self.1)(typed_mut(actor))
    }
}

/// Classes live as long as the process, and share their rows with derived ones.
fn forever<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

macro_rules! class_defaults {
    (flags { $($flag:ident $FLAG:ident),* } values { $($name:ident: $Type:ty),* }) => {
        $(
            /// Sets this class default.
            pub fn $flag(&mut self, on: bool) {
                self.defaults.flags.set(Flags::$FLAG, on);
            }
        )*
        $(
            /// Sets this class default.
            pub fn $name(&mut self, value: $Type) {
                self.defaults.$name = value.into();
            }
        )*
    };
}

macro_rules! events {
    ($($name:ident($($argument:ident: $Type:ty)?)),*) => {$(
        /// Handles this event.
        pub fn $name(&mut self, handler: fn(&mut T, &mut Context<'_, T> $(, $Type)?)) {
            self.events.$name = Some(Self::event(move |actor, cx, _argument| handler(actor, cx $(, { let $argument = _argument; $argument })?)));
        }
    )*};
}

impl<T: Actor> ClassBuilder<T> {
    pub(super) fn build() -> Class {
        let mut builder = Self {
            defaults: ClassDefaults::default(),
            base: None,
            fields: Vec::new(),
            conditions: Vec::new(),
            calls: Vec::new(),
            events: Events::default(),
            views: Vec::new(),
            copies: 0,
            error: None,
            actor: PhantomData,
        };
        T::__describe(&mut builder);
        builder.implements::<dyn AnyActor>(|actor| actor, |actor| actor);
        builder.implements::<T>(|actor| actor, |actor| actor);
        let inherited_calls = builder.base.as_ref().map_or(0, |(base, _)| base.calls.len());
        builder.calls[inherited_calls..].sort_by_key(|(call, _)| call.spec.name);
        let (fields, field_schemas): (Vec<Field>, _) = builder.fields.into_iter().unzip();
        let (calls, call_schemas) = builder.calls.into_iter().unzip();
        let schema = ClassSchema {
            name: T::__NAME.into(),
            location_precision: builder.defaults.location_precision,
            fields: field_schemas,
            calls: call_schemas,
        };
        Class {
            name: T::__NAME,
            layout: Layout::new(&schema),
            schema,
            defaults: builder.defaults,
            notifies_host: fields.iter().any(|field| field.notify_host),
            fields,
            reads: builder.conditions.iter().map(|condition| condition.reads).max().unwrap_or(Reads::Flags),
            conditions: builder.conditions,
            calls,
            type_id: TypeId::of::<T>(),
            create: || Box::new(T::default()),
            events: builder.events,
            copies: builder.copies,
            error: builder.error,
            base: builder.base,
            views: builder.views,
        }
    }

    /// Inherits everything from `B`.
    pub fn base<B: Actor>(&mut self, get: fn(&T) -> &B, get_mut: fn(&mut T) -> &mut B) {
        let base = Class::of::<B>();
        let fields = base.fields.iter().map(|field| Field { ops: field.ops.inherited(), ..*field });
        let calls = base.calls.iter().map(|call| Call { receive: call.receive.inherited(), ..*call });
        self.fields = fields.zip(base.schema.fields.iter().cloned()).collect();
        self.calls = calls.zip(base.schema.calls.iter().cloned()).collect();
        self.conditions =
            base.conditions.iter().map(|each| Condition { holds: each.holds.inherited(), ..*each }).collect();
        self.views = base.views.iter().map(|viewed| Viewed { depth: viewed.depth + 1, ..*viewed }).collect();
        self.defaults = base.defaults.clone();
        self.events = base.events.inherited();
        self.copies = base.copies;
        self.base = Some((base, Box::new(Accessors(get, get_mut))));
    }

    /// Lets the actors be seen as a `V`, in place of any base's way to do so.
    pub fn implements<V: ?Sized + 'static>(&mut self, get: fn(&T) -> &V, get_mut: fn(&mut T) -> &mut V) {
        let cast = Cast::<V> {
            get: Box::new(move |part| get(typed(part))),
            get_mut: Box::new(move |part| get_mut(typed_mut(part))),
        };
        self.views.retain(|viewed| viewed.type_id != TypeId::of::<V>());
        self.views.insert(0, Viewed { type_id: TypeId::of::<V>(), depth: 0, cast: forever(cast) });
    }

    class_defaults! {
        flags {
            only_relevant_to_owner ONLY_RELEVANT_TO_OWNER, only_owner_see ONLY_OWNER_SEE, hidden HIDDEN,
            block_actors BLOCK_ACTORS, net_temporary NET_TEMPORARY, persistent PERSISTENT, is_static IS_STATIC,
            no_delete NO_DELETE, client_authoritative CLIENT_AUTHORITATIVE, replicate_movement REPLICATE_MOVEMENT
        }
        values {
            kind: Kind, remote_role: Role, always_relevant: bool, net_priority: f32, net_update_frequency: f32,
            cull_distance: f32, always_relevant_distance: f32, life_span: f32, location_precision: f64
        }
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
        self.events.is_relevant_to = Some(Hook { depth: 0, run: forever(run) });
    }

    /// Says whether an actor is in a simulated state.
    pub fn state(&mut self, is_simulated: fn(&T) -> bool) {
        let run = move |part: &dyn Any| is_simulated(typed(part));
        self.events.is_state_simulated = Some(Hook { depth: 0, run: forever(run) });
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
        let (codec, copy) = (chosen.codec, self.copies);
        self.copies += usize::from(chosen.equals.is_some());
        let shape = self.shape(name, &quantising, &|shapes| codec.shape(&quantising, shapes));
        let field = Field {
            class: T::__NAME,
            name,
            condition: None,
            ops: Hook { depth: 0, run: forever(TypedField { get, get_mut, chosen, quantising, copy }) },
            notify: None,
            notify_host: false,
            may_hold_handles: may_hold_handles(&shape),
        };
        let index = self.fields.len();
        self.fields.push((field, FieldSchema { name: Self::member(name), shape, form: C::FORM }));
        FieldBuilder { class: self, index, codec, quantising, field: PhantomData }
    }

    /// Adds a replicated function. `receive` reads the arguments, checks them with `finish`, and calls the stub.
    pub fn call(
        &mut self,
        spec: CallSpec,
        receive: fn(&mut T, &mut Context<'_, T>, &mut Arguments<'_>) -> Result<(), DecodeError>,
    ) -> CallBuilder<'_, T> {
        let run = move |part: &mut dyn Any, cx: Context<'_>, arguments: &mut Arguments<'_>| {
            receive(typed_mut(part), &mut cx.retyped(), arguments)
        };
        let CallSpec { name, direction, delivery, max_size, .. } = spec;
        let schema = CallSchema { name: Self::member(name), direction, delivery, max_size, arguments: Vec::new() };
        let index = self.calls.len();
        self.calls.push((Call { class: T::__NAME, spec, receive: Hook { depth: 0, run: forever(run) } }, schema));
        CallBuilder { class: self, index }
    }

    fn member(name: &str) -> MemberName {
        MemberName { class: T::__NAME.into(), name: name.into() }
    }

    fn shape(
        &mut self,
        member: &'static str,
        quantising: &Quantising,
        describe: &dyn Fn(&mut Shapes) -> Shape,
    ) -> Shape {
        let mut shapes = Shapes::default();
        let shape = describe(&mut shapes);
        if let Some(cause) = shapes.error.or_else(|| quantising.fault()) {
            self.error.get_or_insert(ClassError::Unsendable { class: T::__NAME, member, cause });
        }
        shape
    }
}

fn may_hold_handles(shape: &Shape) -> bool {
    match shape {
        Shape::Scalar(scalar) => *scalar == Scalar::Handle,
        Shape::String | Shape::Recursive(_) => false,
        Shape::Option(inner) | Shape::Array(inner, _) | Shape::List(inner) => may_hold_handles(inner),
        Shape::Map(key, value) => may_hold_handles(key) || may_hold_handles(value),
        Shape::Tuple(items) | Shape::Enum(_, items) => items.iter().any(may_hold_handles),
        Shape::Struct(_, fields) => fields.iter().any(|(_, shape)| may_hold_handles(shape)),
        Shape::Serde(_) => true,
    }
}

/// The options of the field that was just added.
#[expect(missing_debug_implementations, reason = "only generated code holds one")]
pub struct FieldBuilder<'a, T, F, C> {
    class: &'a mut ClassBuilder<T>,
    index: usize,
    codec: C,
    quantising: Quantising,
    field: PhantomData<fn(F)>,
}

impl<T: Actor, F: 'static, C: FieldCodec<F>> FieldBuilder<'_, T, F, C> {
    /// Sends it only while `holds`. Fields of one struct whose conditions have the same text share one.
    pub fn condition(self, text: &'static str, reads: Reads, holds: fn(&T, &View<'_>) -> bool) -> Self {
        let conditions = &mut self.class.conditions;
        let known = conditions.iter().position(|each| each.text == text && each.holds.depth == 0);
        self.class.fields[self.index].0.condition = known.or_else(|| {
            let run = move |part: &dyn Any, view: &View<'_>| holds(typed(part), view);
            conditions.push(Condition { text, reads, holds: Hook { depth: 0, run: forever(run) } });
            Some(conditions.len() - 1)
        });
        self
    }

    /// Calls `on_rep` with the old value when a new one arrives.
    pub fn notify(self, on_rep: fn(&mut T, &mut Context<'_, T>, F)) -> Self {
        let (codec, quantising) = (self.codec, self.quantising);
        let run = move |part: &mut dyn Any, cx: Context<'_>, old: &mut Source<'_>| {
            codec.load(&quantising, old).map(|old| on_rep(typed_mut(part), &mut cx.retyped(), old))
        };
        self.class.fields[self.index].0.notify = Some(Notify::Method(forever(run)));
        self
    }

    /// Calls `replicated_event` when a new value arrives.
    pub fn notify_event(self) -> Self {
        self.class.fields[self.index].0.notify = Some(Notify::Event);
        self
    }

    /// Also notifies on a listen server and in standalone play.
    pub fn notify_host(self) -> Self {
        self.class.fields[self.index].0.notify_host = true;
        self
    }
}

/// The arguments of the function that was just added.
#[expect(missing_debug_implementations, reason = "only generated code holds one")]
pub struct CallBuilder<'a, T> {
    class: &'a mut ClassBuilder<T>,
    index: usize,
}

impl<T: Actor> CallBuilder<'_, T> {
    /// Adds an argument of type `A`, `&A` or `&mut A`; for `&str`, `A` is `String`.
    pub fn argument<A>(self, name: &str, codec: impl Codec<A>, quantising: Quantising) -> Self {
        self.with(name, &quantising, &|shapes| codec.shape(&quantising, shapes))
    }

    /// Adds an argument of type `&[A]` or `&mut [A]`.
    pub fn slice<A>(self, name: &str, codec: impl Codec<A>, quantising: Quantising) -> Self {
        self.with(name, &quantising, &|shapes| Shape::List(Box::new(codec.shape(&quantising, shapes))))
    }

    fn with(self, name: &str, quantising: &Quantising, describe: &dyn Fn(&mut Shapes) -> Shape) -> Self {
        let shape = self.class.shape(self.class.calls[self.index].0.spec.name, quantising, describe);
        self.class.calls[self.index].1.arguments.push((name.into(), shape));
        self
    }
}
