//! A pass over a value before bitcode sees it. It finds what bitcode would panic on, and what the type's own
//! `Deserialize` would read as something else.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;
use serde::ser::{self, Serialize, Serializer};

use super::columns::{ColumnId, Columns};
use super::error::{FLATTEN, SKIPPED_VARIANT, SerdeError, TOO_MANY_VARIANTS};
use super::shape::{HANDLE, Kind, Node, SerdeShape};

/// Far above what a receiver accepts by default, and far below what overflows a stack.
pub(super) const MAX_DEPTH: u32 = 512;

static BYTE: Node = Node { kind: Kind::U8, name: String::new(), members: Vec::new() };

type Name = &'static str;
type Outcome<T = ()> = Result<T, SerdeError>;

/// A field or variant that is written under a name which its type does not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rename {
    pub owner: Name,
    pub name: Name,
    pub is_variant: bool,
}

/// What a dry run saw.
#[derive(Default)]
pub(super) struct Findings {
    /// Stands for the value, whatever the order of its collections. It is zero unless it was asked for.
    pub digest: u64,
    /// Each with the digest of what it held.
    pub renames: Vec<(Rename, u64)>,
}

/// Runs over a value, and checks it against the shape that it will be read as, if that is known.
pub(super) fn dry_run<T: Serialize + ?Sized>(
    value: &T,
    shape: Option<&SerdeShape>,
    depth: u32,
    wants_digest: bool,
) -> Outcome<Findings> {
    let mut state = State { columns: Columns::new(), shape, wants_digest, findings: Findings::default() };
    let place = Place { column: Columns::ROOT, depth: depth.min(MAX_DEPTH), read: state.node(0), path: 0 };
    value.serialize(DryRun { state: &mut state, place })?;
    Ok(state.findings)
}

struct State<'s> {
    columns: Columns,
    shape: Option<&'s SerdeShape>,
    wants_digest: bool,
    findings: Findings,
}

impl<'s> State<'s> {
    /// What is read at a node, unless it is opaque. bitcode does not see newtypes.
    fn node(&self, mut index: u32) -> Option<&'s Node> {
        for _ in 0..MAX_DEPTH {
            match self.shape?.node(index)? {
                Node { kind: Kind::Newtype, members, .. } => index = members.first()?.node,
                node => return Some(node).filter(|node| node.kind != Kind::Opaque),
            }
        }
        None
    }

    #[inline]
    fn member(&self, owner: Option<&'s Node>, position: usize) -> Option<&'s Node> {
        if owner?.kind == Kind::Bytes { Some(&BYTE) } else { self.node(owner?.members.get(position)?.node) }
    }
}

#[derive(Clone, Copy)]
struct Place<'s> {
    column: ColumnId,
    depth: u32,
    /// What the type reads here.
    read: Option<&'s Node>,
    /// Stands for the fields and variants that lead here.
    path: u64,
}

impl Place<'_> {
    #[inline]
    fn deeper(self) -> Outcome<Self> {
        Ok(Self { depth: self.depth.checked_sub(1).ok_or(SerdeError::TooDeep)?, ..self })
    }
}

struct DryRun<'a, 's> {
    state: &'a mut State<'s>,
    place: Place<'s>,
}

impl<'a, 's> DryRun<'a, 's> {
    /// Checks that the type reads this kind of value here.
    #[inline]
    fn expect(&self, written: Kind) -> Outcome {
        match (written, self.place.read.map_or(written, |node| node.kind)) {
            (Kind::Tuple, Kind::Struct) | (Kind::Seq, Kind::Bytes) | (Kind::U64, Kind::Handle) => Ok(()),
            (written, read) if written == read => Ok(()),
            (written, read) => Err(SerdeError::two_layouts(written.described(), read.described())),
        }
    }

    #[inline]
    fn leaf(&mut self, kind: Kind, value: impl Hash) -> Outcome {
        self.expect(kind)?;
        if self.state.wants_digest {
            let digest = &mut self.state.findings.digest;
            *digest = digest.wrapping_add(FxBuildHasher.hash_one((self.place.path, value, 1u8)));
        }
        self.state.columns.leaf(self.place.column, kind)
    }

