//! The heatmap, in a real browser.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;
use test_support::{Browser, Sampling};

use crate::support::{program, record, release, run};

/// Lines of `tour.cpp`.
const ZONE_LINE: u32 = 15;
const SORT_LINE: u32 = 18;

/// The newest release whose client can sample without tracefs.
const SAMPLING_RELEASE: &str = "0.12.2";

struct Page {
    browser: Browser,
    path: PathBuf,
    _folder: tempfile::TempDir,
}

impl Page {
    /// The page of a trace that has samples, if this machine can take them.
    fn sampled() -> Self {
        // The defines are those of other tests, whose client is compiled already.
        let tour = program("tour", SAMPLING_RELEASE, &["TRACY_FIBERS"]);
        let folder = tempfile::tempdir().unwrap();
        run(record_command(folder.path()).arg(tour)).exits(0);
        Self::open(folder)
    }

    fn unsampled(folder: tempfile::TempDir, arguments: &[&str]) -> Self {
        let mut command = record_command(folder.path());
        command.arg(program("tour", "0.15.0", &[])).args(arguments);
        run(command.env("TRACY_NO_SYS_TRACE", "1")).exits(0);
        Self::open(folder)
    }

    fn open(folder: tempfile::TempDir) -> Self {
        let path = folder.path().join("out.html");
        let mut browser = Browser::start();
        browser.set_viewport(1280, 800);
        browser.open(&path);
        Self { browser, path, _folder: folder }
    }

    /// Visits every link's target, and returns how many there are and those that did not come into sight.
    fn follow_links(&mut self, every: usize) -> (u64, serde_json::Value) {
        let outcome = self.browser.eval(&format!(
            "(() => {{
                const links = [...document.querySelectorAll('a'), ...tables.flatMap(t => t.rows.flatMap(r => [...r.element.querySelectorAll('a')]))];
                const targets = [...new Set(links.map(link => link.getAttribute('href')))].filter((_, n) => n % {every} === 0);
                const isBroken = href => {{
                    // Called directly, since Chromium throttles so many navigations in a row.
                    route(href);
                    return href[0] !== '#' || !document.getElementById(href.slice(1))?.checkVisibility();
                }};
                return [targets.length, targets.filter(isBroken)];
            }})()"
        ));
        (outcome[0].as_u64().unwrap(), outcome[1].clone())
    }

    #[track_caller]
    fn expect_no_problems(&mut self) {
        assert_eq!(self.browser.problems(), [""; 0]);
    }
}

