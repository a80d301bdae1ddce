//! Actors' beginnings and ends.

use std::any::TypeId;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

use super::SlotIndex;
use super::run::Task;
use super::slots::Life;
use super::{DirtyFlags, SpawnParams, World};
use crate::actor::AnyActor;
use crate::class::Actor;
use crate::class::{ClassId, Flags, class_of};
use crate::end_reason::{Closing, EndReason};
use crate::error::Refused;
use crate::id::ActorRef;
use crate::id::{ActorId, Origin};
use crate::problem::ProblemKind;
use crate::role::{NetMode, Role};
use crate::room::Room;
use crate::state::builtin::Expiry;

impl World {
    /// Adds an actor, of which this machine is the authority. Its `begin_play` runs once no other actor's code does.
    ///
    /// It is refused if its [player](SpawnParams::player) has left, if its [owner](SpawnParams::owner) is gone or is
    /// such a player's, or if its location or velocity is not finite. That is reported as a
    /// [`Problem`](crate::Problem), and the handle is `NONE`. What is then given that handle as its owner or parent is
    /// refused too.
    pub fn spawn<T: Actor>(&mut self, actor: T, params: SpawnParams) -> ActorRef<T> {
        let class = self.registry.id_of(TypeId::of::<T>(), class_of::<T>);
        let origin = if self.net_mode == NetMode::Client { Origin::Client } else { Origin::Server };
        self.batch(|world| {
            world.spawn_boxed(Err(origin), class, Box::new(actor), &params).map(|index| world.slots[index].id)
        })
        .unwrap_or(ActorId::REFUSED)
        .typed()
    }

    pub(super) fn spawn_boxed(
        &mut self,
        id: Result<ActorId, Origin>,
        class_id: ClassId,
        actor: Box<dyn AnyActor>,
        params: &SpawnParams,
    ) -> Option<SlotIndex> {
        let class = self.registry[class_id].class;
        if let Some((member, why)) = self.obstacle_to_spawning(params, id.is_ok()) {
            self.problems.report(
                ProblemKind::Refused,
                (class.name, "spawn"),
                params.connection,
                format!("{member}: {why}"),
            );
            return None;
        }
        let index = self.add(id, class_id, actor);
        let slot = &mut self.slots[index];
        (slot.rotation, slot.velocity) = (params.rotation, params.velocity);
        if params.is_player {
            slot.flags.set(Flags::PLAYER, true);
            (slot.connection, slot.remote_role) = (params.connection, Role::AutonomousProxy);
        }
        if let Some(controllers) = self.players.controllers_mut(params.connection) {
            controllers.push(index);
        }
        self.set_location(index, params.location);
        // These report their own refusals, and the actor is sound without them.
        if let Some(role) = params.remote_role {
            self.set_remote_role(index, role).ok();
        }
        if self.slots.find(params.owner).is_some() {
            self.set_owner(index, params.owner).ok();
        }
        let inherited = Some(self.slots[index].room).filter(|&room| room != Room::MAIN);
        self.move_to_room(index, params.room.or(inherited).unwrap_or(params.spawners_room));
        self.set_instigator(index, params.instigator);
        let is_served = matches!(self.net_mode, NetMode::DedicatedServer | NetMode::ListenServer);
        if is_served && !self.registry.is_registered(class_id) && self.slots[index].remote_role != Role::None {
            let detail = "the class is missing from `Classes`, so the actor stays on the server";
            self.problems.report(ProblemKind::UnregisteredClass, (class.name, "spawn"), None, detail);
        }
        self.mark_dirty(index, DirtyFlags::SPAWNED | DirtyFlags::WRITTEN | DirtyFlags::RELEVANCY);
        if !class.events.begin_play.is_empty() {
            self.enqueue(Task::BeginPlay(self.slots[index].id));
        }
        Some(index)
    }

