//! Runs a program against a stand-in for CUPTI, and against the real library, without a GPU.

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod loading;
#[path = "../../src/capture/order.rs"]
mod order;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod recording;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod support;

use order::{Drain, Queue, Work};

#[cfg(not(feature = "tracy"))]
#[test]
fn without_the_feature_a_context_is_nothing() {
    let mut context = tracy_instrument_cuda::Context::new().unwrap();
    assert_eq!((context.start(), size_of_val(&context)), (Ok(()), 0));
}

#[test]
fn a_context_can_be_shared_between_threads() {
    let context = tracy_instrument_cuda::Context::new();
    std::thread::scope(|scope| drop(scope.spawn(|| context.as_ref().map(|cuda| cuda.collect()))));
}

fn round(queue: &mut Queue, starts: impl IntoIterator<Item = u64>) -> Vec<u64> {
    let work = |start| Work { start, end: start, device: 0, stream: 0, launch: 0, name: [].into() };
    queue.add(starts.into_iter().map(work).collect());
    std::iter::from_fn(|| queue.next(Drain::Due)).map(|work| work.start).collect()
}

#[test]
fn work_waits_for_earlier_work_that_arrives_later() {
    let queue = &mut Queue::default();
    let sent = [&[30, 20][..], &[10, 40], &[]].map(|new| round(queue, new.to_vec()));
    assert_eq!(sent, [&[][..], &[], &[10, 20, 30, 40]]);
}

#[test]
fn the_queue_is_bounded() {
    assert_eq!(round(&mut Queue::default(), (0..65_538).rev()), [0, 1]);
}

#[test]
fn draining_everything_does_not_wait() {
    let queue = &mut Queue::default();
    assert_eq!(round(queue, [30, 20]), [0; 0]);
    assert_eq!(queue.next(Drain::All).map(|work| work.start), Some(20));
}
