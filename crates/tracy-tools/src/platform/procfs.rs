//! Reading Linux's `/proc`. Processes come and go while they are looked at, so what cannot be read is empty.

use std::fs;
use std::path::Path;

pub fn is_available() -> bool {
    cfg!(target_os = "linux") && Path::new("/proc/self/net/tcp").exists()
}

pub fn read(path: impl AsRef<Path>) -> String {
    fs::read(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).unwrap_or_default()
}

/// The ids of the processes or threads in a folder.
pub fn numbered_entries(folder: String) -> impl Iterator<Item = u32> {
    let entries = fs::read_dir(folder).into_iter().flatten();
    entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
}

/// What tells two files of `/proc` apart.
#[cfg(unix)]
pub fn inode(path: impl AsRef<Path>) -> Option<u64> {
    Some(std::os::unix::fs::MetadataExt::ino(&fs::metadata(path).ok()?))
}

#[cfg(not(unix))]
pub fn inode(_: impl AsRef<Path>) -> Option<u64> {
    None
}
