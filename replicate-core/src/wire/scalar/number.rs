//! Integers and floats as lanes.

use super::{Lanes, Scalar};
use crate::wire::limits::Flaws;
use crate::wire::quantising::Quantising;

impl Scalar {
    pub(crate) fn int(bits: u32, signed: bool, quantising: &Quantising) -> Self {
        let most = (u64::MAX >> (64 - bits + u32::from(signed))).min(i64::MAX as u64) as i64;
        Self::Int { bits: bits as u8, signed, range: quantising.steps(1.0, (if signed { !most } else { 0 }, most)) }
    }

    pub(crate) fn float(bits: u8, quantising: &Quantising, is_unrounded: bool) -> Self {
        match quantising.precision.filter(|_| !is_unrounded) {
            Some(precision) => {
                Self::Steps { bits, precision, range: quantising.steps(precision, (i64::MIN, i64::MAX)) }
            }
            None => Self::Float { bits, range: quantising.range },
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
                if let Some((least, most)) = range.filter(|&range| !is_between(value, bits, range)) {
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
}

/// Compares at the float's own width, at which `0.1f32` is within `0.0..=0.1`.
pub(super) fn is_between(value: f64, bits: u8, (least, most): (f64, f64)) -> bool {
    if bits == 32 { (least as f32..=most as f32).contains(&(value as f32)) } else { (least..=most).contains(&value) }
}

#[inline]
pub(super) fn to_steps(value: f64, precision: f64, (least, most): (i64, i64), flaws: &mut Flaws) -> i64 {
    let exact = value / precision;
    // As `round`, which is a library call on most targets.
    let steps = (exact + 0.5f64.next_down().copysign(exact)) as i64;
    let clamped = steps.max(least).min(most);
    flaws.clamped |= clamped != steps || value.is_nan();
    clamped
}

#[inline]
pub(super) fn from_steps(steps: i64, precision: f64) -> f64 {
    // Dividing by ten gives 0.3 where multiplying by a tenth gives 0.30000000000000004.
    if precision < 1.0 { steps as f64 / precision.recip() } else { steps as f64 * precision }
}
