//! One run of a type's `Deserialize`: along a route, past samples, to the request at its end.

use std::any::type_name;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use serde::de::value::{StrDeserializer, U32Deserializer, U64Deserializer};
use serde::de::{DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor};

use super::samples::Samples;
use crate::serde_bridge::error::{NAMES_AS_DATA, SELF_DESCRIBING, SerdeError};
use crate::serde_bridge::shape::{HANDLE, Kind};

type Name = &'static str;
type Outcome<T> = Result<T, SerdeError>;

/// The error that ends a run once it has its finding. Nobody reads it.
const STOP: SerdeError = SerdeError::TooDeep;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Step {
    /// Into a member, after samples for those before it.
    Member(usize),
    /// Into a struct's field by offering it alone, as a map. Derived code allows this, and it needs no samples.
    FieldAlone(usize),
    Variant(usize),
    /// Ends a route by asking which field or variant a name stands for.
    Identify(Name),
    /// Ends a route with samples, so that the run makes a whole value.
    Fill,
}

/// What a type asked its deserializer for. Equal requests come from the same type.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Request {
    pub(super) kind: Kind,
    pub(super) name: Name,
    pub(super) names: &'static [Name],
    /// An upper bound, since `names` includes aliases.
    pub(super) members: usize,
    /// Tells `Pair<u8>` from `Pair<f32>`. Compilers spell these as they like, so they are never output.
    visitor: Name,
    value: Name,
}

impl Request {
    pub(super) fn leaf(kind: Kind) -> Self {
        Self { kind, name: "", names: &[], members: 0, visitor: "", value: "" }
    }

    fn of<'de, V: Visitor<'de>>(kind: Kind, name: Name, members: usize) -> Self {
        Self { kind, name, names: &[], members, visitor: type_name::<V>(), value: type_name::<V::Value>() }
    }

    fn naming<'de, V: Visitor<'de>>(kind: Kind, name: Name, names: &'static [Name]) -> Self {
        Self { names, ..Self::of::<V>(kind, name, names.len()) }
    }
}

pub(super) enum Finding {
    /// The type gave up before the end of the route.
    Blocked,
    /// The route's last member does not exist.
    Absent,
    Request(Request),
    /// Equal for the names of one field or variant.
    Identity(u64),
    Unsupported(&'static str),
    /// A [`Step::Fill`] made its value.
    Filled,
}

pub(super) struct Run<'a> {
    route: &'a [Step],
    samples: &'a mut Samples,
    finding: Finding,
}

impl<'a> Run<'a> {
    pub(super) fn new(route: &'a [Step], samples: &'a mut Samples) -> Self {
        samples.restart();
        Self { route, samples, finding: Finding::Blocked }
    }

    /// Gives the value, if the route was to fill one.
    pub(super) fn start<'de, S: DeserializeSeed<'de>>(&mut self, seed: S) -> Outcome<Option<S::Value>> {
        let route = Some(self.route).filter(|route| *route != [Step::Fill]);
        let value = Probe { route, run: self }.pursue(|probe| seed.deserialize(probe))?;
        Ok(self.fills().then(|| {
            self.finding = Finding::Filled;
            value
        }))
    }

    pub(super) fn into_finding(self) -> Finding {
        self.finding
    }

    fn fills(&self) -> bool {
        self.route.last() == Some(&Step::Fill)
    }

    fn find(&mut self, finding: Finding) -> SerdeError {
        if matches!(self.finding, Finding::Blocked) {
            self.finding = finding;
        }
        STOP
    }

    fn identify<'de, S: DeserializeSeed<'de>>(&mut self, name: Name, seed: S) -> SerdeError {
        match seed.deserialize(StrDeserializer::new(name)) {
            Ok(member) => self.find(Finding::Identity(FxBuildHasher.hash_one(std::mem::discriminant(&member)))),
            Err(error) => error,
        }
    }
}

struct Probe<'r, 'a> {
    run: &'r mut Run<'a>,
    /// The rest of the route, or `None` in a sample.
    route: Option<&'a [Step]>,
}

impl<'r, 'a> Probe<'r, 'a> {
    /// Ends the run if this is the end of the route.
    fn note(&mut self, request: Request) -> Outcome<()> {
        match self.route {
            Some([]) => Err(self.run.find(Finding::Request(request))),
            _ => Ok(()),
        }
    }

    fn refuse(self, cause: &'static str) -> SerdeError {
        match self.route {
            Some([]) => self.run.find(Finding::Unsupported(cause)),
            _ => STOP,
        }
    }

    fn step(&self) -> Option<Step> {
        self.route?.first().copied()
    }

    fn onward(self) -> Self {
        Self { route: self.route.and_then(|route| route.get(1..)).filter(|rest| *rest != [Step::Fill]), run: self.run }
    }

