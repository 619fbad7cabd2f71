//! What this machine can do, and the command for each thing that it cannot.

mod cuda;

use std::env;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;

use serde_json::json;
use tracy_install::{Environment, PackageManager, Probe, Store, Tool};
use tracy_report::Escaped;

use super::tools::VersionArg;
use crate::error::Result;
use crate::lockstep::{self, Resolved};
use crate::terminal::{self, Format};
use crate::{platform, shim};

const SHIMS: [Tool; 3] = [Tool::Capture, Tool::CsvExport, Tool::Profiler];

#[derive(clap::Args)]
pub struct Args {
    /// How to print the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    version: VersionArg,
}

/// `Ok` says what was seen, and `Err` what is wrong and how to fix it.
type Verdict = Result<String, String>;

/// Exits with 1 only if nothing can be recorded, since the rest is optional.
pub fn doctor(args: Args) -> Result<u8> {
    let resolved = lockstep::resolve(args.version.tracy);
    let lockstep = match &resolved {
        Ok(resolved) if resolved.warnings.is_empty() => Ok(resolved.origin()),
        Ok(_) => Err("The project is out of lockstep. Run `cargo tracy check`.".into()),
        Err(error) => Err(format!("{}. Run `cargo tracy check`.", error.parts().0)),
    };
    let tracy = resolved.unwrap_or_else(|_| lockstep::pin());
    let environment = Environment::default();
    let checks = [
        ("lockstep", "project in lockstep", lockstep),
        ("record", "record", can_record()),
        ("build-client", "build instrumented programs", can_build_client()),
        ("timer", "use the CPU's timer", has_invariant_timer()),
        ("sample", "sample", can_sample(&tracy)),
        ("cuda", "profile CUDA", cuda::can_profile()),
        ("build-tools", "build Tracy's tools", can_build(&tracy, Tool::Capture, &environment)),
        ("gui", "show the GUI", can_show_gui(&tracy, &environment)),
        ("path", "shims first on PATH", shims_come_first()),
    ];
    terminal::to_stdout(|out| match args.format {
        Format::Text => checks.iter().try_for_each(|(_, title, verdict)| {
            let (Ok(detail) | Err(detail)) = verdict;
            writeln!(
                out,
                "{:<4}{title:<29}{}",
                if verdict.is_ok() { "yes" } else { "no" },
                Escaped(detail)
            )
        }),
        Format::Json => {
            let checks = checks.each_ref().map(|(code, _, verdict)| {
                let (Ok(message) | Err(message)) = verdict;
                json!({"code": code, "ok": verdict.is_ok(), "message": message})
            });
            writeln!(
                out,
                "{:#}",
                json!({"schema": 1, "tracy_version": tracy.version.to_string(), "checks": checks})
            )
        }
    })?;
    Ok(checks.iter().any(|(code, _, verdict)| *code == "record" && verdict.is_err()).into())
}

fn can_record() -> Verdict {
    let connected = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
        .and_then(|listener| std::net::TcpStream::connect(listener.local_addr()?));
    match connected {
        Ok(_) => Ok("loopback works, and the built-in recorder needs nothing else".into()),
        Err(error) => Err(format!(
            "Loopback does not work ({error}). In a network namespace, run `ip link set lo up`."
        )),
    }
}

/// The compiler that Cargo's `cc` crate would take for Tracy's client.
fn can_build_client() -> Verdict {
    if cfg!(target_env = "msvc") {
        return Ok("Rust's own toolchain includes the C++ compiler".into());
    }
    let compiler = env::var("CXX").unwrap_or_else(|_| "c++".into());
    let mut words = compiler.split_whitespace();
    let output = std::process::Command::new(words.next().unwrap_or("c++"))
        .args(words)
        .arg("--version")
        .output();
    match output.ok().filter(|output| output.status.success()) {
        Some(output) => {
            Ok(String::from_utf8_lossy(&output.stdout).lines().next().unwrap_or_default().into())
        }
        None => Err(format!(
            "`{compiler}` does not run. Install a C++ compiler, such as `g++` or `clang++`, or name one in `CXX`."
        )),
    }
}

fn has_invariant_timer() -> Verdict {
    if !platform::has_invariant_timer() {
        return Err("There is no invariant TSC, so a client exits at start unless it has the `timer-fallback` feature. \
                    `cargo tracy run` and `tracy-instrument` turn that on."
            .into());
    }
    Ok("it ticks at a constant rate".into())
}

fn can_sample(tracy: &Resolved) -> Verdict {
    match tracy.protocol.map(tracy_record::sampling_obstacle) {
        Some(Some(obstacle)) => Err(obstacle),
        Some(None) => Ok(format!("nothing known keeps Tracy {} from it", tracy.version)),
        None => Err(format!(
            "What Tracy {} needs is not known. Run `cargo install tracy-tools`.",
            tracy.version
        )),
    }
}

fn can_build(tracy: &Resolved, tool: Tool, environment: &Environment) -> Verdict {
    let probe = Probe::for_version(tracy.version, &[tool], environment);
    let missing: Vec<_> = probe.blockers(tool).map(|finding| finding.name).collect();
    if missing.is_empty() {
        return Ok(format!(
            "`cargo tracy install` has all that it needs for `{tool}` {}",
            tracy.version
        ));
    }
    let command =
        PackageManager::detect(environment).and_then(|manager| probe.install_command(manager));
    let fix = command.map_or("Install them with this system's package manager".into(), |command| {
        format!("Run `{command}`")
    });
    Err(format!("Missing: {}. {fix}.", missing.join(", ")))
}

fn can_show_gui(tracy: &Resolved, environment: &Environment) -> Verdict {
    let installed = Store::from_env().ok().and_then(|store| {
        store
            .find(tracy.version, Tool::Profiler)
            .or_else(|| Some(shim::choose::speaking(&store, Tool::Profiler, tracy.protocol?)?.1))
    });
    let available = match installed {
        Some(path) => Ok(format!("it is installed as `{}`", path.display())),
        None => can_build(tracy, Tool::Profiler, environment),
    };
    if cfg!(target_os = "linux") && environment.window_system().is_none() {
        let more = available.err().map(|problem| format!(" {problem}")).unwrap_or_default();
        return Err(format!(
            "There is no display. Use `ssh -X`, or run `cargo tracy view TRACE` on a desktop.{more}"
        ));
    }
    available
}

fn shims_come_first() -> Verdict {
    let own_folder =
        env::current_exe().ok().and_then(|exe| Some(exe.parent()?.to_owned())).unwrap_or_default();
    let folders: Vec<PathBuf> =
        env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    for tool in SHIMS {
        let Some(first) =
            folders.iter().map(|folder| folder.join(tool.file_name())).find(|path| path.is_file())
        else {
            return Err(format!("`{tool}` is not on PATH. Add `{}` to it.", own_folder.display()));
        };
        if first.canonicalize().ok() != own_folder.join(tool.file_name()).canonicalize().ok() {
            let (first, own) = (first.display(), own_folder.display());
            return Err(format!(
                "`{first}` comes before ours. Put `{own}` first on PATH; `cargo tracy link {first}` keeps that one in use."
            ));
        }
    }
    Ok(format!("they are in `{}`", own_folder.display()))
}
