//! Tests with real CMake, pkg-config, compiler and capture programs.

#[cfg(target_os = "linux")]
mod build;
#[cfg(target_os = "linux")]
mod machine;
#[cfg(target_os = "linux")]
mod probe;
#[cfg(target_os = "linux")]
mod verify;

/// The builder starts this executable again with this test's name. See `machine`.
#[test]
#[ignore = "the entry point of the CMake worker, not a test"]
fn worker() {
    tracy_install::run_worker_if_asked();
}
