//! A demo's length and classes, and where its bytes go.

use std::cmp::Reverse;
use std::fmt;
use std::sync::Arc;

use replicate_core::__private::engine::builtin;
use replicate_core::Printable;

use super::walk::{ToolError, walk};
use crate::demo::Demo;
use crate::demo::header::RecordedClass;
use crate::demo::state::Record;

#[derive(Clone, Copy, Debug, Default)]
struct Tally {
    count: u64,
    bytes: u64,
}

impl Tally {
    fn add(&mut self, bytes: usize) {
        self.count += 1;
        self.bytes += bytes as u64;
    }
}

#[derive(Debug)]
struct ClassTally {
    actors: u64,
    properties: Vec<Tally>,
    calls: Vec<Tally>,
}

/// What [`info`] found. `Display` lays it out.
#[derive(Debug)]
pub struct Report {
    demo: Demo,
    file_bytes: u64,
    classes: Vec<ClassTally>,
}

/// Reads a whole demo, whose file has this size.
pub fn info(mut demo: Demo, file_bytes: u64, progress: &mut dyn FnMut(f64)) -> Result<Report, ToolError> {
    let header = Arc::clone(demo.state().header());
    let blank = |class: &RecordedClass| ClassTally {
        actors: 0,
        properties: vec![Tally::default(); class.layout.properties.len()],
        calls: vec![Tally::default(); class.schema.calls.len()],
    };
    let mut classes: Vec<_> = header.classes.iter().map(blank).collect();
    walk(&mut demo, progress, |record, demo| {
        let state = demo.state();
        match record {
            Record::Open(actor) | Record::Update { actor, .. } => {
                let class = &mut classes[state.actors()[&actor].class];
                class.actors += u64::from(matches!(record, Record::Open(_)));
                state
                    .changes()
                    .properties()
                    .iter()
                    .zip(state.changes().sizes())
                    .for_each(|(&property, &size)| class.properties[property].add(size));
            }
            Record::Call(actor, call) => {
                classes[state.actors()[&actor].class].calls[call].add(state.arguments().byte_len());
            }
            Record::Map | Record::End { .. } | Record::Clock | Record::Group { .. } => {}
        }
        Ok(())
    })?;
    Ok(Report { demo, file_bytes, classes })
}

/// A class's fields, the built-in values that changed, and the calls that were made, largest first.
fn rows(class: &RecordedClass, tally: &ClassTally) -> Vec<(String, Tally)> {
    let sum = |properties: &[Tally]| {
        properties.iter().fold(Tally::default(), |sum, property| Tally {
            count: sum.count + property.count,
            bytes: sum.bytes + property.bytes,
        })
    };
    let fields = class.schema.fields.iter().zip(&class.layout.fields);
    let fields = fields.map(|(field, properties)| {
        (format!("{}: {}", field.name.name, field.shape), sum(&tally.properties[properties.clone()]))
    });
    let trailing = builtin::TRAILING.into_iter().zip(&tally.properties[class.layout.first_trailing()..]);
    let built_in = [("movement", &tally.properties[0])]
        .into_iter()
        .chain(trailing)
        .map(|(name, &property)| (format!("({name})"), property));
    let calls =
        class.schema.calls.iter().zip(&tally.calls).map(|(call, &tally)| (format!("{}()", call.name.name), tally));
    let mut rows: Vec<_> = fields.chain(built_in.chain(calls).filter(|(_, tally)| tally.count > 0)).collect();
    rows.sort_by_key(|(_, tally)| Reverse(tally.bytes));
    rows
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (demo, length) = (&self.demo, self.demo.length());
        let (hours, minutes, seconds) = (length.as_secs() / 3600, length.as_secs() / 60 % 60, length.as_secs() % 60);
        let ending = if demo.is_cut_off() { ", cut off" } else { "" };
        writeln!(f, "length        {hours}:{minutes:02}:{seconds:02}.{:03}{ending}", length.subsec_millis())?;
        writeln!(f, "recorded on   {:?}", demo.recorded_on())?;
        writeln!(f, "game version  \"{}\"", Printable(demo.game_version()))?;
        writeln!(f, "file          {} bytes", self.file_bytes)?;
        writeln!(f, "\nValues before compression, without keyframes and the ids of actors:\n")?;
        writeln!(f, "{:>13} {:>11}", "bytes", "count")?;

        let classes = demo.state().header().classes.iter().zip(&self.classes);
        let mut classes: Vec<_> = classes.map(|(class, tally)| (class, tally.actors, rows(class, tally))).collect();
        let total = |rows: &[(String, Tally)]| rows.iter().map(|(_, tally)| tally.bytes).sum::<u64>();
        classes.sort_by_key(|(.., rows)| Reverse(total(rows)));
        for (class, actors, rows) in &classes {
            writeln!(f, "{:>13} {actors:>11}  {}", total(rows), Printable(&class.schema.name))?;
            for (name, Tally { count, bytes }) in rows {
                writeln!(f, "{bytes:>13} {count:>11}    {}", Printable(name))?;
            }
        }
        Ok(())
    }
}
