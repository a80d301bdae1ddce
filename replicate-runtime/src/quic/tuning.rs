//! QUIC's settings for a game. Its defaults are for downloads: under loss they queue state for seconds.

use std::any::Any;
use std::sync::Arc;
use std::time::{Duration, Instant};

use quinn_proto::congestion::{Controller, ControllerFactory};
use quinn_proto::{AckFrequencyConfig, TransportConfig, VarInt};

use crate::transport::TransportSettings;

/// The settings that can change while connections are open, and so are not left to QUIC's handshake.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tuning {
    pub idle_timeout: Duration,
    pub handshake_timeout: Duration,
    pub bytes_per_second: u32,
    /// The game's own cap, which comes before `wanted_connections`.
    pub max_connections: Option<usize>,
    wanted_connections: usize,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            idle_timeout: Duration::from_secs(10),
            handshake_timeout: Duration::from_secs(5),
            bytes_per_second: 128 << 10,
            max_connections: None,
            wanted_connections: 2048,
        }
    }
}

impl Tuning {
    /// These, with what a server or client asks for.
    pub fn with(self, settings: TransportSettings) -> Self {
        let bytes_per_second = self.bytes_per_second.max(settings.upstream_bytes_per_second);
        Self { idle_timeout: settings.idle_timeout, bytes_per_second, wanted_connections: settings.connections, ..self }
    }

    /// With room to spare, so that a newcomer reaches the server, which makes way for it or says why not.
    pub fn max_connections(&self) -> usize {
        self.max_connections.unwrap_or(self.wanted_connections + 512)
    }

    /// What one client may have waiting for the server's next tick: half a second of its packets.
    pub fn receive_buffer(&self) -> usize {
        (self.bytes_per_second as usize / 2).max(64 << 10)
    }

    /// What a server reads from one client in a metering period.
    pub fn read_allowance(&self) -> usize {
        self.receive_buffer().saturating_mul(8)
    }
}

pub(super) fn transport_config() -> TransportConfig {
    // Acknowledgements wait for a packet that is going anyway.
    let mut acks = AckFrequencyConfig::default();
    acks.ack_eliciting_threshold(VarInt::from_u32(10))
        .max_ack_delay(Some(Duration::from_millis(100)))
        .reordering_threshold(VarInt::from_u32(0));

    let mut config = TransportConfig::default();
    config
        .congestion_controller_factory(Arc::new(OpenWindow::default()))
        .ack_frequency_config(Some(acks))
        // The driver empties both in each turn.
        .datagram_send_buffer_size(16 << 10)
        .datagram_receive_buffer_size(Some(1 << 20))
        .max_idle_timeout(None)
        .initial_rtt(Duration::from_millis(100))
        .mtu_discovery_config(None)
        .max_concurrent_bidi_streams(VarInt::from_u32(0))
        .max_concurrent_uni_streams(VarInt::from_u32(0));
    config
}

/// Turns QUIC's congestion control and pacing off, at any rate. The byte budget above the transport backs off instead.
///
/// Each packet in flight takes memory, so the window does close on a peer that has long acknowledged nothing.
#[derive(Clone, Copy, Default)]
struct OpenWindow {
    unanswered_since: Option<Instant>,
    is_ignored: bool,
}

impl ControllerFactory for OpenWindow {
    fn build(self: Arc<Self>, _: Instant, _: u16) -> Box<dyn Controller> {
        Box::new(*self)
    }
}

impl Controller for OpenWindow {
    fn on_sent(&mut self, now: Instant, _: u64, _: u64) {
        self.is_ignored = now - *self.unanswered_since.get_or_insert(now) > Duration::from_secs(10);
    }

    fn on_ack(&mut self, _: Instant, _: Instant, _: u64, _: bool, _: &quinn_proto::RttEstimator) {
        *self = Self::default();
    }

    fn on_congestion_event(&mut self, _: Instant, _: Instant, _: bool, _: u64) {}

    fn on_mtu_update(&mut self, _: u16) {}

    fn window(&self) -> u64 {
        if self.is_ignored { 2 << 20 } else { self.initial_window() }
    }

    /// quinn does not pace a window of over 32 bits.
    fn initial_window(&self) -> u64 {
        1 << 33
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(*self)
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}
