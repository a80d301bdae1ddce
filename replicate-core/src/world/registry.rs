//! One world's numbering of its classes.

use std::any::TypeId;
use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;

use super::SlotIndex;
use crate::class::{Class, ClassError, ClassId, Classes, Field, Flags, capture};
use crate::schema::Schema;
use crate::state::Snapshot;
use crate::state::Source;
use crate::state::builtin::{Builtins, Status};
use crate::wire::ValueLimits;

/// One class in one world.
#[derive(Debug)]
pub(crate) struct Entry {
    pub class: &'static Class,
    /// What `Default` gave, quantised.
    pub default: Snapshot,
    /// The slots of its living actors.
    pub members: Vec<SlotIndex>,
}

#[derive(Debug)]
pub(crate) struct Registry {
    entries: Vec<Entry>,
    /// How many entries were registered. The rest were only spawned, and stay local.
    registered: usize,
    /// The classes that have a `tick` or `state_code`.
    ticking: Vec<ClassId>,
    ids: FxHashMap<TypeId, ClassId>,
}

impl Registry {
    pub fn new(classes: Classes, limits: ValueLimits) -> Result<Self, ClassError> {
        let classes = classes.into_sorted();
        if let Some(pair) = classes.windows(2).find(|pair| pair[0].name == pair[1].name) {
            return Err(ClassError::DuplicateName(pair[0].name));
        }
        let mut registry =
            Self { entries: Vec::new(), registered: classes.len(), ticking: Vec::new(), ids: FxHashMap::default() };
        for class in classes {
            let default = default_snapshot(class, limits)?;
            registry.add(class, default);
        }
        Ok(registry)
    }

    fn add(&mut self, class: &'static Class, default: Snapshot) -> ClassId {
        let id = ClassId::from_usize(self.entries.len());
        self.ids.insert(class.type_id, id);
        self.entries.push(Entry { class, default, members: Vec::new() });
        if class.ticks() {
            self.ticking.push(id);
        }
        id
    }

    /// The id of a class, which is added as a local one if it is new.
    pub fn id_of(&mut self, type_id: TypeId, class: fn() -> &'static Class) -> ClassId {
        self.ids.get(&type_id).copied().unwrap_or_else(|| {
            let class = class();
            self.add(
                class,
                default_snapshot(class, ValueLimits::default()).unwrap_or_else(|_| Snapshot::blank(&class.layout)),
            )
        })
    }

    pub fn find(&self, type_id: TypeId) -> Option<ClassId> {
        self.ids.get(&type_id).copied()
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The classes that both sides have.
    pub fn registered(&self) -> &[Entry] {
        &self.entries[..self.registered]
    }

    #[inline]
    pub fn is_registered(&self, class: ClassId) -> bool {
        class.as_usize() < self.registered
    }

    /// The slots of the actors that tick.
    pub fn ticking(&self) -> impl Iterator<Item = SlotIndex> {
        self.ticking.iter().flat_map(|&class| &self[class].members).copied()
    }

    pub fn actor_count(&self) -> usize {
        self.entries.iter().map(|entry| entry.members.len()).sum()
    }

    pub fn schema(&self) -> Schema {
        Schema(self.registered().iter().map(|entry| entry.class.schema.clone()).collect())
    }
}

impl Index<ClassId> for Registry {
    type Output = Entry;
    #[inline]
    fn index(&self, class: ClassId) -> &Entry {
        &self.entries[class.as_usize()]
    }
}

impl IndexMut<ClassId> for Registry {
    #[inline]
    fn index_mut(&mut self, class: ClassId) -> &mut Entry {
        &mut self.entries[class.as_usize()]
    }
}

/// Quantises a class's `Default`, and reads it back, so that what can never be sent is found at the start.
fn default_snapshot(class: &'static Class, limits: ValueLimits) -> Result<Snapshot, ClassError> {
    if let Some(error) = &class.error {
        return Err(error.clone());
    }
    let unsendable =
        |field: &Field, cause: String| ClassError::Unsendable { class: field.class, member: field.name, cause };
    if let Some(precision) = class.schema.location_precision.filter(|step| !(step.is_normal() && *step > 0.0)) {
        let cause = format!("its precision, {precision}, is not a positive number");
        return Err(ClassError::Unsendable { class: class.name, member: "location", cause });
    }
    let (remote_role, hidden) = (class.defaults.remote_role, class.defaults.flags.has(Flags::HIDDEN));
    let builtins = Builtins { status: Status { remote_role, hidden, ..Status::default() }, ..Builtins::default() };
    let mut fault = None;
    let snapshot = capture::snapshot_of(class, &*(class.create)(), &builtins, limits, &mut |field, flaws| {
        if let (Some(field), Some(error)) = (field, flaws.error) {
            fault.get_or_insert(unsendable(field, error.to_string()));
        }
    });
    fault.map_or(Ok(()), Err)?;
    for (index, field) in class.fields.iter().enumerate() {
        let mut guard = limits.guard();
        let mut source = Source::new(&snapshot, &class.layout, index, &mut guard);
        field.ops.run.scan(&mut source).map_err(|error| unsendable(field, error.to_string()))?;
    }
    Ok(snapshot)
}
