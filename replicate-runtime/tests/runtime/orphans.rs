//! Losing a parent, an owner or a player shows nothing to anyone new.

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{Classes, Map, ProblemKind, Refused, Relevancy};

use crate::support::*;

#[derive(Actor, Default)]
#[actor(persistent)]
struct Gem;

#[derive(Actor, Default)]
struct Chest;

/// Seen by the team of its owner, a `Spy`; or with `team`, by that one.
#[derive(Actor, Default)]
struct Spy {
    team: Option<u8>,
}

#[actor]
impl Spy {
    #[event]
    fn is_relevant_to(&self, view: &View) -> Option<bool> {
        let world = view.world();
        let owners = || world.get_as::<Spy>(world.info(view.this()).ok()?.owner()).ok()?.team;
        let team = self.team.or_else(owners)?;
        Some(world.get_as::<Player>(view.viewer()).ok()?.team == team)
    }
}

/// Seen by all, unless the last of its owners is a `Spy`.
#[derive(Actor, Default)]
struct Note;

#[actor]
impl Note {
    #[event]
    fn is_relevant_to(&self, view: &View) -> Option<bool> {
        let owner = |&actor: &ActorRef| Some(view.world().info(actor).ok()?.owner()).filter(|&it| it != ActorRef::NONE);
        let last = std::iter::successors(Some(view.this()), owner).last()?;
        view.world().get_as::<Spy>(last).is_ok().then_some(false)
    }
}

/// Everyone but its holder sees its face.
#[derive(Actor, Default)]
struct Card {
    #[replicated(if = !net_owner)]
    face: u8,
    #[replicated(if = self.is_dealt && !net_owner)]
    suit: u8,
    is_dealt: bool,
}

struct Table {
    sim: Sim,
    link: Link,
    /// Of teams 1 and 2.
    clients: Vec<ConnectionId>,
    anns: ActorRef<Player>,
}

impl Table {
    fn each(test: impl Fn(Table)) {
        for link in [Link::perfect(), bad_link()] {
            let classes = Classes::new()
                .with::<Player>()
                .with::<Gem>()
                .with::<Chest>()
                .with::<Spy>()
                .with::<Card>()
                .with::<Note>();
            let mut table = Table { sim: Sim::new(classes, 1), link, clients: Vec::new(), anns: ActorRef::NONE };
            table.anns = table.join(1);
            table.join(2);
            test(table);
        }
    }

    fn join(&mut self, team: u8) -> ActorRef<Player> {
        let (client, player) = join(&mut self.sim, self.link);
        change(&mut self.sim, player, |player, _| player.team = team);
        self.clients.push(client);
        player
    }

    fn gem_on(&mut self, parent: ActorRef<impl ?Sized>) -> ActorRef<Gem> {
        let gem = self.sim.server().spawn(Gem, SpawnParams::default());
        change(&mut self.sim, gem, |_, cx| cx.attach_to(parent)).unwrap();
        gem
    }

    fn chest(&mut self, set_up: fn(&mut Context<Chest>)) -> ActorRef<Chest> {
        let chest = self.sim.server().spawn(Chest, SpawnParams::default().owner(self.anns));
        change(&mut self.sim, chest, |_, cx| set_up(cx));
        chest
    }

    /// Which clients have an actor at any time in the next two seconds.
    fn who_gets(&mut self, actor: ActorRef<impl ?Sized>) -> Vec<bool> {
        let mut had = vec![false; self.clients.len()];
        for _ in 0..60 {
            self.sim.step();
            (0..had.len()).for_each(|at| had[at] |= self.sim.client(self.clients[at]).contains(actor));
        }
        had
    }

    fn why(&mut self, actor: ActorRef<impl ?Sized>, client: usize) -> Relevancy {
        self.sim.server_endpoint().explain(actor, self.clients[client]).unwrap().relevancy
    }
}

