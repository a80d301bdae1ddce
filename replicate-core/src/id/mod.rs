//! The numbers inside handles.

mod actor_id;
mod run;

pub use actor_id::{ActorId, Origin, RunTag};
pub(crate) use run::{Run, from_serde, in_transit, to_serde};
