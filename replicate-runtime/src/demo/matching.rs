//! Pairs a demo's classes, fields and calls with those of the game as it is now, by name.

use std::collections::BTreeSet;
use std::fmt;

use replicate_core::__private::engine::{CORRECTION, Class, ClassId, Engine, Loss, Migration, serde_bridge};
use replicate_core::{Printable, World};

use super::header::Header;

/// Something in a demo that the game no longer has as it was, and that playback therefore leaves out.
///
/// The names come from the demo. `Display` escapes their control characters.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Unmatched {
    /// No class has this name, so its actors are absent.
    Class(String),
    /// This field, as `Class.field`, is gone or has another type. If it is there, it keeps its default.
    #[non_exhaustive]
    Field {
        /// Which field.
        name: String,
        /// What has become of it.
        cause: String,
    },
    /// This function, as `Class.function`, is gone or has other arguments, so its calls do not run.
    #[non_exhaustive]
    Call {
        /// Which function.
        name: String,
        /// What has become of it.
        cause: String,
    },
    /// The game has no map of this name, so only the placed actors that were recorded are there.
    MapMissing(String),
    /// The map of this name has other placed actors now. Recorded ones take the places that they had.
    MapChanged(String),
}

impl fmt::Display for Unmatched {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Class(name) => write!(f, "the class `{}` is gone", Printable(name)),
            Self::Field { name, cause } => write!(f, "the field `{}` {}", Printable(name), Printable(cause)),
            Self::Call { name, cause } => write!(f, "the call `{}` {}", Printable(name), Printable(cause)),
            Self::MapMissing(name) => write!(f, "the map \"{}\" is missing", Printable(name)),
            Self::MapChanged(name) => write!(f, "the map \"{}\" has changed", Printable(name)),
        }
    }
}

/// Where each part of a recorded class goes in one of the game's.
#[derive(Debug)]
pub struct Pairing {
    pub id: ClassId,
    pub class: &'static Class,
    pub migration: Migration,
}

/// A pairing for each of the demo's classes that the game has, and what has none.
pub fn pair(header: &Header, world: &World) -> (Vec<Option<Pairing>>, Vec<Unmatched>) {
    // A set, since every derived class repeats what its base has lost.
    let mut unmatched = BTreeSet::new();
    let pairings = header.classes.iter().map(|recorded| {
        let name = &recorded.schema.name;
        let Some((id, (class, _))) = world.classes().enumerate().find(|(_, (class, _))| class.name == name) else {
            unmatched.insert(Unmatched::Class(name.clone()));
            return None;
        };
        let migration = Migration::new(&recorded.schema, &class.schema, header.serde_format == serde_bridge::FORMAT);
        // Nobody predicts in a demo.
        let losses = migration.losses().iter().filter(|loss| loss.name.name != CORRECTION);
        unmatched.extend(losses.map(|Loss { is_call, name, cause }| {
            let (name, cause) = (name.to_string(), cause.clone());
            if *is_call { Unmatched::Call { name, cause } } else { Unmatched::Field { name, cause } }
        }));
        Some(Pairing { id: ClassId::from_usize(id), class, migration })
    });
    (pairings.collect(), unmatched.into_iter().collect())
}
