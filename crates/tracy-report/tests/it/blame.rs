//! Which line, zone or crash a cost is put on.

use serde_json::json;
use tracy_builder::{Function, StackEntry};
use tracy_report::Options;

use crate::planted::*;

const STD: &str = "/rustc/0123/library/alloc/src/raw_vec.rs:9";
const CLIENT: Call = ("tracy::Profiler::MemAlloc", "/p/tracy/client/TracyProfiler.hpp:5", "game");
const LIBC: Call = ("memcpy", "./string/memcpy.S:40", "/usr/lib/libc.so.6");

/// Where the samples and the leak of one stack go, in a program with a zone in `zone_file`.
fn blamed(calls: &[Call], zone_file: &str) -> [String; 2] {
    let mut trace = Planted::new();
    trace.zone("main", &format!("{zone_file}:1"), 0, 100 * MS);
    let stack = trace.stack(calls);
    trace.block(8, 1, None, stack);
    (0..60).for_each(|time| trace.sample(time, stack));
    let report = report(&trace.save(), &Options::default());
    [&report["hot_lines"][0], &report["pools"][0]["never_freed"][0]]
        .map(|place| format!("{}:{}", place["file"].as_str().unwrap_or("?"), place["line"]))
}

#[test]
fn an_allocation_goes_to_the_line_that_asked_for_it() {
    let asker = ("main", "src/main.rs:8", "game");
    let grow = ("grow", STD, "game");
    let allocators: [&[Call]; 5] = [
        &[("__rust_alloc", "src/main.rs:4", "game"), grow],
        &[
            ("count", "src/heap.rs:3", "game"),
            ("alloc", "src/heap.rs:7", "game"),
            ("__rustc::__rust_realloc", "src/main.rs:4", "game"),
            grow,
        ],
        &[("operator new(unsigned long)", "src/heap.cpp:3", "game")],
        &[("track", "src/heap.c:2", "game"), ("__wrap_malloc", "src/heap.c:9", "game")],
        &[
            ("Tracked<int>::allocate(unsigned long)", "src/heap.h:3", "game"),
            (
                "std::allocator_traits<Tracked<int> >::allocate",
                "/usr/include/c++/12/bits/alloc_traits.h:3",
                "game",
            ),
        ],
    ];
    for allocator in allocators {
        let calls = [&[CLIENT], allocator, &[asker]].concat();
        assert_eq!(blamed(&calls, "src/main.rs")[1], "src/main.rs:8", "{allocator:?}");
    }
    let own = [CLIENT, ("Level::allocate", "src/level.cpp:3", "game"), asker];
    assert_eq!(blamed(&own, "src/main.rs")[1], "src/level.cpp:3");
}

#[test]
fn an_inlined_method_with_the_name_of_a_c_function_is_no_allocator() {
    let mut trace = Planted::new();
    let instruction = trace.builder.add_instruction(0x50, b"game");
    for (name, line, inlined) in [("realloc", 3, true), ("main", 8, false)] {
        let function =
            Function { name: name.as_bytes(), file: b"a.rs", line, inlined, ..Function::default() };
        trace.builder.add_function(instruction, function);
    }
    let stack = trace.builder.stack(&[StackEntry::at(0x50)]);
    trace.block(8, 1, None, stack);
    assert_eq!(report(&trace.save(), &Options::default())["pools"][0]["never_freed"][0]["line"], 3);
}

#[test]
fn samples_that_reach_no_line_of_the_users_are_shown_apart() {
    for (lost, is_warned) in [(900, true), (10, false)] {
        let mut trace = Planted::new();
        trace.zone("main", "src/main.rs:1", 0, 1000 * MS);
        let own = trace.stack(&[LIBC, ("main", "src/main.rs:8", "game")]);
        let library = trace.stack(&[LIBC]);
        (0..100).for_each(|time| trace.sample(time, own));
        (100..100 + lost).for_each(|time| trace.sample(time, library));
        let trace = trace.save();
        let report = report(&trace, &Options::default());
        let period = report["hot_lines"][0]["self_ns"].as_i64().unwrap() / 100;
        let expected = json!({"count": lost, "self_ns": lost * period});
        assert_eq!(report["samples_without_line"], expected);
        assert_eq!(report["warnings"].to_string().contains("samples-without-line"), is_warned);

        let mut text = Vec::new();
        let profile = tracy_report::Profile::read(&trace[..], &Options::default()).unwrap();
        profile.write_text(&Default::default(), &mut text).unwrap();
        let text = String::from_utf8(text).unwrap();
        assert_eq!(text.find("(no line)").unwrap() < text.find("main.rs:8").unwrap(), lost > 100);
    }
}

#[test]
fn time_in_malloc_does_not_go_to_the_allocators_static() {
    let calls =
        [LIBC, ("__rust_dealloc", "src/main.rs:4", "game"), ("main", "src/main.rs:8", "game")];
    assert_eq!(blamed(&calls, "src/main.rs")[0], "src/main.rs:8");
}

