//! A demo as one JSON record a line.

use std::io::{self, Write};

use replicate_core::__private::engine::serde_bridge::Inspected;
use replicate_core::__private::engine::{ActorId, Closing};

use super::names::{Entries, entries, named, text};
use super::values::Values;
use super::walk::{ToolError, walk};
use crate::demo::Demo;
use crate::demo::state::{DemoState, Record};

/// Prints a whole demo.
pub fn dump(mut demo: Demo, out: &mut dyn Write, progress: &mut dyn FnMut(f64)) -> Result<(), ToolError> {
    let mut line = Vec::new();
    let mut print = |record: &str, micros: u64, rest: Entries| {
        let mut all = entries([("record", text(record)), ("time", Inspected::F64(micros as f64 / 1e6))]);
        all.extend(rest);
        line.clear();
        let mut serializer = serde_json::Serializer::with_formatter(&mut line, InertText);
        serde::Serialize::serialize(&Inspected::Record(all), &mut serializer).map_err(io::Error::from)?;
        line.push(b'\n');
        Ok::<_, ToolError>(out.write_all(&line)?)
    };
    let classes = demo.state().header().classes.iter().map(|class| text(&class.schema.name));
    let about = entries([
        ("game_version", text(demo.game_version())),
        ("recorded_on", text(format!("{:?}", demo.recorded_on()))),
        ("classes", Inspected::List(classes.collect())),
    ]);
    print("header", 0, about)?;
    let values = Values::of(demo.state().header());
    let mut time_shift = 0;
    walk(&mut demo, progress, |record, demo| {
        if std::mem::replace(&mut time_shift, demo.state().time_shift()) == time_shift
            && matches!(record, Record::Clock)
        {
            return Ok(());
        }
        let (name, rest) = describe(record, demo.state(), values);
        print(name, demo.frame_time().as_micros() as u64, rest)
    })?;
    print("end", demo.length().as_micros() as u64, entries([("is_cut_off", Inspected::Bool(demo.is_cut_off()))]))
}

fn describe(record: Record, state: &DemoState, values: Values) -> (&'static str, Entries) {
    let name_of = |actor: ActorId| ("actor", text(format!("{actor:?}")));
    let about = |actor: ActorId| {
        let stored = &state.actors()[&actor];
        let class = &state.header().classes[stored.class];
        (stored, class, entries([name_of(actor), ("class", text(&class.schema.name))]))
    };
    match record {
        Record::Map => ("map", state.map().iter().map(|map| ("name".into(), text(&map.name))).collect()),
        Record::Open(actor) => {
            let (stored, class, mut all) = about(actor);
            all.extend(entries([
                ("is_temporary", Inspected::Bool(stored.is_temporary)),
                ("is_owned", Inspected::Bool(stored.is_owned)),
            ]));
            add_properties(named(class, &stored.state, 0..class.layout.properties.len(), values), &mut all);
            ("open", all)
        }
        Record::Update { actor, changes_hands } => {
            let (stored, class, mut all) = about(actor);
            all.extend(changes_hands.then(|| ("is_owned".into(), Inspected::Bool(stored.is_owned))));
            add_properties(named(class, &stored.state, state.changes().properties().iter().copied(), values), &mut all);
            ("update", all)
        }
        Record::Call(actor, call) => {
            let (_, class, mut all) = about(actor);
            let call = &class.schema.calls[call];
            let arguments = values.arguments(&call.arguments, state.arguments().reader());
            all.extend(entries([("call", text(&call.name.name)), ("arguments", arguments)]));
            ("call", all)
        }
        Record::End { actor, closing: Closing::TornOff } => ("tear_off", entries([name_of(actor)])),
        Record::End { actor, closing: Closing::Gone(reason) } => {
            ("close", entries([name_of(actor), ("reason", text(format!("{reason:?}")))]))
        }
        Record::Clock => ("clock", entries([("server_ahead_by", Inspected::F64(state.time_shift() as f64 / 1e3))])),
        Record::Group { begins } => (if begins { "begin_group" } else { "end_group" }, Vec::new()),
    }
}

/// Adds the game's own values under `fields`, and the built-in ones beside that.
fn add_properties((fields, built_in): (Entries, Entries), all: &mut Entries) {
    all.push(("fields".into(), Inspected::Record(fields)));
    all.extend(built_in);
}

/// JSON lets through some characters that steer a terminal or end a line. This escapes those too.
struct InertText;

impl serde_json::ser::Formatter for InertText {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, out: &mut W, fragment: &str) -> io::Result<()> {
        fragment.chars().try_for_each(|c| {
            if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
                write!(out, "\\u{:04x}", u32::from(c))
            } else {
                out.write_all(c.encode_utf8(&mut [0; 4]).as_bytes())
            }
        })
    }
}