    fn obstacle_to_spawning(&self, params: &SpawnParams, is_placed: bool) -> Option<(&'static str, Refused)> {
        let has_left = params.connection.is_some_and(|connection| !self.players.link(connection).is_up);
        // The server says who owns what a client keeps of the map.
        let owner = if is_placed && self.net_mode == NetMode::Client { ActorId::NONE } else { params.owner };
        let invalid = |vector| (!super::is_finite(vector)).then_some(Refused::InvalidNumber);
        let obstacles = [
            ("its player", has_left.then_some(Refused::NoSuchConnection)),
            ("its owner", self.obstacle_to_owning(owner)),
            ("its location", invalid(params.location)),
            ("its velocity", invalid(params.velocity)),
        ];
        obstacles.into_iter().find_map(|(member, why)| Some((member, why?)))
    }

    pub(crate) fn set_instigator(&mut self, index: SlotIndex, instigator: ActorId) {
        let slot = &self.slots[index];
        // On a client, a handle that does not resolve may be of an actor that is only out of sight.
        let may_be_absent = self.net_mode == NetMode::Client && instigator != ActorId::REFUSED;
        let refusal = match () {
            () if instigator == slot.instigator => return,
            () if slot.role != Role::Authority && !slot.flags.has(Flags::NET_TEMPORARY) => Refused::NotAuthority,
            () if instigator != ActorId::NONE && !may_be_absent && self.slots.find(instigator).is_none() => {
                Refused::Gone
            }
            () => {
                self.slots[index].instigator = instigator;
                return self.reevaluate(index);
            }
        };
        self.refuse::<()>(index, "set_instigator", refusal).ok();
    }

    /// Puts an actor in a slot and in every index, running none of its code.
    pub(super) fn add(
        &mut self,
        id: Result<ActorId, Origin>,
        class_id: ClassId,
        actor: Box<dyn AnyActor>,
    ) -> SlotIndex {
        let entry = &mut self.registry[class_id];
        let class = entry.class;
        let index = self.slots.insert(id, (class, class_id), actor);
        self.slots[index].member_index = entry.members.len() as u32;
        entry.members.push(index);
        self.searches.note(class_id, index);
        self.set_cull_distance(index, class.defaults.cull_distance);
        self.set_life_span(index, class.defaults.life_span);
        self.note_write(index);
        index
    }

    /// Destroys an actor once no actor's code is running: its `destroyed` event fires, and its handle stops resolving.
    /// What it owned lives on unowned, and what it carried detached, and neither is shown to anyone new for that.
    ///
    /// # Errors
    /// If the actor is gone already, is part of the map on every machine, or is a proxy and not a temporary one.
    pub fn destroy(&mut self, handle: ActorRef<impl ?Sized>) -> Result<(), Refused> {
        let index = self.slots.find(ActorId::of(handle)).ok_or(Refused::Gone)?;
        if let Some(why) = self.obstacle_to_destroying(index) {
            return self.refuse(index, "destroy", why);
        }
        self.queue_destroy(index, EndReason::Destroyed);
        Ok(())
    }

    pub(super) fn obstacle_to_destroying(&self, index: SlotIndex) -> Option<Refused> {
        let slot = &self.slots[index];
        if slot.flags.has(Flags::KEPT) {
            Some(Refused::Placed)
        } else {
            (slot.role != Role::Authority && !slot.flags.has(Flags::NET_TEMPORARY)).then_some(Refused::NotAuthority)
        }
    }

    /// Queues an actor's destruction, whoever it belongs to.
    pub(super) fn queue_destroy(&mut self, index: SlotIndex, reason: EndReason) {
        if self.slots[index].life == Life::Alive {
            (self.slots[index].life, self.slots[index].end_reason) = (Life::Dying, Some(reason));
            self.enqueue(Task::Destroy(self.slots[index].id));
        }
    }

