//! Tests of version parsing and catalog look-ups.

use tracy_versions::{Version, describe_protocol, earliest_with_protocol, release_of_client_sys};

#[test]
fn parses_versions_as_people_write_them() {
    for text in ["0.13.1", "v0.13.1", "V0.13.1", " 0.13.1\r\n"] {
        assert_eq!(text.parse(), Ok(Version::new(0, 13, 1)), "{text:?}");
    }
    for text in ["", "v", "0.13", "0.13.1.2", "0.13.", "0.+13.1", "0.256.0", "0.13.1-rc1"] {
        let error = text.parse::<Version>().unwrap_err().to_string();
        assert!(error.starts_with(&format!("`{text}` is not a version")), "{error}");
    }
}

#[test]
fn finds_the_release_in_a_client_crate() {
    let found = |version| release_of_client_sys(version).map(|r| r.version.to_string());
    assert_eq!(found("0.22.0").as_deref(), Some("0.10.0"));
    assert_eq!(found("0.23.0").as_deref(), Some("0.11.0"));
    assert_eq!(found("0.26.9").as_deref(), Some("0.12.2"));
    assert_eq!(found("0.31.0+local").as_deref(), Some("0.15.0"));
    for unknown in ["0.21.2", "0.200.0", "1.23.0", "latest"] {
        assert_eq!(found(unknown), None, "{unknown}");
    }
}

#[test]
fn a_protocol_can_span_releases() {
    assert_eq!(earliest_with_protocol(74).unwrap().version, Version::new(0, 12, 0));
    assert_eq!(earliest_with_protocol(63), None);
}

#[test]
fn an_old_file_has_a_last_reader() {
    let version = |text: &str| text.parse::<Version>().unwrap();
    for (file, last, next) in
        [("0.7.8", "0.9.0", "0.9.1"), ("0.8.2", "0.10.0", "0.11.0"), ("0.10.0", "0.14.0", "0.14.1")]
    {
        assert_eq!(tracy_versions::last_reader_of(version(file)), Some(version(last)));
        assert!(tracy_versions::oldest_file_read_by(version(last)) <= version(file), "{file}");
        assert!(tracy_versions::oldest_file_read_by(version(next)) > version(file), "{file}");
    }
    for file in ["0.3.3", "0.11.0"] {
        assert_eq!(tracy_versions::last_reader_of(version(file)), None);
    }
}

#[test]
fn names_any_protocol() {
    for (protocol, name) in [
        (1, "a Tracy older than 0.9.0"),
        (63, "Tracy 0.9.0 or 0.9.1"),
        (66, "Tracy 0.11.0"),
        (72, "a Tracy build between 0.11.1 and 0.12.0"),
        (74, "Tracy 0.12.0, 0.12.1 or 0.12.2"),
    ] {
        assert_eq!(describe_protocol(protocol), format!("{name} (protocol {protocol})"));
    }
    assert!(describe_protocol(u32::MAX).starts_with("a Tracy newer than"));
}

#[test]
fn a_lock_file_tells_its_clients_and_what_brings_them_in() {
    let package = |name: &str, version: &str, published: bool, dependencies: &[&str]| {
        let source = if published { "source = \"registry+x\"\n" } else { "" };
        let list: String = dependencies.iter().map(|entry| format!(" \"{entry}\",\n")).collect();
        format!(
            "[[package]]\nname = \"{name}\"\nversion = \"{version}\"\n{source}dependencies = [\n{list}]\n\n"
        )
    };
    let lock = [
        package("engine", "0.1.0", false, &["tracing-tracy"]),
        package("game", "0.1.0", false, &["engine", "tracy-client-sys 0.28.0"]),
        package("tracing-tracy", "0.12.0", true, &["tracy-client"]),
        package("tracy-client", "0.19.1", true, &["tracy-client-sys 0.31.0 (registry+x)"]),
        package("tracy-client-sys", "0.28.0", false, &[]),
        package("tracy-client-sys", "0.31.0", true, &[]),
        "[[patch.unused]]\nname = \"tracy-client-sys\"\nversion = \"0.1.0\"\n".to_owned(),
    ]
    .concat();
    for text in [format!("\u{feff}{}", lock.replace('\n', "\r\n")), lock.clone()] {
        let clients = tracy_versions::locked_clients(&text);
        assert_eq!(
            Vec::from_iter(clients.iter().map(|c| (c.version, c.source, c.through))),
            [("0.28.0", None, None), ("0.31.0", Some("registry+x"), Some("tracing-tracy"))]
        );
    }
    // A file that is being written must not cause a panic.
    assert!((0..lock.len()).all(|end| tracy_versions::locked_clients(&lock[..end]).len() <= 2));
}
