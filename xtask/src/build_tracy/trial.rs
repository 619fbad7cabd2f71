//! The real check: link a program with the client, record it, and read the trace back.

use std::env::consts::EXE_SUFFIX;
use std::fs::{self, File};
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use tempfile::{NamedTempFile, TempDir};
use tracy_record::{ConnectError, Connection, Control, Destination};
use tracy_trace::{Names, Record};

use super::client::{Client, command_line, run_compiler};
use crate::repo::write_whole;

const SOURCE: &str = include_str!("trial.cpp");
const ZONE_NAME: &str = "trial";
const ZONE_COUNT: usize = 100;
const TIME_LIMIT: Duration = Duration::from_secs(60);

pub struct Trial {
    /// The program, once for each way to link the client.
    pub programs: Vec<(&'static str, PathBuf)>,
    traces: TempDir,
}

impl Trial {
    pub fn link(client: &Client, out: &Path) -> Result<Self> {
        let folder = out.join("build/trial");
        write_whole(&folder.join("trial.cpp"), SOURCE.as_bytes())?;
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
                write_whole(&stamp, b"")?;
                run_compiler(&mut command, &out.join("build/trial.log"))
                    .with_context(|| format!("cannot link a program with the {linkage} client"))?;
                write_whole(&stamp, inputs.as_bytes())?;
            }
            programs.push((linkage, program));
        }
        Ok(Self { programs, traces: tempfile::tempdir_in(folder)? })
    }

    pub fn record_built_in(&self, program: &Path) -> Result<String> {
        let trace = self.traces.path().join(program.file_name().unwrap_or_default());
        let (mut running, port) = start_client(program)?;
        let deadline = Instant::now() + TIME_LIMIT;
        let connection = loop {
            match Connection::open((Ipv4Addr::LOCALHOST, port).into(), None) {
                Err(ConnectError::Unreachable(_)) if Instant::now() < deadline => {
                    ensure!(!running.has_finished()?, "the program ended before it listened");
                    thread::sleep(Duration::from_millis(5));
                }
                result => break result.context("cannot connect to the program")?,
            }
        };
        let (found, pinned) = (connection.protocol(), tracy_versions::pinned().protocol);
        ensure!(found == pinned, "the program speaks protocol {found}, not {pinned}");
        let mut options = tracy_record::Options::default();
        options.duration = Some(TIME_LIMIT);
        connection.record(Destination::create(&trace)?, &options, &Control::default())?.save()?;
        running.finish()?;
        read_back(&trace)
    }

    pub fn record_upstream(&self, capture: &Path) -> Result<String> {
        let trace = self.traces.path().join("upstream.tracy");
        let (mut running, port) = start_client(&self.programs[0].1)?;
        let mut command = Command::new(capture);
        command.args(["-a", "127.0.0.1", "-p", &port.to_string(), "-o"]).arg(&trace);
        Running::start(&mut command)?.finish()?;
        running.finish()?;
        read_back(&trace)
    }
}

fn start_client(program: &Path) -> Result<(Running, u16)> {
    let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
    let mut command = Command::new(program);
    command.env("TRACY_PORT", port.to_string()).env("TRACY_ONLY_LOCALHOST", "1");
    Ok((Running::start(command.env("TRACY_NO_EXIT", "1"))?, port))
}

fn read_back(trace: &Path) -> Result<String> {
    let (mut names, mut zones) = (Names::default(), 0);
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

/// A child process that is ended when dropped.
struct Running {
    name: String,
    child: Child,
    output: NamedTempFile,
}

impl Running {
    fn start(command: &mut Command) -> Result<Self> {
        let name = command.get_program().to_string_lossy().into_owned();
        let output = NamedTempFile::new()?;
        let stream = || output.as_file().try_clone();
        command.stdin(Stdio::null()).stdout(stream()?).stderr(stream()?);
        let child = command.spawn().with_context(|| format!("cannot run `{name}`"))?;
        Ok(Self { name, child, output })
    }

    /// Whether it has ended well. An end that is not is an error.
    fn has_finished(&mut self) -> Result<bool> {
        let Some(status) = self.child.try_wait()? else { return Ok(false) };
        let output = String::from_utf8_lossy(&fs::read(&self.output)?).into_owned();
        let last_line = output.trim().lines().next_back().unwrap_or("nothing").escape_debug();
        ensure!(status.success(), "`{}` failed ({status}), saying: {last_line}", self.name);
        Ok(true)
    }

    fn finish(&mut self) -> Result<()> {
        let deadline = Instant::now() + TIME_LIMIT;
        while Instant::now() < deadline {
            if self.has_finished()? {
                return Ok(());
            }
            thread::sleep(Duration::from_millis(5));
        }
        bail!("`{}` is still running after {TIME_LIMIT:?}", self.name)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // Both fail only when the child is gone already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
