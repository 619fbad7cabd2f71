//! Signatures that `#[profile]` has to leave as they are.
#![forbid(unsafe_code)]
#![allow(dead_code)]

use std::cell::Cell;
use std::fmt::Debug;

use tracy_instrument::profile;

#[profile]
async fn never() -> ! {
    loop {
        std::future::pending::<()>().await;
    }
}

#[profile]
async fn unfinished() -> u8 {
    todo!()
}

#[profile]
async fn empty() {}

#[profile]
async fn bound_only<F>(call: F)
where
    F: Fn() -> u8,
{
    call();
}

#[profile(color = 0xff)]
async fn opaque<F: Fn() -> u8>(call: F) -> (impl Fn() -> u8, Option<impl Debug>) {
    (call, Some(1))
}

#[profile]
async fn coerced((early, _): (bool, u8), bytes: &[u8; 2]) -> &[u8] {
    if early {
        return bytes;
    }
    &[1, 2, 3]
}

#[profile]
async fn not_sync(cell: Cell<u8>, mut count: u8) -> u8 {
    count += 1;
    empty().await;
    cell.get() + count
}

struct Row<const N: usize>(String);

#[profile(stack = 4)]
impl<const N: usize> Row<N> {
    fn widen(self) -> Row<{ 2 + 2 }> {
        Row(self.0)
    }
    async fn text(&mut self) -> &mut str {
        &mut self.0
    }
}

#[profile]
impl Iterator for Row<0> {
    type Item = char;
    fn next(&mut self) -> Option<char> {
        self.0.pop()
    }
}

fn main() {
    let _: &dyn Send = &not_sync(Cell::new(1), 2);
}
