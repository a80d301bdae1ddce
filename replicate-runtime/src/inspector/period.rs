//! The traffic and events of about a second. Times are microseconds.

use std::borrow::Cow;
use std::ops::Range;
use std::time::Duration;

use serde::Serialize;

use super::name::Name;
use crate::demo::record_writer::micros;
use crate::stats::ConnectionStats;
use crate::traffic::{MemberKind, Traffic};
use crate::transport::PeerId;

/// A server's names are static, and a demo's are its file's.
pub type Text = Cow<'static, str>;

pub struct Period {
    pub span: Range<u64>,
    pub accounts: Vec<Account>,
    pub links: Vec<Link>,
    /// In order.
    pub events: Vec<Event>,
}

/// One peer's traffic, or a demo's.
pub struct Account {
    pub peer: Option<PeerId>,
    pub sent: u64,
    pub received: u64,
    pub calls: u64,
    pub rows: Vec<Row>,
}

#[derive(Serialize)]
pub struct Row {
    pub class: Text,
    pub name: Text,
    pub kind: RowKind,
    pub count: u64,
    pub bits: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RowKind {
    Field,
    CallToClient,
    CallToServer,
    Reply,
    /// It has a count alone.
    Opening,
}

/// A connection as the period ends.
pub struct Link {
    pub connection: u64,
    pub peer: PeerId,
    pub stats: ConnectionStats,
}

#[derive(Serialize)]
pub struct Event {
    pub kind: EventKind,
    pub time: u64,
    pub count: u64,
    /// A problem's kind, or the class of what was spawned.
    pub name: Text,
    pub connection: Option<u64>,
    pub actor: Option<Name>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EventKind {
    Join,
    Leave,
    Problem,
    Correction,
    Spawn,
}

impl Period {
    /// Its accounts are added later, off the game's thread.
    pub fn live(span: Range<Duration>, links: Vec<Link>, events: Vec<Event>) -> Self {
        Self { span: micros(span.start)..micros(span.end), accounts: Vec::new(), links, events }
    }

    /// About how much memory it takes.
    pub fn weight(&self) -> usize {
        let rows = self.accounts.iter().flat_map(|account| &account.rows);
        let rows: usize = rows.map(|row| size_of::<Row>() + row.class.len() + row.name.len()).sum();
        let events: usize = self.events.iter().map(|event| size_of::<Event>() + event.name.len()).sum();
        size_of::<Self>() + size_of_val(&*self.accounts) + size_of_val(&*self.links) + rows + events
    }
}

impl Account {
    pub fn new(peer: Option<PeerId>, (sent, received): (u64, u64), rows: Vec<Row>) -> Self {
        let calls = rows.iter().filter(|row| matches!(row.kind, RowKind::CallToClient | RowKind::CallToServer));
        Self { peer, sent, received, calls: calls.map(|row| row.count).sum(), rows }
    }

    pub fn of(peer: Option<PeerId>, traffic: &Traffic) -> Self {
        let mut rows = Vec::new();
        for class in &traffic.classes {
            let row = |name: &'static str, kind, count, bits| Row {
                class: class.name.into(),
                name: name.into(),
                kind,
                count,
                bits,
            };
            rows.extend((class.openings > 0).then(|| row("", RowKind::Opening, class.openings, 0)));
            rows.extend(
                class.members.iter().map(|member| row(member.name, member.kind.into(), member.count, member.bits)),
            );
        }
        Self::new(peer, (traffic.bytes_sent, traffic.bytes_received), rows)
    }
}

impl From<MemberKind> for RowKind {
    fn from(kind: MemberKind) -> Self {
        match kind {
            MemberKind::Field => Self::Field,
            MemberKind::CallToClient => Self::CallToClient,
            MemberKind::CallToServer => Self::CallToServer,
            MemberKind::Reply => Self::Reply,
        }
    }
}

impl Event {
    pub fn new(kind: EventKind, time: u64) -> Self {
        Self { kind, time, count: 1, name: Text::default(), connection: None, actor: None }
    }
}
