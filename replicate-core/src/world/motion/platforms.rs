//! Shows a step the platforms near it where its player saw them.
//!
//! A client draws a platform in the past, so a move says where it saw each. The server checks that against where the
//! platform has been, and runs the step with the same numbers. So both get one result, whatever the lag or the loss.

use std::mem;

use crate::id::ActorId;
use crate::math::{Rotator, Vector};
use crate::motion::{Movement, Pose, ViewTime};
use crate::wire::{BitBuf, BitReader, read_handle, write_handle};
use crate::world::{Slot, SlotIndex, World};

/// A move tells of so many platforms at most, the nearest.
const MAX_SIGHTS: usize = 4;
/// It also tells of those that may come within reach in so many seconds, which a replay would find there.
const FORESIGHT: f32 = 0.5;
/// A client may have seen a platform as it was so many seconds earlier or later than it says.
const SLACK: f64 = 0.15;

/// A platform as a player saw it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sight {
    id: ActorId,
    seen: Movement,
}

/// Reads what follows a move's input.
pub(super) fn read_sights(mut bits: BitReader<'_>) -> Vec<Sight> {
    let next = || {
        let id = (bits.remaining() > 0).then(|| read_handle(&mut bits))?;
        let [location, velocity] = [(); 2].map(|()| [(); 3].map(|()| f32::from_bits(bits.read(32) as u32)).into());
        let [pitch, yaw, roll] = [(); 3].map(|()| bits.read(16) as i32);
        let pose = Pose { location, rotation: Rotator::new(pitch, yaw, roll) };
        (!bits.has_failed()).then_some(Sight { id, seen: Movement { pose, velocity } })
    };
    std::iter::from_fn(next).take(MAX_SIGHTS).collect()
}

/// The greatest difference between two rotations' angles.
fn turn(a: Rotator, b: Rotator) -> u16 {
    [a.pitch.wrapping_sub(b.pitch), a.yaw.wrapping_sub(b.yaw), a.roll.wrapping_sub(b.roll)]
        .into_iter()
        .fold(0, |most, angle| most.max((angle as i16).unsigned_abs()))
}

impl World {
    /// The platforms that an actor stands on or is near, with their distances.
    fn platforms_near(&self, actor: &Slot) -> impl Iterator<Item = (&Slot, f32)> {
        self.motion.platforms.iter().flat_map(move |&(class, reach)| {
            self.registry[class].members.iter().filter_map(move |&index| {
                let platform = &self.slots[index];
                let distance = if platform.id == actor.extra().footing.base {
                    0.0
                } else {
                    platform.location.distance(actor.location)
                };
                let is_near = distance <= reach + platform.velocity.length() * FORESIGHT && platform.room == actor.room;
                (is_near && platform.id != actor.id).then_some((platform, distance))
            })
        })
    }

    /// Adds to a client's input the platforms as it draws them. The widths are fixed, so few bytes differ between moves.
    pub(super) fn write_sights(&self, index: SlotIndex, out: &mut BitBuf) {
        let mut near: Vec<_> = self.platforms_near(&self.slots[index]).collect();
        near.sort_by(|a, b| a.1.total_cmp(&b.1));
        near.truncate(MAX_SIGHTS);
        near.sort_by_key(|(platform, _)| platform.id);
        for (platform, _) in near {
            let Pose { location, rotation: Rotator { pitch, yaw, roll } } = self.drawn_pose(platform);
            write_handle(platform.id, out);
            [location, platform.velocity]
                .iter()
                .flat_map(|vector| vector.to_array())
                .for_each(|part| out.write(part.to_bits().into(), 32));
            [pitch, yaw, roll].into_iter().for_each(|angle| out.write((angle as u16).into(), 16));
        }
    }

    /// On a server, what a client's step is to see: its own word where that is credible, and else the server's memory.
    pub(super) fn check_sights(&self, index: SlotIndex, view: ViewTime, claimed: &[Sight]) -> Vec<Sight> {
        let rewound = self.rewind(index, view);
        let told = claimed.iter().filter_map(|sight| self.slots.get(sight.id));
        let told = told.filter(|slot| slot.class.defaults.motion.platform.is_some() && slot.id != self.slots[index].id);
        let check = |platform: &Slot| {
            let [before, pose, after] = [-SLACK, 0.0, SLACK].map(|shift| rewound.shifted(platform, shift));
            let (travel, step) = (
                pose.location.distance(before.location).max(pose.location.distance(after.location)),
                platform.class.layout.movement.location_step() as f32,
            );
            let turned = u32::from(turn(pose.rotation, before.rotation).max(turn(pose.rotation, after.rotation)));
            let is_credible = |seen: &Movement| {
                seen.pose.location.distance(pose.location) <= travel + 2.0 * step
                    && u32::from(turn(seen.pose.rotation, pose.rotation))
                        <= turned + u32::from(platform.class.schema.rotation_precision.unwrap_or(1))
                    && seen.velocity.length()
                        <= platform.velocity.length().max(travel / SLACK as f32) * 1.5 + 2.0 * step
            };
            let seen = claimed.iter().find(|sight| sight.id == platform.id).map(|sight| sight.seen).filter(is_credible);
            Sight { id: platform.id, seen: seen.unwrap_or(Movement { pose, velocity: platform.velocity }) }
        };
        let mut sights: Vec<_> =
            told.chain(self.platforms_near(&self.slots[index]).map(|(platform, _)| platform)).map(check).collect();
        sights.sort_by_key(|sight| sight.id);
        sights.dedup_by_key(|sight| sight.id);
        sights
    }

    /// Exchanges each platform's movement with that of its sight, and tells nobody. A second call undoes the first.
    pub(super) fn swap_sights(&mut self, sights: &mut [Sight]) {
        for Sight { id, seen } in sights {
            if let Some(index) = self.slots.find(*id) {
                let slot = &mut self.slots[index];
                mem::swap::<Vector>(&mut slot.location, &mut seen.pose.location);
                mem::swap(&mut slot.rotation, &mut seen.pose.rotation);
                mem::swap(&mut slot.velocity, &mut seen.velocity);
            }
        }
    }
}
