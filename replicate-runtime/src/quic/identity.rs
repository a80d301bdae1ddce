//! The certificate and key with which a server proves who it is.

use std::path::Path;
use std::{fmt, io};

use rcgen::{CertificateParams, KeyPair, PKCS_ECDSA_P256_SHA256};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, PrivatePkcs8KeyDer};
use rustls::sign::CertifiedKey;

use super::error::IdentityError;
use super::fingerprint::Fingerprint;
use super::identity_file;

/// A server's certificate and private key. A server that keeps its identity keeps its join string.
///
/// ```
/// use replicate_runtime::quic::{Identity, QuicServer, QuicServerConfig};
///
/// let identity = Identity::generate()?; // or `load_or_create` to keep it, or `from_pem` for a real certificate
/// let server = QuicServer::bind_with("127.0.0.1:0", QuicServerConfig::default().identity(identity.clone()))?;
/// assert!(server.join_string().ends_with(&identity.fingerprint().to_string()));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Identity {
    /// Never empty; the server's own certificate is first.
    chain: Vec<CertificateDer<'static>>,
    key: PrivateKeyDer<'static>,
}

impl Identity {
    /// Makes a new P-256 key and a self-signed certificate that does not expire.
    ///
    /// # Errors
    /// If the system has no source of randomness.
    pub fn generate() -> Result<Self, IdentityError> {
        Self::generate_with(|_| {})
    }

    pub(super) fn generate_with(adjust: impl FnOnce(&mut CertificateParams)) -> Result<Self, IdentityError> {
        let failed = |error: rcgen::Error| IdentityError::Certificate(error.to_string());
        // Every handshake signs with it. rcgen's default, P-384, makes that many times dearer in ring.
        let key = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256).map_err(failed)?;
        let mut certificate = CertificateParams::new(["replicate".to_owned()]).map_err(failed)?;
        adjust(&mut certificate);
        Ok(Self::from_parts(certificate.self_signed(&key).map_err(failed)?.der().to_vec(), key.serialize_der()))
    }

    /// Reads an identity file that [`load_or_create`](Self::load_or_create) wrote, in this release or an earlier one.
    ///
    /// # Errors
    /// If the file is missing, unreadable, damaged or from a later release.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, IdentityError> {
        let (certificate, key) = identity_file::read(path.as_ref())?;
        Ok(Self::from_parts(certificate, key))
    }

    /// Reads an identity file, or if there is none, makes an identity and keeps it there.
    ///
    /// The file appears whole or not at all, and on Unix only its owner can read it. Missing folders are made.
    ///
    /// # Errors
    /// If the file is unreadable, damaged or from a later release, or cannot be written. It is never replaced.
    pub fn load_or_create(path: impl AsRef<Path>) -> Result<Self, IdentityError> {
        let path = path.as_ref();
        match Self::load(path) {
            Err(IdentityError::File { cause, .. }) if cause.kind() == io::ErrorKind::NotFound => {}
            loaded => return loaded,
        }
        let new = Self::generate()?;
        identity_file::create(path, &new.chain[0], new.secret())?;
        // Another server may have been first to create it.
        Self::load(path)
    }

    /// Takes a real certificate: the contents of its PEM chain, the server's own first, and of its PEM private key.
    ///
    /// # Errors
    /// If either is missing or malformed. A key that does not match is reported when the server binds.
    pub fn from_pem(chain: impl AsRef<[u8]>, key: impl AsRef<[u8]>) -> Result<Self, IdentityError> {
        let chain = CertificateDer::pem_slice_iter(without_bom(chain.as_ref()))
            .collect::<Result<Vec<_>, _>>()
            .map_err(|error| IdentityError::Certificate(format!("the chain is not valid PEM ({error})")))?;
        if chain.is_empty() {
            return Err(IdentityError::Certificate("the chain has no `BEGIN CERTIFICATE` section".to_owned()));
        }
        // The parser's error may quote the key.
        let key = PrivateKeyDer::from_pem_slice(without_bom(key.as_ref())).map_err(|_| {
            IdentityError::Certificate("the key has no whole, unencrypted `PRIVATE KEY` section".to_owned())
        })?;
        Ok(Self { chain, key })
    }

    /// What clients pin.
    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint::of(&self.chain[0])
    }

    pub(super) fn secret(&self) -> &[u8] {
        self.key.secret_der()
    }

    pub(super) fn into_certified_key(self, provider: &CryptoProvider) -> Result<CertifiedKey, rustls::Error> {
        CertifiedKey::from_der(self.chain, self.key, provider)
    }

    fn from_parts(certificate: Vec<u8>, pkcs8_key: Vec<u8>) -> Self {
        Self { chain: vec![certificate.into()], key: PrivatePkcs8KeyDer::from(pkcs8_key).into() }
    }
}

impl Clone for Identity {
    fn clone(&self) -> Self {
        Self { chain: self.chain.clone(), key: self.key.clone_key() }
    }
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Identity").field("fingerprint", &self.fingerprint()).finish_non_exhaustive()
    }
}

fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}
