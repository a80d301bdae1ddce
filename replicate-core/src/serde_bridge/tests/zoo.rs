//! Types that between them use all of serde's data model.

use std::collections::BTreeMap;
use std::fmt;
use std::net::IpAddr;
use std::num::NonZeroU32;
use std::time::Duration;

use serde::de::Visitor;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::serde_bridge::HANDLE;

#[derive(Clone, Debug, PartialEq)]
pub struct Ref(pub u64);

impl Serialize for Ref {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_newtype_struct(HANDLE, &self.0)
    }
}

impl<'de> Deserialize<'de> for Ref {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct RefVisitor;
        impl<'de> Visitor<'de> for RefVisitor {
            type Value = Ref;
            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a handle")
            }
            fn visit_newtype_struct<D: Deserializer<'de>>(self, from: D) -> Result<Ref, D::Error> {
                u64::deserialize(from).map(Ref)
            }
            fn visit_u64<E>(self, handle: u64) -> Result<Ref, E> {
                Ok(Ref(handle))
            }
        }
        deserializer.deserialize_newtype_struct(HANDLE, RefVisitor)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hit {
    pub damage: u16,
    pub part: Part,
    pub by: Option<Ref>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Part {
    Head,
    Limb(u8),
    Point(f32, f64),
    Armour { name: String },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Tree {
    Fork(Box<Tree>, Box<Tree>),
    Leaf,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct List(pub Option<Box<List>>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Marker;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Everything {
    pub unsigned: (u8, u16, u32, u64, u128),
    pub signed: Vec<(i8, i16, i32, i64, i128)>,
    pub flags: [bool; 3],
    pub letter: (char,),
    pub bytes: std::ffi::CString,
    pub checked: (NonZeroU32, IpAddr, Duration),
    pub hits: BTreeMap<String, Vec<Hit>>,
    pub trees: Vec<Tree>,
    pub list: List,
    pub nothing: Vec<(Marker, ())>,
    pub outcome: Result<u8, String>,
}

pub fn hits() -> Vec<Hit> {
    let parts = [Part::Point(0.5, -2.0), Part::Head, Part::Armour { name: "écu".into() }, Part::Limb(3), Part::Head];
    parts
        .into_iter()
        .zip(1..)
        .map(|(part, n)| Hit { damage: n, part, by: (n % 2 == 0).then(|| Ref(n.into())) })
        .collect()
}

pub fn tree(levels: u32) -> Tree {
    if levels == 0 { Tree::Leaf } else { Tree::Fork(Box::new(tree(levels - 1)), Box::new(tree(levels - 1))) }
}

pub fn everything() -> Everything {
    Everything {
        unsigned: (1, 300, 70_000, u64::MAX, u128::MAX),
        signed: (-4..4).map(|n| (n, n.into(), n.into(), n.into(), n.into())).collect(),
        flags: [true, false, true],
        letter: ('ß',),
        bytes: c"raw".into(),
        checked: (NonZeroU32::MAX, IpAddr::from([127, 0, 0, 1]), Duration::from_millis(1500)),
        hits: BTreeMap::from([(String::new(), Vec::new()), ("ann".into(), hits())]),
        trees: (0..4).map(tree).collect(),
        list: List(Some(Box::new(List(None)))),
        nothing: vec![(Marker, ()); 300],
        outcome: Err("no".into()),
    }
}
