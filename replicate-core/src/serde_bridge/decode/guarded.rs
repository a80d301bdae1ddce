//! The deserializer that stands between a type and bitcode's.
//!
//! A type's errors pass through bitcode as values (`Ok(Err(..))`), since bitcode's own error type drops their text.

use std::fmt;

use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, EnumAccess, IntoDeserializer, MapAccess, SeqAccess, VariantAccess,
    Visitor,
};

use super::decoding::Decoding;
use crate::serde_bridge::columns::{ColumnId, Columns};
use crate::serde_bridge::error::{Fault, NAMES_AS_DATA, SELF_DESCRIBING, SerdeError};
use crate::serde_bridge::shape::{HANDLE, Kind};

/// Collections reserve from the hint before the size of their elements is known here, so long ones get none.
const MAX_SIZE_HINT: usize = 4096;

type Name = &'static str;
type Outcome<T> = Result<T, Fault>;

/// Reads a whole value from bitcode's deserializer.
pub(super) fn read<'de, T: Deserialize<'de>, D: Deserializer<'de>>(inner: D, state: &mut Decoding) -> Outcome<T> {
    let place = Place { column: Columns::ROOT, depth: state.guard().depth, room: size_of::<T>() };
    T::deserialize(Guarded { inner, state, place })
}

/// Where a value is being decoded.
#[derive(Clone, Copy)]
struct Place {
    column: ColumnId,
    /// Levels of nesting left.
    depth: u32,
    /// The size of the value that is wanted here. Anything larger is going into a box.
    room: usize,
}

/// Wraps one of bitcode's deserializers or accessors, or one of the type's visitors or seeds.
struct Guarded<'a, T> {
    inner: T,
    state: &'a mut Decoding,
    place: Place,
}

#[inline]
fn settle<T, E>(state: &mut Decoding, result: Result<Outcome<T>, E>) -> Outcome<T> {
    result.unwrap_or_else(|_| Err(state.bad_bytes()))
}

impl<'a, T> Guarded<'a, T> {
    /// The same place, with something else inside.
    #[inline]
    fn around<U>(self, inner: U) -> (T, Guarded<'a, U>) {
        (self.inner, Guarded { inner, state: self.state, place: self.place })
    }

    /// Starts on a value of `size` bytes that holds others.
    #[inline]
    fn open(&mut self, size: usize) -> Outcome<()> {
        if size > self.place.room {
            self.state.charge(size)?;
        }
        self.place.room = size;
        Ok(())
    }

    #[inline]
    fn open_as(&mut self, layout: Kind, size: usize) -> Outcome<()> {
        self.state.expect(self.place.column, layout)?;
        self.open(size)
    }

    #[inline]
    fn descend(&mut self) -> Outcome<()> {
        self.place.depth = self.state.deeper(self.place.depth)?;
        Ok(())
    }

    #[inline]
    fn open_fields(&mut self, len: usize, size: usize) -> Outcome<()> {
        self.place.column = self.state.columns(|columns| columns.tuple(self.place.column, len))?;
        self.descend()?;
        self.open(size)
    }

    #[inline]
    fn select(&mut self, variant: u8) -> Outcome<()> {
        self.place.column = self.state.columns(|columns| columns.variant(self.place.column, variant))?;
        Ok(())
    }

    /// Hands bitcode's side of `self` and a guarded `theirs` to `call`.
    #[inline]
    fn relay<U, R, E>(self, theirs: U, call: impl FnOnce(T, Guarded<U>) -> Result<Outcome<R>, E>) -> Outcome<R> {
        let result = call(self.inner, Guarded { inner: theirs, state: self.state, place: self.place });
        settle(self.state, result)
    }
}

impl<'de, D: Deserializer<'de>> Guarded<'_, D> {
    /// Reads a primitive, and returns the state for further checks.
    #[inline]
    fn read<'a, T: Deserialize<'de>>(self, layout: Kind) -> Outcome<(T, &'a mut Decoding)>
    where
        Self: 'a,
    {
        self.state.expect(self.place.column, layout)?;
        let value = T::deserialize(self.inner).map_err(|_| self.state.bad_bytes())?;
        Ok((value, self.state))
    }
}

