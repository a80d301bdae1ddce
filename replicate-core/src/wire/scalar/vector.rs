//! Vectors as lanes.

use super::coding::Coding;
use super::number::{from_steps, to_steps};
use super::{Lanes, Scalar};
use crate::math::Vector;
use crate::wire::limits::Flaws;
use crate::wire::quantising::Quantising;

const ANY_LANE: (i64, i64) = (i32::MIN as i64, i32::MAX as i64);

impl Scalar {
    pub(crate) fn vector(quantising: &Quantising, is_unrounded: bool) -> Self {
        match quantising.precision {
            _ if is_unrounded => Self::CodedVector { coding: Coding::Exact, range: quantising.range },
            None => Self::CodedVector { coding: Coding::Direction, range: quantising.range },
            Some(precision) => Self::Vector { precision, range: quantising.steps(precision, ANY_LANE) },
        }
    }

    /// A vector's lanes.
    #[inline]
    pub fn quantise_vector(&self, vector: Vector, flaws: &mut Flaws) -> Lanes {
        let is_within = |limit: f64, [x, y, z]: [f64; 3]| x.abs() + y.abs() + z.abs() < limit;
        let (x, y, z) = (f64::from(vector.x), f64::from(vector.y), f64::from(vector.z));
        match *self {
            Self::Vector { precision, range: None } => {
                let [x, y, z] = [x / precision, y / precision, z / precision];
                if is_within(i32::MAX.into(), [x, y, z]) {
                    return [round_to_lane(x), round_to_lane(y), round_to_lane(z)];
                }
            }
            Self::CodedVector { coding, range: None } if is_within(i32::MAX.into(), [x, y, z]) => {
                let [x, y, z] = coding.codes(vector.to_array());
                return [x as u32, y as u32, z as u32];
            }
            _ => {}
        }
        self.clamp_vector(vector.to_array(), flaws)
    }

    /// The slower way, for a vector that has a range or may not fit.
    fn clamp_vector(&self, components: [f32; 3], flaws: &mut Flaws) -> Lanes {
        flaws.not_finite |= !components.iter().all(|component| component.is_finite());
        let lanes = self.range().unwrap_or(ANY_LANE);
        match *self {
            Self::Vector { precision, .. } => {
                components.map(|each| to_steps(each.into(), precision, lanes, flaws) as u32)
            }
            Self::CodedVector { coding, range } => {
                let (least, most) = Coding::bounds(range);
                let bounded = components.map(|each| if each.is_nan() { 0.0 } else { each }.max(least).min(most));
                flaws.clamped |= bounded != components;
                coding.codes(bounded).map(|code| i64::from(code).max(lanes.0).min(lanes.1) as u32)
            }
            _ => Lanes::default(),
        }
    }

    /// The vector in some lanes.
    #[inline(always)]
    pub fn restore_vector(&self, [x, y, z]: Lanes) -> Vector {
        match *self {
            Self::Vector { precision, .. } => {
                let component = |lane: u32| from_steps((lane as i32).into(), precision) as f32;
                Vector::new(component(x), component(y), component(z))
            }
            Self::CodedVector { coding, range } => {
                // The code of a range's end may stand for a little more.
                let (least, most) = Coding::bounds(range);
                let component = |lane: u32| coding.component(lane as i32).max(least).min(most);
                Vector::new(component(x), component(y), component(z))
            }
            _ => Vector::ZERO,
        }
    }
}

/// As `exact.round() as i32 as u32`, for a number within `i32`.
#[inline]
fn round_to_lane(exact: f64) -> u32 {
    // Setting the lowest bit moves a tie away from zero. In the sum, the lowest bit is worth one.
    (f64::from_bits(exact.to_bits() | 1) + (3u64 << 51) as f64).to_bits() as u32
}
