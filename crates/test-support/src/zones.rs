//! Traces with exact times, for tests that a real clock would make flaky.

use tracy_builder::{Builder, Coverage, Location, Options};
use tracy_trace::FileVersion;

/// One zone: its depth, its name, its `FILE:LINE` and its self time in nanoseconds.
pub type Zone<'a> = (usize, &'a str, &'a str, i64);

/// A trace of one thread that runs `zones`, each parent before its children.
pub fn trace_of(zones: &[Zone]) -> Vec<u8> {
    let mut builder = Builder::new(Options::new(b"game", FileVersion::NEWEST));
    let thread = builder.thread(7);
    builder.set_thread_name(thread, b"main");
    let mut time = 0;
    for (index, &(depth, name, place, self_ns)) in zones.iter().enumerate() {
        let (file, line) = place.rsplit_once(':').unwrap();
        let location = builder.location(Location {
            name: name.as_bytes(),
            function: name.as_bytes(),
            file: file.as_bytes(),
            line: line.parse().unwrap(),
            color: 0,
        });
        builder.zone_begin(thread, time, &location);
        time += self_ns;
        let next_depth = zones.get(index + 1).map_or(0, |next| next.0);
        (next_depth..=depth).for_each(|_| builder.zone_end(thread, time));
    }
    let mut file = Vec::new();
    builder.finish(Coverage::ToProgramEnd).save(&mut file).unwrap();
    file
}
