//! The functions of a call stack: their names, and whose code they are.

use rustc_hash::FxHashMap;
use tracy_trace::conventions::UNKNOWN;
use tracy_trace::records::FrameFunction;
use tracy_trace::{Names, StringId, demangle};

use super::allocators::{self, Role};
use super::files::Owner;

/// One function of a stack.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub function: &'a FrameFunction,
    /// A position in `Labels::texts`.
    pub label: usize,
    pub owner: Owner,
    pub role: Role,
    pub is_inlined: bool,
}

/// The depth of the innermost call in the user's code, or else in code that may be the user's.
pub fn innermost_user_call(calls: &[Call]) -> Option<usize> {
    let innermost = |owner| calls.iter().position(|call| call.owner == owner);
    innermost(Owner::User).or_else(|| innermost(Owner::Unknown))
}

/// Function names, each demangled once.
#[derive(Default)]
pub struct Labels {
    pub texts: Vec<String>,
    /// One for each text.
    pub roles: Vec<Role>,
    by_id: FxHashMap<StringId, usize>,
    by_text: FxHashMap<String, usize>,
}

impl Labels {
    pub fn of(&mut self, id: StringId, names: &Names) -> usize {
        *self.by_id.entry(id).or_insert_with(|| {
            // Without debug information, a client gives the nearest symbol and an offset.
            let text = names.text(id).unwrap_or(UNKNOWN.into());
            let symbol = text
                .rsplit_once(" + ")
                .filter(|(_, offset)| offset.parse::<u64>().is_ok())
                .map_or(&*text, |(symbol, _)| symbol);
            *self.by_text.entry(demangle(symbol).into()).or_insert_with_key(|text| {
                self.texts.push(text.clone());
                self.roles.push(allocators::role(text));
                self.texts.len() - 1
            })
        })
    }
}
