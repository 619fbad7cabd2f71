use super::*;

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
    resolve_in(&root.path().join("a/b"), explicit.map(|text| text.parse().unwrap()))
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
    let (one, two) = (lock(&["0.31.0"]), lock(&["0.29.0", "0.31.0"]));
    let cases: [(&[(&str, &str)], &str); 3] = [
        (&[("a/b/.tracy-version", "0.13.1"), ("Cargo.lock", &one)], "Tracy 0.13.1 (protocol 76)"),
        (&[("Cargo.lock", &two)], "holds 2 Tracy clients"),
        (&[(".tracy-version", "# nothing")], "names no version"),
    ];
    for (files, cause) in cases {
        let error = resolved(files, None).unwrap_err().to_string();
        assert!(error.contains(cause) && error.contains("hint: "), "{error}");
        let chosen = resolved(files, Some("0.15.0")).unwrap();
        assert!(chosen.is_explicit && chosen.warnings[0].contains(cause), "{chosen:?}");
    }
    let chosen = resolved(&[("Cargo.lock", &one)], Some("0.11.0")).unwrap();
    assert!(chosen.warnings[0].contains("0.15.0 comes from `tracy-client-sys 0.31.0` in"));
}
