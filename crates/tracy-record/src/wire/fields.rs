/// Takes little-endian fields off the front of an event. Past the end they read as zero, which is what a
/// field that an older protocol lacks at the end of an event should be.
#[derive(Clone, Copy)]
pub struct Fields<'a>(pub &'a [u8]);

macro_rules! numbers {
    ($($number:ident)*) => {$(
        #[inline(always)]
        pub fn $number(&mut self) -> $number {
            $number::from_le_bytes(self.array())
        }
    )*};
}

impl<'a> Fields<'a> {
    numbers!(u8 i8 u16 u32 i32 u64 i64 f32 f64);

    #[inline(always)]
    pub fn array<const N: usize>(&mut self) -> [u8; N] {
        let Some((first, rest)) = self.0.split_first_chunk() else { return [0; N] };
        self.0 = rest;
        *first
    }

    pub fn u48(&mut self) -> u64 {
        u64::from(self.u32()) | u64::from(self.u16()) << 32
    }

    /// A colour, sent blue first, as the file's `0xBBGGRR`.
    pub fn color(&mut self) -> u32 {
        let [blue, green, red] = self.array();
        u32::from_le_bytes([red, green, blue, 0])
    }

    pub fn bytes(&mut self, length: usize) -> &'a [u8] {
        let (first, rest) = self.0.split_at(length.min(self.0.len()));
        self.0 = rest;
        first
    }

    /// The text up to the next NUL, which is skipped.
    pub fn c_string(&mut self) -> &'a [u8] {
        let text = self.bytes(self.0.iter().position(|&byte| byte == 0).unwrap_or(usize::MAX));
        self.bytes(1);
        text
    }
}
