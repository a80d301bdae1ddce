//! Decoding by a shape instead of a type, for tools that read demos.

use std::cell::Cell;
use std::fmt;
use std::rc::Rc;

use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, EnumAccess, Error, MapAccess, SeqAccess, VariantAccess, Visitor,
};

use super::decode::decode;
use super::error::SerdeError;
use super::guard::Guard;
use super::inspected::Inspected;
use super::shape::{HANDLE, Kind, Member, Node, SerdeShape};

/// Decodes a value of the type that `shape` describes. Neither the shape nor the bytes need be trusted.
///
/// `guard.memory` is charged for the whole tree, which takes some 32 bytes a number.
///
/// # Errors
/// As `decode`. A shape that makes no sense is [`SerdeError::Malformed`], and a value that reaches an opaque part of
/// its shape is [`SerdeError::Unsupported`].
pub fn inspect(shape: &SerdeShape, bytes: &[u8], guard: &mut Guard) -> Result<Inspected, SerdeError> {
    let allowance = guard.memory;
    let job = Rc::new(Job { shape: shape.clone(), memory: Cell::new(allowance), failure: Cell::new(None) });
    JOB.set(Some(Rc::clone(&job)));
    let value = decode::<Root>(bytes, guard);
    if let Some(failure) = job.failure.take() {
        return Err(failure);
    }
    let Root(value) = value?;
    guard.memory = guard.memory.checked_sub(allowance - job.memory.get()).ok_or(SerdeError::TooLarge)?;
    Ok(value)
}

thread_local! {
    /// How the shape reaches [`Root`], since `decode` takes no seed.
    static JOB: Cell<Option<Rc<Job>>> = const { Cell::new(None) };
}

struct Job {
    shape: SerdeShape,
    /// For fields and their names, which a Rust type holds for free and `decode` therefore does not count.
    memory: Cell<usize>,
    /// Keeps the kind of an error that has to travel as serde's `custom`.
    failure: Cell<Option<SerdeError>>,
}

impl Job {
    fn fail<E: Error>(&self, failure: SerdeError) -> E {
        self.failure.set(Some(failure));
        E::custom("")
    }

    fn charge<E: Error>(&self, members: &[Member]) -> Result<(), E> {
        let size = |member: &Member| size_of::<(String, Inspected)>() + member.name.len();
        let left = members.iter().try_fold(self.memory.get(), |left, member| left.checked_sub(size(member)));
        self.memory.set(left.ok_or_else(|| self.fail(SerdeError::TooLarge))?);
        Ok(())
    }

    fn reader<E: Error>(&self, node: u32) -> Result<Reader<'_>, E> {
        Ok(Reader { job: self, node: self.shape.node(node).ok_or_else(bad_shape)? })
    }
}

fn bad_shape<E: Error>() -> E {
    E::custom("the description of the type is damaged")
}

struct Root(Inspected);

impl<'de> Deserialize<'de> for Root {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let job = JOB.take().expect("`inspect` has just handed its job over");
        job.reader(0)?.deserialize(deserializer).map(Root)
    }
}

/// Reads one value of one node's type.
#[derive(Clone, Copy)]
struct Reader<'a> {
    job: &'a Job,
    node: &'a Node,
}

