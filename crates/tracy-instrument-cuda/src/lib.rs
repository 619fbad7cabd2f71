//! CUDA kernels, copies and graph launches on [Tracy](https://github.com/wolfpld/tracy)'s timeline.
//!
//! ```no_run
//! let mut cuda = tracy_instrument_cuda::Context::new()?;
//! cuda.start()?;
//! // Launch work through any CUDA library, then wait for the GPU.
//! cuda.stop();
//! # Ok::<(), tracy_instrument_cuda::Error>(())
//! ```
//!
//! The `tracy` feature links the Tracy client, and loads CUPTI from CUDA 12 or 13 when the first
//! context is made. Building needs no toolkit. Without the feature a context has no size, does
//! nothing and never fails.
//!
//! This crate has not run on a GPU. Its tests use NVIDIA's headers and a stand-in for CUPTI.

#[cfg(feature = "tracy")]
mod capture;
mod error;

pub use error::Error;

/// Captures all CUDA work in the process between [`start`](Self::start) and [`stop`](Self::stop).
///
/// Dropping it stops it.
#[must_use = "a context captures nothing until it is started, and stops when dropped"]
pub struct Context {
    #[cfg(feature = "tracy")]
    capture: capture::Capture,
    _private: (),
}

impl Context {
    /// Makes a context called `CUDA`. It fails without a driver, a GPU or a supported CUPTI.
    #[inline]
    pub fn new() -> Result<Self, Error> {
        Self::named("CUDA")
    }

    /// As [`new`](Self::new), with the name that its timelines and warnings show.
    #[inline]
    pub fn named(name: &str) -> Result<Self, Error> {
        let _ = name;
        Ok(Self {
            #[cfg(feature = "tracy")]
            capture: capture::Capture::new(name)?,
            _private: (),
        })
    }

    /// Starts capturing, unless it is capturing already. Only one context can run at a time.
    #[inline]
    pub fn start(&mut self) -> Result<(), Error> {
        #[cfg(feature = "tracy")]
        self.capture.start()?;
        Ok(())
    }

    /// Sends finished work to Tracy now, as a background thread otherwise does. It does not wait
    /// for the GPU.
    #[inline]
    pub fn collect(&self) {
        #[cfg(feature = "tracy")]
        self.capture.collect();
    }

    /// Sends what is left and stops capturing. The context can be started again.
    ///
    /// Wait for the GPU first: unfinished work is lost, with a warning in the trace.
    #[inline]
    pub fn stop(&mut self) {
        #[cfg(feature = "tracy")]
        self.capture.stop();
    }
}

impl Drop for Context {
    #[inline]
    fn drop(&mut self) {
        self.stop();
    }
}

impl std::fmt::Debug for Context {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Context").finish_non_exhaustive()
    }
}
