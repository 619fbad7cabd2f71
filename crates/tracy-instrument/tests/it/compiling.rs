use std::fs;
use std::process::Command;

use crate::downstream::{Downstream, Tracy};

const EVERYTHING: &str = include_str!("../programs/everything.rs");

#[test]
fn no_warning_either_way_and_arguments_run_only_with_the_feature() {
    for (tracy, expected) in [(Tracy::Off, "false 0\n"), (Tracy::On, "true 3\n")] {
        let output =
            Command::new(Downstream::new("quiet", EVERYTHING, tracy).build()).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), expected);
    }
}

#[test]
fn any_signature_builds_either_way() {
    for tracy in [Tracy::Off, Tracy::On] {
        let source = include_str!("../programs/signatures.rs");
        Downstream::new("signatures", source, tracy).build();
    }
}

#[test]
fn misuse_fails_to_compile_either_way() {
    let cases = [
        (r#"fn f() { let guard = zone!("a"); }"#, "expected expression, found `let`"),
        (r#"fn f() { zone!("a"); drop(_zone); }"#, "cannot find value `_zone`"),
        (
            r#"fn f() -> impl Send { async { zone!("a"); async {}.await } }"#,
            "future cannot be sent between threads",
        ),
        (r#"fn f(name: &str) { zone!(name); }"#, "expected a literal"),
        (r#"fn f() { zone!("a\0b"); }"#, "cannot hold a NUL"),
        (r#"const fn f() { zone!("a"); }"#, "cannot call non-const"),
        (r#"fn f() { plot!("a", "b"); }"#, "`plot!` takes a number"),
        (r#"fn f() { message!("{missing}"); }"#, "cannot find value `missing`"),
        (r#"fn f(s: String) { plot!("a", s.into_bytes().len()); drop(s); }"#, "use of moved value"),
        (r#"fn f() { zone!("a"); std::mem::forget(_zone); }"#, "cannot find value `_zone`"),
        (r#"fn f() { zone!("a", colour = 1); }"#, "no field `colour`"),
        (
            r#"#[profile] async fn g() { zone!("a"); async {}.await } fn f() -> impl Send { g() }"#,
            "future cannot be sent between threads",
        ),
        (r#"#[profile] async fn f() -> u8 { "a" }"#, "mismatched types"),
        (r#"struct S; #[profile("a")] impl S {}"#, "takes no zone name"),
        (
            "fn f(m: &'static sync::Mutex<u8>) -> impl Send { m.lock() }",
            "cannot be sent between threads",
        ),
        ("#[profile] const fn f() {}", "cannot measure a `const fn`"),
        ("#[profile] type F = fn();", "goes on a function or an `impl` block"),
        ("trait T { #[profile] fn f(); }", "needs a function with a body"),
    ];
    for (code, expected) in cases {
        for tracy in [Tracy::Off, Tracy::On] {
            let source = format!("use tracy_instrument::*;\n{code}\nfn main() {{}}");
            let output = Downstream::new("misuse", &source, tracy).try_cargo("build", &[]);
            let stderr = String::from_utf8_lossy(&output.stderr);
            assert!(!output.status.success() && stderr.contains(expected), "{code}\n{stderr}");
        }
    }
}

#[test]
fn without_the_feature_no_client_is_built() {
    let tree =
        Downstream::new("tree", "", Tracy::Off).cargo("tree", &["--prefix=none", "--depth=2"]);
    let names: Vec<_> = tree.lines().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(names, ["tree-off", "tracy-instrument", "tracy-instrument-macros"]);
}

#[test]
fn features_only_add_and_loopback_wins() {
    let project = Downstream::new("features", "", Tracy::Off);
    let watched = ["enable", "only-localhost", "broadcast", "ondemand", "context-switch-tracing"];
    for (ours, expected) in [
        ("tracy", &["enable", "only-localhost"][..]),
        ("tracy-remote", &["enable"]),
        ("tracy-remote tracy", &["enable", "only-localhost"]),
        ("tracy on-demand", &["enable", "only-localhost", "ondemand"]),
        ("tracy system-tracing", &["enable", "only-localhost", "context-switch-tracing"]),
        ("on-demand system-tracing timings", &[]),
    ] {
        let features: String =
            ours.split(' ').map(|name| format!("tracy-instrument/{name},")).collect();
        let tree = project.cargo("tree", &["--prefix=none", "--format={p},{f}", "-F", &features]);
        let client = tree.lines().find(|line| line.starts_with("tracy-client-sys")).unwrap_or("");
        let on = watched.into_iter().filter(|name| client.split([',', ' ']).any(|f| f == *name));
        assert_eq!(Vec::from_iter(on), expected, "{ours}");
        assert_eq!(client.is_empty(), expected.is_empty(), "{ours}");
        assert_eq!(client.contains("wait-stacks"), ours == "tracy system-tracing", "{ours}");
    }
}

#[test]
fn without_the_feature_the_machine_code_is_that_of_plain_code() {
    let instrumented = r#"
        fn main() { std::hint::black_box((sum as fn(_) -> _, poll as fn(_, _) -> _)); }
        #[unsafe(no_mangle)]
        fn poll(task: &mut Task, context: &mut std::task::Context) -> bool {
            std::pin::pin!(task.run()).poll(context).is_ready()
        }
        struct Task(std::pin::Pin<Box<dyn Future<Output = ()>>>);
        #[tracy_instrument::profile]
        impl Task {
            async fn run(&mut self) { self.0.as_mut().await }
        }
        #[unsafe(no_mangle)]
        #[tracy_instrument::profile]
        fn sum(values: &[u32]) -> u32 {
            tracy_instrument::set_thread_name!("{values:?}");
            let mut total = 0;
            for value in values {
                tracy_instrument::zone!("add", color = 0xff, stack = 4);
                tracy_instrument::zone_text!("{value}");
                tracy_instrument::frame!("step");
                tracy_instrument::section!(category = "sums", "{value}");
                total += std::hint::black_box(*value);
                tracy_instrument::plot!("total", total);
                tracy_instrument::message!("{total}");
                tracy_instrument::frame_mark!("values");
            }
            total
        }"#;
    let plain = instrumented.lines().map(|line| if line.contains("tracy_") { "" } else { line });
    let plain = Vec::from_iter(plain);
    let [instrumented, plain] = [instrumented, &plain.join("\n")].map(|source| {
        let project = Downstream::new("assembly", source, Tracy::Off);
        let file = project.folder().join("main.s");
        let emit = format!("--emit=asm={}", file.display());
        project.cargo(
            "rustc",
            &[
                "--",
                "-Copt-level=3",
                "-Cdebuginfo=0",
                "-Ccodegen-units=1",
                "-Cdebug-assertions=no",
                &emit,
            ],
        );
        let assembly = fs::read_to_string(file).unwrap();
        Vec::from_iter(assembly.lines().filter(|line| !line.contains(".file")).map(String::from))
    });
    assert!(plain.iter().any(|line| line.ends_with("sum:")));
    assert_eq!(instrumented, plain);
}
