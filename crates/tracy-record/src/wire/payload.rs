//! The layouts inside those events that end in a run of bytes. Damage in one loses nothing after it.

use tracy_builder::Location;

use super::dialect::Dialect;
use super::fields::{Color, Reader, Tail};

/// A location that the program built as it ran.
pub fn location(payload: &[u8], dialect: Dialect) -> Option<Location<&[u8]>> {
    let mut reader = Reader { rest: payload, dialect };
    let color = reader.read::<Color>()?;
    let _alpha = reader.read::<u8>()?;
    let line = reader.read::<u32>()?;
    let function = reader.c_string();
    let file = reader.c_string();
    Some(Location { name: reader.rest, function, file, line, color })
}

/// One level of a scripting language's call stack.
pub struct ScriptLine<'a> {
    pub function: &'a [u8],
    pub file: &'a [u8],
    pub line: u32,
}

/// The levels of such a stack, innermost first.
pub fn script_lines(payload: &[u8], dialect: Dialect) -> impl Iterator<Item = ScriptLine<'_>> {
    let mut reader = Reader { rest: payload, dialect };
    let count = reader.read::<u8>().unwrap_or(0);
    (0..count).map_while(move |_| {
        let line = reader.read::<u32>()?;
        let function = reader.tail(Tail::U16)?;
        let file = reader.tail(Tail::U16)?;
        Some(ScriptLine { function, file, line })
    })
}
