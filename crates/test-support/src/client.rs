//! Tracy's client, of any release that a `tracy-client-sys` crate holds.

use std::env::{self, consts::EXE_SUFFIX};
use std::fs;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use tracy_versions::Release;

use crate::cache::{hash, once, run_step};
use crate::command::cargo;

/// Keeps every test program from broadcasting and from system-wide tracing.
const COMMON_DEFINES: [&str; 3] = ["TRACY_ENABLE", "TRACY_NO_BROADCAST", "TRACY_NO_CONTEXT_SWITCH"];
/// What a client needs of the system.
const LIBRARIES: &[&str] =
    if cfg!(windows) { &["-lws2_32", "-ldbghelp", "-lsecur32"] } else { &["-ldl"] };

/// The folder with `release`'s client: `TracyClient.cpp`, `tracy/`, `client/` and `common/`.
pub fn client_source(release: &Release) -> PathBuf {
    let crates = release.crates.unwrap_or_else(|| panic!("no crate holds {}", release.version));
    let version = crates.client_sys.last;
    let folder = once(&format!("tracy-client-sys-{version}"), |folder| {
        // A workspace of its own, so that our Cargo.lock keeps a single client.
        let manifest = format!(
            "[package]\nname = 'fetch'\nedition = '2024'\n[lib]\npath = 'unused.rs'\n[workspace]\n\
             [dependencies]\ntracy-client-sys = '={version}'\n"
        );
        fs::write(folder.join("Cargo.toml"), manifest).expect("write a manifest");
        let json = run_step(
            Command::new(cargo())
                .args([
                    "metadata",
                    "--format-version=1",
                    "--filter-platform=x86_64-unknown-linux-gnu",
                ])
                .current_dir(folder),
        );
        let metadata: serde_json::Value = serde_json::from_slice(&json).expect("Cargo prints JSON");
        let packages = metadata["packages"].as_array().expect("Cargo lists packages");
        let manifest = packages
            .iter()
            .find(|package| package["name"] == "tracy-client-sys")
            .and_then(|package| package["manifest_path"].as_str())
            .expect("Cargo lists the dependency");
        // Copied, because Cargo may clean its own cache while `target/` stays.
        copy_folder(&Path::new(manifest).with_file_name("tracy"), &folder.join("tracy"));
    });
    folder.join("tracy")
}

/// Compiles one C++17 file, links it with `release`'s client and returns the executable.
///
/// The executable is named after the file. The file includes `tracy/Tracy.hpp`; headers of its own
/// are not tracked by the cache. Each extra define is `NAME` or `NAME=VALUE`. The client always
/// listens on loopback only, does not broadcast and does not trace context switches.
pub fn compile_with_client(
    source_file: impl AsRef<Path>,
    release: &Release,
    extra_defines: &[&str],
) -> PathBuf {
    compile(source_file.as_ref(), release, &[&["TRACY_ONLY_LOCALHOST"], extra_defines].concat())
}

/// As [`compile_with_client`], but the client listens on every interface. Run the program only in
/// a `NetworkNamespace`.
pub fn compile_with_remote_client(source_file: impl AsRef<Path>, release: &Release) -> PathBuf {
    compile(source_file.as_ref(), release, &[])
}

fn compile(source_file: &Path, release: &Release, extra_defines: &[&str]) -> PathBuf {
    let source_file = &path::absolute(source_file).expect("a source file has a path");
    let text = fs::read(source_file)
        .unwrap_or_else(|error| panic!("cannot read `{}`: {error}", source_file.display()));
    let client = client_source(release);
    let mut defines = [COMMON_DEFINES.as_slice(), extra_defines].concat();
    defines.sort_unstable();
    defines.dedup();
    let compiler = || {
        let mut command = cxx();
        command.args(["-std=c++17", "-O2", "-g1", "-fno-omit-frame-pointer", "-pthread", "-I"]);
        command.arg(&client).args(defines.iter().map(|define| format!("-D{define}")));
        command
    };

    let client_name = format!("client-{}-{}", release.version, hash(format!("{:?}", compiler())));
    let object = once(&client_name, |folder| {
        let source = client.join("TracyClient.cpp");
        run_step(compiler().arg("-c").arg(source).arg("-o").arg(folder.join("client.o")));
    })
    .join("client.o");

    let mut name = source_file.file_stem().expect("a source file has a name").to_owned();
    name.push(EXE_SUFFIX);
    // The path is an input too: it ends up in the program's source locations.
    once(&format!("program-{}", hash((&client_name, source_file, text))), |folder| {
        run_step(
            compiler()
                .arg(source_file)
                .arg(object)
                .args(LIBRARIES)
                .arg("-o")
                .arg(folder.join(&name)),
        );
    })
    .join(name)
}

/// Compiles a C++17 program that has no client, and returns the executable `name`.
pub fn compile_plain(name: &str, text: &str) -> PathBuf {
    let executable = format!("{name}{EXE_SUFFIX}");
    once(&format!("{name}-{}", hash(text)), |folder| {
        fs::write(folder.join("main.cpp"), text).expect("write a source file");
        let arguments = ["-std=c++17", "main.cpp", "-o", &executable];
        run_step(cxx().args(arguments).args(LIBRARIES).current_dir(folder));
    })
    .join(executable)
}

fn cxx() -> Command {
    Command::new(env::var_os("CXX").unwrap_or_else(|| "c++".into()))
}

/// Copies a folder with all that is in it.
pub fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).expect("create a folder");
    for entry in fs::read_dir(from).expect("list a folder") {
        let entry = entry.expect("list a folder");
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &to.join(entry.file_name()));
        } else {
            fs::copy(entry.path(), to.join(entry.file_name())).expect("copy a file");
        }
    }
}
