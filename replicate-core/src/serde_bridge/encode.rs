//! Encoding: a dry run that finds what bitcode would panic on or refuse without a word, then bitcode itself.

use serde::ser::{self, Serialize, Serializer};

use super::HANDLE;
use super::columns::{ColumnId, Columns, Layout};
use super::error::{FLATTEN, SerdeError, TOO_MANY_VARIANTS, contain_panic};

/// Far above what a receiver accepts by default, and far below what overflows a stack.
const MAX_DEPTH: u32 = 512;

/// Encodes a value. Its `Serialize` runs twice.
///
/// # Errors
/// - [`SerdeError::Unsupported`] for what bitcode cannot carry. A lone `untagged` or `tag` enum looks like any other
///   value from here; `trace` finds those.
/// - [`SerdeError::TooDeep`] past 512 levels, and [`SerdeError::TooLarge`] for a boxed tree with more distinct
///   positions than `decode` accepts.
/// - [`SerdeError::Malformed`] if the type's `Serialize` fails or panics.
pub fn encode<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>, SerdeError> {
    encode_within(value, MAX_DEPTH)
}

/// As [`encode`], with the levels that the receiver's [`Guard`](super::Guard) allows.
pub(crate) fn encode_within<T: Serialize + ?Sized>(value: &T, depth: u32) -> Result<Vec<u8>, SerdeError> {
    contain_panic(|| {
        value.serialize(DryRun { columns: &mut Columns::new(), column: Columns::ROOT, depth: depth.min(MAX_DEPTH) })?;
        bitcode::serialize(value).map_err(|_| SerdeError::malformed("the value changed while it was being encoded"))
    })
}

/// A variant as `Serialize` announces it: its enum, its index and its name.
pub(super) type Announced = (Name, u32, Name);

/// The variants in a value, as far as it can be encoded.
pub(super) fn announced_variants<T: Serialize>(value: &T) -> Vec<Announced> {
    let mut columns = Columns::new();
    columns.announced = Some(Vec::new());
    value.serialize(DryRun { columns: &mut columns, column: Columns::ROOT, depth: MAX_DEPTH }).ok();
    columns.announced.unwrap_or_default()
}

struct DryRun<'a> {
    columns: &'a mut Columns,
    column: ColumnId,
    depth: u32,
}

impl<'a> DryRun<'a> {
    #[inline]
    fn deeper(self) -> Result<Self, SerdeError> {
        Ok(Self { depth: self.depth.checked_sub(1).ok_or(SerdeError::TooDeep)?, ..self })
    }

    #[inline]
    fn variant(self, index: u32) -> Result<Self, SerdeError> {
        let index = u8::try_from(index).map_err(|_| SerdeError::unsupported(TOO_MANY_VARIANTS))?;
        self.columns.leaf(self.column, Layout::Choice)?;
        Ok(Self { column: self.columns.variant(self.column, index)?, ..self })
    }

    #[inline]
    fn named_variant(self, variant: Announced) -> Result<Self, SerdeError> {
        if let Some(announced) = &mut self.columns.announced {
            announced.push(variant);
        }
        self.variant(variant.1)
    }

    #[inline]
    fn fields(self, len: usize) -> Result<Parts<'a>, SerdeError> {
        let column = self.columns.tuple(self.column, len)?;
        Ok(Parts { first: Self { column, ..self }.deeper()?, len, done: 0 })
    }

    #[inline]
    fn collection(self, layout: Layout, len: usize) -> Result<Parts<'a>, SerdeError> {
        self.columns.leaf(self.column, layout)?;
        let column = self.columns.elements(self.column, len)?;
        let len = if layout == Layout::Map { len.saturating_mul(2) } else { len };
        Ok(Parts { first: Self { column, ..self }.deeper()?, len, done: 0 })
    }
}

macro_rules! leaves {
    ($($method:ident($type:ty) => $layout:ident,)*) => {$(
        #[inline]
        fn $method(self, _: $type) -> Result<(), SerdeError> {
            self.columns.leaf(self.column, Layout::$layout)
        }
    )*};
}

type Name = &'static str;

impl<'a> Serializer for DryRun<'a> {
    type Ok = ();
    type Error = SerdeError;
    type SerializeSeq = Parts<'a>;
    type SerializeTuple = Parts<'a>;
    type SerializeTupleStruct = Parts<'a>;
    type SerializeTupleVariant = Parts<'a>;
    type SerializeMap = Parts<'a>;
    type SerializeStruct = Parts<'a>;
    type SerializeStructVariant = Parts<'a>;

