//! A program that a command records, once or many times.

use std::collections::HashSet;
use std::ffi::OsString;
use std::process::Command;
use std::time::Duration;

use tracy_trace::conventions::RunLabel;

use crate::cargo::{Executable, Purpose};
use crate::session::{self, Ports};

/// With one of these, a test harness runs no test.
const LISTING_FLAGS: [&str; 3] = ["--list", "--help", "-h"];

pub struct Subject<'a> {
    /// Without a turn.
    pub label: RunLabel,
    pub ports: Ports,
    /// See [`session::Plan::min_sampled`].
    pub min_sampled: Option<Duration>,
    start: Start<'a>,
}

enum Start<'a> {
    /// With its arguments.
    Built(&'a Executable, &'a [OsString]),
    /// A program and its arguments.
    Line(&'a OsString, &'a [OsString]),
}

impl<'a> Subject<'a> {
    pub fn of_line(program: &'a OsString, arguments: &'a [OsString], ports: Ports) -> Self {
        Self {
            label: RunLabel::default(),
            ports,
            min_sampled: None,
            start: Start::Line(program, arguments),
        }
    }

    /// The executables of one build, with the same arguments. `has_children` is for `run`.
    pub fn all(
        executables: &'a [Executable],
        arguments: &'a [OsString],
        purpose: Purpose,
        has_children: bool,
    ) -> Vec<Self> {
        let is_suite = purpose != Purpose::Run;
        let mut taken = HashSet::new();
        let subject = |executable: &'a Executable| {
            let member =
                if is_suite { member_name(executable, purpose, &mut taken) } else { String::new() };
            // A runner may start the program as a child.
            let is_tree = is_suite || has_children || !executable.runner.is_empty();
            Self {
                label: RunLabel { member, is_bench: purpose == Purpose::Bench, turn: None },
                ports: if is_tree { Ports::Default } else { Ports::Private },
                min_sampled: is_suite.then_some(session::START_UP),
                start: Start::Built(executable, arguments),
            }
        };
        executables.iter().map(subject).collect()
    }

    pub fn executable(&self) -> Option<&'a Executable> {
        if let Start::Built(executable, _) = self.start { Some(executable) } else { None }
    }

    /// The subfolder for its runs, which is empty unless it is one of several executables that we built.
    pub fn subfolder(&self) -> &str {
        if self.executable().is_some() { &self.label.member } else { "" }
    }

    pub fn has_client(&self) -> bool {
        self.executable().is_some_and(|executable| executable.client_sys.is_some())
    }

    pub fn command(&self) -> Command {
        match self.start {
            Start::Built(executable, arguments) => executable.command(arguments),
            Start::Line(program, arguments) => {
                let mut command = Command::new(program);
                command.args(arguments);
                command
            }
        }
    }
}

/// Whether a test harness with these arguments runs no test.
pub fn only_lists(arguments: &[OsString]) -> bool {
    arguments.iter().any(|argument| LISTING_FLAGS.iter().any(|flag| argument == flag))
}

/// A library and a binary can share a name, and so can the tests of two packages.
fn member_name(executable: &Executable, purpose: Purpose, taken: &mut HashSet<String>) -> String {
    let kind = if purpose == Purpose::Bench { "bench" } else { "test" };
    let target = &executable.target_name;
    let package = executable.package_dir.file_name().unwrap_or_default().to_string_lossy();
    let plain = [format!("{kind}-{target}"), format!("{kind}-{package}-{target}")];
    let numbered = (2..u32::MAX).map(|number| format!("{kind}-{package}-{target}-{number}"));
    plain.into_iter().chain(numbered).find(|name| taken.insert(name.clone())).unwrap_or_default()
}
