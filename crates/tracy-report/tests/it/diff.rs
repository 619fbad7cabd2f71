use serde_json::{Value, json};
use test_support::{Zone, trace_of};
use tracy_report::diff::{Comparison, Rules};
use tracy_report::{Options, Profile};
use unicode_width::UnicodeWidthStr;

use crate::planted::written;

const MS: i64 = 1_000_000;

fn run(zones: &[Zone]) -> Profile {
    Profile::read(&trace_of(zones)[..], &Options::default()).unwrap()
}

/// A frame around `physics`, whose time is given for each run, and around two steady zones.
fn runs(physics_ms: &[i64]) -> Vec<Profile> {
    let frame = |ms: &i64| {
        run(&[
            (0, "frame", "a.rs:1", 10 * MS),
            (1, "physics", "a.rs:2", ms * MS),
            (1, "draw", "a.rs:3", 100 * MS),
            (1, "tiny", "a.rs:4", ms.pow(2)),
        ])
    };
    physics_ms.iter().map(frame).collect()
}

fn compare(base: &[Profile], new: &[Profile]) -> Comparison {
    let mut rules = Rules::default();
    rules.fail_above = Some(0.05);
    Comparison::new(base, new, &rules, |_, _, _| Err("these runs are small")).unwrap()
}

fn as_json(comparison: &Comparison) -> Value {
    serde_json::from_str(&written(|out| comparison.write_json(out))).unwrap()
}

fn zone(comparison: &Comparison, name: &str) -> Value {
    as_json(comparison)["zones"]
        .as_array()
        .unwrap()
        .iter()
        .find(|zone| zone["name"] == name)
        .unwrap()
        .clone()
}

#[test]
fn change_is_told_from_noise() {
    let base = runs(&[100, 101, 99, 100, 102, 100, 99, 101, 100, 100]);
    for (physics_ms, verdict) in [
        (&[120, 121, 119, 122, 120][..], "regression"),
        (&[120, 121, 119, 122, 400], "regression"),
        (&[120], "regression"),
        (&[101, 100, 99, 101, 400], "noise"),
        (&[100, 101, 99, 100, 102], "noise"),
        (&[90, 140, 100, 150, 120], "unsure"),
        (&[104, 104, 104, 104, 104, 104], "slower"),
        (&[80, 81, 79, 80, 80], "faster"),
    ] {
        let comparison = compare(&base, &runs(physics_ms));
        assert_eq!(zone(&comparison, "physics")["verdict"], verdict, "{physics_ms:?}");
        assert_eq!(zone(&comparison, "frame")["verdict"], "noise");
        assert_eq!(zone(&comparison, "tiny")["verdict"], "too-small");
        assert_eq!(comparison.regressions().len(), usize::from(verdict == "regression"));
        assert_eq!(comparison.warnings().len(), usize::from(verdict == "unsure"));
    }
}

#[test]
fn judging_more_zones_widens_each_interval() {
    let lowest = |others: usize| {
        let names: Vec<_> = (0..others).map(|number| number.to_string()).collect();
        let side = |all_ms: [i64; 3]| {
            all_ms.map(|ms| {
                let others = names.iter().map(|name| (0, &**name, "a.rs:2", 100 * MS));
                run(&others.chain([(0, "physics", "a.rs:1", ms * MS)]).collect::<Vec<_>>())
            })
        };
        let comparison = compare(&side([99, 100, 101]), &side([119, 120, 121]));
        zone(&comparison, "physics")["interval_percent"][0].as_f64().unwrap()
    };
    assert!(lowest(50) < lowest(1) - 2.0);
}

#[test]
fn in_single_runs_one_interrupted_call_is_no_regression() {
    let calls = |usual: i64, last: i64| {
        let mut zones = [(0, "step", "a.rs:1", usual); 10];
        zones[9].3 = last;
        [run(&zones)]
    };
    let verdict =
        |new: [Profile; 1]| zone(&compare(&calls(1000, 1000), &new), "step")["verdict"].clone();
    assert_eq!(verdict(calls(1200, 1200)), "regression");
    assert_eq!(verdict(calls(1200, 9000)), "regression");
    assert_eq!(verdict(calls(1000, 9000)), "unsure");
}

#[test]
fn medians_see_through_interruptions_in_every_run_but_never_overrule_the_sums() {
    let side = |usual: i64, lasts: [i64; 4]| {
        lasts.map(|last| {
            let mut zones = [(0, "step", "a.rs:1", usual); 10];
            zones[9].3 = last;
            run(&zones)
        })
    };
    let busy = [1000, 9000, 3000, 20_000];
    let verdict = |base: [Profile; 4], new: [Profile; 4]| {
        zone(&compare(&base, &new), "step")["verdict"].clone()
    };
    assert_eq!(verdict(side(1000, busy), side(1200, busy)), "regression");
    assert_eq!(verdict(side(1000, busy), side(1000, busy)), "noise");
    assert_eq!(verdict(side(1000, [9000; 4]), side(1200, [1200; 4])), "faster");
    assert_eq!(verdict(side(1000, [1000; 4]), side(1000, [9000; 4])), "regression");
}

#[test]
fn many_small_losses_fail_together() {
    let names: Vec<_> = (0..200).map(|number| number.to_string()).collect();
    let side = |ns| [run(&names.iter().map(|name| (0, &**name, "a.rs:1", ns)).collect::<Vec<_>>())];
    let regressions = compare(&side(1000), &side(1200)).regressions();
    assert_eq!(regressions, ["all zones together (+20.0%, from 200 µs to 240 µs)"]);
}

