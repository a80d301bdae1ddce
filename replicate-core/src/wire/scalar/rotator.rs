//! Rotators as lanes.

use super::{Lanes, Scalar};
use crate::math::Rotator;
use crate::wire::quantising::Quantising;

impl Scalar {
    /// A byte for each angle.
    pub const BYTE_ROTATOR: Self = Self::CoarseRotator { precision: 256 };

    pub(crate) fn rotator(quantising: &Quantising, is_unrounded: bool) -> Self {
        let precision = quantising.precision.filter(|_| !is_unrounded);
        precision.map_or(Self::Rotator, |precision| Self::CoarseRotator { precision: precision as u16 })
    }

    /// The bits of each of a rotator's angles.
    #[inline(always)]
    pub fn angle_bits(&self) -> u32 {
        // A turn has `65_535 / precision + 1` steps, and this is the length of the last.
        if let Self::CoarseRotator { precision } = *self { 1 + precision.leading_zeros() } else { 32 }
    }

    /// A rotator's pitch, yaw and roll, in its steps.
    #[inline(always)]
    pub fn angles(&self, lanes: Lanes) -> [u32; 3] {
        let Self::CoarseRotator { .. } = self else { return lanes };
        let (bits, packed) = (self.angle_bits(), u64::from(lanes[0]) | u64::from(lanes[1]) << 32);
        let angle = |place: u32| (packed >> (place * bits)) as u32 & ((1 << bits) - 1);
        [angle(0), angle(1), angle(2)]
    }

    /// The reverse of [`angles`](Self::angles), which wraps each.
    #[inline(always)]
    pub fn pack_angles(&self, angles: [u32; 3]) -> Lanes {
        let Self::CoarseRotator { .. } = self else { return angles };
        let bits = self.angle_bits();
        let angle = |place: u32| u64::from(angles[place as usize] & ((1 << bits) - 1)) << (place * bits);
        let packed = angle(0) | angle(1) | angle(2);
        [packed as u32, (packed >> 32) as u32, 0]
    }

    /// A rotator's lanes.
    #[inline]
    pub fn quantise_rotator(&self, Rotator { pitch, yaw, roll }: Rotator) -> Lanes {
        let Self::CoarseRotator { precision } = *self else { return [pitch as u32, yaw as u32, roll as u32] };
        let (precision, turn) = (u32::from(precision), Rotator::TURN as u32);
        let steps = |angle: i32| {
            let angle = angle as u32 % turn;
            // This spares the usual precisions a division. Packing wraps a whole turn to zero.
            if precision.is_power_of_two() {
                return (angle + precision / 2) >> precision.trailing_zeros();
            }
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
}
