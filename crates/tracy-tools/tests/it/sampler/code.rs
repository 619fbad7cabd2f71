//! Whole stacks and true lines, whatever the code and its debug information are like.

use test_support::SampledStack;

use super::place::{METHODS, Place, line_of, ms, share};
use crate::support::{run, wrapped};

const FILE: &str = "sampled.c";

#[test]
fn a_planted_split_is_found_in_an_ordinary_trace_with_its_source_and_code() {
    let place = Place::new();
    for method in METHODS {
        let ran = place.record(method, "./sampled split").exits(0).says("BURN(600)");
        assert!(!ran.stderr.contains("warning") && !ran.stderr.contains("note"), "{ran:?}");
        let report = place.report("out.tracy");
        for (comment, planted_ms) in [("sixty", 600.0), ("thirty", 300.0), ("ten", 100.0)] {
            report.assert_about(FILE, comment, planted_ms);
        }
        assert!(ms(&report.0["duration_ns"]) >= 1000.0);
        assert_eq!(report.0["functions"][0]["name"], "split");
        assert_eq!(report.named("threads", "sampled")["sample_count"], report.0["sample_count"]);
        let trace = place.contents();
        assert_eq!(trace.count(&["source", FILE]), 1);
        assert!(
            trace.records.iter().any(|record| matches!(record, tracy_trace::Record::SymbolCode(_)))
        );
    }
}

#[test]
fn time_in_the_c_library_and_the_vdso_reaches_the_line_that_called() {
    let place = Place::new();
    place.compile(FILE, "-g -static -o static 2>/dev/null");
    for (method, program) in [("perf", "sampled"), ("ptrace", "sampled"), ("perf", "static")] {
        place.record(method, &format!("./{program} library")).exits(0);
        let report = place.report("out.tracy");
        for comment in ["memcpy", "qsort", "malloc"] {
            report.assert_about(FILE, comment, 200.0);
        }
        // Where the vDSO has no clock to read, most of this is in the kernel.
        assert!(report.ms(FILE, "vdso") > 10.0);
        assert!(
            share(&place.stacks(), |stack| stack.is_whole() && stack.has("main")) > 0.97,
            "{method} {program}"
        );
    }
}

#[test]
fn deep_recursion_a_signal_handler_and_a_large_frame_are_unwound() {
    let place = Place::new();
    for method in METHODS {
        place.record(method, "./sampled deep").exits(0);
        let stacks = place.stacks();
        assert!(
            share(&stacks, |stack| stack.is_whole() && stack.calls.len() >= 512) > 0.7,
            "{method}"
        );
        assert!(stacks.iter().all(|stack| stack.calls.len() < 600));

        place.record(method, "./sampled awkward").exits(0);
        let stacks = place.stacks();
        for function in ["on_signal", "large_frame"] {
            assert!(
                share(&stacks, |stack| stack.has(function) && stack.is_whole()) > 0.35,
                "{method} {function}"
            );
        }
    }
}

#[test]
fn threads_that_start_later_and_outlive_the_main_one_are_sampled() {
    let place = Place::new();
    for method in METHODS {
        place.record(method, "./sampled threads").exits(0);
        for thread in ["first", "second"] {
            place
                .report(&format!("out.tracy --thread {thread}"))
                .assert_about(FILE, "worker", 200.0);
        }
        assert_eq!(place.report("out.tracy --to 95ms").ms(FILE, "worker"), 0.0);
        assert!(share(&place.stacks(), SampledStack::is_whole) > 0.95);
    }
}

#[test]
fn libraries_that_take_turns_at_one_address_keep_their_own_lines() {
    let place = Place::new();
    place.compile("plugin.c", "-g -shared -fPIC -o first.so");
    place.compile("plugin.c", "-g -shared -fPIC -DSECOND -o second.so");
    for method in METHODS {
        let ran =
            place.record(method, "./sampled plugins ./first.so ./second.so ./first.so").exits(0);
        let addresses: Vec<_> = ran.stdout.lines().collect();
        assert_eq!(addresses, [addresses[0]; 3]);
        let report = place.report("out.tracy");
        report.assert_about("plugin.c", "first", 400.0);
        report.assert_about("plugin.c", "second", 200.0);
    }
}

