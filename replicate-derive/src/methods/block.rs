//! An impl block, parsed no deeper than its methods' signatures.
//!
//! Bodies stay as the tokens that the user wrote. That is quicker, and an editor keeps working inside a half-written
//! one.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{
    Attribute, FnArg, ImplItem, ItemImpl, Signature, Token, Type, Visibility,
    parse::{Parse, ParseStream, Parser, discouraged::Speculative},
    parse_quote, token,
};

use crate::{options, syntax::bare_type};

pub struct Block {
    /// The block without its items.
    pub header: ItemImpl,
    pub items: Vec<Item>,
}

pub enum Item {
    Function(Box<Function>),
    Other(Box<ImplItem>),
}

#[derive(Clone)]
pub struct Function {
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub signature: Signature,
    pub body: Group,
}

impl Block {
    pub fn parse(tokens: TokenStream) -> syn::Result<Self> {
        let mut tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let mut content = TokenStream::new();
        if let Some(TokenTree::Group(braces)) = tokens.last_mut() {
            // A whole item that comes through `macro_rules!` is wrapped in an invisible group.
            if braces.delimiter() == Delimiter::None {
                return Self::parse(braces.stream());
            }
            content = braces.stream();
            *braces = with_content(braces, TokenStream::new());
        }
        let mut header: ItemImpl = syn::parse2(tokens.into_iter().collect())?;
        let parse_items = |input: ParseStream| {
            header.attrs.extend(input.call(Attribute::parse_inner)?);
            std::iter::from_fn(|| (!input.is_empty()).then(|| input.parse())).collect()
        };
        let items = parse_items.parse2(content)?;
        Ok(Self { header, items })
    }

    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.items.iter().filter_map(|item| match item {
            Item::Function(function) => Some(&**function),
            Item::Other(_) => None,
        })
    }

    /// The block, with `items` in place of its own.
    pub fn with_items(&self, items: TokenStream) -> TokenStream {
        let mut header = self.header.clone();
        header.items.push(ImplItem::Verbatim(items));
        header.into_token_stream()
    }
}

impl Parse for Item {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let ahead = input.fork();
        match ahead.parse() {
            Ok(function) => {
                input.advance_to(&ahead);
                Ok(Self::Function(Box::new(function)))
            }
            Err(_) => input.parse().map(Self::Other),
        }
    }
}

impl Parse for Function {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let (attributes, visibility, signature) = (input.call(Attribute::parse_outer)?, input.parse()?, input.parse()?);
        let content;
        let braces = syn::braced!(content in input);
        let mut body = Group::new(Delimiter::Brace, content.parse()?);
        body.set_span(braces.span.join());
        Ok(Self { attributes, visibility, signature, body })
    }
}

impl Function {
    /// Its `#[cfg]` attributes, which all that is generated for it must repeat.
    pub fn conditions(&self) -> impl Iterator<Item = &Attribute> {
        options::named(&self.attributes, "cfg")
    }

    /// Whether it is a method whose first parameter is a reference, as the context is.
    pub fn may_take_context(&self) -> bool {
        let is_reference =
            |input: &FnArg| matches!(input, FnArg::Typed(typed) if matches!(bare_type(&typed.ty), Type::Reference(_)));
        self.signature.receiver().is_some() && self.signature.inputs.get(1).is_some_and(is_reference)
    }

    /// The function without `#[net]` on its parameters, where the compiler would not know it.
    pub fn without_net_attributes(mut self) -> Self {
        self.signature.inputs.iter_mut().for_each(|input| {
            if let FnArg::Typed(typed) = input {
                typed.attrs.retain(|attribute| !attribute.path().is_ident("net"));
            }
        });
        self
    }

    /// The function as a plain one, once `async` has been reported. The compiler would find more fault with it.
    pub fn without_async(mut self) -> Self {
        if self.signature.asyncness.take().is_some() {
            self.attributes.push(parse_quote!(#[allow(unused)]));
            self.body = with_content(&self.body, quote!(::core::unreachable!()));
        }
        self
    }

    /// The function with `statements` before its body. They go after its inner attributes and leading items, which lints expect
    /// first.
    pub fn with_prelude(mut self, statements: &TokenStream) -> Self {
        let split = |input: ParseStream| {
            let attributes = input.call(Attribute::parse_inner)?;
            let items: Vec<_> = std::iter::from_fn(|| leading_item(input)).collect();
            let rest: TokenStream = input.parse()?;
            Ok(quote!(#(#attributes)* #(#items)* #statements #rest))
        };
        let body = self.body.stream();
        let content = split.parse2(body.clone()).unwrap_or_else(|_| quote!(#statements #body));
        self.body = with_content(&self.body, content);
        self
    }
}

fn leading_item(input: ParseStream) -> Option<syn::Item> {
    let ahead = input.fork();
    let is_likely = input.peek(Token![#]) || !(input.peek(syn::Ident) || input.peek(token::Paren) || input.is_empty());
    let item = is_likely.then(|| ahead.parse().ok())?.filter(|item| !matches!(item, syn::Item::Macro(_)))?;
    input.advance_to(&ahead);
    Some(item)
}

pub fn with_content(braces: &Group, content: TokenStream) -> Group {
    let mut group = Group::new(braces.delimiter(), content);
    group.set_span(braces.span());
    group
}

impl ToTokens for Function {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { attributes, visibility, signature, body } = self;
        tokens.extend(quote!(#(#attributes)* #visibility #signature #body));
    }
}
