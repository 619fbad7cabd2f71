//! Signals and processes on Unix.
#![allow(unsafe_code, reason = "neither std nor rustix can install a signal handler")]

use std::ffi::{c_int, c_void};
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, WaitOptions};

use super::interrupt::{self, IfIgnored, Interrupt, Sender};
use super::sender::{Origin, is_terminal};

/// Our signal handlers. Dropping this restores the previous ones.
pub struct Handlers {
    previous: Vec<(c_int, libc::sigaction)>,
}

impl Handlers {
    pub fn install(if_ignored: IfIgnored) -> Self {
        let mut previous = Vec::new();
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
            let old = action_of(signal);
            let may_stay_ignored = signal == libc::SIGHUP || if_ignored == IfIgnored::Ignore;
            if old.sa_sigaction == libc::SIG_IGN && may_stay_ignored {
                continue;
            }
            let mut new = old;
            new.sa_sigaction = handle as *const () as usize;
            new.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
            // SAFETY: `handle` has the signature that SA_SIGINFO asks for, and is async-signal-safe.
            unsafe { libc::sigaction(signal, &new, std::ptr::null_mut()) };
            previous.push((signal, old));
        }
        Self { previous }
    }
}

impl Drop for Handlers {
    fn drop(&mut self) {
        for (signal, action) in &self.previous {
            // SAFETY: the system gave us this action for this signal.
            unsafe { libc::sigaction(*signal, action, std::ptr::null_mut()) };
        }
    }
}

/// Without a `handler`, the signal gets its default action. One that is given must be async-signal-safe, as this is.
/// The signal is not blocked while it runs.
pub fn set_handler(signal: c_int, handler: Option<extern "C" fn(c_int)>) {
    let mut action = action_of(signal);
    action.sa_sigaction = handler.map_or(libc::SIG_DFL, |handler| handler as usize);
    action.sa_flags = libc::SA_RESTART | libc::SA_NODEFER;
    // SAFETY: the handler has the signature that these flags ask for.
    unsafe { libc::sigaction(signal, &action, std::ptr::null_mut()) };
}

/// Signals the calling thread, so that it takes effect before this returns.
pub fn raise(signal: c_int) {
    // SAFETY: it touches no memory.
    unsafe { libc::raise(signal) };
}

pub fn is_ignored(signal: c_int) -> bool {
    action_of(signal).sa_sigaction == libc::SIG_IGN
}

fn action_of(signal: c_int) -> libc::sigaction {
    // SAFETY: all zeros is a valid `sigaction`, and without a new action the call only fills it in.
    unsafe {
        let mut action = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action
    }
}

extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: with SA_SIGINFO the kernel passes a valid `siginfo_t`, and these signals fill in the sender.
    let origin = unsafe { Origin { process: (*info).si_pid(), code: (*info).si_code } };
    // A terminal that hangs up signals only its session's leader, so SIGHUP is always forwarded.
    let is_ctrl_c = signal == libc::SIGINT && is_terminal(origin);
    interrupt::store(signal, if is_ctrl_c { Sender::Terminal } else { Sender::Other });
}

/// Makes a program ignore the SIGTERM and SIGHUP that a service manager sends to all of our processes.
pub fn survive_termination(command: &mut Command) {
    let ignore = || {
        for signal in [libc::SIGTERM, libc::SIGHUP] {
            // SAFETY: ignoring a signal installs no code.
            unsafe { libc::signal(signal, libc::SIG_IGN) };
        }
        Ok(())
    };
    // SAFETY: `signal` may be called between `fork` and `exec`.
    unsafe { command.pre_exec(ignore) };
}

/// Ends this process by the interrupt's signal, so that a shell that runs it in a loop stops too.
pub fn exit_by(interrupt: Interrupt) -> ! {
    send(interrupt.signal, std::process::id());
    // The first process of a container does not die of a signal that it has no handler for.
    std::process::exit(interrupt.exit_code().into())
}

/// Makes descendants whose parent exits our children, so that they stay in our process tree.
pub fn adopt_orphans() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
}

/// Collects an adopted child if it has exited.
///
/// It looks first. Waiting for a descendant that still runs could take a stop that the sampler has made, and the
/// sampler would then never let it go on.
pub fn reap(process: u32) {
    if let Some(process) = pid(process).filter(|&process| has_exited(process) == Ok(true)) {
        let _ = rustix::process::waitpid(Some(process), WaitOptions::NOHANG);
    }
}

