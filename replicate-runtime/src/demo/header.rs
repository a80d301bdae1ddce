//! A demo's first chunk: who recorded it, and the classes that its records are read by.

use replicate_core::__private::engine::{ClassSchema, Engine, Layout, Schema, Snapshot, serde_bridge};
use replicate_core::{NetMode, World};

use super::error::Fault;
use super::properties::{self, Changes};
use replicate_core::__private::engine::bytes::{Input, Put, code_of};

/// In memory, a header takes some fifty times its size.
pub const MAX_HEADER_BYTES: usize = 8 << 20;

const NET_MODES: [NetMode; 4] = [NetMode::Standalone, NetMode::DedicatedServer, NetMode::ListenServer, NetMode::Client];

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
        let classes = world.classes().map(|(class, default)| RecordedClass {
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
        self.classes.iter().for_each(|class| class.schema.store(&mut out));
        for RecordedClass { layout, default, .. } in &self.classes {
            let blank = Snapshot::blank(layout);
            let differing: Vec<_> = properties::differing(layout, &blank, default).collect();
            properties::write(layout, &differing, &blank, default, &mut out);
        }
        out
    }

    pub fn decode(bytes: &[u8], format: u32) -> Result<Self, Fault> {
        let input = &mut Input::new(bytes);
        let (net_mode, game_version, serde_format) = (input.choice(&NET_MODES)?, input.text()?, input.text()?);
        let schema = Schema(input.list(|input| ClassSchema::load(input, format))?);
        schema.check_foreign()?;
        let mut changes = Changes::default();
        let classes = schema.0.into_iter().map(|schema| {
            let layout = Layout::new(&schema);
            let mut default = Snapshot::blank(&layout);
            changes.read(&layout, &mut default, input)?;
            properties::check_ranges(&layout, &default)?;
            Ok(RecordedClass { schema, layout, default })
        });
        Ok(Self { game_version, serde_format, net_mode, classes: classes.collect::<Result<_, Fault>>()? })
    }
}
