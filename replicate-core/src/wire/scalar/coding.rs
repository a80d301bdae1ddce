//! The rounding of a vector that has no `precision`, which suits a game in any unit.

use serde::{Deserialize, Serialize};

/// From here up, floats are at least a step apart, and are counted one by one.
const SPARSE: f32 = 32_768.0;
const SPARSE_STEPS: u32 = 1 << 23;

/// Below this, steps would bend a direction, so a component is a float with 9 bits of fraction.
const SHORT: f32 = 2.0;
const DROPPED_BITS: u32 = 14;
const SHORT_CODES: u32 = SHORT.to_bits() >> DROPPED_BITS;
const SHORT_STEPS: u32 = 512;
/// A component this many codes below the largest is under 1/2048 of it.
const NEGLIGIBLE: u32 = 11 << 9;

/// Turns a vector's components into integers. Each code rises with its component, so that a small change is a small
/// difference, and whole numbers and halves are exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Coding {
    /// In steps, and in finer ones for a short vector, which keeps its direction.
    Direction,
    /// In steps.
    Location,
    /// Not rounded.
    Exact,
}

impl Coding {
    /// The step.
    pub const STEP: f32 = 1.0 / 256.0;
    /// Components are clamped to this, so that no peer can send a vector whose length overflows.
    const LIMIT: f32 = i32::MAX as f32;

    /// The least and greatest component, under a `range`.
    #[inline]
    pub(super) fn bounds(range: Option<(f64, f64)>) -> (f32, f32) {
        let limited = |end: f64| (end as f32).clamp(-Self::LIMIT, Self::LIMIT);
        range.map_or((-Self::LIMIT, Self::LIMIT), |(least, most)| (limited(least), limited(most)))
    }

    /// The code of a component that is within the bounds.
    #[inline]
    pub(super) fn code(self, component: f32) -> i32 {
        let size = component.abs();
        // In the sum, the lowest bit is worth one step.
        let (float, below) = if size < SPARSE { (size + SPARSE, 0) } else { (size, SPARSE_STEPS) };
        let steps = float.to_bits() - SPARSE.to_bits() + below;
        let code = match self {
            Self::Direction if size < SHORT => (size.to_bits() + (1 << (DROPPED_BITS - 1))) >> DROPPED_BITS,
            Self::Direction => steps - SHORT_STEPS + SHORT_CODES,
            Self::Location => steps,
            Self::Exact => size.to_bits(),
        };
        if component < 0.0 { -(code as i32) } else { code as i32 }
    }

    /// The codes of a whole vector. A component that matters to neither its length nor its direction is zero, so that
    /// noise is not sent.
    #[inline]
    pub(super) fn codes(self, [x, y, z]: [f32; 3]) -> [i32; 3] {
        let (x, y, z) = (self.code(x), self.code(y), self.code(z));
        let largest = x.unsigned_abs().max(y.unsigned_abs()).max(z.unsigned_abs());
        let least = if self == Self::Direction { largest.min(SHORT_CODES).saturating_sub(NEGLIGIBLE) } else { 0 };
        let kept = |code: i32| if code.unsigned_abs() < least { 0 } else { code };
        [kept(x), kept(y), kept(z)]
    }

    /// The component that any code stands for.
    #[inline]
    pub fn component(self, code: i32) -> f32 {
        let of_steps = |steps: u32| match steps.checked_sub(SPARSE_STEPS) {
            None => (steps as f32 * Self::STEP).to_bits(),
            Some(above) => SPARSE.to_bits() + above,
        };
        let bits = match (self, code.unsigned_abs()) {
            (Self::Direction, short @ ..SHORT_CODES) => short << DROPPED_BITS,
            (Self::Direction, long) => of_steps(long - SHORT_CODES + SHORT_STEPS),
            (Self::Location, steps) => of_steps(steps),
            (Self::Exact, bits) => bits,
        };
        f32::from_bits(bits.min(Self::LIMIT.to_bits())).copysign(code as f32)
    }
}
