//! A relay between a server and a spectator, either of which alters its packets.

use std::time::Duration;

use replicate_runtime::relay::{Relay, RelayConfig, SpectatorApproval};
use replicate_runtime::transport::PeerId;
use replicate_runtime::{Approval, Client, ClientConfig, Server, ServerConfig, ServerEvent};

use super::game::{Door, classes, map_with};
use super::packets::Meddler;
use super::rig::{Parcel, Port, TICK, assert_no_panic};
use super::script::{act_as_client, act_as_server, spawn_driver};
use super::tape::Tape;

/// The two ends of a connection that is up.
fn wire() -> [Port; 2] {
    let ends = [Port::default(), Port::default()];
    ends.iter().for_each(|end| end.deliver(PeerId(0), Parcel::Connected(None)));
    ends
}

fn carry(from: &Port, to: &Port, mut tamper: impl FnMut(Vec<u8>) -> Vec<Vec<u8>>) {
    for (peer, parcel) in from.take_sent() {
        match parcel {
            Parcel::Packet(bytes) => tamper(bytes).into_iter().for_each(|out| to.deliver(peer, Parcel::Packet(out))),
            other => to.deliver(peer, other),
        }
    }
}

/// The relay lives, and not even its primary spectator can get it thrown out of the game. Returns the ticks played.
pub fn relay(input: &[u8]) -> usize {
    let (tape, [game_end, upstream], [gallery, spectator_end]) = (&mut Tape(input), wire(), wire());
    let config = ServerConfig::default().map(map_with::<Door>()).approve(|_, _| Approval::AdmitSeeingAll);
    let config = config.on_event(|world, event| {
        if let ServerEvent::Joined { connection, .. } = event {
            spawn_driver(world, connection);
        }
    });
    let mut server = Server::new(classes(), config, game_end.clone()).unwrap();
    let config = RelayConfig::new(Duration::ZERO).memory(4 << 20).approve(|_| SpectatorApproval::AdmitAsPrimary);
    let mut relay = Relay::new(config, upstream.clone(), gallery.clone());
    let config = ClientConfig::default().map(map_with::<Door>());
    let mut spectator = Client::new(classes(), config, spectator_end.clone()).unwrap();

    // The catalogue, from which the relay builds its classes, comes in the first few ticks.
    let (is_server_meddling, first_tick) = (tape.byte() < 160, if tape.byte() < 64 { 0 } else { 8 });
    let (mut meddler, mut ticks) = (Meddler::default(), 0);
    while ticks < 60 && !tape.is_empty() && relay.disconnect_reason().is_none() {
        if ticks >= 8 {
            (0..tape.below(3)).for_each(|_| act_as_server(server.world_mut(), tape));
            (0..tape.below(3)).for_each(|_| act_as_client(spectator.world_mut(), tape));
            if tape.byte() < 64 {
                spectator.chat_with_spectators(&String::from_utf8_lossy(tape.bytes(8))).ok();
            }
        }
        let mut tamper_if = |is_meddling: bool, packet| match is_meddling && ticks >= first_tick {
            true => meddler.tamper(packet, tape),
            false => vec![packet],
        };
        server.tick(TICK);
        assert_no_panic(&server);
        carry(&game_end, &upstream, |packet| tamper_if(is_server_meddling, packet));
        relay.tick(TICK);
        carry(&upstream, &game_end, |packet| vec![packet]);
        carry(&gallery, &spectator_end, |packet| vec![packet]);
        spectator.tick(TICK);
        carry(&spectator_end, &gallery, |packet| tamper_if(!is_server_meddling, packet));
        ticks += 1;
    }
    assert!(is_server_meddling || relay.disconnect_reason().is_none(), "{:?}", relay.disconnect_reason());
    ticks
}
