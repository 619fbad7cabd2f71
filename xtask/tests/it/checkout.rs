use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// A Git repository with our catalog and two empty crates, in which all versions agree.
pub struct Checkout {
    dir: TempDir,
}

impl Checkout {
    pub fn new() -> Self {
        let checkout = Self { dir: TempDir::with_prefix("tracy é ").unwrap() };
        for file in ["versions.toml", ".gitmodules", "crates/tracy-versions/src/catalog.rs"] {
            let text = fs::read_to_string(test_support::workspace_root().join(file)).unwrap();
            checkout.write(file, &text);
        }
        let pin = tracy_versions::pinned();
        let crates = pin.crates.unwrap();
        let client = crates.client.last;
        let sys = crates.client_sys.last;
        let workspace = format!(
            "[workspace]\nresolver = '3'\nmembers = ['app', 'part']\n\
             [workspace.package]\nversion = '1.0.0'\n\
             [workspace.dependencies]\npart = {{ version = '=1.0.0', path = 'part' }}\n\
             tracy-client = {{ version = '>=0.17.1, <={client}', default-features = false }} # stays\n\
             tracy-client-sys = '={sys}'\n"
        );
        checkout.write("Cargo.toml", &workspace);
        let uses = "part.workspace = true\ntracy-client.workspace = true\n\
                    tracy-client-sys.workspace = true\n";
        for (name, dependencies) in [("app", uses), ("part", "")] {
            let package = format!("[package]\nname = '{name}'\nversion.workspace = true\n");
            let manifest = format!("{package}edition = '2024'\n[dependencies]\n{dependencies}");
            checkout.write(&format!("{name}/Cargo.toml"), &manifest);
            checkout.write(&format!("{name}/src/lib.rs"), "");
        }
        checkout.run(env!("CARGO"), &["generate-lockfile"]);
        checkout.run("git", &["init", "--quiet"]);
        checkout.record_submodule(pin.commit);
        checkout
    }

    pub fn path(&self, file: impl AsRef<Path>) -> PathBuf {
        self.dir.path().join(file)
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    pub fn write(&self, file: &str, text: &str) {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), text).unwrap();
    }

    pub fn record_submodule(&self, commit: &str) {
        let entry = format!("160000,{commit},vendor/tracy");
        self.run("git", &["update-index", "--add", "--cacheinfo", &entry]);
    }

    pub fn run(&self, program: &str, arguments: &[&str]) -> String {
        succeeds(isolated(program).args(arguments).current_dir(self.dir.path()))
    }

    pub fn xtask(&self, arguments: &[&str]) -> Command {
        let mut command = isolated(env!("CARGO_BIN_EXE_xtask"));
        command.arg("--root").arg(self.dir.path()).args(arguments).env("TRACY_TOOLS_OFFLINE", "1");
        command
    }
}

/// Inside a Git hook, these variables would lead Git to the real repository.
fn isolated(program: &str) -> Command {
    let mut command = Command::new(program);
    command.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").env_remove("GIT_WORK_TREE");
    command
}

pub fn succeeds(command: &mut Command) -> String {
    exits_with(0, command)
}

/// Returns both streams, with each run of spaces as one.
pub fn exits_with(code: i32, command: &mut Command) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(code), "{command:?} printed:\n{text}");
    text.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

#[track_caller]
pub fn assert_contains(output: &str, expected: &str) {
    assert!(output.contains(expected), "`{expected}` is not in:\n{output}");
}
