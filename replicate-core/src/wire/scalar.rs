//! Values that are a few integers once quantised, and so can be compared cheaply and sent as differences.

use serde::{Deserialize, Serialize};

use super::bits::{BitBuf, BitReader, bit_length, unzigzag, zigzag};
use super::coder::Flaws;
use super::fine;
use super::value::{TakesPrecision, TakesRange};
use crate::id::{ActorId, Origin};
use crate::math::{Rotator, Vector};

/// A quantised value. A 64-bit one fills the first two lanes, low half first; unused lanes are zero.
pub type Lanes = [u32; 3];

/// The precision at which every float is a step of its own.
pub(super) const NO_STEP: f64 = f64::MIN_POSITIVE;

/// The `precision` and `range` of a field or argument.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Quantising {
    /// The size of one step.
    pub precision: Option<f64>,
    /// The least and greatest value.
    pub range: Option<(f64, f64)>,
}

impl Quantising {
    /// Neither option.
    pub const EXACT: Self = Self { precision: None, range: None };

    /// With this precision for a `T`. Generated code calls it in a constant, so a bad value does not compile.
    #[track_caller]
    pub const fn with_precision<T: TakesPrecision + ?Sized>(self, precision: f64) -> Self {
        assert!(precision.is_normal() && precision > 0.0, "a precision is a finite number above zero");
        if T::HAS_ROTATORS {
            Self::rotation_step(precision);
        }
        Self { precision: Some(as_written(precision)), ..self }
    }

    /// A rotation's precision, checked in the same way.
    #[track_caller]
    pub const fn rotation_step(precision: f64) -> u16 {
        assert!(
            precision.fract() == 0.0 && 1.0 <= precision && precision <= 32_768.0,
            "a rotation's precision is a whole number from 1 to 32768, where 65536 is a full turn; 256 gives a byte"
        );
        precision as u16
    }

    /// With this range for a `T`, checked in the same way.
    #[track_caller]
    pub const fn with_range<T: TakesRange + ?Sized>(self, least: f64, most: f64) -> Self {
        assert!(least < most, "this range is backwards or holds one value; make its end greater than its start");
        assert!(
            T::LIMITS.0 <= least && most <= T::LIMITS.1,
            "this range does not fit the type; narrow it, or use a wider type"
        );
        Self { range: Some((as_written(least), as_written(most))), ..self }
    }

    /// With no rounding at all, if `is_unrounded`.
    #[inline]
    pub(crate) fn unrounded_if(&self, is_unrounded: bool) -> Self {
        if is_unrounded { Self { precision: Some(NO_STEP), ..*self } } else { *self }
    }

    /// The range in whole steps, allowing for the rounding in `1.0 / 0.1`.
    fn steps(&self, precision: f64) -> Option<(i64, i64)> {
        self.range.map(|(least, most)| {
            let least = (least / precision - 1e-6).ceil() as i64;
            (least, ((most / precision + 1e-6).floor() as i64).max(least))
        })
    }
}

/// The short decimal that an `f32` constant was written as. Widened, `0.1_f32` is 0.100000001, of which a thousand
/// steps no longer fit in 100.
const fn as_written(value: f64) -> f64 {
    if value.fract() == 0.0 || value as f32 as f64 != value {
        return value;
    }
    let mut scale = 1.0;
    while value.abs() * scale < 1e5 {
        scale *= 10.0;
    }
    let short = (value * scale).round() / scale;
    if short as f32 == value as f32 { short } else { value }
}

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
    /// Three components that keep both their sizes and their direction.
    FineVector { range: Option<(f64, f64)> },
    /// Three components that keep their sizes.
    Location,
    /// Pitch, yaw and roll as they are.
    Rotator,
    /// Pitch, yaw and roll as counts of steps within one turn, packed from the lowest bit up.
    CoarseRotator { precision: u16 },
    /// An [`ActorId`].
    Handle,
}

impl Scalar {
    /// A byte for each angle.
    pub const BYTE_ROTATOR: Self = Self::CoarseRotator { precision: 256 };

