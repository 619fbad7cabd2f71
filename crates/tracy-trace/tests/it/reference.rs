//! Traces that Tracy's own capture program wrote.

use std::fs;

use test_support::Contents;
use tracy_trace::FileVersion;

use crate::versions::convert;
use crate::{releases, unpack};

#[test]
#[ignore = "needs TRACY_REFERENCE_DIR"]
fn each_is_copied_byte_for_byte_and_converts_to_every_version_with_reference() {
    let reference = test_support::reference_dir();
    let mut paths: Vec<_> = fs::read_dir(reference.join("traces"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(paths.len() >= 6);
    paths.push(reference.join("older/0.10.0.tracy"));
    let converted = tempfile::NamedTempFile::new().unwrap();
    for path in paths {
        let file = fs::read(&path).unwrap();
        let original = Contents::read(&path);
        assert_eq!(original.count(&["zone"]), 190);
        assert_eq!(original.count(&["gpu", "| 2000 ns"]), 8);
        // The reader adds the GPU locations that 0.10 left out.
        assert!(
            original.version == FileVersion(0, 10, 0)
                || unpack(&convert(&file, original.version).0) == unpack(&file),
            "{} differs",
            path.display()
        );
        for version in releases() {
            fs::write(&converted, convert(&file, version).0).unwrap();
            let copy = Contents::read(&converted);
            // Old versions cannot tell the client's own messages from the program's.
            let kept = |(line, _): &(&String, &u64)| {
                !line.starts_with("section") && !line.starts_with("message")
            };
            assert!(
                copy.lines.iter().filter(kept).eq(original.lines.iter().filter(kept)),
                "{} to {version}",
                path.display()
            );
        }
    }
}
