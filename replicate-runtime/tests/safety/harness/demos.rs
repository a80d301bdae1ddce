//! A real demo, altered. Its chunks are sealed again afterwards, as a forger would, so that checksums hide nothing.

use std::io::Cursor;
use std::sync::LazyLock;
use std::time::Duration;

use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::decompress_to_vec;
use replicate_runtime::Limits;
use replicate_runtime::demo::{Demo, Playback, PlaybackConfig, Recording};
use replicate_runtime::sim::{Link, Sim};

use super::game::{Door, classes, map_with};
use super::kart;
use super::script::{act_as_server, spawn_driver};
use super::tape::{Tape, noise};

/// The signature and version, and a chunk's label. A released format never changes.
const START_BYTES: usize = 16;
const LABEL_BYTES: usize = 33;

#[derive(Clone)]
struct Chunk {
    /// Its kind and two times.
    label: Vec<u8>,
    plain: Vec<u8>,
}

/// A client's recording of three seconds, with a restart in it.
static ORIGINAL: LazyLock<(Vec<u8>, Vec<Chunk>)> = LazyLock::new(|| {
    let mut sim = Sim::builder(classes()).map(map_with::<Door>()).build().unwrap();
    let (id, (recording, writer)) = (sim.join(Link::perfect()), Recording::manual(Vec::new()));
    sim.client_endpoint(id).start_recording(recording);
    // No long values, so that most of the file is structure.
    let script: Vec<u8> = noise(1, 2000).into_iter().map(|byte| byte % 140).collect();
    let script = &mut Tape(&script);
    for tick in 0..90 {
        if tick % 30 == 0 {
            sim.server().restart().unwrap();
            spawn_driver(sim.server(), id);
        }
        act_as_server(sim.server(), script);
        sim.step();
    }
    sim.client_endpoint(id).stop_recording();
    let file = writer.finish().unwrap();
    let (mut rest, mut chunks) = (&file[START_BYTES..], Vec::new());
    while let Some(label) = rest.split_off(..LABEL_BYTES) {
        let stored = rest.split_off(..u32::from_le_bytes(label[17..21].try_into().unwrap()) as usize).unwrap();
        chunks.push(Chunk { label: label[..17].to_vec(), plain: decompress_to_vec(stored).unwrap_or_default() });
    }
    (file[..START_BYTES].to_vec(), chunks)
});

fn seal(Chunk { label, plain }: &Chunk) -> Vec<u8> {
    let (mut label, stored) = (label.clone(), if plain.is_empty() { Vec::new() } else { compress_to_vec(plain, 0) });
    label.extend([stored.len() as u32, plain.len() as u32, crc32fast::hash(&stored)].map(u32::to_le_bytes).concat());
    label.extend(crc32fast::hash(&label).to_le_bytes());
    [label, stored].concat()
}

fn alter(chunks: &mut [Chunk], tape: &mut Tape<'_>) {
    let (other, index) = (chunks[tape.below(chunks.len())].plain.clone(), tape.below(chunks.len()));
    let Chunk { label, plain } = &mut chunks[index];
    let at = tape.below(plain.len());
    match tape.below(8) {
        0 => label[tape.below(17)] = tape.byte(),
        1 => drop(plain.splice(at..at, tape.bytes(24).iter().copied())),
        2 => drop(plain.splice(at..at, other.iter().skip(tape.below(other.len())).take(tape.below(64)).copied())),
        3 => drop(plain.drain(at..plain.len().min(at + tape.below(32)))),
        _ if plain.is_empty() => {}
        4 => plain[at] ^= 1 << tape.below(8),
        5 => plain[at] = tape.byte() % 8,
        _ => plain[at] = tape.byte(),
    }
}

/// Any file opens, plays and seeks, or gives a printable error. Returns the ticks played.
pub fn demo(input: &[u8]) -> usize {
    let (tape, (start, mut chunks)) = (&mut Tape(input), ORIGINAL.clone());
    let (seeks, damage) = ([tape.byte(), tape.byte()], (tape.below(16), tape.word(), tape.byte()));
    while !tape.is_empty() {
        alter(&mut chunks, tape);
    }
    let mut file: Vec<u8> = start.into_iter().chain(chunks.iter().flat_map(seal)).collect();
    match (damage.0, usize::from(damage.1) % file.len()) {
        (14, at) => file.truncate(at),
        (15, at) => file[at] = damage.2,
        _ => {}
    }

    let mut ticks = 0;
    let config = PlaybackConfig::default().map(map_with::<Door>()).limits(Limits::default().world_bytes(4 << 20));
    let opened = Demo::from_reader(Cursor::new(file)).and_then(|demo| Playback::new(classes(), config, demo));
    let outcome = opened.map(|mut playback| {
        for seek in seeks {
            ticks += (0..12).take_while(|_| playback.tick(Duration::from_millis(250)).is_ok()).count();
            playback.seek(playback.demo().length() / 255 * seek.into()).ok();
            kart::draw(playback.world());
        }
        playback.unmatched().iter().map(ToString::to_string).collect()
    });
    let text: String = outcome.unwrap_or_else(|error| error.to_string());
    assert!(!text.contains(char::is_control), "{text:?}");
    ticks
}
