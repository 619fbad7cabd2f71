//! Which samples are waits, and what the file says about their addresses.

use super::script::{MAIN, PLACE, Script, all, send};
use crate::PROTOCOLS;

const SPLITS_SAMPLES: u8 = 8;
const MIXES_IN_WAITS: u8 = 16;
const KERNEL: u64 = 0xFFFF_8000_0000_0000;

fn switch_to(script: &mut Script, thread: u32, difference: i64) {
    send!(script, ContextSwitch, difference, 0u32, thread, 0u8, 0u8, 0u8, 0u32);
}

/// Answers that `address` is on `line` of a function of 0x100 bytes, which starts at a multiple of that.
fn describe(script: &mut Script, address: u64, function: &str, line: u32) {
    script.text("image");
    send!(script, CallstackFrameSize, address, 1u8);
    script.text(function);
    send!(script, SecondStringData; b"main.c");
    send!(script, CallstackFrame, line, address & !0xFF, 0x100u32);
}

#[test]
fn on_windows_a_stack_with_the_time_of_its_threads_switch_is_a_wait() {
    for protocol in PROTOCOLS {
        for (flags, waits) in [(MIXES_IN_WAITS, &[100, 300][..]), (0, &[])] {
            let mut script = Script::new(protocol);
            script.flags = SPLITS_SAMPLES | flags;
            switch_to(&mut script, MAIN, 100);
            script.sample(&[KERNEL], 0);
            script.sample(&[0x10], 0);
            switch_to(&mut script, 555, 100);
            script.sample(&[0x20], 0);
            // These two come before the switch does.
            script.sample(&[0x30], 100);
            script.sample(&[0x40], 100);
            switch_to(&mut script, MAIN, -100);
            let trace = script.record();
            assert_eq!(all!(trace, Sample: time), [100, 200, 300, 400], "{protocol}");
            assert_eq!(all!(trace, WaitSample: time), waits, "{protocol}");
            let samples = all!(trace, Sample: time, stack);
            assert!(all!(trace, WaitSample: time, stack).iter().all(|wait| samples.contains(wait)));
        }
    }
}

#[test]
fn samples_without_times_are_neither_halves_nor_waits() {
    let mut script = Script::new(76);
    script.flags = SPLITS_SAMPLES | MIXES_IN_WAITS;
    switch_to(&mut script, MAIN, 0);
    script.sample(&[0x10], 0);
    script.sample(&[0x20], 0);
    let trace = script.record();
    assert_eq!((trace.count(&["sample"]), trace.count(&["wait-sample"])), (2, 0));
}

#[test]
fn a_return_address_is_stored_as_it_is_with_the_line_of_its_call() {
    let mut script = Script::new(76);
    script.sample(&[KERNEL + 0x108, KERNEL + 0x210, 0x120, 0x230], 1);
    // The instruction after the call is sampled too.
    script.sample(&[0x230], 1);
    script.stack(&[0x340]);
    send!(script, Callstack);
    send!(script, ZoneBeginCallstack, 1i64, PLACE);
    send!(script, ZoneEnd, 1i64);
    describe(&mut script, KERNEL + 0x108, "tick", 1);
    describe(&mut script, KERNEL + 0x20F, "interrupt", 2);
    describe(&mut script, 0x120, "callee", 3);
    describe(&mut script, 0x22F, "caller", 4);
    describe(&mut script, 0x230, "caller", 5);
    describe(&mut script, 0x33F, "zoned", 6);
    script.usual_answers();
    let trace = script.record();
    let kernel = KERNEL << 2 >> 2;
    assert_eq!(all!(trace, CallStack: frames)[0], [kernel + 0x108, kernel + 0x210, 0x120, 0x230]);
    assert_eq!(trace.count(&["sample", "[tick:1 < interrupt:2 < callee:3 < caller:4]"]), 1);
    assert_eq!(trace.count(&["zone", "[zoned:6]"]), 1);
    let frames = all!(trace, StackFrame: frame);
    assert_eq!(frames[..6], [0x100, 0x120, 0x200, 0x230, 0x300, 0x340]);
    assert_eq!(trace.warning_codes(), [].into());
}

#[test]
fn a_function_that_directly_follows_a_sampled_one_has_its_own_name() {
    let mut script = Script::new(76);
    script.sample(&[0x120, 0x230], 1);
    describe(&mut script, 0x120, "first", 1);
    describe(&mut script, 0x22F, "second", 2);
    describe(&mut script, 0x200, "second", 3);
    describe(&mut script, 0x300, "never sampled", 4);
    let trace = script.record();
    let symbols = all!(trace, Symbol: address, size);
    assert_eq!(symbols, [(0x100, 0x100), (0x200, 0x100), (0x300, 0)]);
    for (address, _) in symbols {
        assert!(all!(trace, CodeSymbol: instruction, symbol).contains(&(address, address)));
        assert!(all!(trace, StackFrame: frame).contains(&address));
    }
}
