//! Rewrites a condition token by token, which reaches inside `matches!(..)` and other macros too.

use proc_macro2::{Group, Ident, Spacing, TokenStream, TokenTree};

/// Offers `replace` each name that stands alone, with the tokens after it: not a field, a method, a macro or a part of
/// a path. It may answer with the tokens to put in its place, and how many of those that follow it has used up.
pub fn replace_names(
    tokens: TokenStream,
    replace: &mut impl FnMut(&Ident, &[TokenTree]) -> Option<(TokenStream, usize)>,
) -> TokenStream {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let mut output = TokenStream::new();
    let mut next = 0;
    while let Some(token) = tokens.get(next) {
        let (before, after) = (&tokens[..next], &tokens[next + 1..]);
        next += 1;
        match token {
            TokenTree::Group(group) => {
                let mut rewritten = Group::new(group.delimiter(), replace_names(group.stream(), replace));
                rewritten.set_span(group.span());
                output.extend([TokenTree::Group(rewritten)]);
            }
            TokenTree::Ident(name)
                if stands_alone(before, after)
                    && let Some((replacement, used)) = replace(name, after) =>
            {
                output.extend(replacement);
                next += used;
            }
            _ => output.extend([token.clone()]),
        }
    }
    output
}

pub fn is_punct(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == character)
}

fn stands_alone(before: &[TokenTree], after: &[TokenTree]) -> bool {
    let continues = match before {
        [.., first, second] if is_pair(first, second, '.') => false,
        [.., first, second] if is_pair(first, second, ':') => true,
        [.., last] => is_punct(last, '.') || is_punct(last, '\''),
        [] => false,
    };
    let leads = match after {
        [bang, TokenTree::Group(_), ..] => is_punct(bang, '!'),
        [first, second, ..] => is_pair(first, second, ':'),
        _ => false,
    };
    !continues && !leads
}

fn is_pair(first: &TokenTree, second: &TokenTree, character: char) -> bool {
    matches!(first, TokenTree::Punct(punct) if punct.spacing() == Spacing::Joint)
        && is_punct(first, character)
        && is_punct(second, character)
}
