//! Large values beside small ones that change all the time.

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{Classes, ServerConfig};

use crate::support::*;

#[derive(Clone, Debug, Default, PartialEq, NetValue)]
struct Charter {
    title: String,
    seal: u32,
}

#[derive(Actor, Clone, Debug, Default, PartialEq)]
struct Ledger {
    #[replicated]
    text: String,
    #[replicated]
    charter: Charter,
    #[replicated]
    lines: Vec<String>,
    #[replicated(if = self.is_open)]
    appendix: String,
    #[replicated]
    is_open: bool,
    #[replicated]
    counter: usize,
}

type Write = fn(&mut Ledger, String);

const WRITES: [Write; 4] = [
    |ledger, text| ledger.text = text,
    |ledger, title| ledger.charter.title = title,
    |ledger, line| ledger.lines.push(line),
    |ledger, text| (ledger.appendix, ledger.is_open) = (text, true),
];

fn with_ledger(link: Link, config: ServerConfig) -> (Sim, ConnectionId, ActorRef<Ledger>) {
    let mut sim = sim_with(Classes::new().with::<Player>().with::<Ledger>(), config);
    let (ann, _) = join(&mut sim, link);
    sim.run(secs(1));
    let ledger = sim.server().spawn(Ledger::default(), SpawnParams::default());
    (sim, ann, ledger)
}

/// The bytes of three seconds of counting, with 900 more written at each of some ticks.
fn bytes_with(writes: &[(usize, Write)]) -> u64 {
    let (mut sim, ann, ledger) = with_ledger(Link::perfect().latency(ms(150)), ServerConfig::default());
    let mut random = Random::new(1);
    bytes_during(&mut sim, ann, |sim| {
        for tick in 0..90 {
            for (_, write) in writes.iter().filter(|(at, _)| *at == tick) {
                change(sim, ledger, |ledger, _| write(ledger, random.text(900)));
            }
            change(sim, ledger, |ledger, _| ledger.counter = tick);
            sim.step();
            let counter = sim.client(ann).get(ledger).map_or(0, |copy| copy.counter);
            assert!(counter + 5 >= tick, "the counter was held up at {counter} in tick {tick}");
        }
        let real = sim.server().get(ledger).unwrap().clone();
        assert_eq!(Ledger { counter: 89, ..sim.client(ann).get(ledger).unwrap().clone() }, real);
    })
}

#[test]
fn a_large_value_is_sent_once_and_holds_nothing_up() {
    let quiet = bytes_with(&[]);
    // In the opening, while that is unanswered, and later.
    for (at, write) in [0, 2, 30].into_iter().flat_map(|at| WRITES.map(|write| (at, write))) {
        let more = bytes_with(&[(at, write)]) - quiet;
        assert!(more < 1000, "{more} bytes for a write in tick {at}");
    }
}

#[test]
fn large_values_that_follow_one_another_are_each_sent_once() {
    let writes = [(30, WRITES[0]), (31, WRITES[1]), (33, WRITES[2]), (36, WRITES[2]), (41, WRITES[2])];
    let more = bytes_with(&writes) - bytes_with(&[]);
    assert!(more < 5000, "{more}");
}

#[test]
fn a_copy_is_always_in_one_ticks_state_whatever_is_lost_or_overtaken() {
    let links =
        [bad_link(), Link::perfect().latency(ms(60)).jitter(ms(120)), Link::perfect().latency(ms(90)).loss(0.1)];
    for (seed, link) in (0..12).zip(links.into_iter().cycle()) {
        let budget = if seed % 4 == 0 { 4000 } else { 100_000 };
        let (mut sim, ann, ledger) = with_ledger(link, ServerConfig::default().bytes_per_second(budget));
        let (mut random, mut states, mut newest) = (Random::new(seed), Vec::new(), 0);
        for tick in 0..300 {
            states.push(change(&mut sim, ledger, |ledger, _| {
                if random.one_in(3) {
                    let size = random.pick(&[3, 70, 70, 300, 900]).unwrap();
                    random.pick(&WRITES).unwrap()(ledger, random.text(size));
                }
                if ledger.lines.len() > 4 {
                    ledger.lines.remove(random.below(4));
                }
                ledger.counter = tick;
                ledger.clone()
            }));
            sim.step();
            if let Ok(copy) = sim.client(ann).get(ledger) {
                assert!(*copy == states[copy.counter] && copy.counter >= newest, "seed {seed}, tick {tick}");
                newest = copy.counter;
            }
        }
        sim.run_until(secs(10), |sim| sim.client(ann).get(ledger).ok() == states.last());
    }
}
