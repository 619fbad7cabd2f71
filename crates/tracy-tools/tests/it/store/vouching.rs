//! Whose digest admits a prebuilt archive.

use serde_json::json;
use test_support::GitHub;

use super::server::{Answer::Complete, Server};
use super::*;

const DOWNLOADS: &str = "github.com/wolfpld/tracy/releases/download";
const API: &str = "api.github.com/repos/wolfpld/tracy/releases/tags/v0.15.0";

fn install(user: &User, github: &GitHub, version: &str) -> Command {
    let mut command = user.tools(&["install", version, "--tools", "capture", "--force"]);
    github.connect(&mut command);
    command
}

#[test]
#[cfg_attr(windows, ignore = "the catalog has the digest of every archive for Windows")]
fn githubs_digest_admits_the_pin_and_is_named() {
    let user = User::new();
    let github = GitHub::start();
    let archive = prebuilt(83);
    github.publish("0.15.0", &[("other-0.15.0.zip", &digest(b"")), (PREBUILT, &digest(&archive))]);
    github.serve(&format!("{DOWNLOADS}/v0.15.0/{PREBUILT}"), 200, &archive);
    let said = &format!("{PREBUILT} with the digest from GitHub's releases API");
    run(install(&user, &github, "0.15.0").env("TRACY_TOOLS_GITHUB_TOKEN", "t")).exits(0).says(said);
    let origin = json!({"kind": "prebuilt", "archive": PREBUILT, "sha256": digest(&archive), "vouched_by": "github"});
    assert_eq!(user.list()[0]["origin"], origin);

    run(install(&user, &github, "0.15.0").arg("--offline")).exits(0).says(said);
    let expected = [format!("{API} Bearer t"), format!("{DOWNLOADS}/v0.15.0/{PREBUILT}")];
    assert_eq!(github.requests(), expected);

    run(install(&user, &github, "0.15.0").args(["--sha256", &digest(&archive)])).exits(0);
    assert_eq!(user.list()[0]["origin"]["vouched_by"], "user");
}

#[test]
fn the_catalogs_digest_wins() {
    let github = GitHub::start();
    let name = prebuilt_of("0.14.1");
    github.publish("0.14.1", &[(&name, &digest(b"other"))]);
    let address = format!("{DOWNLOADS}/v0.14.1/{name}");
    github.serve(&address, 200, b"other");
    run(&mut install(&User::new(), &github, "0.14.1")).exits(1).says("wrong SHA-256 digest");
    assert_eq!(github.requests(), [address]);
}

#[test]
#[cfg_attr(windows, ignore = "the catalog has the digest of every archive for Windows")]
fn a_mirror_serves_the_archive_but_never_its_digest() {
    let user = User::new();
    let github = GitHub::start();
    let archive = prebuilt(83);
    let mirror = Server::new(PREBUILT, &archive, &[Complete]);
    let install = || run(install(&user, &github, "0.15.0").env("TRACY_TOOLS_MIRROR", &mirror.url));
    install().exits(1).says("GitHub's API gives none");
    assert!(mirror.offsets().is_empty());
    github.publish("0.15.0", &[(PREBUILT, &digest(b"the real one"))]);
    install().exits(1).says("wrong SHA-256 digest");
    assert!(user.list().is_empty());
    github.publish("0.15.0", &[(PREBUILT, &digest(&archive))]);
    install().exits(0);
    assert_eq!(github.requests(), [API; 3]);
}

#[test]
#[cfg_attr(windows, ignore = "the catalog has the digest of every archive for Windows")]
fn any_failure_of_the_api_falls_through_to_the_source() {
    let user = User::new();
    let github = GitHub::start();
    let other_kind =
        json!({"assets": [{"name": PREBUILT, "digest": format!("sha3:{}", digest(b""))}]});
    for (status, body, said) in [
        (403, "{}", "as it does at its rate limit"),
        (429, "{}", "as it does at its rate limit"),
        (500, "", "answered 500"),
        (200, "<html>", "cannot be read"),
        (200, &other_kind.to_string(), "gives none"),
    ] {
        github.answer_for("0.15.0", status, body);
        run(&mut install(&user, &github, "0.15.0")).exits(1).says(said).says("source archive");
        let requests = github.requests();
        assert_eq!(
            requests[requests.len() - 2..],
            [API, "github.com/wolfpld/tracy/archive/refs/tags/v0.15.0.tar.gz"]
        );
    }
}
