//! `--against`, in real Git repositories.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Package, Ran, Running, run, tools};

/// It notes each run in the file that its argument names, and works for as long as its submodule says.
const MAIN: &str = r#"use std::{hint::black_box, io::Write};
#[inline(never)]
fn parse() { let mut x = 1u64; for i in 0..inner::ROUNDS { x = black_box(x.wrapping_mul(31) ^ i) } }
#[inline(never)]
fn emit() { let mut x = 1u64; for i in 0..outside::ROUNDS { x = black_box(x.wrapping_mul(37) ^ i) } }
fn main() {
    let log = std::env::args().nth(1).unwrap();
    let input = std::io::read_to_string(std::io::stdin()).unwrap();
    write!(std::fs::File::options().append(true).create(true).open(&log).unwrap(), "SIDE{input} ").unwrap();
    println!("the program's own output");
    assert!(!log.contains("fail"));
    while log.contains("hang") { std::thread::sleep(std::time::Duration::from_millis(10)) }
    parse();
    emit();
}
"#;

/// It uses Git as those of published crates do.
const BUILD_SCRIPT: &str = r#"fn main() {
    println!("cargo::rerun-if-changed=.git/HEAD");
    let git = |line: &str| assert!(std::process::Command::new("git").args(line.split(' ')).output().unwrap().status.success());
    git("log -1");
    if std::env::current_dir().unwrap().to_str().unwrap().contains("tracy-against") {
        git("-C inner log -1");
        git("tag --force made-by-the-base");
    }
}"#;

fn git(folder: &Path, line: &str) -> String {
    let mut command = Command::new("git");
    command.args([
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@localhost",
        "-c",
        "commit.gpgsign=false",
    ]);
    run(command
        .args(["-c", "protocol.file.allow=always"])
        .args(line.split(' '))
        .current_dir(folder))
    .exits(0)
    .stdout
}

fn commit_all(folder: &Path) {
    for line in ["init -q -b main", "add .", "commit -qm change"] {
        git(folder, line);
    }
}

fn write(path: PathBuf, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn library(folder: &Path, name: &str, rounds: u64) {
    write(folder.join("Cargo.toml"), &format!("[package]\nname = '{name}'\nedition = '2024'\n"));
    write(folder.join("src/lib.rs"), &format!("pub const ROUNDS: u64 = {rounds};"));
}

/// A project with no zones. One dependency is a submodule, and another lies beside the repository.
struct Project {
    folder: tempfile::TempDir,
    root: PathBuf,
}

impl Project {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("my café");
        library(&folder.path().join("outside"), "outside", 20_000_000);
        library(&folder.path().join("origin"), "inner", 20_000_000);
        commit_all(&folder.path().join("origin"));
        let manifest = "[package]\nname = 'plain'\nedition = '2024'\n\
                        [dependencies]\ninner.path = 'inner'\noutside.path = '../outside'\n";
        write(root.join("Cargo.toml"), manifest);
        write(root.join("src/main.rs"), &MAIN.replace("SIDE", "base"));
        write(root.join("build.rs"), BUILD_SCRIPT);
        write(root.join(".gitignore"), "target\nCargo.lock\n");
        git(&root, "init -q -b main");
        git(&root, "submodule -q add ../origin inner");
        commit_all(&root);
        write(root.join("src/main.rs"), &MAIN.replace("SIDE", "new"));
        Self { folder, root }
    }

    fn command(&self, flags: &str, log: &str) -> Command {
        let mut command = tools(&self.root, &["run"]);
        command.args(flags.split(' ')).arg("--").arg(self.folder.path().join(log));
        command.env_remove("CARGO_TARGET_DIR");
        command
    }

    fn log(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap_or_default()
    }

    /// Every file of the user's and of their repository, with its content and its date.
    fn state(&self) -> BTreeMap<PathBuf, (Vec<u8>, std::time::SystemTime)> {
        let own = files_in(&self.root).into_iter().filter(|path| {
            !path.starts_with(self.root.join("target")) && !path.ends_with("Cargo.lock")
        });
        own.map(|path| {
            (path.clone(), (fs::read(&path).unwrap(), path.metadata().unwrap().modified().unwrap()))
        })
        .collect()
    }
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let inner = |entry: fs::DirEntry| {
        if entry.file_type().unwrap().is_dir() {
            files_in(&entry.path())
        } else {
            vec![entry.path()]
        }
    };
    fs::read_dir(folder).into_iter().flatten().flatten().flat_map(inner).collect()
}

