//! All that a save holds of one actor, besides its fields.

use replicate_derive::NetValue;

use crate::class::Flags;
use crate::id::{ActorId, ActorRef};
use crate::math::{Rotator, Vector};
use crate::motion::{Movement, Pose};
use crate::role::{ConnectionId, Role, nth_connection};
use crate::room::Room;
use crate::serde_bridge::Guard;
use crate::wire::{
    BitBuf, BitReader, Decoder, Encoder, Flaws, NetValue, Quantising, Scalar, read_handle, write_handle,
};
use crate::world::slots::{Access, Answers};
use crate::world::{Slot, is_finite};

/// These follow from the class, the map or the connection.
pub(super) const UNSAVED: Flags = Flags::KEPT.union(Flags::SIMULATED).union(Flags::SPENT_FOR_OWNER);

/// A rule's answer to a stranger, whether it asked who was looking, and the connections that got another.
pub(super) type SavedAnswers = (Access, bool, Vec<(u64, Access)>);

pub(super) fn save_answers(answers: &Answers) -> SavedAnswers {
    (answers.stranger, answers.is_personal, answers.exceptions.iter().map(|&(to, access)| (to.get(), access)).collect())
}

pub(super) fn connection(number: u64) -> ConnectionId {
    nth_connection(number.saturating_sub(1))
}

/// What most actors have as their class gives it. A setting that is saved as `None` follows the class of a later build. Times
/// are the nanoseconds that are left.
#[derive(NetValue, Debug, Default, PartialEq)]
#[net(crate = crate)]
pub(super) struct Unusual {
    pub flags_set: u16,
    pub flags_cleared: u16,
    pub remote_role: Option<Role>,
    pub cull_distance: Option<f32>,
    pub update_frequency: Option<f32>,
    pub always_relevant_distance: Option<Option<f32>>,
    pub ambient_radius: Option<f32>,
    pub priority: Option<f32>,
    /// `Some(None)` if its class's has been lifted.
    pub life_span: Option<Option<u64>>,
    pub instigator: ActorRef,
    pub parent: Option<(ActorRef, [f32; 3])>,
    pub base: Option<(ActorRef, [f32; 3], i32)>,
    /// These four are a controller's.
    pub connection: Option<u64>,
    pub view_target: ActorRef,
    pub view_location: Option<[f32; 3]>,
    pub replicate_all_pawns: bool,
    /// With its cull distance.
    pub lost_parent: Option<(SavedAnswers, f32)>,
    /// Each with its condition's place and whether that is for the opening, or with none for `is_relevant_to`.
    pub lost_rules: Vec<(Option<(u32, bool)>, SavedAnswers)>,
    /// Each has its method's place, its number, its time and its period.
    pub timers: Vec<(u32, u64, u64, Option<u64>)>,
}

impl Unusual {
    fn is_sound(&self) -> bool {
        let vectors = [self.parent.map(|parent| parent.1), self.base.map(|base| base.1), self.view_location];
        let lost_distance = self.lost_parent.as_ref().map(|parent| parent.1);
        let amounts = [
            self.cull_distance,
            self.update_frequency,
            self.always_relevant_distance.flatten(),
            self.ambient_radius,
            self.priority,
            lost_distance,
        ];
        vectors.into_iter().flatten().all(|vector| is_finite(vector.into()))
            && amounts.into_iter().flatten().all(|amount| amount >= 0.0)
            && self.remote_role != Some(Role::Authority)
            && (self.parent.is_none() || self.base.is_none())
            && self
                .timers
                .iter()
                .all(|&(_, number, _, period)| number < 1 << 60 && period.is_none_or(|period| period >= 1_000_000))
    }
}

#[derive(Debug)]
pub(super) struct Record {
    pub id: ActorId,
    /// Its place among the save's.
    pub class: usize,
    pub movement: Movement,
    pub owner: ActorId,
    pub room: Room,
    pub unusual: Option<Box<Unusual>>,
}

fn write_vector(vector: Vector, out: &mut BitBuf) {
    let [x, y, z] = vector.to_array().map(|part| u64::from(part.to_bits()));
    if out.write_bit(x | y | z != 0) {
        [x, y, z].into_iter().for_each(|part| out.write(part, 32));
    }
}

fn read_vector(input: &mut BitReader<'_>) -> Vector {
    if input.read_bit() { [(); 3].map(|()| f32::from_bits(input.read(32) as u32)).into() } else { Vector::ZERO }
}

impl Record {
    pub fn write(slot: &Slot, unusual: &Unusual, out: &mut BitBuf) {
        write_handle(slot.id, out);
        out.write_varint(slot.class_id.as_usize() as u64);
        write_vector(slot.location, out);
        write_vector(slot.velocity, out);
        Scalar::Rotator.write(Scalar::Rotator.quantise_rotator(slot.rotation), out);
        write_handle(slot.owner, out);
        out.write_varint(slot.room.0.into());
        if out.write_bit(*unusual != Unusual::default()) {
            unusual.__write(&Quantising::EXACT, &mut Encoder::new(out, &mut Flaws::default(), u32::MAX).exact());
        }
    }

    pub fn read(input: &mut BitReader<'_>, guard: &mut Guard) -> Option<Self> {
        let (id, class) = (read_handle(input), usize::try_from(input.read_varint()).ok()?);
        let (location, velocity) = (read_vector(input), read_vector(input));
        let rotation: Rotator = Scalar::Rotator.restore_rotator(Scalar::Rotator.read(input));
        let (owner, room) = (read_handle(input), Room(input.read_varint().try_into().ok()?));
        let mut unusual = None;
        if input.read_bit() {
            let mut rest = Decoder::new(*input, guard).exact();
            unusual = Some(Box::new(Unusual::__read(&Quantising::EXACT, &mut rest).ok().filter(Unusual::is_sound)?));
            rest.check().ok()?;
            input.take((input.remaining() - rest.bits().remaining()) as u64);
        }
        let movement = Movement { pose: Pose { location, rotation }, velocity };
        (!input.has_failed() && is_finite(location) && is_finite(velocity)).then_some(Self {
            id,
            class,
            movement,
            owner,
            room,
            unusual,
        })
    }

    /// What it is attached to or stands on.
    pub fn carrier(&self) -> ActorId {
        let unusual = self.unusual.as_deref();
        let carrier =
            unusual.and_then(|unusual| unusual.parent.map(|parent| parent.0).or(unusual.base.map(|base| base.0)));
        carrier.map_or(ActorId::NONE, ActorId::of)
    }
}
