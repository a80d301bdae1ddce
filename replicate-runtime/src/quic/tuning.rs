//! QUIC's settings for a game. Its defaults are for downloads: under loss they queue state for seconds.

use std::any::Any;
use std::sync::Arc;
use std::time::{Duration, Instant};

use quinn_proto::congestion::{Controller, ControllerFactory};
use quinn_proto::{AckFrequencyConfig, EndpointConfig, RandomConnectionIdGenerator, TransportConfig, VarInt};

const KIB: usize = 1024;

#[derive(Clone, Copy, Debug)]
pub(super) struct Tuning {
    pub idle_timeout: Duration,
    pub handshake_timeout: Duration,
    pub bytes_per_second: u32,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            idle_timeout: Duration::from_secs(10),
            handshake_timeout: Duration::from_secs(5),
            bytes_per_second: 128 * 1024,
        }
    }
}

impl Tuning {
    /// Zero would mean "never" to QUIC, and a huge one would overflow a clock.
    pub fn clamp_timeout(timeout: Duration) -> Duration {
        timeout.clamp(Duration::from_millis(100), Duration::from_secs(24 * 60 * 60))
    }

    /// An eighth of a second of sending.
    pub fn send_buffer(&self) -> usize {
        (self.bytes_per_second as usize / 8).max(16 * KIB)
    }

    /// Half a second of receiving.
    pub fn receive_buffer(&self) -> usize {
        (self.bytes_per_second as usize / 2).max(64 * KIB)
    }

    /// More than can be sent in the longest outage that a connection survives, so that it never holds packets back.
    fn window(&self) -> u64 {
        let longest_outage = u64::from(self.bytes_per_second) * (self.idle_timeout.as_secs() + 1);
        (longest_outage + longest_outage / 4).max(2 * 1024 * 1024)
    }

    pub fn transport_config(&self) -> Arc<TransportConfig> {
        // Acknowledgements wait for a packet that is going anyway.
        let mut acks = AckFrequencyConfig::default();
        acks.ack_eliciting_threshold(VarInt::from_u32(10))
            .max_ack_delay(Some(Duration::from_millis(100)))
            .reordering_threshold(VarInt::from_u32(0));

        let mut config = TransportConfig::default();
        config
            .congestion_controller_factory(Arc::new(FixedWindow(self.window())))
            .ack_frequency_config(Some(acks))
            .datagram_send_buffer_size(self.send_buffer())
            .datagram_receive_buffer_size(Some(self.receive_buffer()))
            .max_idle_timeout(Some(self.idle_timeout.try_into().expect("timeouts are clamped to a day")))
            .keep_alive_interval(Some(Duration::from_secs(1).min(self.idle_timeout / 4)))
            .initial_rtt(Duration::from_millis(100))
            .mtu_discovery_config(None)
            .max_concurrent_bidi_streams(VarInt::from_u32(0))
            .max_concurrent_uni_streams(VarInt::from_u32(0));
        Arc::new(config)
    }
}

/// quinn's default ids have 24 random bits, and it does not check the one in a retry against those in use. On a busy
/// server, a new client would now and then be taken for another connection and never answered.
pub(super) fn endpoint_config() -> Arc<EndpointConfig> {
    let mut config = EndpointConfig::default();
    config.cid_generator(|| Box::new(RandomConnectionIdGenerator::new(8)));
    Arc::new(config)
}

/// Turns QUIC's congestion control off. The byte budget above the transport backs off instead.
#[derive(Clone, Copy)]
struct FixedWindow(u64);

impl ControllerFactory for FixedWindow {
    fn build(self: Arc<Self>, _: Instant, _: u16) -> Box<dyn Controller> {
        Box::new(*self)
    }
}

impl Controller for FixedWindow {
    fn on_congestion_event(&mut self, _: Instant, _: Instant, _: bool, _: u64) {}

    fn on_mtu_update(&mut self, _: u16) {}

    fn window(&self) -> u64 {
        self.0
    }

    fn initial_window(&self) -> u64 {
        self.0
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(*self)
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}