#[test]
fn zones_are_found_again_after_edits() {
    let base = run(&[
        (0, "twin", "/old/a/mod.rs:10", MS),
        (0, "twin", "/old/a/mod.rs:20", 2 * MS),
        (0, "twin", "/old/b/mod.rs:5", 3 * MS),
        (0, "moved", "/old/before.rs:7", 4 * MS),
        (1, "unmarked", "/old/before.rs:8", 5 * MS),
        (0, "split", "/old/c.rs:1", 7 * MS),
    ]);
    let new = run(&[
        (0, "twin", r"C:\new\a\mod.rs:20", MS),
        (0, "twin", r"C:\new\a\mod.rs:30", 2 * MS),
        (0, "twin", r"C:\new\b\mod.rs:50", 3 * MS),
        (0, "moved", r"C:\new\after.rs:70", 9 * MS),
        (0, "split", r"C:\new\c.rs:1", MS),
        (1, "marked", r"C:\new\c.rs:2", 6 * MS),
    ]);
    let all = as_json(&compare(&[base], &[new]));
    let column = |list: &str, field: &str| {
        all[list].as_array().unwrap().iter().map(|zone| zone[field].clone()).collect::<Value>()
    };
    assert_eq!(column("zones", "change_percent"), Value::from([0.0; 5]));
    assert_eq!(column("new_zones", "name"), json!(["marked"]));
    assert_eq!(column("vanished_zones", "name"), json!(["unmarked"]));
}

const HOSTILE: &str =
    "</td><b>|`x` [a](b) \u{1b}[2J\n日本語 and a long tail that no narrow terminal holds";

fn hostile() -> Comparison {
    let side = |ms: i64| [0, 1, 2].map(|noise| run(&[(0, HOSTILE, "<i>.rs:1", ms * MS + noise)]));
    compare(&side(100), &side(120))
}

#[test]
fn names_stay_text_in_terminals_and_markdown() {
    let comparison = hostile();
    for width in [40, 80, 200] {
        let text = written(|out| comparison.write_text(0, width, out));
        assert!(text.contains("REGRESSION  +20.0%") && !text.contains('\u{1b}'), "{text}");
        assert!(text.lines().all(|line| line.width() <= width), "{text}");
    }
    let markdown = written(|out| comparison.write_markdown(20, out));
    assert!(markdown.contains(r"| `` </td><b>\|`x` [a](b) \u{1b}[2J\n日本語 and"), "{markdown}");
}

#[test]
#[cfg(unix)]
fn the_page_shows_names_as_text_and_asks_for_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("diff.html");
    std::fs::write(&page, written(|out| hostile().write_html(out))).unwrap();
    let mut browser = test_support::Browser::start();
    browser.open(&page);
    let row = browser.eval("document.querySelector('tbody tr').innerText").to_string();
    assert!(["REGRESSION", "</td><b>", "<i>.rs:1"].iter().all(|text| row.contains(text)), "{row}");
    assert_eq!(browser.problems(), [""; 0]);
}

#[cfg(unix)]
fn with_zones(zones: &[(usize, &str, i64)]) -> [Profile; 1] {
    let rows = zones.iter().map(|&(depth, name, ms)| (depth, name, "a.rs:1", ms * MS));
    [run(&rows.collect::<Vec<_>>())]
}

#[test]
#[cfg(unix)]
fn the_page_names_both_sides_leads_with_the_added_cost_folds_sorts_and_fits_a_phone() {
    let base = with_zones(&[(0, "frame", 500), (1, "physics", 100), (1, "tiny", 1)]);
    let page_for = |new: &[(usize, &str, i64)]| {
        let mut comparison = compare(&base, &with_zones(new));
        comparison.name_sides(["old.tracy".into(), "runs/new".into()]);
        written(|out| comparison.write_html(out))
    };
    let marked =
        page_for(&[(0, "frame", 100), (1, "marker", 400), (1, "physics", 150), (1, "tiny", 1)]);
    assert!(marked.contains("<code>physics</code> at a.rs:1 takes 50.0 ms more"), "{marked}");

    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("diff.html");
    std::fs::write(
        &page,
        page_for(&[(0, "frame", 500), (1, "physics", 150), (1, "bloom", 300), (1, "tiny", 1)]),
    )
    .unwrap();
    let mut browser = test_support::Browser::start();
    browser.set_viewport(390, 700);
    browser.open(&page);
    assert_eq!(
        browser.texts("h1, .spike"),
        [
            "From old.tracy to runs/new",
            "Largest added cost: bloom at a.rs:1 is new, and takes 300 ms per run."
        ]
    );
    let names = "td.name > :first-child";
    assert_eq!(browser.texts(names), ["bloom", "frame", "physics", "all zones together"]);
    browser.click("table[aria-label='zones on both sides'] th button");
    browser.click("summary");
    assert_eq!(browser.texts(names), ["bloom", "all zones together", "frame", "physics", "tiny"]);
    assert_eq!(
        browser.eval("all('td').filter(cell => cell.getBoundingClientRect().right > 390).length"),
        0
    );
    assert_eq!(browser.problems(), [""; 0]);
}

#[test]
fn much_time_in_zones_that_cannot_be_judged_gets_a_warning() {
    let warnings = |depth| {
        let side =
            |name, ms| [run(&[(0, "frame", "a.rs:1", 100 * MS), (depth, name, "a.rs:2", ms)])];
        let all = compare(&side("item 1", 5 * MS), &side("item 2", 300 * MS)).warnings();
        let not_judged = all.into_iter().filter(|warning| warning.code == "not-judged");
        Vec::from_iter(not_judged.map(|warning| warning.message))
    };
    let [outside] = &warnings(0)[..] else { panic!("{:?}", warnings(0)) };
    assert!(outside.starts_with("75.0% of the time in the new side is not judged"), "{outside}");
    assert!(warnings(1).is_empty());
}