    leaves! {
        serialize_bool(bool) => Bool,
        serialize_u8(u8) => U8,
        serialize_u16(u16) => U16,
        serialize_u32(u32) => U32,
        serialize_u64(u64) => U64,
        serialize_u128(u128) => U128,
        serialize_i8(i8) => I8,
        serialize_i16(i16) => I16,
        serialize_i32(i32) => I32,
        serialize_i64(i64) => I64,
        serialize_i128(i128) => I128,
        serialize_f32(f32) => F32,
        serialize_f64(f64) => F64,
        serialize_char(char) => Char,
        serialize_str(&str) => Str,
        serialize_unit_struct(Name) => Unit,
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result<(), SerdeError> {
        bytes.serialize(self)
    }

    #[inline]
    fn serialize_unit(self) -> Result<(), SerdeError> {
        self.columns.leaf(self.column, Layout::Unit)
    }

    #[inline]
    fn serialize_none(self) -> Result<(), SerdeError> {
        self.columns.leaf(self.column, Layout::Choice)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), SerdeError> {
        value.serialize(self.variant(1)?.deeper()?)
    }

    #[inline]
    fn serialize_unit_variant(self, of: Name, index: u32, name: Name) -> Result<(), SerdeError> {
        self.named_variant((of, index, name))?.serialize_unit()
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: Name, value: &T) -> Result<(), SerdeError> {
        value.serialize(if name == HANDLE { self } else { self.deeper()? })
    }

    fn serialize_newtype_variant<T>(self, of: Name, index: u32, name: Name, value: &T) -> Result<(), SerdeError>
    where
        T: Serialize + ?Sized,
    {
        value.serialize(self.named_variant((of, index, name))?.deeper()?)
    }

    #[inline]
    fn serialize_seq(self, len: Option<usize>) -> Result<Parts<'a>, SerdeError> {
        const UNKNOWN_LENGTH: &str = "a sequence of unknown length cannot be sent; collect it into a `Vec` first";
        self.collection(Layout::Seq, len.ok_or_else(|| SerdeError::unsupported(UNKNOWN_LENGTH))?)
    }

    #[inline]
    fn serialize_map(self, len: Option<usize>) -> Result<Parts<'a>, SerdeError> {
        self.collection(Layout::Map, len.ok_or_else(|| SerdeError::unsupported(FLATTEN))?)
    }

    #[inline]
    fn serialize_tuple(self, len: usize) -> Result<Parts<'a>, SerdeError> {
        self.fields(len)
    }

    #[inline]
    fn serialize_tuple_struct(self, _: Name, len: usize) -> Result<Parts<'a>, SerdeError> {
        self.fields(len)
    }

    #[inline]
    fn serialize_struct(self, _: Name, len: usize) -> Result<Parts<'a>, SerdeError> {
        self.fields(len)
    }

    #[inline]
    fn serialize_tuple_variant(self, of: Name, index: u32, name: Name, len: usize) -> Result<Parts<'a>, SerdeError> {
        self.named_variant((of, index, name))?.fields(len)
    }

    #[inline]
    fn serialize_struct_variant(self, of: Name, index: u32, name: Name, len: usize) -> Result<Parts<'a>, SerdeError> {
        self.named_variant((of, index, name))?.fields(len)
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

/// The fields, elements, or alternating keys and values of one value.
struct Parts<'a> {
    first: DryRun<'a>,
    len: usize,
    done: usize,
}

impl Parts<'_> {
    /// The next part, which goes `offset` columns after the first.
    #[inline]
    fn next(&mut self, offset: usize) -> Result<DryRun<'_>, SerdeError> {
        if self.done == self.len {
            return Err(miscounted());
        }
        self.done += 1;
        Ok(DryRun { columns: self.first.columns, column: self.first.column + offset, depth: self.first.depth })
    }

    #[inline]
    fn next_of_entry(&mut self, offset: usize) -> Result<DryRun<'_>, SerdeError> {
        if self.done % 2 == offset { self.next(offset) } else { Err(miscounted()) }
    }

    #[inline]
    fn finish(self) -> Result<(), SerdeError> {
        if self.done == self.len { Ok(()) } else { Err(miscounted()) }
    }
}

fn miscounted() -> SerdeError {
    SerdeError::malformed("the type's `Serialize` announced one length and wrote another")
}

fn skipped(field: Name) -> SerdeError {
    SerdeError::Unsupported(format!(
        "`#[serde(skip_serializing_if = ..)]` on `{field}` cannot be sent; remove it, as an empty value costs a byte \
         at most"
    ))
}

macro_rules! fields {
    ($($trait:ident::$method:ident($($key:ident)?),)*) => {$(
        impl ser::$trait for Parts<'_> {
            type Ok = ();
            type Error = SerdeError;

            fn $method<T: Serialize + ?Sized>(&mut self, $(_: $key,)? value: &T) -> Result<(), SerdeError> {
                value.serialize(self.next(self.done)?)
            }

            $(fn skip_field(&mut self, field: $key) -> Result<(), SerdeError> {
                Err(skipped(field))
            })?

            #[inline]
            fn end(self) -> Result<(), SerdeError> {
                self.finish()
            }
        }
    )*};
}

fields! {
    SerializeTuple::serialize_element(),
    SerializeTupleStruct::serialize_field(),
    SerializeTupleVariant::serialize_field(),
    SerializeStruct::serialize_field(Name),
    SerializeStructVariant::serialize_field(Name),
}

impl ser::SerializeSeq for Parts<'_> {
    type Ok = ();
    type Error = SerdeError;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), SerdeError> {
        value.serialize(self.next(0)?)
    }

    #[inline]
    fn end(self) -> Result<(), SerdeError> {
        self.finish()
    }
}

impl ser::SerializeMap for Parts<'_> {
    type Ok = ();
    type Error = SerdeError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), SerdeError> {
        key.serialize(self.next_of_entry(0)?)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), SerdeError> {
        value.serialize(self.next_of_entry(1)?)
    }

    #[inline]
    fn end(self) -> Result<(), SerdeError> {
        self.finish()
    }
}
