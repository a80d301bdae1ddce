//! A call's arguments as bits. One whose bits are all zero, as every null value's are, is sent as one bit.

use std::marker::PhantomData;

use crate::serde_bridge::Guard;
use crate::wire::{
    BitBuf, BitReader, Codec, DecodeError, Decoder, Encoder, Flaws, NetValue, Packed, Quantising, Shape, Shapes,
};

/// Moves one argument, which the caller may only have borrowed.
pub trait ArgumentCodec {
    /// What the caller has.
    type Sent: ?Sized;
    /// What arrives.
    type Received;

    /// What it looks like.
    fn shape(&self, quantising: &Quantising, shapes: &mut Shapes) -> Shape;

    /// Writes it.
    fn write(&self, value: &Self::Sent, quantising: &Quantising, out: &mut Encoder<'_>);

    /// Reads it.
    fn read(&self, quantising: &Quantising, input: &mut Decoder<'_>) -> Result<Self::Received, DecodeError>;
}

/// For a `T`, `&T` or `&mut T`.
#[derive(Debug)]
pub struct Value<T, C>(C, PhantomData<T>);

impl<T, C> Value<T, C> {
    pub(crate) fn new(codec: C) -> Self {
        Self(codec, PhantomData)
    }
}

impl<T> Value<T, Packed> {
    pub(crate) const PACKED: Self = Self(Packed, PhantomData);
}

impl<T, C: Codec<T>> ArgumentCodec for Value<T, C> {
    type Sent = T;
    type Received = T;

    fn shape(&self, quantising: &Quantising, shapes: &mut Shapes) -> Shape {
        self.0.shape(quantising, shapes)
    }

    #[inline]
    fn write(&self, value: &T, quantising: &Quantising, out: &mut Encoder<'_>) {
        self.0.write(value, quantising, out);
    }

    #[inline]
    fn read(&self, quantising: &Quantising, input: &mut Decoder<'_>) -> Result<T, DecodeError> {
        self.0.read(quantising, input)
    }
}

/// For a `&[T]` or `&mut [T]`.
#[derive(Debug)]
pub struct Slice<T, C>(C, PhantomData<T>);

impl<T, C> Slice<T, C> {
    pub(crate) fn new(codec: C) -> Self {
        Self(codec, PhantomData)
    }
}

impl<T, C: Codec<T>> ArgumentCodec for Slice<T, C> {
    type Sent = [T];
    type Received = Vec<T>;

    fn shape(&self, quantising: &Quantising, shapes: &mut Shapes) -> Shape {
        Shape::List(Box::new(self.0.shape(quantising, shapes)))
    }

    fn write(&self, items: &[T], quantising: &Quantising, out: &mut Encoder<'_>) {
        out.items(items.iter(), false, |item, out| self.0.write(item, quantising, out));
    }

    fn read(&self, quantising: &Quantising, input: &mut Decoder<'_>) -> Result<Vec<T>, DecodeError> {
        input.items(|input| self.0.read(quantising, input))
    }
}

/// For a `&str`.
#[derive(Debug)]
pub struct Text;

impl ArgumentCodec for Text {
    type Sent = str;
    type Received = String;

    fn shape(&self, _: &Quantising, _: &mut Shapes) -> Shape {
        Shape::String
    }

    fn write(&self, text: &str, _: &Quantising, out: &mut Encoder<'_>) {
        out.bytes(text.as_bytes());
    }

    fn read(&self, quantising: &Quantising, input: &mut Decoder<'_>) -> Result<String, DecodeError> {
        String::__read(quantising, input)
    }
}

/// Takes a call's arguments in order.
#[derive(Debug)]
pub struct ArgumentWriter<'a> {
    out: &'a mut BitBuf,
    scratch: &'a mut BitBuf,
    flaws: &'a mut Flaws,
    depth: u32,
}

impl<'a> ArgumentWriter<'a> {
    pub(crate) fn new(out: &'a mut BitBuf, scratch: &'a mut BitBuf, flaws: &'a mut Flaws, depth: u32) -> Self {
        Self { out, scratch, flaws, depth }
    }

    /// For arguments with a coding of their own.
    pub(crate) fn bits(&mut self) -> &mut BitBuf {
        self.out
    }

    /// Writes an argument.
    #[inline]
    pub fn write<C: ArgumentCodec>(&mut self, codec: C, quantising: Quantising, value: &C::Sent) {
        self.scratch.clear();
        codec.write(value, &quantising, &mut Encoder::new(self.scratch, self.flaws, self.depth));
        if self.out.write_bit(!self.scratch.reader().is_zero()) {
            self.out.append(self.scratch.reader());
        }
    }
}

/// Gives a received call's arguments in order.
#[derive(Debug)]
pub struct Arguments<'a>(Decoder<'a>);

impl<'a> Arguments<'a> {
    pub(crate) fn new(bits: BitReader<'a>, guard: &'a mut Guard) -> Self {
        Self(Decoder::new(bits, guard))
    }

    pub(crate) fn unread(&mut self) -> BitReader<'a> {
        *self.0.bits()
    }

    /// For arguments with a coding of their own.
    pub(crate) fn bits(&mut self) -> &mut BitReader<'a> {
        self.0.bits()
    }

    /// Reads an argument.
    #[inline]
    pub fn read<C: ArgumentCodec>(&mut self, codec: C, quantising: Quantising) -> Result<C::Received, DecodeError> {
        self.0.argument(|input| codec.read(&quantising, input))
    }

    /// Checks that the arguments were all there. The call must not run before this.
    pub fn finish(&mut self) -> Result<(), DecodeError> {
        self.0.check()
    }
}
