use std::fs;

use super::server::{Answer::*, Server};
use super::*;
use crate::support::file_url;

#[test]
fn a_download_is_retried_and_resumed() {
    let archive = prebuilt(83);
    for (answers, offsets, said) in [
        (&[Cut(50), Cut(30), Complete][..], &[0, 50, 80][..], "the connection failed"),
        (&[Cut(50), IgnoresRange], &[0, 50], "Retrying"),
        (&[Cut(50), Status(416), Complete], &[0, 50, 0], "cannot resume"),
        (&[Status(500), Complete], &[0, 0], "500"),
        (&[Stall(50), Complete], &[0, 50], "the server stalled"),
        (&[Silent, Complete], &[0, 0], "the server stalled"),
    ] {
        let user = User::new();
        let server = Server::new(PREBUILT, &archive, answers);
        let mut install = user.install(&server.url, &archive);
        run(install.env("TRACY_TOOLS_HTTP_TIMEOUT", "2")).exits(0).says(said).says("Received");
        assert_eq!(server.offsets(), offsets);
        let entry = &user.list()[0];
        assert_eq!(entry["protocol"], 83);
        assert_eq!(entry["origin"]["sha256"], digest(&archive));
    }
}

#[test]
fn a_failed_install_reports_why_each_method_failed() {
    let user = User::new();
    let server = Server::new(SOURCE, b"", &[Status(500)]);
    let mirror = server.url.replace("//", "//me:secret@");
    let ran = run(&mut user.install(&mirror, b"")).exits(1);
    let ran = ran.says(&format!("{PREBUILT}`: the server answered 404"));
    let ran =
        ran.says("v0.15.0.tar.gz`: the server answered 500 Internal Server Error (tried 4 times)");
    assert!(!ran.stderr.contains("secret"));
    let prebuilt = if cfg!(windows) {
        "windows-0.13.1.zip`: the server answered 404"
    } else {
        "prebuilt archive: upstream publishes none of 0.13.1"
    };
    run(&mut user.online(&server.url, &["install", "0.13.1"]))
        .exits(1)
        .says(prebuilt)
        .says("tracy-0.13.1.tar.gz`: the server answered 404");
    assert!(user.contents("0.15.0").is_empty());
}

#[test]
fn a_wrong_digest_is_fatal_and_names_both() {
    let user = User::new();
    let server = Server::new(SOURCE, b"other", &[Complete]);
    let catalogued =
        tracy_versions::release("0.15.0".parse().unwrap()).unwrap().source_sha256.unwrap();
    let found = digest(b"other");
    run(&mut user.online(&server.url, &["install", "0.15.0"]))
        .exits(1)
        .says(catalogued)
        .says(&found);
    let server = Server::new(PREBUILT, b"other", &[Complete]);
    run(&mut user.install(&server.url, b"mine")).exits(1).says(&digest(b"mine")).says(&found);
    assert!(user.contents("0.15.0").is_empty());
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "Tracy's prebuilt tools are for x86-64")]
fn a_prebuilt_archive_with_the_wrong_digest_leads_to_no_other_download() {
    let user = User::new();
    let server = Server::new(&prebuilt_of("0.14.1"), b"other", &[Complete]);
    let ran = run(&mut user.online(&server.url, &["install", "0.14.1"]));
    let ran = ran.exits(1).says(&digest(b"other"));
    assert!(!ran.stderr.contains("tar.gz"), "{}", ran.stderr);
}

#[test]
fn offline_uses_only_the_cache_and_file_mirrors() {
    let user = User::new();
    let archive = prebuilt(83);
    let server = Server::new(PREBUILT, &archive, &[Complete]);
    run(user.install(&server.url, &archive).arg("--offline")).exits(1).says("offline mode is on");
    run(user.install(&server.url, &archive).env("CARGO_NET_OFFLINE", "true")).exits(1);

    fs::write(user.path(PREBUILT), &archive).unwrap();
    let mirror = file_url(&user.path(""));
    run(user.install(&mirror, &archive).arg("--offline")).exits(0);
    run(user.install(&server.url, &archive).args(["--offline", "--force"]))
        .exits(0)
        .says("Installed");
    assert!(server.offsets().is_empty());
    assert_eq!(user.contents("0.15.0"), ["cache", "tracy-capture", "tracy-capture.json"]);
    run(&mut user.tools(&["uninstall", "0.15.0"])).exits(0);
    assert!(!user.path("store/v1/0.15.0").exists());
}

#[test]
fn proxy_variables_are_honoured() {
    let archive = prebuilt(83);
    for (no_proxy, expected) in [("", (0, 1)), ("127.0.0.1", (1, 0))] {
        let [mirror, proxy] = [(); 2].map(|()| Server::new(PREBUILT, &archive, &[Complete]));
        let user = User::new();
        let mut install = user.install(&mirror.url, &archive);
        run(install.env("http_proxy", &proxy.url).env("no_proxy", no_proxy)).exits(0);
        assert_eq!((mirror.offsets().len(), proxy.offsets().len()), expected);
    }
}
