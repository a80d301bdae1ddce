//! Demos that are cut off, damaged, or made to do harm.

use std::io::{self, Cursor, Write};

use replicate_runtime::Limits;
use replicate_runtime::demo::{Demo, DemoError, Playback, PlaybackConfig, Recording};
use replicate_runtime::prelude::*;

use super::format::{self, SAMPLE};
use super::game::*;

fn try_open(bytes: &[u8]) -> Result<Demo, DemoError> {
    Demo::from_reader(Cursor::new(bytes.to_vec()))
}

/// A chunk as the format's page describes it.
#[derive(Clone)]
pub struct Chunk {
    pub offset: usize,
    /// Its kind and times.
    pub head: Vec<u8>,
    pub plain: Vec<u8>,
}

pub fn split(demo: &[u8]) -> Vec<Chunk> {
    let (mut chunks, mut offset) = (Vec::new(), 16);
    while offset < demo.len() {
        let stored = &demo[offset + 33..][..u32::from_le_bytes(demo[offset + 17..][..4].try_into().unwrap()) as usize];
        let plain = miniz_oxide::inflate::decompress_to_vec(stored).unwrap_or_default();
        chunks.push(Chunk { offset, head: demo[offset..][..17].to_vec(), plain });
        offset += 33 + stored.len();
    }
    chunks
}

/// A demo of these chunks, in the format of the one that they came from.
fn join(source: &[u8], chunks: &[Chunk]) -> Vec<u8> {
    let mut demo = source[..16].to_vec();
    for Chunk { head, plain, .. } in chunks {
        let stored = miniz_oxide::deflate::compress_to_vec(plain, 0);
        let sizes = [stored.len() as u32, plain.len() as u32, crc32fast::hash(&stored)].map(u32::to_le_bytes);
        let label = [head, sizes.as_flattened()].concat();
        demo.extend([&label[..], &crc32fast::hash(&label).to_le_bytes(), &stored].concat());
    }
    demo
}

#[test]
fn a_demo_cut_off_at_any_byte_plays_its_whole_chunks_and_says_so() {
    let (demo, pawn) = counting_demo(81);
    let ends: Vec<_> = split(&demo).iter().skip(1).map(|chunk| chunk.offset).collect();
    for size in 0..demo.len() {
        let whole = ends.iter().filter(|&&end| end <= size).count();
        let Some(whole_seconds) = whole.checked_sub(1) else {
            assert!(matches!(try_open(&demo[..size]), Err(DemoError::Empty)), "{size}");
            continue;
        };
        // A power cut can leave zeros in place of the rest.
        for bytes in [demo[..size].to_vec(), [&demo[..size], &[0; 5000]].concat()] {
            let mut playback = play(&bytes);
            playback.tick(seconds(10.0)).unwrap();
            let is_whole_by_luck =
                demo.starts_with(&bytes[..ends.get(whole).map_or(demo.len(), |&end| end).min(bytes.len())]);
            if bytes.len() == size || !is_whole_by_luck {
                assert_eq!((playback.demo().is_cut_off(), playback.position()), (true, seconds(whole_seconds as f64)));
                assert_eq!(playback.world().get(pawn).map_or(0, |pawn| pawn.health), 20 * whole_seconds as i32);
            }
        }
    }
    assert!(!open(&demo).is_cut_off());
}

struct SmallDisk(Vec<u8>);

