//! Recognising and making tokens.

use proc_macro::{Delimiter, Group, Literal, Span, TokenStream, TokenTree};

pub fn is_punct(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if *punct == character)
}

pub fn braces(contents: impl IntoIterator<Item = TokenTree>, span: Span) -> TokenTree {
    let mut group = Group::new(Delimiter::Brace, contents.into_iter().collect());
    group.set_span(span);
    group.into()
}

pub fn into_block(token: TokenTree) -> Option<Group> {
    let TokenTree::Group(group) = token else { return None };
    match group.delimiter() {
        Delimiter::Brace => Some(group),
        // A `$body:block` from a declarative macro comes in an invisible group.
        Delimiter::None => group.stream().into_iter().next().and_then(into_block),
        _ => None,
    }
}

pub fn compile_error(message: &str, span: Span) -> TokenStream {
    let message = TokenTree::from(Literal::string(message));
    macro_call("::core::compile_error!", message.into(), span)
}

/// The statement `path(arguments);`, placed at `span`.
pub fn macro_call(path: &str, arguments: TokenStream, span: Span) -> TokenStream {
    let mut arguments = Group::new(Delimiter::Parenthesis, arguments);
    arguments.set_span(span);
    lex(path, span).chain([arguments.into()]).chain(lex(";", span)).collect()
}

pub fn lex(text: &str, span: Span) -> impl Iterator<Item = TokenTree> {
    let tokens = text.parse::<TokenStream>().expect("fixed text is valid Rust");
    tokens.into_iter().map(move |mut token| {
        token.set_span(span);
        token
    })
}

pub fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident.to_string() == word)
}
