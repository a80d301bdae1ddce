//! What the library knows about each actor type: one table, built once from the generated description.

mod actor;
mod builder;
pub(crate) mod capture;
mod classes;
mod declarations;
mod defaults;
mod erased;
mod error;
mod field;
mod foreign;
mod members;
mod saving;
mod table;

pub use actor::{Actor, ActorComponent, class_of, component_of};
pub use builder::ClassBuilder;
pub(crate) use builder::OnRep;
pub use classes::Classes;
pub use declarations::{Declarations, Declares};
pub use defaults::{Flags, Kind};
pub(crate) use erased::{Hook, PartId, typed_mut};
pub use error::ClassError;
pub use foreign::ForeignCall;
pub(crate) use foreign::MirroredActor;
pub use members::{Call, CallSpec, Field, Reads, Variant};
pub(crate) use members::{Command, Handlers, Notify};
pub(crate) use saving::SavedTimer;
pub(crate) use table::Caster;
pub use table::{Class, ClassId};
