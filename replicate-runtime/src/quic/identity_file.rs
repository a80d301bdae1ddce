//! The identity file. Every release must read every format that was ever written, as the manual specifies them.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use data_encoding::HEXLOWER;

use super::error::IdentityError;
use super::fingerprint::Fingerprint;
use crate::private_file;

const HEADER: [&str; 2] = ["replicate", "identity"];
const VERSION: u32 = 1;
const MAX_FILE_BYTES: u64 = 64 * 1024;

/// Gives the certificate and the PKCS #8 key. No error quotes the file, which holds a secret.
pub(super) fn read(path: &Path) -> Result<(Vec<u8>, Vec<u8>), IdentityError> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes))
        .map_err(|cause| IdentityError::File { path: path.to_owned(), cause })?;
    let damaged = |problem: &str| IdentityError::Damaged { path: path.to_owned(), problem: problem.to_owned() };

    let text = String::from_utf8_lossy(&bytes).to_ascii_lowercase();
    let mut words = text.trim_start_matches('\u{feff}').split_whitespace();
    if !words.by_ref().take(HEADER.len()).eq(HEADER) {
        return Err(damaged("it does not begin with `replicate identity` in UTF-8"));
    }
    match words.next().and_then(|word| word.parse().ok()) {
        Some(VERSION) => {}
        Some(version) if version > VERSION => return Err(IdentityError::TooNew { path: path.to_owned(), version }),
        _ => return Err(damaged("its first line has no format version")),
    }

    let mut field = |name: &str| {
        let value =
            words.next().filter(|&word| word == name).and_then(|_| HEXLOWER.decode(words.next()?.as_bytes()).ok());
        value.ok_or_else(|| damaged(&format!("its `{name}` line is missing or malformed")))
    };
    let (certificate, key, stored) = (field("certificate")?, field("key")?, field("checksum")?);
    if HEXLOWER.encode(&stored) != checksum(&certificate, &key) {
        return Err(damaged("its checksum does not match"));
    }
    if words.next().is_some() {
        return Err(damaged("there is text after its checksum"));
    }
    Ok((certificate, key))
}

/// Writes the file in one step. If it exists by then, it is left alone.
pub(super) fn create(path: &Path, certificate: &[u8], key: &[u8]) -> Result<(), IdentityError> {
    let text = format!(
        "{} {VERSION}\ncertificate {}\nkey {}\nchecksum {}\n",
        HEADER.join(" "),
        HEXLOWER.encode(certificate),
        HEXLOWER.encode(key),
        checksum(certificate, key),
    );
    let folder = private_file::folder_of(path);
    // The certificate is new, so no other writer has this name.
    let draft = folder.join(format!(".identity-{:.16}.tmp", Fingerprint::of(certificate)));

    let written = fs::create_dir_all(folder)
        .and_then(|()| private_file::create(&draft, |mut file| file.write_all(text.as_bytes())))
        .and_then(|()| publish(&draft, path));
    let _ = fs::remove_file(&draft);
    private_file::sync_name(path);
    written.map_err(|cause| IdentityError::File { path: path.to_owned(), cause })
}

fn checksum(certificate: &[u8], key: &[u8]) -> String {
    Fingerprint::of(&[certificate, key].concat()).to_string()
}

/// A link, unlike a rename, cannot replace a file. The rename is for file systems that have no links.
fn publish(draft: &Path, path: &Path) -> io::Result<()> {
    match fs::hard_link(draft, path) {
        Err(_) if path.symlink_metadata().is_err() => fs::rename(draft, path),
        _ => Ok(()),
    }
}
