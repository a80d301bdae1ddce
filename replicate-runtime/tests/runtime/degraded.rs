//! A link's faults on top of another transport.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use replicate_runtime::sim::{Degraded, Link};
use replicate_runtime::transport::{PeerId, Transport, TransportError, TransportEvent};

const PEER: PeerId = PeerId(3);

/// Reports the events that it was given, and keeps what it is sent.
struct Scripted {
    events: VecDeque<TransportEvent<'static>>,
    sent: Arc<Mutex<Vec<Vec<u8>>>>,
}

impl Transport for Scripted {
    fn poll(&mut self) -> Option<TransportEvent<'_>> {
        self.events.pop_front()
    }

    fn send(&mut self, _: PeerId, packet: &[u8]) {
        self.sent.lock().unwrap().push(packet.to_vec());
    }

    fn close(&mut self, peer: PeerId, farewell: &[u8]) {
        self.send(peer, farewell);
    }
}

fn connected(
    link: Link,
    events: impl IntoIterator<Item = TransportEvent<'static>>,
) -> (Degraded<Scripted>, impl Fn() -> Vec<Vec<u8>>) {
    let sent = Arc::new(Mutex::new(Vec::new()));
    let events = [TransportEvent::Connected(PEER, None)].into_iter().chain(events).collect();
    let mut transport = Degraded::new(Scripted { events, sent: sent.clone() }, link, 1);
    assert!(matches!(transport.poll(), Some(TransportEvent::Connected(PEER, None))));
    (transport, move || sent.lock().unwrap().clone())
}

#[test]
fn loss_hits_both_directions_at_its_rate() {
    let (mut transport, sent) =
        connected(Link::perfect().loss(0.25), (0..1000).map(|_| TransportEvent::Packet(PEER, b"in")));
    let received = std::iter::from_fn(|| transport.poll().map(drop)).count();
    (0..1000).for_each(|_| transport.send(PEER, b"out"));
    transport.flush();
    assert!((700..800).contains(&received) && (700..800).contains(&sent().len()), "{received}, {}", sent().len());
}

#[test]
fn latency_holds_packets_back_until_the_connection_closes() {
    let link = Link::perfect().latency(Duration::from_secs(3600));
    let (mut transport, sent) = connected(link, [TransportEvent::Packet(PEER, b"in")]);
    transport.send(PEER, b"out");
    transport.flush();
    assert!(transport.poll().is_none() && sent().is_empty());
    transport.close(PEER, b"bye");
    assert_eq!(sent(), [b"out", b"bye"]);
}

#[test]
fn an_ending_waits_for_the_packets_before_it() {
    let link = Link::perfect().latency(Duration::from_millis(20));
    let (mut transport, _) =
        connected(link, [TransportEvent::Packet(PEER, b"last"), TransportEvent::Closed(PEER, b"bye")]);
    let mut events = Vec::new();
    for _ in 0..2 {
        events.extend(std::iter::from_fn(|| transport.poll().map(|event| format!("{event:?}"))));
        std::thread::sleep(Duration::from_millis(25));
    }
    let expected = [TransportEvent::Packet(PEER, b"last"), TransportEvent::Closed(PEER, b"bye")];
    assert_eq!(events, expected.map(|event| format!("{event:?}")));
}

#[test]
fn a_failure_to_connect_is_passed_on() {
    let events = [TransportEvent::Failed(PEER, TransportError::new("no answer"))].into();
    let mut transport = Degraded::new(Scripted { events, sent: Arc::default() }, Link::perfect().loss(1.0), 1);
    assert!(matches!(transport.poll(), Some(TransportEvent::Failed(PEER, cause)) if cause.to_string() == "no answer"));
}
