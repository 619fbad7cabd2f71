//! Finding and loading the driver and CUPTI.
//!
//! `cudarc` cannot do this for CUDA 12 and 13 in one build. A Cargo feature fixes its CUDA version
//! and its library names, and Cargo would apply our choice to the program's own `cudarc` too:
//! turning profiling on would change which CUDA the program calls.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_void};
use std::path::{Path, PathBuf};
use std::{env, fs, ptr};

use libloading::Library;

use super::loaded::loaded_libraries;
use super::records::Layouts;
use crate::Error;

pub type Subscriber = usize;
type Callback = unsafe extern "system" fn(*mut c_void, u32, u32, *const c_void);
type BufferRequested = unsafe extern "system" fn(*mut *mut u8, *mut usize, *mut usize);
type BufferCompleted = unsafe extern "system" fn(*mut c_void, u32, *mut u8, usize, usize);

const MULTIPLE_SUBSCRIBERS: u32 = 39;

macro_rules! functions {
    ($($name:ident($($argument:ty),*);)*) => {
        #[allow(non_snake_case, reason = "NVIDIA's names")]
        pub struct Cupti {
            $(pub $name: unsafe extern "system" fn($($argument),*) -> u32,)*
            pub layouts: &'static Layouts,
        }

        impl Cupti {
            fn bind(library: &'static Library) -> Result<Self, Error> {
                // SAFETY: each has the type that CUPTI's headers give it.
                unsafe {
                    Ok(Self {
                        $($name: *library.get(stringify!($name).as_bytes()).map_err(no_cupti)?,)*
                        layouts: layouts_of(library)?,
                    })
                }
            }
        }
    };
}

functions! {
    cuptiActivityDisable(u32);
    cuptiActivityEnable(u32);
    cuptiActivityFlushAll(u32);
    cuptiActivityGetNextRecord(*mut u8, usize, *mut *mut u8);
    cuptiActivityGetNumDroppedRecords(*mut c_void, u32, *mut usize);
    cuptiActivityRegisterCallbacks(BufferRequested, BufferCompleted);
    cuptiEnableCallback(u32, Subscriber, u32, u32);
    cuptiGetCallbackName(u32, u32, *mut *const c_char);
    cuptiGetResultString(u32, *mut *const c_char);
    cuptiGetTimestamp(*mut u64);
    cuptiSubscribe(*mut Subscriber, Callback, *mut c_void);
    cuptiUnsubscribe(Subscriber);
}

impl Cupti {
    /// Two CUPTIs in a process do not work. So this takes the one that is loaded already, as
    /// PyTorch's is, or else the first that loads.
    pub fn load() -> Result<Self, Error> {
        let mut first_error = None;
        let installed = candidates(driver_major_version()?);
        let loaded = loaded_libraries().into_iter().filter(|path| is_cupti(path));
        for path in loaded.chain(installed) {
            match load_permanently(&path) {
                Ok(library) => return Self::bind(library),
                Err(error) => first_error = first_error.or(Some(no_cupti(error))),
            }
        }
        Err(first_error.unwrap_or_else(|| Error::NoCupti { cause: "it is not installed".into() }))
    }

    pub fn check(&self, call: &'static str, code: u32) -> Result<(), Error> {
        match code {
            0 => Ok(()),
            MULTIPLE_SUBSCRIBERS => Err(Error::Busy),
            _ => {
                // SAFETY: it writes the address of a constant string.
                let name = unsafe { text(|name| (self.cuptiGetResultString)(code, name)) };
                Err(Error::Cupti { call, code, name: name.unwrap_or("an unknown error").into() })
            }
        }
    }

    pub fn callback_name(&self, domain: u32, id: u32) -> Option<&'static str> {
        // SAFETY: it writes the address of a constant string, or refuses the id.
        unsafe { text(|name| (self.cuptiGetCallbackName)(domain, id, name)) }
    }

    /// The clock of the records, in nanoseconds.
    pub fn now(&self) -> u64 {
        let mut now = 0;
        // SAFETY: the pointer is valid.
        unsafe { (self.cuptiGetTimestamp)(&mut now) };
        now
    }
}

