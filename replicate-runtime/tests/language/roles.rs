//! Where functions, commands and state code run.

use replicate_runtime::{ConsoleError, prelude::*};

use super::Game;

#[derive(NetValue, Clone, Copy, Default, PartialEq)]
enum Phase {
    #[default]
    Thinking,
    Falling,
}

impl State for Phase {
    fn is_simulated(&self) -> bool {
        *self == Self::Falling
    }
}

#[derive(Actor, Default)]
#[actor(always_relevant)]
struct Pawn {
    #[replicated(notify(event))]
    #[actor(state)]
    phase: Phase,
    has_run_state_code: bool,
    events: Vec<&'static str>,
    #[replicated]
    name: String,
}

#[actor]
impl Pawn {
    #[function]
    fn plain(&self, _: &Context<Self>) -> Option<&str> {
        Some("plain")
    }

    #[function(simulated)]
    fn simulated(&self, _: &Context<Self>) -> Option<&str> {
        Some("simulated")
    }

    #[function(authority)]
    fn authority(&self, _: &Context<Self>) -> Option<&str> {
        Some("authority")
    }

    #[function(exec)]
    fn rename(&mut self, cx: &mut Context<Self>, name: &str) {
        self.server_rename(cx, name);
    }

    #[rpc(server, reliable)]
    fn server_rename(&mut self, _: &mut Context<Self>, name: &str) {
        self.name = name.into();
    }

    #[event]
    fn state_code(&mut self, _: &mut Context<Self>, _dt: f32) {
        self.has_run_state_code = true;
    }

    #[event]
    fn replicated_event(&mut self, _: &mut Context<Self>, field: &'static str) {
        self.events.push(field);
    }
}

fn pawn() -> (Game, ActorRef<Pawn>) {
    let mut game = Game::with::<Pawn>();
    let pawn = game.spawn_for_ann(Pawn::default());
    (game, pawn)
}

#[test]
fn each_role_runs_the_functions_that_it_may() {
    let (mut game, pawn) = pawn();
    let which = |pawn: &mut Pawn, cx: &mut Context<Pawn>| {
        [pawn.simulated(cx), pawn.plain(cx), pawn.authority(cx)].into_iter().flatten().collect::<Vec<_>>().join(" ")
    };
    assert_eq!(game.sim.server().update(pawn, which).unwrap(), "simulated plain authority");
    assert_eq!(game.sim.client(game.ann).update(pawn, which).unwrap(), "simulated plain");
    assert_eq!(game.sim.client(game.bob).update(pawn, which).unwrap(), "simulated");
}

#[test]
fn a_command_runs_on_the_players_own_pawn_and_is_absorbed_on_anothers() {
    let (mut game, pawn) = pawn();
    assert_eq!(game.sim.client(game.ann).exec(game.anns_controller, "Rename Ann Lee\n"), Ok(None));
    let bob = game.sim.client(game.bob);
    assert!(matches!(bob.exec(pawn, "rename Bob"), Err(ConsoleError::Absorbed { .. })));
    assert!(matches!(bob.exec(game.bobs_controller, "rename Bob"), Err(ConsoleError::Unknown { .. })));
    game.settle();
    assert_eq!(game.seen(pawn, |pawn| pawn.name.clone()), ["Ann Lee", "Ann Lee"]);
}

#[test]
fn state_code_runs_on_a_simulated_proxy_only_in_a_simulated_state() {
    let (mut game, pawn) = pawn();
    assert!(game.sim.server().get(pawn).unwrap().has_run_state_code);
    assert_eq!(game.seen(pawn, |pawn| pawn.has_run_state_code), [true, false]);
    game.write(pawn, |pawn, _| pawn.phase = Phase::Falling);
    assert_eq!(
        game.seen(pawn, |pawn| (pawn.has_run_state_code, pawn.events.clone())),
        [0; 2].map(|_| (true, vec!["phase"]))
    );
}
