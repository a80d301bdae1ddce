//! How long a battle's server takes to end its tick, on the clock, with `threads=N`.

use std::time::Instant;

use bench_replicate::in_memory::Replicate;
use harness::game::Workload;
use harness::meters::percentile;
use harness::{Library, Report, Stage, TICK, option, wire};

pub fn measure() {
    let mut stage = Stage::<Replicate>::new(Workload::named("battle"));
    let mut tick = |_| {
        stage.game.step();
        wire::advance();
        stage.library.write(&stage.game);
        stage.library.server.begin_tick(TICK);
        let start = Instant::now();
        stage.library.server.end_tick();
        let time = start.elapsed().as_secs_f64() * 1e6;
        wire::digest_packets();
        (0..stage.game.workload.clients).for_each(|client| stage.library.tick_client(client));
        time
    };
    (0..option("warm").unwrap_or(10)).map(&mut tick).for_each(drop);
    let times: Vec<_> = (0..option("ticks").unwrap_or(20).max(1)).map(tick).collect();
    let report =
        Report::default().with("end_tick_us", percentile(&times, 0.5)).with("digest", wire::digest_packets().into());
    stage.verify();
    println!("{report}");
}
