//! A pawn's rifle and rocket launcher.

use replicate_runtime::prelude::*;

use crate::{Build, Effect, Pawn, Rocket, all, level};

const RIFLE_RANGE: f32 = 900.0;
const RIFLE_DAMAGE: u16 = 12;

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
    /// Part of a step. The owner predicts the reload, the rocket and the tracer; ammo and damage are the server's.
    pub(crate) fn fire(&mut self, cx: &mut Context<Self>, weapon: Weapon, aim: Vector) {
        self.seconds_to_reload = match (weapon, self.build) {
            (Weapon::Rifle, _) => 0.13,
            (Weapon::Launcher, Build::Tank) => 0.5,
            (Weapon::Launcher, Build::Soldier) => 0.9,
        };
        if *self.ammo.of(weapon) == 0 {
            return;
        }
        *self.ammo.of(weapon) -= u8::from(cx.has_authority());
        let by = self.player;
        if weapon == Weapon::Launcher {
            let params = SpawnParams::at(cx.location()).velocity(aim * Rocket::SPEED).instigator(cx.this());
            cx.spawn_predicted(Rocket { by }, params);
        } else if cx.has_authority() {
            let (end, victim) = bullet_path(cx, aim);
            cx.defer(victim, move |victim, cx| victim.hurt(cx, RIFLE_DAMAGE, by, aim * 200.0));
            self.show_tracer(cx, end);
        } else {
            self.is_fired_here = true;
            cx.emit_once(Effect::Tracer(cx.drawn_location(), bullet_path(cx, aim).0));
        }
    }

    #[rpc(multicast, unreliable)]
    fn show_tracer(&mut self, cx: &mut Context<Self>, end: Vector) {
        if !(cx.is_locally_owned() && self.is_fired_here) {
            cx.emit(Effect::Tracer(cx.drawn_location(), end));
        }
    }
}

/// Where a bullet stops, and in whom. Targets are where the shooter saw them, so that nobody has to aim ahead.
fn bullet_path(cx: &Context<Pawn>, aim: Vector) -> (Vector, ActorRef<Pawn>) {
    let (world, from, seen) = (cx.world(), cx.location(), cx.rewind(cx.view_time()));
    let far = from + aim * RIFLE_RANGE;
    let reach = level::trace(world, from, far).unwrap_or(far).distance(from);
    // The shooter is busy, and so is not among these.
    let hits = all::<Pawn>(world).filter(|(_, pawn)| pawn.is_in_play()).filter_map(|(handle, pawn)| {
        let is_passenger = world.info(handle).ok()?.attached_to().is_some();
        let centre = seen.location(handle).ok().filter(|_| !is_passenger)?;
        let along = (centre - from).dot(aim);
        let is_hit = (0.0..reach).contains(&along) && centre.is_within(pawn.build.radius(), from + aim * along);
        is_hit.then_some((along, handle))
    });
    let (along, victim) = hits.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((reach, ActorRef::NONE));
    (from + aim * along, victim)
}
