//! Decides by a concrete type, however the type is spelled.
//!
//! Method lookup on `&&&Probe<T>` peels references off one by one, and stops at the first tier whose impl applies.
//! Where a type must be refused, its tier has the bound on the method, so that the compiler shows that bound's message.

use std::marker::PhantomData;

/// Stands for the type `T` in method lookup.
#[derive(Debug)]
pub struct Probe<T: ?Sized>(PhantomData<fn(&T)>);

impl<T: ?Sized> Probe<T> {
    pub const NEW: Self = Self(PhantomData);

    /// The probe for a value's type.
    pub fn of(_: &T) -> Self {
        Self::NEW
    }
}

/// Declares a probe's method, with one impl for each row. Rows with more references are tried first.
macro_rules! tiers {
    ($(#[$doc:meta])* $Trait:ident::$method:ident: $([$($generics:tt)*] $Receiver:ty => $Out:ty = $value:expr;)*) => {
        $(#[$doc])*
        pub trait $Trait<Out> {
            fn $method(&self) -> Out;
        }

        $(impl<$($generics)*> $Trait<$Out> for $Receiver {
            #[inline]
            fn $method(&self) -> $Out {
                $value
            }
        })*
    };
}
pub(super) use tiers;
