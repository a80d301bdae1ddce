//! Values that are a few integers once quantised, and so can be compared cheaply and sent as differences.

mod coding;
mod number;
mod rotator;
mod vector;

use std::fmt;

pub use coding::Coding;
use serde::{Deserialize, Serialize};

use super::bits::{BitBuf, BitReader, bit_length, unzigzag, zigzag};
use super::limits::Flaws;
use crate::id::{ActorId, Origin};

/// A quantised value. A 64-bit one fills the first two lanes, low half first; unused lanes are zero.
pub type Lanes = [u32; 3];

/// How a scalar is quantised and written. Ranges are inclusive.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the variants' docs cover their fields")]
pub enum Scalar {
    /// One bit.
    Bool,
    /// An exact integer.
    Int { bits: u8, signed: bool, range: Option<(i64, i64)> },
    /// A float's own bits.
    Float { bits: u8, range: Option<(f64, f64)> },
    /// A float as a count of steps; the range is in steps.
    Steps { bits: u8, precision: f64, range: Option<(i64, i64)> },
    /// Three counts of steps, each within `i32`.
    Vector { precision: f64, range: Option<(i64, i64)> },
    /// Three components whose steps follow their sizes.
    CodedVector { coding: Coding, range: Option<(f64, f64)> },
    /// Pitch, yaw and roll as they are.
    Rotator,
    /// Pitch, yaw and roll as counts of steps within one turn, packed from the lowest bit up.
    CoarseRotator { precision: u16 },
    /// An [`ActorId`].
    Handle,
}

impl Scalar {
    /// How many lanes it fills.
    #[inline]
    pub fn width(&self) -> usize {
        match *self {
            Self::Bool | Self::Int { bits: ..=32, .. } | Self::Float { bits: ..=32, .. } => 1,
            Self::CoarseRotator { .. } => (3 * self.angle_bits()).div_ceil(32) as usize,
            Self::Int { .. } | Self::Float { .. } | Self::Steps { .. } | Self::Handle => 2,
            Self::Vector { .. } | Self::CodedVector { .. } | Self::Rotator => 3,
        }
    }

    /// The least and greatest integer, count of steps or vector's lane, if it has a range.
    #[inline]
    pub fn range(&self) -> Option<(i64, i64)> {
        match *self {
            Self::Int { range, .. } | Self::Steps { range, .. } | Self::Vector { range, .. } => range,
            Self::CodedVector { coding, range: range @ Some(_) } => {
                let (least, most) = Coding::bounds(range);
                Some((coding.code(least).into(), coding.code(most).into()))
            }
            _ => None,
        }
    }

    /// Whether a value is within the range, on which game code may rely.
    #[inline]
    pub fn holds(&self, lanes: Lanes) -> bool {
        let has = |value: i64| self.range().is_none_or(|(least, most)| (least..=most).contains(&value));
        match *self {
            Self::Float { bits, range: Some(range) } => number::is_between(self.restore_float(lanes), bits, range),
            Self::Vector { .. } | Self::CodedVector { .. } => lanes.into_iter().all(|lane| has((lane as i32).into())),
            _ => has(self.unpack(lanes)),
        }
    }

    /// Whether one from a peer or a file is safe to read values by.
    pub fn is_sound(&self) -> bool {
        let is_step = |precision: f64| precision.is_normal() && precision > 0.0;
        let rises = |range: Option<(f64, f64)>| range.is_none_or(|(least, most)| least <= most);
        self.range().is_none_or(|(least, most)| least <= most)
            && match *self {
                Self::Bool | Self::Rotator | Self::Handle => true,
                Self::Int { bits, .. } => (1..=64).contains(&bits),
                Self::Float { bits, range } => matches!(bits, 32 | 64) && rises(range),
                Self::Steps { bits, precision, .. } => matches!(bits, 32 | 64) && is_step(precision),
                Self::Vector { precision, .. } => is_step(precision),
                Self::CodedVector { range, .. } => rises(range),
                Self::CoarseRotator { precision } => precision > 0,
            }
    }

