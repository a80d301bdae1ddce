//! What generated code calls. `docs/expansion.md` shows that code for a small actor.

pub use crate::class::{CallSpec, ClassBuilder, Handler, Kind, OnlyOneActorBlockMayOmitPart, Probe, Reads, tiers};
pub use crate::console::{Reply, admit};
pub use crate::returns::{not_run, or_default, sent, sent_or_default};
pub use crate::schema::{Delivery, Direction};
pub use crate::stub::{Gate, Route, runs_here};
pub use crate::wire::{Codec, DecodeError, Decoder, Encoder, Quantising, Shape, Shapes};
pub use crate::world::motion::Smoothing;
