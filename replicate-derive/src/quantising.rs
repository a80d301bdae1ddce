//! `precision` and `range`, on a replicated field, a `NetValue`'s field or an argument.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Attribute, Expr, RangeLimits, Type};

use crate::{
    errors::Errors,
    options::{self, Number, Setting, options},
    syntax::{bare_expr, generated_at, relocated, shown},
};

options! {
    /// `#[net(..)]`.
    NetOptions in "`#[net]`" { precision = "precision", range = "range" }
    hints &[
        (&["min", "max", "bits", "clamp"], "give both ends, as in `range = 0..=100`"),
        (&["step", "quantize", "quantise", "resolution"], "write `precision = 0.01`"),
        (&["skip", "default"], "a value travels whole, so keep local data in a plain field of the actor"),
        (&["if", "notify"], "it goes in `#[replicated(..)]`, on a field of the actor"),
    ]
}

/// How a value is rounded and clamped for the wire.
#[derive(Clone, Default)]
pub struct Quantising {
    precision: Option<Number>,
    range: Option<(Number, Number)>,
    /// The first of the options, where an error about the value's type points.
    pub origin: Option<Setting>,
}

impl Quantising {
    /// Reads the `#[net(..)]` attributes among `attributes`.
    pub fn from_attributes(attributes: &[Attribute], errors: &mut Errors) -> Self {
        let Some(first) = options::named(attributes, "net").next() else { return Self::default() };
        let read = errors.if_clean(|errors| {
            let options: NetOptions = options::from_attributes(options::named(attributes, "net"), errors);
            Self::new(options.precision, options.range, errors)
        });
        if read.as_ref().is_some_and(|read| read.origin.is_none()) {
            errors.at(first, "`#[net]` needs `precision = ..` or `range = ..`; a value travels without it too");
        }
        read.unwrap_or_default()
    }

    pub fn new(precision: Option<Setting>, range: Option<Setting>, errors: &mut Errors) -> Self {
        let step = precision.as_ref().and_then(|setting| setting.positive("0.01", errors));
        let ends = range.as_ref().and_then(|setting| read_range(setting, errors));
        if let (Some(step), Some((min, max))) = (&step, &ends)
            && let (Some(step), Some(min), Some(max)) = (step.literal, min.literal, max.literal)
            && step > max - min
        {
            errors.at(&precision, "this precision is wider than the whole range; make it finer, or the range wider");
            return Self::default();
        }
        let origin = precision.filter(|_| step.is_some()).or(range.filter(|_| ends.is_some()));
        Self { precision: step, range: ends, origin }
    }

    /// An item that has the options checked even by `cargo check`, which skips inline constants. An item cannot name
    /// `Self`, so options that do are checked only by a build.
    pub fn verification(&self, ty: &Type, private: &TokenStream) -> Option<TokenStream> {
        let is_known = self.range.is_none() && self.precision.as_ref().is_none_or(|step| step.literal.is_some());
        let value = (!is_known).then(|| self.value(ty, private))?;
        (!value.to_string().contains("Self")).then(|| quote!(const _: #private::Quantising = #value;))
    }

    /// A constant expression for these options on a value of type `ty`, which the compiler checks them against.
    pub fn expand(&self, ty: &Type, private: &TokenStream) -> TokenStream {
        let value = self.value(ty, private);
        if self.origin.is_some() { quote!(const { #value }) } else { value }
    }

    fn value(&self, ty: &Type, private: &TokenStream) -> TokenStream {
        let Some(origin) = &self.origin else { return quote!(#private::Quantising::EXACT) };
        let span = generated_at(origin.key_span());
        let private = relocated(private, span);
        let precision = self.precision.iter().map(|precision| precision.cast("f64"));
        let least = self.range.iter().map(|(least, _)| least.cast("f64"));
        let most = self.range.iter().map(|(_, most)| most.cast("f64"));
        quote_spanned! {span=>
            #private::Quantising::EXACT #(.with_precision::<#ty>(#precision))* #(.with_range::<#ty>(#least, #most))*
        }
    }
}

fn read_range(setting: &Setting, errors: &mut Errors) -> Option<(Number, Number)> {
    let expected = |errors: &mut Errors| setting.expected("two numbers", " = 0..=100", errors);
    let Some(Expr::Range(range)) = setting.value().map(bare_expr) else { return expected(errors) };
    let (Some(start), Some(end)) = (&range.start, &range.end) else { return expected(errors) };
    let (Some(min), Some(max)) = (Number::new(start), Number::new(end)) else { return expected(errors) };
    let (start, end) = (shown(start).replace("- ", "-"), shown(end).replace("- ", "-"));
    let problem = match (min.literal, max.literal) {
        (Some(min), Some(max)) if min > max => format!("this range is backwards; write `{end}..={start}`"),
        (Some(min), Some(max)) if min == max => {
            "this range holds one value; make its end greater than its start".into()
        }
        _ if matches!(range.limits, RangeLimits::HalfOpen(_)) => {
            format!("a range includes both its ends; write `{start}..={end}`")
        }
        _ => return Some((min, max)),
    };
    errors.at(range, problem);
    None
}
