//! What two machines, or a game and its files, must agree on about their classes.

pub mod bytes;
mod convert;
mod difference;
mod from_serde;
mod matching;
mod stored;

use std::fmt;

use serde::{Deserialize, Serialize};

pub(crate) use self::convert::Conversion;
pub use self::difference::Difference;
pub use self::matching::Target;
pub(crate) use self::matching::{changed, places};
pub use crate::wire::{Direction, Form};
use crate::wire::{Scalar, Shape};

/// The fields and array elements that all classes of a foreign schema may have together.
const MAX_PROPERTIES: u64 = 1 << 20;
/// What each class counts for besides its fields.
const BUILT_IN_PROPERTIES: u64 = 9;

/// Every replicated class, sorted by name. A class's id is its index.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schema(pub Vec<ClassSchema>);

impl Schema {
    /// Checks that a schema from a peer or a file is safe to lay out and to read values by.
    pub fn check_foreign(&self) -> Result<(), &'static str> {
        let is_unsound = |shape: &Shape| shape.any(&|part| matches!(part, Shape::Scalar(scalar) if !scalar.is_sound()));
        let mut properties = 0;
        for class in &self.0 {
            let location = class.location_precision.map(|precision| Scalar::Vector { precision, range: None });
            if location.is_some_and(|scalar| !scalar.is_sound()) || class.rotation_precision == Some(0) {
                return Err("a class's location or rotation precision is not a positive number");
            }
            let arguments = class.calls.iter().flat_map(|call| &call.arguments).map(|(_, shape)| shape);
            let replies = class.calls.iter().filter_map(|call| call.reply.as_ref());
            if class.fields.iter().map(|field| &field.shape).chain(arguments).chain(replies).any(is_unsound) {
                return Err("a number has an impossible width, precision or range");
            }
            properties += BUILT_IN_PROPERTIES;
            for field in &class.fields {
                properties += field.form.count(&field.shape).ok_or("a field's form does not fit its type")?;
            }
        }
        if properties > MAX_PROPERTIES {
            Err("the classes have more than 1,048,576 fields and array elements")
        } else {
            Ok(())
        }
    }
}

/// One class, with all that it inherits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClassSchema {
    /// The name that it goes by on the wire.
    pub name: String,
    /// The step of its location and velocity, if it has chosen one.
    pub location_precision: Option<f64>,
    /// The step of its rotation, if it has chosen one.
    pub rotation_precision: Option<u16>,
    /// Replicated fields: the bases' first, each class's in declaration order.
    pub fields: Vec<FieldSchema>,
    /// Replicated functions: the bases' first, each class's by name.
    pub calls: Vec<CallSchema>,
}

/// A field or function's name, with the class that declares it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MemberName {
    /// The declaring class.
    pub class: String,
    /// The member.
    pub name: String,
}

impl fmt::Display for MemberName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.class, self.name)
    }
}

/// One replicated field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FieldSchema {
    /// What it is called.
    pub name: MemberName,
    /// Its type and quantising.
    pub shape: Shape,
    /// In what pieces it travels.
    pub form: Form,
}

/// One replicated function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallSchema {
    /// What it is called.
    pub name: MemberName,
    /// Where it runs.
    pub direction: Direction,
    /// What is promised about its arrival.
    pub delivery: Delivery,
    /// Its own limit on the size of its arguments.
    pub max_size: Option<u32>,
    /// Its arguments' names, which need not agree, and types.
    pub arguments: Vec<(String, Shape)>,
    /// The type of its result, if that comes back. Files do not hold this, since they have no calls to a server.
    pub reply: Option<Shape>,
}

/// What is promised about a call's arrival.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Delivery {
    /// Exactly once and in order.
    Reliable,
    /// At most once.
    Unreliable,
    /// At most once, and never after a later call of the same function on the same actor.
    Sequenced,
}
