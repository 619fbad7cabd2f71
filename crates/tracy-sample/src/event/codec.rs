use std::io::{self, BufRead, Read};

use tracy_builder::Run;

use super::kinds::{Event, Frame, Function, Instruction, Program, Reading, Sample, Symbol};

/// No event is longer. It bounds what a damaged length can make the reader allocate.
const MAX_BODY_BYTES: u64 = 64 << 20;

trait Field: Sized {
    fn put(&self, out: &mut Vec<u8>);
    fn take(input: &mut impl Read) -> Option<Self>;
}

impl Field for u8 {
    fn put(&self, out: &mut Vec<u8>) {
        out.push(*self);
    }

    fn take(input: &mut impl Read) -> Option<Self> {
        let mut byte = [0];
        input.read_exact(&mut byte).ok()?;
        Some(byte[0])
    }
}

impl Field for u64 {
    fn put(&self, out: &mut Vec<u8>) {
        let mut rest = *self;
        while rest >= 0x80 {
            out.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        out.push(rest as u8);
    }

    fn take(input: &mut impl Read) -> Option<Self> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = u8::take(input)?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        None
    }
}

impl<T: Field> Field for Vec<T> {
    fn put(&self, out: &mut Vec<u8>) {
        (self.len() as u64).put(out);
        self.iter().for_each(|item| item.put(out));
    }

    fn take(input: &mut impl Read) -> Option<Self> {
        (0..u64::take(input)?).map(|_| T::take(input)).collect()
    }
}

/// For types that are stored as another.
macro_rules! stored_as {
    ($($type:ty: $stored:ty, $to:expr, $from:expr;)*) => {$(
        impl Field for $type {
            fn put(&self, out: &mut Vec<u8>) {
                let to: fn(&Self) -> $stored = $to;
                to(self).put(out);
            }

            fn take(input: &mut impl Read) -> Option<Self> {
                <$stored>::take(input).and_then($from)
            }
        }
    )*};
}

stored_as! {
    bool: u8, |&flag| flag.into(), |byte| Some(byte != 0);
    u32: u64, |&number| number.into(), |number| number.try_into().ok();
    i64: u64, |&number| number as u64, |number| Some(number as i64);
    String: Vec<u8>, |text| text.clone().into(), |bytes| String::from_utf8(bytes).ok();
    Frame: u64, |frame| frame.address << 1 | u64::from(frame.is_return),
        |bits| Some(Frame { address: bits >> 1, is_return: bits & 1 != 0 });
}

/// For structs that are their fields, in this order.
macro_rules! structs {
    ($($type:ident { $($field:ident)* })*) => {$(
        impl Field for $type {
            fn put(&self, out: &mut Vec<u8>) {
                $(self.$field.put(out);)*
            }

            fn take(input: &mut impl Read) -> Option<Self> {
                Some(Self { $($field: Field::take(input)?),* })
            }
        }
    )*};
}

structs! {
    Program {
        process_id name executable_date start_ns period_ns sees_kernel cpu_architecture host clocks
    }
    Reading { date_ns monotonic_ns ticks }
    Sample { thread time count is_whole shared frames }
    Run { start end cpu then_waits }
    Instruction { address image functions }
    Function { name file line symbol size }
    Symbol { function image image_date code neighbour }
}

/// Each row has a tag, the variant, and the fields of its body.
macro_rules! events {
    ($($tag:literal [$($variant:tt)*] $($field:ident)*;)*) => {
        impl Event {
            /// Appends its bytes.
            pub fn encode(&self, out: &mut Vec<u8>) {
                let mut body = Vec::with_capacity(64);
                match self {
                    $(Self::$($variant)* => {
                        out.push($tag);
                        $($field.put(&mut body);)*
                    })*
                }
                (body.len() as u64).put(out);
                out.extend(body);
            }

            fn decode(tag: u8, mut body: &[u8]) -> Option<Self> {
                match tag {
                    $($tag => {
                        $(let $field = Field::take(&mut body)?;)*
                        Some(Self::$($variant)*)
                    })*
                    _ => None,
                }
            }
        }
    };
}

events! {
    1 [Program(program)] program;
    2 [Clocks(reading)] reading;
    3 [ThreadName { thread, name }] thread name;
    4 [Sample(sample)] sample;
    5 [Ran { thread, run }] thread run;
    6 [Instruction(instruction)] instruction;
    7 [Symbol(symbol)] symbol;
    8 [Lost(count)] count;
    9 [Refused(reason)] reason;
    10 [Ended(time)] time;
    11 [Unseen(ns)] ns;
}

/// Reads events until the bytes end, which may be in the middle of one, or stop making sense.
pub struct Reader<R> {
    input: R,
    body: Vec<u8>,
    pub is_damaged: bool,
    /// How many bytes the events so far have taken.
    pub position: u64,
}

impl<R: BufRead> Reader<R> {
    pub fn new(input: R) -> Self {
        Self { input, body: Vec::new(), is_damaged: false, position: 0 }
    }

    pub fn next_event(&mut self) -> io::Result<Option<Event>> {
        if self.input.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let Some((tag, length)) = u8::take(&mut self.input).zip(u64::take(&mut self.input)) else {
            return Ok(None);
        };
        self.is_damaged = length > MAX_BODY_BYTES;
        if self.is_damaged {
            return Ok(None);
        }
        self.body.clear();
        if (self.input.by_ref().take(length).read_to_end(&mut self.body)? as u64) < length {
            return Ok(None);
        }
        let event = Event::decode(tag, &self.body);
        self.is_damaged = event.is_none();
        let length_bytes = (length | 1).ilog2() / 7 + 1;
        self.position += 1 + u64::from(length_bytes) + length;
        Ok(event)
    }
}
