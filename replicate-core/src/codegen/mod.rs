//! What generated code calls, and nothing else does. `docs/expansion.md` shows that code for a small actor.

#![allow(missing_docs, reason = "a tier's trait and method are explained where its table is")]

mod blocks;
mod codecs;
mod conditions;
mod console;
mod handlers;
mod inheritance;
mod nested_actors;
mod overrides;
mod probe;
mod returns;
mod stub;
mod thread_safety;

pub use blocks::{Block, BlockOf, ClassOf, OnlyOneActorBlockMayOmitPart, Part, is_actor};
pub use conditions::value_in_condition;
pub use console::Returned;
pub use handlers::Handler;
pub use inheritance::Lists;
pub use overrides::{HasBase, HasState, HasVirtual, Wanted, dispatch, has_virtual, receiver, with_base};
pub use probe::Probe;
pub use returns::{not_run, or_default, sent, sent_or_default};
pub use stub::{RoleFilter, Route, admit, runs_here};
pub use thread_safety::{Checked, is_send, is_sync};

pub use crate::class::{CallSpec, ClassBuilder, Declarations, Declares, Kind, Reads, Variant, class_of, component_of};
pub use crate::schema::{Delivery, Direction};
pub use crate::state::Collection;
pub use crate::wire::{
    Codec, DecodeError, Decoder, Encoder, FieldCodec, Form, PieceReader, PieceWriter, Quantising, Record, Shape, Shapes,
};
pub use crate::world::motion::Smoothing;

/// The traits that probes need in scope. The game's own types are named in that scope too, so these have no names.
pub mod tiers {
    pub use super::blocks::{NoBlock as _, NoDeclarations as _};
    pub use super::codecs::{
        ArgumentTier as _, FieldTier as _, MemberTier as _, Unsendable as _, UnsendableSlice as _, ValueTier as _,
    };
    pub use super::conditions::{ComparableTier as _, ContainerTier as _, DirectTier as _, PlainTier as _};
    pub use super::console::{ParsedValue as _, ParserTier as _, ReplyTier as _};
    pub use super::handlers::{FittingHandler as _, UnfitHandler as _};
    pub use super::inheritance::{OwnStep as _, OwnValidator as _, Reimplement as _};
    pub use super::nested_actors::{NestedActor as _, NoNestedActor as _};
}
