//! A player's controller: input, lives, chat and console commands.

use replicate_runtime::World;
use replicate_runtime::prelude::*;

use crate::text::{self, CHAT_CHARS, NAME_CHARS};
use crate::{Game, Input, Notice, Pawn, PlayerInfo, Team, Weapon, all, level};

const SECONDS_TO_RESPAWN: f32 = 2.0;

/// What a person or a bot does in one frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct Controls {
    /// The direction to go in, or zero.
    pub walk: Vector,
    /// The place to aim at.
    pub target: Vector,
    /// The trigger that is held.
    pub fire: Option<Weapon>,
    /// Whether to get into or out of the tank.
    pub use_tank: bool,
}

/// One connection's hand in the game. Only the server and that client have it.
#[derive(Actor, Debug, Default)]
#[actor(kind = controller, parts(driving, console), replicate_movement = false)]
pub struct Player {
    /// Its row of the scoreboard.
    #[replicated]
    pub info: ActorRef<PlayerInfo>,
    /// Its side.
    #[replicated]
    pub team: Team,
    /// What it steers: its soldier or the tank, or `NONE` between lives.
    #[replicated]
    pub pawn: ActorRef<Pawn>,
    pub(crate) soldier: ActorRef<Pawn>,
    seconds_to_respawn: f32,
}

#[actor]
impl Player {
    /// The player at this machine, once the server has sent it.
    pub fn local(world: &World) -> Option<(ActorRef<Self>, &Self)> {
        all::<Self>(world).find(|&(player, _)| world.info(player).is_ok_and(|info| info.is_locally_owned()))
    }

    /// Applies the controls of a frame of `dt` seconds to the player at this machine.
    pub fn control(world: &mut World, controls: Controls, dt: f32) {
        let Some((me, &Self { pawn, .. })) = Self::local(world) else { return };
        if controls.use_tank {
            world.update(me, Self::server_use_tank).ok();
        }
        // Between lives there is no pawn, and nothing to do.
        let _ = world.update(pawn, |pawn, cx| {
            let aim = (controls.target - cx.location()).normalize_or_zero();
            pawn.drive(cx, Input { walk: controls.walk, aim, fire: controls.fire }, dt)
        });
    }

    /// Gives a new connection a player, on the smaller team.
    pub(crate) fn join(world: &mut World, connection: ConnectionId, name: &str) {
        let lead: i32 = all::<Self>(world).map(|(_, other)| if other.team == Team::Red { 1 } else { -1 }).sum();
        let team = if lead > 0 { Team::Blue } else { Team::Red };
        let info = PlayerInfo { name: name.into(), team, ..PlayerInfo::default() };
        let info = world.spawn(info, SpawnParams::default());
        world.spawn(Self { info, team, ..Self::default() }, SpawnParams::player(connection));
        Game::update(world, |game, cx| game.announce(cx, Notice::Joined(name.into(), team)));
    }

    #[event(authority)]
    fn destroyed(&mut self, cx: &mut Context<Self>) {
        Game::tell_all(cx, Notice::Left(self.name(cx)));
        self.leave_tank(cx);
        cx.defer(self.soldier, |_, cx| cx.destroy(cx.this()));
        cx.defer(self.info, |_, cx| cx.destroy(cx.this()));
    }

    #[event(authority)]
    fn tick(&mut self, cx: &mut Context<Self>, dt: f32) {
        let is_alive = cx.get(self.pawn).is_ok_and(Pawn::is_in_play);
        let beacon = cx.info(self.pawn).ok().filter(|_| is_alive).map(|pawn| pawn.location());
        cx.defer(self.info, move |info, _| info.beacon = beacon);
        if let Some(place) = beacon {
            // With no pawn to look through, a player looks from here.
            cx.set_location(place);
        } else if self.pawn.is_some() {
            if self.soldier != self.pawn {
                cx.defer(self.soldier, |_, cx| cx.destroy(cx.this()));
            }
            (self.pawn, self.soldier, self.seconds_to_respawn) = (ActorRef::NONE, ActorRef::NONE, SECONDS_TO_RESPAWN);
        } else if !Game::is_paused(cx.world()) {
            self.seconds_to_respawn -= dt;
            if self.seconds_to_respawn <= 0.0 {
                self.respawn(cx);
            }
        }
    }

