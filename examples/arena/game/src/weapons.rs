//! A pawn's rifle and rocket launcher.

use replicate_runtime::World;
use replicate_runtime::prelude::*;

use crate::{Build, Effect, Game, Pawn, Rocket, all, level};

const RIFLE_RANGE: f32 = 900.0;
const RIFLE_DAMAGE: u16 = 12;

/// Jitter bunches an honest client's shots, so the server lets one come this much early. The average rate still holds.
const RELOAD_GRACE: f64 = 0.25;

/// What a pawn fires.
#[derive(NetValue, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weapon {
    /// Hits at once.
    Rifle,
    /// Fires a [`Rocket`].
    Launcher,
}

/// What a pawn has left to fire.
#[derive(NetValue, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ammo {
    /// For the rifle.
    pub bullets: u8,
    /// For the launcher.
    pub rockets: u8,
}

impl Ammo {
    /// What a pawn starts with.
    pub const FULL: Self = Self { bullets: 60, rockets: 5 };

    fn of(&mut self, weapon: Weapon) -> &mut u8 {
        if weapon == Weapon::Rifle { &mut self.bullets } else { &mut self.rockets }
    }
}

#[actor(part = weapons)]
impl Pawn {
    fn seconds_to_reload(&self, weapon: Weapon) -> f64 {
        match (weapon, self.build) {
            (Weapon::Rifle, _) => 0.14,
            (Weapon::Launcher, Build::Tank) => 0.5,
            (Weapon::Launcher, Build::Soldier) => 0.9,
        }
    }

    fn can_fire(&mut self, cx: &Context<Self>, weapon: Weapon) -> bool {
        self.is_in_play() && *self.ammo.of(weapon) > 0 && cx.attached_to().is_none() && !Game::is_paused(cx.world())
    }

    /// On the owning client: asks the server for a shot, and shows it without waiting for the answer.
    pub(crate) fn pull_trigger(&mut self, cx: &mut Context<Self>, weapon: Weapon, aim: Vector) {
        if cx.time() < self.reloaded_at || !self.can_fire(cx, weapon) {
            return;
        }
        self.reloaded_at = cx.time() + self.seconds_to_reload(weapon);
        self.is_fired_here = true;
        self.server_fire(cx, weapon, aim);
        if weapon == Weapon::Rifle {
            let (end, _) = bullet_path(cx.world(), cx.location(), aim);
            cx.emit(Effect::Tracer(cx.location(), end));
        }
    }

    /// Fires, if the weapon is ready.
    #[rpc(server, reliable, validate, rate = 20)]
    pub fn server_fire(&mut self, cx: &mut Context<Self>, weapon: Weapon, #[net(precision = 0.002)] aim: Vector) {
        if cx.time() < self.reloaded_at - RELOAD_GRACE || !self.can_fire(cx, weapon) {
            return;
        }
        self.reloaded_at = self.reloaded_at.max(cx.time()) + self.seconds_to_reload(weapon);
        *self.ammo.of(weapon) -= 1;
        let (from, by) = (cx.location(), self.player);
        if weapon == Weapon::Launcher {
            let params = SpawnParams::at(from).velocity(aim * Rocket::SPEED).instigator(cx.this());
            cx.spawn(Rocket { by }, params);
            return;
        }
        let (end, victim) = bullet_path(cx.world(), from, aim);
        cx.defer(victim, move |victim, cx| victim.hurt(cx, RIFLE_DAMAGE, by, aim * 200.0));
        self.show_tracer(cx, end);
    }

    fn validate_server_fire(&self, _: &Context<Self>, _: &Weapon, aim: &Vector) -> Result<(), Reject> {
        let is_direction = (aim.length() - 1.0).abs() < 0.01 && aim.z == 0.0;
        if is_direction { Ok(()) } else { Err(Reject::kick("aimed in no direction")) }
    }

    #[rpc(multicast, unreliable)]
    fn show_tracer(&mut self, cx: &mut Context<Self>, end: Vector) {
        if !(cx.is_locally_owned() && self.is_fired_here) {
            cx.emit(Effect::Tracer(cx.location(), end));
        }
    }
}

/// Where a bullet stops, and in whom. The shooter is busy, and so is not found.
fn bullet_path(world: &World, from: Vector, aim: Vector) -> (Vector, ActorRef<Pawn>) {
    let far = from + aim * RIFLE_RANGE;
    let reach = level::trace(world, from, far).unwrap_or(far).distance(from);
    let hits = all::<Pawn>(world).filter(|(_, pawn)| pawn.is_in_play()).filter_map(|(handle, pawn)| {
        let info = world.info(handle).ok().filter(|info| info.attached_to().is_none())?;
        let along = (info.location() - from).dot(aim);
        let is_hit =
            (0.0..reach).contains(&along) && info.location().is_within(pawn.build.radius(), from + aim * along);
        is_hit.then_some((along, handle))
    });
    let (along, victim) = hits.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((reach, ActorRef::NONE));
    (from + aim * along, victim)
}
