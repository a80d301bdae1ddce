//! Transforms follow actors, and actors follow the transforms that the game has changed.

use bevy::prelude::*;
use replicate_runtime::{ActorInfo, ActorRef, Rotator, Vector};

use crate::entities::{NetActor, Parent, parent_for, set_parent};
use crate::markers::Movable;
use crate::net::Net;
use crate::schedule::Batch;

/// An actor's drawn pose and its transform, when they last agreed. Only what differs from this is passed on, so
/// neither side gets its own values back rounded.
#[derive(Component, Clone, Copy, Default)]
pub(crate) struct Agreed {
    pose: (Vector, Rotator),
    translation: Vec3,
    rotation: Quat,
}

impl Agreed {
    /// Whether the game has left a transform alone since.
    pub fn is_shown_by(&self, transform: &Transform) -> bool {
        (self.translation, self.rotation) == (transform.translation, transform.rotation)
    }

    pub fn show(&mut self, translation: Vec3, rotation: Quat, transform: &mut Mut<Transform>) {
        (self.translation, self.rotation) = (translation, rotation);
        transform.set_if_neq(Transform { translation, rotation, scale: transform.scale });
    }
}

/// An entity's translation and rotation, within its parent's if it has one.
fn local(net: &Net, (location, rotation): (Vector, Rotator), parent: Parent, parent_scale: Vec3) -> (Vec3, Quat) {
    let axes = net.axes();
    let (translation, rotation) = (axes.to_bevy(location), axes.rotation_to_bevy(rotation));
    let Ok((origin, turn)) = net.info(parent.0).map(|parent| parent.drawn_pose()) else {
        return (translation, rotation);
    };
    let inverse = axes.rotation_to_bevy(turn).inverse();
    let offset = inverse * (translation - axes.to_bevy(origin)) / parent_scale;
    (if offset.is_finite() { offset } else { Vec3::ZERO }, inverse * rotation)
}

type Placed = (&'static NetActor, &'static mut Transform, &'static mut Agreed, &'static mut Parent);

fn scale_of(net: &Net, parent: Parent, placed: &Query<Placed>) -> Vec3 {
    net.entity(parent.0).and_then(|entity| placed.get(entity).ok()).map_or(Vec3::ONE, |parent| parent.1.scale)
}

pub(crate) fn place_new(
    net: Res<Net>,
    batch: Res<Batch>,
    placed: Query<Placed>,
    children: Query<&Children>,
    mut commands: Commands,
) {
    for &(actor, entity) in &batch.appeared {
        let Ok(pose) = net.info(actor).map(|info| info.drawn_pose()) else { continue };
        let parent = parent_for(&net, actor, entity, &children);
        let (translation, rotation) = local(&net, pose, parent, scale_of(&net, parent, &placed));
        let (transform, mut entity) = (Transform { translation, rotation, ..default() }, commands.entity(entity));
        #[cfg(feature = "visibility")]
        let transform = (transform, Visibility::Inherited);
        entity.insert((NetActor::new(actor), transform, Agreed { pose, translation, rotation }, parent));
    }
    // Each parent is complete by now.
    for &(actor, entity) in &batch.appeared {
        let parent = parent_for(&net, actor, entity, &children);
        if parent.0.is_some() {
            set_parent(&net, commands.entity(entity), parent);
        }
    }
}

pub(crate) fn follow_actors(
    net: Res<Net>,
    batch: Res<Batch>,
    mut placed: Query<Placed>,
    children: Query<&Children>,
    mut commands: Commands,
) {
    let net = &*net;
    let mut stale = Vec::new();
    for &(actor, entity, _) in &batch.reclassed {
        let wanted = parent_for(net, actor, entity, &children);
        if placed.get_mut(entity).is_ok_and(|(.., mut parent)| parent.set_if_neq(wanted)) {
            set_parent(net, commands.entity(entity), wanted);
            stale.push(entity);
        }
    }
    for &(actor, entity) in &batch.moved {
        let (Some(pose), Ok((_, mut transform, mut agreed, parent))) =
            (net.reported_pose(actor), placed.get_mut(entity))
        else {
            continue;
        };
        let (has_moved, has_turned) = (pose.0 != agreed.pose.0, pose.1 != agreed.pose.1);
        if parent.0.is_some() {
            stale.extend((has_moved || has_turned).then_some(entity));
        } else {
            if has_moved {
                agreed.translation = net.axes().to_bevy(pose.0);
                transform.translation = agreed.translation;
            }
            if has_turned {
                agreed.rotation = net.axes().rotation_to_bevy(pose.1);
                transform.rotation = agreed.rotation;
            }
            agreed.pose = pose;
        }
        // An attached actor keeps its own rotation, which is now another within its parent's.
        if has_turned {
            stale.extend(children.get(entity).into_iter().flatten());
        }
    }
    for entity in stale {
        let Ok((actor, .., &parent)) = placed.get(entity) else { continue };
        let Ok(pose) = net.info(actor.handle()).map(|info| info.drawn_pose()) else { continue };
        let (translation, rotation) = local(net, pose, parent, scale_of(net, parent, &placed));
        if let Ok((_, mut transform, mut agreed, _)) = placed.get_mut(entity) {
            agreed.pose = pose;
            agreed.show(translation, rotation, &mut transform);
        }
    }
}

type Changes<'w, 's> = Query<
    'w,
    's,
    (&'static NetActor, &'static Transform, &'static mut Agreed, &'static Parent),
    (With<Movable>, Changed<Transform>),
>;

pub(crate) fn follow_transforms(mut net: ResMut<Net>, mut changes: Changes, transforms: Query<&Transform>) {
    for (actor, &Transform { translation, rotation, .. }, mut agreed, &Parent(parent)) in &mut changes {
        let (has_moved, has_turned) = (translation != agreed.translation, rotation != agreed.rotation);
        let actor: ActorRef = actor.handle();
        // The actor may have been destroyed or taken away since its entity was marked.
        if !(has_moved || has_turned) || !net.info(actor).is_ok_and(|info| info.is_movable_here()) {
            continue;
        }
        let axes = net.axes();
        let parents_turn =
            net.info(parent).map_or(Quat::IDENTITY, |info: ActorInfo| axes.rotation_to_bevy(info.rotation()));
        let scale =
            net.entity(parent).and_then(|parent| transforms.get(parent).ok()).map_or(Vec3::ONE, |parent| parent.scale);
        let place = axes.to_actor(translation * scale);
        let pose = net.update(actor, |_, cx| {
            if has_turned && rotation.is_finite() {
                cx.set_rotation(axes.rotation_to_actor(parents_turn * rotation, cx.rotation()));
            }
            match (has_moved, parent.is_some(), cx.has_authority()) {
                (true, false, true) => cx.set_location(place),
                // While a correction is eased, the entity is not quite where the actor is.
                (true, false, false) => cx.set_location(place + (cx.location() - cx.drawn_location())),
                (true, true, true) => _ = cx.attach_at(parent, place),
                _ => {}
            }
            cx.drawn_pose()
        });
        if let Ok((location, turn)) = pose {
            // What only the actor's side has changed is still to be shown.
            let pose =
                (if has_moved { location } else { agreed.pose.0 }, if has_turned { turn } else { agreed.pose.1 });
            *agreed = Agreed { pose, translation, rotation };
        }
    }
}
