//! Every macro in every form, in a crate with strict lints.
#![forbid(unsafe_code)]
#![warn(clippy::pedantic, unused_results, unused_qualifications, let_underscore_drop)]

use std::sync::atomic::{AtomicU32, Ordering};

use tracy_instrument::{frame_mark, message, plot, profile, set_thread_name, zone};

static EVALUATED: AtomicU32 = AtomicU32::new(0);

fn evaluated() -> u32 {
    EVALUATED.fetch_add(1, Ordering::Relaxed) + 1
}

#[profile]
fn factorial(n: u32) -> u32 {
    if n == 0 {
        return 1;
    }
    n * factorial(n - 1)
}

struct Wrapper<T>(T);

impl<T: Copy> Wrapper<T> {
    #[profile("unwrap")]
    #[inline]
    pub(crate) fn get<const N: usize>(&self) -> [T; N]
    where
        T: Default,
    {
        #![allow(unused_variables)]
        let unused = 0;
        [self.0; N]
    }
}

macro_rules! define {
    ($visibility:vis $name:ident $body:block) => {
        #[profile(stringify!($name))]
        $visibility extern "C" fn $name() $body
    };
}
define!(generated { zone!(); });

fn main() {
    zone!("whole");
    assert_eq!(factorial(4), 24);
    assert_eq!(Wrapper(7).get(), [7, 7]);
    generated();

    for step in 0..3_u8 {
        zone!("step");
        let only_for_the_profiler = [step];
        plot!("progress", only_for_the_profiler.first().unwrap());
        match step {
            0 => frame_mark!("physics"),
            _ => {
                zone!("late");
                frame_mark!(concat!("phys", "ics"));
            }
        }
        frame_mark!();
    }
    plot!("progress", f64::from(evaluated()) + 2.5);
    message!("plain");
    message!("call {}", evaluated());
    message!("{}", "é".repeat(40_000));

    let worker = std::thread::spawn(|| {
        set_thread_name!("worker\0{}", evaluated());
        zone!("unwound");
        std::panic::resume_unwind(Box::new(()));
    });
    assert!(worker.join().is_err());
    println!("{} {}", tracy_instrument::ENABLED, EVALUATED.load(Ordering::Relaxed));
}
