//! Sprig's functions for URLs. Go keeps a URL as it was written, where the `url` crate would normalise it.

use bstr::ByteSlice;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode, percent_encode};

use super::Table;
use crate::error::Result;
use crate::value::{Map, Str, Value};

/// What must be escaped in each part of a URL.
const QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const USER: &AsciiSet = &without(QUERY, b"$&+,;=");
const PATH: &AsciiSet = &without(USER, b"/:@");
const FRAGMENT: &AsciiSet = &without(PATH, b"?!()*");
const HOST: &AsciiSet = &without(USER, b"!'()*:[]<>\"");

const fn without(set: &AsciiSet, bytes: &[u8]) -> AsciiSet {
    match bytes {
        [] => set.union(AsciiSet::EMPTY),
        [first, rest @ ..] => without(&set.remove(*first), rest),
    }
}

pub(super) fn add_to(table: &mut Table) {
    table.add("urlParse", |text: Str| -> Result<Map> {
        Ok(Url::parse(&text).ok_or("unable to parse the URL")?.to_map())
    });
    table.add("urlJoin", |parts: Map| Url::from_map(&parts).map(|url| url.to_text()));
}

/// Whether Go takes the text for the URL of a request, which has a scheme and no fragment.
pub fn is_request_url(text: &str) -> bool {
    Url::parse(text.replace('#', "%23").as_bytes()).is_some_and(|url| !url.scheme.is_empty())
}

pub(super) fn escape_query(text: &[u8]) -> String {
    escape(text, QUERY).replace("%20", "+")
}

fn escape(text: &[u8], set: &'static AsciiSet) -> String {
    percent_encode(text, set).to_string()
}

fn unescape(text: &[u8]) -> Option<Vec<u8>> {
    let is_escape = |rest: &[u8]| rest.get(..2).is_some_and(|code| code.iter().all(u8::is_ascii_hexdigit));
    text.split_str("%").skip(1).all(is_escape).then(|| percent_decode(text).collect())
}

/// The text before and after the first `mark`, if any.
fn cut<'a>(text: &'a [u8], mark: &str) -> (&'a [u8], &'a [u8]) {
    text.split_once_str(mark).unwrap_or((text, b""))
}

#[derive(Default)]
struct Url {
    scheme: Vec<u8>,
    opaque: Vec<u8>,
    /// Escaped, unlike the host, the path and the fragment.
    user: Option<String>,
    host: Vec<u8>,
    path: Vec<u8>,
    query: Vec<u8>,
    fragment: Vec<u8>,
}

impl Url {
    fn parse(text: &[u8]) -> Option<Self> {
        let (text, fragment) = cut(text, "#");
        let (scheme, rest) = split_scheme(text).filter(|_| !text.iter().any(u8::is_ascii_control))?;
        let (mut path, query) = cut(rest, "?");
        let mut url = Self {
            scheme: scheme.to_ascii_lowercase(),
            query: query.into(),
            fragment: unescape(fragment)?,
            ..Self::default()
        };
        if !path.starts_with(b"/") && !scheme.is_empty() {
            return Some(Self { opaque: path.into(), ..url });
        }
        if cut(path, "/").0.contains(&b':') {
            return None;
        }
        if let Some(rest) =
            path.strip_prefix(b"//").filter(|rest| !scheme.is_empty() || !rest.starts_with(b"/"))
        {
            let mut host;
            (host, path) = rest.split_at(cut(rest, "/").0.len());
            if let Some((user, after)) = host.rsplit_once_str("@") {
                (url.user, host) = (Some(parse_user(user)?), after);
            }
            url.host = parse_host(host)?;
        }
        Some(Self { path: unescape(path)?, ..url })
    }

    fn to_map(&self) -> Map {
        let name = self
            .host
            .rsplit_once_str(":")
            .filter(|(_, port)| is_port(port))
            .map_or(&*self.host, |(name, _)| name);
        let parts = [
            ("scheme", &*self.scheme),
            ("opaque", &self.opaque),
            ("userinfo", self.user.as_deref().unwrap_or_default().as_bytes()),
            ("host", &self.host),
            ("hostname", name.strip_prefix(b"[").and_then(|name| name.strip_suffix(b"]")).unwrap_or(name)),
            ("path", &self.path),
            ("query", &self.query),
            ("fragment", &self.fragment),
        ];
        parts.into_iter().map(|(key, part)| (key, Str::from(part).into())).collect()
    }

