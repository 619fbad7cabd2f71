//! The reader, and the reports on top of it.
#![no_main]

mod packed;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let file = packed::trace_of(input);
    if let Ok(profile) = tracy_report::Profile::read(&file[..], &Default::default()) {
        let out = &mut std::io::sink();
        profile.write_html(out).and(profile.write_json(out)).unwrap();
        profile.write_text(&Default::default(), out).unwrap();
    }
});
