//! The program that `zones.rs` builds. It prints nanoseconds for each empty zone.

use std::time::Instant;

const BATCH: u32 = 5_000;
const ROUNDS: usize = 101;

#[inline(never)]
fn ours() {
    tracy_instrument::zone!("ours");
}

/// Each case's median. They take turns in short batches, so that a busy moment slows all alike.
fn medians<const N: usize>(cases: [fn(); N], before_batch: impl Fn()) -> [f64; N] {
    let mut times = [const { Vec::new() }; N];
    for round in 0..ROUNDS {
        // In both directions, so that no case always follows the same one.
        let order = |turn| if round % 2 == 0 { turn } else { N - 1 - turn };
        for index in (0..N).map(|turn| order((turn + round / 2) % N)) {
            let case = std::hint::black_box(cases[index]);
            before_batch();
            let start = Instant::now();
            (0..BATCH).for_each(|_| case());
            times[index].push(start.elapsed());
        }
    }
    times.map(|times| median(times).as_nanos() as f64 / f64::from(BATCH))
}

fn median<T: PartialOrd + Copy>(mut values: Vec<T>) -> T {
    values.sort_by(|a, b| a.partial_cmp(b).unwrap());
    values[values.len() / 2]
}

#[cfg(feature = "tracy")]
fn main() {
    use std::time::Duration;
    use tracing_subscriber::layer::SubscriberExt;
    use tracing_tracy::client::{Client, span};

    let subscriber = tracing_subscriber::registry().with(tracing_tracy::TracyLayer::default());
    tracing::subscriber::set_global_default(subscriber).unwrap();
    let pause = || std::thread::sleep(Duration::from_millis(3));
    let start = Instant::now();
    while !Client::is_connected() {
        assert!(start.elapsed().as_secs() < 60, "no recorder connected");
        pause();
    }
    let client_span = || drop(span!("client"));
    let other_span = || drop(span!("other"));
    let tracing_span = || drop(tracing::info_span!("tracing").entered());
    // The pause lets the client empty its queue.
    let [zone, span, other, tracing] =
        medians([ours, client_span, other_span, tracing_span], pause);
    println!("zone {zone}\nspan {span}\nother_span {other}\ntracing {tracing}");
}

#[cfg(feature = "timings")]
fn main() {
    use std::hint::black_box;
    use std::io::Read;
    use std::process::{Command, Stdio};
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

    const TURNS: usize = 7;
    /// Lets a neighbour start, and get a core of its own.
    const SETTLE: std::time::Duration = std::time::Duration::from_millis(20);

    if std::env::args().len() > 1 {
        // The neighbour ends with its input, even if its parent is killed.
        std::thread::spawn(|| std::process::exit(std::io::stdin().read(&mut [0]).is_err().into()));
        loop {
            ours();
        }
    }
    fn two_reads() {
        let start = timer();
        black_box(timer().wrapping_sub(start));
    }
    let [zone, reads] = medians([ours, two_reads], || ());
    println!("zone {zone}\nreads {reads}");

    let in_reads = || {
        std::thread::sleep(SETTLE);
        let [zone, reads] = medians([ours, two_reads], || ());
        zone / reads
    };
    let beside_thread = || {
        let is_done = AtomicBool::new(false);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                while !is_done.load(Relaxed) {
                    ours()
                }
            });
            let cost = in_reads();
            is_done.store(true, Relaxed);
            cost
        })
    };
    let beside_process = || {
        let mut neighbour = Command::new(std::env::current_exe().unwrap());
        let mut neighbour = neighbour.arg("neighbour").stdin(Stdio::piped()).spawn().unwrap();
        let cost = in_reads();
        assert!(neighbour.wait().unwrap().success());
        cost
    };
    let turns = Vec::from_iter((0..TURNS).map(|_| [in_reads(), beside_thread(), beside_process()]));
    for (index, name) in ["alone", "beside_thread", "beside_process"].into_iter().enumerate() {
        println!("{name} {}", median(turns.iter().map(|turn| turn[index]).collect()));
    }

    let count = || tracy_instrument::timings::snapshot().zone("ours").unwrap().count();
    let counted = count();
    let before = heap::allocations();
    (0..1_000_000).for_each(|_| ours());
    println!("allocations {}", heap::allocations() - before);
    assert_eq!(count(), counted + 1_000_000);
    assert!(heap::allocations() > before, "allocations are counted");
}

#[cfg(feature = "timings")]
fn timer() -> u64 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has `rdtsc`.
    unsafe {
        std::arch::x86_64::_rdtsc()
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: Linux lets programs read this register.
    unsafe {
        let ticks;
        std::arch::asm!("mrs {}, cntvct_el0", out(reg) ticks);
        ticks
    }
}

/// Counts at the C library, since timings bypass Rust's global allocator. Needs glibc.
#[cfg(feature = "timings")]
mod heap {
    use std::ffi::{c_int, c_void};
    use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

    static ALLOCATIONS: AtomicU64 = AtomicU64::new(0);

    pub fn allocations() -> u64 {
        ALLOCATIONS.load(Relaxed)
    }

    unsafe extern "C" {
        safe fn __libc_malloc(size: usize) -> *mut c_void;
        safe fn __libc_memalign(alignment: usize, size: usize) -> *mut c_void;
    }

    #[unsafe(no_mangle)]
    extern "C" fn malloc(size: usize) -> *mut c_void {
        ALLOCATIONS.fetch_add(1, Relaxed);
        __libc_malloc(size)
    }

    #[unsafe(no_mangle)]
    extern "C" fn posix_memalign(block: &mut *mut c_void, alignment: usize, size: usize) -> c_int {
        const ENOMEM: c_int = 12;
        ALLOCATIONS.fetch_add(1, Relaxed);
        *block = __libc_memalign(alignment, size);
        if block.is_null() { ENOMEM } else { 0 }
    }
}
