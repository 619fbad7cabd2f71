use super::thread::ALL_COUNTERS;
use super::{Site, snapshot};

#[test]
fn ended_threads_leave_their_counters_to_new_ones() {
    static SITE: Site = Site::new("reuse", file!(), line!());
    struct Late;
    impl Drop for Late {
        fn drop(&mut self) {
            drop(SITE.enter());
        }
    }
    thread_local!(static EARLIER: Late = const { Late });
    thread_local!(static LATER: Late = const { Late });
    for _ in 0..200 {
        let visit = || EARLIER.with(|_| (drop(SITE.enter()), LATER.with(|_| ())));
        std::thread::spawn(visit).join().unwrap();
    }
    assert!(ALL_COUNTERS.iter().count() < 64);
    assert_eq!(snapshot().zone("reuse").unwrap().count(), 600);
}
