//! Reading CUPTI's activity records.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char};

use super::order::Work;

const MEMCPY: u32 = 1;
const MEMSET: u32 = 2;
const CONCURRENT_KERNEL: u32 = 10;
const PEER_MEMCPY: u32 = 22;
pub const KINDS: [u32; 4] = [CONCURRENT_KERNEL, MEMCPY, PEER_MEMCPY, MEMSET];

/// Byte offsets. In every record the end follows the start, and the stream is 8 past the device.
struct Layout {
    start: usize,
    device: usize,
    correlation: usize,
}

pub struct Layouts {
    kernel: Layout,
    kernel_name: usize,
    copy_or_set: Layout,
    peer_copy: Layout,
    copy_kind: usize,
}

/// `Kernel8` to `Kernel13`, `Memcpy5` to `7`, `MemcpyPtoP4` and `5`, `Memset4` and `5`. Each adds
/// fields only after those read here, and CUPTI itself steps from one record to the next.
const CUDA_12_AND_13: Layouts = Layouts {
    kernel: Layout { start: 16, device: 40, correlation: 92 },
    kernel_name: 104,
    copy_or_set: Layout { start: 16, device: 32, correlation: 44 },
    peer_copy: Layout { start: 16, device: 32, correlation: 60 },
    copy_kind: 4,
};

impl Layouts {
    /// By `cuptiGetVersion`, which counts releases up to CUDA 12 and encodes the version from 13.
    pub fn of(version: u32) -> Option<&'static Self> {
        // CUDA 12.0 defines 18, as 11.8 does.
        matches!(version, 18..=99 | 130_000..=139_999).then_some(&CUDA_12_AND_13)
    }

    /// `None` for a kind that is not ours.
    ///
    /// # Safety
    /// `record` is a whole record from a CUPTI with these layouts.
    pub unsafe fn read(&self, record: *const u8) -> Option<Work> {
        // SAFETY: each offset is that of a field of this type in a record of this kind, and a
        // kernel's name is null or a C string.
        unsafe {
            let (layout, name) = match field(record, 0) {
                CONCURRENT_KERNEL => {
                    let name: *const c_char = field(record, self.kernel_name);
                    let name = if name.is_null() { c"kernel" } else { CStr::from_ptr(name) };
                    (&self.kernel, name.to_bytes())
                }
                MEMCPY => (&self.copy_or_set, copy_name(field(record, self.copy_kind))),
                PEER_MEMCPY => (&self.peer_copy, copy_name(field(record, self.copy_kind))),
                MEMSET => (&self.copy_or_set, &b"memset"[..]),
                _ => return None,
            };
            Some(Work {
                start: field(record, layout.start),
                end: field(record, layout.start + 8),
                device: field(record, layout.device),
                stream: field(record, layout.device + 8),
                launch: field(record, layout.correlation),
                name: name.into(),
            })
        }
    }
}

/// # Safety
/// A `T` lies `offset` bytes past `base`.
pub unsafe fn field<T>(base: *const u8, offset: usize) -> T {
    // SAFETY: the caller's promise.
    unsafe { base.add(offset).cast::<T>().read_unaligned() }
}

fn copy_name(kind: u8) -> &'static [u8] {
    match kind {
        1 => b"memcpy HtoD",
        2 => b"memcpy DtoH",
        3 => b"memcpy HtoA",
        4 => b"memcpy AtoH",
        5 => b"memcpy AtoA",
        6 => b"memcpy AtoD",
        7 => b"memcpy DtoA",
        8 => b"memcpy DtoD",
        9 => b"memcpy HtoH",
        10 => b"memcpy PtoP",
        _ => b"memcpy",
    }
}
