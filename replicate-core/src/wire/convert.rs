//! Rewrites a value from one shape to a like one, for data that was stored when its type travelled otherwise.

use super::bits::{BitBuf, BitReader};
use super::codec::{read_serde_bytes, write_serde_bytes};
use super::coder::{DecodeError, Decoder, Encoder, Flaws, malformed};
use super::scalar::{Lanes, Scalar};
use super::shape::Shape;
use crate::serde_bridge::Guard;

/// What one conversion may write, whatever its guard allows.
const MAX_BYTES: usize = 256 << 20;

type Fields = [(String, Shape)];

impl Scalar {
    /// The nearest value that `to` has. `None` for unlike kinds of value.
    pub fn convert(&self, lanes: Lanes, to: &Self) -> Option<Lanes> {
        use Scalar::{CoarseRotator, FineVector, Float, Int, Location, Rotator, Steps, Vector};
        let flaws = &mut Flaws::default();
        Some(match (*self, *to) {
            _ if self == to => lanes,
            (Int { signed: was_signed, .. }, Int { bits, signed, .. }) => {
                let value = if was_signed { self.unpack(lanes).into() } else { i128::from(self.unpack(lanes) as u64) };
                let most = (1i128 << (bits - u8::from(signed))) - 1;
                to.quantise_int(value.clamp(if signed { !most } else { 0 }, most), flaws)
            }
            (Float { .. } | Steps { .. }, Float { .. } | Steps { .. }) => {
                to.quantise_float(self.restore_float(lanes), flaws)
            }
            (Vector { .. } | FineVector { .. } | Location, Vector { .. } | FineVector { .. } | Location) => {
                to.quantise_vector(self.restore_vector(lanes), flaws)
            }
            (Rotator | CoarseRotator { .. }, Rotator | CoarseRotator { .. }) => {
                to.quantise_rotator(self.restore_rotator(lanes))
            }
            _ => return None,
        })
    }
}

impl Shape {
    /// Whether the two differ at most in the widths, precisions and ranges of their numbers.
    pub fn converts_to(&self, to: &Self) -> bool {
        match (self, to) {
            (Self::Scalar(old), Self::Scalar(new)) => old.convert([0; 3], new).is_some(),
            (Self::Option(old), Self::Option(new)) | (Self::List(old), Self::List(new)) => old.converts_to(new),
            (Self::Array(old, old_len), Self::Array(new, new_len)) => old_len == new_len && old.converts_to(new),
            (Self::Map(old_key, old), Self::Map(new_key, new)) => old_key.converts_to(new_key) && old.converts_to(new),
            (Self::Tuple(old), Self::Tuple(new)) => all_convert(old, new),
            (Self::Enum(name, old), Self::Enum(new_name, new)) => name == new_name && all_convert(old, new),
            (Self::Struct(name, old), Self::Struct(new_name, new)) => {
                name == new_name
                    && Tail::of(name, old, new).is_some()
                    && shared_fields(old, new).all(|(old, new)| old.converts_to(new))
            }
            _ => self == to,
        }
    }

    /// Rewrites a value for a shape that this [converts to](Self::converts_to). A damaged one comes out as no bits.
    pub fn convert(&self, to: &Self, bits: BitReader<'_>, guard: &mut Guard) -> BitBuf {
        Converter::run(bits, guard, |converter, input| converter.value(self, to, input))
    }

    /// As [`convert`](Self::convert), for a call's arguments, whose shapes are given as two tuples.
    pub fn convert_arguments(&self, to: &Self, bits: BitReader<'_>, guard: &mut Guard) -> BitBuf {
        let (Self::Tuple(old), Self::Tuple(new)) = (self, to) else { return BitBuf::default() };
        Converter::run(bits, guard, |converter, input| {
            old.iter().zip(new).try_for_each(|(old, new)| {
                converter.out.bits.write_bit(true);
                if input.bits.read_bit() {
                    converter.value(old, new, input)
                } else {
                    // An empty reader gives as many zeros as the type asks for.
                    converter.value(old, new, &mut Decoder::new(BitReader::default(), input.guard))
                }
            })
        })
    }
}

fn all_convert(old: &[Shape], new: &[Shape]) -> bool {
    old.len() == new.len() && old.iter().zip(new).all(|(old, new)| old.converts_to(new))
}

/// The fields with which both structs start.
fn shared_fields<'s>(old: &'s Fields, new: &'s Fields) -> impl Iterator<Item = (&'s Shape, &'s Shape)> {
    old.iter().zip(new).take_while(|(old, new)| old.0 == new.0).map(|(old, new)| (&old.1, &new.1))
}

/// What follows a struct's shared fields. Two of our own types were laid out otherwise in demo format 1.
enum Tail {
    Nothing,
    /// A `Quat` never had its W.
    MissingW,
    /// A `CompressedPosition` had a byte each of pitch and yaw.
    PitchAndYaw,
}

