//! Chooses a codec from a concrete type, however the type is spelled.
//!
//! Method lookup on `&&&&&Probe<T>` peels references off one by one, and stops at the first tier whose impl applies.
//! The last tier applies to every type and has its bound on the method, so an unsendable type gets that bound's
//! message.

use std::marker::PhantomData;

use crate::wire::SerdeValue;

/// Stands for the type `T` in method lookup.
#[derive(Debug)]
pub struct Probe<T: ?Sized>(PhantomData<fn(&T)>);

impl<T: ?Sized> Probe<T> {
    /// The probe.
    pub const NEW: Self = Self(PhantomData);
}

/// A type that can be a replicated field through serde.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a replicated field",
    label = "not a `NetValue`, nor a serde type with `PartialEq`",
    note = "derive `NetValue` for it, or serde's `Serialize` and `Deserialize` together with `PartialEq`"
)]
pub trait SerdeField: SerdeValue + PartialEq {}

#[diagnostic::do_not_recommend]
impl<T: SerdeValue + PartialEq> SerdeField for T {}

/// Stands in method lookup for `H`, the function that `notify` names on a field of type `F` in the class `T`.
#[derive(Debug)]
pub struct Handler<T, F, H>(H, PhantomData<fn(T, F)>);

impl<T, F, H> Handler<T, F, H> {
    /// The probe.
    pub fn new(handler: H) -> Self {
        Self(handler, PhantomData)
    }
}

/// The bound of the last tier for handlers. It holds for no class.
#[diagnostic::on_unimplemented(
    message = "the method that this `notify` calls has the wrong signature",
    label = "asked for here",
    note = "it must take `(&mut self, cx: &mut Context<Self>, old: {F})` and return nothing"
)]
pub trait HasHandlerFor<F> {}

/// The traits that generated code brings into scope.
#[expect(missing_docs, reason = "one trait for each row of the table")]
pub mod tiers {
    use std::marker::PhantomData;

    use super::{Handler, HasHandlerFor, Probe, SerdeField};
    use crate::arguments::{Slice, Text, Value};
    use crate::class::field_codec::{Array, Chosen, Entries, Items, Whole};
    use crate::class::member_builders::OnRep;
    use crate::class::{ClassBuilder, OnlyOneActorBlockMayOmitPart};
    pub use crate::console::tiers::*;
    use crate::context::Context;
    use crate::wire::{Mapping, NetValue, Packed, Refusal, Sequence, Serde, SerdeValue};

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
        PackedArray: [T: NetValue, const N: usize] &&&&Probe<[T; N]>, [T; N] => Array<Packed> = Array(Packed), None;
        PackedItems: [F: Sequence<Item: NetValue>] &&&&Probe<F>, F => Items<Packed> = Items(Packed), None;
        PackedEntries: [F: Mapping<Key: NetValue, Value: NetValue>] &&&&Probe<F>, F
            => Entries<Packed, Packed> = Entries(Packed, Packed), None;

        SerdeArray: [T: SerdeField, const N: usize] &&&Probe<[T; N]>, [T; N]
            => Array<Serde> = Array(Serde), Some(PartialEq::eq);
        SerdeItems: [F: Sequence<Item: SerdeValue> + PartialEq] &&&Probe<F>, F
            => Items<Serde> = Items(Serde), Some(F::eq);
        SerdeValues: [F: Mapping<Key: NetValue, Value: SerdeValue> + PartialEq] &&&Probe<F>, F
            => Entries<Packed, Serde> = Entries(Packed, Serde), Some(F::eq);
        SerdeKeys: [F: Mapping<Key: SerdeValue, Value: NetValue> + PartialEq] &&&Probe<F>, F
            => Entries<Serde, Packed> = Entries(Serde, Packed), Some(F::eq);

        SerdeEntries: [F: Mapping<Key: SerdeValue, Value: SerdeValue> + PartialEq] &&Probe<F>, F
            => Entries<Serde, Serde> = Entries(Serde, Serde), Some(F::eq);
        PackedWhole: [F: NetValue] &&Probe<F>, F => Whole<Packed> = Whole(Packed), None;

        SerdeWhole: [F: SerdeField] &Probe<F>, F => Whole<Serde> = Whole(Serde), Some(F::eq);
    }

    macro_rules! tiers {
        ($method:ident: $($Tier:ident: [$($generics:tt)*] $Receiver:ty => $Codec:ty = $codec:expr;)*) => {$(
            pub trait $Tier<C> {
                fn $method(&self) -> C;
            }

            impl<$($generics)*> $Tier<$Codec> for $Receiver {
                #[inline]
                fn $method(&self) -> $Codec {
                    $codec
                }
            }
        )*};
    }

    tiers! {
        value_codec:
        PackedValue: [T: NetValue] &&&&Probe<T> => Packed = Packed;
        SerdeOnlyValue: [T: SerdeValue] &&&Probe<T> => Serde = Serde;
    }

    tiers! {
        argument_codec:
        PackedArgument: [T: NetValue] &&&&Probe<T> => Value<T, Packed> = Value(Packed, PhantomData);
        PackedSlice: [T: NetValue] &&&&Probe<[T]> => Slice<T, Packed> = Slice(Packed, PhantomData);
        TextArgument: [] &&&&Probe<str> => Text = Text;

        SerdeArgument: [T: SerdeValue] &&&Probe<T> => Value<T, Serde> = Value(Serde, PhantomData);
        SerdeSlice: [T: SerdeValue] &&&Probe<[T]> => Slice<T, Serde> = Slice(Serde, PhantomData);
    }

    pub trait Unsendable<T> {
        fn field_codec(&self) -> Chosen<T, Whole<Refusal>>
        where
            T: SerdeField,
        {
            Chosen { codec: Whole(Refusal), equals: None }
        }

        fn value_codec(&self) -> Refusal
        where
            T: SerdeValue,
        {
            Refusal
        }

        fn argument_codec(&self) -> Value<T, Refusal>
        where
            T: SerdeValue,
        {
            Value(Refusal, PhantomData)
        }
    }

    impl<T> Unsendable<T> for Probe<T> {}

    pub trait UnsendableSlice<T> {
        fn argument_codec(&self) -> Slice<T, Refusal>
        where
            T: SerdeValue,
        {
            Slice(Refusal, PhantomData)
        }
    }

    impl<T> UnsendableSlice<T> for Probe<[T]> {}

    pub trait FittingHandler<T, F> {
        fn notify_handler(&self) -> OnRep<T, F>;
    }

    impl<T, F, H> FittingHandler<T, F> for &Handler<T, F, H>
    where
        H: Fn(&mut T, &mut Context<'_, T>, F) + Copy + Sync + 'static,
    {
        fn notify_handler(&self) -> OnRep<T, F> {
            Box::new(self.0)
        }
    }

    pub trait UnfitHandler<T, F> {
        fn notify_handler(&self) -> OnRep<T, F>
        where
            T: HasHandlerFor<F>,
        {
            Box::new(|_, _, _| {})
        }
    }

    impl<T, F, H> UnfitHandler<T, F> for Handler<T, F, H> {}

    pub trait WithBlock<T> {
        fn describe_block(&self, class: &mut ClassBuilder<T>);
    }

    impl<T: OnlyOneActorBlockMayOmitPart> WithBlock<T> for &Probe<T> {
        fn describe_block(&self, class: &mut ClassBuilder<T>) {
            T::describe(class);
        }
    }

    pub trait WithoutBlock<T> {
        fn describe_block(&self, _: &mut ClassBuilder<T>) {}
    }

    impl<T> WithoutBlock<T> for Probe<T> {}
}
