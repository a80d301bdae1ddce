//! No one address takes every seat, or every place in the handshake.

use std::net::SocketAddr;

use replicate_runtime::transport::PeerId;
use replicate_runtime::{Approval, Classes, ClientConfig, Limits, ServerConfig};

use crate::harness::rig::Rig;
use crate::support::*;

fn connect(rig: &mut Rig, address: &str) -> PeerId {
    rig.next_address = Some(address.parse::<SocketAddr>().unwrap());
    rig.connect(Classes::new(), ClientConfig::default())
}

fn connected(rig: &mut Rig, peers: &[PeerId]) -> usize {
    peers.iter().filter(|&&peer| rig.client(peer).is_connected()).count()
}

#[test]
fn an_address_has_128_seats_however_it_is_spelled() {
    type Spelling = fn(u16) -> String;
    let sources: [(Spelling, &str); 3] = [
        (|n| format!("192.0.2.1:{n}"), "192.0.2.2:1"),
        (|n| format!("[2001:db8::{n:x}]:1"), "[2001:db8:0:1::1]:1"),
        (
            |n| if n % 2 == 0 { format!("[::ffff:192.0.2.1]:{n}") } else { format!("192.0.2.1:{n}") },
            "[::ffff:192.0.2.2]:1",
        ),
    ];
    for (spell, neighbour) in sources {
        let mut rig = Rig::new(Classes::new(), ServerConfig::default());
        let party: Vec<_> = (0..128).map(|n| connect(&mut rig, &spell(n))).collect();
        rig.steps(3);
        let [late, neighbour] = [&spell(128), neighbour].map(|address| connect(&mut rig, address));
        rig.steps(3);
        assert_says(rig.client(late).disconnect_reason().unwrap(), "`Limits::connections_per_address` is 128");
        assert_eq!((connected(&mut rig, &party), connected(&mut rig, &[neighbour])), (128, 1));

        rig.client(party[0]).disconnect();
        rig.steps(2);
        let next = connect(&mut rig, &spell(129));
        rig.steps(3);
        assert!(rig.client(next).is_connected());
    }
}

#[test]
fn the_share_can_be_set() {
    for (share, expected) in [(2, 2), (usize::MAX, 200)] {
        let limits = Limits::default().connections_per_address(share);
        let mut rig = Rig::new(Classes::new(), ServerConfig::default().limits(limits));
        let peers: Vec<_> = (0..200).map(|_| connect(&mut rig, "127.0.0.1:1")).collect();
        rig.steps(3);
        assert_eq!(connected(&mut rig, &peers), expected);
    }
}

#[test]
fn a_flood_from_one_address_displaces_only_its_own_handshakes() {
    for connections in [8, 1024] {
        let mut asked = 0;
        let config = ServerConfig::default().limits(Limits::default().connections(connections)).approve(move |_, _| {
            asked += 1;
            if asked < 10 { Approval::Undecided } else { Approval::Admit }
        });
        let mut rig = Rig::new(Classes::new(), config);
        let patient = connect(&mut rig, "192.0.2.1:1");
        let first = connect(&mut rig, "192.0.2.9:1");
        for _ in 0..14 {
            (0..200).for_each(|_| _ = rig.connect_bare());
            rig.steps(1);
        }
        assert!(rig.client(patient).is_connected());
        assert_says(rig.client(first).disconnect_reason().unwrap(), "refused: too many");
    }
}
