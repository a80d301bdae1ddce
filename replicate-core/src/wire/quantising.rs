//! The `precision` and `range` options, and the types that they apply to.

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

    /// The range in whole steps within `limits`, allowing for the rounding in `1.0 / 0.1`.
    pub(super) fn steps(&self, precision: f64, limits: (i64, i64)) -> Option<(i64, i64)> {
        self.range.map(|(least, most)| {
            let least = ((least / precision - 1e-6).ceil() as i64).clamp(limits.0, limits.1);
            (least, ((most / precision + 1e-6).floor() as i64).clamp(least, limits.1))
        })
    }
}

/// How much of a value's [`Quantising`] applies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Rounding {
    #[default]
    AsAsked,
    OnlyToRange,
    Never,
}

impl Rounding {
    /// What is left of the options, and whether a vector or rotator is spared its default rounding.
    #[inline]
    pub fn apply(self, asked: &Quantising) -> (&Quantising, bool) {
        (if self == Self::Never { &Quantising::EXACT } else { asked }, self != Self::AsAsked)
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

/// The types that `precision` means something for.
#[diagnostic::on_unimplemented(
    message = "`precision` does not apply to `{Self}`",
    label = "has no floats to round",
    note = "it applies to floats and vectors, and to options, arrays and collections of them",
    note = "for a struct of your own, derive `NetValue` and put `#[net(precision = ..)]` on its fields"
)]
pub trait TakesPrecision {
    /// Whether the precision is also that of a `Rotator`, and so a whole number of its units.
    const HAS_ROTATORS: bool = false;
}

/// The types that `range` means something for.
#[diagnostic::on_unimplemented(
    message = "`range` does not apply to `{Self}`",
    label = "has no numbers to limit",
    note = "it applies to numbers and vectors, and to options, arrays and collections of them",
    note = "for a struct of your own, derive `NetValue` and put `#[net(range = ..)]` on its fields"
)]
pub trait TakesRange {
    /// The least and greatest number that the type holds.
    const LIMITS: (f64, f64) = (f64::MIN, f64::MAX);
}

/// Says that these types take a `precision` and a `range`.
macro_rules! takes_both {
    ($($Type:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl $crate::wire::quantising::TakesPrecision for $Type {}
        #[diagnostic::do_not_recommend]
        impl $crate::wire::quantising::TakesRange for $Type {}
    )*};
}

pub(super) use takes_both;
