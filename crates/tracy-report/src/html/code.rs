//! A line of source code, highlighted.

use maud::{Markup, html};

use crate::source::{Source, Token};

/// What happens to the space at the start of a line.
#[derive(Clone, Copy, PartialEq)]
pub enum Indent {
    Keep,
    Trim,
}

pub fn highlighted(source: &Source, line: u32, indent: Indent) -> Markup {
    let class = |token| match token {
        Token::Plain => None,
        Token::Keyword => Some("k"),
        Token::Type => Some("t"),
        Token::Function => Some("f"),
        Token::Macro => Some("m"),
        Token::Text => Some("q"),
        Token::Number => Some("d"),
        Token::Comment => Some("c"),
    };
    html! { @for (position, (token, text)) in source.tokens(line).into_iter().enumerate() {
        @let text = if indent == Indent::Trim && position == 0 { text.trim_start() } else { text };
        @if let Some(class) = class(token) { span class=(class) { (text) } } @else { (text) }
    } }
}
