//! Reports of what `tracy-instrument` measures besides zones: snapshots, latencies and savings.

use std::fs;

use serde_json::json;

use crate::support::{Package, run, tools};

fn snapshot(parse_ns: u64) -> String {
    let zone = |name, line, self_ns, saved_ns| json!({"name": name, "file": "main.rs", "line": line, "count": 100, "outermost_ns": self_ns, "self_ns": self_ns, "saved_ns": saved_ns});
    let zones = [zone("emit", 5, 300_000_000, 0), zone("parse", 2, parse_ns, 2_000_000_000u64)];
    json!({"tracy_timings": 1, "program": "server", "recorded_at_unix_s": u32::MAX, "duration_ns": 1_000_000_000, "zones": zones}).to_string()
}

#[test]
fn a_snapshot_gets_every_report_and_can_be_compared() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    let tools = |arguments: &[&str]| run(&mut tools(folder.path(), arguments));
    write("main.rs", "fn parse() {\n    zone!();\n}\nfn emit() {\n    zone!();\n}\n");
    write("base.json", &format!("\u{feff}\r\n{}", snapshot(400_000_000)));
    write("new.json", &snapshot(800_000_000));

    let text = tools(&["report", "base.json"]).exits(0).stdout;
    assert!(
        text.contains("saved") && text.contains("2.00 s") && text.contains("main.rs:2-3"),
        "{text}"
    );
    let report = tools(&["report", "base.json", "--format", "json"]).exits(0).json();
    let parse = &report["zones"][0];
    assert_eq!(
        [&parse["name"], &parse["share"], &parse["p99_ns"], &report["tracy_version"]],
        [&json!("parse"), &json!(0.4), &json!(null), &json!(null)]
    );
    tools(&["report", "base.json", "--format", "html"]).exits(0);
    assert!(fs::read_to_string(folder.path().join("base.json.html")).unwrap().contains(">Saved<"));

    tools(&["diff", "base.json", "base.json", "--fail-above", "5"]).exits(0);
    let slower = tools(&["diff", "base.json", "new.json", "--fail-above", "5"]).exits(1);
    assert!(slower.stderr.contains("parse") && !slower.stderr.contains("emit"), "{slower:?}");

    tools(&["report", "base.json", "--thread", "main"]).exits(1).says("only sums");
    for flag in ["--tree", "--sort=p99"] {
        tools(&["report", "base.json", flag]).exits(1).says("only sums");
    }
    tools(&["report", "base.json", "--format", "chrome"]).exits(1).says("no timeline");
    write("cut.json", &snapshot(1)[..50]);
    tools(&["report", "cut.json"]).exits(1).says("whole snapshot");
    write("future.json", r#"{"tracy_timings": 2}"#);
    tools(&["report", "future.json"]).exits(1).says("format 2");
}

#[test]
fn an_async_functions_busy_time_and_latency_are_shown_apart() {
    let main = r#"
        use std::task::{Context, Poll, Waker};
        #[tracy_instrument::profile]
        async fn fetch() {
            let mut is_first = true;
            std::future::poll_fn(|_| if std::mem::take(&mut is_first) { Poll::Pending } else { Poll::Ready(()) }).await
        }
        fn main() {
            for _ in 0..3 {
                let mut call = std::pin::pin!(fetch());
                while call.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {
                    std::thread::sleep(std::time::Duration::from_millis(50));
                }
            }
        }"#;
    let package = Package::instrumented("waits", &[("src/main.rs", main)]);
    assert!(
        run(&mut package.tools(&["run", "-o", "out.tracy"]))
            .exits(0)
            .stderr
            .contains("Async functions")
    );
    assert!(fs::read_to_string(package.root.join("out.html")).unwrap().contains("Mean latency"));
    let report =
        run(&mut package.tools(&["report", "out.tracy", "--format", "json"])).exits(0).json();
    let fetch = &report["zones"][0];
    let latency = &fetch["latency"];
    assert_eq!(
        [&fetch["count"], &latency["call_count"], &report["plots"]],
        [&json!(6), &json!(3), &json!([])]
    );
    assert!(
        latency["total_ns"].as_u64().unwrap() >= fetch["total_ns"].as_u64().unwrap() + 140_000_000,
        "{fetch}"
    );
}
