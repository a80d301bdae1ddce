//! Addresses and join strings, as people type and paste them.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::{fmt, io};

use rustls::pki_types::DnsName;

use super::error::ConnectError;
use super::fingerprint::Fingerprint;

#[derive(Clone, Debug)]
pub(super) enum Address {
    Numeric(SocketAddr),
    Named(String, u16),
}

#[derive(Debug)]
pub(super) struct JoinString {
    pub address: Address,
    pub fingerprint: Option<Fingerprint>,
}

impl JoinString {
    pub fn parse(text: &str) -> Result<Self, ConnectError> {
        let text = unwrap_pasted(text);
        let (address, fingerprint) = text.split_once('#').unwrap_or((&text, ""));
        let address = Address::parse(address, None).map_err(ConnectError::InvalidJoinString)?;
        if !address.is_destination() {
            return Err(ConnectError::InvalidJoinString(format!(
                "{address} is an address to listen on, not one to connect to: use the server's join string"
            )));
        }
        let fingerprint = (!fingerprint.is_empty()).then(|| Fingerprint::parse(fingerprint)).transpose();
        Ok(Self { address, fingerprint: fingerprint.map_err(ConnectError::InvalidJoinString)? })
    }
}

impl Address {
    pub fn parse(text: &str, default_port: Option<u16>) -> Result<Self, String> {
        let text = unwrap_pasted(text);
        let invalid = |problem: &str| {
            let shown: String = text.chars().take(100).collect();
            format!("{shown:?} is not an address like `127.0.0.1:7777`, `[::1]:7777` or `example.com:7777`: {problem}")
        };
        let no_port = || invalid("it has no port");

        if text.is_empty() {
            return Err(invalid("it is empty"));
        }
        if text.contains("://") {
            return Err(invalid("leave out `://` and what comes before it"));
        }
        if let Some(ip) = parse_ip(&text) {
            return match default_port {
                Some(port) => Ok(Self::Numeric(SocketAddr::new(ip, port))),
                None if ip.is_ipv6() => Err(invalid("an IPv6 address goes in brackets, with the port after them")),
                None => Err(no_port()),
            };
        }
        let (host, port) = match text.rsplit_once(':') {
            Some((host, port)) => {
                (host.trim(), port.trim().parse().map_err(|_| invalid("the port must be a number up to 65535"))?)
            }
            None if text.parse::<u16>().is_ok() => return Err(invalid("it has no host")),
            None => (text.as_str(), default_port.ok_or_else(no_port)?),
        };
        if let Ok(address) = format!("{host}:{port}").parse() {
            Ok(Self::Numeric(address))
        } else if DnsName::try_from(host).is_ok() {
            Ok(Self::Named(host.to_ascii_lowercase(), port))
        } else {
            Err(invalid("the host is neither an IP address nor a name"))
        }
    }

    /// Whether a client could connect to it.
    pub fn is_destination(&self) -> bool {
        match self {
            Self::Numeric(address) => address.port() != 0 && !address.ip().is_unspecified(),
            Self::Named(_, port) => *port != 0,
        }
    }

    /// What a real certificate must be made out to.
    pub fn host(&self) -> String {
        match self {
            Self::Numeric(address) => address.ip().to_string(),
            Self::Named(name, _) => name.clone(),
        }
    }

    /// Gives at least one address. Blocks while the system looks a name up.
    pub fn resolve(&self) -> io::Result<Vec<SocketAddr>> {
        let found: Vec<_> = match self {
            Self::Numeric(address) => vec![*address],
            // Hosts files differ on which of the two they list.
            Self::Named(name, port) if name.trim_end_matches('.') == "localhost" => {
                vec![(Ipv6Addr::LOCALHOST, *port).into(), (Ipv4Addr::LOCALHOST, *port).into()]
            }
            Self::Named(name, port) => (name.as_str(), *port).to_socket_addrs()?.collect(),
        };
        if found.is_empty() { Err(io::Error::new(io::ErrorKind::NotFound, "it has no address")) } else { Ok(found) }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Numeric(address) => address.fmt(f),
            Self::Named(name, port) => write!(f, "{name}:{port}"),
        }
    }
}

/// An IPv4 address that was mapped into IPv6 for a dual-stack socket, as itself again.
pub(super) fn canonical(address: SocketAddr) -> SocketAddr {
    match address.ip().to_canonical() {
        ip @ IpAddr::V4(_) => SocketAddr::new(ip, address.port()),
        IpAddr::V6(_) => address,
    }
}

fn parse_ip(text: &str) -> Option<IpAddr> {
    text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(text).parse().ok()
}

/// Removes what editors, shells and chats put around text, and the invisible marks they put in it.
pub(super) fn unwrap_pasted(text: &str) -> String {
    let invisible =
        |c| matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}' | '\u{feff}');
    let wrapping = |c: char| c.is_whitespace() || c.is_control() || "\"'`‘’“”„«»<>(),;.".contains(c);
    text.replace(invisible, "").trim_matches(wrapping).to_owned()
}
