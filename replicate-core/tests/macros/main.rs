//! The macros, as a crate that depends on the core alone uses them.

mod classes;
mod console;
mod game;
#[cfg(feature = "glam")]
mod glam_types;
mod stubs;
mod values;

use std::time::Duration;

use replicate_core::{Classes, World, prelude::*};

/// A standalone world with one default actor of a class.
fn world_with<T: Actor>() -> (World, ActorRef<T>) {
    let mut world = World::new(Classes::new().with::<T>()).unwrap();
    let actor = world.spawn(T::default(), SpawnParams::default());
    (world, actor)
}

/// What a client would hold after `write`. A `notify_host` handler is given its old value as that was on the wire, so
/// this writes, resets the actor, and takes what the second notify has emitted.
fn as_sent<T: Actor, V: Send + Sync + 'static>(write: impl FnOnce(&mut T)) -> V {
    let (mut world, actor) = world_with::<T>();
    world.update(actor, |actor, _| write(actor)).unwrap();
    world.tick(Duration::from_millis(30));
    world.update(actor, |actor, _| *actor = T::default()).unwrap();
    world.tick(Duration::from_millis(30));
    let mut seen = world.take_emitted::<V>();
    assert_eq!(seen.len(), 2, "one notify for the write and one for the reset");
    seen.remove(1)
}

/// What becomes of `$value` in a field of type `$Type` with these options.
macro_rules! sent {
    ($Type:ty = $value:expr $(, $option:meta)*) => {{
        #[derive(Actor, Default)]
        struct Holder {
            #[replicated(notify_host $(, $option)*)]
            value: $Type,
        }

        impl Holder {
            fn on_rep_value(&mut self, cx: &mut Context<Self>, old: $Type) {
                cx.emit(old);
            }
        }

        crate::as_sent::<Holder, $Type>(|holder| holder.value = $value)
    }};
}
use sent;