macro_rules! primitives {
    ($($method:ident => $visit:ident($layout:ident),)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
            visitor.$visit(self.read(Kind::$layout)?.0)
        }
    )*};
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Guarded<'_, D> {
    type Error = Fault;

    primitives! {
        deserialize_bool => visit_bool(Bool),
        deserialize_u8 => visit_u8(U8),
        deserialize_u16 => visit_u16(U16),
        deserialize_u32 => visit_u32(U32),
        deserialize_u64 => visit_u64(U64),
        deserialize_u128 => visit_u128(U128),
        deserialize_i8 => visit_i8(I8),
        deserialize_i16 => visit_i16(I16),
        deserialize_i32 => visit_i32(I32),
        deserialize_i64 => visit_i64(I64),
        deserialize_i128 => visit_i128(I128),
        deserialize_char => visit_char(Char),
    }

    #[inline]
    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        let (value, state) = self.read::<f32>(Kind::F32)?;
        state.check_float(value.is_finite())?;
        visitor.visit_f32(value)
    }

    #[inline]
    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        let (value, state) = self.read::<f64>(Kind::F64)?;
        state.check_float(value.is_finite())?;
        visitor.visit_f64(value)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        let (text, state) = self.read::<&str>(Kind::String)?;
        state.charge(text.len())?;
        visitor.visit_borrowed_str(text)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        self.deserialize_byte_buf(visitor)
    }

    fn deserialize_byte_buf<V: Visitor<'de>>(mut self, visitor: V) -> Outcome<V::Value> {
        self.place.room = size_of::<Vec<u8>>();
        visitor.visit_byte_buf(Vec::deserialize(self)?)
    }

    fn deserialize_unit<V: Visitor<'de>>(mut self, visitor: V) -> Outcome<V::Value> {
        self.open_as(Kind::Unit, size_of::<V::Value>())?;
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: Name, visitor: V) -> Outcome<V::Value> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(mut self, name: Name, visitor: V) -> Outcome<V::Value> {
        if name == HANDLE {
            let (handle, state) = self.read(Kind::U64)?;
            return visitor.visit_u64(state.map_handle(handle));
        }
        self.descend()?;
        self.open(size_of::<V::Value>())?;
        visitor.visit_newtype_struct(self)
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(mut self, visitor: V) -> Outcome<V::Value> {
        self.open_as(Kind::Option, size_of::<V::Value>())?;
        self.relay(visitor, |inner, visitor| inner.deserialize_option(Visiting(visitor)))
    }

    fn deserialize_seq<V: Visitor<'de>>(mut self, visitor: V) -> Outcome<V::Value> {
        self.open_as(Kind::Seq, size_of::<V::Value>())?;
        self.relay(visitor, |inner, visitor| inner.deserialize_seq(Visiting(visitor)))
    }

    fn deserialize_map<V: Visitor<'de>>(mut self, visitor: V) -> Outcome<V::Value> {
        self.open_as(Kind::Map, size_of::<V::Value>())?;
        self.relay(visitor, |inner, visitor| inner.deserialize_map(Visiting(visitor)))
    }

    #[inline]
    fn deserialize_tuple<V: Visitor<'de>>(mut self, len: usize, visitor: V) -> Outcome<V::Value> {
        self.open_fields(len, size_of::<V::Value>())?;
        self.relay(visitor, |inner, visitor| inner.deserialize_tuple(len, VisitingFields(visitor)))
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(self, _: Name, len: usize, visitor: V) -> Outcome<V::Value> {
        self.deserialize_tuple(len, visitor)
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(self, _: Name, fields: &'static [Name], visitor: V) -> Outcome<V::Value> {
        self.deserialize_tuple(fields.len(), visitor)
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(mut self, _: Name, _: &'static [Name], visitor: V) -> Outcome<V::Value> {
        self.open_as(Kind::Enum, size_of::<V::Value>())?;
        self.relay(visitor, |inner, visitor| inner.deserialize_enum("", &[], Visiting(visitor)))
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Outcome<V::Value> {
        Err(self.state.fail(SerdeError::unsupported(SELF_DESCRIBING)))
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        self.deserialize_any(visitor)
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, _: V) -> Outcome<V::Value> {
        Err(self.state.fail(SerdeError::unsupported(NAMES_AS_DATA)))
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Guarded<'_, S> {
    type Value = Outcome<S::Value>;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, inner: D) -> Result<Self::Value, D::Error> {
        let place = Place { room: size_of::<S::Value>(), ..self.place };
        Ok(self.inner.deserialize(Guarded { inner, state: self.state, place }))
    }
}

/// Stands between bitcode and one of the type's visitors, for an option, a collection or an enum.
struct Visiting<'a, V>(Guarded<'a, V>);

impl<'de, V: Visitor<'de>> Visitor<'de> for Visiting<'_, V> {
    type Value = Outcome<V::Value>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.inner.expecting(formatter)
    }

    #[inline]
    fn visit_none<E>(self) -> Result<Self::Value, E> {
        Ok(self.0.inner.visit_none())
    }

    #[inline]
    fn visit_some<D: Deserializer<'de>>(self, inner: D) -> Result<Self::Value, D::Error> {
        let (visitor, mut some) = self.0.around(inner);
        Ok(some.select(1).and_then(|()| some.descend()).and_then(|()| visitor.visit_some(some)))
    }

    #[inline]
    fn visit_seq<A: SeqAccess<'de>>(self, inner: A) -> Result<Self::Value, A::Error> {
        let (len, (visitor, access)) = (inner.size_hint(), self.0.around(inner));
        Ok(Elements::open(access, len).and_then(|elements| visitor.visit_seq(elements)))
    }

    fn visit_map<A: MapAccess<'de>>(self, inner: A) -> Result<Self::Value, A::Error> {
        let (len, (visitor, access)) = (inner.size_hint(), self.0.around(inner));
        Ok(Elements::open(access, len).and_then(|entries| visitor.visit_map(entries)))
    }

    #[inline]
    fn visit_enum<A: EnumAccess<'de>>(self, inner: A) -> Result<Self::Value, A::Error> {
        let (visitor, access) = self.0.around(inner);
        Ok(visitor.visit_enum(access))
    }
}

