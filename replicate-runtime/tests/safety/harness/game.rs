//! A game with a field and a call of every kind.

use std::collections::{BTreeMap, HashSet};

use replicate_runtime::prelude::*;
use replicate_runtime::{Classes, Map, World};
use serde::{Deserialize, Serialize};

use super::kart::Kart;

/// A bit-packed type that contains itself.
#[derive(Clone, Debug, Default, PartialEq, NetValue)]
pub enum Tree {
    #[default]
    Leaf,
    Twig(Box<Tree>),
    Fork(Vec<Tree>, #[net(precision = 0.5)] f32),
}

impl Tree {
    pub fn of_depth(depth: usize) -> Self {
        (0..depth).fold(Self::Leaf, |tree, _| Self::Twig(Box::new(tree)))
    }
}

/// A type that goes through serde, with both shapes that abort an unguarded bitcode.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Report {
    #[default]
    Nothing,
    Hit {
        by: ActorRef<Pawn>,
        damage: f32,
    },
    Quoted(Box<Report>),
    Ticks(Vec<()>),
    Table(BTreeMap<String, Option<(char, u128)>>),
}

impl Report {
    pub fn of_depth(depth: usize) -> Self {
        (0..depth).fold(Self::Nothing, |report, _| Self::Quoted(Box::new(report)))
    }

    fn is_finite(&self) -> bool {
        match self {
            Self::Hit { damage, .. } => damage.is_finite(),
            Self::Quoted(report) => report.is_finite(),
            _ => true,
        }
    }
}

/// What a call's body leaves behind: the pawn that it ran on, and what it was given.
#[derive(Clone, Debug, PartialEq)]
pub struct Ran(pub ActorRef<Pawn>, pub Given);

#[derive(Clone, Debug, PartialEq)]
pub enum Given {
    Number(u32),
    Bytes(usize),
    Handle(ActorRef),
    Value,
}

#[derive(Actor, Default)]
#[actor(kind = controller)]
pub struct Controller {
    #[replicated(notify(event))]
    pub pawn: ActorRef<Pawn>,
}

#[derive(Actor, Clone, Debug, Default, PartialEq)]
#[actor(kind = pawn, cull_distance = 1000.0)]
pub struct Pawn {
    #[replicated(notify)]
    pub health: i32,
    #[replicated(range = 0..=99)]
    pub weapon: u8,
    #[replicated]
    pub name: String,
    #[replicated(notify)]
    pub items: Vec<u16>,
    #[replicated(notify(each))]
    pub scores: BTreeMap<u8, String>,
    #[replicated(notify(event))]
    pub friends: [ActorRef<Pawn>; 2],
    #[replicated]
    pub tree: Tree,
    #[replicated(notify(event))]
    pub report: Report,
    #[replicated(if = net_owner)]
    pub ammo: u32,
    #[replicated(if = net_owner)]
    pub hand: Vec<u16>,
    #[replicated(if = self.health < 0)]
    pub last_words: String,
    #[component]
    pub pack: Pack,
}

#[derive(Clone, Debug, Default, PartialEq, NetValue)]
pub struct Kit {
    pub gold: u32,
    pub gems: Vec<Result<u8, String>>,
}

#[derive(ActorComponent, Clone, Debug, Default, PartialEq)]
pub struct Pack {
    #[replicated(notify(event))]
    pub kit: Kit,
}

#[actor]
impl Pack {
    #[rpc(server, reliable, reply = on_appraised)]
    pub fn appraise(&mut self, _: &mut Context<Self>, gem: Result<u8, String>) -> Result<Kit, Report> {
        self.kit.gems = vec![gem];
        Ok(self.kit.clone())
    }

    fn on_appraised(&mut self, _: &mut Context<Self>, _: Reply<Result<Kit, Report>>) {}

    #[event]
    fn replicated_event(&mut self, _: &mut Context<Self>, _field: &'static str) {}
}

#[actor]
impl Pawn {
    #[rpc(server, reliable)]
    pub fn server_count(&mut self, cx: &mut Context<Self>, number: u32) {
        cx.emit(Ran(cx.this(), Given::Number(number)));
    }

    #[rpc(server, reliable, rate = 2)]
    pub fn server_taunt(&mut self, cx: &mut Context<Self>, number: u32) {
        cx.emit(Ran(cx.this(), Given::Number(number)));
    }

