//! What an input call costs: the crowd, played with and without one from every client in every tick.

use harness::game::Workload;
use harness::meters::{counting, cpu_of, heap, percentile};
use harness::wire::{self, Way};
use harness::{Library, Report, Stage, fail, option};
use replicate_runtime::Rotator;

use bench_replicate::in_memory::Replicate;

/// For each client and tick.
struct Cost {
    server_ns: f64,
    client_ns: f64,
    bytes: f64,
    allocations: f64,
}

/// Plays some ticks with so many calls from each client in each. Adds the arguments that one client sent to `sum`.
fn play(Stage { library, game, .. }: &mut Stage<Replicate>, ticks: usize, calls: usize, sum: &mut i64) -> Cost {
    let (mut server, mut clients, mut allocations) = (Vec::new(), Vec::new(), 0);
    wire::take_traffic(Way::ToServer);
    for tick in 0..ticks as u16 {
        let (yaw, sideways, buttons) = (i32::from(tick % 255 + 1) << 8, (tick % 3) as i8 - 1, (tick % 4) as u8);
        *sum += calls as i64 * (i64::from(tick) + 127 + i64::from(sideways) + i64::from(yaw) + i64::from(buttons));
        let mut tick_clients = || {
            for (client, &controller) in library.clients.iter_mut().zip(&library.cast.controllers) {
                for _ in 0..calls {
                    let aim = Rotator::new(1024, yaw, 0);
                    let steered = client.world_mut().update(controller, |controller, cx| {
                        controller.steer(cx, tick, 127, sideways, aim, buttons);
                    });
                    steered.unwrap();
                }
                client.tick(harness::TICK);
            }
        };
        wire::advance();
        let before = heap().allocations;
        let client_us = cpu_of(|| counting(true, &mut tick_clients));
        game.step();
        library.write(game);
        server.push(cpu_of(|| counting(true, || library.server.begin_tick(harness::TICK))));
        library.server.end_tick();
        clients.push(client_us);
        allocations += heap().allocations - before;
    }
    let count = game.workload.clients as f64;
    Cost {
        server_ns: percentile(&server, 0.5) * 1e3 / count,
        client_ns: percentile(&clients, 0.5) * 1e3 / count,
        bytes: wire::take_traffic(Way::ToServer).bytes as f64 / count / ticks as f64,
        allocations: allocations as f64 / count / ticks as f64,
    }
}

pub fn measure() {
    // One pawn keeps packets flowing both ways, as in a game, and adds little to the noise.
    let workload = Workload { pawns: 1, wounds: 0, ..Workload::named("crowd") };
    let (mut stage, ticks, mut sum) = (Stage::new(workload), option("ticks").unwrap_or(1_000).clamp(1, 60_000), 0);
    let [_, without, with] = [1, 0, 1].map(|calls| play(&mut stage, ticks, calls, &mut sum));
    let Replicate { server, cast, .. } = &stage.library;
    if cast.controllers.iter().any(|&handle| server.world().get(handle).unwrap().inputs != (2 * ticks as u64, sum)) {
        fail("the server did not get every input as it was sent");
    }
    let report = Report::default()
        .with("server_ns", with.server_ns - without.server_ns)
        .with("client_ns", with.client_ns - without.client_ns)
        .with("bytes", with.bytes - without.bytes)
        .with("allocations", with.allocations);
    println!("{report}");
}
