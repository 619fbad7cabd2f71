//! `--against`: compare the working tree with another revision, in one command.
//!
//! `base` checks that revision out and builds it. `turns` then records the two builds in turn, and compares them after
//! each of a few rounds, until the verdict is clear or the bound is reached.

mod base;
mod criterion;
mod turns;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::build::{build_with, default_runs_folder, print_all};
use super::cargo_args::CargoArgs;
use super::comparing::{ComparingArgs, Format, HEADING};
use super::flight::SINGLE_RUN_FLAGS;
use super::recording::RecordingArgs;
use super::subject::{Subject, only_lists};
use crate::cargo::{Cargo, Purpose};
use crate::diagnostic::{Diagnostic, Result};
use crate::fs::short_path;
use crate::ui;
use base::Base;
use turns::{Side, Turns};

const FIRST_TURNS: u32 = 5;
/// Without a limit there is no verdict to wait for.
const TURNS_WITHOUT_LIMIT: u32 = 10;
const DEFAULT_MAX_TURNS: u32 = 80;
/// Without `--max-repeat`, no further round starts that would end later than this.
const DEFAULT_MAX_TIME: Duration = Duration::from_secs(600);

#[derive(clap::Args)]
pub struct AgainstArgs {
    /// Build this Git revision too, run the two in turn, and print the comparison; `-o` then names the runs' folder, or a `.md`, `.json`, `.html` or `.txt` file for the comparison
    #[arg(long, value_name = "REV", conflicts_with = "open", help_heading = HEADING)]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new(), conflicts_with_all = SINGLE_RUN_FLAGS)]
    against: Option<String>,
    /// While a verdict is unsure, double the runs up to this many of each side [default: 80, within 10 minutes]
    #[arg(long, value_name = "N", requires = "against", help_heading = HEADING)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    max_repeat: Option<u32>,
    #[command(flatten)]
    comparing: ComparingArgs,
}

/// The rest of the command line.
pub struct Request {
    pub purpose: Purpose,
    pub cargo: CargoArgs,
    pub recording: RecordingArgs,
    pub arguments: Vec<OsString>,
    pub output: Option<PathBuf>,
    pub repeat: Option<u32>,
    pub has_children: bool,
}

impl AgainstArgs {
    /// Refuses the flags of a comparison where there is none, so that no gate passes for want of one.
    pub fn revision(&self) -> Result<Option<&str>> {
        if self.against.is_none() && self.comparing != ComparingArgs::default() {
            let message =
                "`--fail-above`, `--per`, `--min-share`, `--format` and `--top` need `--against`";
            return Err(Diagnostic::usage(message).hint("add `--against main`, or leave them out"));
        }
        Ok(self.against.as_deref())
    }

    /// After how many turns the sides are compared.
    fn looks(&self, repeat: Option<u32>) -> Result<Vec<u32>> {
        let has_limit = self.comparing.fail_above.is_some();
        let by_default = if has_limit { FIRST_TURNS } else { TURNS_WITHOUT_LIMIT };
        let first = repeat.unwrap_or(by_default.min(self.max_repeat.unwrap_or(u32::MAX)));
        let most = self.max_repeat.unwrap_or(first.max(DEFAULT_MAX_TURNS));
        if most < first {
            return Err(Diagnostic::usage("`--max-repeat` is less than `--repeat`")
                .hint("raise it, or leave it out"));
        }
        // A single turn cannot measure noise, so it decides nothing if more are allowed.
        let first = if has_limit { first.max(2).min(most) } else { first };
        let next =
            |&turns: &u32| (has_limit && turns < most).then(|| turns.saturating_mul(2).min(most));
        Ok(std::iter::successors(Some(first), next).collect())
    }

    pub fn compare(&self, revision: &str, request: Request) -> Result<u8> {
        let Request { purpose, arguments, recording, .. } = request;
        if purpose != Purpose::Run && only_lists(&arguments) {
            return Err(Diagnostic::usage("a listing runs nothing that could be compared")
                .hint("leave out `--against`"));
        }
        let is_file =
            |path: &&Path| *path == Path::new("-") || Format::by_extension(path).is_some();
        let file = request.output.as_deref().filter(is_file);
        let mut comparing = self.comparing.check(file)?;
        comparing.try_output()?;
        let looks = self.looks(request.repeat)?;
        comparing.rules.looks = looks.len();
        let engine = recording.engine();
        let need = recording.client_need(engine)?;

        let flag = request.cargo.explicit;
        let cargo = Cargo::new(request.cargo.into())?;
        let base = Base::find(&cargo, revision)?;
        let built = build_with(&cargo, purpose, flag, &need)?;
        print_all(&cargo, &built.build.warnings);
        let base_built = base.build(&cargo, &built.build, purpose, flag, &need)?;
        let sides = [&base_built.built, &built].map(|built| {
            let mut subjects =
                Subject::all(&built.build.executables, &arguments, purpose, request.has_children);
            subjects.retain(|subject| need.allows(subject.has_client()));
            Ok::<_, Diagnostic>(Side { subjects, options: recording.options(engine, Some(built))? })
        });
        let [base_side, new_side] = sides;
        let folder = match request.output.as_ref().filter(|_| file.is_none()) {
            Some(folder) => folder.clone(),
            None => default_runs_folder(&built.build, purpose, "against"),
        };
        let turns = Turns {
            sides: [base_side?, new_side?],
            names: [base.name.clone(), "the working tree".into()],
            max_time: self.max_repeat.is_none().then_some(DEFAULT_MAX_TIME),
            is_quiet: built.reporting.quiet,
        };
        let comparison = turns.record(&folder, &looks, &comparing.rules)?;
        comparing.write(&comparison)?;
        if !built.reporting.quiet {
            ui::status(
                "Saved",
                format!("the runs in {}, as `base` and `new`", short_path(&folder)),
            );
        }
        if comparison.open_members().next().is_some() {
            ui::note(
                "recording stopped at its bound with a verdict still open; `--max-repeat N` sets a higher one",
            );
        }
        comparing.judge(&comparison)
    }
}