    fn pursue<T>(mut self, read: impl FnOnce(Probe<'_, 'a>) -> Outcome<T>) -> Outcome<T> {
        let value = read(Probe { run: self.run, route: self.route })?;
        // A type that asks for nothing takes no bytes.
        self.note(Request::leaf(Kind::Unit)).map(|()| value)
    }

    fn members(self, request: &Request, len: usize) -> Members<'r, 'a> {
        Members { probe: self, owner: request.visitor, repeats: matches!(request.kind, Kind::Seq), next: 0, len }
    }

    fn fields<'de, V: Visitor<'de>>(mut self, request: Request, visitor: V) -> Outcome<V::Value> {
        self.note(request)?;
        if let Some(Step::FieldAlone(_) | Step::Identify(_)) = self.step() {
            return visitor.visit_map(FieldAlone(Some(self)));
        }
        let value = visitor.visit_seq(Probe { run: self.run, route: self.route }.members(&request, request.members))?;
        match self.route {
            None => Ok(value),
            Some(_) if self.run.fills() => Ok(value),
            Some([_]) => Err(self.run.find(Finding::Absent)),
            Some(_) => Err(STOP),
        }
    }

    /// How many elements a collection gets.
    fn len(&self) -> usize {
        if self.route.is_some() { 1 } else { self.run.samples.len() }
    }
}

macro_rules! leaves {
    ($($method:ident => $kind:ident, $visit:ident($sample:ident $(as $type:ty)?);)*) => {$(
        fn $method<V: Visitor<'de>>(mut self, visitor: V) -> Outcome<V::Value> {
            self.note(Request::leaf(Kind::$kind))?;
            visitor.$visit(self.run.samples.$sample() $(as $type)?)
        }
    )*};
}

impl<'de> Deserializer<'de> for Probe<'_, '_> {
    type Error = SerdeError;

    leaves! {
        deserialize_bool => Bool, visit_bool(flag);
        deserialize_u8 => U8, visit_u8(number as u8);
        deserialize_u16 => U16, visit_u16(number);
        deserialize_u32 => U32, visit_u32(number as u32);
        deserialize_u64 => U64, visit_u64(number as u64);
        deserialize_u128 => U128, visit_u128(number as u128);
        deserialize_i8 => I8, visit_i8(number as i8);
        deserialize_i16 => I16, visit_i16(number as i16);
        deserialize_i32 => I32, visit_i32(number as i32);
        deserialize_i64 => I64, visit_i64(number as i64);
        deserialize_i128 => I128, visit_i128(number as i128);
        deserialize_f32 => F32, visit_f32(number as f32);
        deserialize_f64 => F64, visit_f64(number as f64);
        deserialize_char => Char, visit_char(character);
        deserialize_str => String, visit_borrowed_str(text);
        deserialize_string => String, visit_borrowed_str(text);
        deserialize_bytes => Bytes, visit_byte_buf(bytes);
        deserialize_byte_buf => Bytes, visit_byte_buf(bytes);
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        self.deserialize_unit_struct("", visitor)
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(mut self, name: Name, visitor: V) -> Outcome<V::Value> {
        self.note(Request { name, ..Request::leaf(Kind::Unit) })?;
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(mut self, name: Name, visitor: V) -> Outcome<V::Value> {
        if name == HANDLE {
            self.note(Request::leaf(Kind::Handle))?;
            return visitor.visit_u64(self.run.samples.number().into());
        }
        let request = Request::of::<V>(Kind::Newtype, name, 1);
        self.note(request)?;
        self.members(&request, 1).read_next(|inner| visitor.visit_newtype_struct(inner))
    }

    fn deserialize_option<V: Visitor<'de>>(mut self, visitor: V) -> Outcome<V::Value> {
        let request = Request::of::<V>(Kind::Option, "", 1);
        self.note(request)?;
        if self.route.is_none() && !self.run.samples.flag() {
            return visitor.visit_none();
        }
        self.members(&request, 1).read_next(|inner| visitor.visit_some(inner))
    }

    fn deserialize_seq<V: Visitor<'de>>(mut self, visitor: V) -> Outcome<V::Value> {
        let (request, len) = (Request::of::<V>(Kind::Seq, "", 1), self.len());
        self.note(request)?;
        visitor.visit_seq(self.members(&request, len))
    }

