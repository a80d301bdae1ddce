//! The classes that a game replicates.

use super::actor::{Actor, class_of};
use super::foreign::foreign_class;
use super::table::Class;
use crate::schema::Schema;
use crate::state::Snapshot;

/// The actor classes of a game. Client and server need the same ones, in any order, so list them in one function that
/// both call.
///
/// ```
/// # use replicate_core::{Classes, World, prelude::*};
/// #[derive(Actor, Default)]
/// struct Player;
///
/// #[derive(Actor, Default)]
/// struct Door;
///
/// fn classes() -> Classes {
///     Classes::new().with::<Player>().with::<Door>()
/// }
///
/// assert!(World::new(classes()).is_ok());
/// ```
#[derive(Clone, Debug, Default)]
pub struct Classes(Vec<&'static Class>);

impl Classes {
    /// No classes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds `T` and its bases.
    #[must_use]
    pub fn with<T: Actor>(mut self) -> Self {
        for class in class_of::<T>().lineage() {
            if !self.0.iter().any(|known| known.type_id == class.type_id) {
                self.0.push(class);
            }
        }
        self
    }

    pub(crate) fn foreign(schema: Schema, defaults: Vec<Snapshot>) -> Self {
        Self(schema.0.into_iter().zip(defaults).map(|(class, state)| foreign_class(class, state)).collect())
    }

    /// By name, which is the order that both sides agree on.
    pub(crate) fn into_sorted(mut self) -> Vec<&'static Class> {
        self.0.sort_by_key(|class| class.name);
        self.0
    }
}
