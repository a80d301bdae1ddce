//! The places that players can come back to, and the passes that open them.

use std::collections::BTreeMap;
use std::time::Duration;

use replicate_core::__private::engine::nth_connection;
use replicate_core::ConnectionId;
use subtle::{Choice, ConstantTimeEq};

use crate::disconnect::DisconnectReason;
use crate::protocol::control::Pass;

/// In a save: the id, whether it sees all, and two passes.
const SAVED_BYTES: usize = 8 + 1 + 2 * 16;

#[derive(Clone, Copy, Debug)]
struct Seat {
    sees_all: bool,
    /// The newest, and the one that the client came back with. That counts until the newest is known to have arrived.
    passes: [Pass; 2],
}

#[derive(Debug, Default)]
pub struct Seats {
    within: Option<Duration>,
    all: BTreeMap<ConnectionId, Seat>,
    /// Since when, and why.
    away: BTreeMap<ConnectionId, (Duration, DisconnectReason)>,
}

/// The seats of a save.
#[derive(Debug)]
pub struct SavedSeats(BTreeMap<ConnectionId, Seat>);

#[cfg(not(target_family = "wasm"))]
fn new_pass() -> Option<Pass> {
    let mut bytes = [0; 16];
    getrandom::getrandom(&mut bytes).ok().map(|()| Pass(bytes))
}

/// A server in a browser holds no places.
#[cfg(target_family = "wasm")]
fn new_pass() -> Option<Pass> {
    None
}

impl Seats {
    pub fn new(within: Option<Duration>) -> Self {
        Self { within, ..Self::default() }
    }

    #[cfg(not(target_family = "wasm"))]
    pub fn hold_by_default(&mut self, within: Duration) {
        self.within.get_or_insert(within);
    }

    /// Gives a player a new pass, and says for how long a place is held. `shown` is the one that they have come back with.
    pub fn issue(&mut self, id: ConnectionId, sees_all: bool, shown: Option<Pass>) -> Option<(Pass, Duration)> {
        self.away.remove(&id);
        let (within, pass) = (self.within?, new_pass()?);
        self.all.insert(id, Seat { sees_all, passes: [pass, shown.unwrap_or(pass)] });
        Some((pass, within))
    }

    /// Takes the newest pass for received, so that no other opens the seat.
    pub fn confirm(&mut self, id: ConnectionId) {
        self.all.entry(id).and_modify(|seat| seat.passes[1] = seat.passes[0]);
    }

    /// If one of these passes opens a seat: that one, and whether the seat sees all.
    pub fn open(&self, id: ConnectionId, shown: &[Pass]) -> Option<(Pass, bool)> {
        let seat = self.all.get(&id)?;
        let is_shown = |own: &Pass| shown.iter().fold(Choice::from(0), |any, pass| any | pass.0.ct_eq(&own.0)).into();
        seat.passes.into_iter().find(is_shown).map(|pass| (pass, seat.sees_all))
    }

    /// Returns false if the player has no seat.
    pub fn hold(&mut self, id: ConnectionId, now: Duration, reason: &DisconnectReason) -> bool {
        let has_seat = self.all.contains_key(&id);
        self.away.extend(has_seat.then(|| (id, (now, reason.clone()))));
        has_seat
    }

    pub fn forget(&mut self, id: ConnectionId) {
        self.all.remove(&id);
        self.away.remove(&id);
    }

    pub fn away(&self) -> impl ExactSizeIterator<Item = ConnectionId> {
        self.away.keys().copied()
    }

    pub fn is_away(&self, id: ConnectionId) -> bool {
        self.away.contains_key(&id)
    }

    /// Those who have been away for too long, and why they went.
    #[inline]
    pub fn overdue(&self, now: Duration) -> Vec<(ConnectionId, DisconnectReason)> {
        let overdue = self.away.iter().filter(|(_, (since, _))| Some(now - *since) > self.within);
        overdue.map(|(&id, (_, reason))| (id, reason.clone())).collect()
    }

    pub fn save(&self) -> Vec<u8> {
        let bytes = |(id, seat): (&ConnectionId, &Seat)| {
            [&id.get().to_le_bytes()[..], &[seat.sees_all.into()], &seat.passes[0].0, &seat.passes[1].0].concat()
        };
        self.all.iter().flat_map(bytes).collect()
    }

    /// Takes the seats of those who are still players, if places are held here.
    pub fn restore(&mut self, SavedSeats(mut seats): SavedSeats, is_player: impl Fn(ConnectionId) -> bool) {
        seats.retain(|&id, _| self.within.is_some() && is_player(id));
        self.all = seats;
    }
}

impl SavedSeats {
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let (seats, []) = bytes.as_chunks::<SAVED_BYTES>() else { return None };
        let seat = |bytes: &[u8; SAVED_BYTES]| {
            let (id, [sees_all @ 0..=1, passes @ ..]) = bytes.split_first_chunk()? else { return None };
            let (&[newest, shown], _) = passes.as_chunks() else { return None };
            let id = nth_connection(u64::from_le_bytes(*id).checked_sub(1)?);
            Some((id, Seat { sees_all: *sees_all == 1, passes: [Pass(newest), Pass(shown)] }))
        };
        seats.iter().map(seat).collect::<Option<_>>().map(Self)
    }
}
