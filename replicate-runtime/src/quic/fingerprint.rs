//! The short name of a certificate.

use std::fmt;

use data_encoding::{HEXLOWER, HEXLOWER_PERMISSIVE};
use ring::digest::{SHA256, digest};

/// The SHA-256 hash of a server's certificate. It displays as the 64 hexadecimal digits that end a join string.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fingerprint([u8; 32]);

impl Fingerprint {
    pub(super) fn of(bytes: &[u8]) -> Self {
        Self(digest(&SHA256, bytes).as_ref().try_into().expect("SHA-256 gives 32 bytes"))
    }

    /// Takes either letter case, OpenSSL's colons, and the breaks that a terminal or a chat puts in a long word.
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let digits: String = text.chars().filter(|&c| c != ':' && !c.is_whitespace()).collect();
        if let Some(stray) = digits.chars().find(|c| !c.is_ascii_hexdigit()) {
            return Err(format!("the fingerprint contains {stray:?}, but is made of 0-9 and a-f only"));
        }
        let bytes = HEXLOWER_PERMISSIVE.decode(digits.as_bytes()).ok().and_then(|bytes| bytes.try_into().ok());
        bytes.map(Self).ok_or_else(|| format!("the fingerprint has {} digits instead of 64", digits.len()))
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&HEXLOWER.encode(&self.0))
    }
}

impl fmt::Debug for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Fingerprint({self})")
    }
}
