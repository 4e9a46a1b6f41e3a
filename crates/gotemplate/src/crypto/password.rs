//! Hashed and derived passwords. Sprig returns their errors as text.

use aws_lc_rs::hmac;

use crate::error::Result;
use crate::host::Host;
use crate::limits;

const BCRYPT_COST: u32 = 10;
const BCRYPT_MAX_BYTES: usize = 72;

pub(crate) fn bcrypt(host: &mut dyn Host, password: &[u8]) -> Result<String> {
    if password.len() > BCRYPT_MAX_BYTES {
        return Ok("failed to encrypt string with bcrypt: bcrypt: password length exceeds 72 bytes".into());
    }
    limits::check()?;
    let hash =
        bcrypt::hash_with_salt(password, BCRYPT_COST, host.random_bytes()).map_err(|_| "cannot hash")?;
    Ok(hash.format_for_version(bcrypt::Version::TwoA))
}

/// Version 3 of the Master Password algorithm.
pub(crate) fn derive(counter: u32, shape: &str, master: &[u8], user: &[u8], site: &[u8]) -> Result<String> {
    let Some(patterns) = patterns(shape) else { return Ok(format!("cannot find password template {shape}")) };
    limits::check()?;
    let scoped =
        |name: &[u8]| [b"com.lyndir.masterpassword", &(name.len() as u32).to_be_bytes()[..], name].concat();
    let mut key = [0; 64];
    let params = scrypt::Params::new(15, 8, 2).map_err(|error| error.to_string())?;
    scrypt::scrypt(master, &scoped(user), &params, &mut key).map_err(|error| error.to_string())?;
    let seed = hmac::sign(
        &hmac::Key::new(hmac::HMAC_SHA256, &key),
        &[&scoped(site)[..], &counter.to_be_bytes()].concat(),
    );

    let (seed, patterns) = (seed.as_ref(), patterns.split(' ').collect::<Vec<_>>());
    let pattern = patterns[usize::from(seed[0]) % patterns.len()];
    let choose = |(choices, byte): (&[u8], &u8)| char::from(choices[usize::from(*byte) % choices.len()]);
    Ok(pattern.bytes().map(characters).zip(&seed[1..]).map(choose).collect())
}

fn patterns(shape: &str) -> Option<&'static str> {
    Some(match shape {
        "maximum" => "anoxxxxxxxxxxxxxxxxx axxxxxxxxxxxxxxxxxno",
        "long" => {
            "CvcvnoCvcvCvcv CvcvCvcvnoCvcv CvcvCvcvCvcvno CvccnoCvcvCvcv CvccCvcvnoCvcv CvccCvcvCvcvno \
             CvcvnoCvccCvcv CvcvCvccnoCvcv CvcvCvccCvcvno CvcvnoCvcvCvcc CvcvCvcvnoCvcc CvcvCvcvCvccno \
             CvccnoCvccCvcv CvccCvccnoCvcv CvccCvccCvcvno CvcvnoCvccCvcc CvcvCvccnoCvcc CvcvCvccCvccno \
             CvccnoCvcvCvcc CvccCvcvnoCvcc CvccCvcvCvccno"
        }
        "medium" => "CvcnoCvc CvcCvcno",
        "short" => "Cvcn",
        "basic" => "aaanaaan aannaaan aaannaaa",
        "pin" => "nnnn",
        _ => return None,
    })
}

fn characters(class: u8) -> &'static [u8] {
    match class {
        b'C' => b"BCDFGHJKLMNPQRSTVWXYZ",
        b'v' => b"aeiou",
        b'c' => b"bcdfghjklmnpqrstvwxyz",
        b'a' => b"AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz",
        b'n' => b"0123456789",
        b'o' => b"@&%?,=[]_:-+*$#!'^~;()/.",
        _ => b"AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz0123456789!@#$%^&*()",
    }
}
