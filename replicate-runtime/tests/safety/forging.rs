//! Makes a real client send calls that its own stubs never would, by editing them while they wait to be sent.

use replicate_runtime::__private::engine::{
    ActorId, BitBuf, ClassId, Engine, LinkState, OutgoingCall, SlotIndex, Target,
};
use replicate_runtime::{ActorRef, World};

fn last_call(world: &mut World) -> &mut OutgoingCall {
    world.outbox().calls.last_mut().expect("no call is waiting")
}

/// The ids of `Pawn` and of one of its functions.
fn find(world: &World, function: &str) -> (ClassId, usize) {
    let (id, (class, _)) = world.classes().enumerate().find(|(_, (class, _))| class.name == "Pawn").unwrap();
    (ClassId::from_usize(id), class.calls.iter().position(|call| call.spec.name == function).unwrap())
}

/// Queues a call of any of `Pawn`'s functions on any actor, whatever the state of the connection.
pub fn call(world: &mut World, actor: ActorRef<impl ?Sized>, function: &str, arguments: &[u8]) {
    let ((class, call), outbox) = (find(world, function), world.outbox());
    let start = outbox.arguments.len();
    outbox.arguments.write_bytes(arguments);
    let arguments = start..outbox.arguments.len();
    outbox.calls.push(OutgoingCall {
        id: ActorId::of(actor),
        slot: SlotIndex::default(),
        class,
        call,
        target: Target::Server,
        arguments,
        ticket: None,
    });
}

/// Makes the last call name another actor.
pub fn redirect(world: &mut World, actor: ActorRef<impl ?Sized>) {
    last_call(world).id = ActorId::of(actor);
}

/// Makes one call of the last two, with each bit that is set in either. 1.5 and 2 give a NaN; 1 and 2 give infinity.
pub fn overlay(world: &mut World) {
    let second = world.outbox().calls.pop().unwrap().arguments;
    let (first, outbox) = (last_call(world).arguments.clone(), world.outbox());
    assert_eq!(first.len(), second.len());
    let (mut first, mut second, mut both) =
        (outbox.arguments.slice(first), outbox.arguments.slice(second), BitBuf::default());
    while first.remaining() > 0 {
        both.write_bit(first.read_bit() | second.read_bit());
    }
    let start = outbox.arguments.len();
    outbox.arguments.append(both.reader());
    last_call(world).arguments = start..start + both.len();
}

/// Has a client forget that its link is saturated, which would hold its unreliable calls back.
pub fn ignore_saturation(world: &mut World) {
    let link = LinkState { is_saturated: false, ..world.players().server() };
    world.replica().set_link(link);
}
