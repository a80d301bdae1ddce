//! The default rounding of a vector's components, which suits a game in any unit.
//!
//! Each code rises with its value, so that a small change is a small difference. Whole numbers and halves are exact.

/// The step of a location, and of a vector's components from 2 up.
pub const STEP: f32 = 1.0 / 256.0;
/// Components are clamped to this, so that no peer can send a vector whose length overflows.
pub const LIMIT: f32 = i32::MAX as f32;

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

#[inline]
fn steps(size: f32) -> u32 {
    // In the sum, the lowest bit is worth one step.
    let (float, below) = if size < SPARSE { (size + SPARSE, 0) } else { (size, SPARSE_STEPS) };
    float.to_bits() - SPARSE.to_bits() + below
}

#[inline]
fn size(steps: u32) -> f32 {
    match steps.checked_sub(SPARSE_STEPS) {
        None => steps as f32 * STEP,
        Some(above) => f32::from_bits((SPARSE.to_bits() + above).min(LIMIT.to_bits())),
    }
}

#[inline]
fn signed(code: u32, like: f32) -> i32 {
    if like < 0.0 { -(code as i32) } else { code as i32 }
}

/// The code of a location's component, which is within the [`LIMIT`].
#[inline]
pub fn location_code(component: f32) -> i32 {
    signed(steps(component.abs()), component)
}

/// The reverse of [`location_code`].
#[inline]
pub fn location_component(code: i32) -> f32 {
    size(code.unsigned_abs()).copysign(code as f32)
}

/// The code of a vector's component, which is within the [`LIMIT`].
#[inline]
pub fn vector_code(component: f32) -> i32 {
    let code = match component.abs() {
        size @ ..SHORT => (size.to_bits() + (1 << (DROPPED_BITS - 1))) >> DROPPED_BITS,
        size => steps(size) - SHORT_STEPS + SHORT_CODES,
    };
    signed(code, component)
}

/// The reverse of [`vector_code`].
#[inline]
pub fn vector_component(code: i32) -> f32 {
    let size = match code.unsigned_abs() {
        short @ ..SHORT_CODES => f32::from_bits(short << DROPPED_BITS),
        long => size(long - SHORT_CODES + SHORT_STEPS),
    };
    size.copysign(code as f32)
}

/// A vector's codes. A component that matters to neither length nor direction is zero, so that noise is not sent.
#[inline]
pub fn vector_codes([x, y, z]: [f32; 3]) -> [i32; 3] {
    let (x, y, z) = (vector_code(x), vector_code(y), vector_code(z));
    let largest = x.unsigned_abs().max(y.unsigned_abs()).max(z.unsigned_abs());
    let least = largest.min(SHORT_CODES).saturating_sub(NEGLIGIBLE);
    let kept = |code: i32| if code.unsigned_abs() < least { 0 } else { code };
    [kept(x), kept(y), kept(z)]
}

/// The code of a component that is not rounded.
pub fn exact_code(component: f32) -> i32 {
    signed(component.abs().to_bits(), component)
}

/// The reverse of [`exact_code`].
pub fn exact_component(code: i32) -> f32 {
    f32::from_bits(code.unsigned_abs().min(LIMIT.to_bits())).copysign(code as f32)
}