#[test]
fn a_users_code_is_theirs_wherever_it_lies_and_whatever_it_is_called() {
    for (file, image, zone_file) in [
        ("/build/src/a.rs", "/nix/store/abc-game-1.0/bin/game", "other.rs"),
        ("/build/src/a.rs", "/nix/store/abc-game-1.0/bin/.game-wrapped", "other.rs"),
        ("/nix/store/abc-source/src/a.rs", "game", "other.rs"),
        ("src/a.cpp", "/usr/lib/game/game", "other.cpp"),
        ("src/a.cpp", "/usr/lib/game/libengine.so", "src/a.cpp"),
        ("/usr/lib/game/src/a.cpp", "game", "other.cpp"),
        ("/usr/lib/game/include/a.h", "game", "/usr/lib/game/include/a.h"),
        ("C:/Program Files/Game/a.cpp", "game.exe", "other.cpp"),
        ("src/tracy_setup.rs", "game", "other.rs"),
        ("src/client/tracy_setup.rs", "game", "other.rs"),
        ("src/common/TracyHooks.cpp", "game", "other.cpp"),
        ("TracyDemo.cpp", "game", "other.cpp"),
        ("src/TracyHelpers.hpp", "game", "other.cpp"),
        ("crates/registry/src/index/mod.rs", "game", "other.rs"),
        ("tools/rustc/main.rs", "game", "other.rs"),
        ("library/core/vector.cpp", "game", "other.cpp"),
    ] {
        let place = format!("{file}:7");
        assert_eq!(blamed(&[LIBC, ("work", &place, image)], zone_file), [&*place; 2], "{image}");
    }
}

#[test]
fn a_librarys_code_is_not_the_users() {
    for call in [
        LIBC,
        CLIENT,
        ("memcpy", "./string/memcpy.S:40", "/nix/store/abc-glibc-2.40/lib/libc.so.6"),
        ("inflate", "/build/zlib/inflate.c:9", "/usr/lib/libz.so.1"),
        ("memset", "/nix/store/abc-glibc-dev/include/bits/string_fortified.h:5", "game"),
        ("_mm_add_ps", "/usr/lib/gcc/x86_64-linux-gnu/12/include/xmmintrin.h:5", "game"),
        ("enqueue", "vendor/public/client/tracy_concurrentqueue.h:5", "game"),
        ("parse", "/home/u/.cargo/registry/src/index-1/serde-json-1.0.1/src/de.rs:5", "game"),
    ] {
        let calls = [call, ("work", "/build/a.cpp:7", "game")];
        assert_eq!(blamed(&calls, "other.cpp"), ["/build/a.cpp:7"; 2], "{call:?}");
    }
}

#[test]
fn zones_that_share_a_line_are_not_summed_under_one_name() {
    let mut trace = Planted::new();
    trace.builder.add_source_file(b"run.rs", b"run(system);\n");
    trace.zone("physics", "run.rs:1", 0, 6 * MS);
    trace.zone("audio", "run.rs:1", 6 * MS, 10 * MS);
    let profile = profile(&trace.save());
    let page = page(&profile);
    let (_, row) = page.split_once("Hottest lines").unwrap();
    let (row, _) = row.split_once("</table>").unwrap();
    for part in ["10.0 ms", "2 zones", "6.00 ms physics", "4.00 ms audio"] {
        assert!(row.contains(part), "`{part}` is not in {row}");
    }
    assert!(text(&profile, |_| {}).contains("(2 zones) run(system);"));
}

#[test]
fn a_stack_taken_as_a_thread_stops_is_not_cpu_time() {
    let mut trace = Planted::new();
    let running = trace.stack(&[("spin", "a.cpp:1", "game")]);
    let waiting = trace.stack(&[("wait", "a.cpp:2", "game")]);
    for time in 1..=60 {
        trace.sample(time * MS, running);
        trace.builder.wait_sample(trace.thread, ORIGIN + time * MS + 1, waiting);
    }
    let report = report(&trace.save(), &Options::default());
    assert_eq!([&report["sample_count"], &report["threads"][0]["sample_count"]], [60, 60]);
    assert_eq!(rows(&report, "hot_lines").map(|line| &line["line"]).collect::<Vec<_>>(), [1]);
}

#[test]
fn a_crash_is_reported_whoever_recorded_it() {
    let mut trace = Planted::new();
    let stack = trace.stack(&[LIBC, ("load", "src/a.cpp:7", "game")]);
    let reason = trace.builder.label(b"Segmentation fault.\n");
    trace.builder.crash(trace.thread, ORIGIN + 5 * MS, reason, stack);
    let profile = profile(&trace.save_as_upstream());
    let stack = json!([
        {"function": "memcpy", "file": "string/memcpy.S", "line": 40},
        {"function": "load", "file": "src/a.cpp", "line": 7},
    ]);
    assert_eq!(
        json(&profile)["crash"],
        json!({
            "thread": "main", "thread_id": 1, "time_ns": 5 * MS, "message": "Segmentation fault.",
            "file": "src/a.cpp", "line": 7, "stack": stack,
        })
    );
    assert_eq!(profile.warnings()[0].code, "crashed");
    assert!(
        page(&profile).contains(
            "crashed (Segmentation fault) on the thread <code>main</code>, at src/a.cpp:7"
        )
    );
    assert_eq!(report(&Planted::new().save(), &Options::default())["crash"], json!(null));
}
