//! Whatever a player steers: its state, and how it is hurt and dies.

use replicate_runtime::prelude::*;

use crate::{Ammo, Effect, Game, PlayerInfo, Supply, Team, level};

const SECONDS_A_BODY_LIES: f32 = 6.0;

/// A pawn's size, speed and strength.
#[derive(NetValue, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Build {
    /// Small and quick.
    #[default]
    Soldier,
    /// Large and strong.
    Tank,
}

impl Build {
    /// Pawns are circles.
    pub fn radius(self) -> f32 {
        if self == Self::Tank { 32.0 } else { 18.0 }
    }

    /// The health that it starts with.
    pub fn full_health(self) -> u16 {
        if self == Self::Tank { 400 } else { 100 }
    }

    pub(crate) fn speed(self) -> f32 {
        if self == Self::Tank { 180.0 } else { 270.0 }
    }
}

/// A soldier, or the base of a [`Tank`](crate::Tank). It is sent only to those who can see it.
#[derive(Actor, Debug, Default)]
#[actor(kind = pawn, predicted, smoothing = interpolate, lag_compensation = 0.5, parts(weapons))]
// A unit is a pixel, and a byte is enough for the way that a pawn faces.
#[actor(location_precision = 1.0, rotation_precision = 256)]
pub struct Pawn {
    /// It never changes, so it is looked at for the opening only.
    #[replicated(if = net_initial)]
    pub build: Build,
    /// Who steers it, or `NONE` in an empty tank.
    #[replicated]
    pub player: ActorRef<PlayerInfo>,
    /// At zero it is a body.
    #[replicated(notify, range = 0..=400)]
    pub health: u16,
    /// Nobody else can tell when a player has run dry.
    #[replicated(if = net_owner)]
    pub ammo: Ammo,
    /// The push of the killing blow, which goes out with the last update.
    #[replicated(if = torn_off)]
    pub knockback: Vector,
    pub(crate) seconds_to_reload: f32,
    /// Whether a player at this machine has fired it. In a demo, nobody has.
    pub(crate) is_fired_here: bool,
}

#[actor]
impl Pawn {
    pub(crate) fn soldier(player: ActorRef<PlayerInfo>) -> Self {
        Self { player, health: Build::Soldier.full_health(), ammo: Ammo::FULL, ..Self::default() }
    }

    pub(crate) fn tank() -> Self {
        Self { build: Build::Tank, health: Build::Tank.full_health(), ammo: Ammo::FULL, ..Self::default() }
    }

    /// Whether it is alive, with a player in it.
    pub fn is_in_play(&self) -> bool {
        self.health > 0 && self.player.is_some()
    }

    /// Its player's team.
    pub fn team(&self, world: &replicate_runtime::World) -> Option<Team> {
        world.get(self.player).ok().map(|info| info.team)
    }

    /// Each client has authority over its own copy of a body, and slides it by itself.
    #[event(authority)]
    fn tick(&mut self, cx: &mut Context<Self>, dt: f32) {
        if cx.is_torn_off() {
            self.knockback *= 0.02_f32.powf(dt);
            cx.set_location(level::make_room(cx.world(), cx.location() + self.knockback * dt, self.build.radius()));
        }
    }

    /// Takes a supply, and says whether it had any use for it.
    pub(crate) fn take(&mut self, supply: Supply) -> bool {
        let full = self.build.full_health();
        match supply {
            _ if !self.is_in_play() => false,
            Supply::Health => std::mem::replace(&mut self.health, full) != full,
            Supply::Ammo => std::mem::replace(&mut self.ammo, Ammo::FULL) != Ammo::FULL,
        }
    }

    /// Absorbed on proxies, so code that runs on every machine may call it.
    #[function(authority)]
    pub fn hurt(&mut self, cx: &mut Context<Self>, damage: u16, by: ActorRef<PlayerInfo>, push: Vector) {
        let is_friendly = by != self.player && self.team(cx.world()) == cx.get(by).ok().map(|by| by.team);
        if !self.is_in_play() || is_friendly || cx.attached_to().is_some() {
            return;
        }
        self.health = self.health.saturating_sub(damage);
        if self.health > 0 {
            return;
        }
        let victim = self.player;
        for game in cx.actors::<Game>() {
            cx.defer(game, move |game, cx| game.count_death(cx, victim, by));
        }
        self.knockback = push;
        cx.tear_off().expect("a pawn is not part of the map");
        cx.set_life_span(0.1);
    }

    #[event]
    fn torn_off(&mut self, cx: &mut Context<Self>) {
        cx.set_velocity(Vector::ZERO);
        cx.set_life_span(SECONDS_A_BODY_LIES);
    }

    fn on_rep_health(&mut self, cx: &mut Context<Self>, old: u16) {
        if self.health < old {
            cx.emit(Effect::Hurt(cx.drawn_location(), old - self.health));
        }
    }
}
