//! TLS for both ends, and the client's decision to trust a server.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::{Arc, OnceLock};

use quinn_proto::crypto::rustls::{QuicClientConfig, QuicServerConfig};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{Resumption, WebPkiServerVerifier};
use rustls::crypto::{CryptoProvider, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::{ClientHello, NoServerSessionStorage, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use rustls::version::TLS13;
use rustls::{CertificateError, DigitallySignedStruct, PeerIncompatible, RootCertStore, SignatureScheme};
use tokio::sync::watch;

use super::error::{BindError, ConnectError, printable};
use super::fingerprint::Fingerprint;
use super::guest::Guest;
use super::identity::Identity;

/// It has no version, so that the protocol above can tell players which versions differ.
const ALPN: &[u8] = b"replicate";

/// What a client does when the join string has no fingerprint.
#[derive(Clone, Debug, Default)]
pub(super) enum Unpinned {
    #[default]
    Refuse,
    CheckRoots(Arc<RootCertStore>),
    TrustAnyone,
}

/// Replaces a running server's certificate, from any thread. No connection is dropped.
///
/// Take it from the [`QuicServer`](super::QuicServer) before giving that away. Clients that join afterwards see the
/// new certificate, so a join string with the old fingerprint stops working; one that relies on roots does not.
///
/// ```
/// use replicate_runtime::quic::{Identity, QuicServer};
///
/// let server = QuicServer::bind("127.0.0.1:0")?;
/// let handle = server.identity_handle();
///
/// let renewed = Identity::generate()?; // in production, `Identity::from_pem`
/// handle.replace(renewed.clone())?;
/// assert_eq!(server.fingerprint(), renewed.fingerprint());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct IdentityHandle {
    current: CurrentKey,
    provider: Arc<CryptoProvider>,
}

// The key is only ever swapped whole, so no panic can leave half of one.
impl UnwindSafe for IdentityHandle {}
impl RefUnwindSafe for IdentityHandle {}

#[derive(Clone, Debug)]
struct CurrentKey(watch::Sender<Arc<CertifiedKey>>);

#[derive(Debug)]
struct Resolver(CurrentKey, Option<Arc<dyn Guest>>);

impl ResolvesServerCert for Resolver {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        match &self.1 {
            Some(guest) if !hello.alpn()?.any(|protocol| protocol == ALPN) => guest.certificate(),
            _ => Some(self.0.0.borrow().clone()),
        }
    }
}

impl IdentityHandle {
    pub(super) fn new(identity: Identity, provider: Arc<CryptoProvider>) -> Result<Self, BindError> {
        Ok(Self { current: CurrentKey(watch::Sender::new(certify(identity, &provider)?)), provider })
    }

    /// Serves with this identity from now on.
    ///
    /// # Errors
    /// If its key is unusable or is not its certificate's. The server then keeps the identity that it has.
    pub fn replace(&self, identity: Identity) -> Result<(), BindError> {
        certify(identity, &self.provider).map(|key| _ = self.current.0.send_replace(key))
    }

    /// The fingerprint of the certificate in use.
    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint::of(&self.current.0.borrow().cert[0])
    }
}

pub(super) fn certify(identity: Identity, provider: &CryptoProvider) -> Result<Arc<CertifiedKey>, BindError> {
    identity.into_certified_key(provider).map(Arc::new).map_err(|error| match error {
        rustls::Error::InconsistentKeys(_) => BindError::Tls("the key does not belong to the certificate".into()),
        other => BindError::Tls(other.to_string()),
    })
}

/// For any protocol, over UDP or TCP.
pub(super) fn serving(
    identity: &IdentityHandle,
    guest: Option<Arc<dyn Guest>>,
) -> Result<rustls::ServerConfig, BindError> {
    let mut config = rustls::ServerConfig::builder_with_provider(identity.provider.clone())
        .with_protocol_versions(&[&TLS13])
        .map_err(|error| BindError::Tls(error.to_string()))?
        .with_no_client_auth()
        .with_cert_resolver(Arc::new(Resolver(identity.current.clone(), guest)));
    config.send_tls13_tickets = 0;
    config.session_storage = Arc::new(NoServerSessionStorage {});
    Ok(config)
}

