//! Costs need no feature, so these run in the test's own process.

use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use tracy_instrument::cost::{Cost, CostCell, hit, measure};

fn times(cost: Cost) -> [f64; 4] {
    [cost.self_seconds(), cost.total_seconds(), cost.saved_seconds(), cost.finish_seconds()]
}

#[test]
fn a_cost_and_its_cell_take_eight_bytes() {
    assert_eq!((size_of::<Cost>(), size_of::<CostCell>()), (8, 8));
    let cost = Cost::new(0.5, 1.0, 2.0, 4.0);
    assert_eq!(cost.to_bits(), 0x4400_4000_3c00_3800);
    assert_eq!(times(CostCell::new(cost).get()), [0.5, 1.0, 2.0, 4.0]);
}

#[test]
fn times_saturate() {
    let max = Cost::MAX_SECONDS;
    assert_eq!(times(Cost::new(1e9, f64::INFINITY, -1.0, f64::NAN)), [max, max, 0.0, 0.0]);
    let cost = Cost::new(0.0, max, max, 1.0);
    assert_eq!(cost.plus_finish(f64::NAN).plus_finish(-5.0), cost);
    assert_eq!(cost.plus_finish(1e9).finish_seconds(), max);
    assert_eq!(measure(|| hit(cost)).1.saved_seconds(), max);
    for bits in 0..=u64::from(u16::MAX) {
        assert!((0.0..=max).contains(&Cost::from_bits(bits).self_seconds()));
    }
}

#[test]
fn precision_is_as_documented() {
    for seconds in (0..270).map(|step| 1e-8 * 1.1_f64.powi(step)) {
        let error = (Cost::new(seconds, 0.0, 0.0, 0.0).self_seconds() - seconds).abs();
        assert!(error <= (seconds / 2048.0).max(30e-9), "{seconds}");
    }
}

#[test]
fn sums_are_not_made_in_half_precision() {
    let cached = Cost::new(0.0, 0.125, 0.125, 100.0);
    let ((), cost) = measure(|| (0..10_000).for_each(|_| hit(cached)));
    assert_eq!(cost.saved_seconds(), 2500.0);
}

#[test]
fn measurements_nest() {
    let step = Duration::from_millis(10);
    let start = Instant::now();
    hit(Cost::new(0.0, 64.0, 0.0, 0.0));
    let (inner, outer) = measure(|| {
        sleep(step);
        hit(Cost::new(0.0, 1.0, 0.0, 0.0));
        measure(|| (sleep(2 * step), hit(Cost::new(0.0, 2.0, 4.0, 0.0)))).1
    });
    let wall = start.elapsed().as_secs_f64() * 1.001;
    assert_eq!((inner.saved_seconds(), outer.saved_seconds()), (6.0, 7.0));
    assert_eq!(inner.self_seconds(), inner.total_seconds());
    assert!((0.0299..wall).contains(&outer.total_seconds()), "{outer:?}");
    assert!((0.0099..wall - 0.02).contains(&outer.self_seconds()), "{outer:?}");
}

#[test]
fn a_panic_leaves_the_outer_measurement_whole() {
    let cached = Cost::new(0.0, 1.0, 0.0, 0.0);
    let (caught, cost) = measure(|| {
        hit(cached);
        std::panic::catch_unwind(|| {
            measure(|| {
                hit(cached);
                panic!("on purpose")
            })
        })
    });
    assert!(caught.is_err());
    assert_eq!(cost.saved_seconds(), 2.0);
}

#[test]
fn threads_add_finish_through_a_shared_cell() {
    let cell = CostCell::new(Cost::new(1.0, 2.0, 3.0, 0.0));
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..500).for_each(|_| cell.add_finish(1.0)));
        }
    });
    assert_eq!(times(cell.get()), [1.0, 2.0, 3.0, 2000.0]);
    cell.set(Cost::ZERO);
    cell.finish(|| sleep(Duration::from_millis(5)));
    assert!(cell.get().finish_seconds() > 0.0049 && cell.get().total_seconds() == 0.0);
}
