//! What needs the small buffers that the crate has under test. The rest is in `tests/`.

use test_support::Contents;
use tracy_trace::{FileVersion, Record};

use crate::{
    Builder, Coverage, GpuEvent, GpuInfo, GpuZone, Label, Location, MemoryEvent, Options,
    StackHandle,
};

fn new_builder() -> Builder {
    Builder::new(Options::new(b"test", FileVersion::NEWEST))
}

fn save(builder: Builder) -> Contents {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    builder.finish(Coverage::ToProgramEnd).save(&mut file).unwrap();
    Contents::read(file)
}

#[test]
fn allocations_that_outgrow_memory_still_meet_their_frees() {
    let mut builder = new_builder();
    let thread = builder.thread(1);
    builder.set_thread_name(thread, b"main");
    let arena = builder.label(b"arena");
    let mut time = 0;
    let mut event = |pool| {
        time += 1;
        MemoryEvent { pool, thread, time, stack: StackHandle::default() }
    };
    (1..=5_000).for_each(|address| builder.allocate(event(Label::DEFAULT), address, 16));
    (1..=3_000).for_each(|address| builder.allocate(event(arena), address, 16));
    (1..=4_000).chain([9_999]).for_each(|address| builder.free(event(Label::DEFAULT), address));
    builder.free_all(event(arena));
    (1..=2_000).for_each(|address| builder.allocate(event(arena), address, 16));

    let trace = save(builder);
    let mut pools = Vec::new();
    let mut lifetimes = Vec::new();
    for record in &trace.records {
        match record {
            Record::MemoryPool(pool) => pools.push((pool.allocations, pool.live, pool.freed)),
            Record::Allocation(block) => lifetimes.push(block.lifetime),
            _ => {}
        }
    }
    assert_eq!(pools, [(5_000, 1_000, 4_000), (5_000, 2_000, 3_000)]);
    assert!(lifetimes[..4_000].iter().all(|&lifetime| lifetime == 8_000));
    assert_eq!((lifetimes[5_000], lifetimes[7_999], lifetimes[8_000]), (7_001, 4_002, -1));
    assert_eq!(trace.warning_codes(), ["free-without-allocation"].into());
}

#[test]
fn interleaved_zones_that_outgrow_memory_come_out_by_thread() {
    const TURNS: i64 = 4_000;
    let mut builder = new_builder();
    let threads = [1, 2, 3].map(|id| builder.thread(id));
    let location = builder.location(Location { function: b"work", ..Location::default() });
    threads.iter().for_each(|&thread| builder.zone_begin(thread, 0, &location));
    for turn in 0..TURNS {
        for thread in threads {
            builder.zone_begin(thread, 10 * turn, &location);
            builder.zone_end(thread, 10 * turn + thread.index() as i64);
        }
    }
    threads.iter().for_each(|&thread| builder.zone_end(thread, 10 * TURNS));

    let time = |record: &Record| match record {
        Record::ZoneStart(zone) => Some(zone.time),
        Record::ZoneEnd(end) => Some(end.time),
        _ => None,
    };
    let mut expected = Vec::new();
    for duration in 0..3 {
        expected.push(0);
        expected.extend((0..TURNS).flat_map(|turn| [10 * turn, 10 * turn + duration]));
        expected.push(10 * TURNS);
    }
    assert!(save(builder).records.iter().filter_map(time).eq(expected));
}

/// A start's location, time, colour and children, or an end's time.
#[derive(Debug, PartialEq)]
enum Edge {
    Start(i16, i64, u32, u32),
    End(i64),
}

fn edges_of(builder: Builder) -> Vec<Edge> {
    let mut colors = Vec::new();
    let edge = |record| match record {
        Record::ZoneExtra(extra) => {
            colors.push(extra.color);
            None
        }
        Record::ZoneStart(zone) => {
            let color = colors[zone.extra as usize];
            Some(Edge::Start(zone.location.0, zone.time, color, zone.children))
        }
        Record::ZoneEnd(end) => Some(Edge::End(end.time)),
        _ => None,
    };
    save(builder).records.into_iter().filter_map(edge).collect()
}

