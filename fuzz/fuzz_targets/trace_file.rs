//! The reader, and the reports on top of it. An input that starts as decompressed bytes do is packed
//! first, so that mutations reach the records and not only the codecs.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut packed = b"tr\xfdP\0\x01".to_vec();
    for block in input.chunks(1 << 16).map(lz4_flex::block::compress) {
        packed.extend((block.len() as u32).to_le_bytes());
        packed.extend(block);
    }
    let file = if input.starts_with(b"tracy") { &packed } else { input };
    if let Ok(profile) = tracy_report::Profile::read(file, &Default::default()) {
        let out = &mut std::io::sink();
        profile.write_html(out).and(profile.write_json(out)).unwrap();
        profile.write_text(&Default::default(), out).unwrap();
    }
});
