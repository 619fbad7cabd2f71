//! The examples at the top of each command's help.

/// Each is a command line without the program's name, and what it does.
pub const EXAMPLES: &[(&str, &str)] = &[
    ("run --open", "record this project, and show its heatmap"),
    ("run --example scene -F simd -- --frames 100", "an example, with a feature and arguments"),
    ("run --live", "the hottest zones and lines, as it runs"),
    ("run --save-when 'frame>50ms'", "a trace of each slow frame"),
    ("run --repeat 10 -o base", "ten traces, for `diff`"),
    ("run --against main --fail-above 5", "fail if the working tree is over 5% slower"),
    ("test physics", "the tests with `physics` in their name"),
    ("bench --bench parse", "one benchmark executable"),
    ("bench --against main --fail-above 5", "fail if a zone's calls are over 5% slower"),
    ("build --bin server", "a program to start yourself, or on another machine"),
    ("record -o job.tracy -- ./job.sh input", "a command and its instrumented children"),
    ("record --connect localhost:8086 --duration 10s", "a program that is running"),
    ("record --pid 4242 --keep-last 10s", "without end; SIGUSR1 saves the last 10 s"),
    ("bundle --include assets", "an archive for someone else to run"),
    ("report game.tracy --sort p99 --top 10", "the ten zones with the worst tail"),
    ("report game.tracy --format html --open", "the heatmap"),
    ("report base", "the sum of a folder's runs"),
    ("report server.tracy.partial", "a recording that is still running"),
    ("diff base.tracy new.tracy", "what changed"),
    ("diff base new --fail-above 5", "fail if a zone is over 5% slower"),
    ("view game.tracy", "the timeline"),
    ("crop game.tracy --from 60s --to 62s -o spike.tracy", "two seconds, to send to someone"),
    ("merge client.tracy server.tracy -o both.tracy", "two processes on one timeline"),
    (
        "merge here.tracy there.tracy --offset there.tracy=-3ms -o both.tracy",
        "that machine's clock is 3 ms ahead",
    ),
    ("convert game.tracy --to 0.12.2 -o old.tracy", "for someone with an older Tracy"),
    ("recover game.tracy.partial -o game.tracy", "after the recorder was killed"),
    ("check --fix", "put Cargo.lock and .tracy-version right"),
    ("doctor", "each \"no\" comes with its fix"),
    ("install", "capture and csvexport, for this project's Tracy"),
    ("install 0.13.1 --tools profiler", "the GUI of another version"),
    ("install --tools client", "the library for C, C++ and CUDA"),
    ("install --pack tracy.tar.gz", "for `--from` on a machine with no network"),
    ("link /opt/tracy/bin", "use the tools in that folder"),
    ("list", "what is installed"),
    ("uninstall 0.13.1", "every tool of that version"),
    ("which -v capture", "the path, the version and the reason"),
    ("exec import-chrome in.json out.tracy", "one of the tools without a shim"),
    ("completions zsh", "print the script for zsh"),
];

/// Gives each subcommand its examples. `program` is how the user calls us.
pub fn add_to(command: clap::Command, program: &str) -> clap::Command {
    command.mut_subcommands(|subcommand| {
        let own = EXAMPLES
            .iter()
            .filter(|(line, _)| line.split(' ').next() == Some(subcommand.get_name()));
        let lines: String =
            own.map(|(line, purpose)| format!("\n  {program} {line}  # {purpose}")).collect();
        subcommand
            .before_help(format!("Examples:{lines}"))
            .help_template("{about}\n\n{before-help}{usage-heading} {usage}\n\n{all-args}")
    })
}
