//! Where calls run, and what is promised about their arrival.

mod checks;
mod delivery;
mod routing;

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim, Toward};
use replicate_runtime::{Classes, DisconnectReason, Limits, ProblemKind, ServerConfig, World};

use crate::support::*;

type Outcome = Result<(), NotRun>;

/// The number that a call carried.
#[derive(Debug, PartialEq, PartialOrd)]
struct Got(u32);

#[derive(Actor, Default)]
#[actor(cull_distance = 1000.0)]
struct Radio {
    #[replicated]
    volume: u32,
    #[replicated]
    noise: String,
}

#[actor]
impl Radio {
    #[event(simulated)]
    fn destroyed(&mut self, cx: &mut Context<Self>) {
        note(cx, "destroyed");
    }

    #[rpc(server, reliable)]
    fn tell_server(&mut self, cx: &mut Context<Self>, number: u32) -> Outcome {
        cx.emit(Got(number));
        Ok(())
    }

    #[rpc(server, reliable, simulated)]
    fn tell_server_simulated(&mut self, _: &mut Context<Self>) -> Outcome {
        Ok(())
    }

    #[rpc(client, reliable)]
    fn tell_client(&mut self, cx: &mut Context<Self>, number: u32) -> Outcome {
        note(cx, format!("{number} at volume {}", self.volume));
        cx.emit(Got(number));
        Ok(())
    }

    #[rpc(multicast, reliable)]
    fn tell_all(&mut self, cx: &mut Context<Self>, number: u32) -> Outcome {
        cx.emit(Got(number));
        Ok(())
    }

    #[rpc(client, unreliable)]
    fn maybe_to_client(&mut self, cx: &mut Context<Self>, number: u32, _padding: &str) -> Outcome {
        cx.emit(Got(number));
        Ok(())
    }

    #[rpc(client, sequenced)]
    fn newest_to_client(&mut self, cx: &mut Context<Self>, number: u32, _padding: &str) {
        cx.emit(Got(number));
    }

    #[rpc(server, sequenced, max_size = 20_000)]
    fn newest_to_server(&mut self, cx: &mut Context<Self>, number: u32, _padding: &str) -> Outcome {
        cx.emit(Got(number));
        Ok(())
    }

    #[rpc(server, reliable, rate = 10)]
    fn chat(&mut self, cx: &mut Context<Self>, number: u32) {
        cx.emit(Got(number));
    }

    #[rpc(server, reliable, validate)]
    fn tune(
        &mut self,
        cx: &mut Context<Self>,
        _aim: Vector,
        frequency: f32,
        target: ActorRef,
        reply: &mut String,
    ) -> Outcome {
        *reply = "tuned".into();
        note(cx, format!("tuned to {frequency}, with a target: {}", target.is_some()));
        Ok(())
    }

    fn validate_tune(
        &self,
        _: &Context<Self>,
        _: &Vector,
        frequency: &f32,
        _: &ActorRef,
        _: &String,
    ) -> Result<(), Reject> {
        match *frequency {
            ..0.0 => Err(Reject::new("negative")),
            1000.0.. => Err(Reject::kick("jamming")),
            _ => Ok(()),
        }
    }

    #[rpc(client, reliable)]
    fn point_at(&mut self, cx: &mut Context<Self>, target: ActorRef<Radio>) {
        note(cx, format!("resolved: {}", cx.contains(target)));
    }

    #[rpc(client, reliable)]
    #[expect(clippy::too_many_arguments, reason = "their cost is what is measured")]
    fn wide(
        &mut self,
        _: &mut Context<Self>,
        _: u64,
        _: f64,
        _: String,
        _: Vec<u32>,
        _: Option<i32>,
        _: Vector,
        _: Quat,
        _: [u32; 8],
    ) {
    }

    #[rpc(client, reliable)]
    fn narrow(&mut self, _: &mut Context<Self>) {}
}

#[derive(Actor, Default)]
#[actor(net_temporary)]
struct Flare {
    #[actor(base)]
    radio: Radio,
}

fn classes() -> Classes {
    Classes::new().with::<Player>().with::<Flare>()
}

fn got(world: &mut World) -> Vec<u32> {
    world.take_emitted::<Got>().into_iter().map(|Got(number)| number).collect()
}

struct Scene {
    sim: Sim,
    ann: ConnectionId,
    anns: ActorRef<Player>,
    bob: ConnectionId,
    bobs: ActorRef<Player>,
    /// Ann's.
    radio: ActorRef<Radio>,
}

fn scene_with(link: Link, config: ServerConfig) -> Scene {
    let mut sim = sim_with(classes(), config);
    let ((ann, anns), (bob, bobs)) = (join(&mut sim, link), join(&mut sim, link));
    let radio = sim.server().spawn(Radio::default(), SpawnParams::default().owner(anns));
    sim.run(secs(3));
    Scene { sim, ann, anns, bob, bobs, radio }
}

fn scene() -> Scene {
    scene_with(Link::perfect(), ServerConfig::default())
}

/// Calls the server, client and multicast functions with 1, 2 and 3.
fn call_all(world: &mut World, radio: ActorRef<Radio>) -> [Outcome; 3] {
    world
        .update(radio, |radio, cx| [radio.tell_server(cx, 1), radio.tell_client(cx, 2), radio.tell_all(cx, 3)])
        .unwrap()
}

impl Scene {
    /// What has run on the server, for Ann and for Bob, once all has arrived.
    fn ran(&mut self) -> [Vec<u32>; 3] {
        self.sim.run(ms(200));
        [got(self.sim.server()), got(self.sim.client(self.ann)), got(self.sim.client(self.bob))]
    }
}
