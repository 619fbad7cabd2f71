//! Checks its own timings. Times are bounded by clocks read around the zones, so load cannot fail it.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::{Cell, RefCell};
use std::sync::Barrier;
use std::task::{Context, Poll, Waker};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use tracy_instrument::cost::{self, Cost};
use tracy_instrument::timings::{self, Entered, Site, ZoneTimings, snapshot};
use tracy_instrument::{profile, zone};

const STEP: Duration = Duration::from_millis(10);

thread_local!(static ALLOCATIONS: Cell<u64> = const { Cell::new(0) });

struct Zoned;

#[global_allocator]
static ALLOCATOR: Zoned = Zoned;

unsafe impl GlobalAlloc for Zoned {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        zone!("alloc");
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        zone!("free");
        unsafe { System.dealloc(block, layout) }
    }
}

fn main() {
    if !timings::ENABLED {
        recurse(1);
        cost::hit(Cost::new(1.0, 1.0, 0.0, 0.0));
        assert!(snapshot().zones().is_empty());
        return println!("{}", snapshot());
    }
    recursion_counts_once();
    threads_add_up_without_allocating();
    open_zones_show_and_differences_leave_out_the_idle();
    misused_guards_stay_sensible();
    destructors_of_thread_locals_can_hold_zones();
    an_async_call_counts_once_and_only_while_polled();
    a_saving_goes_to_one_site();
    assert!(figures("alloc").count() > 0);
    {
        zone!("odd \"name\"\\\n\u{1b}é");
    }
    let last = snapshot();
    let path = std::env::args().nth(1).unwrap();
    last.save(&path).unwrap();
    last.save(&path).unwrap();
    let folder = format!("{path}.folder");
    std::fs::create_dir(&folder).unwrap();
    assert!(last.save(&folder).unwrap_err().to_string().contains(&folder));
    println!("{last}");
}

fn figures(name: &str) -> ZoneTimings {
    snapshot().zone(name).unwrap_or_else(|| panic!("no zone `{name}`")).clone()
}

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

#[track_caller]
fn assert_between(least: Duration, time: Duration, most: Duration) {
    assert!(
        least.mul_f64(0.99) <= time && time <= most.mul_f64(1.01),
        "{least:?} {time:?} {most:?}"
    );
}

#[profile("recurse")]
fn recurse(depth: u32) {
    sleep(STEP);
    zone!("between");
    if depth > 1 { recurse(depth - 1) } else { sleep(STEP) }
}

fn recursion_counts_once() {
    let wall = timed(|| recurse(3));
    let outer = figures("recurse");
    let inner = figures("between");
    assert_eq!((outer.count(), inner.count(), outer.file()), (3, 3, file!()));
    assert_between(4 * STEP, outer.total_time(), wall);
    assert_between(3 * STEP, outer.self_time(), wall - STEP);
    assert_between(3 * STEP, inner.total_time(), wall - STEP);
    assert!((outer.self_time() + inner.self_time()).abs_diff(outer.total_time()).as_nanos() <= 2);
}

fn threads_add_up_without_allocating() {
    fn visit() {
        zone!("shared");
    }
    let work = || {
        visit();
        let before = ALLOCATIONS.get();
        (1..100_000).for_each(|_| visit());
        assert_eq!(ALLOCATIONS.get(), before);
    };
    let start = Instant::now();
    let workers = [(); 4].map(|()| thread::spawn(work));
    while !workers.iter().all(|worker| worker.is_finished()) {
        if let Some(zone) = snapshot().zone("shared") {
            assert_between(zone.self_time(), zone.total_time(), 4 * start.elapsed());
        }
    }
    workers.into_iter().for_each(|worker| worker.join().unwrap());
    assert_eq!(figures("shared").count(), 400_000);
}

fn open_zones_show_and_differences_leave_out_the_idle() {
    let barrier = Barrier::new(2);
    thread::scope(|scope| {
        scope.spawn(|| {
            zone!("open");
            barrier.wait();
            barrier.wait();
        });
        barrier.wait();
        let start = Instant::now();
        let first = snapshot();
        sleep(STEP);
        let second = snapshot();
        let wall = start.elapsed();
        barrier.wait();
        let difference = second.since(&first);
        let open = difference.zone("open").unwrap();
        assert_eq!((first.zone("open").unwrap().count(), open.count()), (1, 0));
        assert_between(STEP, open.self_time(), wall);
        assert_between(STEP, difference.duration(), wall);
        assert!(difference.zone("recurse").is_none());
        assert!(first.since(&second).zones().is_empty());
    });
}

fn misused_guards_stay_sensible() {
    static SITES: [Site; 3] =
        [Site::new("a", "", 1), Site::lazy(|| "b", "", 2), Site::new("forgotten", "", 3)];
    let wall = timed(|| {
        let a = SITES[0].enter();
        let b = SITES[1].enter();
        drop(a);
        sleep(STEP);
        drop(b);
    });
    sleep(STEP);
    assert_between(Duration::ZERO, figures("a").total_time(), wall - STEP);
    assert_between(STEP, figures("b").self_time(), wall);

    let forget = || {
        std::mem::forget(SITES[2].enter());
        sleep(STEP);
    };
    let wall = timed(|| thread::spawn(forget).join().unwrap());
    sleep(STEP);
    assert_between(STEP, figures("forgotten").total_time(), wall);
}

fn destructors_of_thread_locals_can_hold_zones() {
    static KEPT: Site = Site::new("kept", "", 1);
    struct Late(RefCell<Option<Entered>>);
    impl Drop for Late {
        fn drop(&mut self) {
            zone!("late");
            self.0.take();
        }
    }
    thread_local!(static LATE: Late = const { Late(RefCell::new(None)) });
    for _ in 0..20 {
        thread::spawn(|| LATE.with(|late| *late.0.borrow_mut() = Some(KEPT.enter())))
            .join()
            .unwrap();
    }
    let kept = figures("kept");
    assert_eq!((kept.count(), figures("late").count()), (20, 20));
    assert_eq!(figures("kept"), kept, "it has ended");
}

fn an_async_call_counts_once_and_only_while_polled() {
    #[profile("task")]
    async fn task() {
        let mut polls = 0;
        std::future::poll_fn(|_| {
            sleep(STEP);
            polls += 1;
            if polls == 2 { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
    }
    let wall = timed(|| {
        let mut task = std::pin::pin!(task());
        while task.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {
            sleep(STEP);
        }
    });
    assert_eq!(figures("task").count(), 1);
    assert_between(2 * STEP, figures("task").total_time(), wall - STEP);
}

fn a_saving_goes_to_one_site() {
    let before = snapshot();
    let cached = Cost::new(0.5, 1.0, 2.0, 8.0);
    cost::hit(cached);
    {
        zone!("outer");
        zone!("inner");
        cost::measure(|| cost::measure(|| (cost::hit(cached), cost::hit(cached))));
    }
    let after = snapshot().since(&before);
    let credited = after.zones().iter().filter(|zone| !zone.saved_time().is_zero());
    let rows: Vec<_> = credited.map(|zone| (zone.name(), zone.saved_time().as_secs())).collect();
    assert_eq!(rows, [("cache hit", 3), ("cache hit", 6)]);
}