#[test]
fn what_a_secret_parent_carried_stays_secret_however_that_goes() {
    let secrets: [fn(&mut Context<Chest>); 3] =
        [|cx| cx.set_hidden(true), |cx| cx.set_only_relevant_to_owner(true), |cx| cx.set_only_owner_see(true)];
    let endings: [fn(&mut Context<Chest>); 5] = [
        |cx| cx.destroy(cx.this()).unwrap(),
        |cx| cx.set_life_span(0.1),
        |cx| cx.tear_off().unwrap(),
        |cx| cx.tear_off().and(cx.destroy(cx.this())).unwrap(),
        |cx| cx.travel(Map::new("")).unwrap(),
    ];
    for (case, end) in endings.into_iter().enumerate() {
        Table::each(|mut table| {
            let chest = table.chest(secrets[case % 3]);
            let child = table.gem_on(chest);
            let grandchild = table.gem_on(child);
            assert_eq!(table.who_gets(grandchild), [true, false]);
            change(&mut table.sim, chest, |_, cx| end(cx));
            assert_eq!(table.who_gets(child), [true, false], "{case}");
            assert_eq!((table.why(child, 0), table.why(grandchild, 1)), (Relevancy::InSight, Relevancy::ParentLost));

            table.sim.server().destroy(child).unwrap();
            table.join(1);
            assert_eq!(table.who_gets(grandchild), [true, false, false], "{case}");
        });
    }
}

#[test]
fn what_a_visible_parent_carried_stays_visible_as_far_as_that_was() {
    let endings: [fn(&mut Context<Spy>); 2] = [|cx| cx.destroy(cx.this()).unwrap(), |cx| cx.tear_off().unwrap()];
    for end in endings {
        Table::each(|mut table| {
            let parent = table.sim.server().spawn(Spy::default(), SpawnParams::default());
            change(&mut table.sim, parent, |_, cx| cx.set_cull_distance(100.0));
            let gem = table.gem_on(parent);
            change(&mut table.sim, table.anns, |_, cx| cx.set_location(x(500.0)));
            change(&mut table.sim, parent, |_, cx| end(cx));
            table.join(3);
            assert_eq!(table.who_gets(gem), [false, true, true]);
            assert_eq!(table.why(gem, 0), Relevancy::BeyondCullDistance);
            change(&mut table.sim, table.anns, |_, cx| cx.set_location(x(50.0)));
            assert_eq!(table.who_gets(gem), [true; 3]);
        });
    }
}

#[test]
fn a_parents_own_verdict_outlives_it_until_the_game_says_otherwise() {
    let words: [fn(&mut Context<Gem>); 5] = [
        |cx| cx.detach().unwrap(),
        |cx| cx.attach_to(cx.first::<Chest>()).unwrap(),
        |cx| cx.set_owner(cx.first::<Chest>()).unwrap(),
        |cx| cx.set_hidden(false),
        |cx| cx.set_always_relevant(true),
    ];
    for say in words {
        Table::each(|mut table| {
            table.chest(|_| {});
            let spy = table.sim.server().spawn(Spy { team: Some(2) }, SpawnParams::default());
            let gem = table.gem_on(spy);
            table.sim.server().destroy(spy).unwrap();
            table.join(1);
            assert_eq!(table.who_gets(gem), [false, true, false]);
            change(&mut table.sim, gem, |_, cx| say(cx));
            assert_eq!(table.who_gets(gem), [true; 3]);
        });
    }
}

#[test]
fn what_a_controller_carried_is_not_published_when_its_player_leaves() {
    Table::each(|mut table| {
        let gem = table.gem_on(table.anns);
        let ann = table.clients.remove(0);
        table.sim.server().kick(ann, "out").unwrap();
        assert_eq!(table.who_gets(gem), [false]);
        assert!(!table.sim.server().contains(table.anns));
    });
}

#[test]
fn a_verdict_that_needed_the_owner_is_held_to_what_it_was() {
    Table::each(|mut table| {
        let master = table.sim.server().spawn(Spy { team: Some(1) }, SpawnParams::default());
        let agent = table.sim.server().spawn(Spy::default(), SpawnParams::default().owner(master));
        let loner = table.sim.server().spawn(Spy { team: Some(2) }, SpawnParams::default().owner(master));
        table.sim.server().destroy(master).unwrap();
        table.join(2);
        assert_eq!((table.who_gets(agent), table.who_gets(loner)), (vec![true, false, false], vec![false, true, true]));
        assert_eq!(table.why(agent, 1), Relevancy::OwnerLost);
        change(&mut table.sim, agent, |_, cx| cx.clear_owner()).unwrap();
        assert_eq!(table.who_gets(agent), [true; 3]);
    });
}

