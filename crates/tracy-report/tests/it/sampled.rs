//! Sampled functions, the callers of lines, and programs without a client.

use serde_json::{Value, json};
use test_support::Browser;
use tracy_builder::{Function, StackEntry};
use tracy_report::{Options, Stacks};
use tracy_trace::{FileVersion, Warning};

use crate::planted::*;

const START: Call = ("_start", "[unknown]:0", "/bin/game");
const MEMCPY: Call = ("memcpy", "[unknown]:0", "/usr/lib/libc.so.6");
const MAIN: Call = ("game::main", "src/main.rs:3", "/bin/game");

fn without_client() -> Planted {
    let mut options = tracy_builder::Options::new(b"game", FileVersion::NEWEST);
    options.header.sampling_period = PERIOD;
    Planted::with(options)
}

/// `parse`, defined on line 10, with a helper of the standard library and a closure of its own inlined.
fn inlined_entry(trace: &mut Planted) -> StackEntry {
    let instruction = trace.builder.add_instruction(0x50, b"/bin/game");
    for (name, file, line, symbol) in [
        ("next<u8>", "/rustc/0123/library/core/src/slice/iter.rs", 9, 0x51),
        ("{closure#0}", "src/parse.rs", 14, 0x52),
        ("fold<u8>", "/rustc/0123/library/core/src/iter.rs", 7, 0x53),
        ("game::parse", "src/parse.rs", 13, 0x40),
    ] {
        let [name, file] = [name, file].map(str::as_bytes);
        let function = Function { name, file, line, symbol, size: 32, inlined: symbol != 0x40 };
        trace.builder.add_function(instruction, function);
    }
    trace.builder.set_symbol_source(0x40, b"src/parse.rs", 10);
    StackEntry::at(0x50)
}

/// 60 samples in `parse`'s closure, 30 in `memcpy` below a recursion, and 10 in another file's closure.
fn add_samples(trace: &mut Planted) {
    trace.builder.add_source_file(b"src/main.rs", b"// Game\nfn main() {\n    run();\n}\n");
    trace.builder.add_source_file(b"src/parse.rs", "let <b> = 1;\n".repeat(30).as_bytes());
    let entries = [inlined_entry(trace), trace.entry(MAIN), trace.entry(START)];
    let parse = trace.builder.stack(&entries);
    let copy = ("game::walk", "src/parse.rs:22", "/bin/game");
    let recurse = ("game::walk", "src/parse.rs:24", "/bin/game");
    let deep = trace.stack(&[MEMCPY, copy, recurse, recurse, MAIN, START]);
    let shallow = trace.stack(&[MEMCPY, copy, MAIN, START]);
    let other = trace.stack(&[("{closure#0}", "src/other.rs:5", "/bin/game"), MAIN, START]);
    for (times, stack) in [(0..60, parse), (60..80, deep), (80..90, shallow), (90..100, other)] {
        times.for_each(|time| trace.sample(time * MS, stack));
    }
}

fn fields(object: &Value, list: &str, names: &[&str]) -> Value {
    let row = |row: &Value| names.iter().map(|&name| row[name].clone()).collect::<Value>();
    rows(object, list).map(row).collect()
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("`{part}` is missing in\n{text}")).1;
    }
}

#[test]
fn functions_hold_their_inlined_helpers_and_count_recursion_once() {
    let mut trace = without_client();
    add_samples(&mut trace);
    let profile = profile(&trace.save());
    assert_eq!(
        fields(&json(&profile), "functions", &["name", "file", "line", "self_ns", "total_ns"]),
        json!([
            ["{closure#0}", "src/parse.rs", 14, 60 * MS, 60 * MS],
            ["memcpy", null, null, 30 * MS, 30 * MS],
            ["{closure#0}", "src/other.rs", 5, 10 * MS, 10 * MS],
            ["_start", null, null, 0, 100 * MS],
            ["game::main", "src/main.rs", 3, 0, 100 * MS],
            ["game::parse", "src/parse.rs", 10, 0, 60 * MS],
            ["game::walk", "src/parse.rs", 22, 0, 30 * MS],
        ])
    );
    assert_in_order(&text(&profile, |_| {}), &["Hottest functions", "memcpy", "from game::walk"]);
    let filtered = text(&profile, |options| options.filter = Some("WALK".into()));
    assert!(
        filtered.contains("30.0 ms  game::walk") && !filtered.contains("closure"),
        "{filtered}"
    );
    assert!(text(&profile, |options| options.top = 2).contains("and 2 more (other: 40.0 ms"));
}

