//! What a stranger can get of a server: handshakes, which are the dearest thing to ask for, and stateless replies.

use std::collections::{HashMap, HashSet, VecDeque};
use std::net::IpAddr;
use std::time::{Duration, Instant};

use super::reset::ID_BYTES;
use crate::limits::source_of;

const SECOND: Duration = Duration::from_secs(1);

/// Beyond this many handshakes, pending or within a second, clients must first prove their address.
const CALM_HANDSHAKES: usize = 16;
/// These bound the time spent on key exchange and signing.
const HANDSHAKES_PER_SECOND: usize = 1024;
const HANDSHAKES_PER_SECOND_PER_SOURCE: usize = 512;

/// Version negotiations, refusals and repeated resets, together.
const REFUSALS_PER_SECOND: usize = 50;
/// During a flood nobody can join without a retry, so a low limit would do the flood's work for it.
const RETRIES_PER_SECOND: usize = 20_000;
/// Enough for every client that a predecessor can have had.
const FIRST_RESETS: usize = 1 << 15;

#[derive(Debug, PartialEq)]
pub(super) enum Verdict<Handle> {
    Accept,
    /// Accept, in place of this pending handshake.
    Replace(Handle),
    /// Ask for proof that the address is the sender's own, which costs the server no memory.
    Retry,
    /// Say nothing; a real client will ask again.
    Ignore,
}

pub(super) struct HandshakeLimiter<Handle> {
    max_pending: usize,
    /// Oldest first.
    pending: Vec<(Handle, IpAddr)>,
    pending_by_source: HashMap<IpAddr, usize>,
    second_began: Instant,
    this_second: usize,
    this_second_by_source: HashMap<IpAddr, usize>,
}

impl<Handle: Copy + PartialEq> HandshakeLimiter<Handle> {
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

    /// Counts the work of a handshake that it accepts, whether or not that gets as far as [`began`](Self::began).
    pub fn decide(&mut self, ip: IpAddr, is_proven: bool, now: Instant) -> Verdict<Handle> {
        if now - self.second_began >= SECOND {
            (self.second_began, self.this_second) = (now, 0);
            self.this_second_by_source.clear();
        }
        let calm = self.pending.len() < CALM_HANDSHAKES.min(self.max_pending / 2) && self.this_second < CALM_HANDSHAKES;
        if !is_proven && !calm {
            return Verdict::Retry;
        }
        let source = source_of(ip);
        let count = |counts: &HashMap<IpAddr, usize>| counts.get(&source).copied().unwrap_or(0);
        if self.this_second >= HANDSHAKES_PER_SECOND
            || count(&self.this_second_by_source) >= HANDSHAKES_PER_SECOND_PER_SOURCE
        {
            return Verdict::Ignore;
        }
        let mut verdict = Verdict::Accept;
        if self.pending.len() >= self.max_pending {
            // Of those who hold the most places the oldest gives one up, so a few sources cannot lock the others out.
            let most = self.pending_by_source.values().copied().max().unwrap_or(0);
            let oldest = self.pending.iter().find(|(_, source)| self.pending_by_source[source] == most);
            match oldest.filter(|_| most > count(&self.pending_by_source)) {
                Some(&(handle, _)) => verdict = Verdict::Replace(handle),
                None => return Verdict::Ignore,
            }
        }
        self.this_second += 1;
        *self.this_second_by_source.entry(source).or_default() += 1;
        verdict
    }

    pub fn began(&mut self, ip: IpAddr, handle: Handle) {
        self.pending.push((handle, source_of(ip)));
        *self.pending_by_source.entry(source_of(ip)).or_default() += 1;
    }

    pub fn ended(&mut self, handle: Handle) {
        let Some(index) = self.pending.iter().position(|&(pending, _)| pending == handle) else { return };
        let (_, source) = self.pending.remove(index);
        if let Some(held) = self.pending_by_source.remove(&source).filter(|&held| held > 1) {
            self.pending_by_source.insert(source, held - 1);
        }
    }
}

