//! What recording costs a tick, how large a demo is, how long a seek takes, and whether memory grows.

use std::fs::{self, File};
use std::time::Duration;

use replicate_runtime::demo::{Demo, Playback, PlaybackConfig, Recording};
use replicate_runtime::{Server, ServerConfig};

use crate::game::{DT, Game, RATE, classes};
use crate::{HEAP, Outcome, quantile, timed};

const SEEKS: u32 = 60;
const SEEK_TARGET: Duration = Duration::from_millis(100);

pub fn run() -> Outcome {
    let worst = measure(100, 100, 60)?;
    measure(50_000, 2_000, 2)?;
    if worst > SEEK_TARGET { Err(format!("a seek in an hour's demo took {worst:?}").into()) } else { Ok(()) }
}

/// Prints one world's figures, and returns its slowest seek.
pub fn measure(pawns: usize, moving: usize, minutes: u32) -> Result<Duration, Box<dyn std::error::Error>> {
    if moving > pawns || minutes < 2 {
        return Err("no more pawns can move than there are, and a run takes two minutes at least".into());
    }
    let path = std::env::temp_dir().join(format!("replicate-benchmark-{}.demo", std::process::id()));
    let (ticks, mut server) = (minutes * 60 * RATE, Server::standalone(classes(), ServerConfig::default())?);
    let mut game = Game::new(server.world_mut(), pawns, moving);
    let tick = |server: &mut Server, game: &mut Game| {
        game.play(server.world_mut());
        timed(|| server.tick(DT)).0
    };
    let mut plain: Vec<_> = (0..300).map(|_| tick(&mut server, &mut game)).collect();

    // The writer works between ticks, so that it cannot fall behind a game that runs as fast as it can.
    let (recording, mut writer) = Recording::manual(File::create_new(&path)?);
    let (mut recorded, mut truths) = (Vec::with_capacity(ticks as usize), Vec::with_capacity(SEEKS as usize + 1));
    let (mut writing, mut heaps) = (Duration::ZERO, [0.0; 2]);
    server.start_recording(recording);
    for number in 0..ticks {
        recorded.push(tick(&mut server, &mut game));
        let (time, outcome) = timed(|| writer.write_ready());
        outcome?;
        writing += time;
        if number % (ticks / SEEKS) == (number / (ticks / SEEKS) * 7919) % (ticks / SEEKS) {
            truths.push((DT * number, game.digest(server.world())));
        }
        if number == 60 * RATE || number == ticks - 1 {
            heaps[usize::from(number == ticks - 1)] = HEAP.current_usage_as_mb();
        }
    }
    drop(server);
    writer.finish()?;

    let (size, heap_before) = (fs::metadata(&path)?.len(), HEAP.current_usage_as_mb());
    let (opening, demo) = timed(|| Demo::open(&path));
    let mut playback = Playback::new(classes(), PlaybackConfig::default(), demo?)?;
    let (mut seeks, mut playing_heap) = (Vec::new(), 0f32);
    while !truths.is_empty() {
        let (time, truth) = truths.swap_remove(game.below(truths.len()));
        let (spent, outcome) = timed(|| playback.seek(time));
        outcome?;
        assert_eq!(game.digest(playback.world()), truth, "the world at {time:?} is not the server's");
        seeks.push(spent);
        playing_heap = playing_heap.max(HEAP.current_usage_as_mb() - heap_before);
    }
    drop(playback);
    fs::remove_file(path)?;

    let (first, per_update) = (recorded.remove(0), size as f64 / f64::from(ticks) / moving as f64);
    println!("{pawns} pawns, {moving} moving, {minutes} minutes");
    println!("  tick, not recording   median {:.1?}", quantile(&mut plain, 0.5));
    let [median, high] = [0.5, 0.999].map(|share| quantile(&mut recorded, share));
    println!("  tick, recording       median {median:.1?}, 99.9% within {high:.1?}, the first {first:.1?}");
    println!("  writer                {:.1?} a tick", writing / ticks);
    println!("  file                  {:.1} MB, {per_update:.1} bytes a moving pawn a tick", size as f64 / 1e6);
    println!("  heap, recording       {:.2} MiB after a minute, {:.2} MiB at the end", heaps[0], heaps[1]);
    println!("  heap, playing         at most {playing_heap:.2} MiB");
    println!("  opening               {opening:.1?}");
    println!(
        "  seek                  median {:.1?}, worst {:.1?}",
        quantile(&mut seeks, 0.5),
        quantile(&mut seeks, 1.0)
    );
    Ok(quantile(&mut seeks, 1.0))
}