impl Reader<'_> {
    fn member<E: Error>(self, position: usize) -> Result<Self, E> {
        self.job.reader(self.node.members.get(position).ok_or_else(bad_shape)?.node)
    }
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = Inspected;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Inspected, D::Error> {
        match self.node.kind {
            Kind::Opaque => {
                Err(self.job.fail(SerdeError::unsupported("part of the type is opaque, so only the game can read it")))
            }
            Kind::Unit => Ok(Inspected::Null),
            Kind::Bool => bool::deserialize(from).map(Inspected::Bool),
            Kind::U8 => from.deserialize_u8(self),
            Kind::U16 => from.deserialize_u16(self),
            Kind::U32 => from.deserialize_u32(self),
            Kind::U64 => from.deserialize_u64(self),
            Kind::U128 => u128::deserialize(from).map(Inspected::Unsigned),
            Kind::I8 => from.deserialize_i8(self),
            Kind::I16 => from.deserialize_i16(self),
            Kind::I32 => from.deserialize_i32(self),
            Kind::I64 => from.deserialize_i64(self),
            Kind::I128 => i128::deserialize(from).map(Inspected::Signed),
            Kind::F32 => f32::deserialize(from).map(Inspected::F32),
            Kind::F64 => f64::deserialize(from).map(Inspected::F64),
            Kind::Char => char::deserialize(from).map(|letter| Inspected::Text(letter.into())),
            Kind::String => String::deserialize(from).map(Inspected::Text),
            Kind::Bytes => Vec::deserialize(from).map(Inspected::Bytes),
            Kind::Handle => from.deserialize_newtype_struct(HANDLE, self),
            Kind::Option => from.deserialize_option(self),
            Kind::Seq => from.deserialize_seq(self),
            Kind::Map => from.deserialize_map(self),
            Kind::Newtype => from.deserialize_newtype_struct("", self),
            Kind::Tuple | Kind::Struct => from.deserialize_tuple(self.node.members.len(), self),
            Kind::Enum => from.deserialize_enum("", &[], self),
        }
    }
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = Inspected;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:?}", self.node.kind)
    }

    fn visit_u64<E>(self, value: u64) -> Result<Inspected, E> {
        Ok(if self.node.kind == Kind::Handle { Inspected::Handle(value) } else { Inspected::Unsigned(value.into()) })
    }

    fn visit_i64<E>(self, value: i64) -> Result<Inspected, E> {
        Ok(Inspected::Signed(value.into()))
    }

    fn visit_none<E>(self) -> Result<Inspected, E> {
        Ok(Inspected::Null)
    }

    fn visit_some<D: Deserializer<'de>>(self, from: D) -> Result<Inspected, D::Error> {
        let value = self.member(0)?.deserialize(from)?;
        Ok(if matches!(value, Inspected::Null | Inspected::Present(_)) {
            Inspected::Present(value.into())
        } else {
            value
        })
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, from: D) -> Result<Inspected, D::Error> {
        self.member(0)?.deserialize(from)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Inspected, A::Error> {
        if self.node.kind == Kind::Seq {
            let (element, mut items) = (self.member(0)?, Vec::new());
            while let Some(item) = access.next_element_seed(element)? {
                items.push(item);
            }
            return Ok(Inspected::List(items));
        }
        self.job.charge(&self.node.members)?;
        let mut values = Vec::with_capacity(self.node.members.len());
        for member in &self.node.members {
            values.extend(access.next_element_seed(self.job.reader(member.node)?)?);
        }
        Ok(match self.node.kind {
            Kind::Struct => Inspected::Record(self.node.members.iter().map(|f| f.name.clone()).zip(values).collect()),
            _ => Inspected::List(values),
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Inspected, A::Error> {
        let (key, value, mut entries) = (self.member(0)?, self.member(1)?, Vec::new());
        while let Some(entry) = access.next_entry_seed(key, value)? {
            entries.push(entry);
        }
        Ok(Inspected::Map(entries))
    }

    fn visit_enum<A: EnumAccess<'de>>(self, access: A) -> Result<Inspected, A::Error> {
        let (index, access) = access.variant::<usize>()?;
        let unknown = || A::Error::custom(format_args!("`{}` has no variant {index}", self.node.name));
        let variant = self.node.members.get(index).ok_or_else(unknown)?;
        self.job.charge(std::slice::from_ref(variant))?;
        let contents = self.job.reader(variant.node)?;
        let value = match contents.node.kind {
            Kind::Unit => return access.unit_variant().map(|()| Inspected::Text(variant.name.clone())),
            Kind::Newtype => access.newtype_variant_seed(contents.member(0)?)?,
            Kind::Tuple | Kind::Struct => access.tuple_variant(contents.node.members.len(), contents)?,
            _ => access.newtype_variant_seed(contents)?,
        };
        Ok(Inspected::Record(vec![(variant.name.clone(), value)]))
    }
}
