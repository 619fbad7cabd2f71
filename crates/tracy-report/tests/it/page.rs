//! The ways through a page, in a real browser.

use serde_json::{Value, json};
use tempfile::TempDir;
use test_support::Browser;
use tracy_report::Stacks;

use crate::planted::{MS, Planted, page, profile, written};
use crate::programs::{SPIKE_START, bevy, game, service};

struct Pages {
    browser: Browser,
    folder: TempDir,
    count: u32,
}

impl Pages {
    fn of(trace: &[u8]) -> Self {
        let mut pages =
            Self { browser: Browser::start(), folder: tempfile::tempdir().unwrap(), count: 0 };
        pages.open("html", &page(&profile(trace)));
        pages
    }

    fn open(&mut self, extension: &str, content: &str) {
        self.count += 1;
        let path = self.folder.path().join(format!("{}.{extension}", self.count));
        std::fs::write(&path, content).unwrap();
        self.browser.open(&path);
    }
}

#[track_caller]
fn assert_shows(browser: &mut Browser, selector: &str, parts: &[&str]) {
    let shown = browser.texts(selector).join("\n");
    assert!(
        parts.iter().all(|part| shown.contains(part)),
        "{parts:?} are not all in `{selector}`: {shown}"
    );
}

/// The point of the viewport at a time, in a row of the timeline's track.
fn point(browser: &mut Browser, track: usize, row: usize, time: i64) -> [f64; 2] {
    let script = format!(
        "(box => [box.left + box.width * ({time} - timeline.from) / (timeline.to - timeline.from), box.top + 20 * {row} + 10])
         (timeline.tracks[{track}].canvas.getBoundingClientRect())"
    );
    serde_json::from_value(browser.eval(&script)).unwrap()
}

fn range_in_view(browser: &mut Browser) -> [i64; 2] {
    serde_json::from_value(browser.eval("[timeline.from, timeline.to].map(Math.round)")).unwrap()
}

#[test]
fn two_clicks_lead_from_the_overview_to_each_cause() {
    let mut pages = Pages::of(&game());
    let browser = &mut pages.browser;
    assert_shows(browser, ".spike", &["2 of 300 frames took 40 times the median, in load texture"]);
    browser.follow(".spike a");
    assert_shows(
        browser,
        ".occurrence.here",
        &["Frame 137", "load texture", "rock.png", "texture cache miss", "75.0 ms waiting"],
    );
    browser.follow(".here .cause .place");
    assert_eq!(browser.texts(".l.here i"), ["5"]);
    assert_eq!(browser.eval("main.dataset.heat"), "w");

    pages.open("html", &page(&profile(&bevy())));
    let browser = &mut pages.browser;
    browser.follow(".spike a");
    assert_shows(browser, ".here .cause", &["rebuild_navmesh", "main.rs:5"]);
    browser.follow(".here .cause .place");
    assert_shows(browser, ".l.here", &["fn rebuild_navmesh(points"]);

    pages.open("html", &page(&profile(&service())));
    let browser = &mut pages.browser;
    browser.follow("#overview a[href='#requests-0']");
    assert_shows(
        browser,
        ".occurrence.here",
        &["id=3137", "(between polls)", "last zone: db_query", "pool exhausted"],
    );
    browser.go_back();
    browser.follow("#overview a[href='#requests-1']");
    assert_shows(browser, ".occurrence.here h2, .here .cause", &["id=1234", "render", "40.0 ms"]);
    assert_eq!(browser.problems(), [""; 0]);
}

