//! The recorder: a byte for the protocol, a byte for the client's flags, and events. Whatever they are, the
//! trace must be saved and must read back.
#![no_main]

use tracy_record::{Options, PROTOCOLS};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [protocol, flags, events @ ..] = input else { return };
    let protocol = PROTOCOLS[usize::from(*protocol) % PROTOCOLS.len()];
    let mut welcome = 1f64.to_le_bytes().to_vec();
    welcome.resize(if protocol < 76 { 72 } else { 64 }, 0);
    welcome.push(*flags);
    // The rest describes the machine and the program.
    welcome.resize(welcome.len() + 1105, 0);
    let frame = lz4_flex::block::compress(events);
    let [version, protocol, welcome_size, frame_size] =
        [1, protocol, welcome.len() as u32, frame.len() as u32].map(u32::to_le_bytes);
    let bytes = [
        &b"tracy-tools part"[..],
        &version,
        &protocol,
        &welcome_size,
        &welcome,
        &frame_size,
        &frame,
    ]
    .concat();

    let folder = tempfile::tempdir().unwrap();
    let (partial, output) = (folder.path().join("partial"), folder.path().join("trace"));
    std::fs::write(&partial, bytes).unwrap();
    tracy_record::recover(&partial, &output, &Options::default()).unwrap().save().unwrap();
    tracy_trace::for_each(std::fs::File::open(output).unwrap(), drop).unwrap();
});
