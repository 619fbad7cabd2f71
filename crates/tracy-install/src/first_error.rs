//! Finding the cause of a failure in what CMake, a compiler or Git printed.

use crate::process::plain_text;

const MAX_QUOTED_LINES: usize = 8;
/// The first line with one of these is the cause.
const CAUSES: [&str; 11] = [
    "CMake Error",
    "error:",
    ": error ",
    "fatal error",
    "undefined reference",
    "multiple definition",
    "Undefined symbols",
    "ld: cannot find",
    "No rule to make target",
    "No space left on device",
    "FAILED:",
];
/// Make says this after a step has failed, so the cause is in the lines before.
const STEP_FAILED: &str = ": *** ";

/// The first error with the indented lines that explain it, or else the last lines before the failure.
pub(crate) fn first_error(log: &[u8]) -> String {
    let text = plain_text(log);
    let lines: Vec<&str> = text.lines().filter(|line| !is_noise(line)).collect();
    // Ninja names the step that failed before the step's own output.
    let is_specific = |line: &&str| is_cause(line) && !line.starts_with("FAILED:");
    let first = lines.iter().position(is_specific);
    let quoted = match first.or_else(|| lines.iter().position(|line| is_cause(line))) {
        Some(first) => {
            let is_step = lines[first].starts_with("FAILED:");
            let rest = lines[first + 1..].iter().take(MAX_QUOTED_LINES - 1);
            &lines[first..=first + rest.take_while(|line| is_step || line.starts_with(' ')).count()]
        }
        None => {
            let failed = lines.iter().position(|line| line.contains(STEP_FAILED));
            let end = failed.map_or(lines.len(), |index| index + 1);
            &lines[end.saturating_sub(MAX_QUOTED_LINES)..end]
        }
    };
    quoted.iter().map(|line| format!("{line:.400}")).collect::<Vec<_>>().join("\n")
}

fn is_noise(line: &str) -> bool {
    // The `cmake` crate echoes each command, with the user's arguments in it.
    line.trim().is_empty()
        || line.starts_with("running: ")
        // Tracy asks Git for its commit, and carries on without one.
        || line.starts_with("fatal: not a git repository")
}

/// Indented lines quote source code or belong to a warning, and `--` starts CMake's status lines.
fn is_cause(line: &str) -> bool {
    !line.starts_with([' ', '\t'])
        && !line.starts_with("-- ")
        && ![": warning: ", ": note: "].iter().any(|label| line.contains(label))
        && CAUSES.iter().any(|cause| line.contains(cause))
}

/// Why a download failed, in one line.
pub(crate) fn download_error(output: &str) -> String {
    let lines = || output.lines().map(str::trim).filter(|line| !line.is_empty());
    let from_git = lines().find_map(|line| line.strip_prefix("fatal: "));
    let from_curl = || lines().find_map(|line| line.strip_prefix("status_string: "));
    match from_git.or_else(from_curl) {
        Some(cause) => format!("{:.300}", cause.trim_matches('"')),
        None => first_error(output.as_bytes()).split_whitespace().collect::<Vec<_>>().join(" "),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NO_GIT: &str = "fatal: not a git repository (or any of the parent directories): .git\n";

    #[test]
    fn quotes_the_first_error_without_colours() {
        let log =
            b"running: \"-DX=error:\"\nok\na.cpp:1: \x1b[01;31merror: \x1b[m\x1b[Kno\n  1 | x\n\
                    make: *** Error 1\nb.cpp:2: error: later\n";
        assert_eq!(first_error(log), "a.cpp:1: error: no\n  1 | x");
        assert_eq!(first_error(b"one\n\ntwo\n"), "one\ntwo");
    }

    #[test]
    fn what_only_looks_like_an_error_is_passed_over() {
        for harmless in [
            NO_GIT,
            "fatal: detected dubious ownership in repository\n",
            "a.c:3: warning: unused \"error: %s\"\n    3 | puts(\"error: x\");\n",
            "-- Check for error: no\n",
            "FAILED: a.o\n",
        ] {
            for cause in [
                "b.c:1: fatal error: capstone.h: No such file or directory",
                "c++: fatal error: Killed signal terminated program cc1plus",
                "/usr/bin/ld: a.o: multiple definition of `x'",
                "make[3]: *** No rule to make target 'a.ttf'.  Stop.",
            ] {
                let log = format!("{harmless}{cause}\ncollect2: error: ld returned 1\n");
                assert_eq!(first_error(log.as_bytes()), cause);
            }
        }
    }

    #[test]
    fn a_step_that_names_no_error_is_quoted_up_to_its_failure() {
        let after = "make[1]: *** [all] Error 2\n".repeat(9);
        let log = format!("{NO_GIT}sh: pandoc: not found\nmake[2]: *** [a] Error 127\n{after}");
        assert_eq!(
            first_error(log.as_bytes()),
            "sh: pandoc: not found\nmake[2]: *** [a] Error 127"
        );
        let log = format!("{NO_GIT}FAILED: a\npandoc a\nsh: pandoc: not found\n");
        assert_eq!(first_error(log.as_bytes()), "FAILED: a\npandoc a\nsh: pandoc: not found");
    }
}
