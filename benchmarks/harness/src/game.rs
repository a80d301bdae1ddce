//! The workloads: a world of pawns and trees, played the same way for every library.

use crate::random::Random;

/// How far a client sees in a workload that culls.
pub const VIEW: i32 = 15_000;
/// Units a second.
const SPEED: f64 = 600.0;
const JUMP_SPEED: f64 = 420.0;
const GRAVITY: f64 = 980.0;
const GROUND: f64 = 100.0;
const TICKS_A_SECOND: f64 = 30.0;
/// The mean seconds between a pawn's shots.
const RELOAD: f64 = 10.0;

/// What replicates of an actor. A tree has only a position and health.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct State {
    pub position: [i32; 3],
    pub velocity: [i16; 3],
    pub yaw: u8,
    pub pitch: u8,
    pub health: i32,
    pub ammo: u16,
    pub team: u8,
    pub name: String,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Workload {
    pub clients: usize,
    /// The first actors are pawns, and the first of those are the clients' own.
    pub pawns: usize,
    pub trees: usize,
    /// Pawns, or trees if there are none, that lose health in each tick.
    pub wounds: usize,
    /// From the centre to a wall.
    pub reach: f64,
    pub is_culled: bool,
    /// Whether it is played as a real game is: by default settings, with shots that everyone is told of, ammunition that only its
    /// owner is sent, and clients that are notified of wounds.
    pub is_battle: bool,
    /// Whether pawns also stop, jump and teleport.
    pub is_erratic: bool,
    pub has_bad_links: bool,
    /// More trees, in a ring around the walls that is as densely planted as the inside.
    pub outer_trees: usize,
}

impl Workload {
    pub fn named(name: &str) -> Self {
        let small = Self { reach: 1e4, ..Self::default() };
        let crowd = Self { clients: 100, pawns: 100, wounds: 5, ..small };
        let forest = Self { clients: 32, trees: 10_000, wounds: 100, ..small };
        let royale = Self { pawns: 2_000, trees: 48_000, wounds: 100, reach: 1e5, is_culled: true, ..crowd };
        let players = crate::option("players").unwrap_or(1_000);
        match name {
            "crowd" => crowd,
            "forest" => forest,
            "idle" => Self { wounds: 0, ..forest },
            "royale" => royale,
            "battle" => Self { clients: players, pawns: players, wounds: players / 20, is_battle: true, ..small },
            "crowd-bad-links" => Self { has_bad_links: true, ..crowd },
            "crowd-erratic" => Self { is_erratic: true, ..crowd },
            "crowd-erratic-bad-links" => Self { is_erratic: true, has_bad_links: true, ..crowd },
            "forest-x10" => Self { trees: 100_000, ..forest },
            "royale-x10" => Self { outer_trees: 450_000, ..royale },
            _ => crate::fail(&format!("there is no workload `{name}`: try crowd, forest, idle, royale or battle")),
        }
    }
}

/// A pawn's unrounded movement.
#[derive(Default)]
struct Body {
    place: [f64; 2],
    degrees: f64,
    height: f64,
    climb: f64,
    is_resting: bool,
}

pub struct Game {
    pub workload: Workload,
    pub actors: Vec<State>,
    /// The actors that lost health in the last step.
    pub wounded: Vec<usize>,
    /// The pawns that fired in the last step, and how many have in all.
    pub fired: Vec<usize>,
    pub shots: usize,
    bodies: Vec<Body>,
    /// All that can be wounded. Each step shuffles its victims to the front.
    victims: Vec<usize>,
    random: Random,
}

impl Game {
    pub fn new(workload: Workload) -> Self {
        let Workload { pawns, trees, reach, outer_trees, .. } = workload;
        let (mut random, mut actors, mut bodies) = (Random(1), Vec::new(), Vec::new());
        let tree = |[x, y]: [f64; 2]| State { position: rounded([x, y, GROUND]), health: 100, ..State::default() };
        for index in 0..pawns {
            let place = [random.within(reach), random.within(reach)];
            bodies.push(Body { place, degrees: random.fraction() * 360.0, ..Body::default() });
            actors.push(State { ammo: 30, team: index as u8 % 4, name: format!("player{index:04}"), ..tree(place) });
        }
        actors.extend((0..trees).map(|_| tree([random.within(reach), random.within(reach)])));
        let (mut outer, far) = (Random(3), reach * (1.0 + outer_trees as f64 / actors.len() as f64).sqrt());
        let anywhere = std::iter::repeat_with(|| [outer.within(far), outer.within(far)]);
        actors.extend(anywhere.filter(|[x, y]| x.abs().max(y.abs()) > reach).take(outer_trees).map(tree));

        let victims = (0..if pawns > 0 { pawns } else { trees }).collect();
        let mut game =
            Self { workload, actors, wounded: Vec::new(), fired: Vec::new(), shots: 0, bodies, victims, random };
        game.move_pawns();
        game
    }