    fn from_map(parts: &Map) -> Result<Self> {
        let part = |key: &str| match parts.get(key) {
            None => Ok(Vec::new()),
            Some(Value::String(text)) => Ok(text.to_vec()),
            Some(other) => Err(format!("the {key} must be a string; got {}", other.type_name())),
        };
        let user = match &*part("userinfo")? {
            [] => None,
            user => {
                Self::parse(&[b"proto://", user, b"@host"].concat())
                    .ok_or("unable to parse the userinfo")?
                    .user
            }
        };
        Ok(Self {
            scheme: part("scheme")?,
            opaque: part("opaque")?,
            user,
            host: part("host")?,
            path: part("path")?,
            query: part("query")?,
            fragment: part("fragment")?,
        })
    }

    fn to_text(&self) -> Vec<u8> {
        let marked = |before: &[u8], part: &[u8], after: &[u8]| match part {
            [] => Vec::new(),
            _ => [before, part, after].concat(),
        };
        let middle =
            if self.opaque.is_empty() { self.authority_and_path().into_bytes() } else { self.opaque.clone() };
        let fragment = escape(&self.fragment, FRAGMENT);
        [
            marked(b"", &self.scheme, b":"),
            middle,
            marked(b"?", &self.query, b""),
            marked(b"#", fragment.as_bytes(), b""),
        ]
        .concat()
    }

    fn authority_and_path(&self) -> String {
        let user = self.user.as_ref().map(|user| format!("{user}@")).unwrap_or_default();
        let authority = user + &escape(&self.host, HOST);
        let path = if self.path == b"*" { "*".into() } else { escape(&self.path, PATH) };
        let slash = if self.host.is_empty() || path.is_empty() || path.starts_with('/') { "" } else { "/" };
        if !authority.is_empty() || (!self.scheme.is_empty() && !path.is_empty()) {
            return format!("//{authority}{slash}{path}");
        }
        // Without the dot, the start of the path would be read as a scheme.
        if cut(path.as_bytes(), "/").0.contains(&b':') { format!("./{path}") } else { path }
    }
}

fn split_scheme(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let length = text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)).count();
    match text.split_at(length) {
        ([], [b':', ..]) => None,
        (scheme, [b':', rest @ ..]) if scheme[0].is_ascii_alphabetic() => Some((scheme, rest)),
        _ => Some((b"", text)),
    }
}

fn parse_user(text: &[u8]) -> Option<String> {
    let is_allowed = |byte: &u8| byte.is_ascii_alphanumeric() || b"-._:~!$&'()*+,;=%@".contains(byte);
    let parts = text.splitn_str(2, ":").map(|part| Some(escape(&unescape(part)?, USER)));
    Some(parts.collect::<Option<Vec<_>>>().filter(|_| text.iter().all(is_allowed))?.join(":"))
}

fn is_port(text: &[u8]) -> bool {
    text.iter().all(u8::is_ascii_digit)
}

fn parse_host(text: &[u8]) -> Option<Vec<u8>> {
    let has_valid_port = match text.starts_with(b"[") {
        true => match text.rsplit_once_str("]")?.1 {
            [b':', port @ ..] => is_port(port),
            rest => rest.is_empty(),
        },
        false => text.rsplit_once_str(":").is_none_or(|(_, port)| is_port(port)),
    };
    let is_allowed = |byte: &u8| !byte.is_ascii() || *byte == b'%' || escape(&[*byte], HOST).len() == 1;
    // Only `%` itself and bytes beyond ASCII may be escaped.
    let is_escapable =
        |rest: &[u8]| rest.starts_with(b"25") || rest.first().is_some_and(|digit| *digit >= b'8');
    let is_valid =
        has_valid_port && text.iter().all(is_allowed) && text.split_str("%").skip(1).all(is_escapable);
    unescape(text).filter(|_| is_valid)
}
