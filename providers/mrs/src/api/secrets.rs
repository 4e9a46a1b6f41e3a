//! Keeps what we sent in confidence out of what the service says back.

use std::cmp::Reverse;

const MASK: &str = "(hidden)";

/// A shorter secret is masked only as a whole word: an argument `1` must not eat into `12000003`.
const DISTINCTIVE: usize = 6;

/// Values that no message may repeat.
#[derive(Clone, Default)]
pub struct Secrets(Vec<String>);

impl Secrets {
    /// Adds a value, with the parts and spellings of it that a server might echo.
    pub fn add(&mut self, secret: &str) {
        let assigned = secret.split_once('=').map(|(_, value)| value);
        let long_parts = secret
            .split(|c: char| c.is_whitespace() || "=,:@".contains(c))
            .map(|part| part.trim_start_matches('/'))
            .filter(|part| part.len() >= DISTINCTIVE);
        for part in [secret].into_iter().chain(assigned).chain(long_parts) {
            if !part.trim().is_empty() {
                self.0.extend([
                    part.to_owned(),
                    part.escape_debug().to_string(),
                    super::signer::encode(part),
                ]);
            }
        }
        self.0.sort_by(|a, b| (Reverse(a.len()), a).cmp(&(Reverse(b.len()), b)));
        self.0.dedup();
    }

    /// The text with every secret masked.
    pub fn mask(&self, text: &str) -> String {
        let mut masked = String::new();
        let mut rest = text;
        while let Some(next) = rest.chars().next() {
            let starts_word = !masked.ends_with(char::is_alphanumeric);
            let after_secret = self.0.iter().find_map(|secret| {
                let after = rest.strip_prefix(secret.as_str())?;
                let is_word = starts_word && !after.starts_with(char::is_alphanumeric);
                (is_word || secret.len() >= DISTINCTIVE).then_some(after)
            });
            match after_secret {
                Some(_) => masked.push_str(MASK),
                None => masked.push(next),
            }
            rest = after_secret.unwrap_or(&rest[next.len_utf8()..]);
        }
        masked
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_echoes_and_leaves_the_rest() {
        let mut secrets = Secrets::default();
        for secret in ["1", "", "--key=hunter2", "s3a://AKIAKEY:sec\"ret/é@bucket"] {
            secrets.add(secret);
        }
        for (said, shown) in [
            ("12000003 at [1, --key=hunter2]", "12000003 at [(hidden), (hidden)]"),
            ("bad value xhunter2x", "bad value x(hidden)x"),
            (r#"key AKIAKEY, "sec\"ret/é""#, r#"key (hidden), "(hidden)""#),
        ] {
            assert_eq!(secrets.mask(said), shown);
        }
    }
}
