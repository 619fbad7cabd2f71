//! A thread's registers, by their DWARF numbers.

#[cfg(target_arch = "x86_64")]
mod numbers {
    pub const COUNT: usize = 17;
    pub const FRAME_POINTER: u16 = 6;
    pub const STACK_POINTER: u16 = 7;
    pub const PROGRAM_COUNTER: u16 = 16;
    /// A call leaves its return address on the stack.
    pub const LINK_REGISTER: Option<u16> = None;
    pub const CODE_ADDRESS_MASK: u64 = u64::MAX;
    pub const VENDOR: gimli::Vendor = gimli::Vendor::Default;
    /// The registers to ask `perf_event_open` for: all general ones, without flags and segments.
    pub const PERF_MASK: u64 = 0xff_01ff;
    /// The number of each that it gives.
    pub const PERF_ORDER: [u16; COUNT] = [0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15];
    /// The same for the first words that `ptrace` gives, where some are not needed.
    pub const PTRACE_ORDER: [u16; 20] = {
        const NO: u16 = u16::MAX;
        [15, 14, 13, 12, 6, 3, 11, 10, 9, 8, 0, 2, 1, 4, 5, NO, 16, NO, NO, 7]
    };
    /// How Tracy numbers and names this architecture.
    pub const TRACY_ARCHITECTURE: (u8, &str) = (2, "x64");
    pub const CALL_BYTES: u64 = 5;

    /// If `code` is a call of a fixed address: how far that is from the call's end.
    pub fn call_distance(code: &[u8]) -> Option<i64> {
        Some(i32::from_le_bytes(code.strip_prefix(&[0xe8])?.try_into().ok()?).into())
    }
}

#[cfg(target_arch = "aarch64")]
mod numbers {
    pub const COUNT: usize = 33;
    pub const FRAME_POINTER: u16 = 29;
    pub const STACK_POINTER: u16 = 31;
    pub const PROGRAM_COUNTER: u16 = 32;
    pub const LINK_REGISTER: Option<u16> = Some(30);
    /// The bits above these may hold a return address's signature.
    pub const CODE_ADDRESS_MASK: u64 = (1 << 48) - 1;
    pub const VENDOR: gimli::Vendor = gimli::Vendor::AArch64;
    pub const PERF_MASK: u64 = (1 << COUNT) - 1;
    pub const PERF_ORDER: [u16; COUNT] = [
        0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24,
        25, 26, 27, 28, 29, 30, 31, 32,
    ];
    pub const PTRACE_ORDER: [u16; COUNT] = PERF_ORDER;
    pub const TRACY_ARCHITECTURE: (u8, &str) = (4, "ARM64");
    pub const CALL_BYTES: u64 = 4;

    pub fn call_distance(code: &[u8]) -> Option<i64> {
        const BL: u32 = 0b10_0101;
        let word = u32::from_le_bytes(code.try_into().ok()?);
        (word >> 26 == BL).then(|| i64::from((word << 6) as i32 >> 4) - 4)
    }
}

pub use numbers::*;

#[derive(Clone, Copy)]
pub struct Registers([u64; COUNT]);

impl Registers {
    /// `order` has the number of each of `values`.
    pub fn new(order: &[u16], values: impl IntoIterator<Item = u64>) -> Self {
        let mut registers = Self([0; COUNT]);
        order.iter().zip(values).for_each(|(&number, value)| registers.set(number, value));
        registers
    }

    pub fn get(&self, number: u16) -> Option<u64> {
        self.0.get(usize::from(number)).copied()
    }

    /// Does nothing for a register that no unwinding needs, such as a vector register.
    pub fn set(&mut self, number: u16, value: u64) {
        if let Some(register) = self.0.get_mut(usize::from(number)) {
            *register = value;
        }
    }

    pub fn program_counter(&self) -> u64 {
        self.0[usize::from(PROGRAM_COUNTER)]
    }

    pub fn stack_pointer(&self) -> u64 {
        self.0[usize::from(STACK_POINTER)]
    }
}
