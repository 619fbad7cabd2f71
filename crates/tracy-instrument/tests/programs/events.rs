//! Each kind of event beyond the plain macros.
#![forbid(unsafe_code)]

use std::hint::black_box;
use std::time::Duration;

use tracy_instrument::memory::{Allocator, Pool};
use tracy_instrument::sync::{Condvar, Mutex, RwLock};
use tracy_instrument::*;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator::new(std::alloc::System);
static QUEUE: Mutex<u32> = Mutex::named("queue", 0);

struct Shape<T>(T);

#[profile]
impl<T: Copy> Shape<T> {
    const SIDES: u8 = { 4 };
    const fn new(value: T) -> Self {
        Self(value)
    }
    fn area(&self) -> T {
        zone!("traced", color = 0x112233, stack = 8);
        self.0
    }
    #[profile("renamed")]
    fn grow(&self) {}
    #[profile(skip)]
    fn hidden(&self) {}
}

fn main() {
    app_info!("version {}", Shape::<u8>::SIDES);
    let shape = Shape::new(1);
    shape.area();
    shape.grow();
    shape.hidden();
    zone_text!("outside any zone");
    {
        section!(category = "levels", "level {}%s", 1);
        zone!("load");
        zone_name!("load {}", "a.png");
        zone_text!("{} rows", 12);
        zone_value!(255);
        zone_color!(0xaa0000);
    }

    for _ in 0..2 {
        frame!("audio");
        frame!("audio");
    }
    frame_mark!();
    frame_mark!(image = FrameImage::new(&[255; 8 * 4 * 4], 8, 4).unwrap().bottom_up());
    assert_eq!(FrameImage::new(&[0; 36], 3, 3).unwrap_err(), FrameImageError::Sides);
    assert_eq!(FrameImage::new(&[0; 36], 4, 4).unwrap_err(), FrameImageError::Length);
    assert_eq!(FrameImage::new(&[], 1920, 1080).unwrap_err(), FrameImageError::TooLarge);
    plot!("cache", 4096, format = PlotFormat::Bytes, step = true, fill = false, color = 0x00ff00);
    message!(severity = Severity::Warning, color = 0x102030, stack = 8, "{} dropped", 2);

    let mut bytes = black_box(Vec::<u8>::with_capacity(12_345));
    bytes.reserve_exact(54_321);
    std::mem::forget(black_box(bytes));
    let textures = Pool::new("textures").with_stack(8);
    textures.freed(0x9000);
    textures.allocated(0x1000, 100);
    textures.allocated(0x1000, 200);
    Pool::new("textures").clear();
    textures.allocated(0x2000, 300);

    let held = QUEUE.lock().unwrap();
    assert!(QUEUE.try_lock().is_err());
    let waiter = std::thread::spawn(|| *QUEUE.lock().unwrap() += 1);
    drop(held);
    waiter.join().unwrap();
    let signal = Mutex::named("signal", ());
    let pause = Duration::from_millis(1);
    drop(Condvar::new().wait_timeout(signal.lock().unwrap(), pause));
    let table = RwLock::new(1);
    *table.write().unwrap() += 1;
    let readers = (table.read().unwrap(), table.try_read().unwrap());
    assert_eq!((*readers.0, *readers.1), (2, 2));

    let mut queue = gpu::Context::new("graphics", gpu::Api::WebGpu, 1000, 2.0).unwrap();
    let (inner, outer) = queue.zone("pass", |queue| queue.zone("draw", |_| ()).1);
    std::thread::spawn(|| inner.resolve(1200, 1300)).join().unwrap();
    outer.resolve(1100, 1600);
    drop(queue.zone("abandoned", |_| ()));
    queue.calibrate(2000);
}
