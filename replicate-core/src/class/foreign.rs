//! Classes that are known only by a schema, with no game code behind them. A relay's worlds are made of these.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use super::defaults::Flags;
use super::erased::{Hook, forever, typed};
use super::field::FieldOps;
use super::members::{Call, CallSpec, Field};
use super::table::Class;
use crate::actor::{AnyActor, Sealed};
use crate::arguments::Arguments;
use crate::context::Context;
use crate::id::ActorId;
use crate::schema::ClassSchema;
use crate::state::{Capture, Snapshot, Source};
use crate::wire::{BitBuf, DecodeError};
use crate::world::Caller;

/// The actor of every foreign class. Without a state, it has its class default.
#[derive(Debug, Default)]
pub(crate) struct MirroredActor(pub Option<Snapshot>);

impl Sealed for MirroredActor {}

impl AnyActor for MirroredActor {
    fn class_name(&self) -> &'static str {
        "foreign actor"
    }
}

/// A client's call on an actor of a foreign class, which the server's world emits once it has passed every check.
#[derive(Debug)]
pub struct ForeignCall {
    /// The actor.
    pub actor: ActorId,
    /// Who has made it.
    pub caller: Caller,
    /// The function's index in its class.
    pub call: usize,
    /// The arguments, as they came.
    pub arguments: BitBuf,
}

/// A class from a schema that has passed `Schema::check_foreign`. Like any class it is never freed, so each is
/// built once, however many relays join its game.
pub(super) fn foreign_class(schema: ClassSchema, default: Snapshot) -> &'static Class {
    static BUILT: Mutex<BTreeMap<String, Vec<(&Class, &Snapshot)>>> = Mutex::new(BTreeMap::new());
    let mut built = BUILT.lock().unwrap_or_else(PoisonError::into_inner);
    let namesakes = built.entry(schema.name.clone()).or_default();
    let same = namesakes.iter().find(|(class, known)| {
        class.schema == schema && class.layout.properties.iter().all(|property| known.agrees_with(&default, property))
    });
    if let Some((class, _)) = same {
        return class;
    }
    let default = forever(default);
    let class = build(schema, default);
    namesakes.push((class, default));
    class
}

fn build(schema: ClassSchema, default: &'static Snapshot) -> &'static Class {
    let (names, ops) = (forever(schema.clone()), forever(MirroredField { default }));
    let mut class = Class::new(&names.name, schema, TypeId::of::<MirroredActor>(), || Box::new(MirroredActor(None)));
    class.fields = names.fields.iter().map(|field| Field::new(&field.name.class, &field.name.name, ops)).collect();
    let calls = names.calls.iter().enumerate().map(|(index, call)| {
        let receive = move |_: &mut dyn Any, mut cx: Context<'_>, arguments: &mut Arguments<'_>| {
            if let Some(caller) = cx.world_mut().take_caller() {
                let mut call = ForeignCall { actor: cx.slot().id, caller, call: index, arguments: BitBuf::default() };
                call.arguments.append(arguments.unread());
                cx.emit(call);
            }
            Ok(())
        };
        let (direction, delivery, max_size) = (call.direction, call.delivery, call.max_size);
        let spec = CallSpec { name: &call.name.name, direction, delivery, rate: None, max_size };
        Call { class: &call.name.class, spec, method: spec.name, receive: Hook::own(forever(receive)) }
    });
    class.calls = calls.collect();
    let status = default.status(&class.layout);
    class.defaults.remote_role = status.remote_role;
    class.defaults.flags.set(Flags::HIDDEN, status.hidden);
    // The game's server says which actors go with a map.
    class.defaults.flags.set(Flags::PERSISTENT, true);
    forever(class)
}

struct MirroredField {
    default: &'static Snapshot,
}

impl FieldOps for MirroredField {
    fn capture(&self, part: &dyn Any, (field, _): (usize, usize), capture: &mut Capture<'_>) {
        capture.field_of(field, typed::<MirroredActor>(part).0.as_ref().unwrap_or(self.default));
    }

    fn store(&self, _: &mut dyn Any, _: usize, _: &mut Source<'_>) -> Result<(), DecodeError> {
        Ok(())
    }

    fn scan(&self, _: &mut Source<'_>) -> Result<(), DecodeError> {
        Ok(())
    }
}
