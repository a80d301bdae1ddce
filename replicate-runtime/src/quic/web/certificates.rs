//! WebTransport's certificates. A browser accepts one by its hash only if it lives under 14 days, so they take turns.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use rustls::crypto::CryptoProvider;
use rustls::sign::CertifiedKey;

use crate::quic::error::BindError;
use crate::quic::fingerprint::Fingerprint;
use crate::quic::identity::Identity;
use crate::quic::tls::certify;

pub(super) const LONGEST_TURN: Duration = Duration::from_hours(10 * 24);
/// A certificate is valid for this long on each side of its turn, for players whose clocks are wrong.
const MARGIN: Duration = Duration::from_hours(36);

/// The one that is served, and the next. Browsers are told of both, so a renewal can come at any moment of a join.
#[derive(Debug)]
pub(super) struct Certificates {
    pair: Mutex<[Certificate; 2]>,
    maker: Maker,
}

#[derive(Clone, Debug)]
struct Certificate {
    key: Arc<CertifiedKey>,
    served_from: SystemTime,
}

#[derive(Debug)]
struct Maker {
    turn: Duration,
    provider: Arc<CryptoProvider>,
}

impl Maker {
    fn make(&self, served_from: SystemTime) -> Result<Certificate, BindError> {
        let identity = Identity::generate_with(|certificate| {
            certificate.not_before = (served_from - MARGIN).into();
            certificate.not_after = (served_from + self.turn + MARGIN).into();
        })?;
        Ok(Certificate { key: certify(identity, &self.provider)?, served_from })
    }

    fn with_next(&self, first: Certificate) -> Result<[Certificate; 2], BindError> {
        self.make(first.served_from + self.turn).map(|next| [first, next])
    }
}

impl Certificates {
    pub fn new(turn: Duration, provider: Arc<CryptoProvider>) -> Result<Self, BindError> {
        let maker = Maker { turn, provider };
        Ok(Self { pair: Mutex::new(maker.with_next(maker.make(SystemTime::now())?)?), maker })
    }

    pub fn served(&self) -> Arc<CertifiedKey> {
        let [served, _] = self.renewed();
        served.key
    }

    /// The end of a pinned address.
    pub fn pins(&self) -> String {
        self.renewed().map(|certificate| Fingerprint::of(&certificate.key.cert[0]).to_string()).join(",")
    }

    /// Renewing when asked, and not by a timer, also covers a machine that has slept or had its clock set.
    fn renewed(&self) -> [Certificate; 2] {
        let (mut pair, now) = (self.pair.lock().unwrap_or_else(PoisonError::into_inner), SystemTime::now());
        let [served, next] = &*pair;
        if !(served.served_from - MARGIN / 2..next.served_from).contains(&now) {
            let is_next_due = (next.served_from..next.served_from + self.maker.turn).contains(&now);
            let first = if is_next_due { Ok(next.clone()) } else { self.maker.make(now) };
            match first.and_then(|first| self.maker.with_next(first)) {
                Ok(renewed) => *pair = renewed,
                Err(error) => tracing::error!("cannot renew WebTransport's certificate: {error}"),
            }
        }
        pair.clone()
    }
}
