//! A demo's first chunk: who recorded it, and the classes that its records are read by.

use replicate_core::__private::engine::{
    CallSchema, ClassSchema, Delivery, Direction, FieldSchema, Form, Layout, MemberName, Schema, Snapshot, sending,
    serde_bridge,
};
use replicate_core::{NetMode, World};

use super::bytes::{Input, Put, code_of};
use super::error::Fault;
use super::shapes;
use super::units::{self, Changes};

/// In memory, a header takes some fifty times its size.
pub const MOST_HEADER_BYTES: usize = 8 << 20;

const NET_MODES: [NetMode; 4] = [NetMode::Standalone, NetMode::DedicatedServer, NetMode::ListenServer, NetMode::Client];
const FORMS: [Form; 3] = [Form::Whole, Form::Array, Form::Collection];
const DIRECTIONS: [Direction; 4] = [Direction::Server, Direction::Client, Direction::Multicast, Direction::Demo];
const DELIVERIES: [Delivery; 3] = [Delivery::Reliable, Delivery::Unreliable, Delivery::Sequenced];

#[derive(Debug)]
pub struct Header {
    pub game_version: String,
    pub serde_format: String,
    pub net_mode: NetMode,
    pub classes: Vec<RecordedClass>,
}

#[derive(Debug)]
pub struct RecordedClass {
    pub schema: ClassSchema,
    pub layout: Layout,
    /// What an opening is written against.
    pub default: Snapshot,
}

impl Header {
    pub fn of(world: &World, game_version: &str) -> Self {
        let classes = sending::classes(world).map(|(class, default)| RecordedClass {
            schema: class.schema.clone(),
            layout: class.layout.clone(),
            default: default.clone(),
        });
        Self {
            game_version: game_version.into(),
            serde_format: serde_bridge::FORMAT.into(),
            net_mode: world.net_mode(),
            classes: classes.collect(),
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut out = vec![code_of(self.net_mode, &NET_MODES)];
        out.text(&self.game_version);
        out.text(&self.serde_format);
        out.count(self.classes.len());
        self.classes.iter().for_each(|class| write_class(&class.schema, &mut out));
        for RecordedClass { layout, default, .. } in &self.classes {
            let blank = layout.blank();
            let differing: Vec<_> = units::differing(layout, &blank, default).collect();
            units::write(layout, &differing, &blank, default, &mut out);
        }
        out
    }

    pub fn decode(bytes: &[u8], format: u32) -> Result<Self, Fault> {
        let input = &mut Input(bytes);
        let (net_mode, game_version, serde_format) = (input.choice(&NET_MODES)?, input.text()?, input.text()?);
        let schema = Schema(input.list(|input| read_class(input, format))?);
        schema.check_foreign()?;
        let mut changes = Changes::default();
        let classes = schema.0.into_iter().map(|schema| {
            let layout = Layout::new(&schema);
            let mut default = layout.blank();
            changes.read(&layout, &mut default, input)?;
            units::check_ranges(&layout, &default)?;
            Ok(RecordedClass { schema, layout, default })
        });
        Ok(Self { game_version, serde_format, net_mode, classes: classes.collect::<Result<_, Fault>>()? })
    }
}

fn write_class(class: &ClassSchema, out: &mut Vec<u8>) {
    let member = |name: &MemberName, out: &mut Vec<u8>| {
        out.text(&name.class);
        out.text(&name.name);
    };
    out.text(&class.name);
    out.float(class.location_precision.unwrap_or(0.0));
    out.number(class.rotation_precision.unwrap_or(0).into());
    out.count(class.fields.len());
    for field in &class.fields {
        member(&field.name, out);
        out.push(code_of(field.form, &FORMS));
        shapes::write(&field.shape, out);
    }
    out.count(class.calls.len());
    for call in &class.calls {
        member(&call.name, out);
        out.extend([code_of(call.direction, &DIRECTIONS), code_of(call.delivery, &DELIVERIES)]);
        shapes::write_named(&call.arguments, out);
    }
}

fn read_class(input: &mut Input<'_>, format: u32) -> Result<ClassSchema, Fault> {
    let member = |input: &mut Input<'_>| Ok::<_, Fault>(MemberName { class: input.text()?, name: input.text()? });
    Ok(ClassSchema {
        name: input.text()?,
        location_precision: Some(input.float()?).filter(|&step| step != 0.0 || format == 1),
        rotation_precision: Some(if format == 1 { 256 } else { input.small()? }).filter(|&step| step != 0),
        fields: input.list(|input| {
            Ok(FieldSchema { name: member(input)?, form: input.choice(&FORMS)?, shape: shapes::read(input, 0)? })
        })?,
        calls: input.list(|input| {
            let (name, direction, delivery) = (member(input)?, input.choice(&DIRECTIONS)?, input.choice(&DELIVERIES)?);
            Ok(CallSchema { name, direction, delivery, max_size: None, arguments: shapes::read_named(input, 0)? })
        })?,
    })
}
