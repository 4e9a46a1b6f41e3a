//! Chooses a proxy from the environment by Go's rules, so that the providers go the way that kubectl and
//! Terraform go: <https://pkg.go.dev/golang.org/x/net/http/httpproxy#Config>.

use std::env;
use std::net::IpAddr;

use ipnet::IpNet;
use reqwest::Url;

/// `HTTP_PROXY`, `HTTPS_PROXY` and `NO_PROXY`. It has no `Debug`, since a proxy's URL may hold a password.
#[derive(Clone)]
pub struct Proxies {
    http: Option<Url>,
    https: Option<Url>,
    exceptions: Vec<Exception>,
}

impl Proxies {
    /// Reads this process's variables.
    pub fn from_env() -> Self {
        Self::from_variables(|name| env::var(name).ok())
    }

    pub(crate) fn from_env_or_all_proxy() -> Self {
        let all = either_case(&|name| env::var(name).ok(), "ALL_PROXY").and_then(|url| parse_proxy(&url));
        let Self { http, https, exceptions } = Self::from_env();
        Self { http: http.or_else(|| all.clone()), https: https.or(all), exceptions }
    }

    /// Reads variables through `lookup`. As in Go, a value that makes no sense is ignored.
    pub fn from_variables(lookup: impl Fn(&str) -> Option<String>) -> Self {
        let proxy = |name| parse_proxy(&either_case(&lookup, name)?);
        let no_proxy = either_case(&lookup, "NO_PROXY").unwrap_or_default();
        Self {
            http: proxy("HTTP_PROXY"),
            https: proxy("HTTPS_PROXY"),
            exceptions: no_proxy.split(',').filter_map(Exception::parse).collect(),
        }
    }

    /// The proxy for a request, or none to go direct. This machine's own addresses never have one.
    pub fn for_url(&self, url: &Url) -> Option<&Url> {
        let proxy = match url.scheme() {
            "http" => self.http.as_ref()?,
            "https" => self.https.as_ref()?,
            _ => return None,
        };
        let (name, port) = (url.host_str()?, url.port_or_known_default()?);
        let address = parse_address(name);
        let is_direct = name == "localhost"
            || address.is_some_and(|address| address.is_loopback())
            || self.exceptions.iter().any(|exception| exception.covers(name, address, port));
        (!is_direct).then_some(proxy)
    }
}

fn either_case(lookup: &impl Fn(&str) -> Option<String>, name: &str) -> Option<String> {
    [name, &name.to_lowercase()].into_iter().filter_map(lookup).find(|value| !value.is_empty())
}

/// Reads a proxy's address: an `http`, `https` or `socks5` URL, or `host:port` for HTTP.
pub fn parse_proxy(text: &str) -> Option<Url> {
    let text = text.trim();
    let (scheme, rest) = text.split_once("://").unwrap_or(("http", text));
    let scheme = match scheme.to_lowercase().as_str() {
        "http" => "http",
        "https" => "https",
        // Go leaves the name lookup to a SOCKS proxy under either name.
        "socks5" | "socks5h" => "socks5h",
        _ => return None,
    };
    let mut url = Url::parse(&format!("{scheme}://{rest}")).ok().filter(Url::has_host)?;
    if url.port_or_known_default().is_none() {
        url.set_port(Some(1080)).ok()?;
    }
    Some(url)
}

/// An IPv4 address that is written as IPv6 counts as IPv4.
fn parse_address(host: &str) -> Option<IpAddr> {
    host.trim_matches(['[', ']']).parse().ok().map(|address: IpAddr| address.to_canonical())
}

/// One entry of `NO_PROXY`.
#[derive(Clone)]
struct Exception {
    hosts: Hosts,
    port: Option<u16>,
}

#[derive(Clone)]
enum Hosts {
    All,
    Network(IpNet),
    /// `example.com`: the name and all below it.
    Domain(String),
    /// `.example.com` or `*.example.com`: only the names below it.
    Subdomains(String),
}

impl Exception {
    fn parse(entry: &str) -> Option<Self> {
        let entry = entry.trim();
        let on_any_port = |hosts| Some(Self { hosts, port: None });
        if entry == "*" {
            return on_any_port(Hosts::All);
        }
        if let Ok(network) = entry.parse() {
            return on_any_port(Hosts::Network(network));
        }
        let (host, port) = match entry.rsplit_once(':') {
            Some((host, port)) if !host.contains(':') || host.ends_with(']') => (host, port),
            _ => (entry, ""),
        };
        let port = if port.is_empty() { None } else { Some(port.parse().ok()?) };
        let hosts = match (parse_address(host), host.strip_prefix("*.").or(host.strip_prefix('.'))) {
            (Some(address), _) => Hosts::Network(address.into()),
            (None, Some(parent)) => Hosts::Subdomains(ascii_name(parent)?),
            (None, None) => Hosts::Domain(ascii_name(host)?),
        };
        Some(Self { hosts, port })
    }

