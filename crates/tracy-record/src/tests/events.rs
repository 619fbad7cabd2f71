use super::script::{MAIN, PLACE, Script, all, send};
use crate::PROTOCOLS;

#[test]
fn context_switches_in_every_protocol() {
    for protocol in PROTOCOLS {
        let mut script = Script::new(protocol);
        send!(script, MessageLiteral, 1i64, 0u64);
        send!(script, ThreadWakeup, 90i64, MAIN, 3u8, 0u16);
        send!(script, ContextSwitch, 10i64, 0u32, MAIN, 1u8, 0u8, 0u8, 0u32);
        send!(script, ContextSwitch, 50i64, MAIN, 555u32, 1u8, 5i8, 6i8, 0u32);
        send!(script, ContextSwitch, 25i64, 0u32, MAIN, 2u8, 0u8, 0u8, 0u32);
        send!(script, TidToPid, 555u64, 550u64);
        send!(script, ExternalThreadName, 555u64; b"their thread");
        send!(script, ExternalName, 555u64; b"their process");
        let trace = script.record();
        assert_eq!(
            all!(trace, RunSpan: wake, start, end, cpu, reason, state),
            [(90, 100, 150, 1, 5, 6), (175, 175, -1, 2, -1, -1)]
        );
        assert_eq!(all!(trace, RunSpan: waking_cpu)[0], if protocol >= 74 { 3 } else { 0 });
        assert_eq!(
            all!(trace, CpuSpan: start, end, thread),
            [(100, 150, 1), (150, -1, 2), (175, -1, 1)]
        );
        assert_eq!(all!(trace, ThreadTables: external), [vec![0, MAIN.into(), 555]]);
        assert_eq!(
            all!(trace, ThreadLoad: thread, running_time, spans, migrations),
            [(MAIN.into(), 50, 1, 1)]
        );
        assert_eq!(all!(trace, ThreadProcess: thread, process), [(555, 550)]);
        let (process, thread) = all!(trace, ExternalName: process_key, thread_key)[1];
        let strings = all!(trace, PooledString: key, text);
        assert!(
            strings.contains(&(process, b"their process".into()))
                && strings.contains(&(thread, b"their thread".into()))
        );
    }
}

#[test]
fn samples_of_every_kind() {
    const KERNEL: u64 = 0xFFFF_8000_0000_0010;
    for protocol in [76, 83] {
        let mut script = Script::new(protocol);
        script.flags = 8;
        for (stack, difference, is_wait) in
            [(KERNEL, 10u16, false), (0x20, 0, false), (0x30, 5, false), (0x40, 5, true)]
        {
            script.stack(&[stack]);
            match (protocol, is_wait) {
                (76, false) => send!(script, CallstackSample, i64::from(difference), MAIN),
                (76, true) => {
                    send!(script, CallstackSampleContextSwitch, i64::from(difference), MAIN)
                }
                (_, false) => send!(script, CallstackSample16, MAIN, difference),
                (_, true) => send!(script, CallstackSampleContextSwitch16, MAIN, difference),
            }
        }
        send!(script, HwSampleBranchMiss, KERNEL, 9i64);
        send!(script, HwSampleCpuCycle, KERNEL, 8i64);
        send!(script, HwSampleCpuCycle, KERNEL, 7i64);
        let trace = script.record();
        let stacks = all!(trace, CallStack: frames);
        let samples: Vec<_> = all!(trace, Sample: time, stack)
            .into_iter()
            .map(|(time, id)| (time, stacks[id.0 as usize - 1].clone()))
            .collect();
        assert_eq!(
            samples,
            [(10, vec![KERNEL << 2 >> 2, 0x20]), (15, vec![0x30]), (20, vec![0x40])]
        );
        assert_eq!(
            (all!(trace, WaitSample: time), all!(trace, Thread: kernel_samples)),
            (vec![20], vec![1])
        );
        assert_eq!(
            (all!(trace, HardwareSamples: address), all!(trace, HardwareSampleTime: time)),
            (vec![KERNEL], vec![7, 8, 9])
        );
    }
}