#[test]
fn a_line_leads_to_its_callers_and_to_the_zones_that_it_ran_in() {
    let mut trace = Planted::new();
    add_samples(&mut trace);
    trace.zone("<i>load", "src/main.rs:2", 10 * MS, 50 * MS);
    // The lines stand in this one's block, and never run in it.
    trace.zone("around", "src/parse.rs:1", 200 * MS, 201 * MS);
    let profile = profile(&trace.save());
    let lines = &json(&profile)["hot_lines"];
    assert_eq!(
        fields(&lines[0], "zones", &["name", "file", "line", "self_ns"]),
        json!([["<i>load", "src/main.rs", 2, 40 * MS], ["(no zone)", null, null, 20 * MS]])
    );
    assert_eq!(
        fields(&lines[1], "callers", &["function", "file", "line", "self_ns"]),
        json!([
            ["game::walk", "src/parse.rs", 24, 20 * MS],
            ["game::main", "src/main.rs", 3, 10 * MS]
        ])
    );
    let order =
        ["Hottest lines", "<i>load (67%)", "parse.rs:24 (67%)", "Hottest functions", "Zones by"];
    assert_in_order(&text(&profile, |_| {}), &order);
    assert!(!text(&profile, |options| options.width = 60).contains("called from"));
    let page = page(&profile);
    assert!(page.contains("40.0 ms in zone </span><a href=\"#centres-0\">&lt;i&gt;load</a>"));
    assert!(page.contains("href=\"#f0-24\"") && page.contains("id=\"f0-24\""));
}

#[test]
fn in_a_browser_a_line_leads_to_its_caller_and_every_link_resolves() {
    let mut trace = Planted::new();
    add_samples(&mut trace);
    trace.zone("load", "src/parse.rs:2", 10 * MS, 50 * MS);
    trace.zone("wait", "src/parse.rs:28", 100 * MS, 300 * MS);
    trace.ran(0, 101 * MS);
    trace.ran(299 * MS, 300 * MS);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("page.html");
    std::fs::write(&path, page(&profile(&trace.save()))).unwrap();
    let mut browser = Browser::start();
    browser.set_viewport(1280, 800);
    browser.open(&path);

    browser.eval("route('#f0')");
    browser.click("#f0-22 code");
    let link = browser
        .eval("document.querySelector('.lines .card a[title$=\"main.rs\"]').getAttribute('href')");
    let line =
        browser.eval(&format!("route({link}), document.querySelector('.l.here code').innerText"));
    assert_eq!(line, "    run();");
    let broken = browser.eval(
        "[...document.querySelectorAll('a')].map(link => link.getAttribute('href'))
            .filter(href => (route(href), !document.getElementById(href.slice(1))?.checkVisibility()))",
    );
    assert_eq!(broken, json!([]));
    assert_eq!(browser.problems(), [""; 0]);
}

#[test]
fn the_smaller_callers_and_zones_of_a_line_are_summed() {
    let mut trace = Planted::new();
    for turn in 1..=12 {
        let caller = format!("a.rs:{}", 100 + turn);
        let stack = trace.stack(&[("f", "a.rs:7", "game"), ("main", &caller, "game")]);
        trace.zone(&format!("zone {turn}"), "a.rs:1", turn * MS, turn * MS + 100);
        (0..turn).for_each(|offset| trace.sample(turn * MS + offset, stack));
    }
    let line = &json(&profile(&trace.save()))["hot_lines"][0];
    for (list, name) in [("callers", "function"), ("zones", "name")] {
        let times = [12, 11, 10, 9, 8, 28].map(|samples| [samples * PERIOD]);
        assert_eq!(fields(line, list, &["self_ns"]), json!(times));
        assert_eq!(line[list][5][name], "(other)");
    }
}

