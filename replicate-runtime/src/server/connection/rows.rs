//! What is kept for 64 channels together: their times, and which of them have waited or need care.
//!
//! In a fight, most channels are sent together tick after tick. So a row has a *cohort* that shares one time, and a packet or its
//! acknowledgement costs only as much as the cohort changes. A row that needs none of this takes no memory.

use replicate_core::__private::engine::prefetch;

use super::channel::{Channel, Time};
use crate::protocol::{ChannelId, Row};
use crate::server::encode::Dating;
use crate::server::ids::Timestamp;

#[derive(Clone, Copy, Debug, Default)]
struct State {
    /// For each [`Time`], the channels that share it, and what it is.
    cohorts: [u64; 3],
    times: [Timestamp; 3],
    marks: [u64; 2],
}

#[derive(Clone, Copy, Debug)]
pub enum Mark {
    /// It has been passed over for want of budget, or its update was lost.
    Waited,
    /// The delivery of its update may mean more than a time.
    Unusual,
}

static BLANK: State = State { cohorts: [0; 3], times: [Timestamp(0); 3], marks: [0; 2] };

#[derive(Debug, Default)]
pub struct Rows {
    /// By row: its place among the states, or any place past them.
    places: Vec<u32>,
    states: Vec<State>,
}

/// Whether a mask has under four members, which are quicker to deal with one by one.
#[inline]
pub fn is_sparse(mask: u64) -> bool {
    (0..3).fold(mask, |mask, _| mask & mask.wrapping_sub(1)) == 0
}

impl Rows {
    #[inline]
    fn place(&self, row: Row) -> usize {
        self.places.get(row.index as usize).map_or(usize::MAX, |&place| place as usize)
    }

    #[inline]
    fn state(&self, row: Row) -> &State {
        self.states.get(self.place(row)).unwrap_or(&BLANK)
    }

    #[inline]
    fn state_mut(&mut self, row: Row) -> &mut State {
        let place = Some(self.place(row)).filter(|&place| place < self.states.len()).unwrap_or_else(|| self.add(row));
        &mut self.states[place]
    }

    #[cold]
    fn add(&mut self, row: Row) -> usize {
        self.places.resize(self.places.len().max(row.index as usize + 1), u32::MAX);
        self.places[row.index as usize] = self.states.len() as u32;
        self.states.push(BLANK);
        self.states.len() - 1
    }

    #[inline]
    pub fn prefetch(&self) {
        prefetch(self.places.as_slice());
        prefetch(self.states.as_slice());
    }

    /// Those of a row that have a mark.
    #[inline]
    pub fn marked(&self, mark: Mark, row: Row) -> Row {
        row.with(row.mask & self.state(row).marks[mark as usize])
    }

    #[inline]
    pub fn mark(&mut self, mark: Mark, row: Row) {
        self.state_mut(row).marks[mark as usize] |= row.mask;
    }

    #[inline]
    pub fn unmark(&mut self, mark: Mark, row: Row) {
        let place = self.place(row);
        self.states.get_mut(place).into_iter().for_each(|state| state.marks[mark as usize] &= !row.mask);
    }

    #[inline]
    pub fn time(&self, which: Time, id: ChannelId, list: &[Channel]) -> Timestamp {
        let State { cohorts, times, .. } = self.state(id.row());
        (if cohorts[which as usize] & id.row().mask != 0 { times } else { &list[id.index()].times })[which as usize]
    }

    /// Those of a row that are in both cohorts, and their dating.
    #[inline]
    pub fn in_step(&self, row: Row, now: Timestamp) -> (Row, Dating) {
        let State { cohorts: [acked, sent, _], times: [acked_at, sent_at, _], .. } = *self.state(row);
        (row.with(row.mask & acked & sent), Dating::acked(now.since(acked_at), sent_at == acked_at))
    }

    /// Those of a row that keep this time themselves.
    #[inline]
    fn loners(&self, which: Time, row: Row) -> Row {
        row.with(row.mask & !self.state(row).cohorts[which as usize])
    }

    /// Those of a row whose time is before this one.
    #[inline]
    pub fn earlier(&self, which: Time, row: Row, time: Timestamp, list: &[Channel]) -> Row {
        let loners = self.loners(which, row);
        let all = if time.is_after(self.state(row).times[which as usize]) { row } else { loners };
        let is_later = |id: &ChannelId| !time.is_after(list[id.index()].times[which as usize]);
        loners.channels().filter(is_later).fold(all, |all, id| all.with(all.mask ^ id.row().mask))
    }

    #[inline]
    pub fn set_time(&mut self, which: Time, row: Row, time: Timestamp, list: &mut [Channel]) {
        let (mut loners, mut their_time) = (row, time);
        if self.loners(which, row).mask != row.mask || !is_sparse(row.mask) {
            let State { cohorts, times, .. } = self.state_mut(row);
            let (cohort, shared) = (&mut cohorts[which as usize], &mut times[which as usize]);
            let others = *cohort & !row.mask;
            if time == *shared {
                return *cohort |= row.mask;
            } else if others == 0 || others.count_ones() < row.mask.count_ones() {
                (loners, their_time) = (row.with(others), *shared);
                (*cohort, *shared) = (row.mask, time);
            } else {
                *cohort = others;
            }
        }
        loners.channels().for_each(|id| list[id.index()].times[which as usize] = their_time);
    }

    pub fn pull_forward(&mut self, now: Timestamp, list: &mut [Channel]) {
        let all = self.states.iter_mut().map(|state| &mut state.times).chain(list.iter_mut().map(|it| &mut it.times));
        all.flatten().for_each(|time| *time = time.pulled_forward(now));
    }
}
