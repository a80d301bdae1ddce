use std::path::{Path, PathBuf};
use std::{fs, thread};

use replicate_runtime::quic::{BindError, Identity, IdentityError, QuicServer, QuicServerConfig};

use crate::support::*;

/// Its key is public, so it is good for nothing but tests.
const FORMAT_1: &str = include_str!("samples/format-1.identity");
const FORMAT_1_FINGERPRINT: &str = "6d53a736ad76b4dd648eaf0dc23d731f2fd856c53a42bbc425060d61026431b9";

fn empty_folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("quic-identity").join(name);
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    folder
}

#[test]
fn a_file_of_format_1_still_serves_under_its_fingerprint() {
    let path = empty_folder("format-1").join("identity");
    let windows = format!("\u{feff}{}\r\n", FORMAT_1.replace('\n', " \r\n"));
    for text in [FORMAT_1, FORMAT_1.trim_end(), &windows] {
        fs::write(&path, text).unwrap();
        let mut server = server_with(QuicServerConfig::default().identity_file(&path));
        let (mut client, peer) = server.admit(&format!("{}#{FORMAT_1_FINGERPRINT}", server.transport.local_address()));
        server.assert_talks_with(&mut client, peer);
    }
}

#[test]
fn a_file_that_the_release_wrote_still_serves_under_its_fingerprint() {
    let fingerprint = "589ef522b4181e83b7835c7c3144b0bc564a367c6e4f14b3d6f46e5da3aac2c5";
    let path = empty_folder("release").join("identity");
    fs::write(&path, include_str!("samples/release-0.1.0.identity")).unwrap();
    let mut server = server_with(QuicServerConfig::default().identity_file(&path));
    let (mut client, peer) = server.admit(&format!("{}#{fingerprint}", server.transport.local_address()));
    server.assert_talks_with(&mut client, peer);
}

#[test]
fn a_server_with_an_identity_file_keeps_its_fingerprint_and_one_without_does_not() {
    let path = empty_folder("kept").join("new folder/identity");
    let start = || server_with(QuicServerConfig::default().identity_file(&path)).transport.fingerprint();
    assert_eq!(start(), start());
    assert_ne!(server().transport.fingerprint(), server().transport.fingerprint());
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::PermissionsExt::mode(&fs::metadata(&path).unwrap().permissions()) & 0o777, 0o600);
}

#[test]
fn servers_that_start_together_agree_on_one_identity_and_leave_one_file() {
    let folder = empty_folder("race");
    let create = || Identity::load_or_create(folder.join("identity")).unwrap().fingerprint();
    let made = thread::scope(|scope| [(); 8].map(|()| scope.spawn(create)).map(|thread| thread.join().unwrap()));
    assert_eq!(made, [create(); 8]);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_file_cut_or_changed_anywhere_is_an_error_and_is_left_as_it_was() {
    let path = empty_folder("damaged").join("identity");
    let whole = FORMAT_1.trim_end().as_bytes();
    for index in 0..whole.len() {
        let mut changed = whole.to_vec();
        changed[index] = if changed[index] == b'0' { b'1' } else { b'0' };
        for damaged in [&whole[..index], &changed] {
            fs::write(&path, damaged).unwrap();
            let result = Identity::load_or_create(&path);
            assert!(matches!(result, Err(IdentityError::Damaged { .. })), "at {index}: {result:?}");
            assert_eq!(fs::read(&path).unwrap(), damaged);
        }
    }
}

#[test]
fn a_file_that_is_too_new_missing_or_a_folder_says_so() {
    let folder = empty_folder("unusable");
    let path = folder.join("identity");
    assert!(matches!(Identity::load(&path), Err(IdentityError::File { .. })));
    assert!(matches!(Identity::load_or_create(&folder), Err(IdentityError::File { .. })));

    fs::write(&path, "replicate identity 2\nsomething else\n").unwrap();
    let error = QuicServer::bind_with("127.0.0.1:0", QuicServerConfig::default().identity_file(&path)).unwrap_err();
    assert!(matches!(error, BindError::Identity(IdentityError::TooNew { version: 2, .. })));
    assert_says(error, "needs a later release");
}

#[test]
fn debug_output_shows_the_fingerprint_and_not_the_key() {
    let identity = Identity::generate().unwrap();
    let fingerprint = identity.fingerprint();
    assert_eq!(format!("{identity:?}"), format!("Identity {{ fingerprint: Fingerprint({fingerprint}), .. }}"));
}