#[test]
fn samples_without_times_go_by_where_the_line_stands() {
    let mut trace = Planted::new();
    trace.builder.add_source_file(b"a.rs", b"fn f() {\n    zone!();\n    spin();\n}\n");
    trace.zone("around", "a.rs:2", 0, 100 * MS);
    let stack = trace.stack(&[("f", "a.rs:3", "game")]);
    trace.untimed_samples(60, stack);
    let line = &json(&profile(&trace.save()))["hot_lines"][0];
    assert_eq!(fields(line, "zones", &["name", "self_ns"]), json!([["around", null]]));
}

#[test]
fn the_tree_shows_samples_beside_zones() {
    let mut trace = Planted::new();
    add_samples(&mut trace);
    trace.zone("load", "src/main.rs:2", 0, 50 * MS);
    let profile = profile(&trace.save());
    let tree = |stacks| {
        text(&profile, |options| {
            options.tree = true;
            options.stacks = stacks;
        })
    };
    let all = tree(Stacks::Auto);
    let order =
        ["functions as a tree", "game::main\n", "├ game::parse\n", "│ └ {closure#0}\n", "Zones as"];
    assert_in_order(&all, &order);
    assert!(!all.contains("_start") && !all.contains("fold<u8>"), "{all}");
    assert!(
        !tree(Stacks::Samples).contains("Zones as")
            && !tree(Stacks::Zones).contains("functions as")
    );
}

#[test]
fn reports_of_a_program_without_a_client_speak_of_neither_zones_nor_clients() {
    let mut trace = without_client();
    add_samples(&mut trace);
    let trace = trace.save();
    let mut on_main = range(Some(MS), None);
    on_main.threads.push("main".into());
    for options in [Options::default(), on_main, range(Some(9000 * MS), None)] {
        let profile = tracy_report::Profile::read(&trace[..], &options).unwrap();
        let page = page(&profile);
        let body = page.split_once("<header>").unwrap().1.split_once("</main>").unwrap().0;
        let all = format!("{} {body} {:?}", text(&profile, |_| {}), profile.warnings());
        for word in ["zone", "client", "start-up", "frames", "<tbody></tbody>"] {
            assert!(!all.to_lowercase().contains(word), "`{word}` is in {all}");
        }
    }
}

#[test]
fn without_line_tables_functions_lead_and_one_warning_is_enough() {
    let mut trace = without_client();
    let bare = |name| (name, "[unknown]:0", "/bin/game");
    let entry = bare("std::sys::backtrace::__rust_begin_short_backtrace");
    let stack = trace.stack(&[bare("game::spin"), bare("game::main"), entry, bare("main"), START]);
    (0..100).for_each(|time| trace.sample(time * MS, stack));
    let mut trace = trace.builder.finish(tracy_builder::Coverage::ToProgramEnd);
    trace.warnings.push(Warning::new("no-line-tables", "Build with `-g`."));
    let profile = profile(&{
        let mut file = Vec::new();
        trace.save(&mut file).unwrap();
        file
    });
    assert_eq!(warning_codes(&json(&profile)), ["no-line-tables"]);
    let plain = text(&profile, |_| {});
    assert_eq!(plain.lines().nth(2), Some("Hottest functions"));
    assert!(plain.ends_with("100 ms  game::spin\n"), "{plain}");
    let tree = text(&profile, |options| options.tree = true);
    assert!(tree.contains("  game::main\n") && !tree.contains("backtrace"), "{tree}");
    assert_in_order(&page(&profile), &["Hottest functions", "game::spin", "id=\"functions\""]);
}

#[test]
fn deep_rows_give_their_level_and_callers_the_folder_that_tells_their_file_apart() {
    let mut trace = without_client();
    let hot = ("spin", "src/spin.rs:1", "/bin/game");
    let caller = ("decode", "src/png/mod.rs:7", "/bin/game");
    let stack = trace.stack(&[&[hot][..], &[caller; 12], &[MAIN, START]].concat());
    (0..100).for_each(|time| trace.sample(time * MS, stack));
    let text = text(&profile(&trace.save()), |options| options.tree = true);
    assert_in_order(&text, &["png/mod.rs:7", "└ decode\n", "(13) decode\n", "(14) spin\n"]);
}