/// Bounds the answers to packets of no connection, whose senders' addresses may be forged.
#[derive(Default)]
pub(super) struct ReplyLimiter {
    /// When those of the last second were sent.
    refusals: VecDeque<Instant>,
    retries: VecDeque<Instant>,
    reset_ids: HashSet<[u8; ID_BYTES]>,
}

impl ReplyLimiter {
    pub fn allows_refusal(&mut self, now: Instant) -> bool {
        take_turn(&mut self.refusals, REFUSALS_PER_SECOND, now)
    }

    pub fn allows_retry(&mut self, now: Instant) -> bool {
        take_turn(&mut self.retries, RETRIES_PER_SECOND, now)
    }

    /// After a restart all clients ask at once, and none should wait its turn.
    pub fn is_first_reset(&mut self, id: [u8; ID_BYTES]) -> bool {
        self.reset_ids.len() < FIRST_RESETS && self.reset_ids.insert(id)
    }
}

fn take_turn(sent: &mut VecDeque<Instant>, per_second: usize, now: Instant) -> bool {
    while sent.pop_front_if(|&mut at| now - at >= SECOND).is_some() {}
    let is_allowed = sent.len() < per_second;
    sent.extend(is_allowed.then_some(now));
    is_allowed
}

#[cfg(test)]
mod tests {
    use quinn_proto::ConnectionHandle;

    use super::*;

    fn ip(text: &str) -> IpAddr {
        text.parse().unwrap()
    }

    #[test]
    fn a_subnet_that_holds_every_place_gives_up_its_oldest_to_a_stranger() {
        let now = Instant::now();
        let mut limiter = HandshakeLimiter::new(8, now);
        (0..8).for_each(|index| limiter.began(ip(&format!("2001:db8::{index}")), ConnectionHandle(index)));
        assert_eq!(limiter.decide(ip("2001:db8::99"), true, now), Verdict::Ignore);
        assert_eq!(limiter.decide(ip("192.0.2.1"), false, now), Verdict::Retry);
        assert_eq!(limiter.decide(ip("192.0.2.1"), true, now), Verdict::Replace(ConnectionHandle(0)));
        limiter.ended(ConnectionHandle(3));
        assert_eq!(limiter.decide(ip("2001:db8::99"), true, now), Verdict::Accept);
    }

    #[test]
    fn among_sources_that_hold_as_much_the_oldest_handshake_makes_way() {
        let now = Instant::now();
        let mut limiter = HandshakeLimiter::new(4, now);
        for number in [5, 1, 9, 3] {
            limiter.began(ip(&format!("192.0.2.{number}")), ConnectionHandle(number));
        }
        assert_eq!(limiter.decide(ip("192.0.2.99"), true, now), Verdict::Replace(ConnectionHandle(5)));
    }

    #[test]
    fn a_source_that_churns_handshakes_waits_for_the_next_second_and_others_do_not() {
        let now = Instant::now();
        let mut limiter = HandshakeLimiter::<ConnectionHandle>::new(8, now);
        (0..HANDSHAKES_PER_SECOND_PER_SOURCE).for_each(|_| _ = limiter.decide(ip("192.0.2.1"), true, now));
        assert_eq!(limiter.decide(ip("::ffff:192.0.2.1"), true, now), Verdict::Ignore);
        assert_eq!(limiter.decide(ip("192.0.2.2"), true, now), Verdict::Accept);
        assert_eq!(limiter.decide(ip("192.0.2.1"), false, now + SECOND), Verdict::Accept);
    }

    #[test]
    fn retries_are_limited_in_any_second() {
        let (now, mut limiter) = (Instant::now(), ReplyLimiter::default());
        assert_eq!((0..30_000).filter(|_| limiter.allows_retry(now)).count(), 20_000);
        assert!(!limiter.allows_retry(now + SECOND / 2) && limiter.allows_retry(now + SECOND));
    }
}
