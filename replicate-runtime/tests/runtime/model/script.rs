//! Random actions, each done to the real server and to the model.

use replicate_runtime::Refused;
use replicate_runtime::prelude::*;
use replicate_runtime::sim::Link;

use super::Run;
use super::game::{FIXTURES_AT, Public, Spark, Thing};
use super::rules::{Handle, ModelClient, ModelThing, Owner, Sort};
use crate::support::{change, join, ms, x};

impl Run {
    pub fn act(&mut self) {
        let handle = self.random.pick(&self.model.living());
        let client = self.random.pick(&self.model.clients.keys().copied().collect::<Vec<_>>());
        match (self.random.below(100), handle, client) {
            (0..10, ..) | (_, None, _) => self.spawn(),
            (10..45, Some(handle), _) => self.write(handle),
            (45..53, Some(handle), _) => self.move_thing(handle),
            (53..60, Some(handle), _) => self.change_owner(handle, client),
            (60..65, Some(handle), _) => self.change_flags(handle),
            (65..80, Some(handle), _) => self.call_from_server(handle),
            (80..87, Some(handle), Some(client)) => self.call_from_client(handle, client),
            (87..90, _, Some(client)) => self.move_viewer(client),
            (90..96, Some(handle), _) => self.destroy(handle),
            (96..98, Some(handle), _) => self.tear_off(handle),
            (98, _, Some(client)) => {
                let link = self.random_link();
                self.sim.set_link(client, link);
            }
            (99, ..) if self.random.one_in(4) => self.travel(),
            _ => {}
        }
    }

    fn next_number(&mut self) -> u32 {
        self.numbers += 1;
        self.numbers
    }

    fn random_place(&mut self) -> f32 {
        self.random.below(2500) as f32
    }

    /// Mostly short, and now and then longer than a packet.
    fn random_text(&mut self) -> String {
        let length = if self.random.one_in(6) { 900 + self.random.below(2500) } else { self.random.below(20) };
        self.random.text(length)
    }

    fn random_link(&mut self) -> Link {
        let mut up_to = |most: usize| self.random.below(most + 1);
        let link = Link::perfect().loss(up_to(30) as f64 / 100.0).duplicate(up_to(30) as f64 / 100.0);
        let link = link.latency(ms(up_to(150) as u64)).jitter(ms(up_to(120) as u64));
        match up_to(5) {
            0 => link.bandwidth(15_000),
            1 => link.burst_loss(0.02, 8.0),
            2 => Link::perfect(),
            _ => link,
        }
    }

    pub fn join(&mut self) {
        let link = self.random_link();
        self.entitle_all();
        let (connection, controller) = join(&mut self.sim, link);
        let client = ModelClient {
            controller,
            at: 0.0,
            entitled: Default::default(),
            owner_values: [0].into(),
            newest_edition: Default::default(),
            newest_sequenced: Default::default(),
            calls_owed: Default::default(),
            last_reliable: 0,
            last_on_server: 0,
        };
        self.model.clients.insert(connection, client);
    }

    pub fn leave(&mut self) {
        let Some(connection) = self.random.pick(&self.model.clients.keys().copied().collect::<Vec<_>>()) else {
            return;
        };
        let controller = self.model.clients[&connection].controller;
        self.sim.leave(connection);
        while self.sim.server().contains(controller) {
            self.step();
        }
        self.model.clients.remove(&connection);
        self.model.disown(Owner::Client(connection));
    }

    fn add(&mut self, handle: Handle, sort: Sort, at: f32) {
        let (editions, ever_revealed) = (vec![Public::default()], [Vec::new()].into());
        self.model.things.insert(handle, ModelThing { sort, editions, ever_revealed, at, ..ModelThing::default() });
    }

    pub fn add_fixtures(&mut self) {
        for (placed, at) in self.fixtures.into_iter().zip(FIXTURES_AT) {
            let handle = self.sim.server().placed(placed).upcast();
            self.add(handle, Sort::Placed, at);
        }
    }

    fn spawn(&mut self) {
        let at = self.random_place();
        let (handle, sort) = match self.random.one_in(6) {
            true => (self.sim.server().spawn(Spark::default(), SpawnParams::at(x(at))).upcast(), Sort::Temporary),
            false => (self.sim.server().spawn(Thing::default(), SpawnParams::at(x(at))), Sort::Spawned),
        };
        self.add(handle, sort, at);
        self.write(handle);
        if self.random.one_in(3) {
            self.call_from_server(handle);
        }
    }