#[test]
fn zones_come_out_as_they_went_in_by_either_way_from_many_threads() {
    const PAUSES: [i64; 8] = [0, 1, 7, 300, 32_766, 32_767, 32_768, 1 << 33];
    let mut random = fastrand::Rng::with_seed(19);
    let mut builder = new_builder();
    let threads = Vec::from_iter((1..=12).map(|id| builder.thread(id)));
    // Two of them share a place among the recent keys.
    let keys = [32, 64, 32 + (1 << 20)];
    let locations = keys.map(|key| builder.declare_location(key).unwrap());
    let mut expected = Vec::from_iter(threads.iter().map(|_| Vec::new()));
    let mut open = vec![Vec::<usize>::new(); threads.len()];
    let mut time = 0;
    let mut plain_count = 0;
    for _ in 0..40_000 {
        time += PAUSES[random.usize(..PAUSES.len())];
        let thread = threads[random.usize(..threads.len()).min(random.usize(..threads.len()))];
        let edges = &mut expected[thread.index()];
        let open = &mut open[thread.index()];
        let mut is_taken = false;
        if open.is_empty() || random.usize(..open.len() + 4) < 4 {
            if let Some(Edge::Start(.., children)) = open.last().map(|&parent| &mut edges[parent]) {
                *children += 1;
            }
            let site = random.usize(..keys.len());
            open.push(edges.len());
            edges.push(Edge::Start(site as i16 + 1, time, 0, 0));
            let tag = open.len() as u32;
            builder.with_plain_zones(thread, |zones| {
                is_taken = zones.begin_declared(tag, time, keys[site])
            });
            if !is_taken {
                builder.zone_begin(thread.zone_tagged(tag), time, &locations[site]);
            }
        } else if random.u8(..10) == 0 {
            let depth = random.usize(..open.len());
            let Edge::Start(_, _, color, _) = &mut edges[open[depth]] else { unreachable!() };
            *color = random.u32(1..1 << 24);
            builder.set_zone_color(thread.zone_tagged(depth as u32 + 1), *color);
        } else {
            let tag = open.len() as u32;
            open.pop();
            edges.push(Edge::End(time));
            builder.with_plain_zones(thread, |zones| is_taken = zones.end(tag, time));
            if !is_taken {
                builder.zone_end(thread.zone_tagged(tag), time);
            }
        }
        plain_count += usize::from(is_taken);
    }
    for (edges, open) in expected.iter_mut().zip(open) {
        edges.extend(open.iter().map(|_| Edge::End(-1)));
    }
    assert!((10_000..35_000).contains(&plain_count), "{plain_count}");
    assert!(edges_of(builder).into_iter().eq(expected.into_iter().flatten()));
}

#[test]
fn zones_that_could_not_be_stored_fail_the_save() {
    let mut options = Options::new(b"test", FileVersion::NEWEST);
    options.scratch_folder = "no such folder".into();
    let mut builder = Builder::new(options);
    let thread = builder.thread(1);
    let location = builder.fallback_location();
    (0..100).for_each(|time| builder.zone_begin(thread, time, &location));
    let error = builder.finish(Coverage::ToProgramEnd).save(&mut Vec::new()).unwrap_err();
    assert_eq!(error.kind(), std::io::ErrorKind::NotFound);
}

#[test]
fn events_that_could_not_be_stored_fail_the_save() {
    let mut options = Options::new(b"test", FileVersion::NEWEST);
    options.scratch_folder = "no such folder".into();
    let mut builder = Builder::new(options);
    (0..1_000).for_each(|time| builder.frame_mark(Label::DEFAULT, time));
    assert!(builder.check().is_err());
    let error = builder.finish(Coverage::ToProgramEnd).save(&mut Vec::new()).unwrap_err();
    assert_eq!(error.kind(), std::io::ErrorKind::NotFound);
}

#[test]
fn gpu_zones_come_out_in_the_devices_order_with_their_children() {
    const ROOTS: i64 = 1_000;
    let mut builder = new_builder();
    let location = builder.location(Location { function: b"pass", ..Location::default() });
    let event = GpuEvent { gpu: builder.add_gpu(GpuInfo::default()), thread: None, time: 1 };
    let edge = |builder: &mut Builder, is_start, time| {
        let zone = GpuZone { location: &location, stack: StackHandle::default(), note_key: 0 };
        let edge = match is_start {
            true => builder.gpu_zone_begin(event, zone),
            false => builder.gpu_zone_end(event).unwrap(),
        };
        builder.set_gpu_time(edge, time);
    };
    edge(&mut builder, true, None);
    edge(&mut builder, false, None);
    // A root with two children, of which the first to be submitted runs last and has a child.
    let edges = [
        (true, 0),
        (true, 4),
        (true, 5),
        (false, 6),
        (false, 7),
        (true, 1),
        (false, 2),
        (false, 9),
    ];
    for root in (0..ROOTS).map(|turn| turn * 7 % ROOTS) {
        for (is_start, time) in edges {
            edge(&mut builder, is_start, Some(10 * root + time));
        }
    }

    let time = |record: &Record| match record {
        Record::GpuZoneStart(zone) => Some(zone.gpu_time),
        Record::GpuZoneEnd(end) => Some(end.gpu_time),
        _ => None,
    };
    let expected =
        (0..ROOTS).flat_map(|root| [0, 1, 2, 4, 5, 6, 7, 9].map(|time| 10 * root + time));
    assert!(save(builder).records.iter().filter_map(time).eq(expected.chain([-1, -1])));
}
