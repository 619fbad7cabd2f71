use std::fs;

use super::resolved::Resolved;
use super::search::resolve_without_cargo;
use crate::cargo::CLIENT_CRATE;
use crate::diagnostic::Result;

fn lock(clients: &[&str]) -> String {
    let package = |version: &&str| {
        format!(
            "[[package]]\nname = \"{CLIENT_CRATE}\"\nversion = \"{version}\"\nsource = \"registry+x\"\n"
        )
    };
    clients.iter().map(package).collect()
}

/// Resolves from `a/b` in a folder with these files.
fn resolved(files: &[(&str, &str)], explicit: Option<&str>) -> Result<Resolved> {
    let root = tempfile::tempdir().unwrap();
    fs::create_dir_all(root.path().join("a/b")).unwrap();
    files.iter().for_each(|(path, text)| fs::write(root.path().join(path), text).unwrap());
    resolve_without_cargo(&root.path().join("a/b"), explicit.map(|text| text.parse().unwrap()))
}

#[test]
fn the_nearest_source_wins() {
    let version = |files: &[(&str, &str)]| resolved(files, None).unwrap().version.to_string();
    let locked = ("a/Cargo.lock", &*lock(&["0.28.0"]));
    assert_eq!(version(&[]), tracy_versions::pinned().version.to_string());
    assert_eq!(version(&[(".tracy-version", "v0.11.1"), ("a/Cargo.lock", "")]), "0.11.1");
    assert_eq!(version(&[(".tracy-version", "0.11.1"), locked]), "0.13.1");
    assert_eq!(version(&[("a/b/.tracy-version", "0.13.0"), locked]), "0.13.0");
}

#[test]
fn a_conflict_is_an_error_unless_the_choice_is_explicit() {
    let one = lock(&["0.31.0"]);
    let two = lock(&["0.29.0", "0.31.0"]);
    let cases: [(&[(&str, &str)], &str); 3] = [
        (&[("a/b/.tracy-version", "0.13.1"), ("Cargo.lock", &one)], "Tracy 0.13.1 (protocol 76)"),
        (&[("Cargo.lock", &two)], "holds 2 Tracy clients"),
        (&[(".tracy-version", "# nothing")], "names no version"),
    ];
    for (files, cause) in cases {
        let error = resolved(files, None).unwrap_err().to_string();
        assert!(error.contains(cause) && error.contains("hint: "), "{error}");
        let chosen = resolved(files, Some("0.15.0")).unwrap();
        let warning = chosen.warnings[0].to_string();
        assert!(chosen.is_override());
        assert!(warning.starts_with("warning: ") && warning.contains(cause), "{warning}");
    }
    let chosen = resolved(&[("Cargo.lock", &one)], Some("0.11.0")).unwrap();
    assert!(chosen.warnings[0].notes[0].contains("0.15.0 comes from `tracy-client-sys 0.31.0` in"));
}

#[test]
fn utf16_is_read_with_a_byte_order_mark_and_explained_without_one() {
    for (name, text) in
        [(".tracy-version", "0.13.1\r\n".to_owned()), ("Cargo.lock", lock(&["0.28.0"]))]
    {
        for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            let root = tempfile::tempdir().unwrap();
            let resolve = |mark: &str| {
                let units = mark.encode_utf16().chain(text.encode_utf16());
                fs::write(root.path().join(name), Vec::from_iter(units.flat_map(to_bytes)))
                    .unwrap();
                resolve_without_cargo(root.path(), None)
            };
            assert_eq!(resolve("\u{feff}").unwrap().version.to_string(), "0.13.1");
            let error = resolve("").unwrap_err();
            assert!(error.message.contains(name) && error.message.contains("UTF-16"), "{error}");
            assert_eq!(error.hints, ["save it as UTF-8"]);
        }
    }
}