pub(super) fn server(identity: &IdentityHandle, guest: Option<&Arc<dyn Guest>>) -> Result<QuicServerConfig, BindError> {
    let mut config = serving(identity, guest.cloned())?;
    config.alpn_protocols = [ALPN].into_iter().chain(guest.map(|guest| guest.protocol())).map(Vec::from).collect();
    config.try_into().map_err(|_| BindError::Tls(NO_INITIAL_SUITE.to_owned()))
}

pub(super) fn client(verifier: Arc<Verifier>) -> Result<QuicClientConfig, ConnectError> {
    let mut config = rustls::ClientConfig::builder_with_provider(verifier.provider.clone())
        .with_protocol_versions(&[&TLS13])
        .map_err(|error| ConnectError::Tls(error.to_string()))?
        .dangerous()
        .with_custom_certificate_verifier(verifier)
        .with_no_client_auth();
    config.alpn_protocols = vec![ALPN.to_vec()];
    config.resumption = Resumption::disabled();
    config.try_into().map_err(|_| ConnectError::Tls(NO_INITIAL_SUITE.to_owned()))
}

const NO_INITIAL_SUITE: &str = "the crypto provider lacks TLS13_AES_128_GCM_SHA256, which QUIC starts with";

#[expect(deprecated, reason = "ring has no post-quantum exchange, but builds far faster; a game can bring aws-lc-rs")]
pub(super) fn default_provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// Judges the server's certificate. In every mode, the server must also prove that it has the certificate's key.
#[derive(Debug)]
pub(super) struct Verifier {
    rule: Rule,
    provider: Arc<CryptoProvider>,
    /// QUIC reduces a refusal to an alert number, so its details are kept here.
    refusal: OnceLock<(Fingerprint, rustls::Error)>,
}

#[derive(Debug)]
enum Rule {
    Pinned(Fingerprint),
    Roots(Arc<WebPkiServerVerifier>),
    Anyone,
}

impl Verifier {
    pub fn new(
        pinned: Option<Fingerprint>,
        unpinned: Unpinned,
        provider: Option<Arc<CryptoProvider>>,
    ) -> Result<Self, ConnectError> {
        let provider = provider.unwrap_or_else(default_provider);
        let rule = match (pinned, unpinned) {
            (Some(fingerprint), _) => Rule::Pinned(fingerprint),
            (None, Unpinned::Refuse) => return Err(ConnectError::MissingFingerprint),
            (None, Unpinned::TrustAnyone) => Rule::Anyone,
            (None, Unpinned::CheckRoots(roots)) => Rule::Roots(
                WebPkiServerVerifier::builder_with_provider(roots, provider.clone())
                    .build()
                    .map_err(|error| ConnectError::Tls(error.to_string()))?,
            ),
        };
        Ok(Self { rule, provider, refusal: OnceLock::new() })
    }

    /// Why a certificate was refused, if one was.
    pub fn refusal(&self) -> Option<ConnectError> {
        let (found, error) = self.refusal.get()?;
        Some(match self.rule {
            Rule::Pinned(expected) => ConnectError::WrongFingerprint { expected, found: *found },
            _ => ConnectError::UntrustedCertificate(printable(error)),
        })
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let found = Fingerprint::of(certificate);
        let verdict = match &self.rule {
            Rule::Pinned(expected) if *expected != found => {
                Err(CertificateError::ApplicationVerificationFailure.into())
            }
            Rule::Pinned(_) | Rule::Anyone => Ok(ServerCertVerified::assertion()),
            Rule::Roots(roots) => roots.verify_server_cert(certificate, intermediates, name, ocsp, now),
        };
        verdict.inspect_err(|error| drop(self.refusal.set((found, error.clone()))))
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Err(PeerIncompatible::Tls13RequiredForQuic.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.provider.signature_verification_algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}