fn failed_names(ran: &Ran) -> Vec<Value> {
    let mut zones = ran.json()["zones"].as_array().unwrap().clone();
    zones.sort_by_key(|zone| zone["name"].to_string());
    zones
        .into_iter()
        .filter(|zone| zone["verdict"] == "regression")
        .map(|zone| zone["name"].clone())
        .collect()
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "uses the built-in sampler, which only Linux has")]
fn a_change_in_a_submodule_fails_on_its_function_and_nothing_of_the_users_is_touched() {
    let project = Project::new();
    library(&project.root.join("inner"), "inner", 200_000_000);
    // A workspace that the base would find above itself, and a staged file.
    write(
        project.root.join("Cargo.toml"),
        &(fs::read_to_string(project.root.join("Cargo.toml")).unwrap() + "[workspace]\n"),
    );
    git(&project.root, "add Cargo.toml");
    let before = project.state();

    let mut gate = project.command("--against main --fail-above 100 --format json", "first");
    // As in a hook.
    let ran = run(gate.env("GIT_INDEX_FILE", project.root.join(".git/index")))
        .exits(1)
        .says("`plain::parse` at main.rs:3");
    assert_eq!(failed_names(&ran), ["plain::parse"]);
    let runs = ran.json()["new"]["run_count"].as_u64().unwrap() as usize;
    assert_eq!(project.log("first"), "base new ".repeat(runs));
    assert!(project.state() == before);

    let saved = ["base", "new"].map(|side| format!("target/tracy/plain-against/{side}"));
    let again =
        run(tools(&project.root, &["diff", "--format", "json"]).args(saved)).exits(0).json();
    assert_eq!(again["executables"][0]["by_turns"], true);
    assert_eq!(again["zones"][0]["change_percent"], ran.json()["zones"][0]["change_percent"]);

    write(project.folder.path().join("input"), "+input");
    let input = fs::File::open(project.folder.path().join("input")).unwrap();
    let second =
        run(project.command("--against HEAD --repeat 2 -o target/out.md", "second").stdin(input))
            .exits(0);
    assert!(!second.stderr.contains("Compiling") && second.stdout.is_empty(), "{second:?}");
    assert_eq!(project.log("second"), "base+input new+input ".repeat(2));
    assert!(
        fs::read_to_string(project.root.join("target/out.md")).unwrap().contains("`src/main.rs:3`")
    );

    // The checkout follows the revision, also to one whose submodule has moved on.
    commit_all(&project.root.join("inner"));
    commit_all(&project.root);
    git(&project.root, "mv inner moved");
    let manifest = fs::read_to_string(project.root.join("Cargo.toml")).unwrap();
    write(project.root.join("Cargo.toml"), &manifest.replace("'inner'", "'moved'"));
    let ran = run(&mut project
        .command("--against HEAD --fail-above 100 --max-repeat 5 --format json", "third"))
    .exits(0);
    assert_eq!(project.log("third"), "new new ".repeat(5), "{ran:?}");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "uses the built-in sampler, which only Linux has")]
fn a_failed_or_interrupted_run_leaves_nothing_behind() {
    let project = Project::new();
    let ran = run(&mut project.command("--against main", "fail"))
        .exits(101)
        .says("run 1 in main at ")
        .says("the program's own output");
    assert_eq!(ran.stdout, "");

    let mut gate = Running::start(
        project.command("--against main", "hang").stdin(std::process::Stdio::null()),
    );
    test_support::wait_until("the base runs", || {
        !project.log("hang").is_empty() || gate.has_exited()
    });
    gate.signal("TERM");
    gate.finish().exits(143).says("interrupted");
    assert_eq!(fs::read_dir(project.root.join("target/tracy")).unwrap().count(), 0);
}

#[test]
#[cfg_attr(windows, ignore = "uses a Unix shell")]
fn a_missing_revision_is_refused_with_the_command_that_brings_it() {
    let folder = tempfile::tempdir().unwrap();
    let origin = folder.path().join("origin");
    write(origin.join("Cargo.toml"), "[package]\nname = 'tiny'\nedition = '2024'\n");
    write(origin.join("src/main.rs"), "fn main() {}");
    let against = |folder: &Path, flags: &str| {
        run(tools(folder, &["run"]).args(flags.split(' ')).env_remove("CARGO_TARGET_DIR"))
    };
    against(&origin, "--against main").exits(1).says("needs a Git repository");
    commit_all(&origin);
    git(&origin, "checkout -qb change");
    git(&origin, "commit -qm empty --allow-empty");
    against(&origin, "--against=--all").exits(1).says("has no commit `--all`");
    against(&origin, "--against main -o Cargo.toml/out.md").exits(1).says("cannot create");
    against(&origin, "--fail-above 5").exits(2).says("need `--against`");
    against(&origin, "--against main --repeat 5 --max-repeat 2").exits(2);

    git(folder.path(), &format!("clone -q --depth=1 file://{} shallow", origin.display()));
    let shallow = folder.path().join("shallow");
    against(&shallow, "--against HEAD~1").exits(1).says("shallow");
    let refused = against(&shallow, "--against main").exits(1).says("shallow");
    assert!(!refused.stderr.contains("Compiling"), "{refused:?}");
    let fix = refused.stderr.split_once("run `").unwrap().1.split_once('`').unwrap().0;
    run(Command::new("sh").args(["-c", fix]).current_dir(&shallow)).exits(0);
    let base = git(&origin, "rev-parse --short=8 main");
    for revision in ["main", "main...", "HEAD~1"] {
        let ran =
            against(&shallow, &format!("--against {revision} --repeat 1 --format json")).exits(0);
        assert_eq!(ran.json()["base"]["revision"], format!("{revision} at {}", base.trim()));
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "uses the built-in sampler, which only Linux has")]
fn work_in_more_children_or_in_a_test_that_was_brief_fails() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    let plant = |children: u32, rounds: u64| {
        let spin = "fn spin(n: u64) { (0..n).fold(1u64, |x, i| std::hint::black_box(x.wrapping_mul(31) ^ i)); }";
        let start = "std::process::Command::new(std::env::current_exe().unwrap()).arg(\"child\").status().unwrap();";
        let main = format!(
            "if std::env::args().count() > 1 {{ spin(150_000_000) }} else {{ for _ in 0..{children} {{ {start} }} }}"
        );
        write(root.join("src/main.rs"), &format!("{spin} fn main() {{ {main} }}"));
        write(root.join("tests/brief.rs"), &format!("{spin} #[test] fn it() {{ spin({rounds}) }}"));
    };
    write(root.join("Cargo.toml"), "[package]\nname = 'family'\nedition = '2024'\n");
    plant(1, 10);
    commit_all(root);
    plant(4, 300_000_000);
    let gate = |line: &str| {
        let mut command = tools(root, &Vec::from_iter(line.split(' ')));
        run(command
            .args(["--against", "HEAD", "--fail-above", "50", "--format", "json"])
            .env_remove("CARGO_TARGET_DIR"))
        .exits(1)
        .says("slower than")
        .json()
    };
    let report = gate("run --children -o runs");
    assert_eq!(report["base"]["run_count"], report["new"]["run_count"]);
    let saved =
        run(&mut tools(root, &["diff", "runs/base", "runs/new", "--format", "json"])).json();
    assert_eq!(saved["together"]["change_percent"], report["together"]["change_percent"]);
    assert_eq!(gate("test --test brief")["regressed"], true);
}

