//! The end-to-end check: link a program with the client, record it, and read the trace back.

use std::env::consts::EXE_SUFFIX;
use std::fs::{self, File};
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;
use tracy_install::process::{ChildGuard, POLL_INTERVAL};
use tracy_install::{ClientLibrary, command_line, run_compiler, write_if_changed};
use tracy_record::{ConnectError, Connection, Control, Destination};
use tracy_trace::{Names, Record};

const SOURCE: &str = include_str!("trial.cpp");
const ZONE_NAME: &str = "trial";
const ZONE_COUNT: usize = 100;
const TIMEOUT: Duration = Duration::from_secs(60);

pub struct Trial {
    /// The program, once for each way to link the client.
    pub programs: Vec<(&'static str, PathBuf)>,
    traces: TempDir,
}

impl Trial {
    pub fn link(client: &ClientLibrary, out: &Path) -> Result<Self> {
        let folder = out.join("build/trial");
        write_if_changed(&folder.join("trial.cpp"), SOURCE.as_bytes())?;
        let mut programs = Vec::new();
        for (linkage, link_flags) in client.linkages() {
            let program = folder.join(format!("{linkage}{EXE_SUFFIX}"));
            let mut command = client.compiler()?;
            command
                .arg(format!("-DZONE_NAME=\"{ZONE_NAME}\""))
                .arg(format!("-DZONE_COUNT={ZONE_COUNT}"));
            command.current_dir(&folder).args(["trial.cpp", "-o"]).arg(&program).args(link_flags);

            let stamp = program.with_extension("inputs");
            let inputs = format!("{}\n{}\n{SOURCE}", client.fingerprint, command_line(&command));
            if !program.is_file() || !fs::read_to_string(&stamp).is_ok_and(|old| old == inputs) {
                write_if_changed(&stamp, b"")?;
                run_compiler(&mut command, &out.join("build/trial.log"))
                    .with_context(|| format!("cannot link a program with the {linkage} client"))?;
                write_if_changed(&stamp, inputs.as_bytes())?;
            }
            programs.push((linkage, program));
        }
        Ok(Self { programs, traces: tempfile::tempdir_in(folder)? })
    }

    pub fn record_built_in(&self, program: &Path) -> Result<String> {
        let trace = self.traces.path().join(program.file_name().unwrap_or_default());
        let (mut client, port) = start_client(program)?;
        let Some(connection) = connect(&mut client, port)? else {
            wait_for_success(client, program)?;
            bail!("the program exited before it listened");
        };
        let found = connection.protocol();
        let pinned = tracy_versions::pinned().protocol;
        ensure!(found == pinned, "the program speaks protocol {found}, not {pinned}");
        let mut options = tracy_record::Options::default();
        options.duration = Some(TIMEOUT);
        connection.record(Destination::create(&trace)?, &options, &Control::default())?.save()?;
        wait_for_success(client, program)?;
        read_back(&trace)
    }

    pub fn record_upstream(&self, capture: &Path) -> Result<String> {
        let trace = self.traces.path().join("upstream.tracy");
        let (_, program) = &self.programs[0];
        let (client, port) = start_client(program)?;
        let mut command = Command::new(capture);
        command.args(["-a", "127.0.0.1", "-p", &port.to_string(), "-o"]).arg(&trace);
        wait_for_success(spawn(&mut command)?, capture)?;
        wait_for_success(client, program)?;
        read_back(&trace)
    }
}

fn start_client(program: &Path) -> Result<(ChildGuard, u16)> {
    let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
    let mut command = Command::new(program);
    command.env("TRACY_PORT", port.to_string());
    command.env("TRACY_ONLY_LOCALHOST", "1").env("TRACY_NO_EXIT", "1");
    Ok((spawn(&mut command)?, port))
}

fn spawn(command: &mut Command) -> Result<ChildGuard> {
    ChildGuard::spawn(command)
        .with_context(|| format!("cannot run `{}`", command.get_program().display()))
}

/// Connects as soon as `client` listens. `None` if it exits first.
fn connect(client: &mut ChildGuard, port: u16) -> Result<Option<Connection>> {
    let deadline = Instant::now() + TIMEOUT;
    while client.try_wait()?.is_none() {
        match Connection::open((Ipv4Addr::LOCALHOST, port).into(), None) {
            Err(ConnectError::Unreachable(_)) if Instant::now() < deadline => {
                thread::sleep(POLL_INTERVAL)
            }
            result => return result.map(Some).context("cannot connect to the program"),
        }
    }
    Ok(None)
}

fn read_back(trace: &Path) -> Result<String> {
    let mut names = Names::default();
    let mut zones = 0;
    tracy_trace::for_each(File::open(trace).context("no trace was saved")?, |record| {
        names.observe(&record);
        if let Record::ZoneStart(zone) = record {
            zones += usize::from(names.place(zone.location).name == ZONE_NAME);
        }
    })
    .context("cannot read the trace back")?;
    ensure!(zones == ZONE_COUNT, "the trace holds {zones} of the program's {ZONE_COUNT} zones");
    Ok(format!("{zones} zones recorded and read back"))
}

/// Waits for `child`, which runs `program`, to exit successfully.
fn wait_for_success(child: ChildGuard, program: &Path) -> Result<()> {
    let name = program.display();
    let (status, output) = child.wait(TIMEOUT).with_context(|| format!("`{name}` did not exit"))?;
    let last_line = output.trim().lines().next_back().unwrap_or("nothing").escape_debug();
    ensure!(status.success(), "`{name}` failed ({status}); it printed: {last_line}");
    Ok(())
}
