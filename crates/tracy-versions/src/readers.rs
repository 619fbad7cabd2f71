//! Which trace files each release of Tracy reads.

use crate::Version;

/// From `MinSupportedVersion` in upstream's `TracyWorker.cpp`: each oldest file version, and the last
/// release that reads it.
const LAST_READERS: [(Version, Version); 6] = [
    (Version::new(0, 4, 0), Version::new(0, 6, 0)),
    (Version::new(0, 5, 0), Version::new(0, 7, 0)),
    (Version::new(0, 6, 0), Version::new(0, 8, 0)),
    (Version::new(0, 7, 0), Version::new(0, 9, 0)),
    (Version::new(0, 8, 0), Version::new(0, 10, 0)),
    (Version::new(0, 9, 0), Version::new(0, 14, 0)),
];
/// What every later release reads.
const OLDEST_FILE_SINCE: Version = Version::new(0, 11, 0);

/// The oldest file version that the tools of `release` read. The newest is their own.
pub fn oldest_file_read_by(release: Version) -> Version {
    let row = LAST_READERS.iter().find(|&&(_, last)| release <= last);
    row.map_or(OLDEST_FILE_SINCE, |&(oldest, _)| oldest)
}

/// The last release that reads a file of this version. `None` if today's still do, or none is known to.
pub fn last_reader_of(file: Version) -> Option<Version> {
    let row = LAST_READERS.iter().rfind(|&&(oldest, _)| oldest <= file);
    row.filter(|_| file < OLDEST_FILE_SINCE).map(|&(_, last)| last)
}