#[test]
fn each_width_of_time_difference_starts_where_the_last_ends() {
    let mut script = Script::new(83);
    send!(script, ZoneBegin16, u16::MAX, PLACE);
    send!(script, ZoneBegin32, 0u32, PLACE);
    send!(script, ZoneEnd, 0i64);
    send!(script, ZoneEnd32, 1u32);
    let trace = script.record();
    assert_eq!(all!(trace, ZoneStart: time), [65_535, 131_071]);
    assert_eq!(all!(trace, ZoneEnd: time), [(1 << 32) + 196_607, (1 << 32) + 262_144]);
}

#[test]
fn displays_power_topology_scripted_stacks_and_parameters() {
    let mut script = Script::new(76);
    send!(script, FrameVsync, 10i64, 77u32);
    send!(script, FrameVsync, 20i64, 77u32);
    send!(script, SysPowerReport, 1_000i64, 0u64, 5u64);
    send!(script, SysPowerReport, 3_000i64, 30u64, 5u64);
    send!(script, StringData, 5u64; b"package");
    send!(script, CpuTopology, 0u32, 1u32, 2u32, 3u32);
    send!(script, ParamSetup, 0u32, 5u64, 0u8, 0i32);
    script.stack(&[0x10]);
    send!(script, CallstackAllocPayload, 0u64; b"\x01\x0c\0\0\0\x04\0main\x05\0a.lua");
    send!(script, CallstackAlloc);
    send!(script, ZoneBeginCallstack, 1i64, PLACE);
    send!(script, ZoneEnd, 1i64);
    script.usual_answers();
    send!(script, ThreadGroupHint, MAIN, 4i32);
    script.text("image");
    send!(script, CallstackFrameSize, 0x10u64, 1u8);
    script.text("lua_pcall");
    send!(script, SecondStringData; b"lua.c");
    send!(script, CallstackFrame, 3u32, 0u64, 0u32);
    let trace = script.record();
    assert_eq!((trace.count(&["frame Vsync 0"]), trace.count(&["system-plot 3 value=15"])), (2, 1));
    assert_eq!(trace.count(&["zone", "[main:12 < lua_pcall:3]"]), 1);
    let die = &all!(trace, Topology: packages)[0][0].dies[0];
    assert_eq!(
        (die.id, die.cores[0].id, &die.cores[0].cpus[..], all!(trace, Thread: group)),
        (1, 2, &[3][..], vec![4])
    );
    assert_eq!(trace.warning_codes(), ["live-parameters"].into());
}

#[test]
fn gpu_time_is_calibrated_and_survives_a_wrap_and_reused_queries() {
    let mut script = Script::new(83);
    const TOP: i64 = (1 << 32) - 10;
    send!(script, GpuNewContext, 1_000i64, TOP - 100, 0u32, 2f32, 0u8, 1u8, 2u8);
    // 100 ticks are 200 device nanoseconds, in which the CPU saw 400 go by.
    send!(script, GpuCalibration, TOP, 1_400i64, 400i64, 0u8);
    script.text("occupancy");
    send!(script, GpuAnnotationName, 9i64, 0u8);
    let mut last = 0;
    for [start, end] in [[TOP + 1, 5], [20, 30]] {
        send!(script, GpuZoneBegin, 1i64, MAIN, 0u16, 0u8, PLACE);
        send!(script, GpuZoneEnd, 1i64, MAIN, 1u16, 0u8);
        send!(script, GpuTime, start - last, 0u16, 0u8);
        send!(script, GpuTime, end - start, 1u16, 0u8);
        last = end;
    }
    send!(script, GpuZoneAnnotation, 9i64, 0.5f64, MAIN, 0u16, 0u8);
    send!(script, GpuZoneBegin, 1i64, MAIN, 2u16, 0u8, PLACE);
    send!(script, GpuTime, 0i64, 40u16, 0u8);
    script.usual_answers();
    let trace = script.record();
    assert_eq!(all!(trace, GpuZoneStart: gpu_time), [1_404, 1_520, -1]);
    assert_eq!(all!(trace, GpuZoneEnd: gpu_time), [1_460, 1_560, -1]);
    assert_eq!(all!(trace, GpuNotes: notes), [vec![(0, vec![(9, 0.5)])]]);
    assert_eq!(trace.warning_codes(), ["missing-gpu-times", "stray-gpu-event"].into());
}

