//! Numbers and movement, as differences from a baseline that both sides hold.
//!
//! The codes are fixed, not adaptive: a packet can be read without its baselines, and its size says nothing about
//! values that its receiver may not see.

use replicate_core::__private::engine::builtin::{LOCATION, Movement, ROTATION, VELOCITY};
use replicate_core::__private::engine::{
    BitBuf, BitPacker, BitReader, BitUnpacker, Lanes, PropertyWords, Scalar, bit_length, unzigzag, zigzag,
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
        Scalar::Bool | Scalar::Float { .. } | Scalar::Handle => false,
        _ => true,
    }
}

#[inline]
pub fn write_scalar(scalar: &Scalar, old: Lanes, new: Lanes, out: &mut BitBuf) {
    match scalar {
        _ if !has_differences(scalar) => scalar.write(new, out),
        Scalar::Vector { .. } | Scalar::CodedVector { .. } => {
            write_triple(minus(triple(&new, 0), triple(&old, 0)), &mut out.packer())
        }
        Scalar::Rotator | Scalar::CoarseRotator { .. } => write_turn(scalar, old, new, &mut out.packer()),
        _ => {
            let unused = 64 - wrapping_bits(scalar);
            out.write_varint(zigzag(scalar.unpack(new).wrapping_sub(scalar.unpack(old)) << unused >> unused));
        }
    }
}

#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub fn read_scalar(scalar: &Scalar, old: Lanes, input: &mut BitReader<'_>) -> Lanes {
    match scalar {
        _ if !has_differences(scalar) => scalar.read(input),
        Scalar::Vector { .. } | Scalar::CodedVector { .. } => plus(triple(&old, 0), read_triple(&mut input.unpacker()))
            .map(|lane| within_range(scalar, lane.into()) as u32),
        Scalar::Rotator | Scalar::CoarseRotator { .. } => read_turn(scalar, old, &mut input.unpacker()),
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
    scalar.range().map_or(value, |(least, most)| value.max(least).min(most))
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

#[cfg_attr(not(target_family = "wasm"), inline(always))]
fn read_triple(input: &mut BitUnpacker<'_, '_>) -> Triple {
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

#[inline]
fn rotation(words: &[u32]) -> Lanes {
    by_axis(|axis| words[ROTATION + axis])
}

/// The bits that a turn since the baseline is likely to have: those of two or three degrees.
#[inline(always)]
fn turn_bits(scalar: &Scalar) -> u32 {
    scalar.angle_bits().min(16).saturating_sub(6)
}

/// Most turning is yaw alone. Steps finer than a byte's are dear, so there no turn at all has a bit of its own.
#[inline(always)]
fn write_turn(scalar: &Scalar, old: Lanes, new: Lanes, out: &mut BitPacker<'_>) {
    let (old, new, unused, bits) =
        (scalar.angles(old), scalar.angles(new), 32 - scalar.angle_bits(), turn_bits(scalar));
    let [pitch, yaw, roll] = zigzagged(by_axis(|axis| (new[axis].wrapping_sub(old[axis]) as i32) << unused >> unused));
    if bits > 2 && !out.write_bit(pitch | yaw | roll != 0) {
        return;
    }
    if !out.write_bit(pitch | roll != 0) {
        return out.write_golomb(yaw, bits);
    }
    out.write_golomb(pitch, bits);
    out.write_golomb(yaw, bits);
    out.write_varint(roll);
}

#[cfg_attr(not(target_family = "wasm"), inline(always))]
fn read_turn(scalar: &Scalar, old: Lanes, input: &mut BitUnpacker<'_, '_>) -> Lanes {
    let (old, bits) = (scalar.angles(old), turn_bits(scalar));
    let steps = if bits > 2 && !input.read_bit() {
        [0; 3]
    } else if input.read_bit() {
        [input.read_golomb(bits), input.read_golomb(bits), input.read_varint()]
    } else {
        [0, input.read_golomb(bits), 0]
    };
    scalar.pack_angles(by_axis(|axis| old[axis].wrapping_add(unzigzag(steps[axis]) as u32)))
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
pub fn write_movement(movement: &Movement, old: &PropertyWords, new: &[u32], elapsed: u32, out: &mut BitBuf) {
    let (before, after, out) = (movement.steps_per_second(old), movement.steps_per_second(new), &mut out.packer());
    write_triple(minus(triple(new, VELOCITY), triple(old, VELOCITY)), out);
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
    write_turn(&movement.rotation, rotation(old), rotation(new), out);
}

#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub fn read_movement(
    movement: &Movement,
    old: &PropertyWords,
    elapsed: u32,
    input: &mut BitReader<'_>,
) -> PropertyWords {
    let input = &mut input.unpacker();
    let [dx, dy, dz] = plus(triple(old, VELOCITY), read_triple(input));
    let mut new = Movement::join([0; 3], [dx as u32, dy as u32, dz as u32], [0; 3]);
    let (before, after) = (movement.steps_per_second(old), movement.steps_per_second(&new));
    let step = match input.read_bit() {
        true => read_triple(input),
        false => plus(travelled(before, after, elapsed), by_axis(|_| unzigzag(input.read_varint()) as i32)),
    };
    new[LOCATION..VELOCITY].copy_from_slice(&by_axis(|axis| old[LOCATION + axis].wrapping_add(step[axis] as u32)));
    new[ROTATION..].copy_from_slice(&read_turn(&movement.rotation, rotation(old), input));
    new
}
