//! Rewrites a value from one shape to a like one, for data that was stored when its type travelled otherwise.

use super::from_serde;
use crate::serde_bridge::{Guard, SerdeError};
use crate::wire::{BitBuf, BitReader, DecodeError, Decoder, Encoder, Flaws, Form, Scalar, Shape};

/// What one conversion may write, whatever its guard allows.
const MAX_BYTES: usize = 256 << 20;

type Fields = [(String, Shape)];

/// Two shapes that differ at most in the widths, precisions and ranges of their numbers.
#[derive(Debug)]
pub struct Conversion {
    from: Shape,
    to: Shape,
}

impl Conversion {
    pub(super) fn new(from: Shape, to: Shape) -> Option<Self> {
        converts(&from, &to).then_some(Self { from, to })
    }

    pub(crate) fn source(&self) -> &Shape {
        &self.from
    }

    pub(crate) fn is_needed(&self) -> bool {
        self.from != self.to
    }

    /// The nearest value of the new shape. A damaged one comes out as no bits.
    pub fn value(&self, bits: BitReader<'_>, guard: &mut Guard) -> BitBuf {
        Converter::run(bits, guard, |converter, input| converter.value(&self.from, &self.to, input))
    }

    /// As [`new`](Self::new), but a struct's fields and an enum's variants go by name too, and types may be renamed. `notes`
    /// gets the end of a sentence for each field that is lost or is new.
    pub(crate) fn by_names(from: Shape, to: Shape, notes: &mut Vec<String>) -> Option<Self> {
        evolves(&from, &to, notes).then_some(Self { from, to })
    }

    /// The value in the new shape, and whether its numbers all fitted that.
    pub(crate) fn checked(&self, bits: BitReader<'_>, guard: &mut Guard) -> Result<(BitBuf, bool), DecodeError> {
        Converter::try_run(bits, guard, |converter, input| converter.value(&self.from, &self.to, input))
    }

    /// As [`value`](Self::value), and also where each piece ends in `form`. A collection has the end of its count, and
    /// then that of each element.
    pub fn pieces(&self, form: &Form, bits: BitReader<'_>, guard: &mut Guard) -> (BitBuf, Vec<usize>) {
        let mut ends = Vec::new();
        let bits = Converter::run(bits, guard, |converter, input| {
            converter.pieces(form, &self.from, &self.to, input, &mut ends)
        });
        ends.retain(|&end| end <= bits.len());
        (bits, ends)
    }

    /// As [`value`](Self::value), for a call's arguments, whose shapes are two tuples.
    pub fn arguments(&self, bits: BitReader<'_>, guard: &mut Guard) -> BitBuf {
        Converter::run(bits, guard, |converter, input| {
            self.from.parts().into_iter().zip(self.to.parts()).try_for_each(|(old, new)| {
                converter.out.bits().write_bit(true);
                input.argument(|input| converter.value(old, new, input))
            })
        })
    }
}

fn converts(from: &Shape, to: &Shape) -> bool {
    match (from, to) {
        (Shape::Serde(old), _) if from != to => from_serde::converts(old, to),
        (Shape::Struct(name, old), Shape::Struct(new_name, new)) => {
            name == new_name
                && Tail::of(name, old, new).is_some()
                && shared_fields(old, new).all(|(old, new)| converts(old, new))
        }
        _ => is_alike(from, to) && from.parts().into_iter().zip(to.parts()).all(|(old, new)| converts(old, new)),
    }
}

/// Whether two shapes are of one kind, whatever their parts.
fn is_alike(from: &Shape, to: &Shape) -> bool {
    match (from, to) {
        (Shape::Scalar(old), Shape::Scalar(new)) => old.convert([0; 3], new).is_some(),
        (Shape::Enum(name, old), Shape::Enum(new_name, new)) => name == new_name && old.len() == new.len(),
        (Shape::Tuple(old), Shape::Tuple(new)) => old.len() == new.len(),
        (Shape::Array(_, old), Shape::Array(_, new)) => old == new,
        (Shape::Option(_), Shape::Option(_)) | (Shape::List(_), Shape::List(_)) | (Shape::Map(..), Shape::Map(..)) => {
            true
        }
        _ => from == to,
    }
}

