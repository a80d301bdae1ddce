//! How the connections are shared among addresses, so that no one machine can keep the others out.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::net::{IpAddr, SocketAddr};

use crate::limits::{Limits, source_of};
use crate::server::ids::ConnectionIndex;

/// There is always room for so many connections that are not admitted.
const MIN_OUTSIDE: usize = 64;

#[derive(Debug, Default)]
struct Source {
    admitted: usize,
    /// Those that are joining or parting, oldest first, with their numbers in order of arrival.
    outside: VecDeque<(u64, ConnectionIndex)>,
}

/// Connections by where they come from. Those with no address are one source, which has no share to keep to.
#[derive(Debug, Default)]
pub struct Sources {
    sources: BTreeMap<Option<IpAddr>, Source>,
    outside: usize,
    arrivals: u64,
}

fn key(address: Option<SocketAddr>) -> Option<IpAddr> {
    address.map(|address| source_of(address.ip()))
}

impl Sources {
    /// Counts a connection that is not admitted, or no longer.
    pub fn add(&mut self, address: Option<SocketAddr>, index: ConnectionIndex) {
        self.sources.entry(key(address)).or_default().outside.push_back((self.arrivals, index));
        self.outside += 1;
        self.arrivals += 1;
    }

    pub fn admit(&mut self, address: Option<SocketAddr>, index: ConnectionIndex) {
        self.sources.entry(key(address)).or_default().admitted += 1;
        self.remove(address, index);
    }

    pub fn dismiss(&mut self, address: Option<SocketAddr>, index: ConnectionIndex) {
        self.add(address, index);
        self.sources.entry(key(address)).and_modify(|source| source.admitted -= 1);
    }

    /// Forgets a connection that is not admitted.
    pub fn remove(&mut self, address: Option<SocketAddr>, index: ConnectionIndex) {
        let source = self.sources.get_mut(&key(address)).expect("a connection is added before it is removed");
        let place = source.outside.iter().position(|&(_, other)| other == index);
        self.outside -= place.and_then(|place| source.outside.remove(place)).into_iter().count();
        if source.admitted == 0 && source.outside.is_empty() {
            self.sources.remove(&key(address));
        }
    }

    /// Why there is no room to admit a client from this address, if there is none.
    pub fn refusal(&self, address: Option<SocketAddr>, limits: &Limits) -> Option<String> {
        let admitted = self.sources.get(&key(address)).map_or(0, |source| source.admitted);
        (address.is_some() && admitted >= limits.connections_per_address).then(|| over_share(limits))
    }

    /// The connection that has to make way for a new one from this address, and what it is told. It is the oldest
    /// of its source, since an honest client is through in two round trips.
    pub fn displaced_by(&self, address: Option<SocketAddr>, limits: &Limits) -> Option<(ConnectionIndex, String)> {
        if let Some(own) = self.sources.get(&key(address)).filter(|_| address.is_some())
            && own.outside.len() >= limits.connections_per_address.max(MIN_OUTSIDE)
        {
            return Some((own.outside[0].1, over_share(limits)));
        }
        if self.outside < limits.connections.max(MIN_OUTSIDE) {
            return None;
        }
        let oldest = self.sources.values().filter_map(|source| Some((source.outside.len(), *source.outside.front()?)));
        let (_, (_, index)) = oldest.max_by_key(|&(count, (arrival, _))| (count, Reverse(arrival)))?;
        Some((index, "too many clients are joining at once".into()))
    }
}

fn over_share(limits: &Limits) -> String {
    let most = limits.connections_per_address;
    format!("too many connections come from this address (`Limits::connections_per_address` is {most})")
}
