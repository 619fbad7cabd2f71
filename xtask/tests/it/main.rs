//! Runs xtask on small checkouts, with real Git, Cargo, CMake, compiler and capture programs.

#[cfg(target_os = "linux")]
mod build_tracy;
mod checkout;
#[cfg(target_os = "linux")]
mod dist;
mod imports;
#[cfg(target_os = "linux")]
mod system_packages;
mod versions;
