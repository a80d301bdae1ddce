//! The fuzz targets, on seeded noise. Each says how far an input got, so that one which never gets far is noticed.

use std::panic::catch_unwind;

use crate::harness::tape::noise;
use crate::harness::{demo, handshake, operations, relay, save, to_client, to_server, values};

/// Runs a target on inputs of up to `longest` bytes, and adds up what it returns.
fn run(target: fn(&[u8]) -> usize, inputs: u64, longest: u64) -> usize {
    let one = |seed| {
        let input = noise(seed, (seed * 37 % longest) as usize);
        catch_unwind(|| target(&input)).unwrap_or_else(|_| panic!("with seed {seed}"))
    };
    (0..inputs).map(one).sum()
}

#[test]
fn altered_packets_to_a_server_disturb_no_other_client() {
    assert!(run(to_server, 500, 500) > 1500);
}

#[test]
fn altered_packets_do_not_crash_a_client() {
    assert!(run(to_client, 1000, 500) > 3000);
}

#[test]
fn altered_handshakes_end_in_admission_or_a_printable_reason() {
    assert!((10..490).contains(&run(handshake, 500, 60)));
}

#[test]
fn any_bits_are_a_sound_value_or_an_error() {
    assert!((1000..9000).contains(&run(values, 10_000, 40)));
}

#[test]
fn an_altered_demo_plays_or_gives_a_printable_error() {
    assert!(run(demo, 600, 20) > 3000);
}

#[test]
fn an_altered_save_loads_into_a_sound_world_or_changes_nothing() {
    assert!((300..2700).contains(&run(save, 3000, 12)));
}

#[test]
fn altered_packets_from_either_side_do_not_crash_a_relay() {
    assert!(run(relay, 300, 300) > 2000);
}

#[test]
fn any_script_over_any_link_converges() {
    assert!(run(operations, 150, 2000) > 3000);
}