    /// Moves to a member of the value here, which is in `column`.
    #[inline]
    fn inner(&self, position: usize, column: ColumnId) -> Place<'s> {
        let path = self.place.path.wrapping_mul(31).wrapping_add(position as u64 + 1);
        Place { column, read: self.state.member(self.place.read, position), path, ..self.place }
    }

    #[inline]
    fn variant(mut self, owner: Name, index: u32, name: Name) -> Outcome<Self> {
        let index = u8::try_from(index).map_err(|_| SerdeError::unsupported(TOO_MANY_VARIANTS))?;
        self.leaf(Kind::Enum, index)?;
        if let Some(read) = self.place.read
            && !read.members.get(usize::from(index)).is_some_and(|member| member.is_called(name))
        {
            if usize::from(index) >= read.members.len() || read.has_member(name) {
                return Err(SerdeError::unsupported(SKIPPED_VARIANT).within(owner));
            }
            self.state.findings.renames.push((Rename { owner, name, is_variant: true }, 0));
        }
        let column = self.state.columns.variant(self.place.column, index)?;
        Ok(Self { place: self.inner(index.into(), column), ..self })
    }

    #[inline]
    fn fields(mut self, owner: Name, variant: Name, len: usize) -> Outcome<Parts<'a, 's>> {
        self.expect(Kind::Tuple).map_err(|error| error.within(spelled(owner, variant)))?;
        // Tracing counts aliases as fields where it is blocked.
        let fits = |read: &Node| {
            len <= read.members.len() && (len..read.members.len()).all(|at| self.state.member(Some(read), at).is_none())
        };
        let misfit = self.place.read.is_some_and(|read| !fits(read)).then(Vec::new);
        self.place = Place { column: self.state.columns.tuple(self.place.column, len)?, ..self.place }.deeper()?;
        Ok(Parts { run: self, owner, variant, len, done: 0, misfit })
    }

    #[inline]
    fn collection(mut self, kind: Kind, len: usize) -> Outcome<Parts<'a, 's>> {
        self.leaf(kind, len)?;
        self.place = Place { column: self.state.columns.elements(self.place.column, len)?, ..self.place }.deeper()?;
        let len = if kind == Kind::Map { len.saturating_mul(2) } else { len };
        Ok(Parts { run: self, owner: "", variant: "", len, done: 0, misfit: None })
    }

    #[inline]
    fn contents<T: Serialize + ?Sized>(self, value: &T) -> Outcome {
        value.serialize(Self { place: self.place.deeper()?, ..self })
    }
}

fn spelled(owner: Name, variant: Name) -> String {
    if variant.is_empty() { owner.into() } else { format!("{owner}::{variant}") }
}

macro_rules! leaves {
    ($($method:ident($type:ty $(, $bits:ident)?) => $kind:ident,)*) => {$(
        #[inline]
        fn $method(mut self, value: $type) -> Outcome {
            self.leaf(Kind::$kind, value $(.$bits())?)
        }
    )*};
}

impl<'a, 's> Serializer for DryRun<'a, 's> {
    type Ok = ();
    type Error = SerdeError;
    type SerializeSeq = Parts<'a, 's>;
    type SerializeTuple = Parts<'a, 's>;
    type SerializeTupleStruct = Parts<'a, 's>;
    type SerializeTupleVariant = Parts<'a, 's>;
    type SerializeMap = Parts<'a, 's>;
    type SerializeStruct = Parts<'a, 's>;
    type SerializeStructVariant = Parts<'a, 's>;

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
        serialize_f32(f32, to_bits) => F32,
        serialize_f64(f64, to_bits) => F64,
        serialize_char(char) => Char,
        serialize_str(&str) => String,
        serialize_unit_struct(Name) => Unit,
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Outcome {
        bytes.serialize(self)
    }

    #[inline]
    fn serialize_unit(mut self) -> Outcome {
        self.leaf(Kind::Unit, ())
    }

    #[inline]
    fn serialize_none(mut self) -> Outcome {
        self.leaf(Kind::Option, false)
    }

    fn serialize_some<T: Serialize + ?Sized>(mut self, value: &T) -> Outcome {
        self.leaf(Kind::Option, true)?;
        let column = self.state.columns.variant(self.place.column, 1)?;
        Self { place: self.inner(0, column), ..self }.contents(value)
    }

