//! What servers and relays publish, as Prometheus would read it.

use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use replicate_runtime::prelude::*;
use replicate_runtime::relay::{Relay, RelayConfig};
use replicate_runtime::sim::{Link, Network, Sim, Toward};
use replicate_runtime::transport::{PeerId, Transport, TransportEvent};
use replicate_runtime::{Approval, Classes, Client, ClientConfig, ProblemKind, Server, ServerConfig};

const SECOND: Duration = Duration::from_secs(1);

#[derive(Actor, Default)]
#[actor(always_relevant)]
struct Sign {
    #[replicated]
    text: String,
}

#[actor]
impl Sign {
    #[rpc(multicast, reliable)]
    fn flash(&mut self, _: &mut Context<Self>, _text: &str) {}
}

#[derive(Actor, Default)]
struct Unlisted {}

fn classes() -> Classes {
    Classes::new().with::<Sign>()
}

fn sim(config: ServerConfig) -> Sim {
    Sim::builder(classes()).server(config).build().unwrap()
}

fn named(name: &str) -> ServerConfig {
    ServerConfig::default().metrics(name)
}

struct Page(PrometheusHandle);

impl Page {
    /// The sum of the series that have this name and contain this text.
    #[track_caller]
    fn sum(&self, name: &str, labels: &str) -> f64 {
        let (page, start) = (self.0.render(), format!("replicate_{name}{{"));
        let lines: Vec<_> = page.lines().filter(|line| line.starts_with(&start) && line.contains(labels)).collect();
        assert!(!lines.is_empty(), "no {name} with {labels} in\n{page}");
        lines.iter().map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum()
    }
}

/// Runs a test with a recorder of its own.
fn recorded(test: impl FnOnce(&Page)) {
    let recorder = PrometheusBuilder::new().build_recorder();
    metrics::with_local_recorder(&recorder, || test(&Page(recorder.handle())));
}

#[test]
fn a_server_that_was_not_asked_publishes_nothing() {
    recorded(|page| {
        let mut sim = sim(ServerConfig::default());
        sim.join(Link::perfect());
        sim.run(2 * SECOND);
        assert_eq!(page.0.render(), "");
    });
}

#[test]
fn comings_and_goings_are_counted_by_kind_and_their_text_is_left_out() {
    recorded(|page| {
        let mut sim = sim(named("a").approve(|_, login| match login.text() {
            Some("") => Approval::Admit,
            other => Approval::Refuse(format!("{other:?}")),
        }));
        let [leaves, is_kicked, vanishes, _stays] = [(); 4].map(|()| sim.join(Link::perfect()));
        sim.join_with(Link::perfect(), ClientConfig::default().login("secret")).unwrap_err();
        sim.join_with(Link::perfect(), ClientConfig::default().version("secret")).unwrap_err();
        sim.leave(leaves);
        sim.server().kick(is_kicked, "secret").unwrap();
        sim.vanish(vanishes);
        sim.run(40 * SECOND);

        assert_eq!([page.sum("joins_total", ""), page.sum("leaves_total", "")], [4.0, 3.0]);
        assert_eq!(page.sum("connections", ""), 1.0);
        assert_eq!(["left", "kicked", "timed_out"].map(|reason| page.sum("leaves_total", reason)), [1.0; 3]);
        assert_eq!(["refused", "mismatch", ""].map(|reason| page.sum("refusals_total", reason)), [1.0, 1.0, 2.0]);
        assert!(!page.0.render().contains("secret"));
    });
}

#[test]
fn bytes_and_packets_are_those_on_the_wire() {
    recorded(|page| {
        let mut sim = sim(named("a"));
        let client = sim.join(Link::perfect());
        sim.server().spawn(Sign { text: "x".repeat(5000) }, SpawnParams::default());
        sim.run(SECOND);
        let stats = sim.server_endpoint().stats(client).unwrap();
        assert_eq!(page.sum("sent_bytes_total", ""), sim.bytes_to(client) as f64);
        assert_eq!(page.sum("sent_packets_total", ""), stats.packets_sent as f64);
        assert_eq!(page.sum("received_bytes_total", ""), stats.bytes_received as f64);

        sim.set_link_toward(client, Toward::Server, Link::perfect().loss(1.0));
        sim.run(SECOND);
        let before = page.sum("received_packets_total", "");
        sim.inject(client, Toward::Server, &[0; 8]);
        sim.run(SECOND);
        assert_eq!(page.sum("received_packets_total", ""), before + 1.0);
    });
}

#[test]
fn a_bad_link_shows_in_round_trip_loss_and_saturation() {
    recorded(|page| {
        let mut sim = sim(named("a").bytes_per_second(5000));
        sim.join(Link::perfect().latency(Duration::from_millis(100)).loss(0.2));
        for _ in 0..400 {
            sim.server().spawn(Sign { text: "x".repeat(500) }, SpawnParams::default());
        }
        sim.run(20 * SECOND);
        let mean = |name: &str| page.sum(&format!("{name}_sum"), "") / page.sum(&format!("{name}_count"), "");
        assert!((0.2..0.4).contains(&mean("round_trip_seconds")), "{}", mean("round_trip_seconds"));
        assert!((0.05..0.5).contains(&mean("loss_ratio")), "{}", mean("loss_ratio"));
        assert!((19.0..=21.0).contains(&page.sum("loss_ratio_count", "")));
        assert_eq!(["saturated_connections", "actors", "channels"].map(|name| page.sum(name, "")), [1.0, 400.0, 400.0]);
        assert!(page.sum("unacknowledged_bytes", "") > 0.0);
    });
}

