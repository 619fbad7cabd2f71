//! Real Cargo builds of tiny projects.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::semver::Version;
use clap::Parser;

use super::check_and_build;
use crate::cargo::{Build, Cargo, CargoOptions, ClientNeed, Executable, Purpose, stdout_of};
use crate::commands::cargo_args::CargoArgs;
use crate::diagnostic::Result;

/// Stands in for the client wherever a test is about Cargo, which saves a C++ build each time.
const STAND_IN: [(&str, &str); 4] = [
    ("sys/tracy/common/TracyVersion.hpp", "Major = 0\nMinor = 13\nPatch = 1"),
    ("sys/tracy/common/TracyProtocol.hpp", "ProtocolVersion = 76"),
    (
        "sys/Cargo.toml",
        "[package]\nname = 'tracy-client-sys'\nversion = '0.28.0'\nedition = '2021'\n\
         [features]\nenable = []",
    ),
    ("sys/src/lib.rs", r#"pub fn start() { std::hint::black_box("Tracy Profiler\0"); }"#),
];
const DEPENDENCY: &str = "[dependencies]\ntracy-client-sys.path = 'sys'\n";
const TRACY: &str = "[features]\ntracy = ['tracy-client-sys/enable']\n";
const MAIN: &str = "fn main() { tracy_client_sys::start() }";

struct Project {
    root: PathBuf,
    env: Vec<(&'static str, String)>,
}

impl Project {
    /// The folder and the package are both called `name`, as all projects share a target folder.
    fn new(name: &str, manifest: &str, files: &[(&str, &str)]) -> Self {
        let root = test_support::tools_dir().join("cargo projects é").join(name);
        if root.exists() {
            fs::remove_dir_all(&root).unwrap();
        }
        let project = Self { root, env: Vec::new() };
        let header = format!("[workspace]\n[package]\nname = '{name}'\nversion = '1.2.3-rc'\n");
        project.write("Cargo.toml", &format!("{header}edition = '2018'\n{manifest}"));
        STAND_IN.iter().chain(files).for_each(|(path, text)| project.write(path, text));
        project
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn cargo(&self, options: CargoOptions) -> Cargo {
        let mut cargo = Cargo { cwd: self.root.clone(), ..Cargo::new(options).unwrap() };
        cargo.env.retain(|name, _| {
            let name = name.to_string_lossy();
            !["RUSTFLAGS", "CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|part| name.contains(part))
        });
        let target = test_support::tools_dir().join("nested-target");
        cargo.env.insert("CARGO_TARGET_DIR".into(), target.into());
        cargo.env.insert("CARGO_TERM_QUIET".into(), "true".into());
        cargo.env.extend(self.env.iter().map(|(name, value)| (name.into(), value.into())));
        cargo
    }

    fn build(&self, purpose: Purpose, flags: &[&str]) -> Result<Build> {
        #[derive(Parser)]
        #[command(no_binary_name = true)]
        struct Cli {
            #[command(flatten)]
            cargo: CargoArgs,
        }
        check_and_build(
            &self.cargo(Cli::parse_from(flags).cargo.into()),
            purpose,
            None,
            &ClientNeed::Required(Vec::new()),
        )
    }

    fn program(&self, flags: &[&str]) -> Executable {
        let build = self.build(Purpose::Run, flags).unwrap_or_else(|error| panic!("{error}"));
        assert!(build.warnings.is_empty(), "{:?}", build.warnings);
        let [program] = build.executables.try_into().unwrap();
        program
    }

    fn error(&self, flags: &[&str]) -> String {
        self.build(Purpose::Run, flags).unwrap_err().to_string()
    }

    fn plain_cargo(&self, subcommand: &str, flags: &[&str]) -> String {
        stdout_of(self.cargo(CargoOptions::default()).command(subcommand).args(flags)).unwrap()
    }
}

fn contains(file: &Path, text: &str) -> bool {
    memchr::memmem::find(&fs::read(file).unwrap(), text.as_bytes()).is_some()
}

#[test]
fn is_optimised_with_lines_and_leaves_the_release_build_alone() {
    let main = r#"fn main() {
        tracy_client_sys::start();
        println!("{} {}", cfg!(feature = "tracy"), cfg!(debug_assertions));
        println!("{}", std::backtrace::Backtrace::force_capture());
    }"#;
    let manifest = format!("{DEPENDENCY}{TRACY}[profile.release]\nstrip = true");
    let project = Project::new("optimised", &manifest, &[("src/main.rs", main)]);
    project.plain_cargo("build", &["--release"]);

    let program = project.program(&[]);
    assert_eq!(program.client_sys, Some(Version::new(0, 28, 0)));
    assert_eq!(program.protocol, Some(76));
    let output = stdout_of(&mut program.command(&[])).unwrap();
    assert!(output.starts_with("true false\n") && output.contains("main.rs:4"), "{output}");

    let again = project.plain_cargo("build", &["--release", "--message-format=json"]);
    assert!(again.contains(r#""fresh":true"#) && !again.contains(r#""fresh":false"#), "{again}");
}

#[test]
fn a_profile_keeps_more_debug_information_than_line_tables() {
    // Line tables name no variables.
    let main = "fn main() { tracy_client_sys::start(); let a_telling_name = std::env::args().count(); \
                std::process::exit(a_telling_name as i32) }";
    let manifest = format!(
        "{DEPENDENCY}{TRACY}[profile.release]\ndebug = true\n\
         [profile.my-own]\ninherits = 'bench'\n[profile.lean]\ninherits = 'release'\ndebug = false"
    );
    let mut project = Project::new("debug", &manifest, &[("src/main.rs", main)]);
    let has_variables = |project: &Project, flags: &[&str]| {
        contains(&project.program(flags).path, "a_telling_name")
    };
    assert!(has_variables(&project, &[]));
    assert!(has_variables(&project, &["--profile=my-own"]));
    assert!(has_variables(&project, &["--profile=dev"]));
    assert!(!has_variables(&project, &["--profile=lean"]));
    project.write(".cargo/config.toml", "profile.lean.debug = 'full'");
    assert!(has_variables(&project, &["--profile=lean"]));
    project.env = vec![("CARGO_PROFILE_LEAN_DEBUG", "0".into())];
    assert!(!has_variables(&project, &["--profile=lean"]));
    assert!(has_variables(&project, &["--profile=lean", "--config=profile.lean.debug=2"]));
}

#[test]
fn chooses_the_program_as_cargo_does() {
    let files = [("src/bin/one.rs", MAIN), ("src/bin/two.rs", MAIN), ("examples/demo.rs", MAIN)];
    let project = Project::new("choice", &format!("{DEPENDENCY}{TRACY}"), &files);
    assert_eq!(
        project.error(&[]),
        "error: there are several binaries to run\n  \
         hint: set `default-run` in Cargo.toml to make one the default\n  \
         hint: `--bin` takes `one`, `two`\n  \
         hint: `--example` takes `demo`"
    );
    assert!(project.error(&["--bin=three"]).contains("no binary named `three`"));
    assert!(project.error(&["--tests"]).contains("cannot take `--tests`"));
    assert_eq!(project.program(&["--example", "demo"]).target_name, "demo");

    let project =
        Project::new("choice", &format!("default-run = 'two'\n{DEPENDENCY}{TRACY}"), &files);
    assert_eq!(project.program(&[]).target_name, "two");
    assert_eq!(project.program(&["--bin", "one"]).target_name, "one");
}

#[test]
fn turns_on_the_feature_of_another_member() {
    let member = format!(
        "[package]\nname = 'member'\nedition = '2021'\n{}{TRACY}",
        DEPENDENCY.replace("'sys'", "'../sys'")
    );
    let files = [("src/lib.rs", ""), ("member/Cargo.toml", &member), ("member/src/main.rs", MAIN)];
    let project = Project::new("members", "[dev-dependencies]\nmember.path = 'member'", &files);
    assert!(project.error(&[]).contains("no binary to run"));
    for flags in [&["-p", "mem*r"][..], &["--workspace"], &["--manifest-path=member/Cargo.toml"]] {
        let program = project.program(flags);
        assert_eq!(program.package_dir, project.root.join("member"));
        assert_eq!(program.working_dir, project.root);
    }
}

#[test]
fn without_a_client_it_names_the_features_before_compiling() {
    let manifest = "[dependencies]\nsys = { package = 'tracy-client-sys', path = 'sys', optional = true }\n\
                    [features]\nfast = []\nprofile = ['sys/enable']\nzoom = ['profile']";
    let broken = [("src/main.rs", "compile_error!(\"the test expects this failure\");")];
    let error = Project::new("features", manifest, &broken).error(&[]);
    assert!(
        error.starts_with(
            "error: this build of `features` has no Tracy client\n  \
             hint: `--features profile` adds one\n  \
             hint: `--features zoom` adds one\n  \
             hint: to instrument a package, add `tracy-instrument`"
        ),
        "{error}"
    );

    let project = Project::new("features", &manifest.replace("sys/", "sys?/"), &broken);
    assert!(project.error(&[]).contains("`--features sys,zoom` adds one"));
    assert!(project.error(&["-F", "sys"]).contains("with its `enable` feature off"));
    assert!(project.error(&["-F", "sys,profile"]).contains("`cargo build` failed"));

    let for_build_script =
        "[build-dependencies]\ntracy-client-sys = { path = 'sys', features = ['enable'] }";
    let error = Project::new("features", for_build_script, &broken).error(&[]);
    assert!(error.contains("has no Tracy client"), "{error}");
}

#[test]
fn refuses_two_clients() {
    let manifest = format!(
        "{DEPENDENCY}old = {{ package = 'tracy-client-sys', version = '0.23', features = ['only-localhost', 'enable'], \
         default-features = false }}\n{TRACY}"
    );
    let error = Project::new("twice", &manifest, &[("src/main.rs", MAIN)]).error(&[]);
    assert!(error.contains("`tracy-client-sys 0.23.1`, `tracy-client-sys 0.28.0`"), "{error}");
}

#[test]
fn tells_which_tests_hold_the_client() {
    let files = [
        ("src/main.rs", "fn main() {}"),
        ("tests/with.rs", "#[test] fn a() { tracy_client_sys::start() }"),
        ("benches/speed.rs", MAIN),
    ];
    let manifest = format!("{DEPENDENCY}{TRACY}[[bench]]\nname = 'speed'\nharness = false");
    let project = Project::new("holders", &manifest, &files);
    let holders = |purpose| -> BTreeMap<String, bool> {
        let executables = project.build(purpose, &[]).unwrap().executables;
        assert_eq!(executables[0].args == ["--bench"], purpose == Purpose::Bench);
        executables.into_iter().map(|e| (e.target_name, e.client_sys.is_some())).collect()
    };
    assert_eq!(holders(Purpose::Test), [("holders".into(), false), ("with".into(), true)].into());
    assert_eq!(holders(Purpose::Bench), [("holders".into(), false), ("speed".into(), true)].into());
    assert!(project.error(&[]).contains("no Tracy client was linked into `holders`"));
}

#[test]
fn programs_get_the_environment_that_cargo_gives() {
    let main = r#"fn main() {
        tracy_client_sys::start();
        println!("cwd={:?}", std::env::current_dir().unwrap());
        std::env::vars().for_each(|(name, value)| println!("{}={:?}", name, value));
    }"#;
    let script = r#"fn main() {
        println!("cargo:rustc-env=FROM_SCRIPT=1");
        println!("cargo:rustc-link-search=native={}", std::env::var("OUT_DIR").unwrap());
    }"#;
    let config = "[env]\nPLAIN = 'a'\nKEPT = 'lost'\nFORCED = { value = 'b', force = true }\n\
                  ASSETS = { value = 'assets', relative = true }";
    let files = [
        ("src/main.rs", main),
        ("tests/show.rs", main),
        ("build.rs", script),
        (".cargo/config.toml", config),
    ];
    let manifest = format!(
        "rust-version = '1.70'\nlicense = 'MIT'\n{DEPENDENCY}{TRACY}[[test]]\nname = 'show'\nharness = false"
    );
    let mut project = Project::new("environment", &manifest, &files);
    project.env = vec![("KEPT", "kept".into()), ("FORCED", "lost".into())];
    project.root.push("src");

    // The two builds differ in their folder and in Cargo's hashes.
    let normal = |output: String| -> Vec<String> {
        let output = output.replace("/tracy-build", "");
        let is_hash = |part: &str| part.len() == 16 && part.chars().all(|c| c.is_ascii_hexdigit());
        let lines = output.lines().filter(|line| !line.starts_with("RUST_RECURSION_COUNT"));
        let mut lines: Vec<String> = lines
            .map(|line| line.split(['/', '-']).filter(|part| !is_hash(part)).collect())
            .collect();
        lines.sort();
        lines
    };
    for (purpose, subcommand, target) in
        [(Purpose::Run, "run", "--bin=environment"), (Purpose::Test, "test", "--test=show")]
    {
        let executable = project.build(purpose, &[target]).unwrap().executables.remove(0);
        let mut command = project.cargo(CargoOptions::default()).tool(executable.path.as_ref());
        command.envs(executable.env).current_dir(executable.working_dir);
        let ours = normal(stdout_of(&mut command).unwrap());
        let theirs = normal(project.plain_cargo(subcommand, &["--release", "-Ftracy", target]));
        let only = |a: &[String], b: &[String]| {
            Vec::from_iter(a.iter().filter(|l| !b.contains(l)).cloned())
        };
        assert_eq!(only(&ours, &theirs), only(&theirs, &ours));
        assert!(ours.contains(&r#"FROM_SCRIPT="1""#.to_owned()));
    }
}

#[test]
fn frame_pointers_join_the_users_rustflags_from_any_source() {
    let script = r#"fn main() {
        println!("cargo:rustc-env=FLAGS={}", std::env::var("CARGO_ENCODED_RUSTFLAGS").unwrap());
    }"#;
    let files = [
        ("src/main.rs", MAIN),
        ("build.rs", script),
        (".cargo/more.toml", "target.'cfg(all())'.rustflags = ['-Aunused']"),
    ];
    let mut project = Project::new("rustflags", &format!("{DEPENDENCY}{TRACY}"), &files);
    for (variable, config, flag) in [
        ("RUSTFLAGS", "build.rustflags = ['-Awarnings']", "-j1"),
        ("CARGO_ENCODED_RUSTFLAGS", "", "-j1"),
        ("CARGO_BUILD_RUSTFLAGS", "", "-j1"),
        ("UNRELATED", "build.rustflags = ['-Aunused']", "-j1"),
        ("UNRELATED", "build.rustflags = '-Aunused'", "-j1"),
        ("UNRELATED", "target.'cfg(all())'.rustflags = '-Aunused'", "-j1"),
        ("UNRELATED", "include = ['more.toml']", "-j1"),
        (
            "UNRELATED",
            "build.rustflags = ['-Aunused']\ntarget.'cfg(any())'.rustflags = ['-Awarnings']",
            "-j1",
        ),
        ("UNRELATED", "", "--config=target.'cfg(all())'.rustflags=['-Aunused']"),
    ] {
        project.env = vec![(variable, "-Aunused".into())];
        project.write(".cargo/config.toml", config);
        let env = BTreeMap::from_iter(project.program(&[flag]).env);
        let flags = &env[&OsString::from("FLAGS")];
        assert_eq!(flags, "-Aunused\x1f-Cforce-frame-pointers=yes", "{variable} {config} {flag}");
    }
}

/// Builds a real client whose default features ask for broadcast and context switches.
///
/// The client reads each of these options from a variable unless it was fixed at compile time,
/// so the variable's name in the executable shows whether a define took effect.
fn check_client_is_private(version: tracy_versions::Version) {
    let main =
        "fn main() { unsafe { tracy_client_sys::___tracy_emit_frame_mark(std::ptr::null()) } }";
    let manifest = format!(
        "[dependencies]\ntracy-client-sys = '={version}'\n[profile.dev.package.'*']\ndebug = false"
    );
    let mut project =
        Project::new(&format!("private-{}", version.minor), &manifest, &[("src/main.rs", main)]);
    let check = |project: &Project, users_flag_applies: bool| {
        let program = project.program(&["--profile=dev"]);
        assert_eq!(program.client_sys.unwrap().to_string(), version.to_string());
        for text in [
            "TRACY_ONLY_LOCALHOST",
            "TRACY_NO_CONTEXT_SWITCH",
            ".255.255.255",
            "support invariant TSC",
        ] {
            assert!(!contains(&program.path, text), "{version} holds {text}");
        }
        assert_eq!(contains(&program.path, "TRACY_NO_EXIT"), !users_flag_applies, "{version}");
    };
    check(&project, false);
    // Each way of giving flags takes one more C++ build, so the releases share them out.
    let name = "TRACY_CLIENT_SYS_CXXFLAGS";
    let flag = "-DTRACY_NO_EXIT";
    match version.minor % 3 {
        0 => project.write(".cargo/config.toml", &format!("env.{name} = '{flag}'")),
        1 => project.write(
            ".cargo/config.toml",
            &format!("env.{name} = {{ value = '{flag}', force = true }}"),
        ),
        _ => project.env.push((name, flag.into())),
    }
    check(&project, true);
}

fn client_versions() -> Vec<tracy_versions::Version> {
    let releases = tracy_versions::releases().iter();
    releases.filter_map(|release| Some(release.crates?.client_sys.last)).collect()
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "looks for the strings of a Linux client")]
fn the_oldest_and_the_newest_client_are_private() {
    let versions = client_versions();
    check_client_is_private(versions[0]);
    check_client_is_private(versions[versions.len() - 1]);
}

#[test]
#[ignore = "compiles each client twice"]
fn the_clients_in_between_are_private() {
    let versions = client_versions();
    versions[1..versions.len() - 1].iter().copied().for_each(check_client_is_private);
}
