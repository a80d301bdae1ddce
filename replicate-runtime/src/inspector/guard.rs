//! Who is served: a browser on this machine that has the link, and no other site's page in it.

use std::io;

use hyper::Request;
use hyper::header::{HOST, ORIGIN};
use hyper::http::uri::Authority;
use subtle::ConstantTimeEq;

pub struct Guard {
    token: String,
}

impl Guard {
    pub fn new() -> io::Result<Self> {
        let mut random = [0; 16];
        getrandom::getrandom(&mut random)?;
        Ok(Self { token: data_encoding::HEXLOWER.encode(&random) })
    }

    pub fn token(&self) -> &str {
        &self.token
    }

    /// The path after the token, or why the request is refused.
    pub fn admit<'r, B>(&self, request: &'r Request<B>) -> Result<&'r str, &'static str> {
        let header = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
        // Any site can point a name of its own at this machine. Any port will do, since a tunnel may change that.
        let host = header(HOST).and_then(|host| host.parse::<Authority>().ok());
        let Some(host) = host.filter(|host| ["127.0.0.1", "localhost"].contains(&host.host())) else {
            return Err("The inspector answers only to the names 127.0.0.1 and localhost.");
        };
        if header(ORIGIN).is_some_and(|origin| origin.strip_prefix("http://") != Some(host.as_str())) {
            return Err("The inspector answers no other site's page.");
        }
        let (token, rest) = request.uri().path().trim_start_matches('/').split_once('/').unwrap_or_default();
        let is_right = bool::from(token.as_bytes().ct_eq(self.token.as_bytes()));
        is_right.then_some(rest).ok_or("Open the whole link that the program printed. Each run has a new one.")
    }
}
