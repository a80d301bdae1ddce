//! Reads values by their shapes, with no Rust types. Neither shapes nor bits need be trusted.

use replicate_core::__private::engine::serde_bridge::{self, Guard, Inspected, SerdeError};
use replicate_core::__private::engine::{ActorId, BitReader, Decoder, Elements, Lanes, Scalar, Shape, ValueLimits};

use crate::demo::header::Header;

/// Every struct, option and list counts as a level here, so this is well above a game's limit on nesting.
const MAX_DEPTH: u32 = 400;

type Outcome = Result<Inspected, SerdeError>;

/// Reads one demo's values. One that cannot be read becomes a record that says why.
#[derive(Clone, Copy, Debug)]
pub struct Values {
    /// Whether the demo's serde values are in this release's format.
    reads_serde: bool,
}

impl Values {
    pub fn of(header: &Header) -> Self {
        Self { reads_serde: header.serde_format == serde_bridge::FORMAT }
    }

    fn read<'s>(self, read: impl FnOnce(&mut Reader<'s>, &mut Guard) -> Outcome) -> Inspected {
        let mut guard = Guard { depth: MAX_DEPTH, ..ValueLimits::default().guard() };
        read(&mut Reader { values: self, enclosing: Vec::new() }, &mut guard)
            .unwrap_or_else(|error| Inspected::Record(vec![("undecodable".into(), Inspected::Text(error.to_string()))]))
    }

    pub fn whole(self, shape: &Shape, bits: BitReader<'_>) -> Inspected {
        self.read(|reader, guard| checked(bits, guard, |input| reader.value(shape, input)))
    }

    pub fn collection(self, shape: &Shape, elements: &Elements) -> Inspected {
        self.read(|reader, guard| match shape {
            Shape::Map(key, value) => {
                let entry = |bits| checked(bits, guard, |input| reader.entry(key, value, input));
                elements.values().map(entry).collect::<Result<_, _>>().map(Inspected::Map)
            }
            Shape::List(item) => {
                let item = |bits| checked(bits, guard, |input| reader.value(item, input));
                elements.values().map(item).collect::<Result<_, _>>().map(Inspected::List)
            }
            _ => Err(malformed("it is not a collection")),
        })
    }

    pub fn arguments(self, shapes: &[(String, Shape)], bits: BitReader<'_>) -> Inspected {
        self.read(|reader, guard| {
            checked(bits, guard, |input| {
                record(shapes, input, |shape, input| input.argument(|input| reader.value(shape, input)))
            })
        })
    }
}

pub fn scalar(scalar: &Scalar, lanes: Lanes) -> Inspected {
    match *scalar {
        Scalar::Bool => Inspected::Bool(lanes[0] != 0),
        Scalar::Int { signed: true, .. } => Inspected::Signed(scalar.unpack(lanes).into()),
        Scalar::Int { signed: false, .. } => Inspected::Unsigned((scalar.unpack(lanes) as u64).into()),
        Scalar::Float { bits: 32, .. } | Scalar::Steps { bits: 32, .. } => {
            Inspected::F32(scalar.restore_float(lanes) as f32)
        }
        Scalar::Float { .. } | Scalar::Steps { .. } => Inspected::F64(scalar.restore_float(lanes)),
        Scalar::Vector { .. } | Scalar::CodedVector { .. } => {
            let vector = scalar.restore_vector(lanes);
            Inspected::List([vector.x, vector.y, vector.z].map(Inspected::F32).into())
        }
        Scalar::Rotator | Scalar::CoarseRotator { .. } => {
            let rotator = scalar.restore_rotator(lanes);
            Inspected::List(
                [rotator.pitch, rotator.yaw, rotator.roll].map(|angle| Inspected::Signed(angle.into())).into(),
            )
        }
        Scalar::Handle => handle(scalar.unpack(lanes) as u64),
    }
}

fn handle(bits: u64) -> Inspected {
    match ActorId::from_bits(bits) {
        id if id == ActorId::NONE => Inspected::Null,
        id => Inspected::Record(vec![("actor".into(), Inspected::Text(format!("{id:?}")))]),
    }
}

