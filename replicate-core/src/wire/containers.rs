//! Bit-packed containers, as whole values. Quantising passes through to what they hold, but not to a map's keys.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, Hash};

use super::coder::{DecodeError, Decoder, Encoder};
use super::edits::Editable;
use super::limits::Flaws;
use super::quantising::{Quantising, TakesPrecision, TakesRange};
use super::scalar::{Lanes, Scalar};
use super::shape::{Shape, Shapes};
use super::value::NetValue;
use crate::serde_bridge::Guard;

/// A list or set.
pub trait Sequence: Editable<Self::Item> + Send + Sync + 'static {
    /// What it holds.
    type Item;
    /// Whether equal collections can give their items in different orders.
    const UNORDERED: bool;
    /// Its items.
    fn items(&self) -> impl ExactSizeIterator<Item = &Self::Item>;
}

/// A map.
pub trait Mapping: Editable<(Self::Key, Self::Value)> + Send + Sync + 'static {
    /// What it is indexed by.
    type Key;
    /// What it holds.
    type Value;
    /// Whether equal maps can give their entries in different orders.
    const UNORDERED: bool;
    /// Its entries.
    fn entries(&self) -> impl ExactSizeIterator<Item = (&Self::Key, &Self::Value)>;
}

pub(super) fn read_array<T, const N: usize>(
    mut read: impl FnMut(usize) -> Result<T, DecodeError>,
) -> Result<[T; N], DecodeError> {
    let mut error = None;
    let items: [Option<T>; N] =
        std::array::from_fn(|index| if error.is_some() { None } else { read(index).map_err(|e| error = Some(e)).ok() });
    match error {
        Some(error) => Err(error),
        None => Ok(items.map(|item| item.expect("with no error, every item was read"))),
    }
}

macro_rules! passes_quantising {
    ($([$($generics:tt)*] $Type:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: TakesPrecision, $($generics)*> TakesPrecision for $Type {
            const HAS_ROTATORS: bool = T::HAS_ROTATORS;
        }
        #[diagnostic::do_not_recommend]
        impl<T: TakesRange, $($generics)*> TakesRange for $Type {
            const LIMITS: (f64, f64) = T::LIMITS;
        }
    )*};
}

passes_quantising! {
    [] Option<T>;
    [] Box<T>;
    [] [T];
    [const N: usize] [T; N];
    [] Vec<T>;
    [] VecDeque<T>;
    [] BTreeSet<T>;
    [S] HashSet<T, S>;
    [K] BTreeMap<K, T>;
    [K, S] HashMap<K, T, S>;
}

macro_rules! sequences {
    ($($Type:ty, [$($bounds:tt)*], unordered: $unordered:literal;)*) => {$(
        impl<T: Send + Sync + 'static + $($bounds)*> Sequence for $Type {
            type Item = T;
            const UNORDERED: bool = $unordered;

            fn items(&self) -> impl ExactSizeIterator<Item = &T> {
                self.iter()
            }
        }

        impl<T: NetValue + $($bounds)*> NetValue for $Type {
            fn __shape(quantising: &Quantising, shapes: &mut Shapes) -> Shape {
                Shape::List(Box::new(T::__shape(quantising, shapes)))
            }

            fn __write(&self, quantising: &Quantising, out: &mut Encoder<'_>) {
                out.items(self.iter(), $unordered, |item, out| item.__write(quantising, out));
            }

            fn __read(quantising: &Quantising, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
                input.items(|input| T::__read(quantising, input))
            }
        }
    )*};
}