#[test]
fn the_timeline_draws_a_spike_and_obeys_mouse_touch_and_keyboard() {
    let mut pages = Pages::of(&game());
    let browser = &mut pages.browser;
    browser.follow(".spike a[href^='#timeline']");
    let opened = [SPIKE_START - 20 * MS, SPIKE_START + 100 * MS];
    assert_eq!(range_in_view(browser), opened);
    // The longest run of one colour along the frames' top edge is the slow frame, from a sixth to five sixths.
    let drawn = browser.eval(
        "(canvas => {
            const pixels = new Uint32Array(canvas.getContext('2d').getImageData(0, 1, canvas.width, 1).data.buffer);
            const middle = pixels[pixels.length >> 1];
            return [pixels.indexOf(middle), pixels.lastIndexOf(middle)].map(x => Math.round(60 * x / pixels.length));
        })(timeline.tracks[0].canvas)",
    );
    assert_eq!(drawn, json!([10, 50]));

    let texture = point(browser, 1, 2, SPIKE_START + 40 * MS);
    browser.hover(texture);
    assert_shows(browser, ".tip", &["load texture (rock.png)", "78.0 ms", "game.cpp:5"]);
    let message = point(browser, 1, 0, SPIKE_START + 1_801_000);
    browser.hover(message);
    assert_shows(browser, ".tip", &["texture cache miss", "warning"]);

    let span = |[from, to]: [i64; 2]| to - from;
    browser.wheel(texture, -200.0);
    let zoomed = range_in_view(browser);
    assert!(
        span(zoomed) < 80 * MS
            && (point(browser, 1, 2, SPIKE_START + 40 * MS)[0] - texture[0]).abs() < 2.0
    );
    let [x, y] = texture;
    browser.drag(texture, [x - 100.0, y]);
    let panned = range_in_view(browser);
    assert!(panned[0] > zoomed[0] && span(panned).abs_diff(span(zoomed)) <= 1);

    browser.navigate(|browser| browser.drag(texture, texture));
    assert_eq!(browser.texts(".l.here i"), ["5"]);
    browser.go_back();
    assert_eq!(range_in_view(browser), panned);
    browser.reload();
    assert_eq!(range_in_view(browser), panned);

    browser.touch(&[[x - 50.0, y], [x + 50.0, y]], &[[x - 100.0, y], [x + 100.0, y]]);
    let pinched = range_in_view(browser);
    assert!(
        (1.8..2.2).contains(&(span(panned) as f64 / span(pinched) as f64)),
        "{panned:?} {pinched:?}"
    );
    browser.touch(&[texture], &[[x + 100.0, y]]);
    assert!(range_in_view(browser)[0] < pinched[0]);
    browser.touch(&[texture], &[texture]);
    assert_shows(browser, ".timeline .readout", &["load texture", "game.cpp:5"]);

    ["Escape", "0", "+", "ArrowRight"].into_iter().for_each(|key| browser.press(key));
    assert_eq!(range_in_view(browser), [756 * MS / 4 + 75_600_000, 756 * MS * 3 / 4 + 75_600_000]);
    ["ArrowDown", "n", "ArrowDown", "ArrowDown"].into_iter().for_each(|key| browser.press(key));
    assert_shows(browser, ".timeline .readout", &["update", "1.80 ms"]);
    browser.navigate(|browser| browser.press("Enter"));
    assert_eq!(browser.texts(".l.here i"), ["2"]);
    assert_eq!(browser.problems(), [""; 0]);
}

/// All that Back and Reload must keep.
fn state(browser: &mut Browser) -> Value {
    let rows = browser.texts(".shown tbody tr, .shown .card, .zoomed > a, .shown .readout");
    json!([browser.eval("[location.hash, scrollY, main.dataset.heat, all('.shown input').map(input => input.value)]"), rows])
}

