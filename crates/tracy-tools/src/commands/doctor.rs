//! `doctor`: what this machine can do, and the command for each thing that it cannot.

mod answer;
mod build;
mod cuda;
#[cfg(target_os = "linux")]
mod display;

use std::env;
use std::net::{Ipv4Addr, TcpListener};

use serde_json::json;
use tracy_install::{Environment, Store, Tool};
use tracy_report::Escaped;
use tracy_sample::Method;
use tracy_versions::Version;

use self::answer::Answer;
use self::build::Outlook;
use super::format::Format;
use super::tools::VersionArg;
use crate::cargo::{Cargo, CargoOptions};
use crate::check::Inspection;
use crate::diagnostic::{Diagnostic, Result};
use crate::fs::shell_word;
use crate::resolve::{self, Reason, Resolved};
use crate::{check, platform, toolchain, ui};

/// The version of the JSON output.
const SCHEMA: u32 = 1;
const SHIMS: [Tool; 3] = [Tool::Capture, Tool::CsvExport, Tool::Profiler];

#[derive(clap::Args)]
pub struct Args {
    /// How to print the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    version: VersionArg,
}

struct Check {
    /// Stable: scripts match on it.
    code: &'static str,
    title: &'static str,
    answer: Answer,
}

/// Exits with 1 only if nothing can be recorded, since the rest is optional.
pub fn doctor(args: Args) -> Result<u8> {
    let resolved = resolve::resolve(args.version.tracy);
    let lockstep = check_lockstep(&resolved, args.version.tracy);
    let tracy = resolved.unwrap_or_else(|_| resolve::default_version());
    let loopback = try_loopback();
    let status = if loopback.is_ok() { 0 } else { 1 };
    let environment = Environment::default();
    let outlook = Outlook::of(tracy.version);
    let checks = [
        ("lockstep", "project in lockstep", lockstep),
        ("record", "record", loopback.and_then(|()| can_record(&tracy))),
        ("build-client", "build instrumented programs", can_build_client(&environment)),
        ("timer", "use the CPU's timer", check_timer()),
        ("sample", "sample", can_sample(&tracy)),
        ("cuda", "profile CUDA", cuda::can_profile()),
        ("build-tools", "build Tracy's tools", outlook.can_build(Tool::Capture)),
        ("gui", "show the GUI", can_show_gui(&tracy, &outlook)),
        ("path", "shims first on PATH", shims_come_first()),
    ];
    let checks = checks.map(|(code, title, answer)| Check { code, title, answer });
    match args.format {
        Format::Text => checks.iter().try_for_each(|check| ui::print_line(check.line()))?,
        Format::Json => {
            let checks = checks.each_ref().map(Check::json);
            let version = tracy.version.to_string();
            let document = json!({"schema": SCHEMA, "tracy_version": version, "checks": checks});
            ui::print_line(format_args!("{document:#}"))?;
        }
    }
    Ok(status)
}

impl Check {
    fn line(&self) -> String {
        let (Ok(message) | Err(message)) = &self.answer;
        let yes_or_no = if self.answer.is_ok() { "yes" } else { "no" };
        format!("{yes_or_no:<4}{:<29}{}", self.title, Escaped(message))
    }

    fn json(&self) -> serde_json::Value {
        let (Ok(message) | Err(message)) = &self.answer;
        json!({"code": self.code, "ok": self.answer.is_ok(), "message": message})
    }
}

fn check_lockstep(resolved: &Result<Resolved>, flag: Option<Version>) -> Answer {
    let resolved = resolved
        .as_ref()
        .map_err(|error| format!("{}. Run `cargo tracy check`.", error.message))?;
    // There is none where `check` needs the network or would change the project.
    let options = CargoOptions { workspace: true, frozen: true, ..CargoOptions::default() };
    let inspection = Cargo::new(options).and_then(|cargo| check::check(&cargo, flag)).ok();
    if let Some(warning) = resolved.warnings.first() {
        return Err(format!("{}. Run `cargo tracy check`.", warning.message));
    }
    if inspection.as_ref().is_some_and(Inspection::has_errors) {
        return Err("The project is out of lockstep. Run `cargo tracy check`.".into());
    }
    let origin = resolved.origin();
    let is_from_client = matches!(resolved.reason, Reason::Client(_));
    if inspection.map_or(is_from_client, |inspection| inspection.is_in_lockstep()) {
        return Ok(origin);
    }
    Err(format!("No Tracy client was found here to check. {origin}."))
}

fn try_loopback() -> Result<(), String> {
    let connected = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
        .and_then(|listener| std::net::TcpStream::connect(listener.local_addr()?));
    connected.map(drop).map_err(|error| {
        format!(
            "Loopback does not work ({error}). In a network namespace, run `ip link set lo up`."
        )
    })
}

