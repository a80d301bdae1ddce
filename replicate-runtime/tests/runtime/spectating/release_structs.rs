//! A demo that release 0.1.0 recorded of structs, which it stored whole, and of `Result`s, which it stored through serde.
//! Neither the classes nor the sample may ever change.

use std::collections::BTreeMap;

use replicate_runtime::demo::{Playback, PlaybackConfig, Recording};
use replicate_runtime::prelude::*;
use replicate_runtime::{Classes, Server, ServerConfig};
use serde::{Deserialize, Serialize};

use super::game::{open, seconds};

#[derive(NetValue, Clone, Debug, Default, PartialEq)]
struct Stats(#[net(range = 0..=99)] u8, String, [i16; 2], Vector);

#[derive(NetValue, Clone, Debug, Default, PartialEq)]
struct Inventory {
    gold: u32,
    items: Vec<(u16, bool)>,
    keys: BTreeMap<u8, String>,
    stats: Stats,
}

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
enum Why {
    Closed,
    TooDear(u32),
}

#[derive(Actor, Clone, Debug, Default, PartialEq)]
struct Merchant {
    #[replicated]
    bag: Inventory,
    #[replicated]
    sales: Vec<Result<u32, String>>,
    #[replicated]
    last: Option<Result<(i8, f32), Why>>,
}

type Haggle = (Result<u16, String>, Result<(), Why>);

#[actor]
impl Merchant {
    #[rpc(multicast, reliable)]
    fn haggle(&mut self, cx: &mut Context<Self>, offer: Result<u16, String>, answer: Result<(), Why>) {
        cx.emit::<Haggle>((offer, answer));
    }
}

fn merchant(n: u8) -> Merchant {
    let stats = Stats(n / 2, "x".repeat(usize::from(n % 3)), [-300, n.into()], Vector::new(n.into(), -2.0, 0.0));
    let (items, keys) = ((0..n).map(|item| (item.into(), item == 2)).collect(), [(n / 3, "gate".into())].into());
    let sales = (0..n).map(|sale| if sale % 2 == 0 { Ok(70_000) } else { Err(sale.to_string()) }).collect();
    let last = Some(if n.is_multiple_of(2) { Ok((-4, 0.3)) } else { Err(Why::TooDear(n.into())) });
    Merchant { bag: Inventory { gold: u32::from(n % 4) * 1000, items, keys, stats }, sales, last }
}

fn haggle(n: u8) -> Haggle {
    if n.is_multiple_of(2) { (Ok(n.into()), Err(Why::Closed)) } else { (Err("no".into()), Ok(())) }
}

/// What made the sample.
fn record_the_script() -> Vec<u8> {
    let mut server = Server::standalone(Classes::new().with::<Merchant>(), ServerConfig::default()).unwrap();
    let (recording, writer) = Recording::manual(Vec::new());
    server.start_recording(recording);
    let actor = server.world_mut().spawn(Merchant::default(), SpawnParams::default());
    for n in 0..8 {
        let step = |actor: &mut Merchant, cx: &mut Context<Merchant>| {
            *actor = merchant(n);
            actor.haggle(cx, haggle(n).0, haggle(n).1);
        };
        server.world_mut().update(actor, step).unwrap();
        server.tick(seconds(1.0));
    }
    drop(server);
    writer.finish().unwrap()
}

fn check(demo: &[u8]) {
    let mut playback = Playback::new(Classes::new().with::<Merchant>(), PlaybackConfig::default(), open(demo)).unwrap();
    let shown = |playback: &Playback| playback.world().get(playback.world().first::<Merchant>()).unwrap().clone();
    for n in 0..8 {
        playback.tick(seconds(if n == 0 { 0.5 } else { 1.0 })).unwrap();
        assert_eq!((shown(&playback), playback.world_mut().take_emitted()), (merchant(n), vec![haggle(n)]));
    }
    playback.seek(seconds(3.5)).unwrap();
    assert_eq!((shown(&playback), playback.unmatched()), (merchant(3), &[][..]));
}

#[test]
fn the_releases_structs_and_results_play() {
    check(include_bytes!("samples/release-0.1.0-structs.demo"));
}

#[test]
fn they_play_the_same_when_recorded_today() {
    check(&record_the_script());
}
