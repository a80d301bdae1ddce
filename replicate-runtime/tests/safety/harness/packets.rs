//! A peer that alters its packets. Starting from real ones gets far deeper than noise does, whatever the format.

use replicate_runtime::sim::Toward;
use replicate_runtime::transport::PeerId;
use replicate_runtime::{ClientConfig, ServerConfig};

use super::game::{Door, OtherDoor, classes, classes_with, map_with};
use super::rig::{Parcel, Rig};
use super::script::{act_as_client, act_as_server, difference, pawns, spawn_driver};
use super::tape::Tape;

const MAX_TICKS: usize = 60;

/// Damages, loses, repeats and holds back packets.
#[derive(Default)]
pub(super) struct Meddler {
    earlier: Vec<Vec<u8>>,
}

impl Meddler {
    pub fn tamper(&mut self, mut packet: Vec<u8>, tape: &mut Tape<'_>) -> Vec<Vec<u8>> {
        self.earlier.push(packet.clone());
        loop {
            let (choice, length) = (tape.below(20), packet.len());
            match choice {
                _ if length == 0 => return vec![packet],
                ..=9 => return vec![packet],
                10 => return Vec::new(),
                11 => return vec![packet, self.earlier[tape.below(self.earlier.len())].clone()],
                12 | 13 => packet[tape.below(length)] ^= 1 << tape.below(8),
                14 => packet[tape.below(length)] = tape.byte(),
                15 => packet.truncate(tape.below(length)),
                16 => drop(packet.splice(tape.below(length).., tape.bytes(48).iter().copied())),
                // A run of ones is how each of the codes spells a huge number.
                17 => packet.iter_mut().skip(tape.below(length)).take(tape.below(12)).for_each(|byte| *byte = 0xff),
                18 => packet.extend(tape.bytes(16)),
                _ => {
                    let (other, at) = (&self.earlier[tape.below(self.earlier.len())], tape.below(length));
                    packet.splice(at.., other.iter().skip(at).copied());
                }
            }
        }
    }
}

fn server() -> Rig {
    Rig::new(classes(), ServerConfig::default().map(map_with::<Door>()))
}

fn join(rig: &mut Rig) -> PeerId {
    rig.connect(classes(), ClientConfig::default().map(map_with::<Door>()))
}

/// Plays until the tape or the meddled connection ends. Returns the ticks played.
fn play(rig: &mut Rig, meddled: PeerId, direction: Toward, tape: &mut Tape<'_>) -> usize {
    let (mut meddler, mut ticks) = (Meddler::default(), 0);
    while ticks < MAX_TICKS && !tape.is_empty() && rig.client(meddled).disconnect_reason().is_none() {
        let (on_server, on_client) = if direction == Toward::Client { (4, 2) } else { (2, 4) };
        (0..tape.below(on_server)).for_each(|_| act_as_server(rig.server.world_mut(), tape));
        (0..tape.below(on_client)).for_each(|_| act_as_client(rig.client(meddled).world_mut(), tape));
        rig.step_with(|peer, toward, packet| match (peer, toward) == (meddled, direction) {
            true => meddler.tamper(packet, tape),
            false => vec![packet],
        });
        ticks += 1;
    }
    ticks
}

fn spawn_players(rig: &mut Rig) {
    rig.steps(2);
    for connection in rig.server.world().connections() {
        spawn_driver(rig.server.world_mut(), connection);
    }
    rig.steps(1);
}

/// Whatever one client sends, another stays connected and ends with the server's state. Returns the ticks played.
pub fn to_server(input: &[u8]) -> usize {
    let mut rig = server();
    let (meddled, honest) = (join(&mut rig), join(&mut rig));
    spawn_players(&mut rig);
    let ticks = play(&mut rig, meddled, Toward::Server, &mut Tape(input));
    rig.deliver(meddled, Toward::Server, Parcel::Farewell(input.to_vec()));
    let mut found = None;
    for _ in 0..100 {
        rig.steps(2);
        assert_eq!(rig.client(honest).disconnect_reason(), None);
        let connection = rig.client(honest).connection().unwrap();
        found = difference(&pawns(rig.server.world()), &pawns(rig.client(honest).world()), connection);
        if found.is_none() {
            return ticks;
        }
    }
    panic!("{found:?}");
}

/// Whatever a server sends, its client lives. Returns the ticks played.
pub fn to_client(input: &[u8]) -> usize {
    let mut rig = server();
    let client = join(&mut rig);
    spawn_players(&mut rig);
    play(&mut rig, client, Toward::Client, &mut Tape(input))
}

/// The same from the first packet on, with the catalogue. The server admits an honest client afterwards.
/// Returns 1 if the meddled one was admitted.
pub fn handshake(input: &[u8]) -> usize {
    let (mut rig, tape, mut meddler) = (server(), &mut Tape(input), Meddler::default());
    let config = ClientConfig::default().map(map_with::<OtherDoor>()).login(tape.bytes(8));
    let meddled = rig.connect(classes_with::<OtherDoor>(), config);
    for _ in 0..6 {
        rig.step_with(|_, _, packet| meddler.tamper(packet, tape));
    }
    let was_admitted = rig.client(meddled).is_connected();
    rig.deliver(meddled, Toward::Client, Parcel::Farewell(tape.bytes(32).to_vec()));
    let honest = join(&mut rig);
    rig.steps(2);
    assert!(rig.client(honest).is_connected());
    let reason = rig.client(meddled).disconnect_reason().unwrap().to_string();
    assert!(!reason.contains(char::is_control), "{reason:?}");
    was_admitted.into()
}
