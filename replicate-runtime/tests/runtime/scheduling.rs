//! Update frequency, priority, and sharing the budget.

use std::time::Duration;

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim, Toward};
use replicate_runtime::transport::MAX_PACKET_BYTES;
use replicate_runtime::{Classes, ServerConfig, World};

use crate::support::*;

/// An update of this actor has arrived.
struct Updated(ActorRef<Gauge>);
struct Called;

#[derive(Actor, Default)]
struct Gauge {
    #[replicated(notify)]
    reading: u32,
    #[replicated]
    text: String,
}

#[actor]
impl Gauge {
    fn on_rep_reading(&mut self, cx: &mut Context<Self>, _: u32) {
        cx.emit(Updated(cx.this()));
    }

    #[rpc(client, reliable)]
    fn reliably(&mut self, cx: &mut Context<Self>, _padding: &str) {
        cx.emit(Called);
    }

    #[rpc(client, unreliable)]
    fn unreliably(&mut self, _: &mut Context<Self>, _padding: &str) {}
}

fn classes() -> Classes {
    Classes::new().with::<Player>().with::<Gauge>()
}

fn with_gauges(config: ServerConfig, link: Link, count: usize) -> (Sim, ConnectionId, Vec<ActorRef<Gauge>>) {
    let mut sim = sim_with(classes(), config);
    let (ann, controller) = join(&mut sim, link);
    let gauges =
        (0..count).map(|_| sim.server().spawn(Gauge::default(), SpawnParams::default().owner(controller))).collect();
    sim.run(secs(2));
    (sim, ann, gauges)
}

/// Changes each gauge by about 100 bytes, and steps.
fn churn(sim: &mut Sim, gauges: &[ActorRef<Gauge>]) {
    for &gauge in gauges {
        change(sim, gauge, |gauge, _| {
            gauge.reading += 1;
            gauge.text = format!("{:096}", gauge.reading);
        });
    }
    sim.step();
}

fn updates(world: &mut World, gauges: &[ActorRef<Gauge>]) -> Vec<usize> {
    let all = world.take_emitted::<Updated>();
    gauges.iter().map(|&gauge| all.iter().filter(|Updated(other)| *other == gauge).count()).collect()
}

#[test]
fn an_actor_is_looked_at_no_more_often_than_its_update_frequency() {
    let (mut sim, ann, gauges) = with_gauges(ServerConfig::default(), Link::perfect(), 5);
    for (&gauge, frequency) in gauges.iter().zip([100.0, 10.0, 8.0, 2.0, 0.0]) {
        change(&mut sim, gauge, |_, cx| cx.set_net_update_frequency(frequency));
    }
    (0..300).for_each(|_| churn(&mut sim, &gauges));
    assert_eq!(updates(sim.client(ann), &gauges), [300, 100, 80, 20, 0]);
}

#[test]
fn a_rarely_updated_actor_stays_past_the_timeout_and_can_be_forced() {
    let (mut sim, ann, _) = with_gauges(ServerConfig::default(), Link::perfect(), 0);
    let gauge = sim.server().spawn(Gauge::default(), SpawnParams::default());
    change(&mut sim, gauge, |_, cx| cx.set_net_update_frequency(0.1));
    sim.step();
    change(&mut sim, gauge, |gauge, _| gauge.reading = 1);
    let took = sim.run_until(secs(11), |sim| sim.client(ann).get(gauge).unwrap().reading == 1);
    assert!(took > ms(9900), "{took:?}");
    change(&mut sim, gauge, |gauge, cx| {
        gauge.reading = 2;
        cx.force_net_update();
    });
    sim.step();
    assert_eq!(sim.client(ann).get(gauge).unwrap().reading, 2);
}

#[test]
fn a_saturated_connection_keeps_to_its_budget_and_serves_by_priority_starving_none() {
    let (mut sim, ann, gauges) = with_gauges(ServerConfig::default().bytes_per_second(10_000), Link::perfect(), 30);
    for (index, &gauge) in gauges.iter().enumerate() {
        change(&mut sim, gauge, |_, cx| cx.set_net_priority([0.1, 1.0, 3.0][index / 10]));
    }
    let sent = bytes_during(&mut sim, ann, |sim| (0..900).for_each(|_| churn(sim, &gauges)));
    assert!((290_000..=303_000).contains(&sent), "{sent}");
    let counts = updates(sim.client(ann), &gauges);
    let [low, middle, high] = [0, 1, 2].map(|class| counts[class * 10..][..10].iter().sum::<usize>() as f64);
    assert!(counts.iter().all(|&count| count > 0), "{counts:?}");
    assert!((2.5..3.5).contains(&(high / middle)) && (8.0..12.5).contains(&(middle / low)), "{counts:?}");
}

