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
use crate::field_codec::Source;
use crate::id::ActorId;
use crate::role::NetMode;
use crate::schema::{ClassSchema, Form, Schema};
use crate::state::builtin::Status;
use crate::state::{Capture, Snapshot, UnitKind};
use crate::wire::{BitBuf, Codec, DecodeError, Decoder, Encoder, Quantising, Scalar, Shape, Shapes};

/// The fields and array elements that all classes of a foreign schema may have together.
const MAX_PROPERTIES: u64 = 1 << 20;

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
    /// The function's index in its class.
    pub call: usize,
    /// The arguments, as they came.
    pub arguments: BitBuf,
}

impl Schema {
    /// Checks that a schema from a peer or a file is safe to lay out and to read values by.
    pub fn check_foreign(&self) -> Result<(), &'static str> {
        let mut units = 0;
        for class in &self.0 {
            if !class.location_precision.is_none_or(is_step) || class.rotation_precision == Some(0) {
                return Err("a class's location or rotation precision is not a positive number");
            }
            let arguments = class.calls.iter().flat_map(|call| &call.arguments).map(|(_, shape)| shape);
            if !class.fields.iter().map(|field| &field.shape).chain(arguments).all(is_sound) {
                return Err("a number has an impossible width, precision or range");
            }
            units += 6;
            for field in &class.fields {
                units += match (field.form, &field.shape) {
                    (Form::Array, Shape::Array(_, len)) => u64::from(*len),
                    (Form::Whole, _) | (Form::Collection, Shape::List(_) | Shape::Map(..)) => 1,
                    _ => return Err("a field's form does not fit its type"),
                };
            }
        }
        if units > MAX_PROPERTIES {
            Err("the classes have more than 1,048,576 fields and array elements")
        } else {
            Ok(())
        }
    }
}

fn is_step(precision: f64) -> bool {
    precision.is_normal() && precision > 0.0
}

fn is_sound(shape: &Shape) -> bool {
    let rises = |range: Option<(i64, i64)>| range.is_none_or(|(least, most)| least <= most);
    match shape {
        Shape::Scalar(scalar) => match *scalar {
            Scalar::Bool | Scalar::Location | Scalar::Rotator | Scalar::Handle => true,
            Scalar::CoarseRotator { precision } => precision > 0,
            Scalar::FineVector { range } => range.is_none_or(|(least, most)| least <= most),
            Scalar::Int { bits, range, .. } => (1..=64).contains(&bits) && rises(range),
            Scalar::Float { bits, range } => matches!(bits, 32 | 64) && range.is_none_or(|(least, most)| least <= most),
            Scalar::Steps { bits, precision, range } => matches!(bits, 32 | 64) && is_step(precision) && rises(range),
            Scalar::Vector { precision, range } => is_step(precision) && rises(range),
        },
        Shape::String | Shape::Recursive(_) | Shape::Serde(_) => true,
        Shape::Option(inner) | Shape::Array(inner, _) | Shape::List(inner) => is_sound(inner),
        Shape::Map(key, value) => is_sound(key) && is_sound(value),
        Shape::Tuple(items) | Shape::Enum(_, items) => items.iter().all(is_sound),
        Shape::Struct(_, fields) => fields.iter().all(|(_, shape)| is_sound(shape)),
    }
}

/// A class from a schema that has passed [`Schema::check_foreign`]. Like any class it is never freed, so each is
/// built once, however many relays join its game.
pub(super) fn foreign_class(schema: ClassSchema, default: Snapshot) -> &'static Class {
    static BUILT: Mutex<BTreeMap<String, Vec<(&Class, &Snapshot)>>> = Mutex::new(BTreeMap::new());
    let mut built = BUILT.lock().unwrap_or_else(PoisonError::into_inner);
    let namesakes = built.entry(schema.name.clone()).or_default();
    let same = namesakes.iter().find(|(class, known)| {
        class.schema == schema && class.layout.units.iter().all(|unit| known.agrees_with(&default, unit))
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
        let receive = move |_: &mut dyn Any, cx: Context<'_>, arguments: &mut Arguments<'_>| {
            if cx.net_mode() != NetMode::Client {
                let mut call = ForeignCall { actor: cx.slot().id, call: index, arguments: BitBuf::default() };
                call.arguments.append(arguments.unread());
                cx.world.emit(call);
            }
            Ok(())
        };
        let (direction, delivery, max_size) = (call.direction, call.delivery, call.max_size);
        let spec = CallSpec { name: &call.name.name, direction, delivery, rate: None, max_size };
        Call { class: &call.name.class, spec, receive: Hook::own(forever(receive)) }
    });
    class.calls = calls.collect();
    let status = Status::from_word(default.lanes(&class.layout.units[class.layout.first_trailing()])[0]);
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
    fn capture(&self, part: &dyn Any, field: usize, capture: &mut Capture<'_>) {
        let (state, layout) = (typed::<MirroredActor>(part).0.as_ref().unwrap_or(self.default), capture.layout);
        for index in layout.fields[field].clone() {
            let unit = &layout.units[index];
            match unit.kind {
                UnitKind::Movement | UnitKind::Scalar(_) => capture.words(index, &state.words_of(unit)),
                UnitKind::Blob => capture.value(index, &state.blobs[unit.at], Verbatim, &Quantising::EXACT),
                UnitKind::List => capture.list(index, false, |list| {
                    let elements = &state.lists[unit.at];
                    (0..elements.len()).for_each(|at| list.element(|out| out.bits.append(elements.value(at))));
                }),
            }
        }
    }

    fn store(&self, _: &mut dyn Any, _: usize, _: &mut Source<'_>) -> Result<(), DecodeError> {
        Ok(())
    }

    fn scan(&self, _: &mut Source<'_>) -> Result<(), DecodeError> {
        Ok(())
    }
}

/// The codec of a value that is bits already.
#[derive(Clone, Copy)]
struct Verbatim;

impl Codec<BitBuf> for Verbatim {
    fn shape(self, _: &Quantising, _: &mut Shapes) -> Shape {
        Shape::Tuple(Vec::new())
    }

    fn write(self, value: &BitBuf, _: &Quantising, out: &mut Encoder<'_>) {
        out.bits.append(value.reader());
    }

    fn read(self, _: &Quantising, input: &mut Decoder<'_>) -> Result<BitBuf, DecodeError> {
        let mut value = BitBuf::default();
        value.append(input.bits.take(input.bits.remaining() as u64));
        Ok(value)
    }
}