/// As [`Visiting`], for a struct or a tuple, which bitcode also gives as a sequence.
struct VisitingFields<'a, V>(Guarded<'a, V>);

impl<'de, V: Visitor<'de>> Visitor<'de> for VisitingFields<'_, V> {
    type Value = Outcome<V::Value>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.inner.expecting(formatter)
    }

    #[inline]
    fn visit_seq<A: SeqAccess<'de>>(self, inner: A) -> Result<Self::Value, A::Error> {
        let (visitor, access) = self.0.around(inner);
        Ok(visitor.visit_seq(Fields(access)))
    }
}

struct Fields<'a, A>(Guarded<'a, A>);

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Fields<'_, A> {
    type Error = Fault;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Outcome<Option<S::Value>> {
        let Guarded { inner, state, place } = &mut self.0;
        let field = inner.next_element_seed(Guarded { inner: seed, state, place: *place });
        place.column += 1;
        settle(state, field.map(Option::transpose))
    }

    fn size_hint(&self) -> Option<usize> {
        self.0.inner.size_hint()
    }
}

/// A sequence or a map. All its elements are paid for as soon as their size is known, so that a false length fails
/// before any work is done.
struct Elements<'a, A> {
    access: Guarded<'a, A>,
    left: usize,
    /// What has been charged for each element or key, and for each value.
    paid: [usize; 2],
}

