//! Records laid out by NVIDIA's headers, from CUPTI's buffers to the report.

use serde_json::Value;
use test_support::Contents;
use tracy_trace::Record;

use crate::support::{Machine, Recorder, callbacks};

const RECORDERS: [Recorder; 2] = [Recorder::Upstream, Recorder::Builtin];

/// The count and device time of the GPU zones launched inside a CPU zone.
fn phase(report: &Value, name: &str) -> [Option<u64>; 2] {
    let phases = report["gpu_phases"].as_array().unwrap();
    let phase = phases.iter().find(|phase| phase["name"] == name);
    let phase = phase.unwrap_or_else(|| panic!("no `{name}` in {phases:?}"));
    ["gpu_zone_count", "device_ns"].map(|field| phase[field].as_u64())
}

fn gpu_zones(trace: &Contents, name: &str, ns: u64) -> u64 {
    trace.count(&["gpu", "api=8", name, &format!(" {ns} ns")])
}

fn starts(trace: &Contents, name: &str) -> Vec<i64> {
    let start = |record: &Record| match record {
        Record::GpuZoneStart(zone) => Some((zone.location, zone.gpu_time)),
        Record::ZoneStart(zone) => Some((zone.location, zone.time)),
        _ => None,
    };
    let zones = trace.records.iter().filter_map(start);
    zones.filter(|&(at, _)| trace.names.place(at).name == name).map(|(_, time)| time).collect()
}

/// How often a zone starts before the one that precedes it on its timeline, by more than `ns`.
fn steps_back(trace: &Contents, ns: i64) -> usize {
    let timelines = trace.records.split(|record| matches!(record, Record::GpuTimeline(_)));
    let start = |record: &Record| match record {
        Record::GpuZoneStart(zone) => Some(zone.gpu_time),
        _ => None,
    };
    let steps = |timeline: &[Record]| {
        let starts: Vec<i64> = timeline.iter().filter_map(start).collect();
        starts.windows(2).filter(|pair| pair[1] < pair[0] - ns).count()
    };
    timelines.map(steps).sum()
}

fn report_warnings(report: &Value) -> String {
    report["warnings"].to_string()
}

#[test]
fn two_phases_of_64_000_kernels_are_exact() {
    for (cuda, recorder) in [13, 12].into_iter().zip(RECORDERS) {
        let (trace, report) = Machine::with_stand_in(cuda).record("phases", recorder);
        assert_eq!(report["gpu_zone_count"], 128_000);
        for (name, ns) in [("singles", 1500), ("graphs", 1100)] {
            assert_eq!(gpu_zones(&trace, "saxpy(int, float, float*, float*)", ns), 64_000);
            assert_eq!(phase(&report, name), [Some(64_000), Some(64_000 * ns)], "{recorder:?}");
        }
        assert_eq!(starts(&trace, "cuLaunchKernel").len(), 64_000);
        assert_eq!(starts(&trace, "cuGraphLaunch").len(), 2_000);
        // Each buffer came last first. Only a new calibration may step back.
        assert!(steps_back(&trace, 0) < 10);
        assert!(!report_warnings(&report).contains("cuda-"), "{}", report["warnings"]);
        assert_eq!(trace.warning_codes(), [].into());
    }
}

