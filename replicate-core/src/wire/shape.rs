//! Descriptions of wire types, full enough to tell two apart and to read one with no Rust type at hand.

use std::any::TypeId;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::quantising::Rounding;
use super::scalar::Scalar;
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

/// Keeps track while one value's shape is worked out.
#[derive(Debug, Default)]
pub struct Shapes {
    enclosing: Vec<TypeId>,
    refusal: Option<String>,
    rounding: Rounding,
}

impl Shapes {
    /// Works out a shape, and why values of it cannot be sent if they cannot.
    pub(crate) fn describe(describe: impl FnOnce(&mut Self) -> Shape) -> (Shape, Option<String>) {
        let mut shapes = Self::default();
        (describe(&mut shapes), shapes.refusal)
    }

    pub(super) fn refuse(&mut self, cause: impl fmt::Display) {
        self.refusal.get_or_insert_with(|| cause.to_string());
    }

    pub(crate) fn rounding(&self) -> Rounding {
        self.rounding
    }

    /// The shape of what is written with no rounding.
    pub(super) fn unrounded(&mut self, describe: impl FnOnce(&mut Self) -> Shape) -> Shape {
        let outer = std::mem::replace(&mut self.rounding, Rounding::OnlyToRange);
        let shape = describe(self);
        self.rounding = outer;
        shape
    }

    /// The shape of a value as it is saved.
    pub(crate) fn exact(&mut self, describe: impl FnOnce(&mut Self) -> Shape) -> Shape {
        self.rounding = Rounding::Never;
        describe(self)
    }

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
    /// The shapes directly within it, in order.
    pub fn parts(&self) -> Vec<&Self> {
        match self {
            Self::Scalar(_) | Self::String | Self::Recursive(_) | Self::Serde(_) => Vec::new(),
            Self::Option(inner) | Self::Array(inner, _) | Self::List(inner) => vec![inner],
            Self::Map(key, value) => vec![key, value],
            Self::Tuple(items) | Self::Enum(_, items) => items.iter().collect(),
            Self::Struct(_, fields) => fields.iter().map(|(_, shape)| shape).collect(),
        }
    }

    /// Whether it, or a shape at any depth within it, passes a test.
    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.parts().into_iter().any(|part| part.any(test))
    }

    /// Whether its values can name actors.
    pub fn may_hold_handles(&self) -> bool {
        self.any(&|shape| matches!(shape, Self::Scalar(Scalar::Handle) | Self::Serde(_)))
    }

    /// It and another in backticks, spelled out if their names do not tell them apart.
    pub fn contrast(&self, other: &Self) -> [String; 2] {
        let look_alike = self.to_string() == other.to_string();
        [self, other].map(|shape| if look_alike { format!("`{shape:#}`") } else { format!("`{shape}`") })
    }

    /// A struct, or an enum's variant.
    pub fn structure<const N: usize>(name: &str, fields: [(&str, Shape); N]) -> Self {
        Self::Struct(name.into(), fields.into_iter().map(|(name, shape)| (name.into(), shape)).collect())
    }

    /// An enum, whose variants come from [`structure`](Self::structure).
    pub fn enumeration<const N: usize>(name: &str, variants: [Shape; N]) -> Self {
        Self::Enum(name.into(), variants.into())
    }
}
