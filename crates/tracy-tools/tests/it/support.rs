use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// `tracy-tools` with these arguments, run in `folder`.
pub fn tools(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tracy-tools"));
    command.args(arguments).current_dir(folder).env("TRACY_TOOLS_OFFLINE", "1");
    command.env("TRACY_TOOLS_HOME", folder.join("store")).env_remove("TRACY_TOOLS_VERSION");
    command
}

/// What a command did.
#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            status: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

pub fn run(command: &mut Command) -> Ran {
    command.output().expect("the command starts").into()
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "`{text}` is not in:\n{}", self.stderr);
        self
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).expect("stdout is JSON")
    }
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
        let library = test_support::workspace_root().join("crates/tracy-instrument");
        let manifest = format!(
            "[dependencies]\ntracy-instrument.path = {library:?}\n[features]\ntracy = ['tracy-instrument/tracy']\n"
        );
        Self::new(name, &manifest, files)
    }

    pub fn tools(&self, arguments: &[&str]) -> Command {
        let mut command = tools(&self.root, arguments);
        command.env("CARGO_TARGET_DIR", test_support::tools_dir().join("nested-target"));
        command
    }
}

/// One of `programs/`, linked with the client of this Tracy release.
pub fn program(name: &str, release: &str, defines: &[&str]) -> String {
    let source =
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/it/programs/{name}.cpp"));
    let release = tracy_versions::release(release.parse().unwrap()).unwrap();
    test_support::compile_with_client(source, release, defines).to_str().unwrap().into()
}

/// A process that a failing test does not leave behind.
pub struct Running(pub Option<std::process::Child>);

impl Running {
    pub fn start(command: &mut Command) -> Self {
        use std::process::Stdio;
        Self(Some(
            command
                .stdin(Stdio::null())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap(),
        ))
    }

    /// Starts a client that waits for a recorder, and returns its port too.
    pub fn client(program: &str, arguments: &[&str]) -> (Self, String) {
        let port = test_support::free_port().to_string();
        (
            Self::start(
                Command::new(program)
                    .args(arguments)
                    .env("TRACY_PORT", &port)
                    .env("TRACY_NO_EXIT", "1"),
            ),
            port,
        )
    }

    pub fn signal(&self, name: &str) {
        run(Command::new("sh")
            .args(["-c", &format!("kill -{name} {}", self.0.as_ref().unwrap().id())]))
        .exits(0);
    }

    pub fn finish(mut self) -> Ran {
        wait_until("the process ends", || self.0.as_mut().unwrap().try_wait().unwrap().is_some());
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

/// The limit only turns a hang into a failure.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let started = std::time::Instant::now();
    while !condition() {
        assert!(started.elapsed().as_secs() < 120, "waited in vain until {what}");
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}