    /// Takes an actor out of every index. A server's keeps its state until its last calls are sent.
    pub(super) fn remove(&mut self, index: SlotIndex) {
        // Conditions are game code, and the actor has to go even if one of them panics.
        let earlier = catch_unwind(AssertUnwindSafe(|| self.restrict_before_removal(index)));
        self.unlink(index);
        self.restrict_after_removal(earlier.unwrap_or_else(|panic| resume_unwind(panic)));
    }

    pub(super) fn unlink(&mut self, index: SlotIndex) {
        let reason = self.slots[index].end_reason.unwrap_or(EndReason::Destroyed);
        self.observe_end(index, Closing::Gone(reason));
        self.cut_ties(index);
        if let Some(time) = self.slots[index].extra().expiry.time() {
            self.expiries.remove(&(time, index));
        }
        self.grid.remove(&mut self.slots, index);
        self.searches.note(self.slots[index].class_id, index);
        let slot = &self.slots[index];
        if let Some(controllers) = self.players.controllers_mut(slot.connection)
            && slot.flags.has(Flags::PLAYER)
        {
            controllers.retain(|&controller| controller != index);
        }
        let (members, place) = (&mut self.registry[slot.class_id].members, slot.member_index);
        self.copies.forget(index, slot.id);
        members.swap_remove(place as usize);
        if let Some(&moved) = members.get(place as usize) {
            self.slots[moved].member_index = place;
        }
        self.slots.bury(index);
        self.mark_dirty(index, DirtyFlags::RELEVANCY);
        self.host.forget(index);
        self.timers.forget(index);
        self.requests.forget(index);
        self.motion.forget(index);
        if let Some(journal) = &mut self.journal {
            journal.note_end(index, self.slots[index].id, reason);
        }
        if self.dirty.is_none() {
            self.slots.release(index);
        }
    }

    pub(crate) fn tear_off(&mut self, index: SlotIndex) -> Result<(), Refused> {
        let slot = &mut self.slots[index];
        if slot.flags.has(Flags::KEPT) {
            return self.refuse(index, "tear_off", Refused::Placed);
        }
        if slot.role != Role::Authority {
            return self.refuse(index, "tear_off", Refused::NotAuthority);
        }
        if !slot.flags.has(Flags::TORN_OFF) {
            self.restrict_attached(index);
        }
        self.set_flag(index, Flags::TORN_OFF, true);
        Ok(())
    }

    /// As in Unreal, a span of zero is none.
    pub(crate) fn set_life_span(&mut self, index: SlotIndex, seconds: Option<f32>) {
        let span =
            seconds.filter(|&seconds| seconds > 0.0).and_then(|seconds| Duration::try_from_secs_f32(seconds).ok());
        let none = if self.slots[index].class.defaults.life_span.is_some() { Expiry::Never } else { Expiry::Unset };
        self.set_expiry(index, span.and_then(|span| self.now.checked_add(span)).map_or(none, Expiry::At));
    }

    pub(super) fn set_expiry(&mut self, index: SlotIndex, expiry: Expiry) {
        let old = self.slots[index].extra().expiry;
        old.time().map(|time| self.expiries.remove(&(time, index)));
        expiry.time().map(|time| self.expiries.insert((time, index)));
        if old != expiry {
            self.slots[index].extra.get_mut().expiry = expiry;
        }
    }

    pub(super) fn expire_actors(&mut self) {
        let now = self.due_by();
        let is_over = |&&(time, _): &&(Duration, SlotIndex)| time <= now;
        // Bounded, in case each death spawns an actor whose span is over at once.
        for _ in 0..self.expiries.len() {
            let Some(&(_, index)) = self.expiries.first().filter(is_over) else { break };
            self.expiries.pop_first();
            match self.obstacle_to_destroying(index) {
                None => self.queue_destroy(index, EndReason::Destroyed),
                Some(Refused::Placed) => {
                    self.set_life_span(index, None);
                    self.mark_dirty(index, DirtyFlags::WRITTEN);
                }
                // A proxy with a channel ends when the server says, which may have given it longer.
                Some(_) => {}
            }
        }
    }
}
