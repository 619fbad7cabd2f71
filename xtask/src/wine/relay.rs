//! A Windows program that has `host_tools.rs` run the tool that it is named after. It is no module of xtask.

use std::io::{self, Write};
use std::time::{Duration, Instant, UNIX_EPOCH};
use std::{env, fs, process, thread};

/// Nobody answers once xtask has been killed.
const TIMEOUT: Duration = Duration::from_secs(1200);

fn main() -> io::Result<()> {
    let own_path = env::current_exe()?;
    let arguments = Vec::from_iter(env::args().skip(1));
    let mut fields = vec![
        own_path.file_stem().unwrap_or_default().display().to_string(),
        env::current_dir()?.display().to_string(),
        arguments.len().to_string(),
    ];
    fields.extend(arguments);
    fields.extend(env::vars().map(|(name, value)| format!("{name}={value}")));

    // Windows soon gives a process's id to another.
    let name = format!("{}-{}", process::id(), UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos());
    let file = |extension| own_path.with_file_name("requests").join(&name).with_extension(extension);
    fs::write(file("draft"), fields.join("\0"))?;
    fs::rename(file("draft"), file("request"))?;

    let started = Instant::now();
    while !file("status").exists() {
        if started.elapsed() > TIMEOUT {
            return Err(io::ErrorKind::TimedOut.into());
        }
        thread::sleep(Duration::from_millis(10));
    }
    io::stderr().write_all(&fs::read(file("stderr"))?)?;
    io::stdout().write_all(&fs::read(file("stdout"))?)?;
    io::stdout().flush()?;
    let status = fs::read_to_string(file("status"))?.parse().map_err(io::Error::other)?;
    for extension in ["stdout", "stderr", "status"] {
        fs::remove_file(file(extension))?;
    }
    process::exit(status)
}