    pub(crate) fn int(bits: u32, signed: bool, quantising: &Quantising) -> Self {
        let most = (u64::MAX >> (64 - bits + u32::from(signed))).min(i64::MAX as u64) as i64;
        let least = if signed { !most } else { 0 };
        let range = quantising.steps(1.0).map(|(low, high)| (low.clamp(least, most), high.clamp(least, most)));
        Self::Int { bits: bits as u8, signed, range }
    }

    pub(crate) fn float(bits: u8, quantising: &Quantising) -> Self {
        match quantising.precision.filter(|&step| step != NO_STEP) {
            Some(precision) => Self::Steps { bits, precision, range: quantising.steps(precision) },
            None => Self::Float { bits, range: quantising.range },
        }
    }

    pub(crate) fn vector(quantising: &Quantising) -> Self {
        let Some(precision) = quantising.precision else { return Self::FineVector { range: quantising.range } };
        if precision == NO_STEP {
            let code = |end: f64| fine::exact_code((end as f32).clamp(-fine::LIMIT, fine::LIMIT)).into();
            let (least, most) = quantising.range.unwrap_or((f64::MIN, f64::MAX));
            return Self::Vector { precision, range: Some((code(least), code(most))) };
        }
        let narrow = |steps: i64| steps.clamp(i32::MIN.into(), i32::MAX.into());
        Self::Vector { precision, range: quantising.steps(precision).map(|(low, high)| (narrow(low), narrow(high))) }
    }

    pub(crate) fn rotator(quantising: &Quantising) -> Self {
        quantising
            .precision
            .filter(|&step| step != NO_STEP)
            .map_or(Self::Rotator, |precision| Self::CoarseRotator { precision: precision as u16 })
    }

    /// How many lanes it fills.
    #[inline]
    pub fn width(&self) -> usize {
        match *self {
            Self::Bool | Self::Int { bits: ..=32, .. } | Self::Float { bits: ..=32, .. } => 1,
            Self::CoarseRotator { .. } => (3 * self.angle_bits()).div_ceil(32) as usize,
            Self::Int { .. } | Self::Float { .. } | Self::Steps { .. } | Self::Handle => 2,
            Self::Vector { .. } | Self::FineVector { .. } | Self::Location | Self::Rotator => 3,
        }
    }

    /// A number's lanes.
    #[inline]
    pub fn pack(&self, value: i64) -> Lanes {
        [value as u32, if self.width() == 2 { (value >> 32) as u32 } else { 0 }, 0]
    }

    /// The number in some lanes.
    #[inline]
    pub fn unpack(&self, lanes: Lanes) -> i64 {
        match *self {
            Self::Int { bits: ..=32, signed: true, .. } => (lanes[0] as i32).into(),
            _ => i64::from(lanes[0]) | i64::from(lanes[1]) << 32,
        }
    }

    #[inline]
    pub(crate) fn quantise_int(&self, value: i128, flaws: &mut Flaws) -> Lanes {
        let Self::Int { range: Some((least, most)), .. } = *self else { return self.pack(value as i64) };
        let clamped = value.max(least.into()).min(most.into());
        flaws.clamped |= clamped != value;
        self.pack(clamped as i64)
    }

    #[inline]
    pub(crate) fn quantise_float(&self, mut value: f64, flaws: &mut Flaws) -> Lanes {
        flaws.not_finite |= !value.is_finite();
        match *self {
            Self::Steps { precision, range, .. } => {
                self.pack(to_steps(value, precision, range.unwrap_or((-1 << 53, 1 << 53)), flaws))
            }
            Self::Float { bits, range } => {
                if let Some((least, most)) = range
                    && !is_between(value, bits, least, most)
                {
                    flaws.clamped = true;
                    value = value.max(least).min(most);
                }
                self.pack(if bits == 32 { (value as f32).to_bits().into() } else { value.to_bits() as i64 })
            }
            _ => Lanes::default(),
        }
    }

    /// The float in some lanes.
    #[inline]
    pub fn restore_float(&self, lanes: Lanes) -> f64 {
        match *self {
            Self::Steps { precision, .. } => from_steps(self.unpack(lanes), precision),
            Self::Float { bits: 32, .. } => f32::from_bits(lanes[0]).into(),
            _ => f64::from_bits(self.unpack(lanes) as u64),
        }
    }

