//! The processes below this one, parents first.

use std::collections::HashMap;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use super::procfs::{self, numbered_entries, read};

type ChildrenByParent = HashMap<u32, Vec<u32>>;

static LEFT_OUT: AtomicU32 = AtomicU32::new(0);

/// Names a child that is no part of any command, and must outlive us.
#[cfg(unix)]
pub fn leave_out(child: Option<u32>) {
    LEFT_OUT.store(child.unwrap_or(0), SeqCst);
}

/// Cheap enough to poll, and empty where there is no `/proc`.
pub fn descendants() -> Vec<u32> {
    let own = std::process::id();
    if Path::new(&format!("/proc/{own}/task/{own}/children")).exists() {
        walk(children)
    } else {
        walk_listed(&listed_in_proc())
    }
}

/// Also sees them on macOS, at the cost of running `ps`. Windows ends a whole tree by its root.
pub fn descendants_to_stop() -> Vec<u32> {
    if procfs::is_available() || cfg!(windows) {
        descendants()
    } else {
        walk_listed(&listed_by_ps())
    }
}

fn walk(children: impl Fn(u32) -> Vec<u32>) -> Vec<u32> {
    let mut tree = vec![std::process::id()];
    let mut next = 0;
    while let Some(&parent) = tree.get(next) {
        // A process that is adopted during the walk can show up twice.
        let unseen: Vec<u32> =
            children(parent).into_iter().filter(|child| !tree.contains(child)).collect();
        tree.extend(unseen);
        next += 1;
    }
    tree.into_iter().skip(1).filter(|&process| process != LEFT_OUT.load(SeqCst)).collect()
}

fn walk_listed(all: &ChildrenByParent) -> Vec<u32> {
    walk(|parent| all.get(&parent).cloned().unwrap_or_default())
}

fn children(process: u32) -> Vec<u32> {
    let of_thread = |thread| {
        let list = read(format!("/proc/{process}/task/{thread}/children"));
        list.split_whitespace().filter_map(|child| child.parse().ok()).collect::<Vec<u32>>()
    };
    numbered_entries(format!("/proc/{process}/task")).flat_map(of_thread).collect()
}

/// For kernels that do not list a thread's children.
fn listed_in_proc() -> ChildrenByParent {
    by_parent(numbered_entries("/proc".into()).filter_map(|process| {
        let stat = read(format!("/proc/{process}/stat"));
        // The name in parentheses may contain anything.
        Some((process, stat.rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok()?))
    }))
}

fn listed_by_ps() -> ChildrenByParent {
    let mut ps = Command::new("/bin/ps");
    ps.args(["-A", "-o", "pid=", "-o", "ppid="]).stdout(Stdio::piped()).stderr(Stdio::null());
    let Ok(ps) = ps.spawn() else { return HashMap::new() };
    let ps_id = ps.id();
    let Ok(output) = ps.wait_with_output() else { return HashMap::new() };
    let pair = |row: &str| {
        let mut numbers = row.split_whitespace().map(str::parse);
        numbers.next()?.ok().zip(numbers.next()?.ok())
    };
    let rows = String::from_utf8_lossy(&output.stdout);
    by_parent(rows.lines().filter_map(pair).filter(|&(process, _)| process != ps_id))
}

fn by_parent(pairs: impl Iterator<Item = (u32, u32)>) -> ChildrenByParent {
    let mut all = ChildrenByParent::new();
    for (process, parent) in pairs {
        all.entry(parent).or_default().push(process);
    }
    all
}

#[cfg(all(test, target_os = "linux"))]
#[test]
fn every_way_of_listing_children_sees_one() {
    let mut child = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    assert!(descendants().contains(&child.id()));
    assert!(walk_listed(&listed_in_proc()).contains(&child.id()));
    child.wait().unwrap();
}

#[cfg(all(test, unix))]
#[test]
#[cfg_attr(target_os = "linux", ignore = "needs /bin/ps, which only systems without /proc use")]
fn ps_lists_a_child() {
    let mut child = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    assert!(walk_listed(&listed_by_ps()).contains(&child.id()));
    child.wait().unwrap();
}
