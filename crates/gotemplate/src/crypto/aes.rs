//! AES-256 in CBC mode, as Sprig uses it: the password is the key, and the IV leads the ciphertext.

use aws_lc_rs::cipher::{
    AES_256, DecryptingKey, DecryptionContext, EncryptingKey, EncryptionContext, UnboundCipherKey,
};
use aws_lc_rs::error::Unspecified;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::error::Result;
use crate::host::Host;

const BLOCK: usize = 16;

fn key(password: &[u8]) -> Result<UnboundCipherKey, Unspecified> {
    let mut key = password.to_vec();
    key.resize(32, 0);
    UnboundCipherKey::new(&AES_256, &key)
}

pub(crate) fn encrypt(host: &mut dyn Host, password: &[u8], text: &[u8]) -> Result<String> {
    if text.is_empty() {
        return Ok(String::new());
    }
    let (iv, padding): ([u8; BLOCK], _) = (host.random_bytes(), BLOCK - text.len() % BLOCK);
    let mut data = [&iv, text, &vec![padding as u8; padding]].concat();
    key(password)
        .and_then(EncryptingKey::cbc)
        .and_then(|key| key.less_safe_encrypt(&mut data[BLOCK..], EncryptionContext::Iv128(iv.into())))
        .map_err(|_| "cannot encrypt")?;
    Ok(BASE64_STANDARD.encode(data))
}

/// Like Sprig, it trusts the last byte to give the length of the padding.
pub(crate) fn decrypt(password: &[u8], mut data: Vec<u8>) -> Result<Vec<u8>> {
    let mut attempt = || {
        let (iv, blocks) = data.split_first_chunk_mut::<BLOCK>()?;
        let key = key(password).and_then(DecryptingKey::cbc).ok()?;
        let padded = key.decrypt(blocks, DecryptionContext::Iv128((*iv).into())).ok()?;
        Some(padded[..padded.len().checked_sub((*padded.last()?).into())?].to_vec())
    };
    Ok(attempt().ok_or("the password is wrong, or the text is damaged")?)
}
