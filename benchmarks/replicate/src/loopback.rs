//! The royale world, with only the players' own pawns in it, over real QUIC on loopback, in real time. The clients are a second process, so that the CPU of
//! each side can be told apart.

use std::io::Read;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, io, thread};

use harness::game::{Game, Workload};
use harness::meters::{mean, percentile, process_micros, thread_micros};
use harness::{Report, fail, option};
use replicate_runtime::quic::{QuicClient, QuicClientConfig, QuicServer, QuicServerConfig, Ticker};
use replicate_runtime::{Client, ClientConfig, Limits, Server, ServerConfig};

use bench_replicate::actors::{Cast, classes, held_in};

/// For joining, and for the last check. A busy machine can stall either process for seconds.
const PATIENCE: Duration = Duration::from_secs(60);
/// Enough for every client to be sent its neighbourhood.
const WARM_TICKS: usize = 90;

fn game() -> Game {
    let (clients, royale) = (option("clients").unwrap_or(1_000), Workload::named("royale"));
    Game::new(Workload { clients, pawns: clients, trees: 0, wounds: clients / 20, ..royale })
}

fn measured_ticks() -> usize {
    option("ticks").unwrap_or(300).max(1)
}

fn limits() -> Limits {
    Limits::default().silence(PATIENCE).handshake(PATIENCE).connections_per_address(usize::MAX)
}

/// The UDP datagrams that every program on this machine has sent, where Linux says.
fn datagrams_sent() -> Option<f64> {
    let counters = fs::read_to_string("/proc/net/snmp").ok()?;
    let mut rows = counters.lines().filter(|line| line.starts_with("Udp:")).map(str::split_whitespace);
    rows.next()?.zip(rows.next()?).find(|&(name, _)| name == "OutDatagrams")?.1.parse().ok()
}

pub fn serve() {
    let (mut game, ticks, mut cast) = (game(), measured_ticks(), Cast::default());
    let mut config = QuicServerConfig::default();
    if let Some(seconds) = option("handshake") {
        config = config.handshake_timeout(Duration::from_secs(seconds as u64));
    }
    let transport = QuicServer::bind_with("127.0.0.1:0", config).unwrap();
    let mut clients = Command::new(env::current_exe().unwrap());
    clients.args(["quic-clients", &transport.join_string()]).args(env::args().skip(2));
    let mut clients = clients.stdin(Stdio::piped()).spawn().unwrap();
    let config = ServerConfig::default().relevancy_timeout(Duration::ZERO).limits(limits());
    let (mut server, mut ticker) = (Server::new(classes(), config, transport).unwrap(), Ticker::new(30));

    let began = Instant::now();
    while cast.welcome(server.take_events()) < game.workload.clients {
        if began.elapsed() > PATIENCE {
            fail("the clients did not connect");
        }
        server.tick(ticker.tick_blocking());
    }
    cast.spawn(server.world_mut(), &game);
    // Milliseconds on the clock, and of this thread's CPU.
    let mut tick = |_| {
        game.step();
        let (dt, start, cpu) = (ticker.tick_blocking(), Instant::now(), thread_micros());
        cast.write(server.world_mut(), &game);
        server.tick(dt);
        (start.elapsed().as_secs_f64() * 1e3, (thread_micros() - cpu) / 1e3)
    };
    (0..WARM_TICKS).map(&mut tick).for_each(drop);
    let (start, background, datagrams) = (Instant::now(), process_micros() - thread_micros(), datagrams_sent());
    let (wall, cpu): (Vec<_>, Vec<_>) = (0..ticks).map(tick).unzip();
    let transport_ms = (process_micros() - thread_micros() - background) / 1e3 / ticks as f64;
    let datagrams = datagrams_sent().zip(datagrams).map_or(0.0, |(after, before)| after - before);
    let report = Report::default()
        .with("clients", game.workload.clients as f64)
        .with("ticks_a_second", ticks as f64 / start.elapsed().as_secs_f64())
        .with("wall_p50_ms", percentile(&wall, 0.5))
        .with("wall_p99_ms", percentile(&wall, 0.99))
        .with("cpu_p99_ms", percentile(&cpu, 0.99))
        .with("game_thread_ms", mean(&cpu))
        .with("transport_ms", transport_ms)
        .with("datagrams", datagrams / (ticks * game.workload.clients) as f64);

    // The end of their input tells the clients to check their state.
    drop(clients.stdin.take());
    while clients.try_wait().unwrap().is_none() {
        server.tick(ticker.tick_blocking());
    }
    if !clients.wait().unwrap().success() {
        fail("the clients failed");
    }
    println!("{report}");
}

pub fn join() {
    let (mut game, join_string) = (game(), env::args().nth(2).unwrap_or_default());
    (0..WARM_TICKS + measured_ticks()).for_each(|_| game.step());
    let client = |index: usize| {
        let transport = QuicClient::start_with(&join_string, QuicClientConfig::default().handshake_timeout(PATIENCE));
        let config = ClientConfig::default().login(index.to_string()).limits(limits());
        Client::new(classes(), config, transport.unwrap()).unwrap()
    };
    let (mut clients, mut ticker): (Vec<_>, _) = ((0..game.workload.clients).map(client).collect(), Ticker::new(30));
    let mut tick = |clients: &mut [Client]| {
        let dt = ticker.tick_blocking();
        for client in clients {
            client.tick(dt);
            if let Some(reason) = client.disconnect_reason() {
                fail(&format!("a client was disconnected: {reason}"));
            }
        }
    };
    let play = thread::spawn(|| io::stdin().read_to_end(&mut Vec::new()));
    while !play.is_finished() {
        tick(&mut clients);
    }
    let ended = Instant::now();
    for index in 0..clients.len() {
        while !game.agrees_with(index, held_in(clients[index].world())) {
            if ended.elapsed() > PATIENCE {
                fail("a client does not hold the server's state");
            }
            tick(&mut clients);
        }
    }
}