    /// A vector's lanes.
    #[inline]
    pub fn quantise_vector(&self, vector: Vector, flaws: &mut Flaws) -> Lanes {
        let Self::Vector { precision, range } = *self else { return self.quantise_finely(vector, flaws) };
        let steps = |component: f32| f64::from(component) / precision;
        let (x, y, z) = (steps(vector.x), steps(vector.y), steps(vector.z));
        if range.is_none() && x.abs() + y.abs() + z.abs() < i32::MAX.into() {
            return [round_to_lane(x), round_to_lane(y), round_to_lane(z)];
        }
        self.clamp_vector(vector, flaws)
    }

    #[inline]
    fn quantise_finely(&self, Vector { x, y, z }: Vector, flaws: &mut Flaws) -> Lanes {
        let (least, most) = self.fine_range();
        let mut bounded = |component: f32| {
            if least <= component && component <= most {
                return component;
            }
            flaws.clamped = true;
            flaws.not_finite |= !component.is_finite();
            if component.is_nan() { 0.0 } else { component }.max(least).min(most)
        };
        let (x, y, z) = (bounded(x), bounded(y), bounded(z));
        let [x, y, z] = match (self, self.vector_range()) {
            (Self::Location, _) => [fine::location_code(x), fine::location_code(y), fine::location_code(z)],
            (_, None) => fine::vector_codes([x, y, z]),
            (_, Some((low, high))) => fine::vector_codes([x, y, z]).map(|code| code.max(low as i32).min(high as i32)),
        };
        [x as u32, y as u32, z as u32]
    }

    #[inline]
    fn fine_range(&self) -> (f32, f32) {
        let Self::FineVector { range: Some((least, most)) } = *self else { return (-fine::LIMIT, fine::LIMIT) };
        ((least as f32).clamp(-fine::LIMIT, fine::LIMIT), (most as f32).clamp(-fine::LIMIT, fine::LIMIT))
    }

    /// The least and greatest lane of a vector that has a range.
    #[inline]
    fn vector_range(&self) -> Option<(i64, i64)> {
        match *self {
            Self::Vector { range, .. } => range,
            Self::FineVector { range: Some(_) } => {
                let (least, most) = self.fine_range();
                Some((fine::vector_code(least).into(), fine::vector_code(most).into()))
            }
            _ => None,
        }
    }

    fn clamp_vector(&self, vector: Vector, flaws: &mut Flaws) -> Lanes {
        let Self::Vector { precision, range } = *self else { return Lanes::default() };
        let range = range.unwrap_or((i32::MIN.into(), i32::MAX.into()));
        let mut lane = |component: f32| {
            flaws.not_finite |= !component.is_finite();
            match precision {
                NO_STEP if !component.is_nan() => {
                    to_steps(fine::exact_code(component).into(), 1.0, range, flaws) as u32
                }
                _ => to_steps(component.into(), precision, range, flaws) as u32,
            }
        };
        [lane(vector.x), lane(vector.y), lane(vector.z)]
    }

    /// The vector in some lanes.
    #[inline]
    pub fn restore_vector(&self, [x, y, z]: Lanes) -> Vector {
        let (least, most) = self.fine_range();
        let component = |lane: u32| match *self {
            Self::Vector { precision: NO_STEP, .. } => fine::exact_component(lane as i32),
            Self::Vector { precision, .. } => from_steps((lane as i32).into(), precision) as f32,
            Self::Location => fine::location_component(lane as i32),
            _ => fine::vector_component(lane as i32).max(least).min(most),
        };
        Vector::new(component(x), component(y), component(z))
    }

    /// The bits of each of a rotator's angles.
    #[inline]
    pub fn angle_bits(&self) -> u32 {
        // A turn has `65_535 / precision + 1` steps, and this is the length of the last.
        if let Self::CoarseRotator { precision } = *self { 1 + precision.leading_zeros() } else { 32 }
    }

    /// A rotator's pitch, yaw and roll, in its steps.
    #[inline]
    pub fn angles(&self, lanes: Lanes) -> [u32; 3] {
        let Self::CoarseRotator { .. } = self else { return lanes };
        let (bits, packed) = (self.angle_bits(), self.unpack(lanes) as u64);
        let angle = |place: u32| (packed >> (place * bits)) as u32 & ((1 << bits) - 1);
        [angle(0), angle(1), angle(2)]
    }

