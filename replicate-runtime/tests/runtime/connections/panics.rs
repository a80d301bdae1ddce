//! A panic in code that the server runs for one client ends that connection, and nothing else.

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim, SimBuilder};
use replicate_runtime::{Approval, Classes, ClientConfig, DisconnectReason, ProblemKind, ServerConfig, ServerEvent};
use serde::{Deserialize, Serialize};

use super::endings;
use crate::support::*;

/// A slot's number, whose `Deserialize` trusts it.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "u8", into = "u8")]
struct Slot(u8);

impl From<u8> for Slot {
    fn from(number: u8) -> Self {
        assert_ne!(number, 9, "a secret of the server's");
        Self(number)
    }
}

impl From<Slot> for u8 {
    fn from(slot: Slot) -> Self {
        slot.0
    }
}

#[derive(Actor, Default)]
#[actor(always_relevant)]
struct Belt {
    #[replicated]
    uses: [u32; 4],
    is_cursed: bool,
}

#[actor]
impl Belt {
    #[rpc(server, reliable)]
    fn draw(&mut self, _: &mut Context<Self>, slot: u8) {
        self.uses[usize::from(slot)] += 1;
    }

    #[rpc(server, unreliable)]
    fn draw_lightly(&mut self, cx: &mut Context<Self>, slot: u8) {
        self.draw(cx, slot);
    }

    #[rpc(server, reliable, rate = 1)]
    fn draw_slowly(&mut self, cx: &mut Context<Self>, slot: u8) {
        self.draw(cx, slot);
    }

    #[rpc(server, reliable, validate)]
    fn draw_checked(&mut self, _: &mut Context<Self>, _slot: u8) {}

    fn validate_draw_checked(&self, _: &Context<Self>, slot: &u8) -> Result<(), Reject> {
        if self.uses[usize::from(*slot)] < 100 { Ok(()) } else { Err(Reject::new("worn out")) }
    }

    #[rpc(server, reliable)]
    fn draw_typed(&mut self, _: &mut Context<Self>, _slot: Slot) {}

    #[rpc(server, reliable)]
    fn draw_later(&mut self, cx: &mut Context<Self>, slot: u8) {
        for _ in 0..3 {
            cx.defer(cx.this(), move |belt, cx| belt.draw(cx, slot));
        }
    }

    #[rpc(server, reliable)]
    fn draw_for_ever(&mut self, cx: &mut Context<Self>, slot: u8) {
        cx.defer(cx.this(), move |belt, cx| belt.draw_for_ever(cx, slot));
        self.draw(cx, slot);
    }

    #[rpc(server, reliable)]
    fn discard(&mut self, cx: &mut Context<Self>) {
        let cursed = cx.spawn(Belt { is_cursed: true, ..Belt::default() }, SpawnParams::default());
        cx.destroy(cursed).unwrap();
        panic!("before the deferred work");
    }

    #[event]
    fn destroyed(&mut self, _: &mut Context<Self>) {
        assert!(!self.is_cursed);
    }
}

fn builder() -> SimBuilder {
    Sim::builder(Classes::new().with::<Player>().with::<Belt>())
}

fn join_with_belt(sim: &mut Sim, link: Link) -> (ConnectionId, ActorRef<Belt>) {
    let (id, player) = join(sim, link);
    let belt = sim.server().spawn(Belt::default(), SpawnParams::default().owner(player));
    sim.run_until(secs(5), |sim| sim.client(id).contains(belt));
    (id, belt)
}

fn panics(sim: &mut Sim) -> u64 {
    sim.server().problem_count(ProblemKind::Panicked)
}

