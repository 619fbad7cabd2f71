//! Loads each library that its arguments name, and calls its function `work`.

use std::ffi::{CString, c_char, c_int, c_void};

unsafe extern "C" {
    fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> Option<extern "C" fn()>;
}

fn main() {
    const RTLD_NOW: c_int = 2;
    tracy_instrument::zone!("host");
    for path in std::env::args().skip(1) {
        let library = unsafe { dlopen(CString::new(path).unwrap().as_ptr(), RTLD_NOW) };
        assert!(!library.is_null());
        unsafe { dlsym(library, c"work".as_ptr()) }.unwrap()();
    }
}