impl Tail {
    fn of(name: &str, old: &Fields, new: &Fields) -> Option<Self> {
        const BYTE: Shape = Shape::Scalar(Scalar::Int { bits: 8, signed: false, range: None });
        let shared = shared_fields(old, new).count();
        match (name, &old[shared..], &new[shared..]) {
            (_, [], []) => Some(Self::Nothing),
            ("Quat", [], [(_, Shape::Option(_))]) => Some(Self::MissingW),
            ("CompressedPosition", [(_, pitch), (_, yaw)], [(_, Shape::Scalar(Scalar::Rotator))]) => {
                (*pitch == BYTE && *yaw == BYTE).then_some(Self::PitchAndYaw)
            }
            _ => None,
        }
    }
}

struct Converter<'s, 'o> {
    out: Encoder<'o>,
    /// The structs and enums that the value in hand is inside: their names, and both their shapes.
    enclosing: Vec<(&'s str, &'s Shape, &'s Shape)>,
}

impl<'s> Converter<'s, '_> {
    fn run(
        bits: BitReader<'_>,
        guard: &mut Guard,
        convert: impl FnOnce(&mut Converter<'s, '_>, &mut Decoder<'_>) -> Result<(), DecodeError>,
    ) -> BitBuf {
        guard.memory = guard.memory.min(MAX_BYTES);
        let (mut converted, mut input) = (BitBuf::default(), Decoder::new(bits, guard));
        let out = Encoder { bits: &mut converted, flaws: &mut Flaws::default(), depth: 0 };
        let outcome = convert(&mut Converter { out, enclosing: Vec::new() }, &mut input).and_then(|()| input.check());
        outcome.map(|()| converted).unwrap_or_default()
    }

    fn value(&mut self, from: &'s Shape, to: &'s Shape, input: &mut Decoder<'_>) -> Result<(), DecodeError> {
        // No scalar is written larger than this, and a value of no bits must not be free.
        input.reserve::<u128>(1)?;
        let outside = self.enclosing.len();
        if let Shape::Struct(name, _) | Shape::Enum(name, _) = from {
            self.enclosing.push((name, from, to));
        }
        self.contents(from, to, input)?;
        self.enclosing.truncate(outside);
        Ok(())
    }

    fn contents(&mut self, from: &'s Shape, to: &'s Shape, input: &mut Decoder<'_>) -> Result<(), DecodeError> {
        let unlike = || malformed("the value is of another type");
        match (from, to) {
            (Shape::Scalar(old), Shape::Scalar(new)) => {
                new.write(old.convert(old.read(&mut input.bits), new).ok_or_else(unlike)?, self.out.bits);
            }
            (Shape::String, _) => self.out.bytes(&input.bytes()?),
            (Shape::Serde(_), _) => write_serde_bytes(&read_serde_bytes(input)?, &mut self.out),
            (Shape::Option(old), Shape::Option(new)) => {
                if self.out.bits.write_bit(input.bits.read_bit()) {
                    self.value(old, new, input)?;
                }
            }
            (Shape::Tuple(old), Shape::Tuple(new)) => {
                old.iter().zip(new).try_for_each(|(old, new)| self.value(old, new, input))?;
            }
            (Shape::Array(old, len), Shape::Array(new, _)) => {
                (0..*len).try_for_each(|_| self.value(old, new, input))?
            }
            (Shape::List(old), Shape::List(new)) => self.items(&[(old, new)], input)?,
            (Shape::Map(old_key, old), Shape::Map(new_key, new)) => {
                self.items(&[(old_key, new_key), (old, new)], input)?;
            }
            (Shape::Struct(name, old), Shape::Struct(_, new)) => {
                shared_fields(old, new).try_for_each(|(old, new)| self.value(old, new, input))?;
                match Tail::of(name, old, new).ok_or_else(unlike)? {
                    Tail::Nothing => {}
                    Tail::MissingW => self.out.bits.write(0, 1),
                    Tail::PitchAndYaw => {
                        let rotation = Scalar::BYTE_ROTATOR.restore_rotator([input.bits.read(16) as u32, 0, 0]);
                        Scalar::Rotator.write(Scalar::Rotator.quantise_rotator(rotation), self.out.bits);
                    }
                }
            }
            (Shape::Enum(_, old), Shape::Enum(_, new)) => {
                let index = input.variant(old.len() as u32)?;
                self.out.variant(index, new.len() as u32);
                self.contents(&old[index as usize], new.get(index as usize).ok_or_else(unlike)?, input)?;
            }
            (Shape::Recursive(name), _) => {
                let &(_, old, new) = self.enclosing.iter().rfind(|(outer, ..)| outer == name).ok_or_else(unlike)?;
                input.nested(|input| self.value(old, new, input))?;
            }
            _ => return Err(unlike()),
        }
        Ok(())
    }

    fn items(&mut self, parts: &[(&'s Shape, &'s Shape)], input: &mut Decoder<'_>) -> Result<(), DecodeError> {
        let count = input.bits.read_golomb(2);
        self.out.bits.write_golomb(count, 2);
        (0..count).try_for_each(|_| {
            input.check()?;
            parts.iter().try_for_each(|(old, new)| self.value(old, new, input))
        })
    }
}
