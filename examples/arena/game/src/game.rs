//! The match as a whole.

use replicate_runtime::World;
use replicate_runtime::prelude::*;

use crate::{Notice, Pawn, PlayerInfo, Tank, Team, all, level};

const SECONDS_TO_REPLACE_TANK: f32 = 10.0;

/// The score and the feed. There is one, and every client has it.
#[derive(Actor, Debug, Default)]
#[actor(kind = info, no_delete, replicate_movement = false)]
pub struct Game {
    /// Each team's kills in this round. The two travel separately.
    #[replicated]
    pub score: [u16; 2],
    /// Whether play has stopped: nobody moves, fires or comes back to life.
    #[replicated]
    pub is_paused: bool,
    seconds_to_tank: f32,
}

#[actor]
impl Game {
    /// The kills that win a round.
    pub const KILLS_TO_WIN: u16 = 20;

    /// Whether play has stopped in this world.
    pub fn is_paused(world: &World) -> bool {
        all::<Self>(world).any(|(_, game)| game.is_paused)
    }

    /// Stops play, on the server.
    pub fn pause(world: &mut World) {
        Self::update(world, |game, _| game.is_paused = true);
    }

    pub(crate) fn update(world: &mut World, change: impl FnOnce(&mut Self, &mut Context<Self>)) {
        if let Some(game) = world.actors::<Self>().next() {
            world.update(game, change).expect("no actor is busy between ticks");
        }
    }

    /// Puts a line in everyone's feed, from any actor's code on the server.
    pub(crate) fn tell_all<T>(cx: &mut Context<T>, notice: Notice) {
        if let Some(game) = cx.actors::<Self>().next() {
            cx.defer(game, |game, cx| game.announce(cx, notice));
        }
    }

    #[rpc(multicast, reliable)]
    pub(crate) fn announce(&mut self, cx: &mut Context<Self>, notice: Notice) {
        cx.emit(notice);
    }

    #[event(authority)]
    fn tick(&mut self, cx: &mut Context<Self>, dt: f32) {
        if self.is_paused || cx.actors::<Tank>().next().is_some() {
            return;
        }
        self.seconds_to_tank -= dt;
        if self.seconds_to_tank <= 0.0 {
            self.seconds_to_tank = SECONDS_TO_REPLACE_TANK;
            cx.spawn(Tank { pawn: Pawn::tank() }, SpawnParams::at(level::CENTRE));
        }
    }

    #[function(authority)]
    pub(crate) fn count_death(
        &mut self,
        cx: &mut Context<Self>,
        victim: ActorRef<PlayerInfo>,
        by: ActorRef<PlayerInfo>,
    ) {
        let Ok(victim_name) = cx.update(victim, |victim, _| {
            victim.deaths = victim.deaths.saturating_add(1);
            victim.name.clone()
        }) else {
            return;
        };
        let credit = |killer: &mut PlayerInfo, _: &mut Context<PlayerInfo>| {
            killer.kills += 1;
            (killer.name.clone(), killer.team)
        };
        let (killer, team) = if by == victim { None } else { cx.update(by, credit).ok() }.unzip();
        self.announce(cx, Notice::Killed { killer, victim: victim_name });
        if let Some(team) = team {
            self.score_for(cx, team);
        }
    }

    fn score_for(&mut self, cx: &mut Context<Self>, team: Team) {
        self.score[team as usize] += 1;
        if self.score[team as usize] == Self::KILLS_TO_WIN {
            self.announce(cx, Notice::Won(team));
            self.score = [0, 0];
            for info in cx.actors::<PlayerInfo>() {
                cx.defer(info, |info, _| (info.kills, info.deaths) = (0, 0));
            }
        }
    }
}
