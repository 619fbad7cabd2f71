//! Running a client or a recorder beside a test.

use std::net::TcpListener;
use std::process::Child;
use std::time::{Duration, Instant};

/// A loopback port that was free a moment ago.
pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// Ends with the test, so that a failure leaves nothing waiting.
pub struct Process(pub Child);

impl Process {
    /// Waits for its end, and asserts success.
    pub fn succeed(mut self) {
        assert!(wait_for("a process's end", || self.0.try_wait().unwrap()).success());
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Polls for a value. The limit only turns a hang into a failure.
pub fn wait_for<T>(what: &str, mut poll: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(value) = poll() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}
