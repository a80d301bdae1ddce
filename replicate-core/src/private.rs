//! What generated code and `replicate-runtime` call. None of it is stable.

pub use crate::codegen::*;

/// What `replicate-runtime` calls. None of it is stable.
pub mod engine {
    pub use crate::class::{Call, Class, ClassId, Flags, ForeignCall, Kind, Reads};
    pub use crate::engine::{Authority, Engine, Mirror, Replica};
    pub use crate::id::{ActorId, Origin};
    pub use crate::look::Cadence;
    pub use crate::prefetch::{prefetch, prefetch_item};
    pub use crate::problem::{PROBLEM_KINDS, Problems};
    pub use crate::role::nth_connection;
    pub use crate::schema::{
        CallSchema, ClassSchema, Delivery, Difference, Direction, FieldSchema, Form, MemberName, Schema, bytes,
    };
    pub use crate::state::{
        CaptureScratch, Change, Elements, Layout, Loss, Migration, Property, PropertyKind, PropertyValue,
        PropertyWords, Shadow, Snapshot, builtin, is_newer,
    };
    pub use crate::stub::{Outbox, OutgoingCall, Target};
    pub use crate::view::{Audience, Viewer};
    pub use crate::wire::{
        BitBuf, BitPacker, BitReader, Decoder, Flaws, Lanes, Scalar, Shape, ValueLimits, bit_length, golomb_bits,
        read_handle, standalone, unzigzag, write_handle, zigzag,
    };
    pub use crate::world::{
        ChangeTracker, DirtyFlags, Extra, Grid, GridEntry, LinkState, LostParent, MAX_TICK, Player, Players, Slot,
        SlotIndex, SlotNumber, Slots, Touch, Tracked, Tracking, Turn, motion, receiving, recording, relaying, sending,
    };

    /// Users' serde types, as bitcode carries them.
    pub mod serde_bridge {
        pub use crate::serde_bridge::{FORMAT, Guard, Inspected, SerdeError, SerdeShape, decode, encode, inspect};
    }
}
