//! `--live` on a terminal.

use std::path::Path;

use test_support::{Contents, Running, free_port};

use super::live::{TITLE, hot_line};
use super::terminal::Terminal;
use super::{requests, service};

/// The recorder's process id goes into the file `pid`.
fn start(folder: &Path, columns: u16, rows: u16) -> Terminal {
    let mut terminal = Terminal::open(folder, columns, rows);
    let record = format!(
        "\"$TOOLS\" record --live --no-summary -o out.tracy --port {} \"$0\" 0",
        free_port()
    );
    terminal.press(&format!("sh -c 'echo $$ > pid; exec {record}' '{}'\n", service()));
    terminal.wait_for_text(TITLE);
    terminal
}

fn has_panel(rows: &[String]) -> bool {
    rows.iter().any(|row| row.starts_with(TITLE))
}

/// The last number that the service has printed.
fn last_done(rows: &[String]) -> Option<u32> {
    rows.iter().filter_map(|row| row.strip_prefix("done ")?.parse().ok()).max()
}

/// Output reaches the last row again only if all rows scroll.
#[track_caller]
fn assert_is_restored(terminal: &mut Terminal) {
    terminal.wait_until("the panel is gone", |rows| !has_panel(rows));
    terminal.press("seq 101 199\n");
    terminal.wait_until("all rows scroll", |rows| {
        rows[rows.len() - 2] == "199" && rows[rows.len() - 1] == "$"
    });
}

#[test]
fn the_panel_shows_the_last_seconds_below_the_programs_own_output_at_any_size() {
    let folder = tempfile::tempdir().unwrap();
    let mut terminal = start(folder.path(), 100, 36);
    for text in ["Frame: mean", " s  id=", &hot_line()] {
        terminal.wait_for_text(text);
    }
    terminal.wait_until("the zone that is always open has all of its thread's time", |rows| {
        let row = rows.iter().find(|row| row.contains("keeping"));
        let share = row.and_then(|row| row.split('%').next()?.trim().parse::<f64>().ok());
        share.inspect(|share| assert!(*share <= 100.5, "{rows:#?}")) >= Some(95.0)
    });
    terminal.wait_until("the output has scrolled", |rows| last_done(rows) >= Some(1500));
    let rows = terminal.rows();
    let top = rows.iter().position(|row| row.starts_with(TITLE)).unwrap();
    assert!(top >= 12 && rows[top..].iter().all(|row| !row.contains("done ")), "{rows:#?}");
    let mut output =
        Vec::from_iter(terminal.history().into_iter().filter(|row| row.starts_with("done")));
    // The last line may be half read.
    output.pop();
    assert_eq!(output, Vec::from_iter((0..output.len()).map(|step| format!("done {}", 50 * step))));

    for (columns, height) in [(20, 8), (9, 4), (200, 50)] {
        terminal.resize(columns, height);
        // A larger screen brings back rows that had scrolled off, with titles that were never drawn for it.
        let earlier = terminal.history();
        let title = if columns == 200 { "the last 3 s of service" } else { "…" };
        // The terminal rewraps the old panel, and what is left of it scrolls away.
        terminal.wait_until("there is one panel, which fits", |rows| {
            let titles = Vec::from_iter(rows.iter().filter(|row| row.starts_with(TITLE)));
            matches!(titles[..], [row] if row.ends_with(title) && !earlier.contains(row))
        });
    }
    terminal.press("\x03");
    terminal.wait_for_text("Saved out.tracy");
    assert_is_restored(&mut terminal);
    assert_eq!(*requests(&Contents::read(folder.path().join("out.tracy"))).start(), 0);
}

#[test]
fn the_programs_last_lines_are_all_shown_though_ctrl_c_has_cut_a_drawing() {
    let folder = tempfile::tempdir().unwrap();
    let script = "trap 'read line; seq 101 199; exit' INT; : > ready; while :; do :; done";
    std::fs::write(folder.path().join("script"), script).unwrap();
    let mut terminal = Terminal::open(folder.path(), 80, 24);
    terminal.press("\"$TOOLS\" record --live --no-summary -o out.tracy sh script\n");
    terminal.wait_until("the script runs", |rows| {
        rows.iter().any(|row| row.contains("Function")) && folder.path().join("ready").exists()
    });
    terminal.leave_cursor_in_last_row();
    terminal.press("\x03");
    terminal.wait_for_text("Stopping");
    terminal.press("\n");
    terminal.wait_until("the shell prompts", |rows| rows[rows.len() - 1] == "$");
    let history = terminal.history();
    assert!((101..=199).all(|line| history.contains(&line.to_string())), "{history:#?}");
}

#[test]
fn the_terminal_is_restored_on_a_suspension_and_however_the_recorder_ends() {
    for signal in ["TERM", "KILL"] {
        let folder = tempfile::tempdir().unwrap();
        let mut terminal = start(folder.path(), 80, 24);
        terminal.press("\x1a");
        terminal.wait_for_text("Stopped");
        assert_is_restored(&mut terminal);
        terminal.press("fg\n");
        terminal.wait_for_text(TITLE);
        let group = std::fs::read_to_string(folder.path().join("pid")).unwrap();
        let kill = format!("kill -{signal} -{}", group.trim());
        test_support::run(std::process::Command::new("sh").args(["-c", &kill])).exits(0);
        assert_is_restored(&mut terminal);
    }
}

/// The shell's job has its leader outside the new PID namespace, so its group has the id 0 inside.
#[test]
#[ignore = "needs user and network namespaces"]
fn a_recorder_in_a_container_stops_drawing_when_another_job_has_the_terminal_with_namespaces() {
    let folder = tempfile::tempdir().unwrap();
    let driver = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/programs/take_terminal.py");
    let (_client, port) = Running::client(&service(), &["0"]);
    let mut terminal = Terminal::open(folder.path(), 100, 36);
    terminal.press(&format!(
        "unshare --map-root-user --pid --kill-child python3 '{driver}' \
         \"$TOOLS\" record --live --no-summary -o out.tracy --connect :{port}\n"
    ));
    terminal.wait_for_text("Frame: mean");
    terminal.press("\n");
    terminal.wait_until("the cleared screen stays clear", |rows| {
        rows[0] == "drawings were due" && !has_panel(rows)
    });
    terminal.press("\n");
    terminal.wait_for_text("Saved out.tracy");
    assert_eq!(*requests(&Contents::read(folder.path().join("out.tracy"))).start(), 0);
}