    fn write(&mut self, handle: Handle) {
        let (number, text) = (self.next_number(), self.random_text());
        let (thing, random) = (self.model.things.get_mut(&handle).unwrap(), &mut self.random);
        let mut public = thing.editions.last().unwrap().clone();
        public.edition += 1;
        for _ in 0..=random.below(3) {
            let place = random.below(public.list.len() + 1);
            match random.below(12) {
                0 => public.number = public.number.wrapping_add((random.below(2001) as i64 - 1000) << random.below(54)),
                1 => public.array[random.below(3)] = random.below(256) as u8,
                2 => drop(public.list.splice(place..place, (0..random.below(40)).map(|_| random.below(9) as u16))),
                3 => drop(public.list.drain(place..public.list.len().min(place + random.below(30)))),
                4 => public.list.iter_mut().skip(place).step_by(5).for_each(|item| *item += 1),
                5 => drop(public.map.insert(random.below(8) as u8, random.text(3))),
                6 => drop(public.map.remove(&(random.below(8) as u8))),
                7 => public.text.clone_from(&text),
                8 => thing.for_owner = number,
                9 => thing.revealed.insert(random.below(thing.revealed.len() + 1), number),
                10 => thing.is_revealed = !thing.is_revealed,
                _ => public = Public { edition: public.edition, ..Public::default() },
            }
        }
        thing.editions.push(public.clone());
        change(&mut self.sim, handle, |real, _| {
            real.set_public(public);
            (real.for_owner, real.revealed, real.is_revealed) =
                (thing.for_owner, thing.revealed.clone(), thing.is_revealed);
        });
    }

    fn move_thing(&mut self, handle: Handle) {
        let (far, speed) = (self.random_place(), self.random.below(600) as f32);
        let thing = self.model.things.get_mut(&handle).unwrap();
        thing.at = if self.random.one_in(3) { far } else { thing.at + (speed / 30.0).round() };
        change(&mut self.sim, handle, |_, cx| {
            cx.set_location(x(thing.at));
            cx.set_velocity(x(speed));
        });
    }

    fn move_viewer(&mut self, connection: ConnectionId) {
        let at = self.random_place();
        let client = self.model.clients.get_mut(&connection).unwrap();
        client.at = at;
        change(&mut self.sim, client.controller, |_, cx| cx.set_location(x(at)));
    }

    fn change_owner(&mut self, handle: Handle, client: Option<ConnectionId>) {
        let other = self.random.pick(&self.model.living()).unwrap();
        let (owner, real): (_, ActorRef) = match (self.random.below(5), client) {
            (0..3, Some(client)) => (Owner::Client(client), self.model.clients[&client].controller.upcast()),
            (3, _) => (Owner::Thing(other), other.upcast()),
            _ => (Owner::Nobody, ActorRef::NONE),
        };
        let is_cycle = owner == Owner::Thing(other) && self.model.is_at_or_below(other, handle);
        let outcome = change(&mut self.sim, handle, |_, cx| cx.set_owner(real));
        assert_eq!(outcome, if is_cycle { Err(Refused::Cycle) } else { Ok(()) });
        if !is_cycle {
            self.model.things.get_mut(&handle).unwrap().owner = owner;
        }
    }

    fn change_flags(&mut self, handle: Handle) {
        let thing = self.model.things.get_mut(&handle).unwrap();
        (thing.is_hidden, thing.is_owners_only) = (self.random.one_in(3), self.random.one_in(4));
        thing.is_persistent = thing.sort != Sort::Temporary && self.random.one_in(2);
        change(&mut self.sim, handle, |_, cx| {
            cx.set_hidden(thing.is_hidden);
            cx.set_only_relevant_to_owner(thing.is_owners_only);
            cx.set_persistent(thing.is_persistent);
        });
    }

    fn call_from_server(&mut self, handle: Handle) {
        let (number, padding, thing) = (self.next_number(), self.random_text(), &self.model.things[&handle]);
        match self.random.below(3) {
            0 if thing.sort != Sort::Temporary => {
                if let Some(owner) = self.model.connection_of(handle).filter(|_| thing.torn_at.is_none()) {
                    let client = self.model.clients.get_mut(&owner).unwrap();
                    client.calls_owed.insert(number);
                    client.entitled.insert(handle);
                }
                change(&mut self.sim, handle, |real, cx| real.on_owner(cx, number, &padding));
            }
            1 => change(&mut self.sim, handle, |real, cx| real.everywhere(cx, number)),
            _ => change(&mut self.sim, handle, |real, cx| real.sequenced(cx, number, &padding)),
        }
    }

    fn call_from_client(&mut self, handle: Handle, client: ConnectionId) {
        let number = self.next_number();
        // Whether the client has the actor, or owns it, is what is being left to chance.
        self.sim.client(client).update(handle, |copy, cx| copy.on_server(cx, client, number)).ok();
    }

    fn destroy(&mut self, handle: Handle) {
        let is_placed = self.model.things[&handle].sort == Sort::Placed;
        assert_eq!(self.sim.server().destroy(handle), if is_placed { Err(Refused::Placed) } else { Ok(()) });
        if !is_placed {
            self.model.destroy(handle);
        }
    }

    fn tear_off(&mut self, handle: Handle) {
        if self.model.things[&handle].sort == Sort::Spawned && self.model.things[&handle].torn_at.is_none() {
            change(&mut self.sim, handle, |_, cx| cx.tear_off()).unwrap();
            let thing = self.model.things.get_mut(&handle).unwrap();
            thing.torn_at = Some(thing.editions.len() as u32 - 1);
            // The state at the end of this tick is what goes, so the tick ends here.
            self.step();
        }
    }

    fn travel(&mut self) {
        self.entitle_all();
        self.sim.server().restart().unwrap();
        for handle in self.model.living() {
            let thing = &self.model.things[&handle];
            if !thing.is_persistent || thing.sort == Sort::Placed {
                self.model.destroy(handle);
            }
        }
        self.add_fixtures();
    }
}
