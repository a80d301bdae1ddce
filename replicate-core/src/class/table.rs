//! A class's table: its fields, calls and events, with all that it inherits.

use std::any::{Any, TypeId};
use std::fmt;

use super::defaults::ClassDefaults;
use super::erased::{PartId, Projection};
use super::error::ClassError;
use super::members::{Call, Cast, Command, Condition, Events, Field, Implementation, Notify, Reads};
use super::saving::Saving;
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

/// A base or a component.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub class: &'static Class,
    /// The part that it is a field of, and the way from there.
    pub holder: PartId,
    pub projection: &'static dyn Projection<dyn Any>,
    /// Its place in the memory of the whole actor.
    pub offset: usize,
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
    pub(crate) saving: Saving,
    /// How many of the fields keep a decoded copy in a shadow.
    pub(crate) copies: usize,
    pub(crate) notifies_host: bool,
    pub(crate) notifies_items: bool,
    pub(crate) error: Option<ClassError>,
    /// Exchanges the contents of two of its actors.
    pub(crate) swap: fn(&mut dyn Any, &mut dyn Any),
    /// The bodies of its virtual methods, in the order in which they are tried.
    pub(crate) implementations: Vec<Implementation>,
    /// All but the actor's own struct, in the order of their ids.
    pub(super) parts: Vec<Part>,
    /// How many of those are bases.
    pub(super) bases: u32,
    /// The index of each call, sorted by the part that declares it and its method's name.
    pub(super) call_indices: Vec<((PartId, &'static str), usize)>,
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
            saving: Saving::default(),
            copies: 0,
            notifies_host: false,
            notifies_items: false,
            error: None,
            swap: |_, _| {},
            implementations: Vec::new(),
            parts: Vec::new(),
            bases: 0,
            call_indices: Vec::new(),
            casts: Vec::new(),
        }
    }

    /// The class, and then its bases.
    pub(super) fn lineage(&self) -> impl Iterator<Item = &Class> {
        [self].into_iter().chain(self.parts[..self.bases as usize].iter().map(|part| part.class))
    }

    /// Whether it handles `is_relevant_to`.
    pub fn has_verdict(&self) -> bool {
        self.events.is_relevant_to.is_some()
    }

    /// The properties of its `notify(each)` fields.
    pub(crate) fn itemised_properties(&self) -> impl Iterator<Item = usize> {
        let fields = self.fields.iter().zip(&self.layout.fields);
        fields
            .filter(|(field, _)| matches!(field.notify, Some(Notify::Each(_))))
            .map(|(_, properties)| properties.start)
    }

    /// Whether it has a `tick` or a `state_code`.
    pub(crate) fn ticks(&self) -> bool {
        !(self.events.tick.is_empty() && self.events.state_code.is_empty())
    }

    #[inline]
    fn inner(&self, part: PartId) -> Option<&Part> {
        self.parts.get((part.0 as usize).checked_sub(1)?)
    }

    /// One part of an actor.
    #[inline]
    pub(crate) fn part<'a>(&self, actor: &'a dyn Any, part: PartId) -> &'a dyn Any {
        self.inner(part).map_or(actor, |inner| inner.projection.get(self.part(actor, inner.holder)))
    }

    #[inline]
    pub(crate) fn part_mut<'a>(&self, actor: &'a mut dyn Any, part: PartId) -> &'a mut dyn Any {
        match self.inner(part) {
            Some(inner) => inner.projection.get_mut(self.part_mut(actor, inner.holder)),
            None => actor,
        }
    }

    /// The class of a part by itself.
    #[inline]
    pub(crate) fn class_of(&self, part: PartId) -> &Self {
        self.inner(part).map_or(self, |inner| inner.class)
    }

    /// Where a part is in the memory of an actor.
    #[inline]
    pub(crate) fn offset_of(&self, part: PartId) -> usize {
        self.inner(part).map_or(0, |inner| inner.offset)
    }

    /// Whether a part is a base whose code may call what a subclass overrides.
    #[inline]
    pub(crate) fn is_overridden_base(&self, part: PartId) -> bool {
        part != PartId::WHOLE && part.0 <= self.bases && !self.implementations.is_empty()
    }

    /// The part of a type: `likely` if it has that type, or else the first that has.
    #[inline]
    pub(crate) fn find_part(&self, likely: PartId, type_id: TypeId) -> Option<PartId> {
        let is_it = |&part: &PartId| self.class_of(part).type_id == type_id;
        Some(likely).filter(is_it).or_else(|| (0..=self.parts.len() as u32).map(PartId).find(is_it))
    }

    /// Each way to see this class's actors as a `T`. Only components give more than one.
    #[inline]
    pub(crate) fn casters<T: ?Sized + 'static>(&'static self) -> impl Iterator<Item = Caster<T>> {
        self.casts.iter().filter(|cast| cast.type_id == TypeId::of::<T>()).filter_map(move |Cast { to, .. }| {
            Some(Caster { class: self, part: to.part, projection: *<dyn Any>::downcast_ref(to.run)? })
        })
    }

    /// How to see this class's actors as a `T`, if they are one or have one.
    #[inline]
    pub(crate) fn caster<T: ?Sized + 'static>(&'static self) -> Option<Caster<T>> {
        self.casters().next()
    }

    /// The index of the call that a part declares under `name`.
    pub(crate) fn call_of(&self, part: PartId, name: &str) -> Option<usize> {
        let place = self.call_indices.binary_search_by_key(&(part, name), |&(key, _)| key).ok()?;
        Some(self.call_indices[place].1)
    }

    /// Likewise for `declarer`, which is this class or one of its bases.
    pub(crate) fn call_index(&self, declarer: TypeId, name: &str) -> Option<usize> {
        self.call_of(self.find_part(PartId::WHOLE, declarer)?, name)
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
    part: PartId,
    projection: &'static dyn Projection<T>,
}

impl<T: ?Sized> Clone for Caster<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Caster<T> {}

impl<T: ?Sized> Caster<T> {
    /// The part that is the `T`.
    #[inline]
    pub fn part(&self) -> PartId {
        self.part
    }

    #[inline]
    pub fn of_part<'a>(&self, part: &'a mut dyn Any) -> &'a mut T {
        self.projection.get_mut(part)
    }

    #[inline]
    pub fn get<'a>(&self, actor: &'a dyn AnyActor) -> &'a T {
        self.projection.get(self.class.part(actor, self.part))
    }

    #[inline]
    pub fn get_mut<'a>(&self, actor: &'a mut dyn AnyActor) -> &'a mut T {
        self.projection.get_mut(self.class.part_mut(actor, self.part))
    }
}
