//! The libraries that this process has loaded.

use std::path::PathBuf;

/// It may repeat a path, and name other mapped files too.
#[cfg(not(windows))]
pub fn loaded_libraries() -> Vec<PathBuf> {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    let maps = std::fs::read("/proc/self/maps").unwrap_or_default();
    let path = |line: &[u8]| {
        let path = &line[line.iter().position(|&byte| byte == b'/')?..];
        Some(OsStr::from_bytes(path).into())
    };
    maps.split(|&byte| byte == b'\n').filter_map(path).collect()
}

#[cfg(windows)]
#[allow(unsafe_code)]
pub fn loaded_libraries() -> Vec<PathBuf> {
    use std::ffi::OsString;
    use std::os::windows::ffi::OsStringExt;

    use windows_sys::Win32::System::LibraryLoader::GetModuleFileNameW;
    use windows_sys::Win32::System::ProcessStatus::K32EnumProcessModules;
    use windows_sys::Win32::System::Threading::GetCurrentProcess;

    const MAX_MODULES: usize = 4096;
    const MAX_PATH_UNITS: usize = 1 << 15;

    let mut modules = vec![std::ptr::null_mut(); MAX_MODULES];
    let size = size_of_val(&modules[..]) as u32;
    // SAFETY: it writes at most `size` bytes to the list, and one number.
    unsafe { K32EnumProcessModules(GetCurrentProcess(), modules.as_mut_ptr(), size, &mut 0) };
    let mut name = vec![0; MAX_PATH_UNITS];
    let path = |module| {
        // SAFETY: it writes at most the given length, and refuses a module that has been unloaded.
        let length = unsafe { GetModuleFileNameW(module, name.as_mut_ptr(), name.len() as u32) };
        OsString::from_wide(&name[..length as usize]).into()
    };
    modules.into_iter().take_while(|module| !module.is_null()).map(path).collect()
}
