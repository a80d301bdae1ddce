//! Numbers and movement, as differences from a baseline that both sides hold.
//!
//! The codes are fixed, not adaptive: a packet can be read without its baselines, and its size says nothing about
//! values that its receiver may not see.

use replicate_core::__private::engine::builtin::{LOCATION, ROTATION, VELOCITY};
use replicate_core::__private::engine::{
    BitBuf, BitPacker, BitReader, Lanes, Scalar, UnitWords, bit_length, unzigzag, zigzag,
};

/// A baseline is used only if it was replaced at most this many milliseconds ago, and to predict movement only if it
/// was sent within that time.
pub const HISTORY_MS: u32 = 1000;

type Triple = [i32; 3];

#[inline]
fn triple(words: &[u32], at: usize) -> Triple {
    [words[at] as i32, words[at + 1] as i32, words[at + 2] as i32]
}

/// `array::map` is too often left as a call, which costs more than these three sums.
#[inline(always)]
fn by_axis<T>(mut value: impl FnMut(usize) -> T) -> [T; 3] {
    [value(0), value(1), value(2)]
}

#[inline]
fn zigzagged(triple: Triple) -> [u64; 3] {
    by_axis(|axis| zigzag(triple[axis].into()))
}

#[inline]
fn minus(a: Triple, b: Triple) -> Triple {
    by_axis(|axis| a[axis].wrapping_sub(b[axis]))
}

#[inline]
fn plus(a: Triple, b: Triple) -> Triple {
    by_axis(|axis| a[axis].wrapping_add(b[axis]))
}

/// Whether differences are of any use for a kind of scalar.
#[inline]
fn has_differences(scalar: &Scalar) -> bool {
    match *scalar {
        Scalar::Int { range: Some((least, most)), .. } | Scalar::Steps { range: Some((least, most)), .. } => {
            most.abs_diff(least) >= 64
        }
        Scalar::Int { bits, .. } => bits >= 8,
        Scalar::Steps { .. } | Scalar::Vector { .. } | Scalar::Rotator => true,
        Scalar::Bool | Scalar::Float { .. } | Scalar::Handle => false,
    }
}

#[inline]
pub fn write_scalar(scalar: &Scalar, old: Lanes, new: Lanes, out: &mut BitBuf) {
    match scalar {
        _ if !has_differences(scalar) => scalar.write(new, out),
        Scalar::Vector { .. } => write_triple(minus(triple(&new, 0), triple(&old, 0)), &mut out.packer()),
        Scalar::Rotator => write_turn(old[0], new[0], &mut out.packer()),
        _ => {
            let unused = 64 - wrapping_bits(scalar);
            out.write_varint(zigzag(scalar.unpack(new).wrapping_sub(scalar.unpack(old)) << unused >> unused));
        }
    }
}

#[inline]
pub fn read_scalar(scalar: &Scalar, old: Lanes, input: &mut BitReader<'_>) -> Lanes {
    match scalar {
        _ if !has_differences(scalar) => scalar.read(input),
        Scalar::Vector { .. } => {
            plus(triple(&old, 0), read_triple(input)).map(|lane| within_range(scalar, lane.into()) as u32)
        }
        Scalar::Rotator => [read_turn(old[0], input), 0, 0],
        _ => {
            let unused = 64 - wrapping_bits(scalar);
            let sum = scalar.unpack(old).wrapping_add(unzigzag(input.read_varint())) << unused;
            let is_unsigned = matches!(scalar, Scalar::Int { signed: false, .. });
            scalar.pack(within_range(scalar, if is_unsigned { (sum as u64 >> unused) as i64 } else { sum >> unused }))
        }
    }
}

/// A difference can lead anywhere, and game code relies on a field's `range`. It is no error, because an update that
/// has been overtaken is read against the wrong baseline.
#[inline]
fn within_range(scalar: &Scalar, value: i64) -> i64 {
    match *scalar {
        Scalar::Int { range: Some((least, most)), .. }
        | Scalar::Steps { range: Some((least, most)), .. }
        | Scalar::Vector { range: Some((least, most)), .. } => value.max(least).min(most),
        _ => value,
    }
}

/// A counter that wraps has made a small step.
#[inline]
fn wrapping_bits(scalar: &Scalar) -> u32 {
    if let Scalar::Int { bits, .. } = *scalar { u32::from(bits).clamp(1, 64) } else { 64 }
}