const LIBRARY: &str =
    "fn spin(n: u64) { (0..n).fold(1u64, |x, i| std::hint::black_box(x.wrapping_mul(31) ^ i)); }
pub fn parse() { tracy_instrument::zone!(\"parse\"); spin(20_000) }
pub fn emit() { tracy_instrument::zone!(\"emit\"); spin(10_000) }
";
const BENCHMARK: &str = r#"use std::time::Duration;
fn main() {
    let mut all = criterion::Criterion::default().sample_size(10).nresamples(1001)
        .warm_up_time(Duration::from_millis(30)).measurement_time(Duration::from_millis(100)).configure_from_args();
    all.bench_function("parsing", |bencher| bencher.iter(timed::parse));
    all.benchmark_group("output").bench_function("emitting", |bencher| bencher.iter(timed::emit));
}"#;

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "uses the built-in sampler, which only Linux has")]
fn a_criterion_benchmark_fails_on_the_slower_call_with_zones_and_without() {
    let package =
        Package::instrumented("timed", &[("src/lib.rs", LIBRARY), ("benches/both.rs", BENCHMARK)]);
    package.append(
        "Cargo.toml",
        "[dev-dependencies]\ncriterion = { version = '0.7', default-features = false }\n\
         [[bench]]\nname = 'both'\nharness = false\n",
    );
    commit_all(&package.root);
    let baselines = package.root.join("baselines");
    let bench = |flags: &str| {
        let mut command = package.tools(&["bench", "--profile", "dev", "--bench", "both"]);
        run(command.args(flags.split(' ')).env("CRITERION_HOME", &baselines))
    };
    let gate = || bench("--against main --fail-above 100 --format json -o runs");
    let unchanged = bench("--against main --fail-above 100 --format json --max-repeat 5").exits(0);
    assert_eq!(unchanged.json()["executables"][0]["per"], "call");
    write(package.root.join("src/lib.rs"), &LIBRARY.replace("20_000", "200_000"));
    assert_eq!(failed_names(&gate().exits(1)), ["parse", "parsing"]);
    assert!(!baselines.exists());

    bench("--repeat 2 -o repeats").exits(0);
    let diff = run(&mut package.tools(&["diff", "runs/base", "repeats", "--format", "json"]))
        .exits(0)
        .json();
    let member = &diff["executables"][0];
    assert_eq!(
        json!([member["name"], member["per"], member["run_counts"][1]]),
        json!(["bench-both", "call", 2])
    );

    let manifest = fs::read_to_string(package.root.join("Cargo.toml")).unwrap();
    write(
        package.root.join("Cargo.toml"),
        &manifest.replace("tracy = ['tracy-instrument/tracy']", ""),
    );
    assert_eq!(failed_names(&gate().exits(1)), ["parsing"]);
}

#[test]
#[ignore = "needs actionlint"]
fn the_manuals_workflow_is_valid_with_actionlint() {
    let manual =
        fs::read_to_string(test_support::workspace_root().join("docs/guides/ci.md")).unwrap();
    let workflow = manual.split_once("```yaml\n").unwrap().1.split_once("```").unwrap().0;
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("gate.yml"), workflow).unwrap();
    run(Command::new("actionlint").arg("gate.yml").current_dir(folder.path())).exits(0);
}
