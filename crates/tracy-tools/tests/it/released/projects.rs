//! Cargo projects whose client crates are empty, so that no registry and no C++ is needed.

use crate::released::sandbox::Sandbox;

const PRIVATE: &str = "features = ['enable', 'only-localhost']";
const FEATURES: &str = "[features]\nenable = []\nonly-localhost = []\nbroadcast = []\n";

/// Writes its last argument to `seen`. It holds the text by which a linked client is recognised.
pub const PROGRAM: &str = r#"fn main() {
    std::hint::black_box("Tracy Profiler\0");
    std::fs::write("seen", std::env::args().last().unwrap()).unwrap();
}"#;

/// A sandbox with a project for each finding of `check`, and `good`, which has none.
pub fn with_projects() -> Sandbox {
    let sandbox = Sandbox::new();
    write_registry(&sandbox);
    let sys = |version| dependency("sys", "tracy-client-sys", version);
    let old = dependency("old", "tracy-client", "=0.18.5");
    let new = dependency("new", "tracy-client", "=0.19.1");

    write_project(&sandbox, "good", &sys("=0.28.0"));
    write_project(&sandbox, "none", "");
    write_project(&sandbox, "two", &format!("{old}{new}"));
    write_project(&sandbox, "pair", &new);
    // Cargo ignores `--precise` for vendored crates, so the lock file is edited.
    let lock = String::from_utf8(sandbox.read("pair/Cargo.lock")).unwrap();
    sandbox.write("pair/Cargo.lock", lock.replace("0.31.0", "0.28.0"));
    let exposed = "tracy-client-sys = { version = '=0.28.0', features = ['enable', 'broadcast'] }";
    write_project(&sandbox, "exposed", exposed);
    for (name, version) in [("asked", "# ours\nv0.14.0\n"), ("invalid", "latest\n")] {
        write_project(&sandbox, name, &sys("=0.28.0"));
        sandbox.write(&format!("{name}/.tracy-version"), version);
    }

    write_package(&sandbox, "members/member", "member", "0.1.0", &format!("[dependencies]\n{new}"));
    write_project(&sandbox, "members", &format!("{old}[workspace]\nmembers = ['member']"));

    for name in ["newer", "unknown"] {
        write_package(&sandbox, &format!("{name}-sys"), "tracy-client-sys", "0.99.0", FEATURES);
        let by_path = format!("tracy-client-sys = {{ path = '../{name}-sys', {PRIVATE} }}");
        write_project(&sandbox, name, &by_path);
    }
    sandbox.write("newer-sys/tracy/common/TracyVersion.hpp", "Major = 0\nMinor = 99\nPatch = 0");
    sandbox.write("newer-sys/tracy/common/TracyProtocol.hpp", "ProtocolVersion = 999;");

    if cfg!(windows) {
        let text =
            "#include <stdio.h>\nint main() { fputs(\"error: out of luck\", stderr); return 101; }";
        let program = test_support::compile_plain("failing-cargo", text);
        std::fs::copy(program, sandbox.path("failing-cargo.exe")).unwrap();
    } else {
        sandbox.write_script("failing-cargo", "echo 'error: out of luck' >&2; exit 101");
    }
    sandbox
}

fn dependency(key: &str, package: &str, version: &str) -> String {
    format!("{key} = {{ package = '{package}', version = '{version}', {PRIVATE} }}\n")
}

/// Vendored crates count as those of the registry that they replace.
fn write_registry(sandbox: &Sandbox) {
    let config = "source.crates-io.replace-with = 'vendor'\nsource.vendor.directory = 'vendor'";
    sandbox.write(".cargo/config.toml", config);
    let publish = |name: &str, version: &str, rest: &str| {
        let folder = format!("vendor/{name}-{version}");
        write_package(sandbox, &folder, name, version, rest);
        sandbox.write(&format!("{folder}/.cargo-checksum.json"), r#"{"files": {}}"#);
    };
    for version in ["0.28.0", "0.29.0", "0.31.0"] {
        publish("tracy-client-sys", version, FEATURES);
    }
    for (version, limit) in [("0.18.5", "0.30"), ("0.19.1", "0.32")] {
        let sys = dependency("sys", "tracy-client-sys", &format!(">=0.23, <{limit}"));
        publish("tracy-client", version, &format!("{FEATURES}[dependencies]\n{sys}"));
    }
}

fn write_project(sandbox: &Sandbox, name: &str, dependencies: &str) {
    write_package(sandbox, name, name, "0.1.0", &format!("[dependencies]\n{dependencies}"));
    sandbox.write(&format!("{name}/src/main.rs"), PROGRAM);
    sandbox.run(&format!("cd {name}; cargo generate-lockfile")).exits(0);
}

fn write_package(sandbox: &Sandbox, folder: &str, name: &str, version: &str, rest: &str) {
    let package = format!("[package]\nname = '{name}'\nversion = '{version}'\nedition = '2021'\n");
    sandbox.write(&format!("{folder}/Cargo.toml"), package + rest);
    sandbox.write(&format!("{folder}/src/lib.rs"), "");
}
