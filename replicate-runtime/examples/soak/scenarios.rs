//! A busy game on a terrible link, which must keep making progress in flat memory.

use std::collections::VecDeque;
use std::time::Duration;

use replicate_runtime::Classes;
use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};

/// Progress and memory are checked this often.
const LAP_TICKS: u64 = 30 * 30;

#[derive(Clone, Copy, Debug)]
pub struct Scenario {
    pub name: &'static str,
    link: Link,
    /// Whether the link is down for five seconds of each lap.
    has_outages: bool,
    /// The text in each reliable call, of which one goes each way in every tick.
    call_bytes: usize,
}

pub fn scenarios() -> [Scenario; 4] {
    let plain = Link::perfect().latency(Duration::from_millis(50));
    let far = Link::perfect().latency(Duration::from_secs(1)).jitter(Duration::from_millis(100));
    let scenario = |name, link, has_outages, call_bytes| Scenario { name, link, has_outages, call_bytes };
    [
        scenario("25% loss, 25% duplicates, 1 s latency, 100 ms jitter", far.loss(0.25).duplicate(0.25), false, 100),
        scenario("bursts of 20 lost packets", plain.burst_loss(0.01, 20.0), false, 270),
        scenario("90% loss", plain.loss(0.9), false, 8),
        scenario("5 s outages", plain, true, 270),
    ]
}

#[derive(Actor, Default)]
#[actor(kind = controller)]
struct Runner {
    #[replicated(notify)]
    tick: u64,
    /// The last ticks' numbers.
    #[replicated]
    trail: VecDeque<u64>,
    calls_heard: u64,
    last_step: u64,
}

#[actor]
impl Runner {
    #[rpc(server, reliable)]
    fn server_tell(&mut self, _: &mut Context<Self>, number: u64, text: &str) {
        self.hear(number, text);
    }

    #[rpc(client, reliable)]
    fn client_tell(&mut self, _: &mut Context<Self>, number: u64, text: &str) {
        self.hear(number, text);
    }

    #[rpc(server, sequenced)]
    fn server_step(&mut self, _: &mut Context<Self>, tick: u64) {
        assert!(tick > self.last_step, "step {tick} ran after step {}", self.last_step);
        self.last_step = tick;
    }

    fn hear(&mut self, number: u64, text: &str) {
        self.calls_heard += 1;
        assert!(
            number == self.calls_heard && text.bytes().all(|byte| byte == letter(number)),
            "call {number} is wrong"
        );
    }

    fn on_rep_tick(&mut self, cx: &mut Context<Self>, old: u64) {
        assert!(self.tick > old, "state went back from {old} to {}", self.tick);
        assert!(self.trail.iter().copied().eq(self.tick.saturating_sub(7).max(1)..=self.tick));
        assert_eq!(cx.location(), place(self.tick));
    }
}

#[derive(Actor, Default)]
#[actor(always_relevant)]
struct Spark;

fn letter(number: u64) -> u8 {
    b'a' + (number % 26) as u8
}

fn place(tick: u64) -> Vector {
    Vector::new((tick % 1000) as f32 * 7.0, 0.0, 0.0)
}

#[derive(Debug)]
pub struct Outcome {
    /// The fewest of either direction.
    pub packets: u64,
    /// In each direction.
    pub reliable_bytes: u64,
    /// The most that was on the heap in each half of the run.
    pub heap: [usize; 2],
}

/// Plays for an even number of half minutes, and panics if a lap makes no progress, anything arrives wrong or is
/// missing at the end, or the heap grows.
pub fn soak(scenario: Scenario, minutes: u64, seed: u64, heap: impl Fn() -> usize) -> Outcome {
    let mut sim = Sim::new(Classes::new().with::<Runner>().with::<Spark>(), seed);
    let id = sim.join(scenario.link);
    let runner = sim.server().spawn(Runner::default(), SpawnParams::player(id));
    while !sim.client(id).contains(runner) {
        sim.step();
        assert!(sim.is_connected(id));
    }
    let (ticks, mut sparks) = (minutes * 2 * LAP_TICKS, VecDeque::new());
    let (mut progress, mut peaks) = ([0; 4], [0; 2]);
    for tick in 1..=ticks {
        let is_down = scenario.has_outages && (300..450).contains(&(tick % LAP_TICKS));
        sim.set_link(id, if is_down { scenario.link.loss(1.0) } else { scenario.link });
        let text = char::from(letter(tick)).to_string().repeat(scenario.call_bytes);
        let on_server = |runner: &mut Runner, cx: &mut Context<Runner>| {
            runner.tick = tick;
            runner.trail.push_back(tick);
            runner.trail.retain(|&earlier| earlier + 8 > tick);
            cx.set_location(place(tick));
            runner.client_tell(cx, tick, &text);
        };
        sim.server().update(runner, on_server).unwrap();
        let on_client = |runner: &mut Runner, cx: &mut Context<Runner>| {
            runner.server_step(cx, tick);
            runner.server_tell(cx, tick, &text);
        };
        sim.client(id).update(runner, on_client).unwrap();
        if tick % 10 == 0 {
            sparks.push_back(sim.server().spawn(Spark, SpawnParams::default()));
            sparks.drain(..sparks.len().saturating_sub(20)).for_each(|spark| sim.server().destroy(spark).unwrap());
        }
        sim.step();
        let peak = &mut peaks[usize::from(tick > ticks / 2)];
        *peak = heap().max(*peak);

        if tick % LAP_TICKS == 0 {
            assert!(sim.is_connected(id), "at tick {tick}: {:?}", sim.client_endpoint(id).disconnect_reason());
            let now = measure(&mut sim, id, runner);
            let keeps_up = now.iter().zip(progress).all(|(&now, before)| now > before && now + 2 * LAP_TICKS > tick);
            assert!(keeps_up, "at tick {tick}, progress went from {progress:?} to {now:?}");
            progress = now;
        }
    }
    sim.set_link(id, Link::perfect());
    sim.run(Duration::from_secs(30));
    assert_eq!(measure(&mut sim, id, runner)[..3], [ticks; 3]);
    assert!(
        sim.client(id).actors::<Spark>().count() == 20 && sparks.iter().all(|&spark| sim.client(id).contains(spark))
    );
    // A buffer that doubles once, in a worse spell than any before, is no leak.
    assert!(peaks[1] <= peaks[0] + (128 << 10), "the heap grew: {peaks:?}");
    let sent =
        [sim.server_endpoint().stats(id), sim.client_endpoint(id).stats()].map(|stats| stats.unwrap().packets_sent);
    Outcome { packets: sent[0].min(sent[1]), reliable_bytes: ticks * scenario.call_bytes as u64, heap: peaks }
}

/// The tick of the newest state, of the last reliable call each way, and of the last sequenced one.
fn measure(sim: &mut Sim, id: ConnectionId, runner: ActorRef<Runner>) -> [u64; 4] {
    let Runner { tick, calls_heard: down, .. } = *sim.client(id).get(runner).unwrap();
    let Runner { calls_heard: up, last_step, .. } = *sim.server().get(runner).unwrap();
    [tick, down, up, last_step]
}
