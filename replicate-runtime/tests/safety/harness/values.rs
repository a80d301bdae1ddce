//! Any bits as a call's arguments, as a serde value, and as a schema.

use std::cell::RefCell;

use replicate_runtime::__private::engine::Caller;
use replicate_runtime::__private::engine::{
    ActorId, BitBuf, Engine, Schema, ValueLimits, nth_connection, serde_bridge,
};
use replicate_runtime::{ActorRef, SpawnParams, World};

use super::game::{Pawn, Ran, Report, classes};
use super::tape::Tape;

thread_local! {
    /// Registering classes takes a hundred times as long as decoding a value.
    static STAGE: RefCell<(World, ActorRef<Pawn>)> = {
        let mut world = World::new(classes()).unwrap();
        let pawn = world.spawn(Pawn::default(), SpawnParams::default());
        RefCell::new((world, pawn))
    };
}

/// Decoding ends in a value or an error, and a value keeps the promises that the game's bodies assert.
/// Returns 1 if there was a value.
pub fn values(input: &[u8]) -> usize {
    let tape = &mut Tape(input);
    let mut guard = ValueLimits::default().client_guard(4096);
    STAGE
        .with_borrow_mut(|(world, pawn)| match tape.below(16) {
            0 => serde_bridge::decode::<Report>(tape.0, &mut guard).is_ok(),
            1 => {
                let ours = world.schema();
                let mut bytes = serde_bridge::encode(&ours).unwrap();
                while !tape.is_empty() {
                    let at = tape.below(bytes.len());
                    bytes[at] ^= tape.byte();
                }
                serde_bridge::decode::<Schema>(&bytes, &mut guard).map(|theirs| ours.difference(&theirs)).is_ok()
            }
            choice => {
                let (slot, mut bits) = (world.slots().find(ActorId::of(*pawn)).unwrap(), BitBuf::default());
                bits.set_bytes(tape.0);
                let call = (choice - 2) % world.slots()[slot].class.calls.len();
                world.run_call(slot, call, bits.reader(), Some(Caller { connection: nth_connection(0), ticket: None }));
                !world.take_emitted::<Ran>().is_empty()
            }
        })
        .into()
}