fn evolves(from: &Shape, to: &Shape, notes: &mut Vec<String>) -> bool {
    match (from, to) {
        (Shape::Struct(_, old), Shape::Struct(name, new)) => {
            let gained = new.iter().filter(|(field, _)| named(old, field).is_none());
            notes.extend(gained.map(|(field, _)| format!("has a new `{name}.{field}`, which starts as zero or empty")));
            old.iter().all(|(field, was)| match named(new, field) {
                Some(now) => evolves(was, now, notes),
                None => {
                    notes.push(format!("has lost `{name}.{field}`"));
                    true
                }
            })
        }
        // A variant that is gone fails only the values that have it.
        (Shape::Enum(_, old), Shape::Enum(_, new)) => {
            old.iter().all(|was| variant_like(was, new).is_none_or(|place| evolves(was, &new[place], notes)))
        }
        (Shape::Recursive(_), Shape::Recursive(_)) => true,
        _ => is_alike(from, to) && from.parts().into_iter().zip(to.parts()).all(|(old, new)| evolves(old, new, notes)),
    }
}

fn named<'s>(fields: &'s Fields, name: &str) -> Option<&'s Shape> {
    fields.iter().find(|(own, _)| own == name).map(|(_, shape)| shape)
}

fn variant_like(variant: &Shape, variants: &[Shape]) -> Option<usize> {
    variants.iter().position(
        |other| matches!((variant, other), (Shape::Struct(one, _), Shape::Struct(another, _)) if one == another),
    )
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

    fn convert(self, input: &mut BitReader<'_>, out: &mut BitBuf) {
        match self {
            Self::Nothing => {}
            Self::MissingW => out.write(0, 1),
            Self::PitchAndYaw => {
                let rotation = Scalar::BYTE_ROTATOR.restore_rotator([input.read(16) as u32, 0, 0]);
                Scalar::Rotator.write(Scalar::Rotator.quantise_rotator(rotation), out);
            }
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
        Self::try_run(bits, guard, convert).unwrap_or_default().0
    }

    fn try_run(
        bits: BitReader<'_>,
        guard: &mut Guard,
        convert: impl FnOnce(&mut Converter<'s, '_>, &mut Decoder<'_>) -> Result<(), DecodeError>,
    ) -> Result<(BitBuf, bool), DecodeError> {
        guard.memory = guard.memory.min(MAX_BYTES);
        let (mut converted, mut flaws, mut input) = (BitBuf::default(), Flaws::default(), Decoder::new(bits, guard));
        let mut converter = Converter { out: Encoder::new(&mut converted, &mut flaws, 0), enclosing: Vec::new() };
        convert(&mut converter, &mut input).and_then(|()| input.check()).map(|()| (converted, !flaws.clamped))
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

    fn pieces(
        &mut self,
        form: &Form,
        from: &'s Shape,
        to: &'s Shape,
        input: &mut Decoder<'_>,
        ends: &mut Vec<usize>,
    ) -> Result<(), DecodeError> {
        let parts: Vec<_> = from.parts().into_iter().zip(to.parts()).collect();
        let count = match (form, from) {
            (Form::Struct(forms), Shape::Struct(name, _)) => {
                self.enclosing.push((name, from, to));
                forms.iter().zip(parts).try_for_each(|(form, (old, new))| self.pieces(form, old, new, input, ends))?;
                self.enclosing.pop();
                return Ok(());
            }
            (Form::Whole, _) => return self.value(from, to, input).map(|()| ends.push(self.out.bits().len())),
            // What went through serde as one is packed first, and can then be cut like any other.
            (_, Shape::Serde(_)) => {
                let start = self.out.bits().len();
                self.value(from, to, input)?;
                let mut packed = BitBuf::default();
                let written = self.out.bits();
                packed.append(written.slice(start..written.len()));
                self.out.bits().truncate(start);
                return self.pieces(form, to, to, &mut Decoder::new(packed.reader(), input.guard()), ends);
            }
            (_, Shape::Array(_, len)) => u64::from(*len),
            _ => {
                let count = input.bits().read_golomb(2);
                self.out.bits().write_golomb(count, 2);
                ends.push(self.out.bits().len());
                input.reserve::<u128>(count)? as u64
            }
        };
        (0..count).try_for_each(|_| {
            parts
                .iter()
                .try_for_each(|(old, new)| self.value(old, new, input))
                .map(|()| ends.push(self.out.bits().len()))
        })
    }

    fn fields_by_name(&mut self, old: &'s Fields, new: &'s Fields, input: &mut Decoder<'_>) -> Result<(), DecodeError> {
        let (start, mut ranges) = (self.out.bits().len(), Vec::new());
        for (name, was) in old {
            let from = self.out.bits().len() - start;
            self.value(was, named(new, name).unwrap_or(was), input)?;
            ranges.push((name, from..self.out.bits().len() - start));
        }
        let (mut converted, out) = (BitBuf::default(), self.out.bits());
        converted.append(out.slice(start..out.len()));
        out.truncate(start);
        new.iter().try_for_each(|(name, now)| match ranges.iter().find(|(own, _)| *own == name) {
            Some((_, range)) => {
                self.out.bits().append(converted.slice(range.clone()));
                Ok(())
            }
            // An empty reader gives as many zeros as the type asks for.
            None => self.value(now, now, &mut Decoder::new(BitReader::default(), input.guard())),
        })
    }

    fn contents(&mut self, from: &'s Shape, to: &'s Shape, input: &mut Decoder<'_>) -> Result<(), DecodeError> {
        let unlike = || SerdeError::malformed("the value is of another type");
        let repeats = match (from, to) {
            (Shape::Scalar(old), Shape::Scalar(new)) => {
                let was = old.read(input.bits());
                let now = old.convert(was, new).ok_or_else(unlike)?;
                self.out.flaws().clamped |= new.convert(now, old) != Some(was);
                new.write(now, self.out.bits());
                return Ok(());
            }
            (Shape::String, _) => return input.bytes().map(|bytes| self.out.bytes(&bytes)),
            (Shape::Serde(_), Shape::Serde(_)) => return input.serde_bytes().map(|bytes| self.out.serde_bytes(&bytes)),
            (Shape::Serde(old), _) => return from_serde::convert(old, to, input, &mut self.out),
            (Shape::Struct(name, old), Shape::Struct(_, new)) => {
                let Some(tail) = Tail::of(name, old, new) else { return self.fields_by_name(old, new, input) };
                shared_fields(old, new).try_for_each(|(old, new)| self.value(old, new, input))?;
                tail.convert(input.bits(), self.out.bits());
                return Ok(());
            }
            (Shape::Enum(_, old), Shape::Enum(_, new)) => {
                let was = &old[input.variant(old.len() as u32)? as usize];
                let place = variant_like(was, new)
                    .ok_or_else(|| SerdeError::malformed(&format!("the variant `{was}` is gone")))?;
                self.out.variant(place as u32, new.len() as u32);
                return self.contents(was, &new[place], input);
            }
            (Shape::Recursive(name), _) => {
                let &(_, old, new) = self.enclosing.iter().rfind(|(outer, ..)| outer == name).ok_or_else(unlike)?;
                return input.nested(|input| self.value(old, new, input));
            }
            (Shape::Option(_), _) => self.out.bits().write_bit(input.bits().read_bit()).into(),
            (Shape::Array(_, len), _) => u64::from(*len),
            (Shape::List(_) | Shape::Map(..), _) => {
                let count = input.bits().read_golomb(2);
                self.out.bits().write_golomb(count, 2);
                input.reserve::<u128>(count)? as u64
            }
            _ => 1,
        };
        let parts: Vec<_> = from.parts().into_iter().zip(to.parts()).collect();
        (0..repeats).try_for_each(|_| parts.iter().try_for_each(|(old, new)| self.value(old, new, input)))
    }
}