macro_rules! presets {
    ($($Class:ident $kind:ident $priority:literal $owned:literal $frequency:literal $always:literal;)*) => {
        $(
            #[derive(Actor, Default)]
            #[actor(kind = $kind)]
            struct $Class;
        )*

        #[test]
        fn each_kind_has_its_preset() {
            let mut world = World::new(Classes::new()).unwrap();
            let controller = world.spawn(Player::default(), SpawnParams::local_player());
            $(
                let [free, owned] = [SpawnParams::default(), SpawnParams::default().owner(controller)].map(|params| world.spawn($Class, params));
                let (free, owned) = (world.info(free).unwrap(), world.info(owned).unwrap());
                let found = (free.net_priority(), owned.net_priority(), free.net_update_frequency(), free.is_always_relevant());
                assert_eq!(found, ($priority, $owned, $frequency, $always), stringify!($kind));
            )*
        }
    };
}

presets! {
    Controller controller 3.0 3.0 100.0 false;
    Pawn pawn 2.0 3.0 100.0 false;
    Vehicle vehicle 1.0 3.0 100.0 false;
    Projectile projectile 2.5 2.5 100.0 false;
    Matinee matinee 2.7 2.7 100.0 false;
    Inventory inventory 1.4 1.4 100.0 false;
    Pickup pickup 1.4 1.4 8.0 false;
    Info info 1.0 1.0 10.0 true;
    TeamInfo team_info 1.0 1.0 2.0 true;
}

#[derive(Actor, Default)]
#[actor(kind = info, net_priority = 7.0, net_update_frequency = 3.0, always_relevant = false)]
struct Overridden;

#[test]
fn a_class_overrides_its_preset() {
    let mut world = World::new(Classes::new()).unwrap();
    let actor = world.spawn(Overridden, SpawnParams::default());
    let info = world.info(actor).unwrap();
    assert_eq!((info.net_priority(), info.net_update_frequency(), info.is_always_relevant()), (7.0, 3.0, false));
}

#[test]
fn untouched_actors_cost_only_keep_alives() {
    let (mut sim, ann, _) = with_gauges(ServerConfig::default(), Link::perfect().latency(ms(50)), 2000);
    let sent = bytes_during(&mut sim, ann, |sim| sim.run(secs(30)));
    assert!(sent < 30 * 25 && sim.is_connected(ann), "{sent}");
}

#[test]
fn state_and_reliable_calls_each_keep_a_quarter_of_the_budget_through_floods() {
    for budget in [3000, 50_000] {
        let (mut sim, ann, gauges) = with_gauges(ServerConfig::default().bytes_per_second(budget), Link::perfect(), 40);
        let padding = "x".repeat(95);
        let mut newcomer = ActorRef::NONE;
        for tick in 0..150 {
            change(&mut sim, gauges[0], |gauge, cx| {
                for _ in 0..40 {
                    gauge.reliably(cx, &padding);
                    gauge.unreliably(cx, &padding);
                }
            });
            if tick == 100 {
                newcomer = sim.server().spawn(Gauge::default(), SpawnParams::default());
            }
            churn(&mut sim, &gauges);
        }
        let quarter = budget as usize * 5 / 4 / 100;
        let (state, calls) =
            (updates(sim.client(ann), &gauges).iter().sum::<usize>(), sim.client(ann).take_emitted::<Called>().len());
        assert!(state >= quarter && calls >= quarter, "{state} updates and {calls} calls, of {quarter} each");
        assert!(sim.client(ann).contains(newcomer), "an opening does not wait behind the calls");
    }
}

#[test]
fn a_join_of_fifty_thousand_actors_keeps_to_packet_size_and_budget_and_holds_up_nothing() {
    let mut sim = Sim::new(classes(), 9);
    for index in 0..50_000 {
        let text = "x".repeat(if index % 150 == 0 { 900 + index / 150 } else { 0 });
        sim.server().spawn(Gauge { reading: 0, text }, SpawnParams::at(x(index as f32)));
    }
    let (ann, controller) = join(&mut sim, Link::perfect().latency(ms(30)));
    let own = sim.server().spawn(Gauge::default(), SpawnParams::default().owner(controller));
    sim.take_packets(ann, Toward::Client);
    sim.run_until(ms(200), |sim| sim.client(ann).actors::<Gauge>().next().is_some());
    assert!(sim.client(ann).contains(own));

    sim.run(secs(2));
    change(&mut sim, own, |own, cx| {
        own.reading = 1;
        own.reliably(cx, "");
    });
    sim.run(ms(100));
    assert_eq!((sim.client(ann).take_emitted::<Called>().len(), sim.client(ann).get(own).unwrap().reading), (1, 1));
    while sim.client_endpoint(ann).stats().unwrap().channels < 50_002 {
        assert!(bytes_during(&mut sim, ann, |sim| sim.run(secs(1))) < 103_000 && sim.elapsed() < secs(15));
    }
    assert!(sim.take_packets(ann, Toward::Client).iter().all(|packet| packet.len() <= MAX_PACKET_BYTES));
}

