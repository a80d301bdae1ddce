//! A class while it is being described, with its types erased.
//!
//! Whatever does not need the actor's type is here, and not in the builder, so that it is compiled once and not for
//! every class of every game.

use std::any::{Any, TypeId};

use crate::class::defaults::ClassDefaults;
use crate::class::erased::{Hook, Projection};
use crate::class::error::ClassError;
use crate::class::field::FieldOps;
use crate::class::members::{Call, Cast, Command, Condition, Events, Field};
use crate::class::table::Class;
use crate::schema::{CallSchema, ClassSchema, FieldSchema, Form, MemberName};
use crate::state::Layout;
use crate::wire::{Shape, Shapes};

/// Works out the shape of a field or argument.
type Describe<'a> = &'a dyn Fn(&mut Shapes) -> Shape;

/// What a number in an option must be, in words and as a test.
pub(super) struct Bound(&'static str, fn(f32) -> bool);

/// Infinity passes, as the way to lift a limit that a base sets.
pub(super) const POSITIVE: Bound = Bound("above zero", |value| value > 0.0);
pub(super) const FINITE: Bound = Bound("finite and above zero", |value| value > 0.0 && value.is_finite());
pub(super) const NOT_NEGATIVE: Bound = Bound("zero or more", |value| value >= 0.0);

pub(super) struct Draft {
    class: Class,
    /// The call that arguments are added to.
    last_call: usize,
}

impl Draft {
    pub fn new(class: Class) -> Self {
        Self { class, last_call: 0 }
    }

    pub fn defaults(&mut self) -> &mut ClassDefaults {
        &mut self.class.defaults
    }

    pub fn schema(&mut self) -> &mut ClassSchema {
        &mut self.class.schema
    }

    pub fn events(&mut self) -> &mut Events {
        &mut self.class.events
    }

    pub fn name(&self) -> &'static str {
        self.class.name
    }

    /// Starts over from all that `base` has.
    pub fn inherit(&mut self, base: &'static Class, projection: &'static dyn Projection<dyn Any>) {
        let class = &mut self.class;
        class.schema = ClassSchema { name: class.name.into(), ..base.schema.clone() };
        class.fields = base.fields.iter().map(|each| Field { ops: each.ops.inherited(), ..*each }).collect();
        class.calls = base.calls.iter().map(|each| Call { receive: each.receive.inherited(), ..*each }).collect();
        class.conditions =
            base.conditions.iter().map(|each| Condition { holds: each.holds.inherited(), ..*each }).collect();
        class.casts = base.casts.iter().map(|each| Cast { to: each.to.inherited(), ..*each }).collect();
        class.commands = base.commands.iter().map(|each| Command { run: each.run.inherited(), ..*each }).collect();
        class.defaults = base.defaults.clone();
        class.events = base.events.inherited();
        (class.reads, class.copies, class.base) = (base.reads, base.copies, Some((base, projection)));
    }

    /// Refuses the class unless an option, its own or that of a `call`, is within `bound`.
    pub fn check(&mut self, call: Option<&str>, option: &'static str, value: f32, Bound(expected, holds): Bound) {
        if !holds(value) {
            let item = call.map_or(self.name().into(), |call| format!("{}.{call}", self.name()));
            self.class.error.get_or_insert(ClassError::InvalidOption {
                item,
                option,
                value: value.to_string(),
                expected,
            });
        }
    }

    /// Adds a type that the actors can be seen as, in place of any base's way to do so.
    pub fn add_cast(&mut self, type_id: TypeId, projection: &'static (dyn Any + Sync)) {
        self.class.casts.retain(|known| known.type_id != type_id);
        self.class.casts.insert(0, Cast { type_id, to: Hook::own(projection) });
    }

    /// The next place among a shadow's decoded copies, which is taken if `is_needed`.
    pub fn place_for_copy(&mut self, is_needed: bool) -> usize {
        let place = self.class.copies;
        self.class.copies += usize::from(is_needed);
        place
    }

    pub fn add_field(&mut self, name: &'static str, form: Form, ops: &'static dyn FieldOps, describe: Describe<'_>) {
        let shape = self.shape(name, describe);
        self.class
            .fields
            .push(Field { may_hold_handles: shape.may_hold_handles(), ..Field::new(self.name(), name, ops) });
        self.class.schema.fields.push(FieldSchema { name: self.member(name), shape, form });
    }

    pub fn last_field(&mut self) -> &mut Field {
        self.class.fields.last_mut().expect("options follow their field")
    }

    /// Gives the last field a condition. Fields of one struct whose conditions have the same text share one.
    pub fn add_condition(&mut self, condition: Condition) {
        let Class { conditions, reads, .. } = &mut self.class;
        *reads = condition.reads.max(*reads);
        let known = conditions.iter().position(|each| each.text == condition.text && each.holds.depth == 0);
        let index = known.unwrap_or_else(|| {
            conditions.push(condition);
            conditions.len() - 1
        });
        self.last_field().condition = Some(index);
    }

    /// A class's own calls follow its bases', by name.
    pub fn add_call(&mut self, call: Call) {
        let (spec, name) = (call.spec, self.member(call.spec.name));
        for (option, value) in [("rate", spec.rate), ("max_size", spec.max_size.map(|size| size as f32))] {
            value.inspect(|&value| self.check(Some(spec.name), option, value, POSITIVE));
        }
        let (direction, delivery, max_size) = (spec.direction, spec.delivery, spec.max_size);
        let Class { calls, schema, .. } = &mut self.class;
        self.last_call = calls.partition_point(|known| known.receive.depth > 0 || known.spec.name < spec.name);
        calls.insert(self.last_call, call);
        schema.calls.insert(self.last_call, CallSchema { name, direction, delivery, max_size, arguments: Vec::new() });
    }

    pub fn add_argument(&mut self, name: &str, describe: Describe<'_>) {
        let shape = self.shape(self.class.calls[self.last_call].spec.name, describe);
        self.class.schema.calls[self.last_call].arguments.push((name.into(), shape));
    }

    pub fn add_command(&mut self, command: Command) {
        self.class.commands.push(command);
    }

    pub fn finish(self) -> Class {
        let mut class = self.class;
        class.layout = Layout::new(&class.schema);
        class.notifies_host = class.fields.iter().any(|field| field.notify_host);
        class
    }

    fn member(&self, name: &str) -> MemberName {
        MemberName { class: self.name().into(), name: name.into() }
    }

    fn shape(&mut self, member: &'static str, describe: Describe<'_>) -> Shape {
        let (shape, refusal) = Shapes::describe(describe);
        if let Some(cause) = refusal {
            self.class.error.get_or_insert(ClassError::Unsendable { class: self.class.name, member, cause });
        }
        shape
    }
}
