//! Chooses a codec from a concrete type, however the type is spelled.
//!
//! Method lookup on `&&&&Probe<T>` peels references off one by one, and stops at the first tier whose impl applies.
//! The last tier applies to every type and has its bound on the method, so an unsendable type gets that bound's message.

use std::marker::PhantomData;

use crate::wire::SerdeValue;

/// Stands for the type `T` in method lookup.
#[derive(Debug)]
pub struct Probe<T>(PhantomData<fn() -> T>);

impl<T> Probe<T> {
    /// The probe.
    pub const NEW: Self = Self(PhantomData);
}

/// A type that can be a replicated field through serde.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a replicated field",
    label = "neither a `NetValue` nor a serde type",
    note = "derive `NetValue` for it, or serde's `Serialize` and `Deserialize` together with `PartialEq`"
)]
pub trait SerdeField: SerdeValue + PartialEq {}

#[diagnostic::do_not_recommend]
impl<T: SerdeValue + PartialEq> SerdeField for T {}

/// The traits that generated code brings into scope.
#[expect(missing_docs, reason = "one trait for each row of the table")]
pub mod tiers {
    use super::{Probe, SerdeField};
    use crate::class::field_codec::{Array, Chosen, Entries, Items, Whole};
    use crate::wire::{Mapping, NetValue, Packed, Sequence, Serde, SerdeValue};

    macro_rules! field_tiers {
        ($($Tier:ident: [$($generics:tt)*] $Receiver:ty, $Field:ty => $Codec:ty = $codec:expr, $equals:expr;)*) => {$(
            pub trait $Tier<F> {
                fn field_codec(&self) -> Chosen<F, $Codec>;
            }

            impl<$($generics)*> $Tier<$Field> for $Receiver {
                fn field_codec(&self) -> Chosen<$Field, $Codec> {
                    Chosen { codec: $codec, equals: $equals }
                }
            }
        )*};
    }

    field_tiers! {
        PackedArray: [T: NetValue, const N: usize] &&&Probe<[T; N]>, [T; N] => Array<Packed> = Array(Packed), None;
        PackedItems: [F: Sequence<Item: NetValue>] &&&Probe<F>, F => Items<Packed> = Items(Packed), None;
        PackedEntries: [F: Mapping<Key: NetValue, Value: NetValue>] &&&Probe<F>, F
            => Entries<Packed, Packed> = Entries(Packed, Packed), None;

        SerdeArray: [T: SerdeField, const N: usize] &&Probe<[T; N]>, [T; N] => Array<Serde> = Array(Serde), Some(PartialEq::eq);
        SerdeItems: [F: Sequence<Item: SerdeValue> + PartialEq] &&Probe<F>, F => Items<Serde> = Items(Serde), Some(F::eq);
        SerdeValues: [F: Mapping<Key: NetValue, Value: SerdeValue> + PartialEq] &&Probe<F>, F
            => Entries<Packed, Serde> = Entries(Packed, Serde), Some(F::eq);
        SerdeKeys: [F: Mapping<Key: SerdeValue, Value: NetValue> + PartialEq] &&Probe<F>, F
            => Entries<Serde, Packed> = Entries(Serde, Packed), Some(F::eq);

        SerdeEntries: [F: Mapping<Key: SerdeValue, Value: SerdeValue> + PartialEq] &Probe<F>, F
            => Entries<Serde, Serde> = Entries(Serde, Serde), Some(F::eq);
        PackedWhole: [F: NetValue] &Probe<F>, F => Whole<Packed> = Whole(Packed), None;
    }

    pub trait PackedValue {
        fn value_codec(&self) -> Packed {
            Packed
        }
    }

    impl<T: NetValue> PackedValue for &Probe<T> {}

    pub trait LastResort<T> {
        fn field_codec(&self) -> Chosen<T, Whole<Serde>>
        where
            T: SerdeField,
        {
            Chosen { codec: Whole(Serde), equals: Some(T::eq) }
        }

        fn value_codec(&self) -> Serde
        where
            T: SerdeValue,
        {
            Serde
        }
    }

    impl<T> LastResort<T> for Probe<T> {}
}
