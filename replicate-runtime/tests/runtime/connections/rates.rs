//! A function's rate delays that function alone, and honest play meets no default rate.

use std::time::Duration;

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{Classes, DisconnectReason, ProblemKind};

use super::endings;
use crate::support::*;

#[derive(Actor, Default)]
struct Soldier {
    aims: u32,
    steps: u32,
}

#[actor]
impl Soldier {
    #[rpc(server, reliable, rate = 1)]
    fn chat(&mut self, cx: &mut Context<Self>, number: u32, _text: &str) {
        note(cx, format!("chat {number}"));
    }

    #[rpc(server, reliable, rate = 2)]
    fn wave(&mut self, cx: &mut Context<Self>, number: u32) {
        note(cx, format!("wave {number}"));
    }

    #[rpc(server, reliable)]
    fn shoot(&mut self, cx: &mut Context<Self>) {
        note(cx, "shot");
    }

    #[rpc(server, unreliable)]
    fn aim(&mut self, _: &mut Context<Self>, _pose: [f32; 6]) {
        self.aims += 1;
    }

    #[rpc(server, reliable)]
    fn step(&mut self, _: &mut Context<Self>, _to: [f32; 3]) {
        self.steps += 1;
    }
}

fn scene(link: Link) -> (Sim, ConnectionId, ActorRef<Soldier>) {
    let mut sim = Sim::new(Classes::new().with::<Player>().with::<Soldier>(), 5);
    let (ann, player) = join(&mut sim, link);
    let soldier = sim.server().spawn(Soldier::default(), SpawnParams::default().owner(player));
    sim.run(secs(2));
    (sim, ann, soldier)
}

fn chat(sim: &mut Sim, ann: ConnectionId, soldier: ActorRef<Soldier>, lines: u32, text: &str) {
    sim.client(ann).update(soldier, |it, cx| (0..lines).for_each(|number| it.chat(cx, number, text))).unwrap();
}

#[test]
fn a_shot_does_not_wait_for_the_chat_before_it() {
    let long = "x".repeat(4000);
    for (link, text, within) in [(Link::perfect(), "", 100), (bad_link(), "", 900), (Link::perfect(), &*long, 600)] {
        let (mut sim, ann, soldier) = scene(link);
        chat(&mut sim, ann, soldier, 10, text);
        sim.client(ann)
            .update(soldier, |it, cx| ((0..3).for_each(|number| it.wave(cx, number)), it.shoot(cx)))
            .unwrap();
        let mut ran = Vec::new();
        sim.run_until(ms(within), |sim| {
            ran.extend(notes(sim.server()));
            ran.len() > 3
        });
        assert_eq!(ran, ["chat 0", "wave 0", "wave 1", "shot"]);
        sim.run(ms(2200));
        assert_eq!(notes(sim.server()), ["wave 2", "chat 1", "chat 2"]);
        sim.client(ann).update(soldier, |it, cx| it.chat(cx, 10, "")).unwrap();
        sim.run(secs(9));
        assert_eq!(notes(sim.server()), Vec::from_iter((3..=10).map(|number| format!("chat {number}"))));
    }
}

#[test]
fn a_call_that_waited_is_checked_again_when_its_turn_comes() {
    let (mut sim, ann, soldier) = scene(Link::perfect());
    chat(&mut sim, ann, soldier, 5, "");
    sim.run(ms(200));
    change(&mut sim, soldier, |_, cx| cx.set_owner(ActorRef::<Player>::NONE)).unwrap();
    sim.run(secs(6));
    assert_eq!(notes(sim.server()), ["chat 0"]);
    assert_eq!(sim.server().problem_count(ProblemKind::CallNotOwned), 4);
}

#[test]
fn the_calls_that_wait_for_a_function_are_bounded() {
    let (mut sim, ann, soldier) = scene(Link::perfect());
    chat(&mut sim, ann, soldier, 400, &"x".repeat(4000));
    sim.run(secs(20));
    let [reason] = &endings(&mut sim)[..] else { panic!() };
    assert!(matches!(reason, DisconnectReason::OverLimit(text) if text.contains("waiting_call_bytes")), "{reason}");
}

#[test]
fn calls_that_a_leaver_left_waiting_are_reported() {
    let (mut sim, ann, soldier) = scene(Link::perfect());
    chat(&mut sim, ann, soldier, 3, "");
    sim.leave(ann);
    sim.run(secs(5));
    let [problem] = &sim.server().take_problems()[..] else { panic!() };
    assert_eq!((problem.kind, problem.member), (ProblemKind::CallOverRate, "chat"));
}

#[test]
fn two_calls_in_every_frame_meet_no_limit_even_after_an_outage() {
    for rate in [144, 360, 1000] {
        let (mut sim, ann, soldier) = scene(Link::perfect().latency(ms(50)));
        sim.set_frame_rate(ann, rate);
        let mut frames = 0;
        for tick in 0..300 {
            if tick == 90 || tick == 180 {
                sim.set_link(ann, Link::perfect().latency(ms(50)).loss(if tick == 90 { 1.0 } else { 0.0 }));
            }
            sim.step_with(|_, world, _| {
                world.update(soldier, |it, cx| (it.aim(cx, [0.1; 6]), it.step(cx, [0.1; 3]))).unwrap();
                frames += 1;
            });
            assert!(tick != 89 || sim.server().get(soldier).unwrap().aims >= frames - rate / 10);
        }
        sim.run(secs(1));
        assert_eq!(sim.server().get(soldier).unwrap().steps, frames, "at {rate}");
        assert_eq!(sim.server().take_problems(), []);
    }
}

#[test]
fn what_piles_up_while_the_server_stalls_is_not_over_a_rate() {
    let (mut sim, ann, soldier) = scene(Link::perfect());
    // Enough for the stall, and more than for one second.
    let (frames, stall) = (1600, Duration::from_secs(4));
    for _ in 0..frames {
        sim.client(ann).update(soldier, |it, cx| it.aim(cx, [0.1; 6])).unwrap();
        sim.client_endpoint(ann).tick(Duration::from_micros(400));
    }
    sim.server_endpoint().tick(stall);
    assert_eq!(sim.server().problem_count(ProblemKind::CallOverRate), 0);
    assert!(sim.server().get(soldier).unwrap().aims > 1400);
}
