//! The network's figures, among Bevy's diagnostics.

use bevy::diagnostic::{Diagnostic, DiagnosticPath, Diagnostics, RegisterDiagnostic};
use bevy::prelude::*;
use replicate_runtime::ConnectionStats;

use crate::net::Net;

/// Measures the network in each frame. On a server, times and loss are means over its connections, and bytes are sums.
#[derive(Debug, Default)]
pub struct NetDiagnosticsPlugin;

impl NetDiagnosticsPlugin {
    /// The actors on this machine.
    pub const ACTORS: DiagnosticPath = DiagnosticPath::const_new("replicate/actors");
    /// Its connections.
    pub const CONNECTIONS: DiagnosticPath = DiagnosticPath::const_new("replicate/connections");
    /// In milliseconds.
    pub const ROUND_TRIP: DiagnosticPath = DiagnosticPath::const_new("replicate/round_trip");
    /// In per cent.
    pub const LOSS: DiagnosticPath = DiagnosticPath::const_new("replicate/loss");
    /// In bytes a second.
    pub const SENT: DiagnosticPath = DiagnosticPath::const_new("replicate/sent");
    /// In bytes a second.
    pub const RECEIVED: DiagnosticPath = DiagnosticPath::const_new("replicate/received");
}

impl Plugin for NetDiagnosticsPlugin {
    fn build(&self, app: &mut App) {
        let counts = [(Self::ACTORS, ""), (Self::CONNECTIONS, "")];
        let link = [(Self::ROUND_TRIP, " ms"), (Self::LOSS, "%"), (Self::SENT, " B/s"), (Self::RECEIVED, " B/s")];
        for (path, suffix) in counts.into_iter().chain(link) {
            // Packets do not come in every frame.
            app.register_diagnostic(Diagnostic::new(path).with_suffix(suffix).with_smoothing_factor(1.0));
        }
        app.add_systems(Last, measure);
    }
}

fn measure(net: Res<Net>, time: Res<Time<Real>>, mut bytes_before: Local<[f64; 2]>, mut diagnostics: Diagnostics) {
    type Paths = NetDiagnosticsPlugin;
    let of_server = net.connections().filter_map(|id| net.server()?.stats(id));
    let all: Vec<_> = of_server.chain(net.client().and_then(|client| client.stats())).collect();
    let sum = |figure: fn(&ConnectionStats) -> f64| all.iter().map(figure).sum::<f64>();
    let count = all.len() as f64;
    diagnostics.add_measurement(&Paths::ACTORS, || net.entities().len() as f64);
    diagnostics.add_measurement(&Paths::CONNECTIONS, || count);
    diagnostics
        .add_measurement(&Paths::ROUND_TRIP, || sum(|stats| stats.round_trip.as_secs_f64()) * 1e3 / count.max(1.0));
    diagnostics.add_measurement(&Paths::LOSS, || sum(|stats| stats.loss.into()) * 100.0 / count.max(1.0));

    let bytes = [sum(|stats| stats.bytes_sent as f64), sum(|stats| stats.bytes_received as f64)];
    let before = std::mem::replace(&mut *bytes_before, bytes);
    for (path, growth) in [(Paths::SENT, bytes[0] - before[0]), (Paths::RECEIVED, bytes[1] - before[1])] {
        // The sum falls when a connection ends.
        if growth >= 0.0 && !time.delta().is_zero() {
            diagnostics.add_measurement(&path, || growth / time.delta_secs_f64());
        }
    }
}
