//! A folder with a program to sample, and what its trace says.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use test_support::{Contents, SampledStack, sampled_stacks};

use crate::support::{Ran, run, tools, wrapped};

pub const METHODS: [&str; 2] = ["perf", "ptrace"];

pub struct Place(tempfile::TempDir);

pub fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/programs").join(name)
}

/// The line of a program that has this comment.
pub fn line_of(file: &str, comment: &str) -> u64 {
    let text = fs::read_to_string(source(file)).unwrap();
    text.lines().position(|line| line.contains(&format!("/* {comment} */"))).unwrap() as u64 + 1
}

/// `command` without root's privileges, and without what `more` lists for [`test_support::restrict`].
pub fn restricted(more: &str, command: &Command) -> Command {
    wrapped(&[test_support::restrict().to_str().unwrap(), &format!("privileges,{more}")], command)
}

impl Place {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With `sampled`, built as usual.
    pub fn new() -> Self {
        let place = Self::empty();
        place.compile("sampled.c", "-g -o sampled");
        place
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Without frame pointers, as is the compiler's default.
    pub fn compile(&self, file: &str, flags: &str) {
        fs::copy(source(file), self.path(file)).unwrap();
        self.shell(&format!("cc -O2 -fomit-frame-pointer -pthread {file} {flags}"));
    }

    pub fn shell(&self, script: &str) {
        run(Command::new("sh").args(["-c", script]).current_dir(self.0.path())).exits(0);
    }

    pub fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(self.0.path());
        restricted("", &command)
    }

    /// The words of `line` are the arguments.
    pub fn tools(&self, line: &str) -> Command {
        restricted("", &tools(self.0.path(), &Vec::from_iter(line.split(' '))))
    }

    /// Records into `out.tracy`.
    pub fn record(&self, method: &str, command: &str) -> Ran {
        run(&mut self.tools(&format!("record -o out.tracy --sampler {method} -- {command}")))
    }

    /// `arguments` start with the trace.
    pub fn report(&self, arguments: &str) -> Report {
        Report(run(&mut self.tools(&format!("report --format json {arguments}"))).exits(0).json())
    }

    pub fn contents(&self) -> Contents {
        Contents::read(self.path("out.tracy"))
    }

    /// Those of `out.tracy`, of which there must be some.
    pub fn stacks(&self) -> Vec<SampledStack> {
        let stacks = sampled_stacks(&self.contents());
        assert!(stacks.len() >= 20, "{stacks:?}");
        stacks
    }

    /// The names of its traces and partial files.
    pub fn files(&self) -> Vec<String> {
        let names = fs::read_dir(self.0.path())
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<_> = names.filter(|name| name.contains(".tracy")).collect();
        names.sort();
        names
    }
}

pub struct Report(pub Value);

impl Report {
    pub fn rows(&self, list: &str) -> impl Iterator<Item = &Value> {
        self.0[list].as_array().unwrap().iter()
    }

    pub fn named(&self, list: &str, name: &str) -> &Value {
        self.rows(list)
            .find(|row| row["name"] == name)
            .unwrap_or_else(|| panic!("no `{name}` in {:#}", self.0[list]))
    }

    pub fn line(&self, file: &str, comment: &str) -> Option<&Value> {
        let is_it = |row: &&Value| {
            row["line"] == line_of(file, comment) && row["file"].as_str().unwrap().ends_with(file)
        };
        self.rows("hot_lines").find(is_it)
    }

    /// The time on the line with this comment.
    pub fn ms(&self, file: &str, comment: &str) -> f64 {
        self.line(file, comment).map_or(0.0, |row| ms(&row["self_ns"]))
    }

    /// The programs count their own CPU time, so this holds on a busy machine too.
    #[track_caller]
    pub fn assert_about(&self, file: &str, comment: &str, planted_ms: f64) {
        let found = self.ms(file, comment);
        let range = 0.7 * planted_ms..1.25 * planted_ms + 20.0;
        assert!(
            range.contains(&found),
            "`{comment}` has {found} ms: {:#}{:#}",
            self.0["hot_lines"],
            self.0["warnings"]
        );
    }

    pub fn warnings(&self) -> Vec<&str> {
        self.rows("warnings").map(|warning| warning["code"].as_str().unwrap()).collect()
    }
}

pub fn ms(ns: &Value) -> f64 {
    ns.as_f64().unwrap_or_else(|| panic!("{ns} is no time")) / 1e6
}

/// The share of `stacks` for which this holds.
pub fn share(stacks: &[SampledStack], holds: impl Fn(&SampledStack) -> bool) -> f64 {
    stacks.iter().filter(|stack| holds(stack)).count() as f64 / stacks.len() as f64
}