#[test]
fn a_panic_in_any_part_of_a_call_ends_its_caller_and_loses_nobody_elses_calls() {
    type Fault = fn(&mut Belt, &mut Context<Belt>);
    let faults: [(&str, u64, Fault); 8] = [
        ("draw", 1, |belt, cx| [9, 9, 1].into_iter().for_each(|slot| belt.draw(cx, slot))),
        ("draw_lightly", 1, |belt, cx| belt.draw_lightly(cx, 9)),
        ("draw_slowly", 1, |belt, cx| [0, 9, 1].into_iter().for_each(|slot| belt.draw_slowly(cx, slot))),
        ("draw_checked", 1, |belt, cx| belt.draw_checked(cx, 9)),
        ("draw_typed", 1, |belt, cx| belt.draw_typed(cx, Slot(9))),
        ("draw_later", 3, |belt, cx| belt.draw_later(cx, 9)),
        ("draw_for_ever", 16, |belt, cx| belt.draw_for_ever(cx, 9)),
        ("discard", 2, |belt, cx| belt.discard(cx)),
    ];
    for link in [Link::perfect(), bad_link()] {
        for (function, count, fault) in faults {
            let mut sim = builder().tolerate_panics().build().unwrap();
            let [(ann, anns), (bob, bobs)] = [(); 2].map(|()| join_with_belt(&mut sim, link));
            for _ in 0..60 {
                sim.client(ann).update(anns, fault).unwrap();
                sim.client(bob).update(bobs, |belt, cx| belt.draw(cx, 2)).unwrap();
                sim.step();
            }
            sim.run(secs(3));
            assert_eq!((panics(&mut sim), endings(&mut sim)), (count, vec![DisconnectReason::Panicked]), "{function}");
            assert_eq!(sim.client_endpoint(ann).disconnect_reason(), Some(&DisconnectReason::Panicked));
            let problem = sim.server().take_problems().into_iter().find(|each| each.kind == ProblemKind::Panicked);
            assert_eq!(problem.map(|it| (it.class, it.member, it.connection)), Some(("Belt", function, Some(ann))));
            assert_eq!((sim.server().get(anns).unwrap().uses[1], sim.server().actors::<Belt>().count()), (0, 2));
            assert_eq!(sim.client(bob).get(bobs).unwrap().uses[2], 60);
        }
    }
}

#[test]
#[should_panic(expected = "the len is 4 but the index is 9")]
fn a_simulation_fails_with_the_panic_unless_told_not_to() {
    let mut sim = builder().build().unwrap();
    let (ann, belt) = join_with_belt(&mut sim, Link::perfect());
    sim.client(ann).update(belt, |belt, cx| belt.draw(cx, 9)).unwrap();
    sim.run(ms(100));
}

#[derive(Actor, Default)]
#[actor(kind = pawn, predicted, always_relevant)]
struct Cart {
    /// Whether the server's step for a silent client is at fault too.
    needs_a_gear: bool,
}

impl Predict for Cart {
    type Input = u8;
    type State = ();

    fn step(&mut self, cx: &mut Context<Self>, &gear: &u8, dt: f32) {
        if cx.has_authority() {
            assert!(gear != 9 && (gear > 0 || !self.needs_a_gear));
            cx.defer(cx.this(), move |_, _| assert_ne!(gear, 8));
        }
        cx.set_location(cx.location() + x(f32::from(gear) * dt));
    }

    fn save(&self) {}

    fn restore(&mut self, (): ()) {}
}

#[test]
fn a_panic_in_a_predicted_step_happens_once_and_the_others_drive_on() {
    for (link, gear) in
        [Link::perfect(), bad_link()].into_iter().flat_map(|link| [Some(9), Some(8), None].map(|it| (link, it)))
    {
        let mut sim = Sim::builder(Classes::new().with::<Player>().with::<Cart>()).tolerate_panics().build().unwrap();
        let [(ann, anns), (bob, bobs)] =
            [(link, gear.is_none()), (Link::perfect(), false)].map(|(link, needs_a_gear)| {
                let (id, player) = join(&mut sim, link);
                (id, sim.server().spawn(Cart { needs_a_gear }, SpawnParams::default().owner(player).autonomous()))
            });
        for _ in 0..180 {
            sim.step_with(|id, world, dt| {
                if let Some((cart, gear)) = if id == ann { gear.map(|gear| (anns, gear)) } else { Some((bobs, 1)) } {
                    world.update(cart, |cart, cx| cart.drive(cx, gear, dt)).ok();
                }
            });
        }
        assert_eq!((panics(&mut sim), endings(&mut sim)), (1, vec![DisconnectReason::Panicked]), "{gear:?}");
        assert_eq!(sim.client_endpoint(ann).disconnect_reason(), Some(&DisconnectReason::Panicked));
        assert!(sim.is_connected(bob) && sim.server().get(anns).is_ok());
        assert!(sim.server().info(bobs).unwrap().location().x > 5.5);
    }
}

