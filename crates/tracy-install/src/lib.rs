//! Builds, obtains and checks the Tracy profiler's own executables.
