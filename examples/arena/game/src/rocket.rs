//! Rockets.

use replicate_runtime::prelude::*;

use crate::{Effect, Pawn, PlayerInfo, all, level};

const DAMAGE_AT_CENTRE: f32 = 90.0;

/// Sent once, with its place and velocity. From then on each machine flies its own copy, at no cost in bytes.
#[derive(Actor, Debug, Default)]
#[actor(kind = projectile, net_temporary, life_span = 3.0)]
pub struct Rocket {
    /// Who fired it.
    #[replicated]
    pub by: ActorRef<PlayerInfo>,
}

#[actor]
impl Rocket {
    pub(crate) const SPEED: f32 = 620.0;

    /// How far the blast reaches.
    pub const BLAST_RADIUS: f32 = 110.0;

    #[event(simulated)]
    fn tick(&mut self, cx: &mut Context<Self>, dt: f32) {
        let (from, heading) = (cx.location(), cx.velocity().normalize_or_zero());
        let far = from + cx.velocity() * dt;
        let wall = level::trace(cx.world(), from, far).map(|wall| wall - heading);
        let to = wall.unwrap_or(far);
        // The whole stretch is tested, or a long tick would carry it through a pawn.
        let targets = all::<Pawn>(cx.world()).filter(|(_, pawn)| pawn.is_in_play() && pawn.player != self.by);
        let touches = targets.filter_map(|(handle, pawn)| {
            let centre = cx.info(handle).ok()?.drawn_location();
            let nearest = from + heading * (centre - from).dot(heading).min(from.distance(to)).max(0.0);
            centre.is_within(pawn.build.radius() + 8.0, nearest).then_some(nearest)
        });
        match touches.min_by(|a, b| from.distance(*a).total_cmp(&from.distance(*b))).or(wall) {
            Some(at) => self.explode(cx, at),
            None if level::contains(to) => cx.set_location(to),
            None => self.explode(cx, to),
        }
    }

    fn explode(&self, cx: &mut Context<Self>, at: Vector) {
        cx.emit(Effect::Explosion(at));
        let by = self.by;
        for pawn in cx.within::<Pawn>(at, Self::BLAST_RADIUS) {
            cx.defer(pawn, move |pawn, cx| {
                if level::trace(cx.world(), at, cx.location()).is_none() {
                    let away = cx.location() - at;
                    let damage = DAMAGE_AT_CENTRE * (1.0 - away.length() / Self::BLAST_RADIUS);
                    pawn.hurt(cx, damage as u16, by, away.normalize_or_zero() * 500.0);
                }
            });
        }
        cx.destroy(cx.this()).expect("any machine may destroy its copy of a temporary actor");
    }
}
