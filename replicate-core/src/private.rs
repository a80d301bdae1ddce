//! What generated code and `replicate-runtime` call. None of it is stable.

pub use crate::codegen::*;

/// What `replicate-runtime` calls. None of it is stable.
pub mod engine {
    pub use crate::class::{Call, Class, ClassId, Flags, ForeignCall, Kind, Reads};
    pub use crate::end_reason::{Closing, END_REASONS};
    pub use crate::id::{ActorId, Origin};
    pub use crate::prefetch::{prefetch, prefetch_item, prefetch_whole};
    pub use crate::problem::PROBLEM_KINDS;
    pub use crate::reply::{NO_REPLIES, nth_ticket, ticket_number};
    pub use crate::role::nth_connection;
    pub use crate::schema::{ClassSchema, Delivery, Difference, Direction, Form, Schema, bytes};
    pub use crate::state::{
        Elements, Layout, Loss, Migration, Patch, Property, PropertyKind, PropertyValue, PropertyWords, Shadow,
        Snapshot, TooLarge, Version, builtin,
    };
    pub use crate::wire::{
        BitBuf, BitPacker, BitReader, BitUnpacker, Decoder, Flaws, Lanes, Scalar, Shape, ValueLimits, bit_length, ones,
        read_handle, standalone, unzigzag, write_handle, zigzag,
    };
    pub use crate::world::engine::{Authority, Engine, Mirror, PendingUpdate, Replica};
    pub use crate::world::motion::{CORRECTION, changes_with_age, is_moves};
    pub use crate::world::{
        Answer, Audience, Caller, ChangeTracker, DirtyFlags, LinkState, LostParent, MAX_TICK, Observer, Outbox,
        OutgoingCall, OutgoingReply, Saved, Slot, SlotIndex, Slots, Target, Tracked, Tracking, Turn, Viewer, WorldFull,
        digest_map,
    };

    /// Users' serde types, as bitcode carries them.
    pub mod serde_bridge {
        pub use crate::serde_bridge::{FORMAT, Guard, Inspected, SerdeError, decode, encode, inspect};
    }
}