impl<'a, A> Elements<'a, A> {
    fn open(mut access: Guarded<'a, A>, len: Option<usize>) -> Outcome<Self> {
        let len = len.ok_or_else(|| access.state.bad_bytes())?;
        access.descend()?;
        access.state.charge(len)?;
        access.place.column = access.state.columns(|columns| columns.elements(access.place.column, len))?;
        Ok(Self { access, left: len, paid: [1, 0] })
    }

    #[inline]
    fn pay(&mut self, part: usize, size: usize, count: usize) -> Outcome<()> {
        if size > self.paid[part] {
            self.access.state.charge((size - self.paid[part]).saturating_mul(count))?;
            self.paid[part] = size;
        }
        Ok(())
    }

    /// Accounts for the next element or key, if there is one.
    #[inline]
    fn advance(&mut self, size: usize) -> Outcome<bool> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(false) };
        let count = std::mem::replace(&mut self.left, left);
        self.pay(0, size, count).map(|()| true)
    }

    fn hint(&self) -> Option<usize> {
        Some(self.left).filter(|&left| left <= MAX_SIZE_HINT)
    }
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Elements<'_, A> {
    type Error = Fault;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Outcome<Option<S::Value>> {
        if !self.advance(size_of::<S::Value>())? {
            return Ok(None);
        }
        let Guarded { inner, state, place } = &mut self.access;
        let element = inner.next_element_seed(Guarded { inner: seed, state, place: *place });
        settle(state, element.map(Option::transpose))
    }

    fn size_hint(&self) -> Option<usize> {
        self.hint()
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Elements<'_, A> {
    type Error = Fault;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Outcome<Option<S::Value>> {
        if !self.advance(size_of::<S::Value>())? {
            return Ok(None);
        }
        let Guarded { inner, state, place } = &mut self.access;
        let key = inner.next_key_seed(Guarded { inner: seed, state, place: *place });
        settle(state, key.map(Option::transpose))
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Outcome<S::Value> {
        self.pay(1, size_of::<S::Value>(), self.left + 1)?;
        let Guarded { inner, state, place } = &mut self.access;
        let place = Place { column: place.column + 1, ..*place };
        let value = inner.next_value_seed(Guarded { inner: seed, state, place });
        settle(state, value)
    }

    fn size_hint(&self) -> Option<usize> {
        self.hint()
    }
}

impl<'a, 'de, A: EnumAccess<'de>> EnumAccess<'de> for Guarded<'a, A> {
    type Error = Fault;
    type Variant = Guarded<'a, A::Variant>;

    #[inline]
    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Outcome<(S::Value, Self::Variant)> {
        let (index, inner) = self.inner.variant::<u8>().map_err(|_| self.state.bad_bytes())?;
        let mut contents = Guarded { inner, state: self.state, place: self.place };
        contents.select(index)?;
        let variant = seed.deserialize(IntoDeserializer::<Fault>::into_deserializer(u32::from(index)))?;
        Ok((variant, contents))
    }
}

impl<'de, A: VariantAccess<'de>> VariantAccess<'de> for Guarded<'_, A> {
    type Error = Fault;

    #[inline]
    fn unit_variant(self) -> Outcome<()> {
        self.state.expect(self.place.column, Kind::Unit)?;
        self.inner.unit_variant().map_err(|_| self.state.bad_bytes())
    }

    #[inline]
    fn newtype_variant_seed<S: DeserializeSeed<'de>>(mut self, seed: S) -> Outcome<S::Value> {
        self.descend()?;
        self.relay(seed, |inner, seed| inner.newtype_variant_seed(seed))
    }

    fn tuple_variant<V: Visitor<'de>>(mut self, len: usize, visitor: V) -> Outcome<V::Value> {
        self.open_fields(len, size_of::<V::Value>())?;
        self.relay(visitor, |inner, visitor| inner.tuple_variant(len, VisitingFields(visitor)))
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: &'static [Name], visitor: V) -> Outcome<V::Value> {
        self.tuple_variant(fields.len(), visitor)
    }
}
