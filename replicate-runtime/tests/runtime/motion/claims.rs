//! Actors whose owners say where they are.

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{Classes, DisconnectReason, ProblemKind, World};

use super::game::*;

#[derive(Actor, Default)]
#[actor(kind = pawn, client_moved = SPEED, smoothing = interpolate, always_relevant)]
struct Scout {
    #[replicated]
    health: u8,
}

/// Slower, and kept out of the west.
#[derive(Actor, Default)]
#[actor(client_moved = SPEED / 2.0)]
struct Guard(#[actor(base)] Scout);

impl ValidateClaim for Guard {
    fn validate_claim(&self, _: &Context<Self>, claim: &Claim) -> Result<(), Reject> {
        match claim.location {
            place if place.z > 1.0 => Err(Reject::kick("no flying")),
            place if place.x < -50.0 => Err(Reject::new("a wall")),
            _ => Ok(()),
        }
    }
}

struct Game {
    sim: Sim,
    /// The first owns the scout.
    ids: [ConnectionId; 2],
    controllers: [ActorRef<Controller>; 2],
    scout: ActorRef<Scout>,
}

impl Game {
    fn new<T: Actor + Default>(link: Link, frame_rate: u32, seed: u64) -> Self {
        let mut sim = Sim::new(Classes::new().with::<Controller>().with::<Guard>().with::<Barge>(), seed);
        let ids = [(); 2].map(|()| sim.join(link));
        ids.iter().for_each(|&id| sim.set_frame_rate(id, frame_rate));
        let controllers = ids.map(|id| sim.server().spawn(Controller, SpawnParams::player(id)));
        let scout = sim.server().spawn(T::default(), SpawnParams::default().owner(controllers[0]).autonomous());
        let scout = sim.server().cast(scout).unwrap();
        sim.run(millis(2000));
        Self { sim, ids, controllers, scout }
    }

    /// One tick, in which whoever may move the scout does so at this velocity. `see` gets each client's frames.
    fn walk(&mut self, velocity: Vector, mut see: impl FnMut(usize, &mut World, f32)) {
        let (scout, ids) = (self.scout, self.ids);
        self.sim.step_with(|id, world, dt| {
            if world.info(scout).unwrap().is_movable_here() {
                world
                    .update(scout, |_, cx| {
                        cx.set_location(cx.location() + velocity * dt);
                        cx.set_velocity(velocity);
                        cx.set_rotation(Rotator::facing(velocity));
                    })
                    .unwrap();
            }
            see(usize::from(id == ids[1]), world, dt);
        });
    }

    fn walk_for(&mut self, seconds: f32, velocity: Vector) {
        (0..ticks(seconds)).for_each(|_| self.walk(velocity, |_, _, _| {}));
    }

    fn change(&mut self, change: impl FnOnce(&mut Context<Scout>)) {
        self.sim.server().update(self.scout, |_, cx| change(cx)).unwrap();
    }

    fn place(&mut self) -> Vector {
        location(self.sim.server(), self.scout)
    }

    fn refusals(&mut self) -> u64 {
        self.sim.server().problem_count(ProblemKind::CallRejected)
    }

    /// Stops, and gives the place that all then agree on.
    #[track_caller]
    fn settle(&mut self) -> Vector {
        self.walk_for(2.0, Vector::ZERO);
        let place = self.place();
        for id in self.ids {
            assert!(drawn(self.sim.client(id), self.scout).distance(place) < 0.02, "{id} is not at {place:?}");
            assert_eq!(self.sim.client(id).take_problems(), []);
        }
        place
    }
}

#[test]
fn an_honest_owner_at_full_speed_is_never_corrected_and_is_drawn_smoothly() {
    for ((name, link), rate) in links().into_iter().flat_map(|link| FRAME_RATES.map(|rate| (link, rate))) {
        let (mut game, mut speeds) = (Game::new::<Scout>(link, rate, 1), Speeds::default());
        let (scout, owner) = (game.scout, game.ids[0]);
        let before = game.sim.client(owner).info(scout).unwrap().corrections();
        let bytes = game.sim.bytes_from(owner);
        for tick in 0..ticks(30.0) {
            let (sin, cos) = (tick as f32 * TICK).sin_cos();
            game.walk(Vector::new(cos, sin, 0.0) * SPEED, |who, world, dt| {
                if who == 1 && tick > 60 {
                    speeds.see(drawn(world, scout), dt);
                }
            });
        }
        let rate_up = (game.sim.bytes_from(owner) - bytes) / 30;
        println!("{name}, {rate} frames a second: {rate_up} B/s up, fastest frame {:.2}×", speeds.greatest() / SPEED);
        game.settle();
        assert_eq!(
            (game.refusals(), game.sim.client(owner).info(scout).unwrap().corrections()),
            (0, before),
            "{name} {rate}"
        );
        assert!(
            speeds.greatest() < 1.5 * SPEED && speeds.uneven(SPEED) < 0.06,
            "{name} {rate}: {} {}",
            speeds.greatest(),
            speeds.uneven(SPEED)
        );
    }
}

#[test]
fn a_cheat_gains_a_second_at_most_and_is_put_back() {
    for claimed_velocity in [EAST * SPEED * 3.0, Vector::ZERO] {
        let mut game = Game::new::<Scout>(lossy(), 60, 2);
        let scout = game.scout;
        for _ in 0..ticks(10.0) {
            game.walk(EAST * SPEED * 3.0, |who, world, _| {
                if who == 0 {
                    world.update(scout, |_, cx| cx.set_velocity(claimed_velocity)).unwrap();
                }
            });
        }
        assert!(game.settle().x <= 11.5 * SPEED && game.refusals() > 0);
    }
    let mut game = Game::new::<Scout>(jittery(), 60, 3);
    for far in [1.1 * SPEED, 1e9, f32::MAX] {
        game.sim.client(game.ids[0]).update(game.scout, |_, cx| cx.set_location(Vector::new(far, far, 0.0))).unwrap();
        assert_eq!(game.settle(), Vector::ZERO, "{far}");
    }
}

#[test]
fn whatever_the_server_sets_outlasts_the_claims_on_their_way() {
    for (seed, (north, is_teleport)) in (0..).zip([(5000.0, true), (20.0, true), (20.0, false)].repeat(4)) {
        let mut game = Game::new::<Scout>(jittery(), 60, seed);
        game.walk_for(1.0, EAST * SPEED);
        let to = game.place() + Vector::new(0.0, north, 0.0);
        game.change(|cx| if is_teleport { cx.teleport(to) } else { cx.set_location(to) });
        let mut last = to;
        for _ in 0..ticks(2.0) {
            game.walk(EAST * SPEED, |_, _, _| {});
            let now = game.place();
            assert!((now.y - north).abs() < 0.01 && (-0.01..50.0).contains(&(now.x - last.x)), "{last:?} {now:?}");
            last = now;
        }
        assert!(game.settle().x > to.x + SPEED && game.refusals() == 0);
    }
}

#[test]
fn a_change_of_owner_leaves_no_jump_and_no_stale_claim() {
    for seed in 0..8 {
        let (mut game, mut speeds) = (Game::new::<Scout>(lossy(), 60, seed), [Speeds::default(), Speeds::default()]);
        let scout = game.scout;
        for (turn, ticks) in [40, 40, 3, 1, 40, 40].into_iter().enumerate() {
            let next = game.controllers[turn % 2];
            game.change(|cx| cx.set_owner(next).unwrap());
            let mut last = game.place();
            for tick in 0..ticks {
                game.walk(EAST * SPEED, |who, world, dt| speeds[who].see(drawn(world, scout), dt));
                let step = game.place().x - std::mem::replace(&mut last, game.place()).x;
                // Until the new owner can have heard, nobody's claims count.
                assert!(
                    (-0.01..if turn > 0 && tick < 5 { 0.01 } else { 50.0 }).contains(&step),
                    "{seed} {turn} {tick}: {step}"
                );
            }
        }
        assert!(game.settle().x > 3.0 * SPEED && game.refusals() == 0);
        // Easing over to where the server has it is quicker than walking, and a jump would be many times that.
        speeds.iter().for_each(|speeds| assert!(speeds.greatest() < 5.0 * SPEED, "{seed}: {}", speeds.greatest()));
    }
}

#[test]
fn the_server_can_take_it_back_carry_it_and_return_it() {
    let mut game = Game::new::<Scout>(jittery(), 60, 4);
    game.walk_for(1.0, EAST * SPEED);
    game.change(|cx| cx.set_remote_role(Role::SimulatedProxy).unwrap());
    let taken_at = game.place();
    game.walk_for(1.0, EAST * SPEED);
    assert_eq!(game.settle(), taken_at);

    game.change(|cx| cx.set_remote_role(Role::AutonomousProxy).unwrap());
    let barge = game.sim.server().spawn(Barge, SpawnParams::at(taken_at));
    game.change(|cx| cx.attach_to(barge).unwrap());
    for _ in 0..ticks(2.0) {
        glide(&mut game.sim, barge, EAST * SPEED * -4.0);
        game.walk(Vector::new(0.0, 1.0, 0.0), |_, _, _| {});
    }
    assert_eq!(game.sim.server().info(game.scout).unwrap().rotation().yaw, Rotator::TURN / 4);
    glide(&mut game.sim, barge, Vector::ZERO);
    game.change(|cx| cx.detach().unwrap());
    let left_at = game.place();
    assert!(game.settle().distance(left_at) < 0.01 && left_at.x < -6.0 * SPEED);
    game.walk_for(1.0, EAST * SPEED);
    assert!((game.settle().x - left_at.x - SPEED).abs() < 15.0 && game.refusals() == 0);
}

#[test]
fn a_subclass_has_its_own_limit_and_validator() {
    let mut game = Game::new::<Guard>(slow(), 60, 5);
    game.walk_for(1.0, EAST * SPEED);
    assert_eq!(game.settle(), Vector::ZERO);
    game.walk_for(2.0, EAST * SPEED / -2.0);
    assert!((-50.0..-45.0).contains(&game.settle().x));
    assert!(game.sim.server().take_problems().iter().any(|problem| problem.to_string().contains("a wall")));

    game.walk_for(1.0, Vector::new(0.0, 0.0, 10.0));
    assert_eq!(
        game.sim.client_endpoint(game.ids[0]).disconnect_reason(),
        Some(&DisconnectReason::Kicked("no flying".into()))
    );
}

#[test]
fn fields_still_come_only_from_the_server() {
    let mut game = Game::new::<Scout>(slow(), 60, 6);
    let (scout, owner) = (game.scout, game.ids[0]);
    game.sim.client(owner).update(scout, |scout, _| scout.health = 99).unwrap();
    game.walk_for(1.0, EAST * SPEED);
    assert_eq!(game.sim.server().get(scout).unwrap().health, 0);
    game.sim.server().update(scout, |scout, _| scout.health = 7).unwrap();
    game.walk_for(1.0, EAST * SPEED);
    assert_eq!(game.sim.client(owner).get(scout).unwrap().health, 7);
}
