//! One relay in a process of its own, and its spectators over QUIC on loopback.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use replicate_runtime::quic::{QuicClient, QuicServer, Ticker};
use replicate_runtime::relay::{Relay, RelayConfig};
use replicate_runtime::{Approval, Client, ClientConfig, Server, ServerConfig};

use crate::game::{Game, RATE, classes};
use crate::{HEAP, Outcome, quantile, timed};

const DELAY: Duration = Duration::from_secs(2);
const MEASURED: Duration = Duration::from_secs(15);
const JOINING_AT_ONCE: usize = 50;
const PATIENCE: Duration = Duration::from_secs(60);

/// A process that does not outlive a failed run.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// Runs the game and the spectators.
pub fn run(count: usize) -> Outcome {
    let transport = QuicServer::bind("127.0.0.1:0")?;
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["serve-spectators", &transport.join_string(), &count.to_string()]).stdout(Stdio::piped());
    let mut relay = Running(command.spawn()?);
    let mut lines = BufReader::new(relay.0.stdout.take().expect("it was piped")).lines();
    let join_string = lines.next().ok_or("the relay did not start")??;
    let mut server =
        Server::new(classes(), ServerConfig::default().approve(|_, _| Approval::AdmitSeeingAll), transport)?;
    let mut game = Game::new(server.world_mut(), 100, 100);

    let (mut spectators, mut ticker, start) = (Vec::<Client>::new(), Ticker::new(RATE), Instant::now());
    let (mut full_at, mut is_over) = (None::<Instant>, false);
    while spectators.len() < count || spectators.iter().any(|spectator| spectator.disconnect_reason().is_none()) {
        if start.elapsed() > 2 * PATIENCE {
            return Err("the match did not end in time".into());
        }
        let dt = ticker.tick_blocking();
        let connected = spectators.iter().filter(|spectator| spectator.is_connected()).count();
        for _ in spectators.len()..count.min(connected + JOINING_AT_ONCE) {
            spectators.push(Client::new(classes(), ClientConfig::default(), QuicClient::start(&join_string)?)?);
        }
        if connected == count {
            full_at.get_or_insert_with(Instant::now);
        }
        match full_at.map_or(Duration::ZERO, |time| time.elapsed()).checked_sub(MEASURED + DELAY) {
            None => game.play(server.world_mut()),
            Some(rest) if rest > DELAY && !std::mem::replace(&mut is_over, true) => server.shutdown("full time"),
            Some(_) => {}
        }
        server.tick(dt);
        spectators.iter_mut().for_each(|spectator| spectator.tick(dt));
        if let Some(reason) = spectators.iter().find_map(Client::disconnect_reason).filter(|_| !is_over) {
            return Err(format!("a spectator was lost: {reason}").into());
        }
    }
    for line in lines {
        println!("{}", line?);
    }
    let truth = game.digest(server.world());
    let right = spectators.iter().filter(|spectator| game.digest(spectator.world()) == truth).count();
    println!("  {right} of {count} spectators ended with the server's state");
    if right == count { Ok(()) } else { Err("some spectators differ from the server".into()) }
}

/// Runs the relay, and measures it from the moment that all spectators are in.
pub fn serve(upstream: &str, count: usize) -> Outcome {
    let transport = QuicServer::bind("127.0.0.1:0")?;
    println!("{}", transport.join_string());
    let farewells = transport.farewells();
    let config =
        RelayConfig::new(DELAY).limits(replicate_runtime::Limits::default().connections_per_address(usize::MAX));
    let mut relay = Relay::new(config, QuicClient::start(upstream)?, transport);
    let (mut ticker, start) = (Ticker::new(RATE), Instant::now());
    while relay.spectators() < count || start.elapsed() < 2 * DELAY {
        if start.elapsed() > PATIENCE {
            return Err("the spectators did not all join in time".into());
        }
        relay.tick(ticker.tick_blocking());
    }
    let (start, process, mut ticks) = (Instant::now(), ProcessTime::now(), Vec::new());
    while start.elapsed() < MEASURED - DELAY {
        let dt = ticker.tick_blocking();
        ticks.push(timed(|| relay.tick(dt)).0);
    }
    let (spent, rate) = (process.elapsed() / ticks.len() as u32, ticks.len() as f64 / start.elapsed().as_secs_f64());
    println!("{count} spectators of 100 moving pawns");
    println!("  ticks a second        {rate:.1}");
    println!(
        "  Relay::tick           median {:.1?}, 99% within {:.1?}",
        quantile(&mut ticks, 0.5),
        quantile(&mut ticks, 0.99)
    );
    println!("  with the transport    {spent:.1?} a tick");
    println!(
        "  heap                  {:.1} MiB, of which {} bytes are the delay",
        HEAP.current_usage_as_mb(),
        relay.delayed_bytes()
    );
    while !relay.is_finished() {
        relay.tick(ticker.tick_blocking());
    }
    drop(relay);
    farewells.wait_blocking();
    Ok(())
}
