//! What each client should and may hold, worked out with none of the library's code.

use std::collections::{BTreeMap, BTreeSet};

use replicate_runtime::prelude::*;

use super::game::{CULL_DISTANCE, Public, Thing};
use crate::support::Player;

pub type Handle = ActorRef<Thing>;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Owner {
    #[default]
    Nobody,
    Client(ConnectionId),
    Thing(Handle),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Sort {
    #[default]
    Spawned,
    Placed,
    Temporary,
}

#[derive(Debug, Default)]
pub struct ModelThing {
    pub sort: Sort,
    /// Every state that it has been in, by edition.
    pub editions: Vec<Public>,
    pub for_owner: u32,
    pub revealed: Vec<u32>,
    pub is_revealed: bool,
    pub owner: Owner,
    pub at: f32,
    pub is_hidden: bool,
    pub is_owners_only: bool,
    pub is_persistent: bool,
    pub is_gone: bool,
    /// The edition that it was torn off at.
    pub torn_at: Option<u32>,
    /// The values of `revealed` that it has had at the end of a tick in which it was.
    pub ever_revealed: BTreeSet<Vec<u32>>,
}

#[derive(Debug)]
pub struct ModelClient {
    pub controller: ActorRef<Player>,
    pub at: f32,
    /// The actors that it may know of, and the owner-only values that it may have seen.
    pub entitled: BTreeSet<Handle>,
    pub owner_values: BTreeSet<u32>,
    pub newest_edition: BTreeMap<Handle, u32>,
    pub newest_sequenced: BTreeMap<Handle, u32>,
    /// The numbers of the reliable calls that it must yet run, and of the last that it did.
    pub calls_owed: BTreeSet<u32>,
    pub last_reliable: u32,
    pub last_on_server: u32,
}

#[derive(Debug, Default)]
pub struct Model {
    pub things: BTreeMap<Handle, ModelThing>,
    pub clients: BTreeMap<ConnectionId, ModelClient>,
}

impl Model {
    pub fn connection_of(&self, thing: Handle) -> Option<ConnectionId> {
        match self.things[&thing].owner {
            Owner::Nobody => None,
            Owner::Client(connection) => Some(connection),
            Owner::Thing(owner) => self.connection_of(owner),
        }
    }

    pub fn is_at_or_below(&self, thing: Handle, other: Handle) -> bool {
        thing == other || matches!(self.things[&thing].owner, Owner::Thing(owner) if self.is_at_or_below(owner, other))
    }

    /// The checklist, leaving aside whether the actor is still there.
    fn passes(&self, handle: Handle, connection: ConnectionId) -> bool {
        let thing = &self.things[&handle];
        let is_near = (thing.at - self.clients[&connection].at).abs() <= CULL_DISTANCE;
        self.connection_of(handle) == Some(connection) || !thing.is_owners_only && !thing.is_hidden && is_near
    }

    pub fn is_relevant(&self, handle: Handle, connection: ConnectionId) -> bool {
        let thing = &self.things[&handle];
        !thing.is_gone && thing.torn_at.is_none() && self.passes(handle, connection)
    }

    /// Notes what may be sent about an actor as it now is.
    pub fn entitle(&mut self, handle: Handle) {
        let owner = self.connection_of(handle);
        for connection in self.clients.keys().copied().collect::<Vec<_>>() {
            let passes = self.passes(handle, connection);
            let client = self.clients.get_mut(&connection).unwrap();
            client.entitled.extend(passes.then_some(handle));
            client.owner_values.extend((owner == Some(connection)).then_some(self.things[&handle].for_owner));
        }
        let thing = self.things.get_mut(&handle).unwrap();
        thing.ever_revealed.extend(thing.is_revealed.then(|| thing.revealed.clone()));
    }

    pub fn living(&self) -> Vec<Handle> {
        self.things.iter().filter(|(_, thing)| !thing.is_gone).map(|(&handle, _)| handle).collect()
    }

    pub fn disown(&mut self, owner: Owner) {
        self.things
            .values_mut()
            .filter(|thing| !thing.is_gone && thing.owner == owner)
            .for_each(|thing| thing.owner = Owner::Nobody);
    }

    pub fn destroy(&mut self, handle: Handle) {
        // Its last calls may still open it, as it is now.
        self.entitle(handle);
        self.things.get_mut(&handle).unwrap().is_gone = true;
        self.disown(Owner::Thing(handle));
    }
}
