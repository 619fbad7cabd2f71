//! The client's own demangler knows only C++. This one replaces it, so it serves both languages.

use std::ffi::{CStr, c_char};
use std::fmt::{self, Write};
use std::sync::Mutex;

/// The client calls this. The result is null, or a name that lasts until the next call.
///
/// `tracy-client` has a macro that defines it, but its oldest versions take no demangler of ours.
#[unsafe(no_mangle)]
unsafe extern "C" fn ___tracy_demangle(symbol: *const c_char) -> *const c_char {
    static NAME: Mutex<String> = Mutex::new(String::new());
    if symbol.is_null() {
        return std::ptr::null();
    }
    // SAFETY: the client passes a C string.
    let symbol = unsafe { CStr::from_ptr(symbol) };
    let mut name = crate::lock_ignoring_poison(&NAME);
    name.clear();
    if !symbol.to_str().is_ok_and(|symbol| demangle(symbol, &mut *name).is_ok()) {
        return std::ptr::null();
    }
    name.push('\0');
    name.as_ptr().cast()
}

fn demangle(symbol: &str, out: &mut impl Write) -> fmt::Result {
    match rustc_demangle::try_demangle(symbol) {
        // This leaves out the hash.
        Ok(name) => write!(out, "{name:#}"),
        Err(_) => demangle_cpp(symbol, out),
    }
}

#[cfg(unix)]
fn demangle_cpp(symbol: &str, out: &mut impl Write) -> fmt::Result {
    use std::ffi::{c_int, c_void};
    use std::ptr::null_mut;

    unsafe extern "C" {
        fn __cxa_demangle(
            symbol: *const c_char,
            buffer: *mut c_char,
            length: *mut usize,
            status: *mut c_int,
        ) -> *mut c_char;
        fn free(block: *mut c_void);
    }

    // Anything else would be read as a type: a function `f` as `float`.
    if !symbol.starts_with("_Z") {
        return Err(fmt::Error);
    }
    let symbol = super::c_string(symbol);
    // SAFETY: the C++ runtime, which the client links, returns null or a C string from `malloc`.
    unsafe {
        let name = __cxa_demangle(symbol.as_ptr(), null_mut(), null_mut(), &mut 0);
        if name.is_null() {
            return Err(fmt::Error);
        }
        let result = out.write_str(&CStr::from_ptr(name).to_string_lossy());
        free(name.cast());
        result
    }
}

#[cfg(not(unix))]
fn demangle_cpp(_: &str, _: &mut impl Write) -> fmt::Result {
    Err(fmt::Error)
}
