//! A maintainer's addresses. Helm follows no standard for them, so a test compares these rules with its verdicts.

use std::net::Ipv6Addr;

use gotemplate::is_request_url;

const SCHEMES: [&str; 7] = ["ftp", "http", "https", "tcp", "udp", "ws", "wss"];
const MAX_URL_CHARACTERS: usize = 2082;

pub fn is_email(text: &str) -> bool {
    let Some((user, domain)) = text.rsplit_once('@') else { return false };
    let is_atom = |atom: &str| !atom.is_empty() && is_made_of(atom, "!#$%&'*+-/=?^_`{|}~");
    let domain = domain.strip_suffix('.').unwrap_or(domain);
    let has_top_level = domain.match_indices('.').any(|(dot, _)| {
        let (name, top_level) = (&domain[..dot], &domain[dot + 1..]);
        has_ends(name, is_letter_or_digit)
            && has_ends(top_level, |letter| is_letter_or_digit(letter) && !letter.is_ascii_digit())
    });
    user.split('.').all(is_atom) && is_made_of(domain, "-._~") && has_top_level
}

/// The scheme may be left out, as in `example.com/ann`.
pub fn is_web_address(text: &str) -> bool {
    let rest = match text.split_once("://") {
        Some((scheme, rest)) if SCHEMES.contains(&scheme) && is_request_url(&text.replace('#', "/")) => rest,
        Some(_) => return false,
        _ if text.contains(['.', ':']) => text,
        _ => return false,
    };
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let host = authority.rsplit_once('@').map_or(authority, |(_, host)| host);
    let is_port =
        |port: &str| (1..=5).contains(&port.len()) && port.bytes().all(|byte| byte.is_ascii_digit());
    let host = host.rsplit_once(':').filter(|(_, port)| is_port(port)).map_or(host, |(host, _)| host);
    (4..=MAX_URL_CHARACTERS).contains(&text.chars().count())
        && !text.contains(|letter: char| letter.is_ascii_whitespace())
        && is_host(host)
}

fn is_host(host: &str) -> bool {
    match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
        Some(address) => address.parse::<Ipv6Addr>().is_ok(),
        None => (host.strip_suffix('.').unwrap_or(host).split('.'))
            .all(|label| has_ends(label, is_letter_or_digit) && is_made_of(label, "-_")),
    }
}

fn is_letter_or_digit(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || ('\u{a1}'..='\u{ffef}').contains(&letter)
}

fn is_made_of(text: &str, punctuation: &str) -> bool {
    text.chars().all(|letter| is_letter_or_digit(letter) || punctuation.contains(letter))
}

fn has_ends(text: &str, is_allowed: impl Fn(char) -> bool + Copy) -> bool {
    text.starts_with(is_allowed) && text.ends_with(is_allowed)
}
