//! `crop` and `merge` of any trace that can be reported. They may refuse it, but what they save must read back.
#![no_main]

mod packed;

use std::io::Write;

use tracy_splice::{Alignment, Input, Member, Run, Trace};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let bytes = packed::trace_of(input);
    let profile = tracy_report::Profile::read(&bytes[..], &Default::default());
    let Some((origin, end)) = profile.ok().and_then(|profile| profile.run_times()) else { return };
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(&bytes).unwrap();
    let read = || Input::read(file.try_clone().unwrap(), Run { origin, end });
    let (Ok(first), Ok(second)) = (read(), read()) else { return };

    let times = first.times();
    let middle = times.start.midpoint(times.end);
    for range in [times.start..middle, middle..times.end] {
        tracy_splice::crop(&first, range, std::env::temp_dir()).into_iter().for_each(read_back);
    }
    let members = [Member { input: first, offset_ns: 0 }, Member { input: second, offset_ns: 7 }];
    if let Ok(merged) = tracy_splice::merge(&members, Alignment::Clock, std::env::temp_dir()) {
        read_back(merged.trace);
    }
});

fn read_back(trace: Trace) {
    let mut bytes = Vec::new();
    trace.save(&mut bytes).unwrap();
    tracy_trace::for_each(&bytes[..], drop).unwrap();
}
