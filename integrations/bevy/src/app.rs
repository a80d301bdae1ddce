//! What a game adds to its `App`.

use bevy::ecs::component::Mutable;
use bevy::prelude::*;
use replicate_runtime::Predict;

use crate::driving;
use crate::net::Net;
use crate::schedule::{Batch, Follow, Following, NetSystems};

/// Methods of `App`.
pub trait ReplicateAppExt {
    /// Keeps a component on the entity of each actor that is a `T`: `app.mirror(|pawn: &Pawn| Health(pawn.health))`.
    ///
    /// It is worked out when the actor may have changed, and written only if it differs, so `Changed<Health>` means what it
    /// says. It goes one way: change the actor through [`Net`].
    fn mirror<T: ?Sized + 'static, C: Component<Mutability = Mutable> + PartialEq>(
        &mut self,
        make: impl Fn(&T) -> C + Send + Sync + 'static,
    ) -> &mut Self;

    /// Writes each `M` that actors `emit` as a message.
    fn add_emitted<M: Message>(&mut self) -> &mut Self;

    /// In each fixed step, gives what this system returns to each predicted `T` of the player at this machine. They are
    /// drawn smoothly between steps.
    fn drive<T: Predict<Input: Clone>, Marker>(&mut self, input: impl IntoSystem<(), T::Input, Marker>) -> &mut Self;
}

impl ReplicateAppExt for App {
    fn mirror<T: ?Sized + 'static, C: Component<Mutability = Mutable> + PartialEq>(
        &mut self,
        make: impl Fn(&T) -> C + Send + Sync + 'static,
    ) -> &mut Self {
        let mirror = move |net: Res<Net>, batch: Res<Batch>, mut mirrors: Query<&mut C>, mut commands: Commands| {
            for &(actor, entity) in batch.appeared.iter().chain(&batch.changed) {
                let Ok(value) = net.get_as(actor).map(&make) else { continue };
                match mirrors.get_mut(entity) {
                    Ok(mut mirror) => _ = mirror.set_if_neq(value),
                    Err(_) => _ = commands.entity(entity).try_insert(value),
                }
            }
        };
        self.add_systems(Follow, mirror.in_set(Following::Mirrors))
    }

    fn add_emitted<M: Message>(&mut self) -> &mut Self {
        let write = |mut net: ResMut<Net>, mut messages: MessageWriter<M>| _ = messages.write_batch(net.take_emitted());
        self.add_message::<M>().add_systems(Follow, write.in_set(Following::Messages))
    }

    fn drive<T: Predict<Input: Clone>, Marker>(&mut self, input: impl IntoSystem<(), T::Input, Marker>) -> &mut Self {
        self.add_systems(FixedPreUpdate, input.pipe(driving::drive::<T>).in_set(NetSystems::Drive))
    }
}
