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
mod table;

pub use actor::{Actor, class_of};
pub use builder::ClassBuilder;
pub(crate) use builder::OnRep;
pub use classes::Classes;
pub use declarations::Declarations;
pub use defaults::{Flags, Kind};
pub use error::ClassError;
pub use foreign::ForeignCall;
pub(crate) use foreign::MirroredActor;
pub use members::{Call, CallSpec, Field, Reads};
pub(crate) use members::{Command, Event, Notify};
pub use table::{Class, ClassId};
