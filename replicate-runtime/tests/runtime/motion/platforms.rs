//! Pawns that stand on platforms which move and turn.

use std::io::Cursor;

use replicate_runtime::demo::{Demo, Playback, PlaybackConfig, Recording};
use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{Classes, Refused, World};

use super::game::{Controller, millis};

const RADIUS: f32 = 300.0;
const EAST: Vector = Vector::new(200.0, 0.0, 0.0);

/// Goes to and fro along Y, and turns all the while.
#[derive(Actor, Default)]
#[actor(platform = RADIUS, always_relevant)]
struct Raft;

#[actor]
impl Raft {
    #[event(authority)]
    fn tick(&mut self, cx: &mut Context<Self>, _: f32) {
        let time = cx.time() as f32;
        cx.set_location(Vector::new(0.0, 150.0 * time.sin(), 0.0));
        cx.set_velocity(Vector::new(0.0, 150.0 * time.cos(), 0.0));
        cx.set_rotation(Rotator::new(0, (time * 5000.0) as i32 % Rotator::TURN, 0));
    }
}

#[derive(Actor, Default)]
#[actor(kind = pawn, predicted, smoothing = interpolate)]
struct Hiker;

impl Predict for Hiker {
    type Input = Vector;
    type State = ();

    fn step(&mut self, cx: &mut Context<Self>, walk: &Vector, dt: f32) {
        cx.set_velocity(*walk);
        cx.set_location(cx.location() + *walk * dt);
        match (cx.within::<Raft>(cx.location(), RADIUS).next(), cx.info(cx.base()).map(|base| base.velocity())) {
            (Some(raft), _) => cx.set_base(raft).unwrap(),
            (None, Ok(fling)) => {
                cx.set_location(cx.location() + fling * 0.001);
                cx.clear_base().unwrap();
            }
            (None, Err(_)) => {}
        }
    }

    fn save(&self) {}

    fn restore(&mut self, (): ()) {}
}

fn classes() -> Classes {
    Classes::new().with::<Controller>().with::<Raft>().with::<Hiker>()
}

struct Game {
    sim: Sim,
    /// The first steers the hiker.
    ids: [ConnectionId; 2],
    raft: ActorRef<Raft>,
    hiker: ActorRef<Hiker>,
}

/// Where a world draws the hiker, in the frame of the raft as it draws that.
fn on_raft(world: &World, raft: ActorRef<Raft>, hiker: ActorRef<Hiker>) -> Vector {
    let (location, rotation) = world.info(raft).unwrap().drawn_pose();
    rotation.unrotate(world.info(hiker).unwrap().drawn_location() - location)
}

impl Game {
    fn new(link: Link) -> Self {
        let mut sim = Sim::new(classes(), 5);
        let ids = [(); 2].map(|()| sim.join(link.latency(millis(100))));
        ids.iter().for_each(|&id| sim.set_frame_rate(id, 144));
        let controllers = ids.map(|id| sim.server().spawn(Controller, SpawnParams::player(id)));
        let raft = sim.server().spawn(Raft, SpawnParams::default());
        let hiker = sim
            .server()
            .spawn(Hiker, SpawnParams::at(Vector::new(-500.0, 0.0, 0.0)).owner(controllers[0]).autonomous());
        sim.run(millis(400));
        let mut game = Self { sim, ids, raft, hiker };
        game.walk(Vector::ZERO, 2.0, |_, _, _| {});
        game
    }

    fn walk(&mut self, walk: Vector, seconds: f32, mut see: impl FnMut(usize, &World, f32)) {
        let (owner, hiker) = (self.ids[0], self.hiker);
        for _ in 0..(seconds * 30.0) as u32 {
            self.sim.step_with(|id, world, dt| {
                _ = world.update(hiker, |hiker, cx| hiker.drive(cx, walk, dt));
                see(usize::from(id != owner), world, dt);
            });
        }
    }

    fn corrections(&mut self) -> u64 {
        self.sim.client(self.ids[0]).info(self.hiker).unwrap().corrections()
    }
}

#[test]
fn a_pawn_boards_rides_and_leaves_with_no_correction_no_slide_and_no_jump() {
    for link in [Link::perfect(), Link::perfect().loss(0.05).jitter(millis(20))] {
        let mut game = Game::new(link);
        let (before, raft, hiker) = (game.corrections(), game.raft, game.hiker);
        let (mut last, mut fastest) = ([None::<Vector>; 2], [0.0_f32; 2]);
        let mut watch = |client: usize, world: &World, dt: f32| {
            let now = world.info(hiker).unwrap().drawn_location();
            fastest[client] =
                fastest[client].max(last[client].replace(now).map_or(0.0, |last| last.distance(now) / dt));
        };
        game.walk(EAST, 1.8, &mut watch);
        game.walk(Vector::ZERO, 1.0, &mut watch);
        let spot = on_raft(game.sim.server(), raft, hiker);
        assert!(game.sim.server().info(hiker).unwrap().base().is(raft));

        let mut slide = 0.0_f32;
        game.walk(Vector::ZERO, 20.0, |client, world, dt| {
            slide = slide.max(on_raft(world, raft, hiker).distance(spot));
            watch(client, world, dt);
        });
        game.walk(EAST, 5.0, &mut watch);
        assert!(game.sim.server().info(hiker).unwrap().base().is_none());
        println!("{link:?}: slid {slide}, drawn at up to {fastest:?} a second");
        assert_eq!(game.corrections(), before);
        assert!(slide < 0.02, "{slide}");
        // It walks at 200, and the raft goes at 150. Others also see it make up for the lag as it boards and leaves.
        assert!(fastest[0] < 400.0 && fastest[1] < 500.0, "{fastest:?}");
    }
}

