//! Predicted pawns that get their input at Bevy's fixed step.

use bevy::prelude::*;
use replicate_runtime::Predict;

use crate::entities::{NetActor, Parent};
use crate::markers::{Is, LocallyOwned};
use crate::net::Net;
use crate::placement::Agreed;

/// From the end of a pawn's last step back to its start. Frames fall between steps, so it is drawn part of the way.
#[derive(Component)]
pub(crate) struct Stride(Vec3, Quat);

pub(crate) fn drive<T: Predict<Input: Clone>>(
    In(input): In<T::Input>,
    mut net: ResMut<Net>,
    time: Res<Time>,
    pawns: Query<(Entity, &Is<T>), With<LocallyOwned>>,
    mut commands: Commands,
) {
    let axes = net.axes();
    for (entity, pawn) in &pawns {
        let stride = net.update(pawn.handle(), |pawn, cx| {
            let (location, rotation) = (cx.location(), axes.rotation_to_bevy(cx.rotation()));
            // It is absorbed unless the pawn is autonomous, and any other failure is reported as a problem.
            pawn.drive(cx, input.clone(), time.delta_secs()).ok()?;
            Some(Stride(
                axes.to_bevy(location - cx.location()),
                rotation * axes.rotation_to_bevy(cx.rotation()).inverse(),
            ))
        });
        match stride {
            Ok(Some(stride)) => commands.entity(entity).try_insert(stride),
            _ => commands.entity(entity).try_remove::<Stride>(),
        };
    }
}

type Pawns<'w, 's> = Query<
    'w,
    's,
    (&'static NetActor, &'static Stride, &'static Parent, &'static mut Agreed, &'static mut Transform),
    With<LocallyOwned>,
>;

pub(crate) fn draw_between_steps(net: Res<Net>, time: Res<Time<Fixed>>, mut pawns: Pawns) {
    let (axes, behind) = (net.axes(), (1.0 - time.overstep_fraction()).max(0.0));
    for (actor, &Stride(back, turn), parent, mut agreed, mut transform) in &mut pawns {
        if let Some((location, rotation)) =
            net.info(actor.handle()).ok().filter(|_| parent.0.is_none()).map(|info| info.drawn_pose())
            && agreed.is_shown_by(&transform)
        {
            let rotation = Quat::IDENTITY.slerp(turn, behind) * axes.rotation_to_bevy(rotation);
            agreed.show(axes.to_bevy(location) + back * behind, rotation, &mut transform);
        }
    }
}
