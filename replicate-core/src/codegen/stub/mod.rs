//! What a generated stub does before its body: decide whether the call runs here, and send it if it should be sent.

mod replies;

use std::fmt::Display;
use std::ops::ControlFlow;

use crate::arguments::ArgumentWriter;
use crate::class::PartId;
use crate::console::Failure;
use crate::context::Context;
use crate::error::{NotRun, Reject};
use crate::problem::ProblemKind;
use crate::role::{NetMode, Role};
use crate::schema::Direction;
use crate::world::engine::Engine;
use crate::world::{Caller, SlotIndex, Target, World};

const NO_BODY: &str = "it should run here, but `server_cfg` left its body out of this build";

/// Which roles may run a body here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RoleFilter {
    /// The authority and the autonomous proxy.
    Default,
    /// All.
    Simulated,
    /// The authority.
    Authority,
}

impl RoleFilter {
    #[inline]
    fn admits(self, role: Role) -> bool {
        match self {
            Self::Default => role >= Role::AutonomousProxy,
            Self::Simulated => true,
            Self::Authority => role == Role::Authority,
        }
    }
}

/// The local test, for a `#[function]` or `#[event]`.
#[inline]
#[track_caller]
pub fn runs_here<T: 'static>(actor: &T, cx: &Context<'_, T>, roles: RoleFilter) -> bool {
    cx.debug_check_is_for(actor);
    roles.admits(cx.slot().role)
}

/// The local test, for a command. Its stub would absorb the call without saying so.
pub fn admit<T: 'static>(actor: &T, cx: &Context<'_, T>, roles: RoleFilter) -> Result<(), Failure> {
    runs_here(actor, cx, roles).then_some(()).ok_or(Failure::Absorbed)
}

/// What becomes of one call of an `#[rpc]`.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Route {
    /// The part that declares the function.
    part: PartId,
    name: &'static str,
    runs_here: bool,
    target: Option<Target>,
    /// The client that it came from.
    caller: Option<Caller>,
}

impl Route {
    /// Decides for the function `name`, which `T` declares.
    #[inline]
    #[track_caller]
    pub fn of<T: 'static>(
        actor: &T,
        cx: &mut Context<'_, T>,
        name: &'static str,
        direction: Direction,
        roles: RoleFilter,
    ) -> Self {
        cx.debug_check_is_for(actor);
        let (index, part) = (cx.index(), cx.part_of::<T>());
        Self::decide(cx.world_mut(), index, part, name, direction, roles)
    }

    /// Apart from `of`, so that it is compiled once and not into every stub. So is the rest.
    fn decide(
        world: &mut World,
        index: SlotIndex,
        part: PartId,
        name: &'static str,
        direction: Direction,
        roles: RoleFilter,
    ) -> Self {
        let caller = world.take_caller();
        let slot = &world.slots()[index];
        let is_served = || matches!(world.net_mode(), NetMode::DedicatedServer | NetMode::ListenServer);
        let is_recorded = || world.is_recording() && (world.is_replicated(slot) || slot.role < Role::Authority);
        let (runs_here, target) = match (direction, slot.connection) {
            (Direction::Server, Some(_)) if slot.role < Role::Authority => (false, Some(Target::Server)),
            (Direction::Server, _) => (roles.admits(slot.role), None),
            (Direction::Client, Some(owner)) if is_served() && world.is_replicated(slot) => {
                (false, Some(Target::Client(owner)))
            }
            (Direction::Multicast, _) if (is_served() || world.is_recording()) && world.is_replicated(slot) => {
                (true, Some(Target::Everyone))
            }
            (Direction::Demo, _) if is_recorded() => (false, Some(Target::Recorder)),
            (Direction::Client | Direction::Multicast | Direction::Demo, _) => (true, None),
        };
        let hint = match (direction, slot.connection) {
            (Direction::Server, None) if !runs_here => Some("not sent, because this client does not own the actor"),
            (Direction::Client, None) if world.net_mode() == NetMode::DedicatedServer => {
                Some("ran on the server, because no client owns the actor")
            }
            _ => None,
        };
        if let Some(hint) = hint {
            let class = slot.class.name;
            world.problems().hint((class, name), hint);
        }
        Self { part, name, runs_here, target, caller }
    }

    /// Whether the body is to run here, and so the validator first.
    #[inline]
    pub fn runs_here(&self) -> bool {
        self.runs_here
    }

    /// Sends the call if it is to be sent, and the validator has not refused it. `Continue` means that the body
    /// runs here, and `Break(Ok(()))` that the call was sent instead.
    #[inline]
    pub fn finish<T>(
        self,
        cx: &mut Context<'_, T>,
        validation: Result<(), Reject>,
        write: &dyn Fn(&mut ArgumentWriter<'_>),
    ) -> ControlFlow<Result<(), NotRun>> {
        let index = cx.index();
        self.carry_out(cx.world_mut(), index, validation, write)
    }

    /// As [`finish`](Self::finish), in a build from which `server_cfg` has left the body out.
    pub fn finish_without_body<T>(
        self,
        cx: &mut Context<'_, T>,
        write: &dyn Fn(&mut ArgumentWriter<'_>),
    ) -> Result<(), NotRun> {
        self.finish(cx, Ok(()), write).break_value().unwrap_or_else(|| Err(self.drop_for(cx, NO_BODY)))
    }

    /// Reports that the call can neither run nor be sent.
    fn drop_for<T>(self, cx: &mut Context<'_, T>, cause: &str) -> NotRun {
        let index = cx.index();
        self.report(cx.world_mut(), index, ProblemKind::CallDropped, &cause);
        NotRun::Dropped
    }

    fn carry_out(
        self,
        world: &mut World,
        index: SlotIndex,
        validation: Result<(), Reject>,
        write: &dyn Fn(&mut ArgumentWriter<'_>),
    ) -> ControlFlow<Result<(), NotRun>> {
        if let Err(reject) = validation {
            self.report(world, index, ProblemKind::CallRejected, &reject);
            if let Some(caller) = self.caller.filter(|_| reject.kicks()) {
                _ = world.kick(caller.connection, reject.to_string());
            }
            return ControlFlow::Break(Err(NotRun::Rejected));
        }
        let call = self.target.and_then(|_| world.slots()[index].class.call_of(self.part, self.name));
        let outcome = match self.target.zip(call) {
            Some((target, call)) => world.send_call(index, call, target, write),
            None => Err(NotRun::Absorbed),
        };
        if self.runs_here { ControlFlow::Continue(()) } else { ControlFlow::Break(outcome) }
    }

    #[cold]
    fn report(&self, world: &mut World, index: SlotIndex, kind: ProblemKind, cause: &dyn Display) {
        let class = world.slots()[index].class;
        let call = class.call_of(self.part, self.name).map(|call| &class.calls[call]);
        let member = call.map_or((class.name, self.name), |call| (call.class, call.spec.name));
        world.problems().report(kind, member, self.caller.map(|caller| caller.connection), cause);
    }
}
