//! The `#[profile]` attribute. Use it through `tracy-instrument`.
//!
//! Every build of an instrumented program compiles this crate, with profiling on or off, so it
//! has no dependencies. It also never parses a body: an editor keeps working in a half-typed one.

mod signature;
mod tokens;

use proc_macro::{Delimiter, Group, Span, TokenStream, TokenTree};

use signature::Item;
use tokens::{braces, compile_error, into_block, is_punct, lex, macro_call};

/// Measures each call of a function or method as a zone.
///
/// `#[profile]` names the zone by the function's path. It takes the arguments of `zone!`, as in
/// `#[profile("name", color = 0xff8800)]`.
///
/// On an `impl` block it measures every method but a `const fn`. A method's own attribute comes
/// first, and `#[profile(skip)]` leaves the method out.
///
/// On an `async fn` each poll is a zone, and each completed call adds its latency to a plot.
#[proc_macro_attribute]
pub fn profile(arguments: TokenStream, item: TokenStream) -> TokenStream {
    if arguments.to_string() == "skip" {
        return item;
    }
    // On an error the item stays, so that its callers do not add errors of their own.
    instrument(arguments, item.clone().into_iter().collect())
        .unwrap_or_else(|error| error.into_iter().chain(item).collect())
}

fn instrument(
    arguments: TokenStream,
    mut tokens: Vec<TokenTree>,
) -> Result<TokenStream, TokenStream> {
    let (item, keyword) = signature::classify(&tokens);
    let reject = |reason| Err(compile_error(reason, keyword));
    let body = tokens.pop().and_then(into_block);
    let body = match (item, body) {
        (Item::Other, _) => return reject("`#[profile]` goes on a function or an `impl` block"),
        (Item::ConstFn, _) => {
            return reject(
                "`#[profile]` cannot measure a `const fn`; remove `const` or the attribute",
            );
        }
        (_, None) => return reject("`#[profile]` needs a function with a body"),
        (_, Some(body)) => body,
    };

    let mut contents: Vec<TokenTree> = body.stream().into_iter().collect();
    let rest = contents.split_off(inner_attributes_len(&contents));
    // A zone takes its line from the span of its macro call, so it points at the signature.
    match item {
        Item::Impl if is_named(&arguments) => {
            return reject("an `impl` block takes no zone name; put it on a method");
        }
        Item::Impl => contents.extend(instrument_methods(&arguments, rest)),
        Item::AsyncFn => {
            contents.extend(async_body(arguments, &tokens, rest, keyword, body.span()))
        }
        _ => {
            contents.extend(macro_call("::tracy_instrument::zone!", arguments, keyword));
            contents.extend(rest);
        }
    }
    tokens.push(braces(contents, body.span()));
    Ok(tokens.into_iter().collect())
}

/// A call of `__async_body!`, which picks one of two copies of the body by the features that are on.
fn async_body(
    arguments: TokenStream,
    header: &[TokenTree],
    statements: Vec<TokenTree>,
    keyword: Span,
    body: Span,
) -> TokenStream {
    let typed = signature::type_hint(header).into_iter().chain(statements.clone());
    let parts = [
        Group::new(Delimiter::Parenthesis, arguments).into(),
        braces(statements, body),
        braces(typed, body),
    ];
    lex("::tracy_instrument::__async_body!", keyword).chain([braces(parts, keyword)]).collect()
}

/// Whether the arguments start with a name rather than with `option =`.
fn is_named(arguments: &TokenStream) -> bool {
    let second = arguments.clone().into_iter().nth(1);
    !arguments.is_empty() && !second.is_some_and(|token| is_punct(&token, '='))
}

fn instrument_methods(arguments: &TokenStream, tokens: Vec<TokenTree>) -> TokenStream {
    let mut output = TokenStream::new();
    let mut item = Vec::new();
    let mut tokens = tokens.into_iter().peekable();
    while let Some(token) = tokens.next() {
        // Braces before `>` or `,` are a constant among generic arguments.
        let is_body = into_block(token.clone()).is_some()
            && !tokens.peek().is_some_and(|next| is_punct(next, '>') || is_punct(next, ','));
        let ends_item = is_body || is_punct(&token, ';');
        item.push(token);
        if ends_item {
            output.extend(instrument_impl_item(arguments, std::mem::take(&mut item)));
        }
    }
    output.extend(item);
    output
}

/// An item that has its own attribute, or cannot be measured, stays as it is.
fn instrument_impl_item(arguments: &TokenStream, item: Vec<TokenTree>) -> TokenStream {
    if !has_own_attribute(&item)
        && let Ok(measured) = instrument(arguments.clone(), item.clone())
    {
        return measured;
    }
    item.into_iter().collect()
}

fn has_own_attribute(item: &[TokenTree]) -> bool {
    item.windows(2).any(|pair| {
        let TokenTree::Group(attribute) = &pair[1] else { return false };
        let path = attribute
            .stream()
            .into_iter()
            .take_while(|token| matches!(token, TokenTree::Ident(_)) || is_punct(token, ':'));
        is_punct(&pair[0], '#') && path.last().is_some_and(|name| name.to_string() == "profile")
    })
}

/// How many tokens the leading `#![..]` attributes take; they must stay first in the body.
fn inner_attributes_len(body: &[TokenTree]) -> usize {
    let is_attribute = |tokens: &&[TokenTree]| {
        matches!(tokens, [TokenTree::Punct(hash), TokenTree::Punct(bang), TokenTree::Group(_)]
            if *hash == '#' && *bang == '!')
    };
    body.chunks(3).take_while(is_attribute).count() * 3
}
