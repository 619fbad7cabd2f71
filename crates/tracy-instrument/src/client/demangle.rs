//! The client's own demangler knows only C++. This one replaces it, so it serves both languages.

use std::fmt::{self, Write};

tracy_client::register_demangler!(demangle);

fn demangle(symbol: &str, out: &mut impl Write) -> fmt::Result {
    tracy_client::demangle::default(symbol, out).or_else(|_| demangle_cpp(symbol, out))
}

#[cfg(unix)]
fn demangle_cpp(symbol: &str, out: &mut impl Write) -> fmt::Result {
    use std::ffi::{CStr, c_char, c_int, c_void};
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