    #[rpc(server, unreliable)]
    pub fn server_aim(&mut self, cx: &mut Context<Self>, angle: f32, turn: Quat, #[net(range = 0..=99)] weapon: u8) {
        assert!([angle, turn.x, turn.y, turn.z, turn.w].iter().all(|number| number.is_finite()) && weapon <= 99);
        self.weapon = weapon;
        cx.emit(Ran(cx.this(), Given::Value));
    }

    #[rpc(server, sequenced)]
    pub fn server_move(&mut self, cx: &mut Context<Self>, to: Vector, padding: &[u8]) {
        cx.set_location(to);
        cx.emit(Ran(cx.this(), Given::Bytes(padding.len())));
    }

    #[rpc(server, reliable)]
    pub fn server_say(&mut self, cx: &mut Context<Self>, text: &str) {
        cx.emit(Ran(cx.this(), Given::Bytes(text.len())));
    }

    #[rpc(server, reliable, max_size = 20_000)]
    pub fn server_upload(&mut self, cx: &mut Context<Self>, text: &str) {
        cx.emit(Ran(cx.this(), Given::Bytes(text.len())));
    }

    #[rpc(server, reliable)]
    pub fn server_point(&mut self, cx: &mut Context<Self>, at: ActorRef) {
        cx.emit(Ran(cx.this(), Given::Handle(at)));
    }

    #[rpc(server, reliable)]
    pub fn server_report(&mut self, cx: &mut Context<Self>, report: Report) {
        assert!(report.is_finite());
        cx.emit(Ran(cx.this(), Given::Value));
    }

    #[rpc(server, reliable)]
    pub fn server_plant(&mut self, cx: &mut Context<Self>, _tree: Tree, _ticks: Vec<()>, _letters: HashSet<char>) {
        cx.emit(Ran(cx.this(), Given::Value));
    }

    #[rpc(client, reliable)]
    pub fn client_show(&mut self, cx: &mut Context<Self>, text: &str) {
        cx.emit(Ran(cx.this(), Given::Bytes(text.len())));
    }

    #[rpc(multicast, sequenced)]
    pub fn all_flash(&mut self, _: &mut Context<Self>, _report: Report, _padding: &[u8]) {}

    fn on_rep_health(&mut self, _: &mut Context<Self>, _old: i32) {}

    fn on_rep_scores(&mut self, _: &mut Context<Self>, _: ItemChange<u8, String>) {}

    fn on_rep_items(&mut self, _: &mut Context<Self>, _old: Vec<u16>) {}

    #[event]
    fn replicated_event(&mut self, _: &mut Context<Self>, _field: &'static str) {}

    #[event]
    fn post_net_receive(&mut self, _: &mut Context<Self>) {
        assert!(self.weapon <= 99, "a value outside its range reached the game");
    }
}

#[actor]
impl Controller {
    #[event]
    fn replicated_event(&mut self, _: &mut Context<Self>, _field: &'static str) {}
}

#[derive(Actor, Default)]
#[actor(kind = projectile, net_temporary, life_span = 0.1)]
pub struct Rocket {
    #[replicated]
    pub fuel: u8,
}

#[derive(Actor, Default)]
#[actor(no_delete)]
pub struct Door {
    #[replicated]
    pub code: u64,
}

/// The same class with another default, so that the handshake has to fetch the server's catalogue.
#[derive(Actor)]
#[actor(name = "Door", no_delete)]
pub struct OtherDoor {
    #[replicated]
    code: u64,
}

impl Default for OtherDoor {
    fn default() -> Self {
        Self { code: 1 }
    }
}

/// The game's classes, with `D` for its door.
pub fn classes_with<D: Actor>() -> Classes {
    Classes::new().with::<Controller>().with::<Pawn>().with::<Kart>().with::<Rocket>().with::<D>()
}

pub fn classes() -> Classes {
    classes_with::<Door>()
}

pub fn map_with<D: Actor>() -> Map {
    let mut map = Map::new("yard");
    map.place(SpawnParams::default(), D::default);
    map
}

/// Gives a connection a controller and a pawn.
pub fn spawn_player(world: &mut World, connection: ConnectionId) -> ActorRef<Pawn> {
    let controller = world.spawn(Controller::default(), SpawnParams::player(connection));
    let pawn = world.spawn(Pawn::default(), SpawnParams::default().owner(controller).autonomous());
    world.update(controller, |controller, _| controller.pawn = pawn).unwrap();
    pawn
}
