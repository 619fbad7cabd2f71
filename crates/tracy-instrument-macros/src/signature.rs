//! The little that has to be read from an item's header.

use proc_macro::{Group, Span, TokenStream, TokenTree};

use crate::tokens::{braces, is_punct, is_word, lex};

#[derive(Clone, Copy)]
pub enum Item {
    Fn,
    AsyncFn,
    ConstFn,
    Impl,
    Other,
}

/// The kind of item, and where its keyword is.
///
/// Attributes, `pub(..)` and ABI strings are not identifiers, so only qualifiers come before it.
pub fn classify(tokens: &[TokenTree]) -> (Item, Span) {
    let mut function = Item::Fn;
    for token in tokens {
        let TokenTree::Ident(word) = token else { continue };
        match word.to_string().as_str() {
            "fn" => return (function, word.span()),
            "impl" => return (Item::Impl, word.span()),
            "pub" | "default" | "unsafe" | "extern" => {}
            "const" => function = Item::ConstFn,
            "async" => function = Item::AsyncFn,
            _ => break,
        }
    }
    (Item::Other, Span::call_site())
}

/// A statement that gives an `async` block the return type of this signature, so that `?` and
/// coercions work in the block as they do in the function.
pub fn type_hint(signature: &[TokenTree]) -> TokenStream {
    let signature = signature.split(|token| is_word(token, "where")).next().unwrap_or_default();
    let Some(arrow) = outside_angles(signature).find(|&at| is_arrow_head(signature, at)) else {
        return TokenStream::new();
    };
    let return_type = &signature[arrow + 1..];
    if matches!(return_type, [only] if only.to_string() == "!") {
        return TokenStream::new();
    }
    let span = Span::call_site();
    let hint = lex("return ::tracy_instrument::__private::of_type::<", span)
        .chain(without_impl_trait(return_type))
        .chain(lex(">();", span));
    lex("if false", span).chain([braces(hint, span)]).collect()
}

/// The type with `_` for each `impl Trait`, which an expression cannot name.
fn without_impl_trait(mut tokens: &[TokenTree]) -> TokenStream {
    let mut output = TokenStream::new();
    while let Some(token) = tokens.first() {
        let mut len = 1;
        if is_word(token, "impl") {
            let ends = |&at: &usize| {
                is_punct(&tokens[at], ',') || is_punct(&tokens[at], ';') || closes_angle(tokens, at)
            };
            len = outside_angles(tokens).find(ends).unwrap_or(tokens.len());
            output.extend(lex("_", token.span()));
        } else if let TokenTree::Group(group) = token {
            let inner = without_impl_trait(&Vec::from_iter(group.stream()));
            output.extend([TokenTree::from(Group::new(group.delimiter(), inner))]);
        } else {
            output.extend([token.clone()]);
        }
        tokens = &tokens[len..];
    }
    output
}

/// The positions that no `<` among `tokens` has open.
fn outside_angles(tokens: &[TokenTree]) -> impl Iterator<Item = usize> {
    let mut depth = 0;
    (0..tokens.len()).filter(move |&at| {
        let outside = depth == 0;
        depth += i32::from(is_punct(&tokens[at], '<')) - i32::from(closes_angle(tokens, at));
        outside
    })
}

fn closes_angle(tokens: &[TokenTree], at: usize) -> bool {
    is_punct(&tokens[at], '>') && !is_arrow_head(tokens, at)
}

fn is_arrow_head(tokens: &[TokenTree], at: usize) -> bool {
    at > 0 && is_punct(&tokens[at - 1], '-') && is_punct(&tokens[at], '>')
}