    fn deserialize_map<V: Visitor<'de>>(mut self, visitor: V) -> Outcome<V::Value> {
        let (request, len) = (Request::of::<V>(Kind::Map, "", 2), self.len().min(1));
        self.note(request)?;
        visitor.visit_map(self.members(&request, 2 * len))
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Outcome<V::Value> {
        self.deserialize_tuple_struct("", len, visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(self, name: Name, len: usize, visitor: V) -> Outcome<V::Value> {
        self.fields(Request::of::<V>(Kind::Tuple, name, len), visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(self, name: Name, fields: &'static [Name], visitor: V) -> Outcome<V::Value> {
        self.fields(Request::naming::<V>(Kind::Struct, name, fields), visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        mut self,
        name: Name,
        names: &'static [Name],
        visitor: V,
    ) -> Outcome<V::Value> {
        let request = Request::naming::<V>(Kind::Enum, name, names);
        self.note(request)?;
        let index = match self.step() {
            Some(Step::Variant(index)) => index,
            _ => self.run.samples.attempt() % names.len().max(1),
        };
        visitor.visit_enum(Variant { probe: self, owner: request.visitor, index })
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Outcome<V::Value> {
        Err(self.refuse(SELF_DESCRIBING))
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, _: V) -> Outcome<V::Value> {
        // This is how a struct answers the offer of a field that it does not have.
        if let (Some([]), Some(Step::FieldAlone(_))) = (self.route, self.run.route.last()) {
            return Err(self.run.find(Finding::Absent));
        }
        Err(self.refuse(SELF_DESCRIBING))
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, _: V) -> Outcome<V::Value> {
        Err(self.refuse(NAMES_AS_DATA))
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

/// The members of one value, in order. A map's are its key and its value.
struct Members<'r, 'a> {
    probe: Probe<'r, 'a>,
    owner: Name,
    /// Whether all are the same place, as the elements of a sequence are.
    repeats: bool,
    next: usize,
    len: usize,
}

impl<'a> Members<'_, 'a> {
    /// Gives `read` the next member: the route if it goes that way, and otherwise a sample.
    fn read_next<T>(&mut self, read: impl FnOnce(Probe<'_, 'a>) -> Outcome<T>) -> Outcome<T> {
        let position = self.next;
        self.next += 1;
        if self.probe.step() == Some(Step::Member(position)) {
            return Probe { run: self.probe.run, route: self.probe.route }.onward().pursue(read);
        }
        let entered = self.probe.run.samples.enter((self.owner, if self.repeats { 0 } else { position }))?;
        let value = read(Probe { run: self.probe.run, route: None })?;
        self.probe.run.samples.accept(entered);
        Ok(value)
    }
}

impl<'de> SeqAccess<'de> for Members<'_, '_> {
    type Error = SerdeError;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Outcome<Option<S::Value>> {
        (self.next < self.len).then(|| self.read_next(|member| seed.deserialize(member))).transpose()
    }
}

impl<'de> MapAccess<'de> for Members<'_, '_> {
    type Error = SerdeError;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Outcome<Option<S::Value>> {
        self.next_element_seed(seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Outcome<S::Value> {
        self.next_element_seed(seed)?.ok_or(STOP)
    }
}

/// A struct as a map of the one field that the route names.
struct FieldAlone<'r, 'a>(Option<Probe<'r, 'a>>);

impl<'de> MapAccess<'de> for FieldAlone<'_, '_> {
    type Error = SerdeError;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Outcome<Option<S::Value>> {
        let probe = self.0.as_mut().ok_or(STOP)?;
        match probe.step() {
            Some(Step::FieldAlone(index)) => seed.deserialize(U64Deserializer::new(index as u64)).map(Some),
            Some(Step::Identify(name)) => Err(probe.run.identify(name, seed)),
            _ => Err(STOP),
        }
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Outcome<S::Value> {
        self.0.take().ok_or(STOP)?.onward().pursue(|probe| seed.deserialize(probe))
    }
}

struct Variant<'r, 'a> {
    probe: Probe<'r, 'a>,
    owner: Name,
    index: usize,
}

impl<'de> EnumAccess<'de> for Variant<'_, '_> {
    type Error = SerdeError;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Outcome<(S::Value, Self)> {
        if let Some(Step::Identify(name)) = self.probe.step() {
            return Err(self.probe.run.identify(name, seed));
        }
        match seed.deserialize(U32Deserializer::new(self.index as u32)) {
            Ok(variant) => Ok((variant, Self { probe: self.probe.onward(), ..self })),
            Err(_) if self.probe.route.is_some() => Err(self.probe.run.find(Finding::Absent)),
            Err(error) => Err(error),
        }
    }
}

impl<'de> VariantAccess<'de> for Variant<'_, '_> {
    type Error = SerdeError;

    fn unit_variant(mut self) -> Outcome<()> {
        self.probe.note(Request::leaf(Kind::Unit))
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(mut self, seed: S) -> Outcome<S::Value> {
        self.probe.note(Request { members: 1, ..Request::leaf(Kind::Newtype) })?;
        // A sample's place is its variant's position; the route's only member is the first.
        let next = if self.probe.route.is_some() { 0 } else { self.index };
        Members { probe: self.probe, owner: self.owner, repeats: false, next, len: next + 1 }
            .read_next(|contents| seed.deserialize(contents))
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Outcome<V::Value> {
        self.probe.deserialize_tuple(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: &'static [Name], visitor: V) -> Outcome<V::Value> {
        self.probe.deserialize_struct("", fields, visitor)
    }
}
