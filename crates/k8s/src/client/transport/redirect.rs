//! Decides which redirects are followed. Credentials go only to the scheme, host and port that were configured.

use http::{Method, StatusCode, Uri};
use reqwest::Url;

/// Go's limit.
pub(super) const MAX_REDIRECTS: usize = 10;

#[derive(Debug, PartialEq)]
pub(super) enum Redirect {
    SameOrigin(Uri),
    /// Followed without credentials.
    OtherOrigin(Uri),
    /// Not followed. It holds the origin that the redirect leads to.
    Refused(String),
}

/// `None` if the reply is not a redirect.
pub(super) fn decide(method: &Method, from: &Uri, status: StatusCode, location: &str) -> Option<Redirect> {
    let keeps_method = match status.as_u16() {
        307 | 308 => true,
        301..=303 => false,
        _ => return None,
    };
    let from = Url::parse(&from.to_string()).ok()?;
    let mut to = from.join(location).ok()?;
    to.set_fragment(None);
    let is_plain_url = to.username().is_empty() && to.password().is_none();
    let is_as_secure = to.scheme() == "https" || to.scheme() == from.scheme();
    let is_read = method == Method::GET;
    Some(match to.as_str().parse().ok().filter(|_| is_plain_url) {
        // Go would turn a write into a GET, whose answer would pass for the write's.
        Some(uri) if to.origin() == from.origin() && (keeps_method || is_read) => Redirect::SameOrigin(uri),
        // A write's body may hold a Secret, and a 302 to another host is a sign-in page.
        Some(uri) if keeps_method && is_read && is_as_secure => Redirect::OtherOrigin(uri),
        _ => Redirect::Refused(to.origin().ascii_serialization()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_same_origin_gets_credentials_or_a_body() {
        let same = |url: &str| Redirect::SameOrigin(url.parse().unwrap());
        let other = |url: &str| Redirect::OtherOrigin(url.parse().unwrap());
        let refused = |origin: &str| Redirect::Refused(origin.into());
        for (method, status, location, expected) in [
            (Method::PATCH, 307, "/b?c#d", same("https://a.test/b?c")),
            (Method::GET, 302, "https://A.test:443/b", same("https://a.test/b")),
            (Method::DELETE, 302, "/b", refused("https://a.test")),
            (Method::GET, 308, "//b.test/c", other("https://b.test/c")),
            (Method::GET, 307, "https://a.test:8443/", other("https://a.test:8443/")),
            (Method::PATCH, 307, "https://b.test/", refused("https://b.test")),
            (Method::GET, 302, "https://b.test/sign-in?state=1", refused("https://b.test")),
            (Method::GET, 307, "http://a.test/", refused("http://a.test")),
            (Method::GET, 307, "https://a.test@b.test/", refused("https://b.test")),
        ] {
            let from = "https://a.test/api".parse().unwrap();
            assert_eq!(
                decide(&method, &from, status.try_into().unwrap(), location),
                Some(expected),
                "{location}"
            );
        }
    }
}