#[test]
fn back_and_reload_keep_the_view_its_settings_and_the_scroll_position() {
    let mut pages = Pages::of(&game());
    let browser = &mut pages.browser;
    browser.set_viewport(1280, 400);
    let mut visited = Vec::new();
    let mut leave = |browser: &mut Browser, scroll: i64, link: &str| {
        assert_eq!(browser.eval(&format!("scrollTo(0, {scroll}), scrollY")), scroll);
        visited.push(state(browser));
        browser.navigate(|browser| {
            drop(browser.eval(&format!("document.querySelector({link:?}).click()")))
        });
    };
    browser.click("input[value=b]");
    leave(browser, 90, "nav a[href='#messages']");
    browser.click("#messages th button");
    browser.click("#messages input");
    browser.type_text("frame 1");
    assert_eq!(browser.texts("#messages .message")[..2], ["drew frame 291", "drew frame 281"]);
    leave(browser, 1_500, "nav a[href='#flame']");
    assert_eq!(browser.eval("main.dataset.heat"), "b");
    browser.click("#flame input");
    browser.type_text("TEXT");
    assert_shows(browser, "#flame .readout", &["22.4% matches", "No box matches"]);
    leave(browser, 20, ".match > a");
    leave(browser, 40, ".match > u a");
    assert_eq!(
        browser.eval("[main.dataset.heat, numberOf(document.querySelector('.l.here'))]"),
        json!(["z", "5"])
    );
    leave(browser, 700, "#f0-6 code");
    leave(browser, 2_000, "nav a[href='#overview']");
    // The view that is shown already gets no second entry.
    browser.follow("nav a[href='#overview']");
    while let Some(left) = visited.pop() {
        browser.go_back();
        assert_eq!(state(browser), left);
        browser.reload();
        assert_eq!(state(browser), left);
    }
    assert_eq!(browser.problems(), [""; 0]);
}

#[test]
fn charts_read_out_their_spikes_and_headings_and_the_focus_stay() {
    let mut pages = Pages::of(&game());
    let browser = &mut pages.browser;
    browser.follow("nav a[href='#plots']");
    assert_eq!(browser.texts("#plots .y span"), ["1,010", "1,005", "1,000"]);
    // Along the chart's middle, only the two strokes are drawn.
    let filled = "(area => [...Array(170).keys()].filter(x => area.isPointInFill(new DOMPoint(x + 0.5, 500))).length)";
    assert_eq!(browser.eval(&format!("{filled}(document.querySelector('#plots .area'))")), 0);
    assert_eq!(browser.eval("document.querySelector('#plots .line').getBBox().height"), 1000);
    let spike = "(box => [box.left + box.width * 273.8 / 756, box.top + 50])(document.querySelector('#plots svg').getBoundingClientRect())";
    let spike = serde_json::from_value(browser.eval(spike)).unwrap();
    browser.hover(spike);
    assert_shows(browser, "#plots .readout", &["1,000 to 1,010"]);
    let axis = browser.texts("#plots figcaption");
    browser.follow("nav a[href='#frames']");
    browser.hover([spike[0] + 40.0, 330.0]);
    assert_shows(browser, "#frames .readout", &["frame 137 took 80.0 ms"]);
    assert_eq!(browser.texts("#frames figcaption"), axis);

    browser.follow("nav a[href='#memory']");
    browser.follow("#memory tbody .place");
    assert_eq!(browser.eval("main.dataset.heat"), "b");
    browser.click("input[value=z]");
    browser.click("#f0-6 code");
    browser.press("Escape");
    assert_eq!(browser.eval("numberOf(document.activeElement.closest('.l'))"), "5");

    browser.follow("nav a[href='#messages']");
    browser.click("#messages .more");
    assert_eq!(browser.eval("document.activeElement.sectionRowIndex"), 200);
    let heading = "document.querySelector('#messages th').getBoundingClientRect().top - document.querySelector('header').offsetHeight";
    assert_eq!(browser.eval(&format!("[scrollY > 3000, Math.round({heading})]")), json!([true, 0]));
    browser.eval("(select => { select.value = 3; select.dispatchEvent(new Event('change')) })(document.querySelector('select'))");
    assert_eq!(browser.texts("#messages .message"), ["texture cache miss"; 2]);

    let mut hostile = Planted::new();
    hostile.zone("</text><script>&\u{ffff}\u{1}", "a.rs:1", 0, MS);
    pages.open("svg", &written(|out| profile(&hostile.save()).write_svg(Stacks::Auto, out)));
    let parsed = pages.browser.eval(
        "[...document.querySelectorAll('g text, parsererror, script')].map(e => e.textContent)",
    );
    assert_eq!(parsed, json!(["All 1.00 ms", "</text><script>&\u{fffd}\\u{1} 1.00 ms"]));
}