    /// The nearest value that `to` has. `None` for unlike kinds of value.
    pub fn convert(&self, lanes: Lanes, to: &Self) -> Option<Lanes> {
        use Scalar::{CoarseRotator, CodedVector, Float, Int, Rotator, Steps, Vector};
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
            (Vector { .. } | CodedVector { .. }, Vector { .. } | CodedVector { .. }) => {
                to.quantise_vector(self.restore_vector(lanes), flaws)
            }
            (Rotator | CoarseRotator { .. }, Rotator | CoarseRotator { .. }) => {
                to.quantise_rotator(self.restore_rotator(lanes))
            }
            _ => return None,
        })
    }

    /// Writes the whole value.
    pub fn write(&self, lanes: Lanes, out: &mut BitBuf) {
        let number = self.unpack(lanes);
        match *self {
            Self::Bool => out.write(number as u64, 1),
            Self::Int { range: Some(range), .. } | Self::Steps { range: Some(range), .. } => {
                write_ranged(number, range, out);
            }
            Self::Int { bits: bits @ ..=16, .. } | Self::Float { bits, .. } => {
                out.write(number as u64, bits.min(64).into());
            }
            Self::Int { bits, signed: false, .. } => out.write_sized(number as u64, bit_length(bits.into())),
            Self::Int { bits, signed: true, .. } => out.write_sized(zigzag(number), bit_length(bits.into())),
            Self::Steps { .. } => out.write_sized(zigzag(number), 6),
            Self::Vector { .. } | Self::CodedVector { .. } | Self::Rotator => {
                let range = self.range();
                for lane in lanes.map(|lane| i64::from(lane as i32)) {
                    if let Some(range) = range {
                        write_ranged(lane, range, out);
                    } else if out.write_bit(lane != 0) {
                        let length = bit_length(zigzag(lane)) - 1;
                        out.write(length.into(), 5);
                        out.write(zigzag(lane), length);
                    }
                }
            }
            Self::CoarseRotator { .. } => {
                for angle in self.angles(lanes) {
                    if out.write_bit(angle != 0) {
                        out.write(angle.into(), self.angle_bits());
                    }
                }
            }
            Self::Handle => write_handle(ActorId::from_bits(number as u64), out),
        }
    }

    /// Reads a whole value, failing `input` if it is out of range.
    pub fn read(&self, input: &mut BitReader<'_>) -> Lanes {
        self.pack(match *self {
            Self::Bool => input.read(1) as i64,
            Self::Int { range: Some(range), .. } | Self::Steps { range: Some(range), .. } => read_ranged(range, input),
            Self::Int { bits: bits @ 1..=16, signed: true, .. } => {
                (input.read(bits.into()) as i64) << (64 - bits) >> (64 - bits)
            }
            Self::Int { bits: bits @ ..=16, .. } | Self::Float { bits, range: None } => input.read(bits.into()) as i64,
            Self::Int { bits, signed: false, .. } => input.read_sized(bit_length(bits.into())) as i64,
            Self::Int { bits, signed: true, .. } => unzigzag(input.read_sized(bit_length(bits.into()))),
            Self::Steps { .. } => unzigzag(input.read_sized(6)),
            Self::Float { bits, .. } => {
                let float = input.read(bits.into()) as i64;
                if !self.holds(self.pack(float)) {
                    input.fail();
                }
                float
            }
            Self::Vector { .. } | Self::CodedVector { .. } | Self::Rotator => {
                let range = self.range();
                return [(); 3].map(|()| match range {
                    Some(range) => read_ranged(range, input) as u32,
                    None if input.read_bit() => {
                        let length = input.read(5) as u32;
                        unzigzag(input.read(length) | 1 << length) as u32
                    }
                    None => 0,
                });
            }
            Self::CoarseRotator { .. } => {
                let angles = [(); 3].map(|()| if input.read_bit() { input.read(self.angle_bits()) as u32 } else { 0 });
                return self.pack_angles(angles);
            }
            Self::Handle => read_handle(input).bits() as i64,
        })
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scaled =
            |step: f64| self.range().map(|(least, most)| (least as f64 / step.recip(), most as f64 / step.recip()));
        let (name, precision, range) = match *self {
            Self::Bool => ("bool".into(), None, None),
            Self::Int { bits, signed, .. } => (format!("{}{bits}", if signed { 'i' } else { 'u' }), None, scaled(1.0)),
            Self::Float { bits, range } => (format!("f{bits}"), None, range),
            Self::Steps { bits, precision, .. } => (format!("f{bits}"), Some(precision), scaled(precision)),
            Self::Vector { precision, .. } => ("Vector".into(), Some(precision), scaled(precision)),
            Self::CodedVector { coding: Coding::Direction, range } => ("Vector".into(), None, range),
            Self::CodedVector { coding, range } => (format!("Vector ({coding:?})"), None, range),
            Self::Rotator => ("Rotator".into(), None, None),
            Self::CoarseRotator { precision } => ("Rotator".into(), Some(precision.into()), None),
            Self::Handle => ("ActorRef".into(), None, None),
        };
        f.write_str(&name)?;
        if let Some(precision) = precision {
            write!(f, " at precision {precision}")?;
        }
        range.map_or(Ok(()), |(least, most)| write!(f, " in {least}..={most}"))
    }
}

/// Counts up from the value nearest zero and wraps round, so that this value is all zero bits.
fn write_ranged(value: i64, (least, most): (i64, i64), out: &mut BitBuf) {
    let (span, null) = (most.abs_diff(least), 0.max(least).min(most));
    let code = if value >= null { value.abs_diff(null) } else { span.wrapping_sub(null.abs_diff(value) - 1) };
    out.write(code, bit_length(span));
}

fn read_ranged((least, most): (i64, i64), input: &mut BitReader<'_>) -> i64 {
    let (span, null) = (most.abs_diff(least), 0.max(least).min(most));
    let code = input.read(bit_length(span));
    if code > span {
        input.fail();
        null
    } else if code <= most.abs_diff(null) {
        null.wrapping_add(code as i64)
    } else {
        null.wrapping_sub((span - code + 1) as i64)
    }
}

/// Writes an actor's id.
pub fn write_handle(id: ActorId, out: &mut BitBuf) {
    out.write(id.origin() as u64, 2);
    if id != ActorId::NONE {
        out.write_golomb(id.index().into(), 8);
        out.write_varint(id.generation().into());
    }
}

/// Reads an actor's id.
pub fn read_handle(input: &mut BitReader<'_>) -> ActorId {
    let origin = match input.read(2) {
        0 => return ActorId::NONE,
        1 => Origin::Server,
        2 => Origin::Client,
        _ => Origin::Placed,
    };
    let index = input.read_golomb(8) as u32;
    ActorId::new(origin, input.read_varint() as u32, index)
}
