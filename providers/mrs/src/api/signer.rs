//! The API gateway's `SDK-HMAC-SHA256` request signature.

use std::collections::BTreeMap;

use aws_lc_rs::{digest, hmac};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use reqwest::Url;

const ALGORITHM: &str = "SDK-HMAC-SHA256";
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// The two forms of the signature in use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Keyed with the secret key itself, as Huawei's and Flexible Engine's clients do.
    Plain,
    /// Keyed for one day, as Open Telekom Cloud's client does.
    Scoped,
}

/// The parts of a request that a signature covers.
pub struct Signable<'a> {
    /// In upper case.
    pub method: &'a str,
    /// Gives the host, the path and the query.
    pub url: &'a Url,
    /// The value of `X-Sdk-Date`.
    pub date: &'a str,
    /// The other headers.
    pub headers: &'a [(&'a str, &'a str)],
    /// Exactly as it is sent.
    pub body: &'a [u8],
}

impl Signable<'_> {
    /// The value of the `Authorization` header.
    pub fn authorization(&self, access_key: &str, secret_key: &str, form: Form) -> String {
        let headers = self.signed_headers();
        let names = headers.keys().map(String::as_str).collect::<Vec<_>>().join(";");
        let block: String = headers.iter().map(|(name, value)| format!("{name}:{value}\n")).collect();
        let payload = headers.get("x-sdk-content-sha256").cloned().unwrap_or_else(|| sha256(self.body));
        let canonical = [self.method, &self.path(), &self.query(), &block, &names, &payload].join("\n");
        let (date, hash) = (self.date, sha256(canonical.as_bytes()));

        let (identity, signature) = match form {
            Form::Plain => (
                format!("Access={access_key}"),
                mac(secret_key.as_bytes(), &format!("{ALGORITHM}\n{date}\n{hash}")),
            ),
            Form::Scoped => {
                let parts = [date.get(..8).unwrap_or(date), "", "", "sdk_request"];
                let key =
                    parts.iter().fold(format!("SDK{secret_key}").into_bytes(), |key, part| mac(&key, part));
                let scope = parts.join("/");
                (
                    format!("Credential={access_key}/{scope}"),
                    mac(&key, &format!("{ALGORITHM}\n{date}\n{scope}\n{hash}")),
                )
            }
        };
        format!("{ALGORITHM} {identity}, SignedHeaders={names}, Signature={}", hex::encode(signature))
    }

    fn signed_headers(&self) -> BTreeMap<String, String> {
        [("host", self.url.authority()), ("x-sdk-date", self.date)]
            .iter()
            .chain(self.headers)
            // Proxies drop headers with an underscore, so those cannot be signed.
            .filter(|(name, _)| !name.contains('_'))
            .map(|(name, value)| (name.to_ascii_lowercase(), value.trim().to_owned()))
            .collect()
    }

    fn path(&self) -> String {
        let decoded: Vec<u8> = percent_decode_str(self.url.path()).collect();
        let path = decoded.split(|byte| *byte == b'/').map(encode).collect::<Vec<_>>().join("/");
        if path.ends_with('/') { path } else { path + "/" }
    }

    fn query(&self) -> String {
        let mut pairs: Vec<_> = self.url.query_pairs().collect();
        pairs.sort();
        query_string(pairs.iter().map(|(key, value)| (&**key, &**value)))
    }
}

/// Spells a query as the signature does, so that a space is never sent as `+`.
pub(super) fn query_string<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    pairs.map(|(key, value)| format!("{}={}", encode(key), encode(value))).collect::<Vec<_>>().join("&")
}

pub(super) fn encode(text: impl AsRef<[u8]>) -> String {
    percent_encode(text.as_ref(), RESERVED).to_string()
}

fn sha256(bytes: &[u8]) -> String {
    hex::encode(digest::digest(&digest::SHA256, bytes))
}

fn mac(key: &[u8], text: &str) -> Vec<u8> {
    hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), text.as_bytes()).as_ref().to_vec()
}
