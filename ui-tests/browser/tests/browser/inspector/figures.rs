//! What the page is told agrees with the server's own figures, and with a demo's.

use std::process::Command;

use replicate_runtime::inspector::Inspector;
use replicate_runtime::prelude::*;
use serde_json::{Value, json};

use super::game::{Game, Pebble, record};
use super::user::{ask_until, get};

/// The count and the bits of a member.
fn row(bandwidth: &Value, class: &str, name: &str) -> Option<(u64, u64)> {
    let row = bandwidth["rows"].as_array()?.iter().find(|row| row["class"] == class && row["name"] == name)?;
    row["count"].as_u64().zip(row["bits"].as_u64())
}

/// Records are handed over ten times a second.
fn reaches(field: &'static str, seconds: u64) -> impl Fn(&Value) -> bool {
    move |answer| answer[field].as_u64() > Some(seconds * 1_000_000 - 101_000)
}

#[test]
fn totals_equal_the_statistics_for_each_client_and_for_all() {
    let (mut game, link) = Game::inspected();
    let ann = game.sim.client(game.clients[0]);
    let player = ann.local_player::<browser_tests::Player>();
    ann.update(player, |player, cx| player.say(cx, "hello".into())).unwrap();
    game.run_to(8);

    let (all, traffic) = (ask_until(&link, "bandwidth", reaches("end", 8)), game.sim.server_endpoint().take_traffic());
    assert_eq!((&all["sent"], &all["received"]), (&json!(traffic.bytes_sent), &json!(traffic.bytes_received)));
    for (class, member) in traffic.classes.iter().flat_map(|class| class.members.iter().map(move |it| (class, it))) {
        assert_eq!(row(&all, class.name, member.name), Some((member.count, member.bits)), "{}", member.name);
    }
    let [ann, bob] = game.clients.map(|id| {
        let one = ask_until(&link, &format!("bandwidth?client={}", id.get()), |_| true);
        let stats = game.sim.server_endpoint().stats(id).unwrap();
        assert_eq!((&one["sent"], &one["received"]), (&json!(stats.bytes_sent), &json!(stats.bytes_received)));
        one
    });
    for (class, name) in [("Chest", "age"), ("Chest", "label"), ("Chest", "creak"), ("Player", "tell")] {
        let [ann, bob] = [&ann, &bob].map(|one| row(one, class, name).unwrap_or_default());
        assert_eq!(Some((ann.0 + bob.0, ann.1 + bob.1)), row(&all, class, name), "{name}");
    }
    assert_eq!(row(&ann, "Chest", "creak"), row(&bob, "Chest", "creak"));
    assert!(row(&ann, "Chest", "age").unwrap().0 > 100 && row(&bob, "Chest", "age").unwrap().0 > 100);
    assert_eq!((row(&ann, "Player", "say"), row(&bob, "Player", "say")), (row(&all, "Player", "say"), None));
}

#[test]
fn the_games_own_measuring_can_be_off() {
    let (mut game, link) = Game::inspected();
    game.sim.server_endpoint().measure_traffic(false);
    game.run_to(6);
    assert_eq!(game.sim.server_endpoint().take_traffic(), Default::default());
    assert!(row(&ask_until(&link, "bandwidth?from=5000000", reaches("end", 6)), "Chest", "age").is_some());
}

#[test]
fn a_live_server_keeps_five_minutes_of_every_actor() {
    let (mut game, link) = Game::inspected();
    game.run_to(10);
    let unsent = game.sim.server().spawn(Pebble, SpawnParams::default().remote_role(Role::None));
    game.run_to(12);
    game.sim.server().destroy(unsent).unwrap();
    game.sim.leave(game.clients[1]);
    let mut run_to = |seconds: u32| {
        game.run_to(seconds);
        ask_until(&link, "moment", reaches("time", seconds.into()))
    };
    run_to(14);
    let has_pebble = |at| get(&link, &format!("moment?at={at}000000")).1.contains(&format!("[\"{unsent:?}\""));
    assert_eq!([9, 11, 13, 11].map(has_pebble), [false, true, false, true]);
    ask_until(&link, "overview", |overview| overview["clients"] == json!([[1, true], [2, false]]));
    assert_eq!(ask_until(&link, "events?kind=leave", |_| true)[0]["connection"], 2);

    let start = (20..=320).step_by(20).map(run_to).last().unwrap()["span"][0].as_u64().unwrap();
    assert!((14_000_000..=20_000_000).contains(&start), "{start}");
    for seconds in [0, 200, 320] {
        let moment = ask_until(&link, &format!("moment?at={seconds}000000&actors={:?}", game.chests[1]), |_| true);
        let field = moment["trail"]["fields"].as_array().unwrap().iter().find(|field| field["name"] == "age");
        let ages = field.unwrap()["values"].as_array().unwrap();
        let ticks = (moment["time"].as_f64().unwrap() * 30e-6).round();
        assert_eq!((ages.last().unwrap()[1]["numbers"][0].as_f64(), ages.len() > 290), (Some(ticks), seconds > 0));
    }
}

#[test]
fn a_demos_bytes_are_those_of_info() {
    let (path, inspector) = (record("info.demo", 3), Inspector::bind(0).unwrap());
    inspector.show_demo(&path).unwrap();
    let bandwidth = ask_until(&inspector.link(), "bandwidth", reaches("end", 20));
    let info = Command::new(std::env::var("REPLICATE_DEMO").unwrap()).arg("info").arg(&path).output().unwrap().stdout;
    let info = String::from_utf8(info).unwrap();
    let lines: Vec<Vec<_>> = info.lines().map(|line| line.split_whitespace().collect()).collect();
    let figures = |name| {
        lines
            .iter()
            .find(|line| line.get(2) == Some(&name))
            .map(|line| [1, 0].map(|at| line[at].parse::<u64>().unwrap()))
    };
    for (name, listed) in [("age", "age:"), ("label", "label:"), ("creak", "creak()")] {
        assert_eq!(row(&bandwidth, "Chest", name).map(|(count, bits)| [count, bits / 8]), figures(listed), "{info}");
    }
    assert_eq!(bandwidth["sent"], figures("Chest").unwrap()[1] + figures("Pebble").unwrap()[1]);
    std::fs::remove_file(path).unwrap();
}

#[test]
fn a_damaged_demo_is_shown_up_to_the_damage() {
    let (path, inspector) = (record("damaged.demo", 0), Inspector::bind(0).unwrap());
    let (link, whole) = (inspector.link(), std::fs::read(&path).unwrap());
    let mut shown = 0;
    for place in (whole.len() / 2..).step_by(7).take(20) {
        let mut bytes = whole.clone();
        bytes[place] ^= 0x55;
        std::fs::write(&path, bytes).unwrap();
        // Damage to a chunk's label is found on opening.
        if inspector.show_demo(&path).is_ok() {
            let overview = ask_until(&link, "overview", |overview| overview["is_complete"] == true);
            assert!(overview["problem"].as_str().unwrap().contains("damaged"), "{overview}");
            assert_eq!((get(&link, "moment").0, get(&link, "moment?at=500000").0), (422, 200));
            shown += 1;
        }
    }
    assert!(shown > 0);
    std::fs::remove_file(path).unwrap();
}