    #[inline]
    fn serialize_unit_variant(self, of: Name, index: u32, name: Name) -> Outcome {
        self.variant(of, index, name)?.serialize_unit().map_err(|error| error.within(spelled(of, name)))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: Name, value: &T) -> Outcome {
        if name == HANDLE { value.serialize(self) } else { self.contents(value).map_err(|error| error.within(name)) }
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(self, of: Name, index: u32, name: Name, value: &T) -> Outcome {
        self.variant(of, index, name)?.contents(value).map_err(|error| error.within(spelled(of, name)))
    }

    #[inline]
    fn serialize_seq(self, len: Option<usize>) -> Outcome<Parts<'a, 's>> {
        const UNKNOWN_LENGTH: &str = "a sequence of unknown length cannot be sent; collect it into a `Vec` first";
        self.collection(Kind::Seq, len.ok_or_else(|| SerdeError::unsupported(UNKNOWN_LENGTH))?)
    }

    #[inline]
    fn serialize_map(self, len: Option<usize>) -> Outcome<Parts<'a, 's>> {
        self.collection(Kind::Map, len.ok_or_else(|| SerdeError::unsupported(FLATTEN))?)
    }

    #[inline]
    fn serialize_tuple(self, len: usize) -> Outcome<Parts<'a, 's>> {
        self.fields("", "", len)
    }

    #[inline]
    fn serialize_tuple_struct(self, name: Name, len: usize) -> Outcome<Parts<'a, 's>> {
        self.fields(name, "", len)
    }

    #[inline]
    fn serialize_struct(self, name: Name, len: usize) -> Outcome<Parts<'a, 's>> {
        self.fields(name, "", len)
    }

    #[inline]
    fn serialize_tuple_variant(self, of: Name, index: u32, name: Name, len: usize) -> Outcome<Parts<'a, 's>> {
        self.variant(of, index, name)?.fields(of, name, len)
    }

    #[inline]
    fn serialize_struct_variant(self, of: Name, index: u32, name: Name, len: usize) -> Outcome<Parts<'a, 's>> {
        self.variant(of, index, name)?.fields(of, name, len)
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

/// The fields, elements, or alternating keys and values of one value.
struct Parts<'a, 's> {
    /// At the value, but with the column of its first part.
    run: DryRun<'a, 's>,
    owner: Name,
    variant: Name,
    len: usize,
    done: usize,
    /// Once the fields are known not to be those that are read: the names of those written since, for the error.
    misfit: Option<Vec<Name>>,
}

impl Parts<'_, '_> {
    /// Runs over the next part, which is the value's member at `position`.
    #[inline]
    fn part<T: Serialize + ?Sized>(&mut self, position: usize, value: &T) -> Outcome {
        if self.done == self.len {
            return Err(miscounted());
        }
        self.done += 1;
        let place = self.run.inner(position, self.run.place.column + position);
        value.serialize(DryRun { state: self.run.state, place })
    }

    /// Runs over a field. A tuple's has no name.
    #[inline]
    fn field<T: Serialize + ?Sized>(&mut self, name: Name, value: &T) -> Outcome {
        let (position, digest) = (self.done, self.run.state.findings.digest);
        let read = self.run.place.read.filter(|read| read.kind == Kind::Struct && !name.is_empty());
        let other = read.filter(|read| !read.members.get(position).is_some_and(|member| member.is_called(name)));
        if self.misfit.is_some() || other.is_some_and(|read| read.has_member(name)) {
            self.misfit.get_or_insert_default().push(name);
            return Ok(());
        }
        self.part(position, value).map_err(|error| match (spelled(self.owner, self.variant), name) {
            (owner, _) if owner.is_empty() => error,
            (owner, "") => error.within(format_args!("{owner}.{position}")),
            (owner, name) => error.within(format_args!("{owner}.{name}")),
        })?;
        if other.is_some() {
            let Findings { digest: now, renames } = &mut self.run.state.findings;
            renames.push((Rename { owner: self.owner, name, is_variant: false }, now.wrapping_sub(digest)));
        }
        Ok(())
    }

    #[inline]
    fn finish(self) -> Outcome {
        match self.misfit.as_ref().zip(self.run.place.read) {
            Some((written, read)) => Err(self.misfit(written, read).within(spelled(self.owner, self.variant))),
            None if self.done == self.len => Ok(()),
            None => Err(miscounted()),
        }
    }

    #[cold]
    fn misfit(&self, written: &[Name], read: &Node) -> SerdeError {
        if read.kind != Kind::Struct || written.contains(&"") {
            return SerdeError::two_layouts(format_args!("{} fields", self.len), read.members.len());
        }
        let read: Vec<_> = read.members.iter().map(|member| &*member.name).collect();
        // The fields before the first misfit are as they are read, but for any that had other names.
        let mut all = read[..self.done].to_vec();
        let renamed = self.run.state.findings.renames.iter().filter(|(rename, _)| rename.owner == self.owner);
        all.iter_mut().rev().zip(renamed.rev()).for_each(|(name, (rename, _))| *name = rename.name);
        all.extend(written);
        SerdeError::two_layouts(format_args!("`{}`", all.join("`, `")), format_args!("`{}`", read.join("`, `")))
    }
}

fn miscounted() -> SerdeError {
    SerdeError::unsupported("the type's `Serialize` announced one length and wrote another")
}

macro_rules! parts {
    ($($trait:ident { $(fn $method:ident($($key:ident)?) = |$parts:ident, $value:ident| $body:expr;)* })*) => {$(
        impl ser::$trait for Parts<'_, '_> {
            type Ok = ();
            type Error = SerdeError;

            $(
                fn $method<T: Serialize + ?Sized>(&mut self, $($key: Name,)? $value: &T) -> Outcome {
                    let $parts = self;
                    $body
                }

                $(fn skip_field(&mut self, $key: Name) -> Outcome {
                    Err(SerdeError::skipped($key).within(spelled(self.owner, self.variant)))
                })?
            )*

            #[inline]
            fn end(self) -> Outcome {
                self.finish()
            }
        }
    )*};
}

parts! {
    SerializeTuple { fn serialize_element() = |parts, value| parts.field("", value); }
    SerializeTupleStruct { fn serialize_field() = |parts, value| parts.field("", value); }
    SerializeTupleVariant { fn serialize_field() = |parts, value| parts.field("", value); }
    SerializeStruct { fn serialize_field(name) = |parts, value| parts.field(name, value); }
    SerializeStructVariant { fn serialize_field(name) = |parts, value| parts.field(name, value); }
    SerializeSeq { fn serialize_element() = |parts, value| parts.part(0, value); }
    SerializeMap {
        fn serialize_key() = |parts, key| if parts.done.is_multiple_of(2) { parts.part(0, key) } else { Err(miscounted()) };
        fn serialize_value() = |parts, value| if parts.done % 2 == 1 { parts.part(1, value) } else { Err(miscounted()) };
    }
}
