//! `report`, and the reports that recording commands make.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::support::{Ran, program, record, run, tools};

struct Scene(tempfile::TempDir);

impl Scene {
    fn new() -> Self {
        Self(tempfile::Builder::new().prefix("report é ").tempdir().unwrap())
    }

    /// With `a.tracy` in it.
    fn recorded() -> Self {
        let scene = Self::new();
        run(&mut scene.record(&["--no-summary"])).exits(0);
        assert!(!scene.path("a.html").exists());
        scene
    }

    fn record(&self, flags: &[&str]) -> Command {
        let mut command = record(self.0.path(), &["-o", "a.tracy"]);
        command.args(flags).arg(program("report", "0.15.0", &[]));
        command
    }

    fn report(&self, flags: &[&str]) -> Ran {
        run(tools(self.0.path(), &["report", "a.tracy"]).args(flags).env("COLUMNS", "100"))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }
}

#[test]
fn text_is_sorted_filtered_and_escaped() {
    // Not recorded, since a busy machine could change the order of the times.
    let mut zones = vec![(0, "outer", "a.cpp:1", 1000), (1, "rest", "a.cpp:2", 20_000_000)];
    zones.extend([(0, "=1+1; \"日本語\", \x1b[2J", "a.cpp:3", 100); 5]);
    zones.push((0, "aside", "a.cpp:4", 100));
    let scene = Scene::new();
    fs::write(scene.path("a.tracy"), test_support::trace_of(&zones)).unwrap();
    let text = |flags: &[&str]| scene.report(flags).exits(0).stdout;
    let first_row = |flags: &[&str]| text(flags).lines().nth(4).unwrap().to_owned();
    assert!(first_row(&[]).contains("rest") && !text(&[]).contains('\x1b'));
    assert!(first_row(&["--sort", "total"]).contains("outer"));
    assert!(first_row(&["--sort", "count"]).contains("日本語"));
    assert!(first_row(&["--filter", "ASIDE"]).contains("aside"));
    assert!(text(&["--filter", "nothing"]).contains("none match `nothing`"));
    assert!(text(&["--top", "1"]).contains("and 3 more"));
    let tree = text(&["--tree", "--filter", "rest"]);
    assert!(
        tree.contains("outer\n") && tree.contains("└ rest") && !tree.contains("aside"),
        "{tree}"
    );
    assert!(text(&[]).lines().all(|line| line.chars().count() <= 100));
    scene.report(&["--sort", "cpu"]).exits(1).says("does not say when its threads ran");
    scene.report(&["--tree", "--stacks", "samples"]).exits(0).says("no stacks of this kind");
    scene.report(&["--stacks", "zones"]).exits(2).says("`--tree`");
}

#[test]
fn threads_and_times_select_a_part() {
    let scene = Scene::recorded();
    let json =
        |flags: &[&str]| scene.report(&[flags, &["--format", "json"]].concat()).exits(0).json();
    assert_eq!(json(&[])["zone_count"], 8);
    let helper = json(&["--thread", "HELP"]);
    assert_eq!((&helper["zone_count"], &helper["zones"][0]["name"]), (&1.into(), &"aside".into()));
    assert_eq!(json(&["--thread", &helper["threads"][0]["id"].to_string()])["zone_count"], 1);
    assert_eq!(json(&["--from", "1h"])["zone_count"], 0);
    scene.report(&["--from", "1h"]).exits(0).says("ends before `--from`");
    scene
        .report(&["--format", "folded", "--stacks", "gpu"])
        .exits(0)
        .says("no stacks of this kind");
    scene.report(&["--thread", "nobody"]).exits(1).says("`nobody`").says("helper (id ");
    scene.report(&["--from", "2s", "--to", "1s"]).exits(2).says("empty");
    scene.report(&["--format", "csv", "--filter", "a"]).exits(2).says("`--filter`");
}

#[test]
fn the_extension_picks_the_format() {
    let scene = Scene::recorded();
    for (name, content) in [
        ("b.JSON", "\"schema\": 1"),
        ("b.chrome.json", "traceEvents"),
        ("b.csv", "\ncpu,\"'=1+1; \"\"日本語\"\", \\u{1b}[2J\",\"main\","),
        ("b.html", "<html"),
        ("b.txt", "Zones by "),
    ] {
        assert_eq!(scene.report(&["-o", name]).exits(0).says(name).stdout, "");
        assert!(scene.read(name).contains(content), "{name}");
    }
    scene.report(&["-o", "b.folded", "--stacks", "zones"]).exits(0);
    assert!(scene.read("b.folded").contains("\nouter;rest "));
    assert!(scene.read("b.folded").starts_with("=1+1, "));
    scene.report(&["--format", "html"]).exits(0).says("a.html");
    assert!(scene.read("a.html").contains("outer"));
}

