//! Who may send requests to a route.

use std::net::{IpAddr, Ipv4Addr, SocketAddr, ToSocketAddrs};

use subtle::ConstantTimeEq;

use super::{Answer, Request, header};

/// Where requests come, and who may send them.
pub struct Access {
    pub(super) address: SocketAddr,
    secret: Option<String>,
    allows_anonymous: bool,
}

impl Access {
    /// `address` is `host:port`, or a port of loopback. Any other host needs a secret, unless it
    /// `allows_anonymous`. An error says which is missing, and the caller how to give it.
    pub fn new(
        address: &str,
        secret: Option<&str>,
        allows_anonymous: bool,
    ) -> Result<Self, String> {
        let on_loopback = address.parse().map(|port: u16| (Ipv4Addr::LOCALHOST, port).into()).ok();
        let found = on_loopback.or_else(|| address.to_socket_addrs().ok()?.min());
        let found: SocketAddr =
            found.ok_or_else(|| format!("`{address}` is not an address such as 127.0.0.1:4560"))?;
        match secret.map(str::trim) {
            Some("") => Err("the secret is empty".into()),
            None if !allows_anonymous && !found.ip().is_loopback() => {
                Err(format!("other machines can reach {found}, so it needs a secret"))
            }
            secret => {
                Ok(Self { address: found, secret: secret.map(str::to_owned), allows_anonymous })
            }
        }
    }

    pub(super) fn admit(&self, request: &Request) -> Result<(), Answer> {
        if let Some(secret) = &self.secret {
            let given = header(request, "Authorization").unwrap_or_default();
            let bearer =
                given.split_once(' ').filter(|(word, _)| word.eq_ignore_ascii_case("Bearer"));
            let token = bearer.map_or(given, |(_, token)| token.trim());
            if token.as_bytes().ct_eq(secret.as_bytes()).into() {
                return Ok(());
            }
            let refusal = Answer::text(401, "send the secret as `Authorization: Bearer SECRET`");
            return Err(refusal.with_header("WWW-Authenticate", "Bearer"));
        }
        // A browser reaches loopback for any web page, also under a name that the page's owner controls.
        let host = header(request, "Host");
        let origin = header(request, "Origin");
        if origin.is_some_and(|origin| host.is_none() || origin.strip_prefix("http://") != host) {
            return Err(Answer::text(403, "another site's page needs a secret to send here"));
        }
        if !self.allows_anonymous && host.is_some_and(|host| !is_local(host)) {
            return Err(Answer::text(
                403,
                "without a secret, the host must be localhost or an address",
            ));
        }
        Ok(())
    }
}

/// Whether a host's name or address means this machine.
pub fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback())
}

/// Whether the value of a `Host` header is one that no other party's DNS answers for.
fn is_local(host: &str) -> bool {
    let has_port = |(_, port): &(&str, &str)| !port.ends_with(']');
    let name = host.rsplit_once(':').filter(has_port).map_or(host, |(name, _)| name);
    is_loopback(name) || name.parse::<IpAddr>().is_ok()
}

#[cfg(test)]
mod tests {
    use ureq_proto::http;

    use super::*;

    fn status(access: &Access, headers: &[&str]) -> u16 {
        let headers = headers.iter().map(|line| line.split_once(": ").unwrap());
        let request =
            headers.fold(http::Request::builder(), |all, (name, value)| all.header(name, value));
        access
            .admit(&request.body(Vec::new()).unwrap())
            .map_or_else(|refusal| refusal.status, |()| 200)
    }

    #[test]
    fn only_loopback_needs_no_secret() {
        let is_allowed =
            |address, secret, anonymous| Access::new(address, secret, anonymous).is_ok();
        assert!(is_allowed("4560", None, false) && is_allowed("[::1]:1", None, false));
        assert!(!is_allowed("0.0.0.0:1", None, false) && !is_allowed("[::]:1", None, false));
        assert!(is_allowed("0.0.0.0:1", Some("s"), false) && is_allowed("0.0.0.0:1", None, true));
        assert!(!is_allowed("0.0.0.0:1", Some(" "), false) && !is_allowed("99999", None, false));
    }

    #[test]
    fn a_secret_must_be_sent_whole() {
        let access = Access::new("1", Some("s3cret"), false).unwrap();
        assert_eq!(status(&access, &["Authorization: bearer s3cret", "Host: plant.example"]), 200);
        assert_eq!(status(&access, &["Authorization: s3cret"]), 200);
        for wrong in ["Authorization: Bearer s3cre", "Authorization: Bearer s3cret2", "A: b"] {
            assert_eq!(status(&access, &[wrong]), 401, "{wrong}");
        }
    }

    #[test]
    fn a_web_page_cannot_use_an_open_port() {
        let access = Access::new("1", None, false).unwrap();
        for host in ["Host: localhost:1", "Host: 127.0.0.1", "Host: [::1]", "Host: [::1]:1"] {
            assert_eq!(status(&access, &[host]), 200, "{host}");
        }
        assert_eq!(status(&access, &["Host: localhost:1", "Origin: http://localhost:1"]), 200);
        assert_eq!(status(&access, &["Host: localhost:1", "Origin: http://localhost:2"]), 403);
        assert_eq!(status(&access, &["Origin: null"]), 403);
        assert_eq!(status(&access, &["Host: a.example:1", "Origin: http://a.example:1"]), 403);
    }
}
