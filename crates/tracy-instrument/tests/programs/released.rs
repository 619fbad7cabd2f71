//! The whole interface of `tracy-instrument` and `tracy-instrument-cuda` in release 0.1.0.
//! Later releases must build it as it is, so lines may be added and never changed.
#![forbid(unsafe_code)]

use std::alloc::{GlobalAlloc, System};
use std::error::Error;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::{LockResult, TryLockResult, WaitTimeoutResult};
use std::task::{Poll, Waker};
use std::time::Duration;

use tracy_instrument::cost::{self, Cost, CostCell};
use tracy_instrument::gpu::{self, Api, Pending, TooManyContexts};
use tracy_instrument::memory::{Allocator, Pool};
use tracy_instrument::sync::{
    Condvar, Mutex, MutexGuard, RwLock, RwLockReadGuard, RwLockWriteGuard,
};
use tracy_instrument::timings::{self, Snapshot, ZoneTimings};
use tracy_instrument::{
    ENABLED, FrameImage, FrameImageError, PlotFormat, Severity, app_info, frame, frame_mark,
    message, plot, profile, section, set_thread_name, zone, zone_color, zone_name, zone_text,
    zone_value,
};
use tracy_instrument_cuda as cuda;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator::new(System).with_stack(0);

/// Compiles only if the type has the traits.
macro_rules! implements {
    ($($type:ty),+: $($bounds:tt)+) => {{
        fn check<T: ?Sized + $($bounds)+>() {}
        $(check::<$type>();)+
    }};
}

