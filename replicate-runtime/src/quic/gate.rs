//! Which would-be clients get a handshake, the dearest thing that a stranger can ask of a server.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::time::{Duration, Instant};

use quinn_proto::ConnectionHandle;

/// Beyond this many handshakes, pending or within a second, clients must first prove their address.
const CALM_HANDSHAKES: usize = 16;

/// These bound the time spent on key exchange and signing.
const HANDSHAKES_PER_SECOND: usize = 1024;
const HANDSHAKES_PER_SECOND_PER_SOURCE: usize = 512;

#[derive(Debug, PartialEq)]
pub(super) enum Verdict {
    Accept,
    /// Accept, in place of this pending handshake.
    Replace(ConnectionHandle),
    /// Ask for proof that the address is the sender's own, which costs the server no memory.
    Retry,
    /// Say nothing; a real client will ask again.
    Ignore,
}

pub(super) struct Gate {
    max_pending: usize,
    /// Oldest first.
    pending: Vec<(ConnectionHandle, IpAddr)>,
    pending_by_source: HashMap<IpAddr, usize>,
    second_began: Instant,
    this_second: usize,
    this_second_by_source: HashMap<IpAddr, usize>,
}

impl Gate {
    pub fn new(max_pending: usize, now: Instant) -> Self {
        Self {
            max_pending,
            pending: Vec::new(),
            pending_by_source: HashMap::new(),
            second_began: now,
            this_second: 0,
            this_second_by_source: HashMap::new(),
        }
    }

    pub fn judge(&mut self, ip: IpAddr, proven: bool, now: Instant) -> Verdict {
        if now - self.second_began >= Duration::from_secs(1) {
            self.second_began = now;
            self.this_second = 0;
            self.this_second_by_source.clear();
        }
        let calm = self.pending.len() < CALM_HANDSHAKES.min(self.max_pending / 2) && self.this_second < CALM_HANDSHAKES;
        if !proven && !calm {
            return Verdict::Retry;
        }
        let count = |counts: &HashMap<IpAddr, usize>| counts.get(&source(ip)).copied().unwrap_or(0);
        if self.this_second >= HANDSHAKES_PER_SECOND
            || count(&self.this_second_by_source) >= HANDSHAKES_PER_SECOND_PER_SOURCE
        {
            return Verdict::Ignore;
        }
        if self.pending.len() < self.max_pending {
            return Verdict::Accept;
        }
        // Whoever holds the most places gives one up, so a few sources cannot lock the others out.
        let own = count(&self.pending_by_source);
        let greediest =
            self.pending_by_source.iter().filter(|&(_, &held)| held > own + 1).max_by_key(|&(_, held)| held);
        let oldest = greediest.and_then(|(greediest, _)| self.pending.iter().find(|(_, source)| source == greediest));
        oldest.map_or(Verdict::Ignore, |&(handle, _)| Verdict::Replace(handle))
    }

    /// Counts the work of an accepted handshake, whether or not it got as far as a `handle`.
    pub fn began(&mut self, ip: IpAddr, handle: Option<ConnectionHandle>) {
        let source = source(ip);
        self.this_second += 1;
        *self.this_second_by_source.entry(source).or_default() += 1;
        if let Some(handle) = handle {
            self.pending.push((handle, source));
            *self.pending_by_source.entry(source).or_default() += 1;
        }
    }

    pub fn ended(&mut self, handle: ConnectionHandle) {
        let Some(index) = self.pending.iter().position(|&(pending, _)| pending == handle) else { return };
        let (_, source) = self.pending.remove(index);
        if let Some(held) = self.pending_by_source.remove(&source).filter(|&held| held > 1) {
            self.pending_by_source.insert(source, held - 1);
        }
    }
}

/// One IPv6 subscriber has a whole /64.
fn source(ip: IpAddr) -> IpAddr {
    match ip.to_canonical() {
        IpAddr::V6(ip) => Ipv6Addr::from_bits(ip.to_bits() & (u128::MAX << 64)).into(),
        v4 => v4,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ip(text: &str) -> IpAddr {
        text.parse().unwrap()
    }

    #[test]
    fn a_subnet_that_holds_every_place_gives_up_its_oldest_to_a_stranger() {
        let now = Instant::now();
        let mut gate = Gate::new(8, now);
        for index in 0..8 {
            gate.began(ip(&format!("2001:db8::{index}")), Some(ConnectionHandle(index)));
        }
        assert_eq!(gate.judge(ip("2001:db8::99"), true, now), Verdict::Ignore);
        assert_eq!(gate.judge(ip("192.0.2.1"), false, now), Verdict::Retry);
        assert_eq!(gate.judge(ip("192.0.2.1"), true, now), Verdict::Replace(ConnectionHandle(0)));
        gate.ended(ConnectionHandle(3));
        assert_eq!(gate.judge(ip("2001:db8::99"), true, now), Verdict::Accept);
    }

    #[test]
    fn a_source_that_churns_handshakes_waits_for_the_next_second_and_others_do_not() {
        let now = Instant::now();
        let mut gate = Gate::new(8, now);
        (0..HANDSHAKES_PER_SECOND_PER_SOURCE).for_each(|_| gate.began(ip("192.0.2.1"), None));
        assert_eq!(gate.judge(ip("::ffff:192.0.2.1"), true, now), Verdict::Ignore);
        assert_eq!(gate.judge(ip("192.0.2.2"), true, now), Verdict::Accept);
        assert_eq!(gate.judge(ip("192.0.2.1"), false, now + Duration::from_secs(1)), Verdict::Accept);
    }
}