fn record_command(folder: &Path) -> Command {
    let sources = env!("CARGO_MANIFEST_DIR");
    record(folder, &["-o", "out.tracy", "--sampler", "client", "--source-root", sources])
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "uses Chromium, which is set up only on Linux")]
fn every_view_opens_every_link_resolves_and_names_stay_text() {
    let mut page = Page::sampled();
    let tabs = [
        "Overview",
        "Source",
        "Cost centres",
        "Flame graph",
        "Timeline",
        "Slowest",
        "Frames",
        "Plots",
        "Memory",
        "Locks",
        "GPU",
    ];
    // Only samples give functions, and not every machine can take them.
    let all_tabs = page.browser.texts("nav a");
    assert_eq!(all_tabs.iter().filter(|&tab| tab != "Functions").collect::<Vec<_>>(), tabs);
    let expected = [
        "Hottest lines",
        "std::sort",
        "</script><b>bold</b><img",
        "shuffle",
        "Main thread",
        "shuffle",
        "Slowest frame",
        "</noscript>\"load\"",
        "Never freed",
        "shelf",
        "blur",
    ];
    for (tab, text) in tabs.into_iter().zip(expected) {
        let position = all_tabs.iter().position(|other| other == tab).unwrap();
        page.browser.follow(&format!("nav a:nth-child({})", position + 1));
        let views = page.browser.texts(".view");
        assert!(views.len() == 1 && views[0].contains(text), "`{text}` is not in {views:?}");
    }
    let (links, broken) = page.follow_links(1);
    assert_eq!(
        page.browser.eval("document.querySelector('#locks tbody a').hash.startsWith('#f0-')"),
        true
    );
    assert!(links > 25 && broken == json!([]), "{links} links, broken: {broken}");
    assert_eq!(
        page.browser.eval("[document.images.length, document.scripts.length]"),
        json!([0, 2])
    );
    page.expect_no_problems();
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "uses Chromium, which is set up only on Linux")]
fn a_hot_line_leads_to_its_cost_centre_and_back() {
    let mut page = Page::sampled();
    let can_sample = Sampling::probe(release(SAMPLING_RELEASE).protocol) == Sampling::Works;
    assert_eq!(page.browser.texts(".heats label").contains(&"Samples".into()), can_sample);
    if can_sample {
        // Nearly all of its time is in the standard library's code.
        assert!(
            page.browser.texts("#overview td .place")[0]
                .ends_with(&format!("tour.cpp:{SORT_LINE}"))
        );
    }
    page.browser.click("input[value=z]");
    page.browser.follow("#overview .z tbody .place");
    assert_eq!(page.browser.texts(".l.here i"), [ZONE_LINE.to_string()]);
    assert_eq!(
        page.browser.texts(".z6 i"),
        (ZONE_LINE..=SORT_LINE + 1).map(|line| line.to_string()).collect::<Vec<_>>()
    );

    page.browser.click(&format!("#f0-{ZONE_LINE} + .l code"));
    assert!(matches!(&page.browser.texts(".card")[..], [card] if card.contains("shuffle 100×")));
    assert!(
        page.browser
            .eval(&format!("document.querySelector('#f0-{ZONE_LINE} + .l').title"))
            .as_str()
            .unwrap()
            .contains("of the run")
    );
    page.browser.follow(".lines .card a");
    assert!(page.browser.texts("tr.here")[0].starts_with("shuffle"));
    page.browser.go_back();
    assert_eq!(page.browser.texts(".card").len(), 1);

    page.browser.press("Escape");
    assert_eq!(page.browser.texts(".card").len(), 0);
    page.browser.press("Enter");
    assert_eq!(page.browser.texts(".card").len(), 1);

    page.browser.click("input[value=b]");
    assert_eq!(
        (page.browser.texts(".l b a"), page.browser.texts(".card").len()),
        (vec!["1.83 MB".into()], 0)
    );
    page.expect_no_problems();
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "uses Chromium, which is set up only on Linux")]
fn tables_sort_and_search_and_the_flame_graph_zooms() {
    let mut page = Page::unsampled(tempfile::tempdir().unwrap(), &[]);
    assert!(page.browser.texts(".note")[0].contains("no samples"));
    page.browser.follow("nav a[href='#centres']");
    let counts = "#centres td:nth-child(5)";
    page.browser.click("#centres th:nth-child(5) button");
    assert_eq!(page.browser.texts(counts), ["100", "60", "60", "40"]);
    page.browser.press("Enter");
    assert_eq!(page.browser.texts(counts), ["40", "60", "60", "100"]);
    // So few rows get no search box.
    page.browser.eval("document.querySelector('#centres .tools').hidden = false");
    page.browser.click("#centres input");
    page.browser.type_text("STOCK");
    assert_eq!(page.browser.texts(counts), ["40"]);

    page.browser.follow("nav a[href='#flame']");
    let all = page.browser.texts(".box > a").len();
    page.browser.click(".box > a[title^='stock']");
    assert!(
        page.browser.texts(".box > a").len() < all
            && page.browser.texts(".readout")[0].contains("40×")
    );
    assert_eq!(page.browser.eval("document.querySelector('.box > .here').offsetWidth - document.getElementById('flame-z0').offsetWidth"), 0);
    page.browser.go_back();
    assert_eq!(page.browser.texts(".box > a").len(), all);

    page.browser.set_viewport(380, 700);
    for view in
        "overview f0 centres flame timeline slowest of0 frames plots memory locks gpu".split(' ')
    {
        assert_eq!(
            page.browser.eval(&format!(
                "route('#{view}'), document.documentElement.scrollWidth <= innerWidth"
            )),
            true,
            "{view}"
        );
    }
    page.expect_no_problems();
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "uses Chromium, which is set up only on Linux")]
fn a_large_report_builds_only_what_is_looked_at_and_all_of_it_without_javascript() {
    let folder = tempfile::tempdir().unwrap();
    let function = format!(
        "void step(void) {{\n    zone(\"</noscript>\");\n{}}}\n",
        "    work(1, 2);\n".repeat(17)
    );
    // One file is missing, and costs no other page.
    (1..60).for_each(|number| {
        fs::write(folder.path().join(format!("unit{number}.c")), function.repeat(10)).unwrap()
    });
    let edited = std::time::SystemTime::now() + std::time::Duration::from_secs(3600);
    fs::File::open(folder.path().join("unit59.c")).unwrap().set_modified(edited).unwrap();
    let mut page = Page::unsampled(folder, &["60"]);
    assert_eq!(page.browser.eval("[document.querySelectorAll('.l').length, document.querySelectorAll('#centres tbody tr').length]"), json!([0, 200]));
    page.browser.follow("nav a[href='#centres']");
    page.browser.click("#centres input");
    page.browser.type_text("step 599");
    assert_eq!(page.browser.texts("#centres .place"), ["unit59.c:182"]);
    page.browser.follow("#centres .place");
    assert_eq!(page.browser.texts(".l.here code"), ["    zone(\"</noscript>\");"]);
    assert!(page.browser.texts(".warning")[0].contains("newer than the program"));
    let (links, broken) = page.follow_links(3);
    assert!(links > 200 && broken == json!([]), "{links} links, broken: {broken}");
    page.expect_no_problems();

    page.browser.disable_javascript();
    page.browser.open(&page.path.clone());
    let shown = "['.l', '#centres tbody tr', '.card'].map(s => [...document.querySelectorAll(s)].filter(e => e.checkVisibility()).length)";
    assert_eq!(page.browser.eval(shown), json!([59 * 200, 600, 600]));
    let dangling =
        "[...document.links].filter(link => !document.getElementById(link.hash.slice(1))).length";
    assert_eq!(page.browser.eval(dangling), 0);
}
