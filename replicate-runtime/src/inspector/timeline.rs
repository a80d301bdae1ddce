//! The periods that are kept, and the sums over them that the page shows.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Range;

use serde::Serialize;

use super::period::{Account, Event, EventKind, Period, Row};

const MAX_BYTES: usize = 128 << 20;
const MAX_LISTED_EVENTS: usize = 200;

#[derive(Default)]
pub struct Timeline {
    periods: VecDeque<Period>,
    weight: usize,
}

/// One period, for the chart.
#[derive(Serialize)]
pub struct Point {
    start: u64,
    end: u64,
    sent: u64,
    received: u64,
    calls: u64,
    events: BTreeMap<EventKind, u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    health: Option<Health>,
}

#[derive(Serialize)]
struct Health {
    round_trip: f64,
    loss: f32,
    budget: u32,
    is_saturated: bool,
    unacknowledged: usize,
}

#[derive(Serialize)]
pub struct Bandwidth {
    start: u64,
    end: u64,
    sent: u64,
    received: u64,
    rows: Vec<Row>,
}

impl Timeline {
    pub fn push(&mut self, period: Period) {
        self.weight += period.weight();
        self.periods.push_back(period);
    }

    pub fn is_full(&self) -> bool {
        self.weight > MAX_BYTES
    }

    /// Forgets what ended before a time, and more if it is full.
    pub fn forget_before(&mut self, time: u64) {
        while let is_full = self.is_full()
            && let Some(oldest) = self.periods.pop_front_if(|period| is_full || period.span.end < time)
        {
            self.weight -= oldest.weight();
        }
    }

    /// Each client that is remembered, and whether it is still there.
    pub fn clients(&self) -> Vec<(u64, bool)> {
        let ids = |period: &Period| period.links.iter().map(|link| link.connection).collect::<BTreeSet<_>>();
        let present = self.periods.back().map(ids).unwrap_or_default();
        let all: BTreeSet<_> =
            self.periods.iter().flat_map(|period| &period.links).map(|link| link.connection).collect();
        all.into_iter().map(|id| (id, present.contains(&id))).collect()
    }

    /// Which accounts are a client's, or all. They go by peer, since a handshake's bytes come before the client's id.
    fn filter(&self, client: Option<u64>) -> impl Fn(&&Account) -> bool + Copy + use<> {
        let mut links = self.periods.iter().rev().flat_map(|period| &period.links);
        let peer = client.map(|client| links.find(|link| link.connection == client).map(|link| link.peer));
        move |account| peer.is_none_or(|peer| peer.is_some() && account.peer == peer)
    }

    pub fn points(&self, client: Option<u64>) -> Vec<Point> {
        let is_wanted = self.filter(client);
        let point = |period: &Period| {
            let sum = |of: fn(&Account) -> u64| period.accounts.iter().filter(is_wanted).map(of).sum();
            let mut events = BTreeMap::new();
            for event in period.events.iter().filter(|event| concerns(event, client)) {
                *events.entry(event.kind).or_default() += event.count;
            }
            let stats = period.links.iter().find(|link| Some(link.connection) == client).map(|link| link.stats);
            Point {
                start: period.span.start,
                end: period.span.end,
                sent: sum(|account| account.sent),
                received: sum(|account| account.received),
                calls: sum(|account| account.calls),
                events,
                health: stats.map(|stats| Health {
                    round_trip: stats.round_trip.as_secs_f64(),
                    loss: stats.loss,
                    budget: stats.budget,
                    is_saturated: stats.is_saturated,
                    unacknowledged: stats.unacknowledged_bytes,
                }),
            }
        };
        self.periods.iter().map(point).collect()
    }

    /// The sums over the whole periods that overlap a span.
    pub fn bandwidth(&self, span: Range<u64>, client: Option<u64>) -> Bandwidth {
        let periods = || self.periods.iter().filter(|it| it.span.end > span.start && it.span.start <= span.end);
        let (mut sent, mut received, mut sums) = (0, 0, BTreeMap::<_, (u64, u64)>::new());
        for account in periods().flat_map(|period| &period.accounts).filter(self.filter(client)) {
            (sent, received) = (sent + account.sent, received + account.received);
            for row in &account.rows {
                let sum = sums.entry((&row.class, &row.name, row.kind)).or_default();
                *sum = (sum.0 + row.count, sum.1 + row.bits);
            }
        }
        let rows = sums.into_iter().map(|((class, name, kind), (count, bits))| Row {
            class: class.clone(),
            name: name.clone(),
            kind,
            count,
            bits,
        });
        let start = periods().next().map_or(0, |period| period.span.start);
        let end = periods().next_back().map_or(0, |period| period.span.end);
        Bandwidth { start, end, sent, received, rows: rows.collect() }
    }

    /// The last events up to a time, newest first.
    pub fn events(&self, until: u64, client: Option<u64>, kind: Option<EventKind>) -> Vec<&Event> {
        let events = self.periods.iter().flat_map(|period| &period.events).rev();
        let is_wanted = |event: &&Event| concerns(event, client) && kind.is_none_or(|kind| kind == event.kind);
        events.skip_while(|event| event.time > until).filter(is_wanted).take(MAX_LISTED_EVENTS).collect()
    }
}

fn concerns(event: &Event, client: Option<u64>) -> bool {
    client.is_none() || event.connection.is_none() || event.connection == client
}
