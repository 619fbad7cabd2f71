//! Keeps the target triple, which `cc` and `cmake` need and cannot learn outside a build script.

fn main() {
    let target = std::env::var("TARGET").expect("Cargo sets TARGET");
    println!("cargo::rustc-env=TRACY_INSTALL_TARGET={target}");
    println!("cargo::rerun-if-changed=build.rs");
}
