//! The kinds of text that are highlighted.

/// What a piece of a line is, for highlighting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    Plain,
    Keyword,
    Type,
    Function,
    Macro,
    /// A string or a character literal.
    Text,
    Number,
    Comment,
}