    fn covers(&self, name: &str, address: Option<IpAddr>, port: u16) -> bool {
        let is_below = |parent: &str| name.strip_suffix(parent).is_some_and(|rest| rest.ends_with('.'));
        let covers_host = match &self.hosts {
            Hosts::All => true,
            Hosts::Network(network) => address.is_some_and(|address| network.contains(&address)),
            Hosts::Domain(domain) => address.is_none() && (name == domain || is_below(domain)),
            Hosts::Subdomains(parent) => address.is_none() && is_below(parent),
        };
        covers_host && self.port.is_none_or(|only| only == port)
    }
}

/// A name as a URL holds it: in lower case, and in Punycode if it is not ASCII.
fn ascii_name(name: &str) -> Option<String> {
    if name.is_ascii() {
        return Some(name.to_lowercase()).filter(|name| !name.is_empty());
    }
    Url::parse(&format!("http://{name}")).ok()?.host_str().map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proxy_for(url: &str, variables: &[(&str, &str)]) -> Option<String> {
        let lookup =
            |name: &str| variables.iter().find(|(key, _)| *key == name).map(|pair| pair.1.to_owned());
        Proxies::from_variables(lookup).for_url(&url.parse().unwrap()).map(Url::to_string)
    }

    #[test]
    fn no_proxy_follows_go() {
        // NO_PROXY, the hosts that go direct, and those that do not.
        for (no_proxy, direct, proxied) in [
            ("", "localhost 127.0.0.9 [::1] [::ffff:127.0.0.1]", "a.test 0.0.0.0 a.localhost"),
            ("corp.test", "corp.test a.b.corp.test CORP.test:1", "acorp.test corp.test.x"),
            (".corp.test", "a.corp.test", "corp.test acorp.test"),
            ("*.Corp.test", "a.corp.test", "corp.test"),
            ("*corp.test,a.*.test,*:443", "", "acorp.test corp.test a.b.test"),
            ("corp.test:443, *.b.test:6443", "corp.test a.b.test:6443", "corp.test:6443 a.b.test"),
            ("a.test, * ", "b.test 192.0.2.1 [2001:db8::1]", ""),
            ("192.0.2.1,192.0.2.2:6443", "192.0.2.1:1 192.0.2.2:6443", "192.0.2.2 192.0.2.11"),
            ("10.1.2.3/8,2001:db8::/32", "10.9.9.9 [::ffff:10.0.0.1] [2001:db8::5]", "11.0.0.1 a.test"),
            ("2001:db8::1,[2001:db8::2]:6443", "[2001:db8:0::1] [2001:db8::2]:6443", "[2001:db8::2]"),
            (".2.1,2.1", "", "192.0.2.1"),
            ("bücher.test", "xn--bcher-kva.test a.bücher.test", "bucher.test"),
            (",, ,:443,.,a.test:x,https://a.test,10.0.0.0/99,b.test:", "b.test", "a.test 10.0.0.1"),
        ] {
            let variables = [("HTTPS_PROXY", "proxy.test:3128"), ("NO_PROXY", no_proxy)];
            for (hosts, wanted) in [(direct, None), (proxied, Some("http://proxy.test:3128/"))] {
                for host in hosts.split_whitespace() {
                    let found = proxy_for(&format!("https://{host}"), &variables);
                    assert_eq!(found.as_deref(), wanted, "{host} with NO_PROXY={no_proxy}");
                }
            }
        }
    }

    #[test]
    fn each_scheme_has_its_own_variable_and_upper_case_wins_unless_empty() {
        let variables = [("HTTP_PROXY", ""), ("http_proxy", "a"), ("HTTPS_PROXY", "b"), ("https_proxy", "c")];
        assert_eq!(proxy_for("http://x.test", &variables).unwrap(), "http://a/");
        assert_eq!(proxy_for("https://x.test", &variables).unwrap(), "http://b/");
        assert_eq!(proxy_for("https://x.test", &variables[..2]), None);
    }

    #[test]
    fn a_proxy_is_a_url_or_a_host() {
        let parse = |text| parse_proxy(text).map(String::from);
        assert_eq!(parse(" ann:pw@proxy.test:1 ").unwrap(), "http://ann:pw@proxy.test:1/");
        assert_eq!(parse("SOCKS5://proxy.test").unwrap(), "socks5h://proxy.test:1080");
        for bad in ["", "ftp://proxy.test", "socks4://proxy.test", "socks5://", "not a url"] {
            assert_eq!(parse(bad), None, "{bad}");
        }
    }
}
