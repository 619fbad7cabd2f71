//! The `#[profile]` attribute. Use it through `tracy-instrument`.
//!
//! Every build of an instrumented program compiles this crate, with profiling on or off, so it
//! has no dependencies. It also never parses a body: an editor keeps working in a half-typed one.

use proc_macro::{Delimiter, Group, Literal, Span, TokenStream, TokenTree};

/// Measures each call of a function or method as a zone.
///
/// `#[profile]` names the zone by the function's path, and `#[profile("name")]` by the given name.
#[proc_macro_attribute]
pub fn profile(name: TokenStream, item: TokenStream) -> TokenStream {
    // On a refusal the item stays, so that its callers do not add errors of their own.
    instrument(name, item.clone()).unwrap_or_else(|error| error.into_iter().chain(item).collect())
}

fn instrument(name: TokenStream, item: TokenStream) -> Result<TokenStream, TokenStream> {
    let mut tokens: Vec<TokenTree> = item.into_iter().collect();
    let fn_keyword = find_fn_keyword(&tokens)?;
    let Some(body) = tokens.pop().and_then(into_block) else {
        return Err(error("`#[profile]` needs a function with a body", fn_keyword));
    };

    let mut statements: Vec<TokenTree> = body.stream().into_iter().collect();
    let start = inner_attributes_len(&statements);
    // The zone takes its line from this span, so it points at the signature.
    statements.splice(start..start, macro_call("::tracy_instrument::zone!", name, fn_keyword));

    let mut instrumented = Group::new(Delimiter::Brace, statements.into_iter().collect());
    instrumented.set_span(body.span());
    tokens.push(instrumented.into());
    Ok(tokens.into_iter().collect())
}

/// Attributes, `pub(..)` and ABI strings are not identifiers, so only qualifiers precede `fn`.
fn find_fn_keyword(tokens: &[TokenTree]) -> Result<Span, TokenStream> {
    let mut refusal = None;
    for token in tokens {
        let TokenTree::Ident(word) = token else { continue };
        let reason = match word.to_string().as_str() {
            "fn" => return refusal.map_or(Ok(word.span()), Err),
            "pub" | "default" | "unsafe" | "extern" => continue,
            "const" => "`#[profile]` cannot measure a `const fn`; remove `const` or the attribute",
            "async" => {
                "`#[profile]` cannot measure an `async fn`; \
                 put `zone!` in blocks that hold no `.await`"
            }
            _ => break,
        };
        refusal = Some(error(reason, word.span()));
    }
    Err(error("`#[profile]` goes on a function or a method", Span::call_site()))
}

fn into_block(token: TokenTree) -> Option<Group> {
    let TokenTree::Group(group) = token else { return None };
    match group.delimiter() {
        Delimiter::Brace => Some(group),
        // A `$body:block` from a declarative macro comes in an invisible group.
        Delimiter::None => group.stream().into_iter().next().and_then(into_block),
        _ => None,
    }
}

/// How many tokens the leading `#![..]` attributes take; they must stay first in the body.
fn inner_attributes_len(body: &[TokenTree]) -> usize {
    let is_attribute = |tokens: &&[TokenTree]| {
        matches!(tokens, [TokenTree::Punct(hash), TokenTree::Punct(bang), TokenTree::Group(_)]
            if *hash == '#' && *bang == '!')
    };
    body.chunks(3).take_while(is_attribute).count() * 3
}

fn error(message: &str, span: Span) -> TokenStream {
    let message = TokenTree::from(Literal::string(message));
    macro_call("::core::compile_error!", message.into(), span)
}

/// The statement `path(arguments);`, placed at `span`.
fn macro_call(path: &str, arguments: TokenStream, span: Span) -> TokenStream {
    let lex = |text: &str| text.parse::<TokenStream>().expect("fixed text is valid Rust");
    lex(path)
        .into_iter()
        .chain([Group::new(Delimiter::Parenthesis, arguments).into()])
        .chain(lex(";"))
        .map(|mut token| {
            token.set_span(span);
            token
        })
        .collect()
}
