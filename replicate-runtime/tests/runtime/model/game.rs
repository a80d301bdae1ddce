//! The actors that the scripts act on.

use std::collections::HashMap;

use replicate_runtime::prelude::*;
use replicate_runtime::{Classes, Map, Placed};

use crate::support::{Player, x};

pub const CULL_DISTANCE: f32 = 1000.0;
pub const FIXTURES_AT: [f32; 2] = [0.0, 1500.0];

/// The fields that every client may see. `edition` counts the writes, so it names the state that a copy should be in.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Public {
    pub edition: u32,
    pub number: i64,
    pub array: [u8; 3],
    pub list: Vec<u16>,
    pub map: HashMap<u8, String>,
    pub text: String,
}

#[derive(Actor, Default)]
#[actor(cull_distance = CULL_DISTANCE)]
pub struct Thing {
    #[replicated]
    pub edition: u32,
    #[replicated]
    pub number: i64,
    #[replicated]
    pub array: [u8; 3],
    #[replicated]
    pub list: Vec<u16>,
    #[replicated]
    pub map: HashMap<u8, String>,
    #[replicated]
    pub text: String,
    #[replicated(if = net_owner)]
    pub for_owner: u32,
    #[replicated(if = self.is_revealed)]
    pub revealed: Vec<u32>,
    pub is_revealed: bool,
}

/// A call that has run, by its number in the script.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ran {
    OnOwner(u32),
    Everywhere(u32),
    OnServer(ConnectionId, u32),
    Sequenced(ActorRef<Thing>, u32),
}

#[actor]
impl Thing {
    #[rpc(client, reliable)]
    pub fn on_owner(&mut self, cx: &mut Context<Self>, number: u32, _padding: &str) {
        cx.emit(Ran::OnOwner(number));
    }

    #[rpc(multicast, reliable)]
    pub fn everywhere(&mut self, cx: &mut Context<Self>, number: u32) {
        cx.emit(Ran::Everywhere(number));
    }

    #[rpc(multicast, sequenced)]
    pub fn sequenced(&mut self, cx: &mut Context<Self>, number: u32, _padding: &str) {
        cx.emit(Ran::Sequenced(cx.this(), number));
    }

    #[rpc(server, reliable)]
    pub fn on_server(&mut self, cx: &mut Context<Self>, caller: ConnectionId, number: u32) -> Result<(), NotRun> {
        if cx.net_mode() != NetMode::Client {
            assert_eq!(cx.connection(), Some(caller), "a call ran for a client that does not own the actor");
            cx.emit(Ran::OnServer(caller, number));
        }
        Ok(())
    }

    pub fn public(&self) -> Public {
        let Self { edition, number, array, .. } = *self;
        Public { edition, number, array, list: self.list.clone(), map: self.map.clone(), text: self.text.clone() }
    }

    pub fn set_public(&mut self, public: Public) {
        Public {
            edition: self.edition,
            number: self.number,
            array: self.array,
            list: self.list,
            map: self.map,
            text: self.text,
        } = public;
    }
}

#[derive(Actor, Default)]
#[actor(no_delete)]
pub struct Fixture {
    #[actor(base)]
    thing: Thing,
}

#[derive(Actor, Default)]
#[actor(net_temporary)]
pub struct Spark {
    #[actor(base)]
    thing: Thing,
}

pub fn classes() -> Classes {
    Classes::new().with::<Player>().with::<Fixture>().with::<Spark>()
}

pub fn map() -> (Map, [Placed<Fixture>; 2]) {
    let mut map = Map::new("model");
    let fixtures = FIXTURES_AT.map(|at| map.place(SpawnParams::at(x(at)), Fixture::default));
    (map, fixtures)
}
