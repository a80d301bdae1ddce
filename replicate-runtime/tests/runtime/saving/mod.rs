//! Saves, and players who come back.

mod files;
mod later_builds;
mod rejoining;
#[path = "../../safety/harness/vault.rs"]
mod vault;
mod worlds;

use std::time::Duration;

use replicate_runtime::World;

fn seconds(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds)
}

fn saved(world: &World) -> Vec<u8> {
    let mut file = Vec::new();
    assert_eq!(world.save(&mut file).unwrap().to_string(), "");
    file
}