#[test]
fn problems_are_counted_though_the_game_takes_them() {
    recorded(|page| {
        let mut sim = sim(named("a"));
        sim.join(Link::perfect());
        sim.server().spawn(Unlisted {}, SpawnParams::default());
        sim.step();
        assert_eq!(sim.server().take_problems()[0].kind, ProblemKind::UnregisteredClass);
        sim.run(3 * SECOND);
        assert_eq!([page.sum("problems_total", "unregistered_class"), page.sum("problems_total", "")], [1.0; 2]);
    });
}

#[test]
fn traffic_by_class_agrees_with_what_the_game_takes() {
    recorded(|page| {
        let mut sim = sim(named("a"));
        sim.join(Link::perfect());
        sim.server().spawn(Sign::default(), SpawnParams::default());
        sim.run(2 * SECOND);
        assert!(!page.0.render().contains("replicate_class"));

        sim.server_endpoint().measure_traffic(true);
        let mut bits = [0, 0];
        for milliseconds in [300, 2500, 100, 700, 1200] {
            let sign = sim.server().spawn(Sign { text: "x".repeat(100) }, SpawnParams::default());
            sim.server().update(sign, |sign, cx| sign.flash(cx, "look")).unwrap();
            sim.run(Duration::from_millis(milliseconds));
            for member in &sim.server_endpoint().take_traffic().class("Sign").unwrap().members {
                bits[usize::from(member.name == "flash")] += member.bits;
            }
        }
        sim.run(2 * SECOND);
        assert!(bits[0] > 4000 && bits[1] > 160, "{bits:?}");
        let published = ["field", "call_to_client"].map(|kind| page.sum("class_bytes_total", kind));
        assert_eq!(published, bits.map(|bits| (bits / 8) as f64));
        assert_eq!(page.sum("class_openings_total", r#"class="Sign""#), 5.0);
    });
}

#[test]
fn servers_are_told_apart_by_name_and_added_up_under_one() {
    recorded(|page| {
        let [first, _second, _other] = ["duel", "duel", "lobby"].map(|name| {
            let mut sim = sim(named(name));
            sim.join(Link::perfect());
            sim.server().spawn(Sign::default(), SpawnParams::default());
            sim.run(2 * SECOND);
            sim
        });
        let figures =
            |server| ["connections", "actors", "joins_total", "leaves_total"].map(|name| page.sum(name, server));
        assert_eq!(figures(r#"server="duel""#), [2.0, 2.0, 2.0, 0.0]);
        drop(first);
        assert_eq!(figures(r#"server="duel""#), [1.0, 1.0, 2.0, 1.0]);
        assert_eq!(figures(r#"server="lobby""#), [1.0, 1.0, 1.0, 0.0]);
    });
}

#[test]
fn a_relay_publishes_its_spectators_side() {
    recorded(|page| {
        let ((upstream, server_end), (downstream, relay_end)) = (Network::new(1), Network::new(2));
        let config = named("game").approve(|_, _| Approval::AdmitSeeingAll);
        let mut server = Server::new(classes(), config, server_end).unwrap();
        server.world_mut().spawn(Sign::default(), SpawnParams::default());
        let config = RelayConfig::new(SECOND).metrics("relay");
        let mut relay = Relay::new(config, upstream.connect(Link::perfect()), relay_end);
        let spectator = |()| Client::new(classes(), ClientConfig::default(), downstream.connect(Link::perfect()));
        let mut spectators = [(); 3].map(spectator).map(Result::unwrap);
        let dt = SECOND / 30;
        for _ in 0..120 {
            upstream.advance(dt);
            downstream.advance(dt);
            server.tick(dt);
            relay.tick(dt);
            spectators.iter_mut().for_each(|spectator| spectator.tick(dt));
        }
        let figures = |server| ["connections", "actors", "channels"].map(|name| page.sum(name, server));
        assert_eq!([figures(r#"server="game""#), figures(r#"server="relay""#)], [[1.0; 3], [3.0, 1.0, 3.0]]);
    });
}

#[test]
fn the_manual_lists_every_series_and_each_is_described() {
    recorded(|page| {
        let mut sim = sim(named("a"));
        sim.server_endpoint().measure_traffic(true);
        sim.join(Link::perfect());
        sim.server().spawn(Sign::default(), SpawnParams::default());
        sim.run(2 * SECOND);
        let page = page.0.render();
        let names_after = |text: &str, start: &str, end: char| {
            let names = text.lines().filter_map(|line| Some(line.strip_prefix(start)?.split_once(end)?.0.to_owned()));
            names.collect::<std::collections::BTreeSet<_>>()
        };
        let published = names_after(&page, "# TYPE replicate_", ' ');
        assert_eq!(names_after(&page, "# HELP replicate_", ' '), published);
        assert_eq!(names_after(include_str!("../../../docs/operations.md"), "| `replicate_", '`'), published);
    });
}

/// A transport with no peers, which says when it is waited on.
struct Awaited(Sender<()>);

impl Transport for Awaited {
    fn poll(&mut self) -> Option<TransportEvent<'_>> {
        None
    }

    fn send(&mut self, _: PeerId, _: &[u8]) {}

    fn close(&mut self, _: PeerId, _: &[u8]) {}

    fn wait_for_farewells(&mut self) {
        self.0.send(()).unwrap();
    }
}

#[test]
fn a_server_with_metrics_still_waits_for_its_farewells() {
    let (sender, waits) = mpsc::channel();
    Server::new(classes(), named("duel"), Awaited(sender)).unwrap().shutdown_blocking("bye");
    assert_eq!(waits.try_iter().count(), 1);
}