    pub fn pawns(&self) -> &[State] {
        &self.actors[..self.workload.pawns]
    }

    pub fn trees(&self) -> &[State] {
        &self.actors[self.workload.pawns..]
    }

    pub fn step(&mut self) {
        self.move_pawns();
        for chosen in 0..self.workload.wounds {
            let other = chosen + self.random.index(self.victims.len() - chosen);
            self.victims.swap(chosen, other);
            let victim = &mut self.actors[self.victims[chosen]];
            victim.health = if victim.health == 1 { 100 } else { victim.health - 1 };
        }
        self.victims[..self.workload.wounds].clone_into(&mut self.wounded);
        if self.workload.is_battle {
            self.fired =
                (0..self.workload.pawns).filter(|_| self.random.fraction() * RELOAD * TICKS_A_SECOND < 1.0).collect();
            self.fired
                .iter()
                .for_each(|&pawn| self.actors[pawn].ammo = self.actors[pawn].ammo.checked_sub(1).unwrap_or(30));
            self.shots += self.fired.len();
        }
    }

    fn move_pawns(&mut self) {
        for (body, pawn) in self.bodies.iter_mut().zip(&mut self.actors) {
            if self.workload.is_erratic {
                body.fidget(self.workload.reach, &mut self.random);
            }
            let [dx, dy] = body.walk(self.random.within(6.0), self.workload.reach);
            pawn.position = rounded([body.place[0], body.place[1], GROUND + body.height]);
            pawn.velocity = rounded([dx, dy, body.climb]).map(|axis| axis as i16);
            pawn.yaw = (body.degrees / 360.0 * 256.0).round() as u32 as u8;
        }
    }

    /// Whether a client holds exactly what it should. It tests every actor, and shares nothing with any grid.
    pub fn agrees_with(&self, client: usize, mut held: Vec<State>) -> bool {
        let is_seen = |(_, actor): &(usize, &State)| {
            !self.workload.is_culled || is_in_view(self.actors[client].position, actor.position)
        };
        let as_sent = |(index, actor): (usize, &State)| State {
            ammo: if self.workload.is_battle && index != client { 0 } else { actor.ammo },
            ..actor.clone()
        };
        let mut expected: Vec<_> = self.actors.iter().enumerate().filter(is_seen).map(as_sent).collect();
        expected.len() == held.len() && {
            expected.sort_unstable();
            held.sort_unstable();
            held == expected
        }
    }
}

impl Body {
    /// On average it stops after 2 s and goes on after half a second, jumps every 3 s, and teleports every 10 s.
    fn fidget(&mut self, reach: f64, random: &mut Random) {
        let mut every = |seconds: f64| random.fraction() * seconds * TICKS_A_SECOND < 1.0;
        self.is_resting ^= every(if self.is_resting { 0.5 } else { 2.0 });
        let (jumps, teleports) = (every(3.0), every(10.0));
        self.climb = if jumps && self.height == 0.0 { JUMP_SPEED } else { self.climb - GRAVITY / TICKS_A_SECOND };
        self.height += self.climb / TICKS_A_SECOND;
        if self.height <= 0.0 {
            (self.height, self.climb) = (0.0, 0.0);
        }
        if teleports {
            self.place = [random.within(reach), random.within(reach)];
        }
    }

    /// Turns, bounces off the walls, and takes a step. Returns the velocity.
    fn walk(&mut self, turn: f64, reach: f64) -> [f64; 2] {
        let speed = if self.is_resting { 0.0 } else { SPEED };
        let velocity = |degrees: f64| [degrees.to_radians().cos() * speed, degrees.to_radians().sin() * speed];
        self.degrees += turn;
        for (axis, mirror) in [(0, 180.0), (1, 0.0)] {
            if (self.place[axis] + velocity(self.degrees)[axis] / TICKS_A_SECOND).abs() > reach {
                self.degrees = mirror - self.degrees;
            }
        }
        self.degrees = self.degrees.rem_euclid(360.0);
        let velocity = velocity(self.degrees);
        self.place = [0, 1].map(|axis| self.place[axis] + velocity[axis] / TICKS_A_SECOND);
        velocity
    }
}

fn rounded(vector: [f64; 3]) -> [i32; 3] {
    vector.map(|axis| axis.round() as i32)
}

#[inline]
pub(crate) fn is_in_view([x, y, _]: [i32; 3], [other_x, other_y, _]: [i32; 3]) -> bool {
    i64::from(x - other_x).pow(2) + i64::from(y - other_y).pow(2) <= i64::from(VIEW).pow(2)
}
