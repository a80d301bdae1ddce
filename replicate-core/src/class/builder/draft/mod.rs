//! A class while it is being described, with its types erased.
//!
//! Whatever does not need the actor's type is here, and not in the builder, so that it is compiled once and not for
//! every class of every game.

mod embedding;

use std::any::{Any, TypeId};

pub(super) use self::embedding::{Brought, Inner};
use crate::class::defaults::ClassDefaults;
use crate::class::erased::{Hook, PartId};
use crate::class::error::ClassError;
use crate::class::members::{Call, Cast, Command, Condition, Events, Field, Implementation, Variant};
use crate::class::saving::{SavedField, SavedOps, Saving};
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
    inherited_calls: usize,
}

impl Draft {
    pub fn new(class: Class) -> Self {
        Self { class, last_call: 0, inherited_calls: 0 }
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

    /// `has_copy` says whether shadows keep a decoded copy of the field.
    pub fn add_field(&mut self, field: Field, form: Form, has_copy: bool, describe: Describe<'_>) {
        let (shape, copy) = (self.shape(field.name, describe), self.class.copies);
        self.class.copies += usize::from(has_copy);
        self.class.fields.push(Field { may_hold_handles: shape.may_hold_handles(), copy, ..field });
        self.class.schema.fields.push(FieldSchema { name: self.member(field.name), shape, form });
    }

    pub fn saving(&mut self) -> &mut Saving {
        &mut self.class.saving
    }

    /// The first of `names` is the field's, and the rest are those that it has had.
    pub fn add_saved(&mut self, names: &[&'static str], ops: &'static dyn SavedOps, describe: Describe<'_>) {
        let shape = self.shape(names[0], &|shapes| shapes.exact(describe));
        let schema = FieldSchema { name: self.member(names[0]), shape, form: Form::Whole };
        let aliases = names[1..].iter().map(|&alias| alias.into()).collect();
        self.class.saving.fields.push(SavedField { schema, aliases, ops: Hook::own(ops) });
    }

    pub fn last_field(&mut self) -> &mut Field {
        self.class.fields.last_mut().expect("options follow their field")
    }

    /// The index of a condition. Fields of one struct whose conditions have the same text share one.
    pub fn add_condition(&mut self, condition: Condition) -> usize {
        let Class { conditions, reads, .. } = &mut self.class;
        *reads = condition.reads.max(*reads);
        let known = conditions.iter().position(|each| each.text == condition.text && each.holds.part == PartId::WHOLE);
        known.unwrap_or_else(|| {
            conditions.push(condition);
            conditions.len() - 1
        })
    }

    pub fn add_call(&mut self, call: Call) {
        let (spec, name) = (call.spec, self.member(call.spec.name));
        for (option, value) in [("rate", spec.rate), ("max_size", spec.max_size.map(|size| size as f32))] {
            value.inspect(|&value| self.check(Some(spec.name), option, value, POSITIVE));
        }
        let (direction, delivery, max_size) = (spec.direction, spec.delivery, spec.max_size);
        self.insert_call(call, CallSchema { name, direction, delivery, max_size, arguments: Vec::new(), reply: None });
    }

    /// A class's own calls and its components' follow its bases', by name.
    fn insert_call(&mut self, call: Call, schema: CallSchema) {
        let own = &self.class.calls[self.inherited_calls..];
        self.last_call = self.inherited_calls + own.partition_point(|known| known.spec.name < call.spec.name);
        self.class.calls.insert(self.last_call, call);
        self.class.schema.calls.insert(self.last_call, schema);
    }

    pub fn add_argument(&mut self, name: &str, describe: Describe<'_>) {
        let shape = self.shape(self.class.calls[self.last_call].spec.name, describe);
        self.class.schema.calls[self.last_call].arguments.push((name.into(), shape));
    }

    /// A class's bodies come before its bases', and any state's before all of those, as in UnrealScript.
    pub fn add_implementation(&mut self, new: Implementation) {
        let rank = |each: &Implementation| (!matches!(each.variant, Variant::State(_)), each.function.part);
        let all = &mut self.class.implementations;
        all.insert(all.partition_point(|known| rank(known) <= rank(&new)), new);
    }

    pub fn add_reply(&mut self, describe: Describe<'_>) {
        self.class.schema.calls[self.last_call].reply =
            Some(self.shape(self.class.calls[self.last_call].spec.name, describe));
    }

    pub fn add_command(&mut self, command: Command) {
        self.class.commands.push(command);
    }

    pub fn finish(self) -> Class {
        let mut class = self.class;
        class.layout = Layout::new(&class.schema);
        class.call_indices = class.calls.iter().map(|call| (call.receive.part, call.method)).zip(0..).collect();
        class.call_indices.sort_unstable();
        let notifies_items = class.itemised_properties().next().is_some();
        class.notifies_items = notifies_items;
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
