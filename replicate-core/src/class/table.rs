//! A class's table: its fields, calls and events, with all that it inherits.

use std::any::{Any, TypeId};
use std::fmt;

use super::defaults::ClassDefaults;
use super::erased::Projection;
use super::error::ClassError;
use super::members::{Call, Cast, Command, Condition, Events, Field, Reads};
use crate::actor::AnyActor;
use crate::schema::ClassSchema;
use crate::state::Layout;

/// A class's place in its world. Registered classes come first, by name, so both sides agree on theirs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ClassId(u32);

impl ClassId {
    /// The class at this place.
    #[inline]
    pub fn from_usize(place: usize) -> Self {
        Self(place as u32)
    }

    /// Its place.
    #[inline]
    pub fn as_usize(self) -> usize {
        self.0 as usize
    }
}

/// One actor type, with all that it inherits.
pub struct Class {
    /// Its name on the wire.
    pub name: &'static str,
    /// What both sides must agree on.
    pub schema: ClassSchema,
    /// Its properties.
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
    pub(super) base: Option<(&'static Class, &'static dyn Projection<dyn Any>)>,
    /// Every type that its actors can be seen as, most derived first.
    pub(super) casts: Vec<Cast>,
}

impl Class {
    /// A class with none of the rows that `schema` lists.
    pub(super) fn new(
        name: &'static str,
        schema: ClassSchema,
        type_id: TypeId,
        create: fn() -> Box<dyn AnyActor>,
    ) -> Self {
        Self {
            name,
            layout: Layout::new(&schema),
            schema,
            defaults: ClassDefaults::default(),
            fields: Vec::new(),
            conditions: Vec::new(),
            reads: Reads::Flags,
            calls: Vec::new(),
            commands: Vec::new(),
            type_id,
            create,
            events: Events::default(),
            copies: 0,
            notifies_host: false,
            error: None,
            base: None,
            casts: Vec::new(),
        }
    }

    /// The class, and then its bases.
    pub(super) fn lineage(&self) -> impl Iterator<Item = &Class> {
        std::iter::successors(Some(self), |class| Some(class.base?.0))
    }

    /// Whether it handles `is_relevant_to`.
    pub fn has_verdict(&self) -> bool {
        self.events.is_relevant_to.is_some()
    }

    /// Whether it has a `tick` or a `state_code`.
    pub(crate) fn ticks(&self) -> bool {
        self.events.tick.is_some() || self.events.state_code.is_some()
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
        let Cast { to, .. } = self.casts.iter().find(|cast| cast.type_id == TypeId::of::<T>())?;
        Some(Caster { class: self, depth: to.depth, projection: *<dyn Any>::downcast_ref(to.run)? })
    }

    /// The index of the call that `declarer`, this class or one of its bases, declares under `name`.
    pub(crate) fn call_index(&self, declarer: TypeId, name: &str) -> Option<usize> {
        let declaring = self.lineage().find(|class| class.type_id == declarer)?;
        let first = declaring.base.map_or(0, |(base, _)| base.calls.len());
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
    projection: &'static dyn Projection<T>,
}

impl<T: ?Sized> Caster<T> {
    #[inline]
    pub fn get<'a>(&self, actor: &'a dyn AnyActor) -> &'a T {
        self.projection.get(self.class.part(actor, self.depth))
    }

    #[inline]
    pub fn get_mut<'a>(&self, actor: &'a mut dyn AnyActor) -> &'a mut T {
        self.projection.get_mut(self.class.part_mut(actor, self.depth))
    }
}
