//! Writes files that hold secrets, so that they outlast a power cut.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::Path;

/// Makes a file that only this user may read, and waits until what `write` puts in it is on the disk.
pub fn create(path: &Path, write: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.write(true).create_new(true).open(path)?;
    write(&file)?;
    file.sync_all()
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Makes a file's new name last, on the systems that can open a folder.
pub fn sync_name(path: &Path) {
    let _ = File::open(folder_of(path)).and_then(|folder| folder.sync_all());
}
