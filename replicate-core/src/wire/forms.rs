//! A codec for each form in which a field travels.

use super::codec::Codec;
use super::coder::{DecodeError, Decoder};
use super::containers::{Mapping, Sequence, read_array};
use super::edits::Revision;
use super::pieces::{FieldCodec, Form, PieceReader, PieceWriter};
use super::quantising::Quantising;
use super::shape::{Shape, Shapes};
use super::value::NetValue;

const EXACT: &Quantising = &Quantising::EXACT;

/// A field that is one piece.
#[derive(Clone, Copy, Debug)]
pub struct Whole<C>(pub C);

impl<F, C: Codec<F>> FieldCodec<F> for Whole<C> {
    fn form(self) -> Form {
        Form::Whole
    }

    fn shape(self, quantising: &Quantising, shapes: &mut Shapes) -> Shape {
        self.0.shape(quantising, shapes)
    }

    #[inline]
    fn split(self, value: &F, quantising: &Quantising, out: &mut impl PieceWriter) {
        out.whole(value, self.0, quantising);
    }

    #[inline]
    fn join(self, quantising: &Quantising, input: &mut impl PieceReader) -> Result<F, DecodeError> {
        input.whole(self.0, quantising)
    }
}

/// An array, of which each element is a piece.
#[derive(Clone, Copy, Debug)]
pub struct Array<C>(pub C);

impl<T, C: Codec<T>, const N: usize> FieldCodec<[T; N]> for Array<C> {
    fn form(self) -> Form {
        Form::Array
    }

    fn shape(self, quantising: &Quantising, shapes: &mut Shapes) -> Shape {
        Shape::Array(Box::new(self.0.shape(quantising, shapes)), N as u32)
    }

    fn split(self, array: &[T; N], quantising: &Quantising, out: &mut impl PieceWriter) {
        array.iter().for_each(|item| out.whole(item, self.0, quantising));
    }

    fn join(self, quantising: &Quantising, input: &mut impl PieceReader) -> Result<[T; N], DecodeError> {
        read_array(|_| input.whole(self.0, quantising))
    }

    fn patch(
        self,
        array: &mut [T; N],
        quantising: &Quantising,
        input: &mut impl PieceReader,
    ) -> Result<(), DecodeError> {
        if let Some(place) = input.seek(N) {
            array[place] = input.whole(self.0, quantising)?;
        }
        Ok(())
    }
}

/// A list or set.
#[derive(Clone, Copy, Debug)]
pub struct Items<C>(pub C);

impl<F: Sequence, C: Codec<F::Item>> FieldCodec<F> for Items<C> {
    fn form(self) -> Form {
        Form::Collection
    }

    fn shape(self, quantising: &Quantising, shapes: &mut Shapes) -> Shape {
        Shape::List(Box::new(self.0.shape(quantising, shapes)))
    }

    fn split(self, items: &F, quantising: &Quantising, out: &mut impl PieceWriter) {
        out.list(items.items(), F::UNORDERED, items.revision(), |item, out| self.0.write(item, quantising, out));
    }

    fn join(self, quantising: &Quantising, input: &mut impl PieceReader) -> Result<F, DecodeError> {
        input.list(|input| self.0.read(quantising, input))
    }

    fn patch(self, items: &mut F, quantising: &Quantising, input: &mut impl PieceReader) -> Result<(), DecodeError> {
        input.seek(1).map_or(Ok(()), |_| input.patch_list(items, |input| self.0.read(quantising, input)))
    }

    fn revision(self, items: &F) -> Option<Revision> {
        items.revision()
    }
}

/// A map, with a codec for its keys and one for its values.
#[derive(Clone, Copy, Debug)]
pub struct Entries<K, V>(pub K, pub V);

impl<K, V> Entries<K, V> {
    /// Reads an entry, and sets `after_key` to the bits that were left once its key had been read.
    pub(crate) fn read<A, B>(
        self,
        quantising: &Quantising,
        input: &mut Decoder<'_>,
        after_key: &mut usize,
    ) -> Result<(A, B), DecodeError>
    where
        K: Codec<A>,
        V: Codec<B>,
    {
        let key = self.0.read(EXACT, input)?;
        *after_key = input.bits().remaining();
        Ok((key, self.1.read(quantising, input)?))
    }
}

impl<F: Mapping, K: Codec<F::Key>, V: Codec<F::Value>> FieldCodec<F> for Entries<K, V> {
    fn form(self) -> Form {
        Form::Collection
    }

    fn shape(self, quantising: &Quantising, shapes: &mut Shapes) -> Shape {
        Shape::Map(Box::new(self.0.shape(EXACT, shapes)), Box::new(self.1.shape(quantising, shapes)))
    }

    fn split(self, map: &F, quantising: &Quantising, out: &mut impl PieceWriter) {
        out.list(map.entries(), F::UNORDERED, map.revision(), |(key, value), out| {
            self.0.write(key, EXACT, out);
            self.1.write(value, quantising, out);
        });
    }

    fn join(self, quantising: &Quantising, input: &mut impl PieceReader) -> Result<F, DecodeError> {
        input.list(|input| self.read(quantising, input, &mut 0))
    }

    fn patch(self, map: &mut F, quantising: &Quantising, input: &mut impl PieceReader) -> Result<(), DecodeError> {
        input.seek(1).map_or(Ok(()), |_| input.patch_list(map, |input| self.read(quantising, input, &mut 0)))
    }

    fn revision(self, map: &F) -> Option<Revision> {
        map.revision()
    }
}

/// A struct that derives `NetValue`, whose fields each have a form of their own.
pub trait Record: NetValue {
    /// The forms of its fields.
    fn forms() -> Vec<Form>;

    /// See [`FieldCodec::split`].
    fn split(&self, out: &mut impl PieceWriter);

    /// See [`FieldCodec::join`].
    fn join(input: &mut impl PieceReader) -> Result<Self, DecodeError>;

    /// See [`FieldCodec::patch`].
    fn patch(&mut self, input: &mut impl PieceReader) -> Result<(), DecodeError>;
}

/// A [`Record`].
#[derive(Clone, Copy, Debug)]
pub struct Members;

impl<F: Record> FieldCodec<F> for Members {
    fn form(self) -> Form {
        Form::Struct(F::forms())
    }

    fn shape(self, quantising: &Quantising, shapes: &mut Shapes) -> Shape {
        F::__shape(quantising, shapes)
    }

    #[inline]
    fn split(self, value: &F, _: &Quantising, out: &mut impl PieceWriter) {
        value.split(out);
    }

    fn join(self, _: &Quantising, input: &mut impl PieceReader) -> Result<F, DecodeError> {
        F::join(input)
    }

    #[inline]
    fn patch(self, value: &mut F, _: &Quantising, input: &mut impl PieceReader) -> Result<(), DecodeError> {
        value.patch(input)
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
