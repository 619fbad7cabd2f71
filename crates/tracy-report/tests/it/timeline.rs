//! What the page's timeline keeps, and what it merges.

use serde_json::Value;
use tracy_report::Profile;

use crate::planted::*;
use crate::programs::US;

#[derive(Debug, PartialEq)]
struct Slice {
    row: usize,
    start: i64,
    duration: i64,
    /// Absent for a merged one, or a frame.
    name: Option<String>,
    count: i64,
}

/// The slices of each track.
fn tracks(page: &str) -> Vec<Vec<Slice>> {
    let data =
        page.split_once(r#"<div id="timeline-data" hidden>"#).unwrap().1.split_once('<').unwrap().0;
    let data: Value = serde_json::from_str(&data.replace("&quot;", "\"")).unwrap();
    let slices = |track: &Value| {
        let mut slices = Vec::new();
        for (row, numbers) in rows(track, "rows").enumerate() {
            let mut start = 0;
            for slice in serde_json::from_value::<Vec<i64>>(numbers.clone()).unwrap().chunks(3) {
                start += slice[0];
                let label = usize::try_from(slice[2]).ok().filter(|_| track["kind"] != "frames");
                let name = label.map(|label| data["labels"][label][0].as_str().unwrap().into());
                slices.push(Slice {
                    row,
                    start,
                    duration: slice[1],
                    name,
                    count: (-slice[2]).max(1),
                });
            }
        }
        slices
    };
    rows(&data, "tracks").map(slices).collect()
}

#[test]
fn a_small_trace_is_whole_with_its_frames_threads_and_gpu() {
    let mut trace = Planted::new();
    trace.nest(("outer", ""), "a.rs:1", 10, 50, |trace| {
        trace.zone("instant", "a.rs:2", 10, 10);
        trace.zone("inner", "a.rs:3", 10, 50);
    });
    let [open, blur] = ["open", "blur"].map(|name| trace.location(name, "a.rs:4"));
    trace.begin(&open, 60);
    trace.gpu_zone(&blur, 20, 30, 70);
    trace.frame_mark(100);
    trace.builder.program_ended_at(ORIGIN + 100);
    let page = page(&profile(&trace.save()));
    let slice = |row, start, duration, name: &str| Slice {
        row,
        start,
        duration,
        name: Some(name.into()),
        count: 1,
    };
    assert_eq!(
        tracks(&page),
        [
            vec![Slice { name: None, ..slice(0, 0, 100, "") }],
            vec![
                slice(0, 10, 40, "outer"),
                slice(0, 60, 40, "open"),
                slice(1, 10, 0, "instant"),
                slice(1, 10, 40, "inner")
            ],
            vec![slice(0, 30, 40, "blur")],
        ]
    );
    assert!(page.contains("Every zone and frame is here") && page.contains("cargo tracy view"));
}

#[test]
fn a_large_trace_is_whole_around_its_spike_and_counts_all_that_it_merges() {
    const FRAMES: i64 = 40_000;
    let mut trace = Planted::new();
    let [update, step] = ["update", "step"].map(|name| trace.location(name, "a.rs:1"));
    let mut time = 0;
    let mut spike = 0..0;
    for frame in 1..=FRAMES {
        let start = time;
        trace.begin(&update, time);
        for number in 0..if frame == 31_000 { 2_000 } else { 2 } {
            trace.begin(&step, time + US);
            time += 3 * US + (frame * 7 + number) % 500;
            trace.end(time);
        }
        time += US;
        trace.end(time);
        trace.frame_mark(time);
        if frame == 31_000 {
            spike = start..time;
        }
    }
    let trace = trace.save();
    let whole = page(&profile(&trace));
    let [frames, zones] = &tracks(&whole)[..] else { panic!() };
    let count = |slices: &[Slice]| slices.iter().map(|slice| slice.count).sum::<i64>();
    assert_eq!([count(frames), count(zones)], [FRAMES, 3 * FRAMES + 1_998]);
    let in_spike: Vec<_> = zones.iter().filter(|slice| spike.contains(&slice.start)).collect();
    assert!(
        in_spike.len() == 2_001 && in_spike.iter().all(|slice| slice.name.is_some()),
        "{}",
        in_spike.len()
    );
    assert!(zones.iter().all(|slice| slice.row <= 1) && zones.len() < 70_000, "{}", zones.len());
    assert!(
        whole.contains("are merged into grey boxes") && whole.len() < 2_000_000,
        "{}",
        whole.len()
    );

    let part = page(&Profile::read(&trace[..], &range(Some(MS), Some(9 * MS))).unwrap());
    assert!(part.contains("Every zone and frame is here"));
    assert!(
        tracks(&part)[1]
            .iter()
            .all(|slice| slice.start >= MS && slice.start + slice.duration <= 9 * MS)
    );
}
