//! Parses JSON that may be nested deeper than serde_json allows by default.

use serde::Deserialize;
use serde_json::Value as Json;

/// Twice what Terraform can hand to the provider, which leaves room for lists and `managedFields`.
pub const MAX_DEPTH: usize = 2000;

/// Null if the bytes are not JSON, and `None` if they are nested deeper than [`MAX_DEPTH`].
pub fn parse(bytes: &[u8]) -> Option<Json> {
    match serde_json::from_slice(bytes) {
        Ok(json) => Some(json),
        Err(_) if is_too_deep(bytes) => None,
        Err(_) => {
            let mut reader = serde_json::Deserializer::from_slice(bytes);
            reader.disable_recursion_limit();
            Some(Json::deserialize(&mut reader).ok().filter(|_| reader.end().is_ok()).unwrap_or_default())
        }
    }
}

fn is_too_deep(json: &[u8]) -> bool {
    let (mut bytes, mut depth, mut is_in_string) = (json.iter(), 0_usize, false);
    while let Some(byte) = bytes.next().filter(|_| depth <= MAX_DEPTH) {
        match (byte, is_in_string) {
            (b'"', _) => is_in_string = !is_in_string,
            (b'\\', true) => _ = bytes.next(),
            (b'[' | b'{', false) => depth += 1,
            (b']' | b'}', false) => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    depth > MAX_DEPTH
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn depth_is_bounded_and_brackets_in_strings_do_not_count() {
        let nested = |depth: usize, inner: &str| "[".repeat(depth) + inner + &"]".repeat(depth);
        let deep = nested(300, &format!(r#""\"{}""#, "[".repeat(MAX_DEPTH)));
        assert_eq!(parse(deep.as_bytes()).unwrap().to_string(), deep);
        assert_eq!(parse(format!("{deep} x").as_bytes()), Some(Json::Null));
        assert_eq!(parse(nested(MAX_DEPTH + 1, "").as_bytes()), None);
    }
}
