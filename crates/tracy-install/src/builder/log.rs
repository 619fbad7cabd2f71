//! Reading a build's progress from its log.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::Path;

use crate::event::Progress;
use crate::process::plain_text;

/// Reads what is added to a log, as `tail -f` does.
pub(super) struct LogTail {
    log: BufReader<File>,
    /// All that was added.
    text: Vec<u8>,
    line_start: usize,
    /// Whether a project inside the project is counting from 0 to 100 by itself.
    is_nested: bool,
}

impl LogTail {
    pub(super) fn open(log: &Path) -> io::Result<Self> {
        let mut file = File::open(log)?;
        file.seek(SeekFrom::End(0))?;
        Ok(Self { log: BufReader::new(file), text: Vec::new(), line_start: 0, is_nested: false })
    }

    /// Reports the steps in the lines completed since the last call.
    pub(super) fn report(&mut self, progress: &mut dyn FnMut(Progress<'_>)) -> io::Result<()> {
        while self.log.read_until(b'\n', &mut self.text)? > 0 && self.text.ends_with(b"\n") {
            let line = plain_text(&self.text[self.line_start..]);
            self.is_nested |= line.contains("] Performing build step for ");
            self.is_nested &= !line.contains("] Completed '");
            if let Some(percent) = parse_percent(&line).filter(|_| !self.is_nested) {
                progress(Progress::Compiling { percent });
            }
            self.line_start = self.text.len();
        }
        Ok(())
    }

    pub(super) fn text(&self) -> &[u8] {
        &self.text
    }
}

fn parse_percent(line: &str) -> Option<u8> {
    // Make writes `[ 42%]`, and says `Built target` even when it did nothing. Ninja writes `[3/7]`.
    let (counter, action) = line.strip_prefix('[')?.split_once("] ")?;
    let (done, total) = counter.split_once('/').or(counter.strip_suffix('%').zip(Some("100")))?;
    let done: u32 = done.trim().parse().ok()?;
    let total: u32 = total.parse().ok()?;
    let percent = u8::try_from(done.checked_mul(100)?.checked_div(total)?).ok()?;
    (action.starts_with("Building") || action.starts_with("Linking")).then_some(percent)
}

#[test]
fn the_count_of_a_nested_project_is_left_out() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let mut tail = LogTail::open(log.path()).unwrap();
    let text = "[ 30%] Building a\n[ 31%] Performing build step for 'b'\n[100%] Linking b\n\
                [ 32%] Completed 'b'\n[ 33%] Building c\n";
    std::fs::write(log.path(), text).unwrap();
    let mut steps = Vec::new();
    tail.report(&mut |step| steps.push(format!("{step:?}"))).unwrap();
    assert_eq!(steps, ["Compiling { percent: 30 }", "Compiling { percent: 33 }"]);
}

#[test]
fn reads_progress_from_make_and_ninja() {
    for (line, expected) in [
        ("[  7%] Building CXX object a.o", Some(7)),
        ("[3/4] Linking CXX executable a", Some(75)),
        ("[100%] Built target a", None),
        ("[0/0] Building", None),
    ] {
        assert_eq!(parse_percent(line), expected, "{line}");
    }
}
