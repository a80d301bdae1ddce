//! Reads a whole demo into periods, while the page already shows it. Bytes count as in `replicate-demo info`.

use std::ops::Range;
use std::sync::Weak;

use replicate_core::__private::engine::{CORRECTION, builtin};
use rustc_hash::FxHashMap;

use super::period::{Account, Event, EventKind, Period, Row, RowKind};
use super::shown::short;
use super::subject::Subject;
use crate::demo::header::RecordedClass;
use crate::demo::record_writer::micros;
use crate::demo::state::Record;
use crate::demo::{Demo, DemoError};

/// A longer demo has longer periods.
const MAX_PERIODS: u64 = 4000;
const SECOND: u64 = 1_000_000;
const MAX_EVENTS_IN_PERIOD: usize = 10_000;

pub fn run(mut demo: Demo, subject: &Weak<Subject>) {
    let length = micros(demo.length());
    let width = length.div_ceil(SECOND * MAX_PERIODS).max(1) * SECOND;
    let mut start = 0u64;
    loop {
        let end = start.saturating_add(width).min(length);
        let period = read(&mut demo, start..end);
        let Some(subject) = subject.upgrade() else { return };
        match period.map(|period| subject.add_surveyed(period)) {
            Err(error) => return subject.finish_survey(Some(error.to_string())),
            Ok(false) => return subject.finish_survey(Some("the rest of its timeline would not fit in memory".into())),
            Ok(true) if end == length => return subject.finish_survey(None),
            Ok(true) => start = end,
        }
    }
}

fn read(demo: &mut Demo, span: Range<u64>) -> Result<Period, DemoError> {
    // By class, kind, and property or call: the count and the bytes.
    let mut sums = FxHashMap::<(usize, RowKind, usize), (u64, u64)>::default();
    let mut events = Vec::new();
    while let Some(record) = demo.step(span.end)? {
        let (Record::Open(actor) | Record::Update { actor, .. } | Record::Call(actor, _)) = record else { continue };
        let (state, time) = (demo.state(), micros(demo.frame_time()));
        let class = state.actors()[&actor].class;
        let schema = &state.header().classes[class].schema;
        let mut add = |kind, member, bytes: usize| {
            let sum = sums.entry((class, kind, member)).or_default();
            *sum = (sum.0 + 1, sum.1 + bytes as u64);
            sum.0
        };
        let event =
            |kind| Event { actor: Some(actor.into()), name: short(&schema.name).into(), ..Event::new(kind, time) };
        let has_room = events.len() < MAX_EVENTS_IN_PERIOD;
        if let Record::Call(_, call) = record {
            add(RowKind::CallToClient, call, state.arguments().byte_len());
            events
                .extend((has_room && schema.calls[call].name.name == CORRECTION).then(|| event(EventKind::Correction)));
            continue;
        }
        // The first of each class in a period stands for the others.
        if matches!(record, Record::Open(_)) && add(RowKind::Opening, 0, 0) == 1 && has_room {
            events.push(event(EventKind::Spawn));
        }
        for (&property, &size) in state.changes().properties().iter().zip(state.changes().sizes()) {
            add(RowKind::Field, property, size);
        }
    }
    let bytes = sums.values().map(|sum| sum.1).sum();
    let rows = sums.into_iter().map(|((class, kind, member), (count, bytes))| {
        let class = &demo.state().header().classes[class];
        let name = short(member_name(class, kind, member)).into();
        Row { class: short(&class.schema.name).into(), name, kind, count, bits: bytes * 8 }
    });
    let rows: Vec<_> = rows.collect();
    let openings = rows.iter().filter(|row| row.kind == RowKind::Opening);
    let openings: FxHashMap<_, _> = openings.map(|row| (&row.class, row.count)).collect();
    for event in events.iter_mut().filter(|event| event.kind == EventKind::Spawn) {
        event.count = openings[&event.name];
    }
    Ok(Period { span, accounts: vec![Account::new(None, (bytes, 0), rows)], links: Vec::new(), events })
}

fn member_name(RecordedClass { schema, layout, .. }: &RecordedClass, kind: RowKind, member: usize) -> &str {
    match kind {
        RowKind::Opening => "",
        RowKind::Field => match layout.properties[member].field {
            Some(field) => &schema.fields[field].name.name,
            None => member.checked_sub(layout.first_trailing()).map_or("movement", |place| builtin::TRAILING[place]),
        },
        _ => &schema.calls[member].name.name,
    }
}
