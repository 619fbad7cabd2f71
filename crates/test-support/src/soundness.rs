//! Checks what Tracy's viewer does not. It sizes arrays from a file's counts and follows its references
//! unchecked, so each of these would crash it.

use std::collections::{HashMap, HashSet};

use tracy_trace::records::Plot;
use tracy_trace::{List, Names, Record, StringId, StringRef};

pub fn check(records: &[Record], names: &Names) {
    check_counts(records);
    check_references(records, names);
}

fn check_counts(records: &[Record]) {
    // What is declared, less what is found.
    let mut balance = HashMap::<&str, i64>::new();
    let mut add = |what, amount: i64| *balance.entry(what).or_default() += amount;
    let mut messages = HashSet::new();
    for record in records {
        match record {
            Record::ZoneTotals(totals) => {
                add("room for zones with children", totals.zones_with_children as i64)
            }
            Record::ZoneStart(zone) => {
                add("room for zones with children", -i64::from(zone.children > 0))
            }
            Record::Thread(thread) => add("zones of threads", thread.zones as i64),
            Record::ZoneEnd(_) => add("zones of threads", -1),
            Record::GpuTotals(totals) => {
                add("room for GPU zones with children", totals.zones_with_children as i64)
            }
            Record::GpuZoneStart(zone) => {
                add("room for GPU zones with children", -i64::from(zone.children > 0))
            }
            Record::MemoryPool(pool) => add("frees", pool.freed as i64),
            Record::Allocation(block) => add("frees", -i64::from(block.lifetime >= 0)),
            Record::SymbolTotals(totals) => {
                add("plain symbols", totals.plain as i64);
                add("room for inlined symbols", totals.inlined as i64);
            }
            Record::Symbol(symbol) => {
                add(if symbol.inlined { "room for inlined symbols" } else { "plain symbols" }, -1)
            }
            Record::Message(message) => {
                assert!(messages.insert(message.key), "two messages share a key")
            }
            Record::ThreadMessage(listed) => {
                assert!(messages.remove(&listed.key), "a message is unknown or listed twice")
            }
            _ => {}
        }
    }
    assert!(messages.is_empty(), "no thread lists some messages");
    for (what, left) in balance {
        assert!(
            left == 0 || (left > 0 && what.starts_with("room")),
            "the count of {what} is off by {left}"
        );
    }
}

fn check_references(records: &[Record], names: &Names) {
    let length = |wanted| {
        records.iter().find_map(|record| match *record {
            Record::List(list, count) if list == wanted => Some(count),
            _ => None,
        })
    };
    let stacks = length(List::CallStacks).unwrap();
    let images = length(List::FrameImages).unwrap();
    let stack = |id: u32| assert!(u64::from(id) <= stacks, "call stack {id} is out of range");
    let string = |id: StringId| {
        assert!(id.0 == 0 || names.text(id).is_some(), "string {} is out of range", id.0)
    };
    let present = |text: StringRef| assert!(names.text(text).is_some(), "{text:?} names no string");
    let address = |address| present(StringRef::at_address(address));
    let mut counted = HashSet::new();
    let mut gpu_counted = HashSet::new();
    let mut slots = 0;
    let mut threads = 0;
    let mut time = 0;
    let mut in_order = |next: i64| {
        assert!(
            std::mem::replace(&mut time, next) <= next || next == 0,
            "{next} ns is out of order"
        )
    };
    for record in records {
        match record {
            Record::List(..) => in_order(0),
            Record::Crash(crash) => stack(crash.stack),
            Record::FrameSet(set) => address(set.name),
            Record::Frame(frame) => assert!(i64::from(frame.image) < images as i64),
            Record::ThreadTables(tables) => threads = tables.local.len(),
            Record::Locations(all) => {
                assert!(all.fixed.len().max(all.dynamic.len()) <= 32_767, "too many locations");
                for location in all.fixed.iter().map(|(_, location)| location).chain(&all.dynamic) {
                    present(location.function);
                    present(location.file);
                }
                counted.extend(all.zone_counts.iter().map(|&(id, _)| id));
                gpu_counted.extend(all.gpu_zone_counts.iter().map(|&(id, _)| id));
            }
            Record::Lock(lock) => slots = lock.threads.len(),
            Record::LockEvent(event) => assert!(usize::from(event.slot) < slots),
            Record::Message(message) => {
                present(message.text);
                stack(message.stack.0);
                in_order(message.time);
            }
            Record::ZoneExtra(extra) => {
                stack(extra.stack.0);
                [extra.text, extra.name].into_iter().for_each(string);
            }
            Record::Thread(thread) => {
                assert!(names.thread(thread.id) != "???", "thread {} has no name", thread.id)
            }
            Record::ZoneStart(zone) => {
                assert!(counted.contains(&zone.location), "a zone's location is not counted")
            }
            Record::GpuZoneStart(zone) => {
                assert!(
                    zone.gpu_time < 0 || gpu_counted.contains(&zone.location),
                    "a GPU zone's location is not counted"
                );
                assert!(usize::from(zone.thread) < threads);
                stack(zone.stack.0);
            }
            Record::Sample(sample) => {
                assert!(sample.stack.0 != 0, "a sample has no stack");
                stack(sample.stack.0);
                in_order(sample.time);
            }
            Record::Plot(plot) if plot.kind != Plot::CPU_LOAD => address(plot.name),
            Record::PlotPoint(point) => in_order(point.time),
            Record::MemoryPool(pool) => address(pool.name),
            Record::Allocation(block) => {
                assert!(usize::from(block.thread.max(block.free_thread)) < threads);
                stack(block.stack.max(block.free_stack).0);
            }
            Record::CallStack(stack) => assert!(!stack.frames.is_empty(), "a call stack is empty"),
            Record::StackFrame(frame) => {
                frame.functions.iter().flat_map(|at| [at.name, at.file]).for_each(string)
            }
            Record::AppInfo(info) => present(info.text),
            _ => {}
        }
    }
}
