//! What the library knows about each actor type: one table, built once from the generated description.

mod builder;
mod declarations;
mod defaults;
mod draft;
mod field;
mod field_codec;
mod foreign;
mod member_builders;
mod members;
mod motion;
mod registry;

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Mutex, PoisonError};

pub use builder::ClassBuilder;
pub use declarations::Declarations;
pub use defaults::{ClassDefaults, Flags, Kind};
pub(crate) use field::Source;
pub(crate) use field_codec::{Array, Chosen, Entries, Items, Whole};
pub use foreign::ForeignCall;
pub(crate) use foreign::Puppet;
pub(crate) use member_builders::OnRep;
pub use members::{Call, CallSpec, Condition, Field, Reads};
pub(crate) use members::{Command, Event, Events, Notify};
pub(crate) use registry::Registry;
pub use registry::{ClassError, ClassId, Classes};

use crate::actor::{Actor, AnyActor};
use crate::schema::ClassSchema;
use crate::state::Layout;
use members::{Projection, Viewed};

/// One actor type, with all that it inherits.
pub struct Class {
    /// Its name on the wire.
    pub name: &'static str,
    /// What both sides must agree on.
    pub schema: ClassSchema,
    /// Its units.
    pub layout: Layout,
    /// What its actors start with.
    pub defaults: ClassDefaults,
    /// Replicated fields, as in the schema.
    pub fields: Vec<Field>,
    /// The distinct conditions of those fields.
    pub conditions: Vec<Condition>,
    /// The most that any condition reads.
    pub reads: Reads,
    /// Replicated functions, as in the schema.
    pub calls: Vec<Call>,
    /// Console commands, those of its bases first.
    pub(crate) commands: Vec<Command>,
    pub(crate) type_id: TypeId,
    pub(crate) create: fn() -> Box<dyn AnyActor>,
    pub(crate) events: Events,
    /// How many of the fields keep a decoded copy in a shadow.
    pub(crate) copies: usize,
    pub(crate) notifies_host: bool,
    pub(crate) error: Option<ClassError>,
    base: Option<(&'static Class, Box<dyn Projection>)>,
    /// Every type that its actors can be seen as, most derived first.
    views: Vec<Viewed>,
}

impl Class {
    /// The class of `T`. Each is built once and kept for the life of the process, like a vtable.
    pub(crate) fn of<T: Actor>() -> &'static Self {
        Self::built_once(TypeId::of::<T>(), ClassBuilder::<T>::build)
    }

    fn built_once(type_id: TypeId, build: fn() -> Self) -> &'static Self {
        static BUILT: Mutex<BTreeMap<TypeId, &'static Class>> = Mutex::new(BTreeMap::new());
        let built = || BUILT.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(class) = built().get(&type_id) {
            return class;
        }
        // Built outside the lock, because that asks for the base class.
        let class = build();
        built().entry(type_id).or_insert_with(|| Box::leak(Box::new(class)))
    }

    pub(crate) fn base(&self) -> Option<&'static Class> {
        self.base.as_ref().map(|(class, _)| *class)
    }

    /// Whether it gives its own verdict on relevancy.
    pub fn has_verdict(&self) -> bool {
        self.events.is_relevant_to.is_some()
    }

    /// The part of an actor that is `depth` bases down.
    #[inline]
    pub(crate) fn part<'a>(&self, actor: &'a dyn Any, depth: u32) -> &'a dyn Any {
        match &self.base {
            Some((base, projection)) if depth > 0 => base.part(projection.get(actor), depth - 1),
            _ => actor,
        }
    }

    #[inline]
    pub(crate) fn part_mut<'a>(&self, actor: &'a mut dyn Any, depth: u32) -> &'a mut dyn Any {
        match &self.base {
            Some((base, projection)) if depth > 0 => base.part_mut(projection.get_mut(actor), depth - 1),
            _ => actor,
        }
    }

    /// How to see this class's actors as a `T`, if they are one.
    #[inline]
    pub(crate) fn caster<T: ?Sized + 'static>(&'static self) -> Option<Caster<T>> {
        let viewed = self.views.iter().find(|viewed| viewed.type_id == TypeId::of::<T>())?;
        Some(Caster { class: self, depth: viewed.depth, cast: viewed.cast.downcast_ref()? })
    }

    /// The index of the call that `declarer`, this class or one of its bases, declares under `name`.
    pub(crate) fn call_index(&self, declarer: TypeId, name: &str) -> Option<usize> {
        let declaring =
            std::iter::successors(Some(self), |class| class.base()).find(|class| class.type_id == declarer)?;
        let first = declaring.base().map_or(0, |base| base.calls.len());
        declaring.calls[first..].binary_search_by_key(&name, |call| call.spec.name).ok().map(|index| first + index)
    }
}

impl fmt::Debug for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// Sees the actors of one class as a `T`.
pub(crate) struct Caster<T: ?Sized + 'static> {
    class: &'static Class,
    depth: u32,
    cast: &'static members::Cast<T>,
}

impl<T: ?Sized> Caster<T> {
    #[inline]
    pub fn get<'a>(&self, actor: &'a dyn AnyActor) -> &'a T {
        (self.cast.get)(self.class.part(actor, self.depth))
    }

    #[inline]
    pub fn get_mut<'a>(&self, actor: &'a mut dyn AnyActor) -> &'a mut T {
        (self.cast.get_mut)(self.class.part_mut(actor, self.depth))
    }
}

#[inline]
fn typed<T: 'static>(part: &dyn Any) -> &T {
    part.downcast_ref().expect("a class's table is used with its own actors")
}

#[inline]
fn typed_mut<T: 'static>(part: &mut dyn Any) -> &mut T {
    part.downcast_mut().expect("a class's table is used with its own actors")
}