sequences! {
    Vec<T>, [], unordered: false;
    VecDeque<T>, [], unordered: false;
    BTreeSet<T>, [Ord], unordered: false;
    HashSet<T, S>, [Eq + Hash, S: BuildHasher + Default + Send + Sync + 'static], unordered: true;
}

macro_rules! mappings {
    ($($Type:ty, [$($bounds:tt)*], unordered: $unordered:literal;)*) => {$(
        impl<V: Send + Sync + 'static, K: Send + Sync + 'static + $($bounds)*> Mapping for $Type {
            type Key = K;
            type Value = V;
            const UNORDERED: bool = $unordered;

            fn entries(&self) -> impl ExactSizeIterator<Item = (&K, &V)> {
                self.iter()
            }
        }

        impl<V: NetValue, K: NetValue + $($bounds)*> NetValue for $Type {
            fn __shape(quantising: &Quantising, shapes: &mut Shapes) -> Shape {
                Shape::Map(Box::new(K::__shape(&Quantising::EXACT, shapes)), Box::new(V::__shape(quantising, shapes)))
            }

            fn __write(&self, quantising: &Quantising, out: &mut Encoder<'_>) {
                out.items(self.iter(), $unordered, |(key, value), out| {
                    key.__write(&Quantising::EXACT, out);
                    value.__write(quantising, out);
                });
            }

            fn __read(quantising: &Quantising, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
                input.items(|input| Ok((K::__read(&Quantising::EXACT, input)?, V::__read(quantising, input)?)))
            }
        }
    )*};
}

mappings! {
    BTreeMap<K, V>, [Ord], unordered: false;
    HashMap<K, V, S>, [Eq + Hash, S: BuildHasher + Default + Send + Sync + 'static], unordered: true;
}

impl<T: NetValue, const N: usize> NetValue for [T; N] {
    fn __shape(quantising: &Quantising, shapes: &mut Shapes) -> Shape {
        Shape::Array(Box::new(T::__shape(quantising, shapes)), N as u32)
    }

    fn __write(&self, quantising: &Quantising, out: &mut Encoder<'_>) {
        self.iter().for_each(|item| item.__write(quantising, out));
    }

    fn __read(quantising: &Quantising, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        read_array(|_| T::__read(quantising, input))
    }
}

impl<T: NetValue> NetValue for Option<T> {
    fn __shape(quantising: &Quantising, shapes: &mut Shapes) -> Shape {
        Shape::Option(Box::new(T::__shape(quantising, shapes)))
    }

    fn __write(&self, quantising: &Quantising, out: &mut Encoder<'_>) {
        out.bits().write_bit(self.is_some());
        if let Some(value) = self {
            value.__write(quantising, out);
        }
    }

    fn __read(quantising: &Quantising, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        input.bits().read_bit().then(|| T::__read(quantising, input)).transpose()
    }
}

impl<T: NetValue> NetValue for Box<T> {
    fn __shape(quantising: &Quantising, shapes: &mut Shapes) -> Shape {
        T::__shape(quantising, shapes)
    }

    fn __write(&self, quantising: &Quantising, out: &mut Encoder<'_>) {
        out.nested(|out| T::__write(self, quantising, out));
    }

    fn __read(quantising: &Quantising, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        input.reserve::<T>(1)?;
        input.nested(|input| T::__read(quantising, input)).map(Box::new)
    }

    fn __to_lanes(&self, scalar: &Scalar, flaws: &mut Flaws) -> Lanes {
        T::__to_lanes(self, scalar, flaws)
    }

    fn __from_lanes(scalar: &Scalar, lanes: Lanes, guard: &mut Guard) -> Result<Self, DecodeError> {
        T::__from_lanes(scalar, lanes, guard).map(Box::new)
    }
}

impl NetValue for () {
    fn __shape(_: &Quantising, _: &mut Shapes) -> Shape {
        Shape::Tuple(Vec::new())
    }

    fn __write(&self, _: &Quantising, _: &mut Encoder<'_>) {}

    fn __read(_: &Quantising, _: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        Ok(())
    }
}

/// Implements the tuple of all these types, and then each shorter one.
macro_rules! tuples {
    () => {};
    ($First:ident $first:ident $($Type:ident $item:ident)*) => {
        tuples!($($Type $item)*);
        tuples!(@one $First $first $($Type $item)*);
    };
    (@one $($Type:ident $item:ident)*) => {
        #[diagnostic::do_not_recommend]
        impl<$($Type: TakesPrecision),*> TakesPrecision for ($($Type,)*) {
            const HAS_ROTATORS: bool = $($Type::HAS_ROTATORS)||*;
        }
        #[diagnostic::do_not_recommend]
        impl<$($Type: TakesRange),*> TakesRange for ($($Type,)*) {}

        impl<$($Type: NetValue),*> NetValue for ($($Type,)*) {
            fn __shape(quantising: &Quantising, shapes: &mut Shapes) -> Shape {
                Shape::Tuple(vec![$($Type::__shape(quantising, shapes)),*])
            }

            fn __write(&self, quantising: &Quantising, out: &mut Encoder<'_>) {
                let ($($item,)*) = self;
                $($item.__write(quantising, out);)*
            }

            fn __read(quantising: &Quantising, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
                Ok(($($Type::__read(quantising, input)?,)*))
            }
        }
    };
}

tuples!(A a B b C c D d E e F f G g H h I i J j K k L l);

/// A `T` whose floats, vectors and rotators travel as they are, whatever their precision. A `range` still clamps.
#[derive(Debug)]
pub struct Unrounded<T>(pub T);

impl<T: NetValue> NetValue for Unrounded<T> {
    fn __shape(quantising: &Quantising, shapes: &mut Shapes) -> Shape {
        shapes.unrounded(|shapes| T::__shape(quantising, shapes))
    }

    fn __write(&self, quantising: &Quantising, out: &mut Encoder<'_>) {
        out.unrounded(|out| self.0.__write(quantising, out));
    }

    fn __read(quantising: &Quantising, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        input.unrounded(|input| T::__read(quantising, input)).map(Self)
    }
}
