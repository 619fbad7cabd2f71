//! The last rows of the terminal, kept for us while all other output scrolls above them.
//!
//! The program keeps the terminal itself, so it sees no difference. Each drawing is one write that leaves the cursor
//! where it was.

use std::fmt::Write as _;
use std::io::{self, IsTerminal, Write};

use terminal_size::terminal_size_of;

use super::text_options::moves_cursor;
use crate::platform::ScreenGuard;

const SAVE_CURSOR: &str = "\x1b7";
const RESTORE_CURSOR: &str = "\x1b8";
/// Goes down a row, and scrolls at the bottom. Unlike a line feed, it never changes the column.
const INDEX: &str = "\x1bD";
const ERASE_ROW: &str = "\x1b[m\x1b[2K";
/// Lets all rows scroll again, and erases those below the cursor.
const RESET: &str = "\x1b7\x1b[r\x1b8\x1b[J";

pub struct Panel {
    guard: ScreenGuard,
    /// How many rows are ours. It only grows, so that the output above stays still.
    height: usize,
    /// The terminal's, when they were taken.
    size: Size,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Size {
    pub columns: usize,
    pub rows: usize,
}

fn terminal_size() -> Option<Size> {
    let (width, height) = terminal_size_of(io::stderr())?;
    Some(Size { columns: width.0.into(), rows: height.0.into() })
}

impl Panel {
    /// `None` unless stderr is a terminal that can show one.
    pub fn new() -> Option<Self> {
        let size = terminal_size().filter(|_| io::stderr().is_terminal() && moves_cursor())?;
        Some(Self { guard: ScreenGuard::install(RESET)?, height: 0, size })
    }

    /// `lines` gets the room that there is, and must keep to it.
    pub fn draw(&mut self, lines: impl FnOnce(Size) -> Vec<String>) {
        if self.guard.was_reset() {
            self.height = 0;
        }
        let Some(size) = terminal_size().filter(|_| self.guard.is_in_foreground()) else { return };
        // A scrolling region has at least two rows.
        let lines =
            lines(Size { rows: (size.rows * 2 / 3).min(size.rows.saturating_sub(2)), ..size });
        let mut out = String::new();
        if size != self.size || lines.len() > self.height {
            out += if self.height > 0 { RESET } else { "" };
            self.size = size;
            self.height = lines.len();
            if self.height > 0 {
                out += &INDEX.repeat(self.height);
                let _ = write!(out, "\x1b[{}A", self.height);
            }
        }
        if self.height > 0 {
            // Each time, since the program may have reset the terminal.
            let last_scrolling = size.rows - self.height;
            let _ = write!(out, "{SAVE_CURSOR}\x1b[1;{last_scrolling}r");
            for row in 0..self.height {
                let text = lines.get(row).map_or("", String::as_str);
                let _ = write!(out, "\x1b[{};1H{ERASE_ROW}{text}", last_scrolling + 1 + row);
            }
            out += RESTORE_CURSOR;
        }
        let _ = io::stderr().write_all(out.as_bytes());
    }
}

impl Drop for Panel {
    fn drop(&mut self) {
        if self.height > 0 && !self.guard.was_reset() {
            let _ = io::stderr().write_all(RESET.as_bytes());
        }
    }
}
