//! A gap between where something was shown and where it is, which closes evenly.

use crate::math::Vector;

/// Times are in seconds, on any one clock.
#[derive(Clone, Copy, Debug, Default)]
pub struct Blend {
    gap: Vector,
    ends: f64,
    lasts: f64,
}

impl Blend {
    pub fn new(gap: Vector, now: f64, lasts: f64) -> Self {
        if gap.length().is_finite() { Self { gap, ends: now + lasts, lasts } } else { Self::default() }
    }

    /// What is left of the gap.
    pub fn at(&self, now: f64) -> Vector {
        if now < self.ends { self.gap * ((self.ends - now) / self.lasts) as f32 } else { Vector::ZERO }
    }
}
