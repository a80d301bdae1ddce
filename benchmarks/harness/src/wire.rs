//! The in-memory link between the server and each client. Sending copies the bytes, as a socket would.
//!
//! It belongs to the thread, because each library wants to own its transport.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem;

use crate::meters::counting;
use crate::random::Random;

#[derive(Clone, Copy, Debug)]
pub enum Way {
    ToClient,
    ToServer,
}

#[derive(Default)]
struct Pipe {
    /// The tick that each arrives in, its channel and its bytes.
    packets: VecDeque<(u64, usize, Vec<u8>)>,
    spare: Vec<Vec<u8>>,
    delay: u64,
}

/// What was sent one way, lost packets included.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traffic {
    pub bytes: usize,
    pub packets: usize,
}

struct Network {
    pipes: Vec<[Pipe; 2]>,
    traffic: [Traffic; 2],
    tick: u64,
    loss: f64,
    random: Random,
    digest: u32,
}

thread_local! {
    static NETWORK: RefCell<Network> = const {
        let traffic = [Traffic { bytes: 0, packets: 0 }; 2];
        RefCell::new(Network { pipes: Vec::new(), traffic, tick: 0, loss: 0.0, random: Random(2), digest: 0 })
    };
}

/// Gives each client a link. A good one's round trip is one tick. Bad ones' are spread evenly from one tick to six,
/// which is 33 to 200 ms, and they lose 2% each way.
pub fn lay(clients: usize, is_bad: bool) {
    NETWORK.with_borrow_mut(|network| {
        network.loss = if is_bad { 0.02 } else { 0.0 };
        let extra_ticks = (0..clients as u64).map(|client| if is_bad { client % 6 } else { 0 });
        let pipe = |delay| Pipe { delay, ..Pipe::default() };
        network.pipes = extra_ticks.map(|ticks| [pipe(ticks.div_ceil(2)), pipe(ticks / 2)]).collect();
    });
}

pub fn advance() {
    NETWORK.with_borrow_mut(|network| network.tick += 1);
}

/// Adds the packets that are on their way to clients to a running digest, and returns that.
pub fn digest_packets() -> u32 {
    NETWORK.with_borrow_mut(|network| {
        let mut hasher = DefaultHasher::new();
        network.digest.hash(&mut hasher);
        network.pipes.iter().for_each(|pipes| pipes[Way::ToClient as usize].packets.hash(&mut hasher));
        network.digest = hasher.finish() as u32;
        network.digest
    })
}

pub fn take_traffic(way: Way) -> Traffic {
    NETWORK.with_borrow_mut(|network| mem::take(&mut network.traffic[way as usize]))
}

pub fn send(way: Way, client: usize, channel: usize, packet: &[u8]) {
    NETWORK.with_borrow_mut(|network| {
        network.traffic[way as usize].bytes += packet.len();
        network.traffic[way as usize].packets += 1;
        if network.loss > 0.0 && network.random.fraction() < network.loss {
            return;
        }
        let pipe = &mut network.pipes[client][way as usize];
        counting(false, || {
            let mut bytes = pipe.spare.pop().unwrap_or_default();
            packet.clone_into(&mut bytes);
            pipe.packets.push_back((network.tick + pipe.delay, channel, bytes));
        });
    });
}

/// One end's packet in hand.
#[derive(Clone, Debug, Default)]
pub struct Inbox {
    pub bytes: Vec<u8>,
    pub channel: usize,
    /// The client that it is from or for.
    pub client: usize,
}

impl Inbox {
    pub fn of_client(client: usize) -> Self {
        Self { client, ..Self::default() }
    }

    /// Takes this client's next packet, if there is one.
    pub fn next_from_server(&mut self) -> bool {
        NETWORK.with_borrow_mut(|network| self.take(network, Way::ToClient))
    }

    /// Takes the server's next packet, if there is one.
    pub fn next_from_clients(&mut self) -> bool {
        NETWORK.with_borrow_mut(|network| {
            while self.client < network.pipes.len() {
                if self.take(network, Way::ToServer) {
                    return true;
                }
                self.client += 1;
            }
            self.client = 0;
            false
        })
    }

    fn take(&mut self, network: &mut Network, way: Way) -> bool {
        let pipe = &mut network.pipes[self.client][way as usize];
        let Some((_, channel, bytes)) = pipe.packets.pop_front_if(|(due, ..)| *due <= network.tick) else {
            return false;
        };
        self.channel = channel;
        counting(false, || pipe.spare.push(mem::replace(&mut self.bytes, bytes)));
        true
    }
}
