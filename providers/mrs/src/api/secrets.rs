//! Keeps what we sent in confidence out of what the service says back.

use net::Redactor;

/// A shorter piece of a secret, such as the `s3a` of a URL, is too common to be masked by itself.
const SHORTEST_PART: usize = 6;

/// Adds a secret, with the parts of it that MRS may quote alone and the way that it looks in a URL.
pub fn add(redactor: &mut Redactor, secret: &str) {
    let assigned = secret.split_once('=').map(|(_, value)| value);
    let long_parts = secret
        .split(|c: char| c.is_whitespace() || "=,:@".contains(c))
        .map(|part| part.trim_start_matches('/'))
        .filter(|part| part.len() >= SHORTEST_PART);
    for part in [secret].into_iter().chain(assigned).chain(long_parts) {
        redactor.extend([part, &super::signer::encode(part.trim())]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_quoted_secrets_and_leaves_the_rest() {
        let mut secrets = Redactor::default();
        for secret in ["1", "", "--key=hunter2", "s3a://AKIAKEY:sec\"ret/é@bucket"] {
            add(&mut secrets, secret);
        }
        for (said, shown) in [
            ("12000003 at [1, --key=hunter2]", "12000003 at [(hidden), (hidden)]"),
            ("bad value xhunter2x", "bad value x(hidden)x"),
            (r#"key AKIAKEY, "sec\"ret/é""#, r#"key (hidden), "(hidden)""#),
        ] {
            assert_eq!(secrets.redact(said), shown.replace("(hidden)", net::MASK));
        }
    }
}