#[derive(NetValue)]
struct Ticket(Slot);

#[test]
fn a_panic_in_a_hook_ends_the_client_that_it_was_asked_about() {
    let config = ServerConfig::default()
        .approve(|_, login| match login.value::<Ticket>().unwrap() {
            Ticket(Slot(3)) => Approval::Refuse("closed".into()),
            _ => Approval::Admit,
        })
        .on_event(|world, event| match event {
            ServerEvent::Joined { connection, login, .. } => {
                assert_ne!(login.value::<Ticket>().unwrap().0.0, 2);
                world.spawn(Player::default(), SpawnParams::player(connection));
            }
            ServerEvent::Left { controllers, .. } => assert!(world.contains(controllers[0])),
            ServerEvent::NotAdmitted { reason, .. } => assert_eq!(reason, DisconnectReason::Panicked),
            _ => {}
        });
    let mut sim = builder().server(config).tolerate_panics().build().unwrap();
    let with = |slot| (bad_link(), ClientConfig::default().login_value(&Ticket(Slot(slot))));
    let [none, undecodable, refused, unwelcome, honest] =
        sim.join_together([(bad_link(), ClientConfig::default()), with(9), with(3), with(2), with(1)]);
    sim.run(secs(4));
    assert_eq!([none, undecodable], [Err(DisconnectReason::Panicked), Err(DisconnectReason::Panicked)]);
    assert_eq!(refused, Err(DisconnectReason::Refused("closed".into())));
    assert_eq!(sim.client_endpoint(unwelcome.unwrap()).disconnect_reason(), Some(&DisconnectReason::Panicked));
    assert!(sim.client(honest.unwrap()).local_player::<Player>().is_some());
    assert_eq!((panics(&mut sim), sim.server().connections().count()), (5, 1));
}

#[test]
fn a_login_whose_type_panics_is_none_and_in_a_hook_ends_its_client() {
    let approving = ServerConfig::default()
        .approve(|_, login| login.value::<Ticket>().map_or(Approval::Admit, |_| Approval::Undecided));
    let welcoming = ServerConfig::default().on_event(|_, event| {
        if let ServerEvent::Joined { login, .. } = event {
            assert!(login.value::<Ticket>().is_none());
        }
    });
    for (config, is_ended) in [(approving, true), (welcoming, true), (ServerConfig::default(), false)] {
        let mut sim = builder().server(config).tolerate_panics().build().unwrap();
        sim.join_with(Link::perfect(), ClientConfig::default().login_value(&Ticket(Slot(9)))).ok();
        for event in sim.server_endpoint().take_events() {
            assert!(!matches!(event, ServerEvent::Joined { login, .. } if login.value::<Ticket>().is_some()));
        }
        sim.run(secs(1));
        let reported = sim.server().take_problems().iter().filter(|it| it.detail.contains("a secret")).count();
        assert_eq!((reported, sim.server().connections().count()), (is_ended.into(), (!is_ended).into()));
    }
}

#[test]
fn a_panic_in_the_end_of_a_leavers_controller_stops_nothing() {
    let mut sim = builder().tolerate_panics().build().unwrap();
    let ann = sim.join(Link::perfect());
    for _ in 0..2 {
        sim.server().spawn(Belt { is_cursed: true, ..Belt::default() }, SpawnParams::player(ann));
    }
    sim.leave(ann);
    sim.run(secs(1));
    assert_eq!((panics(&mut sim), sim.server().actors::<Belt>().count()), (2, 0));
}
