//! The tank, and getting in and out of it.

use replicate_runtime::prelude::*;

use crate::{Pawn, Player};

/// A vehicle that anyone may take. It inherits all of [`Pawn`], and as a vehicle it is sent through walls too.
#[derive(Actor, Debug, Default)]
#[actor(kind = vehicle)]
pub struct Tank {
    /// Its health, ammo and driver.
    #[actor(base)]
    pub pawn: Pawn,
}

impl Tank {
    /// How near a soldier must be to get in.
    pub const REACH: f32 = 80.0;
}

#[actor(part = driving)]
impl Player {
    /// Gets into an empty tank within reach, or out of the one that the player is in.
    #[rpc(server, reliable, rate = 5)]
    pub fn server_use_tank(&mut self, cx: &mut Context<Self>) {
        if self.pawn != self.soldier {
            return self.leave_tank(cx);
        }
        let Ok(place) = cx.info(self.soldier).map(|soldier| soldier.location()) else { return };
        let is_free = |tank: &Tank| tank.pawn.health > 0 && tank.pawn.player.is_none();
        let Some(tank) = cx.within::<Tank>(place, Tank::REACH).find(|&tank| cx.get(tank).is_ok_and(is_free)) else {
            return;
        };
        // Ownership is what lets this client steer the tank and see its ammo.
        let (me, info) = (cx.this(), self.info);
        cx.update(tank, |tank, cx| {
            tank.pawn.player = info;
            cx.set_owner(me).and(cx.set_remote_role(Role::AutonomousProxy))
        })
        .ok();
        cx.defer(self.soldier, move |_, cx| {
            cx.set_velocity(Vector::ZERO);
            cx.attach_at(tank, Vector::ZERO).and(cx.set_remote_role(Role::SimulatedProxy))
        });
        self.possess(cx, tank.upcast());
    }

    pub(crate) fn leave_tank(&mut self, cx: &mut Context<Self>) {
        if self.pawn == self.soldier {
            return;
        }
        cx.defer(self.pawn, |tank, cx| {
            tank.player = ActorRef::NONE;
            cx.set_velocity(Vector::ZERO);
            cx.clear_owner().and(cx.set_remote_role(Role::SimulatedProxy))
        });
        cx.defer(self.soldier, |_, cx| cx.detach().and(cx.set_remote_role(Role::AutonomousProxy)));
        self.possess(cx, self.soldier);
    }
}
