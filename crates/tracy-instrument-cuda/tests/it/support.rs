use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use tempfile::TempDir;
use test_support::{Contents, CudaToolkit, Running, run, wait_for};
use tracy_record::{Connection, Control, Destination, Options};

const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/programs");

pub fn toolkit(cuda: u32) -> CudaToolkit {
    if cuda == 12 { CudaToolkit::cuda_12() } else { CudaToolkit::cuda_13() }
}

/// The domain and the name of every call that CUPTI's headers list.
pub fn callbacks(cuda: u32) -> Vec<(&'static str, String)> {
    let include = toolkit(cuda).cupti_folder().with_file_name("include");
    let mut callbacks = Vec::new();
    for domain in ["DRIVER", "RUNTIME"] {
        let header = include.join(format!("cupti_{}_cbid.h", domain.to_lowercase()));
        let header = fs::read_to_string(header).unwrap();
        let prefix = format!("CUPTI_{domain}_TRACE_CBID_");
        let words = header.lines().filter_map(|line| line.split_whitespace().next());
        let names = words.filter_map(|word| word.strip_prefix(&prefix));
        let calls = names.filter(|name| name.contains("cu"));
        callbacks.extend(calls.map(|name| (domain, name.to_owned())));
    }
    callbacks
}

/// A folder of libraries that the program takes for the machine's own.
pub struct Machine {
    pub folder: TempDir,
    cuda: u32,
}

impl Machine {
    pub fn with_driver(cuda: u32) -> Self {
        let machine = Self { folder: TempDir::new().unwrap(), cuda };
        succeed(&mut machine.compiler("driver.c", "libcuda.so.1"));
        machine
    }

    pub fn with_stand_in(cuda: u32) -> Self {
        let machine = Self::with_driver(cuda);
        let name = format!("libcupti.so.{cuda}");
        let folder = machine.folder.path();
        let mut compiler = machine.compiler("cupti.c", &name);
        let entry = |(domain, name)| format!("NAMED({domain}, {name}),\n");
        let names: String = callbacks(cuda).into_iter().map(entry).collect();
        fs::write(folder.join("names.h"), names).unwrap();
        succeed(compiler.arg("-I").arg(folder).args(toolkit(cuda).include_flags()));
        symlink(name, folder.join("libcupti.so")).unwrap();
        machine
    }

    fn compiler(&self, source: &str, library: &str) -> Command {
        let mut command = Command::new("cc");
        command.args(["-shared", "-fPIC", "-pthread"]).arg(Path::new(PROGRAMS).join(source));
        command.arg("-o").arg(self.folder.path().join(library));
        command
    }

    pub fn command(&self, scenario: &str) -> Command {
        let mut command = Command::new(launcher(scenario));
        command.arg(scenario).env_clear().env("LD_LIBRARY_PATH", self.folder.path());
        command.env("DRIVER_VERSION", (self.cuda * 1000).to_string());
        command
    }

    /// The trace, and its report as JSON.
    pub fn record(&self, scenario: &str, recorder: Recorder) -> (Contents, serde_json::Value) {
        let file = self.folder.path().join(format!("{recorder:?}.tracy"));
        let (mut program, port) = Running::start_client(&mut self.command(scenario));
        program.wait_for_output("ready");
        match recorder {
            Recorder::Upstream => test_support::record_with_upstream(port, &file),
            Recorder::Builtin => {
                let destination = Destination::create(&file).unwrap();
                let connection = wait_for("the client accepts a connection", || {
                    Connection::open(([127, 0, 0, 1], port).into(), None).ok()
                });
                // A program that hangs then fails its test.
                let mut options = Options::default();
                options.duration = Some(std::time::Duration::from_secs(120));
                let recording = connection.record(destination, &options, &Control::default());
                recording.unwrap().save().unwrap();
            }
        }
        program.finish().exits(0);
        let profile = tracy_report::Profile::read(fs::File::open(&file).unwrap(), &<_>::default());
        let mut json = Vec::new();
        profile.unwrap().write_json(&mut json).unwrap();
        (Contents::read(file), serde_json::from_slice(&json).unwrap())
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Recorder {
    Upstream,
    Builtin,
}

/// Builds the program as a crate outside the workspace.
fn launcher(scenario: &str) -> &'static Path {
    static ORDINARY: LazyLock<PathBuf> = LazyLock::new(|| build_launcher("cuda-launcher", ""));
    static ON_DEMAND: LazyLock<PathBuf> =
        LazyLock::new(|| build_launcher("cuda-on-demand", "'on-demand'"));
    if scenario == "on-demand" { &ON_DEMAND } else { &ORDINARY }
}

fn build_launcher(name: &str, features: &str) -> PathBuf {
    // Another test process may be building from the files that are about to be written.
    let _lock = test_support::lock(name);
    let root = test_support::workspace_root();
    let folder = test_support::tools_dir().join("downstream").join(name);
    let target = test_support::tools_dir().join("nested-target");
    let manifest = format!(
        "[workspace]\n[package]\nname = '{name}'\nedition = '2024'\n\
         [[bin]]\nname = '{name}'\npath = '{PROGRAMS}/launcher.rs'\n\
         [dependencies]\nlibloading = '*'\n\
         tracy-client = {{ version = '*', default-features = false }}\n\
         tracy-instrument = {{ path = {:?}, features = [{features}] }}\n\
         tracy-instrument-cuda = {{ path = {:?}, features = ['tracy'] }}\n",
        root.join("crates/tracy-instrument"),
        env!("CARGO_MANIFEST_DIR"),
    );
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    fs::copy(root.join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    succeed(cargo.arg("build").current_dir(folder).env("CARGO_TARGET_DIR", &target));
    target.join("debug").join(name)
}

/// Returns the standard output.
#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    run(command).exits(0).stdout
}
