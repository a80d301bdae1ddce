//! One world's numbering of its classes.

use std::any::TypeId;

use rustc_hash::FxHashMap;

use super::classes::Classes;
use super::error::ClassError;
use super::members::Field;
use super::table::Class;
use crate::look::{self, Builtins};
use crate::schema::Schema;
use crate::state::Snapshot;
use crate::state::Source;
use crate::wire::ValueLimits;

/// A class's index in its world. Registered classes come first, by name, so both sides agree on theirs.
pub type ClassId = u32;

/// One class in one world.
#[derive(Debug)]
pub(crate) struct Entry {
    pub class: &'static Class,
    /// What `Default` gave, quantised.
    pub default: Snapshot,
    /// The slots of its living actors.
    pub members: Vec<u32>,
    /// How many of those are in the grid.
    pub in_grid: usize,
}

#[derive(Debug)]
pub(crate) struct Registry {
    pub entries: Vec<Entry>,
    /// How many entries were registered. The rest were only spawned, and stay local.
    pub registered: usize,
    /// The classes that have a `tick` or `state_code`.
    pub ticking: Vec<ClassId>,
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
        let id = self.entries.len() as ClassId;
        self.ids.insert(class.type_id, id);
        self.entries.push(Entry { class, default, members: Vec::new(), in_grid: 0 });
        if class.events.tick.is_some() || class.events.state_code.is_some() {
            self.ticking.push(id);
        }
        id
    }

    /// The id of a class, which is added as a local one if it is new.
    pub fn id_of(&mut self, type_id: TypeId, class: fn() -> &'static Class) -> ClassId {
        self.ids.get(&type_id).copied().unwrap_or_else(|| {
            let class = class();
            self.add(class, default_snapshot(class, ValueLimits::default()).unwrap_or_else(|_| class.layout.blank()))
        })
    }

    pub fn schema(&self) -> Schema {
        Schema(self.entries[..self.registered].iter().map(|entry| entry.class.schema.clone()).collect())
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
    let mut fault = None;
    let snapshot =
        look::snapshot_of(class, &*(class.create)(), &Builtins::of_class(class), limits, &mut |field, flaws| {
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