impl Write for SmallDisk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match bytes.len().min(1500 - self.0.len()) {
            0 => Err(io::ErrorKind::StorageFull.into()),
            room => self.0.write(&bytes[..room]),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_full_disk_is_reported_and_loses_under_two_seconds() {
    let mut sim = sim();
    let pawn = sim.server().spawn(Pawn::default(), SpawnParams::default());
    let (recording, mut writer) = Recording::manual(SmallDisk(Vec::new()));
    sim.server_endpoint().start_recording(recording);
    while writer.write_ready().is_ok() {
        sim.server().update(pawn, |pawn, _| pawn.health += 1).unwrap();
        sim.step();
    }
    let full_at = sim.elapsed();
    sim.run(seconds(1.0));
    assert!(!sim.server_endpoint().is_recording());
    let error = sim.server_endpoint().stop_recording().unwrap().wait().unwrap_err();
    assert!(matches!(error, DemoError::Io(cause) if cause.kind() == io::ErrorKind::StorageFull));
    let demo = open(&writer.get_ref().0);
    assert!(demo.is_cut_off() && demo.length() > seconds(3.0) && full_at - demo.length() < seconds(2.0));
}

#[test]
fn a_writer_that_is_dropped_ends_its_recording() {
    let mut sim = sim();
    let pawn = sim.server().spawn(Pawn::default(), SpawnParams::default());
    let (recording, writer) = Recording::manual(Vec::new());
    sim.server_endpoint().start_recording(recording);
    drop(writer);
    sim.server().update(pawn, |pawn, _| pawn.health = 1).unwrap();
    sim.run(seconds(1.5));
    assert!(!sim.server_endpoint().is_recording());
    assert!(matches!(sim.server_endpoint().stop_recording().unwrap().wait(), Err(DemoError::FellBehind)));
}

#[test]
fn another_file_and_a_later_format_are_named_as_such() {
    assert!(matches!(try_open(b"\x89PNG\r\n\x1a\n and a picture"), Err(DemoError::NotADemo)));
    let mut later = SAMPLE.to_vec();
    later[12] = 4;
    assert_eq!(
        try_open(&later).unwrap_err().to_string(),
        "the demo is in format 4, and this release reads up to format 3; it needs a later release"
    );
}

#[test]
fn any_flipped_byte_is_found() {
    let (demo, _) = counting_demo(61);
    let chunks = split(&demo);
    for at in 16..demo.len() {
        let mut bytes = demo.clone();
        bytes[at] ^= 0x10;
        let outcome = try_open(&bytes)
            .and_then(|demo| Playback::new(classes(), PlaybackConfig::default(), demo)?.tick(seconds(10.0)));
        let expected = chunks.iter().rfind(|chunk| chunk.offset <= at).unwrap().offset as u64;
        assert!(matches!(outcome, Err(DemoError::Damaged { offset, .. }) if offset == expected), "{at}: {outcome:?}");
    }
}

#[test]
fn a_seek_gets_past_a_damaged_chunk() {
    let (mut demo, pawn) = counting_demo(20 * 200);
    let offset = split(&demo)[5].offset;
    demo[offset + 35] ^= 1;
    let mut playback = play(&demo);
    assert!(playback.tick(seconds(10.0)).is_err() && playback.tick(DT).is_err());
    assert!(playback.seek(seconds(20.0)).is_err() && playback.position() < seconds(5.0));
    playback.seek(seconds(190.0)).unwrap();
    playback.tick(DT).unwrap();
    assert_eq!(playback.world().get(pawn).unwrap().health, 20 * 190 + 1);
}

#[test]
fn a_demo_with_more_keyframes_than_are_indexed_seeks_to_the_right_one() {
    let (source, _) = counting_demo(1);
    let mut chunks = split(&source)[..1].to_vec();
    for second in 0..5000u64 {
        // Only the keyframes say anything: each names a map after its time.
        let plain = [&[0, 0, 1, 4], format!("{:04}", second + 1).as_bytes(), &[0, 1]].concat();
        for (kind, start, plain) in [(b'C', second, Vec::new()), (b'K', second + 1, plain)] {
            let times = [start, second + 1].map(|time| (time * 1_000_000).to_le_bytes());
            chunks.push(Chunk { offset: 0, head: [&[kind], times.as_flattened()].concat(), plain });
        }
    }
    let mut playback = play(&join(&source, &chunks));
    for second in [5000, 1, 2, 2048, 2049, 4095, 4099] {
        playback.seek(seconds(f64::from(second) + 0.5)).unwrap();
        assert_eq!(playback.world().map().name(), format!("{second:04}"));
    }
}

fn play_within(demo: &[u8], world_bytes: usize) -> Result<Playback, DemoError> {
    Playback::new(classes(), PlaybackConfig::default().limits(Limits::default().world_bytes(world_bytes)), open(demo))
}

#[test]
fn a_demo_cannot_take_more_memory_than_it_is_given() {
    let mut sim = sim();
    let writer = record_server(&mut sim);
    for _ in 0..100 {
        sim.server().spawn(Pawn { name: "x".repeat(1000), ..Pawn::default() }, SpawnParams::default());
    }
    sim.step();
    let demo = stop_server(&mut sim, writer);
    // The values count as they were received, and again decoded.
    assert!(matches!(play_within(&demo, 150_000), Err(DemoError::TooLarge(150_000))));
    assert!(matches!(play_within(&demo, 250_000), Err(DemoError::TooLarge(250_000))));
    assert_eq!(play_within(&demo, 350_000).unwrap().world().actors::<Pawn>().count(), 100);
}

#[test]
fn torn_off_copies_cannot_fill_the_memory_either() {
    let mut sim = sim();
    let writer = record_server(&mut sim);
    for _ in 0..100 {
        let pawn = sim.server().spawn(Pawn { name: "x".repeat(1000), ..Pawn::default() }, SpawnParams::default());
        sim.step();
        sim.server().update(pawn, |_, cx| cx.tear_off().unwrap()).unwrap();
    }
    let demo = stop_server(&mut sim, writer);
    let within = |bytes| play_within(&demo, bytes)?.tick(seconds(9.0));
    assert!(matches!(within(50_000), Err(DemoError::TooLarge(50_000))) && within(350_000).is_ok());
}

#[test]
fn altered_records_with_right_checksums_give_errors_and_no_panic() {
    let (mut dice, mut errors) = (Dice(4), 0);
    let mut original = split(SAMPLE);
    original.truncate(5);
    for _ in 0..1500 {
        let mut chunks = original.clone();
        for _ in 0..=dice.below(3) {
            let plain = &mut chunks[dice.below(4)].plain;
            let (at, byte) = (dice.below(plain.len().max(1)), [0, 1, 0x7f, 0xff, dice.below(256) as u8][dice.below(5)]);
            let replaced = at..plain.len().min(at + dice.below(2));
            plain.splice(replaced, vec![byte; [1, 1, 1, 0, 9][dice.below(5)]]);
        }
        let outcome = try_open(&join(SAMPLE, &chunks)).and_then(|demo| {
            let mut playback = Playback::new(format::classes(), PlaybackConfig::default().map(format::map()), demo)?;
            playback.tick(seconds(5.0))?;
            playback.seek(seconds(1.5))
        });
        errors += usize::from(outcome.is_err());
    }
    assert!((300..1400).contains(&errors), "{errors}");
}