#[test]
fn a_verdict_far_below_a_lost_owner_is_held_too_however_the_chain_was_made() {
    for order in [[0, 1, 2], [2, 1, 0], [0, 2, 1]] {
        Table::each(|mut table| {
            let (world, params) = (table.sim.server(), SpawnParams::default());
            let (spy, note) = (world.spawn(Spy::default(), params), world.spawn(Note, params));
            let chain: [ActorRef; 4] =
                [spy.upcast(), world.spawn(Chest, params).upcast(), world.spawn(Chest, params).upcast(), note.upcast()];
            for above in order {
                world.update(chain[above + 1], |_, cx| cx.set_owner(chain[above])).unwrap().unwrap();
            }
            world.destroy(spy).unwrap();
            assert_eq!(table.who_gets(note), [false; 2]);
        });
    }
}

#[test]
fn a_field_kept_from_its_owner_stays_so_when_a_link_of_the_owner_chain_dies() {
    Table::each(|mut table| {
        let pawn = table.chest(|_| {});
        let hand = table.sim.server().spawn(Chest, SpawnParams::default().owner(pawn));
        let card =
            table.sim.server().spawn(Card { face: 7, suit: 2, is_dealt: true }, SpawnParams::default().owner(hand));
        table.who_gets(card);
        table.sim.server().destroy(pawn).unwrap();
        change(&mut table.sim, card, |card, _| card.face = 8);
        table.join(1);
        let seen = |table: &mut Table| {
            table.who_gets(card);
            let Table { sim, clients, .. } = table;
            Vec::from_iter(
                clients.iter().map(|&id| sim.client(id).get(card).map(|card| (card.face, card.suit)).unwrap()),
            )
        };
        assert_eq!(seen(&mut table), [(0, 0), (8, 2), (8, 2)]);
        let explanation = table.sim.server_endpoint().explain(card, table.clients[0]).unwrap();
        assert!(explanation.has_lost_owner && explanation.to_string().contains("its owner is gone"), "{explanation}");
        change(&mut table.sim, hand, |_, cx| cx.clear_owner()).unwrap();
        assert_eq!(seen(&mut table), [(8, 2); 3]);
    });
}

#[test]
fn nothing_is_spawned_for_a_player_who_has_left() {
    Table::each(|mut table| {
        let (ann, anns, chest) = (table.clients[0], table.anns, table.chest(|_| {}));
        table.sim.server().kick(ann, "out").unwrap();
        while table.sim.server().connections().any(|connection| connection == ann) {
            table.sim.step();
        }
        let world = table.sim.server();
        assert!(world.contains(anns), "a controller lasts until the next tick");
        let controller = world.spawn(Player::default(), SpawnParams::player(ann));
        assert!(controller.is_none() && controller == ActorRef::NONE);
        for owner in [anns.upcast(), chest.upcast(), controller.upcast::<dyn replicate_runtime::AnyActor>()] {
            assert_eq!(world.spawn(Gem, SpawnParams::default().owner(owner)), ActorRef::NONE);
        }
        table.sim.step();
        let world = table.sim.server();
        assert_eq!(world.spawn(Gem, SpawnParams::default().owner(anns)), ActorRef::NONE);
        let (left, gone) = (Refused::NoSuchConnection, Refused::Gone);
        let details = Vec::from_iter(world.take_problems().into_iter().map(|problem| problem.detail));
        let owner = |why| format!("its owner: {why}");
        assert_eq!(details, [format!("its player: {left}"), owner(left), owner(left), owner(gone), owner(gone)]);
        assert_eq!(world.actors::<Gem>().count(), 0);

        let refusals = world.update(chest, |_, cx| [cx.set_owner(controller), cx.attach_to(controller)]);
        assert_eq!(refusals, Ok([Err(gone); 2]));
        assert!(world.spawn(Gem, SpawnParams::default().owner(ActorRef::<Player>::NONE)).is_some());
    });
}

#[test]
fn an_instigator_that_is_gone_is_refused_and_the_actor_goes_without() {
    Table::each(|mut table| {
        let chest = table.chest(|_| {});
        let world = table.sim.server();
        world.destroy(chest).unwrap();
        let gem = world.spawn(Gem, SpawnParams::default().instigator(chest));
        assert_eq!(world.info(gem).unwrap().instigator(), ActorRef::NONE);
        let problems = Vec::from_iter(world.take_problems().iter().map(|problem| (problem.kind, problem.member)));
        assert_eq!(problems, [(ProblemKind::Refused, "set_instigator")]);
    });
}
