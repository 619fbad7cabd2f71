//! An empty trace, for testing tools that print no version.

use std::fs::File;
use std::io;
use std::path::Path;

use tracy_builder::{Builder, Coverage, Options};
use tracy_trace::FileVersion;
use tracy_versions::Version;

pub(super) fn can_write(version: Version) -> bool {
    FileVersion(version.major, version.minor, version.patch) >= FileVersion::OLDEST
}

pub(super) fn write_trace(path: &Path, version: Version) -> io::Result<()> {
    let version = FileVersion(version.major, version.minor, version.patch);
    let mut builder =
        Builder::new(Options { startup_end: 500, ..Options::new(b"sample", version) });
    builder.extend_to(1000);
    builder.finish(Coverage::ToProgramEnd).save(&mut File::create(path)?)
}

#[test]
fn the_trace_is_whole_in_every_release() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for release in tracy_versions::releases() {
        write_trace(file.path(), release.version).unwrap();
        let read = tracy_trace::for_each(file.reopen().unwrap(), drop).unwrap();
        assert_eq!(read.to_string(), release.version.to_string());
    }
}