#[test]
fn a_pools_name_belongs_to_one_event_and_a_discard_frees_that_pool_only() {
    let mut script = Script::new(83);
    send!(script, MemNamePayload, 8u64);
    send!(script, MemAllocNamed, 10i64, MAIN, 0x100u64, (1u64 << 40) + 16);
    send!(script, MemAlloc, 10i64, MAIN, 0x100u64, 32u64);
    send!(script, MemDiscard, 5i64, MAIN, 8u64);
    send!(script, MemDiscard, 5i64, MAIN, 9u64);
    send!(script, StringData, 8u64; b"arena");
    script.usual_answers();
    let trace = script.record();
    assert_eq!(all!(trace, MemoryPool: name, live), [(0, 1), (8, 0)]);
    assert_eq!(
        all!(trace, Allocation: size, time, lifetime),
        [(32, 20, -1), ((1 << 40) + 16, 10, 15)]
    );
    assert_eq!(trace.warning_codes(), [].into());
}

#[test]
fn a_scripted_stack_between_the_parts_of_an_answer_loses_none_of_them() {
    let mut script = Script::new(76);
    script.stack(&[0x10]);
    send!(script, Callstack);
    send!(script, ZoneBeginCallstack, 1i64, PLACE);
    send!(script, ZoneEnd, 1i64);
    script.text("image");
    send!(script, CallstackFrameSize, 0x10u64, 1u8);
    send!(script, CallstackAllocPayload, 0u64; b"\x01\x0c\0\0\0\x04\0main\x05\0a.lua");
    script.text("lua_pcall");
    send!(script, SecondStringData; b"lua.c");
    send!(script, CallstackFrame, 3u32, 0u64, 0u32);
    script.usual_answers();
    assert_eq!(script.record().count(&["zone", "[lua_pcall:3]"]), 1);
}

#[test]
fn no_zone_is_lost_when_even_the_call_sites_do_not_fit() {
    let mut script = Script::new(76);
    for line in 0..34_000 {
        script.dynamic_location("generated", line);
        send!(script, ZoneBeginAllocSrcLoc, 1i64);
        send!(script, ZoneBegin, 1i64, PLACE + u64::from(line));
        send!(script, ZoneEnd, 1i64);
        send!(script, ZoneEnd, 1i64);
    }
    let trace = script.record();
    assert_eq!(
        (trace.count(&["zone"]), trace.count(&["zone", "(unknown zone 0x1000)"])),
        (68_000, 1)
    );
    assert_eq!(
        trace.count(&["zone", "| (too many locations)", "name=\"generated\""]),
        34_000 - 32_765
    );
    assert_eq!(trace.warning_codes(), ["too-many-locations", "unanswered-names"].into());
}

#[test]
fn a_lock_keeps_as_many_threads_as_its_file_version_allows() {
    for (protocol, kept) in [(82, 64), (83, 70)] {
        let mut script = Script::new(protocol);
        send!(script, LockAnnounce, 1u32, 0i64, PLACE, 0u8);
        for thread in 0..70u32 {
            send!(script, LockObtain, thread, 1u32, 1i64);
            send!(script, LockRelease, 1u32, 1i64);
        }
        let trace = script.record();
        assert_eq!(
            all!(trace, LockEvent: slot),
            (0..kept).flat_map(|slot| [slot; 2]).collect::<Vec<_>>()
        );
        assert_eq!(trace.warning_codes().contains("too-many-lock-threads"), kept == 64);
    }
}

#[test]
fn one_name_at_two_addresses_is_one_plot_and_one_frame_set() {
    let mut script = Script::new(83);
    for (time, address) in [(30i64, 1u64), (10, 2), (20, 1)] {
        send!(script, ThreadContext, MAIN);
        send!(script, PlotDataInt, address, time, time);
        send!(script, FrameMarkMsg, time, address);
    }
    send!(script, PlotDataDouble, 1u64, 0i64, f64::NAN);
    [1u64, 2].into_iter().for_each(|address| send!(script, PlotName, address; b"twin"));
    let trace = script.record();
    assert_eq!(
        (all!(trace, Plot: min, max, sum), all!(trace, PlotPoint: time)),
        (vec![(10.0, 30.0, 60.0)], vec![10, 20, 30])
    );
    assert_eq!(
        (all!(trace, FrameSet: name), all!(trace, Frame: start)),
        (vec![0, 1], vec![0, 0, 10, 20, 30])
    );
    assert_eq!(trace.warning_codes(), ["non-finite-plot-value"].into());
}
