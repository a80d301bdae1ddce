//! Takes the rows of a base or a component into a class, so that they cost what its own do.

use std::any::Any;
use std::ops::Range;

use super::Draft;
use crate::class::erased::{PartId, Projection, forever, lasting};
use crate::class::members::{Call, CallSpec, Cast, Command, Condition, Field, Implementation, Notify};
use crate::class::table::{Class, Part};
use crate::context::Context;
use crate::schema::{CallSchema, ClassSchema, FieldSchema};
use crate::state::Source;

/// A field that is a base or a component.
pub(in crate::class::builder) struct Inner {
    pub class: &'static Class,
    pub projection: &'static dyn Projection<dyn Any>,
    pub offset: usize,
}

/// The fields and conditions that a component has brought.
pub(in crate::class::builder) struct Brought {
    fields: Range<usize>,
    conditions: Range<usize>,
}

impl Draft {
    /// Starts from all that a base has. It comes before all else.
    pub fn inherit(&mut self, inner: Inner) {
        let (base, part) = (inner.class, self.embed(inner, true));
        let class = &mut self.class;
        class.schema = ClassSchema { name: class.name.into(), ..base.schema.clone() };
        class.calls = base.calls.iter().map(|each| Call { receive: each.receive.within(part), ..*each }).collect();
        let within = |each: &Implementation| Implementation { function: each.function.within(part), ..*each };
        class.saving = base.saving.inherited(part);
        class.implementations = base.implementations.iter().map(within).collect();
        let interpolated = std::mem::take(&mut class.defaults.motion.interpolated);
        class.defaults = base.defaults.clone();
        class.defaults.motion.interpolated = interpolated;
        (class.bases, self.inherited_calls) = (base.bases + 1, base.calls.len());
    }

    /// Adds a component. Its members' names start with the first of `names`, and in older saves with the others.
    pub fn add_component(&mut self, names: &[&str], inner: Inner) -> Brought {
        let name = names[0];
        let (first_field, first_condition) = (self.class.fields.len(), self.class.conditions.len());
        let (component, part, class) = (inner.class, self.embed(inner, false), self.name());
        self.class.saving = std::mem::take(&mut self.class.saving).with(&component.saving, part, class, names);
        for (index, schema) in (first_field..).zip(&component.schema.fields) {
            let field = &mut self.class.fields[index];
            if let Some(Notify::Event) = field.notify {
                field.notify = own_event(component, field.name);
            }
            let name = lasting(format!("{name}.{}", field.name));
            (field.class, field.name) = (class, name);
            self.class.schema.fields.push(FieldSchema { name: self.member(name), ..schema.clone() });
        }
        for (call, schema) in component.calls.iter().zip(&component.schema.calls) {
            let spec = CallSpec { name: lasting(format!("{name}.{}", call.spec.name)), ..call.spec };
            let schema = CallSchema { name: self.member(spec.name), ..schema.clone() };
            self.insert_call(Call { class, spec, receive: call.receive.within(part), ..*call }, schema);
        }
        self.class.error = self.class.error.take().or_else(|| component.error.clone());
        Brought {
            fields: first_field..self.class.fields.len(),
            conditions: first_condition..self.class.conditions.len(),
        }
    }

    /// Has a component's fields sent only while `outer` holds, besides their own conditions.
    pub fn restrict(&mut self, brought: Brought, outer: Condition) {
        let index = self.add_condition(outer);
        let operand = |text: &str| if text.contains("||") { format!("({text})") } else { text.into() };
        for inner in &mut self.class.conditions[brought.conditions] {
            inner.text = lasting(format!("{} && {}", operand(outer.text), operand(inner.text)));
            inner.reads = inner.reads.max(outer.reads);
            inner.outer.get_or_insert(index);
        }
        self.class.fields[brought.fields].iter_mut().for_each(|field| _ = field.condition.get_or_insert(index));
    }

    /// Adds the rows that keep their names.
    fn embed(&mut self, Inner { class: inner, projection, offset }: Inner, is_base: bool) -> PartId {
        let class = &mut self.class;
        let (part, first_condition) = (PartId(class.parts.len() as u32 + 1), class.conditions.len());
        let moved = |condition: Option<usize>| condition.map(|index| first_condition + index);
        class.parts.push(Part { class: inner, holder: PartId::WHOLE, projection, offset });
        class.parts.extend(inner.parts.iter().map(|each| Part {
            holder: each.holder.within(part),
            offset: offset + each.offset,
            ..*each
        }));
        class.fields.extend(inner.fields.iter().map(|each| Field {
            ops: each.ops.within(part),
            condition: moved(each.condition),
            copy: class.copies + each.copy,
            ..*each
        }));
        class.conditions.extend(inner.conditions.iter().map(|each| Condition {
            holds: each.holds.within(part),
            outer: moved(each.outer),
            ..*each
        }));
        class.casts.extend(inner.casts.iter().map(|each| Cast { to: each.to.within(part), ..*each }));
        class.commands.extend(inner.commands.iter().map(|each| Command { run: each.run.within(part), ..*each }));
        class
            .defaults
            .motion
            .interpolated
            .extend(inner.defaults.motion.interpolated.iter().map(|each| each.within(part)));
        class.events = std::mem::take(&mut class.events).embedding(&inner.events, part, is_base);
        (class.reads, class.copies) = (class.reads.max(inner.reads), class.copies + inner.copies);
        part
    }
}

/// A component's `notify(event)` goes to its own `replicated_event`, under the field's own name.
fn own_event(component: &'static Class, field: &'static str) -> Option<Notify> {
    let event = component.events.replicated_event.as_slice().first()?.run;
    Some(Notify::Method(forever(move |part: &mut dyn Any, cx: Context<'_>, _: &mut Source<'_>| {
        event(part, cx, field);
        Ok(())
    })))
}