fn layouts_of(library: &Library) -> Result<&'static Layouts, Error> {
    let mut version = 0;
    // SAFETY: every CUPTI has this function with this type.
    let code = unsafe {
        let get = library.get::<unsafe extern "system" fn(*mut u32) -> u32>(b"cuptiGetVersion");
        get.map_err(no_cupti)?(&mut version)
    };
    if code != 0 {
        // CUDA 13.5's CUPTI initialises itself with the driver even for this call.
        let cause = format!("`cuptiGetVersion` gave {code}, so it may not suit the driver");
        return Err(Error::NoCupti { cause });
    }
    Layouts::of(version).ok_or(Error::UnsupportedVersion { version })
}

/// # Safety
/// When `get` returns 0, it has written null or the address of a string that is never freed.
unsafe fn text(get: impl FnOnce(*mut *const c_char) -> u32) -> Option<&'static str> {
    let mut text = ptr::null();
    // SAFETY: the caller's promise.
    (get(&mut text) == 0 && !text.is_null()).then(|| unsafe { CStr::from_ptr(text) })?.to_str().ok()
}

fn no_cupti(cause: libloading::Error) -> Error {
    Error::NoCupti { cause: system_message(&cause) }
}

/// The system's own message, which names the file or the function, is the error's source.
fn system_message(error: &libloading::Error) -> String {
    std::error::Error::source(error).map_or_else(|| error.to_string(), ToString::to_string)
}

/// NVIDIA's libraries start threads and exit handlers, so they are never unloaded.
fn load_permanently(path: &Path) -> Result<&'static Library, libloading::Error> {
    // SAFETY: their initialisers ask nothing of the caller.
    Ok(Box::leak(Box::new(unsafe { Library::new(path) }?)))
}

fn driver_major_version() -> Result<i32, Error> {
    let no_driver = |cause: libloading::Error| Error::NoDriver { cause: system_message(&cause) };
    let name = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
    let driver = load_permanently(name.as_ref()).map_err(no_driver)?;
    let mut version = 0;
    // SAFETY: both have the types that `cuda.h` gives them.
    let code = unsafe {
        let get = driver.get::<unsafe extern "system" fn(*mut i32) -> u32>(b"cuDriverGetVersion");
        get.map_err(no_driver)?(&mut version);
        driver.get::<unsafe extern "system" fn(u32) -> u32>(b"cuInit").map_err(no_driver)?(0)
    };
    match (code, version / 1000) {
        (0, major @ 12..) => Ok(major),
        (0, major) => Err(Error::NoDriver { cause: format!("this one is for CUDA {major}") }),
        _ => Err(Error::NoDevice { code }),
    }
}

/// On Windows the name holds a release date, as in `cupti64_2025.2.1.dll`. A Python package may
/// add a hash, as in `libcupti-ae79a72e.so.12`.
fn is_cupti(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    if cfg!(windows) {
        name.starts_with("cupti64_") && name.ends_with(".dll")
    } else {
        name.starts_with("libcupti.so") || name.starts_with("libcupti-")
    }
}

/// Newest first, but none for a later CUDA than the driver's, which could not run it.
fn candidates(driver_major: i32) -> Vec<PathBuf> {
    let toolkits = ["CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(env::var_os);
    let toolkits = toolkits.map(PathBuf::from).chain(["/usr/local/cuda".into()]);
    let folders = toolkits
        .filter(|toolkit| toolkit.is_absolute())
        .flat_map(|toolkit| ["extras/CUPTI/lib64", "lib64", "lib"].map(|lib| toolkit.join(lib)));
    if cfg!(windows) {
        let path = env::var_os("PATH").unwrap_or_default();
        let folders = folders.chain(env::split_paths(&path).filter(|folder| folder.is_absolute()));
        let files = folders.flat_map(fs::read_dir).flatten().flatten();
        return files.map(|file| file.path()).filter(|path| is_cupti(path)).collect();
    }
    let names = (12..=driver_major.min(13)).rev().map(|major| format!("libcupti.so.{major}"));
    let names: Vec<_> = names.chain(["libcupti.so".into()]).collect();
    // A bare name is looked up on the system's search path.
    let folders = [PathBuf::new()].into_iter().chain(folders);
    folders.flat_map(|folder| names.iter().map(move |name| folder.join(name))).collect()
}
