//! Three zones inside each other. Saves their timings to the file that its argument names.

use tracy_instrument::{timings, zone};

fn main() {
    for _ in 0..3 {
        zone!("outer");
        zone!("middle");
        zone!("inner");
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    timings::snapshot().save(std::env::args().nth(1).unwrap()).unwrap();
}
