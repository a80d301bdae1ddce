//! Which pages may join. A browser names the page's site in each request, and no script can change that.

use hyper::HeaderMap;
use hyper::header::ORIGIN;
use url::{Host, Origin, Url};

use crate::quic::address::unwrap_pasted;
use crate::quic::error::BindError;

pub(super) const NOT_ALLOWED: &str = "the server does not allow this page's origin: see `WebConfig::allow_origin`";

/// `None` allows any.
#[derive(Clone, Debug)]
pub(super) struct Origins(Option<Vec<Origin>>);

impl Origins {
    /// A request's own `Host` is never trusted, since any site can point a name of its own at this server.
    pub fn new(own: &str, others: Option<&[String]>) -> Result<Self, BindError> {
        let parse = |text: &str| {
            let url = Url::parse(&unwrap_pasted(text)).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
            url.filter(|url| !url.domain().is_some_and(|name| name.contains('*'))).map(|url| url.origin()).ok_or_else(
                || {
                    BindError::InvalidAddress(format!(
                        "{text:?} is not one site's origin, like `https://games.example.com`"
                    ))
                },
            )
        };
        others.map(|others| others.iter().map(String::as_str).chain([own]).map(parse).collect()).transpose().map(Self)
    }

    pub fn allow(&self, request: &HeaderMap) -> bool {
        let Some(allowed) = &self.0 else { return true };
        let page = request.get(ORIGIN).and_then(|origin| Url::parse(origin.to_str().ok()?).ok());
        page.is_some_and(|page| is_local(&page) || allowed.contains(&page.origin()))
    }
}

pub(super) fn is_local(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(ip)) => ip.is_loopback(),
        Some(Host::Ipv6(ip)) => ip.is_loopback(),
        None => false,
    }
}
