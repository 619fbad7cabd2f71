//! A streaming reader and writer for the Tracy profiler's trace files.
