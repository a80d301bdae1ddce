//! Keys with which a restarted server tells its predecessor's clients that their connections are gone.
//!
//! A server sends a stateless reset to whoever asks. So two that run at once must never share a key, or one would give
//! away what ends the other's connections (RFC 9000, section 21.11). Keys are therefore tied to the socket, which only
//! one process can hold.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use quinn_proto::{ConnectionId, ConnectionIdGenerator, EndpointConfig, InvalidCid, RandomConnectionIdGenerator};
use ring::{hkdf, hmac};

pub(super) const ID_BYTES: usize = 8;
/// quinn's own ids have three, and it does not check the one in a retry against those in use. On a busy server, a new
/// client would now and then be taken for another connection and never answered.
const RANDOM_BYTES: usize = 6;

/// `place` is what the server knows of its own addresses. `is_kept` is whether a successor will have the same `key`.
pub(super) fn endpoint_config(key: &[u8], is_kept: bool, place: &str) -> EndpointConfig {
    // Containers have the same addresses on many machines. Linux can tell them apart, and its random id of this boot
    // also stands in for a key that does not last.
    let boot = fs::read("/proc/sys/kernel/random/boot_id").unwrap_or_default();
    let network = fs::read_link("/proc/self/ns/net").unwrap_or_default();
    let secret = [&boot[..], if is_kept || boot.is_empty() { key } else { &[] }].concat();
    let secret = hkdf::Salt::new(hkdf::HKDF_SHA256, b"replicate stateless reset").extract(&secret);
    let derive = |purpose: &str| -> hmac::Key {
        let context = format!("{purpose} {place} {}", network.display());
        secret.expand(&[context.as_bytes()], hmac::HMAC_SHA256).expect("one key is within HKDF's reach").into()
    };
    let (mut config, ids) = (EndpointConfig::new(Arc::new(derive("tokens"))), SignedIds(derive("ids")));
    // The driver limits resets, along with its other replies to strangers.
    config.cid_generator(move || Box::new(ids.clone())).min_reset_interval(Duration::ZERO);
    config
}

/// Connection ids that a successor knows for its own. No other id is answered with a reset.
#[derive(Clone)]
struct SignedIds(hmac::Key);

impl SignedIds {
    fn sign(&self, random: &[u8]) -> ConnectionId {
        ConnectionId::new(&[random, hmac::sign(&self.0, random).as_ref()].concat()[..ID_BYTES])
    }
}

impl ConnectionIdGenerator for SignedIds {
    fn generate_cid(&mut self) -> ConnectionId {
        self.sign(&RandomConnectionIdGenerator::new(RANDOM_BYTES).generate_cid())
    }

    fn validate(&self, id: &ConnectionId) -> Result<(), InvalidCid> {
        id.get(..RANDOM_BYTES).filter(|random| self.sign(random) == *id).map(drop).ok_or(InvalidCid)
    }

    fn cid_len(&self) -> usize {
        ID_BYTES
    }

    fn cid_lifetime(&self) -> Option<Duration> {
        None
    }
}
