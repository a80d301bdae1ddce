//! Chooses how a field, a part of a value or an argument travels: bit-packed if it can be, else through serde.

use super::probe::{Probe, tiers};
use crate::arguments::{Slice, Text, Value};
use crate::state::{Array, Chosen, Entries, Items, Whole};
use crate::wire::{Mapping, NetValue, Packed, Refusal, Sequence, Serde, SerdeValue};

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
    /// A collection travels by element, and anything else whole.
    FieldTier::field_codec:
    [T: NetValue, const N: usize] &&&&Probe<[T; N]> => Chosen<[T; N], Array<Packed>> = Chosen::packed(Array(Packed));
    [F: Sequence<Item: NetValue>] &&&&Probe<F> => Chosen<F, Items<Packed>> = Chosen::packed(Items(Packed));
    [F: Mapping<Key: NetValue, Value: NetValue>] &&&&Probe<F>
        => Chosen<F, Entries<Packed, Packed>> = Chosen::packed(Entries(Packed, Packed));

    [T: SerdeField, const N: usize] &&&Probe<[T; N]> => Chosen<[T; N], Array<Serde>> = Chosen::serde(Array(Serde));
    [F: Sequence<Item: SerdeValue> + PartialEq] &&&Probe<F> => Chosen<F, Items<Serde>> = Chosen::serde(Items(Serde));
    [F: Mapping<Key: NetValue, Value: SerdeValue> + PartialEq] &&&Probe<F>
        => Chosen<F, Entries<Packed, Serde>> = Chosen::serde(Entries(Packed, Serde));
    [F: Mapping<Key: SerdeValue, Value: NetValue> + PartialEq] &&&Probe<F>
        => Chosen<F, Entries<Serde, Packed>> = Chosen::serde(Entries(Serde, Packed));

    [F: Mapping<Key: SerdeValue, Value: SerdeValue> + PartialEq] &&Probe<F>
        => Chosen<F, Entries<Serde, Serde>> = Chosen::serde(Entries(Serde, Serde));
    [F: NetValue] &&Probe<F> => Chosen<F, Whole<Packed>> = Chosen::packed(Whole(Packed));

    [F: SerdeField] &Probe<F> => Chosen<F, Whole<Serde>> = Chosen::serde(Whole(Serde));
}

tiers! {
    /// For a field of a `NetValue`.
    ValueTier::value_codec:
    [T: NetValue] &&&&Probe<T> => Packed = Packed;
    [T: SerdeValue] &&&Probe<T> => Serde = Serde;
}

tiers! {
    /// For an argument, without its outer reference.
    ArgumentTier::argument_codec:
    [T: NetValue] &&&&Probe<T> => Value<T, Packed> = Value::new(Packed);
    [T: NetValue] &&&&Probe<[T]> => Slice<T, Packed> = Slice::new(Packed);
    [] &&&&Probe<str> => Text = Text;

    [T: SerdeValue] &&&Probe<T> => Value<T, Serde> = Value::new(Serde);
    [T: SerdeValue] &&&Probe<[T]> => Slice<T, Serde> = Slice::new(Serde);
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
