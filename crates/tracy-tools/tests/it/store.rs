//! The store: `install`, `link`, `list` and `uninstall`.

mod archives;
mod client;
mod dependencies;
mod downloads;
mod failures;
mod interruptions;
mod links;
mod packs;
mod server;
mod socks;
#[cfg(target_arch = "x86_64")]
mod vouching;

use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use flate2::write::GzEncoder;
use serde_json::Value;
use tempfile::TempDir;
use tracy_install::Digest;

use crate::support::{capture, exe, run, tools};

const PREBUILT: &str = if cfg!(windows) {
    "windows-0.15.0.zip"
} else if cfg!(target_os = "macos") {
    "macos-0.15.0.zip"
} else {
    "linux-0.15.0.zip"
};
const SOURCE: &str = "v0.15.0.tar.gz";

/// A user with an empty store, no desktop and no network.
struct User(TempDir);

impl User {
    fn new() -> Self {
        let user = Self(TempDir::with_prefix("store é ").unwrap());
        fs::create_dir(user.path("bin")).unwrap();
        if cfg!(target_os = "linux") {
            user.script("bin/wayland-scanner", "");
        }
        user
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn tools(&self, arguments: &[&str]) -> Command {
        let mut command = tools(self.0.path(), arguments);
        for name in ["http_proxy", "https_proxy", "all_proxy", "no_proxy"] {
            command.env_remove(name).env_remove(name.to_uppercase());
        }
        // Nothing listens there, so no request leaves this machine.
        command.env("https_proxy", "http://127.0.0.1:1");
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("XDG_SESSION_TYPE");
        command.env_remove("CPM_SOURCE_CACHE").env_remove("TRACY_TOOLS_MIRROR");
        command.env("PKG_CONFIG_LIBDIR", self.path("pkgconfig")).env_remove("PKG_CONFIG_PATH");
        // The stand-in needs no `wayland-scanner`, but the probe does.
        let inherited = env::var_os("PATH").unwrap();
        let path = [self.path("bin")].into_iter().chain(env::split_paths(&inherited));
        command.env("PATH", env::join_paths(path).unwrap());
        // Wine has none, and the tests that build are left out there.
        if !cfg!(wine) {
            command.env("CMAKE", test_support::cmake());
        }
        command
    }

    /// The network is allowed only together with a mirror of the test's own.
    fn online(&self, mirror: &str, arguments: &[&str]) -> Command {
        let mut command = self.tools(arguments);
        command.env("TRACY_TOOLS_MIRROR", mirror);
        command.env_remove("TRACY_TOOLS_OFFLINE").env_remove("CARGO_NET_OFFLINE");
        command
    }

    /// Installs the capture program from a mirror, admitting `archive`.
    fn install(&self, mirror: &str, archive: &[u8]) -> Command {
        let digest = digest(archive);
        self.online(mirror, &["install", "0.15.0", "--tools", "capture", "--sha256", &digest])
    }

    /// Builds the folder `tree`, which may download from the repositories beside it.
    fn build(&self, tools: &str) -> Command {
        self.online("file:///", &["install", "--source", "tree", "--tools", tools])
    }

    fn cut_off_upstream(&self) {
        fs::remove_dir_all(self.path("tree.upstream")).unwrap();
    }

    fn has_libraries(&self, modules: &[&str]) {
        for module in modules {
            test_support::write_pkg_config_file(&self.path("pkgconfig"), module, "6.0");
        }
    }

    fn list(&self) -> Vec<Value> {
        let list = run(&mut self.tools(&["list", "--format", "json"])).exits(0).json();
        list["tools"].as_array().unwrap().clone()
    }

    /// `VERSION TOOL` for each usable entry.
    fn installed(&self) -> Vec<String> {
        let name = |entry: &Value| {
            format!("{} {}", entry["tracy_version"], entry["tool"]).replace('"', "")
        };
        self.list().iter().filter(|entry| entry["path"].is_string()).map(name).collect()
    }

    /// What a version's folder holds, without the random part of names.
    fn contents(&self, version: &str) -> Vec<String> {
        let items = fs::read_dir(self.path("store/v1").join(version)).into_iter().flatten();
        let mut names: Vec<_> = items
            .map(|item| item.unwrap().file_name().into_string().unwrap())
            .map(|name| match name.split_once('.') {
                Some((stem, suffix)) if suffix != "json" => stem.to_owned(),
                _ => name,
            })
            .collect();
        names.sort();
        names
    }

    fn script(&self, name: &str, body: &str) -> PathBuf {
        let path = self.path(name);
        test_support::write_executable(&path, &format!("#!/bin/sh\n{body}\n"));
        path
    }

    fn tree(&self, version: &str) -> PathBuf {
        let release = tracy_versions::release(version.parse().unwrap()).unwrap();
        test_support::write_stand_in_tree(&self.path("tree"), release);
        self.path("tree")
    }
}

fn digest(bytes: &[u8]) -> String {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    Digest::of_file(file.path()).unwrap().to_string()
}

/// A zip without execute bits, as upstream's may be.
fn zip(files: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_ref()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// An archive with a capture program. The real one finds its libraries only where it is, so a script runs it.
fn prebuilt(protocol: u32) -> Vec<u8> {
    let real = capture(protocol);
    if cfg!(windows) {
        return zip(&[(&exe("tracy-capture"), fs::read(real).unwrap())]);
    }
    zip(&[("tracy-capture", &format!("#!/bin/sh\nexec '{}' \"$@\"\n", real.display()))])
}

fn tar(fill: impl FnOnce(&mut tar::Builder<GzEncoder<Vec<u8>>>)) -> Vec<u8> {
    let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    fill(&mut builder);
    builder.into_inner().unwrap().finish().unwrap()
}

fn add_to_capture_project(tree: &Path, lines: &str) {
    let project = tree.join("capture/CMakeLists.txt");
    fs::write(&project, fs::read_to_string(&project).unwrap() + lines).unwrap();
}

fn source_archive(tree: &Path) -> Vec<u8> {
    tar(|builder| builder.append_dir_all("tracy-0.15.0", tree).unwrap())
}

/// The name of another release's prebuilt archive.
fn prebuilt_of(version: &str) -> String {
    PREBUILT.replace("0.15.0", version)
}
