//! Follows `docs/tutorial.md` as a reader would: runs its commands, makes its edits, and looks for its findings.
#![cfg(target_os = "linux")]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::support::{run, tools};

/// What each block of output on the page shows, in order. The page and the real output must both pass.
const FINDINGS: [fn(&str); 5] = [
    |text| {
        let mut table = text.lines().skip_while(|line| !line.starts_with("Hottest lines"));
        assert_row(table.nth(2).unwrap_or_default(), &["src/main.rs:30", "walls.contains("]);
    },
    |text| assert_row(text, &["faster ", "arena::move_monsters"]),
    |text| {
        let sentences = text.replace('\n', " ");
        let (_, rest) = sentences.split_once("in `arena::save` at ").expect("a spike in `save`");
        let sentence = rest.split(". ").next().unwrap();
        assert_row(sentence, &["main.rs:57", "mostly waiting", "frames 250 and 500"]);
    },
    |text| {
        let mut frame = text.lines().skip_while(|line| !line.starts_with("Frame 250:"));
        assert_row(frame.nth(2).unwrap_or_default(), &["arena::save", "main.rs:57"]);
    },
    // How long a frame takes depends on the machine's load, so the test also looks at the threads.
    |text| assert_row(text, &["arena: ", "3 threads"]),
];

#[track_caller]
fn assert_row(text: &str, parts: &[&str]) {
    let is_found = text.lines().any(|line| parts.iter().all(|part| line.contains(part)));
    assert!(is_found, "no line has {parts:?} in:\n{text}");
}

/// The language and the text of each fenced block.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

/// A reader with an empty home folder, who starts in the repository.
struct Reader {
    home: tempfile::TempDir,
}

impl Reader {
    fn project(&self) -> PathBuf {
        self.home.path().join("arena")
    }

    /// Runs commands in the folder and with the variables that the last ones left. Returns all that they printed.
    fn shell(&self, commands: &str) -> String {
        let script = format!(
            "exec 2>&1\ntouch ~/state\n. ~/state\n{commands}\
             {{ export -p; echo \"cd '$PWD'\"; }} > ~/state"
        );
        let ours = Path::new(env!("CARGO_BIN_EXE_cargo-tracy")).parent().unwrap();
        let setting = |name, default| {
            env::var_os(name).map_or_else(|| env::home_dir().unwrap().join(default), PathBuf::from)
        };
        let cargo_home = setting("CARGO_HOME", ".cargo");
        // Cargo prefers an installed `cargo-tracy`, unless its own folder comes later on `PATH`.
        let path = env::var("PATH").unwrap();
        let path = format!("{}:{path}:{}/bin", ours.display(), cargo_home.display());

        let mut shell = Command::new("sh");
        shell.args(["-ec", &script]).current_dir(test_support::workspace_root()).env("PATH", path);
        shell.env("CARGO_HOME", cargo_home).env("RUSTUP_HOME", setting("RUSTUP_HOME", ".rustup"));
        shell.env("HOME", self.home.path()).env("TRACY_TOOLS_HOME", self.home.path().join("store"));
        for name in ["CARGO_TARGET_DIR", "TRACY_TOOLS_VERSION", "COLUMNS"] {
            shell.env_remove(name);
        }
        run(&mut shell).exits(0).stdout
    }

    /// Applies a diff, whose old lines must stand once in the file.
    fn edit(&self, diff: &str) {
        let without = |sign: char| -> String {
            diff.lines()
                .filter(|line| !line.starts_with(sign))
                .map(|line| format!("\n{}", &line[1..]))
                .collect()
        };
        let path = self.project().join("src/main.rs");
        let source = fs::read_to_string(&path).unwrap();
        assert_eq!(source.matches(&without('+')).count(), 1, "{diff}does not fit:\n{source}");
        fs::write(path, source.replace(&without('+'), &without('-'))).unwrap();
    }

    /// Builds where the other tests do, so that the client is compiled only once.
    fn share_builds(&self) {
        let shared = test_support::tools_dir().join("nested-target/tracy-build");
        let target = self.project().join("target");
        fs::create_dir_all(&shared).unwrap();
        fs::create_dir_all(&target).unwrap();
        std::os::unix::fs::symlink(shared, target.join("tracy-build")).unwrap();
    }
}

#[test]
fn the_tutorial_finds_and_fixes_a_slow_line_and_a_spike() {
    let page = fs::read_to_string(test_support::workspace_root().join("docs/tutorial.md")).unwrap();
    let reader = Reader { home: tempfile::tempdir().unwrap() };
    let mut blocks = blocks(&page);
    let (_, copy_the_game) = blocks.next().unwrap();
    let mut output = reader.shell(copy_the_game);
    reader.share_builds();

    let mut findings = FINDINGS.iter();
    for (language, text) in blocks {
        match language {
            "sh" => output = reader.shell(text),
            "diff" => reader.edit(text),
            "text" => {
                println!("{output}");
                let check = findings.next().expect("a finding for each block of output");
                check(&output);
                check(text);
            }
            _ => panic!("a block of `{language}` would not be checked"),
        }
    }
    assert_eq!(findings.len(), 0, "the page has lost a block of output");

    let arguments = ["report", "target/tracy/arena.tracy", "--format", "json", "--thread", "main"];
    let main_thread = run(&mut tools(&reader.project(), &arguments)).exits(0).json();
    let mut zones: Vec<_> = (main_thread["zones"].as_array().unwrap().iter())
        .map(|zone| (zone["name"].as_str().unwrap(), zone["count"].as_u64().unwrap()))
        .collect();
    zones.sort_unstable();
    assert_eq!(zones, [("arena::draw", 600), ("arena::move_monsters", 600)], "all but `save`");
}