#[test]
fn a_server_that_has_been_up_for_months_sends_what_a_fresh_one_does() {
    let schedule = |uptime: Duration| {
        let config = ServerConfig::default().bytes_per_second(8000);
        let mut sim = Sim::builder(classes()).server(config).uptime(uptime).build().unwrap();
        let (ann, _) = join(&mut sim, bad_link());
        let gauges: Vec<_> = (0..10).map(|_| sim.server().spawn(Gauge::default(), SpawnParams::default())).collect();
        change(&mut sim, gauges[0], |_, cx| cx.set_net_update_frequency(3.0));
        let arrivals = (0..300).map(|_| {
            churn(&mut sim, &gauges);
            updates(sim.client(ann), &gauges)
        });
        arrivals.collect::<Vec<_>>()
    };
    let fresh = schedule(Duration::ZERO);
    assert!(fresh.iter().flatten().sum::<usize>() > 300);
    // The second wraps 32 bits of milliseconds as it runs.
    for uptime in [secs(30 * 86_400), secs((1 << 32) / 1000 - 4)] {
        assert!(schedule(uptime) == fresh, "{uptime:?}");
    }
}

/// Offers about 60,000 bytes a second for a while. Returns the rate sent, and the queue's 95th percentile and maximum.
fn load(sim: &mut Sim, client: ConnectionId, gauges: &[ActorRef<Gauge>], seconds: u32) -> (u64, Duration, Duration) {
    let mut delays = Vec::new();
    let sent = bytes_during(sim, client, |sim| {
        for _ in 0..seconds * 30 {
            churn(sim, gauges);
            delays.push(sim.queue_delay(client, Toward::Client));
        }
    });
    delays.sort();
    (sent / u64::from(seconds), delays[delays.len() * 95 / 100], delays[delays.len() - 1])
}

#[test]
fn on_a_link_of_half_the_wanted_rate_the_queue_stays_short_and_the_link_busy_and_the_budget_recovers() {
    for (latency, loss) in [(10, 0.0), (50, 0.0), (50, 0.05), (120, 0.0)] {
        let wide = Link::perfect().latency(ms(latency)).loss(loss);
        let (mut sim, ann, gauges) = with_gauges(ServerConfig::default(), wide, 20);
        let (wanted, ..) = load(&mut sim, ann, &gauges, 2);
        sim.set_link(ann, wide.bandwidth(wanted / 2).queue(ms(250)));
        load(&mut sim, ann, &gauges, 4);
        let (rate, usual, greatest) = load(&mut sim, ann, &gauges, 70);
        let used = rate as f64 / (wanted / 2) as f64;
        println!(
            "{latency} ms and {loss} loss: {:.0}% used, queue {usual:.0?} at the 95th percentile and {greatest:.0?} at most",
            used * 100.0
        );
        assert!((0.7..1.01).contains(&used) && usual < ms(100));
        assert!(greatest < ms(100) || loss > 0.0);
        sim.set_link(ann, wide);
        load(&mut sim, ann, &gauges, 3);
        assert!(
            sim.server_endpoint().stats(ann).unwrap().budget == 100_000
                && load(&mut sim, ann, &gauges, 1).0 > wanted * 97 / 100
        );
    }
}

#[test]
fn random_loss_and_jitter_on_a_wide_link_do_not_shrink_the_budget() {
    for link in [
        Link::perfect().loss(0.1).latency(ms(50)),
        Link::perfect().loss(0.1).latency(ms(50)).jitter(ms(30)),
        bad_link(),
    ] {
        let (mut sim, ann, gauges) = with_gauges(ServerConfig::default(), link, 20);
        for _ in 0..900 {
            churn(&mut sim, &gauges);
            assert_eq!(sim.server_endpoint().stats(ann).unwrap().budget, 100_000, "{link:?} at {:?}", sim.elapsed());
        }
    }
}

#[test]
fn the_budget_recovers_within_three_seconds_of_an_outage_or_a_trickle() {
    let wide = Link::perfect().latency(ms(50));
    for poor in [wide.loss(1.0), wide.bandwidth(5000)] {
        let (mut sim, ann, gauges) = with_gauges(ServerConfig::default(), wide, 20);
        let (wanted, ..) = load(&mut sim, ann, &gauges, 2);
        sim.set_link(ann, poor);
        load(&mut sim, ann, &gauges, 3);
        assert!(load(&mut sim, ann, &gauges, 2).0 < wanted / 5);
        sim.set_link(ann, wide);
        load(&mut sim, ann, &gauges, 3);
        assert!(load(&mut sim, ann, &gauges, 1).0 > wanted * 97 / 100, "{poor:?}");
    }
}

#[test]
fn a_route_that_gets_longer_for_good_is_not_taken_for_congestion_for_long() {
    let (mut sim, ann, gauges) = with_gauges(ServerConfig::default(), Link::perfect().latency(ms(10)), 20);
    let (wanted, ..) = load(&mut sim, ann, &gauges, 2);
    sim.set_link(ann, Link::perfect().latency(ms(150)));
    load(&mut sim, ann, &gauges, 5);
    assert!(load(&mut sim, ann, &gauges, 5).0 > wanted * 97 / 100);
}