#[test]
fn inlined_functions_are_found_wherever_the_debug_information_is() {
    let place = Place::empty();
    let split_off = "objcopy --only-keep-debug sampled sampled.debug && strip sampled && \
                     objcopy --add-gnu-debuglink=sampled.debug sampled";
    for (flags, afterwards) in [
        ("-g -no-pie", ":"),
        ("-g -gz", ":"),
        ("-g -fno-asynchronous-unwind-tables", ":"),
        ("-g -gsplit-dwarf", "test -e *.dwo"),
        ("-gdwarf-4 -gsplit-dwarf", "dwp -e sampled && rm *.dwo"),
        ("-g", split_off),
        (
            "-g -Wl,--build-id=none",
            &format!("{split_off} && mkdir .debug && mv sampled.debug .debug"),
        ),
    ] {
        place.compile(FILE, &format!("{flags} -o sampled"));
        place.shell(afterwards);
        place.record("perf", "./sampled inlined").exits(0);
        let expected = [("inlined", "inlined"), ("holds_inlined", "calls inlined")]
            .map(|(function, comment)| (function.to_owned(), line_of(FILE, comment) as u32));
        let is_right =
            |stack: &SampledStack| stack.calls.starts_with(&expected) && stack.is_whole();
        assert!(share(&place.stacks(), is_right) > 0.8, "{flags}: {:?}", place.stacks()[10]);
    }
}

#[test]
fn without_line_tables_there_are_functions_and_without_symbols_a_fix() {
    let place = Place::new();
    // What was split off an earlier build must not be taken for this one's.
    place.shell("objcopy --only-keep-debug sampled old.debug");
    place.compile(FILE, "-O1 -o sampled");
    place.shell("objcopy --add-gnu-debuglink=old.debug sampled");
    place
        .record("perf", "./sampled inlined")
        .exits(0)
        .says("holds_inlined")
        .says("`sampled` has no line tables");
    let report = place.report("out.tracy");
    assert_eq!(report.0["functions"][0]["name"], "holds_inlined");
    assert_eq!(report.warnings(), ["no-line-tables"]);

    place.shell("strip sampled");
    place
        .record("perf", "./sampled inlined")
        .exits(0)
        .says("`sampled` is stripped")
        .says("with `-g`");
    assert_eq!(place.report("out.tracy").0["functions"][0]["name"], "[sampled]");
}

#[test]
fn time_in_the_kernel_goes_to_its_line_or_is_named_as_missing() {
    let place = Place::new();
    place.record("ptrace", "./sampled kernel").exits(0);
    place.report("out.tracy").assert_about(FILE, "kernel", 400.0);

    let ran = place.record("perf", "./sampled kernel").exits(0);
    let level = std::fs::read_to_string("/proc/sys/kernel/perf_event_paranoid").unwrap();
    if level.trim() == "2" {
        ran.says("no samples").says("`--sampler ptrace`");
    } else {
        place.report("out.tracy").assert_about(FILE, "kernel", 400.0);
    }
}

#[test]
fn a_frame_beyond_the_copy_is_never_given_a_caller_that_did_not_call_it() {
    let place = Place::empty();
    place.compile(FILE, "-g -O0 -o sampled");
    place.record("perf", "./sampled frames").exits(0);
    let stacks = place.stacks();
    let under = |caller| share(&stacks, |stack| stack.has("lone_large_frame") && stack.has(caller));
    assert_eq!(under("calls_small"), 0.0);
    assert!(under("calls_large") > 0.0);
    assert!(place.report("out.tracy").warnings().contains(&"short-stacks"));
}

#[test]
fn a_program_may_have_more_libraries_than_its_limit_of_open_files_and_keeps_that_limit() {
    let place = Place::new();
    place.shell("echo 'int f(void) { return 1; }' >f.c; cc -shared f.c -o f; for n in $(seq 150); do cp f $n.so; done");
    let libraries: String = (1..=150).map(|n| format!(" ./{n}.so")).collect();
    for method in METHODS {
        let record = place.tools(&format!(
            "record -o out.tracy --no-summary --sampler {method} -- ./sampled libraries{libraries}"
        ));
        let ran = run(&mut wrapped(&["prlimit", "--nofile=100:"], &record)).exits(0);
        assert_eq!(ran.stdout, "100\n");
        place.report("out.tracy").assert_about(FILE, "inlined", 200.0);
    }
}