#[test]
#[cfg_attr(wine, ignore = "Wine 8 makes no symbolic links")]
fn a_failure_costs_neither_the_trace_nor_the_old_report() {
    let scene = Scene::recorded();
    let trace = fs::read(scene.path("a.tracy")).unwrap();
    scene.report(&["-o", "./a.tracy"]).exits(2).says("the trace itself");
    test_support::symlink("a.tracy", scene.path("a.html"));
    scene.report(&["--format", "html"]).exits(2).says("the trace itself");
    assert_eq!(fs::read(scene.path("a.tracy")).unwrap(), trace);

    fs::write(scene.path("a.tracy"), &trace[..trace.len() / 2]).unwrap();
    fs::write(scene.path("old"), "old").unwrap();
    for format in ["text", "json", "html", "csv", "chrome", "folded"] {
        scene.report(&["--format", format, "-o", "old"]).exits(1).says("damaged");
        assert_eq!(scene.read("old"), "old");
        assert_eq!(scene.report(&["--format", format, "-o", "-"]).exits(1).stdout, "");
    }
}

#[test]
#[cfg_attr(windows, ignore = "uses a Unix shell")]
fn recording_writes_and_opens_the_heatmap() {
    let scene = Scene::new();
    let ran = run(scene.record(&["--open"]).env("BROWSER", "./absent:cp %s shown")).exits(0);
    ran.says("Heatmap a.html").says("outer");
    crate::support::wait_until("the page is shown", || {
        fs::read(scene.path("shown")).ok() == Some(scene.read("a.html").into())
    });
    let mut open = tools(scene.0.path(), &["report", "a.tracy", "--open"]);
    run(open.env("BROWSER", "./absent")).exits(0).says("cannot show `a.html`");
}

#[test]
fn a_heatmap_that_fails_hides_neither_the_trace_nor_the_status() {
    let scene = Scene::new();
    fs::create_dir(scene.path("a.html")).unwrap();
    run(scene.record(&[]).arg("7")).exits(7).says("Saved a.tracy").says("no heatmap");
}

#[test]
#[cfg_attr(windows, ignore = "uses a Unix shell")]
fn an_input_that_cannot_be_read_twice_is_not_blamed_on_the_output() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("folder")).unwrap();
    for arguments in
        [&["report", "-o", "a.chrome.json"][..], &["convert", "--to=0.13.1", "-o", "a"]]
    {
        run(tools(folder.path(), arguments).arg("folder")).exits(1).says("cannot read `folder`");
        let mut piped = std::process::Command::new("sh");
        piped.args(["-c", r#"echo | "$0" "$@" /dev/stdin"#, env!("CARGO_BIN_EXE_tracy-tools")]);
        run(piped.args(arguments).current_dir(&folder)).exits(1).says("`/dev/stdin` twice");
    }
}

#[test]
fn a_recorded_spike_is_named_by_the_summary_and_explained_by_one_more_command() {
    let scene = Scene::new();
    let mut recording = record(scene.0.path(), &["-o", "a.tracy"]);
    let summary =
        run(recording.arg(program("spike", "0.15.0", &[])).env("COLUMNS", "300")).exits(0);
    summary
        .says("in `load texture` (rock.png) at ")
        .says("frame 17")
        .says("`report TRACE --group-by id`");

    let shows = |flags: &[&str], parts: &[&str]| {
        let shown = scene.report(flags).exits(0).stdout;
        assert!(parts.iter().all(|part| shown.contains(part)), "{parts:?} are not all in {shown}");
    };
    shows(&["--slowest"], &["Frame 17: ", "rock.png", "texture cache miss"]);
    shows(&["--slowest", "rock"], &["load texture: "]);
    shows(&["--frame-zone", "update", "--slowest", "frames"], &["Frame 17 (update): "]);
    shows(&["--group-by", "id"], &["request{id=23}: ", "(between polls)"]);
    shows(&["--filter", "id=23"], &["waiting between polls"]);
    run(&mut tools(scene.0.path(), &["report", "--slowest", "a.tracy"])).exits(0);
    let report = scene.report(&["--format=json", "--group-by=id"]).json();
    assert_eq!(
        [&report["groups"][0]["value"], &report["pools"][0]["lines"][0]["zone"]],
        ["23", "load texture"]
    );
    scene.report(&["-o", "a.svg", "--stacks", "memory"]).exits(0);
    assert!(scene.read("a.svg").starts_with("<svg") && scene.read("a.svg").contains("5.00 kB"));

    scene
        .report(&["--slowest", "sound"])
        .exits(1)
        .says("no frame or zone has `sound`")
        .says("load texture");
    scene.report(&["--frame-zone", "upd"]).exits(1).says("no zone named `upd`").says("update");
    scene.report(&["--group-by", "user"]).exits(1).says("no zone has the field `user`").says("id");
    for flags in [
        ["--slowest", "--format=json"],
        ["--group-by=id", "--format=csv"],
        ["--tree", "--stacks=memory"],
    ] {
        scene.report(&flags).exits(2).says("does not apply");
    }
}
