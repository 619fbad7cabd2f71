//! Opens one of everything before a recorder connects, and ends it afterwards.

use tracy_instrument::*;

fn main() {
    let lock = sync::Mutex::named("queue", ());
    let mut queue = gpu::Context::new("graphics", gpu::Api::Vulkan, 0, 1.0).unwrap();
    {
        zone!("early");
        frame!("audio");
        section!("early");
        let _held = lock.lock();
        let ((), pending) = queue.zone("early", |_| {
            println!("ready");
            while !tracy_client::Client::is_connected() {
                std::thread::sleep(std::time::Duration::from_millis(5));
            }
        });
        pending.resolve(1, 2);
    }
    zone!("late");
    frame!("audio");
    section!("late");
    let _held = lock.lock();
    queue.zone("late", |_| ()).1.resolve(10, 30);
}
