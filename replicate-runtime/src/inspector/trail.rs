//! One actor's recent past: the values of each field, and its calls. Times are microseconds.

use std::collections::VecDeque;

use replicate_core::__private::engine::serde_bridge::Inspected;
use replicate_core::__private::engine::{ActorId, CORRECTION, Form};
use serde::Serialize;

use super::name::Name;
use super::shown::{Shown, short};
use crate::demo::header::RecordedClass;
use crate::demo::state::{DemoState, Record};
use crate::demo::tools::names::{Entries, named};
use crate::demo::tools::values::Values;

/// How far back it reaches.
pub const LENGTH: u64 = 10_000_000;
/// With the limit on a value's text, these keep it under some 30 MB.
const MAX_FIELDS: usize = 1024;
const MAX_VALUES: usize = 16_384;
const MAX_VALUES_OF_A_FIELD: usize = 640;
const MAX_CALLS: usize = 100;
const MAX_ARGUMENTS: usize = 32;

#[derive(Serialize)]
pub struct Trail {
    #[serde(skip)]
    id: ActorId,
    actor: Name,
    /// Its class's index, once it has been seen.
    class: Option<usize>,
    ended_at: Option<u64>,
    fields: Vec<Field>,
    calls: VecDeque<Call>,
}

#[derive(Serialize)]
struct Field {
    name: String,
    is_built_in: bool,
    /// Each with the time from which it held. The first may be from before the trail's start.
    values: VecDeque<(u64, Shown)>,
}

#[derive(Serialize)]
struct Call {
    time: u64,
    name: String,
    is_correction: bool,
    arguments: Vec<(String, Shown)>,
}

impl Trail {
    pub fn new(id: ActorId) -> Self {
        Self { id, actor: id.into(), class: None, ended_at: None, fields: Vec::new(), calls: VecDeque::new() }
    }

    pub fn actor(&self) -> ActorId {
        self.id
    }

    #[inline]
    pub fn is_about(&self, record: Record) -> bool {
        use Record::{Call, End, Open, Update};
        matches!(record, Open(actor) | Update { actor, .. } | Call(actor, _) | End { actor, .. } if actor == self.id)
    }

    /// Takes in a record about its actor, which has just been applied to `state`.
    pub fn note(&mut self, record: Record, state: &DemoState, time: u64) {
        let Some(stored) = state.actors().get(&self.id) else { return self.ended_at = Some(time) };
        let (class, values) = (&state.header().classes[stored.class], Values::of(state.header()));
        (self.class, self.ended_at) = (Some(stored.class), None);
        let changed = match record {
            Record::Call(_, call) => {
                let call = &class.schema.calls[call];
                return self.call(&call.name.name, values.arguments(&call.arguments, state.arguments().reader()), time);
            }
            Record::Open(_) => (0..class.layout.properties.len()).collect(),
            _ => state.changes().properties().to_vec(),
        };
        // One at a time, since a few bytes of a file can stand for a large value.
        for index in shown_properties(class, changed) {
            let (fields, built_in) = named(class, &stored.state, [index].into_iter(), values);
            fields.into_iter().for_each(|(name, value)| self.set(short(&name), false, &value, time));
            built_in.into_iter().for_each(|(name, value)| self.set(name, true, &value, time));
        }
    }

    fn set(&mut self, name: String, is_built_in: bool, value: &Inspected, time: u64) {
        let place = self.fields.iter().position(|field| field.name == name && field.is_built_in == is_built_in);
        if place.is_none() {
            self.fields.push(Field { name, is_built_in, values: VecDeque::new() });
        }
        let (count, shown) = (self.fields.len(), Shown::of(value));
        let values = &mut self.fields[place.unwrap_or(count - 1)].values;
        if values.back().is_none_or(|(_, last)| *last != shown) {
            values.push_back((time, shown));
            values.drain(..values.len().saturating_sub(MAX_VALUES_OF_A_FIELD.min(MAX_VALUES / count)));
        }
    }

    fn call(&mut self, name: &str, arguments: Inspected, time: u64) {
        let is_correction = name == CORRECTION;
        let Inspected::Record(arguments) = arguments else { return };
        let arguments = if is_correction { arguments.into_iter().flat_map(spread_state).collect() } else { arguments };
        let arguments =
            arguments.into_iter().take(MAX_ARGUMENTS).map(|(name, value)| (short(&name), Shown::of(&value)));
        self.calls.push_back(Call { time, name: short(name), is_correction, arguments: arguments.collect() });
        self.calls.drain(..self.calls.len().saturating_sub(MAX_CALLS));
    }

    pub fn forget_before(&mut self, time: u64) {
        while self.calls.pop_front_if(|call| call.time < time).is_some() {}
        for Field { values, .. } in &mut self.fields {
            values.drain(..values.partition_point(|&(since, _)| since <= time).saturating_sub(1));
        }
    }
}

/// Leaves out those beyond the limit, and all but one piece of a struct, which is shown whole.
fn shown_properties(RecordedClass { schema, layout, .. }: &RecordedClass, mut indices: Vec<usize>) -> Vec<usize> {
    let is_struct = |&field: &usize| matches!(schema.fields[field].form, Form::Struct(_));
    indices.retain(|&index| index < MAX_FIELDS || index >= layout.first_trailing());
    indices.dedup_by_key(|&mut index| layout.properties[index].field.filter(is_struct).ok_or(index));
    indices
}

/// A correction's state is a tuple: the movement, which in older demos has no base, and then what the class predicts.
fn spread_state((name, value): (String, Inspected)) -> Entries {
    let Inspected::List(parts) = value else { return vec![(name, value)] };
    let movement = ["location", "velocity", "rotation", "base"].into_iter().take(parts.len().saturating_sub(1));
    let names = movement.chain(std::iter::repeat(&*name));
    let spread = |(name, part): (&str, Inspected)| match part {
        Inspected::Record(fields) => fields,
        Inspected::List(items) if items.is_empty() => Vec::new(),
        part => vec![(name.into(), part)],
    };
    names.zip(parts).flat_map(spread).collect()
}
