//! What the tests of the commands share.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub use test_support::{Ran, Running, run, wait_until};
use tracy_versions::Release;

/// The folder of `tracy-instrument`, spelt so that a Cargo for Linux finds it from under Wine too.
pub const LIBRARY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tracy-instrument");

/// `tracy-tools` with these arguments, run in `folder`.
pub fn tools(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tracy-tools"));
    command.args(arguments).current_dir(folder).env("TRACY_TOOLS_OFFLINE", "1");
    command.env("TRACY_TOOLS_HOME", folder.join("store")).env_remove("TRACY_TOOLS_VERSION");
    command
}

/// `tracy-tools record` on a port of its own. Without one, a client takes one of the twenty default
/// ports, which tests that run at the same time could use up.
pub fn record(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = tools(folder, &["record", "--port", &test_support::free_port().to_string()]);
    command.args(arguments);
    command
}

/// `command`, started by another such as `env`, in the same folder and with the same variables.
#[cfg(target_os = "linux")]
pub fn wrapped(wrapper: &[&str], command: &Command) -> Command {
    let mut outer = Command::new(wrapper[0]);
    outer.args(&wrapper[1..]).arg(command.get_program()).args(command.get_args());
    outer.current_dir(command.get_current_dir().unwrap());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => outer.env(name, value),
            None => outer.env_remove(name),
        };
    }
    outer
}

/// Sends a second SIGTERM, once the process has handled the first. A third could end it as it exits.
pub fn insist(process: &Running) {
    // One that follows within half a second counts as the same request.
    std::thread::sleep(std::time::Duration::from_millis(600));
    process.signal("TERM");
}

/// A Cargo package outside the workspace. All of them share a target folder, so each needs its own name.
pub struct Package {
    pub root: PathBuf,
}

impl Package {
    pub fn new(name: &str, manifest: &str, files: &[(&str, &str)]) -> Self {
        let root = test_support::tools_dir().join("packages é").join(name);
        let _ = fs::remove_dir_all(&root);
        let header = format!(
            "[workspace]\n[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2024'\n"
        );
        for (path, text) in [("Cargo.toml", &*format!("{header}{manifest}"))].iter().chain(files) {
            fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
            fs::write(root.join(path), text).unwrap();
        }
        Self { root }
    }

    /// One that uses `tracy-instrument` as the README says.
    pub fn instrumented(name: &str, files: &[(&str, &str)]) -> Self {
        let manifest = format!(
            "[dependencies]\ntracy-instrument.path = {LIBRARY:?}\n[features]\ntracy = ['tracy-instrument/tracy']\n"
        );
        Self::new(name, &manifest, files)
    }

    pub fn lock_file(&self) -> String {
        fs::read_to_string(self.root.join("Cargo.lock")).unwrap()
    }

    pub fn append(&self, file: &str, text: &str) {
        let path = self.root.join(file);
        fs::write(&path, fs::read_to_string(&path).unwrap() + text).unwrap();
    }

    pub fn tools(&self, arguments: &[&str]) -> Command {
        let mut command = tools(&self.root, arguments);
        command.env("CARGO_TARGET_DIR", test_support::tools_dir().join("nested-target"));
        command
    }
}

/// Runs plain Cargo, which must succeed.
pub fn cargo(package: &Package, arguments: &str) {
    let mut command = Command::new(test_support::cargo());
    command.args(arguments.split(' ')).current_dir(&package.root);
    run(command.env("CARGO_TARGET_DIR", test_support::tools_dir().join("nested-target"))).exits(0);
}

/// One of `programs/`, linked with the client of this Tracy release.
pub fn program(name: &str, version: &str, defines: &[&str]) -> String {
    let executable =
        test_support::compile_with_client(program_source(name), release(version), defines);
    executable.to_str().unwrap().into()
}

/// `programs/tool.cpp`, as one of Tracy's tools, such as `tracy-capture`.
pub fn stand_in(tool: &str, version: &str) -> PathBuf {
    let banner = if tool == "tracy-profiler" { "Tracy Profiler" } else { tool };
    let protocol = release(version).protocol;
    let defines = format!(
        "#define BANNER {banner:?}\n#define VERSION {version:?}\n#define PROTOCOL {protocol}\n"
    );
    test_support::compile_plain(tool, &(defines + include_str!("programs/tool.cpp")))
}

/// The real capture program on Linux. Elsewhere no package has one, so it is a stand-in.
pub fn capture(protocol: u32) -> PathBuf {
    if cfg!(target_os = "linux") {
        return test_support::upstream_capture(protocol);
    }
    stand_in("tracy-capture", if protocol == 66 { "0.11.0" } else { "0.15.0" })
}

/// The name of an executable's file.
pub fn exe(name: &str) -> String {
    format!("{name}{EXE_SUFFIX}")
}

pub fn file_url(path: &Path) -> String {
    let path = path.display().to_string().replace(std::path::MAIN_SEPARATOR, "/");
    format!("file:///{}", path.trim_start_matches('/')).replace(' ', "%20")
}

/// Sets a file's date to 1970. On Windows, that takes a file that is open for writing.
pub fn make_old(path: &Path) {
    let file = fs::File::options().write(true).open(path).unwrap();
    file.set_modified(std::time::UNIX_EPOCH).unwrap();
}

pub fn program_source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/it/programs/{name}.cpp"))
}

pub fn release(version: &str) -> &'static Release {
    tracy_versions::release(version.parse().unwrap()).unwrap()
}
