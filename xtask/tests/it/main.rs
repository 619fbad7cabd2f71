//! Runs xtask on small checkouts, with real Git, Cargo, CMake, compiler and capture programs.

#[cfg(target_os = "linux")]
mod build_tracy;
mod checkout;
#[cfg(target_os = "linux")]
mod dist;
mod imports;
mod links;
#[cfg(target_os = "linux")]
mod older_pins;
#[cfg(target_os = "linux")]
mod system_packages;
mod versions;

/// A test that makes a pack starts this executable again with this test's name.
#[test]
#[ignore = "the entry point of the CMake worker, not a test"]
fn worker() {
    tracy_install::run_worker_if_asked();
}
