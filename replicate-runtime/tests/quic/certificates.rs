use replicate_runtime::quic::rustls::crypto::CryptoProvider;
use replicate_runtime::quic::rustls::pki_types::CertificateDer;
use replicate_runtime::quic::rustls::pki_types::pem::PemObject;
use replicate_runtime::quic::rustls::{self, NamedGroup, RootCertStore};
use replicate_runtime::quic::{ConnectError, Identity, QuicClient, QuicClientConfig, QuicServer, QuicServerConfig};

use crate::support::*;

/// An authority made for these tests, and its certificate for `localhost`. Both last until the year 2999.
const AUTHORITY: &str = include_str!("samples/authority.pem");
const CERTIFICATE: &str = include_str!("samples/localhost.pem");
const KEY: &str = include_str!("samples/localhost-key.pem");

fn certified_server() -> End<QuicServer> {
    server_with(QuicServerConfig::default().identity(Identity::from_pem(CERTIFICATE, KEY).unwrap()))
}

fn trusting_the_authority() -> QuicClientConfig {
    let mut roots = RootCertStore::empty();
    roots.add(CertificateDer::from_pem_slice(AUTHORITY.as_bytes()).unwrap()).unwrap();
    QuicClientConfig::default().trust_roots(roots)
}

fn by_name(server: &End<QuicServer>) -> String {
    format!("localhost:{}", server.transport.local_address().port())
}

#[expect(deprecated, reason = "ring is the provider that the crate is built with")]
fn provider_with_only(group: NamedGroup) -> CryptoProvider {
    let mut provider = rustls::crypto::ring::default_provider();
    provider.kx_groups.retain(|offered| offered.name() == group);
    provider
}

#[test]
fn a_real_certificate_is_accepted_by_its_name_or_by_its_fingerprint() {
    let mut server = certified_server();
    let mut client = End::new(connect(&by_name(&server), trusting_the_authority()).unwrap());
    client.connected();
    let peer = server.connected();
    server.assert_talks_with(&mut client, peer);
    server.admit_directly();
}

#[test]
fn a_certificate_is_replaced_while_the_server_runs_and_nobody_is_dropped() {
    let mut server = server();
    let ((mut player, peer), old) = (server.admit_directly(), server.transport.join_string());
    let handle = server.transport.identity_handle();
    assert_says(handle.replace(Identity::from_pem(AUTHORITY, KEY).unwrap()).unwrap_err(), "does not belong");
    assert_eq!(server.transport.join_string(), old);

    handle.replace(Identity::from_pem(CERTIFICATE, KEY).unwrap()).unwrap();
    server.assert_talks_with(&mut player, peer);
    assert!(matches!(connect(&old, Default::default()), Err(ConnectError::WrongFingerprint { .. })));
    let _by_fingerprint = server.admit_directly();
    connect(&by_name(&server), trusting_the_authority()).unwrap();
}

#[test]
fn a_certificate_for_another_name_or_from_another_signer_is_refused() {
    let (certified, self_signed) = (certified_server(), server());
    for (address, cause) in [
        (certified.transport.local_address().to_string(), "not valid for name"),
        (by_name(&self_signed), "UnknownIssuer"),
    ] {
        let error = connect(&address, trusting_the_authority()).unwrap_err();
        assert!(matches!(error, ConnectError::UntrustedCertificate(_)), "{error}");
        assert_says(error, cause);
    }
}

#[test]
fn an_unverified_server_is_accepted_only_on_request() {
    let server = server();
    let address = server.transport.local_address().to_string();
    assert!(matches!(connect(&address, QuicClientConfig::default()), Err(ConnectError::MissingFingerprint)));
    let no_roots = QuicClientConfig::default().trust_roots(RootCertStore::empty());
    assert!(matches!(QuicClient::start_with(&address, no_roots), Err(ConnectError::Tls(_))));
    assert!(connect(&address, QuicClientConfig::default().unsafe_skip_verification()).is_ok());
}

#[test]
fn pem_saved_on_windows_is_read_and_the_wrong_pem_is_named() {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let identity = Identity::from_pem(windows(CERTIFICATE), windows(KEY)).unwrap();
    assert_eq!(identity.fingerprint(), certified_server().transport.fingerprint());

    assert_says(Identity::from_pem(KEY, KEY).unwrap_err(), "BEGIN CERTIFICATE");
    assert_says(Identity::from_pem(CERTIFICATE, CERTIFICATE).unwrap_err(), "PRIVATE KEY");
    let mismatched = QuicServerConfig::default().identity(Identity::from_pem(AUTHORITY, KEY).unwrap());
    assert_says(QuicServer::bind_with("127.0.0.1:0", mismatched).unwrap_err(), "does not belong");
}

#[test]
fn each_end_uses_the_crypto_provider_it_is_given() {
    let server = server_with(QuicServerConfig::default().crypto_provider(provider_with_only(NamedGroup::secp384r1)));
    let join = server.transport.join_string();
    let with = |group| QuicClientConfig::default().crypto_provider(provider_with_only(group));
    assert!(connect(&join, with(NamedGroup::secp384r1)).is_ok());
    assert!(matches!(connect(&join, with(NamedGroup::X25519)), Err(ConnectError::Handshake(_))));

    let mut unfit = provider_with_only(NamedGroup::X25519);
    unfit.cipher_suites.retain(|suite| suite.suite() != rustls::CipherSuite::TLS13_AES_128_GCM_SHA256);
    assert_says(connect(&join, QuicClientConfig::default().crypto_provider(unfit)).unwrap_err(), "lacks TLS13_AES_128");
}

#[test]
fn a_generated_identity_signs_with_the_curve_that_is_cheap() {
    let mut provider = provider_with_only(NamedGroup::X25519);
    let schemes = &mut provider.signature_verification_algorithms.mapping;
    let p256 = schemes.iter().find(|(scheme, _)| *scheme == rustls::SignatureScheme::ECDSA_NISTP256_SHA256);
    *schemes = std::slice::from_ref(p256.unwrap());
    let server = server();
    connect(&server.transport.join_string(), QuicClientConfig::default().crypto_provider(provider)).unwrap();
}
