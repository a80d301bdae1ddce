//! Descriptions of wire types, full enough to tell two apart and to read one with no Rust type at hand.

use std::any::TypeId;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::scalar::{NO_STEP, Scalar};
use crate::serde_bridge::SerdeShape;

/// What a value looks like on the wire. `{:#}` spells out named types.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Shape {
    /// See [`Scalar`].
    Scalar(Scalar),
    /// A byte count, and UTF-8.
    String,
    /// A bit, and the value if the bit is set.
    Option(Box<Shape>),
    /// Each value in turn.
    Tuple(Vec<Shape>),
    /// So many values.
    Array(Box<Shape>, u32),
    /// A count, and the values.
    List(Box<Shape>),
    /// A count, and the keys with their values.
    Map(Box<Shape>, Box<Shape>),
    /// A name, and each field in turn.
    Struct(String, Vec<(String, Shape)>),
    /// A name and variants, each a `Struct`: the variant's index in as few bits as all need, and its fields.
    Enum(String, Vec<Shape>),
    /// The enclosing `Struct` or `Enum` of this name.
    Recursive(String),
    /// Bytes from bitcode.
    Serde(SerdeShape),
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spelled_out = f.alternate();
        let text = |shape: &Shape| if spelled_out { format!("{shape:#}") } else { shape.to_string() };
        let list = |shapes: &[Shape]| shapes.iter().map(text).collect::<Vec<_>>().join(", ");
        match self {
            Self::Scalar(scalar) => scalar.fmt(f),
            Self::String => f.write_str("String"),
            Self::Option(inner) => write!(f, "Option<{}>", text(inner)),
            Self::Tuple(items) => write!(f, "({})", list(items)),
            Self::Array(item, len) => write!(f, "[{}; {len}]", text(item)),
            Self::List(item) => write!(f, "Vec<{}>", text(item)),
            Self::Map(key, value) => write!(f, "Map<{}, {}>", text(key), text(value)),
            Self::Struct(name, fields) if spelled_out && !fields.is_empty() => {
                let fields: Vec<_> = fields.iter().map(|(name, shape)| format!("{name}: {shape:#}")).collect();
                write!(f, "{name} {{ {} }}", fields.join(", "))
            }
            Self::Enum(name, variants) if spelled_out => write!(f, "enum {name} {{ {} }}", list(variants)),
            Self::Struct(name, _) | Self::Enum(name, _) | Self::Recursive(name) => f.write_str(name),
            Self::Serde(shape) if spelled_out => write!(f, "serde {}", shape.expanded()),
            Self::Serde(shape) => shape.fmt(f),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scaled = |range: Option<(i64, i64)>, step: f64| {
            range.map(|(least, most)| (least as f64 / step.recip(), most as f64 / step.recip()))
        };
        let (name, precision, range) = match *self {
            Self::Bool => ("bool".into(), None, None),
            Self::Int { bits, signed, range } => {
                (format!("{}{bits}", if signed { 'i' } else { 'u' }), None, scaled(range, 1.0))
            }
            Self::Float { bits, range } => (format!("f{bits}"), None, range),
            Self::Steps { bits, precision, range } => (format!("f{bits}"), Some(precision), scaled(range, precision)),
            Self::Vector { precision: NO_STEP, .. } => ("unrounded Vector".into(), None, None),
            Self::Vector { precision, range } => ("Vector".into(), Some(precision), scaled(range, precision)),
            Self::FineVector { range } => ("Vector".into(), None, range),
            Self::Location => ("location".into(), None, None),
            Self::Rotator => ("Rotator".into(), None, None),
            Self::CoarseRotator { precision } => ("Rotator".into(), Some(precision.into()), None),
            Self::Handle => ("ActorRef".into(), None, None),
        };
        f.write_str(&name)?;
        if let Some(precision) = precision {
            write!(f, " at precision {precision}")?;
        }
        range.map_or(Ok(()), |(least, most)| write!(f, " in {least}..={most}"))
    }
}

/// Keeps track while one value's shape is worked out.
#[derive(Debug, Default)]
pub struct Shapes {
    enclosing: Vec<TypeId>,
    pub(crate) error: Option<String>,
    pub(crate) is_unrounded: bool,
}

impl Shapes {
    /// The shape of the struct or enum `T`, which may contain itself.
    pub fn named<T: 'static>(&mut self, name: &str, describe: fn(&mut Self) -> Shape) -> Shape {
        if self.enclosing.contains(&TypeId::of::<T>()) {
            return Shape::Recursive(name.into());
        }
        self.enclosing.push(TypeId::of::<T>());
        let shape = describe(self);
        self.enclosing.pop();
        shape
    }
}

impl Shape {
    /// A struct, or an enum's variant.
    pub fn structure<const N: usize>(name: &str, fields: [(&str, Shape); N]) -> Self {
        Self::Struct(name.into(), fields.into_iter().map(|(name, shape)| (name.into(), shape)).collect())
    }

    /// An enum, whose variants come from [`structure`](Self::structure).
    pub fn enumeration<const N: usize>(name: &str, variants: [Shape; N]) -> Self {
        Self::Enum(name.into(), variants.into())
    }
}