    fn respawn(&mut self, cx: &mut Context<Self>) {
        let places = (0..5).map(|turn| level::start(self.team, turn));
        let place = places.min_by_key(|&place| cx.within::<Pawn>(place, 60.0).count()).unwrap_or(level::CENTRE);
        self.soldier = cx.spawn(Pawn::soldier(self.info), SpawnParams::at(place).owner(cx.this()).autonomous());
        self.possess(cx, self.soldier);
    }

    pub(crate) fn possess(&mut self, cx: &mut Context<Self>, pawn: ActorRef<Pawn>) {
        self.pawn = pawn;
        cx.set_view_target(pawn).expect("this is a player's controller");
    }

    fn name(&self, cx: &Context<Self>) -> String {
        cx.get(self.info).map(|info| info.name.clone()).unwrap_or_default()
    }
}

// A command runs on the machine where it is typed, and makes a call to reach the server. It checks its text for the
// sake of a clear reply, and the server checks again, because a client may have been tampered with.
#[actor(part = console)]
impl Player {
    /// Speaks to everyone.
    #[function(exec)]
    pub fn say(&mut self, cx: &mut Context<Self>, text: &str) -> Option<String> {
        text::checked("a line", text, CHAT_CHARS).map(|text| self.server_say(cx, text, false)).err()
    }

    /// Speaks to your team.
    #[function(exec)]
    fn team_say(&mut self, cx: &mut Context<Self>, text: &str) -> Option<String> {
        text::checked("a line", text, CHAT_CHARS).map(|text| self.server_say(cx, text, true)).err()
    }

    /// Changes your name.
    #[function(exec)]
    fn rename(&mut self, cx: &mut Context<Self>, name: &str) -> Option<String> {
        text::checked("a name", name, NAME_CHARS).map(|name| self.server_rename(cx, name)).err()
    }

    /// Gives up this life.
    #[function(exec)]
    fn give_up(&mut self, cx: &mut Context<Self>) {
        self.server_give_up(cx);
    }

    /// Sends a line of chat, to everyone or to the team.
    #[rpc(server, reliable, validate, rate = 2, max_size = 512)]
    pub fn server_say(&mut self, cx: &mut Context<Self>, text: &str, is_private: bool) {
        let (name, team) = (self.name(cx), self.team);
        let notice = Notice::Said { name, team, is_private, text: text.into() };
        if !is_private {
            return Game::tell_all(cx, notice);
        }
        for player in cx.actors::<Self>() {
            let notice = notice.clone();
            cx.defer(player, move |player, cx| (player.team == team).then(|| player.client_hear(cx, notice)));
        }
    }

    fn validate_server_say(&self, _: &Context<Self>, text: &str, _: &bool) -> Result<(), Reject> {
        let is_as_sent = text::checked("a line", text, CHAT_CHARS) == Ok(text);
        if is_as_sent { Ok(()) } else { Err(Reject::kick("sent a line of chat that the game does not allow")) }
    }

    #[rpc(client, reliable)]
    fn client_hear(&mut self, cx: &mut Context<Self>, notice: Notice) {
        cx.emit(notice);
    }

    #[rpc(server, reliable, rate = 1, max_size = 128)]
    fn server_rename(&mut self, cx: &mut Context<Self>, name: &str) {
        let Ok(name) = text::checked("a name", name, NAME_CHARS).map(String::from) else { return };
        Game::tell_all(cx, Notice::Renamed(self.name(cx), name.clone()));
        cx.defer(self.info, |info, _| info.name = name);
    }

    #[rpc(server, reliable, rate = 1)]
    fn server_give_up(&mut self, cx: &mut Context<Self>) {
        cx.defer(self.pawn, |pawn, cx| pawn.hurt(cx, u16::MAX, pawn.player, Vector::ZERO));
    }
}
