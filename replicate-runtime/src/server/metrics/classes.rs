//! Traffic by class. The names are the game's own: a relay, whose classes come from a peer, measures no traffic.

use metrics::{Counter, Unit};
use rustc_hash::FxHashMap;

use super::series::ServerLabel;
use crate::traffic::{MemberKind, Meter};

const KINDS: [(MemberKind, &str); 4] = [
    (MemberKind::Field, "field"),
    (MemberKind::CallToClient, "call_to_client"),
    (MemberKind::CallToServer, "call_to_server"),
    (MemberKind::Reply, "reply"),
];

/// The series of each class that has had traffic.
#[derive(Debug, Default)]
pub struct ByClass(FxHashMap<&'static str, ClassSeries>);

#[derive(Debug)]
struct ClassSeries {
    openings: Counter,
    /// For each of [`KINDS`], with the bits that do not make a byte yet.
    bytes: [(Counter, u64); KINDS.len()],
}

impl ByClass {
    pub fn publish(&mut self, server: &ServerLabel, meter: &Meter) {
        meter.take_growth(|class, gain| {
            let series = self.0.entry(class).or_insert_with(|| ClassSeries::register(server, class));
            series.openings.increment(gain.openings);
            for ((bytes, spare_bits), (kind, _)) in series.bytes.iter_mut().zip(KINDS) {
                let bits = *spare_bits + gain.bits[kind as usize];
                bytes.increment(bits / 8);
                *spare_bits = bits % 8;
            }
        });
    }
}

impl ClassSeries {
    fn register(server: &ServerLabel, class: &'static str) -> Self {
        let help = "Times that a client was given an actor of a class.";
        let openings = server.counter("replicate_class_openings_total", &[("class", class)], Unit::Count, help);
        let bytes = KINDS.map(|(_, kind)| {
            let (labels, help) =
                ([("class", class), ("kind", kind)], "Bytes of a class's values and calls' arguments.");
            (server.counter("replicate_class_bytes_total", &labels, Unit::Bytes, help), 0)
        });
        Self { openings, bytes }
    }
}