/// Spells the handles in a serde value as all others are. As numbers, they would be too large for most JSON readers.
fn name_handles(value: &mut Inspected) {
    match value {
        Inspected::Handle(bits) => *value = handle(*bits),
        Inspected::List(items) => items.iter_mut().for_each(name_handles),
        Inspected::Map(entries) => entries.iter_mut().flat_map(|(key, value)| [key, value]).for_each(name_handles),
        Inspected::Record(fields) => fields.iter_mut().for_each(|(_, value)| name_handles(value)),
        _ => {}
    }
}

fn malformed(cause: &str) -> SerdeError {
    SerdeError::Malformed(cause.into())
}

fn checked<T>(
    bits: BitReader<'_>,
    guard: &mut Guard,
    read: impl FnOnce(&mut Decoder<'_>) -> Result<T, SerdeError>,
) -> Result<T, SerdeError> {
    let mut input = Decoder::new(bits, guard);
    read(&mut input).and_then(|value| input.check().map(|()| value))
}

fn record<'s>(
    fields: &'s [(String, Shape)],
    input: &mut Decoder<'_>,
    mut read: impl FnMut(&'s Shape, &mut Decoder<'_>) -> Outcome,
) -> Outcome {
    let fields = fields.iter().map(|(name, shape)| {
        input.reserve::<u8>(name.len() as u64)?;
        Ok((name.clone(), read(shape, input)?))
    });
    fields.collect::<Result<_, _>>().map(Inspected::Record)
}

struct Reader<'s> {
    values: Values,
    /// The structs and enums that the value in hand is inside.
    enclosing: Vec<(&'s str, &'s Shape)>,
}

impl<'s> Reader<'s> {
    fn value(&mut self, shape: &'s Shape, input: &mut Decoder<'_>) -> Outcome {
        input.reserve::<(String, Inspected)>(1)?;
        let outside = self.enclosing.len();
        if let Shape::Struct(name, _) | Shape::Enum(name, _) = shape {
            self.enclosing.push((name, shape));
        }
        let value = input.nested(|input| self.contents(shape, input));
        self.enclosing.truncate(outside);
        value
    }

    fn entry(
        &mut self,
        key: &'s Shape,
        value: &'s Shape,
        input: &mut Decoder<'_>,
    ) -> Result<(Inspected, Inspected), SerdeError> {
        Ok((self.value(key, input)?, self.value(value, input)?))
    }

    fn contents(&mut self, shape: &'s Shape, input: &mut Decoder<'_>) -> Outcome {
        Ok(match shape {
            Shape::Scalar(kind) => scalar(kind, kind.read(input.bits())),
            Shape::String => Inspected::Text(input.text()?),
            Shape::Option(inner) if input.bits().read_bit() => self.value(inner, input)?,
            Shape::Option(_) => Inspected::Null,
            Shape::Tuple(items) => {
                Inspected::List(items.iter().map(|item| self.value(item, input)).collect::<Result<_, _>>()?)
            }
            Shape::Array(item, len) => {
                Inspected::List((0..*len).map(|_| self.value(item, input)).collect::<Result<_, _>>()?)
            }
            Shape::List(item) => Inspected::List(input.items(|input| self.value(item, input))?),
            Shape::Map(key, value) => Inspected::Map(input.items(|input| self.entry(key, value, input))?),
            Shape::Struct(_, fields) => record(fields, input, |shape, input| self.value(shape, input))?,
            Shape::Enum(_, variants) => {
                let variant = &variants[input.variant(variants.len() as u32)? as usize];
                let Shape::Struct(name, fields) = variant else { return Err(malformed("a variant is no struct")) };
                input.reserve::<u8>(name.len() as u64)?;
                match fields.is_empty() {
                    true => Inspected::Text(name.clone()),
                    false => Inspected::Record(vec![(name.clone(), self.contents(variant, input)?)]),
                }
            }
            Shape::Recursive(name) => {
                let found = self.enclosing.iter().rfind(|(enclosing, _)| enclosing == name);
                self.value(found.ok_or_else(|| malformed("a type is within no type of its name"))?.1, input)?
            }
            Shape::Serde(_) if !self.values.reads_serde => return Err(malformed("it is in another serde format")),
            Shape::Serde(shape) => {
                let mut value = serde_bridge::inspect(shape, &input.serde_bytes()?, input.guard())?;
                name_handles(&mut value);
                value
            }
        })
    }
}
