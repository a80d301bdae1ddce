//! What generated code calls. None of it is stable.
//!
//! `#[derive(Actor)]` describes the class to a builder, and says what it extends:
//!
//! ```text
//! impl Actor for Tank {
//!     const __NAME: &'static str = "Tank";
//!     fn __describe(class: &mut ClassBuilder<Self>) {
//!         use __private::tiers::*;
//!         class.base::<Pawn>(|a| &a.pawn, |a| &mut a.pawn);           // always first
//!         class.kind(Kind::Vehicle);                                   // one call for each class default
//!         class.implements::<dyn Damageable>(|a| a, |a| a);
//!         class.state(|a| State::is_simulated(&a.state));
//!         class.field("fuel", (&&&&Probe::<f32>::NEW).field_codec(), quantising, |a| &a.fuel, |a| &mut a.fuel)
//!             .condition("net_owner", Reads::Flags, |this, view| view.net_owner())
//!             .notify(Self::on_rep_fuel)                               // or `.notify_event()`
//!             .notify_host();
//!         // and then whatever the `#[actor]` impl blocks add
//!     }
//! }
//! impl Extends<Tank> for Tank {}
//! impl<B: Actor> Extends<B> for Tank where Pawn: Extends<B> {}
//! impl Extends<dyn Damageable> for Tank {}
//! ```
//!
//! `precision` and `range` fill a [`Quantising`], and need [`TakesPrecision`] and [`TakesRange`] of the type.
//!
//! An `#[actor]` impl block adds its events (`class.tick(Self::tick)`) and calls. A call that arrives is decoded and
//! handed to the stub, where it is routed to run:
//!
//! ```text
//! class.call(CallSpec { name: "server_fire", direction, delivery, rate, max_size }, |this, cx, arguments| {
//!     let aim = arguments.value::<Vector>((&&Probe::<Vector>::NEW).value_codec(), quantising)?;
//!     arguments.finish()?;
//!     this.server_fire(cx, aim);
//!     Ok(())
//! })
//! .argument::<Vector>("aim", (&&Probe::<Vector>::NEW).value_codec(), quantising);
//!
//! fn server_fire(&mut self, cx: &mut Context<Self>, aim: Vector) {
//!     let route = Route::of(self, cx, "server_fire", Direction::Server, Gate::Default);
//!     if route.runs_here() && let Err(reject) = self.validate_server_fire(cx, &aim) {
//!         return StubReturn::not_run(route.reject(cx, reject));
//!     }
//!     if let Err(why) = route.finish(cx, &|arguments| arguments.value(codec, quantising, &aim)) {
//!         return StubReturn::not_run(why);
//!     }
//!     // the body
//! }
//! ```
//!
//! A `#[function]` or `#[event]` starts with [`runs_here`]. The world gates `state_code` by the actor's state, so its
//! stub's gate is `Simulated` unless it says `authority`.
//!
//! `#[derive(NetValue)]` writes each field with its `value_codec()` through [`Codec`], after [`Encoder::variant`] in an
//! enum. Its shape is `shapes.named::<Self>(name, |shapes| Shape::structure(name, [(field, shape), ..]))`, or
//! [`Shape::enumeration`] of such structures.

pub use crate::class::{CallBuilder, CallSpec, ClassBuilder, FieldBuilder, Kind, Probe, Reads, SerdeField, tiers};
pub use crate::schema::{Delivery, Direction};
pub use crate::stub::{ArgumentWriter, Arguments, Gate, Route, StubReturn, runs_here};
pub use crate::wire::{
    Codec, DecodeError, Decoder, Encoder, Mapping, Packed, Quantising, Sequence, Serde, SerdeValue, Shape, Shapes,
    TakesPrecision, TakesRange,
};

/// What `replicate-runtime` calls. None of it is stable.
pub mod engine {
    pub use crate::class::{Call, Class, ClassId, Flags, Kind, Reads};
    pub use crate::handle::{ActorId, Origin};
    pub use crate::look::Cadence;
    pub use crate::problem::{Printable, Problems};
    pub use crate::role::nth_connection;
    pub use crate::schema::{
        CallSchema, ClassSchema, Delivery, Difference, Direction, FieldSchema, Form, MemberName, Schema,
    };
    pub use crate::serde_bridge;
    pub use crate::state::{
        CaptureScratch, Change, Elements, Layout, Shadow, Snapshot, Unit, UnitKind, UnitWords, builtin, is_newer,
    };
    pub use crate::stub::{Outbox, OutgoingCall, Target};
    pub use crate::view::{Audience, Viewer};
    pub use crate::wire::{
        BitBuf, BitReader, Flaws, Lanes, Scalar, Shape, ValueLimits, bit_length, read_handle, unzigzag, write_handle,
        zigzag,
    };
    pub use crate::world::{
        Extra, Grid, GridEntry, LinkState, Player, Players, Slot, Slots, Touch, receiving, sending,
    };
}
