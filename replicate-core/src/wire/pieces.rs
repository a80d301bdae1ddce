//! The pieces into which a field's value is cut, so that only those that change are sent.

use serde::{Deserialize, Serialize};

use super::codec::Codec;
use super::coder::{DecodeError, Decoder, Encoder};
use super::edits::{Editable, Revision};
use super::quantising::Quantising;
use super::shape::{Shape, Shapes};

/// In what pieces a value travels.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Form {
    /// As one.
    Whole,
    /// Each element of an array as a field of its own.
    Array,
    /// A list, set or map, by the elements that change.
    Collection,
    /// Each field of a struct, in its own form.
    Struct(Vec<Form>),
}

impl Form {
    /// How many pieces a value of this shape has, unless it cannot have this form.
    pub fn count(&self, shape: &Shape) -> Option<u64> {
        match (self, shape) {
            (Self::Array, Shape::Array(_, len)) => Some((*len).into()),
            (Self::Whole, _) | (Self::Collection, Shape::List(_) | Shape::Map(..)) => Some(1),
            (Self::Struct(forms), Shape::Struct(_, fields)) if forms.len() == fields.len() => {
                forms.iter().zip(fields).map(|(form, (_, shape))| form.count(shape)).sum()
            }
            _ => None,
        }
    }

    /// Visits the shape of each piece, and whether that is a collection.
    pub(crate) fn each_piece(&self, shape: &Shape, visit: &mut impl FnMut(&Shape, bool)) {
        match (self, shape) {
            (Self::Array, Shape::Array(item, len)) => (0..*len).for_each(|_| visit(item, false)),
            (Self::Struct(forms), Shape::Struct(_, fields)) => {
                forms.iter().zip(fields).for_each(|(form, (_, shape))| form.each_piece(shape, visit));
            }
            _ => visit(shape, *self == Self::Collection),
        }
    }
}

/// Takes a value's pieces, in order.
pub trait PieceWriter {
    /// Takes one that is sent whole.
    fn whole<T>(&mut self, value: &T, codec: impl Codec<T>, quantising: &Quantising);

    /// Takes a collection. Equal ones that are `unordered` may give their items in any order.
    fn list<T>(
        &mut self,
        items: impl Iterator<Item = T>,
        unordered: bool,
        revision: Option<Revision>,
        write: impl Fn(T, &mut Encoder<'_>),
    );
}

/// Gives a value's pieces, in order.
pub trait PieceReader {
    /// Reads one that is sent whole.
    fn whole<T>(&mut self, codec: impl Codec<T>, quantising: &Quantising) -> Result<T, DecodeError>;

    /// Reads a collection.
    fn list<T, C: FromIterator<T>>(
        &mut self,
        read: impl Fn(&mut Decoder<'_>) -> Result<T, DecodeError>,
    ) -> Result<C, DecodeError>;

    /// Brings a collection up to date, by its latest edits alone if nothing else has changed it.
    fn patch_list<T>(
        &mut self,
        collection: &mut impl Editable<T>,
        read: impl Fn(&mut Decoder<'_>) -> Result<T, DecodeError>,
    ) -> Result<(), DecodeError>;

    /// Where one piece alone is to be read: if it is among the next `count`, moves to it and gives its place among
    /// them. Otherwise it moves past them.
    fn seek(&mut self, count: usize) -> Option<usize>;
}

/// Moves a field of type `F`, or a field of a struct inside one, to and from its pieces.
pub trait FieldCodec<F>: Copy + Send + Sync + 'static {
    /// In what pieces it travels.
    fn form(self) -> Form;

    /// What the whole value looks like.
    fn shape(self, quantising: &Quantising, shapes: &mut Shapes) -> Shape;

    /// The value's own revision, if it keeps one.
    fn revision(self, _: &F) -> Option<Revision> {
        None
    }

    /// Gives all its pieces.
    fn split(self, value: &F, quantising: &Quantising, out: &mut impl PieceWriter);

    /// Reads the whole value.
    fn join(self, quantising: &Quantising, input: &mut impl PieceReader) -> Result<F, DecodeError>;

    /// Reads the piece that is [sought](PieceReader::seek) into it, if that is one of its own.
    #[inline]
    fn patch(self, value: &mut F, quantising: &Quantising, input: &mut impl PieceReader) -> Result<(), DecodeError> {
        if input.seek(1).is_some() {
            *value = self.join(quantising, input)?;
        }
        Ok(())
    }
}
