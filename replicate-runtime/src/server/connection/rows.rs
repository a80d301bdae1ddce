//! What is kept for 64 channels together: their times, and which of them need care.
//!
//! In a fight, most channels are sent together tick after tick. So a row has *cohorts*, whose members share one time: two of
//! each kind, for those that were in the last flush and those that had to skip it. A packet or its acknowledgement then touches
//! only the channels that are in neither. A row that needs none of this takes no memory.

use std::hint::select_unpredictable;
use std::mem;

use replicate_core::__private::engine::{prefetch, prefetch_whole};

use super::channel::{Channel, Time};
use crate::protocol::{ChannelId, Row};
use crate::server::encode::Dating;
use crate::server::ids::Timestamp;

#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(4))]
struct Cohort {
    members: u64,
    time: Timestamp,
}

#[derive(Clone, Copy, Debug)]
struct State {
    /// By [`Time`].
    cohorts: [[Cohort; 2]; 2],
    /// Those for which the delivery of an update may mean more than a time.
    unusual: u64,
}

impl State {
    #[inline]
    fn members(&self, which: Time) -> u64 {
        let [first, second] = &self.cohorts[which as usize];
        first.members | second.members
    }

    #[inline]
    fn time(&self, which: Time, place: usize, channel: &Channel) -> Timestamp {
        let is_in = |cohort: &Cohort| cohort.members >> place & 1 != 0;
        let [first, second] = &self.cohorts[which as usize];
        *select_unpredictable(
            is_in(first),
            &first.time,
            select_unpredictable(is_in(second), &second.time, &channel.times[which as usize]),
        )
    }
}

static BLANK: State = State { cohorts: [[Cohort { members: 0, time: Timestamp(0) }; 2]; 2], unusual: 0 };

#[derive(Debug, Default)]
pub struct Rows {
    /// By row: its place among the states, or any place past them.
    places: Vec<u32>,
    states: Vec<State>,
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

    /// Whether each channel keeps its own times, and none is unusual.
    #[inline]
    pub fn is_blank(&self) -> bool {
        self.states.is_empty()
    }

    #[inline]
    pub fn prefetch(&self) {
        prefetch(self.places.as_slice());
        prefetch_whole(&self.states[..self.states.len().min(16)]);
    }

    #[inline]
    pub fn prefetch_times(&self, row: Row) {
        prefetch(&self.state(row).cohorts);
    }

    #[inline]
    pub fn unusual(&self, row: Row) -> Row {
        row.with(row.mask & self.state(row).unusual)
    }

    pub fn set_unusual(&mut self, id: ChannelId, is_unusual: bool) {
        let unusual = &mut self.state_mut(id.row()).unusual;
        *unusual = *unusual & !id.row().mask | u64::from(is_unusual) << id.place();
    }

    #[inline]
    pub fn time(&self, which: Time, id: ChannelId, list: &[Channel]) -> Timestamp {
        self.state(id.row()).time(which, id.place(), &list[id.index()])
    }

    /// The parts of a row whose dating their cohorts give. Some may be empty.
    #[inline]
    pub fn in_step(&self, row: Row, now: Timestamp) -> [(Row, Dating); 4] {
        let [acked, sent] = &self.state(row).cohorts;
        std::array::from_fn(|pair| {
            let (acked, sent) = (acked[pair / 2], sent[pair % 2]);
            (row.with(row.mask & acked.members & sent.members), dating(acked.time, sent.time, now))
        })
    }

    /// Gives the dating of any of a row's channels, by its place there.
    #[inline]
    pub fn datings(&self, row: Row, now: Timestamp) -> impl Fn(usize, &Channel) -> Dating {
        let state = self.states.get(self.place(row));
        move |place, channel| match state {
            Some(state) => dating(state.time(Time::Acked, place, channel), state.time(Time::Sent, place, channel), now),
            None => dating(channel.times[Time::Acked as usize], channel.times[Time::Sent as usize], now),
        }
    }

    /// Those of a row that have had nothing acknowledged from this time or later.
    pub fn acked_before(&self, row: Row, time: Timestamp, list: &[Channel]) -> Row {
        let (state, which) = (self.state(row), Time::Acked);
        let cohorts = state.cohorts[which as usize].iter().filter(|cohort| time.is_after(cohort.time));
        let loners = row.with(row.mask & !state.members(which)).channels();
        let loners = loners.filter(|id| time.is_after(list[id.index()].times[which as usize])).map(|id| id.row().mask);
        row.with(cohorts.map(|cohort| cohort.members).chain(loners).fold(0, |all, mask| all | mask) & row.mask)
    }

    #[inline(always)]
    pub fn set_time(&mut self, which: Time, row: Row, time: Timestamp, list: &mut [Channel]) {
        let is_apart = self.state(row).members(which) & row.mask == 0 && row.is_sparse();
        let Cohort { members, time } =
            if is_apart { Cohort { members: row.mask, time } } else { self.enrol(which, row, time) };
        row.with(members).channels().for_each(|id| list[id.index()].times[which as usize] = time);
    }

    /// Makes a cohort of a row, in place of a smaller one. Returns those that are left without.
    fn enrol(&mut self, which: Time, row: Row, time: Timestamp) -> Cohort {
        let (cohorts, mut new) = (&mut self.state_mut(row).cohorts[which as usize], Cohort { members: row.mask, time });
        for cohort in cohorts.iter_mut() {
            cohort.members &= !row.mask;
            if cohort.time == time {
                new.members |= mem::replace(cohort, Cohort { members: 0, time }).members;
            }
        }
        let size = |cohort: &Cohort| { cohort.members }.count_ones();
        let smallest = cohorts.iter().position(|cohort| cohort.members == 0);
        let smallest = &mut cohorts[smallest.unwrap_or_else(|| usize::from(size(&cohorts[1]) < size(&cohorts[0])))];
        if smallest.members == 0 || size(smallest) < size(&new) { mem::replace(smallest, new) } else { new }
    }

    pub fn pull_forward(&mut self, now: Timestamp, list: &mut [Channel]) {
        let shared =
            self.states.iter_mut().flat_map(|state| state.cohorts.as_flattened_mut()).map(|cohort| &mut cohort.time);
        shared
            .chain(list.iter_mut().flat_map(|channel| &mut channel.times))
            .for_each(|time| *time = time.pulled_forward(now));
    }
}

#[inline]
fn dating(acked_at: Timestamp, sent_at: Timestamp, now: Timestamp) -> Dating {
    Dating::acked(now.since(acked_at), sent_at == acked_at)
}
