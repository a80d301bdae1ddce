//! A class while it is being described, with its types erased.
//!
//! Whatever does not need the actor's type is here, and not in the builder, so that it is compiled once and not for
//! every class of every game.

use std::any::TypeId;

use super::field::FieldOps;
use super::members::{Call, Command, Condition, Events, Field, Hook, Projection, Reads, Viewed};
use super::{Class, ClassDefaults, ClassError};
use crate::actor::AnyActor;
use crate::schema::{CallSchema, ClassSchema, FieldSchema, Form, MemberName};
use crate::state::Layout;
use crate::wire::{Scalar, Shape, Shapes};

/// Works out the shape of a field or argument.
type Describe<'a> = &'a dyn Fn(&mut Shapes) -> Shape;

pub(super) struct Draft {
    pub defaults: ClassDefaults,
    pub events: Events,
    /// How many of the fields keep a decoded copy in a shadow.
    pub copies: usize,
    name: &'static str,
    base: Option<(&'static Class, Box<dyn Projection>)>,
    fields: Vec<(Field, FieldSchema)>,
    conditions: Vec<Condition>,
    calls: Vec<(Call, CallSchema)>,
    commands: Vec<Command>,
    views: Vec<Viewed>,
    error: Option<ClassError>,
}

impl Draft {
    pub fn new(name: &'static str) -> Self {
        Self {
            defaults: ClassDefaults::default(),
            events: Events::default(),
            copies: 0,
            name,
            base: None,
            fields: Vec::new(),
            conditions: Vec::new(),
            calls: Vec::new(),
            commands: Vec::new(),
            views: Vec::new(),
            error: None,
        }
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Starts over from all that `base` has.
    pub fn inherit(&mut self, base: &'static Class, projection: Box<dyn Projection>) {
        let fields = base.fields.iter().map(|field| Field { ops: field.ops.inherited(), ..*field });
        let calls = base.calls.iter().map(|call| Call { receive: call.receive.inherited(), ..*call });
        self.fields = fields.zip(base.schema.fields.iter().cloned()).collect();
        self.calls = calls.zip(base.schema.calls.iter().cloned()).collect();
        self.conditions =
            base.conditions.iter().map(|each| Condition { holds: each.holds.inherited(), ..*each }).collect();
        self.views = base.views.iter().map(|viewed| Viewed { depth: viewed.depth + 1, ..*viewed }).collect();
        self.commands = base.commands.iter().map(|each| Command { run: each.run.inherited(), ..*each }).collect();
        self.defaults = base.defaults.clone();
        self.events = base.events.inherited();
        self.copies = base.copies;
        self.base = Some((base, projection));
    }

    /// Adds a type that the actors can be seen as, in place of any base's way to do so.
    pub fn add_view(&mut self, view: Viewed) {
        self.views.retain(|known| known.type_id != view.type_id);
        self.views.insert(0, view);
    }

    pub fn add_field(&mut self, name: &'static str, form: Form, ops: &'static dyn FieldOps, describe: Describe<'_>) {
        let shape = self.shape(name, describe);
        let field = Field {
            class: self.name,
            name,
            condition: None,
            ops: Hook { depth: 0, run: ops },
            notify: None,
            notify_host: false,
            may_hold_handles: may_hold_handles(&shape),
        };
        self.fields.push((field, FieldSchema { name: self.member(name), shape, form }));
    }

    pub fn last_field(&mut self) -> &mut Field {
        &mut self.fields.last_mut().expect("options follow their field").0
    }

    /// Gives the last field a condition. Fields of one struct whose conditions have the same text share one.
    pub fn add_condition(&mut self, condition: Condition) {
        let known = self.conditions.iter().position(|each| each.text == condition.text && each.holds.depth == 0);
        let index = known.unwrap_or_else(|| {
            self.conditions.push(condition);
            self.conditions.len() - 1
        });
        self.last_field().condition = Some(index);
    }

    pub fn add_call(&mut self, call: Call) {
        let spec = call.spec;
        let (direction, delivery, max_size) = (spec.direction, spec.delivery, spec.max_size);
        self.calls.push((
            call,
            CallSchema { name: self.member(spec.name), direction, delivery, max_size, arguments: Vec::new() },
        ));
    }

    /// Adds an argument to the last call.
    pub fn add_argument(&mut self, name: &str, describe: Describe<'_>) {
        let last = self.calls.len() - 1;
        let shape = self.shape(self.calls[last].0.spec.name, describe);
        self.calls[last].1.arguments.push((name.into(), shape));
    }

    pub fn add_command(&mut self, command: Command) {
        self.commands.push(command);
    }

    pub fn finish(mut self, type_id: TypeId, create: fn() -> Box<dyn AnyActor>) -> Class {
        let inherited_calls = self.base.as_ref().map_or(0, |(base, _)| base.calls.len());
        self.calls[inherited_calls..].sort_by_key(|(call, _)| call.spec.name);
        let (fields, field_schemas): (Vec<Field>, _) = self.fields.into_iter().unzip();
        let (calls, call_schemas) = self.calls.into_iter().unzip();
        let schema = ClassSchema {
            name: self.name.into(),
            location_precision: self.defaults.has_location_precision.then_some(self.defaults.location_precision),
            rotation_precision: self.defaults.rotation_precision,
            fields: field_schemas,
            calls: call_schemas,
        };
        Class {
            name: self.name,
            layout: Layout::new(&schema),
            schema,
            defaults: self.defaults,
            notifies_host: fields.iter().any(|field| field.notify_host),
            fields,
            reads: self.conditions.iter().map(|condition| condition.reads).max().unwrap_or(Reads::Flags),
            conditions: self.conditions,
            calls,
            commands: self.commands,
            type_id,
            create,
            events: self.events,
            copies: self.copies,
            error: self.error,
            base: self.base,
            views: self.views,
        }
    }

    fn member(&self, name: &str) -> MemberName {
        MemberName { class: self.name.into(), name: name.into() }
    }

    fn shape(&mut self, member: &'static str, describe: Describe<'_>) -> Shape {
        let mut shapes = Shapes::default();
        let shape = describe(&mut shapes);
        if let Some(cause) = shapes.error {
            self.error.get_or_insert(ClassError::Unsendable { class: self.name, member, cause });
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