/// Which axes move, then one width for them all. Most games keep to the plane of X and Y, or of X and Z.
#[inline(always)]
fn write_triple(difference: Triple, out: &mut BitPacker<'_>) {
    let [x, y, z] = zigzagged(difference);
    let width = bit_length(x | y | z);
    if width == 0 {
        return out.write(0, 2);
    }
    out.write(
        if z == 0 {
            1
        } else if y == 0 {
            2
        } else {
            3
        } | u64::from(width.min(8) - 1) << 2,
        5,
    );
    if width >= 8 {
        out.write_golomb((width - 8).into(), 1);
    }
    out.write(x | if z == 0 || y != 0 { y } else { z } << width, 2 * width);
    if y != 0 && z != 0 {
        out.write(z, width);
    }
}

#[inline(always)]
fn read_triple(input: &mut BitReader<'_>) -> Triple {
    let plane = input.read(2);
    if plane == 0 {
        return [0; 3];
    }
    let width = match input.read(3) {
        7 => input.read_golomb(1).min(24) + 8,
        short => short + 1,
    };
    let mut axis = || unzigzag(input.read(width as u32)) as i32;
    [axis(), if plane != 2 { axis() } else { 0 }, if plane != 1 { axis() } else { 0 }]
}

/// Most turning is yaw alone.
#[inline(always)]
fn write_turn(old: u32, new: u32, out: &mut BitPacker<'_>) {
    let (old, new) = (old.to_le_bytes(), new.to_le_bytes());
    let [pitch, yaw, roll] = by_axis(|axis| zigzag((new[axis].wrapping_sub(old[axis]) as i8).into()));
    if !out.write_bit(pitch | roll != 0) {
        return out.write_golomb(yaw, 2);
    }
    out.write_golomb(pitch, 2);
    out.write_golomb(yaw, 2);
    out.write_varint(roll);
}

#[inline(always)]
fn read_turn(old: u32, input: &mut BitReader<'_>) -> u32 {
    let steps = match input.read_bit() {
        false => [0, input.read_golomb(2), 0],
        true => [input.read_golomb(2), input.read_golomb(2), input.read_varint()],
    };
    let [pitch, yaw, roll] = by_axis(|axis| old.to_le_bytes()[axis].wrapping_add(unzigzag(steps[axis]) as u8));
    u32::from_le_bytes([pitch, yaw, roll, 0])
}

/// How far a body goes in `elapsed` milliseconds while its velocity changes evenly.
#[inline]
fn travelled(before: Triple, after: Triple, elapsed: u32) -> Triple {
    // Games mostly step by the velocity that a tick ends with, which leans the sum toward it by half a tick.
    let (elapsed, lean) = (i64::from(elapsed), i64::from(elapsed.min(34)));
    by_axis(|axis| {
        let (before, after) = (i64::from(before[axis]), i64::from(after[axis]));
        ((before + after) * elapsed + (after - before) * lean + 1000).div_euclid(2000) as i32
    })
}

/// The milliseconds to predict over, for a baseline of this age: none if it is too old.
#[inline]
pub fn prediction_span(age: u32) -> u32 {
    if age <= HISTORY_MS { age } else { 0 }
}

/// Velocity, then location as its miss from where the velocities lead if that is cheaper, then rotation.
#[inline]
pub fn write_movement(old: &UnitWords, new: &[u32], elapsed: u32, out: &mut BitBuf) {
    let (before, after, out) = (triple(old, VELOCITY), triple(new, VELOCITY), &mut out.packer());
    write_triple(minus(after, before), out);
    let step = minus(triple(new, LOCATION), triple(old, LOCATION));
    let miss = zigzagged(minus(step, travelled(before, after, elapsed)));
    let miss_bits: u32 = miss.iter().map(|&axis| 2 * bit_length(axis + 1) - 1).sum();
    let step_bits = 5 + 2 * bit_length(step.iter().fold(0, |all, &axis| all | zigzag(axis.into())));
    if out.write_bit(miss_bits > step_bits) {
        write_triple(step, out);
    } else {
        for axis in miss {
            out.write_varint(axis);
        }
    }
    write_turn(old[ROTATION], new[ROTATION], out);
}

#[inline]
pub fn read_movement(old: &UnitWords, elapsed: u32, input: &mut BitReader<'_>) -> UnitWords {
    let before = triple(old, VELOCITY);
    let after = plus(before, read_triple(input));
    let step = match input.read_bit() {
        true => read_triple(input),
        false => plus(travelled(before, after, elapsed), by_axis(|_| unzigzag(input.read_varint()) as i32)),
    };
    let ([x, y, z], [dx, dy, dz]) = (plus(triple(old, LOCATION), step), after);
    [x as u32, y as u32, z as u32, dx as u32, dy as u32, dz as u32, read_turn(old[ROTATION], input)]
}
