//! `record` as the runner that Cargo or nextest starts a test executable through.

use std::env;
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::time::Duration;

use tracy_trace::conventions::{RunLabel, without_cargo_hash};

use super::subject::{Subject, only_lists};
use crate::session::{self, Ports};

/// The flags of Rust's harness whose value is an argument of its own.
const FLAGS_WITH_VALUES: [&str; 7] =
    ["--test-threads", "--skip", "--color", "--format", "--logfile", "--shuffle-seed", "-Z"];
/// Clients share twenty ports, and a test's children need some too.
const MAX_TESTS_ON_DEFAULT_PORTS: u32 = 10;
/// A file's name has room for this, a child's name and `.partial`.
const MAX_NAME_BYTES: usize = 160;

/// A test executable that Cargo or nextest has asked us to start.
pub struct TestRun {
    /// The same after every build.
    executable: String,
    /// What tells it from the executables of the same name.
    unique_executable: String,
    /// If only one is to run.
    test: Option<String>,
    pub is_nextest: bool,
    is_bench: bool,
}

fn target_of(program: &OsString) -> Option<&str> {
    without_cargo_hash(Path::new(program).file_name()?.to_str()?)
}

fn is_under_cargo() -> bool {
    env::var_os("CARGO_MANIFEST_DIR").is_some()
}

/// A listing runs no test. A documentation test has no name that we could know, and no line tables.
pub fn is_unrecorded(program: &OsString, arguments: &[OsString]) -> bool {
    let is_documentation =
        is_under_cargo() && Path::new(program).file_stem().is_some_and(|name| name == "rust_out");
    is_documentation || target_of(program).is_some() && only_lists(arguments)
}

impl TestRun {
    pub fn of(program: &OsString, arguments: &[OsString]) -> Option<Self> {
        let target = target_of(program).filter(|_| is_under_cargo())?;
        let is_nextest = env::var_os("NEXTEST").is_some();
        let id = env::var("NEXTEST_BINARY_ID")
            .ok()
            .filter(|_| is_nextest)
            .map(|id| id.replace('/', "::"));
        let file_name =
            || Path::new(program).file_stem().unwrap_or_default().to_string_lossy().into();
        let package = env::var("CARGO_PKG_NAME").unwrap_or_default();
        Some(Self {
            executable: id.clone().unwrap_or_else(|| format!("{package}::{target}")),
            unique_executable: id.unwrap_or_else(file_name),
            test: exact_test(arguments),
            is_nextest,
            is_bench: arguments.iter().any(|argument| argument == "--bench"),
        })
    }

    pub fn apply_to(&self, subject: &mut Subject) {
        let member = self
            .test
            .iter()
            .fold(self.executable.clone(), |executable, test| format!("{executable} {test}"));
        subject.label = RunLabel { member, is_bench: self.is_bench, turn: None };
        // A whole executable with no test to run gets a sample now and then.
        subject.min_sampled =
            Some(if self.test.is_some() { Duration::from_nanos(1) } else { session::START_UP });
        let slot =
            env::var("NEXTEST_TEST_GLOBAL_SLOT").ok().and_then(|slot| slot.parse::<u32>().ok());
        if subject.ports == Ports::Default
            && slot.is_some_and(|slot| slot >= MAX_TESTS_ON_DEFAULT_PORTS)
        {
            subject.ports = Ports::Private;
        }
    }

    /// `EXECUTABLE.TEST`, with dashes for `::`.
    pub fn file_stem(&self) -> String {
        let parts = [Some(&self.unique_executable), self.test.as_ref()].into_iter().flatten();
        let name = parts.map(|part| part.replace("::", "-")).collect::<Vec<_>>().join(".");
        let mut safe = name.replace(|c: char| !c.is_alphanumeric() && !"-_.".contains(c), "_");
        safe.truncate(safe.floor_char_boundary(MAX_NAME_BYTES));
        if safe == name {
            return name;
        }
        // Other harnesses allow any name, and two of those must not become one.
        let mut hasher = DefaultHasher::new();
        name.hash(&mut hasher);
        format!("{safe}-{:08x}", hasher.finish() as u32)
    }

    pub fn takes_for_folder(&self, output: &Path) -> bool {
        output.is_dir() || self.is_nextest && output.extension().is_none()
    }
}

fn exact_test(arguments: &[OsString]) -> Option<String> {
    let mut names = Vec::new();
    let mut rest = arguments.iter().map(|argument| argument.to_string_lossy());
    while let Some(argument) = rest.next() {
        if FLAGS_WITH_VALUES.contains(&&*argument) {
            rest.next();
        } else if !argument.starts_with('-') {
            names.push(argument.into_owned());
        }
    }
    let is_exact = arguments.iter().any(|argument| argument == "--exact");
    names.pop().filter(|_| is_exact && names.is_empty())
}