#[test]
fn every_kind_of_record_arrives_even_when_late() {
    for (cuda, recorder) in [12, 13].into_iter().zip(RECORDERS) {
        let (trace, report) = Machine::with_stand_in(cuda).record("mixed", recorder);
        let lines = &trace.lines;
        for (name, ns, count) in [
            ("memcpy HtoD", 11, 1),
            ("memcpy PtoP", 12, 1),
            ("memset", 13, 1),
            ("maths::reduce", 14, 1),
            ("kernel", 15, 1),
            ("overlapping", 500, 2),
            ("spread", 16, 300),
            ("stream 7 (late)", 17, 1),
            ("test device 1 stream 7", 50, 1),
        ] {
            assert_eq!(gpu_zones(&trace, name, ns), count, "{name}: {lines:#?}");
        }
        assert_eq!(report["gpu_zone_count"], 309);
        assert_eq!(starts(&trace, "f").len(), 1, "a C name is not demangled");
        assert_eq!(phase(&report, "mixed"), [Some(7), Some(11 + 12 + 13 + 14 + 15 + 1000)]);

        // A runtime call and the driver call inside it are one zone.
        let launches = starts(&trace, "cuLaunchKernel");
        assert_eq!((starts(&trace, "cudaLaunchKernel").len(), launches.len()), (1, 303));
        let delay = starts(&trace, "late")[0] - launches[0];
        assert!(delay.abs() < 500_000_000, "the late kernel is {delay} ns from its launch");
        assert_eq!(steps_back(&trace, 500_000_000), 0, "{recorder:?}");

        let blocks = |what| trace.count(&["allocation", "CUDA device memory", what]);
        let found = ["size=", "size=4096 live=false", "size=1536 live=true"].map(blocks);
        assert_eq!(found, [3, 2, 1], "{lines:#?}");

        assert_eq!(trace.warning_codes(), ["cuda-dropped-records", "cuda-saw-nothing"].into());
        // The first loss is reported at once. The total includes the kernel that ran on at `stop`.
        let losses = trace.warnings.iter().filter(|warning| warning.message.contains("has lost"));
        assert_eq!(losses.count(), 2);
        for part in ["`test` has lost 6 of", "`idle` saw no kernel"] {
            assert!(trace.warnings.iter().any(|warning| warning.message.contains(part)), "{part}");
        }
    }
}

#[test]
fn a_gpu_that_is_always_busy_delivers_its_finished_work() {
    let machine = Machine::with_stand_in(13);
    let (trace, _) = machine.record("busy_after_3", Recorder::Upstream);
    assert_eq!(gpu_zones(&trace, "finished", 18), 3);

    // In a burst, some finished work shares a buffer with the kernel that runs on.
    let (trace, report) = machine.record("busy_after_10000", Recorder::Builtin);
    let missing = 10_001 - gpu_zones(&trace, "finished", 18);
    assert!((1..=64).contains(&missing), "{missing}");
    let count = if missing == 1 { String::new() } else { format!("{missing} ") };
    let warnings = report_warnings(&report);
    assert!(warnings.contains(&format!("The last {count}CUDA launch")), "{missing}: {warnings}");
}

#[test]
fn every_call_in_the_headers_that_puts_work_on_a_gpu_is_a_launch() {
    let is_launch = |name: &str| {
        let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
        // These edit a graph, run on the CPU, or left the driver long before CUDA 12.
        has(&["Launch", "Memcpy", "Memset"]) && !has(&["Node", "HostFunc", "cu64"])
    };
    for cuda in [12, 13] {
        let (trace, _) = Machine::with_stand_in(cuda).record("every_call", Recorder::Builtin);
        let zone = |record: &Record| match record {
            Record::ZoneStart(zone) => Some(trace.names.place(zone.location).name.to_string()),
            _ => None,
        };
        let zones: Vec<String> = trace.records.iter().filter_map(zone).collect();
        let mut launches = callbacks(cuda);
        launches.retain(|(_, name)| is_launch(name));
        assert!(launches.len() > 150, "{launches:?}");
        assert_eq!(zones.len(), launches.len());
        for (zone, (_, call)) in zones.iter().zip(&launches) {
            assert!(zone.starts_with("cu") && call.contains(zone), "{zone} for {call}");
        }
    }
}

#[test]
fn an_on_demand_client_gets_only_the_work_after_it_connects() {
    let machine = Machine::with_stand_in(13);
    for recorder in RECORDERS {
        let (trace, report) = machine.record("on-demand", recorder);
        assert_eq!(gpu_zones(&trace, "test device 1 stream 7", 50), 1, "{:#?}", trace.lines);
        assert_eq!(report["gpu_zone_count"], 1);
    }
}
