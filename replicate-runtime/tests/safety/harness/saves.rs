//! A real save, altered, and sealed again so that its checksum hides nothing.

use std::sync::LazyLock;
use std::time::Duration;

use replicate_runtime::sim::{Link, Sim};

use super::tape::Tape;
use super::vault::{self, Chest, classes, config, furnish, map};
use replicate_runtime::prelude::*;

/// The signature and the version, which the length and the checksum follow.
const START_BYTES: usize = 16;

fn start() -> Sim {
    Sim::builder(classes()).server(config()).map(map()).build().unwrap()
}

/// A world with a player in it, and an export.
static ORIGINALS: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| {
    let (mut sim, [mut world, mut export]) = (start(), [Vec::new(), Vec::new()]);
    sim.join(Link::perfect());
    let (chest, _) = furnish(sim.server());
    assert!(sim.server_endpoint().save(&mut world).unwrap().is_whole());
    assert!(sim.server().export(chest, &mut export).unwrap().is_whole());
    [world, export]
});

/// Any file loads into a world that can be served and saved, or gives a printable error and changes nothing. Returns 1 if it
/// loaded.
pub fn save(input: &[u8]) -> usize {
    let tape = &mut Tape(input);
    let is_export = tape.below(4) == 0;
    let original = &ORIGINALS[usize::from(is_export)];
    let mut payload = original[START_BYTES + 8..].to_vec();
    while !tape.0.is_empty() && !payload.is_empty() {
        let at = usize::from(u16::from_le_bytes([tape.byte(), tape.byte()])) % payload.len();
        match tape.below(8) {
            0 => drop(payload.splice(at..at, tape.bytes(24).iter().copied())),
            1 => drop(payload.drain(at..payload.len().min(at + tape.below(32)))),
            2 | 3 => payload[at] = tape.byte(),
            _ => payload[at] ^= 1 << tape.below(8),
        }
    }
    let seal = [payload.len() as u32, crc32fast::hash(&payload)].map(u32::to_le_bytes).concat();
    let (file, mut sim) = ([&original[..START_BYTES], &seal, &payload].concat(), start());
    let own = sim.server().spawn(vault::Key::default(), SpawnParams::default());
    let outcome = match is_export {
        true => sim.server().import(&file[..], own).map(|(_, report)| report),
        false => sim.server_endpoint().load(&file[..]),
    };
    match outcome {
        Ok(report) => {
            assert!(!report.to_string().contains(|letter: char| letter.is_control() && letter != '\n'));
            sim.join(Link::perfect());
            sim.run(Duration::from_millis(100));
            sim.server_endpoint().tick(Duration::from_secs(25));
            let mut again = Vec::new();
            _ = sim.server_endpoint().save(&mut again).unwrap();
            _ = start().server_endpoint().load(&again[..]).unwrap();
            1
        }
        Err(error) => {
            assert!(!error.to_string().contains(char::is_control));
            assert!(sim.server().contains(own) && sim.server().actors::<Chest>().count() == 3);
            0
        }
    }
}
