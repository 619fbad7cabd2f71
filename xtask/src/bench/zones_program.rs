//! The program that `zones.rs` builds. It prints nanoseconds for each empty zone.

use std::time::Instant;

const BATCH: u32 = 5_000;
const ROUNDS: usize = 301;

#[inline(never)]
fn ours() {
    tracy_instrument::zone!("ours");
}

/// Each case's median. They take turns in short batches, so that a busy moment slows all alike.
fn medians<const N: usize>(cases: [fn(); N], before_batch: impl Fn()) -> [f64; N] {
    let mut times = [const { Vec::new() }; N];
    for round in 0..ROUNDS {
        for index in (0..N).map(|turn| (turn + round) % N) {
            let case = std::hint::black_box(cases[index]);
            before_batch();
            let start = Instant::now();
            (0..BATCH).for_each(|_| case());
            times[index].push(start.elapsed());
        }
    }
    times.map(|mut times| {
        times.sort();
        times[ROUNDS / 2].as_nanos() as f64 / f64::from(BATCH)
    })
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
    let tracing_span = || drop(tracing::info_span!("tracing").entered());
    // The pause lets the client empty its queue.
    let [zone, span, tracing] = medians([ours, client_span, tracing_span], pause);
    println!("zone {zone}\nspan {span}\ntracing {tracing}");
}

#[cfg(feature = "timings")]
fn main() {
    use std::hint::black_box;

    fn two_reads() {
        let start = timer();
        black_box(timer().wrapping_sub(start));
    }
    let [zone, reads] = medians([ours, two_reads], || ());
    println!("zone {zone}\nreads {reads}");

    // Spinning keeps both threads on their cores, so that their batches overlap.
    let arrivals = std::sync::atomic::AtomicUsize::new(0);
    let meet = || {
        use std::sync::atomic::Ordering::SeqCst;
        let both = (arrivals.fetch_add(1, SeqCst) | 1) + 1;
        while arrivals.load(SeqCst) < both {
            std::hint::spin_loop();
        }
    };
    let [first, second] = std::thread::scope(|scope| {
        [(); 2]
            .map(|()| scope.spawn(|| medians([ours, two_reads], meet)))
            .map(|t| t.join().unwrap())
    });
    let [zone, reads] = if first[0] > second[0] { first } else { second };
    println!("shared_zone {zone}\nshared_reads {reads}");

    let before = heap::allocations();
    (0..1_000_000).for_each(|_| ours());
    println!("allocations {}", heap::allocations() - before);
    let count = tracy_instrument::timings::snapshot().zone("ours").unwrap().count();
    assert_eq!(count, 3 * u64::from(BATCH) * ROUNDS as u64 + 1_000_000);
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