#[test]
fn a_rider_turns_with_its_platform_and_is_put_right_after_a_shove() {
    let mut game = Game::new(Link::perfect());
    let (raft, hiker) = (game.raft, game.hiker);
    game.walk(EAST, 2.0, |_, _, _| {});
    let before = game.corrections();
    game.sim.server().update(hiker, |_, cx| cx.set_location(cx.location() + Vector::new(30.0, 0.0, 0.0))).unwrap();
    game.walk(Vector::ZERO, 1.0, |_, _, _| {});
    let yaw = |world: &World| {
        (world.info(hiker).unwrap().drawn_rotation() - world.info(raft).unwrap().drawn_rotation()).yaw as i16
    };
    let (spot, facing) = (on_raft(game.sim.server(), raft, hiker), yaw(game.sim.server()));
    game.walk(Vector::ZERO, 15.0, |_, world, _| {
        assert!(on_raft(world, raft, hiker).distance(spot) < 0.02 && yaw(world).wrapping_sub(facing).abs() < 3);
    });
    assert_eq!(game.corrections(), before + 1);
}

#[test]
fn both_sides_demos_show_a_rider_standing_still_on_its_platform() {
    let mut game = Game::new(Link::perfect());
    game.walk(EAST, 2.0, |_, _, _| {});
    game.walk(Vector::ZERO, 1.0, |_, _, _| {});
    let ((on_server, servers), (on_client, clients)) = (Recording::manual(Vec::new()), Recording::manual(Vec::new()));
    game.sim.server_endpoint().start_recording(on_server);
    game.sim.client_endpoint(game.ids[0]).start_recording(on_client);
    game.walk(Vector::ZERO, 3.0, |_, _, _| {});
    let spot = on_raft(game.sim.server(), game.raft, game.hiker);
    drop(game.sim);
    for writer in [servers, clients] {
        let demo = Demo::from_reader(Cursor::new(writer.finish().unwrap())).unwrap();
        let mut playback = Playback::new(classes(), PlaybackConfig::default(), demo).unwrap();
        playback.seek(millis(500)).unwrap();
        for _ in 0..200 {
            playback.tick(millis(10)).unwrap();
            let world = playback.world();
            assert!(on_raft(world, world.first(), world.first()).distance(spot) < 0.02);
        }
    }
}

#[test]
fn a_client_cannot_make_up_where_it_saw_a_platform() {
    let mut game = Game::new(Link::perfect());
    let (owner, raft, hiker) = (game.ids[0], game.raft, game.hiker);
    let mut has_boarded = false;
    for _ in 0..30 {
        game.sim.step_with(|id, world, dt| {
            if id == owner {
                world.update(raft, |_, cx| cx.set_location(Vector::new(-500.0, 0.0, 0.0))).unwrap();
                _ = world.update(hiker, |hiker, cx| hiker.drive(cx, Vector::ZERO, dt));
                has_boarded |= world.info(hiker).unwrap().base().is(raft);
            }
        });
        assert!(game.sim.server().info(hiker).unwrap().base().is_none());
    }
    assert!(has_boarded);
}

#[test]
fn standing_on_a_platform_shows_a_hidden_pawn_to_nobody() {
    let mut game = Game::new(Link::perfect());
    game.sim.server().update(game.hiker, |_, cx| cx.set_hidden(true)).unwrap();
    game.walk(EAST, 2.0, |_, _, _| {});
    game.walk(Vector::ZERO, 5.0, |_, _, _| {});
    assert!(game.sim.server().info(game.hiker).unwrap().base().is_some());
    assert!(!game.sim.client(game.ids[1]).contains(game.hiker));
}

#[test]
fn a_base_is_a_platform_that_the_actor_does_not_carry_and_ends_with_it() {
    let mut world = World::new(classes()).unwrap();
    let ([low, high], hiker) =
        ([(); 2].map(|()| world.spawn(Raft, SpawnParams::default())), world.spawn(Hiker, SpawnParams::default()));
    assert_eq!(world.update(low, |_, cx| cx.set_base(hiker)), Ok(Err(Refused::NotPlatform)));
    world.update(high, |_, cx| cx.set_base(low)).unwrap().unwrap();
    world.update(hiker, |_, cx| cx.set_base(high)).unwrap().unwrap();
    assert_eq!(world.update(low, |_, cx| [cx.set_base(high), cx.attach_to(hiker)]), Ok([Err(Refused::Cycle); 2]));

    world.update(low, |_, cx| cx.set_location(EAST)).unwrap();
    world.destroy(high).unwrap();
    let info = world.info(hiker).unwrap();
    assert_eq!((info.location(), info.base()), (EAST, ActorRef::NONE));
}
