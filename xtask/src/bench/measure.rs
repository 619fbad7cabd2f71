//! Measuring child processes' time and memory.

use std::process::{Child, Command, Stdio};
use std::time::Instant;

use anyhow::Result;

pub struct Usage {
    pub cpu_seconds: f64,
    pub peak_megabytes: f64,
}

/// Starts a child with no output, for [`wait_with_usage`].
pub fn start_measured(command: &mut Command) -> Result<Child> {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    keep_our_memory_out(command);
    Ok(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?)
}

/// A child's peak includes what it had before `exec`. After `posix_spawn` that is our own peak, which would
/// hide any smaller figure. After `fork` it is only the heap that we have now.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code, reason = "std has no safe way to ask for `fork`, or to shrink the heap")]
fn keep_our_memory_out(command: &mut Command) {
    use std::os::unix::process::CommandExt;
    // SAFETY: it only gives free pages back.
    unsafe { libc::malloc_trim(0) };
    // SAFETY: the hook does nothing. Having one makes std use `fork`.
    unsafe { command.pre_exec(|| Ok(())) };
}

/// Waits for a child that must succeed.
#[cfg(unix)]
#[allow(unsafe_code, reason = "neither std nor rustix reports a child's resource use")]
pub fn wait_with_usage(child: Child) -> Result<Usage> {
    let mut status = 0;
    // SAFETY: all zeros is a valid `rusage`.
    let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
    // SAFETY: both pointers outlive the call.
    let waited = unsafe { libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage) };
    anyhow::ensure!(waited > 0 && status == 0, "a measured command failed");
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    Ok(Usage {
        cpu_seconds: seconds(usage.ru_utime) + seconds(usage.ru_stime),
        peak_megabytes: usage.ru_maxrss as f64 * 1024.0 / 1e6,
    })
}

#[cfg(not(unix))]
pub fn wait_with_usage(_: Child) -> Result<Usage> {
    anyhow::bail!("resource use is measured only on Unix")
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The least and the greatest, in words.
pub fn range(values: &[f64]) -> String {
    let least = values.iter().copied().fold(f64::INFINITY, f64::min);
    let greatest = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    format!("{least:.2} to {greatest:.2}")
}

/// Each command's median wall time in seconds. They take turns, so that a busy moment slows all alike.
pub fn wall_times<const N: usize>(mut commands: [Command; N], rounds: usize) -> Result<[f64; N]> {
    let mut times = [const { Vec::new() }; N];
    for _ in 0..rounds {
        for (command, times) in commands.iter_mut().zip(&mut times) {
            let started = Instant::now();
            command.stdout(Stdio::null()).stderr(Stdio::null()).status()?;
            times.push(started.elapsed().as_secs_f64());
        }
    }
    Ok(times.map(median))
}
