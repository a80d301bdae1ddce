//! Chooses how a field, a part of a value or an argument travels: bit-packed if it can be, else through serde.

use super::probe::{Probe, tiers};
use crate::arguments::{Slice, Text, Value};
use crate::wire::{
    Array, Chosen, Entries, Fallible, Items, Mapping, Members, NetValue, Packed, Record, Refusal, Sequence, Serde,
    SerdeValue, Whole,
};

/// A type that can be a replicated field through serde.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a replicated field",
    label = "not a `NetValue`, nor a serde type with `PartialEq`",
    note = "derive `NetValue` for it, or serde's `Serialize` and `Deserialize` together with `PartialEq`"
)]
pub trait SerdeField: SerdeValue + PartialEq {}

#[diagnostic::do_not_recommend]
impl<T: SerdeValue + PartialEq> SerdeField for T {}

tiers! {
    /// A collection travels by element, a struct of the game's by field, and anything else whole.
    FieldTier::field_codec:
    [F: Record] &&&&&Probe<F> => Chosen<F, Members> = Chosen::packed(Members);
    [T: NetValue, const N: usize] &&&&&Probe<[T; N]> => Chosen<[T; N], Array<Packed>> = Chosen::packed(Array(Packed));
    [F: Sequence<Item: NetValue>] &&&&&Probe<F> => Chosen<F, Items<Packed>> = Chosen::packed(Items(Packed));
    [F: Mapping<Key: NetValue, Value: NetValue>] &&&&&Probe<F>
        => Chosen<F, Entries<Packed, Packed>> = Chosen::packed(Entries(Packed, Packed));

    [T: SerdeField, const N: usize] &&&&Probe<[T; N]> => Chosen<[T; N], Array<Serde>> = Chosen::serde(Array(Serde));
    [F: Sequence<Item: SerdeValue> + PartialEq] &&&&Probe<F> => Chosen<F, Items<Serde>> = Chosen::serde(Items(Serde));
    [F: Mapping<Key: NetValue, Value: SerdeValue> + PartialEq] &&&&Probe<F>
        => Chosen<F, Entries<Packed, Serde>> = Chosen::serde(Entries(Packed, Serde));
    [F: Mapping<Key: SerdeValue, Value: NetValue> + PartialEq] &&&&Probe<F>
        => Chosen<F, Entries<Serde, Packed>> = Chosen::serde(Entries(Serde, Packed));

    [F: Mapping<Key: SerdeValue, Value: SerdeValue> + PartialEq] &&&Probe<F>
        => Chosen<F, Entries<Serde, Serde>> = Chosen::serde(Entries(Serde, Serde));
    [F: NetValue] &&&Probe<F> => Chosen<F, Whole<Packed>> = Chosen::packed(Whole(Packed));

    [F: SerdeField] &&Probe<F> => Chosen<F, Whole<Serde>> = Chosen::serde(Whole(Serde));
    [T: NetValue, E: SerdeValue] &Probe<Result<T, E>> => Chosen<Result<T, E>, Whole<Fallible<Packed, Serde>>>
        = Chosen::packed(Whole(Fallible(Packed, Serde)));
    [T: SerdeValue, E: NetValue] &Probe<Result<T, E>> => Chosen<Result<T, E>, Whole<Fallible<Serde, Packed>>>
        = Chosen::packed(Whole(Fallible(Serde, Packed)));
}

tiers! {
    /// For a field of a `NetValue`.
    ValueTier::value_codec:
    [T: NetValue] &&&&Probe<T> => Packed = Packed;
    [T: SerdeValue] &&&Probe<T> => Serde = Serde;
    [T: NetValue, E: SerdeValue] &&Probe<Result<T, E>> => Fallible<Packed, Serde> = Fallible(Packed, Serde);
    [T: SerdeValue, E: NetValue] &&Probe<Result<T, E>> => Fallible<Serde, Packed> = Fallible(Serde, Packed);
}

tiers! {
    /// For an argument, without its outer reference.
    ArgumentTier::argument_codec:
    [T: NetValue] &&&&Probe<T> => Value<T, Packed> = Value::new(Packed);
    [T: NetValue] &&&&Probe<[T]> => Slice<T, Packed> = Slice::new(Packed);
    [] &&&&Probe<str> => Text = Text;

    [T: SerdeValue] &&&Probe<T> => Value<T, Serde> = Value::new(Serde);
    [T: SerdeValue] &&&Probe<[T]> => Slice<T, Serde> = Slice::new(Serde);
    [T: NetValue, E: SerdeValue] &&Probe<Result<T, E>> => Value<Result<T, E>, Fallible<Packed, Serde>>
        = Value::new(Fallible(Packed, Serde));
    [T: SerdeValue, E: NetValue] &&Probe<Result<T, E>> => Value<Result<T, E>, Fallible<Serde, Packed>>
        = Value::new(Fallible(Serde, Packed));
}

/// Chooses the form of a field of a `NetValue`, given the codec that it has as a whole. Its shape stays the same.
pub trait MemberTier<C, Out> {
    fn member_codec(&self, whole: C) -> Out;
}

macro_rules! member_tiers {
    ($([$($generics:tt)*] $Receiver:ty => $Out:ty = $codec:expr;)*) => {$(
        impl<C, $($generics)*> MemberTier<C, $Out> for $Receiver {
            #[inline]
            fn member_codec(&self, whole: C) -> $Out {
                $codec(whole)
            }
        }
    )*};
}

member_tiers! {
    [F: Record] &Probe<F> => Members = |_| Members;
    [T: NetValue, const N: usize] &Probe<[T; N]> => Array<C> = Array;
    [F: Sequence<Item: NetValue>] &Probe<F> => Items<C> = Items;
    [F: Mapping<Key: NetValue, Value: NetValue>] &Probe<F> => Entries<Packed, C> = |whole| Entries(Packed, whole);
    [F] Probe<F> => Whole<C> = Whole;
}

pub trait Unsendable<T> {
    fn field_codec(&self) -> Chosen<T, Whole<Refusal>>
    where
        T: SerdeField,
    {
        Chosen::packed(Whole(Refusal))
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
        Value::new(Refusal)
    }
}

impl<T> Unsendable<T> for Probe<T> {}

pub trait UnsendableSlice<T> {
    fn argument_codec(&self) -> Slice<T, Refusal>
    where
        T: SerdeValue,
    {
        Slice::new(Refusal)
    }
}

impl<T> UnsendableSlice<T> for Probe<[T]> {}
