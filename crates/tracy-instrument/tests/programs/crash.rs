//! Crashes inside a zone, once the client can report it.

fn main() {
    wait_for_crash_handler();
    tracy_instrument::zone!("doomed");
    tracy_instrument::message!("last words");
    unsafe { std::ptr::without_provenance_mut::<u8>(8).write_volatile(1) };
}

/// The client installs its handlers during the handshake, after it already counts as connected.
/// That of SIGABRT comes last.
fn wait_for_crash_handler() {
    const SIGABRT: u32 = 6;
    while caught_signals() & (1 << (SIGABRT - 1)) == 0 {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
}

fn caught_signals() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigCgt:")).unwrap();
    u64::from_str_radix(mask.trim(), 16).unwrap()
}
