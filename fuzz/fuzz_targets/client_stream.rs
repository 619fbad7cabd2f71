//! The recorder: a byte for the protocol, a byte for the client's flags, and events. Whatever they are, the
//! trace must be saved and must read back. With the first byte's top bit, the events come both before a window
//! and in it.
#![no_main]

use tracy_record::{Options, PROTOCOLS};

const CLIENT: u8 = 1;
const RECORDER: u8 = 3;
const WELCOME: u8 = 1;
const FRAME: u8 = 2;
const TIME: u8 = 7;
const WINDOW: u8 = 1;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [protocol, flags, events @ ..] = input else { return };
    let has_window = protocol & 0x80 != 0;
    let protocol = PROTOCOLS[usize::from(protocol & 0x7f) % PROTOCOLS.len()];
    let mut welcome = 1f64.to_le_bytes().to_vec();
    welcome.resize(if protocol < 76 { 72 } else { 64 }, 0);
    welcome.push(*flags);
    // The rest describes the machine and the program.
    welcome.resize(welcome.len() + 1105, 0);
    let frame = lz4_flex::block::compress(events);
    let mut journal = b"tracy-tools part\x04\0\0\0".to_vec();
    append_entry(
        &mut journal,
        [CLIENT, WELCOME],
        &[&protocol.to_le_bytes()[..], &welcome].concat(),
    );
    if has_window {
        append_entry(
            &mut journal,
            [RECORDER, WINDOW],
            &[0i64, 1000].map(i64::to_le_bytes).concat(),
        );
        append_entry(&mut journal, [CLIENT, FRAME], &frame);
        append_entry(&mut journal, [CLIENT, TIME], &2000i64.to_le_bytes());
    }
    append_entry(&mut journal, [CLIENT, FRAME], &frame);

    let folder = tempfile::tempdir().unwrap();
    let partial = folder.path().join("partial");
    let output = folder.path().join("trace");
    std::fs::write(&partial, journal).unwrap();
    tracy_record::recover(&partial, &output, &Options::default()).unwrap().save().unwrap();
    tracy_trace::for_each(std::fs::File::open(output).unwrap(), drop).unwrap();
});

fn append_entry(journal: &mut Vec<u8>, tag: [u8; 2], body: &[u8]) {
    journal.extend(tag);
    journal.extend((body.len() as u32).to_le_bytes());
    journal.extend(body);
}
