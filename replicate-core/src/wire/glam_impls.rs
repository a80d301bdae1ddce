// Included once for each version of glam.

use crate::wire::coder::{DecodeError, Decoder, Encoder};
use crate::wire::limits::Flaws;
use crate::wire::quantising::{Quantising, TakesRange, takes_both};
use crate::wire::scalar::{Lanes, Scalar};
use crate::wire::shape::{Shape, Shapes};
use crate::wire::value::NetValue;
use crate::math::{Plane, Quat, Vector};
use crate::serde_bridge::Guard;

macro_rules! conversions {
    ($($Ours:ident($($part:ident),*) = $Theirs:ident::$new:ident;)*) => {$(
        impl From<glam::$Theirs> for $Ours {
            fn from(value: glam::$Theirs) -> Self {
                Self::new($(value.$part),*)
            }
        }

        impl From<$Ours> for glam::$Theirs {
            fn from(value: $Ours) -> Self {
                Self::$new($(value.$part),*)
            }
        }
    )*};
}

conversions! {
    Vector(x, y, z) = Vec3::new;
    Vector(x, y, z) = Vec3A::new;
    Plane(x, y, z, w) = Vec4::new;
    Quat(x, y, z, w) = Quat::from_xyzw;
}

/// Vectors that travel as their components.
macro_rules! by_component {
    ($($Type:ident: [$Part:ident; $len:literal]),*) => {$(
        impl NetValue for glam::$Type {
            fn __shape(quantising: &Quantising, shapes: &mut Shapes) -> Shape {
                <[$Part; $len]>::__shape(quantising, shapes)
            }

            fn __write(&self, quantising: &Quantising, out: &mut Encoder<'_>) {
                self.to_array().__write(quantising, out);
            }

            fn __read(quantising: &Quantising, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
                NetValue::__read(quantising, input).map(Self::from_array)
            }
        }
    )*};
}

by_component!(Vec2: [f32; 2], Vec4: [f32; 4], DVec2: [f64; 2], DVec3: [f64; 3], DVec4: [f64; 4]);
takes_both!(glam::Vec2, glam::Vec4, glam::DVec2, glam::DVec3, glam::DVec4);

macro_rules! of_integers {
    ($($Type:ident: [$Part:ident; $len:literal]),*) => {$(
        by_component!($Type: [$Part; $len]);

        #[diagnostic::do_not_recommend]
        impl TakesRange for glam::$Type {
            const LIMITS: (f64, f64) = $Part::LIMITS;
        }
    )*};
}

of_integers!(IVec2: [i32; 2], IVec3: [i32; 3], IVec4: [i32; 4], UVec2: [u32; 2], UVec3: [u32; 3], UVec4: [u32; 4]);

/// With a precision these travel as a [`Vector`] does, which lets changes be sent as differences.
macro_rules! like_vector {
    ($($Type:ident),*) => {$(
        impl NetValue for glam::$Type {
            fn __shape(quantising: &Quantising, shapes: &mut Shapes) -> Shape {
                match quantising.precision {
                    Some(_) => Vector::__shape(quantising, shapes),
                    None => <[f32; 3]>::__shape(quantising, shapes),
                }
            }

            fn __write(&self, quantising: &Quantising, out: &mut Encoder<'_>) {
                match quantising.precision {
                    Some(_) => Vector::from(*self).__write(quantising, out),
                    None => self.to_array().__write(quantising, out),
                }
            }

            fn __read(quantising: &Quantising, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
                match quantising.precision {
                    Some(_) => Vector::__read(quantising, input).map(Self::from),
                    None => NetValue::__read(quantising, input).map(Self::from_array),
                }
            }

            fn __to_lanes(&self, scalar: &Scalar, flaws: &mut Flaws) -> Lanes {
                Vector::from(*self).__to_lanes(scalar, flaws)
            }

            fn __from_lanes(scalar: &Scalar, lanes: Lanes, guard: &mut Guard) -> Result<Self, DecodeError> {
                Vector::__from_lanes(scalar, lanes, guard).map(Self::from)
            }
        }

        takes_both!(glam::$Type);
    )*};
}

like_vector!(Vec3, Vec3A);

impl NetValue for glam::Quat {
    fn __shape(quantising: &Quantising, shapes: &mut Shapes) -> Shape {
        Quat::__shape(quantising, shapes)
    }

    fn __write(&self, quantising: &Quantising, out: &mut Encoder<'_>) {
        Quat::from(*self).__write(quantising, out);
    }

    fn __read(quantising: &Quantising, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        Quat::__read(quantising, input).map(Self::from)
    }
}