fn traits() {
    implements!(Api, FrameImageError, PlotFormat, Severity, TooManyContexts: Copy + Debug + Eq);
    implements!(Severity: Ord);
    implements!(FrameImageError, TooManyContexts, cuda::Error: Error + Send + Sync + 'static);
    implements!(FrameImage<'_>, Pool: Copy + Debug + Send + Sync);
    implements!(Cost: Copy + Debug + Default + Eq + Hash + Send + Sync);
    implements!(CostCell: Clone + Debug + Default + From<Cost> + Send + Sync);
    implements!(Snapshot, ZoneTimings, cuda::Error: Clone + Debug + Eq + Send + Sync);
    implements!(Snapshot: Display);
    implements!(Allocator, Allocator<Allocator<System>>: GlobalAlloc + Debug + Send + Sync);
    implements!(gpu::Context, Pending, cuda::Context: Debug + Send + Sync + Unpin);
    implements!(Mutex<u8>, RwLock<u8>: Default + From<u8> + UnwindSafe + RefUnwindSafe);
    implements!(Mutex<[u8]>, RwLock<[u8]>: Debug + Send + Sync);
    implements!(Mutex<std::cell::Cell<u8>>: Sync);
    implements!(Condvar: Debug + Default + Send + Sync);
    implements!(MutexGuard<'_, str>, RwLockReadGuard<'_, str>, RwLockWriteGuard<'_, str>:
        Debug + Display + std::ops::Deref<Target = str> + Sync);
    implements!(MutexGuard<'_, str>, RwLockWriteGuard<'_, str>: std::ops::DerefMut);
}

fn zones() {
    zone!();
    zone!("named");
    zone!("comma",);
    zone!(concat!("joined ", "name"));
    zone!(color = 0xff8800);
    zone!(stack = 4, color = 0xff8800,);
    zone!("options", color = 0xff8800, stack = 4);
    let number = 7_u64;
    zone_name!("plain");
    zone_name!("name {number} {}", 1);
    zone_text!("plain");
    zone_text!("text {number} {other}", other = 1);
    zone_value!(number);
    zone_value!(number,);
    zone_color!(0x00aa00_u32);
    zone_color!(0x00aa00,);
}

#[profile]
fn plain<T: Copy>(value: T) -> T {
    value
}

#[profile("renamed", color = 0xff8800, stack = 4)]
fn with_options() {}

#[profile(color = 0xff8800)]
fn with_only_options() {}

#[profile]
async fn later(text: &str) -> Result<u8, std::num::ParseIntError> {
    Ok(text.parse::<u8>()? + 1)
}

struct World;

#[profile(color = 0x0000ff)]
impl World {
    const fn new() -> Self {
        Self
    }

    fn step(&self) {}

    #[profile("own name")]
    fn draw(&self) {}

    #[profile(skip)]
    fn skipped(&self) {}

    async fn wait(&self) -> u8 {
        3
    }
}

#[profile]
impl Default for World {
    fn default() -> Self {
        Self::new()
    }
}

fn poll<T>(future: impl Future<Output = T> + Send) -> Poll<T> {
    std::pin::pin!(future).poll(&mut std::task::Context::from_waker(Waker::noop()))
}

fn attributes() {
    assert_eq!(plain(5), 5);
    with_options();
    with_only_options();
    assert_eq!(poll(later("1")), Poll::Ready(Ok(2)));
    let world = World::default();
    world.step();
    world.draw();
    world.skipped();
    assert_eq!(poll(world.wait()), Poll::Ready(3));
}

fn frames() -> Result<(), FrameImageError> {
    frame!("audio");
    frame!("video",);
    frame_mark!();
    frame_mark!("physics");
    frame_mark!("physics",);
    let pixels = [0_u8; 4 * 4 * 4];
    let image: FrameImage<'_> = FrameImage::new(&pixels, 4_u16, 4_u16)?;
    frame_mark!(image = image);
    frame_mark!(image = image.bottom_up(),);
    assert_eq!(FrameImage::new(&pixels[..36], 3, 3).err(), Some(FrameImageError::Sides));
    assert_eq!(FrameImage::new(&pixels, 8, 8).err(), Some(FrameImageError::Length));
    let large = vec![0; 2048 * 2048 * 4];
    assert_eq!(FrameImage::new(&large, 2048, 2048).err(), Some(FrameImageError::TooLarge));
    Ok(())
}

fn plots() {
    macro_rules! plot_each {
        ($($number:ty)*) => {$(
            plot!("value", 1 as $number);
            plot!("reference", &(1 as $number),);
        )*};
    }
    plot_each!(f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);
    plot!("number", 1, format = PlotFormat::Number);
    plot!("bytes", 1, format = PlotFormat::Bytes, step = true, fill = false, color = 0xff8800);
    plot!("percent", 1, format = PlotFormat::Percent,);
    plot!("watts", 1, format = PlotFormat::Watts);
}

fn texts() {
    let level = 3;
    set_thread_name!("worker {level} {}", 1);
    app_info!("version {level} {}", 1);
    section!("plain");
    section!("level {level} {}", 1);
    section!(category = "levels", "level {level} {}", 1);
    message!("plain");
    message!("level {level} {}", 1);
    message!(color = 0xff8800, "coloured");
    use Severity::*;
    let severities = [Trace, Debug, Info, Warning, Error, Fatal];
    assert!(severities.is_sorted());
    for severity in severities {
        message!(severity = severity, color = 0xff8800, stack = 4, "level {level} {}", 1);
    }
}

fn memory() {
    static PLAIN: Pool = Pool::new("plain");
    static DEEP: Pool = Pool::new("deep").with_stack(4_u16);
    for pool in [PLAIN, DEEP] {
        pool.allocated(0x1000_usize, 16_usize);
        pool.freed(0x1000_usize);
        pool.clear();
    }
}

fn mutexes() {
    static PLAIN: Mutex<u8> = Mutex::new(1);
    static NAMED: Mutex<u8> = Mutex::named("named", 2);
    let guard: LockResult<MutexGuard<'_, u8>> = PLAIN.lock();
    let refused: TryLockResult<MutexGuard<'_, u8>> = PLAIN.try_lock();
    assert!(guard.is_ok() && refused.is_err());
    assert_eq!(*NAMED.try_lock().unwrap(), 2);

    let mut own = Mutex::from(3);
    *own.get_mut().unwrap() += 1;
    own.clear_poison();
    assert!(!own.is_poisoned());
    assert_eq!(own.into_inner().unwrap(), 4);
}

fn read_write_locks() {
    static PLAIN: RwLock<u8> = RwLock::new(1);
    static NAMED: RwLock<u8> = RwLock::named("named", 2);
    let reader: LockResult<RwLockReadGuard<'_, u8>> = PLAIN.read();
    assert!(reader.is_ok() && PLAIN.try_read().is_ok() && PLAIN.try_write().is_err());
    let writer: LockResult<RwLockWriteGuard<'_, u8>> = NAMED.write();
    assert_eq!(*writer.unwrap(), 2);

    let mut own = RwLock::from(3);
    *own.get_mut().unwrap() += 1;
    own.clear_poison();
    assert!(!own.is_poisoned());
    assert_eq!(own.into_inner().unwrap(), 4);
}

fn condition_variables() {
    static READY: Mutex<bool> = Mutex::new(false);
    static CHANGED: Condvar = Condvar::new();
    let waited = CHANGED.wait_timeout(READY.lock().unwrap(), Duration::ZERO);
    let (mut guard, _): (_, WaitTimeoutResult) = waited.unwrap();
    let setter = std::thread::spawn(|| {
        *READY.lock().unwrap() = true;
        CHANGED.notify_one();
        CHANGED.notify_all();
    });
    while !*guard {
        guard = CHANGED.wait(guard).unwrap();
    }
    assert!(*CHANGED.wait_while(guard, |ready: &mut bool| !*ready).unwrap());
    setter.join().unwrap();
}

fn gpu_zones() -> Result<(), TooManyContexts> {
    use Api::*;
    let apis = [OpenGl, Vulkan, OpenCl, Direct3D12, Direct3D11, Metal, Custom, Cuda, Rocm, WebGpu];
    assert_eq!(apis.map(|api| api as u8), [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]);
    let mut context = gpu::Context::new("queue", Vulkan, 0_i64, 1.0_f32)?;
    let (inner, outer): (Pending, Pending) =
        context.zone("pass", |context: &mut gpu::Context| context.zone("draw", |_| ()).1);
    inner.resolve(20_i64, 30_i64);
    outer.resolve(10, 40);
    context.calibrate(50_i64);
    Ok(())
}

fn costs() {
    static CELL: CostCell = CostCell::new(Cost::ZERO);
    const ZERO_BITS: u64 = Cost::ZERO.to_bits();
    assert_eq!([size_of::<Cost>(), size_of::<CostCell>()], [8, 8]);
    assert_eq!(Cost::from_bits(ZERO_BITS), Cost::default());
    assert_eq!(Cost::MAX_SECONDS, 65_504.0_f64);

    let cost = Cost::new(1.0, 2.0, 4.0, 8.0).plus_finish(8.0);
    let seconds: [f64; 5] = [
        cost.self_seconds(),
        cost.total_seconds(),
        cost.saved_seconds(),
        cost.finish_seconds(),
        cost.uncached_seconds(),
    ];
    assert_eq!(seconds, [1.0, 2.0, 4.0, 16.0, 6.0]);
    // Users store these bits.
    assert_eq!(cost.to_bits(), 0x4c00_4400_4000_3c00);

    CELL.set(cost);
    CELL.add_finish(16.0);
    assert_eq!(CELL.get().finish_seconds(), 32.0);
    assert_eq!(CELL.finish(|| "code"), "code");
    let ((), measured): (_, Cost) = cost::measure(|| cost::hit(cost));
    assert_eq!(measured.saved_seconds(), 6.0);
}

fn snapshots() -> std::io::Result<()> {
    let before: Snapshot = timings::snapshot();
    let line = line!() + 2;
    for _ in 0..3 {
        zone!("timed");
    }
    let snapshot = timings::snapshot().since(&before);
    let _: Duration = snapshot.duration();
    let zones: &[ZoneTimings] = snapshot.zones();
    assert_eq!(!zones.is_empty(), timings::ENABLED);
    assert_eq!(snapshot.zone("timed").is_some(), timings::ENABLED);
    if let Some(zone) = snapshot.zone("timed") {
        let place: (&'static str, &'static str, u32) = (zone.name(), zone.file(), zone.line());
        assert_eq!(place, ("timed", file!(), line));
        assert_eq!(zone.count(), 3_u64);
        assert!(zone.self_time() <= zone.total_time());
        assert_eq!(zone.saved_time(), Duration::ZERO);
        let json = snapshot.to_json();
        let keys = "tracy_timings program recorded_at_unix_s duration_ns zones name file line \
                    count outermost_ns self_ns saved_ns";
        assert!(keys.split(' ').all(|key| json.contains(&format!("\"{key}\":"))), "{json}");
    }
    snapshot.save("timings.json")?;
    assert_eq!(std::fs::read_to_string("timings.json")?, snapshot.to_json());
    Ok(())
}

fn cuda_zones() -> Result<(), cuda::Error> {
    drop(cuda::Context::named("compute")?);
    let mut context: cuda::Context = cuda::Context::new()?;
    context.start()?;
    cuda::Context::collect(&context);
    context.stop();
    Ok(())
}

/// With its feature on, CUDA fails where there is no GPU.
fn explain(error: cuda::Error) -> String {
    use cuda::Error::*;
    match error {
        NoDriver { cause, .. } | NoCupti { cause, .. } | NoThread { cause, .. } => cause,
        NoDevice { code: number, .. } | UnsupportedVersion { version: number, .. } => {
            u32::to_string(&number)
        }
        Cupti { call, code, name, .. } => {
            let parts: (&'static str, u32, String) = (call, code, name);
            format!("{parts:?}")
        }
        Busy => Busy.to_string(),
        other => other.to_string(),
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    traits();
    zones();
    attributes();
    frames()?;
    plots();
    texts();
    memory();
    mutexes();
    read_write_locks();
    condition_variables();
    gpu_zones()?;
    costs();
    snapshots()?;

    let has_cuda = size_of::<cuda::Context>() > 0;
    if let Err(error) = cuda_zones() {
        assert!(has_cuda && !explain(error).is_empty());
    }
    const FEATURES: [bool; 2] = [ENABLED, timings::ENABLED];
    println!("tracy={} timings={} cuda={has_cuda}", FEATURES[0], FEATURES[1]);
    Ok(())
}
