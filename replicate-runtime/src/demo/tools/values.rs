//! Reads values by their shapes, with no Rust types. Neither shapes nor bits need be trusted.

use replicate_core::__private::engine::serde_bridge::{self, Guard, Inspected, SerdeError};
use replicate_core::__private::engine::{ActorId, BitReader, Elements, Lanes, Scalar, Shape, ValueLimits, bit_length};

/// Every struct, option and list counts as a level here, so this is well above a game's limit on nesting.
const DEEPEST: u32 = 400;

/// Reads one demo's values. One that cannot be read becomes a record that says why.
#[derive(Clone, Copy, Debug)]
pub struct Values {
    /// Whether the demo's serde values are in this release's format.
    pub reads_serde: bool,
}

impl Values {
    fn read<'s>(self, read: impl FnOnce(&mut Reader<'s>) -> Result<Inspected, SerdeError>) -> Inspected {
        let guard = Guard { depth: DEEPEST, ..ValueLimits::default().guard() };
        read(&mut Reader { values: self, guard, enclosing: Vec::new() })
            .unwrap_or_else(|error| Inspected::Record(vec![("undecodable".into(), Inspected::Text(error.to_string()))]))
    }

    pub fn whole(self, shape: &Shape, mut bits: BitReader<'_>) -> Inspected {
        self.read(|reader| reader.checked(shape, &mut bits))
    }

    pub fn collection(self, shape: &Shape, elements: &Elements) -> Inspected {
        let each = (0..elements.len()).map(|at| elements.value(at));
        self.read(|reader| match shape {
            Shape::Map(key, value) => {
                let entries =
                    each.map(|mut bits| Ok((reader.value(key, &mut bits)?, reader.checked(value, &mut bits)?)));
                entries.collect::<Result<_, _>>().map(Inspected::Map)
            }
            Shape::List(item) => {
                each.map(|mut bits| reader.checked(item, &mut bits)).collect::<Result<_, _>>().map(Inspected::List)
            }
            _ => Err(malformed("it is not a collection")),
        })
    }

    pub fn arguments(self, shapes: &[(String, Shape)], mut bits: BitReader<'_>) -> Inspected {
        self.read(|reader| {
            let arguments = shapes.iter().map(|(name, shape)| {
                reader.charge(name.len())?;
                // An empty reader gives as many zeros as the type asks for.
                let value = if bits.read_bit() {
                    reader.value(shape, &mut bits)
                } else {
                    reader.value(shape, &mut BitReader::default())
                };
                check(&bits).and(value).map(|value| (name.clone(), value))
            });
            arguments.collect::<Result<_, _>>().map(Inspected::Record)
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
        Scalar::Vector { .. } | Scalar::FineVector { .. } | Scalar::Location => {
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

fn check(bits: &BitReader<'_>) -> Result<(), SerdeError> {
    if bits.has_failed() { Err(malformed("the value is cut short or out of range")) } else { Ok(()) }
}

fn bytes(bits: &mut BitReader<'_>) -> Vec<u8> {
    let (len, mut bytes) = (bits.read_golomb(3), Vec::new());
    bits.take(len.saturating_mul(8)).copy_bytes_to(&mut bytes);
    bytes
}

struct Reader<'s> {
    values: Values,
    guard: Guard,
    /// The structs and enums that the value in hand is inside.
    enclosing: Vec<(&'s str, &'s Shape)>,
}

impl<'s> Reader<'s> {
    fn charge(&mut self, extra: usize) -> Result<(), SerdeError> {
        let left = self.guard.memory.checked_sub(size_of::<(String, Inspected)>() + extra);
        left.map(|left| self.guard.memory = left).ok_or(SerdeError::TooLarge)
    }

    fn checked(&mut self, shape: &'s Shape, bits: &mut BitReader<'_>) -> Result<Inspected, SerdeError> {
        let value = self.value(shape, bits)?;
        check(bits).map(|()| value)
    }

    fn value(&mut self, shape: &'s Shape, bits: &mut BitReader<'_>) -> Result<Inspected, SerdeError> {
        self.charge(0)?;
        self.guard.depth = self.guard.depth.checked_sub(1).ok_or(SerdeError::TooDeep)?;
        let outside = self.enclosing.len();
        if let Shape::Struct(name, _) | Shape::Enum(name, _) = shape {
            self.enclosing.push((name, shape));
        }
        let value = self.contents(shape, bits);
        self.enclosing.truncate(outside);
        self.guard.depth += 1;
        value
    }

    fn contents(&mut self, shape: &'s Shape, bits: &mut BitReader<'_>) -> Result<Inspected, SerdeError> {
        Ok(match shape {
            Shape::Scalar(kind) => scalar(kind, kind.read(bits)),
            Shape::String => {
                Inspected::Text(String::from_utf8(bytes(bits)).map_err(|_| malformed("a string is not UTF-8"))?)
            }
            Shape::Option(inner) if bits.read_bit() => self.value(inner, bits)?,
            Shape::Option(_) => Inspected::Null,
            Shape::Tuple(items) => {
                Inspected::List(items.iter().map(|item| self.value(item, bits)).collect::<Result<_, _>>()?)
            }
            Shape::Array(item, len) => {
                Inspected::List((0..*len).map(|_| self.value(item, bits)).collect::<Result<_, _>>()?)
            }
            Shape::List(item) => {
                Inspected::List((0..bits.read_golomb(2)).map(|_| self.checked(item, bits)).collect::<Result<_, _>>()?)
            }
            Shape::Map(key, value) => {
                let entries =
                    (0..bits.read_golomb(2)).map(|_| Ok((self.value(key, bits)?, self.checked(value, bits)?)));
                Inspected::Map(entries.collect::<Result<_, _>>()?)
            }
            Shape::Struct(_, fields) => self.fields(fields, bits)?,
            Shape::Enum(_, variants) => {
                let place = bits.read(bit_length(variants.len().saturating_sub(1) as u64));
                let Some(Shape::Struct(name, fields)) = variants.get(place as usize) else {
                    return Err(malformed("an enum has no such variant"));
                };
                self.charge(name.len())?;
                match fields.is_empty() {
                    true => Inspected::Text(name.clone()),
                    false => Inspected::Record(vec![(name.clone(), self.fields(fields, bits)?)]),
                }
            }
            Shape::Recursive(name) => {
                let found = self.enclosing.iter().rfind(|(enclosing, _)| enclosing == name);
                self.value(found.ok_or_else(|| malformed("a type is within no type of its name"))?.1, bits)?
            }
            Shape::Serde(_) if !self.values.reads_serde => return Err(malformed("it is in another serde format")),
            Shape::Serde(shape) => {
                let bytes =
                    if bits.read_bit() { bytes(bits) } else { vec![0; bits.read_varint().min(63) as usize + 1] };
                let mut value = serde_bridge::inspect(shape, &bytes, &mut self.guard)?;
                name_handles(&mut value);
                value
            }
        })
    }

    fn fields(&mut self, fields: &'s [(String, Shape)], bits: &mut BitReader<'_>) -> Result<Inspected, SerdeError> {
        let fields = fields.iter().map(|(name, shape)| {
            self.charge(name.len())?;
            Ok((name.clone(), self.value(shape, bits)?))
        });
        fields.collect::<Result<_, _>>().map(Inspected::Record)
    }
}
