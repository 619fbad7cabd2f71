//! The ways in which safe code can keep a zone open past its turn.

use std::pin::Pin;
use std::task::{Context, Waker};

use tracy_instrument::{profile, zone, zone_text};

fn suspend(future: impl Future<Output = ()> + 'static) -> Pin<Box<dyn Future<Output = ()>>> {
    let mut future = Box::pin(future);
    assert!(future.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
    future
}

macro_rules! suspended_in {
    ($name:literal) => {
        suspend(async {
            zone!($name);
            std::future::pending().await
        })
    };
}

#[profile("polled")]
async fn holds_across_await() {
    zone!("held");
    std::future::pending::<()>().await;
}

fn recurse(depth: u32) {
    zone!("deep");
    if depth > 1 {
        recurse(depth - 1);
    }
}

fn main() {
    let first = suspended_in!("first");
    let second = suspended_in!("second");
    drop(first);
    {
        zone!("bystander");
        drop(second);
        zone_text!("still open");
    }
    {
        zone!("parent");
        std::mem::forget(suspended_in!("forgotten"));
    }
    let _cancelled = suspend(holds_across_await());
    recurse(200);
    std::thread::spawn(|| std::mem::forget(suspended_in!("left on a thread"))).join().unwrap();
    std::mem::forget(suspended_in!("left at exit"));
}
