//! Sprig's functions for passwords, keys and certificates.

use std::net::IpAddr;
use std::vec::IntoIter;

use aws_lc_rs::rsa::KeySize;

use super::Table;
use super::codecs::decode_base64;
use super::signature::Argument;
use crate::crypto::{Issuer, PrivateKey, Request, aes, password};
use crate::engine::Engine;
use crate::error::Result;
use crate::value::{List, Param, Str, Struct, Value};

pub(super) fn add_to(table: &mut Table) {
    table.add("bcrypt", |engine: &mut Engine<'_>, text: Str| password::bcrypt(engine.host, &text));
    table.add("htpasswd", |engine: &mut Engine<'_>, user: Str, text: Str| match user.contains(&b':') {
        true => Ok([b"invalid username: ", &*user].concat()),
        false => password::bcrypt(engine.host, &text).map(|hash| [&*user, b":", hash.as_bytes()].concat()),
    });
    table.add("derivePassword", |counter: u32, shape: Str, master: Str, user: Str, site: Str| {
        password::derive(counter, &shape.to_text(), &master, &user, &site)
    });
    table.add("encryptAES", |engine: &mut Engine<'_>, key: Str, text: Str| {
        aes::encrypt(engine.host, &key, &text)
    });
    table.add("decryptAES", |key: Str, text: Str| match text.is_empty() {
        true => Ok(Vec::new()),
        false => aes::decrypt(&key, decode_base64(&text)?),
    });
    table.add("genPrivateKey", generate_key);
    add_certificates_to(table);
}

fn add_certificates_to(table: &mut Table) {
    table.add("buildCustomCert", |certificate: Str, key: Str| -> Result<Value> {
        let decode = |text: &Str| decode_base64(text).map(Str::from);
        let pair = Pair { certificate: decode(&certificate)?, key: decode(&key)? };
        pair.issuer().map(|_| pair.into())
    });
    table.add("genCA", |engine: &mut Engine<'_>, name: Str, days: i64| {
        issue(engine, authority(name, days), None, None)
    });
    table.add("genCAWithKey", |engine: &mut Engine<'_>, name: Str, days: i64, key: Str| {
        issue(engine, authority(name, days), None, Some(key))
    });
    table.add(
        "genSelfSignedCert",
        |engine: &mut Engine<'_>, name: Str, ips: List, hosts: List, days: i64| {
            issue(engine, leaf(name, &ips, &hosts, days)?, None, None)
        },
    );
    table.add(
        "genSelfSignedCertWithKey",
        |engine: &mut Engine<'_>, name: Str, ips: List, hosts: List, days: i64, key: Str| {
            issue(engine, leaf(name, &ips, &hosts, days)?, None, Some(key))
        },
    );
    table.add(
        "genSignedCert",
        |engine: &mut Engine<'_>, name: Str, ips: List, hosts: List, days: i64, ca: Pair| {
            issue(engine, leaf(name, &ips, &hosts, days)?, Some(ca), None)
        },
    );
    table.add(
        "genSignedCertWithKey",
        |engine: &mut Engine<'_>, name: Str, ips: List, hosts: List, days: i64, ca: Pair, key: Str| {
            issue(engine, leaf(name, &ips, &hosts, days)?, Some(ca), Some(key))
        },
    );
}

fn generate_key(engine: &mut Engine<'_>, algorithm: Str) -> Result<Vec<u8>> {
    let key = match &*algorithm {
        b"" | b"rsa" => PrivateKey::generate_rsa(engine.host, KeySize::Rsa4096)?,
        b"dsa" => PrivateKey::generate_dsa(engine.host)?,
        b"ecdsa" => PrivateKey::generate_ecdsa(engine.host)?,
        b"ed25519" => PrivateKey::Ed25519(engine.host.random_bytes::<32>().into()),
        other => return Ok([b"Unknown type ", other].concat()),
    };
    Ok(key.to_pem()?.into_bytes())
}

fn authority(name: Str, days: i64) -> Request {
    Request {
        common_name: name.to_string(),
        days,
        is_authority: true,
        addresses: Vec::new(),
        hosts: Vec::new(),
    }
}

fn leaf(name: Str, addresses: &[Value], hosts: &[Value], days: i64) -> Result<Request> {
    let address =
        |value: &Value| value.as_str()?.parse::<IpAddr>().ok().map(|address| address.to_canonical());
    let host = |value: &Value| value.as_str().filter(|host| host.is_ascii()).map(str::to_owned);
    Ok(Request {
        is_authority: false,
        addresses: addresses.iter().map(address).collect::<Option<_>>().ok_or("an IP address is invalid")?,
        hosts: hosts.iter().map(host).collect::<Option<_>>().ok_or("a DNS name is not an ASCII string")?,
        ..authority(name, days)
    })
}

/// With no `ca`, the certificate signs itself. With no `key`, it gets a new one.
fn issue(engine: &mut Engine<'_>, request: Request, ca: Option<Pair>, key: Option<Str>) -> Result<Value> {
    let issuer = ca.map(|ca| ca.issuer()).transpose()?;
    let key = match key {
        Some(key) => PrivateKey::from_pem(&key)?,
        None => PrivateKey::generate_rsa(engine.host, KeySize::Rsa2048)?,
    };
    let certificate = request.issue(engine.host, &key, issuer.as_ref())?;
    Ok(Pair { certificate: certificate.into(), key: key.to_pem()?.into() }.into())
}

/// A certificate and its private key, both as PEM.
struct Pair {
    certificate: Str,
    key: Str,
}

impl Pair {
    const TYPE: &str = "sprig.certificate";

    fn issuer(&self) -> Result<Issuer> {
        Issuer::from_pem(&self.certificate, &self.key)
    }
}

impl From<Pair> for Value {
    fn from(pair: Pair) -> Self {
        Struct::new(Pair::TYPE).field("Cert", "Cert", pair.certificate).field("Key", "Key", pair.key).into()
    }
}

impl Argument for Pair {
    const PARAM: Param = Param::Object(Self::TYPE);

    fn take(arguments: &mut IntoIter<Value>) -> Option<Self> {
        let value = arguments.next()?;
        let field = |name: &[u8]| value.downcast::<Struct>()?.get(name)?.as_bytes().map(Str::from);
        Some(Self { certificate: field(b"Cert")?, key: field(b"Key")? })
    }
}