/// Whether a child has exited, or is none. Waiting for one that has not could take a stop that the sampler has
/// made, and mistake it for the exit.
pub fn may_collect(child: u32) -> bool {
    pid(child).is_none_or(|child| has_exited(child).unwrap_or(true))
}

/// Fails for a process that we cannot wait for.
fn has_exited(process: Pid) -> rustix::io::Result<bool> {
    let only_look = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    let status = rustix::process::waitid(WaitId::Pid(process), only_look)?;
    Ok(status.is_some_and(|status| status.exited() || status.killed() || status.dumped()))
}

/// Also true of a process that we may not signal.
pub fn exists(process: u32) -> bool {
    let test = rustix::process::test_kill_process;
    pid(process).is_some_and(|process| test(process) != Err(rustix::io::Errno::SRCH))
}

/// Sends an interrupt on to a process of our tree, unless it got it already.
pub fn forward(interrupt: Interrupt, process: u32) {
    if !interrupt.reached_children {
        send(interrupt.signal, process);
    }
}

pub fn link_folder(folder: &std::path::Path, link: &std::path::Path) -> io::Result<()> {
    std::os::unix::fs::symlink(folder, link)
}

pub fn link_file(file: &std::path::Path, link: &std::path::Path) -> io::Result<()> {
    std::os::unix::fs::symlink(file, link)
}

pub fn kill_child(child: &mut Child) {
    let _ = child.kill();
}

pub fn kill_process(process: u32) {
    send(libc::SIGKILL, process);
}

fn send(signal: c_int, process: u32) {
    if let (Some(process), Some(signal)) = (pid(process), Signal::from_named_raw(signal)) {
        let _ = rustix::process::kill_process(process, signal);
    }
}

/// Zero and negative ids would name whole groups.
fn pid(process: u32) -> Option<Pid> {
    Pid::from_raw(process.try_into().ok()?)
}

/// Replaces this process, so that streams, signals and the exit status are the program's own.
/// Returns only if that fails.
pub fn exec(command: &mut Command) -> io::Error {
    command.exec()
}

/// Starts a program that the terminal's Ctrl-C does not reach.
pub fn spawn_detached(command: &mut Command) -> io::Result<Child> {
    command.process_group(0).spawn()
}

/// The status as a shell reports it.
pub fn exit_code(status: ExitStatus) -> u8 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
}

#[cfg(all(test, target_os = "linux"))]
#[test]
fn reaping_leaves_no_sampled_grandchild_stopped() {
    use std::io::{BufRead, BufReader};
    use std::time::{Duration, Instant};

    let folder = tempfile::tempdir().unwrap();
    let running = folder.path().join("running");
    std::fs::write(&running, "").unwrap();
    let method = Some(tracy_sample::Method::Ptrace);
    let defaults = tracy_sample::Options::new(folder.path().into());
    let options = tracy_sample::Options { method, rate_hz: Some(5000), ..defaults };
    let sampler = tracy_sample::Sampler::new(options).unwrap();
    let mut command = Command::new("sh");
    command.args(["-c", "(while [ -e running ]; do :; done) & echo $!; wait"]);
    command.current_dir(folder.path()).stdout(std::process::Stdio::piped());
    let mut child = sampler.spawn(command).unwrap();
    let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let grandchild = line.parse().unwrap();
    sampler.follow(&[grandchild]);
    let feed = test_support::wait_for("the grandchild has a feed", || {
        sampler.take_feeds().into_iter().find(|feed| feed.program().process_id == grandchild)
    });
    test_support::wait_until("the grandchild is sampled", || feed.has_samples());

    // With more threads than CPUs, some lose theirs in the middle of a call.
    let end = Instant::now() + Duration::from_secs(1);
    std::thread::scope(|scope| {
        for _ in 0..4 * std::thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                while Instant::now() < end {
                    reap(grandchild);
                }
            });
        }
    });

    std::fs::remove_file(running).unwrap();
    test_support::wait_until("the grandchild has ended", || may_collect(child.id()));
    assert!(child.wait().unwrap().success());
}