    /// The reverse of [`angles`](Self::angles), which wraps each.
    #[inline]
    pub fn pack_angles(&self, angles: [u32; 3]) -> Lanes {
        let Self::CoarseRotator { .. } = self else { return angles };
        let bits = self.angle_bits();
        let angle = |place: u32| i64::from(angles[place as usize] & ((1 << bits) - 1)) << (place * bits);
        self.pack(angle(0) | angle(1) | angle(2))
    }

    /// A rotator's lanes.
    #[inline]
    pub fn quantise_rotator(&self, Rotator { pitch, yaw, roll }: Rotator) -> Lanes {
        let Self::CoarseRotator { precision } = *self else { return [pitch as u32, yaw as u32, roll as u32] };
        let (precision, turn) = (u32::from(precision), Rotator::TURN as u32);
        let steps = |angle: i32| {
            let angle = angle as u32 % turn;
            let steps = (angle + precision / 2) / precision;
            // The last step of a turn is short if the precision does not divide it.
            if turn - angle <= angle.abs_diff(steps * precision) { 0 } else { steps }
        };
        self.pack_angles([steps(pitch), steps(yaw), steps(roll)])
    }

    /// The rotator in some lanes.
    #[inline]
    pub fn restore_rotator(&self, lanes: Lanes) -> Rotator {
        let step = if let Self::CoarseRotator { precision } = *self { precision.into() } else { 1 };
        let [pitch, yaw, roll] = self.angles(lanes);
        Rotator::new(pitch as i32 * step, yaw as i32 * step, roll as i32 * step)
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
            Self::Vector { .. } | Self::FineVector { .. } | Self::Location | Self::Rotator => {
                let range = self.vector_range();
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
        let number = match *self {
            Self::Bool => input.read(1) as i64,
            Self::Int { range: Some(range), .. } | Self::Steps { range: Some(range), .. } => read_ranged(range, input),
            Self::Int { bits: bits @ 1..=16, signed: true, .. } => {
                (input.read(bits.into()) as i64) << (64 - bits) >> (64 - bits)
            }
            Self::Int { bits: bits @ ..=16, .. } | Self::Float { bits, .. } => input.read(bits.into()) as i64,
            Self::Int { bits, signed: false, .. } => input.read_sized(bit_length(bits.into())) as i64,
            Self::Int { bits, signed: true, .. } => unzigzag(input.read_sized(bit_length(bits.into()))),
            Self::Steps { .. } => unzigzag(input.read_sized(6)),
            Self::Vector { .. } | Self::FineVector { .. } | Self::Location | Self::Rotator => {
                let range = self.vector_range();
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
        };
        let lanes = self.pack(number);
        if let Self::Float { bits, range: Some((least, most)) } = *self
            && !is_between(self.restore_float(lanes), bits, least, most)
        {
            input.fail();
        }
        lanes
    }
}

/// Compares at the float's own width, at which `0.1f32` is within `0.0..=0.1`.
fn is_between(value: f64, bits: u8, least: f64, most: f64) -> bool {
    if bits == 32 { (least as f32..=most as f32).contains(&(value as f32)) } else { (least..=most).contains(&value) }
}

/// As `exact.round() as i32 as u32`, for a number within `i32`.
#[inline]
fn round_to_lane(exact: f64) -> u32 {
    // Setting the lowest bit moves a tie away from zero. In the sum, the lowest bit is worth one.
    (f64::from_bits(exact.to_bits() | 1) + (3u64 << 51) as f64).to_bits() as u32
}

#[inline]
fn to_steps(value: f64, precision: f64, (least, most): (i64, i64), flaws: &mut Flaws) -> i64 {
    let exact = value / precision;
    // As `round`, which is a library call on most targets.
    let steps = (exact + 0.5f64.next_down().copysign(exact)) as i64;
    let clamped = steps.max(least).min(most);
    flaws.clamped |= clamped != steps || value.is_nan();
    clamped
}

#[inline]
fn from_steps(steps: i64, precision: f64) -> f64 {
    // Dividing by ten gives 0.3 where multiplying by a tenth gives 0.30000000000000004.
    if precision < 1.0 { steps as f64 / precision.recip() } else { steps as f64 * precision }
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
