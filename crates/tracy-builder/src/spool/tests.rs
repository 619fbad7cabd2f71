use std::io;

use proptest::prelude::*;

use super::sorted::BUFFERED_ROWS;
use super::*;

row! {
    struct TestRow sorted by (group, order) {
        group: i8,
        order: u32,
        wide: i64,
        narrow: u16,
    }
}

fn any_row() -> impl Strategy<Value = TestRow> {
    (-2..3i8, 0..400u32, any::<i64>(), 0..9000u16)
        .prop_map(|(group, order, wide, narrow)| TestRow { group, order, wide, narrow })
}

proptest! {
    #![proptest_config(test_support::seeded(24))]

    #[test]
    fn rows_come_back_sorted_with_ties_in_order(
        mut rows in prop::collection::vec(any_row(), 0..12_000),
        presorted: bool,
    ) {
        if presorted {
            rows.sort_by_key(Row::key);
        }
        let scratch = Scratch::new(std::env::temp_dir());
        let mut spool = Spool::new(&scratch);
        rows.iter().for_each(|&row| spool.push(row));
        rows.sort_by_key(Row::key);
        prop_assert!(spool.into_rows().eq(rows));
        prop_assert!(scratch.check().is_ok());
    }

    #[test]
    fn the_last_update_wins(
        groups in prop::collection::vec(0..3i64, 1..3_000),
        picks in prop::collection::vec(any::<usize>(), 0..3_000),
    ) {
        let mut spool = UpdatableSpool::<u64, i64>::new(&Scratch::new(std::env::temp_dir()));
        let mut expected = Vec::new();
        for (step, &group) in groups.iter().enumerate() {
            let id = spool.push(group, step as u64, -1);
            expected.push((group, id, -1));
            if let Some(pick) = picks.get(step) {
                let (group, id, end) = &mut expected[pick % (step + 1)];
                *end = step as i64;
                spool.update(*group, *id, *end);
            }
        }
        expected.sort();
        let mut rows = spool.into_rows();
        let mut found = Vec::new();
        for group in 0..3 {
            while let Some(row) = rows.next_in(group) {
                found.push((group, row.start, row.end));
            }
        }
        prop_assert_eq!(found, expected);
    }
}

#[test]
fn a_failed_spill_is_reported_on_every_check() {
    let scratch = Scratch::new("no such folder".into());
    let mut spool = UpdatableSpool::new(&scratch);
    for _ in 0..=BUFFERED_ROWS {
        spool.push(0, 1u8, 2u8);
    }
    assert_eq!(scratch.check().unwrap_err().kind(), io::ErrorKind::NotFound);
    assert_eq!(scratch.check().unwrap_err().kind(), io::ErrorKind::NotFound);
}
