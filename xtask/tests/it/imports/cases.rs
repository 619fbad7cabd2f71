//! The rules, applied to small crates that keep them or break them.

use std::fs;

use crate::imports::resolve::{self, Dependencies};
use crate::imports::{parse, rules};

fn dependencies(files: &[(&str, &str)]) -> Dependencies {
    let src = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = src.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    resolve::dependencies(&parse::read_crate(src.path(), "lib.rs".as_ref()))
}

fn circles(files: &[(&str, &str)]) -> Vec<String> {
    rules::circles(&dependencies(files))
}

/// `b` uses `a`, so there is a circle exactly when this code in `a` uses `b`.
fn uses_b(code: &str) -> bool {
    let b = "use crate::a::A; pub struct B; pub fn b() {} rows! { Row {} } macro_rules! twice { () => {} }";
    let root = "mod a; mod b; pub use b::{b, B as Renamed}; pub mod all { pub use crate::b::*; }";
    let a = format!("pub struct A; {code}");
    !circles(&[("lib.rs", root), ("a.rs", &a), ("b.rs", b)]).is_empty()
}

#[test]
fn every_way_to_name_an_item_is_followed() {
    for code in [
        "use crate::b::B;",
        "use super::{b::{B as _}};",
        "use crate::b::{self as other}; fn f() { other::b() }",
        "use crate::b::*; struct S(Vec<B>);",
        "use crate::Renamed;",
        "use crate::all::Row;",
        "fn f() { crate::b() }",
        "fn f() { use crate::b::B; }",
        "fn f() { self::super::b::B::new(); }",
        "fn f() { println!(\"{}\", [crate::b::B]) }",
        "fn f() { twice!() }",
        "macro_rules! m { () => { $crate::Renamed } }",
        "#[arg(value_parser = crate::b::b)] struct S;",
        "mod inner { use super::super::b::B; }",
        "pub use crate::b::B; fn f(_: B) {}",
        "#[cfg(not(test))] use crate::b::B;",
    ] {
        assert!(uses_b(code), "{code}");
    }
}

#[test]
fn tests_re_exports_and_namesakes_are_not_uses() {
    for code in [
        "",
        "pub use crate::b::B;",
        "#[cfg(test)] mod tests { use crate::b::B; }",
        "#[cfg(all(test, unix))] use crate::b::B;",
        "#[test] fn f() { crate::b() }",
        "impl A { #[cfg(test)] fn f() { crate::b() } }",
        "use other::b::B; fn f(_: B) {}",
        "/// [`crate::b::B`]\nfn f() { println!(\"crate::b::B\") }",
    ] {
        assert!(!uses_b(code), "{code}");
    }
}

#[test]
fn a_long_circle_is_named_once() {
    let files = [
        ("lib.rs", "mod a; mod b; mod c;"),
        ("a.rs", "use crate::b::B; pub struct A;"),
        ("b.rs", "use crate::c::C; pub struct B;"),
        ("c.rs", "use crate::a::A; pub struct C;"),
    ];
    let expected = "a.rs uses `B` of b.rs; b.rs uses `C` of c.rs; c.rs uses `A` of a.rs";
    assert_eq!(circles(&files), [expected]);
}

#[test]
fn folders_can_form_a_circle_when_their_files_do_not() {
    let files = [
        ("lib.rs", "mod a; mod b;"),
        ("a/mod.rs", "pub mod high; pub mod low;"),
        ("a/high.rs", "use crate::b::B;"),
        ("a/low.rs", "pub struct Low;"),
        ("b.rs", "use crate::a::low::Low; pub struct B;"),
    ];
    assert_eq!(circles(&files), ["a/high.rs uses `B` of b.rs; b.rs uses `Low` of a/low.rs"]);
}

#[test]
fn a_parent_must_not_use_a_child_that_uses_it() {
    let with = |code: &str| {
        let parent = format!("mod child; pub use child::run; pub struct Job; {code}");
        let child = "use super::Job; pub fn run() {} impl Job { fn step(&self) {} }";
        circles(&[("lib.rs", "mod a;"), ("a.rs", &parent), ("a/child.rs", child)]).len()
    };
    assert_eq!(with("fn f(job: Job) { job.other() }"), 0);
    assert_eq!(with("fn f() { child::run() }"), 1);
    assert_eq!(with("fn f() { run() }"), 1);
    assert_eq!(with("fn f(job: Job) { job.step() }"), 1);
    assert_eq!(with("impl Job { fn f(&self) { Self::step(self) } }"), 1);
}

#[test]
fn a_layer_uses_only_its_own_and_lower_ones() {
    let breaches = |low: &str| {
        let files = [
            ("lib.rs", "mod high; mod low; mod peer; mod stray; fn main() { high::High; }"),
            ("high.rs", "use crate::peer::Peer; pub struct High;"),
            ("low.rs", low),
            ("peer.rs", "pub struct Peer;"),
            ("stray.rs", "pub struct Stray;"),
        ];
        rules::breaches(&dependencies(&files), &[&["high"], &["low", "peer"]])
    };
    assert_eq!(breaches("use crate::peer::Peer;"), [""; 0]);
    let upwards = "low.rs uses `High` of high.rs, which is a higher layer";
    assert_eq!(breaches("use crate::high::High;"), [upwards]);
    assert_eq!(breaches("use crate::stray::Stray;"), ["`stray` is in no layer"]);
}
