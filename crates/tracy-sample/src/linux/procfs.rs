//! Processes and threads as `/proc` shows them. They come and go, so what cannot be read is empty.

use std::ffi::OsStr;
use std::fs;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// What the kernel adds to the path of a file that is gone.
const DELETED: &[u8] = b" (deleted)";

pub fn read(path: impl AsRef<Path>) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into()
}

/// One line of a thread's status, without its name.
pub fn status(thread: u32, field: &str) -> String {
    let lines = read(format!("/proc/{thread}/status"));
    let value = lines.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'));
    value.unwrap_or_default().trim().into()
}

pub fn threads(process: u32) -> Vec<u32> {
    let entries = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

/// A process whose main thread has ended has none, even if others run on.
pub fn executable(thread: u32) -> Option<PathBuf> {
    Some(path_of(fs::read_link(format!("/proc/{thread}/exe")).ok()?.as_os_str().as_bytes()).0)
}

/// The id that a thread has in its own PID namespace, which is what its client reports.
pub fn inner_id(thread: u32) -> Option<u32> {
    status(thread, "NSpid").split_whitespace().next_back()?.parse().ok()
}

/// Whether a debugger is attached.
pub fn is_traced(thread: u32) -> bool {
    !matches!(&*status(thread, "TracerPid"), "0" | "")
}

pub struct ThreadState {
    pub name: String,
    /// As `ps` shows it: `R` for one that runs or waits for its turn.
    pub letter: char,
    pub cpu: u8,
    /// Whether it is on its way out. Freeing much memory keeps it there for long.
    pub is_exiting: bool,
}

impl ThreadState {
    pub fn read(process: u32, thread: u32) -> Option<Self> {
        const FLAGS_FIELD: usize = 6;
        const CPU_FIELD: usize = 36;
        const PF_EXITING: u32 = 4;
        let stat = read(format!("/proc/{process}/task/{thread}/stat"));
        // The name in parentheses may contain anything.
        let (name, fields) = stat.split_once('(')?.1.rsplit_once(") ")?;
        let number = |field| fields.split(' ').nth(field)?.parse::<u32>().ok();
        Some(Self {
            name: name.into(),
            letter: fields.chars().next()?,
            cpu: number(CPU_FIELD)? as u8,
            is_exiting: number(FLAGS_FIELD)? & PF_EXITING != 0,
        })
    }

    pub fn has_exited(&self) -> bool {
        matches!(self.letter, 'Z' | 'X')
    }
}

/// One of its threads that has not exited. Only such a thread shows the process's memory.
pub fn live_thread(process: u32) -> Option<u32> {
    const SCANS: u32 = 5;
    let lives = |&id: &u32| ThreadState::read(process, id).is_some_and(|state| !state.has_exited());
    let scan = || Some(process).filter(lives).or_else(|| threads(process).into_iter().find(lives));
    // A scan can miss a thread that calls `exec` meanwhile, as that takes over the main thread's id.
    (0..SCANS).find_map(|_| scan())
}

/// A part of a process's address space.
#[derive(Clone, PartialEq)]
pub struct Mapping {
    pub range: Range<u64>,
    pub is_code: bool,
    pub file_offset: u64,
    /// 0 if no file is behind it.
    pub inode: u64,
    pub path: PathBuf,
    /// Whether `path` now names another file, or none.
    pub is_deleted: bool,
}

/// A path as the kernel gives it, and whether its file is gone.
pub fn path_of(text: &[u8]) -> (PathBuf, bool) {
    let path = text.strip_suffix(DELETED);
    (OsStr::from_bytes(path.unwrap_or(text)).into(), path.is_some())
}

/// In the order of their addresses.
pub fn mappings(thread: u32) -> Vec<Mapping> {
    let lines = fs::read(format!("/proc/{thread}/maps")).unwrap_or_default();
    lines.split(|&byte| byte == b'\n').filter_map(parse_mapping).collect()
}

fn parse_mapping(line: &[u8]) -> Option<Mapping> {
    let mut fields = line.splitn(6, |&byte| byte == b' ');
    let mut text = || str::from_utf8(fields.next()?).ok();
    let hex = |text| u64::from_str_radix(text, 16).ok();
    let (start, end) = text()?.split_once('-')?;
    let is_code = text()?.contains('x');
    let file_offset = hex(text()?)?;
    let _device = text()?;
    let inode = text()?.parse().ok()?;
    let (path, is_deleted) = path_of(fields.next().unwrap_or_default().trim_ascii_start());
    Some(Mapping { range: hex(start)?..hex(end)?, is_code, file_offset, inode, path, is_deleted })
}

#[test]
fn a_path_keeps_its_spaces_and_loses_the_mark_of_a_deleted_file() {
    let line = b"7f00-7f80 r-xp 00001000 08:01 42      /my libs/a b.so (deleted)";
    let mapping = parse_mapping(line).unwrap();
    assert_eq!((mapping.range, mapping.file_offset, mapping.inode), (0x7f00..0x7f80, 0x1000, 42));
    assert_eq!(mapping.path, Path::new("/my libs/a b.so"));
    assert!(mapping.is_code && mapping.is_deleted);
}

#[test]
fn a_process_lives_while_a_thread_other_than_the_main_one_calls_exec() {
    const SCRIPT: &str = "
import _thread, os, sys, time
_thread.start_new_thread(os.execv, (sys.executable, [sys.executable, '-S', *sys.argv]))
time.sleep(600)";
    let script = tempfile::NamedTempFile::new().unwrap();
    fs::write(&script, SCRIPT).unwrap();
    let mut python = std::process::Command::new("python3");
    let mut child = python.arg("-S").arg(script.path()).spawn().unwrap();
    let end = std::time::Instant::now() + std::time::Duration::from_secs(2);
    let mut misses = 0;
    while std::time::Instant::now() < end {
        misses += u32::from(live_thread(child.id()).is_none());
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(misses, 0);
}
