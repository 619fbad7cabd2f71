use std::fmt;

/// Why CUDA cannot be profiled. Its text says what to do.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// NVIDIA's driver is missing, or older than CUDA 12.
    #[non_exhaustive]
    NoDriver {
        /// What the system or the driver said.
        cause: String,
    },
    /// The driver has no GPU that it can use.
    #[non_exhaustive]
    NoDevice {
        /// The `CUresult` of `cuInit`.
        code: u32,
    },
    /// No CUPTI library could be loaded.
    #[non_exhaustive]
    NoCupti {
        /// What the system said.
        cause: String,
    },
    /// CUPTI is not from CUDA 12 or 13.
    #[non_exhaustive]
    UnsupportedVersion {
        /// What `cuptiGetVersion` gave.
        version: u32,
    },
    /// Another context, or another profiler, is capturing this process.
    Busy,
    /// CUPTI refused a call.
    #[non_exhaustive]
    Cupti {
        /// The function's name.
        call: &'static str,
        /// Its `CUptiResult`.
        code: u32,
        /// CUPTI's name for the result.
        name: String,
    },
    /// The thread that collects records could not start.
    #[non_exhaustive]
    NoThread {
        /// What the system said.
        cause: String,
    },
}

const INSTALL_CUPTI: &str = "install the CUDA Toolkit 12 or 13, no newer than the driver, and set \
    `CUDA_HOME` to it; or install the Python package `nvidia-cuda-cupti` (13) or \
    `nvidia-cuda-cupti-cu12` and put its libraries on the library search path";

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoDriver { cause } => write!(
                out,
                "no usable CUDA driver ({cause}); install NVIDIA's driver for CUDA 12 or later"
            ),
            Self::NoDevice { code } => write!(
                out,
                "the CUDA driver has no GPU to use (`cuInit` gave {code}); check `nvidia-smi` and \
                 `CUDA_VISIBLE_DEVICES`, and install the driver that fits the GPU"
            ),
            Self::NoCupti { cause } => write!(out, "cannot load CUPTI ({cause}); {INSTALL_CUPTI}"),
            Self::UnsupportedVersion { version } => {
                write!(out, "CUPTI's API version {version} is not supported; {INSTALL_CUPTI}")
            }
            Self::Busy => out.write_str(
                "CUPTI serves one profiler at a time; stop the other context, and run without \
                 Nsight, cuda-gdb or `TracyCUDA.hpp`",
            ),
            Self::Cupti { call, code, name } => write!(
                out,
                "`{call}` failed with {name} ({code}); install a CUPTI that supports this GPU and \
                 is no newer than the driver, and check that this user may profile"
            ),
            Self::NoThread { cause } => write!(
                out,
                "cannot start the thread that collects CUDA records ({cause}); raise the limit on \
                 threads"
            ),
        }
    }
}

/// The same text, since this is the form that `unwrap` and a `?` in `main` show.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl std::error::Error for Error {}
