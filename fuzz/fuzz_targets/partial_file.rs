//! A partial file, with its window and its checkpoint. It may be refused, but what is saved must read back.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    let partial = folder.path().join("partial");
    let output = folder.path().join("trace");
    std::fs::write(&partial, input).unwrap();
    if let Ok(recording) = tracy_record::recover(&partial, &output, &Default::default()) {
        recording.save().unwrap();
        tracy_trace::for_each(std::fs::File::open(output).unwrap(), drop).unwrap();
    }
});
