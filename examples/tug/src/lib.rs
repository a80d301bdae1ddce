//! A tug of war.

use replicate_runtime::{Classes, ServerEvent, World, prelude::*};

/// What the players fight over.
#[derive(Actor, Default, Debug)]
#[actor(always_relevant)]
pub struct Rope {
    /// Below zero, the left side is winning.
    #[replicated(notify)]
    pub position: i32,
}

#[actor]
impl Rope {
    fn on_rep_position(&mut self, cx: &mut Context<Self>, _old: i32) {
        cx.emit(format!("the rope is at {}", self.position));
    }
}

/// One for each connection.
#[derive(Actor, Default, Debug)]
#[actor(kind = controller)]
pub struct Player {
    direction: i32,
}

#[actor]
impl Player {
    /// Pulls the rope one step toward this player's side.
    #[rpc(server, reliable, rate = 10)]
    pub fn server_pull(&mut self, cx: &mut Context<Self>) {
        let direction = self.direction;
        cx.defer(cx.first::<Rope>(), move |rope, _| rope.position += direction);
    }
}

/// Every class that is replicated. Both sides need the same list.
pub fn classes() -> Classes {
    Classes::new().with::<Rope>().with::<Player>()
}

/// Puts each newcomer on the side that has fewer players.
pub fn on_event(world: &mut World, event: ServerEvent) {
    if let ServerEvent::Joined { connection, .. } = event {
        let balance: i32 = world.iter::<Player>().map(|(_, player)| player.direction).sum();
        let direction = if balance < 0 { 1 } else { -1 };
        world.spawn(Player { direction }, SpawnParams::player(connection));
    }
}
