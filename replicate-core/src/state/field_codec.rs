//! The three forms in which a field travels: whole, as an array's separate elements, or as a collection's changes.

use super::capture::{Capture, ElementWriter};
use super::source::Source;
use crate::schema::Form;
use crate::wire::{Codec, DecodeError, Mapping, Quantising, Sequence, Shape, Shapes, read_array};

const EXACT: &Quantising = &Quantising::EXACT;

/// Moves a field of type `F` to and from its properties.
pub trait FieldCodec<F>: Copy + Send + Sync + 'static {
    /// In what pieces it travels.
    const FORM: Form;

    /// What the whole value looks like.
    fn shape(self, quantising: &Quantising, shapes: &mut Shapes) -> Shape;

    /// Compares a value with the shadow, whose properties for it start at `property`.
    fn capture(self, value: &F, quantising: &Quantising, property: usize, capture: &mut Capture<'_>);

    /// Reads the whole value.
    fn load(self, quantising: &Quantising, source: &mut Source<'_>) -> Result<F, DecodeError>;

    /// Reads one of the field's properties into it.
    fn store(
        self,
        field: &mut F,
        _property: usize,
        quantising: &Quantising,
        source: &mut Source<'_>,
    ) -> Result<(), DecodeError> {
        *field = self.load(quantising, source)?;
        Ok(())
    }
}

/// A field that is one property.
#[derive(Clone, Copy, Debug)]
pub struct Whole<C>(pub C);

impl<F, C: Codec<F>> FieldCodec<F> for Whole<C> {
    const FORM: Form = Form::Whole;

    fn shape(self, quantising: &Quantising, shapes: &mut Shapes) -> Shape {
        self.0.shape(quantising, shapes)
    }

    #[inline]
    fn capture(self, value: &F, quantising: &Quantising, property: usize, capture: &mut Capture<'_>) {
        capture.value(property, value, self.0, quantising);
    }

    #[inline]
    fn load(self, quantising: &Quantising, source: &mut Source<'_>) -> Result<F, DecodeError> {
        source.value(0, self.0, quantising)
    }
}

/// An array, of which each element is a property.
#[derive(Clone, Copy, Debug)]
pub struct Array<C>(pub C);

impl<T, C: Codec<T>, const N: usize> FieldCodec<[T; N]> for Array<C> {
    const FORM: Form = Form::Array;

    fn shape(self, quantising: &Quantising, shapes: &mut Shapes) -> Shape {
        Shape::Array(Box::new(self.0.shape(quantising, shapes)), N as u32)
    }

    fn capture(self, array: &[T; N], quantising: &Quantising, property: usize, capture: &mut Capture<'_>) {
        for (index, item) in array.iter().enumerate() {
            capture.value(property + index, item, self.0, quantising);
        }
    }

    fn load(self, quantising: &Quantising, source: &mut Source<'_>) -> Result<[T; N], DecodeError> {
        read_array(|index| source.value(index, self.0, quantising))
    }

    fn store(
        self,
        array: &mut [T; N],
        property: usize,
        quantising: &Quantising,
        source: &mut Source<'_>,
    ) -> Result<(), DecodeError> {
        array[property] = source.value(property, self.0, quantising)?;
        Ok(())
    }
}

/// A list or set.
#[derive(Clone, Copy, Debug)]
pub struct Items<C>(pub C);

impl<F: Sequence, C: Codec<F::Item>> FieldCodec<F> for Items<C> {
    const FORM: Form = Form::Collection;

    fn shape(self, quantising: &Quantising, shapes: &mut Shapes) -> Shape {
        Shape::List(Box::new(self.0.shape(quantising, shapes)))
    }

    fn capture(self, items: &F, quantising: &Quantising, property: usize, capture: &mut Capture<'_>) {
        capture.list(property, F::UNORDERED, |list: &mut ElementWriter<'_>| {
            items.items().for_each(|item| list.element(|out| self.0.write(item, quantising, out)));
        });
    }

    fn load(self, quantising: &Quantising, source: &mut Source<'_>) -> Result<F, DecodeError> {
        source.elements(|input| self.0.read(quantising, input))
    }
}

/// A map, with a codec for its keys and one for its values.
#[derive(Clone, Copy, Debug)]
pub struct Entries<K, V>(pub K, pub V);

impl<F: Mapping, K: Codec<F::Key>, V: Codec<F::Value>> FieldCodec<F> for Entries<K, V> {
    const FORM: Form = Form::Collection;

    fn shape(self, quantising: &Quantising, shapes: &mut Shapes) -> Shape {
        Shape::Map(Box::new(self.0.shape(EXACT, shapes)), Box::new(self.1.shape(quantising, shapes)))
    }

    fn capture(self, map: &F, quantising: &Quantising, property: usize, capture: &mut Capture<'_>) {
        capture.list(property, F::UNORDERED, |list: &mut ElementWriter<'_>| {
            for (key, value) in map.entries() {
                list.element(|out| {
                    self.0.write(key, EXACT, out);
                    self.1.write(value, quantising, out);
                });
            }
        });
    }

    fn load(self, quantising: &Quantising, source: &mut Source<'_>) -> Result<F, DecodeError> {
        source.elements(|input| Ok((self.0.read(EXACT, input)?, self.1.read(quantising, input)?)))
    }
}

/// What the probe chose for a field of type `F`.
#[derive(Debug)]
pub struct Chosen<F, C> {
    pub(crate) codec: C,
    /// Set if anything in it goes through serde, whose output says too little about equality and costs too much.
    pub(crate) equals: Option<fn(&F, &F) -> bool>,
}

impl<F, C> Chosen<F, C> {
    pub(crate) fn packed(codec: C) -> Self {
        Self { codec, equals: None }
    }

    pub(crate) fn serde(codec: C) -> Self
    where
        F: PartialEq,
    {
        Self { codec, equals: Some(F::eq) }
    }
}