fn can_record(tracy: &Resolved) -> Answer {
    let unsupported = tracy.protocol.filter(|protocol| !tracy_record::PROTOCOLS.contains(protocol));
    let Some(protocol) = unsupported else {
        return Ok("loopback works, and the built-in recorder needs nothing else".into());
    };
    match toolchain::require_by_protocol(Tool::Capture, protocol, "") {
        Ok(_) => Ok(format!("loopback works, but protocol {protocol} needs `--engine upstream`")),
        Err(_) => Err(format!(
            "The built-in recorder lacks the project's protocol, {protocol}. Adopt that Tracy's capture \
             program with `cargo tracy link PATH --as VERSION`, and pass `--engine upstream`."
        )),
    }
}

fn can_build_client(environment: &Environment) -> Answer {
    let fix = if cfg!(target_env = "msvc") {
        "Install Visual Studio's \"Desktop development with C++\""
    } else {
        "Install a C++ compiler, such as `g++` or `clang++`, or name one in `CXX`"
    };
    match tracy_install::try_client_compiler(environment) {
        Ok(compiler) => Ok(format!("`{}` compiles and links C++", compiler.display())),
        Err(problem) => Err(format!("{problem}. {fix}.")),
    }
}

fn check_timer() -> Answer {
    if !platform::has_invariant_timer() {
        return Err("There is no invariant TSC, so a client exits at start unless it has the `timer-fallback` feature. \
                    `cargo tracy run` and `tracy-instrument` turn that on."
            .into());
    }
    Ok("it ticks at a constant rate".into())
}

/// Tries both methods of our sampler. Where there is none, it is about the client's.
fn can_sample(tracy: &Resolved) -> Answer {
    if !tracy_sample::IS_SUPPORTED {
        return can_client_sample(tracy);
    }
    match [Method::Perf, Method::Ptrace].map(tracy_sample::try_method) {
        [Ok(()), Ok(())] => Ok("`perf_event_open` works, and so does `ptrace`".into()),
        [Ok(()), Err(ptrace)] => Ok(format!("`perf_event_open` works, though {ptrace}")),
        [Err(perf), Ok(())] => Ok(format!("`ptrace` works, at a lower rate, though {perf}")),
        [Err(perf), Err(ptrace)] => {
            Err(format!("Only zones can be recorded, as {perf}, and {ptrace}."))
        }
    }
}

fn can_client_sample(tracy: &Resolved) -> Answer {
    #[cfg(windows)]
    if platform::is_elevated() {
        return Ok("this prompt is elevated".into());
    }
    match tracy.protocol.map(tracy_record::sampling_obstacle) {
        Some(Some(obstacle)) => Err(obstacle),
        Some(None) => Ok(format!("no known obstacle for Tracy {}", tracy.version)),
        None => Err(format!(
            "What Tracy {} needs is not known. Run `cargo install tracy-tools`.",
            tracy.version
        )),
    }
}

fn can_show_gui(tracy: &Resolved, outlook: &Outlook) -> Answer {
    let installed = Store::from_env().ok().and_then(|store| {
        store.find(tracy.version, Tool::Profiler).or_else(|| {
            Some(toolchain::find_by_protocol(&store, Tool::Profiler, tracy.protocol?)?.1)
        })
    });
    let available = match installed {
        Some(path) => match tracy_install::identify(Tool::Profiler, &path) {
            Ok(_) => Ok(format!("it is installed as `{}`", path.display())),
            Err(error) => Err(format!(
                "{}. Install it again with `--force`, or link another.",
                Diagnostic::from(error).message
            )),
        },
        None => outlook.can_get_gui(),
    };
    #[cfg(target_os = "linux")]
    if let Some(problem) = display::problem(&Environment::default()) {
        let more = available.err().map(|problem| format!(" {problem}")).unwrap_or_default();
        return Err(format!(
            "{problem} Use `ssh -X`, or run `cargo tracy view TRACE` on a desktop.{more}"
        ));
    }
    available
}

fn shims_come_first() -> Answer {
    let own_folder =
        env::current_exe().ok().and_then(|exe| Some(exe.parent()?.to_owned())).unwrap_or_default();
    for tool in SHIMS {
        let Ok(first) = which::which_global(tool.file_name()) else {
            return Err(format!("`{tool}` is not on PATH. Add `{}` to it.", own_folder.display()));
        };
        if first.canonicalize().ok() != own_folder.join(tool.file_name()).canonicalize().ok() {
            let word = shell_word(&first);
            let first = first.display();
            let own = own_folder.display();
            return Err(format!(
                "`{first}` comes before ours. Put `{own}` first on PATH; `cargo tracy link {word}` keeps that one in use."
            ));
        }
    }
    Ok(format!("they are in `{}`", own_folder.display()))
}
