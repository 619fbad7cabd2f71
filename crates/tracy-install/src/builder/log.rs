//! Reading a build's log: its progress while it grows, its first error afterwards.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use crate::event::Progress;
use crate::process::plain_text;

const MAX_QUOTED_LINES: usize = 8;
const ERROR_PATTERNS: [&str; 7] = [
    "CMake Error",
    "error:",
    ": error ",
    "fatal error",
    "fatal:",
    "undefined reference",
    "ld: cannot find",
];

/// Reads a log that is still being written, as `tail -f` does.
pub(super) struct LogTail {
    log: BufReader<File>,
    line: Vec<u8>,
}

impl LogTail {
    pub(super) fn open(log: &Path) -> io::Result<Self> {
        Ok(Self { log: BufReader::new(File::open(log)?), line: Vec::new() })
    }

    /// Reports the steps in the lines completed since the last call.
    pub(super) fn report(&mut self, progress: &mut dyn FnMut(Progress<'_>)) -> io::Result<()> {
        while self.log.read_until(b'\n', &mut self.line)? > 0 && self.line.ends_with(b"\n") {
            if let Some(step) = parse_progress(plain_text(&self.line).trim_end()) {
                progress(step);
            }
            self.line.clear();
        }
        Ok(())
    }
}

fn parse_progress(line: &str) -> Option<Progress<'_>> {
    if let Some(rest) = line.strip_prefix("-- CPM: Adding package ") {
        return Some(Progress::Fetching { package: rest.split(' ').next()?.trim_end_matches('@') });
    }
    // Make writes `[ 42%]`, and says `Built target` even when it did nothing. Ninja writes `[3/7]`.
    let (counter, action) = line.strip_prefix('[')?.split_once("] ")?;
    let (done, total) = counter.split_once('/').or(counter.strip_suffix('%').zip(Some("100")))?;
    let done: u32 = done.trim().parse().ok()?;
    let total: u32 = total.parse().ok()?;
    let percent = u8::try_from(done.checked_mul(100)?.checked_div(total)?).ok()?;
    (action.starts_with("Building") || action.starts_with("Linking"))
        .then_some(Progress::Compiling { percent })
}

/// The first error with the indented lines that explain it, or else the end of the log.
pub(super) fn first_error(log: &[u8]) -> String {
    let text = plain_text(log);
    // The `cmake` crate echoes each command, with the user's arguments in it.
    let lines: Vec<&str> = (text.lines())
        .filter(|line| !line.trim().is_empty() && !line.starts_with("running: "))
        .collect();
    let is_error = |line: &&str| ERROR_PATTERNS.iter().any(|pattern| line.contains(pattern));
    let quoted = match lines.iter().position(is_error) {
        Some(first) => {
            let details = lines[first + 1..].iter().take_while(|line| line.starts_with(' '));
            &lines[first..=first + details.take(MAX_QUOTED_LINES - 1).count()]
        }
        None => &lines[lines.len().saturating_sub(MAX_QUOTED_LINES)..],
    };
    quoted.iter().map(|line| format!("{line:.400}")).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_progress_from_make_ninja_and_cpm() {
        let compiling = |percent| Some(Progress::Compiling { percent });
        for (line, expected) in [
            ("[  7%] Building CXX object a.o", compiling(7)),
            ("[3/4] Linking CXX executable a", compiling(75)),
            ("[100%] Built target a", None),
            ("[0/0] Building", None),
            (
                "-- CPM: Adding package zstd@1.5.7 (v1.5.7)",
                Some(Progress::Fetching { package: "zstd@1.5.7" }),
            ),
        ] {
            assert_eq!(parse_progress(line), expected, "{line}");
        }
    }

    #[test]
    fn quotes_the_first_error_without_colours() {
        let log =
            b"running: \"-DX=error:\"\nok\na.cpp:1: \x1b[01;31merror: \x1b[m\x1b[Kno\n  1 | x\n\
                    make: *** Error 1\nb.cpp:2: error: later\n";
        assert_eq!(first_error(log), "a.cpp:1: error: no\n  1 | x");
        assert_eq!(first_error(b"one\n\ntwo\n"), "one\ntwo");
    }
}
