//! `replicate-demo`, on the committed sample.

use std::process::Command;
use std::time::Duration;

use replicate_runtime::demo::Recording;
use replicate_runtime::prelude::*;
use replicate_runtime::{Classes, Server, ServerConfig};
use serde_json::{Value, json};

use crate::scratch_file;

const SAMPLE: &[u8] = include_bytes!("../runtime/spectating/samples/format-1.demo");

/// Whether it succeeded, and what it printed to each stream.
fn run(command: &str, name: &str, demo: &[u8]) -> (bool, String, String) {
    let path = scratch_file(name, demo);
    let output = Command::new(env!("CARGO_BIN_EXE_replicate-demo")).arg(command).arg(&path).output().unwrap();
    std::fs::remove_file(path).unwrap();
    (output.status.success(), String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn info_gives_the_length_and_the_bytes_by_class_field_and_call() {
    let (is_success, out, _) = run("info", "info.demo", SAMPLE);
    let lines: Vec<Vec<_>> = out.lines().map(|line| line.split_whitespace().collect()).collect();
    assert!(is_success && lines.contains(&vec!["length", "0:02:10.000"]), "{out}");
    let row = |name: &str| {
        let row = lines.iter().find(|row| row.get(2) == Some(&name)).unwrap_or_else(|| panic!("no {name} in {out}"));
        (row[0].parse::<u64>().unwrap(), row[1].parse::<u64>().unwrap())
    };
    assert_eq!((row("Museum").1, row("Spark").1, row("short:").1, row("announce()").1), (3, 1, 2, 1));
    assert!(row("packed:").0 > 20_000 && row("Museum").0 > row("packed:").0);
}

#[test]
fn dump_reads_every_kind_of_value_with_no_game_code() {
    let (is_success, out, _) = run("dump", "dump.demo", SAMPLE);
    let records: Vec<Value> = out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(is_success && !out.contains("undecodable"));
    for kind in ["header", "map", "open", "update", "call", "close", "tear_off", "end"] {
        assert!(records.iter().any(|record| record["record"] == kind), "{kind}");
    }
    let visitor = &records.iter().find(|record| record["class"] == "Visitor").unwrap()["actor"];
    let museum = records.iter().find(|record| record["fields"]["flag"] == true).unwrap();
    let fields = &museum["fields"];
    assert_eq!((&museum["location"], &museum["instigator"]["actor"]), (&json!([1.5, -2.0, 3.0]), visitor));
    assert_eq!(
        (&fields["short"], &fields["array[1]"], &fields["text"]),
        (&json!(-12_345), &json!(-7), &json!("naïve\n"))
    );
    assert_eq!((&fields["list"], &fields["map"]), (&json!([1, 2, 3, 4, 5]), &json!({ "a": -1, "b": 2 })));
    assert_eq!(
        fields["tree"]["Fork"]["branches"],
        json!([{ "Fruit": { "0": 3 } }, { "Fork": { "branches": ["Leaf"] } }])
    );
    assert_eq!((&fields["packed"]["ranged"], &fields["packed"]["stepped"]), (&json!([-3, 100]), &json!(-1000.25)));
    assert_eq!(fields["packed"]["others"][3]["w"], json!(-32_768.0));
    assert_eq!((&fields["carried"]["text"], &fields["carried"]["handle"]["actor"]), (&json!("serde"), visitor));
    let call = records.iter().find(|record| record["record"] == "call").unwrap();
    assert_eq!((&call["call"], &call["time"]), (&json!("announce"), &json!(1.25)));
    assert_eq!(
        (&call["arguments"]["null"], &call["arguments"]["choice"]),
        (&json!([0.0, 0.0, 0.0]), &json!({ "Tuple": [2, 0.5] }))
    );
}

#[test]
fn bad_files_are_named_as_such() {
    let (is_success, out, errors) = run("info", "cut.demo", &SAMPLE[..SAMPLE.len() / 2]);
    assert!(is_success && out.contains("cut off") && errors.contains("cut off"));
    let (is_success, _, errors) = run("dump", "foreign.demo", b"just some text, and no demo");
    assert!(!is_success && errors.contains("not a replicate demo"));
    let mut damaged = SAMPLE.to_vec();
    damaged[100] ^= 1;
    let (is_success, _, errors) = run("info", "damaged.demo", &damaged);
    assert!(!is_success && errors.contains("damaged in the chunk at byte 16"));
}

#[test]
fn a_players_text_cannot_steer_the_terminal() {
    #[derive(Actor, Default)]
    struct Note {
        #[replicated]
        text: String,
    }

    let hostile = "\u{1b}[2J\u{9b}0m\u{202e}\u{7f}";
    let mut server =
        Server::standalone(Classes::new().with::<Note>(), ServerConfig::default().version(hostile)).unwrap();
    let (recording, writer) = Recording::manual(Vec::new());
    server.start_recording(recording);
    server.world_mut().spawn(Note { text: hostile.into() }, SpawnParams::default());
    server.tick(Duration::from_millis(10));
    drop(server);
    let demo = writer.finish().unwrap();
    let (info, dump) = (run("info", "text.demo", &demo).1, run("dump", "text.demo", &demo).1);
    assert!(info.is_ascii() && dump.is_ascii() && !format!("{info}{dump}").contains(['\u{1b}', '\u{7f}']));
    let mut records = dump.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let open = records.find(|record| record["fields"].is_object()).unwrap();
    assert_eq!(open["fields"]["text"], hostile);
}
